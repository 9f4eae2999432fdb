//! What the functions that [`rules!`](crate::rules!) writes call to take ops apart.

use plica_ir::{Commutative, Ir, Op, Value};

/// The ways in which the operands of `op` fill `N` places: none, one, or for a commutative pair
/// both. With `is_open` there may be more operands.
#[inline(always)]
pub fn operand_orders<const N: usize>(
    ir: &Ir,
    op: Op,
    is_open: bool,
) -> impl Iterator<Item = [Value; N]> {
    let count = op.operands(ir).len();
    let first = (count == N || is_open && count > N).then(|| op.first_operands::<N>(ir));
    let commutes = N > 0 && count == 2 && op.has_trait::<Commutative>(ir);
    let mut orders = [first, first.filter(|_| commutes)];
    match &mut orders[1] {
        Some(values) if N == 1 => values[0] = op.operand(ir, 1),
        Some(values) => values.reverse(),
        None => {}
    }
    std::iter::from_fn(move || orders[0].take().or_else(|| orders[1].take()))
}

/// The op whose only result is `value`.
#[inline]
pub fn sole_source(ir: &Ir, value: Value) -> Option<Op> {
    value.defining_op(ir).filter(|op| op.results(ir).len() == 1)
}
