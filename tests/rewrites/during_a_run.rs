//! `--check-rewrites`.

use plica::dialects::arith::{AddI, SubI};
use plica::prelude::*;
use plica::{Opt, testing};

use crate::planted::bad;

const CHECK: &str = "--canonicalize --check-rewrites";

#[test]
fn the_first_wrong_rewrite_is_named() {
    let text = "func.func @f(%x: i32) -> i32 {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %same = bad.div %x, %one : i32
  %half = bad.div %same, %two : i32
  return %half : i32
}";
    insta::assert_snapshot!(testing::diagnostics(bad, CHECK, text));
}

#[test]
fn a_rewrite_that_leaves_invalid_ir_is_named() {
    let text = "func.func @f(%x: i8, %y: i8) -> i8 {
      %a = bad.abs %x : i8
      %m = bad.max %a, %y : i8
      return %m : i8
    }";
    let report = testing::diagnostics(bad, CHECK, text);
    assert!(report.contains("'bad.max/forgets_the_operand' leaves invalid IR"), "{report}");
}

#[test]
fn what_could_not_be_checked_is_told() {
    let text = "func.func @f(%x: !other.thing) -> (!other.thing, i8) {
      %one = arith.constant 1 : i8
      %two = arith.addi %one, %one : i8
      return %x, %two : !other.thing, i8
    }";
    let report =
        testing::diagnostics(Opt::new(), &format!("{CHECK} --allow-unregistered-dialect"), text);
    assert!(report.contains("(rewrites: 1): there are no values of type !other.thing"), "{report}");
}

#[test]
fn a_lowering_to_an_unregistered_op_is_not_blamed() {
    let text = "func.func @f(%m: memref<8xi8>) -> vector<2xi8> {
      %v = affine.vector_load %m[1] : memref<8xi8>, vector<2xi8>
      return %v : vector<2xi8>
    }";
    let flags = ["--lower-affine", "--check-rewrites", "--allow-unregistered-dialect"];
    let outcome = Opt::new().run(flags, text);
    assert!(outcome.success, "{}", outcome.stderr);
    assert!(outcome.stderr.contains("what 'vector.load' does is not known"), "{}", outcome.stderr);
}

fn flip(root: Op, cx: &mut PassContext) -> PassResult {
    for sum in root.walk_of::<AddI>(cx).collect::<Vec<_>>() {
        let state = SubI::state(cx, sum.lhs(cx), sum.rhs(cx));
        Builder::before(cx, *sum).replace_with(sum, state);
    }
    Ok(())
}

#[test]
fn a_pass_that_changes_memory_is_named() {
    let text = "func.func @f(%m: memref<2xi8>, %x: i8) {
  %one = arith.constant 1 : i8
  %sum = arith.addi %x, %one : i8
  affine.store %sum, %m[1] : memref<2xi8>
  return
}";
    let tool = Opt::new().pass(AnyPass::from_fn("flip", "Turns sums into differences", flip));
    for passes in ["--cse --flip --canonicalize", "-p 'any(func.func(cse,flip))'"] {
        let outcome = testing::diagnostics(&tool, &format!("{passes} --check-rewrites"), text);
        assert!(outcome.contains("error: the pass 'flip' changes what @f does"), "{outcome}");
        assert!(outcome.contains("what %arg0 holds at the end was ["), "{outcome}");
    }
}
