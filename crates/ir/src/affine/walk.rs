//! Walks over an expression: substitution, uses and evaluation.

use super::{AffineExpr, AffineKind, AffineOp, Variable};

impl AffineExpr {
    /// Replaces each outermost subexpression for which `replacement` has an answer. Operators above
    /// a change are built anew, and so simplify locally; all else is shared with `self`.
    pub fn replace(&self, replacement: &mut impl FnMut(&Self) -> Option<Self>) -> Self {
        self.replaced(replacement).unwrap_or_else(|| self.clone())
    }

    /// `None` if nothing changes.
    fn replaced(&self, replacement: &mut impl FnMut(&Self) -> Option<Self>) -> Option<Self> {
        let mut spine = Vec::new();
        let mut leftmost = self;
        let mut changed = loop {
            match (replacement(leftmost), leftmost.kind()) {
                (None, AffineKind::Binary(op @ AffineOp::Add, lhs, rhs)) if leftmost.is_long() => {
                    spine.push((op, lhs, rhs));
                    leftmost = lhs;
                }
                (None, AffineKind::Binary(op, lhs, rhs)) => {
                    let new = lhs.replaced(replacement);
                    break Self::rebuilt(op, (lhs, new), (rhs, rhs.replaced(replacement)));
                }
                (new, _) => break new.filter(|new| new != leftmost),
            }
        };
        for (op, lhs, rhs) in spine.into_iter().rev() {
            changed = Self::rebuilt(op, (lhs, changed), (rhs, rhs.replaced(replacement)));
        }
        changed
    }

    /// The operator on two operands, each given with what it has changed to, if either has.
    #[inline]
    fn rebuilt(
        op: AffineOp,
        lhs: (&Self, Option<Self>),
        rhs: (&Self, Option<Self>),
    ) -> Option<Self> {
        let latest = |(old, new): (&Self, Option<Self>)| new.unwrap_or_else(|| old.clone());
        (lhs.1.is_some() || rhs.1.is_some()).then(|| Self::binary(op, latest(lhs), latest(rhs)))
    }

    /// Replaces all variables at once. Answer `variable.into()` to keep one.
    pub fn substitute(&self, mut replacement: impl FnMut(Variable) -> Self) -> Self {
        self.replace(&mut |expr| expr.as_variable().map(&mut replacement))
    }

    /// Adds `dims` to the position of each dimension, and `symbols` to that of each symbol.
    pub fn shift(&self, dims: u32, symbols: u32) -> Self {
        self.substitute(|variable| match variable {
            Variable::Dim(position) => Self::dim(position + dims),
            Variable::Symbol(position) => Self::symbol(position + symbols),
        })
    }

    /// Visits each occurrence of a variable, from left to right.
    pub fn for_each_variable(&self, visit: &mut impl FnMut(Variable)) {
        match self.kind() {
            AffineKind::Binary(AffineOp::Add, ..) if self.is_long() => {
                self.terms().for_each(|term| term.for_each_variable(visit));
            }
            AffineKind::Binary(_, lhs, rhs) => {
                lhs.for_each_variable(visit);
                rhs.for_each_variable(visit);
            }
            _ => self.as_variable().into_iter().for_each(visit),
        }
    }

    /// Whether `test` accepts the right side of some quotient or remainder in the expression.
    pub fn has_divisor(&self, test: &impl Fn(&Self) -> bool) -> bool {
        self.divides()
            && self.terms().any(|term| {
                let AffineKind::Binary(op, lhs, rhs) = term.kind() else { return false };
                op != AffineOp::Mul && test(rhs) || lhs.has_divisor(test) || rhs.has_divisor(test)
            })
    }

    /// Whether the expression divides by anything but a positive constant.
    pub fn may_trap(&self) -> bool {
        self.has_divisor(&|divisor| divisor.as_constant() < Some(1))
    }

    /// Whether `variable` occurs in the expression.
    pub fn uses(&self, variable: Variable) -> bool {
        let mut found = false;
        self.for_each_variable(&mut |other| found |= other == variable);
        found
    }

    /// The expression's value. There is none if a variable has none, on a division by zero or a
    /// `mod` by less than one, or if a step overflows.
    pub fn evaluate(&self, value: &impl Fn(Variable) -> Option<i64>) -> Option<i64> {
        match self.kind() {
            AffineKind::Constant(constant) => Some(constant),
            AffineKind::Binary(AffineOp::Add, ..) if self.is_long() => {
                self.terms().try_fold(0i64, |sum, term| sum.checked_add(term.evaluate(value)?))
            }
            AffineKind::Binary(op, lhs, rhs) => {
                op.evaluate(lhs.evaluate(value)?, rhs.evaluate(value)?)
            }
            _ => value(self.as_variable()?),
        }
    }
}
