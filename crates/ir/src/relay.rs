//! Work that any thread may do, but whose results one thread must take in order.

use std::collections::BTreeMap;
use std::ops::ControlFlow;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Mutex, PoisonError, mpsc};

/// Runs `work` on each of `jobs` on all cores, and hands the results to `take` in order, on this
/// thread, as soon as they are ready. Once `take` breaks, no further job is begun.
///
/// Each thread has one `S` for all of its jobs. A parallel iterator would hold every result until
/// the end, and leave the other cores idle while they are taken.
pub(crate) fn relay<J, S: Default, R: Send>(
    jobs: impl Iterator<Item = J> + Send,
    work: impl Fn(&mut S, J) -> R + Sync,
    mut take: impl FnMut(R) -> ControlFlow<()>,
) {
    // The jobs that are left, and how many have been begun.
    let queue = Mutex::new((Some(jobs.fuse()), 0_usize));
    let lock = || queue.lock().unwrap_or_else(PoisonError::into_inner);
    let do_one = |state: &mut S| {
        let (position, job) = {
            let (jobs, begun) = &mut *lock();
            let job = jobs.as_mut()?.next()?;
            (std::mem::replace(begun, *begun + 1), job)
        };
        Some((position, catch_unwind(AssertUnwindSafe(|| work(state, job)))))
    };
    let (sender, receiver) = mpsc::channel();
    rayon::in_place_scope(|scope| {
        for _ in 1..rayon::current_num_threads() {
            scope.spawn(|_| {
                let mut state = S::default();
                std::iter::from_fn(|| do_one(&mut state)).for_each(|done| _ = sender.send(done));
            });
        }
        let (mut state, mut ready, mut due) = (S::default(), BTreeMap::new(), 0);
        loop {
            ready.extend(receiver.try_iter());
            if let Some(result) = ready.remove(&due) {
                due += 1;
                if take(result.unwrap_or_else(|panic| resume_unwind(panic))).is_break() {
                    break;
                }
            } else if let Some(done) = do_one(&mut state) {
                ready.extend([done]);
            } else if due < lock().1 {
                ready.extend(receiver.recv());
            } else {
                break;
            }
        }
        lock().0 = None;
    });
}

#[cfg(test)]
mod tests {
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
    #[should_panic(expected = "the seventh")]
    fn a_panic_reaches_the_caller() {
        let work = |(): &mut (), number| assert!(number != 7, "the seventh");
        relay(0..100, work, |()| ControlFlow::Continue(()));
    }
}
