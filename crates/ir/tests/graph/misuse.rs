//! A mistake in using the API panics with a clear message, and never reaches another op.

use std::panic::{AssertUnwindSafe, catch_unwind};

use plica::*;

use crate::{create, find, parse};

const SAMPLE: &str = r#"
t.func @f() {
  %a = "x.a"() : () -> i32
  t.scope { "x.b"(%a) : (i32) -> () }
  %c = "x.c"() : () -> i32
  "x.go"() [^next] : () -> ()
^next:
  t.ret
}
module { %z = "x.z"() : () -> i32 }"#;

#[track_caller]
fn assert_panics<R>(words: &str, misuse: impl FnOnce(&mut Ir, [Op; 6]) -> R) {
    let (mut ir, module) = parse(SAMPLE);
    let ops = find(&ir, module, ["x.a", "t.scope", "x.b", "x.c", "t.ret", "x.z"]);
    let payload = catch_unwind(AssertUnwindSafe(|| drop(misuse(&mut ir, ops)))).unwrap_err();
    let literal = payload.downcast_ref::<&str>().copied();
    let message = literal.or(payload.downcast_ref::<String>().map(String::as_str)).unwrap();
    assert!(message.contains(words), "{message}");
}

#[test]
fn stale_handles() {
    let recycle = |ir: &mut Ir, old: Op, near: Op| {
        old.erase(ir);
        create(ir, InsertPoint::After(near), "x.new", &[])
    };
    assert_panics("stale", |ir, [a, _, _, c, ..]| (recycle(ir, c, a), c.kind(ir)));
    assert_panics("stale", |ir, [a, _, _, c, ..]| {
        let value = c.result(ir, 0);
        recycle(ir, c, a);
        value.ty(ir)
    });
    assert_panics("stale", |ir, [_, scope, b, ..]| {
        let block = b.block(ir).unwrap();
        scope.erase(ir);
        block.first_op(ir)
    });
    assert_panics("stale", |ir, [a, ..]| {
        a.parent(ir).unwrap().erase(ir);
        a.kind(ir)
    });
}

#[test]
fn foreign_handles() {
    assert_panics("foreign", |_, [a, ..]| a.kind(&parse(SAMPLE).0));
    assert_panics("foreign", |ir, [a, ..]| a.result(ir, 0).ty(&parse(SAMPLE).0));
}

#[test]
fn erasing_what_is_in_use() {
    assert_panics("'x.a' cannot be erased while 'x.b' uses it", |ir, [a, ..]| a.erase(ir));
    assert_panics(
        "'t.scope' cannot be erased while 'x.b' refers to",
        |ir, [a, scope, b, c, ..]| {
            a.move_to(ir, InsertPoint::Before(b));
            b.move_to(ir, InsertPoint::Before(c));
            scope.erase(ir)
        },
    );
    assert_panics("'x.go' refers to it", |ir, [.., ret, _]| ret.block(ir).unwrap().erase(ir));
}

#[test]
fn crossing_isolation() {
    assert_panics("isolated", |ir, [_, _, b, _, _, z]| b.set_operand(ir, 0, z.result(ir, 0)));
    assert_panics("isolated", |ir, [_, _, b, _, _, z]| b.move_to(ir, InsertPoint::After(z)));
    assert_panics("isolated", |ir, [a, .., z]| a.move_to(ir, InsertPoint::After(z)));
}

#[test]
fn impossible_requests() {
    assert_panics("into itself", |ir, [_, scope, b, ..]| scope.move_to(ir, InsertPoint::After(b)));
    assert_panics("not in the same block", |ir, [a, _, b, ..]| a.is_before(ir, b));
    assert_panics("'x.a' has no operand #0", |ir, [a, ..]| a.operand(ir, 0));
    assert_panics("replaced by 0 values", |ir, [a, ..]| a.replace(ir, []));
}

#[test]
fn a_worker_cannot_reach_into_its_sibling() {
    assert_panics("out of reach", |ir, [a, .., z]| {
        let units = [a, z].map(|op| op.parent(ir).unwrap());
        ir.for_each_isolated(&units, |ir, _| (a.kind(ir), z.kind(ir)))
    });
}
