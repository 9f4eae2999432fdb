//! Floats as MLIR text.

use std::fmt;
use std::io::Write;

use dashu_int::UBig;
use dashu_int::ops::BitTest;

use super::parse::from_decimal;
use super::{Float, bit_length};

/// The significant digits of the short form, which is padded with one more zero.
const SHORT_DIGITS: u32 = 6;

/// The lowest power of ten at which a long form starts without an exponent, and the most zeros
/// that may end one.
const PLAIN_RANGE: i32 = 3;

impl Float {
    /// Appends the value as `mlir-opt` prints it, and returns whether that is in hexadecimal.
    ///
    /// The text is six digits in scientific notation if they read back exactly, and otherwise as
    /// many digits as the format needs. Infinities, NaNs and long forms without a point are
    /// written as bit patterns.
    pub fn write(&self, out: &mut Vec<u8>) -> bool {
        let start = out.len();
        // Only an irregular `f80` encoding differs from the value that it stands for.
        let regular = *self == Float::from_rank(self.format, self.is_negative(), self.rank());
        if self.is_finite() && regular && self.write_decimal(out) {
            return false;
        }
        out.truncate(start);
        write!(out, "0x{:X}", self.bits()).expect("a vector accepts every write");
        true
    }

    /// Appends a finite value, and returns whether the text is a float literal.
    fn write_decimal(self, out: &mut Vec<u8>) -> bool {
        if self.is_negative() {
            out.push(b'-');
        }
        if self.is_zero() {
            out.extend_from_slice(b"0.000000e+00");
            return true;
        }
        let expansion = Expansion::of(self);
        let short = expansion.shorten(SHORT_DIGITS);
        if from_decimal(self.format, short.digits as u64, short.exponent) == self.abs() {
            short.write_short(out);
            return true;
        }
        let length = 2 + bits_to_digits(self.format.precision());
        expansion.shorten(length).write_long(length, out)
    }
}

/// MLIR's estimate of the decimal digits in a number of bits.
fn bits_to_digits(bits: u32) -> u32 {
    bits * 59 / 196
}

/// MLIR's estimate of the bits in a number of decimal digits.
fn digits_to_bits(digits: u32) -> u32 {
    (digits * 196).div_ceil(59)
}

/// A positive value, `odd * 2^exponent`, seen as the integer that all its decimal digits form.
struct Expansion {
    odd: u128,
    exponent: i32,
    /// The length in bits of that integer, which is rarely worth computing.
    bits: u32,
}

impl Expansion {
    fn of(value: Float) -> Expansion {
        let (significand, exponent) = value.decode();
        let zeros = significand.trailing_zeros();
        let (odd, exponent) = (significand >> zeros, exponent + zeros as i32);
        let bits = match u32::try_from(exponent) {
            Ok(twos) => bit_length(odd) + twos,
            Err(_) => bit_length_with_fives(odd, exponent.unsigned_abs() as usize),
        };
        Expansion { odd, exponent, bits }
    }

    /// Shortens to at most `length` digits.
    ///
    /// To match MLIR's text this is not correct rounding. Digits are first cut off by an estimate
    /// from the length in bits, and only those left over, often none, round half up.
    fn shorten(&self, length: u32) -> Decimal {
        let cut = bits_to_digits(self.bits.saturating_sub(digits_to_bits(length)));
        let mut exponent = self.exponent.min(0) + cut as i32;
        let mut digits = scale(self.odd, self.exponent - exponent, -exponent);
        let limit = POWERS_OF_FIVE[length as usize] << length;
        let mut dropped = 0;
        while digits >= limit {
            (digits, dropped) = split_last_digit(digits);
            exponent += 1;
        }
        digits += u128::from(dropped >= 5);
        while let (rest, 0) = split_last_digit(digits) {
            (digits, exponent) = (rest, exponent + 1);
        }
        Decimal { digits, exponent }
    }
}

/// Divides by ten, in 64 bits where possible because that is several times faster.
#[inline]
fn split_last_digit(value: u128) -> (u128, u8) {
    match u64::try_from(value) {
        Ok(value) => ((value / 10).into(), (value % 10) as u8),
        Err(_) => (value / 10, (value % 10) as u8),
    }
}

/// The positive number `digits * 10^exponent`, with no zero at the end of `digits`.
struct Decimal {
    digits: u128,
    exponent: i32,
}

impl Decimal {
    /// Writes the form `1.250000e-01`.
    fn write_short(&self, out: &mut Vec<u8>) {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(self.digits as u32).as_bytes();
        let power = self.exponent + digits.len() as i32 - 1;
        write_scientific(digits, SHORT_DIGITS as usize, b'e', power, 2, out);
    }

