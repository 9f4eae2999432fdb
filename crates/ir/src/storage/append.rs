//! Joining a body that was filled on another thread onto the end of a block.

use super::data::Definer;
use super::links::{END, Link};
use super::{BlockKey, Body, BodyId, Handle, Ir, Op, OpKey, Span, Value, ValueIndex};
use crate::Attribute;

/// How far the slots of an appended body have moved.
#[derive(Clone, Copy)]
pub(crate) struct Shift {
    from: BodyId,
    to: BodyId,
    ops: u32,
    values: u32,
}

impl Shift {
    pub fn op_key(self, key: OpKey) -> OpKey {
        key.plus(self.ops)
    }

    pub fn value_index(self, index: ValueIndex) -> ValueIndex {
        index + self.values
    }

    /// The new handle of an op, which is the old one unless it was in the appended body itself.
    pub fn op(self, op: Op) -> Op {
        let (slot, stamp) = op.slot();
        if op.body == self.from { Op::new(self.to, slot as u32 + self.ops, stamp) } else { op }
    }

    /// Like [`op`](Self::op), for a value.
    pub fn value(self, value: Value) -> Value {
        let moved = Value::new(self.to, value.index().wrapping_add(self.values), value.stamp());
        if value.body == self.from { moved } else { value }
    }
}

/// Moves a position in a pool, or the end of a list.
#[inline(always)]
fn shift(position: &mut u32, by: u32) {
    if *position != END {
        *position += by;
    }
}

#[inline(always)]
fn shift_span(span: &mut Span, by: u32) {
    if span.len > 0 {
        shift(&mut span.start, by);
    }
}

impl Ir {
    /// Moves the ops of the only block of the isolated op `holder`, which is all that `other` has,
    /// to the end of `block` in the body `id`. No edit is noted.
    pub(crate) fn append(
        &mut self,
        id: BodyId,
        block: BlockKey,
        mut other: Ir,
        holder: Op,
    ) -> Shift {
        let source = holder.region(&other, 0).entry(&other).expect("the holder has a block");
        let shift = self.body_mut(id).append(other.body(source.body), source.key(), block);
        for (id, mut body) in other.bodies.drain() {
            if id != source.body && id != holder.body {
                body.regions.values_mut().for_each(|region| region.owner = shift.op(region.owner));
                self.bodies.insert_as(id, body);
            }
        }
        shift
    }
}

impl Body {
    /// Copies every slot of `other`. The ops of its block `source` go to the end of `target`.
    fn append(&mut self, other: &Body, source: BlockKey, target: BlockKey) -> Shift {
        let (ops, blocks, regions) = (self.ops.end(), self.blocks.end(), self.regions.end());
        let (values, operands, edges) = (self.values.end(), self.operands.end(), self.edges.end());
        let (arguments, structures) = (self.arguments.end(), self.structures.end());
        let properties = self.properties.end();
        let moved = Shift { from: other.id, to: self.id, ops, values };
        let op_at = |key: Option<OpKey>| key.map(|key| key.plus(ops));
        let block_at = |key: Option<BlockKey>| key.map(|key| key.plus(blocks));
        let last = self.blocks[target].last;
        let last_order = last.map(|last| self.ops[last].order);

        self.ops.append(&other.ops, |op| {
            if op.block == Some(source) {
                (op.block, op.order) = (Some(target), op.order.following(last_order));
            } else {
                op.block = block_at(op.block);
            }
            (op.previous, op.next) = (op_at(op.previous), op_at(op.next));
            shift_span(&mut op.operands, operands);
            shift_span(&mut op.results, values);
            shift(&mut op.structure, structures);
            if let Some(span) = op.pooled_properties() {
                op.properties = Attribute::from_bits(span.start + properties);
            }
        });
        self.values.append(&other.values, |value| {
            shift(&mut value.first_use, operands);
            value.set_definer(match value.definer() {
                Definer::Op(op) => Definer::Op(op.plus(ops)),
                Definer::Argument(at) => Definer::Argument(at + arguments),
                Definer::Nothing => Definer::Nothing,
            });
        });
        self.operands.append(&other.operands, |link| {
            link.target += values;
            link.shift(ops, operands);
        });
        self.edges.append(&other.edges, |link| {
            link.target = block_at(link.target);
            link.shift(ops, edges);
        });
        self.properties.append(&other.properties, |_| {});
        self.arguments.append(&other.arguments, |argument| {
            shift(&mut argument.value, values);
            argument.block = block_at(argument.block);
        });
        self.structures.append(&other.structures, |structure| {
            shift_span(&mut structure.successors, edges);
            if structure.inner.is_none() {
                structure.regions.iter_mut().for_each(|key| *key = key.plus(regions));
            }
        });
        self.blocks.append(&other.blocks, |block| {
            block.region = block.region.plus(regions);
            (block.previous, block.next) = (block_at(block.previous), block_at(block.next));
            (block.first, block.last) = (op_at(block.first), op_at(block.last));
            shift(&mut block.first_edge, edges);
            shift_span(&mut block.arguments, arguments);
        });
        self.regions.append(&other.regions, |region| {
            region.owner = moved.op(region.owner);
            (region.first, region.last) = (block_at(region.first), block_at(region.last));
        });
        self.inner_count += other.inner_count;

        let emptied = self.blocks[source.plus(blocks)].clone();
        self.blocks.remove(source.plus(blocks));
        self.regions.remove(emptied.region);
        if let Some(first) = emptied.first {
            self.ops[first].previous = last;
            match last {
                Some(last) => self.ops[last].next = Some(first),
                None => self.blocks[target].first = Some(first),
            }
            self.blocks[target].last = emptied.last;
        }
        moved
    }

    /// Makes the operands that name `from` name `to`, as if they always had. They must be newer
    /// than the other uses of `to`.
    pub fn splice_uses(&mut self, from: ValueIndex, to: ValueIndex) {
        // Each redirection reverses the list.
        self.redirect_uses(from, Self::DROPPED, |_, _| {});
        self.redirect_uses(Self::DROPPED, to, |_, _| {});
    }
}

impl<T> Link<T> {
    #[inline(always)]
    fn shift(&mut self, ops: u32, links: u32) {
        self.owner = self.owner.map(|owner| owner.plus(ops));
        shift(&mut self.previous, links);
        shift(&mut self.next, links);
    }
}
