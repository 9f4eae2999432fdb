//! What limits the moving of code between functions and regions.
//!
//! A registered op can be inlined anywhere unless one of these interfaces objects.

use crate::{Block, Ir, Op, OpState, Region, Value};

/// An op that has a say in inlining. A terminator that neither returns nor branches is inlined only
/// if it implements this.
pub trait Inlining {
    /// For a call, whether it may be replaced by its callee. For any other op, whether the function
    /// that it is, or is in, may be inlined.
    fn is_inlinable(&self, _ir: &Ir) -> bool {
        true
    }

    /// Whether the ops of `callee` may take the place of a call that stands directly in this op.
    fn accepts(&self, _ir: &Ir, _callee: Region) -> bool {
        true
    }
}

/// An op whose `index` operands are valid only because of where they are defined, relative to the
/// nearest [`AffineScope`](crate::AffineScope). Passes keep such definitions at the top of it.
pub trait ScopedOperands {
    /// Whether the op stays valid if its function is inlined at `call`, which is not at the top of
    /// a scope. `passed` holds what the call gives for each of the function's arguments.
    fn survives_inlining(&self, _ir: &Ir, _call: Op, _passed: &[Value]) -> bool {
        false
    }

    /// Adapts a copy of the op to its new place, after such an inlining.
    fn settle(&self, _ir: &mut Ir) {}
}

/// A [dialect](crate::Dialect::implements) that has an unconditional branch. Without one, only
/// functions of a single block are inlined.
pub trait Jumps: Send + Sync {
    /// Describes an op that goes to `target` with `values` for its arguments.
    fn jump(&self, ir: &Ir, target: Block, values: &[Value]) -> OpState;
}
