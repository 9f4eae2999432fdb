//! Decimal literals to floats, rounded once.

use dashu_int::UBig;

use super::exact::{Exact, Rounding};
use super::{Float, FloatFormat};

/// The powers of ten that an `f64` holds exactly.
const EXACT_POWERS_OF_TEN: [f64; 23] = [
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16,
    1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
];

/// No midpoint between two floats has this many digits, so later ones can only break a tie.
const DECISIVE_DIGITS: usize = 12_000;

/// Every format overflows above ten to this power, and underflows below its reciprocal.
const DECIMAL_RANGE: i64 = 5_000;

impl Float {
    /// Reads a decimal literal such as `-1.5e-3`, `2.` or `7`, to nearest with ties to even.
    ///
    /// Returns `None` for any other text, and for a number below zero in a format without a sign.
    pub fn parse(format: FloatFormat, text: &[u8]) -> Option<Float> {
        let unsigned = text.strip_prefix(b"-");
        let literal = Literal::scan(unsigned.unwrap_or(text))?;
        let value = literal.nearest(format);
        match unsigned {
            Some(_) => (format.is_signed() || literal.is_zero()).then(|| -value),
            None => Some(value),
        }
    }
}

/// An unsigned decimal literal.
struct Literal<'a> {
    text: &'a [u8],
    whole: &'a [u8],
    fraction: &'a [u8],
    /// The digits of both parts as one number, which wraps beyond 19 digits.
    digits: u64,
    /// The power of ten of the last digit.
    exponent: i64,
}

impl<'a> Literal<'a> {
    #[inline]
    fn scan(text: &'a [u8]) -> Option<Literal<'a>> {
        let mut digits = 0u64;
        let mut take_digits = |text: &'a [u8]| {
            let mut length = 0;
            while let Some(byte @ b'0'..=b'9') = text.get(length) {
                digits = digits.wrapping_mul(10).wrapping_add((byte - b'0').into());
                length += 1;
            }
            text.split_at(length)
        };
        let (whole, rest) = take_digits(text);
        let (fraction, rest) = take_digits(rest.strip_prefix(b".").unwrap_or(rest));
        let exponent = match rest {
            [] => 0,
            [b'e' | b'E', b'-', power @ ..] => -saturating_decimal(power)?,
            [b'e' | b'E', b'+', power @ ..] | [b'e' | b'E', power @ ..] => {
                saturating_decimal(power)?
            }
            _ => return None,
        } - fraction.len() as i64;
        (!whole.is_empty()).then_some(Literal { text, whole, fraction, digits, exponent })
    }

    fn is_zero(&self) -> bool {
        self.whole.iter().chain(self.fraction).all(|&digit| digit == b'0')
    }

    #[inline]
    fn nearest(&self, format: FloatFormat) -> Float {
        self.nearest_f64()
            .and_then(|double| narrow(format, double))
            .unwrap_or_else(|| self.nearest_by_division(format))
    }

    #[inline]
    fn nearest_f64(&self) -> Option<f64> {
        let length = self.whole.len() + self.fraction.len();
        if length <= 19
            && let Some(double) = short_decimal(self.digits, self.exponent)
        {
            return Some(double);
        }
        // The standard parser caps exponents, which is wrong where digits make up for them.
        (length <= DECISIVE_DIGITS).then(|| str::from_utf8(self.text).ok()?.parse().ok())?
    }

    #[cold]
    fn nearest_by_division(&self, format: FloatFormat) -> Float {
        let digits = self.whole.iter().chain(self.fraction).skip_while(|&&digit| digit == b'0');
        let mut kept: String = digits.clone().take(DECISIVE_DIGITS).map(|&d| d as char).collect();
        let magnitude = self.exponent + digits.clone().count() as i64;
        let sticky = digits.skip(DECISIVE_DIGITS).any(|&digit| digit != b'0');
        kept.push(if sticky { '1' } else { '0' });
        let exponent = magnitude.clamp(-DECIMAL_RANGE, DECIMAL_RANGE) - kept.len() as i64;
        divide(format, kept.parse().expect("the scan admits only digits"), exponent as i32)
    }
}

/// Reads one or more digits, stopping at a value that dwarfs the length of any text.
#[inline]
fn saturating_decimal(digits: &[u8]) -> Option<i64> {
    let push = |value: i64, digit: &u8| {
        digit.is_ascii_digit().then(|| (value * 10 + i64::from(digit - b'0')).min(1 << 56))
    };
    digits.iter().try_fold(0, push).filter(|_| !digits.is_empty())
}

/// The value of `format` nearest to `digits * 10^exponent`.
#[inline]
pub(super) fn from_decimal(format: FloatFormat, digits: u64, exponent: i32) -> Float {
    short_decimal(digits, exponent.into())
        .and_then(|double| narrow(format, double))
        .unwrap_or_else(|| divide(format, digits.into(), exponent))
}

/// `digits * 10^exponent`, if both factors are exact, so that the host rounds just once.
#[inline]
fn short_decimal(digits: u64, exponent: i64) -> Option<f64> {
    let power = EXACT_POWERS_OF_TEN.get(usize::try_from(exponent.unsigned_abs()).ok()?)?;
    let value = digits as f64;
    (digits < 1 << 53).then(|| if exponent < 0 { value / power } else { value * power })
}

/// Rounds a number to `format` given only its nearest `f64`, if that settles it.
#[inline]
fn narrow(format: FloatFormat, double: f64) -> Option<Float> {
    if format == FloatFormat::F64 {
        return Some(double.into());
    }
    let spare_bits = f64::MANTISSA_DIGITS.checked_sub(format.precision() + 1)?;
    // A second rounding errs only from a midpoint, which is one bit longer than the format.
    if double.to_bits().trailing_zeros() < spare_bits {
        return Some(Float::from_f64(format, double));
    }
    let converted = Float::from(double).reformat(format, Rounding::NearestEven);
    (!converted.inexact).then_some(converted.value)
}

/// The value of `format` nearest to `digits * 10^exponent`, by exact arithmetic.
fn divide(format: FloatFormat, digits: UBig, exponent: i32) -> Float {
    let value = Exact { negative: false, significand: digits, exponent };
    let significand = UBig::from(5u8).pow(exponent.unsigned_abs() as usize);
    let fives = Exact { negative: false, significand, exponent: 0 };
    if exponent < 0 { value.over(fives) } else { value.times(fives) }.nearest(format)
}
