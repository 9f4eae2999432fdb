//! Reading all of an op at once.

use crate::{Attribute, Ir, Location, Op, OpName, Values};

/// What the accessors of the same names give, for the price of one. It suits code that reads
/// everything of every op, such as the writer of a file format.
#[derive(Clone)]
#[non_exhaustive]
pub struct OpParts<'a> {
    /// See [`Op::kind`].
    pub kind: OpName,
    /// See [`Op::location`].
    pub location: Location,
    /// See [`Op::properties`].
    pub properties: &'a [Option<Attribute>],
    /// See [`Op::discardable_dictionary`].
    pub discardable_dictionary: Option<Attribute>,
    /// See [`Op::operands`].
    pub operands: Values<'a>,
    /// See [`Op::results`].
    pub results: Values<'a>,
    /// How many [`Op::successors`] there are.
    pub successor_count: usize,
    /// See [`Op::region_count`].
    pub region_count: usize,
}

impl Op {
    /// Everything about the op but its place and what its successors and regions are.
    #[inline(always)]
    #[track_caller]
    pub fn parts(self, ir: &Ir) -> OpParts<'_> {
        let (data, body) = ir.op_in_body(self);
        let structure = body.structure(data);
        // A worker keeps the edits of its own op apart, and that op has regions.
        let (location, (properties, discardable_dictionary)) = match structure {
            Some(_) => (self.location(ir), ir.attributes(self)),
            None => (data.location, (body.properties(data), data.discardable)),
        };
        OpParts {
            kind: data.name,
            location,
            properties,
            discardable_dictionary,
            operands: Values::operands(body, data.operands),
            results: Values::results(body, data.results),
            successor_count: structure.map_or(0, |it| it.successors.len as usize),
            region_count: structure.map_or(0, |it| it.regions.len()),
        }
    }
}

impl std::fmt::Debug for OpParts<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("OpParts").field("kind", &self.kind).finish_non_exhaustive()
    }
}
