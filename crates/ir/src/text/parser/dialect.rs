//! What follows `!` or `#`: aliases, and the types and attributes of dialects.

use std::borrow::Cow;
use std::sync::PoisonError;

use memchr::memchr_iter;
use smallvec::SmallVec;

use super::literal::decimal;
use super::source::{Alias, Aliased};
use super::{ParseResult, Parser};
use crate::text::bytes::{Class, balanced_len, closing_quote, excerpt, identifier_len, suffix_len};
use crate::text::printer::{Fragments, is_generated_alias};
use crate::{AttrKind, Attribute, Child, ParamDef, Type, TypeKind};

/// An alias in an opaque body is replaced by its value if that is at most this long.
const LONGEST_INLINED: usize = 4096;
/// An alias in an opaque body is refused if its value may be longer than this.
const LONGEST_MENTIONED: usize = 1 << 28;

/// What a name with a sigil turns out to be.
enum Named<'a> {
    Alias(Aliased),
    /// The cursor is after the name. A bracketed form, `#dialect<name ...>`, ends with `>`.
    Declared {
        def: &'static ParamDef,
        bracketed: bool,
    },
    Opaque {
        dialect: &'a str,
        body: Cow<'a, [u8]>,
    },
}

impl<'a> Parser<'a> {
    pub(super) fn dialect_type(&mut self) -> ParseResult<Type> {
        let start = self.offset();
        match self.named()? {
            Named::Alias(Aliased::Type(ty)) => Ok(ty),
            Named::Alias(Aliased::Attr(_)) => Err(self.error_at_offset(start, "expected a type")),
            Named::Declared { def, bracketed } => {
                let ty = def.parse_type(self)?;
                if bracketed { self.expect(">").map(|()| ty) } else { Ok(ty) }
            }
            Named::Opaque { dialect, body } => {
                self.checked_type(start, TypeKind::Opaque { dialect, body: &body })
            }
        }
    }

    pub(super) fn dialect_attr(&mut self, known: Option<Type>) -> ParseResult<Attribute> {
        let start = self.offset();
        let written_type = |p: &mut Self| if p.eat(":") { p.ty().map(Some) } else { Ok(None) };
        match self.named()? {
            Named::Alias(Aliased::Attr(attr)) => Ok(attr),
            Named::Alias(Aliased::Type(ty)) => Ok(self.cx.attr(AttrKind::Type(ty))),
            Named::Declared { def, bracketed } => def.parse_attr_then(self, |p| {
                if bracketed {
                    p.expect(">")?;
                }
                // The grammar allows a type here even for an attribute that has none.
                Ok(written_type(p)?.or(known))
            }),
            Named::Opaque { dialect, body } => {
                let ty = written_type(self)?.or(known).filter(|&ty| ty != Type::NONE);
                self.checked_attr(start, AttrKind::Opaque { dialect, body: &body, ty })
            }
        }
    }

    fn named(&mut self) -> ParseResult<Named<'a>> {
        let (start, rest) = (self.offset(), self.rest());
        let token = &rest[..1 + suffix_len(&rest[1..])];
        let (sigil, name) = (token[0], &token[1..]);
        if name.is_empty() {
            return Err(self.error(format!("expected a name after `{}`", char::from(sigil))));
        }
        let has_body = rest.get(token.len()) == Some(&b'<');
        let dot = name.iter().position(|&byte| byte == b'.');
        if dot.is_none() && !has_body {
            self.advance(token.len());
            let Some(alias) = self.alias(token, start) else {
                let message = format!("the alias `{}` is not defined above", excerpt(token));
                return Err(self.error_after_previous(message));
            };
            self.aliased_bytes = self.aliased_bytes.wrapping_add(alias.size);
            return Ok(Named::Alias(alias.value));
        }

        let (dialect, registry) = (&name[..dot.unwrap_or(name.len())], self.cx.registry());
        if registry.has_dialect(dialect) {
            self.advance(token.len());
            let mut full_name = SmallVec::<[u8; 64]>::from_slice(name);
            if dot.is_none() {
                self.advance(1);
                full_name.push(b'.');
                full_name.extend_from_slice(self.identifier().unwrap_or_default());
            }
            let (def, kind) = match sigil {
                b'!' => (registry.type_def(&full_name), "type"),
                _ => (registry.attr_def(&full_name), "attribute"),
            };
            return def.map(|def| Named::Declared { def, bracketed: dot.is_none() }).ok_or_else(
                || {
                    self.error_at_offset(
                        start,
                        format!("there is no {kind} `{}`", excerpt(&full_name)),
                    )
                },
            );
        }

