//! Copying ops, blocks and regions.

use hashbrown::HashMap;
use smallvec::SmallVec;

use crate::storage::{Body, BodyId};
use crate::{Block, InsertPoint, Ir, Op, Region, Value};

/// Says what stands for a value or a block in a copy. Cloning reads it, and adds what it copies.
#[derive(Clone, Debug, Default)]
pub struct Mapping {
    values: HashMap<Value, Value>,
    blocks: HashMap<Block, Block>,
    ops: HashMap<Op, Op>,
    /// Bodies are copied whole, so one entry stands for everything in one.
    bodies: HashMap<BodyId, BodyId>,
}

impl Mapping {
    /// A mapping with no entries.
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes `new` stand for `old`.
    pub fn map(&mut self, old: Value, new: Value) {
        self.values.insert(old, new);
    }

    /// Makes `new` stand for `old`.
    pub fn map_block(&mut self, old: Block, new: Block) {
        self.blocks.insert(old, new);
    }

    /// Whether something stands for `old`.
    pub fn contains(&self, old: Value) -> bool {
        self.values.contains_key(&old) || self.bodies.contains_key(&old.body)
    }

    /// What stands for `old`, or else `old` itself.
    #[inline]
    pub fn value(&self, old: Value) -> Value {
        self.values.get(&old).copied().unwrap_or_else(|| old.moved_to(self.body(old.body)))
    }

    /// What stands for `old`, or else `old` itself.
    pub fn block(&self, old: Block) -> Block {
        self.blocks.get(&old).copied().unwrap_or_else(|| old.moved_to(self.body(old.body)))
    }

    /// The copy of `old`, or else `old` itself.
    pub fn op(&self, old: Op) -> Op {
        self.ops.get(&old).copied().unwrap_or_else(|| old.moved_to(self.body(old.body)))
    }

    fn body(&self, old: BodyId) -> BodyId {
        self.bodies.get(&old).copied().unwrap_or(old)
    }
}

impl Extend<(Value, Value)> for Mapping {
    fn extend<I: IntoIterator<Item = (Value, Value)>>(&mut self, pairs: I) {
        self.values.extend(pairs);
    }
}

impl FromIterator<(Value, Value)> for Mapping {
    fn from_iter<I: IntoIterator<Item = (Value, Value)>>(pairs: I) -> Self {
        Self { values: pairs.into_iter().collect(), ..Self::default() }
    }
}

impl Op {
    /// Creates a copy of the op, with everything in it, at `point`.
    ///
    /// Operands and successors go through `mapping`. In another isolated op, such as another
    /// function, every value from outside the op must have an entry.
    #[track_caller]
    pub fn clone_to(self, ir: &mut Ir, point: InsertPoint, mapping: &mut Mapping) -> Op {
        let is_inside =
            point.block(ir).is_some_and(|block| self.is_ancestor_of(ir, block.parent(ir)));
        assert!(!is_inside, "'{}' cannot be cloned into itself", self.name(ir));
        let mut cloner = Cloner::new(ir, mapping);
        let copy = cloner.op(self, point, true);
        cloner.finish();
        copy
    }

    /// Like [`clone_to`](Self::clone_to), but the copy's regions have no blocks.
    #[track_caller]
    pub fn clone_without_regions(
        self,
        ir: &mut Ir,
        point: InsertPoint,
        mapping: &mut Mapping,
    ) -> Op {
        let mut cloner = Cloner::new(ir, mapping);
        let copy = cloner.op(self, point, false);
        cloner.finish();
        copy
    }
}

impl Block {
    /// Creates a copy of each of the block's ops at `point`; see [`Op::clone_to`].
    #[track_caller]
    pub fn clone_ops_to(self, ir: &mut Ir, point: InsertPoint, mapping: &mut Mapping) {
        let (block, next) = point.resolve(ir).expect("ops can only be cloned into a block");
        let is_inside = self.ancestor_of(ir, block.parent(ir)).is_some();
        assert!(!is_inside, "a block cannot be cloned into one of its ops");
        let point = next.map_or(InsertPoint::End(block), InsertPoint::Before);
        let originals: Vec<Op> = self.ops(ir).collect();
        let mut cloner = Cloner::new(ir, mapping);
        for op in originals {
            cloner.op(op, point, true);
        }
        cloner.finish();
    }
}

