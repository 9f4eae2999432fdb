//! The part of a source that a parser has before it.
//!
//! A source in memory is one window. A file is read in many, so that its text need never be in
//! memory at once. Each has some whole lines, and then enough for an op that starts on those to
//! end. An op that runs out of its window all the same is an error, and after any error the file
//! is read again as a whole.

use std::borrow::Cow;
use std::ops::ControlFlow;

use memchr::memmem::{self, Finder};

use super::{Mark, ParseResult, Parser, Source};
use crate::Diagnostic;
use crate::relay::relay;

/// About how many bytes of whole lines a window has.
pub(crate) const WINDOW: usize = 128 << 10;
/// How many bytes follow those.
const MARGIN: usize = 8 << 10;
/// A parser that comes this near to the end of a window may have looked past it.
const GUARD: usize = 1 << 10;
const METADATA: &[u8] = b"\n{-#";

pub(crate) struct Window<'a> {
    text: Cow<'a, [u8]>,
    start: Mark,
    /// Where the whole lines end, unless the text goes on to the end of the source.
    cut: Option<usize>,
}

impl<'a> Window<'a> {
    /// The text from the line of `start` on, cut before the first line after [`WINDOW`] bytes that
    /// begins with `opening`, whose first byte is a line end. Failing that, it is cut before the
    /// file's metadata, which may be most of the file.
    pub(super) fn new(source: &'a Source<'a>, start: Mark, opening: &Finder) -> Option<Self> {
        let start = start.counted_from(start.origin + start.line_start);
        let (mut text, mut searched) = (Cow::Borrowed(&[][..]), start.offset + WINDOW);
        loop {
            let had = text.len().saturating_sub(METADATA.len());
            let is_all = source.extend(&mut text, start.origin, searched + 2 * MARGIN).ok()?;
            let found = text.get(searched..).and_then(|rest| Some(searched + opening.find(rest)?));
            let found = found.or_else(|| Some(had + memmem::find(&text[had..], METADATA)?));
            let Some(cut) = found.map(|found| found + 1) else {
                if is_all {
                    return Some(Self { text, start, cut: None });
                }
                searched = text.len() - opening.needle().len().min(MARGIN);
                continue;
            };
            source.extend(&mut text, start.origin, cut + MARGIN).ok()?;
            return Some(Self { text, start, cut: Some(cut) });
        }
    }

    /// The position in the source that is just past the window's share of the work.
    pub fn end(&self) -> usize {
        self.start.origin + self.cut.unwrap_or(self.start.offset + WINDOW)
    }
}

impl Mark {
    /// The same place, in a window that starts at `origin`, which is no later than its line.
    fn counted_from(self, origin: usize) -> Self {
        let moved = |offset: usize| self.origin + offset - origin;
        Self { origin, offset: moved(self.offset), line_start: moved(self.line_start), ..self }
    }

    /// The number of bytes before this place in the whole source.
    #[inline]
    pub(crate) fn position(self) -> usize {
        self.origin + self.offset
    }
}

impl<'a> Parser<'a> {
    /// Another parser at the same place and depth.
    pub(crate) fn fork(&self) -> Self {
        let Self { text, cut, at, depth, .. } = *self;
        Self { text, cut, at, depth, ..Self::new(self.cx, self.source) }
    }

    /// A parser like this one, at the start of `window`.
    pub(crate) fn in_window<'w>(&self, window: &'w Window<'_>) -> Parser<'w>
    where
        'a: 'w,
    {
        let mut parser = Parser { depth: self.depth, ..Parser::new(self.cx, self.source) };
        parser.look_through(&window.text, window.start, window.cut);
        parser
    }

    fn look_through(&mut self, text: &'a [u8], start: Mark, cut: Option<usize>) {
        let is_last = start.origin + text.len() == self.source.end();
        (self.text, self.at) = (text, start);
        self.cut = cut.filter(|_| !is_last).unwrap_or(usize::MAX);
    }

    /// Makes sure, between ops, that the window has all of the next.
    #[inline]
    pub(crate) fn look_ahead(&mut self) -> ParseResult<()> {
        if self.at.offset < self.cut { Ok(()) } else { self.move_on() }
    }

    #[cold]
    fn move_on(&mut self) -> ParseResult<()> {
        self.go_to(self.trusted_mark().ok_or_else(|| self.out_of_window())?)?;
        // Only the first window starts in a gap.
        self.at.skip_gap(self.text);
        self.look_ahead()
    }

    fn out_of_window(&self) -> Diagnostic {
        self.error("the file cannot be read in parts")
    }

    /// The current place, unless the end of the window may have been taken for that of the text.
    pub(crate) fn trusted_mark(&self) -> Option<Mark> {
        let is_whole = self.cut == usize::MAX || self.text.is_empty();
        (is_whole || self.at.offset + GUARD < self.text.len()).then_some(self.at)
    }

    /// Goes on to a later place, in this window or in a new one.
    pub(crate) fn go_to(&mut self, mark: Mark) -> ParseResult<()> {
        if mark.position() - self.at.origin < self.cut {
            self.at = mark.counted_from(self.at.origin);
        } else {
            let window = Window::new(self.source, mark, &Finder::new("\n"));
            let Window { text, start, cut } = window.ok_or_else(|| self.out_of_window())?;
            self.look_through(self.source.keep(text), start, cut);
        }
        Ok(())
    }

    /// Has all cores `read` the text ahead, in windows that are cut at lines which begin like this
    /// one, up to `likeness` bytes after the indentation. The cuts are only guesses, so a part is
    /// offered to `adopt` only if it starts where the last one ended. Returns where the last ends.
    pub(crate) fn read_ahead<S: Default + Send, Part: Send>(
        &self,
        likeness: usize,
        read: impl Fn(&mut S, &Window) -> Option<(Part, Mark)> + Sync,
        mut adopt: impl FnMut(Part) -> Option<()>,
    ) -> Mark {
        let mut here = self.at;
        let read = |state: &mut S, window: Window| Some((window.start, read(state, &window)?));
        relay(self.like_lines(likeness), read, |part| {
            let is_next = |at: Mark| at.position() == here.position();
            let part = part.filter(|&(start, (_, end))| is_next(start) && !is_next(end));
            match part.and_then(|(_, (part, end))| adopt(part).map(|()| end)) {
                Some(end) => {
                    here = end;
                    ControlFlow::Continue(())
                }
                None => ControlFlow::Break(()),
            }
        });
        here
    }

    fn like_lines(&self, likeness: usize) -> impl Iterator<Item = Window<'a>> + use<'a> {
        let (source, Mark { offset, line_start, .. }) = (self.source, self.at);
        let line = &self.text[line_start..self.text.len().min(offset + likeness)];
        let opening = Finder::new(&[b"\n", line].concat()).into_owned();
        let indent = offset - line_start;
        let mut next = Some(self.at).filter(|_| line[..indent].iter().all(u8::is_ascii_whitespace));
        std::iter::from_fn(move || {
            let window = Window::new(source, next.take()?, &opening)?;
            let is_alike = |cut: &usize| window.text[cut - 1..].starts_with(opening.needle());
            if let Some(cut) = window.cut.filter(is_alike) {
                next.insert(window.start).pass(&window.text[indent..cut + indent]);
            }
            Some(window)
        })
    }
}
