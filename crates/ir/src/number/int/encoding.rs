//! Integers as digits and as bytes.

use std::fmt;

use dashu_int::UBig;
use dashu_int::ops::BitTest;

use super::Int;

impl Int {
    /// Reads unsigned `digits` in a `radix` from 2 to 36.
    ///
    /// Returns `None` if there are no digits, a byte is not a digit, or the value needs more than
    /// `width` bits.
    #[inline]
    pub fn parse_magnitude(width: u32, digits: &[u8], radix: u32) -> Option<Int> {
        let mut value = 0u64;
        for &byte in digits {
            let digit = char::from(byte).to_digit(radix)?;
            match value.checked_mul(radix.into()).and_then(|v| v.checked_add(digit.into())) {
                Some(next) => value = next,
                None => return Int::parse_long_magnitude(width, digits, radix),
            }
        }
        (!digits.is_empty() && value.unbounded_shr(width) == 0).then(|| Int::from_u64(width, value))
    }

    #[cold]
    fn parse_long_magnitude(width: u32, digits: &[u8], radix: u32) -> Option<Int> {
        let digits = str::from_utf8(digits).ok()?.trim_start_matches('0');
        // The length alone refuses an oversized literal, before the costly conversion.
        let least_bits = (digits.len() - 1) as f64 * libm::log2(radix.into());
        if least_bits > f64::from(width) + 1.0 || !digits.chars().all(|c| c.is_digit(radix)) {
            return None;
        }
        let value = UBig::from_str_radix(digits, radix).ok()?;
        (value.bit_len() <= width as usize).then(|| Int::wrap(width, value.into()))
    }

    /// Appends the signed or the unsigned reading in decimal.
    #[inline]
    pub fn write_decimal(&self, signed: bool, out: &mut Vec<u8>) {
        let mut buffer = itoa::Buffer::new();
        let short = match signed {
            true => self.to_i64().map(|value| buffer.format(value)),
            false => self.to_u64().map(|value| buffer.format(value)),
        };
        match short {
            Some(text) => out.extend_from_slice(text.as_bytes()),
            None if signed => out.extend_from_slice(self.signed().to_string().as_bytes()),
            None => out.extend_from_slice(self.unsigned().to_string().as_bytes()),
        }
    }

    /// Reads little-endian bytes, zero-extending or truncating them to `width` bits.
    #[inline]
    pub fn from_le_bytes(width: u32, bytes: &[u8]) -> Int {
        if width > 64 {
            return Int::wrap(width, UBig::from_le_bytes(bytes).into());
        }
        let low = bytes.iter().take(8).rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte));
        Int::narrow(width, low)
    }

    /// Appends the fewest whole bytes that cover the width, lowest first. Spare bits are zero.
    #[inline]
    pub fn write_le_bytes(&self, out: &mut Vec<u8>) {
        let end = out.len() + self.width().div_ceil(8) as usize;
        match self.to_u64() {
            Some(bits) => out.extend_from_slice(&bits.to_le_bytes()),
            None => out.extend_from_slice(&self.unsigned().to_le_bytes()),
        }
        out.resize(end, 0);
    }
}

/// Shows the signed reading.
impl fmt::Display for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.signed().fmt(f)
    }
}

impl fmt::Debug for Int {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self} : i{}", self.width())
    }
}
