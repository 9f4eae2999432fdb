//! Loops that are nested with nothing but index arithmetic between them.

use hashbrown::HashSet;
use plica_analysis::dependence::ForLoop;
use plica_ir::affine::AffineExpr;
use plica_ir::{Builder, InsertPoint, Ir, Op, Value};

use super::space::{Range, Space, gap, retire, sweep};
use super::{Schedule, Step};
use crate::speculation::may_run_anywhere;

/// A perfect nest of one loop or more, read into expressions so that it can be built anew.
pub struct Band {
    pub space: Space,
    /// Outermost first, like the next two.
    pub loops: Vec<ForLoop>,
    pub counters: Vec<AffineExpr>,
    pub ranges: Vec<Range>,
    /// The ops between the loops that can go before the nest.
    invariant: Vec<Op>,
    /// The others, which go into the innermost body.
    varying: Vec<Op>,
}

/// A range as `base + round * step`, for each round from the greatest of `first` to below the least
/// of `end`. With one lower bound, the first round is 0.
pub struct Rounds {
    pub first: Vec<AffineExpr>,
    pub end: Vec<AffineExpr>,
    base: AffineExpr,
    step: AffineExpr,
}

impl Rounds {
    /// The counter in a round.
    pub fn counter(&self, round: AffineExpr) -> AffineExpr {
        round * &self.step + &self.base
    }

    /// The round of a counter.
    pub fn round(&self, counter: &AffineExpr) -> AffineExpr {
        (counter - &self.base).floor_div(&self.step)
    }
}

/// `count / divisor` rounded up, in a form that is lowered without negating `count`.
pub fn round_up(count: &AffineExpr, divisor: &AffineExpr) -> AffineExpr {
    match divisor.as_constant() {
        Some(divisor) => (count + (divisor - 1)).floor_div(divisor),
        None => count.ceil_div(divisor),
    }
}

/// The loop that `outer` holds, if all else in its body is arithmetic that comes before it.
pub fn inner_loop(ir: &Ir, outer: ForLoop) -> Option<ForLoop> {
    let mut ops = outer.body(ir).ops(ir).rev().skip(1);
    let inner = ForLoop::of(ir, ops.next()?)?;
    ops.all(|op| !op.has_regions(ir) && op.has_no_effects(ir)).then_some(inner)
}

/// Moves the body of `looped` to before `place`, and returns what it yields.
pub fn inline_body(ir: &mut Ir, looped: ForLoop, place: Op, arguments: &[Value]) -> Vec<Value> {
    let (body, b) = (looped.body(ir), &mut Builder::before(ir, place));
    b.inline_block(body, b.point(), arguments.iter().copied()).into_vec()
}

/// Whether the values that `outer` carries go straight through `inner`.
fn is_threaded(ir: &Ir, outer: ForLoop, inner: ForLoop) -> bool {
    outer.carried(ir).eq(inner.inits(ir))
        && outer.carried(ir).all(|it| it.has_one_use(ir))
        && outer.terminator(ir).operands(ir).eq(inner.op().results(ir))
}

impl Schedule<'_> {
    /// Reads the nest from `outer` down to `inner`.
    pub(super) fn band(&self, outer: Op, inner: Op) -> Step<Band> {
        let ir = &*self.ir;
        let (mut loops, last) = (vec![self.as_loop(outer)?], self.as_loop(inner)?);
        while let Some(&current) = loops.last().filter(|&&it| it != last) {
            let next = inner_loop(ir, current).filter(|it| it.op().is_ancestor_of(ir, inner));
            let reason = "the loops are not perfectly nested";
            let next = next.ok_or_else(|| self.refusal(current.op(), reason))?;
            let reason = "the carried values do not go straight through the inner loop";
            self.require(current.op(), is_threaded(ir, current, next), reason)?;
            loops.push(next);
        }

        let counter_values: Vec<Value> = loops.iter().map(|it| it.counter(ir)).collect();
        let (mut invariant, mut varying, mut computed) = (Vec::new(), Vec::new(), HashSet::new());
        for pair in loops.windows(2) {
            for op in pair[0].body(ir).ops(ir).take_while(|&op| op != pair[1].op()) {
                let changes = |it| computed.contains(&it) || counter_values.contains(&it);
                if may_run_anywhere(ir, op) && !op.operands(ir).any(changes) {
                    invariant.push(op);
                } else {
                    varying.push(op);
                    computed.extend(op.results(ir));
                }
            }
        }

        let mut space = Space::default();
        let counters = counter_values.iter().map(|&it| space.leaf(ir, it)).collect();
        let is_computed = |value| computed.contains(&value);
        let range = |looped: &ForLoop| {
            let range = space.range(ir, *looped, &is_computed);
            let is_affine = |it: &Range| {
                !it.exprs().any(|expr| space.uses(expr, is_computed))
                    && !space.uses(&it.step, |it| counter_values.contains(&it))
            };
            let reason = "the bounds are no affine function of the outer counters";
            range.filter(is_affine).ok_or_else(|| self.refusal(looped.op(), reason))
        };
        let ranges: Vec<Range> = loops.iter().map(range).collect::<Step<_>>()?;
        // A new nest may work out the bounds of a loop that an empty one kept from being reached.
        let reached = ranges.iter().take_while(|it| it.trip_count() > Some(0)).count() + 1;
        for (looped, range) in loops.iter().zip(&ranges).skip(reached) {
            let reason = "a bound may divide by zero where an outer loop is empty";
            self.require(looped.op(), !range.exprs().any(AffineExpr::may_trap), reason)?;
        }
        Ok(Band { space, loops, counters, ranges, invariant, varying })
    }

    /// Refuses a loop of `band` whose rounds cannot be numbered by index arithmetic.
    pub(super) fn require_countable(&self, band: &Band, level: usize) -> Step {
        let (looped, range) = (band.loops[level], &band.ranges[level]);
        let require = |holds, reason| self.require(looped.op(), holds, reason);
        require(looped.counter(self.ir).ty(self.ir).is_index(), "the counter is not an index")?;
        let step = range.step.as_constant();
        require(
            range.step.is_symbolic_or_constant() && step.is_none_or(|step| step > 0),
            "the step is neither a positive constant nor a symbol",
        )?;
        require(
            range.lower.len() == 1 || step == Some(1),
            "the loop has several lower bounds and a step other than 1",
        )?;
        let mut constants = range.exprs().filter_map(AffineExpr::as_constant);
        require(
            constants.all(|it| it.unsigned_abs() < 1 << 61)
                && (range.trip_count().is_some() || step.is_none_or(|step| step < 1 << 31)),
            "counting the rounds could overflow",
        )
    }
}

