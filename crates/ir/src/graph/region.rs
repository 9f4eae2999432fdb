//! Regions and their lists of blocks.

use std::iter::successors;

use crate::{Block, Change, GraphRegions, Handle, Ir, Mapping, Op, Region, Type};

impl Region {
    /// Makes room for about this many more ops, here or elsewhere in the same isolated op.
    #[doc(hidden)]
    pub fn reserve(self, ir: &mut Ir, ops: usize) {
        ir.body_mut(self.body).reserve(ops);
    }

    /// Whether the region still exists.
    pub fn is_live(self, ir: &Ir) -> bool {
        ir.try_body(self.body).is_some_and(|body| body.regions.get(self.slot()).is_some())
    }

    /// The op that owns the region.
    #[inline]
    #[track_caller]
    pub fn parent(self, ir: &Ir) -> Op {
        ir.region_data(self).owner
    }

    /// The region's position in its op.
    #[inline]
    #[track_caller]
    pub fn index(self, ir: &Ir) -> usize {
        ir.region_data(self).index as usize
    }

    /// The first block.
    #[inline]
    #[track_caller]
    pub fn entry(self, ir: &Ir) -> Option<Block> {
        let (data, body) = ir.region_in_body(self);
        Some(body.block(data.first?))
    }

    /// The last block.
    #[inline]
    #[track_caller]
    pub fn last_block(self, ir: &Ir) -> Option<Block> {
        let (data, body) = ir.region_in_body(self);
        Some(body.block(data.last?))
    }

    /// The block, if there is exactly one.
    #[inline]
    #[track_caller]
    pub fn only_block(self, ir: &Ir) -> Option<Block> {
        let (data, body) = ir.region_in_body(self);
        Some(body.block(data.first.filter(|_| data.first == data.last)?))
    }

    /// Whether the region has no blocks.
    #[inline]
    #[track_caller]
    pub fn is_empty(self, ir: &Ir) -> bool {
        self.entry(ir).is_none()
    }

    /// The blocks, in order.
    #[inline]
    #[track_caller]
    pub fn blocks(self, ir: &Ir) -> impl Iterator<Item = Block> + Clone {
        successors(self.entry(ir), |block| block.next(ir))
    }

    /// The ops of all blocks, in order, without the ops nested in them.
    #[inline]
    #[track_caller]
    pub fn ops(self, ir: &Ir) -> impl Iterator<Item = Op> + Clone {
        self.blocks(ir).flat_map(|block| block.ops(ir))
    }

    /// Whether an op here may use a value that is defined after it. That is so in a single block
    /// of an op that has the [`GraphRegions`] trait or is unregistered.
    pub fn is_graph(self, ir: &Ir) -> bool {
        self.only_block(ir).is_some() && self.parent(ir).might_have_trait::<GraphRegions>(ir)
    }

    /// Whether `other` is this region or is inside it.
    pub fn is_ancestor_of(self, ir: &Ir, other: Region) -> bool {
        successors(Some(other), |region| region.parent(ir).parent_region(ir))
            .any(|region| region == self)
    }

    /// Adds a block at the end, with arguments of these types at the op's location.
    #[track_caller]
    pub fn add_block(self, ir: &mut Ir, arguments: impl IntoIterator<Item = Type>) -> Block {
        self.insert_block(ir, None, arguments)
    }

    /// Like [`add_block`](Self::add_block), but before `next` if there is one.
    #[track_caller]
    pub fn insert_block(
        self,
        ir: &mut Ir,
        next: Option<Block>,
        arguments: impl IntoIterator<Item = Type>,
    ) -> Block {
        self.assert_holds(ir, next);
        let location = self.parent(ir).location(ir);
        let body = ir.body_mut(self.body);
        let key = body.add_block(self.key());
        body.link_block(key, self.key(), next.map(|block| block.key()));
        for (position, ty) in arguments.into_iter().enumerate() {
            body.insert_argument(key, position, ty, location);
        }
        let block = body.block(key);
        ir.note(Change::Block(block));
        block
    }

    /// Moves all blocks into `other`, before `next` or else to the end, and returns the first.
    ///
    /// If `other` is in another isolated op, everything moved gets a new handle, and nothing may
    /// use a value from outside this region; to substitute those, use [`clone_to`](Self::clone_to).
    #[track_caller]
    pub fn move_blocks_to(self, ir: &mut Ir, other: Region, next: Option<Block>) -> Option<Block> {
        other.assert_holds(ir, next);
        assert!(!self.is_ancestor_of(ir, other), "a region cannot be moved into itself");
        if self.body != other.body {
            let first = self.clone_to(ir, other, next, &mut Mapping::new());
            self.clear(ir);
            return first;
        }
        let first = self.entry(ir);
        while let Some(block) = self.entry(ir) {
            ir.relink_block(block, other, next);
        }
        first
    }

    #[track_caller]
    pub(super) fn assert_holds(self, ir: &Ir, block: Option<Block>) {
        ir.region_data(self);
        assert!(
            block.is_none_or(|block| block.region(ir) == self),
            "the block is in another region"
        );
    }
}
