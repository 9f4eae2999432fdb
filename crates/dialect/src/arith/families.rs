//! What the ops of arithmetic have in common.

use plica_ir::constraint::{AnyFloat, I1, IntOrIndex, Like, SignlessInt};
use plica_ir::{Context, Diagnostic, Ir, Op, OpTrait, TraitCheck, Type, family};

pub type IntLike = Like<IntOrIndex>;
pub type FixedIntLike = Like<SignlessInt>;
pub type FloatLike = Like<AnyFloat>;
pub type BoolLike = Like<I1>;

/// The type with the shape of `ty` and elements of `i1`.
pub fn bools_like(cx: &Context, ty: Type) -> Option<Type> {
    Some(ty.with_element(cx, Type::I1))
}

#[family(format = "$lhs `,` $rhs attr-dict `:` type($result)")]
#[traits(NoEffects, Elementwise, SameOperandsAndResultType)]
struct IntBinary {
    lhs: Operand<IntLike>,
    rhs: Operand<IntLike>,
    result: Result<IntLike>,
}

#[family(family = IntBinary, format = "$lhs `,` $rhs (`overflow` `` $overflow^)? attr-dict `:` type($result)")]
#[traits(Speculatable)]
struct Wrapping {
    /// The ways in which the result is promised not to wrap.
    #[name("overflowFlags")]
    #[default]
    overflow: Attr<Overflow>,
}

#[family(family = IntBinary, format = "$lhs `,` $rhs (`exact` $is_exact^)? attr-dict `:` type($result)")]
struct MaybeExact {
    /// Promises that nothing is rounded away. If something is, the result is poison.
    #[name("isExact")]
    is_exact: Flag,
}

#[family(format = "$operand (`fastmath` `` $fastmath^)? attr-dict `:` type($result)")]
#[traits(Pure, Elementwise, SameOperandsAndResultType)]
struct FloatUnary {
    operand: Operand<FloatLike>,
    /// The liberties that may be taken.
    #[default]
    fastmath: Attr<FastMath>,
    result: Result<FloatLike>,
}

#[family(format = "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)")]
#[traits(Pure, Elementwise, SameOperandsAndResultType)]
struct FloatBinary {
    lhs: Operand<FloatLike>,
    rhs: Operand<FloatLike>,
    /// The liberties that may be taken.
    #[default]
    fastmath: Attr<FastMath>,
    result: Result<FloatLike>,
}

/// Its members declare an `input` and a `result`.
#[family(format = "$input attr-dict `:` type($input) `to` type($result)")]
#[traits(Pure, Elementwise, KeepsShape)]
struct Cast;

/// The result is the same kind of container as the first operand, with the very same sizes.
pub struct KeepsShape;

impl OpTrait for KeepsShape {
    const IS_ABOUT_TYPES: bool = true;
    const VERIFY: Option<TraitCheck> = Some(keeps_shape);
}

fn keeps_shape(op: Op, ir: &Ir) -> Result<(), Diagnostic> {
    let (from, to) = (op.operand(ir, 0).ty(ir), op.result(ir, 0).ty(ir));
    let is_kept = match (from.as_memref(ir), to.as_memref(ir)) {
        (Some(_), Some(_)) => from.compatible_shape(ir, to),
        (None, None) => from.shape(ir) == to.shape(ir),
        _ => false,
    };
    op.require(ir, is_kept, "must keep the shape of its operand")?;
    let encoding = |ty: Type| ty.as_tensor(ir)?.encoding;
    op.require(ir, encoding(from) == encoding(to), "must keep the encoding of its operand")
}

/// The widths of the elements that a cast takes and gives.
pub fn cast_widths(ir: &Ir, op: Op) -> (u32, u32) {
    let width = |ty: Type| ty.element(ir).bit_width().unwrap_or(0);
    (width(op.operand(ir, 0).ty(ir)), width(op.result(ir, 0).ty(ir)))
}

/// The elements of the result have more bits than those of the first operand.
pub struct Widens;

impl OpTrait for Widens {
    const IS_ABOUT_TYPES: bool = true;
    const VERIFY: Option<TraitCheck> = Some(|op, ir| {
        let (from, to) = cast_widths(ir, op);
        op.require(ir, from < to, "must give a wider type than it takes")
    });
}

/// The elements of the result have fewer bits than those of the first operand.
pub struct Narrows;

impl OpTrait for Narrows {
    const IS_ABOUT_TYPES: bool = true;
    const VERIFY: Option<TraitCheck> = Some(|op, ir| {
        let (from, to) = cast_widths(ir, op);
        op.require(ir, from > to, "must give a narrower type than it takes")
    });
}