impl Band {
    /// A builder before the nest. The invariant ops move there first, since bounds may use them.
    pub fn builder<'a>(&mut self, ir: &'a mut Ir) -> Builder<'a> {
        let outer = self.loops[0].op();
        for op in self.invariant.drain(..) {
            op.move_to(ir, InsertPoint::Before(outer));
        }
        Builder::before(ir, outer)
    }

    /// Whether the range at `level` is the same in every round of the loops around it.
    pub fn is_invariant(&self, level: usize) -> bool {
        !self.counters.iter().any(|counter| self.ranges[level].mentions(counter))
    }

    /// Numbers the rounds of a countable loop with an invariant range.
    pub fn rounds(&mut self, ir: &mut Ir, level: usize) -> Rounds {
        let Range { lower, upper, step, is_affine } = self.ranges[level].clone();
        let [base] = &lower[..] else {
            return Rounds { first: lower, end: upper, base: 0.into(), step };
        };
        let b = &mut self.builder(ir);
        let is_plain = base.as_constant() == Some(0) && step.as_constant().is_some();
        let count = |mut end: AffineExpr| {
            // The bounds of an empty loop can be so far apart that their difference wraps around.
            let can_clamp =
                !is_affine || end.is_symbolic_or_constant() && base.is_symbolic_or_constant();
            if !is_plain && can_clamp && gap(&end, base).is_none() {
                let clamped = self.space.max(b, &[end, base.clone()]);
                end = self.space.leaf(b, clamped);
            }
            round_up(&(end - base).simplify(), &step)
        };
        let end = upper.into_iter().map(count).collect();
        Rounds { first: vec![0.into()], end, base: base.clone(), step }
    }

    /// The number of rounds from 0 to the least of `end`, which is never negative.
    pub fn count(&mut self, ir: &mut Ir, end: &[AffineExpr]) -> AffineExpr {
        let constants: Option<Vec<i64>> = end.iter().map(AffineExpr::as_constant).collect();
        if let Some(least) = constants.and_then(|it| it.into_iter().min()) {
            return least.max(0).into();
        }
        let b = &mut self.builder(ir);
        let least = self.space.min(b, end);
        let least = self.space.leaf(b, least);
        let count = self.space.max(b, &[least, 0.into()]);
        self.space.factor(b, count)
    }

    /// Puts the innermost body into a nest of `levels`, with `counters` for the old counters. `label`
    /// sees the new loops while the old ones still exist.
    pub fn rebuild(
        mut self,
        schedule: &mut Schedule,
        levels: &[(AffineExpr, Range)],
        counters: &[AffineExpr],
        label: impl FnOnce(&mut Schedule, &[Op]),
    ) -> Vec<Op> {
        let mut unneeded: Vec<Value> =
            self.loops.iter().flat_map(|it| it.op().operands(schedule.ir)).collect();
        let b = &mut self.builder(schedule.ir);
        let inits = self.loops[0].inits(b).to_vec();
        let new = self.space.nest(b, levels, &inits);
        let (innermost, old) = (new[new.len() - 1], self.loops[self.loops.len() - 1]);
        let end = innermost.terminator(b);
        b.set_point(InsertPoint::Before(end));
        for (looped, expr) in self.loops.iter().zip(counters) {
            let value = self.space.value(b, expr);
            looped.counter(b).replace_uses(b, value);
            unneeded.push(value);
        }
        for &op in &self.varying {
            op.move_to(b, InsertPoint::Before(end));
        }
        let arguments = innermost.body(b).arguments(b).to_vec();
        let yielded = inline_body(b, old, end, &arguments);
        end.set_operands(b, yielded);

        let ops: Vec<Op> = new.iter().map(|it| it.op()).collect();
        label(schedule, &ops);
        let results = ops[0].results(schedule.ir).to_vec();
        retire(schedule.ir, self.loops[0].op(), &results);
        sweep(schedule.ir, unneeded);
        ops
    }
}
