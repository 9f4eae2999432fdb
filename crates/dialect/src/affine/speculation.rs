//! Which ops may run where they would not have. A division is lowered to one that may trap, so it
//! stays behind whatever guards it unless its divisor is known.

use plica_ir::affine::{AffineExpr, AffineMap};
use plica_ir::interfaces::Speculation;
use plica_ir::{Ir, Op, RecursivelySpeculatable};

use super::{Apply, DelinearizeIndex, For, If, Max, Min, Parallel};

fn is_total(map: &AffineMap) -> bool {
    !map.results().iter().any(AffineExpr::may_trap)
}

macro_rules! speculate {
    ($($($kind:ident)|+($op:ident, $ir:ident) => $test:expr;)*) => {$($(
        impl Speculation for $kind {
            fn can_speculate(&self, $ir: &Ir) -> bool {
                let $op = *self;
                $test
            }
        }
    )+)*};
}

speculate! {
    Apply | Min | Max(op, ir) => is_total(op.map(ir));
    If(op, ir) => !op.condition(ir).constraints().iter().any(|it| it.expr.may_trap());
    // With any other step, the counter could wrap round and the loop never end.
    For(op, ir) => op.step(ir).0 == 1 && is_total(&op.lower(ir).map) && is_total(&op.upper(ir).map);
    Parallel(op, ir) => op.ranges(ir).all(|(lower, upper)| is_total(&lower.map) && is_total(&upper.map));
    DelinearizeIndex(op, ir) => {
        let positive = |it: crate::mixed::Mixed| it.constant(ir).filter(|&it| it > 0);
        op.radices(ir).into_iter().flatten().try_fold(1i64, |all, it| all.checked_mul(positive(it)?)).is_some()
    };
}

/// Whether `op` is pure, or would be but for the divisions of this dialect. Such an op is a symbol
/// if its operands are.
pub(super) fn is_pure_but_for_division(ir: &Ir, op: Op) -> bool {
    let may_divide = |it: Op| {
        let is_map = it.is::<Apply>(ir) || it.is::<Min>(ir) || it.is::<Max>(ir);
        let has_bounds = it.is::<If>(ir) || it.is::<Parallel>(ir);
        let counts = it.cast::<For>(ir).is_some_and(|it| it.step(ir).0 == 1);
        is_map || has_bounds || counts || it.is::<DelinearizeIndex>(ir)
    };
    let is_harmless = |it: Op| {
        may_divide(it) || it.has_trait::<RecursivelySpeculatable>(ir) || it.is_speculatable(ir)
    };
    op.is_pure(ir) || op.has_no_effects(ir) && op.walk(ir).all(is_harmless)
}
