//! Logic on bits, and shifts.
//!
//! A shift by the width or more gives poison.

use plica_ir::number::Int;
use plica_ir::semantics::Answer;
use plica_ir::{
    Commutative, Elementwise, FoldContext, Idempotent, NoEffects, SameOperandsAndResultType,
    Speculatable, Value, op, semantics,
};
use plica_rewrite::rules;

use super::families::{IntBinary, IntLike, MaybeExact, Wrapping};
use super::matching::{beside, filled, identities, is, pair};
use super::{CmpI, ExtSI, ExtUI, Overflow};

/// The bits that are set in both operands.
#[op("arith.andi", family = IntBinary)]
#[traits(Speculatable, Commutative, Idempotent)]
#[patterns(and_of_extui, and_of_extsi)]
pub struct AndI;

/// The bits that are set in either operand.
#[op("arith.ori", family = IntBinary)]
#[traits(Speculatable, Commutative, Idempotent)]
#[patterns(or_of_extui, or_of_extsi)]
pub struct OrI;

/// The bits in which the operands differ.
#[op("arith.xori", family = IntBinary)]
#[traits(Speculatable, Commutative)]
#[patterns(not_of_comparison, xor_of_extui, xor_of_extsi)]
pub struct XOrI;

/// Shifts left, filling with zeros.
#[op("arith.shli", family = Wrapping)]
pub struct ShLI;

/// Shifts right, filling with the sign bit.
#[op("arith.shrsi", family = MaybeExact)]
#[traits(Speculatable)]
pub struct ShRSI;

/// Shifts right, filling with zeros.
#[op("arith.shrui", family = MaybeExact)]
#[traits(Speculatable)]
pub struct ShRUI;

#[inline]
fn shift_right(
    is_exact: bool,
    shift: impl Fn(&Int, &Int) -> Option<Int>,
) -> impl Fn(Int, Int) -> Answer<Int> {
    move |a, b| {
        let drops_bits = || b.to_shift_amount().is_some_and(|amount| a.trailing_zeros() < amount);
        Answer::or_poison(shift(&a, &b)).poison_if(is_exact && drops_bits())
    }
}

semantics! {
    AndI => |a: Int, b: Int| a & b;
    OrI => |a: Int, b: Int| a | b;
    XOrI => |a: Int, b: Int| a ^ b;
    ShLI(op, ir) => {
        let flags = op.overflow(ir);
        move |a: Int, b: Int| {
            let wraps = flags.is_broken(|| a.shl_overflows_signed(&b), || a.shl_overflows_unsigned(&b));
            Answer::or_poison(a.checked_shl(&b)).poison_if(wraps)
        }
    };
    ShRSI(op, ir) => shift_right(op.is_exact(ir), Int::checked_shr_signed);
    ShRUI(op, ir) => shift_right(op.is_exact(ir), Int::checked_shr_unsigned);
}

/// The constant of all ones, if one of `x` and `y` is the other with its bits flipped by that.
fn complementary(cx: &FoldContext, x: Value, y: Value) -> Option<Value> {
    let flips = |flipped, plain| {
        pair::<XOrI>(cx, flipped).filter(|&[a, b]| a == plain && is(cx, b, Int::is_all_ones))
    };
    flips(y, x).or_else(|| flips(x, y)).map(|[_, ones]| ones)
}

identities! {
    AndI(x, y) in cx {
        (is(cx, y, Int::is_zero)) => y;
        (is(cx, y, Int::is_all_ones)) => x;
        (complementary(cx, x, y).is_some() && let Some(zero) = filled(cx, x, 0)) => zero;
        (beside::<AndI>(cx, x, y).is_some()) => x;
        (beside::<AndI>(cx, y, x).is_some()) => y;
    }
    OrI(x, y) in cx {
        (is(cx, y, Int::is_zero)) => x;
        (is(cx, y, Int::is_all_ones)) => y;
        (let Some(ones) = complementary(cx, x, y)) => ones;
    }
    XOrI(x, y) in cx {
        (is(cx, y, Int::is_zero)) => x;
        (x == y && let Some(zero) = filled(cx, x, 0)) => zero;
        (let Some(other) = beside::<XOrI>(cx, x, y)) => other;
        (let Some(other) = beside::<XOrI>(cx, y, x)) => other;
    }
    ShLI(x, y) in cx { (is(cx, y, Int::is_zero)) => x; }
    ShRSI(x, y) in cx { (is(cx, y, Int::is_zero)) => x; }
    ShRUI(x, y) in cx { (is(cx, y, Int::is_zero)) => x; }
}

rules! {
    not_of_comparison: XOrI(test @ CmpI(x, y), flip: bool) if flip => CmpI(test.predicate(ir).inverted(), x, y);

    and_of_extui: AndI(wide @ ExtUI(x), ExtUI(y)) if x.ty(ir) == y.ty(ir) => ExtUI(AndI(x, y), wide.result(ir).ty(ir));
    and_of_extsi: AndI(wide @ ExtSI(x), ExtSI(y)) if x.ty(ir) == y.ty(ir) => ExtSI(AndI(x, y), wide.result(ir).ty(ir));
    or_of_extui: OrI(wide @ ExtUI(x), ExtUI(y)) if x.ty(ir) == y.ty(ir) => ExtUI(OrI(x, y), wide.result(ir).ty(ir));
    or_of_extsi: OrI(wide @ ExtSI(x), ExtSI(y)) if x.ty(ir) == y.ty(ir) => ExtSI(OrI(x, y), wide.result(ir).ty(ir));
    xor_of_extui: XOrI(wide @ ExtUI(x), ExtUI(y)) if x.ty(ir) == y.ty(ir) => ExtUI(XOrI(x, y), wide.result(ir).ty(ir));
    xor_of_extsi: XOrI(wide @ ExtSI(x), ExtSI(y)) if x.ty(ir) == y.ty(ir) => ExtSI(XOrI(x, y), wide.result(ir).ty(ir));
}
