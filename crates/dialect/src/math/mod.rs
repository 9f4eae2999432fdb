//! The `math` dialect: functions of integers and floats beyond the basic arithmetic.

mod derivatives;
mod elementary;
mod exact;
mod integer;

pub use elementary::*;
pub use exact::*;
pub use integer::*;
use plica_ir::{Dialect, dialect};

/// The `math` dialect.
pub fn dialect() -> Dialect {
    dialect!("math":
        AbsI, CountLeadingZeros, CountTrailingZeros, CtPop, IPowI,
        AbsF, CopySign, ClampF, Fma, Ceil, Floor, Round, RoundEven, Trunc,
        IsFinite, IsInf, IsNaN, IsNormal,
        Sqrt, Rsqrt, Cbrt, PowF, FPowI, Exp, Exp2, ExpM1, Log, Log2, Log10, Log1p, Erf, Erfc,
        Sin, Cos, Sincos, Tan, Asin, Acos, Atan, Atan2, Sinh, Cosh, Tanh, Asinh, Acosh, Atanh,
    )
    .requires(crate::arith::dialect)
}

/// Implements `Semantics` for ops, each from its function and from the condition under which it
/// folds, which is MLIR's. The condition sees the first operand as `$x`, if that is a float.
macro_rules! float_semantics {
    ($flags:ident, $x:ident; $($op:ident => $function:expr, folds if $condition:expr;)*) => {$(
        impl plica_ir::semantics::Semantics for $op {
            fn meaning(self, ir: &plica_ir::Ir) -> impl plica_ir::semantics::Meaning {
                let $flags = self.fastmath(ir);
                plica_ir::semantics::meaning($function)
            }

            #[allow(unused_variables)]
            fn should_fold(
                self,
                _: &plica_ir::Ir,
                operands: &[plica_ir::semantics::Datum],
                _: &[plica_ir::semantics::Datum],
            ) -> bool {
                matches!(operands, &[plica_ir::semantics::Datum::Float($x), ..] if $condition)
            }
        }
    )*};
}
use float_semantics;

/// Implements `Semantics` for ops that MLIR leaves to the target, even on constants.
macro_rules! unfolded_semantics {
    ($flags:ident; $($op:ident => $function:expr;)*) => {$(
        impl plica_ir::semantics::Semantics for $op {
            fn meaning(self, ir: &plica_ir::Ir) -> impl plica_ir::semantics::Meaning {
                let $flags = self.fastmath(ir);
                plica_ir::semantics::meaning($function)
            }

            fn may_fold(self, _: &plica_ir::Ir) -> bool {
                false
            }
        }
    )*};
}
use unfolded_semantics;

/// Whether `x` is an `f32` or an `f64`, the formats that every target has a library for.
fn is_native(x: plica_ir::number::Float) -> bool {
    use plica_ir::number::FloatFormat::{F32, F64};
    matches!(x.format(), F32 | F64)
}
