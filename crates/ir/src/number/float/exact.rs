//! Exact binary fractions, and the one place where they are rounded.

use dashu_int::ops::{BitTest, DivRem, UnsignedAbs};
use dashu_int::{IBig, UBig};

use super::{Float, FloatFormat, Rounded, bit_length, low_mask};

/// The direction in which an inexact result is rounded.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Rounding {
    /// To the nearest value; a tie goes to the even one.
    #[default]
    NearestEven,
    /// Toward negative infinity.
    Down,
    /// Toward positive infinity.
    Up,
    /// Toward zero.
    TowardZero,
    /// To the nearest value; a tie goes away from zero.
    NearestAway,
}

impl Rounding {
    /// Divides the magnitude of a number by `2^shift`, and tells whether that was inexact.
    #[inline]
    pub(super) fn shift_right(self, negative: bool, magnitude: u128, shift: u32) -> (u128, bool) {
        let kept = magnitude.unbounded_shr(shift);
        if magnitude & low_mask(shift) == 0 {
            return (kept, false);
        }
        let half = magnitude.unbounded_shr(shift - 1) & 1 == 1;
        let away = match self {
            Rounding::NearestEven => {
                half && (kept & 1 == 1 || magnitude & low_mask(shift - 1) != 0)
            }
            Rounding::NearestAway => half,
            _ => !self.truncates(negative),
        };
        (kept + u128::from(away), true)
    }

    /// Whether numbers of this sign never round away from zero.
    fn truncates(self, negative: bool) -> bool {
        self == Rounding::TowardZero || self == if negative { Rounding::Up } else { Rounding::Down }
    }
}

/// Rounds `±significand * 2^exponent` to `format`.
pub(super) fn round(
    format: FloatFormat,
    negative: bool,
    significand: u128,
    exponent: i32,
    rounding: Rounding,
) -> Rounded {
    if significand == 0 {
        let inexact = !format.is_signed() || negative && !format.has_negative_zero();
        return Rounded { value: Float::from_rank(format, negative, 0), inexact };
    }
    if negative && !format.is_signed() {
        return Rounded { value: Float::nan(format), inexact: true };
    }
    let excess = bit_length(significand) as i32 - format.precision() as i32;
    let unit = (exponent + excess).max(format.least_exponent());
    let (units, inexact) = match u32::try_from(unit - exponent) {
        Ok(shift) => rounding.shift_right(negative, significand, shift),
        Err(_) => (significand << (exponent - unit), false),
    };
    // No format has 2^15 binades. A carry out of `units` steps into the next binade by itself.
    let binade = (unit - format.least_exponent()).min(1 << 15) as u128;
    let rank = (binade << format.fraction_bits()) + units;
    let rank = if format.is_signed() { rank } else { rank.saturating_sub(1) };
    if rank < format.overflow_rank() {
        return Rounded { value: Float::from_rank(format, negative, rank), inexact };
    }
    let limit = if rounding.truncates(negative) { Float::largest } else { Float::infinity };
    Rounded { value: limit(format).with_sign(negative), inexact: true }
}

/// Enough bits that a value rounded to odd at this length rounds to any format as the true value
/// does, and few enough for a `u128`.
const WORKING_BITS: usize = 120;

/// The number `±significand * 2^exponent`.
pub(super) struct Exact {
    pub negative: bool,
    pub significand: UBig,
    pub exponent: i32,
}

impl Exact {
    /// The value of a finite float.
    pub fn of(value: Float) -> Exact {
        let (significand, exponent) = value.decode();
        Exact { negative: value.is_negative(), significand: significand.into(), exponent }
    }

    pub fn plus(self, other: Exact) -> Exact {
        let exponent = self.exponent.min(other.exponent);
        let both_negative = self.negative && other.negative;
        let sum = self.in_units(exponent) + other.in_units(exponent);
        let negative = both_negative || sum < IBig::ZERO;
        Exact { negative, significand: sum.unsigned_abs(), exponent }
    }

    pub fn times(self, other: Exact) -> Exact {
        Exact {
            negative: self.negative != other.negative,
            significand: self.significand * other.significand,
            exponent: self.exponent + other.exponent,
        }
    }

    /// The quotient by a nonzero number, rounded to odd: good for rounding and nothing else.
    pub fn over(self, other: Exact) -> Exact {
        let wanted = WORKING_BITS + other.significand.bit_len();
        let shift = wanted.saturating_sub(self.significand.bit_len());
        let (quotient, remainder) = (self.significand << shift).div_rem(other.significand);
        Exact {
            negative: self.negative != other.negative,
            significand: quotient | UBig::from(!remainder.is_zero()),
            exponent: self.exponent - other.exponent - shift as i32,
        }
    }

    /// The remainder of a truncating division by a nonzero number.
    pub fn modulo(self, other: Exact) -> Exact {
        let (negative, exponent) = (self.negative, self.exponent.min(other.exponent));
        let remainder = self.in_units(exponent) % other.in_units(exponent);
        Exact { negative, significand: remainder.unsigned_abs(), exponent }
    }

    /// The value as a multiple of `2^exponent`, where that is no coarser than its own unit.
    pub fn in_units(self, exponent: i32) -> IBig {
        let magnitude = IBig::from(self.significand << (self.exponent - exponent) as usize);
        if self.negative { -magnitude } else { magnitude }
    }

    /// The nearest value of `format`, ties to even.
    pub fn nearest(self, format: FloatFormat) -> Float {
        let shift = self.significand.bit_len().saturating_sub(WORKING_BITS);
        let sticky = self.significand.trailing_zeros().is_some_and(|zeros| zeros < shift);
        let top = u128::try_from(self.significand >> shift).expect("the working bits fit");
        let (significand, exponent) = (top | u128::from(sticky), self.exponent + shift as i32);
        round(format, self.negative, significand, exponent, Rounding::NearestEven).value
    }
}
