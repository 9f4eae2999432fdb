//! Linear forms with integer coefficients.

use std::ops::{Add, Mul, Neg, Sub};

use smallvec::SmallVec;

/// An unknown integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Var(pub u32);

/// A constant plus a sum of multiples of variables, over the unbounded integers.
///
/// Arithmetic neither wraps nor panics. A result that outgrows its storage is
/// [lost](Self::is_lost), and so is everything that is computed from it.
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Linear {
    /// Sorted by variable. No coefficient is zero or `i64::MIN`.
    pub(super) terms: SmallVec<[(Var, i64); 3]>,
    /// Never `i128::MIN`.
    pub(super) offset: i128,
    lost: bool,
}

impl Linear {
    /// The form with no variable.
    pub fn constant(value: impl Into<i128>) -> Self {
        match value.into() {
            i128::MIN => Self::lost(),
            offset => Self { offset, ..Self::default() },
        }
    }

    /// A form about which nothing is known.
    pub fn lost() -> Self {
        Self { lost: true, ..Self::default() }
    }

    /// Whether a number overflowed on the way here, so that the terms mean nothing.
    pub fn is_lost(&self) -> bool {
        self.lost
    }

    /// The variables in ascending order, each with its coefficient, which is not zero.
    pub fn terms(&self) -> &[(Var, i64)] {
        &self.terms
    }

    /// The value when every variable is zero.
    pub fn offset(&self) -> i128 {
        self.offset
    }

    /// The value, if it depends on no variable.
    pub fn as_constant(&self) -> Option<i128> {
        (self.terms.is_empty() && !self.lost).then_some(self.offset)
    }

    /// What `var` is multiplied by.
    pub fn coefficient(&self, var: Var) -> i64 {
        self.terms.iter().find(|term| term.0 == var).map_or(0, |term| term.1)
    }

    /// `self + factor * other`.
    pub fn plus(&self, factor: i64, other: &Self) -> Self {
        self.combine(1, other, factor)
    }

    /// This form with `value(var)` in the place of each variable.
    pub fn substitute(&self, mut value: impl FnMut(Var) -> Self) -> Self {
        let start = Self { terms: SmallVec::new(), ..*self };
        self.terms.iter().fold(start, |sum, &(var, factor)| sum.plus(factor, &value(var)))
    }

    /// `a * self + b * other`.
    pub(super) fn combine(&self, a: i64, other: &Self, b: i64) -> Self {
        if a == 1 && other.terms.is_empty() && !other.lost {
            let offset = scaled(other.offset, b).and_then(|it| it.checked_add(self.offset));
            return match offset.filter(|&offset| offset != i128::MIN && !self.lost) {
                Some(offset) => Self { offset, ..self.clone() },
                None => Self::lost(),
            };
        }
        let checked = || {
            let offset = scaled(self.offset, a)?.checked_add(scaled(other.offset, b)?)?;
            let (mut sum, mut left, mut right) =
                (Self::constant(offset), self.terms(), other.terms());
            loop {
                let (var, x, y);
                (var, x, y, left, right) = match (left, right) {
                    ([p, l @ ..], [q, r @ ..]) if p.0 == q.0 => (p.0, p.1, q.1, l, r),
                    ([p, l @ ..], r) if r.first().is_none_or(|q| p.0 < q.0) => (p.0, p.1, 0, l, r),
                    (l, [q, r @ ..]) => (q.0, 0, q.1, l, r),
                    _ => return (!self.lost && !other.lost && !sum.lost).then_some(sum),
                };
                let exact = i128::from(a) * i128::from(x) + i128::from(b) * i128::from(y);
                match i64::try_from(exact).ok()? {
                    0 => {}
                    i64::MIN => return None,
                    coefficient => sum.terms.push((var, coefficient)),
                }
            }
        };
        checked().unwrap_or_else(Self::lost)
    }

    /// The greatest common divisor of the coefficients, or zero if there are none.
    pub fn content(&self) -> i64 {
        let common =
            |so_far, term: &(Var, i64)| plica_ir::affine::gcd(term.1.unsigned_abs(), so_far);
        self.terms.iter().fold(0, common).cast_signed()
    }

    /// Divides each number by `divisor`, rounding down.
    ///
    /// # Panics
    ///
    /// If `divisor` is not positive.
    pub fn divide_each(&self, divisor: i64) -> Self {
        assert!(divisor > 0, "the divisor of a linear form must be positive");
        let quotients = self.terms.iter().map(|&(var, factor)| (var, factor.div_euclid(divisor)));
        let terms = quotients.filter(|term| term.1 != 0).collect();
        Self { terms, offset: self.offset.div_euclid(divisor.into()), lost: self.lost }
    }
}

/// A checked product of 128 bits is slow, and one of two 64-bit numbers needs no check.
#[inline]
pub(super) fn scaled(number: i128, factor: i64) -> Option<i128> {
    match i64::try_from(number) {
        Ok(small) => Some(i128::from(small) * i128::from(factor)),
        Err(_) => number.checked_mul(factor.into()),
    }
}

impl Clone for Linear {
    /// The terms are copied in one piece, which the derived clone would not do.
    #[inline]
    fn clone(&self) -> Self {
        Self { terms: SmallVec::from_slice(&self.terms), ..*self }
    }
}

impl From<Var> for Linear {
    fn from(var: Var) -> Self {
        Self { terms: SmallVec::from_slice(&[(var, 1)]), ..Self::default() }
    }
}

impl From<i64> for Linear {
    fn from(value: i64) -> Self {
        Self::constant(value)
    }
}

impl From<&Linear> for Linear {
    fn from(form: &Linear) -> Self {
        form.clone()
    }
}

macro_rules! operators {
    ($($form:ty),*) => {$(
        impl<T: Into<Linear>> Add<T> for $form {
            type Output = Linear;
            fn add(self, other: T) -> Linear {
                self.plus(1, &other.into())
            }
        }

        impl<T: Into<Linear>> Sub<T> for $form {
            type Output = Linear;
            fn sub(self, other: T) -> Linear {
                self.plus(-1, &other.into())
            }
        }

        impl Mul<i64> for $form {
            type Output = Linear;
            fn mul(self, factor: i64) -> Linear {
                self.combine(factor, &Linear::default(), 0)
            }
        }

        impl Neg for $form {
            type Output = Linear;
            fn neg(self) -> Linear {
                self * -1
            }
        }
    )*};
}
operators!(Linear, &Linear);
