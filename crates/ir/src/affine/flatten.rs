//! Expressions as linear forms, with a local variable for each part that is not linear.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::expr::gcd;
use super::{AffineExpr, AffineKind, AffineOp, Variable};

/// What a coefficient multiplies. Dimensions sort first, then symbols, then locals.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Column {
    /// A dimension or a symbol.
    Input(Variable),
    /// The entry of [`Flattener::locals`] at this position.
    Local(u32),
}

/// A sparse sum of multiples of columns, and a constant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct LinearForm {
    /// The coefficients other than zero, in the order of their columns.
    pub terms: SmallVec<[(Column, i64); 4]>,
    /// The constant term.
    pub constant: i64,
}

impl LinearForm {
    /// The form's value, if it depends on no column.
    pub fn as_constant(&self) -> Option<i64> {
        self.terms.is_empty().then_some(self.constant)
    }

    /// Sorts the terms, and adds up those of one column.
    fn normalized(mut self) -> Option<Self> {
        self.terms.sort_unstable_by_key(|&(column, _)| column);
        let mut fits = true;
        self.terms.dedup_by(|next, kept| {
            if next.0 == kept.0 {
                let (sum, overflowed) = kept.1.overflowing_add(next.1);
                kept.1 = sum;
                fits &= !overflowed;
            }
            next.0 == kept.0
        });
        self.terms.retain(|&mut (_, coefficient)| coefficient != 0);
        fits.then_some(self)
    }

    /// Appends `other * scale`, leaving the terms out of order.
    fn append(&mut self, other: &Self, scale: i64) -> Option<()> {
        for &(column, coefficient) in &other.terms {
            self.terms.push((column, coefficient.checked_mul(scale)?));
        }
        self.add_constant(other.constant.checked_mul(scale)?)
    }

    fn add_constant(&mut self, value: i64) -> Option<()> {
        self.constant = self.constant.checked_add(value)?;
        Some(())
    }

    /// Brings the fraction of the form over a positive `divisor` to lowest terms, and returns what
    /// is left of the divisor.
    fn cancel(&mut self, divisor: i64) -> i64 {
        let start = gcd(divisor.unsigned_abs(), self.constant.unsigned_abs());
        let common = self.terms.iter().fold(start, |all, term| gcd(all, term.1.unsigned_abs()));
        let common = common.cast_signed();
        self.terms.iter_mut().for_each(|term| term.1 /= common);
        self.constant /= common;
        divisor / common
    }
}

/// A variable that stands for a part of an expression that is not linear.
#[derive(Clone, Debug)]
pub struct Local {
    /// The part, over dimensions and symbols.
    pub expr: AffineExpr,
    /// The part as a form over earlier columns, divided by a positive number and rounded down.
    /// A product of variables and a division by one have no such description.
    pub quotient: Option<(LinearForm, i64)>,
}

/// Turns expressions into linear forms over one growing list of locals.
#[derive(Debug, Default)]
pub struct Flattener {
    locals: Vec<Local>,
    positions: HashMap<AffineExpr, u32>,
    size_limit: u32,
}

/// How large a rewritten `expr` may be. A remainder flattens to two copies of its dividend, so
/// nested remainders would otherwise grow exponentially.
pub(super) fn size_limit(expr: &AffineExpr) -> u32 {
    expr.size().saturating_mul(64).saturating_add(1024)
}

impl Flattener {
    /// The locals of all forms so far. Equal parts share one.
    pub fn locals(&self) -> &[Local] {
        &self.locals
    }

    /// The linear form of `expr`. There is none if a constant divisor is less than one, if a
    /// coefficient overflows, or if a local would be vastly larger than `expr`.
    pub fn flatten(&mut self, expr: &AffineExpr) -> Option<LinearForm> {
        self.size_limit = size_limit(expr);
        self.form(expr)
    }

    /// The sum that `form` stands for, in the order of its terms.
    pub fn to_expr(&self, form: &LinearForm) -> AffineExpr {
        let terms = form.terms.iter().map(|&(column, coefficient)| match column {
            Column::Input(variable) => AffineExpr::from(variable) * coefficient,
            Column::Local(position) => &self.locals[position as usize].expr * coefficient,
        });
        terms.sum::<AffineExpr>() + form.constant
    }

    fn form(&mut self, expr: &AffineExpr) -> Option<LinearForm> {
        let mut form = LinearForm::default();
        self.accumulate(expr, 1, &mut form)?;
        form.normalized()
    }

    /// Appends `expr * scale` to `sum`.
    fn accumulate(&mut self, expr: &AffineExpr, scale: i64, sum: &mut LinearForm) -> Option<()> {
        let column = match expr.kind() {
            AffineKind::Constant(value) => return sum.add_constant(value.checked_mul(scale)?),
            AffineKind::Binary(AffineOp::Add, lhs, rhs) if !expr.is_long() => {
                self.accumulate(lhs, scale, sum)?;
                return self.accumulate(rhs, scale, sum);
            }
            AffineKind::Binary(AffineOp::Add, ..) => {
                return expr.terms().try_for_each(|term| self.accumulate(term, scale, sum));
            }
            AffineKind::Binary(op, lhs, rhs) => match rhs.as_constant() {
                Some(factor) if op == AffineOp::Mul => {
                    return self.accumulate(lhs, scale.checked_mul(factor)?, sum);
                }
                Some(divisor) => return self.division(op, lhs, divisor, scale, sum),
                None => self.semi_affine(op, lhs, rhs)?,
            },
            _ => Column::Input(expr.as_variable()?),
        };
        sum.terms.push((column, scale));
        Some(())
    }

    fn semi_affine(&mut self, op: AffineOp, lhs: &AffineExpr, rhs: &AffineExpr) -> Option<Column> {
        let (lhs, rhs) = (self.form(lhs)?, self.form(rhs)?);
        self.local(AffineExpr::binary(op, self.to_expr(&lhs), self.to_expr(&rhs)), None)
    }

    /// Appends `(dividend op divisor) * scale` to `sum`.
    fn division(
        &mut self,
        op: AffineOp,
        dividend: &AffineExpr,
        divisor: i64,
        scale: i64,
        sum: &mut LinearForm,
    ) -> Option<()> {
        if divisor < 1 {
            return None;
        }
        let mut numerator = self.form(dividend)?;
        let denominator = numerator.cancel(divisor);
        let (rounding, quotient_scale) = match op {
            AffineOp::Mod if denominator == 1 => return Some(()),
            _ if denominator == 1 => return sum.append(&numerator, scale),
            AffineOp::Mod => {
                sum.append(&numerator, scale.checked_mul(divisor / denominator)?)?;
                (AffineOp::FloorDiv, scale.checked_mul(-divisor)?)
            }
            _ => (op, scale),
        };
        let expr = AffineExpr::binary(rounding, self.to_expr(&numerator), denominator.into());
        if rounding == AffineOp::CeilDiv {
            numerator.add_constant(denominator - 1)?;
        }
        sum.terms.push((self.local(expr, Some((numerator, denominator)))?, quotient_scale));
        Some(())
    }

    fn local(&mut self, expr: AffineExpr, quotient: Option<(LinearForm, i64)>) -> Option<Column> {
        if expr.size() > self.size_limit {
            return None;
        }
        let next = u32::try_from(self.locals.len()).ok()?;
        let position = *self.positions.entry(expr.clone()).or_insert(next);
        if position == next {
            self.locals.push(Local { expr, quotient });
        }
        Some(Column::Local(position))
    }
}
