//! Borrowed views of what an attribute holds.

use crate::affine::{AffineMap, IntegerSet};
use crate::number::{Float, Int};
use crate::{Attribute, Context, Location, ParamDef, Resource, Type};

/// What an [`Attribute`] holds.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum AttrKind<'a> {
    /// `unit`
    Unit,
    /// `7 : i32`, `true`. The value is as wide as the type, and 64 bits for `index`.
    Integer(Int, Type),
    /// `1.5 : f32`
    Float(Float),
    /// `"text"`, which may have a type and need not be UTF-8.
    String(&'a [u8], Option<Type>),
    /// A type used as a value.
    Type(Type),
    /// `[1, "a"]`
    Array(&'a [Attribute]),
    /// `{a = 1, b}`. Making one sorts it by name.
    Dictionary(&'a [NamedAttr]),
    /// `@outer::@inner`, as one string for each name.
    SymbolRef(&'a [Attribute]),
    /// `affine_map<(d0) -> (d0 + 1)>`
    AffineMap(&'a AffineMap),
    /// `affine_set<(d0) : (d0 >= 0)>`
    IntegerSet(&'a IntegerSet),
    /// `strided<[4, 1], offset: ?>`, a layout of a memref.
    Strided {
        /// The distance between neighbours in each dimension, in elements.
        strides: &'a [i64],
        /// Where the first element is.
        offset: i64,
    },
    /// `array<i32: 1, 2>`
    DenseArray {
        /// An integer or float type.
        element: Type,
        /// Every element, laid out as in [`Dense`](Self::Dense).
        data: &'a [u8],
    },
    /// `dense<[1, 2]> : tensor<2xi32>`. [`Attribute::as_dense`] reads the elements.
    Dense {
        /// A shaped type whose sizes are all known.
        ty: Type,
        /// The elements in row-major order, or just one if all are equal. A scalar takes whole
        /// bytes, least significant first; an index takes eight, and a complex number two scalars.
        data: &'a [u8],
    },
    /// `dense<["a", "b"]> : tensor<2x!foo.string>`
    DenseStrings {
        /// A shaped type whose sizes are all known.
        ty: Type,
        /// The strings in row-major order, or just one if all are equal.
        strings: &'a [Attribute],
    },
    /// `sparse<[[0, 1]], [5]> : tensor<2x2xi32>`, which is zero wherever no value is listed.
    Sparse {
        /// A shaped type whose sizes are all known.
        ty: Type,
        /// Dense `i64` elements, with a row of coordinates for each value.
        indices: Attribute,
        /// Dense elements of rank 1.
        values: Attribute,
    },
    /// `dense_resource<weights> : tensor<2xf32>`, whose data is kept outside the IR.
    Resource {
        /// A shaped type.
        ty: Type,
        /// Where the data is.
        resource: Resource,
    },
    /// `distinct[0]<"a">`, which equals only itself. [`Context::distinct`] makes a new one.
    Distinct {
        /// Its identity. This is not the number in the text, and depends on thread timing.
        id: u64,
        /// What it wraps.
        value: Attribute,
    },
    /// A location used as a value.
    Location(Location),
    /// A case of an enum, or a set of flags, that a dialect declares.
    Enum {
        /// Its declaration.
        def: &'static ParamDef,
        /// The number of the case, or the bits of the flags.
        value: u64,
    },
    /// An attribute that a dialect declares.
    Dialect {
        /// Its declaration.
        def: &'static ParamDef,
        /// Its parameters, in the order they are declared.
        params: &'a [Option<Attribute>],
    },
    /// An attribute of a dialect that is not registered, kept as text.
    Opaque {
        /// The dialect's name.
        dialect: &'a str,
        /// The text after the dialect's name.
        body: &'a [u8],
        /// The type that follows it, if any.
        ty: Option<Type>,
    },
}

/// An entry of a dictionary.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct NamedAttr {
    /// A string with no type.
    pub name: Attribute,
    /// The value.
    pub value: Attribute,
}

impl NamedAttr {
    /// The entry `name = value`.
    pub fn new(cx: &Context, name: impl AsRef<[u8]>, value: Attribute) -> Self {
        Self { name: cx.string(name), value }
    }

    /// The bytes of the name. Panics if it is not a string.
    #[inline]
    pub fn name_bytes(self, cx: &Context) -> &[u8] {
        self.name.as_bytes(cx).expect("the name of a dictionary entry must be a string")
    }
}

/// Something that a type, an attribute or a location directly holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Child {
    /// A type.
    Type(Type),
    /// An attribute.
    Attr(Attribute),
    /// A location.
    Location(Location),
}

impl Child {
    /// Visits what this one holds in turn.
    pub fn for_each_child(self, cx: &Context, visit: impl FnMut(Child)) {
        match self {
            Self::Type(ty) => ty.for_each_child(cx, visit),
            Self::Attr(attr) => attr.for_each_child(cx, visit),
            Self::Location(location) => location.for_each_child(cx, visit),
        }
    }
}
