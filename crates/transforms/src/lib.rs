//! The stock passes, which have mlir-opt's names and options.

mod bodies;
mod canonicalize;
mod control_flow_sink;
mod cse;
mod dead_values;
#[cfg(feature = "grad")]
mod grad;
mod inline;
mod int_ranges;
mod licm;
mod lower;
mod mem2reg;
mod op_graph;
mod sccp;
#[cfg(feature = "loops")]
pub mod schedule;
#[cfg(feature = "loops")]
mod simplify;
mod speculation;
mod strip_debug_info;
mod symbol_dce;

pub use canonicalize::Canonicalize;
pub use control_flow_sink::ControlFlowSink;
pub use cse::Cse;
pub use dead_values::RemoveDeadValues;
#[cfg(feature = "grad")]
pub use grad::{Grad, GradOptions, Save, differentiate};
pub use inline::{Inline, inline_call};
pub use int_ranges::IntRangeOptimizations;
pub use licm::LoopInvariantCodeMotion;
pub use lower::*;
pub use mem2reg::Mem2Reg;
pub use op_graph::ViewOpGraph;
use plica_rewrite::pass::PassRegistry;
pub use sccp::Sccp;
#[cfg(feature = "loops")]
pub use simplify::*;
pub use strip_debug_info::StripDebugInfo;
pub use symbol_dce::SymbolDce;

/// Every stock pass whose Cargo feature is on.
pub fn passes() -> PassRegistry {
    let passes = PassRegistry::new()
        .with_heading("Passes for any dialect")
        .with(Canonicalize::default())
        .with(ControlFlowSink)
        .with(Cse)
        .with(Inline::default())
        .with(IntRangeOptimizations)
        .with(LoopInvariantCodeMotion)
        .with(Mem2Reg::default())
        .with(RemoveDeadValues::default())
        .with(Sccp)
        .with(StripDebugInfo)
        .with(SymbolDce)
        .with(ViewOpGraph::default());
    let passes = lower::add_passes(passes.with_heading("Passes that lower"));
    #[cfg(feature = "loops")]
    let passes = simplify::add_passes(passes.with_heading("Passes that simplify loop programs"));
    #[cfg(feature = "loops")]
    let passes = schedule::add_passes(passes.with_heading("Passes that rearrange loops"));
    #[cfg(feature = "grad")]
    let passes = passes.with_heading("Passes that differentiate").with(Grad::default());
    passes
}
