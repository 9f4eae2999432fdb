//! Affine expressions, maps and integer sets, and their algebra.
//!
//! These are plain values that need no context. Expressions mean arithmetic on unbounded integers:
//! a rewrite whose constants would not fit in 64 bits is skipped. A division by zero and a `mod` by
//! less than one have no value.

mod build;
mod expr;
mod map;
mod print;
mod set;

pub use expr::{AffineExpr, AffineKind, AffineOp, Variable};
pub use map::AffineMap;
pub use set::{Constraint, IntegerSet};
