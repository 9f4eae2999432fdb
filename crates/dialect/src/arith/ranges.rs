//! The ranges of integer results.

use plica_ir::Value;
use plica_ir::interfaces::{InferRange, RangeContext};
use plica_ir::number::IntRange;

use super::*;

/// Implements [`InferRange`] from a function of the two operands' ranges. After `first if` comes
/// the test for when the result is the first operand.
macro_rules! binary_ranges {
    ($($op:ty => $range:ident $(, first if $is_first:expr)?;)*) => {$(
        impl plica_ir::interfaces::InferRange for $op {
            fn range(&self, cx: &RangeContext, _: Value) -> Option<IntRange> {
                Some(cx.of(self.operand(cx, 0))?.$range(cx.of(self.operand(cx, 1))?))
            }

            $(fn equal_operand(&self, cx: &RangeContext) -> Option<Value> {
                let first = self.operand(cx, 0);
                $is_first(cx.of(first)?, cx.of(self.operand(cx, 1))?).then_some(first)
            })?
        }
    )*};
}

/// Implements [`InferRange`] for casts between integers.
macro_rules! cast_ranges {
    ($($op:ty => $resize:ident;)*) => {$(
        impl plica_ir::interfaces::InferRange for $op {
            fn range(&self, cx: &RangeContext, result: Value) -> Option<IntRange> {
                Some(cx.of(self.operand(cx, 0))?.$resize(cx.width(result.ty(cx))?))
            }
        }
    )*};
}

pub(crate) use {binary_ranges, cast_ranges};

/// Whether each of `a` is less than each of `b`, and not negative.
pub fn is_below_signed(a: IntRange, b: IntRange) -> bool {
    a.signed_bounds().0 >= 0 && a.signed_bounds().1 < b.signed_bounds().0
}

/// Whether each of `a` is less than each of `b`.
pub fn is_below_unsigned(a: IntRange, b: IntRange) -> bool {
    a.unsigned_bounds().1 < b.unsigned_bounds().0
}

/// The range of the comparison of `lhs` with `rhs`.
pub fn compare(
    cx: &RangeContext,
    predicate: CmpIPredicate,
    lhs: Value,
    rhs: Value,
) -> Option<IntRange> {
    Some(cx.of(lhs)?.compare(cx.of(rhs)?, predicate.is_signed(), |order| predicate.admits(order)))
}

binary_ranges! {
    AddI => wrapping_add;
    SubI => wrapping_sub;
    MulI => wrapping_mul;
    DivSI => div_signed;
    DivUI => div_unsigned;
    CeilDivSI => ceil_div_signed;
    CeilDivUI => ceil_div_unsigned;
    FloorDivSI => floor_div_signed;
    RemSI => rem_signed, first if is_below_signed;
    RemUI => rem_unsigned, first if is_below_unsigned;
    AndI => and;
    OrI => or;
    XOrI => xor;
    ShLI => wrapping_shl;
    ShRSI => shr_signed;
    ShRUI => shr_unsigned;
    MinSI => min_signed;
    MaxSI => max_signed;
    MinUI => min_unsigned;
    MaxUI => max_unsigned;
}

cast_ranges! {
    ExtSI => sign_extend;
    ExtUI => zero_extend;
    TruncI => zero_extend;
    IndexCast => sign_extend;
    IndexCastUI => zero_extend;
}

impl InferRange for CmpI {
    fn range(&self, cx: &RangeContext, _: Value) -> Option<IntRange> {
        compare(cx, self.predicate(cx), self.lhs(cx), self.rhs(cx))
    }
}

impl InferRange for Select {
    fn range(&self, cx: &RangeContext, _: Value) -> Option<IntRange> {
        match self.equal_operand(cx) {
            Some(chosen) => cx.of(chosen),
            None => Some(cx.of(self.true_value(cx))?.union(cx.of(self.false_value(cx))?)),
        }
    }

    fn equal_operand(&self, cx: &RangeContext) -> Option<Value> {
        let is_false = cx.of(self.condition(cx))?.as_constant()? == 0;
        Some(if is_false { self.false_value(cx) } else { self.true_value(cx) })
    }
}
