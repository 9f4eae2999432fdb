//! The storage of one body, and the primitive edits that keep its links consistent.

use std::ops::Range;
use std::sync::OnceLock;

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::arena::Arena;
use super::data::{Argument, BlockData, Definer, OpData, RegionData, Structure, ValueData};
use super::links::{END, Link};
use super::order::Order;
use super::pool::{Pool, Span};
use super::{Block, BlockKey, BodyId, Op, OpKey, Region, RegionKey, Value, ValueIndex};
use crate::registry::Outline;
use crate::{Attribute, ConstantLike, Location, OpName, Type};

pub(crate) struct Body {
    pub id: BodyId,
    /// For [`Bodies`](super::bodies::Bodies), while it holds this body.
    pub(super) next_in_chain: Option<Box<Body>>,
    /// How many of its ops have bodies of their own.
    pub inner_count: u32,
    pub ops: Arena<OpData>,
    pub values: Pool<ValueData>,
    pub operands: Pool<Link<ValueIndex>>,
    pub(super) properties: Pool<Option<Attribute>>,
    pub blocks: Arena<BlockData>,
    pub arguments: Pool<Argument>,
    pub regions: Arena<RegionData>,
    pub structures: Pool<Structure>,
    /// An edge may outlive its block, in invalid IR. It then has no target and is in no list.
    pub edges: Pool<Link<Option<BlockKey>>>,
    /// Built at the first lookup and added to from then on. An entry may be out of date.
    pub symbols: OnceLock<Box<HashMap<(BlockKey, Attribute), Op>>>,
}

/// A body that no handle leads to, and that has no memory.
impl Default for Body {
    fn default() -> Self {
        Self {
            id: BodyId::NONE,
            next_in_chain: None,
            inner_count: 0,
            ops: Arena::default(),
            values: Pool::default(),
            operands: Pool::default(),
            properties: Pool::default(),
            blocks: Arena::default(),
            arguments: Pool::default(),
            regions: Arena::default(),
            structures: Pool::default(),
            edges: Pool::default(),
            symbols: OnceLock::new(),
        }
    }
}

impl Body {
    /// What an operand names once its value is dropped. The slot is never occupied.
    pub const DROPPED: ValueIndex = 0;

    pub fn new() -> Box<Self> {
        let mut body = Box::new(Self { id: BodyId::fresh(), ..Self::default() });
        body.values.allocate(1);
        body
    }

    #[inline(always)]
    pub fn op(&self, key: OpKey) -> Op {
        Op::new(self.id, key.number(), self.ops.stamp(key))
    }

    #[inline(always)]
    pub fn block(&self, key: BlockKey) -> Block {
        Block::new(self.id, key.number(), self.blocks.stamp(key))
    }

    /// The block that an edge leads to, whose handle is stale if that was erased.
    #[inline(always)]
    pub fn target(&self, edge: &Link<Option<BlockKey>>) -> Block {
        edge.target.map_or(Block::new(self.id, 0, 1), |key| self.block(key))
    }

    #[inline(always)]
    pub fn region(&self, key: RegionKey) -> Region {
        Region::new(self.id, key.number(), self.regions.stamp(key))
    }

    /// Makes room for `times` as much again as the body holds. Growing by doubling instead would
    /// copy everything, and leave as much memory behind.
    pub fn expect_growth(&mut self, times: f64) {
        let more = |len: usize| (len as f64 * times) as usize;
        self.ops.reserve(more(self.ops.len()));
        self.blocks.reserve(more(self.blocks.len()));
        self.regions.reserve(more(self.regions.len()));
        self.values.reserve(more(self.values.slots().len()));
        self.operands.reserve(more(self.operands.slots().len()));
        self.properties.reserve(more(self.properties.slots().len()));
        self.arguments.reserve(more(self.arguments.slots().len()));
        self.structures.reserve(more(self.structures.slots().len()));
        self.edges.reserve(more(self.edges.slots().len()));
    }

