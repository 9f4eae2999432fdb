//! Passes, the pipelines that nest them by op, and the manager that runs those on all cores.
//!
//! ```
//! use plica_ir::{Context, Ir, Registry};
//! use plica_rewrite::pass::{AnyPass, Pipeline};
//!
//! let count = AnyPass::from_fn("count", "Say how many ops there are", |op, cx| {
//!     cx.emit(op.remark(cx, format!("{} ops", op.walk(cx).count())));
//!     Ok(())
//! });
//! let mut ir = Ir::new(&Context::new(Registry::new()));
//! let module = ir.parse("module {}  module { module {} }")?;
//! let pipeline = Pipeline::on_module().nest(Pipeline::on_module().with(count));
//! let remarks = pipeline.run(&mut ir, module)?;
//! assert_eq!(remarks[1].message(), "2 ops");
//! # Ok::<(), plica_ir::Diagnostic>(())
//! ```

mod analysis;
mod context;
mod definition;
mod instrument;
mod manager;
mod options;
mod pipeline;
mod registry;
mod syntax;
#[cfg(test)]
mod tests;

pub use analysis::Analysis;
pub use context::PassContext;
pub use definition::{Anchor, AnyPass, Pass, PassResult};
pub use instrument::{Instrument, PassOutcome, PassRun};
pub use manager::{Message, PassManager, PipelineFailed};
pub use options::{OptionValue, PassOption};
pub use pipeline::Pipeline;
pub use registry::{PassError, PassRegistry};
pub use syntax::PipelineError;
