//! Work that any thread may do, but whose results one thread must take in order.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError, mpsc};

/// How many results each thread may be ahead of the one that is due.
const LEAD: usize = 16;

/// Runs `work` on each of `jobs` on all cores, and hands the results to `take` in order, on this
/// thread, as soon as they are ready. Once `take` breaks, no further job is begun.
///
/// Each thread has one `S` for all of its jobs. A parallel iterator would hold every result until
/// the end, and leave the other cores idle while they are taken.
pub(crate) fn relay<J, S: Default + Send, R: Send>(
    jobs: impl Iterator<Item = J> + Send,
    work: impl Fn(&mut S, J) -> R + Sync,
    mut take: impl FnMut(R) -> ControlFlow<()>,
) {
    let threads = rayon::current_num_threads();
    let resting = (1..threads).map(|_| S::default()).collect();
    let queue = Mutex::new(Queue { jobs: jobs.fuse(), begun: 0, limit: 0, resting });
    let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let do_one = |state: &mut S| {
        let (position, job) = lock().begin()?;
        Some((position, catch_unwind(AssertUnwindSafe(|| work(state, job)))))
    };
    let (sender, receiver) = mpsc::channel();
    // A helper that is too far ahead ends. Waiting could hold up a job lower on its own stack.
    let help = &|mut state| {
        std::iter::from_fn(|| do_one(&mut state)).for_each(|done| _ = sender.send(done));
        lock().resting.push(state);
    };
    rayon::in_place_scope(|scope| {
        let (mut state, mut ready, mut due) = (S::default(), BTreeMap::new(), 0);
        loop {
            let rested = lock().allow(due + LEAD * threads);
            rested.into_iter().for_each(|state| scope.spawn(move |_| help(state)));
            ready.extend(receiver.try_iter());
            if let Some(result) = ready.remove(&due) {
                due += 1;
                if take(result.unwrap_or_else(|panic| resume_unwind(panic))).is_break() {
                    break;
                }
            } else if let Some(done) = do_one(&mut state) {
                ready.extend([done]);
            } else if due < lock().begun {
                ready.extend(receiver.recv());
            } else {
                break;
            }
        }
        lock().limit = 0;
    });
}

struct Queue<I, S> {
    jobs: I,
    begun: usize,
    /// The position of the first job that may not begin yet.
    limit: usize,
    /// The states of the helpers that are not running.
    resting: Vec<S>,
}

impl<I: Iterator, S> Queue<I, S> {
    fn begin(&mut self) -> Option<(usize, I::Item)> {
        let job = (self.begun < self.limit).then(|| self.jobs.next())??;
        self.begun += 1;
        Some((self.begun - 1, job))
    }

    /// Moves the limit, and returns the states of the helpers that should run again.
    fn allow(&mut self, limit: usize) -> Vec<S> {
        let has_moved = std::mem::replace(&mut self.limit, limit) != limit;
        if has_moved { std::mem::take(&mut self.resting) } else { Vec::new() }
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    #[test]
    fn results_come_in_order_until_one_is_refused() {
        let mut taken = Vec::new();
        let square = |(): &mut (), number: u64| number * number;
        relay(0..u64::MAX, square, |square| {
            taken.push(square);
            if taken.len() < 1000 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        });
        assert!(taken.into_iter().eq((0..1000).map(|number| number * number)));
    }

    #[test]
    fn work_stays_near_a_slow_taker() {
        let begun = AtomicUsize::new(0);
        let work = |(): &mut (), number| (begun.fetch_add(1, Ordering::Relaxed), number).1;
        relay(0..1000, work, |taken| {
            std::thread::yield_now();
            assert!(begun.load(Ordering::Relaxed) <= taken + LEAD * rayon::current_num_threads());
            ControlFlow::Continue(())
        });
        assert_eq!(begun.into_inner(), 1000);
    }

    #[test]
    #[should_panic(expected = "the seventh")]
    fn a_panic_reaches_the_caller() {
        let work = |(): &mut (), number| assert!(number != 7, "the seventh");
        relay(0..100, work, |()| ControlFlow::Continue(()));
    }
}
