//! Numbers, bytes and sections, read with every bound checked.

use std::fmt;

use crate::format::{PADDING, section};

/// A fault in bytecode, and the byte where it was found.
#[derive(Debug)]
pub struct DecodeError(Box<(usize, String)>);

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot read the bytecode at byte {}: {}", self.0.0, self.0.1)
    }
}

impl std::error::Error for DecodeError {}

pub type Result<T, E = DecodeError> = std::result::Result<T, E>;

/// A part of a file that is yet to be read.
#[derive(Clone, Copy, Default)]
pub struct Cursor<'a> {
    rest: &'a [u8],
    /// The offset in the file where `rest` ends.
    end: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(file: &'a [u8]) -> Self {
        Self { rest: file, end: file.len() }
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    pub fn offset(&self) -> usize {
        self.end - self.rest.len()
    }

    /// The part from `start` to `end`, which count from here and must be in bounds.
    #[inline]
    pub fn slice(&self, start: usize, end: usize) -> Self {
        Self { rest: &self.rest[start..end], end: self.offset() + end }
    }

    #[cold]
    pub fn error(&self, message: impl fmt::Display) -> DecodeError {
        DecodeError(Box::new((self.offset(), message.to_string())))
    }

    #[cold]
    fn truncated(&self) -> DecodeError {
        self.error("the data ends too soon")
    }

    /// Fails unless all of `what` has been read.
    #[inline]
    pub fn finish(&self, what: &str) -> Result<()> {
        match self.rest.len() {
            0 => Ok(()),
            left => Err(self.error(format_args!("{left} bytes are left over after {what}"))),
        }
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8> {
        self.rest.split_off_first().copied().ok_or_else(|| self.truncated())
    }

    #[inline]
    pub fn bytes(&mut self, len: u64) -> Result<&'a [u8]> {
        let bytes = len.try_into().ok().and_then(|len: usize| self.rest.split_off(..len));
        bytes.ok_or_else(|| self.truncated())
    }

    #[inline]
    pub fn take(&mut self, len: u64) -> Result<Self> {
        Ok(Self { rest: self.bytes(len)?, end: self.offset() })
    }

    /// A length, and then that many bytes.
    #[inline]
    pub fn sized(&mut self) -> Result<Self> {
        let len = self.number()?;
        self.take(len)
    }

    /// A number of one to nine bytes. The trailing zeros of the first say how many follow.
    #[inline(always)]
    pub fn number(&mut self) -> Result<u64> {
        if let Some(&word) = self.rest.first_chunk::<8>()
            && word[0] != 0
        {
            let len = word[0].trailing_zeros() + 1;
            self.rest = &self.rest[len as usize..];
            return Ok(u64::from_le_bytes(word) << (64 - 8 * len) >> (64 - 7 * len));
        }
        self.number_bytewise()
    }

    fn number_bytewise(&mut self) -> Result<u64> {
        let first = self.byte()?;
        let more = first.trailing_zeros();
        let high =
            self.bytes(more.into())?.iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
        Ok(if first == 0 { high } else { (high << 8 | u64::from(first)) >> (more + 1) })
    }

    #[inline]
    pub fn signed(&mut self) -> Result<i64> {
        self.number().map(|zigzag| (zigzag >> 1) as i64 ^ -((zigzag & 1) as i64))
    }

    /// A number, and the flag in its lowest bit.
    #[inline]
    pub fn flagged(&mut self) -> Result<(u64, bool)> {
        self.number().map(|both| (both >> 1, both & 1 != 0))
    }

    /// Like [`flagged`](Self::flagged) if `has_flag`, and otherwise a number with `default`.
    #[inline]
    pub fn flagged_if(&mut self, has_flag: bool, default: bool) -> Result<(u64, bool)> {
        if has_flag { self.flagged() } else { Ok((self.number()?, default)) }
    }

    /// The length of a list whose items follow.
    #[inline]
    pub fn count(&mut self) -> Result<usize> {
        let count = self.number()?;
        self.plausible(count)
    }

    /// Checks that a byte is left for each of `count` items, so that it is safe to make room.
    #[inline]
    pub fn plausible(&self, count: u64) -> Result<usize> {
        match count <= self.rest.len() as u64 {
            true => Ok(count as usize),
            false => Err(self.error(format_args!("{count} items cannot fit in what is left"))),
        }
    }

    /// The item at `index` in a table of `what`.
    #[inline]
    pub fn at<'t, T>(&self, table: &'t [T], index: u64, what: &str) -> Result<&'t T> {
        let item = index.try_into().ok().and_then(|index: usize| table.get(index));
        item.ok_or_else(|| self.error(format_args!("there is no {what} number {index}")))
    }

    /// Reads a position in a table of `what`, and returns the item there.
    #[inline]
    pub fn pick<'t, T>(&mut self, table: &'t [T], what: &str) -> Result<&'t T> {
        let index = self.number()?;
        self.at(table, index, what)
    }

    /// The bytes before the next zero, which is skipped.
    pub fn terminated(&mut self) -> Result<&'a [u8]> {
        let len = self.rest.iter().position(|&byte| byte == 0).ok_or_else(|| self.truncated())?;
        Ok(&self.bytes(len as u64 + 1)?[..len])
    }

    /// Skips the padding up to a multiple of `alignment`.
    pub fn align(&mut self, alignment: u64) -> Result<()> {
        if !alignment.is_power_of_two() {
            return Err(self.error(format_args!("the alignment {alignment} is not a power of two")));
        }
        let padding = self.bytes((self.offset() as u64).wrapping_neg() % alignment)?;
        match padding.iter().all(|&byte| byte == PADDING) {
            true => Ok(()),
            false => Err(self.error("the padding holds other bytes")),
        }
    }

    /// The id and the contents of a section.
    pub fn section(&mut self) -> Result<(u8, Self)> {
        let (id, len) = (self.byte()?, self.number()?);
        if id & section::ALIGNED != 0 {
            let alignment = self.number()?;
            self.align(alignment)?;
        }
        Ok((id & !section::ALIGNED, self.take(len)?))
    }

    /// The contents of a section that must have the id `wanted`.
    pub fn section_of(&mut self, wanted: u8) -> Result<Self> {
        let (start, name) = (*self, section::NAMES[wanted as usize]);
        match self.section()? {
            (id, contents) if id == wanted => Ok(contents),
            _ => Err(start.error(format_args!("expected the {name} section"))),
        }
    }
}
