//! Sharing out a pass's work by function.

use plica_ir::{Ir, Op, Walker, stack};

/// Calls `work` once for `root` and once for each isolated op in it, on all cores, and adds up the
/// answers. It gets the ops of that body that are `wanted`, each after those in its regions.
pub fn sum_over_bodies(
    ir: &mut Ir,
    root: Op,
    wanted: &(impl Fn(&Ir, Op) -> bool + Sync),
    work: &(impl Fn(&mut Ir, Vec<Op>) -> usize + Sync),
) -> usize {
    let (mut ops, mut isolated) = (Vec::new(), Vec::new());
    for op in Walker::post_order(root).outside_isolated().iter(ir).filter(|&op| op != root) {
        ops.extend(wanted(ir, op).then_some(op));
        isolated.extend(op.inner_body(ir).map(|_| op));
    }
    let own = if ops.is_empty() { 0 } else { work(ir, ops) };
    if isolated.is_empty() {
        return own;
    }
    let inside = |ir: &mut Ir, op| stack::ensure(|| sum_over_bodies(ir, op, wanted, work));
    own + ir.for_each_isolated(&isolated, inside).into_iter().sum::<usize>()
}
