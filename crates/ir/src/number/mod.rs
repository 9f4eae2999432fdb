//! Plain numbers: integers of any width and floats of every MLIR format.
//!
//! These are values, not uniqued ids, so folds and the interpreter compute with them freely.
//! Results are the same on every host.

mod float;
mod int;
mod range;

pub use float::{Float, FloatFormat, Rounded, Rounding};
pub use int::Int;
pub use range::IntRange;

/// The settings of this module's property tests, which see the same cases on every run.
#[cfg(test)]
fn seeded() -> proptest::test_runner::Config {
    proptest::test_runner::Config {
        cases: 1000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}