    /// A copy with the same id, in the memory of `other`.
    pub fn copy_into(&self, mut other: Body) -> Body {
        (other.id, other.inner_count) = (self.id, self.inner_count);
        other.ops.refill(&self.ops);
        other.values.refill(&self.values);
        other.operands.refill(&self.operands);
        other.properties.refill(&self.properties);
        other.blocks.refill(&self.blocks);
        other.arguments.refill(&self.arguments);
        other.regions.refill(&self.regions);
        other.structures.refill(&self.structures);
        other.edges.refill(&self.edges);
        other.symbols = self.symbols.clone();
        other
    }

    /// Makes room for this many more ops of the usual size.
    pub fn reserve(&mut self, ops: usize) {
        self.ops.reserve(ops);
        self.values.reserve(ops);
        self.operands.reserve(ops + ops / 2);
    }

    /// Brings a body that fits into the cache, before work that would wait for each link in turn.
    pub fn warm(&self) {
        const MOST_OPS: u32 = 4096;
        if self.ops.end() <= MOST_OPS {
            self.ops.warm();
            self.values.warm(|value| value.stamp);
            self.operands.warm(|link| link.target);
            self.blocks.warm();
        }
    }

    /// The bodies of this body's isolated ops.
    pub fn inner_bodies(&self) -> impl Iterator<Item = BodyId> {
        let all = self.structures.slots().iter().filter_map(|structure| structure.inner);
        all.take(self.inner_count as usize)
    }

    /// Adds an op that is in no block and has nothing but a name and a location.
    #[inline(always)]
    pub fn add_op(&mut self, name: OpName, outline: Outline, location: Location) -> OpKey {
        self.ops.insert(OpData {
            name,
            outline,
            block: None,
            previous: None,
            next: None,
            order: Order::default(),
            operands: Span::default(),
            results: Span::default(),
            properties: None,
            discardable: None,
            structure: END,
            location,
        })
    }

    #[inline]
    pub fn structure(&self, op: &OpData) -> Option<&Structure> {
        self.structures.slots().get(op.structure as usize)
    }

    pub fn structure_mut(&mut self, op: OpKey) -> &mut Structure {
        let index = &mut self.ops[op].structure;
        if *index == END {
            *index = self.structures.allocate(1).start;
            self.structures[*index].successors = Span::default();
        }
        &mut self.structures[*index]
    }

    /// Puts an op that is in no block into `block`, before `next` or else at the end.
    #[inline(always)]
    pub fn link_op(&mut self, op: OpKey, block: BlockKey, next: Option<OpKey>) {
        let ends = &mut self.blocks[block];
        let previous = match next {
            Some(next) => self.ops[next].previous.replace(op),
            None => ends.last.replace(op),
        };
        match previous {
            Some(previous) => self.ops[previous].next = Some(op),
            None => ends.first = Some(op),
        }
        let data = &mut self.ops[op];
        (data.block, data.previous, data.next) = (Some(block), previous, next);
        self.number(op, previous, next);
    }

    #[inline(always)]
    pub fn unlink_op(&mut self, op: OpKey) {
        let data = &mut self.ops[op];
        let Some(block) = data.block.take() else { return };
        let (previous, next) = (data.previous.take(), data.next.take());
        match previous {
            Some(previous) => self.ops[previous].next = next,
            None => self.blocks[block].first = next,
        }
        match next {
            Some(next) => self.ops[next].previous = previous,
            None => self.blocks[block].last = previous,
        }
    }

    /// Adds an empty block that belongs to `region` but is not yet in its list.
    pub fn add_block(&mut self, region: RegionKey) -> BlockKey {
        self.blocks.insert(BlockData {
            region,
            previous: None,
            next: None,
            first: None,
            last: None,
            first_edge: END,
            arguments: Span::default(),
        })
    }

