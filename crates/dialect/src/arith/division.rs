//! Quotients and remainders of integers.
//!
//! Dividing by zero is undefined, and so is a signed quotient that does not fit.

use plica_ir::interfaces::Speculation;
use plica_ir::number::Int;
use plica_ir::semantics::Answer;
use plica_ir::{Elementwise, Ir, NoEffects, SameOperandsAndResultType, Value, op, semantics};

use super::families::{IntBinary, IntLike, MaybeExact};
use super::matching::{beside, filled, identities, is, splat_int};
use super::{MulI, Overflow};

/// The signed quotient, rounded toward zero.
#[op("arith.divsi", family = MaybeExact)]
pub struct DivSI;

/// The unsigned quotient, rounded down.
#[op("arith.divui", family = MaybeExact)]
pub struct DivUI;

/// The signed quotient, rounded up.
#[op("arith.ceildivsi", family = IntBinary)]
pub struct CeilDivSI;

/// The unsigned quotient, rounded up.
#[op("arith.ceildivui", family = IntBinary)]
pub struct CeilDivUI;

/// The signed quotient, rounded down.
#[op("arith.floordivsi", family = IntBinary)]
pub struct FloorDivSI;

/// The signed remainder, which has the sign of the dividend.
#[op("arith.remsi", family = IntBinary)]
pub struct RemSI;

/// The unsigned remainder.
#[op("arith.remui", family = IntBinary)]
pub struct RemUI;

/// One of the checked divisions of [`Int`].
pub trait Quotient: Fn(&Int, &Int) -> Option<Int> + Copy + Send + Sync + 'static {}

impl<F: Fn(&Int, &Int) -> Option<Int> + Copy + Send + Sync + 'static> Quotient for F {}

/// Why the smallest integer cannot be divided by -1.
pub const OVERFLOW: &str = "the quotient does not fit";

/// The meaning of a division. Poison might be any value, so it is undefined if some value would be.
#[inline]
pub fn divide(quotient: impl Quotient) -> impl Fn(Option<Int>, Option<Int>) -> Answer<Int> + Copy {
    move |a, b| match (a, b) {
        (_, None) => Answer::Undefined("division by poison"),
        (_, Some(b)) if b.is_zero() => Answer::Undefined("division by zero"),
        (Some(a), Some(b)) => Answer::or_undefined(quotient(&a, &b), OVERFLOW),
        (None, Some(b)) => match quotient(&Int::signed_min(b.width()), &b) {
            Some(_) => Answer::Poison(None),
            None => Answer::Undefined("division of poison by -1"),
        },
    }
}

#[inline]
fn divide_exactly(
    is_exact: bool,
    quotient: impl Quotient,
    remainder: impl Quotient,
) -> impl Fn(Option<Int>, Option<Int>) -> Answer<Int> {
    move |a, b| {
        let leaves_some = |(a, b)| remainder(a, b).is_some_and(|left| !left.is_zero());
        let is_broken = is_exact && a.as_ref().zip(b.as_ref()).is_some_and(leaves_some);
        divide(quotient)(a, b).poison_if(is_broken)
    }
}

semantics! {
    DivSI(op, ir) => divide_exactly(op.is_exact(ir), Int::checked_div_signed, Int::checked_rem_signed);
    DivUI(op, ir) => divide_exactly(op.is_exact(ir), Int::checked_div_unsigned, Int::checked_rem_unsigned);
    CeilDivSI => divide(Int::checked_ceil_div_signed);
    CeilDivUI => divide(Int::checked_ceil_div_unsigned);
    FloorDivSI => divide(Int::checked_floor_div_signed);
    RemSI => divide(Int::checked_rem_signed);
    RemUI => divide(Int::checked_rem_unsigned);
}

/// The other factor, if `product` is a multiple of `factor` that makes the promise `flag`.
fn cofactor(ir: &Ir, product: Value, factor: Value, flag: Overflow) -> Option<Value> {
    product.defined_by::<MulI>(ir).filter(|op| op.overflow(ir).contains(flag))?;
    beside::<MulI>(ir, product, factor)
}

identities! {
    DivSI(x, y) in cx {
        (is(cx, y, Int::is_one)) => x;
        (let Some(other) = cofactor(cx, x, y, Overflow::NSW)) => other;
    }
    DivUI(x, y) in cx {
        (is(cx, y, Int::is_one)) => x;
        (let Some(other) = cofactor(cx, x, y, Overflow::NUW)) => other;
    }
    CeilDivSI(x, y) in cx { (is(cx, y, Int::is_one)) => x; }
    CeilDivUI(x, y) in cx { (is(cx, y, Int::is_one)) => x; }
    FloorDivSI(x, y) in cx { (is(cx, y, Int::is_one)) => x; }
    RemSI(x, y) in cx { (is(cx, y, Int::is_one) && let Some(zero) = filled(cx, x, 0)) => zero; }
    RemUI(x, y) in cx { (is(cx, y, Int::is_one) && let Some(zero) = filled(cx, x, 0)) => zero; }
}

/// Lets a division run early if its divisor is a constant that cannot trap.
macro_rules! speculation {
    ($($($op:ident),* unless $traps:expr;)*) => {$($(
        impl Speculation for $op {
            fn can_speculate(&self, ir: &Ir) -> bool {
                splat_int(ir, self.rhs(ir)).is_some_and(|divisor| !$traps(&divisor))
            }
        }
    )*)*};
}

fn is_zero_or_minus_one(divisor: &Int) -> bool {
    divisor.is_zero() || divisor.is_all_ones()
}

speculation! {
    DivUI, CeilDivUI, RemUI unless Int::is_zero;
    DivSI, CeilDivSI, FloorDivSI, RemSI unless is_zero_or_minus_one;
}
