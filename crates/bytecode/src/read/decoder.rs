//! Decodes the entries of the attribute and type tables, each at most once.

use std::cell::Cell;
use std::fmt;
use std::sync::PoisonError;
use std::sync::atomic::Ordering::Relaxed;

use plica_ir::number::{Float, FloatFormat, Int};
use plica_ir::text::{ParseResult, Parser};
use plica_ir::{AttrKind, Attribute, Context, Location, Type, stack};
use smallvec::SmallVec;

use super::cursor::{Cursor, DecodeError, Result};
use super::file::{Entries, File};
use crate::Encoding;
use crate::format::{PRODUCER, attr};

/// Reads the parts of a type or an attribute, for an [`Encoding`].
pub struct Decoder<'f, 'a> {
    pub(super) file: &'f File<'a>,
    pub(super) input: Cursor<'a>,
    /// How many entries are being decoded around this one.
    depth: u32,
    /// The sum of the sizes of the entries that this one has named so far.
    named: Cell<u32>,
    dialect_version: &'f [u64],
    /// The entry and the name of the file of the last place, which is nearly always the next too.
    pub(super) last_file: Option<(u64, Attribute)>,
}

/// What an entry may be.
pub(super) trait Decode: Copy + Send + Sync {
    const WHAT: &'static str;
    fn parse(parser: &mut Parser) -> ParseResult<Self>;
    fn builtin(input: &mut Decoder) -> Result<Self>;
    fn custom(encoding: &dyn Encoding, input: &mut Decoder) -> Result<Self>;

    /// Locations are printed with aliases, so repeating their parts costs nothing.
    fn is_location(self, _: &Context) -> bool {
        false
    }
}

impl Decode for Type {
    const WHAT: &'static str = "type";

    fn parse(parser: &mut Parser) -> ParseResult<Self> {
        parser.ty()
    }

    fn builtin(input: &mut Decoder) -> Result<Self> {
        input.builtin_type()
    }

    fn custom(encoding: &dyn Encoding, input: &mut Decoder) -> Result<Self> {
        encoding.read_type(input)
    }
}

impl Decode for Attribute {
    const WHAT: &'static str = "attribute";

    fn is_location(self, cx: &Context) -> bool {
        matches!(self.kind(cx), AttrKind::Location(_))
    }

    fn parse(parser: &mut Parser) -> ParseResult<Self> {
        parser.attr()
    }

    fn builtin(input: &mut Decoder) -> Result<Self> {
        input.builtin_attr()
    }

    fn custom(encoding: &dyn Encoding, input: &mut Decoder) -> Result<Self> {
        encoding.read_attr(input)
    }
}

impl<'f, 'a> Decoder<'f, 'a> {
    #[inline]
    pub(super) fn new(file: &'f File<'a>, input: Cursor<'a>) -> Self {
        Self { file, input, depth: 0, named: Cell::new(0), dialect_version: &[], last_file: None }
    }

