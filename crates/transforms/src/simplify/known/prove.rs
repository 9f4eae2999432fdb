//! Proofs about forms: by ranges, then by one fact, and only then by an integer set.

use plica_analysis::sets::{Budget, Linear, Set, Var};
use plica_ir::Type;
use smallvec::SmallVec;

use super::{INDEX_MAX, Known, Range};

// These keep the cost of a proof independent of the size of the function.
const MOST_UNKNOWNS: usize = 12;
const MOST_ROWS_EACH: usize = 6;
const MOST_SPLITS: usize = 3;
const BUDGET: Budget = Budget(2_000);

/// The signed range of a scalar integer type of up to 64 bits, or of the widest `index`.
pub fn range_of(ty: Type) -> Option<Range> {
    let width = ty.int_or_index_width().filter(|width| (1..=64).contains(width))?;
    Some((-1 << (width - 1), (1 << (width - 1)) - 1))
}

impl Known {
    /// Bounds on `form` from the ranges of its unknowns, unless they are huge.
    pub fn range(&self, form: &Linear) -> Option<Range> {
        let (mut low, mut high) = (form.offset(), form.offset());
        for &(var, factor) in form.terms() {
            let (range, factor) = (self.unknown(var).range, i128::from(factor));
            let (a, b) = (range.0.checked_mul(factor)?, range.1.checked_mul(factor)?);
            (low, high) = (low.checked_add(a.min(b))?, high.checked_add(a.max(b))?);
        }
        (!form.is_lost() && low > -1 << 100 && high < 1 << 100).then_some((low, high))
    }

    /// Whether `form >= 0` is certain.
    pub fn proves(&self, form: &Linear) -> bool {
        let is_plain = |form: &Linear| self.range(form).is_some_and(|range| range.0 >= 0);
        if is_plain(form) {
            return true;
        }
        let unknowns = || form.terms().iter().map(|term| self.unknown(term.0));
        if unknowns().all(|it| {
            it.rows.is_empty() && it.definition.is_empty() && it.choices.is_empty() && !it.is_index
        }) {
            return false;
        }
        let mut rows = form.terms().iter().flat_map(|term| self.rows_on(term.0));
        if rows.any(|row| is_plain(&(form - row))) {
            return true;
        }
        let (mut set, splits) = self.surroundings(form);
        set.require_lt(form, 0);
        self.is_impossible(&set, &splits, &mut BUDGET.clone())
    }

    /// Whether `form` is certain not to be zero.
    pub fn proves_nonzero(&self, form: &Linear) -> bool {
        let misses_zero = form.content() > 1 && form.offset() % i128::from(form.content()) != 0;
        misses_zero || self.proves(&(form - 1)) || self.proves(&(-form - 1))
    }

    /// Whether `form` is certainly a signed value of `ty`.
    pub fn fits(&self, form: &Linear, ty: Type) -> bool {
        let Some((_, high)) = range_of(ty) else { return false };
        let least_high = if ty.is_index() { i32::MAX.into() } else { high };
        if self.range(form).is_some_and(|range| range.0 >= -least_high - 1 && range.1 <= least_high)
        {
            return true;
        }
        // Nothing can be added to a number that may be anything.
        let is_free = |&(var, _): &(Var, i64)| {
            let unknown = self.unknown(var);
            unknown.rows.is_empty()
                && unknown.definition.is_empty()
                && unknown.range == (-high - 1, high)
        };
        let is_single = form.offset() == 0 && matches!(form.terms(), [(_, 1)]);
        let high = if ty.is_index() { INDEX_MAX.into() } else { Linear::constant(high) };
        (is_single || !form.terms().iter().any(is_free))
            && self.proves(&(&high - form))
            && self.proves(&(high + form + 1))
    }

    fn rows_on(&self, var: Var) -> impl Iterator<Item = &Linear> {
        let unknown = self.unknown(var);
        let latest = unknown.rows.iter().rev().take(MOST_ROWS_EACH);
        latest.map(|&row| &self.rows[row]).chain(&unknown.definition)
    }

    /// What is known about the unknowns nearest to `goal`, and those of them that have choices.
    fn surroundings(&self, goal: &Linear) -> (Set, SmallVec<[Var; MOST_SPLITS]>) {
        let (mut set, mut splits) = (Set::default(), SmallVec::new());
        let mut vars: SmallVec<[Var; 16]> = goal.terms().iter().map(|term| term.0).collect();
        let mut next = 0;
        while let Some(&var) = vars.get(next).filter(|_| next < MOST_UNKNOWNS) {
            next += 1;
            let unknown = self.unknown(var);
            set.require_le(Linear::constant(unknown.range.0), var);
            set.require_le(var, Linear::constant(unknown.range.1));
            if unknown.is_index && goal.coefficient(INDEX_MAX) != 0 {
                set.require_le(var, INDEX_MAX);
                set.require_le(-Linear::from(INDEX_MAX) - 1, var);
            }
            self.rows_on(var).for_each(|row| set.require_nonnegative(row.clone()));
            splits
                .extend((!unknown.choices.is_empty() && splits.len() < MOST_SPLITS).then_some(var));
            for &(other, _) in self.rows_on(var).chain(&unknown.choices).flat_map(Linear::terms) {
                vars.extend((!vars.contains(&other)).then_some(other));
            }
        }
        (set, splits)
    }

    fn is_impossible(&self, set: &Set, splits: &[Var], budget: &mut Budget) -> bool {
        match (set.is_empty(budget), splits) {
            (Some(false), [var, rest @ ..]) => self.unknown(*var).choices.iter().all(|choice| {
                let mut case = set.clone();
                case.require_eq(*var, choice);
                self.is_impossible(&case, rest, budget)
            }),
            (is_empty, _) => is_empty == Some(true),
        }
    }
}
