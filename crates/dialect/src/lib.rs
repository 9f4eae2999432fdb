//! The stock dialects, a module each. They use nothing that an outside dialect cannot.

// The declaration macros name everything from `::plica`.
extern crate plica_rewrite as plica;

pub mod arith;
pub mod cf;
pub mod func;
pub mod index;
pub mod math;
pub mod mixed;
mod structured;
pub mod ub;

use plica_ir::Registry;

/// A registry with every stock dialect.
pub fn registry() -> Registry {
    Registry::new().with(func::dialect()).with(cf::dialect()).with(ub::dialect()).with(arith::dialect()).with(math::dialect()).with(index::dialect())
}
