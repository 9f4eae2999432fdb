//! The grammar of ops, blocks and regions.

mod admission;
mod chunks;
mod fields;
mod file;
mod finish;
mod format;
mod generic;
mod names;
mod recent_ops;
mod region;

use std::ops::{Deref, DerefMut};

pub use names::OperandName;
pub use region::RegionArgument;

use super::{DeferredLocation, ParseResult, Parser, TrailingLocation};
use crate::storage::{BlockKey, Body, ValueIndex};
use crate::{
    Attribute, Context, Field, Ir, Location, NamedAttr, Op, OpDef, OpInfo, OpName, Type, Value,
};

/// Parses one op's custom syntax. It dereferences to a [`Parser`] for tokens, types and attributes.
///
/// Its own methods parse or set the fields of the op at hand; see [`Syntax`](super::Syntax).
pub struct OpParser<'a> {
    text: Parser<'a>,
    /// An `Ir` of the parser's own, so that a failure leaves nothing behind.
    ir: Ir,
    scope: region::Scope,
    names: names::Names<'a>,
    recent_ops: recent_ops::RecentOps,
    /// The op at hand. Those of the enclosing ops wait on the call stack.
    pending: Box<Pending<'a>>,
    #[expect(clippy::vec_box, reason = "each region swaps one in, which should be cheap")]
    spare: Vec<Box<Pending<'a>>>,
    late_locations: Vec<LateLocation<'a>>,
    /// Memory in which bodies are built, before they move to some of just their size.
    roomy: Vec<Body>,
    sharing: chunks::Sharing<'a>,
}

/// What has been read of an op. The op itself exists from the start, to own its regions.
#[derive(Default)]
struct Pending<'a> {
    op: Option<Op>,
    /// The declaration, if the op is in custom form.
    def: Option<&'static OpDef>,
    results: Vec<names::ResultGroup<'a>>,
    /// Each with the position of its group in `tallies`.
    operands: Vec<(u8, OperandName<'a>)>,
    types: Vec<(u8, Type)>,
    /// One for each declared group of operands, and then of results.
    tallies: Vec<Tally>,
    operand_groups: u8,
    /// Whether `operands` or `types` are out of the order of their groups.
    is_shuffled: bool,
    properties: Vec<Option<Attribute>>,
    attrs: Vec<NamedAttr>,
    successors: Vec<BlockKey>,
    resolved_operands: Vec<ValueIndex>,
    result_types: Vec<Type>,
    /// Scratch space for the operand types of a function type.
    operand_types: Vec<Type>,
}

/// What custom syntax has given for one group.
#[derive(Clone, Copy, Default)]
struct Tally {
    operands: u32,
    types: u32,
    first_type: Option<Type>,
}

impl Pending<'_> {
    #[inline(always)]
    #[track_caller]
    fn group(&self, field: Field) -> usize {
        match field {
            Field::Operand(group) => group as usize,
            Field::Result(group) => self.operand_groups as usize + group as usize,
            _ => panic!("the field is neither operands nor results"),
        }
    }
}

/// A location that is set once the aliases at the end of the file are known.
type LateLocation<'a> = (Located, DeferredLocation<'a>);

#[derive(Clone, Copy)]
enum Located {
    Op(Op),
    Argument(Value),
}

impl<'a> OpParser<'a> {
    fn new(text: Parser<'a>, sharing: chunks::Sharing<'a>) -> Self {
        Self {
            scope: region::Scope::outermost(),
            ir: Ir::new(text.context()),
            text,
            names: names::Names::default(),
            recent_ops: Default::default(),
            pending: Box::default(),
            spare: Vec::new(),
            late_locations: Vec::new(),
            roomy: Vec::new(),
            sharing,
        }
    }

    #[inline]
    fn body(&mut self) -> &mut Body {
        self.ir.body_mut(self.scope.body)
    }

    #[inline]
    fn op(&self) -> Op {
        self.pending.op.expect("there is an op at hand")
    }

    /// Where the name of the op at hand stands.
    pub fn op_location(&self) -> Location {
        self.op().location(&self.ir)
    }

    /// An error at the name of the op at hand, which begins with that name.
    pub fn op_error(&self, message: impl std::fmt::Display) -> crate::Diagnostic {
        self.op().error(&self.ir, message)
    }

