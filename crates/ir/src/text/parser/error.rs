//! Errors and their places.

use memchr::{memchr_iter, memmem, memrchr, memrchr2};

use super::Parser;
use crate::text::bytes::{Class, excerpt};
use crate::{Diagnostic, Location};

impl Parser<'_> {
    /// An error at the next token, or at the last byte if there is none.
    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Diagnostic {
        self.error_at_offset(self.offset().min(self.text.len().saturating_sub(1)), message)
    }

    /// An error at `location`.
    #[cold]
    pub fn error_at(&self, location: Location, message: impl Into<String>) -> Diagnostic {
        Diagnostic::error(self.cx, location, message)
    }

    /// An error saying that `what` is missing, placed where it belongs: after the previous token.
    #[cold]
    pub fn expected(&self, what: impl std::fmt::Display) -> Diagnostic {
        if self.at_end() {
            return self.error_after_previous(format!("expected {what}, but the text ends"));
        }
        let rest = self.rest();
        let token =
            &rest[..1 + if Class::NAME.has(rest[0]) { Class::NAME.span(&rest[1..]) } else { 0 }];
        // A letter of another script is shown whole, with its number, since it may be invisible.
        let first =
            rest[..rest.len().min(4)].utf8_chunks().next().and_then(|it| it.valid().chars().next());
        let message = match first.filter(|it| !it.is_ascii()) {
            Some(it) => format!(
                "expected {what}, but found `{}` (U+{:04X})",
                it.escape_debug(),
                u32::from(it)
            ),
            None => format!("expected {what}, but found `{}`", excerpt(token)),
        };
        if self.at_stray_byte() { self.error(message) } else { self.error_after_previous(message) }
    }

    /// Whether the next byte cannot start a token, which is then the real fault.
    fn at_stray_byte(&self) -> bool {
        match self.peek() {
            b'.' => !self.at("..."),
            b'#' | b'!' | b'%' | b'^' => !Class::SUFFIX.has(self.ahead(1)),
            b'@' => !Class::NAME_START.has(self.ahead(1)) && self.ahead(1) != b'"',
            b'"' => self.string_len().is_err(),
            byte => !byte.is_ascii_alphanumeric() && !b"_:,(){}[]<>=+*-?|/".contains(&byte),
        }
    }

    #[cold]
    pub(super) fn expected_token(&self, token: &str) -> Diagnostic {
        self.expected(format_args!("`{token}`"))
    }

    #[cold]
    pub(super) fn expected_name(&self, sigil: u8) -> Diagnostic {
        self.expected(match sigil {
            b'%' => "a value, as in `%name`",
            b'^' => "a block, as in `^name`",
            _ => "a name",
        })
    }

    #[cold]
    pub(super) fn too_deep(&self, limit: usize) -> Diagnostic {
        self.error(format!("this nests deeper than the limit of {limit} levels"))
    }

    pub(super) fn expansion_limit(&self) -> usize {
        self.cx.limits().expanded_from(self.source.end())
    }

    #[cold]
    pub(super) fn too_large(&self, offset: usize, limit: usize) -> Diagnostic {
        self.error_at_offset(
            offset,
            format!("this expands to more than the limit of {limit} bytes"),
        )
    }

    /// An error at the end of the last token before the cursor.
    #[cold]
    pub(super) fn error_after_previous(&self, message: impl Into<String>) -> Diagnostic {
        let cursor = self.offset().min(self.text.len().saturating_sub(1));
        let mut before = &self.text[..cursor];
        loop {
            match before.split_last() {
                None => return self.error(message),
                Some((b' ' | b'\t', earlier)) => before = earlier,
                Some((b'\n' | b'\r', earlier)) => {
                    let line = memrchr2(b'\n', b'\r', earlier).unwrap_or(0);
                    let comment = memmem::find(&earlier[line..], b"//");
                    before = comment.map_or(earlier, |start| &earlier[..line + start]);
                }
                Some(_) => return self.error_at_offset(before.len(), message),
            }
        }
    }

    /// An error at any byte of the source.
    #[cold]
    pub(super) fn error_at_offset(&self, offset: usize, message: impl Into<String>) -> Diagnostic {
        let breaks =
            |from: usize, to: usize| memchr_iter(b'\n', &self.text[from..to]).count() as u32;
        let line = match self.offset() {
            cursor if offset <= cursor => self.at.line.saturating_sub(breaks(offset, cursor)),
            cursor => self.at.line.saturating_add(breaks(cursor, offset)),
        };
        let line_start = memrchr(b'\n', &self.text[..offset]).map_or(0, |index| index + 1);
        let column = (offset - line_start + 1) as u32;
        self.error_at(Location::file(self.source.name(), line, column), message)
    }
}
