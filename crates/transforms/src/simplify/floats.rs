//! The algebra of real numbers, as far as fastmath flags let floats follow it.

use plica_dialect::arith::{AddF, DivF, FastMath, MulF, SubF};
use plica_ir::number::Float;
use plica_ir::{Builder, Ir, Op, Value};

fn flags(ir: &Ir, op: Op) -> FastMath {
    op.attr_as(ir, "fastmath").unwrap_or(FastMath::NONE)
}

/// A simpler value for the result of an addition, subtraction, product or quotient of scalars.
pub fn simplify(b: &mut Builder, op: Op) -> Option<Value> {
    let (own, x, y) = (flags(b, op), op.operand(b, 0), op.operand(b, 1));
    let ty = x.ty(b);
    let format =
        ty.float_format().filter(|_| own != FastMath::NONE && ty.bit_width() >= Some(16))?;
    let (is_add, is_sub, is_mul) = (op.is::<AddF>(b), op.is::<SubF>(b), op.is::<MulF>(b));
    let (constant, one) = (y.constant::<Float>(b), Float::one(format));
    let is_zero = constant.is_some_and(Float::is_zero);
    let (no_nan, no_signed_zero) = (own.contains(FastMath::NNAN), own.contains(FastMath::NSZ));
    if is_zero && no_signed_zero && (is_add || is_sub) {
        return Some(x);
    }
    if no_nan && (is_sub && x == y || is_mul && is_zero && no_signed_zero) {
        return Some(b.constant(Float::zero(format), ty));
    }
    if op.is::<DivF>(b) {
        if no_nan && x == y {
            return Some(b.constant(one, ty));
        }
        let inverse =
            Some(one / constant?).filter(|it| it.is_normal() && own.contains(FastMath::ARCP))?;
        let inverse = b.constant(inverse, ty);
        let product = MulF::create(b, x, inverse);
        product.set_fastmath(b, own);
        return Some(product.result(b));
    }

    // Regrouping needs the consent of both ops.
    let inner = x.defining_op(b).filter(|&it| it != op)?;
    let shared = own & flags(b, inner);
    shared.contains(FastMath::REASSOC | FastMath::NSZ).then_some(())?;
    if is_sub && inner.is::<AddF>(b) {
        return inner.operands(b).position(|it| it == y).map(|side| inner.operand(b, 1 - side));
    }
    if is_add && inner.is::<SubF>(b) && inner.operand(b, 1) == y {
        return Some(inner.operand(b, 0));
    }
    (!is_sub && inner.kind(b) == op.kind(b)).then_some(())?;
    let (first, second) = (inner.operand(b, 1).constant::<Float>(b)?, constant?);
    let merged =
        Some(if is_add { first + second } else { first * second }).filter(|it| it.is_normal())?;
    let (base, merged) = (inner.operand(b, 0), b.constant(merged, ty));
    let state = if is_add { AddF::state(b, base, merged) } else { MulF::state(b, base, merged) };
    let state = state.with_attr(b, "fastmath", shared);
    Some(b.create(state).result(b, 0))
}
