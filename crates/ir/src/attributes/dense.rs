//! Reads and builds dense elements.

use crate::number::{Float, Int};
use crate::{AttrKind, AttrSyntax, AttrValue, Attribute, Context, Type, TypeKind};

/// A view of `dense<...>` elements that are integers, floats or complex numbers.
///
/// Elements are numbered in row-major order. A splat stores one element, however many it has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct DenseElements<'c> {
    ty: Type,
    element: Type,
    len: usize,
    element_size: usize,
    data: &'c [u8],
}

impl<'c> DenseElements<'c> {
    /// The vector, tensor or memref type.
    pub fn ty(&self) -> Type {
        self.ty
    }

    /// The type of one element.
    pub fn element(&self) -> Type {
        self.element
    }

    /// How many elements the type has, or `usize::MAX` if there are more.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether the type has no elements.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether one stored element stands for all.
    pub fn is_splat(&self) -> bool {
        self.data.len() == self.element_size && (self.len > 0 || self.element_size > 0)
    }

    /// The stored elements, laid out as [`AttrKind::Dense`] says.
    pub fn data(&self) -> &'c [u8] {
        self.data
    }

    /// The bytes of the element at `position`. A splat has an element at every position.
    #[inline]
    pub fn bytes(&self, position: usize) -> Option<&'c [u8]> {
        let start = if self.is_splat() { 0 } else { position.checked_mul(self.element_size)? };
        self.data.get(start..)?.get(..self.element_size)
    }

    /// The element at `position`, if it is an integer.
    #[inline]
    pub fn int(&self, position: usize) -> Option<Int> {
        Some(Int::from_le_bytes(self.element.int_or_index_width()?, self.bytes(position)?))
    }

    /// The element at `position`, if it is a float.
    #[inline]
    pub fn float(&self, position: usize) -> Option<Float> {
        let bits = self.bytes(position)?.iter().rfold(0, |bits, &b| bits << 8 | u128::from(b));
        Some(Float::from_bits(self.element.float_format()?, bits))
    }

    /// The element at `position` as an attribute, if it is an integer or a float.
    pub fn get(&self, cx: &Context, position: usize) -> Option<Attribute> {
        match self.int(position) {
            Some(value) => Some(cx.integer(self.element, value)),
            None => self.float(position).map(|value| cx.float(value)),
        }
    }
}

impl<'c> AttrValue<'c> for DenseElements<'c> {
    const SYNTAX: AttrSyntax =
        AttrSyntax::full("dense elements", |cx, attr| attr.as_dense(cx).is_some());

    fn from_attr(cx: &'c Context, attr: Attribute) -> Option<Self> {
        attr.as_dense(cx)
    }

    fn to_attr(&self, cx: &Context) -> Attribute {
        cx.dense(self.ty, self.data)
    }
}

impl Attribute {
    /// The elements of `dense<...>`, unless they are strings.
    #[inline]
    pub fn as_dense(self, cx: &Context) -> Option<DenseElements<'_>> {
        self.uniqued_index()?;
        let AttrKind::Dense { ty, data } = self.kind(cx) else { return None };
        let element = ty.element(cx);
        let len = ty.element_count(cx).and_then(|len| len.try_into().ok()).unwrap_or(usize::MAX);
        Some(DenseElements { ty, element, len, element_size: element.dense_size(cx)?, data })
    }

    /// Appends an integer or a float as a dense element.
    pub(crate) fn write_element(self, cx: &Context, data: &mut Vec<u8>) -> Option<()> {
        match self.kind(cx) {
            AttrKind::Integer(value, _) => value.write_le_bytes(data),
            AttrKind::Float(value) => write_float(value, data),
            _ => return None,
        }
        Some(())
    }
}

/// Appends a float as a dense element.
pub(crate) fn write_float(value: Float, data: &mut Vec<u8>) {
    let size = value.format().width().div_ceil(8) as usize;
    data.extend_from_slice(&value.bits().to_le_bytes()[..size]);
}

impl Type {
    /// The bytes that a dense element of this type takes, if it is a number.
    pub fn dense_size(self, cx: &Context) -> Option<usize> {
        let (scalar, parts) = match self.kind(cx) {
            TypeKind::Complex(part) => (part, 2),
            _ => (self, 1),
        };
        Some(scalar.bit_width()?.div_ceil(8) as usize * parts)
    }
}

impl Context {
    /// Dense elements of type `ty` from integers or floats: one for each element, or one for all.
    ///
    /// # Panics
    ///
    /// If an element is not a number of the element type.
    pub fn dense_from(&self, ty: Type, elements: impl IntoIterator<Item = Attribute>) -> Attribute {
        let (mut data, wanted) = (Vec::new(), Some(ty.element(self)));
        for element in elements {
            let written = element.write_element(self, &mut data);
            assert!(
                written.is_some() && element.ty(self) == wanted,
                "an element has the wrong type"
            );
        }
        self.dense(ty, data)
    }

    /// The constant of type `ty` that is `scalar` everywhere: `scalar` itself unless `ty` is shaped.
    ///
    /// There is none if the shape is not static.
    #[inline]
    pub fn splat(&self, ty: Type, scalar: Attribute) -> Option<Attribute> {
        if !ty.is_shaped(self) {
            return Some(scalar);
        }
        ty.static_shape(self).map(|_| self.dense_from(ty, [scalar]))
    }
}

/// A constant that is one [`Int`] or [`Float`] throughout: a scalar, or dense elements that are all
/// the same. As an attribute it is the scalar; [`Context::splat`] gives it a shape.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Splat<T>(pub T);

macro_rules! splats {
    ($($number:ident, $summary:literal, $element:ident;)*) => {$(
        impl AttrValue<'_> for Splat<$number> {
            const SYNTAX: AttrSyntax = AttrSyntax::full($summary, |cx, attr| attr.get::<Self>(cx).is_some());

            #[inline]
            fn from_attr(cx: &Context, attr: Attribute) -> Option<Self> {
                attr.get(cx).or_else(|| attr.as_dense(cx).filter(DenseElements::is_splat)?.$element(0)).map(Self)
            }

            fn to_attr(&self, cx: &Context) -> Attribute {
                self.0.to_attr(cx)
            }
        }
    )*};
}

splats! {
    Int, "an integer, or a splat of one", int;
    Float, "a float, or a splat of one", float;
}
