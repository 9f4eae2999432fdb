//! Lowering to `arith`, and running the program on both sides of that.

use plica::interpret::{Interpreter, find_function};
use plica::prelude::*;
use plica::semantics::Datum;
use plica::{Opt, testing};

const PROGRAM: &str = "
func.func private @square(%p: !poly.poly<3>) -> !poly.poly<3> {
  %square = poly.mul %p, %p : !poly.poly<3>
  return %square : !poly.poly<3>
}
func.func @f(%t: i64) -> i64 {
  %a = poly.constant [1, 2, 3] : !poly.poly<3>
  %aa = call @square(%a) : (!poly.poly<3>) -> !poly.poly<3>
  %sum = poly.add %aa, %a : !poly.poly<3>
  %value = poly.eval %sum at %t : !poly.poly<3>
  return %value : i64
}";

fn tool() -> Opt {
    Opt::new().dialect(poly::poly).pass(poly::lower::LowerPoly)
}

fn run(text: &str, t: i64) -> Option<i64> {
    let mut ir = Ir::new(&Context::new(tool().registry()));
    let module = ir.parse(text).unwrap();
    let f = find_function(&ir, module, "f")?;
    Interpreter::new(&ir).call(f, &[Datum::Int(Int::new(64, t))]).unwrap()[0].as_int()?.to_i64()
}

#[test]
fn only_arithmetic_is_left() {
    insta::assert_snapshot!(testing::opt(tool(), "--lower-poly --canonicalize", PROGRAM));
}

#[test]
fn the_results_are_the_same() {
    let lowered = testing::opt(tool(), "--lower-poly", PROGRAM);
    assert!(!lowered.contains("poly"));
    for t in [0_i64, 1, -7, i64::MAX] {
        // The sum is 2 + 6t + 13t².
        let expected = t.wrapping_mul(13).wrapping_add(6).wrapping_mul(t).wrapping_add(2);
        assert_eq!([run(PROGRAM, t), run(&lowered, t)], [Some(expected); 2]);
    }
}

#[test]
fn a_huge_polynomial_is_refused() {
    let text = "func.func @f(%p: !poly.poly<999>) { poly.mul %p, %p : !poly.poly<999>  return }";
    assert!(testing::diagnostics(tool(), "--lower-poly", text).contains("too many terms"));
}
