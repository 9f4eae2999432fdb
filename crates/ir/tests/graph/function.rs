//! The syntax and the edits that all functions share.

use plica::*;

use crate::{find, new_ir, parse};

#[test]
fn signatures_are_printed_as_they_were_read() {
    for text in [
        "t.func private @f()",
        "t.func nested @\"a b\"(i32, f32 {a.b = 1 : i8}) -> i1 attributes {x}",
        "t.func private @f() -> (i1 {a.b})",
        "t.func private @f() -> (() -> ())",
        "t.func public @f(%arg0: i32 {a.b}, %arg1: i1) -> (i1, i8) {",
    ] {
        let (ir, module) = parse(&text.replace("i8) {", "i8) { t.ret }"));
        assert_eq!(module.display(&ir).to_string().lines().nth(1).unwrap().trim(), text);
    }
}

#[test]
fn malformed_functions() {
    for (text, words) in [
        ("t.func @f()", "cannot be public"),
        ("t.func @f() {}", "cannot be empty"),
        ("t.func private @f(%a: i1, i1)", "has a name"),
        ("t.func private @f(i1, %a: i1)", "has a name"),
        ("t.func private @f(i1 {plain})", "dialect prefix"),
        ("t.func @f() attributes {sym_visibility = \"private\"}", "belongs in the signature"),
        ("t.func private @f() attributes {res_attrs = [{}]}", "length 0, not 1"),
        ("t.func @f(i1) { ^entry(%a: i8): t.ret }", "to be (i1), not (i8)"),
    ] {
        let error = new_ir().parse(text).unwrap_err();
        assert!(error.message().contains(words), "{text}: {error}");
    }
}

#[test]
fn edits_keep_type_attributes_and_block_in_step() {
    let (mut ir, module) = parse("t.func @f(%a: i1 {x.a}, %b: i8 {x.b}) -> (f32 {x.r}) { t.ret }");
    let f = find(&ir, module, ["t.func"])[0].as_function(&ir).unwrap();
    f.insert_argument(&mut ir, 1, Type::INDEX, Location::UNKNOWN);
    f.retain_arguments(&mut ir, |index| index != 0);
    f.insert_result(&mut ir, 0, Type::F64);
    let attrs = f.result_attrs(&ir, 1).to_vec();
    f.set_argument_attrs(&mut ir, 0, &attrs);
    f.retain_results(&mut ir, |index| index == 0);
    module.verify(&ir).unwrap();
    let text = module.display(&ir).to_string();
    assert!(text.contains("@f(%arg0: index {x.r}, %arg1: i8 {x.b}) -> f64 {"), "{text}");
    assert_eq!(f.attr(&ir, "res_attrs"), None);
}

#[test]
fn a_declaration_gets_a_body_and_result_attributes() {
    let (mut ir, module) = parse("t.func private @f(i1 {x.a}) -> f32");
    let f = find(&ir, module, ["t.func"])[0].as_function(&ir).unwrap();
    let attrs = f.argument_attrs(&ir, 0).to_vec();
    f.set_result_attrs(&mut ir, 0, &attrs);
    let entry = f.add_entry(&mut ir);
    assert_eq!(f.entry(&ir), Some(entry));
    assert!(entry.arguments(&ir).types().eq([Type::I1]));
    assert_eq!(f.result_attrs(&ir, 0), attrs);
}
