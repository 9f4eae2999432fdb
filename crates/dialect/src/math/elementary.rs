//! Roots, powers, logarithms and trigonometry.
//!
//! Each is computed in `f64` by a library that gives the same bits on every host, and then rounded
//! to the operand's format. So `f80` and `f128` get only the accuracy of `f64`, and do not fold.

use plica_ir::number::{Float, FloatFormat, Int};
use plica_ir::semantics::Answer;
use plica_ir::{Elementwise, Pure, SameOperandsAndResultShape, SameOperandsAndResultType, op};

use super::{float_semantics, is_native, unfolded_semantics};
use crate::arith::{FastMath, FloatBinary, FloatLike, FloatUnary, IntLike};

/// The square root.
#[op("math.sqrt", family = FloatUnary)]
pub struct Sqrt;

/// One over the square root.
#[op("math.rsqrt", family = FloatUnary)]
pub struct Rsqrt;

/// The cube root.
#[op("math.cbrt", family = FloatUnary)]
pub struct Cbrt;

/// `e` to the power of the operand.
#[op("math.exp", family = FloatUnary)]
pub struct Exp;

/// Two to the power of the operand.
#[op("math.exp2", family = FloatUnary)]
pub struct Exp2;

/// `exp(x) - 1`, accurate near zero.
#[op("math.expm1", family = FloatUnary)]
pub struct ExpM1;

/// The natural logarithm.
#[op("math.log", family = FloatUnary)]
pub struct Log;

/// The logarithm to base two.
#[op("math.log2", family = FloatUnary)]
pub struct Log2;

/// The logarithm to base ten.
#[op("math.log10", family = FloatUnary)]
pub struct Log10;

/// `log(1 + x)`, accurate near zero.
#[op("math.log1p", family = FloatUnary)]
pub struct Log1p;

/// The error function.
#[op("math.erf", family = FloatUnary)]
pub struct Erf;

/// `1 - erf(x)`, accurate for large operands.
#[op("math.erfc", family = FloatUnary)]
pub struct Erfc;

/// The sine of an angle in radians.
#[op("math.sin", family = FloatUnary)]
pub struct Sin;

/// The cosine of an angle in radians.
#[op("math.cos", family = FloatUnary)]
pub struct Cos;

/// The tangent of an angle in radians.
#[op("math.tan", family = FloatUnary)]
pub struct Tan;

/// The angle whose sine is the operand.
#[op("math.asin", family = FloatUnary)]
pub struct Asin;

/// The angle whose cosine is the operand.
#[op("math.acos", family = FloatUnary)]
pub struct Acos;

/// The angle whose tangent is the operand.
#[op("math.atan", family = FloatUnary)]
pub struct Atan;

/// The hyperbolic sine.
#[op("math.sinh", family = FloatUnary)]
pub struct Sinh;

/// The hyperbolic cosine.
#[op("math.cosh", family = FloatUnary)]
pub struct Cosh;

/// The hyperbolic tangent.
#[op("math.tanh", family = FloatUnary)]
pub struct Tanh;

/// The inverse of the hyperbolic sine.
#[op("math.asinh", family = FloatUnary)]
pub struct Asinh;

/// The inverse of the hyperbolic cosine.
#[op("math.acosh", family = FloatUnary)]
pub struct Acosh;

/// The inverse of the hyperbolic tangent.
#[op("math.atanh", family = FloatUnary)]
pub struct Atanh;

/// The angle of the point whose `y` is `lhs` and whose `x` is `rhs`.
#[op("math.atan2", family = FloatBinary)]
pub struct Atan2;

/// `lhs` to the power of `rhs`.
#[op("math.powf", family = FloatBinary)]
pub struct PowF;

/// A float to the power of a signed integer.
#[op(
    "math.fpowi",
    format = "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs) `,` type($rhs)"
)]
#[traits(Pure, Elementwise, SameOperandsAndResultShape)]
pub struct FPowI {
    lhs: Operand<FloatLike>,
    rhs: Operand<IntLike>,
    /// The liberties that may be taken.
    #[default]
    fastmath: Attr<FastMath>,
    #[same_as(lhs)]
    result: Result<FloatLike>,
}

