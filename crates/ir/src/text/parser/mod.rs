//! The cursor, and the grammar of types, attributes and locations on top of it.

mod affine;
mod attribute;
mod dialect;
mod elements;
mod error;
mod file;
mod literal;
mod location;
mod resources;
mod source;
mod types;
mod window;

use std::sync::{Arc, OnceLock};

use hashbrown::HashMap;
use memchr::{memchr_iter, memchr2, memrchr};

use super::bytes::{Class, identifier_len, suffix_len};
use crate::{Attribute, Context, Diagnostic, Location, NamedAttr, Type, stack};

pub use location::{DeferredLocation, TrailingLocation};
pub use source::Source;
pub(crate) use window::{WINDOW, Window};

/// A parsed value, or the first error in its text.
pub type ParseResult<T> = Result<T, Diagnostic>;

/// A cursor over a [`Source`].
///
/// It always stands at the start of a token: white space and comments are skipped after each
/// one. Several parsers may read one source on different threads.
pub struct Parser<'a> {
    cx: &'a Context,
    source: &'a Source<'a>,
    /// The window on the source, from which offsets count.
    text: &'a [u8],
    /// From this offset on, an op may not be in the window whole.
    cut: usize,
    at: Mark,
    depth: usize,
    /// The total size of the aliases used so far, had they been written out.
    aliased_bytes: usize,
    aliases: OnceLock<Arc<source::Aliases>>,
    pub(crate) known: Known,
}

/// A place in a [`Source`] that a [`Parser`] can go to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mark {
    /// Where in the source the window starts.
    origin: usize,
    offset: usize,
    line_start: usize,
    line: u32,
}

impl Mark {
    /// The number of bytes before this place.
    pub fn offset(self) -> usize {
        self.offset
    }
}

/// The meanings of short pieces of text, which real files repeat over and over.
#[derive(Default)]
pub(crate) struct Known {
    types: Seen<Type>,
    dictionaries: Seen<Box<[NamedAttr]>>,
}

type Seen<T> = HashMap<Box<[u8]>, T>;

impl<'a> Parser<'a> {
    /// A parser at the first token of `source`.
    pub fn new(cx: &'a Context, source: &'a Source<'a>) -> Self {
        Parser {
            cx,
            source,
            text: source.text(),
            cut: if source.is_in_memory() { usize::MAX } else { 0 },
            at: source.first_token,
            depth: 0,
            aliased_bytes: 0,
            aliases: OnceLock::new(),
            known: Known::default(),
        }
    }

