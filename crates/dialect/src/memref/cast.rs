//! Ops that change what is known about a buffer, but not how it is indexed.

use plica_ir::constraint::{AnyMemRef, MemRef};
use plica_ir::*;

use super::layout::*;

/// Forgets or asserts sizes, strides, the offset or the rank. A false assertion is undefined.
#[op("memref.cast", format = "$source attr-dict `:` type($source) `to` type($dest)")]
#[traits(Pure)]
pub struct Cast {
    source: Operand<AnyMemRef>,
    #[name("cast")]
    dest: Result<AnyMemRef>,
}

impl Cast {
    /// Whether one buffer could have both of these memref types. At least one must be ranked.
    pub fn is_possible(cx: &Context, from: Type, to: Type) -> bool {
        let Some((a, b)) = from.as_memref(cx).zip(to.as_memref(cx)) else { return false };
        let layouts_agree = || {
            Layout::of(cx, from)
                .zip(Layout::of(cx, to))
                .is_some_and(|(a, b)| a.numbers().zip(b.numbers()).all(|(a, b)| may_equal(a, b)))
        };
        let shapes_agree = match (a.shape, b.shape) {
            (Some(_), Some(_)) => {
                from.compatible_shape(cx, to) && (a.layout == b.layout || layouts_agree())
            }
            (a, b) => a.is_some() || b.is_some(),
        };
        a.element == b.element && a.memory_space == b.memory_space && shapes_agree
    }

    /// The ranked memref that `value` is a cast of.
    pub fn ranked_source(ir: &Ir, value: Value) -> Option<Value> {
        let source = value.defined_by::<Self>(ir)?.source(ir);
        (source != value && source.ty(ir).shape(ir).is_some()).then_some(source)
    }

    /// The memref that `value` is a cast of, if the cast asserts nothing new.
    pub(super) fn more_static_source(ir: &Ir, value: Value) -> Option<Value> {
        let source = Self::ranked_source(ir, value)?;
        let (from, to) = (Layout::of(ir, source.ty(ir))?, Layout::of(ir, value.ty(ir))?);
        let asserts = |(from, to)| from == DYNAMIC && to != DYNAMIC;
        (!from.numbers().zip(to.numbers()).any(asserts)).then_some(source)
    }

    /// The fold of an op whose operand at `index` may be any ranked memref: it skips a cast.
    pub fn skip_in(ir: &Ir, op: Op, index: usize) -> Option<Folded> {
        Edit::new().operand(index, Self::ranked_source(ir, op.operand(ir, index))?).done()
    }
}

impl Verify for Cast {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let (from, to) = (self.source(ir).ty(ir), self.dest(ir).ty(ir));
        let (is_possible, from, to) =
            (Self::is_possible(ir, from, to), from.display(ir), to.display(ir));
        self.require(ir, is_possible, format_args!("cannot turn a {from} into a {to}"))
    }
}

impl Fold for Cast {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let (source, ty) = (self.source(cx), self.dest(cx).ty(cx));
        if source.ty(cx) == ty {
            return Folded::value(source);
        }
        let earlier = Self::ranked_source(cx, source)?;
        Self::is_possible(cx, earlier.ty(cx), ty).then(|| Edit::new().operand(0, earlier).done())?
    }
}

/// Replaces `op` by `value`, through a cast if its type is another. It does nothing if no cast is
/// possible, or if `value` is the op's own, as it can be in a ring of views.
pub(super) fn replace_by_cast(b: &mut Builder, op: Op, mut value: Value) -> Option<()> {
    let ty = op.result(b, 0).ty(b);
    (value != op.result(b, 0) && Cast::is_possible(b, value.ty(b), ty)).then_some(())?;
    if value.ty(b) != ty {
        value = Cast::create(b, value, ty).dest(b);
    }
    b.replace(op, [value]);
    Some(())
}

/// Replaces `op` by a new op and a cast back to the old type. It does nothing if the two types
/// contradict each other, which they may in code that never runs.
pub(super) fn replace_refined(b: &mut Builder, op: Op, refined: OpState) -> Option<()> {
    Cast::is_possible(b, refined.result_types[0], op.result(b, 0).ty(b)).then_some(())?;
    let value = b.create(refined).result(b, 0);
    replace_by_cast(b, op, value)
}

/// Gives the same buffer as seen from another memory space.
#[op("memref.memory_space_cast", format = "$source attr-dict `:` type($source) `to` type($dest)")]
#[traits(Pure)]
pub struct MemorySpaceCast {
    source: Operand<AnyMemRef>,
    #[name("memspacecast")]
    dest: Result<AnyMemRef>,
}

impl Verify for MemorySpaceCast {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let rest = |value: Value| MemRefType { memory_space: None, ..parts(ir, value.ty(ir)) };
        let is_same = rest(self.source(ir)) == rest(self.dest(ir));
        self.require(ir, is_same, "can change nothing but the memory space")
    }
}

impl Fold for MemorySpaceCast {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let source = self.source(cx);
        match source.defined_by::<Self>(cx) {
            Some(earlier) => Edit::new().operand(0, earlier.source(cx)).done(),
            None => (source.ty(cx) == self.dest(cx).ty(cx)).then(|| Folded::value(source))?,
        }
    }
}

/// Gives the same buffer, with the promise that its address is a multiple of `alignment` bytes.
#[op("memref.assume_alignment", format = "$memref `,` $alignment attr-dict `:` type($memref)")]
#[traits(Pure)]
pub struct AssumeAlignment {
    memref: Operand<MemRef>,
    alignment: Attr<i32>,
    #[same_as(memref)]
    #[name("assume_align")]
    aligned: Result<MemRef>,
}

impl Verify for AssumeAlignment {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        verify_alignment(ir, *self, Some(self.alignment(ir).into()))
    }
}

impl Fold for AssumeAlignment {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let earlier = self.memref(cx).defined_by::<Self>(cx)?;
        (earlier.alignment(cx) == self.alignment(cx)).then(|| Folded::value(self.memref(cx)))?
    }
}

/// Checks the alignment that `op` states, if it states one.
#[inline]
pub(super) fn verify_alignment(ir: &Ir, op: Op, alignment: Option<i64>) -> Result<(), Diagnostic> {
    let is_valid = alignment.is_none_or(|bytes| bytes > 0 && bytes.count_ones() == 1);
    op.require(ir, is_valid, "needs an alignment that is a positive power of two")
}

/// Gives the same buffers, with the promise that no two of them overlap.
#[op("memref.distinct_objects", format = "$inputs attr-dict `:` type($inputs)")]
#[traits(Pure)]
pub struct DistinctObjects {
    inputs: Operands<MemRef>,
    #[inferred]
    outputs: Results<MemRef>,
}

impl InferTypes for DistinctObjects {
    fn infer_types(ir: &Ir, state: &OpState) -> Result<Vec<Type>, String> {
        Ok(state.operands.iter().map(|operand| operand.ty(ir)).collect())
    }
}

impl Verify for DistinctObjects {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        self.require(ir, !self.inputs(ir).is_empty(), "needs at least one operand")
    }
}

impl interfaces::View for DistinctObjects {
    fn viewed(&self, ir: &Ir, result: Value) -> Option<Value> {
        self.inputs(ir).get(self.outputs(ir).position(|output| output == result)?)
    }
}
