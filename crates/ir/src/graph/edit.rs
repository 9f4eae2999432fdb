//! Creating ops, moving them and changing what they refer to.

use std::ops::Range;

use smallvec::SmallVec;

use crate::storage::{BlockKey, Body, BodyId, OpKey, ValueIndex};
use crate::{
    Block, Change, Ir, IsolatedFromAbove, Location, Mapping, Op, OpState, Region, Type, Value,
};

/// A place for an op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum InsertPoint {
    /// Just before an op.
    Before(Op),
    /// Just after an op.
    After(Op),
    /// At the start of a block.
    Start(Block),
    /// At the end of a block.
    End(Block),
    /// In no block, as a module is.
    TopLevel,
}

impl InsertPoint {
    /// The block that the place is in.
    pub fn block(self, ir: &Ir) -> Option<Block> {
        Some(self.resolve(ir)?.0)
    }

    /// The block, and the op that would follow.
    #[inline]
    #[track_caller]
    pub(crate) fn resolve(self, ir: &Ir) -> Option<(Block, Option<Op>)> {
        let block_of = |op: Op| match op.block(ir) {
            Some(block) => block,
            None => panic!("nothing can be put beside '{}', which is in no block", op.name(ir)),
        };
        Some(match self {
            Self::Before(op) => (block_of(op), Some(op)),
            Self::After(op) => (block_of(op), op.next(ir)),
            Self::Start(block) => (block, block.first_op(ir)),
            Self::End(block) => {
                ir.block_data(block);
                (block, None)
            }
            Self::TopLevel => return None,
        })
    }
}

/// Several times quicker than `Iterator::collect`, for a list of one or two.
#[inline(always)]
pub(super) fn collect(values: impl IntoIterator<Item = Value>) -> SmallVec<[Value; 4]> {
    let mut list = SmallVec::new();
    values.into_iter().for_each(|value| list.push(value));
    list
}

/// A resolved [`InsertPoint`].
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub body: BodyId,
    within: Option<(BlockKey, Option<OpKey>)>,
}

impl Ir {
    /// Creates an op at `point`.
    #[track_caller]
    pub fn create(&mut self, point: InsertPoint, state: &OpState) -> Op {
        let place = self.place(point);
        self.assert_usable(place.body, &state.operands);
        let op = self.create_unconnected(place, state);
        self.connect(op, &state.operands, &state.successors);
        op
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn place(&mut self, point: InsertPoint) -> Place {
        let (body, block, next) = match point {
            InsertPoint::End(block) => {
                self.block_data(block);
                (block.body, block.key(), None)
            }
            InsertPoint::Before(op) if let Some(block) = self.op_data(op).block => {
                (op.body, block, Some(op.key()))
            }
            _ => match point.resolve(self) {
                Some((block, next)) => (block.body, block.key(), next.map(|op| op.key())),
                None => return Place { body: self.top_body(), within: None },
            },
        };
        Place { body, within: Some((block, next)) }
    }

    /// Creates an op that lacks its operands and successors.
    #[inline(always)]
    #[track_caller]
    pub(super) fn create_unconnected(&mut self, place: Place, state: &OpState) -> Op {
        let outline = state.name.outline(self);
        assert!(
            state.properties.len() == outline.property_count(),
            "the state of '{}' has the wrong number of properties",
            state.name.as_str(self)
        );
        let body = self.body_mut(place.body);
        let key = body.add_op(state.name, outline, state.location.unwrap_or(Location::UNKNOWN));
        body.add_results(key, &state.result_types);
        body.add_properties(key, &state.properties);
        body.ops[key].discardable = state.discardable;
        let op = body.op(key);
        for _ in 0..state.regions {
            self.add_region(op);
        }
        self.put(op, place);
        op
    }

    #[inline(always)]
    #[track_caller]
    pub(super) fn assert_usable(&mut self, body: BodyId, operands: &[Value]) {
        let body = self.body_mut(body);
        for &value in operands {
            body.index_for_use(value);
        }
    }

    /// Gives [usable](Self::assert_usable) operands and successors to an op that has none.
    #[inline(always)]
    #[track_caller]
    pub(super) fn connect(&mut self, op: Op, operands: &[Value], successors: &[Block]) {
        let body = self.body_mut(op.body);
        body.add_operands(op.key(), operands.iter().map(|value| value.index()));
        if !successors.is_empty() {
            self.connect_successors(op, successors);
        }
    }

    #[track_caller]
    fn connect_successors(&mut self, op: Op, successors: &[Block]) {
        let keys: SmallVec<[_; 4]> =
            successors.iter().map(|&block| self.key_for_edge(block, op)).collect();
        self.body_mut(op.body).set_successors(op.key(), &keys);
    }

    pub(crate) fn add_region(&mut self, op: Op) -> Region {
        let (index, is_isolated) = (op.region_count(self), op.has_trait::<IsolatedFromAbove>(self));
        let (inner, key) = match op.inner_body(self) {
            None if is_isolated => {
                let mut body = Body::new();
                let key = body.add_region(op, 0);
                self.body_mut(op.body).inner_count += 1;
                (Some(self.bodies.insert(body)), key)
            }
            Some(inner) => (Some(inner), self.body_mut(inner).add_outer_region(op, index as u32)),
            None => (None, self.body_mut(op.body).add_region(op, index as u32)),
        };
        let structure = self.body_mut(op.body).structure_mut(op.key());
        structure.inner = inner;
        structure.regions.push(key);
        op.region(self, index)
    }

    /// Links an op that is in no block.
    #[inline(always)]
    fn put(&mut self, op: Op, place: Place) {
        if let Some((block, next)) = place.within {
            let body = self.body_mut(op.body);
            body.link_op(op.key(), block, next);
            if body.symbols.get_mut().is_some() {
                self.index_symbol(op);
            }
        }
        self.note(Change::Inserted(op));
    }

    /// Moves an op within its body, to before `next` or else to the end of `block`.
    pub(super) fn relink(&mut self, op: Op, block: Block, next: Option<Op>) {
        self.body_mut(op.body).unlink_op(op.key());
        self.put(op, Place { body: op.body, within: Some((block.key(), next.map(|op| op.key()))) });
    }

    #[track_caller]
    pub(super) fn key_for_edge(&self, block: Block, from: Op) -> BlockKey {
        self.block_data(block);
        assert!(
            block.body == from.body,
            "'{}' cannot branch into another isolated op",
            from.name(self)
        );
        block.key()
    }
}

impl Op {
    /// Moves the op to `point`, and returns its handle from now on.
    ///
    /// The handle changes only if the op crosses the boundary of an isolated op, such as into
    /// another function. It can then neither use values from outside itself nor be used; to
    /// substitute those, [`clone_to`](Self::clone_to) takes a mapping.
    #[track_caller]
    pub fn move_to(self, ir: &mut Ir, point: InsertPoint) -> Op {
        let Some((block, next)) = point.resolve(ir) else { return self.move_across(ir, point) };
        assert!(
            !self.is_ancestor_of(ir, block.parent(ir)),
            "'{}' cannot be moved into itself",
            self.name(ir)
        );
        if block.body != self.body {
            return self.move_across(ir, point);
        }
        if next != Some(self) {
            ir.relink(self, block, next);
        }
        self
    }

