//! How a context makes and holds attributes.

use std::borrow::Cow;
use std::sync::atomic::{AtomicU64, Ordering};

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::resource::StoredResource;
use super::{AttrKind, Attribute, NamedAttr, ParamDef, Resource};
use crate::affine::{AffineMap, IntegerSet};
use crate::number::{Float, Int};
use crate::uniquer::Uniquer;
use crate::{Context, Location, Type};

/// All that a context holds for its attributes.
pub(crate) struct AttrStorage {
    uniqued: Uniquer<Stored>,
    /// The registered declarations, numbered so that an id can name one.
    defs: Box<[&'static ParamDef]>,
    def_numbers: HashMap<&'static ParamDef, u32>,
    next_distinct: AtomicU64,
    pub(super) resources: boxcar::Vec<StoredResource>,
}

impl AttrStorage {
    pub(crate) fn new(defs: &[&'static ParamDef]) -> Self {
        Self {
            uniqued: Uniquer::default(),
            defs: defs.into(),
            def_numbers: defs.iter().copied().zip(0..).collect(),
            next_distinct: AtomicU64::new(0),
            resources: boxcar::Vec::new(),
        }
    }

    #[inline]
    pub(super) fn kind(&self, index: usize) -> AttrKind<'_> {
        self.uniqued.get(index).kind()
    }

    #[inline]
    pub(super) fn registered_def(&self, number: u32) -> &'static ParamDef {
        self.defs.get(number as usize).expect("this attribute is from another context")
    }
}

/// The owned form of an [`AttrKind`]. A program can hold millions of numbers, so the kinds that
/// would make every entry larger are boxed.
enum Stored {
    Integer(Int, Type),
    Float(Float),
    String(Box<[u8]>, Option<Type>),
    Type(Type),
    Array(Box<[Attribute]>),
    Dictionary(Box<[NamedAttr]>),
    SymbolRef(Box<[Attribute]>),
    AffineMap(Box<AffineMap>),
    IntegerSet(Box<IntegerSet>),
    Strided(Box<[i64]>, i64),
    DenseArray(Type, Box<[u8]>),
    Dense(Type, Box<[u8]>),
    DenseStrings(Type, Box<[Attribute]>),
    Sparse(Type, Attribute, Attribute),
    Resource(Type, Resource),
    Distinct(u64, Attribute),
    Location(Location),
    Enum(&'static ParamDef, u64),
    Dialect(&'static ParamDef, Box<[Option<Attribute>]>),
    Opaque(Box<(Box<str>, Box<[u8]>)>, Option<Type>),
}

impl Stored {
    fn new(kind: AttrKind<'_>) -> Self {
        match kind {
            AttrKind::Unit => unreachable!("held in the id"),
            AttrKind::Integer(value, ty) => Self::Integer(value, ty),
            AttrKind::Float(value) => Self::Float(value),
            AttrKind::String(bytes, ty) => Self::String(bytes.into(), ty),
            AttrKind::Type(ty) => Self::Type(ty),
            AttrKind::Array(items) => Self::Array(items.into()),
            AttrKind::Dictionary(entries) => Self::Dictionary(entries.into()),
            AttrKind::SymbolRef(path) => Self::SymbolRef(path.into()),
            AttrKind::AffineMap(map) => Self::AffineMap(Box::new(map.clone())),
            AttrKind::IntegerSet(set) => Self::IntegerSet(Box::new(set.clone())),
            AttrKind::Strided { strides, offset } => Self::Strided(strides.into(), offset),
            AttrKind::DenseArray { element, data } => Self::DenseArray(element, data.into()),
            AttrKind::Dense { ty, data } => Self::Dense(ty, data.into()),
            AttrKind::DenseStrings { ty, strings } => Self::DenseStrings(ty, strings.into()),
            AttrKind::Sparse { ty, indices, values } => Self::Sparse(ty, indices, values),
            AttrKind::Resource { ty, resource } => Self::Resource(ty, resource),
            AttrKind::Distinct { id, value } => Self::Distinct(id, value),
            AttrKind::Location(location) => Self::Location(location),
            AttrKind::Enum { def, value } => Self::Enum(def, value),
            AttrKind::Dialect { def, params } => Self::Dialect(def, params.into()),
            AttrKind::Opaque { dialect, body, ty } => {
                Self::Opaque(Box::new((dialect.into(), body.into())), ty)
            }
        }
    }

    #[inline]
    fn kind(&self) -> AttrKind<'_> {
        match *self {
            Self::Integer(ref value, ty) => AttrKind::Integer(value.clone(), ty),
            Self::Float(value) => AttrKind::Float(value),
            Self::String(ref bytes, ty) => AttrKind::String(bytes, ty),
            Self::Type(ty) => AttrKind::Type(ty),
            Self::Array(ref items) => AttrKind::Array(items),
            Self::Dictionary(ref entries) => AttrKind::Dictionary(entries),
            Self::SymbolRef(ref path) => AttrKind::SymbolRef(path),
            Self::AffineMap(ref map) => AttrKind::AffineMap(map),
            Self::IntegerSet(ref set) => AttrKind::IntegerSet(set),
            Self::Strided(ref strides, offset) => AttrKind::Strided { strides, offset },
            Self::DenseArray(element, ref data) => AttrKind::DenseArray { element, data },
            Self::Dense(ty, ref data) => AttrKind::Dense { ty, data },
            Self::DenseStrings(ty, ref strings) => AttrKind::DenseStrings { ty, strings },
            Self::Sparse(ty, indices, values) => AttrKind::Sparse { ty, indices, values },
            Self::Resource(ty, resource) => AttrKind::Resource { ty, resource },
            Self::Distinct(id, value) => AttrKind::Distinct { id, value },
            Self::Location(location) => AttrKind::Location(location),
            Self::Enum(def, value) => AttrKind::Enum { def, value },
            Self::Dialect(def, ref params) => AttrKind::Dialect { def, params },
            Self::Opaque(ref text, ty) => AttrKind::Opaque { dialect: &text.0, body: &text.1, ty },
        }
    }
}

impl Context {
    /// The attribute that holds `kind`. Check what comes from input with [`AttrKind::verify`] first.
    pub fn attr(&self, kind: AttrKind<'_>) -> Attribute {
        match kind {
            AttrKind::Unit => Attribute::UNIT,
            AttrKind::Integer(value, ty) => self.integer(ty, value),
            AttrKind::String(bytes, Some(Type::NONE)) => self.string(bytes),
            AttrKind::Dictionary(entries) => self.dictionary(entries),
            AttrKind::Dense { ty, data } => self.dense(ty, data),
            AttrKind::DenseStrings { ty, strings } if is_repeated(strings, 1) => {
                self.unique_attr(AttrKind::DenseStrings { ty, strings: &strings[..1] })
            }
            AttrKind::Enum { def, value } => self.enum_attr(def, value),
            AttrKind::Opaque { dialect, body, ty: Some(Type::NONE) } => {
                self.unique_attr(AttrKind::Opaque { dialect, body, ty: None })
            }
            kind => self.unique_attr(kind),
        }
    }

