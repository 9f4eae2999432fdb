//! Builtin attributes, apart from those with elements and the affine ones.

use hashbrown::HashSet;
use smallvec::SmallVec;

use super::literal::{Form, Scalar};
use super::{ParseResult, Parser, remember};
use crate::text::bytes::excerpt;
use crate::{AttrKind, Attribute, DYNAMIC, NamedAttr, Type};

type Attributes = SmallVec<[Attribute; 8]>;

/// Parses what follows an attribute's keyword, given where that starts and any known type.
type Keyword<'a> = fn(&mut Parser<'a>, usize, Option<Type>) -> ParseResult<Attribute>;

impl<'a> Parser<'a> {
    /// Parses an attribute.
    #[inline]
    pub fn attr(&mut self) -> ParseResult<Attribute> {
        self.attr_with(None)
    }

    /// Parses an attribute that is written without its `: type`, which is `ty`.
    ///
    /// An alias, or an attribute that has no type, is returned as it is.
    #[inline]
    pub fn attr_of_type(&mut self, ty: Type) -> ParseResult<Attribute> {
        self.attr_with(Some(ty))
    }

    /// Whether an attribute starts here.
    pub fn at_attr(&self) -> bool {
        match self.peek() {
            b'0'..=b'9' | b'"' | b'@' | b'[' => true,
            b'#' => !self.at("#-}"),
            b'-' => self.at("-"),
            b'{' => self.at("{"),
            _ => Self::keyword(self.word()).is_some() || self.at_type(),
        }
    }

    /// Parses `{name = value, flag}` onto the end of `entries`, in the order written.
    ///
    /// A name may occur only once between the braces.
    pub fn attr_dict(&mut self, entries: &mut Vec<NamedAttr>) -> ParseResult<()> {
        let text = self.short_text(b'}');
        if let Some(text) = text
            && let Some(known) = self.known.dictionaries.get(text)
        {
            entries.extend_from_slice(known);
            self.advance(text.len());
            return Ok(());
        }
        let first = entries.len();
        let ((), repeatable) = self.parse_repeatable(text, |p| p.new_attr_dict(entries))?;
        if let (Some(text), true) = (text, repeatable) {
            remember(&mut self.known.dictionaries, text, entries[first..].into());
        }
        Ok(())
    }

    fn new_attr_dict(&mut self, entries: &mut Vec<NamedAttr>) -> ParseResult<()> {
        /// The first names are searched one by one, and only later ones are hashed.
        const FEW: usize = 16;
        let (first, mut later) = (entries.len(), HashSet::new());
        self.list("{", "}", |p| {
            let offset = p.offset();
            let text = p.identifier_or_string("an attribute's name")?;
            if text.is_empty() {
                return Err(p.error_at_offset(offset, "an attribute's name cannot be empty"));
            }
            let (name, earlier) = (p.cx.string(&text), &entries[first..]);
            if earlier.iter().take(FEW).any(|entry| entry.name == name)
                || (earlier.len() >= FEW && !later.insert(name))
            {
                let message = format!("this dictionary already has a `{}`", excerpt(&text));
                return Err(p.error_at_offset(offset, message));
            }
            let value = if p.eat("=") { p.attr()? } else { Attribute::UNIT };
            entries.push(NamedAttr { name, value });
            Ok(())
        })
    }

    #[inline]
    fn attr_with(&mut self, ty: Option<Type>) -> ParseResult<Attribute> {
        match self.peek() {
            b'0'..=b'9' | b'-' => self.number_attr(ty),
            _ => self.nested(|p| p.other_attr(ty)),
        }
    }

    fn other_attr(&mut self, ty: Option<Type>) -> ParseResult<Attribute> {
        let cx = self.cx;
        match self.peek() {
            b'"' => {
                let text = self.string()?;
                let ty = self.type_suffix(ty)?.filter(|&ty| ty != Type::NONE);
                Ok(cx.attr(AttrKind::String(&text, ty)))
            }
            b'[' => {
                let mut items = Attributes::new();
                self.list("[", "]", |p| p.attr().map(|item| items.push(item)))?;
                Ok(cx.attr(AttrKind::Array(&items)))
            }
            b'{' => {
                let mut entries = Vec::new();
                self.attr_dict(&mut entries)?;
                Ok(cx.dictionary(&entries))
            }
            b'@' => self.symbol_ref(),
            b'#' => self.dialect_attr(ty),
            _ => {
                let (start, word) = (self.offset(), self.word());
                if let Some(parse) = Self::keyword(word) {
                    self.advance(word.len());
                    parse(self, start, ty)
                } else if self.at_type() {
                    Ok(cx.attr(AttrKind::Type(self.ty()?)))
                } else {
                    Err(self.expected("an attribute"))
                }
            }
        }
    }

