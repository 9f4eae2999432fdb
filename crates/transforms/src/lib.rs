//! The stock passes, which have mlir-opt's names and options.

mod canonicalize;
mod cse;
mod op_graph;
mod strip_debug_info;

pub use canonicalize::Canonicalize;
pub use cse::Cse;
pub use op_graph::ViewOpGraph;
use plica_rewrite::pass::PassRegistry;
pub use strip_debug_info::StripDebugInfo;

/// Every stock pass.
#[rustfmt::skip]
pub fn passes() -> PassRegistry {
    PassRegistry::new()
        .with(Canonicalize::default())
        .with(Cse)
        .with(StripDebugInfo)
        .with(ViewOpGraph::default())
}
