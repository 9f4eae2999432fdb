//! Bytes that are being put together, with large data borrowed rather than copied.

use std::borrow::Cow;
use std::io;

use crate::format::PADDING;

/// Shorter data is copied.
const WORTH_BORROWING: usize = 4 << 10;

#[derive(Default)]
pub struct Buffer<'a> {
    own: Vec<u8>,
    /// Each stretch of borrowed data, with its place in `own`.
    borrowed: Vec<(usize, &'a [u8])>,
    borrowed_len: usize,
}

/// A length whose value is not known yet.
pub struct Blank {
    at: usize,
    start: usize,
}

/// The bytes that a [`Blank`] takes. A number may be longer than it needs to be.
const BLANK: usize = 5;

impl<'a> Buffer<'a> {
    pub fn with_capacity(capacity: usize) -> Self {
        Self { own: Vec::with_capacity(capacity), ..Self::default() }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.own.len() + self.borrowed_len
    }

    #[inline]
    pub fn byte(&mut self, byte: u8) {
        self.own.push(byte);
    }

    pub fn copy(&mut self, bytes: &[u8]) {
        self.own.extend_from_slice(bytes);
    }

    pub fn bytes(&mut self, bytes: &'a [u8]) {
        if bytes.len() < WORTH_BORROWING {
            return self.copy(bytes);
        }
        self.borrowed.push((self.own.len(), bytes));
        self.borrowed_len += bytes.len();
    }

    pub fn add(&mut self, bytes: Cow<'a, [u8]>) {
        match bytes {
            Cow::Borrowed(bytes) => self.bytes(bytes),
            Cow::Owned(bytes) => self.copy(&bytes),
        }
    }

    /// Borrows all of `other`.
    pub fn append(&mut self, other: &'a Buffer) {
        other.stretches().for_each(|bytes| self.bytes(bytes));
    }

    #[inline]
    pub fn number(&mut self, number: u64) {
        let len = ((number | 1).ilog2() / 7 + 1) as usize;
        if len > 8 {
            self.byte(0);
            return self.copy(&number.to_le_bytes());
        }
        // Writing a whole word and cutting it short needs no branch on the length.
        let end = self.own.len() + len;
        self.own.extend_from_slice(&((number << 1 | 1) << (len - 1)).to_le_bytes());
        self.own.truncate(end);
    }

    #[inline]
    pub fn count(&mut self, count: usize) {
        self.number(count as u64);
    }

    pub fn signed(&mut self, number: i64) {
        self.number((number << 1 ^ number >> 63) as u64);
    }

    #[inline]
    pub fn flagged(&mut self, number: usize, flag: bool) {
        self.number((number as u64) << 1 | u64::from(flag));
    }

    /// Leaves room for the length of what follows.
    pub fn blank(&mut self) -> Blank {
        let at = self.own.len();
        self.copy(&[0; BLANK]);
        Blank { at, start: self.len() }
    }

    pub fn fill(&mut self, Blank { at, start }: Blank) {
        let len = (self.len() - start) as u64;
        assert!(len < 1 << (7 * BLANK), "the regions of one op are limited to 32 GiB");
        self.own[at..][..BLANK]
            .copy_from_slice(&((len << 1 | 1) << (BLANK - 1)).to_le_bytes()[..BLANK]);
    }

    pub fn align(&mut self, alignment: usize) {
        self.own.resize(self.own.len() + self.len().wrapping_neg() % alignment, PADDING);
    }

    pub fn stretches(&self) -> impl Iterator<Item = &[u8]> {
        let mut done = 0;
        let borrowed = self.borrowed.iter().copied().chain([(self.own.len(), &[][..])]);
        borrowed
            .flat_map(move |(at, bytes)| [&self.own[std::mem::replace(&mut done, at)..at], bytes])
    }

    pub fn to_vec(&self) -> Vec<u8> {
        self.stretches().collect::<Vec<_>>().concat()
    }

    pub fn write_to(&self, out: &mut dyn io::Write) -> io::Result<()> {
        self.stretches().try_for_each(|bytes| out.write_all(bytes))
    }
}
