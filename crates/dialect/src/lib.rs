//! The stock dialects, a module each. They use nothing that an outside dialect cannot.

// What the dialects share is partly unused when some are left out.
#![cfg_attr(not(feature = "all"), allow(dead_code, unused_imports, unused_macros))]

// The declaration macros name everything from `::plica`.
extern crate plica_rewrite as plica;

#[cfg(feature = "affine")]
pub mod affine;
#[cfg(feature = "arith")]
pub mod arith;
#[cfg(feature = "cf")]
pub mod cf;
#[cfg(feature = "func")]
pub mod func;
#[cfg(feature = "index")]
pub mod index;
#[cfg(feature = "math")]
pub mod math;
#[cfg(feature = "memref")]
pub mod memref;
pub mod mixed;
mod running;
#[cfg(feature = "scf")]
pub mod scf;
#[cfg(feature = "stmt")]
pub mod stmt;
mod structured;
#[cfg(feature = "ub")]
pub mod ub;

use plica_ir::{Dialect, Registry};

/// A registry with every stock dialect whose Cargo feature is on.
pub fn registry() -> Registry {
    let dialects: &[fn() -> Dialect] = &[
        #[cfg(feature = "func")]
        func::dialect,
        #[cfg(feature = "cf")]
        cf::dialect,
        #[cfg(feature = "ub")]
        ub::dialect,
        #[cfg(feature = "arith")]
        arith::dialect,
        #[cfg(feature = "math")]
        math::dialect,
        #[cfg(feature = "index")]
        index::dialect,
        #[cfg(feature = "scf")]
        scf::dialect,
        #[cfg(feature = "memref")]
        memref::dialect,
        #[cfg(feature = "affine")]
        affine::dialect,
        #[cfg(feature = "stmt")]
        stmt::dialect,
    ];
    dialects.iter().fold(Registry::new(), |registry, dialect| registry.with(dialect()))
}
