//! Blocks: their ops, arguments and edges; splitting and merging them.

use smallvec::SmallVec;

use crate::storage::{Body, END, OpKey};
use crate::{
    Block, Change, Handle, InsertPoint, Ir, Location, Mapping, Op, Region, Terminator, Type, Value,
    Values,
};

/// One successor of one op.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Edge {
    /// The op that branches.
    pub op: Op,
    /// The successor's position.
    pub index: usize,
}

/// A run of a block's ops, from either end.
#[derive(Clone)]
struct Ops<'a> {
    body: &'a Body,
    ends: Option<(OpKey, OpKey)>,
}

impl Iterator for Ops<'_> {
    type Item = Op;

    #[inline]
    fn next(&mut self) -> Option<Op> {
        let (key, last) = self.ends?;
        self.ends = self.body.ops[key].next.filter(|_| key != last).zip(Some(last));
        Some(self.body.op(key))
    }
}

impl DoubleEndedIterator for Ops<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Op> {
        let (first, key) = self.ends?;
        self.ends = Some(first).zip(self.body.ops[key].previous.filter(|_| key != first));
        Some(self.body.op(key))
    }
}

impl Block {
    /// Whether the block still exists.
    #[inline]
    pub fn is_live(self, ir: &Ir) -> bool {
        ir.try_body(self.body).is_some_and(|body| body.blocks.get(self.slot()).is_some())
    }

    /// The region that holds the block.
    #[inline]
    #[track_caller]
    pub fn region(self, ir: &Ir) -> Region {
        let (data, body) = ir.block_in_body(self);
        body.region(data.region)
    }

    /// The op that holds the block.
    #[inline]
    #[track_caller]
    pub fn parent(self, ir: &Ir) -> Op {
        let (data, body) = ir.block_in_body(self);
        body.regions[data.region].owner
    }

    /// Whether the block is the first of its region.
    #[inline]
    #[track_caller]
    pub fn is_entry(self, ir: &Ir) -> bool {
        ir.block_data(self).previous.is_none()
    }

    /// The block after this one in its region.
    #[inline]
    #[track_caller]
    pub fn next(self, ir: &Ir) -> Option<Block> {
        let (data, body) = ir.block_in_body(self);
        Some(body.block(data.next?))
    }

    /// The block before this one in its region.
    #[inline]
    #[track_caller]
    pub fn previous(self, ir: &Ir) -> Option<Block> {
        let (data, body) = ir.block_in_body(self);
        Some(body.block(data.previous?))
    }

    /// The ops, in order.
    #[inline]
    #[track_caller]
    pub fn ops(self, ir: &Ir) -> impl DoubleEndedIterator<Item = Op> + Clone {
        let (data, body) = ir.block_in_body(self);
        Ops { body, ends: data.first.zip(data.last) }
    }

    /// Whether the block has no ops.
    #[inline]
    pub fn is_empty(self, ir: &Ir) -> bool {
        self.first_op(ir).is_none()
    }

    /// The first op.
    #[inline]
    #[track_caller]
    pub fn first_op(self, ir: &Ir) -> Option<Op> {
        let (data, body) = ir.block_in_body(self);
        Some(body.op(data.first?))
    }

    /// The last op.
    #[inline]
    #[track_caller]
    pub fn last_op(self, ir: &Ir) -> Option<Op> {
        let (data, body) = ir.block_in_body(self);
        Some(body.op(data.last?))
    }

    /// The last op, unless it is known not to be a terminator.
    #[inline]
    #[track_caller]
    pub fn terminator(self, ir: &Ir) -> Option<Op> {
        self.last_op(ir).filter(|op| op.might_have_trait::<Terminator>(ir))
    }

    /// The op in this block that is `op` or holds it.
    pub fn ancestor_of(self, ir: &Ir, op: Op) -> Option<Op> {
        std::iter::once(op).chain(op.ancestors(ir)).find(|op| op.block(ir) == Some(self))
    }

