//! Floats of every MLIR format: representation and classification.
//!
//! `f32` and `f64` use the host's arithmetic where it is fully specified. Everything else decodes
//! to an exact value, computes without error and rounds once.

mod arithmetic;
mod convert;
mod exact;
mod format;
mod parse;
mod print;
#[cfg(test)]
mod tests;

pub use convert::Rounded;
pub use exact::Rounding;
pub use format::FloatFormat;

use format::Specials;

/// A bit pattern in a floating-point format.
///
/// `Eq` and `Hash` are bitwise, so the zeros differ and a NaN equals itself; [`Float::compare`]
/// is the numeric comparison. The operators round to nearest, ties to even, and panic if the
/// formats differ.
///
/// A result that the format lacks is replaced: infinity by NaN, or failing that by the largest
/// value; NaN by zero; and in `f8E8M0FNU`, zero by the smallest value and a negative one by NaN.
///
/// ```
/// use plica_ir::number::{Float, FloatFormat};
///
/// let third = Float::one(FloatFormat::F16) / Float::from_f64(FloatFormat::F16, 3.0);
/// assert_eq!(third.to_string(), "3.332520e-01");
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Float {
    // Two halves, because a `u128` would pad the struct to 32 bytes.
    low: u64,
    high: u64,
    format: FloatFormat,
}

const _: () = assert!(size_of::<Float>() <= 24);

/// The stored leading bit of an `f80` significand.
const F80_ONE: u128 = 1 << 63;

/// A mask of the lowest `count` bits.
#[inline]
fn low_mask(count: u32) -> u128 {
    !u128::MAX.unbounded_shl(count)
}

/// The position of the highest set bit, counting from one.
#[inline]
fn bit_length(value: u128) -> u32 {
    128 - value.leading_zeros()
}

impl Float {
    /// The value with these bits. Those above the width of the format are ignored.
    #[inline]
    pub fn from_bits(format: FloatFormat, bits: u128) -> Float {
        let bits = bits & low_mask(format.width());
        Float { low: bits as u64, high: (bits >> 64) as u64, format }
    }

    /// The bit pattern.
    #[inline]
    pub fn bits(self) -> u128 {
        u128::from(self.high) << 64 | u128::from(self.low)
    }

    /// The format.
    #[inline]
    pub fn format(self) -> FloatFormat {
        self.format
    }

    /// Positive zero.
    #[inline]
    pub fn zero(format: FloatFormat) -> Float {
        Float::from_bits(format, 0)
    }

    /// One.
    pub fn one(format: FloatFormat) -> Float {
        Float::from_f64(format, 1.0)
    }

    /// The largest finite value.
    pub fn largest(format: FloatFormat) -> Float {
        Float::from_rank(format, false, format.overflow_rank() - 1)
    }

    /// Positive infinity.
    pub fn infinity(format: FloatFormat) -> Float {
        match format.specials() {
            Specials::Ieee => Float::from_rank(format, false, format.overflow_rank()),
            Specials::Absent => Float::largest(format),
            _ => Float::nan(format),
        }
    }

    /// The positive quiet NaN without a payload.
    pub fn nan(format: FloatFormat) -> Float {
        match format.specials() {
            Specials::Ieee => Float::infinity(format).quieted(),
            Specials::NanAtTop => Float::from_rank(format, false, format.overflow_rank()),
            Specials::NanAtNegativeZero => Float::from_bits(format, format.sign_mask()),
            Specials::Absent => Float::zero(format),
        }
    }

    /// Whether this is not a number.
    #[inline]
    pub fn is_nan(self) -> bool {
        match self.format.specials() {
            Specials::Ieee => self.rank() > self.format.overflow_rank(),
            Specials::NanAtTop => self.rank() == self.format.overflow_rank(),
            Specials::NanAtNegativeZero => self.bits() == self.format.sign_mask(),
            Specials::Absent => false,
        }
    }

    /// Whether this is a signaling NaN.
    pub fn is_signaling(self) -> bool {
        self.is_nan() && self.quieted() != self
    }

    /// Whether this is an infinity of either sign.
    #[inline]
    pub fn is_infinite(self) -> bool {
        self.format.has_infinity() && self.rank() == self.format.overflow_rank()
    }

    /// Whether this is neither infinite nor NaN.
    #[inline]
    pub fn is_finite(self) -> bool {
        !self.is_nan() && !self.is_infinite()
    }

    /// Whether this is a zero of either sign.
    #[inline]
    pub fn is_zero(self) -> bool {
        self.rank() == 0 && self.format.is_signed() && !self.is_nan()
    }

    /// Whether this is exactly one.
    pub fn is_one(self) -> bool {
        self == Float::one(self.format)
    }

    /// Whether the sign bit is set, as it can be in a zero or a NaN.
    #[inline]
    pub fn is_negative(self) -> bool {
        self.bits() & self.format.sign_mask() != 0
    }

    /// Whether this is nonzero and too small to have the full precision.
    pub fn is_subnormal(self) -> bool {
        (1..1 << self.format.fraction_bits()).contains(&self.rank())
    }

    /// Whether this is finite, nonzero and not subnormal.
    pub fn is_normal(self) -> bool {
        self.is_finite() && !self.is_zero() && !self.is_subnormal()
    }

    /// The place of the magnitude among those of the format: the exponent and fraction fields.
    #[inline]
    fn rank(self) -> u128 {
        let magnitude = self.bits() & !self.format.sign_mask();
        if self.format != FloatFormat::F80 {
            return magnitude;
        }
        let (exponent, fraction) = (magnitude >> 64, magnitude & low_mask(63));
        match (exponent, magnitude & F80_ONE != 0) {
            (0, _) => magnitude,
            (_, true) => exponent << 63 | fraction,
            // The x87 treats a missing leading bit as an invalid operand.
            (_, false) => self.format.overflow_rank() | fraction.max(1),
        }
    }

    #[inline]
    fn from_rank(format: FloatFormat, negative: bool, rank: u128) -> Float {
        let magnitude = match format {
            FloatFormat::F80 if rank >= F80_ONE => rank >> 63 << 64 | F80_ONE | rank & low_mask(63),
            _ => rank,
        };
        Float::from_bits(format, magnitude).with_sign(negative)
    }

    /// Sets the sign, unless the value exists with one sign only.
    #[inline]
    fn with_sign(self, negative: bool) -> Float {
        if self.format.specials() == Specials::NanAtNegativeZero && self.rank() == 0 {
            return self;
        }
        let sign = self.format.sign_mask();
        Float::from_bits(self.format, self.bits() & !sign | if negative { sign } else { 0 })
    }

    /// Makes a NaN quiet, keeping its sign and payload.
    fn quieted(self) -> Float {
        if !self.format.has_infinity() {
            return self;
        }
        let quiet = 1 << (self.format.fraction_bits() - 1);
        Float::from_rank(self.format, self.is_negative(), self.rank() | quiet)
    }

    /// The magnitude of a finite value as a significand and the power of two that scales it.
    #[inline]
    fn decode(self) -> (u128, i32) {
        let (format, rank) = (self.format, self.rank());
        if !format.is_signed() {
            return (1, format.least_exponent() + rank as i32);
        }
        // The subnormals and the first normal binade share an exponent.
        let binade = (rank >> format.fraction_bits()).saturating_sub(1);
        (rank - (binade << format.fraction_bits()), format.least_exponent() + binade as i32)
    }
}