    #[track_caller]
    fn move_across(self, ir: &mut Ir, point: InsertPoint) -> Op {
        self.assert_unused(ir, "leave its isolated op");
        let copy = self.clone_to(ir, point, &mut Mapping::new());
        self.erase(ir);
        copy
    }

    /// Changes where the op is said to come from.
    #[track_caller]
    pub fn set_location(self, ir: &mut Ir, location: Location) {
        if self.location(ir) != location {
            ir.store_location(self, location);
            ir.note(Change::Modified(self));
        }
    }

    /// Changes the operand at `index`.
    #[inline]
    #[track_caller]
    pub fn set_operand(self, ir: &mut Ir, index: usize, value: Value) {
        let at = self.expect(ir, ir.op_data(self).operands.get(index), "operand", index);
        let body = ir.body_mut(self.body);
        let old = body.retarget_operand(at, body.index_for_use(value));
        let old = body.value(old);
        ir.note(Change::Modified(self));
        ir.note(Change::Released(old));
    }

    /// Replaces all operands. The sizes of operand groups stay as they are: to resize one, use its
    /// typed setter or [`set_operand_group`](Self::set_operand_group).
    #[track_caller]
    pub fn set_operands(self, ir: &mut Ir, values: impl IntoIterator<Item = Value>) {
        self.splice_operands(ir, 0..self.operands(ir).len(), values);
    }

    /// Adds an operand at the end.
    #[track_caller]
    pub fn push_operand(self, ir: &mut Ir, value: Value) {
        let end = self.operands(ir).len();
        self.splice_operands(ir, end..end, [value]);
        self.resize_operand_groups(ir, |sizes| {
            sizes.last_mut().into_iter().for_each(|size| *size += 1)
        });
    }

    /// Erases the operand at `index`, and shrinks its group.
    #[track_caller]
    pub fn erase_operand(self, ir: &mut Ir, index: usize) {
        self.operand(ir, index);
        self.retain_operands(ir, |position| position != index);
    }