    /// Every attribute that the context holds.
    pub(crate) fn uniqued_attrs(&self) -> impl Iterator<Item = Attribute> {
        self.0.attrs.uniqued.indices().map(Attribute::uniqued)
    }

    /// A string with no type.
    pub fn string(&self, bytes: impl AsRef<[u8]>) -> Attribute {
        self.unique_attr(AttrKind::String(bytes.as_ref(), None))
    }

    /// An integer, wrapped or sign-extended to `ty`. Panics unless that is an integer or index type.
    #[inline]
    pub fn int(&self, ty: Type, value: i64) -> Attribute {
        Attribute::from_small_int(value, ty).unwrap_or_else(|| {
            let width = ty.int_or_index_width().expect("an integer needs an integer or index type");
            self.unique_attr(AttrKind::Integer(Int::new(width, value), ty))
        })
    }

    /// An integer of any width. Panics unless `ty` is an integer or index type of that width.
    #[inline]
    pub fn integer(&self, ty: Type, value: Int) -> Attribute {
        let width = value.width();
        assert!(ty.int_or_index_width() == Some(width), "{ty:?} is no type for {width} bits");
        let small = value.to_i64().and_then(|value| Attribute::from_small_int(value, ty));
        small.unwrap_or_else(|| self.unique_attr(AttrKind::Integer(value, ty)))
    }

    /// A float, whose type is that of its format.
    pub fn float(&self, value: Float) -> Attribute {
        self.unique_attr(AttrKind::Float(value))
    }

    /// A type used as a value.
    pub fn type_attr(&self, ty: Type) -> Attribute {
        self.unique_attr(AttrKind::Type(ty))
    }

    /// An array of any attributes.
    pub fn array(&self, items: &[Attribute]) -> Attribute {
        self.unique_attr(AttrKind::Array(items))
    }

    /// A dictionary of entries with different names, given in any order.
    pub fn dictionary(&self, entries: &[NamedAttr]) -> Attribute {
        if entries.is_sorted_by_key(|entry| entry.name_bytes(self)) {
            return self.unique_attr(AttrKind::Dictionary(entries));
        }
        let mut sorted = SmallVec::<[NamedAttr; 8]>::from_slice(entries);
        sorted.sort_by_key(|entry| entry.name_bytes(self));
        self.unique_attr(AttrKind::Dictionary(&sorted))
    }

    /// Dense elements, laid out as [`AttrKind::Dense`] says. A `Vec` is kept without a copy.
    pub fn dense<'a>(&self, ty: Type, data: impl Into<Cow<'a, [u8]>>) -> Attribute {
        let data = data.into();
        let size = ty.element(self).dense_size(self).unwrap_or(0);
        if is_repeated(&data, size) {
            return self.unique_attr(AttrKind::Dense { ty, data: &data[..size] });
        }
        let uniqued = &self.0.attrs.uniqued;
        Attribute::uniqued(uniqued.intern(
            uniqued.hash(&AttrKind::Dense { ty, data: &data }),
            data,
            |stored, data| stored.kind() == AttrKind::Dense { ty, data },
            |data| Stored::Dense(ty, data.into()),
        ))
    }

    /// A new attribute that wraps `value` and equals no other.
    pub fn distinct(&self, value: Attribute) -> Attribute {
        let id = self.0.attrs.next_distinct.fetch_add(1, Ordering::Relaxed);
        self.unique_attr(AttrKind::Distinct { id, value })
    }

    #[inline]
    pub(super) fn enum_attr(&self, def: &'static ParamDef, value: u64) -> Attribute {
        let number = self.0.attrs.def_numbers.get(&def);
        let small = number.and_then(|&number| Attribute::from_small_enum(number, value));
        small.unwrap_or_else(|| self.unique_attr(AttrKind::Enum { def, value }))
    }

    #[inline(never)]
    fn unique_attr(&self, kind: AttrKind<'_>) -> Attribute {
        let uniqued = &self.0.attrs.uniqued;
        let matches = |stored: &Stored, kind: &AttrKind<'_>| stored.kind() == *kind;
        Attribute::uniqued(uniqued.intern(uniqued.hash(&kind), kind, matches, Stored::new))
    }
}

/// Whether `items` is its first `period` items over and over.
fn is_repeated<T: PartialEq>(items: &[T], period: usize) -> bool {
    period > 0 && items.len() > period && items[period..] == items[..items.len() - period]
}
