//! Declaring, ordering, choosing and checking patterns.

use plica_ir::{Builder, Op};
use plica_rewrite::{AttachPattern, CanonicalizeOptions, WithBenefit, canonicalize};

use crate::dialect::{Load, Neg, Sub};
use crate::{Program, function, registry};

const LOAD: &str = "%0 = t.load %x  t.ret %0";

fn load_is(value: i32) -> impl Fn(Load, &mut Builder) -> Option<()> {
    move |op, b| {
        let constant = b.constant(value, plica_ir::Type::I32);
        b.replace(op, [constant]);
        Some(())
    }
}

fn any_load_is_9(op: Op, b: &mut Builder) -> Option<()> {
    load_is(9)(op.cast(b)?, b)
}

#[test]
fn the_highest_benefit_wins_and_then_the_earliest() {
    Program::of(LOAD)
        .rewritten(|set| {
            set.with("a", load_is(1))
                .with("b", load_is(2).benefit(3))
                .with("c", load_is(3).benefit(3))
        })
        .is("%0 = t.const 2  t.ret %0");
}

#[test]
fn a_pattern_for_any_op_needs_a_higher_benefit_to_win() {
    let winner = |benefit| {
        Program::of(LOAD).rewritten(|set| {
            set.with("any", any_load_is_9.benefit(benefit)).with("own", load_is(1))
        })
    };
    winner(1).is("%0 = t.const 1  t.ret %0");
    winner(2).is("%0 = t.const 9  t.ret %0");
}

#[test]
fn a_pattern_for_any_op_sees_unregistered_ones() {
    let erase = |op: Op, b: &mut Builder| (op.name(b) == "x.debug").then(|| b.erase(op));
    Program::of(r#""x.debug"() : () -> ()  t.ret"#)
        .rewritten(|set| set.with("erase", erase))
        .is("t.ret");
}

#[test]
fn a_pattern_attaches_from_outside() {
    let registry = registry().attach_pattern("five", load_is(5));
    let mut program = Program::in_registry(registry, &function(LOAD));
    canonicalize(&mut program.ir, program.module, &CanonicalizeOptions::default()).unwrap();
    program.is("%0 = t.const 5  t.ret %0");
}

#[test]
fn declared_patterns_are_chosen_by_name() {
    let muls_left = |enable: &[&str], disable: &[&str]| {
        let body =
            "%1 = t.const 1  %2 = t.const 2  %a = t.mul %x, %1  %b = t.mul %x, %2  t.ret %a, %b";
        let mut program = Program::of(body);
        let options = CanonicalizeOptions {
            enable_patterns: enable.iter().map(|&it| it.into()).collect(),
            disable_patterns: disable.iter().map(|&it| it.into()).collect(),
            ..CanonicalizeOptions::default()
        };
        canonicalize(&mut program.ir, program.module, &options).unwrap();
        let factor = |op: Op| op.operand(&program.ir, 1).constant::<i32>(&program.ir).unwrap();
        program.ops("t.mul").into_iter().map(factor).collect::<Vec<_>>()
    };
    assert_eq!(muls_left(&[], &[]), [0; 0]);
    assert_eq!(muls_left(&[], &["ByOne"]), [1]);
    assert_eq!(muls_left(&["t.mul/by_one"], &[]), [2]);
    assert_eq!(muls_left(&["double"], &["double"]), [1, 2]);
}

#[test]
fn a_change_without_a_match_is_caught() {
    let sly = |op: Sub, b: &mut Builder| {
        Neg::create(b, op.out(b));
        None
    };
    assert_eq!(
        Program::of("%0 = t.sub %x, %y  t.ret %0").error(|set| set.with("sly", sly)),
        "the pattern 'sly' on 't.sub' changed the IR, but reported no match"
    );
}

#[test]
fn a_match_without_a_change_is_caught() {
    assert_eq!(
        Program::of(LOAD).error(|set| set.with("idle", |_: Load, _: &mut Builder| Some(()))),
        "the pattern 'idle' on 't.load' reported a match, but changed nothing"
    );
}