    /// Erases the operands whose positions `keep` rejects, and shrinks their groups.
    #[track_caller]
    pub fn retain_operands(self, ir: &mut Ir, keep: impl FnMut(usize) -> bool) {
        let verdicts: SmallVec<[bool; 16]> = (0..self.operands(ir).len()).map(keep).collect();
        let kept = self.operands(ir).zip(&verdicts).filter(|(_, keep)| **keep);
        let kept: SmallVec<[Value; 8]> = kept.map(|(value, _)| value).collect();
        if kept.len() == verdicts.len() {
            return;
        }
        self.set_operands(ir, kept);
        self.resize_operand_groups(ir, |sizes| {
            let mut verdicts = verdicts.iter();
            for size in sizes {
                *size = verdicts.by_ref().take(*size as usize).filter(|keep| **keep).count() as i32;
            }
        });
    }

    /// Replaces the operands in `range` by any number of `values`, leaving group sizes alone.
    #[track_caller]
    pub fn splice_operands(
        self,
        ir: &mut Ir,
        range: Range<usize>,
        values: impl IntoIterator<Item = Value>,
    ) {
        let old = self.operands(ir).slice(range.clone()).to_vec();
        let (body, mut new) = (ir.body_mut(self.body), SmallVec::<[ValueIndex; 8]>::new());
        for value in values {
            new.push(body.index_for_use(value));
        }
        body.splice_operands(self.key(), range, &new);
        ir.note(Change::Modified(self));
        old.into_iter().for_each(|value| ir.note(Change::Released(value)));
    }

    /// Makes this op's operands that name `from` name `to`. Nested ops are left alone.
    #[track_caller]
    pub fn replace_uses_of(self, ir: &mut Ir, from: Value, to: Value) {
        for index in 0..self.operands(ir).len() {
            if self.operand(ir, index) == from {
                self.set_operand(ir, index, to);
            }
        }
    }

    /// Makes the uses of each result name the corresponding one of `values`.
    #[inline]
    #[track_caller]
    pub fn replace_uses(self, ir: &mut Ir, values: impl IntoIterator<Item = Value>) {
        let values = collect(values);
        let results = ir.op_data(self).results;
        let count = results.len as usize;
        assert!(
            values.len() == count,
            "'{}' has {count} results, but is replaced by {} values",
            self.name(ir),
            values.len()
        );
        let (body, journal) = ir.editing(self.body);
        for (result, &value) in results.range().zip(&values) {
            body.replace_uses(result, value, journal);
        }
    }

    /// Replaces the uses of the results by `values`, and erases the op.
    #[inline]
    #[track_caller]
    pub fn replace(self, ir: &mut Ir, values: impl IntoIterator<Item = Value>) {
        self.replace_uses(ir, values);
        self.erase(ir);
    }

    /// Erases the results whose positions `keep` rejects, which must be unused. The others keep
    /// their uses but get new handles.
    #[track_caller]
    pub fn retain_results(self, ir: &mut Ir, keep: impl FnMut(usize) -> bool) {
        let verdicts = (0..self.results(ir).len()).map(keep);
        let mut kept = SmallVec::<[Value; 4]>::new();
        for (result, keep) in self.results(ir).zip(verdicts) {
            assert!(
                keep || !result.is_used(ir),
                "a result of '{}' cannot be erased while it is used",
                self.name(ir)
            );
            kept.extend(keep.then_some(result));
        }
        if kept.len() < self.results(ir).len() {
            self.renew_results(ir, &kept, &[]);
        }
    }

    /// Adds results at the end. The others keep their uses but get new handles.
    #[track_caller]
    pub fn add_results(self, ir: &mut Ir, types: &[Type]) {
        self.renew_results(ir, &self.results(ir).to_vec(), types);
    }

    /// An op's results lie side by side, so changing their number moves them all.
    fn renew_results(self, ir: &mut Ir, kept: &[Value], added: &[Type]) {
        let types: SmallVec<[Type; 4]> =
            kept.iter().map(|value| value.ty(ir)).chain(added.iter().copied()).collect();
        let old = ir.op_data(self).results;
        ir.body_mut(self.body).add_results(self.key(), &types);
        for (index, value) in kept.iter().enumerate() {
            value.replace_uses(ir, self.result(ir, index));
        }
        ir.body_mut(self.body).release_values(old);
        ir.note(Change::Modified(self));
    }

    /// Changes the successor at `index`.
    #[track_caller]
    pub fn set_successor(self, ir: &mut Ir, index: usize, block: Block) {
        let at = self.expect(ir, self.successor_span(ir).get(index), "successor", index);
        let key = ir.key_for_edge(block, self);
        ir.body_mut(self.body).retarget_edge(at, key);
        ir.note(Change::Modified(self));
    }
}
