//! Custom syntax that is written by hand.

use super::{OpParser, OpPrinter, ParseResult};
use crate::{Field, Op, OpType};

/// The whole custom syntax of an op, for when a declared format cannot express it.
///
/// The parser fills the op's fields, by their constants such as `Self::LHS`. Types that the
/// declaration implies, the sizes of operand groups and the defaults of attributes need no code.
pub trait Syntax: OpType {
    /// Parses what follows the op's name.
    fn parse(p: &mut OpParser) -> ParseResult<()>;

    /// Prints what follows the op's name, beginning with a space if one belongs there.
    fn print(self, p: &mut OpPrinter);
}

/// A hand-written piece of a declared format, which names it as `custom<Name>($a, type($b))`.
/// Its methods get those fields in order.
pub trait Directive {
    /// Whether the piece begins at the cursor. It is asked only if it leads an optional group.
    fn starts(_p: &mut OpParser) -> bool {
        true
    }

    /// Parses the piece.
    fn parse(p: &mut OpParser, fields: &[Field]) -> ParseResult<()>;

    /// Prints the piece.
    fn print(p: &mut OpPrinter, op: Op, fields: &[Field]);
}
