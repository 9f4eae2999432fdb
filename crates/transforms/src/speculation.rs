//! Whether an op with regions may run where it would not have.
//!
//! Conditionals and loops count as speculatable, as in MLIR. But to branch on poison is undefined,
//! and a condition or a bound may well be poison wherever the program would not have tested it.

use plica_ir::interfaces::RegionBranch;
use plica_ir::{Ir, Op, Value};

/// The operands that decide which of the regions of `op` run.
pub(crate) fn deciding_operands(ir: &Ir, op: Op) -> impl Iterator<Item = Value> {
    let carried = op.interface::<dyn RegionBranch>(ir).map(|it| it.entry_operands(ir));
    let decides = move |at: &usize| carried.as_ref().is_some_and(|it| !it.contains(at));
    (0..op.operands(ir).len()).filter(decides).map(move |at| op.operand(ir, at))
}

/// Whether `op` and the ops in it branch only on constants, and on values that are `tested` anyway.
pub(crate) fn branches_safely(ir: &Ir, op: Op, tested: impl Fn(Value) -> bool) -> bool {
    let is_safe =
        |it: Value| tested(it) || it.constant_attr(ir).is_some_and(|it| !it.is_poison(ir));
    let holders = op.has_regions(ir).then(|| op.walk(ir)).into_iter().flatten();
    holders.filter(|op| op.has_regions(ir)).flat_map(|op| deciding_operands(ir, op)).all(is_safe)
}

/// Whether `op` is defined wherever its operands are in sight.
#[cfg(feature = "loops")]
pub(crate) fn may_run_anywhere(ir: &Ir, op: Op) -> bool {
    op.is_speculatable(ir) && branches_safely(ir, op, |_| false)
}