    /// Frees a block that is in no list and has no ops. Edges that lead to it are left dangling.
    pub fn remove_block(&mut self, block: BlockKey) {
        while self.blocks[block].first_edge != END {
            let at = self.blocks[block].first_edge;
            self.unlink_edge(at);
            self.edges[at].target = None;
        }
        self.retain_arguments(block, |_| false);
        self.blocks.remove(block);
    }

    /// Adds an empty region that its owner does not list yet.
    pub fn add_region(&mut self, owner: Op, index: u32) -> RegionKey {
        self.regions.insert(RegionData { owner, index, first: None, last: None, next_vacant: None })
    }

    /// Like [`add_region`](Self::add_region), for the op that owns the body. It takes a new slot.
    pub fn add_outer_region(&mut self, owner: Op, index: u32) -> RegionKey {
        let data = RegionData { owner, index, first: None, last: None, next_vacant: None };
        self.regions.push(data)
    }

    /// Puts a block that is in no list into `region`, before `next` or else at the end.
    pub fn link_block(&mut self, block: BlockKey, region: RegionKey, next: Option<BlockKey>) {
        let ends = &mut self.regions[region];
        let previous = match next {
            Some(next) => self.blocks[next].previous.replace(block),
            None => ends.last.replace(block),
        };
        match previous {
            Some(previous) => self.blocks[previous].next = Some(block),
            None => ends.first = Some(block),
        }
        let data = &mut self.blocks[block];
        (data.region, data.previous, data.next) = (region, previous, next);
    }

    pub fn unlink_block(&mut self, block: BlockKey) {
        let BlockData { region, previous, next, .. } = self.blocks[block];
        match previous {
            Some(previous) => self.blocks[previous].next = next,
            None => self.regions[region].first = next,
        }
        match next {
            Some(next) => self.blocks[next].previous = previous,
            None => self.regions[region].last = previous,
        }
    }

    /// The handle of the value at `index`, which is stale from the start if the slot is vacant.
    #[inline]
    pub fn value(&self, index: ValueIndex) -> Value {
        Value::new(self.id, index, self.values[index].stamp | 1)
    }

    #[inline(always)]
    fn occupy(&mut self, index: ValueIndex, ty: Type, definer: Definer) {
        let slot = &mut self.values[index];
        (slot.ty, slot.first_use, slot.stamp) = (ty, END, slot.stamp.wrapping_add(1));
        slot.set_definer(definer);
    }

    /// Frees values. An operand that still names one is left dropped.
    #[inline(always)]
    pub fn release_values(&mut self, span: Span) {
        for index in span.range() {
            if self.values[index].first_use != END {
                self.drop_uses(index);
            }
            self.occupy(index, Type::NONE, Definer::Nothing);
        }
        self.values.release(span);
    }

    /// Gives results to an op that has none.
    #[inline(always)]
    pub fn add_results(&mut self, op: OpKey, types: &[Type]) -> Span {
        let span = if let [only] = *types {
            let span = self.values.allocate(1);
            self.occupy(span.start, only, Definer::Op(op));
            span
        } else {
            let span = self.values.allocate(types.len());
            span.range()
                .zip(types)
                .for_each(|(index, &ty)| self.occupy(index, ty, Definer::Op(op)));
            span
        };
        self.ops[op].results = span;
        span
    }

    /// Gives an op that has none as many inherent attributes as its kind has.
    #[inline(always)]
    pub fn add_properties(&mut self, op: OpKey, properties: &[Option<Attribute>]) {
        self.ops[op].properties = match *properties {
            [] => None,
            [only] => only,
            _ => {
                let span = self.properties.allocate(properties.len());
                self.properties[span].copy_from_slice(properties);
                Attribute::from_bits(span.start)
            }
        };
    }

    #[inline(always)]
    pub fn properties<'a>(&'a self, op: &'a OpData) -> &'a [Option<Attribute>] {
        match op.pooled_properties() {
            Some(span) => &self.properties[span],
            None => &std::slice::from_ref(&op.properties)[..op.outline.property_count()],
        }
    }