        let end = if has_body { self.body_end(start + token.len())? } else { start + token.len() };
        if !registry.allows_unregistered() {
            return Err(self.error(format!(
                "the dialect `{}` is not registered; `--allow-unregistered-dialect` lets it through",
                excerpt(dialect)
            )));
        }
        let after_dialect = start + 1 + dialect.len() + 1;
        let body = self.opaque_body(after_dialect, if dot.is_some() { end } else { end - 1 })?;
        self.advance_lines(end - start);
        Ok(Named::Opaque { dialect: str::from_utf8(dialect).unwrap_or_default(), body })
    }

    /// The offset just past the `>` that matches the `<` at `start`.
    fn body_end(&self, start: usize) -> ParseResult<usize> {
        balanced_len(&self.text[start..]).map(|len| start + len).map_err(|fault| {
            match self.text.get(start + fault) {
                Some(b'"') => self.scan_string(start + fault, |_| {}).err(),
                _ => None,
            }
            .unwrap_or_else(|| {
                self.error_at_offset(start, "the brackets that start here do not match")
            })
        })
    }

    /// The text of a body, made independent of the file's line endings and aliases.
    fn opaque_body(&mut self, start: usize, end: usize) -> ParseResult<Cow<'a, [u8]>> {
        let text = &self.text[start..end];
        let (mut body, mut copied, mut index) = (Vec::new(), 0, 0);
        while let Some(&byte) = text.get(index) {
            let (token, after) = (index, &text[index + 1..]);
            index += 1;
            match byte {
                b'"' => index += self.scan_string(start + token, |_| {})? - 1,
                b'\r' if after.starts_with(b"\n") => {
                    body.extend_from_slice(&text[copied..token]);
                    copied = index;
                }
                b'#' | b'!' => {
                    // The `-` of an arrow is no part of the name before it.
                    let len = suffix_len(after);
                    index += len - usize::from(after[..after.len().min(len + 1)].ends_with(b"->"));
                    if text.get(index) != Some(&b'<')
                        && let Some(alias) = self.alias(&text[token..index], start)
                    {
                        body.extend_from_slice(&text[copied..token]);
                        self.spell_alias(&text[token..index], alias, &mut body)?;
                        copied = index;
                    }
                }
                b'd' => self.keep_mentioned(self.at.origin + start + token, &text[token..]),
                _ => {}
            }
        }
        if copied == 0 {
            return Ok(Cow::Borrowed(text));
        }
        body.extend_from_slice(&text[copied..]);
        Ok(Cow::Owned(body))
    }

    /// Keeps the distinct attribute or resource that `text` starts with, if any, under its name.
    fn keep_mentioned(&self, offset: usize, text: &[u8]) {
        if let Some(after) = text.strip_prefix(b"distinct[") {
            self.source.keeps_distinct_numbers.get_or_init(|| ());
            let number = decimal(&after[..Class::DIGIT.span(after)]).unwrap_or(0);
            self.source.names().metadata.mentioned.reserve_distinct(number);
        } else if let Some(after) = text.strip_prefix(b"dense_resource<") {
            let key = match after {
                [b'"', quoted @ ..] => &quoted[..closing_quote(quoted).unwrap_or(0)],
                _ => &after[..identifier_len(after)],
            };
            let mut names = self.source.names();
            let resource = names.resource(self.cx, key);
            names.kept_resources.push((offset, resource));
        }
    }

    /// Appends what stands for an alias in an opaque body.
    fn spell_alias(&mut self, name: &[u8], alias: Alias, body: &mut Vec<u8>) -> ParseResult<()> {
        if alias.size > LONGEST_MENTIONED {
            let message = format!("`{}` is too large to use in an unknown dialect", excerpt(name));
            return Err(self.error(message));
        }
        let mut spellings = self.source.spellings.lock().unwrap_or_else(PoisonError::into_inner);
        let text =
            spellings.entry(alias.offset).or_insert_with(|| self.spelling(name, alias).into());
        self.aliased_bytes = self.aliased_bytes.wrapping_add(text.len());
        body.extend_from_slice(text);
        Ok(())
    }

    /// The alias's value where that can stand in a body. Otherwise it is a name, whose definition
    /// goes to the file's metadata.
    fn spelling(&self, name: &[u8], alias: Alias) -> Vec<u8> {
        let value =
            Fragments::new(self.cx, &self.source.names().metadata).text(match alias.value {
                Aliased::Type(ty) => Child::Type(ty),
                Aliased::Attr(attr) => Child::Attr(attr),
            });
        for index in memchr_iter(b'd', &value) {
            self.keep_mentioned(alias.offset, &value[index..]);
        }
        // A body may want a location bare, and the `>=` of an integer set would close a bracket.
        let enclosed = [b"<", &value[..], b">"].concat();
        if value.len() <= LONGEST_INLINED
            && !value.starts_with(b"loc(")
            && balanced_len(&enclosed) == Ok(enclosed.len())
        {
            return value;
        }
        let mut name = name.to_vec();
        if is_generated_alias(&name[1..]) {
            name.push(b'_');
            while self.alias(&name, alias.offset).is_some() {
                name.push(b'_');
            }
        }
        let definition = [&name[..], b" = ", &value, b"\n"].concat();
        self.source.names().kept_aliases.push((alias.offset, definition));
        name
    }
}
