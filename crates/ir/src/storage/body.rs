//! The storage of one body, and the primitive edits that keep its links consistent.

use std::ops::Range;
use std::sync::OnceLock;

use hashbrown::HashMap;
use slotmap::SlotMap;
use smallvec::SmallVec;

use super::links::{END, Link};
use super::order::Order;
use super::pool::{Pool, Span};
use super::{BlockKey, BodyId, Op, OpKey, RegionKey, Value, ValueIndex};
use crate::{Attribute, Location, OpName, Type};

#[derive(Clone)]
pub(crate) struct OpData {
    pub name: OpName,
    pub block: Option<BlockKey>,
    pub previous: Option<OpKey>,
    pub next: Option<OpKey>,
    pub order: Order,
    pub operands: Span,
    pub results: Span,
    /// Where the inherent attributes start. The op's name says how many there are.
    pub properties: u32,
    /// A dictionary, unless it would be empty.
    pub discardable: Option<Attribute>,
    /// The position of the op's [`Structure`], or [`END`] for the many ops that need none.
    pub structure: u32,
    pub location: Location,
}

/// What only branches and ops with regions have.
#[derive(Clone, Default)]
pub(crate) struct Structure {
    pub successors: Span,
    pub regions: SmallVec<[RegionKey; 2]>,
    /// The body that holds the regions, if the op is isolated from above.
    pub inner: Option<BodyId>,
}

#[derive(Clone)]
pub(crate) struct BlockData {
    pub region: RegionKey,
    pub previous: Option<BlockKey>,
    pub next: Option<BlockKey>,
    pub first: Option<OpKey>,
    pub last: Option<OpKey>,
    pub first_edge: u32,
    pub arguments: SmallVec<[Argument; 1]>,
}

#[derive(Clone, Copy)]
pub(crate) struct Argument {
    pub value: ValueIndex,
    pub location: Location,
}

#[derive(Clone)]
pub(crate) struct RegionData {
    pub owner: Op,
    pub index: u32,
    pub first: Option<BlockKey>,
    pub last: Option<BlockKey>,
}

#[derive(Clone, Copy)]
pub(crate) enum Definer {
    Op(OpKey),
    Block(BlockKey, u32),
}

#[derive(Clone, Copy)]
pub(crate) struct ValueData {
    pub ty: Type,
    pub first_use: u32,
    /// Odd while the slot is occupied, and raised whenever that changes.
    pub stamp: u32,
    pub definer: Definer,
}

impl Default for ValueData {
    fn default() -> Self {
        Self { ty: Type::NONE, first_use: END, stamp: 0, definer: Definer::Op(OpKey::default()) }
    }
}

const _: () = assert!(size_of::<OpData>() == 76);
const _: () = assert!(size_of::<ValueData>() == 24 && size_of::<Link<ValueIndex>>() == 20);

#[derive(Clone)]
pub(crate) struct Body {
    pub id: BodyId,
    pub ops: SlotMap<OpKey, OpData>,
    pub values: Pool<ValueData>,
    pub operands: Pool<Link<ValueIndex>>,
    pub properties: Pool<Option<Attribute>>,
    pub blocks: SlotMap<BlockKey, BlockData>,
    pub regions: SlotMap<RegionKey, RegionData>,
    pub structures: Pool<Structure>,
    pub edges: Pool<Link<BlockKey>>,
    /// Built at the first lookup and added to from then on. An entry may be out of date.
    pub symbols: OnceLock<HashMap<(BlockKey, Attribute), OpKey>>,
}

impl Body {
    /// What an operand names once its value is dropped. The slot is never occupied.
    pub const DROPPED: ValueIndex = 0;

    pub fn new() -> Box<Self> {
        let mut values = Pool::default();
        values.allocate(1);
        Box::new(Self {
            id: BodyId::fresh(),
            ops: SlotMap::with_capacity_and_key(3),
            values,
            operands: Pool::default(),
            properties: Pool::default(),
            blocks: SlotMap::with_capacity_and_key(1),
            regions: SlotMap::with_capacity_and_key(1),
            structures: Pool::default(),
            edges: Pool::default(),
            symbols: OnceLock::new(),
        })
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
        self.structures.reserve(more(self.structures.slots().len()));
        self.edges.reserve(more(self.edges.slots().len()));
    }

