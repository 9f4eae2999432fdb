//! Ops that can bound their integer results, given bounds on their operands.

use std::ops::Deref;

use crate::number::IntRange;
use crate::{Ir, Type, Value};

/// An op that can bound the integers that it defines.
///
/// A range need not cover the cases in which the value is poison or the op is undefined.
pub trait InferRange {
    /// The range of `value`: a result, or an argument that the op supplies to one of its regions,
    /// such as a loop's counter. `None` says nothing about it.
    fn range(&self, cx: &RangeContext, value: Value) -> Option<IntRange>;

    /// An operand that the op's only result is sure to equal.
    fn equal_operand(&self, _cx: &RangeContext) -> Option<Value> {
        None
    }
}

/// What [`InferRange`] sees: the [`Ir`], to which it dereferences, and the ranges of operands.
pub struct RangeContext<'a> {
    ir: &'a Ir,
    index_width: u32,
    ranges: &'a dyn Fn(Value) -> Option<IntRange>,
}

impl<'a> RangeContext<'a> {
    /// The view for a target whose `index` has `index_width` bits.
    pub fn new(
        ir: &'a Ir,
        index_width: u32,
        ranges: &'a dyn Fn(Value) -> Option<IntRange>,
    ) -> Self {
        Self { ir, index_width, ranges }
    }

    /// The range of an operand, if it is of a type that [has ranges](Self::width).
    pub fn of(&self, operand: Value) -> Option<IntRange> {
        (self.ranges)(operand)
    }

    /// The width of `ty`, if it is `index` or an integer type of 1 to 64 bits.
    pub fn width(&self, ty: Type) -> Option<u32> {
        IntRange::width_of(ty, self.index_width)
    }
}

impl Deref for RangeContext<'_> {
    type Target = Ir;

    fn deref(&self) -> &Ir {
        self.ir
    }
}
