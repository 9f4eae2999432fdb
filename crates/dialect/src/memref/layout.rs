//! Memref types as sizes, strides and an offset, any of which may be [`DYNAMIC`].

use plica_ir::affine::Strides;
use plica_ir::*;
use smallvec::SmallVec;

/// One number for each dimension.
pub(super) type Numbers = SmallVec<[i64; 6]>;

constraints! {
    /// A ranked memref that has a [`Layout`].
    pub Strided = "a memref with a strided layout", |cx, ty| Layout::of(cx, ty).is_some();
}

/// Where the elements of a memref are: each at `offset + Σ index * stride`, counted in elements.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    /// Where the first element is.
    pub offset: i64,
    /// The number of indices along each dimension.
    pub sizes: SmallVec<[i64; 6]>,
    /// The distance between neighbours along each dimension.
    pub strides: SmallVec<[i64; 6]>,
}

impl Layout {
    /// The layout of a ranked memref type, unless it cannot be put as strides.
    pub fn of(cx: &Context, ty: Type) -> Option<Self> {
        let memref = ty.as_memref(cx)?;
        let sizes = Numbers::from_slice(memref.shape?);
        let known = || sizes.iter().map(|&size| known(size)).collect::<SmallVec<[_; 6]>>();
        let found = match memref.layout.map(|layout| layout.kind(cx)) {
            None => Strides::row_major(&known()),
            Some(AttrKind::AffineMap(map)) => Strides::from_map(map, &known())?,
            Some(AttrKind::Strided { strides, offset }) => {
                return Some(Self { offset, sizes, strides: strides.into() });
            }
            Some(_) => return None,
        };
        let strides = found.strides.iter().map(|stride| stride.unwrap_or(DYNAMIC)).collect();
        Some(Self { offset: found.offset.unwrap_or(DYNAMIC), sizes, strides })
    }

    /// The type with this layout, and with the element type and memory space of the memref `like`.
    pub fn to_type(&self, cx: &Context, like: Type) -> Type {
        let layout = cx.attr(AttrKind::Strided { strides: &self.strides, offset: self.offset });
        let shape = Some(&self.sizes[..]);
        cx.ty(TypeKind::MemRef(MemRefType { shape, layout: Some(layout), ..parts(cx, like) }))
    }

    /// The layout that has just these dimensions, in this order.
    pub fn select(&self, dimensions: &[usize]) -> Self {
        let pick = |numbers: &[i64]| dimensions.iter().map(|&index| numbers[index]).collect();
        Self { offset: self.offset, sizes: pick(&self.sizes), strides: pick(&self.strides) }
    }

    /// The offset, then the sizes, then the strides.
    pub(super) fn numbers(&self) -> impl Iterator<Item = i64> {
        [self.offset].into_iter().chain(self.sizes.iter().chain(&self.strides).copied())
    }
}

/// The number, unless it is dynamic.
pub(super) fn known(number: i64) -> Option<i64> {
    (number != DYNAMIC).then_some(number)
}

/// Whether the two could be equal when the program runs.
pub(super) fn may_equal(a: i64, b: i64) -> bool {
    a == b || a == DYNAMIC || b == DYNAMIC
}

/// The sum, which is dynamic if a term is or if it does not fit.
pub(super) fn plus(a: i64, b: i64) -> i64 {
    known(a).zip(known(b)).and_then(|(a, b)| a.checked_add(b)).unwrap_or(DYNAMIC)
}

/// The product, which is dynamic if it does not fit, or if a factor is and the other is not zero.
pub(super) fn times(a: i64, b: i64) -> i64 {
    if a == 0 || b == 0 { 0 } else { joined(a, b) }
}

/// The size of two dimensions taken as one. It is dynamic if either is, even beside a zero.
pub(super) fn joined(a: i64, b: i64) -> i64 {
    known(a).zip(known(b)).and_then(|(a, b)| a.checked_mul(b)).unwrap_or(DYNAMIC)
}

/// How many of `sizes` are dynamic.
pub(super) fn dynamic_count(sizes: &[i64]) -> usize {
    sizes.iter().filter(|&&size| size == DYNAMIC).count()
}

/// The parts of a type that is known to be a memref.
pub(super) fn parts(cx: &Context, ty: Type) -> MemRefType<'_> {
    ty.as_memref(cx).expect("the op's declaration asks for a memref")
}

/// The sizes of a value that is known to be a ranked memref.
pub(super) fn sizes(ir: &Ir, memref: Value) -> &[i64] {
    memref.ty(ir).shape(ir).expect("the op's declaration asks for a ranked memref")
}

/// Whether a memref has the default layout: row by row, with no gaps and no offset.
pub(super) fn is_plain(ir: &Ir, memref: Value) -> bool {
    let is_identity = |layout: Attribute| {
        matches!(layout.kind(ir), AttrKind::Strided { strides: [1], offset: 0 })
    };
    parts(ir, memref.ty(ir)).layout.is_none_or(is_identity)
}

/// The memref type `ty` with other sizes.
pub(super) fn with_sizes(cx: &Context, ty: Type, sizes: &[i64]) -> Type {
    cx.ty(TypeKind::MemRef(MemRefType { shape: Some(sizes), ..parts(cx, ty) }))
}

/// The memref type `ty` with other sizes and the default layout.
pub(super) fn plain_type(cx: &Context, ty: Type, sizes: &[i64]) -> Type {
    cx.ty(TypeKind::MemRef(MemRefType { shape: Some(sizes), layout: None, ..parts(cx, ty) }))
}

/// Checks that the first operand and the first result of `op` are in one memory space.
pub(super) fn verify_same_space(ir: &Ir, op: Op) -> Result<(), Diagnostic> {
    let space = |value: Value| parts(ir, value.ty(ir)).memory_space;
    let is_same = space(op.operand(ir, 0)) == space(op.result(ir, 0));
    op.require(ir, is_same, "cannot change the memory space")
}

/// Checks that the first operand and the first result of `op` have one element type.
pub(super) fn verify_same_element(ir: &Ir, op: Op) -> Result<(), Diagnostic> {
    let element = |value: Value| value.ty(ir).element(ir);
    let is_same = element(op.operand(ir, 0)) == element(op.result(ir, 0));
    op.require(ir, is_same, "cannot change the element type")
}

/// The error of an op whose result should have had the type `wanted`.
pub(super) fn wrong_result(ir: &Ir, op: Op, wanted: Type) -> Diagnostic {
    let (given, wanted) = (op.result(ir, 0).ty(ir).display(ir), wanted.display(ir));
    op.error(ir, format_args!("makes a {wanted}, but its result is declared as {given}"))
}
