//! Simplifying control flow.

use plica_rewrite::{GreedyOptions, RegionSimplify};

use crate::Program;

fn simplified(region_simplify: RegionSimplify, body: &str) -> Program {
    let mut program = Program::of(body);
    program.try_with(GreedyOptions { region_simplify, ..Default::default() }, |it| it).unwrap();
    program
}

#[test]
fn unreachable_blocks_go_even_if_they_form_a_loop() {
    Program::of("t.ret %x  ^a: %0 = t.add %0, %x  t.br ^b()  ^b: t.store %0, %x  t.br ^a()")
        .folded()
        .is("t.ret %x");
}

const COUNTER: &str = "t.br ^loop(%x, %y)
    ^loop(%unused: i32, %i: i32): %0 = t.add %unused, %i  %1 = t.neg %i  t.if %i, ^again, ^out
    ^again: t.br ^loop(%0, %1)
    ^out: t.ret";

#[test]
fn a_value_that_only_feeds_itself_goes() {
    simplified(RegionSimplify::Normal, COUNTER).is("t.br ^loop(%y)
        ^loop(%i: i32): %1 = t.neg %i  t.if %i, ^again, ^out
        ^again: t.br ^loop(%1)
        ^out: t.ret");
    simplified(RegionSimplify::Disabled, COUNTER).is(COUNTER);
}

#[test]
fn an_argument_stays_if_a_branch_is_not_understood() {
    let body = r#""x.jump"(%x)[^next] : (i32) -> ()  ^next(%a: i32): t.ret"#;
    simplified(RegionSimplify::Aggressive, body).is(body);
}

#[test]
fn like_blocks_merge_with_one_argument_for_each_difference() {
    let body = "t.if %z, ^p, ^q  ^p: t.store %z, %x  t.br ^a()  ^q: t.br ^b()
        ^a: %0 = t.sub %x, %z  t.ret %0, %x
        ^b: %1 = t.sub %y, %z  t.ret %1, %y";
    simplified(RegionSimplify::Normal, body).is(body);
    simplified(RegionSimplify::Aggressive, body)
        .is("t.if %z, ^p, ^q  ^p: t.store %z, %x  t.br ^a(%x)  ^q: t.br ^a(%y)
         ^a(%v: i32): %0 = t.sub %v, %z  t.ret %0, %v");
}

#[test]
fn blocks_whose_values_are_used_later_stay_apart() {
    let body = "t.if %z, ^p, ^q  ^p: %0 = t.load %x  t.br ^r()  ^q: %1 = t.load %x  t.br ^s()
        ^r: t.ret %0  ^s: t.ret %1, %1";
    simplified(RegionSimplify::Aggressive, body).is(body);
}

#[test]
fn an_argument_that_always_gets_one_value_goes() {
    simplified(RegionSimplify::Aggressive, "t.br ^a(%y)  ^a(%v: i32): t.ret %v")
        .is("t.br ^a()  ^a: t.ret %y");
}
