//! The expressions of tensor compilers that take a few stock ops. Their operands are scalars.

use plica_ir::number::Float;
use plica_ir::{Builder, Value};

use crate::arith::{AddF, DivF, FloorDivSI, MulF, MulI, NegF, SubI, XOrI, constant_int};
use crate::math::Exp;

/// The remainder of a division that rounds down, which has the sign of `divisor`.
pub fn modulo(b: &mut Builder, dividend: Value, divisor: Value) -> Value {
    let quotient = FloorDivSI::create(b, dividend, divisor).result(b);
    let whole = MulI::create(b, quotient, divisor).result(b);
    SubI::create(b, dividend, whole).result(b)
}

/// The opposite of an `i1`.
pub fn not(b: &mut Builder, condition: Value) -> Value {
    let truth = constant_int(b, condition.ty(b), 1);
    XOrI::create(b, condition, truth).result(b)
}

/// `x * x`, for an integer or a float.
pub fn square(b: &mut Builder, x: Value) -> Value {
    match x.ty(b).is_float() {
        true => MulF::create(b, x, x).result(b),
        false => MulI::create(b, x, x).result(b),
    }
}

/// `1 / (1 + exp(-x))`.
///
/// # Panics
/// Unless `x` is a float.
#[track_caller]
pub fn sigmoid(b: &mut Builder, x: Value) -> Value {
    let ty = x.ty(b);
    let one = b.constant(Float::one(ty.float_format().expect("a sigmoid takes a float")), ty);
    let negated = NegF::create(b, x).result(b);
    let power = Exp::create(b, negated).result(b);
    let sum = AddF::create(b, one, power).result(b);
    DivF::create(b, one, sum).result(b)
}
