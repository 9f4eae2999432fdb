//! `--shrink-loops`.

use plica_analysis::dependence::ForLoop;
use plica_analysis::sets::Linear;
use plica_dialect::affine::{self, AppliedMap, Role};
use plica_dialect::arith::{self, CmpIPredicate, constant_int};
use plica_ir::affine::{AffineExpr, AffineMap, IntegerSet};
use plica_ir::{Builder, Ir, Op, Type, Value};

use super::{decide_branch, for_each_loop, if_it_runs, joined, set_bound, sole_branch};
use crate::simplify::is_outside;
use crate::simplify::known::{Known, constant_step};

function_pass! {
    /// Turns a guard around the whole body of a loop into the bounds of that loop.
    ShrinkLoops, "shrink-loops", "Shrink loops to the iterations that pass their guard",
    |ir, function| for_each_loop(ir, function, shrink)
}

fn shrink(b: &mut Builder, known: &mut Known, looped: ForLoop) -> Option<()> {
    let branch = sole_branch(b, looped).filter(|&branch| idles_otherwise(b, looped, branch))?;
    known.move_to(b, branch);
    let mut guard = Guard { known, looped, is_exact: branch.is::<affine::If>(b) };
    if let Some(op) = branch.cast::<affine::If>(b) {
        let (set, margins) = (op.condition(b).clone(), guard.known.results(b, &op.applied_map(b)));
        let mut open = Vec::new();
        for (constraint, margin) in set.constraints().iter().zip(margins) {
            let is_absorbed = guard.absorb(b, &margin).is_some()
                && (!constraint.is_equality || guard.absorb(b, &-margin).is_some());
            open.extend((!is_absorbed).then(|| constraint.clone()));
        }
        if open.is_empty() {
            decide_branch(b, branch, true);
        } else if open.len() < set.constraints().len() {
            op.set_condition(b, &IntegerSet::new(set.dims(), set.symbols(), open));
        }
        return Some(());
    }
    let mut parts = vec![branch.operand(b, 0)];
    for _ in 0..16 {
        let part = parts.pop()?;
        if let Some(both) = part.defined_by::<arith::AndI>(b) {
            parts.extend(both.operands(b));
        } else if let Some(test) =
            part.defined_by::<arith::CmpI>(b).filter(|_| !is_outside(b, looped.op(), part))
            && let Some(margin) = guard.known.margin_of(b, test)
            && guard.absorb(b, &margin).is_some()
        {
            let truth = constant_int(b, Type::I1, -1);
            part.replace_uses(b, truth);
        }
    }
    Some(())
}

/// Whether an iteration that fails the guard only passes its carried values on.
fn idles_otherwise(ir: &Ir, looped: ForLoop, branch: Op) -> bool {
    let exit = branch.region(ir, 1).entry(ir).and_then(|block| block.last_op(ir));
    let otherwise = |value: Value| match branch.results(ir).position(|it| it == value) {
        Some(index) => exit.map(|exit| exit.operand(ir, index)),
        None => Some(value),
    };
    exit.is_none_or(|exit| exit.previous(ir).is_none())
        && looped.terminator(ir).operands(ir).map(otherwise).eq(looped.carried(ir).map(Some))
}

struct Guard<'a> {
    known: &'a mut Known,
    looped: ForLoop,
    /// Whether the guard is affine, so that its arithmetic does not wrap.
    is_exact: bool,
}

impl Guard<'_> {
    /// Narrows the loop to the iterations in which `margin >= 0`.
    fn absorb(&mut self, b: &mut Builder, margin: &Linear) -> Option<()> {
        let counter = self.looped.counter(b);
        let (ty, form) = (counter.ty(b), self.known.form(b, counter));
        let factor = margin.coefficient(form.terms().first()?.0);
        let (is_upper, rest) = (factor < 0, margin.plus(-factor, &form));
        (is_upper || factor > 0 && constant_step(b, self.looped) == Some(1)).then_some(())?;
        // The counter is to stay below this, or to start at it.
        let scaled = if is_upper { rest + factor.abs() } else { -rest + (factor - 1) };
        let summands = self.known.summands(b, &scaled, ty)?;
        summands.iter().all(|it| is_outside(b, self.looped.op(), it.0)).then_some(())?;
        match self.looped {
            ForLoop::Affine(op) => {
                (self.is_exact || self.known.fits(&scaled, ty)).then_some(())?;
                let limit = affine_limit(
                    b,
                    *op,
                    &summands,
                    scaled.offset().try_into().ok()?,
                    factor.abs(),
                )?;
                let bound = joined(&if is_upper { op.upper(b) } else { op.lower(b) }, &limit);
                set_bound(b, op, is_upper, bound);
            }
            ForLoop::Scf(op) => {
                (factor.abs() == 1).then_some(())?;
                let (lower, upper) = (op.lower(b), op.upper(b));
                let limit = if self.known.fits(&scaled, ty) {
                    self.known.build(b, &scaled, ty)?
                } else {
                    // One more than the largest number is beyond the loop anyway.
                    let before = Some(&scaled - 1).filter(|it| self.known.fits(it, ty))?;
                    let (before, limit) =
                        (self.known.build(b, &before, ty)?, self.known.build(b, &scaled, ty)?);
                    let is_within =
                        arith::CmpI::create(b, CmpIPredicate::Slt, before, upper).result(b);
                    arith::Select::create(b, is_within, limit, upper).result(b)
                };
                let (old, new) = match is_upper {
                    true => (upper, arith::MinSI::create(b, upper, limit).result(b)),
                    false => (lower, arith::MaxSI::create(b, lower, limit).result(b)),
                };
                let new = if_it_runs(b, op, new, old);
                op.set_operand(b, usize::from(is_upper), new);
            }
        }
        Some(())
    }
}

/// The sum divided by `divisor` and rounded down, if that may be a bound of the loop `user`.
fn affine_limit(
    ir: &Ir,
    user: Op,
    summands: &[(Value, i64)],
    offset: i64,
    divisor: i64,
) -> Option<AppliedMap> {
    let (mut dims, mut symbols, mut sum) = (Vec::new(), Vec::new(), AffineExpr::constant(offset));
    for &(value, factor) in summands {
        let variable = if Role::Symbol.admits(ir, user, value) {
            symbols.push(value);
            AffineExpr::symbol(symbols.len() as u32 - 1)
        } else {
            dims.push(Role::Dimension.admits(ir, user, value).then_some(value)?);
            AffineExpr::dim(dims.len() as u32 - 1)
        };
        sum = variable * factor + sum;
    }
    let map = AffineMap::new(dims.len() as u32, symbols.len() as u32, [sum.floor_div(divisor)]);
    Some(AppliedMap::new(&map, dims.into_iter().chain(symbols)))
}
