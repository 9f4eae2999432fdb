//! Loops, conditions and memory accesses whose indices are affine functions of loop counters and of
//! values that the loops do not change.

mod access;
mod applied_map;
mod apply;
mod compose;
mod conditional;
mod counters;
mod delinearize;
mod dma;
mod extremum;
mod facts;
mod for_loop;
mod inlining;
mod linearize;
mod parallel;
mod ranges;
mod roles;
mod run;
mod speculation;
mod syntax;

pub use access::{Load, Prefetch, Store, VectorLoad, VectorStore};
pub use applied_map::AppliedMap;
pub use apply::Apply;
pub use conditional::If;
pub use delinearize::DelinearizeIndex;
pub use dma::{DmaStart, DmaWait};
pub use extremum::{Max, Min};
pub use for_loop::For;
pub use linearize::{Disjoint, LinearizeIndex};
pub use parallel::Parallel;
use plica_ir::{Diagnostic, Dialect, HasParent, Ir, Op, Pure, ReturnLike, Verify, dialect, op};
pub use roles::Role;

/// The `affine` dialect.
pub fn dialect() -> Dialect {
    dialect!("affine":
        Apply, DelinearizeIndex, DmaStart, DmaWait, For, If, LinearizeIndex, Load, Max, Min,
        Parallel, Prefetch, Store, VectorLoad, VectorStore, Yield,
    )
    .requires(crate::arith::dialect)
    .requires(crate::ub::dialect)
}

/// Ends a region, and hands a value for each result to the op around it.
#[op("affine.yield", format = "attr-dict ($values^ `:` type($values))?")]
#[traits(Pure, ReturnLike, HasParent<(For, If, Parallel)>)]
pub struct Yield {
    values: Operands,
}

impl Verify for Yield {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let fits = |parent: Op| parent.results(ir).types().eq(self.values(ir).types());
        let message = "needs operands of the types that the op around it has as results";
        self.require(ir, self.parent(ir).is_some_and(fits), message)
    }
}

/// Whether `user` has no result of `op` as an operand. Only where uses may come before definitions
/// can an op use itself or its own user.
fn is_independent(ir: &Ir, user: Op, op: Op) -> bool {
    user.operands(ir).all(|value| value.defining_op(ir) != Some(op))
}
