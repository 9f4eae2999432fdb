//! Locations.

use smallvec::SmallVec;

use super::source::{Alias, Aliased};
use super::{ParseResult, Parser};
use crate::text::bytes::{excerpt, suffix_len};
use crate::{AttrKind, Context, Diagnostic, Location, LocationKind};

/// The `loc(...)` after an operation or a block argument.
#[derive(Clone, Copy, Debug)]
pub enum TrailingLocation<'a> {
    /// A location that is complete.
    Known(Location),
    /// An alias that is defined further down.
    Deferred(DeferredLocation<'a>),
}

/// The use of a location alias before its definition, for [`Parser::resolve_location`].
#[derive(Clone, Copy, Debug)]
pub struct DeferredLocation<'a> {
    pub(crate) alias: &'a [u8],
    place: Location,
}

impl DeferredLocation<'_> {
    /// The same use, with a copy of the name.
    pub(crate) fn named(self, alias: &[u8]) -> DeferredLocation<'_> {
        DeferredLocation { alias, place: self.place }
    }

    fn resolve(self, cx: &Context, alias: Option<Alias>) -> ParseResult<Location> {
        let fault = match alias {
            Some(Alias { value: Aliased::Attr(attr), .. }) => match attr.kind(cx) {
                AttrKind::Location(location) => return Ok(location),
                _ => "is not a location",
            },
            _ => "is never defined",
        };
        Err(Diagnostic::error(cx, self.place, format!("`{}` {fault}", excerpt(self.alias))))
    }
}

impl<'a> Parser<'a> {
    /// The location that an alias stands for, once the whole file is parsed.
    pub(crate) fn resolve_location(&self, deferred: DeferredLocation) -> ParseResult<Location> {
        deferred.resolve(self.cx, self.alias(deferred.alias, usize::MAX))
    }

    /// Parses `loc(...)` if it is next. Only here may an alias come before its definition.
    #[inline(always)]
    pub(crate) fn trailing_location(&mut self) -> ParseResult<Option<TrailingLocation<'a>>> {
        if self.eat("loc") { self.location_in_parentheses().map(Some) } else { Ok(None) }
    }

    fn location_in_parentheses(&mut self) -> ParseResult<TrailingLocation<'a>> {
        self.expect("(")?;
        let location = match self.rest() {
            rest @ [b'#', name @ ..] if !name[..suffix_len(name)].contains(&b'.') => {
                let place = self.here();
                let alias = &rest[..1 + self.sigil_name(b'#')?.len()];
                let deferred = DeferredLocation { alias, place };
                match self.alias(alias, usize::MAX) {
                    None => TrailingLocation::Deferred(deferred),
                    known => TrailingLocation::Known(deferred.resolve(self.cx, known)?),
                }
            }
            _ => TrailingLocation::Known(self.location()?),
        };
        self.expect(")")?;
        Ok(location)
    }

    /// Parses what stands between the parentheses of `loc(...)`.
    pub(super) fn location(&mut self) -> ParseResult<Location> {
        if self.peek() == b'"' {
            self.file_or_name()
        } else if self.peek() == b'#' {
            match self.attr()?.kind(self.cx) {
                AttrKind::Location(location) => Ok(location),
                _ => Err(self.error("expected a location, but this is another attribute")),
            }
        } else if self.eat("unknown") {
            Ok(Location::UNKNOWN)
        } else if self.eat("callsite") {
            self.nested(Self::call_site)
        } else if self.eat("fused") {
            self.nested(Self::fused)
        } else {
            Err(self.expected("a location"))
        }
    }

    fn file_or_name(&mut self) -> ParseResult<Location> {
        let name = self.cx.string(self.string()?);
        if !self.eat(":") {
            let mut child = Location::UNKNOWN;
            if self.eat("(") {
                child = self.nested(Self::location)?;
                self.expect(")")?;
            }
            return Ok(self.cx.location(LocationKind::Name { name, child }));
        }
        let line = self.coordinate()?;
        if !self.eat(":") {
            return Ok(Location::file(name, line, 0));
        }
        let column = self.coordinate()?;
        if !self.eat("to") {
            return Ok(Location::file(name, line, column));
        }
        let end_line = if self.at(":") { line } else { self.coordinate()? };
        self.expect(":")?;
        let end = (end_line, self.coordinate()?);
        Ok(self.cx.location(LocationKind::Range { file: name, start: (line, column), end }))
    }

    fn coordinate(&mut self) -> ParseResult<u32> {
        if !self.peek().is_ascii_digit() {
            return Err(self.expected("a line or column number"));
        }
        self.integer()
    }

    fn call_site(&mut self) -> ParseResult<Location> {
        self.expect("(")?;
        let callee = self.location()?;
        self.expect("at")?;
        let caller = self.location()?;
        self.expect(")")?;
        Ok(self.cx.location(LocationKind::CallSite { callee, caller }))
    }

    fn fused(&mut self) -> ParseResult<Location> {
        let mut metadata = None;
        if self.eat("<") {
            metadata = Some(self.attr()?);
            self.expect(">")?;
        }
        let mut locations = SmallVec::<[Location; 4]>::new();
        self.list("[", "]", |p| p.location().map(|location| locations.push(location)))?;
        Ok(self.cx.location(LocationKind::Fused { metadata, locations: &locations }))
    }
}
