//! The IR of plica.

pub mod affine;
pub mod number;