    /// Makes room for this many more ops of the usual size.
    pub fn reserve(&mut self, ops: usize) {
        self.ops.reserve(ops);
        self.values.reserve(ops);
        self.operands.reserve(ops + ops / 2);
        self.properties.reserve(ops);
    }

    /// The bodies of this body's isolated ops.
    pub fn inner_bodies(&self) -> impl Iterator<Item = BodyId> {
        self.structures.slots().iter().filter_map(|structure| structure.inner)
    }

    /// Adds an op that is in no block and has nothing but a name and a location.
    #[inline]
    pub fn add_op(&mut self, name: OpName, location: Location) -> OpKey {
        self.ops.insert(OpData {
            name,
            block: None,
            previous: None,
            next: None,
            order: Order::default(),
            operands: Span::default(),
            results: Span::default(),
            properties: 0,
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
            arguments: SmallVec::new(),
        })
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

    #[inline]
    fn occupy(&mut self, index: ValueIndex, ty: Type, definer: Definer) {
        let slot = &mut self.values[index];
        *slot = ValueData { ty, first_use: END, stamp: slot.stamp.wrapping_add(1), definer };
    }

    /// Frees values. An operand that still names one is left dropped.
    #[inline(always)]
    pub fn release_values(&mut self, span: Span) {
        for index in span.range() {
            if self.values[index].first_use != END {
                self.redirect_uses(index, Self::DROPPED);
            }
            self.values[index].stamp = self.values[index].stamp.wrapping_add(1);
        }
        self.values.release(span);
    }

    /// Gives results to an op that has none.
    #[inline(always)]
    pub fn add_results(&mut self, op: OpKey, types: &[Type]) -> Span {
        let span = self.values.allocate(types.len());
        for (index, &ty) in span.range().zip(types) {
            self.occupy(index, ty, Definer::Op(op));
        }
        self.ops[op].results = span;
        span
    }

    /// Gives inherent attributes to an op that has none.
    #[inline(always)]
    pub fn add_properties(&mut self, op: OpKey, properties: &[Option<Attribute>]) {
        let span = self.properties.allocate(properties.len());
        for (slot, &property) in self.properties[span].iter_mut().zip(properties) {
            *slot = property;
        }
        self.ops[op].properties = span.start;
    }

    pub fn insert_argument(
        &mut self,
        block: BlockKey,
        at: usize,
        ty: Type,
        location: Location,
    ) -> ValueIndex {
        let value = self.values.allocate(1).start;
        self.occupy(value, ty, Definer::Block(block, at as u32));
        self.blocks[block].arguments.insert(at, Argument { value, location });
        self.renumber_arguments(block, at + 1);
        value
    }

    pub fn renumber_arguments(&mut self, block: BlockKey, from: usize) {
        for (position, argument) in self.blocks[block].arguments.iter().enumerate().skip(from) {
            self.values[argument.value].definer = Definer::Block(block, position as u32);
        }
    }

    #[inline]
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
        self.link_operand(at, self.operands[at].owner, value);
        old
    }

    pub fn redirect_uses(&mut self, from: ValueIndex, to: ValueIndex) {
        while self.values[from].first_use != END {
            self.retarget_operand(self.values[from].first_use, to);
        }
    }

    /// Gives operands to an op that has none.
    #[inline(always)]
    pub fn add_operands(&mut self, op: OpKey, values: &[ValueIndex]) {
        let span = self.operands.allocate(values.len());
        for (at, &value) in span.range().zip(values) {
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
            self.edges.link(at, op, block, &mut self.blocks[block].first_edge);
        }
        self.structure_mut(op).successors = span;
    }

    /// An edge may outlive its block, in invalid IR. It then names a stale handle and is in no list.
    fn unlink_edge(&mut self, at: u32) {
        if let Some(block) = self.blocks.get_mut(self.edges[at].target) {
            self.edges.unlink(at, &mut block.first_edge);
        }
    }

    pub fn retarget_edge(&mut self, at: u32, block: BlockKey) {
        self.unlink_edge(at);
        self.edges.link(at, self.edges[at].owner, block, &mut self.blocks[block].first_edge);
    }
}
