//! Cuts a gradient into a forward and a backward function.

use hashbrown::HashSet;
use plica_dialect::func::Func;
use plica_ir::{Builder, Diagnostic, InsertPoint, Ir, Mapping, Op, Type, Value};

use super::shape::{body_of, update_signature};

/// Moves what follows `cut`, the old return, into a function called `name`. The values that cross
/// the cut become further results of the one function and further arguments of the other.
/// `function` keeps its first `kept` arguments.
pub fn split(
    ir: &mut Ir,
    function: Func,
    cut: Op,
    kept: usize,
    name: &str,
) -> Result<Vec<Func>, Diagnostic> {
    let block = body_of(ir, function);
    let is_forward = |op: Op| block.ancestor_of(ir, op).is_some_and(|it| it.is_before(ir, cut));
    let early_user = |argument: Value| argument.users(ir).find(|&user| is_forward(user));
    if let Some(user) = block.arguments(ir).skip(kept).find_map(early_user) {
        let message = "chooses among buffer arguments, so the gradient cannot be split in two";
        return Err(user.error(ir, message));
    }
    let backward: Vec<Op> = std::iter::successors(cut.next(ir), |op| op.next(ir)).collect();
    let used = backward.iter().flat_map(|op| op.walk(ir)).flat_map(|op| op.operands(ir));
    let mut seen = HashSet::new();
    let crossing: Vec<Value> =
        used.filter(|&it| it.defining_op(ir).is_some_and(is_forward) && seen.insert(it)).collect();

    let taken: Vec<Value> = block.arguments(ir).chain(crossing.iter().copied()).collect();
    let types: Vec<Type> = taken.iter().map(|value| value.ty(ir)).collect();
    let b = &mut Builder::before(ir, *function);
    b.set_point(InsertPoint::After(*function));
    let (second, image) = Func::define(b, name, &types, &[]);
    let mut mapping: Mapping = taken.into_iter().zip(image.arguments(b)).collect();
    for &op in &backward {
        b.at_end(image).clone_op(op, &mut mapping);
    }
    backward.into_iter().rev().for_each(|op| op.erase(ir));
    crossing.into_iter().for_each(|value| cut.push_operand(ir, value));
    block.retain_arguments(ir, |index| index < kept);
    update_signature(ir, function);
    update_signature(ir, second);
    Ok(vec![function, second])
}
