//! Plain numbers: integers of any width and floats of every MLIR format.
//!
//! These are values, not uniqued ids, so folds and the interpreter compute with them freely.
//! Results are the same on every host.

mod float;
mod int;

pub use float::{Converted, Float, FloatFormat, Rounding};
pub use int::Int;
