//! Types: their ids, what they describe and when they are valid.

mod kind;
mod shaped;
mod storage;
mod verify;

use std::fmt;
use std::num::NonZeroU32;

pub use kind::{DYNAMIC, FunctionType, MemRefType, Signedness, TensorType, TypeKind, VectorType};
pub(crate) use storage::StoredType;

use crate::number::FloatFormat;
use crate::{Child, Context};

/// A type, as a 4-byte id. Two types of one [`Context`] are the same if their ids are equal.
///
/// Integer, index, float and none types are spelled out in the id, and so need no context. Make
/// any other with [`Context::ty`], and read it with [`Type::kind`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Type(NonZeroU32);

// An id with its top bit set is a tag byte and 24 bits of payload. Any other is one more than the
// type's number in the uniquer.
const SIGNLESS: u8 = 0x80;
const SIGNED: u8 = 0x81;
const UNSIGNED: u8 = 0x82;
const FLOAT: u8 = 0x83;
const INDEX: u8 = 0x84;
const NONE: u8 = 0x85;

impl Type {
    /// `i1`
    pub const I1: Self = Self::int(1);
    /// `i8`
    pub const I8: Self = Self::int(8);
    /// `i16`
    pub const I16: Self = Self::int(16);
    /// `i32`
    pub const I32: Self = Self::int(32);
    /// `i64`
    pub const I64: Self = Self::int(64);
    /// `index`
    pub const INDEX: Self = Self::inline(INDEX, 0);
    /// `f16`
    pub const F16: Self = Self::float(FloatFormat::F16);
    /// `bf16`
    pub const BF16: Self = Self::float(FloatFormat::BF16);
    /// `f32`
    pub const F32: Self = Self::float(FloatFormat::F32);
    /// `f64`
    pub const F64: Self = Self::float(FloatFormat::F64);
    /// `none`
    pub const NONE: Self = Self::inline(NONE, 0);

    /// The width of the widest integer type.
    pub const MAX_INT_WIDTH: u32 = (1 << 24) - 1;

    /// The signless integer type of a width. Panics above [`MAX_INT_WIDTH`](Self::MAX_INT_WIDTH).
    #[inline]
    pub const fn int(width: u32) -> Self {
        Self::integer(width, Signedness::Signless)
    }

    /// An integer type. Panics if it is wider than [`MAX_INT_WIDTH`](Self::MAX_INT_WIDTH).
    #[inline]
    pub const fn integer(width: u32, signedness: Signedness) -> Self {
        assert!(width <= Self::MAX_INT_WIDTH, "an integer type has at most 16,777,215 bits");
        let tag = match signedness {
            Signedness::Signless => SIGNLESS,
            Signedness::Signed => SIGNED,
            Signedness::Unsigned => UNSIGNED,
        };
        Self::inline(tag, width)
    }

    /// The float type of a format.
    #[inline]
    pub const fn float(format: FloatFormat) -> Self {
        Self::inline(FLOAT, format as u32)
    }

    /// The width of an integer type of any signedness. `index` is not one.
    #[inline]
    pub const fn int_width(self) -> Option<u32> {
        if self.is_int() { Some(self.payload()) } else { None }
    }

    /// The width in which constants of an integer or index type are held: 64 for `index`.
    #[inline]
    pub const fn int_or_index_width(self) -> Option<u32> {
        if self.is_index() { Some(64) } else { self.int_width() }
    }

    /// The width in which constants of an integer, index or float type are held.
    #[inline]
    pub fn bit_width(self) -> Option<u32> {
        self.int_or_index_width().or_else(|| Some(self.float_format()?.width()))
    }

    /// The signedness of an integer type.
    #[inline]
    pub const fn signedness(self) -> Option<Signedness> {
        match self.tag() {
            SIGNLESS => Some(Signedness::Signless),
            SIGNED => Some(Signedness::Signed),
            UNSIGNED => Some(Signedness::Unsigned),
            _ => None,
        }
    }

    /// The format of a float type.
    #[inline]
    pub const fn float_format(self) -> Option<FloatFormat> {
        if self.is_float() { Some(FloatFormat::ALL[self.payload() as usize]) } else { None }
    }

