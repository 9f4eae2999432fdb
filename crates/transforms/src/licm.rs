//! `--loop-invariant-code-motion`.

use std::collections::VecDeque;

use plica_ir::interfaces::{EffectSearch, Loop, Point, RegionBranch};
use plica_ir::{InsertPoint, Ir, Op, Region, Terminator};
use plica_rewrite::pass::{Pass, PassContext, PassResult};

use crate::bodies::sum_over_bodies;
use crate::speculation::{branches_safely, deciding_operands};

/// Moves each op that does the same in every round of a [`Loop`] to before it.
///
/// The loop may not run at all, so only ops move that have no effects and are speculatable. Inner
/// loops come first, so that an op leaves as many as it can.
#[derive(Clone, Copy, Debug, Default)]
pub struct LoopInvariantCodeMotion;

impl Pass for LoopInvariantCodeMotion {
    const NAME: &str = "loop-invariant-code-motion";
    const SUMMARY: &str = "Move invariant ops out of loops";

    fn run(&self, op: Op, cx: &mut PassContext) -> PassResult {
        let is_loop = |ir: &Ir, op: Op| op.has_regions(ir) && as_loop(ir, op).is_some();
        let hoist_all = |ir: &mut Ir, _, loops: Vec<Op>| {
            let regions = |op| as_loop(ir, op).into_iter().flat_map(|it| it.repeated_regions(ir));
            let regions: Vec<Region> = loops.into_iter().flat_map(regions).collect();
            let mut effects = any_effect();
            [regions.into_iter().map(|region| hoist_from(ir, region, &mut effects)).sum()]
        };
        let [moves] = sum_over_bodies(cx, op, &is_loop, &hoist_all);
        cx.count("moves", moves);
        Ok(())
    }
}

fn as_loop(ir: &Ir, op: Op) -> Option<Box<dyn Loop>> {
    op.interface(ir)
}

/// The search that [`hoist_from`] takes, which may serve for all loops of a function.
pub(crate) fn any_effect() -> EffectSearch {
    EffectSearch::new(|_, _, _| false)
}

/// Returns how many ops left `region`.
pub(crate) fn hoist_from(ir: &mut Ir, region: Region, effects: &mut EffectSearch) -> usize {
    let point = InsertPoint::Before(region.parent(ir));
    // Otherwise a user can come before its operand, and must get another turn when that has moved.
    let is_in_order = region.only_block(ir).is_some() && !region.is_graph(ir);
    let mut queue: VecDeque<Op> = region.ops(ir).collect();
    let mut moves = 0;
    while let Some(op) = queue.pop_front() {
        if op.parent_region(ir) == Some(region) && is_invariant(ir, region, op, effects) {
            op.move_to(ir, point);
            moves += 1;
            if !is_in_order {
                let holders = op.users(ir).flat_map(|it| [it].into_iter().chain(it.ancestors(ir)));
                queue.extend(holders.filter(|holder| holder.parent_region(ir) == Some(region)));
            }
        }
    }
    moves
}

/// `op` stands directly in `region`, so that is where any value of the loop that it sees is defined.
fn is_invariant(ir: &Ir, region: Region, op: Op, effects: &mut EffectSearch) -> bool {
    let is_free = |op: Op| op.operands(ir).all(|value| value.region(ir) != Some(region));
    let is_bound = |value| deciding_operands(ir, region.parent(ir)).any(|it| it == value);
    is_free(op)
        && !op.might_have_trait::<Terminator>(ir)
        && effects.all_pass(ir, op)
        && (!op.has_regions(ir) || op.walk(ir).all(is_free))
        && op.is_speculatable(ir)
        && (branches_safely(ir, op, is_bound) || is_sure_to_run(ir, region, op))
}

fn is_sure_to_run(ir: &Ir, region: Region, op: Op) -> bool {
    let looped = region.parent(ir);
    let first =
        looped.interface::<dyn RegionBranch>(ir).map(|it| it.next_points(ir, Point::Outside));
    op.block(ir) == region.entry(ir)
        && (first.is_some_and(|points| points[..] == [Point::Inside(region)])
            || as_loop(ir, looped).and_then(|it| it.trip_count(ir)) > Some(0))
}
