//! Variable elimination over the integers, by Pugh's Omega test.
//!
//! `None` stands for an overflow or an exhausted budget throughout.

use super::guess::find_point;
use super::{Budget, Linear, Var};

/// How deep case splits may nest, which bounds the stack.
const MAX_SPLITS: u32 = 48;

/// A conjunction of constraints, none of them lost.
#[derive(Clone, Debug, Default)]
pub(super) struct System {
    pub zero: Vec<Linear>,
    pub nonnegative: Vec<Linear>,
}

fn intact(form: Linear) -> Option<Linear> {
    (!form.is_lost()).then_some(form)
}

impl System {
    /// Whether some integer point satisfies every constraint.
    pub fn has_solution(mut self, budget: &mut Budget, splits: u32) -> Option<bool> {
        let mut may_guess = !self.zero.is_empty();
        loop {
            while !self.zero.is_empty() {
                budget.spend(self.zero.len() + self.nonnegative.len())?;
                if !self.normalize_equalities() {
                    return Some(false);
                }
                self.reduce_equality(&|_| false, &mut Vec::new())?;
            }
            if std::mem::take(&mut may_guess) && self.has_plain_solution(budget)? {
                return Some(true);
            }
            if !self.normalize(budget)? {
                return Some(false);
            }
            if !self.zero.is_empty() {
                continue;
            }
            match self.cheapest(&|_| false) {
                None => return Some(true),
                Some((var, true)) => self.eliminate(var, false, budget)?,
                Some((var, false)) if splits < MAX_SPLITS => {
                    return self.split(var, budget, splits + 1);
                }
                Some(_) => return None,
            }
        }
    }

    /// Whether a quick search finds a point that meets the inequalities.
    pub fn has_plain_solution(&self, budget: &mut Budget) -> Option<bool> {
        budget.spend(1 + self.nonnegative.len())?;
        Some(find_point(&self.nonnegative).is_some())
    }

    /// Decides a system where an integer may not fit between the bounds of `var`.
    fn split(self, var: Var, budget: &mut Budget, splits: u32) -> Option<bool> {
        for dark in [false, true] {
            let mut shadow = self.clone();
            shadow.eliminate(var, dark, budget)?;
            if shadow.has_solution(budget, splits)? == dark {
                return Some(dark);
            }
        }
        // A point outside the dark shadow lies close above one of the lower bounds.
        let steepest = i128::from(self.nonnegative.iter().map(|row| -row.coefficient(var)).max()?);
        for row in self.nonnegative.iter().filter(|row| row.coefficient(var) > 0) {
            let slope = i128::from(row.coefficient(var));
            for distance in 0..=(steepest * slope - steepest - slope).div_euclid(steepest) {
                let mut plane = self.clone();
                plane.zero.push(intact(row - Linear::constant(distance))?);
                if plane.has_solution(budget, splits)? {
                    return Some(true);
                }
            }
        }
        Some(false)
    }

    /// Eliminates the variables that are not kept: all, or if `exact` those that lose nothing.
    pub fn project(
        mut self,
        keep: &dyn Fn(Var) -> bool,
        exact: bool,
        budget: &mut Budget,
    ) -> Option<Self> {
        let mut strides = Vec::new();
        loop {
            if !self.normalize(budget)? {
                return Some(Self { zero: Vec::new(), nonnegative: vec![Linear::constant(-1)] });
            }
            if self.reduce_equality(keep, &mut strides)? {
                continue;
            }
            match self.cheapest(keep) {
                Some((var, lossless)) if lossless || !exact => {
                    self.eliminate(var, false, budget)?
                }
                _ => break,
            }
        }
        self.zero.extend(strides.into_iter().filter(|_| exact));
        Some(self)
    }

    /// Brings rows to lowest terms and merges parallel ones. False on a contradiction.
    fn normalize(&mut self, budget: &mut Budget) -> Option<bool> {
        budget.spend(1 + self.zero.len() + self.nonnegative.len())?;
        for row in &mut self.nonnegative {
            match row.content() {
                0 if row.offset < 0 => return Some(false),
                0 | 1 => {}
                content => *row = row.divide_each(content),
            }
        }
        let rows = &mut self.nonnegative;
        rows.retain(|row| !row.terms.is_empty());
        rows.sort_unstable();
        rows.dedup_by(|looser, tighter| looser.terms == tighter.terms);
        let mut pinned = Vec::new();
        for (index, row) in rows.iter().enumerate().filter(|(_, row)| row.terms[0].1 > 0) {
            let opposite = row.terms.iter().map(|&(var, factor)| (var, -factor));
            if let Ok(other) =
                rows.binary_search_by(|other| other.terms.iter().copied().cmp(opposite.clone()))
            {
                match row.offset.saturating_add(rows[other].offset) {
                    ..0 => return Some(false),
                    0 => {
                        self.zero.push(row.clone());
                        pinned.extend([index, other]);
                    }
                    _ => {}
                }
            }
        }
        pinned.sort_unstable();
        for index in pinned.into_iter().rev() {
            rows.swap_remove(index);
        }
        Some(self.normalize_equalities())
    }

