//! Views that retype bytes, reorder dimensions, or take their shape from memory.

use plica_ir::affine::{AffineKind, AffineMap};
use plica_ir::constraint::{AnyMemRef, I8, Index, IntOrIndex, MemRef};
use plica_ir::text::{Directive, OpParser, OpPrinter, ParseResult};
use plica_ir::*;
use smallvec::SmallVec;

use super::allocate::{verify_dynamic_sizes, with_constant_sizes};
use super::cast::replace_refined;
use super::layout::*;
use super::{Alloc, Cast};

/// Gives a buffer of bytes, from `byte_shift` on, as one of any shape and element type.
#[op(
    "memref.view",
    format = "$source `[` $byte_shift `]` `` `[` $sizes `]` attr-dict `:` type($source) `to` type($view)"
)]
#[traits(Pure)]
#[patterns(make_sizes_static, view_before_cast)]
pub struct View {
    source: Operand<MemRef<I8>>,
    byte_shift: Operand<Index>,
    /// A size for each `?` in the result's shape.
    sizes: Operands<Index>,
    #[name("view")]
    view: Result<MemRef>,
}

fn verify_plain(ir: &Ir, op: Op) -> Result<(), Diagnostic> {
    let are_plain = is_plain(ir, op.operand(ir, 0)) && is_plain(ir, op.result(ir, 0));
    op.require(ir, are_plain, "needs a source and a result with the default layout")
}

impl Verify for View {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        self.require(ir, sizes(ir, self.source(ir)).len() == 1, "needs a source of rank 1")?;
        verify_plain(ir, *self)?;
        verify_same_space(ir, *self)?;
        verify_dynamic_sizes(ir, *self, self.sizes(ir).len())
    }
}

impl Fold for View {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let is_same = self.source(cx).ty(cx) == self.view(cx).ty(cx) && self.sizes(cx).is_empty();
        (is_same && cx.constant(self.byte_shift(cx)) == Some(IndexValue(0)))
            .then(|| Folded::value(self.source(cx)))?
    }
}

fn make_sizes_static(op: View, b: &mut Builder) -> Option<()> {
    let (ty, rest) = with_constant_sizes(b, *op, View::SIZES)?;
    let state = View::state(b, op.source(b), op.byte_shift(b), rest, ty);
    replace_refined(b, *op, state)
}

fn view_before_cast(op: View, b: &mut Builder) -> Option<()> {
    let source = Cast::ranked_source(b, op.source(b))?;
    (source.defined_by::<Alloc>(b).is_some() && is_plain(b, source))
        .then(|| op.set_source(b, source))
}

/// Gives the same elements in the same order, with the sizes that are stored in `shape`.
#[op(
    "memref.reshape",
    format = "$source `(` $shape `)` attr-dict `:` functional-type(operands, results)"
)]
#[traits(Speculatable)]
pub struct Reshape {
    source: Operand<AnyMemRef>,
    #[read]
    shape: Operand<MemRef<IntOrIndex>>,
    #[name("reshape")]
    view: Result<AnyMemRef>,
}

impl Verify for Reshape {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        verify_same_element(ir, *self)?;
        verify_plain(ir, *self)?;
        let &[length] = sizes(ir, self.shape(ir)) else {
            return Err(self.error(ir, "needs a shape of rank 1"));
        };
        let fits = self.view(ir).ty(ir).shape(ir).is_none_or(|sizes| sizes.len() as i64 == length);
        self.require(
            ir,
            fits,
            "has a ranked result, so its shape must have just one element for each dimension",
        )
    }
}

/// Gives the same elements with the dimensions in another order.
#[op(
    "memref.transpose",
    format = "$source custom<BareMap>($permutation) attr-dict `:` type($source) `to` type($view)"
)]
#[traits(Pure)]
pub struct Transpose {
    source: Operand<Strided>,
    /// Names, for each dimension of the result, one of the source.
    permutation: Attr<AffineMap>,
    #[name("transpose")]
    view: Result<Strided>,
}

/// `(d0, d1) -> (d1, d0)`, without `affine_map<>` around it.
struct BareMap;

impl Directive for BareMap {
    fn parse(p: &mut OpParser, fields: &[Field]) -> ParseResult<()> {
        let map = p.affine_map()?;
        p.set_attribute(fields[0], map);
        Ok(())
    }

    fn print(p: &mut OpPrinter, op: Op, _: &[Field]) {
        let map = Transpose::wrap(op).permutation(p.ir());
        p.write_with(|text| map.write(text));
    }
}

impl Transpose {
    /// For each dimension of the result, the dimension of the source that it runs along.
    pub fn order(self, ir: &Ir) -> SmallVec<[usize; 6]> {
        let dimension =
            |kind| if let AffineKind::Dim(index) = kind { Some(index as usize) } else { None };
        self.permutation(ir)
            .results()
            .iter()
            .filter_map(|result| dimension(result.kind()))
            .collect()
    }
}

impl Verify for Transpose {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let (map, from) = (self.permutation(ir), self.source(ir).ty(ir));
        let source = Layout::of(ir, from).expect("the source is strided");
        let permutes = map.is_permutation() && map.dims() as usize == source.sizes.len();
        self.require(ir, permutes, "needs a map that permutes the dimensions of its source")?;
        verify_same_space(ir, *self)?;
        verify_same_element(ir, *self)?;
        let wanted = source.select(&self.order(ir));
        match Layout::of(ir, self.view(ir).ty(ir)).as_ref() == Some(&wanted) {
            true => Ok(()),
            false => Err(wrong_result(ir, *self, wanted.to_type(ir, from))),
        }
    }
}

impl Fold for Transpose {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let (source, map) = (self.source(cx), self.permutation(cx));
        if map.is_identity() && source.ty(cx) == self.view(cx).ty(cx) {
            return Folded::value(source);
        }
        let earlier =
            source.defined_by::<Self>(cx).filter(|earlier| earlier.source(cx) != source)?;
        let both = map.compose(&earlier.permutation(cx)).to_attr(cx);
        Edit::new().operand(0, earlier.source(cx)).attr(Self::PERMUTATION, both).done()
    }
}
