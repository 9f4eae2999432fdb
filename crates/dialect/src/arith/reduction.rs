//! What the kinds of atomic update and of reduction compute, and what fast-math flags allow.

use plica_ir::execute::{GivesLeeway, Leeway};
use plica_ir::number::{Float, Int};
use plica_ir::semantics::Datum;
use plica_ir::{Builder, Registry, Type, Value};

use super::*;

impl AtomicRMWKind {
    /// What a place that holds `old` holds after it is updated with `new`.
    pub fn combine(self, old: &Datum, new: &Datum) -> Datum {
        match (old, new) {
            _ if self == Self::Assign => new.clone(),
            (Datum::Int(a), Datum::Int(b)) => Datum::Int(match self {
                Self::Addi => a + b,
                Self::Muli => a * b,
                Self::Andi => a & b,
                Self::Ori => a | b,
                Self::Xori => a ^ b,
                Self::Maxs => a.max_signed(b),
                Self::Maxu => a.max_unsigned(b),
                Self::Mins => a.min_signed(b),
                Self::Minu => a.min_unsigned(b),
                _ => return Datum::Poison,
            }),
            (&Datum::Float(a), &Datum::Float(b)) => Datum::Float(match self {
                Self::Addf => a + b,
                Self::Mulf => a * b,
                Self::Maximumf => a.maximum(b),
                Self::Minimumf => a.minimum(b),
                Self::Maxnumf => a.maxnum(b),
                Self::Minnumf => a.minnum(b),
                _ => return Datum::Poison,
            }),
            _ => Datum::Poison,
        }
    }

    /// Creates the op that computes what [`combine`](Self::combine) does.
    pub fn build(self, b: &mut Builder, old: Value, new: Value) -> Value {
        let state = match self {
            Self::Assign => return new,
            Self::Addi => AddI::state,
            Self::Muli => MulI::state,
            Self::Andi => AndI::state,
            Self::Ori => OrI::state,
            Self::Xori => XOrI::state,
            Self::Maxs => MaxSI::state,
            Self::Maxu => MaxUI::state,
            Self::Mins => MinSI::state,
            Self::Minu => MinUI::state,
            Self::Addf => AddF::state,
            Self::Mulf => MulF::state,
            Self::Maximumf => MaximumF::state,
            Self::Minimumf => MinimumF::state,
            Self::Maxnumf => MaxNumF::state,
            Self::Minnumf => MinNumF::state,
        };
        let state = state(b, old, new);
        b.create(state).result(b, 0)
    }

    /// The value of the scalar type `ty` that a reduction starts from.
    pub fn neutral(self, ty: Type) -> Option<Datum> {
        if let Some(format) = ty.float_format() {
            let top = if format.has_infinity() { Float::infinity } else { Float::largest }(format);
            return Some(Datum::Float(match self {
                Self::Mulf => Float::one(format),
                Self::Maxnumf | Self::Minnumf if format.has_nan() => Float::nan(format),
                Self::Maximumf | Self::Maxnumf => -top,
                Self::Minimumf | Self::Minnumf => top,
                _ => Float::zero(format),
            }));
        }
        let make = match self {
            Self::Muli => Int::one,
            Self::Andi | Self::Minu => Int::all_ones,
            Self::Maxs => Int::signed_min,
            Self::Mins => Int::signed_max,
            _ => Int::zero,
        };
        Some(Datum::Int(make(ty.int_or_index_width()?)))
    }
}

impl GivesLeeway for FastMath {
    fn leeway(&self) -> Leeway {
        let inexact = [Self::REASSOC, Self::ARCP, Self::CONTRACT, Self::AFN];
        match inexact.into_iter().any(|flag| self.contains(flag)) {
            true => Leeway::Approximate,
            false if self.contains(Self::NSZ) => Leeway::SignOfZero,
            false => Leeway::None,
        }
    }
}

pub(super) fn attach_leeway(registry: Registry) -> Registry {
    registry.attach_to_attr::<FastMath, dyn GivesLeeway>(|cx, attr| {
        Box::new(attr.get::<FastMath>(cx).unwrap_or_default())
    })
}
