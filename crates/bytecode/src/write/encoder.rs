//! The tables of a file, and the encoding of their entries.

use std::borrow::Cow;
use std::mem;

use plica_ir::number::{Float, Int};
use plica_ir::text::Fragments;
use plica_ir::{AttrKind, Attribute, Child, Context, Location, OpName, Type, TypeKind};

use super::buffer::Buffer;
use super::draft::Item;
use super::table::Table;
use crate::properties::{self, Form};
use crate::{Encoding, encoding};

/// Writes the parts of a type or an attribute, for an [`Encoding`].
pub struct Encoder<'a> {
    pub(super) cx: &'a Context,
    pub(super) version: u64,
    pub(super) strings: Table<Cow<'a, [u8]>>,
    pub(super) dialects: Table<&'a str>,
    pub(super) names: Table<OpName>,
    pub(super) properties: Table<Vec<u8>>,
    /// Attributes and locations.
    attrs: Table<Child>,
    types: Table<Type>,
    pub(super) fragments: Fragments<'a>,
    /// The entry at hand.
    pub(super) out: Buffer<'a>,
}

/// An encoded attribute or type.
pub struct Entry<'a> {
    pub dialect: usize,
    pub is_text: bool,
    pub data: Buffer<'a>,
}

impl<'a> Encoder<'a> {
    pub(super) fn new(cx: &'a Context, version: u64, fragments: Fragments<'a>) -> Self {
        let mut dialects = Table::default();
        dialects.number("builtin");
        Self {
            cx,
            version,
            strings: Table::default(),
            dialects,
            names: Table::default(),
            properties: Table::default(),
            attrs: Table::default(),
            types: Table::default(),
            fragments,
            out: Buffer::default(),
        }
    }

