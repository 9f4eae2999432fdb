//! Conversion patterns, and their reasons for declining.

use std::borrow::Cow;

use plica_ir::{Diagnostic, Ir, Op, panics};

use super::Converter;
use super::types::TypeCache;
use crate::Pattern;

/// How a conversion pattern ends.
pub type Converted = Result<(), Declined>;

/// Why a pattern left an op alone. Any text converts to it, so `found.ok_or("reason")?` declines.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Declined(Cow<'static, str>);

impl From<&'static str> for Declined {
    fn from(reason: &'static str) -> Self {
        Self(reason.into())
    }
}

impl From<String> for Declined {
    fn from(reason: String) -> Self {
        Self(reason.into())
    }
}

pub(super) struct ConversionPattern {
    pub name: &'static str,
    pub rewrite: Rewrite,
}

type Converting = dyn Fn(Op, &mut Converter) -> Converted + Send + Sync;

pub(super) enum Rewrite {
    Converting(Box<Converting>),
    Plain(Pattern),
}

impl ConversionPattern {
    /// Tries the pattern on `op`. An error means that it panicked, or that its answer and its edits
    /// disagree.
    pub fn apply(
        &self,
        ir: &mut Ir,
        types: &mut TypeCache,
        op: Op,
    ) -> Result<Converted, Diagnostic> {
        let rewrite = match &self.rewrite {
            Rewrite::Converting(rewrite) => rewrite,
            Rewrite::Plain(pattern) => {
                return Ok(pattern.apply(ir, op)?.then_some(()).ok_or("it did not match".into()));
            }
        };
        let (kind, location) = (op.kind(ir), op.location(ir));
        let mut converter = Converter::before(ir, types, op);
        let answer = match panics::catch(|| rewrite(op, &mut converter)) {
            Ok(answer) => answer,
            Err(panic) => {
                return Err(panic.blame(
                    ir,
                    format_args!("the pattern '{}'", self.name),
                    kind.as_str(ir),
                    location,
                ));
            }
        };
        let fault = match (&answer, converter.finish()) {
            (Ok(()), false) => "reported success, but changed nothing".into(),
            (Err(reason), true) => format!("changed the IR, and then declined: {reason}"),
            _ => return Ok(answer),
        };
        let message = format!("the pattern '{}' on '{}' {fault}", self.name, kind.as_str(ir));
        Err(Diagnostic::error(ir, location, message))
    }
}
