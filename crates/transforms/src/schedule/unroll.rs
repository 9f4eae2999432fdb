//! Steps that repeat the body of a loop.

use plica_analysis::dependence::{Access, ForLoop};
use plica_dialect::arith::{constant_int, int_value};
use plica_ir::affine::AffineExpr;
use plica_ir::{AttrValue, Builder, InsertPoint, Mapping, Op, Unit, Value};

use super::labels::UNROLL;
use super::space::{Range, retire, sweep};
use super::split::set_inits;
use super::{Schedule, Step};

/// The most ops that one step makes by copying.
pub const MOST_COPIES: u64 = 1 << 20;

impl Schedule<'_> {
    /// Replaces a loop with a constant number of rounds by a copy of its body for each. Labels in
    /// the copies gain `#0`, `#1` and so on.
    pub fn unroll(&mut self, op: Op) -> Step {
        let looped = self.as_loop(op)?;
        let counters = self.each_counter(looped)?;
        let mut carried: Vec<Value> = looped.inits(self.ir).collect();
        for (round, &counter) in counters.iter().enumerate() {
            carried = self.copy_body(looped, op, counter, &carried, round);
        }
        retire(self.ir, op, &carried);
        sweep(self.ir, counters);
        Ok(())
    }

    /// Makes each round of a loop `j` do the work of `factor`. Returns that loop, and a loop
    /// `j.tail` if rounds may be left over.
    pub fn unroll_by(&mut self, op: Op, factor: u32) -> Step<(Op, Option<Op>)> {
        let mut band = self.band(op, op)?;
        self.require_splittable(&band, 0, factor)?;
        let (looped, range) = (band.loops[0], band.ranges[0].clone());
        self.require(op, range.exprs().count() == 3, "the loop has several lower or upper bounds")?;
        self.require_room(op, factor.into())?;
        let (rounds, factor) = (band.rounds(self.ir, 0), i64::from(factor));
        let (count, group) = (&rounds.end[0], band.space.counter());
        let groups = Range::new(vec![0.into()], vec![count.floor_div(factor)], range.is_affine);
        let b = &mut band.builder(self.ir);
        let inits = looped.inits(b).to_vec();
        let main = band.space.nest(b, &[(group.clone(), groups)], &inits)[0];
        let (end, mut carried) = (main.terminator(b), main.carried(b).collect::<Vec<_>>());
        for copy in 0..factor {
            let counter = rounds.counter(&group * factor + copy);
            let counter = band.space.value(&mut Builder::before(self.ir, end), &counter);
            carried = self.copy_body(looped, end, counter, &carried, copy as usize);
            if !carried.contains(&counter) {
                sweep(self.ir, vec![counter]);
            }
        }
        end.set_operands(self.ir, carried);
        self.inherit(op, main.op(), self.derived_label(op, ""));

        let results = main.op().results(self.ir).to_vec();
        if count.is_multiple_of(factor) {
            retire(self.ir, op, &results);
            return Ok((main.op(), None));
        }
        set_inits(self.ir, op, &results);
        let round = band.space.counter();
        let rest = Range::new(
            vec![0.into(), count.floor_div(factor) * factor],
            vec![count.clone()],
            range.is_affine,
        );
        let tail =
            band.rebuild(self, &[(round.clone(), rest)], &[rounds.counter(round)], |this, new| {
                this.inherit(op, new[0], this.derived_label(op, ".tail"));
            });
        Ok((main.op(), Some(tail[0])))
    }

    /// Gives a loop the attribute `unroll`, for a later compiler to act on.
    pub fn mark_unroll(&mut self, op: Op) -> Step {
        self.as_loop(op)?;
        op.set_attr(self.ir, UNROLL, Unit.to_attr(self.ir));
        Ok(())
    }

    /// Unrolls a loop so that all copies of each op of its body come before those of the next.
    pub fn blend(&mut self, op: Op) -> Step {
        let looped = self.as_loop(op)?;
        self.require(op, op.results(self.ir).is_empty(), "the loop carries values")?;
        let (statements, counter) = (looped.statements(self.ir), looped.counter(self.ir));
        let (mut above, mut reductions) = (Vec::new(), Vec::new());
        for (position, &statement) in statements.iter().enumerate() {
            let own = Access::all_in(self.ir, &[statement]);
            self.require_unguarded(&own, &statements[..position])?;
            reductions.extend(self.check_distribution(looped, &above, &own)?);
            above.extend(own);
        }
        let counters = self.each_counter(looped)?;
        self.regroup(reductions.iter().map(|it| it.combine));
        let mut mappings: Vec<Mapping> =
            counters.iter().map(|&it| Mapping::from_iter([(counter, it)])).collect();
        for statement in statements {
            for (round, mapping) in mappings.iter_mut().enumerate() {
                let copy = statement.clone_to(self.ir, InsertPoint::Before(op), mapping);
                self.relabel(copy, &format!("#{round}"));
            }
        }
        retire(self.ir, op, &[]);
        sweep(self.ir, counters);
        Ok(())
    }

    fn require_room(&self, op: Op, copies: u64) -> Step {
        let fits = copies.saturating_mul(op.walk(self.ir).count() as u64) <= MOST_COPIES;
        self.require(op, fits, format_args!("unrolling would make more than {MOST_COPIES} ops"))
    }

    /// Computes the counter of each round before the loop, or refuses without any change.
    fn each_counter(&mut self, looped: ForLoop) -> Step<Vec<Value>> {
        let (op, ty) = (looped.op(), looped.counter(self.ir).ty(self.ir));
        let band = self.band(op, op)?;
        let range = &band.ranges[0];
        let (start, step) = match looped {
            ForLoop::Scf(it) if !ty.is_index() => (
                int_value(self.ir, it.lower(self.ir)).map(AffineExpr::from),
                int_value(self.ir, it.step(self.ir)),
            ),
            _ => (
                range.lower.first().filter(|_| range.lower.len() == 1).cloned(),
                range.step.as_constant(),
            ),
        };
        let trips = looped.trip_count(self.ir).or_else(|| range.trip_count());
        let (Some(start), Some(step @ 1..), Some(trips)) = (start, step, trips) else {
            return Err(self.refusal(op, "the number of rounds is not a constant"));
        };
        self.require_room(op, trips)?;
        let b = &mut Builder::before(self.ir, op);
        let counter = |round: u64| {
            // The counter itself fits, so wrapping on the way to it does no harm.
            let offset = round.cast_signed().wrapping_mul(step);
            match start.as_constant() {
                Some(start) => constant_int(b, ty, start.wrapping_add(offset)),
                None => band.space.value(b, &(&start + offset)),
            }
        };
        Ok((0..trips).map(counter).collect())
    }

    /// Copies one round to before `place`, and returns what it yields.
    fn copy_body(
        &mut self,
        looped: ForLoop,
        place: Op,
        counter: Value,
        carried: &[Value],
        round: usize,
    ) -> Vec<Value> {
        let arguments = looped.body(self.ir).arguments(self.ir);
        let mut mapping: Mapping =
            arguments.zip([counter].into_iter().chain(carried.iter().copied())).collect();
        let suffix = format!("#{round}");
        for statement in looped.statements(self.ir) {
            let copy = statement.clone_to(self.ir, InsertPoint::Before(place), &mut mapping);
            self.relabel(copy, &suffix);
        }
        looped.terminator(self.ir).operands(self.ir).map(|it| mapping.value(it)).collect()
    }
}