    /// Writes the form `12.5`, `0.0125` or `1.25E-7`. Returns false, having written nothing, for
    /// a value that would appear as an integer of at most `length` digits.
    fn write_long(&self, length: u32, out: &mut Vec<u8>) -> bool {
        let mut buffer = itoa::Buffer::new();
        let digits = match u64::try_from(self.digits) {
            Ok(digits) => buffer.format(digits).as_bytes(),
            Err(_) => buffer.format(self.digits).as_bytes(),
        };
        let power = self.exponent + digits.len() as i32 - 1;
        if (0..=PLAIN_RANGE).contains(&self.exponent) && power < length as i32 {
            return false;
        }
        if self.exponent >= 0 || power < -PLAIN_RANGE {
            write_scientific(digits, 1, b'E', power, 1, out);
        } else if power < 0 {
            out.extend_from_slice(&b"0.00"[..(1 - power) as usize]);
            out.extend_from_slice(digits);
        } else {
            let (whole, fraction) = digits.split_at(power as usize + 1);
            out.extend_from_slice(whole);
            out.push(b'.');
            out.extend_from_slice(fraction);
        }
        true
    }
}

/// Writes scientific notation, padding the fraction and the power with zeros to the given lengths.
#[inline]
fn write_scientific(
    digits: &[u8],
    fraction_length: usize,
    marker: u8,
    power: i32,
    power_length: usize,
    out: &mut Vec<u8>,
) {
    out.extend_from_slice(&[digits[0], b'.']);
    out.extend_from_slice(&digits[1..]);
    out.resize(out.len() + fraction_length.saturating_sub(digits.len() - 1), b'0');
    out.extend_from_slice(&[marker, if power < 0 { b'-' } else { b'+' }]);
    let mut buffer = itoa::Buffer::new();
    let power = buffer.format(power.unsigned_abs()).as_bytes();
    out.resize(out.len() + power_length.saturating_sub(power.len()), b'0');
    out.extend_from_slice(power);
}

/// The powers of five that fit in a `u128`.
static POWERS_OF_FIVE: [u128; 56] = {
    let mut powers = [1; 56];
    let mut n = 1;
    while n < powers.len() {
        powers[n] = powers[n - 1] * 5;
        n += 1;
    }
    powers
};

/// For each power of five that an `f64` needs: its leading 64 bits, too low by less than two, and
/// its length in bits.
static LEADING_FIVES: [(u64, u32); 1075] = {
    let mut table = [(0, 0); 1075];
    let (mut leading, mut length) = (1u128 << 123, 1);
    let mut n = 0;
    while n < table.len() {
        table[n] = ((leading >> 60) as u64, length);
        let growth = 4 - (leading * 5).leading_zeros();
        (leading, length) = ((leading * 5) >> growth, length + growth);
        n += 1;
    }
    table
};

fn big_power_of_five(power: usize) -> UBig {
    UBig::from(5u8).pow(power)
}

/// The length in bits of `value * 5^fives`.
fn bit_length_with_fives(value: u128, fives: usize) -> u32 {
    if let Some(&(leading, length)) = LEADING_FIVES.get(fives)
        && bit_length(value) < 64
    {
        let low = value * u128::from(leading);
        if bit_length(low) == bit_length(low + 2 * value) {
            return bit_length(low) + length - 64;
        }
    }
    (UBig::from(value) * big_power_of_five(fives)).bit_len() as u32
}

/// The whole part of `value * 2^twos * 5^fives`, which must fit in the result.
#[inline]
fn scale(value: u128, twos: i32, fives: i32) -> u128 {
    let (up, down) = (twos.max(0) as u32, twos.min(0).unsigned_abs());
    let count = fives.unsigned_abs() as usize;
    if let Some(&power) = POWERS_OF_FIVE.get(count)
        && up <= value.leading_zeros()
    {
        let shifted = value << up;
        let scaled = if fives < 0 { Some(shifted / power) } else { shifted.checked_mul(power) };
        if let Some(scaled) = scaled {
            return scaled.unbounded_shr(down);
        }
    }
    let (shifted, power) = (UBig::from(value) << up as usize, big_power_of_five(count));
    let scaled = if fives < 0 { shifted / power } else { shifted * power };
    u128::try_from(scaled >> down as usize).expect("at most 38 digits are kept")
}

/// Shows the text that [`Float::write`] gives.
impl fmt::Display for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = Vec::new();
        self.write(&mut text);
        f.pad(&String::from_utf8_lossy(&text))
    }
}

impl fmt::Debug for Float {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} : {}", self.format.name())
    }
}
