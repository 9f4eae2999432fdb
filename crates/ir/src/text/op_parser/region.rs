//! Regions and blocks.

use std::mem;

use super::{Located, OpParser};
use crate::storage::{BlockKey, Body, BodyId, RegionKey, Span};
use crate::text::{Mark, ParseResult, TrailingLocation};
use crate::{
    Attribute, Builder, InsertPoint, Ir, Location, NamedAttr, OpDef, OpState, Region, Type,
};

/// A body of this many ops is worth sizing in advance, and not worth copying.
pub(super) const LARGE_BODY: usize = 4096;

/// An argument of an entry block that custom syntax names before the region, such as a function's
/// parameter or a loop's counter.
#[derive(Clone, Copy, Debug)]
pub struct RegionArgument<'a> {
    name: &'a [u8],
    /// Where the name stands.
    pub place: Location,
    /// The type.
    pub ty: Type,
    /// The dictionary that followed the type, unless it was missing or empty.
    pub attrs: Option<Attribute>,
    location: Option<TrailingLocation<'a>>,
}

/// The region being read.
#[derive(Clone, Copy)]
pub(super) struct Scope {
    pub body: BodyId,
    region: Option<RegionKey>,
    /// Names below these positions belong to enclosing regions, and are out of sight.
    pub value_floor: usize,
    pub block_floor: usize,
    pub default_dialect: &'static str,
    /// The position at which the text of the body begins.
    start: usize,
}

impl Scope {
    pub fn region(&self) -> RegionKey {
        self.region.expect("blocks are only read inside a region")
    }

    pub fn outermost() -> Self {
        Self {
            body: BodyId::NONE,
            region: None,
            value_floor: 0,
            block_floor: 0,
            default_dialect: "builtin",
            start: 0,
        }
    }
}

/// What the text before a region says about it.
#[derive(Clone, Copy)]
pub(super) struct Setting {
    pub region: Region,
    pub default_dialect: &'static str,
}