    fn keyword(word: &[u8]) -> Option<Keyword<'a>> {
        Some(match word {
            b"true" => |_, _, _| Ok(Attribute::TRUE),
            b"false" => |_, _, _| Ok(Attribute::FALSE),
            b"unit" => |_, _, _| Ok(Attribute::UNIT),
            b"dense" => Self::dense,
            b"sparse" => Self::sparse,
            b"dense_resource" => |p, _, ty| p.dense_resource(ty),
            b"array" => |p, _, _| p.dense_array(),
            b"affine_map" => |p, _, _| p.affine_map_attr(),
            b"affine_set" => |p, _, _| p.integer_set_attr(),
            b"strided" => |p, start, _| p.strided(start),
            b"distinct" => Self::distinct,
            b"loc" => |p, _, _| {
                p.expect("(")?;
                let location = p.location()?;
                p.expect(")")?;
                Ok(p.cx.attr(AttrKind::Location(location)))
            },
            _ => return None,
        })
    }

    /// The `known` type, or else the one after a colon, if there is a colon.
    #[inline]
    fn type_suffix(&mut self, known: Option<Type>) -> ParseResult<Option<Type>> {
        if known.is_none() && self.eat(":") { self.ty().map(Some) } else { Ok(known) }
    }

    /// Makes an attribute, or reports at `offset` why it is not valid.
    pub(super) fn checked_attr(&self, offset: usize, kind: AttrKind) -> ParseResult<Attribute> {
        match kind.verify(self.cx) {
            Ok(()) => Ok(self.cx.attr(kind)),
            Err(message) => Err(self.error_at_offset(offset, message)),
        }
    }

    fn number_attr(&mut self, ty: Option<Type>) -> ParseResult<Attribute> {
        let number = self.number()?;
        let is_fraction = number.form == Form::Fraction;
        let ty = self.type_suffix(ty)?.unwrap_or(if is_fraction { Type::F64 } else { Type::I64 });
        match self.scalar(ty) {
            Some(Scalar::Float(format)) => Ok(self.cx.float(self.float_value(number, format)?)),
            _ if is_fraction => {
                Err(self.error("a floating-point literal needs a floating-point type"))
            }
            Some(Scalar::Int { width, signedness }) => {
                Ok(self.cx.integer(ty, self.int_value(number, width, signedness)?))
            }
            None => {
                let message = "an integer literal needs an integer or index type";
                Err(self.error_at_offset(number.offset, message))
            }
        }
    }

    fn symbol_ref(&mut self) -> ParseResult<Attribute> {
        let mut path = Attributes::new();
        loop {
            path.push(self.symbol_name()?);
            let end = self.mark();
            if !(self.eat(":") && self.eat(":")) {
                self.seek(end);
                return Ok(self.cx.attr(AttrKind::SymbolRef(&path)));
            }
            if self.peek() != b'@' {
                return Err(self.error("expected a symbol name after `::`"));
            }
        }
    }

    fn strided(&mut self, start: usize) -> ParseResult<Attribute> {
        let value = |p: &mut Self| {
            let offset = p.offset();
            match if p.eat("?") { return Ok(DYNAMIC) } else { p.integer()? } {
                DYNAMIC => Err(p.error_at_offset(offset, "this integer is out of range")),
                value => Ok(value),
            }
        };
        let (mut strides, mut offset) = (SmallVec::<[i64; 8]>::new(), 0);
        self.expect("<")?;
        self.list("[", "]", |p| value(p).map(|stride| strides.push(stride)))?;
        if self.eat(",") {
            self.expect("offset")?;
            self.expect(":")?;
            offset = value(self)?;
        }
        self.expect(">")?;
        self.checked_attr(start, AttrKind::Strided { strides: &strides, offset })
    }

    fn distinct(&mut self, start: usize, ty: Option<Type>) -> ParseResult<Attribute> {
        self.expect("[")?;
        if !self.peek().is_ascii_digit() {
            return Err(self.expected("the number of a distinct attribute"));
        }
        let number: u64 = self.integer()?;
        self.expect("]")?;
        self.expect("<")?;
        let value = if self.at(">") { Attribute::UNIT } else { self.attr_with(ty)? };
        self.expect(">")?;

        let mut names = self.source.names();
        let attr = *names.distinct.entry(number).or_insert_with(|| self.cx.distinct(value));
        match attr.kind(self.cx) {
            AttrKind::Distinct { id, value: first } if first == value => {
                names.metadata.mentioned.distinct_numbers.insert(id, number);
                names.metadata.mentioned.reserve_distinct(number);
                Ok(attr)
            }
            _ => {
                let message = format!("`distinct[{number}]` has another value earlier in the file");
                Err(self.error_at_offset(start, message))
            }
        }
    }
}
