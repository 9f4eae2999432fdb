//! Asking a buffer for its rank, sizes, strides and address.

use plica_ir::constraint::{AnyMemRef, Index, MemRef};
use plica_ir::interfaces::Speculation;
use plica_ir::text::{Directive, OpParser, OpPrinter, ParseResult};
use plica_ir::*;

use super::layout::*;
use super::{Alloc, Alloca, Cast, Load, Reshape, SubView, View};
use crate::arith::{IndexCast, constant_index};
use crate::mixed::Mixed;
use crate::structured::is_defined_outside;

/// Gives the number of dimensions.
#[op("memref.rank", format = "$memref attr-dict `:` type($memref)")]
#[traits(Pure)]
pub struct Rank {
    memref: Operand<AnyMemRef>,
    rank: Result<Index>,
}

impl Fold for Rank {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        Folded::constant(cx, IndexValue(self.memref(cx).ty(cx).shape(cx)?.len() as i64))
    }
}

/// Gives the size of one dimension. Asking for a dimension that is not there is undefined.
#[op("memref.dim", format = "attr-dict $source `,` $index `:` type($source)")]
#[traits(NoEffects)]
#[patterns(load_from_shape)]
pub struct Dim {
    source: Operand<AnyMemRef>,
    index: Operand<Index>,
    #[name("dim")]
    size: Result<Index>,
}

impl Dim {
    /// The size of a dimension of `memref`, if its type or the op that makes it says.
    pub fn known_size(ir: &Ir, memref: Value, dimension: usize) -> Option<Mixed> {
        let sizes = memref.ty(ir).shape(ir)?;
        if let Some(size) = known(*sizes.get(dimension)?) {
            return Some(Mixed::Static(size));
        }
        let op = memref.defining_op(ir)?;
        if let Some(view) = op.cast::<SubView>(ir) {
            return Some(view.slice(ir).sizes[view.kept_dimensions(ir)[dimension]]);
        }
        let is_allocation = op.is::<Alloc>(ir) || op.is::<Alloca>(ir);
        let field = if is_allocation {
            Alloc::DYNAMIC_SIZES
        } else {
            op.cast::<View>(ir).map(|_| View::SIZES)?
        };
        op.group(ir, field).get(dynamic_count(&sizes[..dimension])).map(Mixed::Dynamic)
    }

    /// The dimension that is asked for, if it is a constant below `rank`.
    fn dimension_below(self, ir: &Ir, rank: usize) -> Option<usize> {
        let IndexValue(index) = self.index(ir).constant(ir)?;
        usize::try_from(index).ok().filter(|&index| index < rank)
    }
}

fn has_rank_zero(ir: &Ir, memref: Value) -> bool {
    memref.ty(ir).shape(ir).is_some_and(<[_]>::is_empty)
}

impl Verify for Dim {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        self.require(ir, !has_rank_zero(ir, self.source(ir)), "needs a memref that has dimensions")
    }
}

impl Speculation for Dim {
    fn can_speculate(&self, ir: &Ir) -> bool {
        self.source(ir)
            .ty(ir)
            .shape(ir)
            .and_then(|sizes| self.dimension_below(ir, sizes.len()))
            .is_some()
    }
}

impl Fold for Dim {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let (source, IndexValue(index)) = (self.source(cx), cx.constant(self.index(cx))?);
        let rank = source.ty(cx).shape(cx)?.len();
        match Self::known_size(
            cx,
            source,
            usize::try_from(index).ok().filter(|&index| index < rank)?,
        ) {
            Some(Mixed::Static(size)) => Folded::constant(cx, IndexValue(size)),
            Some(Mixed::Dynamic(size)) => Folded::value(size),
            None => Cast::skip_in(cx, *self, 0),
        }
    }
}

