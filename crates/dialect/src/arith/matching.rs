//! The vocabulary of identities and patterns.

use plica_ir::number::{Float, Int};
use plica_ir::{Attribute, Builder, FoldContext, Ir, Op, OpState, OpType, Splat, Value};

/// Implements `Fold` for ops from their identities, which are tried in order.
///
/// `AddI(x, y) in cx { (is(cx, y, Int::is_zero)) => x; }` names the operands and the context, and
/// gives a condition, as for an `if`, with the value or the constant that the result then equals.
/// `op @ AddI(x, y)` names the op too.
macro_rules! identities {
    ($($first:ident $(@ $second:ident)? ($($operand:pat),*) in $cx:ident { $(($($condition:tt)*) => $result:expr;)* })*) => {$(
        impl plica_ir::Fold for identities!(@kind $first $($second)?) {
            fn fold(self, $cx: &plica_ir::FoldContext) -> Option<plica_ir::Folded> {
                identities!(@name self, $first $($second)?);
                let [$($operand),*] = $crate::arith::matching::operands($cx, self.into());
                $(if $($condition)* {
                    return plica_ir::Folded::results([$result]);
                })*
                None
            }
        }
    )*};
    (@kind $kind:ident) => { $kind };
    (@kind $op:ident $kind:ident) => { $kind };
    (@name $this:expr, $kind:ident) => {};
    (@name $this:expr, $op:ident $kind:ident) => { let $op = $this; };
}
pub(crate) use identities;

/// The first `N` operands of `op`.
#[inline(always)]
pub fn operands<const N: usize>(ir: &Ir, op: Op) -> [Value; N] {
    op.first_operands(ir)
}

/// The `T` that defines `value`, with its operands. One that uses its own result, as it may in a
/// graph region or a dead block, is no match: looking through it would never end.
#[inline(always)]
pub fn source<T: OpType, const N: usize>(ir: &Ir, value: Value) -> Option<(T, [Value; N])> {
    let op = value.defining_op(ir)?;
    let (typed, operands) = (op.cast(ir)?, operands(ir, op));
    (!operands.contains(&value)).then_some((typed, operands))
}

/// The operands of the binary `T` that defines `value`.
#[inline]
pub fn pair<T: OpType>(ir: &Ir, value: Value) -> Option<[Value; 2]> {
    source::<T, 2>(ir, value).map(|(_, operands)| operands)
}

/// The operand of the unary `T` that defines `value`.
#[inline]
pub fn single<T: OpType>(ir: &Ir, value: Value) -> Option<Value> {
    source::<T, 1>(ir, value).map(|(_, [operand])| operand)
}

/// The other operand, if a binary `T` that has the operand `one` defines `value`.
#[inline]
pub fn beside<T: OpType>(ir: &Ir, value: Value, one: Value) -> Option<Value> {
    let [a, b] = pair::<T>(ir, value)?;
    if b == one { Some(a) } else { (a == one).then_some(b) }
}

/// Whether `value` is an integer constant, or a splat of one, that passes `test`.
#[inline]
pub fn is(cx: &FoldContext, value: Value, test: impl FnOnce(&Int) -> bool) -> bool {
    cx.constant::<Splat<Int>>(value).is_some_and(|Splat(int)| test(&int))
}

/// Whether `value` is a float constant, or a splat of one, that passes `test`.
#[inline]
pub fn is_float(cx: &FoldContext, value: Value, test: impl FnOnce(Float) -> bool) -> bool {
    cx.constant::<Splat<Float>>(value).is_some_and(|Splat(float)| test(float))
}

/// The integer that `value` is, as a scalar or throughout a splat.
#[inline]
pub fn splat_int(ir: &Ir, value: Value) -> Option<Int> {
    value.constant::<Splat<Int>>(ir).map(|Splat(int)| int)
}

/// The constant that is `number` everywhere and has the type of `like`, if its shape is static.
pub fn filled(ir: &Ir, like: Value, number: i64) -> Option<Attribute> {
    let ty = like.ty(ir);
    ir.splat(ty, ir.int(ty.element(ir), number))
}

/// Replaces `op` by the op that `state` describes, as a pattern's last step.
pub fn replace(
    b: &mut Builder,
    op: impl Into<Op>,
    state: impl FnOnce(&Ir) -> OpState,
) -> Option<()> {
    let state = state(b);
    b.replace_with(op, state);
    Some(())
}
