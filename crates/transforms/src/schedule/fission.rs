//! Cutting the body of a loop in two.

use hashbrown::HashSet;
use plica_analysis::dependence::{Access, ForLoop, Reduction};
use plica_dialect::affine::Role;
use plica_ir::{Builder, DYNAMIC, InsertPoint, Ir, Mapping, Op, Type, Use, Value};

use super::band::Band;
use super::buffer::{Owned, allocate, free, memref_like};
use super::labels::{LABEL, VECTORIZE};
use super::space::{fits, sweep};
use super::{Schedule, Step};

/// How the second half of a body gets what the first defines.
#[derive(Default)]
struct Crossing {
    /// Ops without effects that it repeats, last first.
    repeated: Vec<Op>,
    /// Values that wait in a new buffer, with an element for each round.
    saved: Vec<Value>,
    /// Buffers that gain a dimension for the rounds.
    widened: Vec<Owned>,
}

impl Schedule<'_> {
    /// Makes a loop `i` into `i.0`, with the ops of its body before `cut`, and `i.1` with the rest.
    ///
    /// The second loop repeats the arithmetic that it needs. Other values cross in new buffers, and a
    /// buffer that both halves use gains a dimension for the rounds.
    pub fn fission(&mut self, op: Op, cut: Op) -> Step<[Op; 2]> {
        let looped = self.as_loop(op)?;
        self.require_present(cut)?;
        self.require(op, op.results(self.ir).is_empty(), "the loop carries values")?;
        let statements = looped.statements(self.ir);
        let position = statements.iter().position(|&it| it == cut).filter(|&it| it > 0);
        let reason = "the cut must be directly in the loop, with an op before it";
        let (above, below) =
            statements.split_at(position.ok_or_else(|| self.refusal(cut, reason))?);
        let [early, late] = [above, below].map(|half| Access::all_in(self.ir, half));
        self.require_unguarded(&late, above)?;
        let reductions = self.check_distribution(looped, &early, &late)?;
        let crossing = self.crossing(looped, above, cut)?;
        let needs_buffers = !crossing.saved.is_empty() || !crossing.widened.is_empty();
        let band = self.band(op, op)?;
        if needs_buffers {
            self.require_countable(&band, 0)?;
            self.require(op, band.ranges[0].lower.len() == 1, "the loop has several lower bounds")?;
        }

        self.regroup(reductions.iter().map(|it| it.combine));
        let ir = &mut *self.ir;
        let mut mapping = Mapping::new();
        let second = op.clone_without_regions(ir, InsertPoint::After(op), &mut mapping);
        let counter = looped.counter(ir);
        let (ty, terminator) = (counter.ty(ir), looped.terminator(ir));
        let body = second.region(ir, 0).add_block(ir, [ty]);
        let end = terminator.clone_to(ir, InsertPoint::End(body), &mut mapping);
        for &statement in below {
            statement.move_to(ir, InsertPoint::Before(end));
        }
        for &original in crossing.repeated.iter().rev() {
            let copy = original.clone_to(ir, InsertPoint::Before(cut), &mut mapping);
            copy.remove_attr(ir, LABEL);
            for index in 0..copy.results(ir).len() {
                redirect(ir, original.result(ir, index), copy.result(ir, index), second);
            }
        }
        if needs_buffers {
            self.carry_over(band, second, crossing.saved, crossing.widened);
        }
        let ir = &mut *self.ir;
        redirect(ir, counter, body.argument(ir, 0), second);
        let repeated = crossing.repeated.iter().filter(|it| it.is_live(ir));
        sweep(ir, repeated.flat_map(|it| it.results(ir)).collect());
        for (half, suffix) in [(second, ".1"), (op, ".0")] {
            half.remove_attr(self.ir, VECTORIZE);
            self.set_label(half, self.derived_label(op, suffix));
        }
        Ok([op, second])
    }

    /// Checks that all rounds of the accesses `above` may run before any of those `below`.
    pub(super) fn check_distribution(
        &self,
        looped: ForLoop,
        above: &[Access],
        below: &[Access],
    ) -> Step<Vec<Reduction>> {
        let counter = [looped.counter(self.ir)];
        self.check_order(&[looped.op()], [below, above], [&counter; 2], |a, b| {
            vec![vec![&b[0] - &a[0] - 1]]
        })
    }

    fn crossing(&self, looped: ForLoop, above: &[Op], cut: Op) -> Step<Crossing> {
        let (ir, body) = (&*self.ir, looped.body(self.ir));
        let is_below =
            |user| body.ancestor_of(ir, user).is_some_and(|it| it == cut || cut.is_before(ir, it));
        let mut repeatable = HashSet::new();
        for &op in above {
            let is_at_hand = |value: Value| {
                value
                    .defining_op(ir)
                    .is_none_or(|it| it.block(ir) != Some(body) || repeatable.contains(&it))
            };
            if !op.has_regions(ir) && op.has_no_effects(ir) && op.operands(ir).all(is_at_hand) {
                repeatable.insert(op);
            }
        }
        let (mut crossing, mut needed) = (Crossing::default(), HashSet::new());
        for &op in above.iter().rev() {
            let crosses = |value: &Value| needed.contains(value) || value.users(ir).any(is_below);
            let values: Vec<Value> = op.results(ir).filter(crosses).collect();
            if !values.is_empty() && repeatable.contains(&op) {
                needed.extend(op.operands(ir));
                crossing.repeated.push(op);
                continue;
            }
            for value in values {
                let ty = value.ty(ir);
                if ty.as_memref(ir).is_some() {
                    crossing.widened.push(self.owned(value)?);
                } else {
                    // A value that is loaded again could not be an operand of an affine map.
                    let is_element =
                        ty.is_index() || ty.is_int() || ty.is_float() || ty.as_vector(ir).is_some();
                    let reason = "a result of this op cannot cross the cut in a buffer";
                    self.require(op, is_element && !fits(ir, Role::Dimension, value), reason)?;
                    crossing.saved.push(value);
                }
            }
        }
        Ok(crossing)
    }

    /// Makes the buffers that hold something of each round from the first loop until the `second`.
    fn carry_over(&mut self, mut band: Band, second: Op, saved: Vec<Value>, widened: Vec<Owned>) {
        let (first, is_affine) = (band.loops[0], band.ranges[0].is_affine);
        let rounds = band.rounds(self.ir, 0);
        let (count, round) = (band.count(self.ir, &rounds.end), [rounds.round(&band.counters[0])]);
        let make = |ir: &mut Ir, shape: &[i64], like: Type| {
            let b = &mut Builder::before(ir, first.op());
            let size = count.as_constant().is_none().then(|| band.space.value(b, &count));
            let shape = [&[count.as_constant().unwrap_or(DYNAMIC)], shape].concat();
            let ty = memref_like(b, &shape, like);
            let buffer = allocate(b, ty, size);
            free(&mut b.at(InsertPoint::After(second)), buffer);
            buffer
        };
        let saved: Vec<_> =
            saved.into_iter().map(|it| (it, make(self.ir, &[], it.ty(self.ir)))).collect();
        let wide: Vec<_> =
            widened.iter().map(|it| make(self.ir, &it.shape, it.buffer.ty(self.ir))).collect();
        for (value, buffer) in saved {
            let start =
                InsertPoint::Start(second.region(self.ir, 0).entry(self.ir).expect("a body"));
            let b = &mut Builder::before(self.ir, first.terminator(self.ir));
            band.space.access(b, buffer, &round, Some(value), is_affine);
            let loaded =
                band.space.access(&mut b.at(start), buffer, &round, None, is_affine).result(b, 0);
            redirect(b, value, loaded, second);
        }
        for (owned, buffer) in widened.into_iter().zip(wide) {
            self.move_accesses(&band.space, &owned.accesses, buffer, |old| [&round, old].concat());
            self.discard(owned, buffer.defining_op(self.ir));
        }
    }
}

/// Makes the ops in `scope` use `new` in place of `old`.
fn redirect(ir: &mut Ir, old: Value, new: Value, scope: Op) {
    let uses: Vec<Use> = old.uses(ir).filter(|it| scope.is_proper_ancestor_of(ir, it.op)).collect();
    uses.into_iter().for_each(|it| it.op.set_operand(ir, it.index, new));
}
