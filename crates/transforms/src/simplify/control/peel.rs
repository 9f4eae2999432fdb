//! `--peel-loops`.

use plica_analysis::dependence::ForLoop;
use plica_dialect::affine::{self, AppliedMap};
use plica_dialect::arith::{AddI, Select, constant_int};
use plica_dialect::scf;
use plica_ir::{Builder, Ir, Mapping, Op, Type};

use super::{conjunction, decide_branch, for_each_loop, if_it_runs, is_branch, joined, set_bound};
use crate::simplify::known::{Known, constant_step};

/// A larger loop is not copied.
const MOST_OPS: usize = 128;

function_pass! {
    /// Splits off the first or last iteration of a loop with step 1, where a condition in its body
    /// tells that iteration from all others. It becomes a loop that runs at most once.
    PeelLoops, "peel-loops", "Split off a first or last iteration that a condition singles out",
    |ir, function| for_each_loop(ir, function, peel)
}

fn peel(b: &mut Builder, known: &mut Known, looped: ForLoop) -> Option<()> {
    let is_worthwhile =
        constant_step(b, looped) == Some(1) && looped.op().walk(b).nth(MOST_OPS).is_none();
    let is_test =
        |&op: &Op| is_branch(b, op) || op.is::<Select>(b) && op.operand(b, 0).ty(b) == Type::I1;
    let tests: Vec<_> = is_worthwhile.then(|| looped.body(b).ops(b).filter(is_test).collect())?;
    known.move_to(b, *tests.first()?);
    let [lowers, uppers] = known.loop_bounds(b, looped)?;
    let ([lower], [upper]) = (&lowers[..], &uppers[..]) else { return None };
    let counter = known.form(b, looped.counter(b));
    for (is_last, distance) in [(false, &counter - lower), (true, upper - &counter - 1)] {
        for &test in &tests {
            let Some(there) = known.supposing(-&distance, |known| outcome(b, known, test)) else {
                continue;
            };
            if known.supposing(&distance - 1, |known| outcome(b, known, test)) == Some(!there) {
                known.move_to(b, looped.op());
                return split(b, looped, is_last, test, there != is_last);
            }
        }
    }
    None
}

fn outcome(ir: &Ir, known: &mut Known, test: Op) -> Option<bool> {
    match test.cast::<affine::If>(ir) {
        Some(op) => conjunction(&known.verdicts(ir, op)),
        None => known.truth(ir, test.operand(ir, 0)),
    }
}

/// Puts a copy for the earlier iterations before the loop. In those, `test` comes out as `early`.
fn split(b: &mut Builder, looped: ForLoop, is_last: bool, test: Op, early: bool) -> Option<()> {
    let mut mapping = Mapping::new();
    let copy = match looped {
        ForLoop::Scf(op) => {
            let end = if is_last { op.upper(b) } else { op.lower(b) };
            let ty = end.ty(b);
            let step = constant_int(b, ty, if is_last { -1 } else { 1 });
            let inner = AddI::create(b, end, step).result(b);
            let middle = if_it_runs(b, op, inner, end);
            let copy = b.clone_op(*op, &mut mapping);
            copy.cast::<scf::For>(b)?.set_upper(b, middle);
            op.set_lower(b, middle);
            copy
        }
        ForLoop::Affine(op) => {
            let (lower, upper) = (op.lower(b), op.upper(b));
            let moved = |bound: &AppliedMap, by: i64| AppliedMap {
                map: bound.map.with_results([bound.map.results()[0].clone() + by]),
                ..bound.clone()
            };
            let (stop, start) = match is_last {
                true => (moved(&upper, -1), joined(&lower, &moved(&upper, -1))),
                false => (joined(&upper, &moved(&lower, 1)), moved(&lower, 1)),
            };
            let copy = b.clone_op(*op, &mut mapping).cast::<affine::For>(b)?;
            set_bound(b, copy, true, stop);
            set_bound(b, op, false, start);
            *copy
        }
    };
    let (op, carried) = (looped.op(), copy.results(b).to_vec());
    let first = op.operands(b).len() - carried.len();
    for (index, value) in carried.into_iter().enumerate() {
        op.set_operand(b, first + index, value);
    }
    let position = looped.body(b).ops(b).position(|it| it == test)?;
    let twin = ForLoop::of(b, copy)?.body(b).ops(b).nth(position)?;
    for (test, truth) in [(twin, early), (test, !early)] {
        if is_branch(b, test) {
            decide_branch(b, test, truth);
        } else {
            let constant = constant_int(&mut Builder::before(b, test), Type::I1, -i64::from(truth));
            test.set_operand(b, 0, constant);
        }
    }
    Some(())
}
