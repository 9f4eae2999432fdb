//! Patterns that make one `scf.if` of two.

use hashbrown::HashMap;
use plica_ir::{Block, Builder, InsertPoint, Ir, Op, Type, Value};
use smallvec::SmallVec;

use super::conditional::negated;
use super::{If, Yield};
use crate::arith::{Select, constant_int};
use crate::structured::{is_bare, terminator_of};

/// Joins an `if` to the one just before it, if their conditions are equal or opposite.
pub(super) fn merge_adjacent_ifs(op: If, b: &mut Builder) -> Option<()> {
    /// Each merge has the whole joined `if` looked at again, so a long run is joined in one go.
    const LONG_RUN: usize = 64;
    let first = op.previous(b)?.cast::<If>(b)?;
    let with_branches = |op: If| Some((op, branches_under(b, first.condition(b), op)?));
    let second = with_branches(op)?;
    let is_long = first.condition(b).uses(b).nth(LONG_RUN).is_some();
    let next = |&(op, _): &(If, _)| with_branches(op.next(b).filter(|_| is_long)?.cast(b)?);
    let run: SmallVec<[_; 1]> = std::iter::successors(Some(second), next).collect();
    join(b, first, &run);
    Some(())
}

/// What runs if a condition holds, and what runs if it does not.
type Branches = [Option<Block>; 2];

/// The branches of `op`, if it tests `condition` or its opposite.
fn branches_under(ir: &Ir, condition: Value, op: If) -> Option<Branches> {
    let (own, yes, no) = (op.condition(ir), Some(op.then_block(ir)), op.else_block(ir));
    if negated(ir, own) == Some(condition) || negated(ir, condition) == Some(own) {
        return Some([no, yes]);
    }
    (own == condition).then_some([yes, no])
}

/// Has `first` do what the ops of `run` do after it, and give their results after its own.
fn join(b: &mut Builder, first: If, run: &[(If, Branches)]) {
    for (side, region) in [first.then_region(b), first.else_region(b)].into_iter().enumerate() {
        let own = region.entry(b).into_iter().flat_map(|it| terminator_of(b, it).operands(b));
        let mut yielded: Vec<Value> = own.collect();
        // Within one side, each result of an earlier op is what that op yielded.
        let mut known: HashMap<_, _> = first.outputs(b).zip(yielded.iter().copied()).collect();
        for &(op, branches) in run {
            let Some(block) = branches[side] else { continue };
            substitute(b, block, &known);
            let values = terminator_of(b, block).operands(b).to_vec();
            known.extend(op.outputs(b).zip(values.iter().copied()));
            yielded.extend(values);
            match region.entry(b).map(|own| InsertPoint::Before(terminator_of(b, own))) {
                Some(end) => _ = b.inline_block(block, end, []),
                None => block.move_to(b, region, None),
            }
        }
        if let Some(block) = region.entry(b) {
            terminator_of(b, block).set_operands(b, yielded);
        }
    }
    let types: Vec<Type> = run.iter().flat_map(|(op, _)| op.outputs(b).types()).collect();
    let mut start = first.outputs(b).len();
    first.add_results(b, &types);
    for &(op, _) in run {
        let (location, end) = (op.location(b), start + op.outputs(b).len());
        first.set_location(b, location);
        b.replace(op, first.outputs(b).slice(start..end).to_vec());
        start = end;
    }
}

fn substitute(ir: &mut Ir, block: Block, known: &HashMap<Value, Value>) {
    if known.is_empty() {
        return;
    }
    for op in block.ops(ir).flat_map(|op| op.walk(ir)).collect::<Vec<_>>() {
        for index in 0..op.operands(ir).len() {
            if let Some(&value) = known.get(&op.operand(ir, index)) {
                op.set_operand(ir, index, value);
            }
        }
    }
}

/// Turns an `if` that holds nothing but another into one on both conditions.
pub(super) fn merge_nested_ifs(op: If, b: &mut Builder) -> Option<()> {
    let outer_block = op.then_block(b);
    let inner = outer_block
        .first_op(b)?
        .cast::<If>(b)
        .filter(|inner| inner.next(b) == outer_block.last_op(b))?;
    let does_nothing_else = |op: If| op.else_block(b).is_none_or(|block| is_bare(b, block));
    (does_nothing_else(op) && does_nothing_else(inner)).then_some(())?;

    // Failing either test must give the same result, unless a `select` on the first can supply it.
    let (mut alternatives, inner_alternatives) = (op.alternatives(b), inner.alternatives(b));
    let mut selected = SmallVec::<[usize; 4]>::new();
    for (index, (yes, no)) in alternatives.iter_mut().enumerate() {
        match inner.outputs(b).position(|result| result == *yes).map(|at| inner_alternatives[at]) {
            Some((inner_yes, inner_no)) => *yes = (inner_no == *no).then_some(inner_yes)?,
            None => selected.push(index),
        }
    }

    let (condition, inner_condition) = (op.condition(b), inner.condition(b));
    // Not an `andi`: the inner condition may be poison wherever the outer one guards it.
    let no = constant_int(b, Type::I1, 0);
    let both = Select::create(b, condition, inner_condition, no).result(b);
    for index in selected {
        let (yes, no) = alternatives[index];
        let chosen = Select::create(b, condition, yes, no).result(b);
        Op::result(*op, b, index).replace_uses(b, chosen);
    }
    op.set_condition(b, both);
    let terminator = terminator_of(b, outer_block).cast::<Yield>(b)?;
    b.inline_block(inner.then_block(b), InsertPoint::Before(*inner), []);
    terminator.set_values(b, alternatives.iter().map(|&(yes, _)| yes));
    b.erase(inner);
    Some(())
}
