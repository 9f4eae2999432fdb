//! The passes that reshape loops and conditionals, of `scf` and `affine` alike.

mod hoist;
mod normalize;
mod peel;
mod shrink;

pub use hoist::HoistIfs;
pub use normalize::NormalizeLoops;
pub use peel::PeelLoops;
use plica_analysis::dependence::ForLoop;
use plica_dialect::affine::{self, AppliedMap};
use plica_dialect::arith::{CmpI, CmpIPredicate, Select};
use plica_dialect::scf;
use plica_ir::affine::AffineMap;
use plica_ir::{Builder, InsertPoint, Ir, Op, Value};
pub use shrink::ShrinkLoops;

use super::known::Known;

/// Calls `edit` for each loop with a signed counter, inner ones first.
fn for_each_loop(
    ir: &mut Ir,
    function: Op,
    edit: fn(&mut Builder, &mut Known, ForLoop) -> Option<()>,
) {
    let is_signed = |it: &ForLoop| !matches!(it, ForLoop::Scf(op) if op.is_unsigned(ir));
    let loops = super::collect(ir, function, |op| ForLoop::of(ir, op).filter(is_signed));
    let mut known = Known::new();
    for looped in loops {
        if looped.op().is_live(ir) && !looped.op().uses_itself(ir) {
            edit(&mut Builder::before(ir, looped.op()), &mut known, looped);
        }
    }
}

/// Whether `op` is an `scf.if` or an `affine.if`.
pub fn is_branch(ir: &Ir, op: Op) -> bool {
    op.is::<scf::If>(ir) || op.is::<affine::If>(ir)
}

/// Whether all hold, if the verdicts tell.
pub fn conjunction(verdicts: &[Option<bool>]) -> Option<bool> {
    if verdicts.contains(&Some(false)) {
        Some(false)
    } else {
        (!verdicts.contains(&None)).then_some(true)
    }
}

/// Replaces a conditional by one of its sides.
pub fn decide_branch(ir: &mut Ir, op: Op, truth: bool) -> Option<()> {
    let Some(block) = op.region(ir, usize::from(!truth)).entry(ir) else {
        op.erase(ir);
        return Some(());
    };
    let exit = block.last_op(ir)?;
    let values = exit.operands(ir).to_vec();
    values.iter().all(|it| it.defining_op(ir) != Some(op)).then_some(())?;
    exit.erase(ir);
    block.inline_at(ir, InsertPoint::Before(op), []);
    op.replace(ir, values);
    Some(())
}

/// The conditional in the body of a loop that does nothing else but compute and read.
fn sole_branch(ir: &Ir, looped: ForLoop) -> Option<Op> {
    let mut statements = looped
        .body(ir)
        .ops(ir)
        .rev()
        .skip(1)
        .filter(|op| op.has_regions(ir) || !op.is_removable(ir));
    statements.next().filter(|&op| is_branch(ir, op) && statements.next().is_none())
}

pub fn set_bound(ir: &mut Ir, op: affine::For, is_upper: bool, bound: AppliedMap) {
    if is_upper {
        op.set_upper_operands(ir, bound.operands);
        op.set_upper_map(ir, &bound.map);
    } else {
        op.set_lower_operands(ir, bound.operands);
        op.set_lower_map(ir, &bound.map);
    }
}

/// The results of `first` and then those of `second`, over the operands of both.
fn joined(first: &AppliedMap, second: &AppliedMap) -> AppliedMap {
    let shifted = second.map.shift(first.map.dims(), first.map.symbols());
    let results = first.map.results().iter().chain(shifted.results()).cloned();
    let map = AffineMap::new(
        first.map.dims() + second.map.dims(),
        first.map.symbols() + second.map.symbols(),
        results,
    );
    AppliedMap::new(&map, [first.dims(), second.dims(), first.symbols(), second.symbols()].concat())
}

/// `value` if the loop runs at all, and else `otherwise`, even where `value` is poison.
fn if_it_runs(b: &mut Builder, op: scf::For, value: Value, otherwise: Value) -> Value {
    let (lower, upper) = (op.lower(b), op.upper(b));
    let runs = CmpI::create(b, CmpIPredicate::Slt, lower, upper).result(b);
    Select::create(b, runs, value, otherwise).result(b)
}