    /// Brings the equalities to lowest terms. False on a contradiction.
    fn normalize_equalities(&mut self) -> bool {
        for row in &mut self.zero {
            match row.content() {
                1 if row.terms[0].1 > 0 => {}
                0 if row.offset == 0 => {}
                content if content == 0 || row.offset % i128::from(content) != 0 => return false,
                content => *row = row.divide_each(content) * row.terms[0].1.signum(),
            }
        }
        self.zero.retain(|row| !row.terms.is_empty());
        true
    }

    fn rows(&mut self) -> impl Iterator<Item = &mut Linear> {
        self.zero.iter_mut().chain(&mut self.nonnegative)
    }

    /// Takes a step towards solving an equality for a variable that is not kept, if there is one.
    ///
    /// An equality that makes a multiple of such a variable depend on kept ones goes to `strides`.
    fn reduce_equality(
        &mut self,
        keep: &dyn Fn(Var) -> bool,
        strides: &mut Vec<Linear>,
    ) -> Option<bool> {
        let pivots = self.zero.iter().enumerate().filter_map(|(index, row)| {
            let free = || row.terms.iter().filter(|term| !keep(term.0));
            let &(var, factor) = free().min_by_key(|term| term.1.abs())?;
            Some((factor.abs(), free().count(), index, var))
        });
        let Some((factor, free, index, var)) = pivots.min() else { return Some(false) };
        if factor == 1 || free == 1 {
            let row = self.zero.swap_remove(index);
            self.cancel(var, &row)?;
            strides.extend((factor > 1).then_some(row));
            return Some(true);
        }
        // One round of Euclid's algorithm on the coefficients, as a change of the variable.
        let row = &self.zero[index];
        let shift = (row * row.coefficient(var).signum()).divide_each(factor) - var;
        for row in self.rows() {
            *row = intact(row.plus(-row.coefficient(var), &shift))?;
        }
        Some(true)
    }

    /// Removes `var` from every row by adding a multiple of `zero`.
    fn cancel(&mut self, var: Var, zero: &Linear) -> Option<()> {
        let pivot = zero.coefficient(var);
        for row in self.rows().filter(|row| row.coefficient(var) != 0) {
            *row = intact(row.combine(pivot.abs(), zero, -pivot.signum() * row.coefficient(var)))?;
        }
        Some(())
    }

    /// The best variable to eliminate from the inequalities, and whether that loses nothing.
    fn cheapest(&self, keep: &dyn Fn(Var) -> bool) -> Option<(Var, bool)> {
        let terms = self.nonnegative.iter().flat_map(|row| row.terms.iter().copied());
        let mut terms: Vec<_> = terms.filter(|term| !keep(term.0)).collect();
        terms.sort_unstable();
        let costs = terms.chunk_by(|a, b| a.0 == b.0).map(|column| {
            let uppers = column.partition_point(|term| term.1 < 0);
            let lossy = column[0].1 < -1 && column[column.len() - 1].1 > 1;
            (lossy, uppers * (column.len() - uppers), column[0].0)
        });
        costs.min().map(|(lossy, _, var)| (var, !lossy))
    }

    /// Pairs each lower bound of `var` with each upper one.
    ///
    /// The `dark` shadow also asks for a gap so wide that an integer must lie in it.
    fn eliminate(&mut self, var: Var, dark: bool, budget: &mut Budget) -> Option<()> {
        let bounds = self.nonnegative.extract_if(.., |row| row.coefficient(var) != 0);
        let (lowers, uppers): (Vec<_>, Vec<_>) = bounds.partition(|row| row.coefficient(var) > 0);
        budget.spend(lowers.len() * uppers.len())?;
        for lower in &lowers {
            for upper in &uppers {
                let (a, b) = (lower.coefficient(var), -upper.coefficient(var));
                let (sum, gap) =
                    (lower.combine(b, upper, a), i128::from(a - 1) * i128::from(b - 1));
                self.nonnegative.push(intact(if dark {
                    sum - Linear::constant(gap)
                } else {
                    sum
                })?);
            }
        }
        Some(())
    }
}
