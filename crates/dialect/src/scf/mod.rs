//! Structured control flow: conditionals and loops whose bodies are regions.

mod carried;
mod conditional;
mod execute;
mod facts;
mod for_loop;
mod forall;
mod merge_conditionals;
mod parallel;
mod ranges;
mod run;
mod switch;
mod while_loop;

pub use conditional::If;
pub use execute::ExecuteRegion;
pub use for_loop::For;
pub use forall::{Forall, InParallel};
pub use parallel::{Parallel, Reduce, ReduceReturn};
use plica_ir::{Dialect, HasParent, Pure, ReturnLike, dialect, op};
pub use switch::IndexSwitch;
pub use while_loop::{Condition, While};

/// The `scf` dialect.
pub fn dialect() -> Dialect {
    dialect!("scf":
        Condition, ExecuteRegion, For, Forall, If, InParallel, IndexSwitch, Parallel, Reduce, ReduceReturn, While, Yield,
    )
    .requires(crate::arith::dialect)
    .requires(crate::cf::dialect)
}

/// Ends a region, and hands values to the op around it: its results, or what a loop carries into
/// the next round.
#[op("scf.yield", format = "attr-dict ($values^ `:` type($values))?")]
#[traits(Pure, ReturnLike, HasParent<(ExecuteRegion, For, If, IndexSwitch, While)>)]
pub struct Yield {
    values: Operands,
}
