//! Constant bounds of an expression.

use super::AffineOp::{CeilDiv, FloorDiv, Mod};
use super::{AffineExpr, AffineKind, Column, Flattener, Variable};

/// Inclusive limits of a value, where they are known. The default knows neither.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bounds {
    /// The value is at least this.
    pub lower: Option<i64>,
    /// The value is at most this.
    pub upper: Option<i64>,
}

impl Bounds {
    /// From `lower` to `upper`, both included.
    pub fn between(lower: i64, upper: i64) -> Self {
        Self { lower: Some(lower), upper: Some(upper) }
    }

    /// The value, if the limits meet.
    pub fn as_constant(self) -> Option<i64> {
        self.lower.filter(|_| self.lower == self.upper)
    }

    fn map(self, f: impl Fn(i64) -> Option<i64>) -> Self {
        Self { lower: self.lower.and_then(&f), upper: self.upper.and_then(&f) }
    }

    /// The limits of `self + other * scale`.
    fn add_scaled(self, other: Self, scale: i64) -> Self {
        let Self { lower, upper } = other.map(|limit| limit.checked_mul(scale));
        let (lower, upper) = if scale < 0 { (upper, lower) } else { (lower, upper) };
        let add = |a: Option<i64>, b: Option<i64>| a?.checked_add(b?);
        Self { lower: add(self.lower, lower), upper: add(self.upper, upper) }
    }
}

impl AffineExpr {
    /// Limits of the expression, given those of its variables.
    ///
    /// They are known for a linear expression inside any number of divisions and remainders by
    /// positive constants. That is as far as MLIR's canonicalization sees.
    pub fn bounds(&self, of: &impl Fn(Variable) -> Bounds) -> Bounds {
        let AffineKind::Binary(op @ (FloorDiv | CeilDiv | Mod), lhs, rhs) = self.kind() else {
            return self.linear_bounds(of).unwrap_or_default();
        };
        let Some(divisor @ 1..) = rhs.as_constant() else { return Bounds::default() };
        let dividend = lhs.bounds(of);
        let period = dividend.map(|limit| FloorDiv.evaluate(limit, divisor)).as_constant();
        if op == Mod && period.is_none() {
            return Bounds::between(0, divisor - 1);
        }
        dividend.map(|limit| op.evaluate(limit, divisor))
    }

    fn linear_bounds(&self, of: &impl Fn(Variable) -> Bounds) -> Option<Bounds> {
        // No term of such a sum cancels, so one without limits decides.
        if self.is_standard_sum()
            && self.last_variable().is_some_and(|it| of(it) == Bounds::default())
        {
            return None;
        }
        let form = Flattener::default().flatten(self)?;
        let start = Bounds::between(form.constant, form.constant);
        form.terms.iter().try_fold(start, |sum, &(column, coefficient)| match column {
            Column::Input(variable) => Some(sum.add_scaled(of(variable), coefficient)),
            Column::Local(_) => None,
        })
    }
}
