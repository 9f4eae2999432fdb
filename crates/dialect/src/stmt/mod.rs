//! The `stmt` dialect: the statements of tensor compilers that no other stock dialect has.
//!
//! `docs/visitors.md` says which node of TVM and FreeTensor each op stands for, and `--lower-stmt`
//! turns them all into `arith`, `memref` and `scf`.

mod block;
pub mod build;
mod gradient;
mod hints;
mod run;
mod update;
mod version;

pub use block::IterBlock;
pub use gradient::{Gradient, WithGradient};
pub use hints::{Assume, AttributeScope, Unbound};
use plica_ir::{Dialect, HasParent, Pure, ReturnLike, dialect, op};
pub use update::{MatMul, ReduceTo};
pub use version::{LoadAtVersion, MarkVersion};

/// The `stmt` dialect.
pub fn dialect() -> Dialect {
    dialect!("stmt":
        Assume, AttributeScope, Gradient, IterBlock, LoadAtVersion, MarkVersion, MatMul, ReduceTo, Unbound,
        WithGradient, Yield,
    )
    .requires(crate::math::dialect)
    .requires(crate::memref::dialect)
    .requires(crate::scf::dialect)
}

/// Ends a region, and gives the results of the op around it.
#[op("stmt.yield", format = "attr-dict ($values^ `:` type($values))?")]
#[traits(Pure, ReturnLike, HasParent<(AttributeScope, Gradient, IterBlock, WithGradient)>)]
pub struct Yield {
    values: Operands,
}
