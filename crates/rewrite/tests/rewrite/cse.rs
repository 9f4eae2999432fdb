//! Common subexpression elimination.

use crate::Program;

fn cse(mut program: Program) -> Program {
    plica_rewrite::cse(&mut program.ir, program.module);
    program
}

#[test]
fn repeats_and_dead_ops_go() {
    cse(Program::of("%0 = t.add %x, %y  %1 = t.add %y, %x  %2 = t.neg %0  %3 = t.neg %1  %4 = t.neg %z  t.ret %2, %3"))
        .is("%0 = t.add %x, %y  %2 = t.neg %0  t.ret %2, %2");
}

#[test]
fn the_order_of_operands_matters_unless_they_commute() {
    let body = "%0 = t.sub %x, %y  %1 = t.sub %y, %x  t.ret %0, %1";
    cse(Program::of(body)).is(body);
}

#[test]
fn only_a_dominating_op_is_reused() {
    cse(Program::of(
        "%0 = t.neg %x  t.if %0, ^a, ^b
         ^a: %1 = t.neg %x  %2 = t.neg %y  t.ret %1, %2
         ^b: %3 = t.neg %y  t.ret %3",
    ))
    .is("%0 = t.neg %x  t.if %0, ^a, ^b  ^a: %2 = t.neg %y  t.ret %0, %2  ^b: %3 = t.neg %y  t.ret %3");
}

#[test]
fn reads_merge_until_something_may_write() {
    let loads = |between: &str| {
        let body = format!("%0 = t.load %x  {between}  %1 = t.load %x  t.ret %0, %1");
        cse(Program::of(&body)).ops("t.load").len()
    };
    assert_eq!(loads("%n = t.neg %x"), 1);
    assert_eq!(loads("t.store %y, %z"), 2);
    assert_eq!(loads("%s = t.scope { t.store %y, %z  t.ret %y }"), 2);
    assert_eq!(loads(r#""x.unknown"() : () -> ()"#), 2);
    assert_eq!(loads("t.br ^next()  ^next:"), 2);
}

#[test]
fn ops_with_regions_merge_if_the_regions_are_alike() {
    let scope = |name, input| format!("%{name} = t.scope {{ %n = t.neg %{input}  t.ret %n }}\n");
    let (a, b, c) = (scope("a", "x"), scope("b", "y"), scope("c", "x"));
    cse(Program::of(&format!("{a}{b}{c}t.ret %a, %b, %c"))).is(&format!("{a}{b}t.ret %a, %b, %a"));
}

#[test]
fn nothing_is_reused_inside_an_op_that_might_be_isolated() {
    let body = r#"%0 = t.const 1  "x.body"() ({ %1 = t.const 1  t.ret %1 }) : () -> ()  t.ret %0"#;
    cse(Program::of(body)).is(body);
}

#[test]
fn a_use_may_precede_the_repeat_in_a_graph() {
    let text =
        "%k = t.const 4  %a = t.neg %k  %early = t.sub %b, %k  %b = t.neg %k  %late = t.sub %a, %b
        t.store %early, %late";
    assert!(cse(Program::new(text)).text().contains("t.sub %1, %1"));
}
