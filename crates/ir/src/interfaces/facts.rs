//! What is known to hold because control has got to some place.

use hashbrown::HashSet;
use smallvec::SmallVec;

use crate::affine::{AffineExpr, AffineOp, Bounds, Column, Constraint, Flattener};
use crate::number::Int;
use crate::{Ir, Region, Value};

/// Something that holds at a place in the program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Fact {
    /// An `i1` has this truth value.
    Is(Value, bool),
    /// Some integers, read as signed numbers and computed with exactly, meet a constraint.
    Meets {
        /// The constraint.
        constraint: Constraint,
        /// How many of the operands are dimensions. The others are symbols.
        dims: u32,
        /// The integers.
        operands: SmallVec<[Value; 4]>,
    },
}

/// An op that makes something known: a loop, a conditional, an assertion or a test.
pub trait Facts {
    /// What holds throughout one of the op's regions.
    fn inside(&self, _ir: &Ir, _region: Region) -> Vec<Fact> {
        Vec::new()
    }

    /// What holds once the op has run.
    fn after(&self, _ir: &Ir) -> Vec<Fact> {
        Vec::new()
    }

    /// What holds when control goes to the successor at `index`.
    fn on_edge(&self, _ir: &Ir, _index: usize) -> Vec<Fact> {
        Vec::new()
    }

    /// What follows from the op's one result, an `i1`, being `truth`.
    fn given(&self, _ir: &Ir, _truth: bool) -> Vec<Fact> {
        Vec::new()
    }
}

impl Fact {
    /// `expr >= 0`, where the dimensions of `expr` are `operands`.
    pub fn nonnegative(expr: AffineExpr, operands: &[Value]) -> Self {
        Self::over_dims(Constraint { expr, is_equality: false }, operands)
    }

    /// `expr == 0`, where the dimensions of `expr` are `operands`.
    pub fn zero(expr: AffineExpr, operands: &[Value]) -> Self {
        Self::over_dims(Constraint { expr, is_equality: true }, operands)
    }

    /// `low + gap <= high`.
    pub fn ordered(low: Value, gap: u8, high: Value) -> Self {
        Self::nonnegative(AffineExpr::dim(1) - AffineExpr::dim(0) - i64::from(gap), &[low, high])
    }

    fn over_dims(constraint: Constraint, operands: &[Value]) -> Self {
        Self::Meets { constraint, dims: operands.len() as u32, operands: operands.into() }
    }

    /// Adds what follows from each truth value, as both sides do from a conjunction.
    pub fn add_consequences(ir: &Ir, facts: &mut Vec<Self>) {
        let (mut known, mut next) = (HashSet::new(), 0);
        while let Some(fact) = facts.get(next) {
            next += 1;
            if let Self::Is(value, truth) = *fact
                && known.insert((value, truth))
                && let Some(test) =
                    value.defining_op(ir).and_then(|op| op.interface::<dyn Facts>(ir))
            {
                facts.extend(test.given(ir, truth));
            }
        }
    }

    /// The bounds on `value` from those of `facts` that are linear in it and constants.
    pub fn bounds(ir: &Ir, facts: &[Self], value: Value) -> Bounds {
        let mut bounds = Bounds::default();
        for (factor, rest, is_equality) in facts.iter().filter_map(|it| it.linear_in(ir, value)) {
            let opposite = factor.checked_neg().zip(rest.checked_neg()).filter(|_| is_equality);
            // Each says that `factor * value + rest >= 0`.
            for (factor, rest) in [(factor, rest)].into_iter().chain(opposite) {
                let limit = AffineOp::FloorDiv.evaluate(rest, factor.saturating_abs());
                match factor > 0 {
                    true => bounds.lower = bounds.lower.max(limit.and_then(i64::checked_neg)),
                    false => bounds.upper = bounds.upper.into_iter().chain(limit).min(),
                }
            }
        }
        bounds
    }

    /// The constraint as `factor * value + rest`, and whether it is an equality.
    fn linear_in(&self, ir: &Ir, value: Value) -> Option<(i64, i64, bool)> {
        let Self::Meets { constraint, dims, operands } = self else { return None };
        operands.contains(&value).then_some(())?;
        let form = Flattener::default().flatten(&constraint.expr)?;
        let (mut factor, mut rest) = (0_i64, form.constant);
        for &(column, coefficient) in &form.terms {
            let Column::Input(variable) = column else { return None };
            let operand = operands[variable.operand_index(*dims)];
            if operand == value {
                factor = factor.checked_add(coefficient)?;
            } else {
                let number = operand.constant::<Int>(ir)?.to_i64()?;
                rest = rest.checked_add(number.checked_mul(coefficient)?)?;
            }
        }
        (factor != 0 && factor != i64::MIN).then_some((factor, rest, constraint.is_equality))
    }
}
