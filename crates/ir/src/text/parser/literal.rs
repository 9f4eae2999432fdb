//! Numbers and strings.

use std::borrow::Cow;

use super::{ParseResult, Parser};
use crate::number::{Float, FloatFormat, Int};
use crate::text::bytes::{Class, closing_quote};
use crate::{Signedness, Type, TypeKind};

/// A number as written, before its type is known.
#[derive(Clone, Copy)]
pub(super) struct Number<'a> {
    /// Where the digits start.
    pub offset: usize,
    pub negative: bool,
    pub form: Form,
    /// The text without a sign or `0x`.
    pub digits: &'a [u8],
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    Decimal,
    Hex,
    Fraction,
}

/// A type that numbers can have.
#[derive(Clone, Copy)]
pub(super) enum Scalar {
    Int { width: u32, signedness: Signedness },
    Float(FloatFormat),
}

impl Scalar {
    pub fn width(self) -> u32 {
        match self {
            Scalar::Int { width, .. } => width,
            Scalar::Float(format) => format.width(),
        }
    }
}

impl Number<'_> {
    fn is_zero(&self) -> bool {
        let mut mantissa = self.digits.iter().take_while(|byte| !matches!(byte, b'e' | b'E'));
        mantissa.all(|byte| matches!(byte, b'0' | b'.'))
    }

    #[inline]
    fn magnitude(&self, width: u32) -> Option<Int> {
        Int::parse_magnitude(width, self.digits, if self.form == Form::Hex { 16 } else { 10 })
    }
}

/// The value of decimal digits, if it fits.
#[inline]
pub(super) fn decimal(digits: &[u8]) -> Option<u64> {
    digits
        .iter()
        .try_fold(0u64, |sum, digit| sum.checked_mul(10)?.checked_add((digit - b'0').into()))
}

/// The byte that an escape stands for and the length of `text` that it takes, after a backslash.
fn escape(text: &[u8]) -> Option<(u8, usize)> {
    let nibble = |byte: u8| char::from(byte).to_digit(16);
    match *text {
        [byte @ (b'"' | b'\\'), ..] => Some((byte, 1)),
        [b'n', ..] => Some((b'\n', 1)),
        [b't', ..] => Some((b'\t', 1)),
        [high, low, ..] => Some(((nibble(high)? << 4 | nibble(low)?) as u8, 2)),
        _ => None,
    }
}

/// Decodes hex digits, with no prefix.
pub(super) fn decode_hex(digits: &[u8]) -> Option<Vec<u8>> {
    // The decoder would take a second prefix.
    if digits.get(1).is_some_and(|byte| !byte.is_ascii_hexdigit()) {
        return None;
    }
    const_hex::decode(digits).ok()
}

impl<'a> Parser<'a> {
    /// Takes a decimal or hex integer, with an optional minus sign, that fits in `T`.
    #[inline]
    pub fn integer<T: TryFrom<i128>>(&mut self) -> ParseResult<T> {
        let offset = self.offset();
        let value = match self.short_integer() {
            Some(value) => value.into(),
            None => self.wide_integer()?,
        };
        T::try_from(value).map_err(|_| self.error_at_offset(offset, "this integer is out of range"))
    }

    /// Takes up to nine plain digits, as lines, columns and sizes are, if they are a whole number.
    #[inline]
    fn short_integer(&mut self) -> Option<u32> {
        let mut value = 0_u32;
        for (len, &byte) in self.rest().first_chunk::<10>()?.iter().enumerate() {
            if !byte.is_ascii_digit() {
                (len > 0 && !Class::NAME.has(byte)).then_some(())?;
                self.advance(len);
                return Some(value);
            }
            value = value.wrapping_mul(10).wrapping_add(u32::from(byte - b'0'));
        }
        None
    }

    fn wide_integer(&mut self) -> ParseResult<i128> {
        if !self.peek().is_ascii_digit() && !self.at("-") {
            return Err(self.error("expected an integer"));
        }
        let number = self.number()?;
        if number.form == Form::Fraction {
            return Err(self.error_at_offset(number.offset, "expected an integer"));
        }
        let magnitude = match number.magnitude(64) {
            Some(narrow) => narrow.to_u128(),
            None => number.magnitude(127).and_then(|wide| wide.to_u128()),
        };
        match magnitude {
            Some(magnitude) if number.negative => Ok(-(magnitude as i128)),
            Some(magnitude) => Ok(magnitude as i128),
            None => Err(self.error_at_offset(number.offset, "this integer is out of range")),
        }
    }

