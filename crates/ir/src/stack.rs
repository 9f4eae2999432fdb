//! Recursion to any depth, without a stack overflow.

use std::cell::Cell;
use std::{panic, thread};

/// What may be used of a thread that we did not start. Rust gives its threads 2 MiB.
const BUDGET: usize = 512 << 10;
/// The size of each further stack.
const EXTENSION: usize = 64 << 20;
/// What is left unused at the end of a further stack.
const RESERVE: usize = 2 << 20;
/// After each move to a further stack the floor sinks by a step, up to this many times. Otherwise
/// every item of a long list that lies just at the floor would start a thread.
const STEPS: u32 = 64;
const STEP: usize = 4 << 10;

thread_local! {
    /// The lowest stack address that may be used. Until it is known, no address is above it.
    static FLOOR: Cell<usize> = const { Cell::new(usize::MAX) };
    static STEPS_TAKEN: Cell<u32> = const { Cell::new(0) };
    static EXTENDED: Cell<bool> = const { Cell::new(false) };
}

/// Calls `f` with room on the stack. Every recursion whose depth the input controls goes through
/// this.
///
/// While the stack is shallow this is one comparison. When it is deep, `f` runs on a new thread
/// with a large stack while this one waits. A panic in `f` reaches the caller either way.
#[inline]
pub fn ensure<R: Send>(f: impl FnOnce() -> R + Send) -> R {
    if address() > FLOOR.get() || set_first_floor() {
        return f();
    }
    // Behind `dyn`, the code that starts a thread is compiled only once.
    let (mut f, mut result) = (Some(f), None);
    extend(&mut || result = f.take().map(|f| f()));
    result.expect("the closure has run")
}

/// Whether this thread was started by [`ensure`].
///
/// Such a thread must not wait for a thread pool, whose workers may all be waiting for it.
pub fn is_extended() -> bool {
    EXTENDED.get()
}

#[inline(always)]
fn address() -> usize {
    let marker = 0u8;
    (&raw const marker).addr()
}

#[cold]
fn set_first_floor() -> bool {
    let first = FLOOR.get() == usize::MAX;
    if first {
        FLOOR.set(address().saturating_sub(BUDGET));
    }
    first
}

#[cold]
fn extend(f: &mut (dyn FnMut() + Send)) {
    if STEPS_TAKEN.get() < STEPS {
        STEPS_TAKEN.set(STEPS_TAKEN.get() + 1);
        FLOOR.set(FLOOR.get().saturating_sub(STEP));
    }
    let outcome = thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(EXTENSION).spawn_scoped(scope, || {
            FLOOR.set(address().saturating_sub(EXTENSION - RESERVE));
            EXTENDED.set(true);
            f();
        });
        thread.expect("cannot start a thread for deeply nested IR").join()
    });
    if let Err(payload) = outcome {
        panic::resume_unwind(payload);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn descend(depth: u32, bottom: fn() -> u32) -> u32 {
        let frame = std::hint::black_box([1u8; 1024]);
        match depth {
            0 => bottom(),
            _ => ensure(|| descend(depth - 1, bottom)) + u32::from(frame[7]),
        }
    }

    #[test]
    fn recursion_outgrows_several_stacks() {
        assert_eq!(descend(70_000, || u32::from(is_extended())), 70_001);
        assert!(!is_extended());
    }

    #[test]
    #[should_panic(expected = "at the bottom")]
    fn a_panic_reaches_the_caller() {
        descend(5_000, || panic!("at the bottom"));
    }
}
