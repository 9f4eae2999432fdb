//! Turning a panic in a hook, a pattern or a pass into an error that names it.

use std::any::Any;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::{Context, Diagnostic, Ir, Location, Op};

/// A panic that [`catch`] stopped.
pub struct Panic(Box<dyn Any + Send>);

/// Runs `work`, and stops a panic in it. That costs nothing unless there is one.
///
/// Whatever `work` was editing may be left invalid.
#[inline(always)]
pub fn catch<R>(work: impl FnOnce() -> R) -> Result<R, Panic> {
    catch_unwind(AssertUnwindSafe(work)).map_err(Panic)
}

impl Panic {
    /// What the code that panicked had to say.
    pub fn message(&self) -> &str {
        let formatted = self.0.downcast_ref::<String>().map(String::as_str);
        formatted.or_else(|| self.0.downcast_ref::<&str>().copied()).unwrap_or("no message")
    }

    /// The error that `culprit`, such as "the pass 'cse'", panicked on an op. The op may be gone,
    /// so it is given by the name and the location that it had.
    #[cold]
    pub fn blame(self, cx: &Context, culprit: impl Display, op: &str, at: Location) -> Diagnostic {
        let message = format!("{culprit} panicked on '{op}': {}", self.message());
        Diagnostic::error(cx, at, message)
    }

    /// Like [`blame`](Self::blame), for a hook that could only read `op`.
    #[cold]
    pub(crate) fn blame_hook(self, ir: &Ir, hook: &str, op: Op) -> Diagnostic {
        self.blame(ir, hook, op.name(ir), op.location(ir))
    }

    /// Panics again, naming `hook`, `op` and its place. This is for where no error can be returned.
    #[cold]
    pub fn resume(self, ir: &Ir, hook: &str, op: Op) -> ! {
        // The hook of an op with regions runs those of the ops inside, and the innermost is to blame.
        if self.message().starts_with(hook) {
            std::panic::resume_unwind(self.0);
        }
        let place = op.location(ir).position(ir).map(|it| format!(" at {it}")).unwrap_or_default();
        panic!("{hook} panicked on '{}'{place}: {}", op.name(ir), self.message())
    }
}
