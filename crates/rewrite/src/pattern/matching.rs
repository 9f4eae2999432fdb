//! What the functions that [`rules!`](crate::rules!) writes call to take ops apart.

use plica_ir::{Commutative, Ir, Op, Value};

/// The ways in which the operands of `op` fill `N` places: none, one, or for a commutative pair
/// both. With `is_open` there may be more operands.
#[inline]
pub fn operand_orders<const N: usize>(
    ir: &Ir,
    op: Op,
    is_open: bool,
) -> impl Iterator<Item = [Value; N]> {
    let count = op.operands(ir).len();
    let fits = count == N || is_open && count > N;
    let commutes = N > 0 && count == 2 && op.has_trait::<Commutative>(ir);
    let orders = if fits { 1 + usize::from(commutes) } else { 0 };
    (0..orders).map(move |order| {
        let mut values = op.first_operands(ir);
        if order == 1 && N == 1 {
            values[0] = op.operand(ir, 1);
        } else if order == 1 {
            values.reverse();
        }
        values
    })
}

/// The op whose only result is `value`.
#[inline]
pub fn sole_source(ir: &Ir, value: Value) -> Option<Op> {
    value.defining_op(ir).filter(|op| op.results(ir).len() == 1)
}
