//! The derivatives of the functions of floats.

use std::f64::consts::{FRAC_2_SQRT_PI, LN_2, LN_10};

use super::*;
use crate::arith::SIToFP;
use crate::arith::term::{Term, derivatives};

derivatives! {
    AbsF(x) -> y: d { x => (d * sign(x)).unless(x.is_zero()) }
    CopySign(x, other) -> y: d { x => d * sign(x) * sign(other) }
    ClampF(x, low, high) -> y: d {
        x => d.when(x.equals(y)),
        low => d.when(low.equals(y)).unless(x.equals(y)),
        high => d.unless(low.equals(y)).unless(x.equals(y)),
    }
    Fma(p, q, r) -> y: d { p => d * q, q => d * p, r => d }

    Sqrt(x) -> y: d { x => d * 0.5 / y }
    Rsqrt(x) -> y: d { x => d * -0.5 * y / x }
    Cbrt(x) -> y: d { x => d / (y * y * 3.0) }
    PowF(x, n) -> y: d {
        x => d * power_slope(x, n),
        n => d * (y * x.unary::<Log>()).unless(x.is_zero()),
    }
    FPowI(x, n) -> y: d { x => d * power_slope(x, n.op::<SIToFP>(&[], x.ty())) }

    Exp(x) -> y: d { x => d * y }
    Exp2(x) -> y: d { x => d * y * LN_2 }
    ExpM1(x) -> y: d { x => d * x.unary::<Exp>() }
    Log(x) -> y: d { x => d / x }
    Log2(x) -> y: d { x => d / (x * LN_2) }
    Log10(x) -> y: d { x => d / (x * LN_10) }
    Log1p(x) -> y: d { x => d / (x + 1.0) }
    Erf(x) -> y: d { x => d * (-x * x).unary::<Exp>() * FRAC_2_SQRT_PI }
    Erfc(x) -> y: d { x => d * (-x * x).unary::<Exp>() * -FRAC_2_SQRT_PI }

    Sin(x) -> y: d { x => d * x.unary::<Cos>() }
    Cos(x) -> y: d { x => -(d * x.unary::<Sin>()) }
    Sincos(x) -> sin: d_sin, cos: d_cos { x => d_sin * cos - d_cos * sin }
    Tan(x) -> y: d { x => d * (y * y + 1.0) }
    Asin(x) -> y: d { x => d / one_minus_square(x).unary::<Sqrt>() }
    Acos(x) -> y: d { x => -d / one_minus_square(x).unary::<Sqrt>() }
    Atan(x) -> y: d { x => d / (x * x + 1.0) }
    Atan2(p, q) -> y: d { p => d * q / (p * p + q * q), q => -d * p / (p * p + q * q) }

    Sinh(x) -> y: d { x => d * x.unary::<Cosh>() }
    Cosh(x) -> y: d { x => d * x.unary::<Sinh>() }
    Tanh(x) -> y: d { x => d * one_minus_square(y) }
    Asinh(x) -> y: d { x => d / (x * x + 1.0).unary::<Sqrt>() }
    Acosh(x) -> y: d { x => d / (-one_minus_square(x)).unary::<Sqrt>() }
    Atanh(x) -> y: d { x => d / one_minus_square(x) }

    Ceil(x) -> y: d {}
    Floor(x) -> y: d {}
    Round(x) -> y: d {}
    RoundEven(x) -> y: d {}
    Trunc(x) -> y: d {}
    IsFinite(x) -> y: d {}
    IsInf(x) -> y: d {}
    IsNaN(x) -> y: d {}
    IsNormal(x) -> y: d {}
}

fn sign<'a, 'b>(x: Term<'a, 'b>) -> Term<'a, 'b> {
    x.number(1.0).binary::<CopySign>(x)
}

/// The product keeps its precision near 1, where `1 - x * x` does not.
fn one_minus_square<'a, 'b>(x: Term<'a, 'b>) -> Term<'a, 'b> {
    (1.0 - x) * (1.0 + x)
}

/// The slope of `x` to the power `n`, which for `n = 0` is zero even at `x = 0`.
fn power_slope<'a, 'b>(x: Term<'a, 'b>, n: Term<'a, 'b>) -> Term<'a, 'b> {
    (n * x.binary::<PowF>(n - 1.0)).unless(n.is_zero())
}