    /// The context to make types and attributes in.
    #[inline]
    pub fn context(&self) -> &'a Context {
        self.file.cx
    }

    /// The [version](Encoding::version) of the dialect that wrote this.
    pub fn dialect_version(&self) -> &'f [u64] {
        self.dialect_version
    }

    /// An error at the current byte.
    pub fn error(&self, message: impl fmt::Display) -> DecodeError {
        self.input.error(message)
    }

    /// Reads an unsigned number.
    #[inline(always)]
    pub fn number(&mut self) -> Result<u64> {
        self.input.number()
    }

    /// Reads a signed number.
    #[inline]
    pub fn signed(&mut self) -> Result<i64> {
        self.input.signed()
    }

    /// Reads a truth value.
    pub fn bool(&mut self) -> Result<bool> {
        Ok(self.input.byte()? != 0)
    }

    /// Reads a string from the file's table.
    pub fn string(&mut self) -> Result<&'a [u8]> {
        self.file.string(&mut self.input)
    }

    /// Reads bytes that are stored in place.
    pub fn blob(&mut self) -> Result<&'a [u8]> {
        Ok(self.input.sized()?.rest())
    }

    /// Reads an integer of a known width.
    pub fn int(&mut self, width: u32) -> Result<Int> {
        Ok(match width {
            0..=8 => Int::from_u64(width, self.input.byte()?.into()),
            9..=64 => Int::new(width, self.signed()?),
            _ => {
                // Words of leading zeros are left out.
                let bytes = self.list(|input| Ok(input.signed()?.to_le_bytes()))?.concat();
                let given = (8 * bytes.len()).min(width as usize);
                Int::from_le_bytes(given as u32, &bytes[..given.div_ceil(8)]).zero_extend(width)
            }
        })
    }

    /// Reads a float of a known format.
    pub fn float(&mut self, format: FloatFormat) -> Result<Float> {
        Ok(Float::from_int_bits(format, &self.int(format.width())?))
    }

    /// Reads a count, and then that many items, each of which takes at least a byte.
    #[inline]
    pub fn list<T>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<SmallVec<[T; 8]>> {
        (0..self.input.count()?).map(|_| item(self)).collect()
    }

    /// Reads a type.
    #[inline]
    pub fn ty(&mut self) -> Result<Type> {
        let index = self.input.small_number()?;
        self.type_at(index)
    }

    /// Reads an attribute.
    #[inline]
    pub fn attr(&mut self) -> Result<Attribute> {
        let index = self.number()?;
        self.entry(&self.file.attrs, index)
    }

    /// Reads an attribute that may be absent.
    #[inline]
    pub fn optional_attr(&mut self) -> Result<Option<Attribute>> {
        match self.input.flagged()? {
            (index, true) => self.entry(&self.file.attrs, index).map(Some),
            (_, false) => Ok(None),
        }
    }

    /// Reads a location.
    #[inline]
    pub fn location(&mut self) -> Result<Location> {
        let (file, index) = (self.file, self.number()?);
        self.input.at(&file.attrs.list, index, Attribute::WHAT)?;
        // Nearly every op has a place of its own, which need not become an attribute.
        if let (input, Some(dialect)) = file.attrs.stored(index as usize)
            && file.dialects[dialect].is_builtin
        {
            let mut inner = Self { input, depth: self.depth + 1, named: Cell::new(0), ..*self };
            if inner.input.small_number()? == attr::PLACE {
                let place = inner.place()?;
                self.last_file = inner.last_file;
                return inner.input.finish("an entry").map(|()| place);
            }
        }
        match self.entry(&file.attrs, index)?.kind(file.cx) {
            AttrKind::Location(location) => Ok(location),
            _ => Err(self.error("expected a location, but this is another attribute")),
        }
    }

    /// Parses the entries that are text, since what they mention belongs in the file's metadata.
    /// A fault is met again if the entry is needed.
    pub(super) fn parse_all_text(&self) {
        fn each<'a, T: Decode>(decoder: &Decoder<'_, 'a>, table: &Entries<'a, T>) {
            let texts = (0..table.list.len()).filter(|&index| table.stored(index).1.is_none());
            texts.for_each(|index| _ = decoder.entry(table, index as u64));
        }
        each(self, &self.file.attrs);
        each(self, &self.file.types);
    }

    #[inline]
    pub(super) fn type_at(&self, index: u64) -> Result<Type> {
        self.entry(&self.file.types, index)
    }

    #[inline]
    fn entry<T: Decode>(&self, table: &Entries<'a, T>, index: u64) -> Result<T> {
        let decoded = self.input.at(&table.list, index, T::WHAT)?.value.get();
        let value =
            decoded.map_or_else(|| self.decode(table, index as usize), |&value| Ok(value))?;
        if self.depth > 0 {
            let size = table.sizes[index as usize].load(Relaxed);
            self.named.set(self.named.get().saturating_add(size));
        }
        Ok(value)
    }

    /// Two threads may both decode an entry. The first result counts, so that a distinct attribute
    /// keeps one identity.
    #[inline(never)]
    fn decode<T: Decode>(&self, table: &Entries<'a, T>, index: usize) -> Result<T> {
        let (file, limit) = (self.file, self.file.cx.limits().nesting);
        let (input, dialect) = table.stored(index);
        if self.depth >= limit {
            let what = T::WHAT;
            return Err(
                input.error(format_args!("this {what} holds itself, or nests past {limit} levels"))
            );
        }
        let mut size = u32::try_from(input.rest().len()).unwrap_or(u32::MAX);
        let value = match dialect.map(|number| &file.dialects[number]) {
            None => self.text(input)?,
            Some(dialect) => {
                let mut inner = Self {
                    depth: self.depth + 1,
                    dialect_version: &dialect.version,
                    ..Self::new(file, input)
                };
                let value = stack::ensure(|| match dialect.encoding {
                    _ if dialect.is_builtin => T::builtin(&mut inner),
                    Some(encoding) => T::custom(encoding, &mut inner),
                    None => {
                        Err(input.error(file.needs(dialect.name, &format!("this {}", T::WHAT))))
                    }
                })?;
                size = size.saturating_add(inner.named.get());
                inner.input.finish("an entry").map(|()| value)?
            }
        };
        let limit = file.cx.limits().expanded_from(input.file_len());
        if !value.is_location(file.cx) {
            if size as usize > limit {
                let message = format_args!(
                    "this {} expands to more than the limit of {limit} bytes",
                    T::WHAT
                );
                return Err(input.error(message));
            }
            table.sizes[index].store(size, Relaxed);
        }
        Ok(*table.list[index].value.get_or_init(|| value))
    }

    fn text<T: Decode>(&self, input: Cursor<'a>) -> Result<T> {
        let Some((0, text)) = input.rest().split_last() else {
            return Err(input.error("this text lacks its final zero"));
        };
        let mut source = self.file.source.lock().unwrap_or_else(PoisonError::into_inner);
        source.continue_with(text);
        let mut parser = Parser::new(self.file.cx, &source);
        let parsed = T::parse(&mut parser).map(|value| (value, parser.at_end()));
        // Other producers start the numbers afresh in each entry.
        if !self.file.producer.starts_with(PRODUCER.as_bytes()) {
            source.forget_distinct_numbers();
        }
        match parsed {
            Ok((value, true)) => Ok(value),
            Ok(_) => Err(input.error(format_args!("more text follows this {}", T::WHAT))),
            Err(error) => Err(input.error(format_args!(
                "in the text of this {}, {}",
                T::WHAT,
                error.message()
            ))),
        }
    }
}
