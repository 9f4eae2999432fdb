//! Reading and editing ops, blocks, regions and values.

pub(crate) mod attrs;
mod block;
mod builder;
mod clone;
mod edit;
mod erase;
mod op;
mod parts;
mod region;
mod state;
mod symbol_index;
mod value;
mod walk;

pub use block::Edge;
pub use builder::Builder;
pub use clone::Mapping;
pub use edit::InsertPoint;
pub use op::TerminatorStatus;
pub use parts::OpParts;
pub use state::OpState;
pub use value::{Definition, Use, Values};
pub use walk::Walker;
