//! `--normalize-loops`.

use plica_analysis::dependence::ForLoop;
use plica_dialect::affine::{self, AppliedMap};
use plica_dialect::arith::{AddI, CeilDivSI, MulI, SubI, constant_int, int_value};
use plica_ir::Builder;
use plica_ir::affine::{AffineExpr, AffineMap};
use plica_rewrite::visit::substitute_counter;

use super::{for_each_loop, joined, set_bound};
use crate::simplify::known::{Known, constant_step};

function_pass! {
    /// Makes loops count from zero by one. A loop stays as it is if its length might wrap, if its
    /// step is no constant, or if it starts at the greatest of several bounds.
    NormalizeLoops, "normalize-loops", "Make loops count from zero by one",
    |ir, function| for_each_loop(ir, function, normalize)
}

fn normalize(b: &mut Builder, known: &mut Known, looped: ForLoop) -> Option<()> {
    let (counter, step) =
        (looped.counter(b), constant_step(b, looped).filter(|step| (1..1 << 31).contains(step))?);
    match looped {
        ForLoop::Scf(op) => {
            let (lower, upper, stride, ty) = (op.lower(b), op.upper(b), op.step(b), counter.ty(b));
            (step != 1 || int_value(b, lower) != Some(0)).then_some(())?;
            known.move_to(b, *op);
            let length = known.form(b, upper) - known.form(b, lower);
            known.fits(&length, ty).then_some(())?;
            let length = b.create_or_fold(SubI::state(b, upper, lower))[0];
            let count = b.create_or_fold(CeilDivSI::state(b, length, stride))[0];
            for (index, value) in
                [constant_int(b, ty, 0), count, constant_int(b, ty, 1)].into_iter().enumerate()
            {
                op.set_operand(b, index, value);
            }
            substitute_counter(b, counter, |b| {
                let distance = MulI::create(b, counter, stride).result(b);
                AddI::create(b, distance, lower).result(b)
            });
        }
        ForLoop::Affine(op) => {
            let lower = op.lower(b);
            (lower.map.results().len() == 1 && (step != 1 || lower.map.as_constant() != Some(0)))
                .then_some(())?;
            let both = joined(&lower, &op.upper(b));
            let (start, ends) = both.map.results().split_first()?;
            let map = both
                .map
                .with_results(ends.iter().map(|end| (end.clone() - start.clone()).ceil_div(step)));
            set_bound(b, op, true, AppliedMap { map, ..both });
            set_bound(b, op, false, 0.into());
            op.set_step(b, plica_ir::IndexValue(1));
            let distance =
                AppliedMap::new(&AffineMap::new(1, 0, [AffineExpr::dim(0) * step]), [counter]);
            let parts = joined(&distance, &lower);
            let map = parts
                .map
                .with_results([parts.map.results()[0].clone() + parts.map.results()[1].clone()]);
            substitute_counter(b, counter, |b| {
                affine::Apply::create(b, &map, parts.operands).result(b)
            });
        }
    }
    Some(())
}
