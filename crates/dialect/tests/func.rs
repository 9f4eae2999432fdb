//! The `func` dialect's builders, rules and pattern.

use plica_dialect::func::{Call, Func, Return};
use plica_ir::builtin::Module;
use plica_ir::{Builder, Context, InsertPoint, Ir, Location, Type};

fn new_ir() -> Ir {
    Ir::new(&Context::new(plica_dialect::registry()))
}

const DIRECT: &str = "module {
  func.func private @g(i32) -> f32
  func.func @f(%arg0: i32) -> f32 {
    %0 = call @g(%arg0) : (i32) -> f32
    return %0 : f32
  }
}";

#[test]
fn builders() {
    let mut ir = new_ir();
    let module = Module::new(&mut ir, Location::UNKNOWN);
    let end = InsertPoint::End(module.block(&ir));
    let b = &mut Builder::new(&mut ir, end);
    let callee = Func::declare(b, "g", &[Type::I32], &[Type::F32]);
    let (_, entry) = Func::define(b, "f", &[Type::I32], &[Type::F32]);
    let b = &mut b.at_end(entry);
    let call = Call::to(b, callee, [entry.argument(b, 0)]);
    Return::create(b, call.outputs(b).to_vec());
    assert_eq!(call.resolve(&ir), Some(callee));
    assert_eq!(module.display(&ir).to_string().trim_end(), DIRECT);
}

#[test]
fn a_call_to_a_constant_becomes_direct() {
    let indirect = "%f = constant @g : (i32) -> f32\n    %0 = call_indirect %f(";
    let (mut ir, text) = (new_ir(), DIRECT.replace("%0 = call @g(", indirect));
    let module = ir.parse(&text).unwrap();
    assert_eq!(module.display(&ir).to_string().trim_end(), text);
    plica_rewrite::canonicalize(&mut ir, module, &Default::default()).unwrap();
    assert_eq!(module.display(&ir).to_string().trim_end(), DIRECT);
}

#[test]
fn types_must_agree_with_the_function() {
    for (body, words) in [
        ("return %x : i8", "operands to be (), not (i8)"),
        ("call @f() : () -> ()", "arguments to be (i8), not ()"),
        ("call @f(%x) : (i8) -> i1", "results to be (), not (i1)"),
        ("call @none() : () -> ()", "is not defined"),
        ("call @m() : () -> ()", "is not a 'func.func'"),
        ("constant @f : () -> ()", "to be ((i8) -> ())"),
        ("call_indirect %x() : i8", "expected a function type"),
        (
            "%f = constant @f : (i8) -> () \"func.call_indirect\"(%f) : ((i8) -> ()) -> ()",
            "to be (i8)",
        ),
    ] {
        let end = if body.starts_with("return") { "" } else { "return" };
        let text = format!("module @m {{}} func.func @f(%x: i8) {{\n{body}\n{end} }}");
        let error = new_ir().parse(&text).unwrap_err();
        assert!(error.message().contains(words) && error.position().unwrap().line == 2, "{error}");
    }
}
