//! `--control-flow-sink`.

use hashbrown::HashMap;
use plica_analysis::strong_components;
use plica_ir::interfaces::{Point, RegionBranch, ScopedOperands};
use plica_ir::{AffineScope, Block, ConstantLike, InsertPoint, Ir, Op, Region, SideTable, Value};
use plica_rewrite::pass::{Pass, PassContext, PassResult};

use crate::bodies::sum_over_bodies;

/// Moves each op without effects into the conditional region that holds all its uses, so that it
/// runs only when it is needed. Nothing is moved into a loop.
#[derive(Clone, Copy, Debug, Default)]
pub struct ControlFlowSink;

impl Pass for ControlFlowSink {
    const NAME: &str = "control-flow-sink";
    const SUMMARY: &str = "Move ops into the conditional regions that use them";

    fn run(&self, root: Op, cx: &mut PassContext) -> PassResult {
        let matters = |ir: &Ir, op: Op| op.has_regions(ir) || has_scoped_operands(ir, op);
        let [count] = sum_over_bodies(cx, root, &matters, &|ir, root, ops| [sink(ir, root, &ops)]);
        cx.count("num-sunk", count);
        Ok(())
    }
}

/// Fills the conditional regions of `ops`, which are in `root` and in post-order.
fn sink(ir: &mut Ir, root: Op, ops: &[Op]) -> usize {
    let regions = ops.iter().flat_map(|op| op.regions(ir));
    let regions: Vec<Region> = regions.filter(|&region| runs_at_most_once(ir, region)).collect();
    if regions.is_empty() {
        return 0;
    }
    let mut sinker = Sinker::default();
    for &op in ops.iter().chain([&root]).rev() {
        op.regions(ir).for_each(|region| sinker.survey(ir, region, op == root));
    }
    for &op in ops.iter().filter(|&&op| has_scoped_operands(ir, op)) {
        sinker.pin_indices(ir, op);
    }
    regions.into_iter().map(|region| sinker.fill(ir, region)).sum()
}

fn has_scoped_operands(ir: &Ir, op: Op) -> bool {
    op.info(ir).is_some_and(|info| info.implements::<dyn ScopedOperands>())
}

fn runs_at_most_once(ir: &Ir, region: Region) -> bool {
    let op = region.parent(ir);
    op.interface::<dyn RegionBranch>(ir).is_some_and(|branch| {
        branch.next_points(ir, Point::Inside(region)).iter().all(|&next| next == Point::Outside)
    })
}

#[derive(Default)]
struct Sinker {
    /// For each block, one that stands for the innermost loop or function around it. An op that
    /// moves between blocks that agree on this runs no more often than before.
    loops: SideTable<Block, Block>,
    /// The ops whose results are valid as indices only where they are.
    pinned: SideTable<Op, ()>,
    /// The users of the ops that have been tried, and the position of one that was in the way.
    users: HashMap<Op, (Vec<Op>, usize)>,
}

impl Sinker {
    fn survey(&mut self, ir: &Ir, region: Region, is_outermost: bool) {
        let Some(entry) = region.entry(ir) else { return };
        let around =
            region.parent(ir).block(ir).filter(|_| !is_outermost && runs_at_most_once(ir, region));
        let outer = around.and_then(|block| self.loops.get(block).copied()).unwrap_or(entry);
        self.loops.insert(entry, outer);
        if region.only_block(ir).is_some() {
            return;
        }
        let blocks: Vec<Block> = region.blocks(ir).collect();
        let numbers: HashMap<Block, usize> = blocks.iter().copied().zip(0..).collect();
        let successors = |at: usize| blocks[at].successors(ir).map(|next| numbers[&next]);
        for group in strong_components(blocks.len(), successors) {
            let repeats = group.len() > 1 || successors(group[0]).any(|next| next == group[0]);
            for block in group.into_iter().map(|at| blocks[at]) {
                // Loops may nest within a group, so each of its blocks stands for itself.
                self.loops.insert(block, if repeats { block } else { outer });
            }
        }
    }

    /// Pins the definitions at the top of a scope that the indices of `user` are computed from.
    fn pin_indices(&mut self, ir: &Ir, user: Op) {
        let mut pending: Vec<Value> = user.operands(ir).filter(|it| it.ty(ir).is_index()).collect();
        while let Some(value) = pending.pop() {
            if let Some(op) = value.defining_op(ir).filter(|op| !op.has_trait::<ConstantLike>(ir))
                && self.pinned.insert(op, ()).is_none()
                && !is_at_top(ir, op)
            {
                pending.extend(op.walk(ir).flat_map(|inner| inner.operands(ir)));
            }
        }
    }

    /// Moves into `region` what only it needs, and returns how many ops that was.
    fn fill(&mut self, ir: &mut Ir, region: Region) -> usize {
        let Some(entry) = region.entry(ir) else { return 0 };
        let (mut pending, mut count) = (Vec::from_iter(region.ops(ir)), 0);
        while let Some(user) = pending.pop() {
            for operand in user.operands(ir).to_vec() {
                if let Some(op) = operand.defining_op(ir).filter(|&op| self.can_sink(ir, op, entry))
                {
                    op.move_to(ir, InsertPoint::Start(entry));
                    pending.push(op);
                    count += 1;
                }
            }
        }
        count
    }

    fn can_sink(&mut self, ir: &Ir, op: Op, entry: Block) -> bool {
        let (region, Some(home)) = (entry.region(ir), op.block(ir)) else { return false };
        let is_movable = home.region(ir) != region
            && !home.region(ir).is_graph(ir)
            && self.loops.get(home) == self.loops.get(entry)
            && !(self.pinned.contains(op) && is_at_top(ir, op))
            && op.next(ir).is_some()
            && !op.is_ancestor_of(ir, region.parent(ir))
            && op.has_no_effects(ir);
        if !is_movable {
            return false;
        }
        // Resuming at the last obstacle keeps an op with many users from costing their square.
        let (users, obstacle) = self.users.entry(op).or_insert_with(|| (op.users(ir).collect(), 0));
        let is_inside =
            |user: Op| user.parent_region(ir).is_some_and(|it| region.is_ancestor_of(ir, it));
        let outside =
            (*obstacle..users.len()).chain(0..*obstacle).find(|&at| !is_inside(users[at]));
        *obstacle = outside.unwrap_or(0);
        outside.is_none()
    }
}

fn is_at_top(ir: &Ir, op: Op) -> bool {
    op.parent(ir).is_some_and(|parent| parent.might_have_trait::<AffineScope>(ir))
}
