//! The classes of bytes that tokens are made of.

use memchr::memchr3;
use smallvec::SmallVec;

/// A set of bytes, tested with one table look-up.
#[derive(Clone, Copy)]
pub(super) struct Class(u8);

impl Class {
    /// Starts a bare identifier.
    pub const NAME_START: Class = Class(1);
    /// Continues a bare identifier.
    pub const NAME: Class = Class(2);
    /// Makes up the name after `%`, `^`, `#` or `!`.
    pub const SUFFIX: Class = Class(4);
    pub const DIGIT: Class = Class(8);
    pub const HEX_DIGIT: Class = Class(16);
    /// Is white space, or may start a comment.
    pub const GAP: Class = Class(32);
    /// Is printed as itself in a string.
    pub const PLAIN: Class = Class(64);
    /// Is read as itself in a string.
    pub const IN_STRING: Class = Class(128);

    #[inline(always)]
    pub fn has(self, byte: u8) -> bool {
        CLASSES[byte as usize] & self.0 != 0
    }

    /// The number of leading bytes of `text` that are in the class.
    #[inline(always)]
    pub fn span(self, text: &[u8]) -> usize {
        // A block of fixed length is unrolled, with no test for the end of the text.
        let mut start = 0;
        while let Some(block) = text[start..].first_chunk::<8>() {
            match block.iter().position(|&byte| !self.has(byte)) {
                Some(len) => return start + len,
                None => start += block.len(),
            }
        }
        start + text[start..].iter().take_while(|&&byte| self.has(byte)).count()
    }
}

static CLASSES: [u8; 256] = {
    const fn when(holds: bool, class: Class) -> u8 {
        if holds { class.0 } else { 0 }
    }
    let mut table = [0; 256];
    let mut index = 0;
    while index < table.len() {
        let byte = index as u8;
        let name = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'$' | b'.');
        table[index] = when(byte.is_ascii_alphabetic() || byte == b'_', Class::NAME_START)
            | when(name, Class::NAME)
            | when(name || byte == b'-', Class::SUFFIX)
            | when(byte.is_ascii_digit(), Class::DIGIT)
            | when(byte.is_ascii_hexdigit(), Class::HEX_DIGIT)
            | when(matches!(byte, b' ' | b'\t' | b'\n' | b'\r' | b'\0' | b'/'), Class::GAP)
            | when(matches!(byte, b' '..=b'~') && !matches!(byte, b'"' | b'\\'), Class::PLAIN)
            | when(!matches!(byte, b'"' | b'\\' | b'\n' | 0x0B | 0x0C), Class::IN_STRING);
        index += 1;
    }
    table
};

/// The length of the bare identifier that `text` starts with, or 0.
#[inline(always)]
pub(super) fn identifier_len(text: &[u8]) -> usize {
    match text.first() {
        Some(&first) if Class::NAME_START.has(first) => Class::NAME.span(text),
        _ => 0,
    }
}

/// The length of the name that `text` starts with, as it may follow a sigil, or 0.
#[inline(always)]
pub(super) fn suffix_len(text: &[u8]) -> usize {
    let is_number = text.first().is_some_and(u8::is_ascii_digit);
    if is_number { Class::DIGIT } else { Class::SUFFIX }.span(text)
}

/// Whether two short texts are equal. Calling `memcmp` would cost several times as much.
#[inline(always)]
pub(crate) fn same(a: &[u8], b: &[u8]) -> bool {
    /// The first and the last `N` bytes, which are all of up to `2 * N`.
    #[inline(always)]
    fn ends<const N: usize>(text: &[u8]) -> Option<(&[u8; N], &[u8; N])> {
        text.first_chunk().zip(text.last_chunk())
    }
    a.len() == b.len()
        && match a.len() {
            0..2 => a.first() == b.first(),
            2..4 => ends::<2>(a) == ends(b),
            4..8 => ends::<4>(a) == ends(b),
            8..=16 => ends::<8>(a) == ends(b),
            _ => a == b,
        }
}

/// Users' text as it may appear in a message: escaped, and cut short if it is long.
pub(super) fn excerpt(text: &[u8]) -> String {
    const LONGEST: usize = 80;
    match text.get(..LONGEST) {
        Some(start) => format!("{}...", start.escape_ascii()),
        None => text.escape_ascii().to_string(),
    }
}

/// The index of the quote that ends a string whose contents `text` starts with.
pub(super) fn closing_quote(text: &[u8]) -> Option<usize> {
    let mut index = 0;
    loop {
        index += memchr3(b'"', b'\\', b'\n', text.get(index..)?)?;
        match text[index] {
            b'"' => return Some(index),
            b'\\' => index += 2,
            _ => return None,
        }
    }
}

/// The length of the bracketed text that `text` starts with, or the index of its first fault.
pub(super) fn balanced_len(text: &[u8]) -> Result<usize, usize> {
    let (mut closers, mut index) = (SmallVec::<[u8; 16]>::new(), 0);
    while let Some(&byte) = text.get(index) {
        match byte {
            b'<' => closers.push(b'>'),
            b'(' => closers.push(b')'),
            b'[' => closers.push(b']'),
            b'{' => closers.push(b'}'),
            b'>' | b')' | b']' | b'}' if closers.pop() != Some(byte) => break,
            b'-' if text.get(index + 1) == Some(&b'>') => index += 1,
            b'"' => index += 1 + closing_quote(&text[index + 1..]).ok_or(index)?,
            b'\0' => break,
            _ => {}
        }
        index += 1;
        if closers.is_empty() {
            return Ok(index);
        }
    }
    Err(index)
}