    /// Parses an op onto the end of `block`.
    #[inline]
    fn operation(&mut self, block: BlockKey) -> ParseResult<()> {
        let start = self.here();
        self.result_groups()?;
        if self.peek() == b'"' { self.generic_op() } else { self.custom_op() }?;
        self.define_results(start)?;

        let (op, pending) = (self.op(), &mut *self.pending);
        let discardable = crate::graph::attrs::dictionary(self.text.context(), &pending.attrs);
        let body = self.ir.body_mut(op.body);
        body.add_properties(op.key(), &pending.properties);
        body.ops[op.key()].discardable = discardable;
        if !pending.successors.is_empty() {
            body.set_successors(op.key(), &pending.successors);
        }
        body.link_op(op.key(), block, None);
        match self.text.trailing_location()? {
            Some(TrailingLocation::Known(location)) => {
                self.body().ops[op.key()].location = location
            }
            Some(TrailingLocation::Deferred(alias)) => {
                self.late_locations.push((Located::Op(op), alias))
            }
            None => {}
        }
        Ok(())
    }

    #[inline(always)]
    fn begin(&mut self, name: OpName, location: Location, def: Option<&'static OpDef>) {
        let outline = name.outline(&self.ir);
        let body = self.body();
        let key = body.add_op(name, outline, location);
        let op = body.op(key);
        if body.ops.len() >= body.ops.capacity().max(region::LARGE_BODY) {
            self.reserve_rest_of_body(self.mark());
        }
        let (cx, pending) = (self.text.context(), &mut *self.pending);
        (pending.op, pending.def) = (Some(op), def);
        pending.operands.clear();
        pending.types.clear();
        pending.attrs.clear();
        pending.successors.clear();
        pending.resolved_operands.clear();
        pending.result_types.clear();
        pending.properties.clear();
        for &property in name.info(cx).map_or(&[None][..], |info| info.initial_properties(cx)) {
            pending.properties.push(property);
        }
        if let Some(def) = def {
            (pending.operand_groups, pending.is_shuffled) = (def.operands.len() as u8, false);
            pending.tallies.clear();
            for _ in 0..def.operands.len() + def.results.len() {
                pending.tallies.push(Tally::default());
            }
        }
    }

    #[inline]
    fn custom_op(&mut self) -> ParseResult<()> {
        let (cx, location) = (self.text.context(), self.here());
        // A name that was seen before needs no look at each of its bytes.
        let seen = self.text.peek_until_space().and_then(|word| {
            let info = self.recent_ops.find(word).and_then(|name| Some((name, name.info(cx)?)));
            info.filter(|(_, info)| info.def().name.len() == word.len())
        });
        let (name, info) = match seen {
            Some((name, info)) => {
                self.text.advance(info.def().name.len());
                (name, info)
            }
            None => self.op_name(location)?,
        };
        let def = info.def();
        self.begin(name, location, Some(def));
        match def.hooks.syntax {
            Some((parse, _)) => parse(self)?,
            None if def.format.is_empty() => {
                return Err(self.op_error("has no custom syntax; use the generic form"));
            }
            None => self.elements(def.format)?,
        }
        self.finish_custom(def)
    }

    /// Parses the name of an op in custom form.
    #[inline(never)]
    fn op_name(&mut self, location: Location) -> ParseResult<(OpName, &'a OpInfo)> {
        let (cx, dialect) = (self.text.context(), self.scope.default_dialect);
        let Some(word) = self.text.identifier() else { return Err(self.expected("an operation")) };
        // A name without a dialect may have been seen in another one.
        let is_meant = |name: &OpName| {
            let full = name.as_str(cx);
            full.len() == word.len()
                || full.len() == dialect.len() + 1 + word.len() && full.starts_with(dialect)
        };
        let name = self.recent_ops.find(word).filter(is_meant).or_else(|| {
            registered_op(cx, dialect, word).inspect(|&name| self.recent_ops.insert(word, name))
        });
        let found = name.and_then(|name| Some((name, name.info(cx)?)));
        found.ok_or_else(|| self.unknown_custom_op(word, location))
    }

    #[cold]
    fn unknown_custom_op(&self, word: &[u8], location: Location) -> crate::Diagnostic {
        self.error_at(location, self.context().unknown_custom_op(&String::from_utf8_lossy(word)))
    }
}

/// The op that `word` names, by itself or in the default `dialect`.
fn registered_op(cx: &Context, dialect: &str, word: &[u8]) -> Option<OpName> {
    let in_dialect = || cx.registry().op_by_bytes(&[dialect.as_bytes(), b".", word].concat());
    cx.registry().op_by_bytes(word).or_else(|| in_dialect().filter(|_| !word.contains(&b'.')))
}

impl<'a> Deref for OpParser<'a> {
    type Target = Parser<'a>;

    #[inline]
    fn deref(&self) -> &Parser<'a> {
        &self.text
    }
}

impl DerefMut for OpParser<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.text
    }
}