impl Region {
    /// Copies the blocks into `other`, before `next` or else at the end, and returns the first.
    ///
    /// An argument of the entry block that already has an entry in `mapping` is left out of the
    /// copy, which is how a callee's parameters are bound.
    #[track_caller]
    pub fn clone_to(
        self,
        ir: &mut Ir,
        other: Region,
        next: Option<Block>,
        mapping: &mut Mapping,
    ) -> Option<Block> {
        assert!(!self.is_ancestor_of(ir, other), "a region cannot be cloned into itself");
        let entry = self.entry(ir)?;
        let mut cloner = Cloner::new(ir, mapping);
        cloner.region(self, other, next, Some(entry));
        cloner.finish();
        Some(mapping.block(entry))
    }
}

/// Creates every op and block first and connects them afterwards, since a use may precede its
/// definition.
struct Cloner<'a> {
    ir: &'a mut Ir,
    mapping: &'a mut Mapping,
    empty_regions: Vec<(Region, Region)>,
    unconnected: SmallVec<[(Op, Op); 1]>,
}

impl<'a> Cloner<'a> {
    fn new(ir: &'a mut Ir, mapping: &'a mut Mapping) -> Self {
        Self { ir, mapping, empty_regions: Vec::new(), unconnected: SmallVec::new() }
    }

    #[track_caller]
    fn op(&mut self, old: Op, point: InsertPoint, with_regions: bool) -> Op {
        let inner = old.inner_body(self.ir).filter(|_| with_regions);
        let mut state = old.unconnected_state(self.ir);
        if inner.is_some() {
            state.regions = 0;
        }
        let place = self.ir.place(point);
        let new = self.ir.create_unconnected(place, &state);
        if let Some(inner) = inner {
            let regions = old.regions(self.ir).map(|region| region.key()).collect();
            let inner = Some(self.body(inner, new));
            let body = self.ir.body_mut(new.body);
            body.inner_count += 1;
            let structure = body.structure_mut(new.key());
            (structure.regions, structure.inner) = (regions, inner);
        } else if with_regions {
            self.empty_regions.extend(old.regions(self.ir).zip(new.regions(self.ir)));
        }
        self.unconnected.push((old, new));
        new
    }

    /// Copies a body wholesale: its links are internal, so only the ids of bodies change.
    fn body(&mut self, root: BodyId, owner: Op) -> BodyId {
        let copy_of_root = BodyId::fresh();
        let mut pending = vec![(root, copy_of_root, owner)];
        while let Some((old, id, owner)) = pending.pop() {
            let mut body = Box::new(self.ir.body(old).copy_into(Body::default()));
            body.id = id;
            for region in body.regions.values_mut() {
                region.owner =
                    if region.owner.body == old { region.owner.moved_to(id) } else { owner };
            }
            for structure in body.structures.slots_mut() {
                let Some(inner) = structure.inner else { continue };
                let owner = self.ir.body(inner).regions[structure.regions[0]].owner;
                pending.push((inner, *structure.inner.insert(BodyId::fresh()), owner.moved_to(id)));
            }
            self.mapping.bodies.insert(old, id);
            self.ir.bodies.insert(body);
        }
        copy_of_root
    }

    #[track_caller]
    fn region(&mut self, old: Region, new: Region, next: Option<Block>, bindable: Option<Block>) {
        let mut blocks = old.entry(self.ir);
        while let Some(block) = blocks {
            blocks = block.next(self.ir);
            let copy = new.insert_block(self.ir, next, []);
            self.mapping.map_block(block, copy);
            for argument in block.arguments(self.ir).to_vec() {
                if bindable != Some(block) || !self.mapping.contains(argument) {
                    let (ty, location) = (argument.ty(self.ir), argument.location(self.ir));
                    self.mapping.map(argument, copy.add_argument(self.ir, ty, location));
                }
            }
            let mut ops = block.first_op(self.ir);
            while let Some(op) = ops {
                ops = op.next(self.ir);
                self.op(op, InsertPoint::End(copy), true);
            }
        }
    }

    #[track_caller]
    fn finish(mut self) {
        while let Some((old, new)) = self.empty_regions.pop() {
            self.region(old, new, None, None);
        }
        let Self { ir, mapping, unconnected, .. } = self;
        mapping.ops.extend(unconnected.iter().copied());
        mapping.values.reserve(unconnected.len());
        for &(old, new) in &unconnected {
            old.results(ir).zip(new.results(ir)).for_each(|(old, new)| mapping.map(old, new));
        }
        for (old, new) in unconnected {
            let operands = super::edit::collect(old.operands(ir).map(|value| mapping.value(value)));
            let successors: SmallVec<[_; 2]> =
                old.successors(ir).map(|block| mapping.block(block)).collect();
            ir.assert_usable(new.body, &operands);
            ir.connect(new, &operands, &successors);
        }
    }
}
