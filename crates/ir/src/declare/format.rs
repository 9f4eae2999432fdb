//! Custom syntax as data. One table drives both the parser and the printer.

use super::Field;
use crate::Op;
use crate::text::{OpParser, OpPrinter, ParseResult};

/// One step of an op's custom syntax.
pub enum Element {
    /// A keyword or punctuation.
    Literal {
        /// What is parsed.
        token: &'static str,
        /// What is printed: the token, after a space if one belongs there.
        printed: &'static str,
    },
    /// A space in the output.
    Space,
    /// A line break in the output.
    Newline,
    /// The name of a single operand.
    Operand(Field),
    /// The type of a single operand or result. A declared type loses its name.
    Type(Field),
    /// The names of the values of some operand groups, separated by commas.
    Operands(&'static [Field]),
    /// The types of the values of some groups, separated by commas.
    Types {
        /// The groups.
        fields: &'static [Field],
        /// Whether a declared type keeps its name.
        qualified: bool,
    },
    /// The types of two lists of groups, written as a function type.
    FunctionalType(&'static [Field], &'static [Field]),
    /// An inherent attribute.
    Attr {
        /// Its position.
        index: u8,
        /// Whether it is written in full.
        qualified: bool,
    },
    /// A unit attribute that is present exactly when its group or clause is.
    Flag(u8),
    /// A region, or the variadic rest of them.
    Region(u8),
    /// A successor, or the variadic rest of them.
    Successor(u8),
    /// The attributes that the syntax has no other place for.
    AttrDict {
        /// Whether the word `attributes` comes first.
        keyword: bool,
        /// The attributes that do have another place.
        elided: &'static [Field],
    },
    /// A group that is there if its anchor is.
    Optional(Group, &'static [Element]),
    /// Groups that each begin with a keyword, and come in any order.
    Clauses(&'static [Group]),
    /// A piece that is parsed and printed by hand; see [`Directive`](crate::text::Directive).
    Custom {
        /// Its arguments.
        fields: &'static [Field],
        /// Whether it begins at the cursor.
        starts: fn(&mut OpParser) -> bool,
        /// Parses it.
        parse: fn(&mut OpParser, &[Field]) -> ParseResult<()>,
        /// Prints it.
        print: fn(&mut OpPrinter, Op, &[Field]),
    },
}

/// Elements that are either all there or all left out.
pub struct Group {
    /// The elements. The first one tells the parser whether the group is there.
    pub elements: &'static [Element],
    /// The group is printed if any of these fields is present.
    pub anchors: &'static [Field],
    /// Whether it is printed if none is, instead.
    pub is_inverted: bool,
}
