//! Sharing out a pass's work by function.

use plica_ir::{Ir, Op, Walker, stack};

/// Calls `work` once for `root` and once for each isolated op in it, on all cores, and adds up the
/// counts that it returns. It also gets the ops of that body that are `wanted`, each after those in
/// its regions, and is left out if there are none.
pub fn sum_over_bodies<const N: usize>(
    ir: &mut Ir,
    root: Op,
    wanted: &(impl Fn(&Ir, Op) -> bool + Sync),
    work: &(impl Fn(&mut Ir, Op, Vec<Op>) -> [usize; N] + Sync),
) -> [usize; N] {
    let (mut ops, mut isolated) = (Vec::new(), Vec::new());
    for op in Walker::post_order(root).outside_isolated().iter(ir).filter(|&op| op != root) {
        match op.inner_body(ir) {
            Some(_) => isolated.push(op),
            None => ops.extend(wanted(ir, op).then_some(op)),
        }
    }
    let own = if ops.is_empty() { [0; N] } else { work(ir, root, ops) };
    isolated.retain(|op| op.is_live(ir));
    if isolated.is_empty() {
        return own;
    }
    let inside = |ir: &mut Ir, op| stack::ensure(|| sum_over_bodies(ir, op, wanted, work));
    let add = |sum: [usize; N], more: [usize; N]| std::array::from_fn(|at| sum[at] + more[at]);
    ir.for_each_isolated(&isolated, inside).into_iter().fold(own, add)
}
