//! Taking an index apart into digits, and putting it together again.

use std::cmp::Reverse;

use plica_dialect::affine::{DelinearizeIndex, LinearizeIndex};
use plica_dialect::arith::{
    AddI, CmpIPredicate, DivSI, FloorDivSI, MulI, Overflow, RemSI, constant_index,
};
use plica_dialect::mixed::Mixed;
use plica_ir::interfaces::Loop;
use plica_ir::{Builder, Ir, Op, OpState, Value};
use plica_rewrite::conversion::{Converted, Converter};

use super::expr::{binary, compare, select, without_wrap};

fn exact_sum(ir: &Ir, lhs: Value, rhs: Value) -> OpState {
    without_wrap(ir, AddI::state(ir, lhs, rhs), Overflow::NSW)
}

fn exact_product(ir: &Ir, lhs: Value, rhs: Value) -> OpState {
    without_wrap(ir, MulI::state(ir, lhs, rhs), Overflow::NSW)
}

/// The weight of each digit but the last: the product of the radices after it.
fn weights(b: &mut Builder, radices: &[Option<Mixed>], are_positive: bool) -> Vec<Value> {
    let flags = if are_positive { Overflow::NSW | Overflow::NUW } else { Overflow::NSW };
    let times = |b: &mut Builder, lhs: Option<Value>, rhs| match lhs {
        Some(lhs) => b.create_or_fold(without_wrap(b, MulI::state(b, lhs, rhs), flags))[0],
        None => rhs,
    };
    let (mut known, mut unknown, mut weights) = (1_i64, None, Vec::new());
    for &radix in radices.iter().skip(1).rev().flatten() {
        match radix {
            Mixed::Static(radix) => known = known.wrapping_mul(radix),
            Mixed::Dynamic(radix) => unknown = Some(times(b, unknown, radix)),
        }
        weights.push(unknown.filter(|_| known == 1).unwrap_or_else(|| {
            let known = constant_index(b, known);
            times(b, unknown, known)
        }));
    }
    weights.reverse();
    weights
}

pub fn lower_delinearize(op: DelinearizeIndex, c: &mut Converter) -> Converted {
    let (index, radices) = (op.index(c), op.radices(c));
    let weights = weights(c, &radices, true);
    let mut digits = vec![index];
    if let Some(&highest) = weights.first() {
        let zero = constant_index(c, 0);
        digits[0] = binary(c, FloorDivSI::state, index, highest);
        for (position, &weight) in weights.iter().enumerate() {
            let remainder = binary(c, RemSI::state, index, weight);
            let is_negative = compare(c, CmpIPredicate::Slt, remainder, zero);
            let raised = binary(c, exact_sum, remainder, weight);
            let rest = select(c, is_negative, raised, remainder);
            let next = weights.get(position + 1);
            digits.push(next.map_or(rest, |&next| binary(c, DivSI::state, rest, next)));
        }
    }
    digits.truncate(radices.len());
    c.replace(op, digits);
    Ok(())
}

pub fn lower_linearize(op: LinearizeIndex, c: &mut Converter) -> Converted {
    let (digits, radices, is_disjoint) = (op.digits(c).to_vec(), op.radices(c), op.disjoint(c).0);
    let weights = weights(c, &radices, is_disjoint);
    let mut terms = Vec::new();
    for (position, &digit) in digits.iter().enumerate() {
        let term = weights.get(position).map_or(digit, |&it| binary(c, exact_product, digit, it));
        terms.push((term, loops_without(c, *op, digit)));
    }
    // The partial sums of the terms that change least can then be moved out of loops.
    terms.sort_by_key(|&(_, loops)| Reverse(loops));
    let sum = terms.into_iter().map(|(term, _)| term).reduce(|l, r| binary(c, exact_sum, l, r));
    let sum = sum.unwrap_or_else(|| constant_index(c, 0));
    c.replace(op, [sum]);
    Ok(())
}

/// How many of the loops around `op` do not hold the definition of `value`.
fn loops_without(ir: &Ir, op: Op, value: Value) -> usize {
    let home = value.block(ir).map(|block| block.parent(ir));
    let between = op.ancestors(ir).take_while(|&holder| Some(holder) != home);
    between.filter(|holder| holder.interface::<dyn Loop>(ir).is_some()).count()
}
