//! `memref.subview`.

use plica_ir::constraint::{Index, MemRef};
use plica_ir::*;
use smallvec::SmallVec;

use super::cast::{replace_by_cast, replace_refined};
use super::layout::*;
use super::{Cast, Slice};
use crate::mixed::IndexList;

/// Gives a rectangular part of a buffer. The result type may leave out dimensions of size one.
#[op(
    "memref.subview",
    format = "$source `` custom<IndexList>($offsets, $static_offsets) custom<IndexList>($sizes, $static_sizes)
        custom<IndexList>($strides, $static_strides) attr-dict `:` type($source) `to` type($view)"
)]
#[traits(Pure)]
#[patterns(make_slice_static, slice_before_cast, skip_whole_slice)]
pub struct SubView {
    source: Operand<Strided>,
    offsets: Operands<Index>,
    sizes: Operands<Index>,
    strides: Operands<Index>,
    static_offsets: Attr<DenseArray<i64>>,
    static_sizes: Attr<DenseArray<i64>>,
    static_strides: Attr<DenseArray<i64>>,
    #[name("subview")]
    view: Result<MemRef>,
}

type Dimensions = SmallVec<[usize; 6]>;

impl SubView {
    /// Creates a view of `slice` that drops no dimension.
    ///
    /// # Panics
    /// If `source` is not a [`Strided`] memref.
    #[track_caller]
    pub fn of(b: &mut Builder, source: Value, slice: &Slice) -> Self {
        let whole = Layout::of(b, source.ty(b)).expect("'memref.subview' needs a strided memref");
        let state = slice.state(b, true, source, slice.layout_in(&whole).to_type(b, source.ty(b)));
        Self::wrap(b.create(state))
    }

    /// The offsets, sizes and strides, with one of each for every dimension of the source.
    pub fn slice(self, ir: &Ir) -> Slice {
        Slice::of(ir, *self)
    }

    /// For each dimension of the result, the dimension of the source that it runs along.
    pub fn kept_dimensions(self, ir: &Ir) -> SmallVec<[usize; 6]> {
        self.match_result(ir, &self.slice(ir)).expect("a valid subview has a matching result type")
    }

    /// The kept dimensions, or the type that the result would have with none dropped.
    fn match_result(self, ir: &Ir, slice: &Slice) -> Result<Dimensions, Type> {
        let (source, view) = (self.source(ir).ty(ir), self.view(ir).ty(ir));
        let full = slice.layout_in(&Layout::of(ir, source).expect("the source is strided"));
        Layout::of(ir, view)
            .and_then(|part| kept_in(&full, &part))
            .ok_or_else(|| full.to_type(ir, source))
    }
}

/// The dimensions of `full` that make up `part`, if all others have size one. Where there is a
/// choice it makes no difference, and the later ones are kept.
fn kept_in(full: &Layout, part: &Layout) -> Option<Dimensions> {
    let mut wanted = part.sizes.iter().zip(&part.strides).rev().peekable();
    let mut kept = Dimensions::new();
    for (index, dimension) in full.sizes.iter().zip(&full.strides).enumerate().rev() {
        match wanted.next_if_eq(&dimension) {
            Some(_) => kept.push(index),
            None if full.sizes[index] == 1 => {}
            None => return None,
        }
    }
    kept.reverse();
    (wanted.next().is_none() && full.offset == part.offset).then_some(kept)
}

impl Verify for SubView {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let whole = sizes(ir, self.source(ir));
        let slice = Slice::verified(ir, *self, whole.len(), whole.len())?;
        verify_same_space(ir, *self)?;
        verify_same_element(ir, *self)?;
        self.match_result(ir, &slice).map_err(|full| wrong_result(ir, *self, full))?;
        slice.overrun(whole).map_or(Ok(()), |index| {
            Err(self.error(
                ir,
                format_args!(
                    "runs past the end of dimension {index}, whose size is {}",
                    whole[index]
                ),
            ))
        })
    }
}

impl Fold for SubView {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let (source, ty) = (self.source(cx), self.view(cx).ty(cx));
        (source.ty(cx) == ty).then_some(())?;
        let is_all_static = Layout::of(cx, ty)?.numbers().all(|number| number != DYNAMIC);
        let repeats = |earlier: Self| {
            let (slice, sizes) = (self.slice(cx), earlier.slice(cx).sizes);
            slice.is_prefix(cx) && slice.sizes == sizes
        };
        (is_all_static || source.defined_by(cx).is_some_and(repeats))
            .then(|| Folded::value(source))?
    }
}

/// Replaces `op` by a view of `slice` in `source` that keeps the same dimensions.
fn reslice(op: SubView, b: &mut Builder, source: Value, slice: &Slice) -> Option<()> {
    let whole =
        Layout::of(b, source.ty(b)).filter(|whole| slice.overrun(&whole.sizes).is_none())?;
    let ty = slice.layout_in(&whole).select(&op.kept_dimensions(b)).to_type(b, source.ty(b));
    let state = slice.state(b, true, source, ty);
    replace_refined(b, *op, state)
}

fn make_slice_static(op: SubView, b: &mut Builder) -> Option<()> {
    let (source, slice) = (op.source(b), op.slice(b));
    let folded = slice.folded(b, |stride| stride != 0);
    (folded != slice).then(|| reslice(op, b, source, &folded))?
}

fn slice_before_cast(op: SubView, b: &mut Builder) -> Option<()> {
    let (source, slice) = (Cast::more_static_source(b, op.source(b))?, op.slice(b));
    let has_constants = op.operands(b).any(|operand| operand.constant::<IndexValue>(b).is_some());
    (!has_constants).then(|| reslice(op, b, source, &slice))?
}

fn skip_whole_slice(op: SubView, b: &mut Builder) -> Option<()> {
    let (source, slice) = (op.source(b), op.slice(b));
    let whole = source.ty(b).static_shape(b)?;
    let is_whole =
        slice.sizes.iter().zip(whole).all(|(size, &whole)| size.constant(b) == Some(whole));
    (is_whole && slice.is_prefix(b)).then(|| replace_by_cast(b, *op, source))?
}
