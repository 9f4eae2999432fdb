//! Where values that are set in different blocks meet.

use hashbrown::{HashMap, HashSet};
use plica_ir::{Block, Dominance, DominatorTree, Ir, Region};
use smallvec::SmallVec;

/// The dominator tree and the dominance frontiers of one region.
pub struct Flow {
    pub tree: DominatorTree,
    positions: HashMap<Block, usize>,
    /// For each block, those that it does not strictly dominate although it dominates an edge there.
    frontiers: HashMap<Block, SmallVec<[Block; 2]>>,
}

impl Flow {
    pub fn new(ir: &Ir, region: Region) -> Self {
        let tree = Dominance::new().tree(ir, region).clone();
        let mut frontiers = HashMap::<Block, SmallVec<[Block; 2]>>::new();
        for merge in tree.pre_order() {
            let top = tree.immediate_dominator(merge);
            for from in merge.predecessors(ir).filter(|&from| tree.is_reachable(from)) {
                let above = std::iter::successors(Some(from), |&it| tree.immediate_dominator(it));
                for block in above.take_while(|&block| Some(block) != top) {
                    let frontier = frontiers.entry(block).or_default();
                    if frontier.last() == Some(&merge) {
                        break;
                    }
                    frontier.push(merge);
                }
            }
        }
        let unreachable = region.blocks(ir).filter(|&block| !tree.is_reachable(block));
        let positions = tree.pre_order().chain(unreachable).zip(0..).collect();
        Self { tree, positions, frontiers }
    }

    /// A number that is greater than those of the blocks that dominate `block`.
    pub fn position(&self, block: Block) -> usize {
        self.positions[&block]
    }

    /// The blocks that need an argument for a variable that `home` declares and `stores` set.
    pub fn merges(&self, home: Block, stores: impl Iterator<Item = Block>) -> Vec<Block> {
        let mut pending: Vec<Block> = stores.collect();
        pending.sort_by_key(|&block| self.position(block));
        pending.dedup();
        let (mut merges, mut seen) = (Vec::new(), HashSet::new());
        while let Some(block) = pending.pop() {
            for &merge in self.frontiers.get(&block).into_iter().flatten() {
                // The variable starts afresh in `home`, and does not exist above it.
                if merge != home && self.tree.dominates(home, merge) && seen.insert(merge) {
                    merges.push(merge);
                    pending.push(merge);
                }
            }
        }
        merges
    }
}
