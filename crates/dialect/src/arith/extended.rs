//! Sums and products that also give what does not fit.

use plica_ir::number::Int;
use plica_ir::{
    Builder, Commutative, Elementwise, Fold, FoldContext, Folded, Ir, Op, OpState, Pure,
    Replacement, SameOperandsAndResultType, Value, family, op, semantics,
};

use super::families::{BoolLike, IntLike};
use super::matching::{filled, is, operands, splat_int};
use super::{AddI, CmpI, CmpIPredicate, ExtSI, MulI};

/// The wrapped sum, and whether the unsigned sum wrapped.
#[op("arith.addui_extended", format = "$lhs `,` $rhs attr-dict `:` type($sum) `,` type($overflow)")]
#[traits(Pure, Elementwise, Commutative)]
#[patterns(sum_alone)]
pub struct AddUIExtended {
    #[same_as(sum)]
    lhs: Operand<IntLike>,
    #[same_as(sum)]
    rhs: Operand<IntLike>,
    #[name("sum")]
    sum: Result<IntLike>,
    #[name("overflow")]
    overflow: Result<BoolLike>,
}

#[family(format = "$lhs `,` $rhs attr-dict `:` type($lhs)")]
#[traits(Pure, Elementwise, Commutative, SameOperandsAndResultType)]
#[patterns(low_half_alone)]
struct WideProduct {
    lhs: Operand<IntLike>,
    rhs: Operand<IntLike>,
    #[name("low")]
    low: Result<IntLike>,
    #[name("high")]
    high: Result<IntLike>,
}

/// Both halves of the signed product.
#[op("arith.mulsi_extended", family = WideProduct)]
#[patterns(signed_product_with_one)]
pub struct MulSIExtended;

/// Both halves of the unsigned product.
#[op("arith.mului_extended", family = WideProduct)]
pub struct MulUIExtended;

semantics! {
    AddUIExtended => |a: Int, b: Int| (&a + &b, a.add_overflows_unsigned(&b));
    MulSIExtended => |a: Int, b: Int| (&a * &b, a.mul_high_signed(&b));
    MulUIExtended => |a: Int, b: Int| (&a * &b, a.mul_high_unsigned(&b));
}

/// The first operand, with nothing carried, if the second passes `is_neutral`.
fn unchanged(cx: &FoldContext, op: Op, is_neutral: fn(&Int) -> bool) -> Option<Folded> {
    let [x, y] = operands(cx, op);
    let nothing = is(cx, y, is_neutral).then(|| filled(cx, op.result(cx, 1), 0))??;
    Folded::results([Replacement::from(x), nothing.into()])
}

fn times_zero(cx: &FoldContext, factor: Value) -> Option<Folded> {
    is(cx, factor, Int::is_zero).then(|| Folded::results([factor; 2]))?
}

impl Fold for AddUIExtended {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        unchanged(cx, *self, Int::is_zero)
    }
}

impl Fold for MulSIExtended {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        times_zero(cx, self.rhs(cx))
    }
}

impl Fold for MulUIExtended {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        times_zero(cx, self.rhs(cx)).or_else(|| unchanged(cx, *self, Int::is_one))
    }
}

/// Replaces an op whose second result is unused by the `plain` op that gives the first.
fn first_alone(op: Op, b: &mut Builder, plain: fn(&Ir, Value, Value) -> OpState) -> Option<()> {
    let [x, y] = (!op.result(b, 1).is_used(b)).then(|| operands(b, op))?;
    let (old, state) = (op.result(b, 0), plain(b, x, y));
    let new = b.create(state).result(b, 0);
    old.replace_uses(b, new);
    b.erase(op);
    Some(())
}

fn sum_alone(op: AddUIExtended, b: &mut Builder) -> Option<()> {
    first_alone(*op, b, AddI::state)
}

fn low_half_alone(op: Op, b: &mut Builder) -> Option<()> {
    first_alone(op, b, MulI::state)
}

/// The high half of `x * 1` is the sign of `x`. In `i1` there is no 1, and nothing extends to `index`.
fn signed_product_with_one(op: MulSIExtended, b: &mut Builder) -> Option<()> {
    let (x, ty) = (op.lhs(b), op.lhs(b).ty(b));
    splat_int(b, op.rhs(b))
        .filter(|factor| factor.is_one() && ty.element(b).int_width() > Some(1))?;
    let zero = filled(b, x, 0).filter(|_| x.defining_op(b) != Some(*op))?;
    let zero = b.constant(zero, ty);
    let is_negative = CmpI::create(b, CmpIPredicate::Slt, x, zero).result(b);
    let high = ExtSI::create(b, is_negative, ty).result(b);
    b.replace(op, [x, high]);
    Some(())
}
