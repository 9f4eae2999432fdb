//! Steps that run the rounds of a nest in another order.

use plica_analysis::dependence::{Access, Case};
use plica_analysis::sets::{Budget, Linear, Set, Var};
use plica_ir::affine::{AffineExpr, AffineMap, Column, Flattener, Variable};
use plica_ir::{Op, Value};

use super::band::Band;
use super::space::{Range, mentions};
use super::{Schedule, Step};

/// The most loops that one step reorders.
pub const MOST_LEVELS: usize = 24;

/// The cases in which `a` comes before `b` in the order of a dictionary.
fn precedes(a: &[Linear], b: &[Linear]) -> Vec<Case> {
    let case = |level: usize| {
        let equal = (0..level).flat_map(|it| [&a[it] - &b[it], &b[it] - &a[it]]);
        equal.chain([&b[level] - &a[level] - 1]).collect()
    };
    (0..a.len()).map(case).collect()
}

impl Schedule<'_> {
    /// Puts loops of one perfect nest in the given order, outermost first, and returns them so.
    /// A loop between them that is not named keeps its depth.
    pub fn reorder(&mut self, order: &[Op]) -> Step<Vec<Op>> {
        let band = self.band_of(order)?;
        let level_of = |op: &Op| band.loops.iter().position(|it| it.op() == *op);
        let named: Vec<usize> = order.iter().filter_map(level_of).collect();
        let mut places = named.clone();
        places.sort_unstable();
        let mut sources: Vec<usize> = (0..band.loops.len()).collect();
        places.iter().zip(named).for_each(|(&place, level)| sources[place] = level);

        let permuted =
            |old: &[Linear]| sources.iter().map(|&it| old[it].clone()).collect::<Vec<_>>();
        let combines = self.check_band(&band, |a, b| precedes(&permuted(b), &permuted(a)))?;
        let new = self.permute_levels(band, &sources)?;
        self.regroup(combines);
        Ok(places.into_iter().map(|place| new[place]).collect())
    }

    /// Splits each loop of a perfect nest by its size, and puts all outer parts before the inner
    /// ones. Returns the loops, outermost first.
    pub fn tile(&mut self, loops: &[(Op, u32)]) -> Step<Vec<Op>> {
        let ops: Vec<Op> = loops.iter().map(|it| it.0).collect();
        let band = self.band_of(&ops)?;
        let is_whole = band.loops.iter().map(|it| it.op()).eq(ops.iter().copied());
        self.require(ops[0], is_whole, "each loop must be directly in the one before it")?;
        for (level, &(op, size)) in loops.iter().enumerate() {
            self.require_splittable(&band, level, size)?;
            self.require(op, band.is_invariant(level), "the bounds depend on an outer counter")?;
        }
        // Any two rounds may end up in either order, unless one is ahead in every loop.
        let combines =
            self.check_band(&band, |a, b| a.iter().zip(b).map(|(a, b)| vec![a - b - 1]).collect())?;

        self.regroup(combines);
        Ok(self.split_each(band, loops))
    }

    /// Runs a perfect nest in the order of the results of `map`, whose dimensions are the counters.
    /// The map must be linear with an integer inverse, as a skew or a reversal is. Each new loop
    /// has the label of the old one at its depth.
    pub fn permute(&mut self, loops: &[Op], map: &AffineMap) -> Step<Vec<Op>> {
        let band = self.band_of(loops)?;
        let is_whole = band.loops.iter().map(|it| it.op()).eq(loops.iter().copied());
        self.require(loops[0], is_whole, "each loop must be directly in the one before it")?;
        let reason = "the map must be linear, with a dimension and a result for each loop, and have an integer inverse";
        let matrices = matrix(map, loops.len()).and_then(|it| Some((inverse(&it)?, it)));
        let (inverse, matrix) = matrices.ok_or_else(|| self.refusal(loops[0], reason))?;
        let combines =
            self.check_band(&band, |a, b| precedes(&product(&matrix, b), &product(&matrix, a)))?;
        let new = self.change_basis(band, &inverse, loops)?;
        self.regroup(combines);
        Ok(new)
    }

    /// The nest from the outermost of `loops` to the innermost.
    fn band_of(&self, loops: &[Op]) -> Step<Band> {
        self.require(self.root, !loops.is_empty(), "the step needs a loop")?;
        loops.iter().try_for_each(|&op| self.as_loop(op).map(drop))?;
        let mut sorted = loops.to_vec();
        sorted.sort_by_cached_key(|op| op.ancestors(self.ir).count());
        for pair in sorted.windows(2) {
            let is_nested = pair[0].is_proper_ancestor_of(self.ir, pair[1]);
            self.require(pair[1], is_nested, "the loops must be different, and in one another")?;
        }
        let band = self.band(sorted[0], sorted[sorted.len() - 1])?;
        self.require(sorted[0], band.loops.len() <= MOST_LEVELS, "the nest is too deep")?;
        Ok(band)
    }

    /// Checks a new order, in which a round runs after a later one in the cases of `overtaken`.
    /// Returns the ops that combine the reductions whose order changes.
    fn check_band(
        &self,
        band: &Band,
        overtaken: impl Fn(&[Linear], &[Linear]) -> Vec<Case>,
    ) -> Step<Vec<Op>> {
        let (outer, innermost) = (band.loops[0].op(), band.loops[band.loops.len() - 1]);
        let carried = self.carried_reductions(innermost)?;
        let accesses = Access::all_in(self.ir, &[innermost.op()]);
        let counters: Vec<Value> = band.loops.iter().map(|it| it.counter(self.ir)).collect();
        let stored = self.check_order(&[outer], [&accesses; 2], [&counters; 2], |a, b| {
            let (before, after) = (precedes(a, b), overtaken(a, b));
            before.iter().flat_map(|x| after.iter().map(move |y| [&x[..], y].concat())).collect()
        })?;
        Ok(carried.iter().map(|it| it.combine).chain(stored.iter().map(|it| it.combine)).collect())
    }

    /// Rebuilds `band` so that the loop at each depth is the one that was at `sources[depth]`.
    fn permute_levels(&mut self, band: Band, sources: &[usize]) -> Step<Vec<Op>> {
        let old: Vec<Op> = sources.iter().map(|&it| band.loops[it].op()).collect();
        let keeps_bounds = sources.iter().enumerate().all(|(depth, &level)| {
            !sources[depth..]
                .iter()
                .any(|&inner| band.ranges[level].mentions(&band.counters[inner]))
        });
        if !keeps_bounds {
            let row = |level| sources.iter().map(|&it| i64::from(it == level)).collect();
            return self.change_basis(band, &(0..sources.len()).map(row).collect::<Vec<_>>(), &old);
        }
        let level = |&it: &usize| (band.counters[it].clone(), band.ranges[it].clone());
        let (levels, counters): (Vec<_>, _) =
            (sources.iter().map(level).collect(), band.counters.clone());
        Ok(band.rebuild(self, &levels, &counters, |this, new| this.inherit_each(&old, new)))
    }

    fn inherit_each(&mut self, old: &[Op], new: &[Op]) {
        for (&old, &new) in old.iter().zip(new) {
            self.inherit(old, new, self.derived_label(old, ""));
        }
    }

    /// Rebuilds `band` with new counters, from which `inverse` gives the old ones.
    fn change_basis(
        &mut self,
        mut band: Band,
        inverse: &[Vec<i64>],
        named_after: &[Op],
    ) -> Step<Vec<Op>> {
        for (level, range) in band.ranges.iter().enumerate() {
            self.require_countable(&band, level)?;
            let fits =
                range.step.as_constant() == Some(1) && range.is_affine == band.ranges[0].is_affine;
            let reason = "new bounds can only be found for loops of one dialect with a step of 1";
            self.require(band.loops[level].op(), fits, reason)?;
        }
        let new: Vec<AffineExpr> = band.loops.iter().map(|_| band.space.counter()).collect();
        let reason = "the bounds are not linear in the counters, or the nest never runs";
        let ranges =
            scan(&band, inverse, &new).ok_or_else(|| self.refusal(band.loops[0].op(), reason))?;
        let old = |row: &Vec<i64>| row.iter().zip(&new).map(|(&factor, it)| it * factor).sum();
        let counters: Vec<AffineExpr> = inverse.iter().map(old).collect();
        let levels: Vec<_> = new.into_iter().zip(ranges).collect();
        Ok(band.rebuild(self, &levels, &counters, |this, new| this.inherit_each(named_after, new)))
    }
}

