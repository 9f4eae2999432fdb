//! Attributes: their ids, what they hold, when they are valid, and how they are declared.

pub(crate) mod cases;
pub(crate) mod def;
pub(crate) mod dense;
mod inline;
mod kind;
pub(crate) mod params;
mod raw;
mod resource;
mod segments;
mod storage;
mod value;
mod verify;

use std::fmt;
use std::num::NonZeroU32;

pub use def::{DeclaredAttr, DeclaredType, ParamDef};
pub use dense::{DenseElements, Splat};
pub use kind::{AttrKind, Child, NamedAttr};
pub use params::{ParamSyntax, VerifyParams};
pub use resource::{Blob, Resource};
pub(crate) use segments::SegmentStarts;
pub(crate) use storage::AttrStorage;
pub use value::{
    AttrSyntax, AttrValue, DenseArray, Dictionary, FlatSymbolRef, IndexValue, SymbolName,
    SymbolRef, TypedAttr, Unit,
};
pub(crate) use verify::{require, verify_dialect_name};

use crate::number::{Float, Int};
use crate::{Context, Type};

/// A constant, as a 4-byte id. Two attributes of one [`Context`] are the same if their ids are
/// equal.
///
/// Unit, booleans, small integers and enum cases are spelled out in the id, so making one touches
/// no table. Make an attribute with [`Context::attr`], and read it with [`Attribute::kind`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Attribute(NonZeroU32);

impl Attribute {
    /// What this attribute holds.
    #[inline]
    pub fn kind(self, cx: &Context) -> AttrKind<'_> {
        match self.uniqued_index() {
            Some(index) => cx.0.attrs.kind(index),
            None => self.inline_kind(cx),
        }
    }

    /// The value and the type of an integer.
    #[inline]
    pub fn as_int(self, cx: &Context) -> Option<(Int, Type)> {
        if let Some((value, ty)) = self.small_int() {
            return Some((Int::new(ty.int_width().unwrap_or(64), value), ty));
        }
        if let AttrKind::Integer(value, ty) = self.kind(cx) { Some((value, ty)) } else { None }
    }

    /// The value of a float.
    #[inline]
    pub fn as_float(self, cx: &Context) -> Option<Float> {
        if let AttrKind::Float(value) = self.kind(cx) { Some(value) } else { None }
    }

    /// The bytes of a string.
    #[inline]
    pub fn as_bytes(self, cx: &Context) -> Option<&[u8]> {
        if let AttrKind::String(bytes, _) = self.kind(cx) { Some(bytes) } else { None }
    }

    /// The type that a type attribute holds.
    #[inline]
    pub fn as_type(self, cx: &Context) -> Option<Type> {
        if let AttrKind::Type(ty) = self.kind(cx) { Some(ty) } else { None }
    }

    /// The items of an array.
    #[inline]
    pub fn as_array(self, cx: &Context) -> Option<&[Attribute]> {
        if let AttrKind::Array(items) = self.kind(cx) { Some(items) } else { None }
    }

    /// The entries of a dictionary, sorted by name.
    #[inline]
    pub fn as_dictionary(self, cx: &Context) -> Option<&[NamedAttr]> {
        if let AttrKind::Dictionary(entries) = self.kind(cx) { Some(entries) } else { None }
    }

    /// The type of the value that this stands for, as the `i32` in `7 : i32`.
    #[inline]
    pub fn ty(self, cx: &Context) -> Option<Type> {
        self.small_int().map(|(_, ty)| ty).or_else(|| self.stored_type(cx))
    }

    fn stored_type(self, cx: &Context) -> Option<Type> {
        match self.kind(cx) {
            AttrKind::Integer(_, ty)
            | AttrKind::Dense { ty, .. }
            | AttrKind::DenseStrings { ty, .. }
            | AttrKind::Sparse { ty, .. }
            | AttrKind::Resource { ty, .. } => Some(ty),
            AttrKind::Float(value) => Some(Type::float(value.format())),
            AttrKind::String(_, ty) | AttrKind::Opaque { ty, .. } => ty,
            AttrKind::Dialect { def, params } => def.self_type(cx, params),
            _ => None,
        }
    }

    /// Whether this belongs to a dialect that is not registered, so that nothing is known of it.
    pub fn is_opaque(self, cx: &Context) -> bool {
        matches!(self.kind(cx), AttrKind::Opaque { .. })
    }

    /// Whether this is not a builtin attribute.
    pub fn is_from_dialect(self, cx: &Context) -> bool {
        use AttrKind::{Dialect, Enum, Opaque};
        matches!(self.kind(cx), Enum { .. } | Dialect { .. } | Opaque { .. })
    }

    /// Whether its dialect declares that this stands for a poison value.
    #[inline]
    pub fn is_poison(self, cx: &Context) -> bool {
        self.uniqued_index().is_some()
            && matches!(self.kind(cx), AttrKind::Dialect { def, .. } if def.poison)
    }

    /// Visits the types, attributes and locations that this attribute directly holds.
    pub fn for_each_child(self, cx: &Context, mut visit: impl FnMut(Child)) {
        let (ty, attrs): (_, &[Attribute]) = match self.kind(cx) {
            AttrKind::Type(ty) | AttrKind::DenseArray { element: ty, .. } => (Some(ty), &[]),
            AttrKind::Array(items) | AttrKind::SymbolRef(items) => (None, items),
            AttrKind::Sparse { ty, indices, values } => (Some(ty), &[indices, values]),
            AttrKind::Distinct { value, .. } => (None, &[value]),
            AttrKind::Location(location) => return visit(Child::Location(location)),
            AttrKind::Dictionary(entries) => {
                let attrs = entries.iter().flat_map(|entry| [entry.name, entry.value]);
                return attrs.map(Child::Attr).for_each(visit);
            }
            AttrKind::Dialect { params, .. } => {
                return params.iter().flatten().copied().map(Child::Attr).for_each(visit);
            }
            _ => (self.ty(cx), &[]),
        };
        let attrs = attrs.iter().copied().map(Child::Attr);
        ty.map(Child::Type).into_iter().chain(attrs).for_each(visit);
    }
}

impl fmt::Debug for Attribute {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (*self, self.small_int()) {
            (Self::UNIT, _) => f.write_str("unit"),
            (_, Some((value, ty))) => write!(f, "{value} : {ty:?}"),
            _ => write!(f, "Attribute({:#x})", self.0),
        }
    }
}