    /// Whether any result of an op is used.
    #[inline(always)]
    pub fn is_used(&self, op: &OpData) -> bool {
        match op.results.len {
            1 => self.values[op.results.start].first_use != END,
            _ => self.values[op.results].iter().any(|value| value.first_use != END),
        }
    }

    /// The value of an op, if it is a constant.
    #[inline(always)]
    pub fn constant(&self, op: &OpData) -> Option<Attribute> {
        match op.outline.has::<ConstantLike>() {
            true if op.outline.property_count() <= 1 => op.properties,
            true => self.properties(op)[0],
            false => None,
        }
    }

    /// The attribute that a value equals, if a constant op defines it.
    #[inline(always)]
    pub fn constant_value(&self, value: ValueIndex) -> Option<Attribute> {
        let Definer::Op(op) = self.values[value].definer() else { return None };
        self.constant(&self.ops[op])
    }

    /// The block in which a value is defined.
    #[inline(always)]
    pub fn home(&self, value: &ValueData) -> Option<BlockKey> {
        match value.definer() {
            Definer::Op(op) => self.ops[op].block,
            Definer::Argument(at) => self.arguments[at].block,
            Definer::Nothing => None,
        }
    }

    /// An op's inherent attributes and its dictionary of others.
    pub fn attributes_mut(
        &mut self,
        op: OpKey,
    ) -> (&mut [Option<Attribute>], &mut Option<Attribute>) {
        let op = &mut self.ops[op];
        let properties = match op.pooled_properties() {
            Some(span) => &mut self.properties[span],
            None => &mut std::slice::from_mut(&mut op.properties)[..op.outline.property_count()],
        };
        (properties, &mut op.discardable)
    }

    /// Frees an op that has no structure, and tells `released` of each value that loses a use.
    #[inline(always)]
    pub fn remove_op(&mut self, op: OpKey, mut released: impl FnMut(&Self, ValueIndex)) {
        let data = &self.ops[op];
        let (operands, results, properties) =
            (data.operands, data.results, data.pooled_properties());
        self.unlink_op(op);
        for at in operands.range() {
            let value = self.unlink_operand(at);
            released(self, value);
        }
        self.operands.release(operands);
        // With the length a constant, the loop and the search for a free list fold away.
        match results.len {
            1 => self.release_values(Span { len: 1, ..results }),
            _ => self.release_values(results),
        }
        if let Some(properties) = properties {
            self.properties.release(properties);
        }
        self.ops.remove(op);
    }

    pub fn insert_argument(
        &mut self,
        block: BlockKey,
        at: usize,
        ty: Type,
        location: Location,
    ) -> ValueIndex {
        let (value, old) = (self.values.allocate(1).start, self.blocks[block].arguments);
        self.occupy(value, ty, Definer::Nothing);
        let span = self.arguments.resize(old, old.len as usize + 1);
        let rest = &mut self.arguments[span][at..];
        rest.rotate_right(1);
        rest[0] = Argument { value, block: Some(block), location };
        self.place_arguments(block, span, if span.start == old.start { at } else { 0 });
        value
    }

    /// Frees the arguments whose positions `keep` rejects.
    pub fn retain_arguments(&mut self, block: BlockKey, mut keep: impl FnMut(usize) -> bool) {
        let (old, mut kept) = (self.blocks[block].arguments, 0);
        for (position, at) in old.range().enumerate() {
            if keep(position) {
                self.arguments[old.start + kept] = self.arguments[at];
                kept += 1;
            } else {
                self.release_values(Span { start: self.arguments[at].value, len: 1 });
            }
        }
        let span = self.arguments.resize(old, kept as usize);
        self.place_arguments(block, span, 0);
    }

    /// Records where a block's arguments are. Those before `moved` are where they were.
    fn place_arguments(&mut self, block: BlockKey, span: Span, moved: usize) {
        self.blocks[block].arguments = span;
        for at in span.range().skip(moved) {
            self.values[self.arguments[at].value].set_definer(Definer::Argument(at));
        }
    }

