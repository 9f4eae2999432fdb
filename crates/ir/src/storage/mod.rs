//! Where operations live.
//!
//! An [`Ir`] is a flat table of bodies. A body holds everything inside one op that is isolated
//! from above, in arenas and pools, so that a thread can own it outright. The public reading and
//! editing calls in [`crate::graph`] are thin layers over this module.

mod append;
mod arena;
mod bodies;
mod body;
mod data;
mod handle;
mod ir;
mod journal;
mod links;
mod order;
mod pool;
mod side_table;
mod workers;

pub(crate) use body::Body;
pub(crate) use data::{BlockData, Definer, OpData, RegionData};
pub use handle::{Block, BodyId, Handle, Op, Region, Value};
pub(crate) use handle::{BlockKey, OpKey, RegionKey, ValueIndex};
pub use ir::Ir;
pub use journal::Change;
pub(crate) use journal::Journal;
pub(crate) use links::END;
pub(crate) use pool::Span;
pub use side_table::SideTable;
