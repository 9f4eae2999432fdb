//! Affine expressions, maps and integer sets, and their algebra.
//!
//! These are plain values that need no context. Expressions mean arithmetic on unbounded integers:
//! a rewrite whose constants would not fit in 64 bits is skipped. A division by zero and a `mod` by
//! less than one have no value.
//!
//! Results have the form and the order of terms that MLIR gives them, because they get printed.

mod bounds;
mod build;
mod expr;
mod flatten;
mod map;
mod print;
mod set;
mod simplify;
mod strides;
#[cfg(test)]
mod tests;
mod walk;

pub use bounds::Bounds;
#[doc(hidden)]
pub use expr::gcd;
pub use expr::{AffineExpr, AffineKind, AffineOp, Variable};
pub use flatten::{Column, Flattener, LinearForm, Local};
pub use map::AffineMap;
pub use print::Token;
pub use set::{Constraint, IntegerSet};
pub use strides::Strides;
