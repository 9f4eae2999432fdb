//! Erasing ops and blocks, without recursion.

use std::cell::OnceCell;

use hashbrown::HashSet;
use smallvec::SmallVec;

use crate::storage::{END, Span};
use crate::{Block, Change, Ir, Op, Region, Walker};

impl Op {
    /// Erases the op with everything in it.
    ///
    /// # Panics
    /// If another op, outside this one, uses a result, or refers to a value or a block inside.
    #[track_caller]
    pub fn erase(self, ir: &mut Ir) {
        let (data, body) = ir.op_in_body(self);
        match data.structure == END && !body.is_used(data) {
            true => ir.free_plain_op(self),
            false => self.erase_with_regions(ir),
        }
    }

    #[inline(never)]
    #[track_caller]
    fn erase_with_regions(self, ir: &mut Ir) {
        self.assert_unused(ir, "be erased");
        if self.inner_body(ir).is_none() {
            let blocks = self.regions(ir).flat_map(|region| region.blocks(ir));
            if let Some(user) = outside_user(ir, blocks) {
                let (name, user) = (self.name(ir), user.name(ir));
                panic!("'{name}' cannot be erased while '{user}' refers to something in it");
            }
        }
        let mut regions = Vec::new();
        ir.free_op(self, &mut regions);
        ir.free_regions(regions);
    }

    #[inline]
    #[track_caller]
    pub(super) fn assert_unused(self, ir: &Ir, action: &str) {
        if self.is_used(ir) {
            self.assert_used_only_inside(ir, action);
        }
    }

    #[cold]
    #[track_caller]
    fn assert_used_only_inside(self, ir: &Ir, action: &str) {
        if let Some(user) = self.users(ir).find(|&user| !self.is_ancestor_of(ir, user)) {
            panic!("'{}' cannot {action} while '{}' uses it", self.name(ir), user.name(ir));
        }
    }

    /// Takes the operands and successors away from this op and the ops in it. That breaks any
    /// cycle of uses, so that a group of ops can then be erased in any order.
    #[track_caller]
    pub fn drop_references(self, ir: &mut Ir) {
        let mut walker = Walker::pre_order(self);
        while let Some(op) = walker.next(ir) {
            op.set_operands(ir, []);
            ir.body_mut(op.body).set_successors(op.key(), &[]);
        }
    }

    /// Calls [`Value::drop_uses`](crate::Value::drop_uses) on every value defined by or in this op.
    #[track_caller]
    pub fn drop_defined_uses(self, ir: &mut Ir) {
        let arguments =
            |op: Op| op.regions(ir).flat_map(|r| r.blocks(ir)).flat_map(|b| b.arguments(ir));
        let values: Vec<_> =
            self.walk(ir).flat_map(|op| op.results(ir).chain(arguments(op))).collect();
        values.into_iter().for_each(|value| value.drop_uses(ir));
    }
}

impl Block {
    /// Erases the block with everything in it.
    ///
    /// # Panics
    /// If another block branches to it or uses one of its values.
    #[track_caller]
    pub fn erase(self, ir: &mut Ir) {
        Self::erase_all(ir, &[self]);
    }

    /// Erases blocks that may refer to each other.
    ///
    /// # Panics
    /// If a block that stays branches to one of them or uses one of their values.
    #[track_caller]
    pub fn erase_all(ir: &mut Ir, blocks: &[Block]) {
        if let Some(user) = outside_user(ir, blocks.iter().copied()) {
            panic!("a block cannot be erased while '{}' refers to it", user.name(ir));
        }
        let mut regions = Vec::new();
        for &block in blocks {
            ir.block_data(block);
            ir.body_mut(block.body).unlink_block(block.key());
            ir.free_block(block, &mut regions);
        }
        ir.free_regions(regions);
    }
}

impl Region {
    /// Erases every block of the region.
    ///
    /// # Panics
    /// If an op outside it refers to a value or a block inside.
    #[track_caller]
    pub fn clear(self, ir: &mut Ir) {
        if let Some(user) = outside_user(ir, self.blocks(ir)) {
            panic!(
                "a region cannot be cleared while '{}' refers to something in it",
                user.name(ir)
            );
        }
        let mut regions = Vec::new();
        ir.free_blocks(self, &mut regions);
        ir.free_regions(regions);
    }
}

/// An op outside `blocks` that refers to one of them, or to a block or a value in them.
#[track_caller]
fn outside_user(ir: &Ir, blocks: impl Iterator<Item = Block>) -> Option<Op> {
    let (mut blocks, mut done): (SmallVec<[Block; 4]>, _) = (blocks.collect(), 0);
    while let Some(&block) = blocks.get(done) {
        // Nothing can refer into an isolated op.
        for op in block.ops(ir).filter(|op| op.has_regions(ir) && op.inner_body(ir).is_none()) {
            blocks.extend(op.regions(ir).flat_map(|region| region.blocks(ir)));
        }
        done += 1;
    }
    let inside = OnceCell::<HashSet<Block>>::new();
    let is_inside =
        |it: Block| inside.get_or_init(|| blocks.iter().copied().collect()).contains(&it);
    blocks.iter().find_map(|&block| {
        let values = block.arguments(ir).chain(block.ops(ir).flat_map(|op| op.results(ir)));
        let mut users = values.flat_map(|it| it.users(ir)).chain(block.edges(ir).map(|it| it.op));
        users.find(|user| !user.block(ir).is_some_and(|home| home == block || is_inside(home)))
    })
}

impl Ir {
    /// Frees an op, and leaves its regions to the caller.
    fn free_op(&mut self, op: Op, regions: &mut Vec<Region>) {
        let structure = self.op_data(op).structure;
        if structure != END {
            self.free_structure(op, structure, regions);
        }
        self.free_plain_op(op);
    }

    #[inline(always)]
    fn free_plain_op(&mut self, op: Op) {
        let (body, journal) = self.editing(op.body);
        body.remove_op(op.key(), |body, value| {
            journal.note_with(|| Change::Released(body.value(value)));
        });
        journal.note(Change::Erased(op));
    }

    #[inline(never)]
    fn free_structure(&mut self, op: Op, index: u32, regions: &mut Vec<Region>) {
        let body = self.body_mut(op.body);
        body.set_successors(op.key(), &[]);
        let structure = std::mem::take(&mut body.structures[index]);
        body.structures.release(Span { start: index, len: 1 });
        match structure.inner {
            Some(inner) => {
                body.inner_count -= 1;
                self.bodies.remove_tree(inner, drop);
            }
            None => regions.extend(structure.regions.iter().map(|&key| body.region(key))),
        }
    }

    fn free_block(&mut self, block: Block, regions: &mut Vec<Region>) {
        // Last to first, so that most values have lost their uses by the time they go.
        let mut next = block.last_op(self);
        while let Some(op) = next {
            next = op.previous(self);
            self.free_op(op, regions);
        }
        self.body_mut(block.body).remove_block(block.key());
        self.note(Change::Block(block));
    }

    fn free_blocks(&mut self, region: Region, regions: &mut Vec<Region>) {
        while let Some(block) = region.last_block(self) {
            self.body_mut(block.body).unlink_block(block.key());
            self.free_block(block, regions);
        }
    }

    fn free_regions(&mut self, mut regions: Vec<Region>) {
        while let Some(region) = regions.pop() {
            self.free_blocks(region, &mut regions);
            self.body_mut(region.body).regions.remove(region.key());
        }
    }
}
