//! `index.cmp`.

use std::cmp::Ordering;

use plica_ir::constraint::{I1, Index};
use plica_ir::number::Int;
use plica_ir::{Attribute, Builder, FoldContext, Pure, Value, cases, op};

use super::{MaxS, MaxU, MinS, MinU, NARROWEST, Sub, portable_semantics};
use crate::arith::matching::{identities, operands, pair, replace};
use crate::arith::{CmpIPredicate, int_value};

/// A comparison of indices. Those that begin with `s` read them as signed, and with `u` as unsigned.
#[cases("index.cmp_predicate", bare)]
pub enum CmpPredicate {
    Eq,
    Ne,
    Slt,
    Sle,
    Sgt,
    Sge,
    Ult,
    Ule,
    Ugt,
    Uge,
}

impl From<CmpPredicate> for CmpIPredicate {
    fn from(predicate: CmpPredicate) -> Self {
        Self::ALL[predicate as usize]
    }
}

/// Compares indices.
#[op("index.cmp", format = "$predicate `(` $lhs `,` $rhs `)` attr-dict")]
#[traits(Pure)]
#[patterns(difference_is_zero)]
pub struct Cmp {
    /// What is asked.
    #[name("pred")]
    predicate: Attr<CmpPredicate>,
    lhs: Operand<Index>,
    rhs: Operand<Index>,
    result: Result<I1>,
}

portable_semantics! {
    Cmp(op, ir) => {
        let predicate = CmpIPredicate::from(op.predicate(ir));
        move |a: Int, b: Int| predicate.holds(&a, &b)
    };
}

/// The least and the greatest that `value` can be at this width, if it is a minimum or a maximum
/// with a constant, and whether that reads it as signed.
fn bounds(cx: &FoldContext, value: Value, width: u32) -> Option<([Int; 2], bool)> {
    let limit =
        |operands: Option<[Value; 2]>| Some(cx.constant::<Int>(operands?[1])?.truncate(width));
    None.or_else(|| Some(([limit(pair::<MaxS>(cx, value))?, Int::signed_max(width)], true)))
        .or_else(|| Some(([Int::signed_min(width), limit(pair::<MinS>(cx, value))?], true)))
        .or_else(|| Some(([limit(pair::<MaxU>(cx, value))?, Int::all_ones(width)], false)))
        .or_else(|| Some(([Int::zero(width), limit(pair::<MinU>(cx, value))?], false)))
}

/// The answer at this width, if the bounds of `x` settle its comparison with the constant `y`.
fn settled(
    cx: &FoldContext,
    predicate: CmpIPredicate,
    x: Value,
    y: Value,
    width: u32,
) -> Option<bool> {
    let y = cx.constant::<Int>(y)?.truncate(width);
    let ([least, greatest], is_signed) = bounds(cx, x, width)?;
    let is_read_signed = if predicate.is_equality() { is_signed } else { predicate.is_signed() };
    // The two readings order a range alike only if it has one sign throughout.
    if is_read_signed != is_signed && least.is_negative() != greatest.is_negative() {
        return None;
    }
    let [first, last] = [least, greatest]
        .map(|end| if is_read_signed { end.cmp_signed(&y) } else { end.cmp_unsigned(&y) });
    let answer = predicate.admits(first);
    let between = Ordering::Equal.clamp(first, last);
    (predicate.admits(between) == answer && predicate.admits(last) == answer).then_some(answer)
}

identities! {
    op @ Cmp(x, y) in cx {
        (x == y) => Attribute::bool(CmpIPredicate::from(op.predicate(cx)).admits(Ordering::Equal));
        (let Some(answer) = settled(cx, op.predicate(cx).into(), x, y, 64)
            && settled(cx, op.predicate(cx).into(), x, y, NARROWEST) == Some(answer)) => Attribute::bool(answer);
    }
}

/// `x - y == 0` is `x == y`. No ordering carries over like this, since the difference may wrap.
fn difference_is_zero(op: Cmp, b: &mut Builder) -> Option<()> {
    let predicate = Some(op.predicate(b)).filter(|&it| CmpIPredicate::from(it).is_equality())?;
    let [lhs, rhs] = operands(b, *op);
    let beside_zero =
        |difference, zero| pair::<Sub>(b, difference).filter(|_| int_value(b, zero) == Some(0));
    let [x, y] = beside_zero(lhs, rhs).or_else(|| beside_zero(rhs, lhs).map(|[x, y]| [y, x]))?;
    replace(b, op, |ir| Cmp::state(ir, predicate, x, y))
}
