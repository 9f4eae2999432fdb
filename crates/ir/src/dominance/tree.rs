//! The dominator tree of one region.

use std::iter::successors;

use hashbrown::HashMap;

use super::solver::{NONE, ROOT, Solution};
use crate::{Block, Ir, Region};

/// The reachable blocks of a region, each below its immediate dominator. Queries take O(1).
///
/// For post-dominance it is a forest that holds every block.
#[derive(Clone, Debug)]
pub struct DominatorTree {
    /// In pre-order, so a subtree is a range.
    nodes: Vec<Node>,
    /// Each block's place in `nodes`, or `NONE`.
    places: HashMap<Block, u32>,
}

#[derive(Clone, Copy, Debug)]
struct Node {
    block: Block,
    parent: u32,
    /// The place just after the subtree.
    end: u32,
}

impl DominatorTree {
    pub(super) fn new(ir: &Ir, region: Region, is_post: bool) -> Self {
        let blocks: Vec<Block> = region.blocks(ir).collect();
        let mut places: HashMap<Block, u32> = blocks.iter().copied().zip(ROOT + 1..).collect();
        let Some(&entry) = blocks.first() else { return Self { nodes: Vec::new(), places } };

        // In invalid IR an edge may leave the region. It is ignored.
        let mut edges = Vec::with_capacity(2 * blocks.len());
        for (from, block) in (ROOT + 1..).zip(&blocks) {
            let targets = block.successors(ir).filter_map(|target| places.get(&target));
            edges.extend(targets.map(|&to| if is_post { (to, from) } else { (from, to) }));
            if if is_post { block.successors(ir).len() == 0 } else { *block == entry } {
                edges.push((ROOT, from));
            }
        }
        let Solution { vertices, dominators } = Solution::new(blocks.len() + 1, &edges, is_post);

        // A vertex comes after its dominator, so subtrees are sized backwards and placed forwards.
        let mut sizes = vec![1; vertices.len()];
        for at in (1..vertices.len()).rev() {
            sizes[dominators[at] as usize] += sizes[at];
        }
        let mut nodes = vec![Node { block: entry, parent: NONE, end: 0 }; vertices.len() - 1];
        let mut place_of = vec![NONE; blocks.len() + 1];
        let mut next_child = vec![0; vertices.len()];
        for at in 1..vertices.len() {
            let (vertex, above) = (vertices[at] as usize, dominators[at] as usize);
            let (place, parent) = (next_child[above], place_of[vertices[above] as usize]);
            let end = place + sizes[at];
            (place_of[vertex], next_child[above], next_child[at]) = (place, end, place + 1);
            nodes[place as usize] = Node { block: blocks[vertex - 1], parent, end };
        }
        places.values_mut().for_each(|place| *place = place_of[*place as usize]);
        Self { nodes, places }
    }

    #[inline]
    fn place(&self, block: Block) -> Option<u32> {
        self.places.get(&block).copied().filter(|&place| place != NONE)
    }

    /// Whether the block is in the tree.
    #[inline]
    pub fn is_reachable(&self, block: Block) -> bool {
        self.place(block).is_some()
    }

    /// Whether `a` is `b` or is above it. Every block dominates an unreachable one.
    #[inline]
    pub fn dominates(&self, a: Block, b: Block) -> bool {
        let Some(b) = self.place(b) else { return true };
        self.place(a).is_some_and(|a| a <= b && b < self.nodes[a as usize].end)
    }

    /// The block just above `block`.
    pub fn immediate_dominator(&self, block: Block) -> Option<Block> {
        let parent = self.nodes[self.place(block)? as usize].parent;
        Some(self.nodes.get(parent as usize)?.block)
    }

    /// The lowest block that dominates both. It takes a step for each level above `a`.
    pub fn common_dominator(&self, a: Block, b: Block) -> Option<Block> {
        let mut above = successors(Some(a), |&block| self.immediate_dominator(block));
        above.find(|&block| self.dominates(block, b))
    }

    /// The blocks just below `block`.
    pub fn children(&self, block: Block) -> impl Iterator<Item = Block> + Clone + use<'_> {
        let (first, end) =
            self.place(block).map_or((0, 0), |at| (at + 1, self.nodes[at as usize].end));
        let node = move |at: u32| (at < end).then(|| self.nodes[at as usize]);
        successors(node(first), move |child| node(child.end)).map(|child| child.block)
    }

    /// The reachable blocks, each directly followed by those that it dominates.
    pub fn pre_order(&self) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + Clone {
        self.nodes.iter().map(|node| node.block)
    }
}
