//! Ops that say how their results change with their operands.

use crate::{Builder, Ir, Value};

/// The derivative of an op that has no regions and no effects, for reverse-mode differentiation.
///
/// The cotangent of a value has the value's type, and says how much the final result changes with
/// it.
pub trait Derivative {
    /// Whether the results change with the operand at this position. A comparison or a rounding
    /// does not, except where it jumps.
    fn varies_with(&self, _ir: &Ir, _operand: usize) -> bool {
        true
    }

    /// Creates the op's share of the cotangent of an operand that it varies with, from a cotangent
    /// for each result.
    ///
    /// The new ops may use the op's own operands and results as if they were in scope. The caller
    /// saves or recomputes those that they do use. The builder appends to a block.
    fn pull_back(&self, b: &mut Builder, operand: usize, cotangents: &[Value]) -> Value;
}