    /// The context that types and attributes are made in.
    #[inline]
    pub fn context(&self) -> &'a Context {
        self.cx
    }

    /// The file being read.
    #[inline]
    pub fn source(&self) -> &'a Source<'a> {
        self.source
    }

    /// The current place.
    #[inline]
    pub fn mark(&self) -> Mark {
        self.at
    }

    /// Goes to a place that any parser of the same source has marked.
    #[inline]
    pub fn seek(&mut self, mark: Mark) {
        if mark.origin == self.at.origin {
            self.at = mark;
        } else {
            // That is another window. Running out of this one has the file read again as a whole.
            self.at.offset = self.text.len();
            self.cut = self.cut.min(self.text.len());
        }
    }

    /// The first byte of the next token, or 0 at the end.
    #[inline(always)]
    pub fn peek(&self) -> u8 {
        self.ahead(0)
    }

    /// Whether no token is left.
    #[inline]
    pub fn at_end(&self) -> bool {
        self.at.offset >= self.text.len()
    }

    /// The offset of the next token.
    #[inline]
    pub fn offset(&self) -> usize {
        self.at.offset
    }

    /// The location of the next token.
    #[inline]
    pub fn here(&self) -> Location {
        let column = self.at.offset - self.at.line_start + 1;
        Location::file(self.source.name(), self.at.line, column as u32)
    }

    /// Whether the next token is this punctuation or this whole keyword.
    #[inline(always)]
    pub fn at(&self, token: &str) -> bool {
        // Most tests fail at the first byte, and most tokens have no other.
        let after = match (self.rest(), token.as_bytes()) {
            ([next, after @ ..], [only]) if next == only => after,
            (rest @ [next, ..], [first, ..])
                if next == first && rest.starts_with(token.as_bytes()) =>
            {
                &rest[token.len()..]
            }
            _ => return token.is_empty(),
        };
        match token.as_bytes() {
            b"-" => !after.starts_with(b">"),
            b"{" => !after.starts_with(b"-#"),
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => {
                !after.first().is_some_and(|&byte| Class::NAME.has(byte))
            }
            _ => true,
        }
    }

    /// Takes this punctuation or keyword if it is next.
    #[inline(always)]
    pub fn eat(&mut self, token: &str) -> bool {
        let found = self.at(token);
        if found {
            self.advance(token.len());
        }
        found
    }

    /// Takes this punctuation or keyword, which must be next.
    #[inline(always)]
    pub fn expect(&mut self, token: &str) -> ParseResult<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected_token(token)) }
    }

    /// The bare identifier that is next, without taking it.
    #[inline]
    pub fn peek_identifier(&self) -> Option<&'a [u8]> {
        Some(self.word()).filter(|word| !word.is_empty())
    }

    /// Takes a bare identifier if one is next.
    #[inline]
    pub fn identifier(&mut self) -> Option<&'a [u8]> {
        let word = self.peek_identifier()?;
        self.advance(word.len());
        Some(word)
    }

    /// The text up to the next space, if that is near. It need not be an identifier.
    #[inline(always)]
    pub(crate) fn peek_until_space(&self) -> Option<&'a [u8]> {
        const ONES: u128 = u128::MAX / 255;
        let rest = self.rest();
        let differences = u128::from_le_bytes(*rest.first_chunk()?) ^ (ONES * u128::from(b' '));
        let spaces = differences.wrapping_sub(ONES) & !differences & ONES << 7;
        (spaces != 0).then(|| &rest[..spaces.trailing_zeros() as usize / 8])
    }

    /// Takes a name such as `%x` or `^bb1`, and returns it without its `sigil`.
    #[inline(always)]
    pub(crate) fn sigil_name(&mut self, sigil: u8) -> ParseResult<&'a [u8]> {
        if let Some((&first, after)) = self.rest().split_first()
            && first == sigil
            && let len @ 1.. = suffix_len(after)
        {
            self.advance(1 + len);
            return Ok(&after[..len]);
        }
        Err(self.expected_name(sigil))
    }

    /// Takes the `#3` that picks one result of a group, if it is next.
    #[inline(always)]
    pub(crate) fn result_number(&mut self) -> ParseResult<Option<u32>> {
        if self.peek() != b'#' || !self.ahead(1).is_ascii_digit() {
            return Ok(None);
        }
        let place = self.here();
        match literal::decimal(self.sigil_name(b'#')?).map(u32::try_from) {
            Some(Ok(number)) => Ok(Some(number)),
            _ => Err(self.error_at(place, "this result number is too large")),
        }
    }

    /// Takes `@name` or `@"name"`, and returns the name as a string attribute.
    pub fn symbol_name(&mut self) -> ParseResult<Attribute> {
        if self.peek() != b'@' {
            return Err(self.expected("a symbol name, as in `@name`"));
        }
        if self.ahead(1) != b'"' && !Class::NAME_START.has(self.ahead(1)) {
            return Err(self.error("a letter, `_` or a string must follow `@`"));
        }
        self.at.offset += 1;
        Ok(self.cx.string(self.identifier_or_string("a symbol name")?))
    }

    /// Parses items between `open` and `close`, separated by commas. There may be none.
    #[inline]
    pub fn list(
        &mut self,
        open: &str,
        close: &str,
        mut item: impl FnMut(&mut Self) -> ParseResult<()>,
    ) -> ParseResult<()> {
        self.expect(open)?;
        if self.eat(close) {
            return Ok(());
        }
        loop {
            item(self)?;
            if !self.eat(",") {
                return self.expect(close);
            }
        }
    }

    /// Goes one level deeper, unless that passes the nesting limit.
    #[inline]
    pub fn enter(&mut self) -> ParseResult<()> {
        let limit = self.cx.registry().limits().nesting as usize;
        if self.depth >= limit {
            return Err(self.too_deep(limit));
        }
        self.depth += 1;
        Ok(())
    }

    /// Undoes one [`enter`](Self::enter).
    #[inline]
    pub fn leave(&mut self) {
        self.depth -= 1;
    }

    /// Runs `parse` one level deeper, with room on the stack.
    #[inline]
    pub fn nested<T: Send>(
        &mut self,
        parse: impl FnOnce(&mut Self) -> ParseResult<T> + Send,
    ) -> ParseResult<T> {
        self.enter()?;
        let result = stack::ensure(|| parse(self));
        self.leave();
        result
    }

    #[inline(always)]
    fn rest(&self) -> &'a [u8] {
        &self.text[self.at.offset..]
    }

    #[inline(always)]
    fn ahead(&self, distance: usize) -> u8 {
        self.text.get(self.at.offset + distance).copied().unwrap_or(0)
    }

    /// The next bare identifier, or nothing.
    #[inline(always)]
    pub(crate) fn word(&self) -> &'a [u8] {
        let rest = self.rest();
        &rest[..identifier_len(rest)]
    }

    /// Takes a token of `len` bytes, and the gap after it.
    #[inline(always)]
    pub(crate) fn advance(&mut self, len: usize) {
        self.at.offset += len;
        if self.peek() == b' ' {
            self.at.offset += 1;
        }
        if Class::GAP.has(self.peek()) {
            self.at.skip_gap(self.text);
        }
    }

    /// Like `advance`, for text that may hold line breaks.
    fn advance_lines(&mut self, len: usize) {
        self.at.pass(&self.rest()[..len]);
        self.advance(0);
    }

    /// The text from here through the first `close`, if that is near enough to be remembered.
    #[inline]
    fn short_text(&self, close: u8) -> Option<&'a [u8]> {
        const LONGEST: usize = 512;
        let rest = self.rest();
        let end = memchr2(close, b'\n', &rest[..rest.len().min(LONGEST)])?;
        (rest[end] == close).then(|| &rest[..=end])
    }

    /// Runs `parse`, and says whether it took just `text` and would always give the same result.
    fn parse_repeatable<T>(
        &mut self,
        text: Option<&[u8]>,
        parse: impl FnOnce(&mut Self) -> ParseResult<T>,
    ) -> ParseResult<(T, bool)> {
        let (mut end, aliased_bytes) = (self.at, self.aliased_bytes);
        let value = parse(self)?;
        let Some(text) = text else { return Ok((value, false)) };
        end.offset += text.len();
        end.skip_gap(self.text);
        // What an alias means depends on whether its definition comes earlier.
        Ok((value, end == self.at && aliased_bytes == self.aliased_bytes))
    }
}

