//! Erasing blocks that control cannot reach.

use hashbrown::HashSet;
use plica_ir::{Block, Ir, Region, SideTable};

use super::{Regions, has_branches};

pub(crate) fn erase_unreachable_in(ir: &mut Ir, all: &Regions) {
    let mut reached = SideTable::default();
    for region in all.iter() {
        if has_branches(ir, region) {
            mark_reached(ir, region, &mut reached);
            let lost: Vec<_> = region.blocks(ir).filter(|&it| !reached.contains(it)).collect();
            Block::erase_all(ir, &lost);
        }
    }
}

fn mark_reached(ir: &Ir, region: Region, reached: &mut SideTable<Block, ()>) {
    let mut pending = Vec::from_iter(region.entry(ir));
    while let Some(block) = pending.pop() {
        if reached.insert(block, ()).is_none() {
            pending.extend(block.successors(ir));
        }
    }
}

/// Erases those of `candidates` that nothing branches to, and the blocks that only they lead to,
/// without a look at the rest of the region. Returns the blocks that stay and may have lost an edge.
///
/// It does nothing and returns `None` if a loop that is cut off too uses their values.
pub(crate) fn erase_orphans(ir: &mut Ir, candidates: &[Block]) -> Option<Vec<Block>> {
    let mut pending: Vec<_> = candidates.iter().copied().filter(|it| it.is_live(ir)).collect();
    let (mut orphans, mut is_orphan, mut others) = (Vec::new(), HashSet::new(), Vec::new());
    while let Some(block) = pending.pop() {
        if block.is_entry(ir) || !block.predecessors(ir).all(|from| is_orphan.contains(&from)) {
            others.push(block);
        } else if is_orphan.insert(block) {
            orphans.push(block);
            pending.extend(block.successors(ir));
        }
    }
    for &block in &orphans {
        let values = block.arguments(ir).chain(block.ops(ir).flat_map(|op| op.results(ir)));
        for user in values.flat_map(|value| value.users(ir)) {
            let mut homes =
                [user].into_iter().chain(user.ancestors(ir)).flat_map(|op| op.block(ir));
            homes.find(|home| is_orphan.contains(home))?;
        }
    }
    Block::erase_all(ir, &orphans);
    others.retain(|block| !is_orphan.contains(block));
    Some(others)
}
