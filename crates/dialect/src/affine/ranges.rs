//! The ranges of maps and of loop counters.

use plica_ir::affine::{AffineExpr, AffineKind, AffineMap, AffineOp};
use plica_ir::interfaces::{InferRange, RangeContext};
use plica_ir::number::IntRange;
use plica_ir::{Type, Value, Values};

use super::{Apply, For, Max, Min};

/// A larger expression is not worth the time and the stack.
const LARGEST: u32 = 512;

type Combine = fn(IntRange, IntRange) -> IntRange;

/// The range of the results of `map`, put together by `combine`.
fn of_map(
    cx: &RangeContext,
    map: &AffineMap,
    inputs: Values,
    combine: Combine,
) -> Option<IntRange> {
    let mut ranges = map
        .results()
        .iter()
        .map(|expr| (expr.size() <= LARGEST).then(|| of_expr(cx, expr, map.dims(), &inputs))?);
    let first = ranges.next()??;
    ranges.try_fold(first, |all, range| Some(combine(all, range?)))
}

fn of_expr(cx: &RangeContext, expr: &AffineExpr, dims: u32, inputs: &Values) -> Option<IntRange> {
    let width = cx.width(Type::INDEX)?;
    let AffineKind::Binary(op, lhs, rhs) = expr.kind() else {
        return match expr.as_variable() {
            Some(variable) => cx.of(inputs.get(variable.operand_index(dims))?),
            None => Some(IntRange::constant(width, expr.as_constant()?)),
        };
    };
    let (lhs, rhs) = (of_expr(cx, lhs, dims, inputs)?, of_expr(cx, rhs, dims, inputs)?);
    Some(match op {
        AffineOp::Add => lhs.wrapping_add(rhs),
        AffineOp::Mul => lhs.wrapping_mul(rhs),
        _ if rhs.signed_bounds().0 <= 0 => IntRange::full(width),
        AffineOp::FloorDiv => lhs.floor_div_signed(rhs),
        AffineOp::CeilDiv => lhs.ceil_div_signed(rhs),
        AffineOp::Mod if lhs.signed_bounds().0 >= 0 => lhs.rem_signed(rhs),
        AffineOp::Mod => IntRange::signed(width, 0, rhs.signed_bounds().1 - 1),
    })
}

macro_rules! map_ranges {
    ($($op:ty => $combine:ident;)*) => {$(
        impl InferRange for $op {
            fn range(&self, cx: &RangeContext, _: Value) -> Option<IntRange> {
                of_map(cx, self.map(cx), self.inputs(cx), IntRange::$combine)
            }
        }
    )*};
}

map_ranges! {
    Apply => union;
    Min => min_signed;
    Max => max_signed;
}

impl InferRange for For {
    fn range(&self, cx: &RangeContext, _: Value) -> Option<IntRange> {
        let lower = of_map(cx, self.lower_map(cx), self.lower_operands(cx), IntRange::max_signed)?;
        let upper = of_map(cx, self.upper_map(cx), self.upper_operands(cx), IntRange::min_signed)?;
        Some(IntRange::counter(
            lower,
            upper,
            IntRange::constant(lower.width(), self.step(cx).0),
            true,
        ))
    }
}
