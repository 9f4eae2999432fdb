//! An operation framework that reads and writes MLIR. This is the one crate to depend on.
//!
//! Everything in the IR is at the top level, and a dialect begins with `use plica::prelude::*`.
//!
//! | Feature | Adds |
//! |---|---|
//! | `func`, `arith` and so on | that dialect, in [`dialects`]; `all-dialects` has them all |
//! | `bytecode` | MLIR's binary format, in `bytecode` |
//! | `passes` | in `transforms`, the passes for any dialect and those that lower the stock ones |
//! | `loops` | schedules and the passes that simplify loops and buffers, in `transforms` |
//! | `grad` | differentiation, in `transforms` |
//! | `interpret` | the interpreter, in `interpret` |
//! | `driver` | `Opt`, which makes a tool like `plica-opt`; it brings `bytecode`, `interpret` and `passes` |
//! | `testing` | snapshot helpers, `check_rewrites` and the program generator, in `testing`; it brings `driver` |
//! | `harness` | `testing::run_directory`, which makes each `.mlir` file a test of its own |
//!
//! All but `harness` are on by default.

pub use plica_analysis as analysis;
#[cfg(feature = "bytecode")]
pub use plica_bytecode as bytecode;
pub use plica_dialect as dialects;
#[cfg(feature = "driver")]
pub use plica_driver::{Opt, Outcome};
#[cfg(feature = "interpret")]
pub use plica_interpret as interpret;
pub use plica_ir::*;
pub use plica_rewrite as rewrite;
#[doc(hidden)]
pub use plica_rewrite::__macro;
pub use plica_rewrite::pass;
#[cfg(feature = "testing")]
pub use plica_testing as testing;
#[cfg(feature = "passes")]
pub use plica_transforms as transforms;

/// What it takes to declare ops, types and attributes, and to write folds, patterns and passes.
pub mod prelude {
    pub use plica_ir::constraint::*;
    pub use plica_ir::interfaces::*;
    pub use plica_ir::number::{Float, FloatFormat, Int};
    pub use plica_ir::text::{
        Directive, OpParser, OpPrinter, ParseResult, Parser, Printer, RegionStyle, Syntax,
    };
    pub use plica_ir::*;
    pub use plica_rewrite::pass::{Anchor, AnyPass, Pass, PassContext, PassOption, PassResult};
    pub use plica_rewrite::rules;
}
