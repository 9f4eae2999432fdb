//! Walks over an expression: substitution, uses and evaluation.

use smallvec::SmallVec;

use super::{AffineExpr, AffineKind, AffineOp, Variable};

impl AffineExpr {
    /// Replaces each outermost subexpression for which `replacement` has an answer. Operators above
    /// a change are built anew, and so simplify locally; all else is shared with `self`.
    pub fn replace(&self, replacement: &mut impl FnMut(&Self) -> Option<Self>) -> Self {
        self.replaced(replacement).unwrap_or_else(|| self.clone())
    }

    /// `None` if nothing changes.
    fn replaced(&self, replacement: &mut impl FnMut(&Self) -> Option<Self>) -> Option<Self> {
        let mut spine = SmallVec::<[(AffineOp, &Self, &Self); 8]>::new();
        let mut leftmost = self;
        let mut changed = loop {
            match (replacement(leftmost), leftmost.kind()) {
                (None, AffineKind::Binary(op, lhs, rhs)) => {
                    spine.push((op, lhs, rhs));
                    leftmost = lhs;
                }
                (new, _) => break new.filter(|new| new != leftmost),
            }
        };
        for (op, lhs, rhs) in spine.into_iter().rev() {
            let new_rhs = rhs.replaced(replacement);
            if changed.is_some() || new_rhs.is_some() {
                let lhs = changed.unwrap_or_else(|| lhs.clone());
                changed = Some(Self::binary(op, lhs, new_rhs.unwrap_or_else(|| rhs.clone())));
            }
        }
        changed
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
        for term in self.terms() {
            if let AffineKind::Binary(_, lhs, rhs) = term.kind() {
                lhs.for_each_variable(visit);
                rhs.for_each_variable(visit);
            } else if let Some(variable) = term.as_variable() {
                visit(variable);
            }
        }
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
            AffineKind::Binary(AffineOp::Add, ..) => {
                self.terms().try_fold(0i64, |sum, term| sum.checked_add(term.evaluate(value)?))
            }
            AffineKind::Binary(op, lhs, rhs) => {
                op.evaluate(lhs.evaluate(value)?, rhs.evaluate(value)?)
            }
            _ => value(self.as_variable()?),
        }
    }
}
