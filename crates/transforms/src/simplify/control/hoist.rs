//! `--hoist-ifs`.

use plica_analysis::dependence::ForLoop;
use plica_dialect::arith::constant_int;
use plica_dialect::{affine, scf};
use plica_ir::{Builder, InsertPoint, Ir, Mapping, Op, OpState, Type};

use super::{decide_branch, for_each_loop, if_it_runs, is_branch, sole_branch};
use crate::simplify::known::Known;
use crate::simplify::{collect, is_outside};

function_pass! {
    /// Merges neighbouring conditionals without results that make the same test, and moves a
    /// conditional out of a loop whose whole body it is, if its condition does not change there.
    HoistIfs, "hoist-ifs", "Merge equal conditionals, and move invariant ones out of loops", run
}

fn run(ir: &mut Ir, function: Op) {
    for op in collect(ir, function, |op| is_branch(ir, op).then_some(op)) {
        merge_with_previous(ir, op);
    }
    for_each_loop(ir, function, hoist);
}

fn merge_with_previous(ir: &mut Ir, op: Op) -> Option<()> {
    let first = op.previous(ir).filter(|first| {
        first.kind(ir) == op.kind(ir)
            && first.operands(ir).eq(op.operands(ir))
            && first.attr(ir, "condition") == op.attr(ir, "condition")
            && first.results(ir).is_empty()
            && op.results(ir).is_empty()
    })?;
    for side in 0..2 {
        let (from, to) = (op.region(ir, side), first.region(ir, side));
        match (from.entry(ir), to.entry(ir)) {
            (Some(later), Some(earlier)) => {
                earlier.last_op(ir)?.erase(ir);
                later.merge_into(ir, earlier, []);
            }
            _ => drop(from.move_blocks_to(ir, to, None)),
        }
    }
    op.erase(ir);
    Some(())
}

fn hoist(b: &mut Builder, _: &mut Known, looped: ForLoop) -> Option<()> {
    let (op, branch) = (looped.op(), sole_branch(b, looped)?);
    let is_open = |it: plica_ir::Value| it.ty(b) != Type::I1 || it.constant_attr(b).is_none();
    branch.operands(b).all(|it| is_outside(b, op, it) && is_open(it)).then_some(())?;
    let mut state = branch.to_state(b);
    state.result_types = op.results(b).types().collect();
    let is_affine = branch.is::<affine::If>(b);
    // Branching on poison is undefined, and a loop that does not run never did that.
    if !is_affine && looped.trip_count(b).is_none_or(|count| count == 0) {
        let ForLoop::Scf(op) = looped else { return None };
        let never = constant_int(b, Type::I1, 0);
        state.operands[0] = if_it_runs(b, op, state.operands[0], never);
    }
    let needs_else = !op.results(b).is_empty() || !branch.region(b, 1).is_empty(b);
    let (outer, position) = (b.create(state), looped.body(b).ops(b).position(|it| it == branch)?);
    let results = outer.results(b).to_vec();
    op.replace_uses(b, results);
    let taken = outer.region(b, 0).add_block(b, []);
    let mut sides = vec![(taken, op.move_to(b, InsertPoint::End(taken)), true)];
    if needs_else {
        let block = outer.region(b, 1).add_block(b, []);
        sides.push((block, op.clone_to(b, InsertPoint::End(block), &mut Mapping::new()), false));
    }
    for (block, copy, truth) in sides {
        let exit =
            if is_affine { OpState::of::<affine::Yield>(b) } else { OpState::of::<scf::Yield>(b) };
        let exit = exit.with_operands(copy.results(b));
        b.at_end(block).create(exit);
        let inner = ForLoop::of(b, copy)?.body(b).ops(b).nth(position)?;
        decide_branch(b, inner, truth);
    }
    Some(())
}
