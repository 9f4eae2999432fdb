//! Meanings, as folds and as an interpreter would run them.

use plica::number::Int;
use plica::prelude::*;
use plica::semantics::{Datum, Fault, OnPoison};

#[attribute("t.pair")]
struct Pair {
    first: i64,
    second: i64,
}

#[op("t.constant", format = "$value attr-dict")]
#[traits(ConstantLike)]
struct Constant {
    value: Attr<Pair>,
    result: Result<I64>,
}

#[op("t.swap", format = "$pair attr-dict")]
#[traits(Pure)]
struct Swap {
    pair: Operand<I64>,
    result: Result<I64>,
}

semantics! {
    Swap => |pair: Pair| Pair { first: pair.second, second: pair.first };
}

#[test]
fn a_dialect_computes_with_its_own_values() {
    let input = r#"%0 = t.constant <1, 2>  %1 = t.swap %0  "x.use"(%1) : (i64) -> ()"#;
    let dialect = || dialect!("t": Pair, Constant, Swap);
    let output = plica::testing::opt(dialect, "--canonicalize --allow-unregistered-dialect", input);
    assert!(output.contains("t.constant <2, 1>") && !output.contains("t.swap"), "{output}");
}

/// Runs `op`, which takes `%x` and `%y`, on bytes. `None` stands for poison.
fn run(op: &str, x: Option<i64>, y: Option<i64>) -> Result<Option<i64>, Fault> {
    let mut ir = Ir::new(&Context::new(plica::dialects::registry()));
    let text = format!("func.func @f(%x: i8, %y: i8) {{ %r = arith.{op} : i8  return }}");
    let module = ir.parse(&text).unwrap();
    let meaning = module.walk(&ir).find_map(|op| op.prepare(&ir)).unwrap();
    let mut frame =
        [x, Some(0), y].map(|it| it.map_or(Datum::Poison, |it| Datum::Int(Int::new(8, it))));
    meaning.run(&ir, &mut frame, &[0, 2, 1], OnPoison::Keep)?;
    Ok(frame[1].get::<Int>(&ir).and_then(|result| result.to_i64()))
}

#[test]
fn a_broken_promise_gives_poison() {
    assert_eq!(run("addi %x, %y", Some(127), Some(1)), Ok(Some(-128)));
    assert_eq!(run("addi %x, %y overflow<nuw>", Some(127), Some(1)), Ok(Some(-128)));
    assert_eq!(run("addi %x, %y overflow<nsw>", Some(127), Some(1)), Ok(None));
    assert_eq!(run("divsi %x, %y exact", Some(-6), Some(2)), Ok(Some(-3)));
    assert_eq!(run("divsi %x, %y exact", Some(-7), Some(2)), Ok(None));
    assert_eq!(run("shrui %x, %y exact", Some(6), Some(2)), Ok(None));
    assert_eq!(run("shli %x, %y", Some(0), Some(8)), Ok(None));
}

#[test]
fn poison_spreads() {
    assert_eq!(run("muli %x, %y", None, Some(0)), Ok(None));
    assert_eq!(run("divui %x, %y", None, Some(-1)), Ok(None));
}

#[test]
fn a_division_that_may_trap_is_undefined() {
    for (x, y) in [
        (Some(1), Some(0)),
        (None, Some(0)),
        (Some(1), None),
        (Some(-128), Some(-1)),
        (None, Some(-1)),
    ] {
        assert!(matches!(run("divsi %x, %y", x, y), Err(Fault::Undefined(_))), "{x:?} / {y:?}");
    }
}

#[test]
fn a_fold_builds_no_constant_over_the_limit() {
    let folds = |elements: &str, folded_bytes| {
        let registry =
            plica::dialects::registry().with_limits(Limits { folded_bytes, ..Limits::default() });
        let mut ir = Ir::new(&Context::new(registry));
        let text = format!(
            "%0 = arith.constant dense<{elements}> : vector<2xi8>
             %1 = arith.extsi %0 : vector<2xi8> to vector<2xi64>"
        );
        let module = ir.parse(&text).unwrap();
        let cast = module.walk(&ir).find(|op| op.name(&ir) == "arith.extsi").unwrap();
        cast.fold(&ir).unwrap().is_some()
    };
    assert!(folds("[1, 2]", 16) && !folds("[1, 2]", 15));
    assert!(folds("1", 8));
}
