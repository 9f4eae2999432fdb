//! Fold hooks, through the greedy rewriter and through the builder.

use plica_ir::Builder;

use crate::Program;
use crate::dialect::{Add, Min};

#[test]
fn adding_zero_gives_the_operand() {
    Program::of("%0 = t.const 0  %1 = t.add %x, %0  t.ret %1").folded().is("t.ret %x");
}

#[test]
fn a_commutative_op_folds_with_the_constant_first() {
    Program::of("%0 = t.const 0  %1 = t.add %0, %x  t.ret %1").folded().is("t.ret %x");
}

#[test]
fn a_minimum_drops_repeated_operands_in_place() {
    let program = Program::of("%0 = t.min %x, %y, %x, %z  t.ret %0");
    let before = program.ops("t.min");
    let program = program.folded();
    program.is("%0 = t.min %x, %y, %z  t.ret %0");
    assert_eq!(program.ops("t.min"), before);
}

#[test]
fn subtracting_a_summand_gives_the_other() {
    Program::of("%0 = t.add %x, %y  %1 = t.sub %0, %x  t.ret %1").folded().is("t.ret %y");
}

#[test]
fn each_result_gets_a_value_or_a_constant() {
    Program::of("%0 = t.const 1  %q, %r = t.divrem %x, %0  t.ret %q, %r")
        .folded()
        .is("%0 = t.const 0  t.ret %x, %0");
}

#[test]
fn the_builder_creates_only_what_does_not_fold() {
    let mut program = Program::of("t.ret %x, %y");
    let ret = program.ops("t.ret")[0];
    let b = &mut Builder::before(&mut program.ir, ret);
    let (x, y) = (ret.operand(b, 0), ret.operand(b, 1));
    let [zero, two] = [0, 2].map(|value| b.constant(value, plica_ir::Type::I32));
    let states = [Add::state(b, zero, x), Add::state(b, two, two), Min::state(b, [x, y, x])];
    let values = states.map(|state| b.create_or_fold(state)[0]);
    ret.set_operands(b, values);
    program
        .is("%0 = t.const 0  %2 = t.const 2  %4 = t.const 4  %m = t.min %x, %y  t.ret %x, %4, %m");
}

#[test]
fn a_faulty_fold_is_named() {
    let error =
        |mistake| Program::of(&format!("%0 = t.faulty {mistake:?} %x  t.ret %0")).error(|it| it);
    assert_eq!(error("count"), "'t.faulty' op has 1 results, but its fold hook gave 2");
    assert_eq!(
        error("type"),
        "'t.faulty' op has a result #0 of type i32, but its fold hook gave i64"
    );
    assert!(error("constant").starts_with("'t.faulty' op folds to \"one\" of type i32, but no"));
    assert_eq!(error("flip"), "rewriting goes round in a circle, through 't.faulty/fold'");
}
