//! The `rules!` macro.

use plica_ir::Type;
use plica_rewrite::rules;

use crate::Program;
use crate::dialect::{Add, Const, DivRem, Min, Mul, Neg, Sub};

rules! {
    factor: Add(Mul(x, y), Mul(x, z)) => Mul(x, Add(y, z));
    cancel: Sub(x, x) => constant(0);
    join: Add(Add(x, a: i32), b: i32) => Add(x, constant(a.checked_add(b)?, Type::I32));
    negative: Min(c: i32, ..) if c == i32::MIN => Const(c);
    shared: Sub(inner @ _(x, _), x) if inner.name(ir) == "t.min" => Neg(inner);
    keep_value: Sub(k @ c: i32, x) if let Some(0) = c.checked_rem(2) => Add(Neg(x), k);
    twice: op @ _(x, x) if op.is::<Min>(ir) => x;
    swap: DivRem(Neg(x), Neg(y)) => DivRem(x, y);
}

#[test]
fn a_repeated_variable_matches_in_any_commutative_order() {
    for (first, second) in [("%x, %y", "%x, %z"), ("%y, %x", "%x, %z"), ("%y, %x", "%z, %x")] {
        Program::of(&format!(
            "%0 = t.mul {first}  %1 = t.mul {second}  %2 = t.add %0, %1  t.ret %2"
        ))
        .rewritten(|set| set.with("factor", factor))
        .is("%0 = t.add %y, %z  %1 = t.mul %x, %0  t.ret %1");
    }
}

#[test]
fn a_repeated_variable_needs_the_same_value() {
    let body = "%0 = t.mul %x, %x  %1 = t.mul %y, %z  %2 = t.add %0, %1  t.ret %2";
    Program::of(body).rewritten(|set| set.with("factor", factor)).is(body);
    Program::of("%0 = t.sub %x, %x  %1 = t.sub %x, %y  t.ret %0, %1")
        .rewritten(|set| set.with("cancel", cancel))
        .is("%0 = t.const 0  %1 = t.sub %x, %y  t.ret %0, %1");
}

#[test]
fn a_question_mark_in_the_replacement_is_no_match() {
    let body = |a| {
        format!("%a = t.const {a}  %b = t.const 2  %0 = t.add %x, %a  %1 = t.add %0, %b  t.ret %1")
    };
    let joined = |a| Program::of(&body(a)).rewritten(|set| set.with("join", join));
    joined(5).is("%7 = t.const 7  %0 = t.add %x, %7  t.ret %0");
    joined(i32::MAX).is(&body(i32::MAX));
}

#[test]
fn an_open_list_takes_more_operands() {
    Program::of("%c = t.const -2147483648  %0 = t.min %c, %x, %y  %1 = t.min %x, %c  t.ret %0, %1")
        .rewritten(|set| set.with("negative", negative))
        .is("%c = t.const -2147483648  %1 = t.min %x, %c  t.ret %c, %1");
}

#[test]
fn a_wildcard_op_can_be_named_and_tested() {
    Program::of(
        "%m = t.min %x, %y  %s = t.sub %x, %y  %0 = t.sub %m, %x  %1 = t.sub %s, %x  t.ret %0, %1",
    )
    .rewritten(|set| set.with("shared", shared))
    .is("%m = t.min %x, %y  %s = t.sub %x, %y  %0 = t.neg %m  %1 = t.sub %s, %x  t.ret %0, %1");
}

#[test]
fn a_wildcard_op_can_be_the_root() {
    let mut program = Program::of("%0 = t.min %x, %x  %1 = t.sub %x, %x  t.ret %0, %1");
    let options = plica_rewrite::GreedyOptions { fold: false, ..Default::default() };
    program.try_with(options, |set| set.with("twice", twice)).unwrap();
    program.is("%1 = t.sub %x, %x  t.ret %x, %1");
}

#[test]
fn a_constant_can_be_bound_with_its_value() {
    Program::of("%c = t.const 4  %0 = t.sub %c, %x  t.ret %0")
        .rewritten(|set| set.with("keep_value", keep_value))
        .is("%c = t.const 4  %0 = t.neg %x  %1 = t.add %0, %c  t.ret %1");
}

#[test]
fn a_new_root_replaces_every_result() {
    Program::of("%0 = t.neg %x  %1 = t.neg %y  %q, %r = t.divrem %0, %1  t.ret %r, %q")
        .rewritten(|set| set.with("swap", swap))
        .is("%q, %r = t.divrem %x, %y  t.ret %r, %q");
}