    /// The arguments.
    #[inline]
    #[track_caller]
    pub fn arguments(self, ir: &Ir) -> Values<'_> {
        let (data, body) = ir.block_in_body(self);
        Values::arguments(body, data.arguments)
    }

    /// The argument at `index`, which must exist.
    #[inline]
    #[track_caller]
    pub fn argument(self, ir: &Ir, index: usize) -> Value {
        match self.arguments(ir).get(index) {
            Some(argument) => argument,
            None => panic!("a block of '{}' has no argument #{index}", self.parent(ir).name(ir)),
        }
    }

    /// The edges that lead to this block, newest first.
    #[inline]
    #[track_caller]
    pub fn edges(self, ir: &Ir) -> impl Iterator<Item = Edge> + Clone {
        let body = ir.body(self.body);
        body.edges.chain(ir.block_data(self).first_edge).map(move |at| {
            let op = body.op(body.edges[at].owner());
            Edge { op, index: (at - op.successor_span(ir).start) as usize }
        })
    }

    /// The block at the start of each edge. One that branches here twice comes twice.
    #[inline]
    #[track_caller]
    pub fn predecessors(self, ir: &Ir) -> impl Iterator<Item = Block> + Clone {
        let body = ir.body(self.body);
        let edges = body.edges.chain(ir.block_data(self).first_edge);
        edges.filter_map(move |at| Some(body.block(body.ops[body.edges[at].owner()].block?)))
    }

    /// The predecessor, if exactly one edge leads here.
    pub fn single_predecessor(self, ir: &Ir) -> Option<Block> {
        let mut predecessors = self.predecessors(ir);
        predecessors.next().filter(|_| predecessors.next().is_none())
    }

    /// The successors of the last op.
    #[inline]
    #[track_caller]
    pub fn successors(
        self,
        ir: &Ir,
    ) -> impl ExactSizeIterator<Item = Block> + DoubleEndedIterator + Clone {
        let (data, body) = ir.block_in_body(self);
        let structure = data.last.and_then(|last| body.structure(&body.ops[last]));
        let span = structure.map(|structure| structure.successors).unwrap_or_default();
        body.edges[span].iter().map(move |edge| body.target(edge))
    }

    /// Adds an argument at the end.
    #[track_caller]
    pub fn add_argument(self, ir: &mut Ir, ty: Type, location: Location) -> Value {
        self.insert_argument(ir, self.arguments(ir).len(), ty, location)
    }

    /// Adds an argument at position `index`.
    #[track_caller]
    pub fn insert_argument(self, ir: &mut Ir, index: usize, ty: Type, location: Location) -> Value {
        assert!(index <= self.arguments(ir).len(), "argument position {index} is out of bounds");
        ir.note(Change::Block(self));
        let body = ir.body_mut(self.body);
        let value = body.insert_argument(self.key(), index, ty, location);
        body.value(value)
    }

    /// Erases the argument at `index`, which must be unused.
    #[track_caller]
    pub fn erase_argument(self, ir: &mut Ir, index: usize) {
        self.argument(ir, index);
        self.retain_arguments(ir, |position| position != index);
    }

    /// Erases the arguments whose positions `keep` rejects. They must be unused.
    #[track_caller]
    pub fn retain_arguments(self, ir: &mut Ir, keep: impl FnMut(usize) -> bool) {
        let verdicts: SmallVec<[bool; 16]> = (0..self.arguments(ir).len()).map(keep).collect();
        if !verdicts.contains(&false) {
            return;
        }
        for (argument, _) in self.arguments(ir).zip(&verdicts).filter(|(_, keep)| !**keep) {
            if let Some(user) = argument.users(ir).next() {
                panic!("a block argument cannot be erased while '{}' uses it", user.name(ir));
            }
        }
        ir.body_mut(self.body).retain_arguments(self.key(), |position| verdicts[position]);
        ir.note(Change::Block(self));
    }

    /// Makes every edge that leads here lead to `new`.
    #[track_caller]
    pub fn replace_edges(self, ir: &mut Ir, new: Block) {
        while self != new && ir.block_data(self).first_edge != END {
            let Edge { op, index } = self.edges(ir).next().expect("the list is not empty");
            op.set_successor(ir, index, new);
        }
    }

    /// Moves `first` and the ops after it to a new block after this one, and returns that block.
    #[track_caller]
    pub fn split_before(self, ir: &mut Ir, first: Op) -> Block {
        assert!(first.block(ir) == Some(self), "'{}' is not in the block to split", first.name(ir));
        let tail = self.region(ir).insert_block(ir, self.next(ir), []);
        let mut next = Some(first);
        while let Some(op) = next {
            next = op.next(ir);
            ir.relink(op, tail, None);
        }
        tail
    }

    /// Moves the block's ops to `point`, with `arguments` in place of its own, and erases it.
    /// No edge may lead to it.
    ///
    /// If `point` is in another isolated op, the ops get new handles.
    #[track_caller]
    pub fn inline_at(
        self,
        ir: &mut Ir,
        point: InsertPoint,
        arguments: impl IntoIterator<Item = Value>,
    ) {
        let (block, next) = point.resolve(ir).expect("a block can only be inlined into a block");
        let arguments: SmallVec<[Value; 4]> = arguments.into_iter().collect();
        let own = self.arguments(ir).to_vec();
        assert!(
            own.len() == arguments.len(),
            "the block has {} arguments, not {}",
            own.len(),
            arguments.len()
        );
        assert!(
            self.edges(ir).next().is_none(),
            "a block cannot be inlined while it has predecessors"
        );
        assert!(!self.encloses(ir, block), "a block cannot be inlined into itself");
        if block.body == self.body {
            own.into_iter().zip(arguments).for_each(|(old, new)| old.replace_uses(ir, new));
            while let Some(op) = self.first_op(ir) {
                ir.relink(op, block, next);
            }
        } else {
            self.clone_ops_to(ir, point, &mut own.into_iter().zip(arguments).collect::<Mapping>());
        }
        self.erase(ir);
    }

    /// Appends the block's ops to `other`; see [`inline_at`](Self::inline_at).
    #[track_caller]
    pub fn merge_into(self, ir: &mut Ir, other: Block, arguments: impl IntoIterator<Item = Value>) {
        self.inline_at(ir, InsertPoint::End(other), arguments);
    }

    /// Moves the block into `region`, before `next` or else to the end. Both must be in the same
    /// isolated op; [`Region::move_blocks_to`] has no such limit.
    #[track_caller]
    pub fn move_to(self, ir: &mut Ir, region: Region, next: Option<Block>) {
        region.assert_holds(ir, next);
        assert!(self.body == region.body, "a single block cannot leave its isolated op");
        let is_inside = self.ancestor_of(ir, region.parent(ir)).is_some();
        assert!(!is_inside, "a block cannot be moved into itself");
        if next != Some(self) {
            ir.relink_block(self, region, next);
        }
    }

    fn encloses(self, ir: &Ir, other: Block) -> bool {
        self == other || self.ancestor_of(ir, other.parent(ir)).is_some()
    }
}

impl Ir {
    pub(super) fn relink_block(&mut self, block: Block, region: Region, next: Option<Block>) {
        let body = self.body_mut(block.body);
        body.unlink_block(block.key());
        body.link_block(block.key(), region.key(), next.map(|block| block.key()));
        self.note(Change::Block(block));
    }
}
