//! Conversions between formats, host floats and integers.

use dashu_int::ops::UnsignedAbs;

use super::exact::{Exact, Rounding, round};
use super::{Float, FloatFormat, bit_length, low_mask};
use crate::number::Int;

/// The result of changing the format of a float.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rounded {
    /// The value in the new format.
    pub value: Float,
    /// Whether something was lost: to rounding or overflow, the sign of a zero, or the payload or
    /// the signal of a NaN.
    pub inexact: bool,
}

impl From<f32> for Float {
    #[inline]
    fn from(value: f32) -> Float {
        Float { low: value.to_bits().into(), high: 0, format: FloatFormat::F32 }
    }
}

impl From<f64> for Float {
    #[inline]
    fn from(value: f64) -> Float {
        Float { low: value.to_bits(), high: 0, format: FloatFormat::F64 }
    }
}

impl Float {
    /// The value of `format` nearest to `value`, ties to even.
    #[inline]
    pub fn from_f64(format: FloatFormat, value: f64) -> Float {
        match format {
            FloatFormat::F64 => value.into(),
            FloatFormat::F32 if !value.is_nan() => (value as f32).into(),
            _ => Float::from(value).reformat(format, Rounding::NearestEven).value,
        }
    }

    /// The nearest `f64`, which is exact for every format but `f80` and `f128`.
    #[inline]
    pub fn to_f64(self) -> f64 {
        match self.format {
            FloatFormat::F64 => self.as_f64(),
            FloatFormat::F32 if !self.as_f32().is_nan() => self.as_f32().into(),
            _ => self.reformat(FloatFormat::F64, Rounding::NearestEven).value.as_f64(),
        }
    }

    /// Rounds to another format.
    ///
    /// Returns `None` if `format` has no value of this kind: a NaN, an infinity, or in
    /// `f8E8M0FNU` a zero or a negative number. A finite value that overflows is inexact.
    pub fn convert(self, format: FloatFormat, rounding: Rounding) -> Option<Rounded> {
        let exists = match self {
            _ if self.is_nan() => format.has_nan(),
            _ if self.is_infinite() => format.has_infinity(),
            _ => format.is_signed() || !self.is_zero() && !self.is_negative(),
        };
        exists.then(|| self.reformat(format, rounding))
    }

    /// Rounds to another format, replacing a value that it lacks.
    pub(super) fn reformat(self, format: FloatFormat, rounding: Rounding) -> Rounded {
        let negative = self.is_negative();
        if self.is_finite() {
            let (significand, exponent) = self.decode();
            return round(format, negative, significand, exponent, rounding);
        }
        if self.is_infinite() {
            let value = Float::infinity(format).with_sign(negative);
            return Rounded { value, inexact: !format.has_infinity() };
        }
        if !self.format.has_infinity() || !format.has_infinity() {
            // A sign bit that merely marks the NaN is not a sign.
            let value = Float::nan(format).with_sign(negative && self.format.has_negative_zero());
            return Rounded { value, inexact: self.format.has_infinity() };
        }
        // A payload keeps its leading bits.
        let payload = self.rank() << (128 - self.format.fraction_bits());
        let dropped = 128 - format.fraction_bits();
        let rank = format.overflow_rank() | payload >> dropped;
        Rounded {
            value: Float::from_rank(format, negative, rank).quieted(),
            inexact: self.is_signaling() || payload & low_mask(dropped) != 0,
        }
    }

    /// The value nearest to the signed reading of `value`, ties to even.
    pub fn from_signed(format: FloatFormat, value: &Int) -> Float {
        let significand = value.signed().unsigned_abs();
        Exact { negative: value.is_negative(), significand, exponent: 0 }.nearest(format)
    }

    /// The value nearest to the unsigned reading of `value`, ties to even.
    pub fn from_unsigned(format: FloatFormat, value: &Int) -> Float {
        Exact { negative: false, significand: value.unsigned(), exponent: 0 }.nearest(format)
    }

    /// Rounds toward zero to a signed integer; `None` if that is out of range, or for a NaN.
    pub fn to_signed(self, width: u32) -> Option<Int> {
        let (value, negative) = self.to_int(width)?;
        (value.is_negative() == negative).then_some(value)
    }

    /// Rounds toward zero to an unsigned integer; `None` if that is out of range, or for a NaN.
    pub fn to_unsigned(self, width: u32) -> Option<Int> {
        let (value, negative) = self.to_int(width)?;
        (!negative).then_some(value)
    }

    /// The whole part, if its magnitude fits in `width` bits, and whether it is below zero.
    fn to_int(self, width: u32) -> Option<(Int, bool)> {
        if !self.is_finite() {
            return None;
        }
        let (significand, exponent) = self.decode_integral(Rounding::TowardZero);
        if bit_length(significand) + exponent as u32 > width {
            return None;
        }
        let magnitude = Int::from_u128(width, significand) << exponent as u32;
        let negative = self.is_negative() && significand != 0;
        Some((if negative { -magnitude } else { magnitude }, negative))
    }

    /// The value whose bit pattern is `bits`. Panics if the widths differ.
    pub fn from_int_bits(format: FloatFormat, bits: &Int) -> Float {
        assert_eq!(bits.width(), format.width(), "the bits are not as wide as {}", format.name());
        Float::from_bits(format, bits.to_u128().expect("no format is wider than 128 bits"))
    }

    /// The bit pattern, as an integer of the format's width.
    pub fn to_int_bits(self) -> Int {
        Int::from_u128(self.format.width(), self.bits())
    }

    /// Reinterprets a value that is known to be an `f32`.
    #[inline]
    pub(super) fn as_f32(self) -> f32 {
        f32::from_bits(self.low as u32)
    }

    /// Reinterprets a value that is known to be an `f64`.
    #[inline]
    pub(super) fn as_f64(self) -> f64 {
        f64::from_bits(self.low)
    }
}