/// The sizes of a reshaped buffer are in its shape operand. That may be overwritten later, so it is
/// read right after the reshape, which the index must allow.
fn load_from_shape(op: Dim, b: &mut Builder) -> Option<()> {
    let (reshape, index) = (op.source(b).defined_by::<Reshape>(b)?, op.index(b));
    let (shape, block) = (reshape.shape(b), reshape.block(b)?);
    let is_alongside = op.block(b) == Some(block);
    let is_available = match index.block(b) == Some(block) {
        true => index.defining_op(b).is_none_or(|maker| maker.is_before(b, *reshape)),
        false => {
            is_alongside
                || is_defined_outside(b, block.parent(b), index)
                    && index.region(b)?.is_ancestor_of(b, block.region(b))
        }
    };
    // An op in another block may be guarded by a test of the index.
    let length = usize::try_from(sizes(b, shape)[0]).unwrap_or(0);
    (is_available && (is_alongside || op.dimension_below(b, length).is_some())).then_some(())?;

    let after = &mut b.at(InsertPoint::After(*reshape));
    let mut size = Load::create(after, shape, [index]).value(after);
    if !size.ty(after).is_index() {
        size = IndexCast::create(after, size, Type::INDEX).result(after);
    }
    b.replace(op, [size]);
    Some(())
}

/// Gives the address of the memory under a buffer, before its offset is added.
#[op(
    "memref.extract_aligned_pointer_as_index",
    format = "$source `:` type($source) `->` type($address) attr-dict"
)]
#[traits(Pure)]
pub struct ExtractAlignedPointerAsIndex {
    source: Operand<AnyMemRef>,
    #[name("intptr")]
    address: Result<Index>,
}

/// Takes a buffer apart into its memory and the numbers of its [`Layout`].
#[op(
    "memref.extract_strided_metadata",
    format = "$source `:` type($source) `->` custom<AllResults>(type($base_buffer)) attr-dict"
)]
#[traits(Pure, SameVariadicResultSize)]
#[patterns(use_static_metadata)]
pub struct ExtractStridedMetadata {
    source: Operand<Strided>,
    /// The start of the memory, as a memref of rank 0.
    #[inferred]
    #[name("base_buffer")]
    base_buffer: Result<MemRef>,
    #[inferred]
    #[name("offset")]
    offset: Result<Index>,
    #[inferred]
    #[name("sizes")]
    sizes: Results<Index>,
    #[inferred]
    #[name("strides")]
    strides: Results<Index>,
}

/// The types of all results in one list. Their number tells the groups apart.
struct AllResults;

impl Directive for AllResults {
    fn parse(p: &mut OpParser, fields: &[Field]) -> ParseResult<()> {
        p.each(|p| p.type_of(fields[0]).map(drop))
    }

    fn print(p: &mut OpPrinter, op: Op, _: &[Field]) {
        let types = op.results(p.ir()).types();
        p.types(types);
    }
}

impl InferTypes for ExtractStridedMetadata {
    fn infer_types(ir: &Ir, state: &OpState) -> Result<Vec<Type>, String> {
        let ty = state.operands.first().map(|source| source.ty(ir));
        let (ty, sizes) = ty
            .and_then(|ty| Some((ty, ty.as_memref(ir)?.shape?)))
            .ok_or("needs a ranked memref")?;
        let mut types = vec![Type::INDEX; 2 + 2 * sizes.len()];
        types[0] = plain_type(ir, ty, &[]);
        Ok(types)
    }
}

/// Replaces the results that the type knows by constants, and then skips a cast.
fn use_static_metadata(op: ExtractStridedMetadata, b: &mut Builder) -> Option<()> {
    let (layout, mut outcome) = (Layout::of(b, op.source(b).ty(b))?, None);
    for (index, number) in layout.numbers().enumerate() {
        let result = op.result(b, 1 + index);
        if number != DYNAMIC && result.is_used(b) {
            let constant = Mixed::Static(number).to_value(b);
            result.replace_uses(b, constant);
            outcome = Some(());
        }
    }
    let is_usable = |&source: &Value| Strided::accepts(b, source.ty(b));
    let source = Cast::ranked_source(b, op.source(b)).filter(is_usable);
    source.map(|source| op.set_source(b, source)).or(outcome)
}

/// Creates the size of `buffer` along `axis`: a constant if its type has that, or else a [`Dim`].
pub fn size(b: &mut Builder, buffer: Value, axis: usize) -> Value {
    match buffer.ty(b).shape(b).map_or(DYNAMIC, |shape| shape[axis]) {
        DYNAMIC => {
            let axis = constant_index(b, axis as i64);
            Op::from(Dim::create(b, buffer, axis)).result(b, 0)
        }
        size => constant_index(b, size),
    }
}