    /// The context of what is written.
    pub fn context(&self) -> &'a Context {
        self.cx
    }

    /// Writes an unsigned number.
    pub fn number(&mut self, number: u64) {
        self.out.number(number);
    }

    /// Writes a signed number.
    pub fn signed(&mut self, number: i64) {
        self.out.signed(number);
    }

    /// Writes a truth value.
    pub fn bool(&mut self, value: bool) {
        self.out.byte(value.into());
    }

    /// Writes a string, which the file stores once however often it is written.
    pub fn string(&mut self, string: impl Into<Cow<'a, [u8]>>) {
        self.out.count(self.strings.number(string.into()));
    }

    /// Writes bytes in place. Borrowed ones are not copied.
    pub fn blob(&mut self, bytes: impl Into<Cow<'a, [u8]>>) {
        let bytes = bytes.into();
        self.out.count(bytes.len());
        self.out.add(bytes);
    }

    /// Writes an integer, but not its width.
    pub fn int(&mut self, value: &Int) {
        match (value.width(), value.to_u64()) {
            (0..=8, Some(bits)) => self.out.byte(bits as u8),
            (9..=64, Some(bits)) => self.signed(bits as i64),
            _ => {
                let mut bytes = Vec::new();
                value.write_le_bytes(&mut bytes);
                bytes.resize(8 * value.unsigned_bits().div_ceil(64).max(1) as usize, 0);
                self.list(bytes.as_chunks().0, |out, &word| out.signed(i64::from_le_bytes(word)));
            }
        }
    }

    /// Writes a float, but not its format.
    pub fn float(&mut self, value: Float) {
        self.int(&value.to_int_bits());
    }

    /// Writes the number of items, and then each.
    pub fn list<'i, T>(&mut self, items: &'i [T], mut write: impl FnMut(&mut Self, &'i T)) {
        self.out.count(items.len());
        items.iter().for_each(|item| write(self, item));
    }

    /// Writes a type.
    pub fn ty(&mut self, ty: Type) {
        self.out.count(self.types.number(ty));
    }

    /// Writes an attribute.
    pub fn attr(&mut self, attr: Attribute) {
        let number = self.attr_number(attr);
        self.out.count(number);
    }

    /// Writes an attribute that may be absent.
    pub fn optional_attr(&mut self, attr: Option<Attribute>) {
        let number = attr.map(|attr| self.attr_number(attr));
        self.out.flagged(number.unwrap_or(0), number.is_some());
    }

    /// Writes a location.
    pub fn location(&mut self, location: Location) {
        self.out.count(self.attrs.number(Child::Location(location)));
    }

    pub(super) fn attr_number(&mut self, attr: Attribute) -> usize {
        self.attrs.number(match attr.kind(self.cx) {
            AttrKind::Location(location) => Child::Location(location),
            _ => Child::Attr(attr),
        })
    }

    /// The number that stands for `item` in an op.
    pub(super) fn item(&mut self, item: Item) -> Result<usize, String> {
        Ok(match item {
            Item::Name(name) => self.names.number(name),
            Item::Type(ty) => self.types.number(ty),
            Item::ArgumentType(ty, has_location) => {
                self.types.number(ty) << 1 | usize::from(has_location)
            }
            Item::Attr(attr) => self.attr_number(attr),
            Item::Location(location) => self.attrs.number(Child::Location(location)),
            Item::Properties(name, values) => {
                let cx = self.cx;
                let invalid =
                    || format!("a '{}' lacks an attribute that it declares", name.as_str(cx));
                self.op_properties(name, values).ok_or_else(invalid)?;
                self.properties.number(mem::take(&mut self.out).to_vec())
            }
        })
    }

    fn op_properties(&mut self, name: OpName, values: &[Option<Attribute>]) -> Option<()> {
        let Some(info) = name.info(self.cx) else { return values[0].map(|all| self.attr(all)) };
        for (index, form) in properties::layout(info.def(), self.version) {
            match form {
                Form::Required => self.attr(values[index]?),
                Form::Optional => self.optional_attr(values[index]),
                Form::Flag => self.bool(values[index] == Some(Attribute::UNIT)),
                Form::Sizes(_) => {
                    let AttrKind::DenseArray { data, .. } = values[index]?.kind(self.cx) else {
                        return None;
                    };
                    let sizes = data.as_chunks().0;
                    self.out.flagged(sizes.len(), false);
                    sizes.iter().for_each(|&size| self.number(u32::from_le_bytes(size).into()));
                }
            }
        }
        Some(())
    }

    /// Encodes all attributes and types. Each adds its parts to the end of the tables, so nothing
    /// recurses.
    pub(super) fn entries(&mut self) -> [Vec<Entry<'a>>; 2] {
        let (mut attrs, mut types) = (Vec::new(), Vec::new());
        loop {
            if let Some(&value) = self.attrs.get(attrs.len()) {
                attrs.push(self.entry(value));
            } else if let Some(&ty) = self.types.get(types.len()) {
                types.push(self.entry(Child::Type(ty)));
            } else {
                break;
            }
        }
        // Text names a distinct attribute by number. To stay the same one, it must be text everywhere.
        for (index, entry) in attrs.iter_mut().enumerate() {
            if let value @ Child::Attr(attr) = self.attrs[index]
                && self.fragments.has_numbered(attr)
            {
                *entry = self.text_entry(value, 0);
            }
        }
        [attrs, types]
    }

    fn entry(&mut self, value: Child) -> Entry<'a> {
        let name = dialect_of(self.cx, value);
        let custom = |this: &mut Self, encoding: &dyn Encoding| match value {
            Child::Type(ty) => encoding.write_type(ty, this),
            Child::Attr(attr) => encoding.write_attr(attr, this),
            Child::Location(_) => false,
        };
        let is_encoded = match name {
            None => self.builtin(value),
            Some(name) => {
                encoding::of(self.cx, name).is_some_and(|encoding| custom(self, encoding))
            }
        };
        let (dialect, data) =
            (name.map_or(0, |name| self.dialects.number(name)), mem::take(&mut self.out));
        if is_encoded {
            Entry { dialect, is_text: false, data }
        } else {
            self.text_entry(value, dialect)
        }
    }

    fn text_entry(&mut self, value: Child, dialect: usize) -> Entry<'a> {
        let mut data = Buffer::default();
        data.copy(&self.fragments.text(value));
        data.byte(0);
        Entry { dialect, is_text: true, data }
    }
}

/// The dialect of a type or an attribute, unless that is `builtin`.
fn dialect_of(cx: &Context, value: Child) -> Option<&str> {
    let name = match value {
        Child::Type(ty) => match ty.kind(cx) {
            TypeKind::Dialect { def, .. } => def.name,
            TypeKind::Opaque { dialect, .. } => dialect,
            _ => return None,
        },
        Child::Attr(attr) => match attr.kind(cx) {
            AttrKind::Dialect { def, .. } | AttrKind::Enum { def, .. } => def.name,
            AttrKind::Opaque { dialect, .. } => dialect,
            _ => return None,
        },
        Child::Location(_) => return None,
    };
    name.split('.').next()
}
