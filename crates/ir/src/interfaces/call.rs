//! Calls, and the ops that they call.

use std::ops::Range;

use crate::{Attribute, FunctionType, Ir, Op, Region, Value, Values};

/// What a call refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Callee {
    /// A symbol reference.
    Symbol(Attribute),
    /// A value of a function type.
    Value(Value),
}

/// An op that runs a [`Callable`] and has its results.
pub trait Call {
    /// What is called.
    fn target(&self, ir: &Ir) -> Callee;

    /// The operands that are passed to it.
    fn passed<'a>(&self, ir: &'a Ir) -> Values<'a>;
}

impl Op {
    /// The positions of the operands that this op passes, if it is a [`Call`].
    pub fn passed_operands(self, ir: &Ir) -> Option<Range<usize>> {
        let (passed, operands) = (self.interface::<dyn Call>(ir)?.passed(ir), self.operands(ir));
        let starts = (0..=operands.len().checked_sub(passed.len())?).rev();
        let mut ranges = starts.map(|start| start..start + passed.len());
        ranges.find(|range| operands.clone().slice(range.clone()).eq(passed.clone()))
    }
}

/// An op that can be called, such as a function.
pub trait Callable {
    /// The region that a call runs. It has no blocks if the op is only a declaration.
    fn callable_region(&self, ir: &Ir) -> Region;

    /// The types of the arguments and results.
    fn signature<'a>(&self, ir: &'a Ir) -> FunctionType<'a>;
}