/// Adds to a table, which starts afresh when full so that it stays in the processor's cache.
fn remember<T>(seen: &mut Seen<T>, text: &[u8], meaning: T) {
    const CAPACITY: usize = 3584;
    if seen.len() >= CAPACITY {
        seen.clear();
    }
    seen.insert(text.into(), meaning);
}

impl Mark {
    /// Moves past white space and comments.
    fn skip_gap(&mut self, text: &[u8]) {
        let mut offset = self.offset;
        while let Some(&byte) = text.get(offset) {
            match byte {
                b' ' | b'\t' | b'\r' | b'\0' => offset += 1,
                b'\n' => {
                    offset += 1;
                    self.line = self.line.saturating_add(1);
                    self.line_start = offset;
                    offset += leading(text, offset, b' ');
                }
                b'/' if text.get(offset + 1) == Some(&b'/') => {
                    offset += comment_len(&text[offset..]);
                }
                _ => break,
            }
        }
        self.offset = offset;
    }

    /// Moves past `text`, which starts here.
    fn pass(&mut self, text: &[u8]) {
        if let Some(last) = memrchr(b'\n', text) {
            self.line = self.line.saturating_add(memchr_iter(b'\n', text).count() as u32);
            self.line_start = self.offset + last + 1;
        }
        self.offset += text.len();
    }
}

/// How many of the eight bytes from `offset` on are `byte`, before one that is not. Near the end
/// of the text it says none.
#[inline(always)]
fn leading(text: &[u8], offset: usize, byte: u8) -> usize {
    let word = text.get(offset..).and_then(<[u8]>::first_chunk).map_or([!byte; 8], |&word| word);
    (u64::from_le_bytes(word) ^ u64::from_le_bytes([byte; 8])).trailing_zeros() as usize / 8
}

fn comment_len(text: &[u8]) -> usize {
    memchr2(b'\n', b'\r', text).unwrap_or(text.len())
}

impl Context {
    /// Parses `text`, which must be one type and nothing else.
    pub fn parse_type(&self, text: &str) -> ParseResult<Type> {
        self.parse_whole(text, |p| p.ty())
    }

    /// Parses `text`, which must be one attribute and nothing else.
    pub fn parse_attr(&self, text: &str) -> ParseResult<Attribute> {
        self.parse_whole(text, |p| p.attr())
    }

    fn parse_whole<T>(
        &self,
        text: &str,
        parse: fn(&mut Parser) -> ParseResult<T>,
    ) -> ParseResult<T> {
        let source = Source::new(self, "<string>", text.as_bytes(), 1);
        let mut parser = Parser::new(self, &source);
        let value = parse(&mut parser)?;
        if parser.at_end() { Ok(value) } else { Err(parser.error("expected the text to end here")) }
    }
}
