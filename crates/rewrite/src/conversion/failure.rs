//! The errors of a conversion.

use plica_ir::{Diagnostic, Ir, Op, Type, Value};

use super::Declined;

/// The name of each pattern that was tried on an op, with its answer.
pub type Reasons = Vec<(&'static str, Declined)>;

/// Why the target does not accept an op.
#[derive(Clone, Copy)]
pub enum Objection {
    Unlisted,
    Illegal,
    FailsTest,
    HasType(Type),
}

pub fn stayed(ir: &Ir, op: Op, objection: Objection, reasons: &Reasons) -> Diagnostic {
    let objection = match objection {
        Objection::Unlisted => "the target does not list it".into(),
        Objection::Illegal => "it is illegal".into(),
        Objection::FailsTest => "it is illegal in this form".into(),
        Objection::HasType(ty) => format!("it is illegal with the type {}", ty.display(ir)),
    };
    let attempts = if reasons.is_empty() { "it has no pattern" } else { "its patterns declined" };
    let error = op.error(ir, format_args!("was not converted: {objection}, and {attempts}"));
    reasons.iter().fold(error, |error, (name, reason)| {
        error.with_note(ir, op.location(ir), format!("the pattern '{name}' declined: {reason}"))
    })
}

pub fn endless(ir: &Ir, op: Op, steps: u32, last: &str) -> Diagnostic {
    op.error(ir, format_args!("is still not legal after {steps} rewrites, the last by '{last}'"))
}

pub fn cast_stayed(ir: &Ir, cast: Op) -> Diagnostic {
    let (from, to) = (list(ir, cast.operands(ir)), list(ir, cast.results(ir)));
    let message =
        format!("a value must get from ({from}) to ({to}), but nothing materializes that");
    let error = Diagnostic::error(ir, cast.location(ir), message);
    match cast.users(ir).next() {
        Some(user) => {
            error.with_note(ir, user.location(ir), format!("'{}' needs it here", user.name(ir)))
        }
        None => error,
    }
}

pub fn bad_materialization(ir: &Ir, cast: Op, built: &[Value]) -> Diagnostic {
    let (built, wanted) = (list(ir, built.iter().copied()), list(ir, cast.results(ir)));
    let message = format!("a materialization built ({built}), where ({wanted}) is wanted");
    Diagnostic::error(ir, cast.location(ir), message)
}

fn list(ir: &Ir, values: impl Iterator<Item = Value>) -> String {
    values.map(|value| value.ty(ir).display(ir).to_string()).collect::<Vec<_>>().join(", ")
}
