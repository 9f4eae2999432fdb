//! The IR of plica: operations, regions, blocks and values; types and attributes; the registry of
//! ops with their fold hooks; the verifier; and MLIR's text.
//!
//! A [`Context`] holds what is registered, and all types and attributes. An [`Ir`] owns ops, which
//! are named by `Copy` handles.
//!
//! ```
//! use plica_ir::{Context, Ir, Registry};
//!
//! let mut ir = Ir::new(&Context::new(Registry::new().allow_unregistered()));
//! let module = ir.parse(r#"
//!     %0 = "x.source"() : () -> i32
//!     "x.sink"(%0) : (i32) -> ()
//! "#)?;
//! let sink = module.walk(&ir).find(|op| op.name(&ir) == "x.sink").unwrap();
//! let source = sink.operand(&ir, 0).defining_op(&ir).unwrap();
//! sink.erase(&mut ir);
//! assert!(!source.is_used(&ir));
//! # Ok::<(), plica_ir::Diagnostic>(())
//! ```

// The declaration macros name everything from `::plica`.
extern crate self as plica;

#[doc(hidden)]
pub mod __macro;
pub mod affine;
mod attributes;
pub mod builtin;
pub mod constraint;
mod context;
mod debug;
pub mod declare;
mod diagnostic;
mod dominance;
mod equivalence;
pub mod execute;
mod fold;
pub mod function;
mod graph;
pub mod interfaces;
mod limits;
mod location;
mod mixer;
pub mod number;
pub mod panics;
mod registry;
mod relay;
pub mod semantics;
pub mod stack;
mod storage;
mod symbols;
pub mod text;
mod types;
mod uniquer;
mod verify;

pub use attributes::*;
pub use constraint::TypeConstraint;
pub use context::Context;
pub use declare::traits::*;
pub use declare::{Field, InferTypes, NameValues, OpDef, OpType, Verify};
pub use diagnostic::{Diagnostic, Invalid, Position, Severity, Snippet, did_you_mean};
pub use dominance::{Dominance, DominatorTree};
pub use equivalence::Equivalence;
pub use fold::{Edit, Fold, FoldContext, Folded, Replacement};
pub use graph::{
    Builder, Definition, Edge, InsertPoint, Mapping, OpParts, OpState, TerminatorStatus, Use,
    Values, Walker,
};
pub use limits::Limits;
pub use location::{Location, LocationKind};
pub use plica_macros::*;
pub use registry::{Dialect, Materializer, OpInfo, OpName, Registry, Slots};
pub use storage::{Block, BodyId, Change, Handle, Ir, Op, Region, SideTable, Value};
pub use symbols::{SymbolUse, Visibility};
pub use types::*;
