//! The ranges of results.

use plica_ir::Value;
use plica_ir::interfaces::{InferRange, RangeContext};
use plica_ir::number::IntRange;

use super::*;
use crate::arith::ranges::{
    binary_ranges, cast_ranges, compare, is_below_signed, is_below_unsigned,
};

binary_ranges! {
    Add => wrapping_add;
    Sub => wrapping_sub;
    Mul => wrapping_mul;
    DivS => div_signed;
    DivU => div_unsigned;
    CeilDivS => ceil_div_signed;
    CeilDivU => ceil_div_unsigned;
    FloorDivS => floor_div_signed;
    RemS => rem_signed, first if is_below_signed;
    RemU => rem_unsigned, first if is_below_unsigned;
    And => and;
    Or => or;
    XOr => xor;
    Shl => wrapping_shl;
    ShrS => shr_signed;
    ShrU => shr_unsigned;
    MinS => min_signed;
    MaxS => max_signed;
    MinU => min_unsigned;
    MaxU => max_unsigned;
}

cast_ranges! {
    CastS => sign_extend;
    CastU => zero_extend;
}

impl InferRange for Cmp {
    fn range(&self, cx: &RangeContext, _: Value) -> Option<IntRange> {
        compare(cx, self.predicate(cx).into(), self.lhs(cx), self.rhs(cx))
    }
}

impl InferRange for SizeOf {
    fn range(&self, cx: &RangeContext, result: Value) -> Option<IntRange> {
        let width = cx.width(result.ty(cx))?;
        Some(IntRange::constant(width, width.into()))
    }
}
