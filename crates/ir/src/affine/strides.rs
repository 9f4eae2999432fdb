//! Layout maps as an offset and a stride for each dimension.

use smallvec::{SmallVec, smallvec};

use super::{AffineExpr, AffineKind, AffineMap, AffineOp};

/// The layout that puts an element at `offset + Σ index * stride`. `None` is a dynamic number.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Strides {
    /// Where the first element is.
    pub offset: Option<i64>,
    /// The distance between neighbours along each dimension.
    pub strides: SmallVec<[Option<i64>; 4]>,
}

impl Strides {
    /// The contiguous layout of `shape`, with the last dimension varying fastest. As in MLIR, the
    /// strides outside an empty dimension are dynamic, like those outside a dynamic one.
    pub fn row_major(shape: &[Option<i64>]) -> Self {
        let mut strides = smallvec![None; shape.len()];
        let mut elements = Some(1i64);
        for (stride, size) in strides.iter_mut().zip(shape).rev() {
            *stride = elements;
            elements = size.filter(|&size| size > 0).and_then(|size| elements?.checked_mul(size));
        }
        Self { offset: Some(0), strides }
    }

    /// The strides that `layout` gives a buffer of `shape`, if it is the identity or has one result
    /// that is linear in the dimensions.
    pub fn from_map(layout: &AffineMap, shape: &[Option<i64>]) -> Option<Self> {
        if layout.is_identity() {
            return Some(Self::row_major(shape));
        }
        let [address] = layout.results() else { return None };
        let mut parts = vec![AffineExpr::constant(0); layout.dims() as usize + 1];
        split(&address.simplify(), &1.into(), &mut parts)?;
        let mut numbers = parts.iter().map(|part| part.simplify().as_constant());
        Some(Self { offset: numbers.next()?, strides: numbers.collect() })
    }

    /// The layout as a map, with a symbol for each dynamic number, the offset's first.
    pub fn to_map(&self) -> AffineMap {
        let mut symbols = 0;
        let mut number = |known: Option<i64>| match known {
            Some(value) => AffineExpr::constant(value),
            None => {
                symbols += 1;
                AffineExpr::symbol(symbols - 1)
            }
        };
        let (mut address, mut dims) = (number(self.offset), 0);
        for &stride in &self.strides {
            address = address + AffineExpr::dim(dims) * number(stride);
            dims += 1;
        }
        AffineMap::new(dims, symbols, [address])
    }
}

/// Adds `expr * scale` to `parts`, which holds the offset and then the strides.
fn split(expr: &AffineExpr, scale: &AffineExpr, parts: &mut [AffineExpr]) -> Option<()> {
    match expr.kind() {
        AffineKind::Dim(dim) => {
            let stride = parts.get_mut(dim as usize + 1)?;
            *stride = &*stride + scale;
        }
        AffineKind::Symbol(_) | AffineKind::Constant(_) => parts[0] = &parts[0] + expr * scale,
        AffineKind::Binary(AffineOp::Add, ..) => {
            expr.terms().try_for_each(|term| split(term, scale, parts))?;
        }
        AffineKind::Binary(AffineOp::Mul, lhs, rhs) if rhs.is_symbolic_or_constant() => {
            let (rest, factor) =
                if lhs.is_symbolic_or_constant() { (rhs, lhs) } else { (lhs, rhs) };
            split(rest, &(scale * factor), parts)?;
        }
        AffineKind::Binary(..) => return None,
    }
    Some(())
}
