//! Which runs of two accesses touch the same memory.
//!
//! A [`Formula`] says how an integer is computed, a [`Model`] turns formulas and the bounds and
//! conditions around an op into an [integer set](crate::sets), and a [`Query`] asks whether a change
//! of order would swap two [`Access`]es that conflict.
//!
//! The answers are exact for affine bounds, conditions and subscripts, with quotients and
//! remainders by constants. Anything else is an unknown number, which can only add conflicts.

mod access;
mod formula;
mod loops;
mod model;
mod overlap;
mod query;

pub use access::{Access, Element, Reduction, reduction_kind};
pub use formula::{Formula, FormulaKind};
pub use loops::ForLoop;
pub use model::{Case, Model};
pub use overlap::has_distinct_elements;
pub use query::{Conflict, Liberties, Query, is_defined_in};
