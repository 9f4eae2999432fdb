//! The greedy rewriter's order, scope, limits and listeners.

use std::sync::Arc;

use plica_ir::{Builder, Location};
use plica_rewrite::*;

use crate::dialect::{Add, Func, Load, Neg, Sub};
use crate::{Program, function, registry};

rules! {
    to_sum: Sub(x, y) => Add(x, Neg(y));
}

#[test]
fn dead_ops_go_but_writes_stay() {
    Program::of("%0 = t.load %x  %1 = t.neg %0  t.store %x, %y  t.ret")
        .folded()
        .is("t.store %x, %y  t.ret");
}

#[test]
fn constants_are_gathered_at_the_start() {
    let program = Program::of(
        "%a = t.const 1  t.store %a, %x  %b = t.const 2  %c = t.const 1
         %s = t.scope { %d = t.const 3  t.ret %d }  t.ret %b, %c, %s",
    )
    .folded();
    program.is("%d = t.const 3  %b = t.const 2  %a = t.const 1  t.store %a, %x
         %s = t.scope { t.ret %d }  t.ret %b, %a, %s");
    let is_placed = |op: &plica_ir::Op| op.location(&program.ir) != Location::UNKNOWN;
    assert_eq!(
        program.ops("t.const").iter().map(is_placed).collect::<Vec<_>>(),
        [false, true, false]
    );
}

#[test]
fn constants_stay_in_an_unregistered_op() {
    let body = r#""x.body"() ({ %c = t.const 1  t.store %c, %x  t.ret }) : () -> ()  t.ret"#;
    Program::of(body).folded().is(body);
}

#[test]
fn bottom_up_reaches_the_same_fixpoint() {
    let mut program = Program::of("%1 = t.const 1  %2 = t.add %1, %1  %3 = t.add %2, %1  t.ret %3");
    let options = GreedyOptions { top_down: false, ..Default::default() };
    assert_eq!(
        program.try_with(options.clone(), |it| it).unwrap(),
        GreedyOutcome { changed: true, converged: true }
    );
    program.is("%3 = t.const 3  t.ret %3");
    assert_eq!(
        program.try_with(options, |it| it).unwrap(),
        GreedyOutcome { changed: false, converged: true }
    );
}

#[test]
fn limits_stop_a_run_early() {
    let mut program = Program::of("%0 = t.sub %x, %y  %1 = t.sub %y, %z  t.ret %0, %1");
    let options =
        GreedyOptions { max_iterations: Some(1), max_num_rewrites: Some(1), ..Default::default() };
    assert!(!program.try_with(options, |set| set.with("to_sum", to_sum)).unwrap().converged);
    assert_eq!(program.ops("t.sub").len(), 1);
}

#[test]
fn stopping_early_is_an_error_on_request() {
    let mut program = Program::of("%0 = t.neg %x  t.ret");
    let options = CanonicalizeOptions {
        max_iterations: Some(1),
        test_convergence: true,
        ..Default::default()
    };
    let error = canonicalize(&mut program.ir, program.module, &options).unwrap_err();
    assert!(error.message().contains("still changing"));
}

#[test]
fn a_run_on_a_region_leaves_the_rest_alone() {
    let mut program = Program::of(
        "%n = t.neg %x  %s = t.scope { %1 = t.const 1  %2 = t.add %1, %1  t.ret %2 }  t.ret",
    );
    let region = program.ops("t.scope")[0].region(&program.ir, 0);
    let greedy = Greedy::new(PatternSet::new(&program.ir), GreedyOptions::default());
    greedy.run_on_region(&mut program.ir, region).unwrap();
    program.is("%n = t.neg %x  %s = t.scope { %2 = t.const 2  t.ret %2 }  t.ret");
}

#[test]
fn a_run_on_ops_goes_as_far_as_its_reach() {
    let negations = |reach| {
        let mut program =
            Program::of("%n = t.neg %y  %0 = t.sub %x, %n  %1 = t.sub %y, %z  t.ret %0, %1");
        let patterns = PatternSet::new(&program.ir).with("to_sum", to_sum);
        let chosen = [program.ops("t.sub")[0]];
        Greedy::new(patterns, GreedyOptions::default())
            .run_on_ops(&mut program.ir, &chosen, reach)
            .unwrap();
        assert_eq!(program.ops("t.sub").len(), 1);
        program.ops("t.neg").len()
    };
    assert_eq!([Reach::Chosen, Reach::ChosenAndNew, Reach::Any].map(negations), [2, 1, 0]);
}

#[test]
fn what_an_outer_pattern_puts_in_a_function_is_rewritten() {
    let negate_twice = |op: Func, b: &mut Builder| {
        let load = op.walk_of::<Load>(b).next()?;
        let b = &mut Builder::before(b, *load);
        let address = load.address(b);
        let once = Neg::create(b, address).out(b);
        let twice = Neg::create(b, once).out(b);
        b.replace(load, [twice]);
        Some(())
    };
    Program::of("%0 = t.load %x  t.ret %0")
        .rewritten(|set| set.with("negate", negate_twice))
        .is("t.ret %x");
}

#[test]
fn the_trace_and_the_counts_name_each_rule() {
    let mut program = Program::of("%2 = t.const 2  %0 = t.mul %2, %x  t.ret %0");
    let (trace, counts) = (Arc::new(Trace::new(Vec::new())), Arc::new(RuleCounts::default()));
    let listener = Arc::new((trace.clone(), counts.clone()));
    let options = CanonicalizeOptions { listener: Some(listener), ..Default::default() };
    canonicalize(&mut program.ir, program.module, &options).unwrap();
    let expected = "\
t.mul/fold
  - %1 = t.mul %0, %arg0
  + %1 = t.mul %arg0, %0
t.mul/double
  - %1 = t.mul %arg0, %0
  + %1 = t.add %arg0, %arg0
  + t.ret %1
";
    assert_eq!(trace.text(), expected);
    let table = counts.to_string();
    assert!(table.contains("1  t.mul/double\n") && table.contains("0  t.mul/by_one\n"), "{table}");
    assert!(counts.unused().contains(&Rule { op: Some("t.add"), name: "fold" }));
}

#[test]
fn threads_change_neither_the_result_nor_the_trace() {
    let body =
        |k| function(&format!("%k = t.const {k}  %0 = t.add %k, %k  %1 = t.mul %0, %x  t.ret %1"));
    let text: String = (0..600).map(body).collect();
    let run = |registry| {
        let mut program = Program::in_registry(registry, &text);
        let trace = Arc::new(Trace::new(Vec::new()));
        let options = CanonicalizeOptions { listener: Some(trace.clone()), ..Default::default() };
        canonicalize(&mut program.ir, program.module, &options).unwrap();
        assert_eq!(program.ops("t.add").len(), 1);
        (program.text(), trace.text())
    };
    assert!(run(registry()) == run(registry().single_threaded()));
}

#[test]
fn deep_nesting_overflows_no_stack() {
    for (open, close) in [("t.func {", "t.ret }"), (r#""x.op"() ({"#, "}) : () -> ()")] {
        let text = open.repeat(3_000) + "%0 = t.const 1 " + &close.repeat(3_000);
        let mut program = Program::new(&text).folded();
        cse(&mut program.ir, program.module);
        assert!(program.ops("t.const").is_empty());
    }
}
