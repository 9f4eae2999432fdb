//! The tables that [`#[op]`](macro@crate::op) writes, and the code that reads them.

mod draft;
pub mod format;
pub(crate) mod groups;
mod hooks;
mod infer;
mod op_def;
pub(crate) mod traits;

#[doc(hidden)]
pub use draft::Draft;
pub use hooks::{Hooks, InferTypes, NameValues, Verify};
#[doc(hidden)]
pub use hooks::{Implements, NoHook, Probe};
pub use op_def::{Arity, AttrDef, Field, ListDef, OpDef, OpType, TypeRule, ValueDef};
pub use traits::TraitDef;

pub use crate::attributes::cases::Cases;
pub use crate::attributes::def::Content;
pub use crate::attributes::params::{Param, Params};
