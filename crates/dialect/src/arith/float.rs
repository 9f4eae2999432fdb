//! Arithmetic on floats, rounded to nearest with ties to even.

use plica_ir::number::Float;
use plica_ir::semantics::Answer;
use plica_ir::{
    Builder, Commutative, Elementwise, Ir, Op, Pure, SameOperandsAndResultType, Value, op,
    semantics,
};

use super::FastMath;
use super::families::{FloatBinary, FloatLike, FloatUnary};
use super::matching::{identities, is_float, operands, replace, single};

/// The operand with its sign flipped.
#[op("arith.negf", family = FloatUnary)]
pub struct NegF;

/// The sum.
#[op("arith.addf", family = FloatBinary)]
#[traits(Commutative)]
pub struct AddF;

/// The difference.
#[op("arith.subf", family = FloatBinary)]
pub struct SubF;

/// The product.
#[op("arith.mulf", family = FloatBinary)]
#[traits(Commutative)]
#[patterns(product_of_negations)]
pub struct MulF;

/// The quotient.
#[op("arith.divf", family = FloatBinary)]
#[patterns(quotient_of_negations)]
pub struct DivF;

/// What is left by a quotient that is rounded toward zero. It has the sign of the dividend.
#[op("arith.remf", family = FloatBinary)]
pub struct RemF;

/// The greater operand, with +0 above -0, or a NaN if either is one.
#[op("arith.maximumf", family = FloatBinary)]
#[traits(Commutative)]
pub struct MaximumF;

/// The lesser operand, with -0 below +0, or a NaN if either is one.
#[op("arith.minimumf", family = FloatBinary)]
#[traits(Commutative)]
pub struct MinimumF;

/// The greater operand. A NaN yields to the other.
#[op("arith.maxnumf", family = FloatBinary)]
#[traits(Commutative)]
pub struct MaxNumF;

/// The lesser operand. A NaN yields to the other.
#[op("arith.minnumf", family = FloatBinary)]
#[traits(Commutative)]
pub struct MinNumF;

impl FastMath {
    /// Whether one of `values` is a NaN or an infinity that these flags promise to be absent.
    #[inline]
    pub(crate) fn rules_out(self, values: &[Float]) -> bool {
        self.contains(Self::NNAN) && values.iter().any(|value| value.is_nan())
            || self.contains(Self::NINF) && values.iter().any(|value| value.is_infinite())
    }

    /// The meaning of a unary function under these flags.
    #[inline]
    pub(crate) fn unary(
        self,
        function: impl Fn(Float) -> Float,
    ) -> impl Fn(Float) -> Answer<Float> {
        move |a| {
            let result = function(a);
            Answer::Value(result).poison_if(self.rules_out(&[a, result]))
        }
    }

    /// The meaning of a binary function under these flags.
    #[inline]
    pub(crate) fn binary(
        self,
        function: impl Fn(Float, Float) -> Float,
    ) -> impl Fn(Float, Float) -> Answer<Float> {
        move |a, b| {
            let result = function(a, b);
            Answer::Value(result).poison_if(self.rules_out(&[a, b, result]))
        }
    }
}

semantics! {
    NegF(op, ir) => op.fastmath(ir).unary(|a| -a);
    AddF(op, ir) => op.fastmath(ir).binary(|a, b| a + b);
    SubF(op, ir) => op.fastmath(ir).binary(|a, b| a - b);
    MulF(op, ir) => op.fastmath(ir).binary(|a, b| a * b);
    DivF(op, ir) => op.fastmath(ir).binary(|a, b| a / b);
    RemF(op, ir) => op.fastmath(ir).binary(|a, b| a % b);
    MaximumF(op, ir) => op.fastmath(ir).binary(Float::maximum);
    MinimumF(op, ir) => op.fastmath(ir).binary(Float::minimum);
    MaxNumF(op, ir) => op.fastmath(ir).binary(Float::maxnum);
    MinNumF(op, ir) => op.fastmath(ir).binary(Float::minnum);
}

identities! {
    NegF(x) in cx { (let Some(original) = single::<NegF>(cx, x)) => original; }
    AddF(x, y) in cx { (is_float(cx, y, |y| y.is_zero() && y.is_negative())) => x; }
    SubF(x, y) in cx { (is_float(cx, y, |y| y.is_zero() && !y.is_negative())) => x; }
    op @ MulF(x, y) in cx {
        (is_float(cx, y, Float::is_one)) => x;
        (is_float(cx, y, Float::is_zero) && op.fastmath(cx).contains(FastMath::NNAN | FastMath::NSZ)) => y;
    }
    DivF(x, y) in cx { (is_float(cx, y, Float::is_one)) => x; }
    MaximumF(x, y) in cx { (x == y || is_float(cx, y, |y| y.is_infinite() && y.is_negative())) => x; }
    MinimumF(x, y) in cx { (x == y || is_float(cx, y, |y| y.is_infinite() && !y.is_negative())) => x; }
    MaxNumF(x, y) in cx { (x == y || is_float(cx, y, |y| y.is_nan() && !y.is_signaling())) => x; }
    MinNumF(x, y) in cx { (x == y || is_float(cx, y, |y| y.is_nan() && !y.is_signaling())) => x; }
}

/// What the operands of `op` are the negations of.
fn negated(ir: &Ir, op: Op) -> Option<(Value, Value)> {
    let [x, y] = operands(ir, op);
    Some((single::<NegF>(ir, x)?, single::<NegF>(ir, y)?))
}

fn product_of_negations(op: MulF, b: &mut Builder) -> Option<()> {
    let (x, y) = negated(b, *op)?;
    replace(b, op, |ir| MulF::state(ir, x, y).with_attr(ir, "fastmath", op.fastmath(ir)))
}

fn quotient_of_negations(op: DivF, b: &mut Builder) -> Option<()> {
    let (x, y) = negated(b, *op)?;
    replace(b, op, |ir| DivF::state(ir, x, y).with_attr(ir, "fastmath", op.fastmath(ir)))
}