/// Ranges in which the `new` counters visit just the points of `band`.
///
/// Each old bound becomes a bound of the innermost new counter that it involves. The shadows of the
/// nest add those that the outer counters need.
fn scan(band: &Band, inverse: &[Vec<i64>], new: &[AffineExpr]) -> Option<Vec<Range>> {
    let variables: Vec<Linear> = (0..new.len() as u32).map(|it| Var(it).into()).collect();
    let old = product(inverse, &variables);
    // What each variable stands for: the new counters, then the parts of bounds that use no counter.
    let mut meanings = new.to_vec();
    let mut linear = |expr: &AffineExpr| {
        let mut flattener = Flattener::default();
        let flat = flattener.flatten(expr)?;
        flat.terms.iter().try_fold(Linear::from(flat.constant), |sum, &(column, factor)| {
            let part = match column {
                Column::Input(variable) => variable.into(),
                Column::Local(index) => flattener.locals()[index as usize].expr.clone(),
            };
            if let Some(level) = band.counters.iter().position(|it| *it == part) {
                return Some(sum.plus(factor, &old[level]));
            }
            (!band.counters.iter().any(|it| mentions([&part], it))).then_some(())?;
            let index = meanings.iter().position(|it| *it == part).unwrap_or_else(|| {
                meanings.push(part);
                meanings.len() - 1
            });
            Some(sum.plus(factor, &Var(index as u32).into()))
        })
    };
    let mut rows = Vec::new();
    for (range, counter) in band.ranges.iter().zip(&old) {
        for bound in &range.lower {
            rows.push(counter - linear(bound)?);
        }
        for bound in &range.upper {
            rows.push(linear(bound)? - counter - 1);
        }
    }
    (!rows.iter().any(Linear::is_lost)).then_some(())?;
    let mut points = Set::default();
    rows.iter().for_each(|row| points.require_nonnegative(row.clone()));

    let range = |level: usize| {
        let is_visible = |it: Var| it.0 as usize <= level || it.0 as usize >= new.len();
        let shadow = points.shadow(is_visible, &mut Budget::default())?;
        let equalities = shadow.equalities().iter().flat_map(|it| [it.clone(), -it]);
        let (mut lower, mut upper, own) = (Vec::new(), Vec::new(), Var(level as u32));
        for row in rows.iter().chain(shadow.inequalities()).cloned().chain(equalities) {
            let factor = row.coefficient(own);
            if factor != 0 && row.terms().iter().all(|term| is_visible(term.0)) {
                let others = row.terms().iter().filter(|term| term.0 != own);
                let rest: AffineExpr =
                    others.map(|term| &meanings[term.0.0 as usize] * term.1).sum();
                let rest = rest + i64::try_from(row.offset()).ok()?;
                match factor > 0 {
                    true => lower.push((-rest).ceil_div(factor)),
                    false => upper.push(rest.floor_div(-factor) + 1),
                }
            }
        }
        (!lower.is_empty() && !upper.is_empty())
            .then(|| Range::new(lower, upper, band.ranges[0].is_affine))
    };
    (0..new.len()).map(range).collect()
}

