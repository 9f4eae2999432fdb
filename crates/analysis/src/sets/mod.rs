//! Exact sets of integer points, described by linear constraints.
//!
//! A symbol is a variable like any other, and a quotient or remainder by a constant is one more
//! variable with two constraints. Every question takes a [`Budget`]. The answer is `None` when that
//! runs out or a number grows too large, and is otherwise exact over the integers.
//!
//! ```
//! use plica_analysis::sets::{Budget, Linear, Set};
//!
//! let mut set = Set::default();
//! let i = Linear::from(set.var());
//! set.require_le(0, &i);
//! set.require_lt(&i, 10);
//! let remainder = set.modulo(&i, 4);
//! set.require_eq(remainder, 3);
//! assert_eq!(set.is_empty(&mut Budget::default()), Some(false));
//! assert_eq!(set.maximum(&i, &mut Budget::default()), Some(7));
//! ```

mod guess;
mod linear;
mod omega;
#[cfg(test)]
mod tests;

pub use linear::{Linear, Var};
use omega::System;

/// How much work questions may still take, counted in constraints that are visited or made.
#[derive(Clone, Debug)]
pub struct Budget(pub u64);

impl Default for Budget {
    /// Some milliseconds.
    fn default() -> Self {
        Self(100_000)
    }
}

impl Budget {
    fn spend(&mut self, work: usize) -> Option<()> {
        let left = self.0.checked_sub(work as u64);
        self.0 = left.unwrap_or(0);
        left.map(drop)
    }
}

/// The integer points that satisfy all of some linear constraints.
#[derive(Clone, Debug, Default)]
pub struct Set {
    system: System,
    /// One more than the highest variable in use.
    vars: u32,
    /// A constraint was lost to overflow, so `system` may hold too many points.
    loose: bool,
}

impl Set {
    /// All points over `Var(0)` to `Var(count - 1)`, which [`var`](Self::var) will not hand out.
    pub fn with_vars(count: u32) -> Self {
        Self { vars: count, ..Self::default() }
    }

    /// A variable that is not in use yet.
    pub fn var(&mut self) -> Var {
        self.vars += 1;
        Var(self.vars - 1)
    }

    /// The forms that must be zero.
    pub fn equalities(&self) -> &[Linear] {
        &self.system.zero
    }

    /// The forms that must not be negative.
    pub fn inequalities(&self) -> &[Linear] {
        &self.system.nonnegative
    }

    fn reserve(&mut self, form: &Linear) {
        self.vars = self.vars.max(form.terms().last().map_or(0, |term| term.0.0 + 1));
    }

    fn admit(&mut self, form: Linear) -> Option<Linear> {
        self.reserve(&form);
        self.loose |= form.is_lost();
        (!form.is_lost()).then_some(form)
    }

    /// Keeps the points where `form >= 0`.
    pub fn require_nonnegative(&mut self, form: Linear) {
        let form = self.admit(form);
        self.system.nonnegative.extend(form);
    }

    /// Keeps the points where `a == b`.
    pub fn require_eq(&mut self, a: impl Into<Linear>, b: impl Into<Linear>) {
        let form = self.admit(a.into() - b);
        self.system.zero.extend(form);
    }

    /// Keeps the points where `a <= b`.
    pub fn require_le(&mut self, a: impl Into<Linear>, b: impl Into<Linear>) {
        self.require_nonnegative(b.into() - a);
    }

    /// Keeps the points where `a < b`.
    pub fn require_lt(&mut self, a: impl Into<Linear>, b: impl Into<Linear>) {
        self.require_nonnegative(b.into() - a - 1);
    }

    /// Keeps the points that are also in `other`, whose variables mean the same.
    pub fn intersect(&mut self, other: &Self) {
        self.system.zero.extend_from_slice(other.equalities());
        self.system.nonnegative.extend_from_slice(other.inequalities());
        self.vars = self.vars.max(other.vars);
        self.loose |= other.loose;
    }

