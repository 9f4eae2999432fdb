//! Questions that vectors, tensors and memrefs answer alike.

use super::{DYNAMIC, MemRefType, TensorType, Type, TypeKind, VectorType};
use crate::Context;

impl Type {
    /// The parts of a vector type.
    #[inline]
    pub fn as_vector(self, cx: &Context) -> Option<VectorType<'_>> {
        if let TypeKind::Vector(vector) = self.kind(cx) { Some(vector) } else { None }
    }

    /// The parts of a tensor type, ranked or not.
    #[inline]
    pub fn as_tensor(self, cx: &Context) -> Option<TensorType<'_>> {
        if let TypeKind::Tensor(tensor) = self.kind(cx) { Some(tensor) } else { None }
    }

    /// The parts of a memref type, ranked or not.
    #[inline]
    pub fn as_memref(self, cx: &Context) -> Option<MemRefType<'_>> {
        if let TypeKind::MemRef(memref) = self.kind(cx) { Some(memref) } else { None }
    }

    /// Whether this is a vector, tensor or memref type.
    #[inline]
    pub fn is_shaped(self, cx: &Context) -> bool {
        self.shape_and_element(cx).is_some()
    }

    /// The element type of a vector, tensor or memref type. Any other type is its own element.
    #[inline]
    pub fn element(self, cx: &Context) -> Type {
        self.shape_and_element(cx).map_or(self, |(_, element)| element)
    }

    /// The sizes of a vector type, or of a ranked tensor or memref type.
    #[inline]
    pub fn shape(self, cx: &Context) -> Option<&[i64]> {
        self.shape_and_element(cx)?.0
    }

    /// The sizes, if there is a shape and no size is [`DYNAMIC`].
    pub fn static_shape(self, cx: &Context) -> Option<&[i64]> {
        self.shape(cx).filter(|shape| !shape.contains(&DYNAMIC))
    }

    /// The product of the sizes, if all are known and it fits. A scalable size counts as written.
    pub fn element_count(self, cx: &Context) -> Option<u64> {
        let shape = self.static_shape(cx)?;
        if shape.contains(&0) {
            return Some(0);
        }
        shape.iter().try_fold(1u64, |count, &size| count.checked_mul(size.try_into().ok()?))
    }

    /// The same vector, tensor or memref type with another element. For any other type, `element`.
    #[inline]
    pub fn with_element(self, cx: &Context, element: Type) -> Type {
        match self.kind(cx) {
            TypeKind::Vector(vector) => cx.ty(TypeKind::Vector(VectorType { element, ..vector })),
            TypeKind::Tensor(tensor) => cx.ty(TypeKind::Tensor(TensorType { element, ..tensor })),
            TypeKind::MemRef(memref) => cx.ty(TypeKind::MemRef(MemRefType { element, ..memref })),
            _ => element,
        }
    }

    /// Whether neither type is shaped, or both are the same kind of container with equal sizes.
    /// Elements, encodings, layouts and memory spaces may differ.
    pub fn same_shape(self, cx: &Context, other: Type) -> bool {
        match (self.kind(cx), other.kind(cx)) {
            (TypeKind::Vector(a), TypeKind::Vector(b)) => {
                a.shape == b.shape && a.scalable == b.scalable
            }
            (TypeKind::Tensor(a), TypeKind::Tensor(b)) => a.shape == b.shape,
            (TypeKind::MemRef(a), TypeKind::MemRef(b)) => a.shape == b.shape,
            _ => !self.is_shaped(cx) && !other.is_shaped(cx),
        }
    }

    /// Whether neither type is shaped, or both are and their sizes could be equal at run time.
    pub fn compatible_shape(self, cx: &Context, other: Type) -> bool {
        match (self.shape_and_element(cx), other.shape_and_element(cx)) {
            (Some((Some(a), _)), Some((Some(b), _))) => {
                a.len() == b.len()
                    && a.iter().zip(b).all(|(&a, &b)| a == b || a == DYNAMIC || b == DYNAMIC)
            }
            (a, b) => a.is_some() == b.is_some(),
        }
    }

    #[inline]
    fn shape_and_element(self, cx: &Context) -> Option<(Option<&[i64]>, Type)> {
        match cx.0.types.get(self.uniqued_index()?).kind() {
            TypeKind::Vector(vector) => Some((Some(vector.shape), vector.element)),
            TypeKind::Tensor(tensor) => Some((tensor.shape, tensor.element)),
            TypeKind::MemRef(memref) => Some((memref.shape, memref.element)),
            _ => None,
        }
    }
}
