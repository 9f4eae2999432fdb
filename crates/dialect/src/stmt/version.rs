//! Reading what a buffer held earlier.

use plica_ir::constraint::{Index, MemRef, RankedTensor};
use plica_ir::*;

fn element_of(cx: &Context, ty: Type) -> Option<Type> {
    Some(ty.as_tensor(cx)?.element)
}

fn as_tensor(cx: &Context, ty: Type) -> Option<Type> {
    let tensor = TensorType { shape: Some(ty.shape(cx)?), element: ty.element(cx), encoding: None };
    (!tensor.element.is_shaped(cx) || tensor.element.as_vector(cx).is_some())
        .then(|| cx.ty(TypeKind::Tensor(tensor)))
}

/// Names what a buffer holds now. Later writes do not change the version.
#[op("stmt.mark_version", format = "$memref attr-dict `:` type($memref)")]
pub struct MarkVersion {
    #[read]
    memref: Operand<MemRef>,
    #[type_from(memref, as_tensor)]
    version: Result<RankedTensor>,
}

/// Reads one element of a version. An index that is out of bounds is undefined.
#[op("stmt.load_at_version", format = "$version `[` $indices `]` attr-dict `:` type($version)")]
#[traits(NoEffects)]
#[patterns(load_directly)]
pub struct LoadAtVersion {
    version: Operand<RankedTensor>,
    indices: Operands<Index>,
    #[type_from(version, element_of)]
    value: Result,
}

impl Verify for LoadAtVersion {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let rank = self.version(ir).ty(ir).shape(ir).unwrap_or_default().len();
        let count = self.indices(ir).len();
        self.require(
            ir,
            rank == count,
            format_args!("has {count} indices for a version of rank {rank}"),
        )
    }
}

/// Shortly after the mark, with nothing in between that has effects, the buffer is still the same.
fn load_directly(op: LoadAtVersion, b: &mut Builder) -> Option<()> {
    const FURTHEST: usize = 16;
    let mark = op.version(b).defined_by::<MarkVersion>(b)?;
    let mut earlier = std::iter::successors(op.previous(b), |op| op.previous(b)).take(FURTHEST);
    earlier.find(|op| !op.has_trait::<NoEffects>(b)).filter(|&nearest| nearest == *mark)?;
    let load = crate::memref::Load::state(b, mark.memref(b), op.indices(b));
    b.replace_with(op, load);
    Some(())
}
