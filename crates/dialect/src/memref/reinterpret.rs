//! `memref.reinterpret_cast`.

use plica_ir::constraint::{AnyMemRef, Index};
use plica_ir::*;

use super::cast::{replace_by_cast, replace_refined};
use super::layout::*;
use super::slice::number;
use super::{Cast, ExtractStridedMetadata, Slice, SubView};
use crate::mixed::{IndexList, Mixed};

/// Gives the memory of a buffer with a whole new layout. The offset counts from the start of the
/// allocation, so the source's own layout plays no part.
#[op(
    "memref.reinterpret_cast",
    format = "$source `to` `offset` `` `:` custom<IndexList>($offsets, $static_offsets)
        `` `,` `sizes` `` `:` custom<IndexList>($sizes, $static_sizes)
        `` `,` `strides` `` `:` custom<IndexList>($strides, $static_strides)
        attr-dict `:` type($source) `to` type($view)"
)]
#[traits(Pure)]
#[patterns(skip_metadata, make_layout_static)]
pub struct ReinterpretCast {
    source: Operand<AnyMemRef>,
    offsets: Operands<Index>,
    sizes: Operands<Index>,
    strides: Operands<Index>,
    static_offsets: Attr<DenseArray<i64>>,
    static_sizes: Attr<DenseArray<i64>>,
    static_strides: Attr<DenseArray<i64>>,
    #[name("reinterpret_cast")]
    view: Result<Strided>,
}

impl ReinterpretCast {
    /// Creates a view with the one offset, the sizes and the strides in `slice`.
    #[track_caller]
    pub fn of(b: &mut Builder, source: Value, slice: &Slice) -> Self {
        let state = describe(b, source, slice);
        Self::wrap(b.create(state))
    }

    /// The one offset, and a size and a stride for each dimension of the result.
    pub fn slice(self, ir: &Ir) -> Slice {
        Slice::of(ir, *self)
    }
}

fn describe(ir: &Ir, source: Value, slice: &Slice) -> OpState {
    let numbers = |list: &[Mixed]| list.iter().map(number).collect();
    let layout = Layout {
        offset: number(&slice.offsets[0]),
        sizes: numbers(&slice.sizes),
        strides: numbers(&slice.strides),
    };
    slice.state(ir, false, source, layout.to_type(ir, source.ty(ir)))
}

impl Verify for ReinterpretCast {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let declared = Layout::of(ir, self.view(ir).ty(ir)).expect("the result is strided");
        let slice = Slice::verified(ir, *self, 1, declared.sizes.len())?;
        verify_same_space(ir, *self)?;
        verify_same_element(ir, *self)?;
        let is_borne_out = |(claim, given)| claim == DYNAMIC || given == Mixed::Static(claim);
        match declared.numbers().zip(slice.items()).all(is_borne_out) {
            true => Ok(()),
            false => {
                Err(wrong_result(ir, *self, describe(ir, self.source(ir), &slice).result_types[0]))
            }
        }
    }
}

impl Fold for ReinterpretCast {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let (source, ty) = (self.source(cx), self.view(cx).ty(cx));
        let keeps_start = |op: &Op| {
            let is_at_start = |view: SubView| {
                view.slice(cx).offsets.iter().all(|offset| offset.constant(cx) == Some(0))
            };
            op.is::<Self>(cx) || op.is::<Cast>(cx) || op.cast(cx).is_some_and(is_at_start)
        };
        if let Some(earlier) = source.defining_op(cx).filter(keeps_start) {
            return Edit::new().operand(0, earlier.operand(cx, 0)).done();
        }
        let is_settled =
            |layout: Layout| layout.offset == 0 && layout.numbers().all(|number| number != DYNAMIC);
        (source.ty(cx) == ty && is_settled(Layout::of(cx, ty)?)).then(|| Folded::value(source))?
    }
}

/// Taking a buffer apart is needless if it is only put together again.
fn skip_metadata(op: ReinterpretCast, b: &mut Builder) -> Option<()> {
    let metadata = op.source(b).defined_by::<ExtractStridedMetadata>(b)?;
    let (source, slice) = (metadata.source(b), op.slice(b));
    let old =
        Layout::of(b, source.ty(b))?.numbers().zip(metadata.results(b).skip(1)).collect::<Vec<_>>();
    let is_kept = |(new, &(number, value)): (Mixed, _)| {
        new == Mixed::Dynamic(value) || number != DYNAMIC && new.constant(b) == Some(number)
    };
    if slice.items().zip(&old).all(is_kept) && replace_by_cast(b, *op, source).is_some() {
        return Some(());
    }
    (source != op.source(b)).then(|| op.set_source(b, source))
}

fn make_layout_static(op: ReinterpretCast, b: &mut Builder) -> Option<()> {
    let slice = op.slice(b);
    let folded = Some(slice.folded(b, |_| true)).filter(|folded| *folded != slice)?;
    let state = describe(b, op.source(b), &folded);
    replace_refined(b, *op, state)
}
