//! Patterns that make one `scf.if` of two.

use plica_ir::{Block, Builder, InsertPoint, Op, Region, Type, Value};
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
    join(first, op, b)?;
    if first.condition(b).uses(b).nth(LONG_RUN).is_some() {
        while let Some(next) = first.next(b).and_then(|it| it.cast::<If>(b))
            && next.outputs(b).is_empty()
            && join(first, next, b).is_some()
        {}
    }
    Some(())
}

fn join(first: If, op: If, b: &mut Builder) -> Option<()> {
    let (condition, own) = (first.condition(b), op.condition(b));
    let mut branches = [Some(op.then_block(b)), op.else_block(b)];
    if negated(b, own) == Some(condition) || negated(b, condition) == Some(own) {
        branches.reverse();
    } else if own != condition {
        return None;
    }

    // In each branch of the second op, it is known what the first one yielded.
    for (result, (yes, no)) in first.outputs(b).to_vec().into_iter().zip(first.alternatives(b)) {
        for (block, known) in branches.into_iter().zip([yes, no]) {
            result.replace_uses_if(b, known, |ir, usage| {
                block.is_some_and(|block| block.ancestor_of(ir, usage.op).is_some())
            });
        }
    }
    let (count, types) =
        (first.outputs(b).len(), op.outputs(b).types().collect::<SmallVec<[Type; 4]>>());
    first.add_results(b, &types);
    for (block, region) in branches.into_iter().zip([first.then_region(b), first.else_region(b)]) {
        block.into_iter().for_each(|block| append(b, block, region));
    }
    let location = op.location(b);
    first.set_location(b, location);
    b.replace(op, first.outputs(b).skip(count).collect::<SmallVec<[Value; 4]>>());
    Some(())
}

/// Runs `block` after what `region` has, and yields the values of both.
fn append(b: &mut Builder, block: Block, region: Region) {
    let Some(terminator) = region.entry(b).map(|own| terminator_of(b, own)) else {
        return block.move_to(b, region, None);
    };
    let (yielded, end) =
        (b.inline_block(block, InsertPoint::Before(terminator), []), terminator.operands(b).len());
    terminator.splice_operands(b, end..end, yielded);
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