    #[inline(always)]
    fn link_operand(&mut self, at: u32, op: OpKey, value: ValueIndex) {
        self.operands.link(at, op, value, &mut self.values[value].first_use);
    }

    #[inline(always)]
    pub fn unlink_operand(&mut self, at: u32) -> ValueIndex {
        let value = self.operands[at].target;
        self.operands.unlink(at, &mut self.values[value].first_use);
        value
    }

    /// Makes the operand at pool position `at` name `value`, and returns what it named.
    #[inline(always)]
    pub fn retarget_operand(&mut self, at: u32, value: ValueIndex) -> ValueIndex {
        let old = self.unlink_operand(at);
        self.link_operand(at, self.operands[at].owner(), value);
        old
    }

    /// Makes the operands that name `from` name `to`, and tells `moved` of the op of each.
    #[inline(always)]
    pub fn redirect_uses(
        &mut self,
        from: ValueIndex,
        to: ValueIndex,
        mut moved: impl FnMut(&Self, OpKey),
    ) {
        let mut at = std::mem::replace(&mut self.values[from].first_use, END);
        while at != END {
            let (owner, next) = (self.operands[at].owner(), self.operands[at].next);
            self.link_operand(at, owner, to);
            moved(self, owner);
            at = next;
        }
    }

    #[cold]
    fn drop_uses(&mut self, value: ValueIndex) {
        self.redirect_uses(value, Self::DROPPED, |_, _| {});
    }

    /// Gives operands to an op that has none.
    #[inline(always)]
    pub fn add_operands(&mut self, op: OpKey, values: impl ExactSizeIterator<Item = ValueIndex>) {
        let span = self.operands.allocate(values.len());
        for (at, value) in span.range().zip(values) {
            self.link_operand(at, op, value);
        }
        self.ops[op].operands = span;
    }

    /// Replaces the operands in `range` by `values`, at the cost of those from `range.start` on.
    pub fn splice_operands(&mut self, op: OpKey, range: Range<usize>, values: &[ValueIndex]) {
        let old = self.ops[op].operands;
        let len = old.len as usize - range.len() + values.len();
        let stays = old.has_room_for(len);
        let untouched = if stays { range.start } else { 0 };
        let mut rest: SmallVec<[ValueIndex; 8]> =
            old.range().skip(untouched).map(|at| self.unlink_operand(at)).collect();
        rest.drain(range.start - untouched..range.end - untouched);
        rest.insert_from_slice(range.start - untouched, values);
        let new = if stays {
            Span { len: len as u32, ..old }
        } else {
            self.operands.release(old);
            self.operands.allocate(len)
        };
        for (at, value) in new.range().skip(untouched).zip(rest) {
            self.link_operand(at, op, value);
        }
        self.ops[op].operands = new;
    }

    /// Replaces all of an op's successors.
    pub fn set_successors(&mut self, op: OpKey, blocks: &[BlockKey]) {
        let old = self.structure(&self.ops[op]).map(|s| s.successors).unwrap_or_default();
        if old.len == 0 && blocks.is_empty() {
            return;
        }
        old.range().for_each(|at| self.unlink_edge(at));
        self.edges.release(old);
        let span = self.edges.allocate(blocks.len());
        for (at, &block) in span.range().zip(blocks) {
            self.edges.link(at, op, Some(block), &mut self.blocks[block].first_edge);
        }
        self.structure_mut(op).successors = span;
    }

    fn unlink_edge(&mut self, at: u32) {
        if let Some(block) = self.edges[at].target {
            self.edges.unlink(at, &mut self.blocks[block].first_edge);
        }
    }

    pub fn retarget_edge(&mut self, at: u32, block: BlockKey) {
        self.unlink_edge(at);
        let owner = self.edges[at].owner();
        self.edges.link(at, owner, Some(block), &mut self.blocks[block].first_edge);
    }
}