    /// Takes a number of any form, with an optional minus sign.
    #[inline]
    pub(super) fn number(&mut self) -> ParseResult<Number<'a>> {
        let negative = self.eat("-");
        let (offset, rest) = (self.offset(), self.rest());
        let (form, start, end) = match (Class::DIGIT.span(rest), rest) {
            (0, _) => return Err(self.expected("a number")),
            (_, [b'0', b'x', first, ..]) if first.is_ascii_hexdigit() => {
                (Form::Hex, 2, 2 + Class::HEX_DIGIT.span(&rest[2..]))
            }
            (whole, _) if rest.get(whole) == Some(&b'.') => {
                let end = whole + 1 + Class::DIGIT.span(&rest[whole + 1..]);
                let marker = match rest[end..] {
                    [b'e' | b'E', b'0'..=b'9', ..] => 1,
                    [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] => 2,
                    _ => 0,
                };
                (Form::Fraction, 0, end + marker + Class::DIGIT.span(&rest[end + marker..]))
            }
            (whole, _) => (Form::Decimal, 0, whole),
        };
        let limit = self.cx.registry().limits().literal_length;
        if end > limit {
            return Err(
                self.error(format!("this number is longer than the limit of {limit} digits"))
            );
        }
        self.advance(end);
        Ok(Number { offset, negative, form, digits: &rest[start..end] })
    }

    /// How numbers of `ty` are read, if it has numbers.
    #[inline]
    pub(super) fn scalar(&self, ty: Type) -> Option<Scalar> {
        match ty.kind(self.cx) {
            TypeKind::Integer { width, signedness } => Some(Scalar::Int { width, signedness }),
            TypeKind::Index => Some(Scalar::Int { width: 64, signedness: Signedness::Signed }),
            TypeKind::Float(format) => Some(Scalar::Float(format)),
            _ => None,
        }
    }

    /// The integer that `number` stands for. A signless type takes both readings of its bits.
    #[inline]
    pub(super) fn int_value(
        &self,
        number: Number,
        width: u32,
        signedness: Signedness,
    ) -> ParseResult<Int> {
        let fail = |message| Err(self.error_at_offset(number.offset, message));
        if number.form == Form::Fraction {
            return fail("an integer type cannot hold a floating-point literal");
        }
        if number.negative && signedness == Signedness::Unsigned {
            return fail("an unsigned type cannot hold a negative number");
        }
        let value =
            number.magnitude(width).map(|value| if number.negative { -value } else { value });
        match value {
            Some(value) if value.is_negative() == number.negative => Ok(value),
            Some(value) if !number.negative && signedness != Signedness::Signed => Ok(value),
            _ => fail("this integer is out of range for its type"),
        }
    }

    /// The float that `number` stands for. A hex literal gives its bits.
    #[inline]
    pub(super) fn float_value(&self, number: Number, format: FloatFormat) -> ParseResult<Float> {
        let message = match number.form {
            Form::Fraction => match Float::parse(format, number.digits) {
                Some(value) if !number.negative => return Ok(value),
                Some(value) if format.is_signed() => return Ok(-value),
                // A type without a sign still takes `-0.0`.
                Some(value) if number.is_zero() => return Ok(value),
                _ => "this floating-point type cannot hold a negative number",
            },
            Form::Decimal => "a floating-point literal needs a decimal point",
            Form::Hex if number.negative => "a hex float is a bit pattern, and takes no sign",
            Form::Hex => match number.magnitude(format.width()) {
                Some(bits) => return Ok(Float::from_int_bits(format, &bits)),
                None => "this bit pattern is wider than its floating-point type",
            },
        };
        Err(self.error_at_offset(number.offset, message))
    }

    /// Takes a quoted string, and returns its bytes. It borrows them unless there are escapes.
    #[inline]
    pub fn string(&mut self) -> ParseResult<Cow<'a, [u8]>> {
        if self.peek() != b'"' {
            return Err(self.expected("a string"));
        }
        let contents = &self.rest()[1..];
        let len = Class::IN_STRING.span(contents);
        if contents.get(len) != Some(&b'"') {
            return self.escaped_string().map(Cow::Owned);
        }
        self.advance(len + 2);
        Ok(Cow::Borrowed(&contents[..len]))
    }

    fn escaped_string(&mut self) -> ParseResult<Vec<u8>> {
        let mut bytes = Vec::new();
        let len = self.scan_string(self.offset(), |piece| bytes.extend_from_slice(piece))?;
        self.advance(len);
        Ok(bytes)
    }

    /// The length of the string that is next, with its quotes.
    pub(super) fn string_len(&self) -> ParseResult<usize> {
        self.scan_string(self.offset(), |_| {})
    }

    /// Feeds `sink` the bytes of the string at `start`, and returns its length with the quotes.
    pub(super) fn scan_string(
        &self,
        start: usize,
        mut sink: impl FnMut(&[u8]),
    ) -> ParseResult<usize> {
        let mut offset = start + 1;
        loop {
            let plain = Class::IN_STRING.span(&self.text[offset..]);
            sink(&self.text[offset..][..plain]);
            offset += plain;
            match self.text.get(offset) {
                Some(b'"') => return Ok(offset + 1 - start),
                Some(b'\\') => {
                    let Some((byte, len)) = escape(&self.text[offset + 1..]) else {
                        return Err(self.error_at_offset(offset, "a string has no such escape"));
                    };
                    sink(&[byte]);
                    offset += 1 + len;
                }
                _ => return Err(self.error_at_offset(offset, "this string has no closing quote")),
            }
        }
    }

    /// Takes a name that is written bare or in quotes.
    #[inline]
    pub fn identifier_or_string(&mut self, what: &str) -> ParseResult<Cow<'a, [u8]>> {
        match self.identifier() {
            Some(name) => Ok(Cow::Borrowed(name)),
            None if self.peek() == b'"' => self.string(),
            None => Err(self.expected(what)),
        }
    }

    /// Takes a string of the form `"0x..."`, and returns its digits unchecked.
    pub(super) fn hex_string(&mut self) -> Option<&'a [u8]> {
        let contents = self.rest().strip_prefix(b"\"0x")?;
        let len = closing_quote(contents)?;
        self.advance(len + 4);
        Some(&contents[..len])
    }
}