    /// Whether this is an integer type of any signedness.
    #[inline]
    pub const fn is_int(self) -> bool {
        self.signedness().is_some()
    }

    /// Whether this is a type such as `i32`, rather than `si32` or `ui32`.
    #[inline]
    pub const fn is_signless_int(self) -> bool {
        self.tag() == SIGNLESS
    }

    /// Whether this is a type such as `ui32`.
    #[inline]
    pub const fn is_unsigned_int(self) -> bool {
        self.tag() == UNSIGNED
    }

    /// Whether this is `index`.
    #[inline]
    pub const fn is_index(self) -> bool {
        self.tag() == INDEX
    }

    /// Whether this is a float type.
    #[inline]
    pub const fn is_float(self) -> bool {
        self.tag() == FLOAT
    }

    /// Whether this is an integer, index or float type.
    #[inline]
    pub const fn is_scalar(self) -> bool {
        matches!(self.tag(), SIGNLESS..=INDEX)
    }

    /// What this type describes.
    #[inline]
    pub fn kind(self, cx: &Context) -> TypeKind<'_> {
        if let Some(index) = self.uniqued_index() {
            cx.0.types.get(index).kind()
        } else if let Some(signedness) = self.signedness() {
            TypeKind::Integer { width: self.payload(), signedness }
        } else if let Some(format) = self.float_format() {
            TypeKind::Float(format)
        } else if self.is_index() {
            TypeKind::Index
        } else {
            TypeKind::None
        }
    }

    /// The inputs and results of a function type.
    #[inline]
    pub fn as_function(self, cx: &Context) -> Option<FunctionType<'_>> {
        if let TypeKind::Function(function) = self.kind(cx) { Some(function) } else { None }
    }

    /// Whether this belongs to a dialect that is not registered, so that nothing is known of it.
    pub fn is_opaque(self, cx: &Context) -> bool {
        matches!(self.kind(cx), TypeKind::Opaque { .. })
    }

    /// Visits the types and attributes that this type directly holds, in the order of its text.
    pub fn for_each_child(self, cx: &Context, visit: impl FnMut(Child)) {
        let (types, more_types, attrs): (&[Type], &[Type], &[_]) = match self.kind(cx) {
            TypeKind::Complex(element) | TypeKind::Vector(VectorType { element, .. }) => {
                (&[element], &[], &[])
            }
            TypeKind::Tuple(members) => (members, &[], &[]),
            TypeKind::Function(function) => (function.inputs, function.results, &[]),
            TypeKind::Tensor(tensor) => (&[tensor.element], &[], &[tensor.encoding]),
            TypeKind::MemRef(memref) => {
                (&[memref.element], &[], &[memref.layout, memref.memory_space])
            }
            TypeKind::Dialect { params, .. } => (&[], &[], params),
            _ => return,
        };
        let types = types.iter().chain(more_types).copied().map(Child::Type);
        types.chain(attrs.iter().flatten().copied().map(Child::Attr)).for_each(visit);
    }

    /// A dense number for side tables, if the type is held by the context.
    #[inline]
    pub(crate) fn uniqued_index(self) -> Option<usize> {
        (self.tag() < SIGNLESS).then(|| self.0.get() as usize - 1)
    }

    const fn inline(tag: u8, payload: u32) -> Self {
        Self(NonZeroU32::new((tag as u32) << 24 | payload).unwrap())
    }

    const fn tag(self) -> u8 {
        (self.0.get() >> 24) as u8
    }

    const fn payload(self) -> u32 {
        self.0.get() & Self::MAX_INT_WIDTH
    }
}

impl fmt::Debug for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (self.tag(), self.float_format()) {
            (_, Some(format)) => write!(f, "{format:?}"),
            (SIGNLESS, _) => write!(f, "i{}", self.payload()),
            (SIGNED, _) => write!(f, "si{}", self.payload()),
            (UNSIGNED, _) => write!(f, "ui{}", self.payload()),
            (INDEX, _) => f.write_str("index"),
            (NONE, _) => f.write_str("none"),
            _ => write!(f, "Type({})", self.0),
        }
    }
}
