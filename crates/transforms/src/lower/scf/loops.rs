//! The sequential loops.

use plica_dialect::arith::{AddI, CmpI, CmpIPredicate, Select, SubI};
use plica_dialect::cf::{Br, CondBr};
use plica_dialect::scf::{For, While};
use plica_ir::number::Int;
use plica_ir::{Block, Builder, InsertPoint, Ir, NamedAttr, Op, Value};
use plica_rewrite::conversion::{Converted, Converter};

use super::gap::Gap;
use crate::lower::terminator;

/// The body's block keeps its arguments and becomes the header, which tests the counter.
pub fn lower_for(op: For, c: &mut Converter) -> Converted {
    let gap = Gap::open(c, *op)?;
    let (region, counter, carried) = (op.body(c), op.counter(c), op.carried(c).to_vec());
    let header = gap.fill(c, region);
    let (first, exit) = (header.first_op(c), terminator(c, header));
    let body = header.split_before(c, first.unwrap_or(exit));

    let next = step(&mut c.at(InsertPoint::Before(exit)), op, counter);
    close_loop(c, *op, exit, Some(next), header);

    let enter = Br::state(c, [op.lower(c)].into_iter().chain(op.inits(c)), header);
    c.at_end(gap.before).create(enter);

    let less = if op.is_unsigned(c) { CmpIPredicate::Ult } else { CmpIPredicate::Slt };
    let (upper, b) = (op.upper(c), &mut c.at_end(header));
    let goes_on = CmpI::create(b, less, counter, upper).result(b);
    CondBr::create(b, goes_on, [], [], body, gap.after);
    c.replace(op, carried);
    Ok(())
}

/// The next value of the counter. A last step that might wrap around stops at the upper bound.
fn step(b: &mut Builder, op: For, counter: Value) -> Value {
    let (upper, step) = (op.upper(b), op.step(b));
    let next = AddI::create(b, counter, step).result(b);
    if !might_wrap(b, op) {
        return next;
    }
    let remaining = SubI::create(b, upper, counter).result(b);
    let is_last = CmpI::create(b, CmpIPredicate::Ule, remaining, step).result(b);
    Select::create(b, is_last, upper, next).result(b)
}

/// A counter of 32 bits or more is taken to stay clear of its limit, unless constants say otherwise.
fn might_wrap(ir: &Ir, op: For) -> bool {
    let [upper, step] = [op.upper(ir), op.step(ir)].map(|value| value.constant::<Int>(ir));
    match (upper, step) {
        (_, Some(step)) if step.is_one() => false,
        (Some(upper), Some(step)) => {
            let overshoot = &step - &Int::one(step.width());
            match op.is_unsigned(ir) {
                true => upper.add_overflows_unsigned(&overshoot),
                false => upper.add_overflows_signed(&overshoot),
            }
        }
        // A step this long wraps even from a small counter.
        (None, Some(step)) if step.is_negative() || step.add_overflows_signed(&step) => true,
        _ => op.step(ir).ty(ir).int_width().is_some_and(|width| width < 32),
    }
}

pub fn lower_while(op: While, c: &mut Converter) -> Converted {
    let gap = Gap::open(c, *op)?;
    let (test, before, after) = (op.test(c), op.before(c), op.after(c));
    let header = gap.fill(c, before);
    let enter = Br::state(c, op.inits(c), header);
    c.at_end(gap.before).create(enter);

    let body = match only_forwards(c, op) {
        true => header,
        false => {
            let body = gap.fill(c, after);
            let exit = terminator(c, body);
            close_loop(c, *op, exit, None, header);
            body
        }
    };
    let passed = test.values(c).to_vec();
    let branch = CondBr::state(c, test.condition(c), passed.iter().copied(), [], body, gap.after);
    Builder::before(c, *test).replace_with(test, branch);
    c.replace(op, passed);
    Ok(())
}

/// Whether the second region does nothing but yield its arguments, so that the first can loop to
/// itself.
fn only_forwards(ir: &Ir, op: While) -> bool {
    op.after(ir).entry(ir).is_some_and(|block| {
        let exit = terminator(ir, block);
        block.first_op(ir) == Some(exit) && exit.operands(ir).eq(block.arguments(ir))
    })
}

/// Replaces the `exit` of the loop `op` by a branch back, which is where LLVM looks for hints.
fn close_loop(ir: &mut Ir, op: Op, exit: Op, counter: Option<Value>, header: Block) {
    let back =
        Br::state(ir, counter.into_iter().chain(exit.operands(ir)), header).at(op.location(ir));
    let back = Builder::before(ir, exit).replace_with(exit, back);
    let is_hint = |attr: &&NamedAttr| attr.name_bytes(ir).starts_with(b"llvm.loop");
    let hints: Vec<NamedAttr> = op.discardable_attrs(ir).iter().filter(is_hint).copied().collect();
    if !hints.is_empty() {
        back.set_discardable_attrs(ir, &hints);
    }
}
