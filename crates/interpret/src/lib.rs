//! An interpreter for any ops that say what they mean.
//!
//! It knows no dialect. An op runs through its [`Semantics`](plica_ir::semantics::Semantics) or
//! through [`Execute`](plica_ir::execute::Execute). Poison is tracked, and undefined behaviour
//! stops the run.
//!
//! ```
//! use plica_interpret::Interpreter;
//! use plica_ir::number::Int;
//! use plica_ir::semantics::Datum;
//! use plica_ir::{Context, Ir};
//!
//! let mut ir = Ir::new(&Context::new(plica_dialect::registry()));
//! let module = ir.parse("
//!     func.func @halve(%x: i32) -> i32 {
//!       %two = arith.constant 2 : i32
//!       %half = arith.divsi %x, %two : i32
//!       return %half : i32
//!     }")?;
//! let halve = plica_interpret::find_function(&ir, module, "halve").unwrap();
//! let results = Interpreter::new(&ir).call(halve, &[Datum::Int(Int::new(32, -9))]).unwrap();
//! assert_eq!(results[0].as_int(), Some(&Int::new(32, -4)));
//! # Ok::<(), plica_ir::Diagnostic>(())
//! ```

mod behaviour;
mod code;
mod elementwise;
mod machine;
mod runner;
mod samples;
mod seen;
mod show;

// These serve the checks of rewrites in the driver and in `testing`.
#[doc(hidden)]
pub use behaviour::{Behaviour, Difference, Effort, Verdict};
pub use machine::{Budget, Interpreter};
use plica_ir::interfaces::Callable;
use plica_ir::{Ir, Op};
#[doc(hidden)]
pub use samples::{Random, Sample, Sampler, edges};
pub use show::show;

/// The function called `name` among the ops of `module`.
pub fn find_function(ir: &Ir, module: Op, name: &str) -> Option<Op> {
    let found = module.regions(ir).next()?.entry(ir)?.symbol(ir, ir.string(name));
    found.filter(|op| op.interface::<dyn Callable>(ir).is_some())
}

plica_ir::brief_debug! { Interpreter<'_>, }
