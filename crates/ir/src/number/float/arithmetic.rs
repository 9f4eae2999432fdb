//! Arithmetic on floats.
//!
//! NaNs follow LLVM's constant folder: the first NaN operand is the result, made quiet, and an
//! invalid operation gives the positive quiet NaN.

use std::cmp::Ordering;
use std::ops::{Add, Div, Mul, Neg, Rem, Sub};

use super::exact::{Exact, Rounding, round};
use super::{Float, FloatFormat};

/// Implements an operator with the host's arithmetic where that gives a number, since hosts
/// differ in their NaNs, and with the method `$general` otherwise.
macro_rules! operators {
    ($($Trait:ident $method:ident $general:ident,)*) => {$(
        impl $Trait for Float {
            type Output = Float;
            #[inline(always)]
            fn $method(self, other: Float) -> Float {
                #[cold]
                fn in_general(a: Float, b: Float) -> Float {
                    first_nan([a, b]).unwrap_or_else(|| a.$general(b))
                }
                match self.common_format(other) {
                    FloatFormat::F32 => {
                        let result = self.as_f32().$method(other.as_f32());
                        if !result.is_nan() {
                            return result.into();
                        }
                    }
                    FloatFormat::F64 => {
                        let result = self.as_f64().$method(other.as_f64());
                        if !result.is_nan() {
                            return result.into();
                        }
                    }
                    _ => {}
                }
                in_general(self, other)
            }
        }
    )*};
}

operators! {
    Add add sum,
    Sub sub difference,
    Mul mul product,
    Div div quotient,
    Rem rem remainder,
}

/// Flips the sign, of a NaN too. A value that exists with one sign only stays as it is.
impl Neg for Float {
    type Output = Float;
    #[inline]
    fn neg(self) -> Float {
        self.with_sign(!self.is_negative())
    }
}

fn first_nan<const N: usize>(operands: [Float; N]) -> Option<Float> {
    operands.into_iter().find(|operand| operand.is_nan()).map(Float::quieted)
}

impl Float {
    /// Clears the sign.
    #[inline]
    pub fn abs(self) -> Float {
        self.with_sign(false)
    }

    /// The magnitude of `self` with the sign of `sign`.
    #[inline]
    pub fn copysign(self, sign: Float) -> Float {
        self.with_sign(sign.is_negative())
    }

    /// Computes `self * factor + addend` with a single rounding.
    pub fn fma(self, factor: Float, addend: Float) -> Float {
        let format = self.common_format(factor);
        self.common_format(addend);
        if !self.is_finite() || !factor.is_finite() {
            self * factor + addend
        } else if !addend.is_finite() {
            first_nan([addend]).unwrap_or(addend)
        } else {
            Exact::of(self).times(Exact::of(factor)).plus(Exact::of(addend)).nearest(format)
        }
    }

    /// Compares numerically: the zeros are equal, and a NaN has no order.
    #[inline]
    pub fn compare(self, other: Float) -> Option<Ordering> {
        self.common_format(other);
        let key = |x: Float| if x.is_negative() { -(x.rank() as i128) } else { x.rank() as i128 };
        (!self.is_nan() && !other.is_nan()).then(|| key(self).cmp(&key(other)))
    }

    /// The lesser value, with -0 below +0; NaN if either is.
    pub fn minimum(self, other: Float) -> Float {
        self.extreme(other, Ordering::Less)
    }

    /// The greater value, with +0 above -0; NaN if either is.
    pub fn maximum(self, other: Float) -> Float {
        self.extreme(other, Ordering::Greater)
    }

    /// Like [`Float::minimum`], but a quiet NaN yields to the other operand.
    pub fn minnum(self, other: Float) -> Float {
        self.extreme_number(other, Ordering::Less)
    }

    /// Like [`Float::maximum`], but a quiet NaN yields to the other operand.
    pub fn maxnum(self, other: Float) -> Float {
        self.extreme_number(other, Ordering::Greater)
    }

    /// Rounds to a whole number of the same format, keeping the sign.
    pub fn round_to_integral(self, rounding: Rounding) -> Float {
        if !self.is_finite() {
            return first_nan([self]).unwrap_or(self);
        }
        let (significand, exponent) = self.decode_integral(rounding);
        round(self.format, self.is_negative(), significand, exponent, rounding).value
    }

    /// Decodes a finite value after rounding away its fraction, so the exponent is not negative.
    pub(super) fn decode_integral(self, rounding: Rounding) -> (u128, i32) {
        let (significand, exponent) = self.decode();
        let shift = exponent.min(0).unsigned_abs();
        (rounding.shift_right(self.is_negative(), significand, shift).0, exponent.max(0))
    }

    fn extreme(self, other: Float, side: Ordering) -> Float {
        let by_sign = other.is_negative().cmp(&self.is_negative());
        let wins = self.compare(other).is_some_and(|order| order.then(by_sign) == side);
        first_nan([self, other]).unwrap_or(if wins { self } else { other })
    }

    fn extreme_number(self, other: Float, side: Ordering) -> Float {
        match [self, other].into_iter().find(|operand| operand.is_signaling()) {
            Some(signaling) => signaling.quieted(),
            None if self.is_nan() => other,
            None if other.is_nan() => self,
            None => self.extreme(other, side),
        }
    }

    fn sum(self, other: Float) -> Float {
        match (self.is_infinite(), other.is_infinite()) {
            (true, true) if self != other => Float::nan(self.format),
            (true, _) => self,
            (_, true) => other,
            _ => Exact::of(self).plus(Exact::of(other)).nearest(self.format),
        }
    }

    fn difference(self, other: Float) -> Float {
        if self.format.is_signed() {
            return self.sum(-other);
        }
        Exact::of(self).plus(Exact { negative: true, ..Exact::of(other) }).nearest(self.format)
    }

    fn product(self, other: Float) -> Float {
        if self.is_finite() && other.is_finite() {
            Exact::of(self).times(Exact::of(other)).nearest(self.format)
        } else if self.is_zero() || other.is_zero() {
            Float::nan(self.format)
        } else {
            Float::infinity(self.format).with_sign(self.is_negative() != other.is_negative())
        }
    }

    fn quotient(self, other: Float) -> Float {
        let negative = self.is_negative() != other.is_negative();
        if self.is_zero() && other.is_zero() || self.is_infinite() && other.is_infinite() {
            Float::nan(self.format)
        } else if self.is_infinite() || other.is_zero() {
            Float::infinity(self.format).with_sign(negative)
        } else if other.is_infinite() {
            Float::zero(self.format).with_sign(negative)
        } else {
            Exact::of(self).over(Exact::of(other)).nearest(self.format)
        }
    }

    fn remainder(self, other: Float) -> Float {
        if self.is_infinite() || other.is_zero() {
            Float::nan(self.format)
        } else if other.is_infinite() {
            self
        } else {
            Exact::of(self).modulo(Exact::of(other)).nearest(self.format)
        }
    }

    #[inline]
    #[track_caller]
    fn common_format(self, other: Float) -> FloatFormat {
        assert!(self.format == other.format, "the floats differ in format");
        self.format
    }
}
