//! Why a program stopped before its end.

use std::fmt;

use crate::semantics::Datum;
use crate::{Diagnostic, Ir, Location, Op};

/// The kinds of [`Stop`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The program has undefined behaviour.
    Undefined,
    /// The program ended itself, as a failed assertion does.
    Aborted,
    /// The budget of steps, memory or calls ran out.
    Exhausted,
    /// The program needs something that the interpreter was not given.
    Unsupported,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Undefined => "undefined behaviour",
            Self::Aborted => "aborted",
            Self::Exhausted => "out of budget",
            Self::Unsupported => "cannot go on",
        })
    }
}

/// The early end of a run, with the op that caused it and the calls that led there.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{}: {}", .0.reason, .0.message)]
pub struct Stop(Box<Details>);

#[derive(Clone, Debug)]
struct Details {
    reason: Reason,
    message: String,
    op: Option<Op>,
    calls: Vec<Op>,
}

impl Stop {
    /// A stop at the op that is running.
    #[cold]
    pub fn new(reason: Reason, message: impl Into<String>) -> Self {
        Self(Box::new(Details { reason, message: message.into(), op: None, calls: Vec::new() }))
    }

    /// Undefined behaviour.
    pub fn undefined(message: impl Into<String>) -> Self {
        Self::new(Reason::Undefined, message)
    }

    /// Something that cannot be run.
    pub fn unsupported(message: impl Into<String>) -> Self {
        Self::new(Reason::Unsupported, message)
    }

    /// The stop for a `datum` that is not what `role`, such as "a condition", needs.
    #[cold]
    pub fn unusable(datum: &Datum, role: &str) -> Self {
        match datum {
            Datum::Poison => Self::undefined(format!("{role} is poison")),
            _ => Self::unsupported(format!("{role} has no known value")),
        }
    }

    /// Blames `op`, unless an op is blamed already.
    #[must_use]
    pub fn at(mut self, op: Op) -> Self {
        self.0.op.get_or_insert(op);
        self
    }

    /// Adds the next call outward to the trace.
    #[must_use]
    pub fn called_from(mut self, call: Op) -> Self {
        self.0.calls.push(call);
        self
    }

    /// The kind of stop.
    pub fn reason(&self) -> Reason {
        self.0.reason
    }

    /// What happened.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// The op that was running.
    pub fn op(&self) -> Option<Op> {
        self.0.op
    }

    /// What happened and to which op, in a line.
    pub fn describe(&self, ir: &Ir) -> String {
        let place = self.op().map(|op| format!(" in '{}'", op.name(ir))).unwrap_or_default();
        format!("{}{place}: {}", self.reason(), self.message())
    }

    /// An error at the op, with a note for each of the innermost calls.
    pub fn to_diagnostic(&self, ir: &Ir) -> Diagnostic {
        const MOST_CALLS: usize = 12;
        let place = self.op().map_or(Location::UNKNOWN, |op| op.location(ir));
        let mut error = Diagnostic::error(ir, place, self.describe(ir));
        let calls = &self.0.calls;
        for call in calls.iter().take(MOST_CALLS) {
            error = error.with_note(ir, call.location(ir), "called from here");
        }
        if let Some(first) = calls.last().filter(|_| calls.len() > MOST_CALLS) {
            let message = format!("and {} more calls, starting here", calls.len() - MOST_CALLS);
            error = error.with_note(ir, first.location(ir), message);
        }
        error
    }
}