impl<'a> OpParser<'a> {
    /// Parses the name of a region's argument of type `ty`, which can be changed later.
    pub fn argument_name(&mut self, ty: Type) -> ParseResult<RegionArgument<'a>> {
        let place = self.here();
        Ok(RegionArgument {
            name: self.text.sigil_name(b'%')?,
            place,
            ty,
            attrs: None,
            location: None,
        })
    }

    /// Parses `%name: type`, then attributes if they are `allowed`, then perhaps a location.
    pub fn argument(&mut self, allow_attrs: bool) -> ParseResult<RegionArgument<'a>> {
        let mut argument = self.argument_name(Type::NONE)?;
        self.expect(":")?;
        argument.ty = self.ty()?;
        if allow_attrs && self.at("{") {
            let mut attrs = Vec::<NamedAttr>::new();
            self.attr_dict(&mut attrs)?;
            argument.attrs = crate::graph::attrs::dictionary(&self.ir, &attrs);
        }
        self.argument_location(&mut argument)?;
        Ok(argument)
    }

    /// Parses the `loc(...)` of `argument`, if it is next.
    pub fn argument_location(&mut self, argument: &mut RegionArgument<'a>) -> ParseResult<()> {
        argument.location = self.text.trailing_location()?;
        Ok(())
    }

    /// Gives the op its next region, with no blocks.
    pub fn empty_region(&mut self) {
        self.ir.add_region(self.op());
    }

    /// Parses the op's next region, whose entry block has `arguments`.
    ///
    /// The op's [`ImplicitTerminator`](crate::ImplicitTerminator) is added where it is missing.
    pub fn region(&mut self, arguments: &[RegionArgument<'a>]) -> ParseResult<()> {
        let region = self.ir.add_region(self.op());
        self.fill_region(region, arguments)
    }

    /// Parses the region at `index`, for which [`empty_region`](Self::empty_region) kept a place.
    pub fn earlier_region(
        &mut self,
        index: usize,
        arguments: &[RegionArgument<'a>],
    ) -> ParseResult<()> {
        self.fill_region(self.op().region(&self.ir, index), arguments)
    }

    /// Whether the `{ }` of a region with no blocks is next.
    pub(crate) fn at_empty_region(&mut self) -> bool {
        let mark = self.mark();
        let is_empty = self.eat("{") && self.at("}");
        self.seek(mark);
        is_empty
    }

    fn fill_region(&mut self, region: Region, arguments: &[RegionArgument<'a>]) -> ParseResult<()> {
        let def = self.pending.def;
        let default_dialect = def.map_or(self.scope.default_dialect, |def| def.default_dialect);
        let is_new_body = region.body != self.scope.body && region.index(&self.ir) == 0;
        if is_new_body {
            let body = self.ir.body_mut(region.body);
            *body = body.copy_into(self.roomy.pop().unwrap_or_default());
        }
        self.enter()?;
        let parse = |p: &mut Self| p.expect("{").and_then(|()| p.blocks(arguments));
        crate::stack::ensure(|| self.inside(Setting { region, default_dialect }, parse))?;
        self.leave();
        self.expect("}")?;
        if let Some(def) = def {
            complete_region(&mut self.ir, region, def);
        }
        let body = self.ir.body_mut(region.body);
        if is_new_body && body.ops.len() < LARGE_BODY.max(body.ops.capacity() / 2) {
            let snug = body.copy_into(Body::default());
            self.roomy.push(mem::replace(body, snug));
        }
        Ok(())
    }

    /// Runs `parse` with the names, and the op at hand, that belong inside a region.
    pub(super) fn inside(
        &mut self,
        Setting { region, default_dialect }: Setting,
        parse: impl FnOnce(&mut Self) -> ParseResult<()>,
    ) -> ParseResult<()> {
        let (outer, first_value) = (self.scope, self.names.values.len());
        let is_isolated = region.body != outer.body;
        let outer_forward = is_isolated.then(|| mem::take(&mut self.names.forward));
        let value_floor = if is_isolated { first_value } else { outer.value_floor };
        let start = if is_isolated { self.mark().position() } else { outer.start };
        let block_floor = self.names.blocks.len();
        self.scope = Scope {
            body: region.body,
            region: Some(region.key()),
            value_floor,
            block_floor,
            default_dialect,
            start,
        };
        let outer_op = mem::replace(&mut self.pending, self.spare.pop().unwrap_or_default());

        parse(self)?;
        self.check_blocks_defined()?;
        if let Some(forward) = outer_forward {
            self.check_values_defined()?;
            self.names.forward = forward;
        }

        self.spare.push(mem::replace(&mut self.pending, outer_op));
        self.sharing.forget(region.body, self.names.values.since(first_value));
        self.names.values.truncate(first_value);
        self.names.blocks.truncate(block_floor);
        self.scope = outer;
        Ok(())
    }

    fn blocks(&mut self, arguments: &[RegionArgument<'a>]) -> ParseResult<()> {
        if self.peek() == b'^' && !arguments.is_empty() {
            return Err(
                self.error("the entry block takes no label, since its arguments are named already")
            );
        }
        if !arguments.is_empty() || !matches!(self.peek(), b'^' | b'}') {
            let entry = self.unlabelled_block();
            for argument in arguments {
                if self.names.forward.contains(argument.name) {
                    let message = "this name is already used before the region that defines it";
                    return Err(self.error_at(argument.place, message));
                }
                self.add_argument(entry, argument)?;
            }
            self.operations(entry)?;
        }
        while self.peek() == b'^' {
            let (block, region) = (self.block_label()?, self.scope.region());
            self.body().link_block(block, region, None);
            if self.at("(") {
                self.each_between("(", ")", |p| {
                    p.argument(false).and_then(|argument| p.add_argument(block, &argument))
                })?;
            }
            self.expect(":")?;
            self.operations(block)?;
        }
        Ok(())
    }

    pub(super) fn unlabelled_block(&mut self) -> BlockKey {
        let region = self.scope.region();
        let block = self.body().add_block(region);
        self.body().link_block(block, region, None);
        block
    }

    fn operations(&mut self, block: BlockKey) -> ParseResult<()> {
        let mut since = self.mark().position();
        loop {
            self.look_ahead()?;
            if matches!(self.peek(), b'^' | b'}') {
                return Ok(());
            }
            if !self.shares_out(block, &mut since)? {
                self.operation(block)?;
            }
        }
    }

    /// Makes room in a large body on the guess that it goes on like this from `here` to the end of the file.
    /// Memory that is never written costs nothing.
    #[cold]
    pub(super) fn reserve_rest_of_body(&mut self, here: Mark) {
        /// The rest of the text may be one huge constant.
        const MOST_TIMES: f64 = 256.0;
        /// Passes add some ops.
        const SLACK: f64 = 1.2;
        let (start, end) = (self.scope.start, self.source().end());
        let share = (here.position() - start) as f64 / (end - start) as f64;
        let times = (SLACK / share - 1.0).min(MOST_TIMES);
        self.body().expect_growth(times);
        let names = self.names.values.len() - self.scope.value_floor;
        self.names.values.reserve((names as f64 * times) as usize);
    }

    fn add_argument(&mut self, block: BlockKey, argument: &RegionArgument<'a>) -> ParseResult<()> {
        let location = match argument.location {
            Some(TrailingLocation::Known(location)) => location,
            _ => argument.place,
        };
        let body = self.ir.body_mut(self.scope.body);
        let value = body.insert_argument(
            block,
            body.blocks[block].arguments.len as usize,
            argument.ty,
            location,
        );
        if let Some(TrailingLocation::Deferred(alias)) = argument.location {
            self.late_locations.push((Located::Argument(body.value(value)), alias));
        }
        self.define(argument.name, Span { start: value, len: 1 }, argument.place)
    }
}

/// Adds the block or the terminator that custom syntax may leave out.
fn complete_region(ir: &mut Ir, region: Region, def: &'static OpDef) {
    let op = region.parent(ir);
    let terminator = def.traits.iter().find_map(|declared| declared.implicit_terminator);
    if region.is_empty(ir) && (terminator.is_some() || op.has_trait::<crate::SingleBlock>(ir)) {
        region.add_block(ir, []);
    }
    let (Some(terminator), Some(block)) = (terminator, region.last_block(ir)) else { return };
    if block.last_op(ir).is_some_and(|last| last.has_trait::<crate::Terminator>(ir)) {
        return;
    }
    let state = OpState::new(ir, ir.registry().name_of(terminator())).at(op.location(ir));
    let added = Builder::new(ir, InsertPoint::End(block)).create(state);
    for index in 0..added.region_count(ir) {
        added.region(ir, index).add_block(ir, []);
    }
}