fn product(matrix: &[Vec<i64>], column: &[Linear]) -> Vec<Linear> {
    let entry = |row: &Vec<i64>| {
        row.iter().zip(column).fold(Linear::default(), |sum, (&factor, it)| sum.plus(factor, it))
    };
    matrix.iter().map(entry).collect()
}

/// The coefficients of a square linear map. Constant terms do not affect the order, and are dropped.
fn matrix(map: &AffineMap, size: usize) -> Option<Vec<Vec<i64>>> {
    (map.dims() as usize == size && map.results().len() == size).then_some(())?;
    let row = |expr| {
        let mut row = vec![0; size];
        for (column, factor) in Flattener::default().flatten(expr)?.terms {
            let Column::Input(Variable::Dim(position)) = column else { return None };
            *row.get_mut(position as usize)? = i64::from(i16::try_from(factor).ok()?);
        }
        Some(row)
    };
    map.results().iter().map(row).collect()
}

/// The inverse of a square matrix, if its entries are small integers.
fn inverse(matrix: &[Vec<i64>]) -> Option<Vec<Vec<i64>>> {
    let size = matrix.len();
    let augmented = |(index, row): (usize, &Vec<i64>)| {
        row.iter().copied().chain((0..size).map(|it| i64::from(it == index))).collect()
    };
    let mut rows: Vec<Vec<i64>> = matrix.iter().enumerate().map(augmented).collect();
    let subtract = |rows: &mut [Vec<i64>], from: usize, factor: i64, other: usize| {
        let [row, other] = rows.get_disjoint_mut([from, other]).ok()?;
        for (entry, &other) in row.iter_mut().zip(&*other) {
            *entry = i16::try_from(*entry - factor * other).ok()?.into();
        }
        Some(())
    };
    for pivot in 0..size {
        // Euclid's algorithm leaves the column's greatest common divisor in the pivot.
        for other in pivot + 1..size {
            while rows[other][pivot] != 0 {
                let quotient = rows[pivot][pivot] / rows[other][pivot];
                subtract(&mut rows, pivot, quotient, other)?;
                rows.swap(pivot, other);
            }
        }
        let sign = Some(rows[pivot][pivot]).filter(|it| it.abs() == 1)?;
        rows[pivot].iter_mut().for_each(|it| *it *= sign);
        for other in 0..pivot {
            let factor = rows[other][pivot];
            subtract(&mut rows, other, factor, pivot)?;
        }
    }
    Some(rows.into_iter().map(|row| row[size..].to_vec()).collect())
}
