//! Attributes.

use super::{Hole, Key, Printer, aliases};
use crate::{AttrKind, Attribute, Child, Type};

/// When an attribute is followed by its type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Typed {
    Always,
    /// Unless it is a number whose literal implies that type.
    UnlessDefault,
    Never,
}

impl Printer<'_> {
    /// Prints an attribute.
    #[inline]
    pub fn attr(&mut self, attr: Attribute) {
        self.typed_attr(attr, Typed::Always);
    }

    /// Prints an attribute without the `: type` at its end.
    #[inline]
    pub fn attr_without_type(&mut self, attr: Attribute) {
        self.typed_attr(attr, Typed::Never);
    }

    /// Prints an entry of a dictionary: `name = value`, or just the name if the value is unit.
    pub fn attr_entry(&mut self, name: &[u8], value: Attribute) {
        self.name(name);
        if value != Attribute::UNIT {
            self.text(" = ");
            self.attr(value);
        }
    }

    pub(super) fn typed_attr(&mut self, attr: Attribute, typed: Typed) {
        let Some(key) = Key::of_attr(attr, typed) else { return self.spell_attr(attr, typed) };
        let value = Child::Attr(attr);
        self.uniqued(key, value, |p| {
            if aliases::stem(p.cx, value).is_none() || !p.alias(value) {
                p.spell_attr(attr, typed);
            }
        });
    }

    /// Prints an attribute itself, never its alias.
    pub(super) fn spell_attr(&mut self, attr: Attribute, typed: Typed) {
        let cx = self.cx;
        let mut implied = Type::NONE;
        match attr.kind(cx) {
            AttrKind::Unit => self.text("unit"),
            AttrKind::Integer(value, Type::I1) => {
                return self.text(if value.is_zero() { "false" } else { "true" });
            }
            AttrKind::Integer(value, ty) => {
                value.write_decimal(!ty.is_unsigned_int(), &mut self.text);
                implied = Type::I64;
            }
            AttrKind::Float(value) => {
                let is_hex = value.write(&mut self.text);
                implied = if is_hex { Type::NONE } else { Type::F64 };
            }
            AttrKind::String(bytes, _) => self.string(bytes),
            AttrKind::Type(ty) => self.ty(ty),
            AttrKind::Array(items) => {
                self.byte(b'[');
                self.list(items, |p, &item| p.typed_attr(item, Typed::UnlessDefault));
                self.byte(b']');
            }
            AttrKind::Dictionary(entries) => {
                self.byte(b'{');
                self.list(entries, |p, entry| p.attr_entry(entry.name_bytes(cx), entry.value));
                self.byte(b'}');
            }
            AttrKind::SymbolRef(names) => {
                for (index, name) in names.iter().enumerate() {
                    self.text(if index > 0 { "::" } else { "" });
                    self.symbol_name(name.as_bytes(cx).unwrap_or_default());
                }
            }
            AttrKind::AffineMap(map) => self.angled("affine_map", |p| map.write(&mut p.text)),
            AttrKind::IntegerSet(set) => self.angled("affine_set", |p| set.write(&mut p.text)),
            AttrKind::Strided { strides, offset } => self.angled("strided", |p| {
                p.byte(b'[');
                p.list(strides.iter().copied(), Self::size);
                p.byte(b']');
                if offset != 0 {
                    p.text(", offset: ");
                    p.size(offset);
                }
            }),
            AttrKind::DenseArray { element, data } => return self.dense_array(element, data),
            AttrKind::Dense { .. } | AttrKind::DenseStrings { .. } => self.dense(attr),
            AttrKind::Sparse { indices, values, .. } => self.sparse(indices, values),
            AttrKind::Resource { resource, .. } => {
                self.angled("dense_resource", |p| p.late(Hole::Resource(resource)));
            }
            AttrKind::Distinct { id, value } => {
                self.text("distinct[");
                self.late(Hole::Distinct(id));
                self.angled("]", |p| {
                    if value != Attribute::UNIT {
                        p.attr(value);
                    }
                });
            }
            AttrKind::Location(location) => self.location(location, false),
            AttrKind::Enum { def, .. } | AttrKind::Dialect { def, .. } => {
                self.declared(b'#', def.name, |p| def.print_attr_body(p, attr));
            }
            // Dense elements of an opaque type.
            AttrKind::Opaque { dialect: "builtin", body, .. } => self.bytes(body),
            AttrKind::Opaque { dialect, body, .. } => self.opaque(b'#', dialect, body),
        }
        if typed != Typed::Never
            && let Some(ty) = attr.ty(cx)
            && ty != Type::NONE
            && (typed == Typed::Always || ty != implied)
        {
            self.text(" : ");
            self.ty(ty);
        }
    }
}
