//! Facts about a program, found through traits and interfaces. Only `dependence` names ops.
//!
//! | to learn | use |
//! |---|---|
//! | who calls whom | [`CallGraph`] |
//! | which values are constant, and which blocks can run | [`Constants`] |
//! | bounds on integers | [`IntRanges`] |
//! | whether two buffers overlap | [`Aliases`] |
//! | which values are still to be used at a place | [`Liveness`] |
//! | whether linear constraints have an integer solution | [`sets`] |
//! | which rounds of `affine` and `scf` loops conflict | `dependence`, with the feature of that name |
//! | something of your own | [`dataflow`] |
//!
//! Dominance and post-dominance are in the IR itself: [`Dominance`](plica_ir::Dominance).

mod aliases;
mod call_graph;
mod components;
mod constants;
pub mod dataflow;
#[cfg(feature = "dependence")]
pub mod dependence;
mod liveness;
mod ranges;
pub mod sets;

pub use aliases::{Alias, Aliases};
pub use call_graph::CallGraph;
#[doc(hidden)]
pub use components::strong_components;
pub use constants::{Constant, Constants};
pub use liveness::Liveness;
pub use ranges::{IntRanges, Ranges};
