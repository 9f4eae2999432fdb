//! Every run ends, and only those that would not are errors.

use plica_ir::{Builder, InsertPoint};
use plica_rewrite::{CanonicalizeOptions, GreedyOptions, canonicalize, rules};

use crate::Program;
use crate::dialect::{Add, Const, Load, Mul, Neg, Scope, Sub};

rules! {
    to_sum: Sub(x, y) => Add(x, Neg(y));
    to_difference: Add(x, Neg(y)) => Sub(x, y);
    join: Add(Add(x, a: i32), b: i32) => Add(x, constant(a.wrapping_add(b)));
    count_down: Mul(x, n: i32) if n > 0 => Mul(x, constant(n - 1));
    grow: Load(x) => Load(Neg(Add(x, x)));
}

#[test]
fn patterns_that_undo_each_other_are_named() {
    let error = Program::of("%n = t.const 3  %m = t.mul %x, %n  %0 = t.sub %m, %y  t.ret %0")
        .error(|set| {
            set.with("count_down", count_down)
                .with("to_sum", to_sum)
                .with("to_difference", to_difference)
        });
    assert_eq!(
        error,
        "rewriting goes round in a circle, through 't.add/to_difference', 't.sub/to_sum'"
    );
}

#[test]
fn a_pattern_that_undoes_the_gathering_of_constants_is_named() {
    let sink = |op: Const, b: &mut Builder| {
        let user = op.users(b).next().filter(|user| user.block(b) != op.block(b))?;
        user.parent_of_type::<Scope>(b)?;
        op.move_to(b, InsertPoint::Before(user));
        Some(())
    };
    let program = Program::of("%c = t.const 1  %s = t.scope { t.ret %c }  t.ret %s");
    assert_eq!(
        program.error(|set| set.with("sink", sink)),
        "rewriting goes round in a circle, through 't.const/sink'"
    );
}

#[test]
fn a_pattern_that_grows_for_ever_is_named() {
    let options = GreedyOptions { rewrite_limit: 1_000, ..Default::default() };
    let error = Program::of("%0 = t.load %x  t.ret %0")
        .try_with(options, |set| set.with("grow", grow))
        .unwrap_err();
    assert!(
        error.message().starts_with("rewriting does not end")
            && error.message().ends_with("'t.load/grow'")
    );
}

#[test]
fn a_long_run_on_one_op_succeeds() {
    Program::of("%n = t.const 20000  %0 = t.mul %x, %n  t.ret %0")
        .rewritten(|set| set.with("count_down", count_down))
        .is("%n = t.const 0  %0 = t.mul %x, %n  t.ret %0");
}

#[test]
fn cycles_of_uses_are_no_trouble() {
    for length in [1, 2, 3, 7, 100] {
        for step in [0, 1] {
            let link = |k| format!("%v{k} = t.add %v{}, %c\n", (k + 1) % length);
            let ring: String = (0..length).map(link).collect();
            let text = format!("%c = t.const {step}\n{ring}%out = t.add %v0, %c\nt.store %out, %c");
            let program = Program::new(&text).rewritten(|set| set.with("join", join));
            assert!(program.text().contains("t.store"));
        }
    }
}

#[test]
fn branches_that_decide_each_other_in_turn_all_go() {
    let diamond = |k| {
        let next = k + 1;
        format!(
            "t.if %v{k}, ^y{k}, ^n{k}  ^y{k}: t.br ^j{k}(%v{k})  ^n{k}: t.br ^j{k}(%x)  ^j{k}(%v{next}: i32):\n"
        )
    };
    let merge = |op: crate::dialect::Br, b: &mut Builder| {
        let (dest, values) = (op.dest(b), op.values(b).to_vec());
        let block = dest.single_predecessor(b)?;
        b.erase(op);
        dest.merge_into(b, block, values);
        Some(())
    };
    let body =
        format!("%v0 = t.const 1\n{}t.ret %v2000", (0..2000).map(diamond).collect::<String>());
    let registry = plica_rewrite::AttachPattern::attach_pattern(crate::registry(), "merge", merge);
    let mut program = Program::in_registry(registry, &crate::function(&body));
    let options = CanonicalizeOptions {
        max_iterations: Some(10),
        test_convergence: true,
        ..Default::default()
    };
    canonicalize(&mut program.ir, program.module, &options).unwrap();
    program.is("%1 = t.const 1  t.ret %1");
}
