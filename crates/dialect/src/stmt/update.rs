//! The ops that accumulate into a buffer.

use plica_ir::constraint::{AnyFloat, Index, MemRef, Or, SignlessInt};
use plica_ir::number::Int;
use plica_ir::*;

use crate::arith::AtomicRMWKind;
use crate::memref::{Cast, element_of, verify_indices, verify_kind};

type Number = Or<SignlessInt, AnyFloat>;

/// Combines an element with `value`, as `m[i] += value` does.
#[op(
    "stmt.reduce_to",
    format = "(`atomic` $atomic^)? $kind $value `,` $memref `[` $indices `]` attr-dict `:` type($memref)"
)]
#[patterns(drop_neutral_update)]
pub struct ReduceTo {
    /// How the two are combined.
    kind: Attr<AtomicRMWKind>,
    #[type_from(memref, element_of)]
    value: Operand<Number>,
    #[read]
    #[write]
    memref: Operand<MemRef<Number>>,
    indices: Operands<Index>,
    /// Whether other threads may update the element at the same time.
    atomic: Flag,
}

impl Verify for ReduceTo {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        verify_indices(ir, *self, self.memref(ir), self.indices(ir))?;
        self.require(ir, self.kind(ir) != AtomicRMWKind::Assign, "must combine, not assign")?;
        verify_kind(ir, *self, self.kind(ir), self.value(ir).ty(ir))
    }
}

impl Fold for ReduceTo {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        Cast::skip_in(cx, *self, 1)
    }
}

/// Only for integers: adding a zero changes the sign of a float's.
fn drop_neutral_update(op: ReduceTo, b: &mut Builder) -> Option<()> {
    let (value, neutral) = (op.value(b), op.kind(b).neutral(op.value(b).ty(b))?);
    (neutral.as_int() == Some(&value.constant::<Int>(b)?)).then(|| b.erase(op))
}

/// Sets `out` to `beta * out + alpha * lhs * rhs`, for matrices or for batches of them.
///
/// Each element is computed as `beta * out + alpha * sum`, where the sum starts from zero and takes
/// the products in order. To transpose an operand, pass a view. `out` may not overlap the others.
#[op(
    "stmt.matmul",
    format = "$alpha `*` $lhs `*` $rhs `+` $beta `*` $out attr-dict
        `:` type($lhs) `,` type($rhs) `,` type($out)"
)]
#[patterns(drop_empty_product)]
pub struct MatMul {
    #[type_from(out, element_of)]
    alpha: Operand<Number>,
    #[read]
    lhs: Operand<MemRef<Number>>,
    #[read]
    rhs: Operand<MemRef<Number>>,
    #[type_from(out, element_of)]
    beta: Operand<Number>,
    #[read]
    #[write]
    out: Operand<MemRef<Number>>,
}

impl MatMul {
    /// Whether three shapes, in which sizes may be dynamic, are those of `lhs`, `rhs` and `out`.
    pub(super) fn shapes_fit(shapes: [&[i64]; 3]) -> bool {
        let [[left @ .., m, k], [right @ .., k2, n], [batch @ .., m2, n2]] = shapes else {
            return false;
        };
        let agree = |(a, b): (&i64, &i64)| a == b || *a == DYNAMIC || *b == DYNAMIC;
        let are_alike = |a: &[i64], b: &[i64]| a.len() == b.len() && a.iter().zip(b).all(agree);
        [(m, m2), (n, n2), (k, k2)].into_iter().all(agree)
            && are_alike(left, right)
            && are_alike(left, batch)
            && are_alike(right, batch)
    }

    /// How two elements are added, and how they are multiplied.
    pub fn arithmetic(self, ir: &Ir) -> [AtomicRMWKind; 2] {
        use AtomicRMWKind::*;
        if self.alpha(ir).ty(ir).is_float() { [Addf, Mulf] } else { [Addi, Muli] }
    }
}

impl Verify for MatMul {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let types = [self.lhs(ir), self.rhs(ir), self.out(ir)].map(|it| it.ty(ir));
        let is_uniform = types.iter().all(|ty| ty.element(ir) == self.alpha(ir).ty(ir));
        self.require(ir, is_uniform, "needs one element type throughout")?;
        let fit = Self::shapes_fit(types.map(|ty| ty.shape(ir).unwrap_or_default()));
        self.require(ir, fit, "needs shapes that end in MxK, KxN and MxN, and begin alike")
    }
}

fn drop_empty_product(op: MatMul, b: &mut Builder) -> Option<()> {
    op.out(b).ty(b).shape(b)?.contains(&0).then(|| b.erase(op))
}
