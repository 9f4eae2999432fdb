//! The `index` dialect: arithmetic on integers as wide as the target's pointers.
//!
//! An op folds only if the result is right for a target of 32 bits as well as for one of 64.

mod binary;
mod compare;
mod ranges;
mod scalar;

pub use binary::*;
pub use compare::{Cmp, CmpPredicate};
use plica_ir::semantics::{Datum, Fault, Meaning, OnPoison};
use plica_ir::{Dialect, Ir, Op, Type, dialect};
pub use scalar::{BoolConstant, CastS, CastU, Constant, SizeOf};
use smallvec::SmallVec;

/// The `index` dialect.
pub fn dialect() -> Dialect {
    dialect!("index":
        Constant, BoolConstant, SizeOf, CastS, CastU, Cmp, CmpPredicate,
        Add, Sub, Mul, DivS, DivU, CeilDivS, CeilDivU, FloorDivS, RemS, RemU,
        MaxS, MaxU, MinS, MinU, Shl, ShrS, ShrU, And, Or, XOr,
    )
}

/// The width of `index` on the narrowest target.
const NARROWEST: u32 = 32;

/// Whether this dialect has an op for a constant of type `ty`.
fn has_constant(ty: Type) -> bool {
    ty == Type::INDEX || ty == Type::I1
}

/// Whether `op`, which gives `results` for `operands`, does the same with each index truncated.
fn holds_when_narrow(
    ir: &Ir,
    op: Op,
    meaning: &dyn Meaning,
    operands: &[Datum],
    results: &[Datum],
) -> bool {
    let narrowed = |(datum, ty): (&Datum, Type)| match datum {
        Datum::Int(int) if ty.is_index() => Datum::Int(int.truncate(NARROWEST)),
        other => other.clone(),
    };
    let mut frame: SmallVec<[Datum; 3]> =
        operands.iter().zip(op.operands(ir).types()).map(narrowed).collect();
    frame.push(Datum::Poison);
    let slots = &[0, 1, 2][..frame.len()];
    let result = |datum| narrowed((datum, op.result(ir, 0).ty(ir)));
    if let Err(fault) = meaning.run(ir, &mut frame, slots, OnPoison::Keep) {
        // The wide quotient truncates to the wrapped one, which is as good as any.
        return fault == Fault::Undefined(crate::arith::OVERFLOW);
    }
    matches!((result(&frame[operands.len()]), result(&results[0])), (Datum::Int(a), Datum::Int(b)) if a == b)
}

/// Like `semantics!`, for ops that fold only where the width of `index` does not matter.
macro_rules! portable_semantics {
    ($($kind:ident $(($op:pat, $ir:pat))? => $function:expr;)*) => {$(
        impl plica_ir::semantics::Semantics for $kind {
            const FOLDS_POISON: bool = false;

            fn meaning(self, _ir: &plica_ir::Ir) -> impl plica_ir::semantics::Meaning {
                $(let ($op, $ir) = (self, _ir);)?
                plica_ir::semantics::meaning($function)
            }

            fn should_fold(
                self,
                ir: &plica_ir::Ir,
                operands: &[plica_ir::semantics::Datum],
                results: &[plica_ir::semantics::Datum],
            ) -> bool {
                super::has_constant(self.result(ir).ty(ir))
                    && super::holds_when_narrow(ir, *self, &self.meaning(ir), operands, results)
            }
        }
    )*};
}
use portable_semantics;