/// The sine and the cosine of an angle in radians.
#[op("math.sincos", format = "$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($operand)")]
#[traits(Pure, Elementwise, SameOperandsAndResultType)]
pub struct Sincos {
    operand: Operand<FloatLike>,
    /// The liberties that may be taken.
    #[default]
    fastmath: Attr<FastMath>,
    #[name("sin")]
    sin: Result<FloatLike>,
    #[name("cos")]
    cos: Result<FloatLike>,
}

/// Rounds to the format of `like`. Hosts differ in the NaN that they make, so it is replaced.
fn narrow(like: Float, result: f64) -> Float {
    if result.is_nan() { Float::nan(like.format()) } else { Float::from_f64(like.format(), result) }
}

fn unary(flags: FastMath, function: fn(f64) -> f64) -> impl Fn(Float) -> Answer<Float> {
    flags.unary(move |x| narrow(x, function(x.to_f64())))
}

fn binary(
    flags: FastMath,
    function: fn(f64, f64) -> f64,
) -> impl Fn(Float, Float) -> Answer<Float> {
    flags.binary(move |x, y| narrow(x, function(x.to_f64(), y.to_f64())))
}

fn integer_power(base: Float, exponent: &Int) -> Float {
    let rounded = Float::from_signed(FloatFormat::F64, exponent).to_f64();
    let magnitude = narrow(base, libm::pow(base.abs().to_f64(), rounded));
    // A large exponent loses its parity when it is rounded.
    let is_odd = !exponent.is_zero() && exponent.trailing_zeros() == 0;
    if is_odd { magnitude.copysign(base) } else { magnitude }
}

float_semantics! { flags, x;
    Sqrt => unary(flags, libm::sqrt), folds if is_native(x) && !x.is_negative();
    Exp => unary(flags, libm::exp), folds if is_native(x);
    Exp2 => unary(flags, libm::exp2), folds if is_native(x);
    ExpM1 => unary(flags, libm::expm1), folds if is_native(x);
    Log => unary(flags, libm::log), folds if is_native(x) && !x.is_negative();
    Log2 => unary(flags, libm::log2), folds if is_native(x) && !x.is_negative();
    Log10 => unary(flags, libm::log10), folds if is_native(x) && !x.is_negative();
    Log1p => unary(flags, libm::log1p), folds if is_native(x) && !(Float::one(x.format()) + x).is_negative();
    Erf => unary(flags, libm::erf), folds if is_native(x);
    Erfc => unary(flags, libm::erfc), folds if is_native(x);
    Sin => unary(flags, libm::sin), folds if is_native(x);
    Cos => unary(flags, libm::cos), folds if is_native(x);
    Tan => unary(flags, libm::tan), folds if is_native(x);
    Asin => unary(flags, libm::asin), folds if is_native(x);
    Acos => unary(flags, libm::acos), folds if is_native(x);
    Atan => unary(flags, libm::atan), folds if is_native(x);
    Sinh => unary(flags, libm::sinh), folds if is_native(x);
    Cosh => unary(flags, libm::cosh), folds if is_native(x);
    Tanh => unary(flags, libm::tanh), folds if is_native(x);
    Asinh => unary(flags, libm::asinh), folds if is_native(x);
    Acosh => unary(flags, libm::acosh), folds if is_native(x);
    Atanh => unary(flags, libm::atanh), folds if is_native(x);
    Atan2 => binary(flags, libm::atan2), folds if is_native(x);
    PowF => binary(flags, libm::pow), folds if is_native(x);
}

unfolded_semantics! { flags;
    Rsqrt => unary(flags, |x| 1.0 / libm::sqrt(x));
    Cbrt => unary(flags, libm::cbrt);
    FPowI => move |base: Float, exponent: Int| flags.unary(|base| integer_power(base, &exponent))(base);
    Sincos => move |x: Float| (unary(flags, libm::sin)(x), unary(flags, libm::cos)(x));
}
