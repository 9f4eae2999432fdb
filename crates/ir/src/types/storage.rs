//! How a context makes and holds types.

use std::num::NonZeroU32;

use smallvec::{SmallVec, smallvec};

use super::{FunctionType, MemRefType, TensorType, Type, TypeKind, VectorType};
use crate::{AttrKind, Attribute, Context, ParamDef};

/// The owned form of a [`TypeKind`] that does not fit in an id.
pub(crate) enum StoredType {
    Complex(Type),
    Tuple(Box<[Type]>),
    Function(Box<[Type]>, Box<[Type]>),
    Vector(Box<[i64]>, Box<[bool]>, Type),
    Tensor(Option<Box<[i64]>>, Type, Option<Attribute>),
    MemRef(Option<Box<[i64]>>, Type, Option<Attribute>, Option<Attribute>),
    Dialect(&'static ParamDef, Box<[Option<Attribute>]>),
    Opaque(Box<str>, Box<[u8]>),
}

impl StoredType {
    fn new(kind: TypeKind<'_>) -> Self {
        match kind {
            TypeKind::Integer { .. } | TypeKind::Index | TypeKind::Float(_) | TypeKind::None => {
                unreachable!("held in the id")
            }
            TypeKind::Complex(element) => Self::Complex(element),
            TypeKind::Tuple(members) => Self::Tuple(members.into()),
            TypeKind::Function(f) => Self::Function(f.inputs.into(), f.results.into()),
            TypeKind::Vector(v) => Self::Vector(v.shape.into(), v.scalable.into(), v.element),
            TypeKind::Tensor(t) => Self::Tensor(t.shape.map(Box::from), t.element, t.encoding),
            TypeKind::MemRef(m) => {
                Self::MemRef(m.shape.map(Box::from), m.element, m.layout, m.memory_space)
            }
            TypeKind::Dialect { def, params } => Self::Dialect(def, params.into()),
            TypeKind::Opaque { dialect, body } => Self::Opaque(dialect.into(), body.into()),
        }
    }

    #[inline]
    pub(super) fn kind(&self) -> TypeKind<'_> {
        match *self {
            Self::Complex(element) => TypeKind::Complex(element),
            Self::Tuple(ref members) => TypeKind::Tuple(members),
            Self::Function(ref inputs, ref results) => {
                TypeKind::Function(FunctionType { inputs, results })
            }
            Self::Vector(ref shape, ref scalable, element) => {
                TypeKind::Vector(VectorType { shape, scalable, element })
            }
            Self::Tensor(ref shape, element, encoding) => {
                TypeKind::Tensor(TensorType { shape: shape.as_deref(), element, encoding })
            }
            Self::MemRef(ref shape, element, layout, memory_space) => {
                let shape = shape.as_deref();
                TypeKind::MemRef(MemRefType { shape, element, layout, memory_space })
            }
            Self::Dialect(def, ref params) => TypeKind::Dialect { def, params },
            Self::Opaque(ref dialect, ref body) => TypeKind::Opaque { dialect, body },
        }
    }
}

impl Context {
    /// Every type that the context holds.
    pub(crate) fn uniqued_types(&self) -> impl Iterator<Item = Type> {
        self.0.types.indices().map(uniqued)
    }

    /// The type that describes `kind`. Check what comes from input with [`TypeKind::verify`] first.
    pub fn ty(&self, kind: TypeKind<'_>) -> Type {
        match kind {
            TypeKind::Integer { width, signedness } => Type::integer(width, signedness),
            TypeKind::Index => Type::INDEX,
            TypeKind::Float(format) => Type::float(format),
            TypeKind::None => Type::NONE,
            TypeKind::Vector(vector) if vector.scalable.is_empty() => {
                let fixed: SmallVec<[bool; 16]> = smallvec![false; vector.shape.len()];
                self.unique_type(TypeKind::Vector(VectorType { scalable: &fixed, ..vector }))
            }
            TypeKind::MemRef(mut memref) => {
                let rank = memref.shape.map(<[i64]>::len);
                memref.layout.take_if(|layout| {
                    matches!(layout.kind(self), AttrKind::AffineMap(map)
                        if map.is_identity() && Some(map.dims() as usize) == rank)
                });
                memref.memory_space.take_if(
                    |space| matches!(space.kind(self), AttrKind::Integer(n, _) if n.is_zero()),
                );
                self.unique_type(TypeKind::MemRef(memref))
            }
            _ => self.unique_type(kind),
        }
    }

    /// `(inputs) -> (results)`
    pub fn function_type(&self, inputs: &[Type], results: &[Type]) -> Type {
        self.ty(TypeKind::Function(FunctionType { inputs, results }))
    }

    /// A vector type with no scalable dimension.
    pub fn vector_type(&self, shape: &[i64], element: Type) -> Type {
        self.ty(TypeKind::Vector(VectorType { shape, scalable: &[], element }))
    }

    /// A ranked tensor type with no encoding.
    pub fn tensor_type(&self, shape: &[i64], element: Type) -> Type {
        self.ty(TypeKind::Tensor(TensorType { shape: Some(shape), element, encoding: None }))
    }

    /// A ranked memref type with the identity layout, in the default memory space.
    pub fn memref_type(&self, shape: &[i64], element: Type) -> Type {
        let shape = Some(shape);
        self.ty(TypeKind::MemRef(MemRefType { shape, element, layout: None, memory_space: None }))
    }

    fn unique_type(&self, kind: TypeKind<'_>) -> Type {
        let types = &self.0.types;
        let matches = |stored: &StoredType, kind: &TypeKind<'_>| stored.kind() == *kind;
        uniqued(types.intern(types.hash(&kind), kind, matches, StoredType::new))
    }
}

fn uniqued(index: u32) -> Type {
    Type(NonZeroU32::MIN.saturating_add(index))
}
