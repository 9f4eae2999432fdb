//! Functions of floats that have one right answer in every format.

use plica_ir::constraint::{I1, Like};
use plica_ir::number::{Float, Rounding};
use plica_ir::semantics::Answer;
use plica_ir::{Elementwise, Pure, SameOperandsAndResultType, family, op};

use super::{float_semantics, is_native, unfolded_semantics};
use crate::arith::{FastMath, FloatBinary, FloatLike, FloatUnary, bools_like};

/// The operand with its sign cleared.
#[op("math.absf", family = FloatUnary)]
pub struct AbsF;

/// The operand, rounded up to a whole number.
#[op("math.ceil", family = FloatUnary)]
pub struct Ceil;

/// The operand, rounded down to a whole number.
#[op("math.floor", family = FloatUnary)]
pub struct Floor;

/// The nearest whole number. A tie goes away from zero.
#[op("math.round", family = FloatUnary)]
pub struct Round;

/// The nearest whole number. A tie goes to the even one.
#[op("math.roundeven", family = FloatUnary)]
pub struct RoundEven;

/// The operand, rounded toward zero to a whole number.
#[op("math.trunc", family = FloatUnary)]
pub struct Trunc;

/// The magnitude of `lhs` with the sign of `rhs`.
#[op("math.copysign", family = FloatBinary)]
pub struct CopySign;

#[family]
#[traits(Pure, Elementwise, SameOperandsAndResultType)]
struct FloatFunction {
    /// The liberties that may be taken.
    #[default]
    fastmath: Attr<FastMath>,
    result: Result<FloatLike>,
}

/// `a * b + c`, rounded once.
#[op(
    "math.fma",
    family = FloatFunction,
    format = "$a `,` $b `,` $c (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"
)]
pub struct Fma {
    a: Operand<FloatLike>,
    b: Operand<FloatLike>,
    c: Operand<FloatLike>,
}

/// The number from `min` to `max` that is nearest to `value`. It is poison if `min` exceeds `max`.
#[op(
    "math.clampf",
    family = FloatFunction,
    format = "$value `to` ` ` `[` $min `,` $max `]` (`fastmath` `` $fastmath^)? attr-dict
              `:` type($result)"
)]
pub struct ClampF {
    value: Operand<FloatLike>,
    min: Operand<FloatLike>,
    max: Operand<FloatLike>,
}

#[family(format = "$operand attr-dict `:` type($operand)")]
#[traits(Pure, Elementwise)]
struct Classification {
    operand: Operand<FloatLike>,
    /// The liberties that may be taken.
    #[default]
    fastmath: Attr<FastMath>,
    #[type_from(operand, bools_like)]
    result: Result<Like<I1>>,
}

/// Whether the operand is neither infinite nor a NaN.
#[op("math.isfinite", family = Classification)]
pub struct IsFinite;

/// Whether the operand is infinite.
#[op("math.isinf", family = Classification)]
pub struct IsInf;

/// Whether the operand is a NaN.
#[op("math.isnan", family = Classification)]
pub struct IsNaN;

/// Whether the operand is finite, and neither zero nor subnormal.
#[op("math.isnormal", family = Classification)]
pub struct IsNormal;

fn classify(flags: FastMath, test: impl Fn(Float) -> bool) -> impl Fn(Float) -> Answer<bool> {
    move |x| Answer::Value(test(x)).poison_if(flags.rules_out(&[x]))
}

float_semantics! { flags, x;
    AbsF => flags.unary(Float::abs), folds if true;
    CopySign => flags.binary(Float::copysign), folds if true;
    Ceil => flags.unary(|x| x.round_to_integral(Rounding::Up)), folds if true;
    Floor => flags.unary(|x| x.round_to_integral(Rounding::Down)), folds if true;
    Round => flags.unary(|x| x.round_to_integral(Rounding::NearestAway)), folds if is_native(x);
    RoundEven => flags.unary(|x| x.round_to_integral(Rounding::NearestEven)), folds if true;
    Trunc => flags.unary(|x| x.round_to_integral(Rounding::TowardZero)), folds if is_native(x);
    IsFinite => classify(flags, Float::is_finite), folds if true;
    IsInf => classify(flags, Float::is_infinite), folds if true;
    IsNaN => classify(flags, Float::is_nan), folds if true;
    IsNormal => classify(flags, Float::is_normal), folds if true;
}

unfolded_semantics! { flags;
    Fma => move |a: Float, b: Float, c: Float| {
        let result = a.fma(b, c);
        Answer::Value(result).poison_if(flags.rules_out(&[a, b, c, result]))
    };
    ClampF => move |value: Float, min: Float, max: Float| {
        let is_empty = min.compare(max).is_some_and(|order| order.is_gt());
        Answer::Value(value.minimum(max).maximum(min)).poison_if(is_empty || flags.rules_out(&[value, min, max]))
    };
}
