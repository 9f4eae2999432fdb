//! The folds that an op gets from its traits alone.

use super::{Edit, FoldContext, Folded};
use crate::{Attribute, Commutative, Idempotent, Involution, OpInfo, Value};

impl FoldContext<'_> {
    /// Calls `visit` with the constant, if any, that each operand is or is assumed to be.
    #[inline(always)]
    pub(crate) fn for_each_constant(&self, mut visit: impl FnMut(Option<Attribute>)) {
        let mut assumed = self.assumed.unwrap_or_default().iter();
        let (data, body) = self.ir.op_in_body(self.op);
        for operand in &body.operands[data.operands] {
            let constant = body.constant_value(operand.target);
            visit(assumed.next().copied().flatten().or(constant));
        }
    }
}

#[inline]
pub(super) fn fold(cx: &FoldContext, info: &OpInfo) -> Option<Folded> {
    let when =
        |has_trait: bool, fold: fn(&FoldContext) -> Option<Folded>| has_trait.then(|| fold(cx))?;
    when(info.has_trait::<Commutative>(), constants_last)
        .or_else(|| when(info.has_trait::<Idempotent>(), once_is_enough))
        .or_else(|| when(info.has_trait::<Involution>(), twice_is_nothing))
}

fn constants_last(cx: &FoldContext) -> Option<Folded> {
    let (mut was_constant, mut is_sorted) = (false, true);
    cx.for_each_constant(|constant| {
        is_sorted &= constant.is_some() || !was_constant;
        was_constant = constant.is_some();
    });
    if is_sorted {
        return None;
    }
    let is_constant = |value: &Value| cx.constant::<Attribute>(*value).is_some();
    let operands = cx.op.operands(cx);
    let others = operands.clone().filter(|value| !is_constant(value));
    Edit::new().operands(others.chain(operands.filter(is_constant))).done()
}

fn once_is_enough(cx: &FoldContext) -> Option<Folded> {
    match cx.op.operands(cx).to_vec()[..] {
        [only] if is_from_same_kind(cx, only) => Folded::value(only),
        [lhs, rhs] if lhs == rhs => Folded::value(lhs),
        _ => None,
    }
}

fn twice_is_nothing(cx: &FoldContext) -> Option<Folded> {
    let operand = cx.op.operands(cx).next().filter(|&operand| is_from_same_kind(cx, operand))?;
    Folded::value(operand.defining_op(cx)?.operand(cx, 0))
}

/// Whether `value` comes from an op like the one being folded, attributes included.
fn is_from_same_kind(cx: &FoldContext, value: Value) -> bool {
    let like = |other: &crate::Op| {
        other.kind(cx) == cx.op.kind(cx) && other.properties(cx) == cx.op.properties(cx)
    };
    value.defining_op(cx).filter(like).is_some()
}
