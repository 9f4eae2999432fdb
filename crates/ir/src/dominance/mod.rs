//! Which ops and blocks must run before, or after, which others.

mod solver;
mod tree;

use std::iter::successors;

use hashbrown::HashMap;

pub use tree::DominatorTree;

use crate::{Block, Definition, Ir, Op, Region, Value};

/// Answers dominance questions, across nested regions, from trees that it builds when first needed.
///
/// A query takes constant time for each level of nesting between its two sides. Ops may be edited
/// freely in between, but after a change to a region's blocks or edges, call
/// [`invalidate`](Self::invalidate).
#[derive(Debug, Default)]
pub struct Dominance {
    is_post: bool,
    trees: HashMap<Region, DominatorTree>,
}

impl Dominance {
    /// Dominance: `a` dominates `b` if every path from the entry to `b` passes `a`.
    pub fn new() -> Self {
        Self::default()
    }

    /// Post-dominance: `a` dominates `b` if every path from `b` to an exit passes `a`. A loop that
    /// cannot be left counts as an exit.
    pub fn post() -> Self {
        Self { is_post: true, ..Self::default() }
    }

    /// The tree of the blocks of `region`.
    pub fn tree(&mut self, ir: &Ir, region: Region) -> &DominatorTree {
        self.trees.entry(region).or_insert_with(|| DominatorTree::new(ir, region, self.is_post))
    }

    pub(crate) fn built_tree(&self, region: Region) -> Option<&DominatorTree> {
        self.trees.get(&region)
    }

    /// Forgets the tree of `region`.
    pub fn invalidate(&mut self, region: Region) {
        self.trees.remove(&region);
    }

    /// Whether some path leads to `block` from the entry of its region.
    pub fn is_reachable(&mut self, ir: &Ir, block: Block) -> bool {
        block.is_entry(ir) || self.tree(ir, block.region(ir)).is_reachable(block)
    }

    /// Whether `a` is `b`, holds it, or dominates it.
    pub fn block_dominates(&mut self, ir: &Ir, a: Block, b: Block) -> bool {
        let region = a.region(ir);
        let mut around = successors(Some(b), |block| block.parent(ir).block(ir));
        let Some(b) = around.find(|block| block.region(ir) == region) else { return false };
        a == b || !self.is_post && a.is_entry(ir) || self.tree(ir, region).dominates(a, b)
    }

    /// Whether `a` is `b` or [properly dominates](Self::properly_dominates) it.
    pub fn dominates(&mut self, ir: &Ir, a: Op, b: Op) -> bool {
        a == b || self.properly_dominates(ir, a, b)
    }

    /// Whether `a` holds `b`, or dominates `b` or an op that holds it. In a graph region every op
    /// does so for every op, itself included.
    pub fn properly_dominates(&mut self, ir: &Ir, a: Op, b: Op) -> bool {
        self.precedes(ir, a, b) || a.is_proper_ancestor_of(ir, b)
    }

    /// Whether `op` may use `value`. The ops inside the one that defines it may not.
    pub fn value_dominates(&mut self, ir: &Ir, value: Value, op: Op) -> bool {
        match value.definition(ir) {
            Definition::Result(definer, _) => self.precedes(ir, definer, op),
            Definition::Argument(home, _) => {
                op.block(ir).is_some_and(|block| self.block_dominates(ir, home, block))
            }
        }
    }

    /// Compares `a` with the op in the same region that is or holds `b`.
    fn precedes(&mut self, ir: &Ir, a: Op, b: Op) -> bool {
        let Some(home) = a.block(ir) else { return false };
        let region = home.region(ir);
        let mut around = successors(Some(b), |op| op.parent(ir));
        let Some(b) = around.find(|op| op.parent_region(ir) == Some(region)) else { return false };
        match b.block(ir) {
            Some(block) if block != home => self.block_dominates(ir, home, block),
            _ if self.is_post => b.is_before(ir, a) || region.is_graph(ir),
            _ => a.is_before(ir, b) || region.is_graph(ir),
        }
    }
}
