//! MLIR's textual form.
//!
//! A [`Parser`] is a cursor over a [`Source`], and a [`Printer`] collects text. Both know every
//! builtin type, attribute and location, and both are what a custom syntax is written against.

pub(crate) mod bytes;
mod metadata;
mod op_parser;
mod op_printer;
mod parser;
mod printer;
mod scoped_names;
mod syntax;
#[cfg(test)]
mod tests;

pub use metadata::{Metadata, ResourceGroup, ResourceValue};
pub use op_parser::{OpParser, OperandName, RegionArgument};
pub use op_printer::{OpPrinter, RegionStyle};
use parser::{DeferredLocation, TrailingLocation};
pub use parser::{Mark, ParseResult, Parser, Source};
#[doc(hidden)]
pub use printer::Fragments;
pub use printer::{PrintFlags, Printer};
pub use syntax::{Directive, Syntax};
