//! Making IR from declarations alone, so that any dialect can take part.

mod case;
mod forms;
mod program;
mod trees;
mod vocabulary;

pub(crate) use case::Case;
pub use program::{Generator, Program};
pub(crate) use trees::Maker;