    /// `form / divisor`, rounded down. The form is lost unless `divisor` is positive.
    pub fn floor_div(&mut self, form: &Linear, divisor: i64) -> Linear {
        if divisor <= 0 {
            return Linear::lost();
        }
        if form.content() % divisor == 0 {
            return form.divide_each(divisor);
        }
        self.reserve(form);
        let quotient = Linear::from(self.var());
        let remainder = form.plus(-divisor, &quotient);
        self.require_lt(&remainder, divisor);
        self.require_nonnegative(remainder);
        quotient
    }

    /// `form / divisor`, rounded up. The form is lost unless `divisor` is positive.
    pub fn ceil_div(&mut self, form: &Linear, divisor: i64) -> Linear {
        -self.floor_div(&-form, divisor)
    }

    /// What [`floor_div`](Self::floor_div) leaves over, from 0 to `divisor - 1`.
    pub fn modulo(&mut self, form: &Linear, divisor: i64) -> Linear {
        form - self.floor_div(form, divisor) * divisor
    }

    /// Whether there is no point.
    pub fn is_empty(&self, budget: &mut Budget) -> Option<bool> {
        if self.equalities().is_empty() && self.system.has_plain_solution(budget)? {
            return (!self.loose).then_some(false);
        }
        let empty = !self.system.clone().has_solution(budget, 0)?;
        (empty || !self.loose).then_some(empty)
    }

    /// Whether `form >= 0` at every point.
    pub fn implies(&self, form: &Linear, budget: &mut Budget) -> Option<bool> {
        let mut counterexamples = self.clone();
        counterexamples.require_lt(form, 0);
        counterexamples.is_empty(budget)
    }

    /// The exact projection onto the variables to `keep`.
    ///
    /// Another variable stays where linear constraints cannot do without it, as `k` does in
    /// `i == 2 * k`. Read it as "for some `k`".
    pub fn project(&self, keep: impl Fn(Var) -> bool, budget: &mut Budget) -> Option<Self> {
        Some(Self { system: self.system.clone().project(&keep, true, budget)?, ..*self })
    }

    /// A set over the variables to `keep` alone that holds the projection, and maybe more points.
    ///
    /// Its constraints on one variable are symbolic bounds in terms of the others.
    pub fn shadow(&self, keep: impl Fn(Var) -> bool, budget: &mut Budget) -> Option<Self> {
        Some(Self { system: self.system.clone().project(&keep, false, budget)?, ..*self })
    }

    /// The least value of `form`. It is also `None` if the set is empty or `form` has no bound.
    pub fn minimum(&self, form: &Linear, budget: &mut Budget) -> Option<i128> {
        let mut graph = self.clone();
        graph.reserve(form);
        let value = graph.var();
        graph.require_eq(value, form);
        if graph.is_empty(budget)? {
            return None;
        }
        // The shadow gives a bound that may not be reached. Gallop up from it, then bisect.
        let shadow = graph.shadow(|var| var == value, budget)?;
        let lower = shadow.inequalities().iter().filter(|row| row.coefficient(value) > 0);
        let mut low = shadow.equalities().iter().chain(lower).map(|row| -row.offset()).max()?;
        let mut reaches =
            |limit: i128| Some(!self.implies(&(form - Linear::constant(limit) - 1), budget)?);
        let (mut high, mut stride) = (low, 1i128);
        while !reaches(high)? {
            (low, high, stride) =
                (high.checked_add(1)?, high.checked_add(stride)?, stride.checked_mul(2)?);
        }
        while low < high {
            let middle = low + (high - low) / 2;
            if reaches(middle)? { high = middle } else { low = middle + 1 }
        }
        Some(low)
    }

    /// The greatest value of `form`. It is also `None` if the set is empty or `form` has no bound.
    pub fn maximum(&self, form: &Linear, budget: &mut Budget) -> Option<i128> {
        self.minimum(&-form, budget)?.checked_neg()
    }
}
