//! Borrowed views of what a type describes.

use crate::number::FloatFormat;
use crate::{Attribute, ParamDef, Type};

/// A size, stride or offset that is known only when the program runs, written `?`.
pub const DYNAMIC: i64 = i64::MIN;

/// What a [`Type`] describes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum TypeKind<'a> {
    /// `i32`, `si8`, `ui64`
    Integer {
        /// The number of bits.
        width: u32,
        /// How the bits are read.
        signedness: Signedness,
    },
    /// `index`, an integer as wide as the target's addresses.
    Index,
    /// `f32`, `bf16`
    Float(FloatFormat),
    /// `none`
    None,
    /// `complex<f32>`
    Complex(Type),
    /// `tuple<i32, f32>`
    Tuple(&'a [Type]),
    /// `(i32) -> f32`
    Function(FunctionType<'a>),
    /// `vector<4x[8]xf32>`
    Vector(VectorType<'a>),
    /// `tensor<?x4xf32>`
    Tensor(TensorType<'a>),
    /// `memref<?x4xf32>`
    MemRef(MemRefType<'a>),
    /// A type that a dialect declares.
    Dialect {
        /// Its declaration.
        def: &'static ParamDef,
        /// Its parameters, in the order they are declared.
        params: &'a [Option<Attribute>],
    },
    /// A type of a dialect that is not registered, kept as text.
    Opaque {
        /// The dialect's name.
        dialect: &'a str,
        /// The text after the dialect's name.
        body: &'a [u8],
    },
}

/// Whether an integer type says how to read its top bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Signedness {
    /// `i32`: each op decides.
    Signless,
    /// `si32`
    Signed,
    /// `ui32`
    Unsigned,
}

/// The parts of a function type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct FunctionType<'a> {
    /// The types of the arguments.
    pub inputs: &'a [Type],
    /// The types of the results.
    pub results: &'a [Type],
}

/// The parts of a vector type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VectorType<'a> {
    /// The size of each dimension.
    pub shape: &'a [i64],
    /// For each dimension, whether the target multiplies its size. When making a type, an empty
    /// list stands for all false.
    pub scalable: &'a [bool],
    /// The type of each element.
    pub element: Type,
}

impl VectorType<'_> {
    /// Whether any dimension is scalable.
    pub fn is_scalable(&self) -> bool {
        self.scalable.contains(&true)
    }
}

/// The parts of a tensor type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TensorType<'a> {
    /// The size of each dimension, or `None` if even the rank is unknown.
    pub shape: Option<&'a [i64]>,
    /// The type of each element.
    pub element: Type,
    /// More about how the data is held.
    pub encoding: Option<Attribute>,
}

/// The parts of a memref type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MemRefType<'a> {
    /// The size of each dimension, or `None` if even the rank is unknown.
    pub shape: Option<&'a [i64]>,
    /// The type of each element.
    pub element: Type,
    /// How indices become addresses. The identity map is always `None`.
    pub layout: Option<Attribute>,
    /// Where the data lives. The default space, 0, is always `None`.
    pub memory_space: Option<Attribute>,
}
