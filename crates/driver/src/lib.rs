//! An opt tool as a function: it takes flags, reads MLIR, runs passes and writes the result.
//!
//! [`Opt`] is all of `plica-opt`. Add your dialects and passes to get a tool of your own, or
//! [`run`](Opt::run) it on a string in a test.

mod command;
mod diagnostics;
mod files;
mod inspect;
mod runner;
mod session;
mod stages;
mod terminal;
mod tool;
mod value_names;

pub use terminal::Progress;
pub use tool::{Opt, Outcome};

plica_ir::brief_debug! { Opt |it| { passes: it.passes() }, }
