//! Steps that number the rounds of loops differently and keep their order.

use plica_analysis::dependence::{ForLoop, is_defined_in};
use plica_ir::affine::AffineExpr;
use plica_ir::{InsertPoint, Ir, Mapping, Op, Value};

use super::band::{Band, round_up};
use super::space::{Range, Space, gap, is_valid};
use super::{Schedule, Step};

impl Schedule<'_> {
    /// Makes a loop `j` into `j.0` around `j.1`, which has at most `factor` rounds.
    pub fn split(&mut self, op: Op, factor: u32) -> Step<[Op; 2]> {
        let band = self.band(op, op)?;
        self.require_splittable(&band, 0, factor)?;
        let new = self.split_each(band, &[(op, factor)]);
        Ok([new[0], new[1]])
    }

    /// Splits each loop of `band` by its factor. All outer parts come before the inner ones.
    pub(super) fn split_each(&mut self, mut band: Band, factors: &[(Op, u32)]) -> Vec<Op> {
        let (mut outer, mut inner, mut counters) = (Vec::new(), Vec::new(), Vec::new());
        for (level, &(_, factor)) in factors.iter().enumerate() {
            let (rounds, factor) = (band.rounds(self.ir, level), i64::from(factor));
            let (tile, offset) = (band.space.counter(), band.space.counter());
            let tiles = Range::new(
                rounds.first.iter().map(|it| it.floor_div(factor)).collect(),
                rounds.end.iter().map(|it| round_up(it, &factor.into())).collect(),
                band.ranges[level].is_affine,
            );
            // Only a bound that falls inside a tile has to be tested there.
            let within = |usual: i64, bounds: &[AffineExpr]| {
                let uneven = bounds.iter().filter(|it| !it.is_multiple_of(factor));
                [usual.into()].into_iter().chain(uneven.map(|it| it - &tile * factor)).collect()
            };
            let offsets =
                Range::new(within(0, &rounds.first), within(factor, &rounds.end), tiles.is_affine);
            counters.push(rounds.counter(&tile * factor + &offset));
            outer.push((tile, tiles));
            inner.push((offset, offsets));
        }
        outer.append(&mut inner);
        band.rebuild(self, &outer, &counters, |this, new| {
            for (part, suffix) in new.chunks(factors.len()).zip([".0", ".1"]) {
                for (&new, &(old, _)) in part.iter().zip(factors) {
                    this.inherit(old, new, this.derived_label(old, suffix));
                }
            }
        })
    }

    pub(super) fn require_splittable(&self, band: &Band, level: usize, factor: u32) -> Step {
        let reason = "the factor must be positive and below 2^31";
        self.require(band.loops[level].op(), (1..1 << 31).contains(&factor), reason)?;
        self.require_countable(band, level)
    }

    /// Makes a loop `i` and the loop `j` directly in it into one loop `i.j`.
    pub fn merge(&mut self, outer: Op, inner: Op) -> Step<Op> {
        let mut band = self.band(outer, inner)?;
        self.require(inner, band.loops.len() == 2, "this loop is not directly in the other")?;
        let is_affine = band.ranges[0].is_affine;
        self.require(
            inner,
            band.ranges[1].is_affine == is_affine,
            "the loops are of two dialects",
        )?;
        for level in 0..2 {
            self.require_countable(&band, level)?;
            let has_one_start = band.ranges[level].lower.len() == 1;
            self.require(
                band.loops[level].op(),
                has_one_start,
                "the loop has several lower bounds",
            )?;
        }
        let is_symbolic =
            |range: &Range| !is_affine || range.exprs().all(AffineExpr::is_symbolic_or_constant);
        let is_fixed = band.is_invariant(1) && is_symbolic(&band.ranges[1]);
        self.require(inner, is_fixed, "the bounds of the inner loop depend on a counter")?;
        let known = band.ranges[0].trip_count().zip(band.ranges[1].trip_count());
        let fits = known.is_none_or(|(a, b)| a.checked_mul(b).is_some_and(|it| it < 1 << 61));
        self.require(outer, fits, "counting the rounds could overflow")?;

        let (rows, columns) = (band.rounds(self.ir, 0), band.rounds(self.ir, 1));
        let width = band.count(self.ir, &columns.end);
        let heights = match is_symbolic(&band.ranges[0]) {
            true => vec![band.count(self.ir, &rows.end)],
            false => rows.end.clone(),
        };
        let range =
            Range::new(vec![0.into()], heights.iter().map(|it| it * &width).collect(), is_affine);
        // With no columns the body never runs, but it must still be valid.
        let width = if width.as_constant() == Some(0) { 1.into() } else { width };
        let round = band.space.counter();
        let counters =
            [rows.counter(round.floor_div(&width)), columns.counter(round.modulo(&width))];
        let new = band.rebuild(self, &[(round, range)], &counters, |this, new| {
            this.inherit(outer, new[0], this.joined_label(outer, inner));
        });
        Ok(new[0])
    }

    /// Cuts a loop `i` where a loop in it stops having its full, constant length. In the rounds of
    /// `i.0` that loop has one bound fewer. The rest is `i.1`, where labels gain `.tail`.
    pub fn separate_tail(&mut self, op: Op) -> Step<[Op; 2]> {
        let mut band = self.band(op, op)?;
        self.require_countable(&band, 0)?;
        let Range { lower, upper, step, is_affine } = band.ranges[0].clone();
        self.require(op, step.as_constant() == Some(1), "the step is not 1")?;
        let (counter, mut cut, mut shortened) = (band.counters[0].clone(), None, Vec::new());
        for inner in op.walk(self.ir).skip(1).filter_map(|it| ForLoop::of(self.ir, it)) {
            let Some((position, own)) =
                self.end_of_full_rounds(&mut band.space, op, &counter, inner)
            else {
                continue;
            };
            if gap(cut.get_or_insert_with(|| own.clone()), &own) == Some(0) {
                shortened.push((inner.op(), position));
            }
        }
        let cut =
            cut.ok_or_else(|| self.refusal(op, "no loop in this one is cut short by its counter"))?;
        let fits = !is_affine || is_valid(self.ir, &band.space.applied(std::slice::from_ref(&cut)));
        self.require(op, fits, "the place of the cut is no valid affine bound")?;
        for &(inner, _) in &shortened {
            self.band(inner, inner)?;
        }

        let tail = op.clone_to(self.ir, InsertPoint::After(op), &mut Mapping::new());
        self.relabel(tail, ".tail");
        let (results, carried_on) = (op.results(self.ir).to_vec(), tail.results(self.ir).to_vec());
        op.replace_uses(self.ir, carried_on);
        set_inits(self.ir, tail, &results);
        let with_cut = |bounds: &[AffineExpr]| [bounds, std::slice::from_ref(&cut)].concat();
        let [head_name, tail_name] = [".0", ".1"].map(|suffix| self.derived_label(op, suffix));

        // The bounds of the tail are in the space of the head, so its band borrows that.
        let mut tail_band = self.band(tail, tail)?;
        tail_band.space = band.space.clone();
        let tail = self.with_range(
            tail_band,
            Range::new(with_cut(&lower), upper.clone(), is_affine),
            tail_name,
        );
        let head = self.with_range(band, Range::new(lower, with_cut(&upper), is_affine), head_name);
        for (inner, position) in shortened {
            let band = self.band(inner, inner)?;
            let mut range = band.ranges[0].clone();
            range.upper.remove(position);
            self.with_range(band, range, self.derived_label(inner, ""));
        }
        Ok([head, tail])
    }

    /// Finds an upper bound of `inner` that falls as `counter` rises. Returns its position, and the
    /// first value of the counter at which it is below the constant bound.
    fn end_of_full_rounds(
        &self,
        space: &mut Space,
        outer: Op,
        counter: &AffineExpr,
        inner: ForLoop,
    ) -> Option<(usize, AffineExpr)> {
        let upper = space.range(self.ir, inner, &|_| false)?.upper;
        let full = upper.iter().find_map(AffineExpr::as_constant)?;
        upper.iter().enumerate().find_map(|(position, bound)| {
            let at = |value: i64| {
                let replace = |it| {
                    if Some(it) == counter.as_variable() {
                        value.into()
                    } else {
                        AffineExpr::from(it)
                    }
                };
                bound.substitute(replace)
            };
            let (start, slope) = (at(0), gap(&at(0), &at(1)).filter(|&slope| slope > 0)?);
            let is_linear = gap(bound, &(&start - counter * slope)) == Some(0);
            let is_fixed = !space.uses(&start, |it| is_defined_in(self.ir, outer, it));
            (is_linear && is_fixed).then(|| (position, (start - full).floor_div(slope) + 1))
        })
    }

    /// Gives the one loop of `band` another range.
    fn with_range(&mut self, mut band: Band, range: Range, name: Option<String>) -> Op {
        let (old, counter) = (band.loops[0].op(), band.space.counter());
        let levels = [(counter.clone(), range)];
        band.rebuild(self, &levels, &[counter], |this, new| this.inherit(old, new[0], name))[0]
    }
}

/// Sets what the carried values of a loop start as. Both dialects list those last.
pub fn set_inits(ir: &mut Ir, op: Op, inits: &[Value]) {
    let first = op.operands(ir).len() - inits.len();
    for (index, &value) in inits.iter().enumerate() {
        op.set_operand(ir, first + index, value);
    }
}
