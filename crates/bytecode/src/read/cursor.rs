//! Numbers, bytes and sections, read with every bound checked.

use std::fmt;

use crate::format::{PADDING, section};

/// A fault in bytecode, and the byte where it was found.
#[derive(Debug, thiserror::Error)]
#[error("cannot read the bytecode at byte {}: {}", .0.0, .0.1)]
pub struct DecodeError(Box<(usize, String)>);

pub type Result<T, E = DecodeError> = std::result::Result<T, E>;

/// A part of a file that is yet to be read.
#[derive(Clone, Copy, Default)]
pub struct Cursor<'a> {
    file: &'a [u8],
    offset: usize,
    end: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(file: &'a [u8]) -> Self {
        Self { file, offset: 0, end: file.len() }
    }

    pub fn file_len(&self) -> usize {
        self.file.len()
    }

    #[inline]
    pub fn rest(&self) -> &'a [u8] {
        &self.file[self.offset..self.end]
    }

    /// How many bytes are left.
    #[inline]
    pub fn left(&self) -> usize {
        self.end - self.offset
    }

    pub fn offset(&self) -> usize {
        self.offset
    }

    /// The part from `start` to `end`, which count from here and must be in bounds.
    #[inline]
    pub fn slice(&self, start: usize, end: usize) -> Self {
        Self { offset: self.offset + start, end: self.offset + end, ..*self }
    }

    #[cold]
    pub fn error(&self, message: impl fmt::Display) -> DecodeError {
        DecodeError(Box::new((self.offset, message.to_string())))
    }

    #[cold]
    fn truncated(&self) -> DecodeError {
        self.error("the data ends too soon")
    }

    /// Fails unless all of `what` has been read.
    #[inline]
    pub fn finish(&self, what: &str) -> Result<()> {
        match self.left() {
            0 => Ok(()),
            left => Err(self.error(format_args!("{left} bytes are left over after {what}"))),
        }
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8> {
        Ok(self.file[self.take(1)?.offset])
    }

    #[inline]
    pub fn bytes(&mut self, len: u64) -> Result<&'a [u8]> {
        Ok(self.take(len)?.rest())
    }

    #[inline]
    pub fn take(&mut self, len: u64) -> Result<Self> {
        if len > self.left() as u64 {
            return Err(self.truncated());
        }
        let taken = self.slice(0, len as usize);
        self.offset = taken.end;
        Ok(taken)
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
        // The word may reach past the end of this part, though the number may not.
        if let Some(&word) = self.file[self.offset..].first_chunk::<8>()
            && let len @ ..=8 = word[0].trailing_zeros() as usize + 1
            && len <= self.left()
        {
            self.offset += len;
            return Ok(u64::from_le_bytes(word) << (64 - 8 * len) >> (64 - 7 * len));
        }
        self.number_bytewise()
    }

    /// Like [`number`](Self::number), for one that nearly always takes a byte.
    #[inline(always)]
    pub fn small_number(&mut self) -> Result<u64> {
        match self.file.get(self.offset) {
            Some(&byte) if byte & 1 == 1 && self.left() > 0 => {
                self.offset += 1;
                Ok(u64::from(byte >> 1))
            }
            _ => self.longer_number(),
        }
    }

    #[inline(never)]
    fn longer_number(&mut self) -> Result<u64> {
        self.number()
    }

    #[cold]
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
    #[inline(always)]
    pub fn count(&mut self) -> Result<usize> {
        let count = self.small_number()?;
        self.plausible(count)
    }

    /// Checks that a byte is left for each of `count` items, so that it is safe to make room.
    #[inline]
    pub fn plausible(&self, count: u64) -> Result<usize> {
        match count <= self.left() as u64 {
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
        let len = self.rest().iter().position(|&byte| byte == 0).ok_or_else(|| self.truncated())?;
        Ok(&self.bytes(len as u64 + 1)?[..len])
    }

    /// Skips the padding up to a multiple of `alignment`.
    pub fn align(&mut self, alignment: u64) -> Result<()> {
        if !alignment.is_power_of_two() {
            return Err(self.error(format_args!("the alignment {alignment} is not a power of two")));
        }
        let padding = self.bytes((self.offset as u64).wrapping_neg() % alignment)?;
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
