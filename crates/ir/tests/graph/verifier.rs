//! What the verifier accepts, and which fault it reports.

use plica::*;

use crate::{create, find, new_ir, parse, registry};

/// Checks that `text` is refused on the line that ends with `// words of the message`.
#[track_caller]
fn refuses(text: &str) {
    let marked =
        (1..).zip(text.lines()).find_map(|(at, line)| Some((at, line.split_once("// ")?.1)));
    let (line, words) = marked.unwrap();
    let error = new_ir().parse(text).unwrap_err();
    assert!(error.message().contains(words) && error.position().unwrap().line == line, "{error}");
}

fn in_function(body: &str) -> String {
    format!(
        "t.func @f(%x: i32, %v: vector<2xi32>, %t: tensor<2xi32>, %w: vector<3xi32>) {{\n{body}\nt.ret }}"
    )
}

#[test]
fn ops_must_match_their_declarations() {
    let parts = |sizes| {
        format!(
            r#""t.parts"(%x, %v) <{{count = 1, operandSegmentSizes = array<i32: {sizes}>}}> : (i32, vector<2xi32>) -> ()"#
        )
    };
    parse(&in_function(&parts("1, 1")));
    for case in [
        r#""t.add"(%x) : (i32) -> i32 // needs 2 operands, not 1"#,
        r#""t.add"(%x, %x) : (i32, i32) -> () // needs 1 result, not 0"#,
        r#""t.add"(%x, %x) : (i32, i32) -> i8 // to go with 'sum'"#,
        r#""t.add"(%x, %x) ({}) : (i32, i32) -> i32 // needs 0 regions"#,
        r#""t.scope"() : () -> () // needs 1 region"#,
        r#""t.ref"() : () -> () // needs the attribute 'target'"#,
        r#""t.test"(%v) : (vector<2xi32>) -> i1 // to be vector<2xi1>"#,
        r#""t.test"(%x, %v) : (i32, vector<2xi32>) -> i1 // its results must be such"#,
        r#""t.test"(%v, %t) : (vector<2xi32>, tensor<2xi32>) -> vector<2xi1> // cannot mix"#,
        r#""t.test"(%v, %w) : (vector<2xi32>, vector<3xi32>) -> vector<2xi1> // one shape"#,
        r#""t.pair"(%x) : (i32) -> i32 // to be (i32, i32), not (i32)"#,
        &(parts("2, 0") + " // at most one operand"),
        &(parts("1, 2") + " // adds up to 3"),
        &(parts("-1, 3") + " // none negative"),
        &(parts("2") + " // 2 sizes"),
        &(parts("1, 1").replace("%x, %v", "%v, %v").replace("(i32", "(vector<2xi32>")
            + " // its operand 'first'"),
        &(parts("1, 1").replace("count = 1", "count = \"one\"") + " // 'count'"),
    ] {
        refuses(&in_function(case));
    }
}

#[test]
fn blocks_and_branches() {
    for case in [
        "t.ret // last op",
        "t.scope { t.yield } // directly in 't.loop'",
        "t.loop { t.ret } // end with 't.yield'",
        "t.loop { ^a(%i: i1): t.yield } // arguments",
        "t.loop { t.yield ^b: t.yield } // only one block",
        "\"x.go\"() [^a] : () -> ()\n^a: t.add %x, %x : i32 // not a terminator\n^b:",
        "t.scope { // empty block\n^a: t.ret\n^b: }",
        "t.scope { // entry block\n^a: \"x.go\"() [^a] : () -> () }",
        "\"x.go\"() [^a] : () -> () // last op\nt.ret\n^a:",
        "\"t.jump\"(%x, %x) [^a] : (i32, i32) -> () // passes (i32)\n^a(%i: i1):",
    ] {
        refuses(&in_function(case));
    }
}

#[test]
fn definitions_dominate_uses() {
    let late = "%a = t.add %x, %x : i32";
    for case in [
        format!("t.add %a, %x : i32 // does not dominate\n{late}"),
        "%a = t.add %a, %x : i32 // does not dominate".into(),
        format!("t.loop {{ t.loop {{\nt.add %a, %x : i32 // does not dominate\n}} }}\n{late}"),
        "%a = \"x.op\"() ({\nt.add %a, %x : i32 // does not dominate\n}) : () -> i32".into(),
        format!(
            "\"x.go\"() [^a, ^b] : () -> ()\n^a: {late}\n\"x.go\"() [^b] : () -> ()\n^b: t.add %a, %x : i32 // does not dominate"
        ),
        format!("t.add %a, %x : i32 // outside the region\nt.scope {{ {late} }}"),
        format!("t.ret\n^dead: t.add %a, %x : i32 // outside the region\nt.scope {{ {late} }}"),
    ] {
        refuses(&in_function(&case));
    }
    parse(&in_function("t.ret\n^dead: %a = t.add %a, %x : i32"));
    parse(&in_function(&format!(
        "\"x.graph\"() ({{ t.loop {{ t.add %a, %x : i32 }} {late} }}) : () -> ()"
    )));
    parse(&in_function(&format!(
        "\"x.go\"() [^b] : () -> ()\n^a: t.add %a, %x : i32 t.ret\n^b: {late} \"x.go\"() [^a] : () -> ()\n^c:"
    )));
}

#[test]
fn symbols() {
    refuses("t.func private @f()\nt.func private @f() // \"f\" again");
    refuses("module @m attributes {sym_visibility = \"shy\"} {} // visibility");
    refuses(&in_function("t.func private @g() // symbol table"));
    refuses("t.func private @f()\nmodule { t.ref @f } // dangles");
    parse(
        r#"t.func private @g()  "x.table"() ({ t.func private @f()  t.ref @f  t.ref @g }) : () -> ()"#,
    );
}

#[test]
fn the_order_of_faults() {
    let (bad, early) = (r#""t.add"() : () -> ()"#, "t.add %a, %x : i32");
    refuses(&format!("t.loop {{ // fails early\n{bad} }} {{early}}"));
    refuses(&format!("t.loop {{\n{bad} // operands\n}} {{late}}"));
    refuses("t.loop {} {late} // fails late");
    refuses(&format!("module {{ {bad} }}\n{bad} // operands"));
    refuses(&format!("t.ref @none\nmodule {{ {bad} }} // operands"));
    refuses("t.loop { t.ref @none }\nt.loop { t.ref @none } // dangles");
    refuses(&in_function(&format!("%a = {early}\n{bad} // operands")));
    refuses(&in_function(&format!("t.loop {{ {early} }}\n%a = {early} // dominate")));
    refuses(&in_function(&format!("{bad}\n\"x.go\"() [^a] : () -> () // last op\nt.ret ^a:")));
}

#[test]
fn faults_that_only_edits_can_make() {
    let text = in_function("t.scope { \"x.in\"() : () -> () }\n\"x.go\"() [^a] : () -> ()\n^a:");
    let (mut ir, module) = parse(&text);
    let [inside, go] = find(&ir, module, ["x.in", "x.go"]);
    let fault = |ir: &Ir| module.verify(ir).unwrap_err().message().to_owned();

    let unknown = create(&mut ir, InsertPoint::Before(go), "t.unknown", &[]);
    assert!(fault(&ir).contains("not part of the dialect 't'"));
    unknown.erase(&mut ir);
    let block = inside.block(&ir).unwrap();
    go.set_successor(&mut ir, 0, block);
    assert!(fault(&ir).contains("entry block"));
    assert!(go.verify(&ir).unwrap_err().message().contains("another region"));

    let mut strict = Ir::new(&Context::new(Registry::new()));
    let op = create(&mut strict, InsertPoint::TopLevel, "x.op", &[]);
    assert!(op.verify(&strict).unwrap_err().message().contains("not allowed"));
}

#[test]
fn functions_are_verified_apart_and_then_together() {
    let (mut ir, module) = parse("t.func @f() { t.ref @g  t.ret }  t.func @g() { t.ret }");
    let functions: Vec<_> = module.region(&ir, 0).ops(&ir).collect();
    let verdicts = ir.for_each_isolated(&functions, |ir, function| {
        if function == functions[1] {
            function.set_attr(ir, "sym_name", ir.string("h"));
        }
        function.verify(ir).is_ok()
    });
    assert_eq!(verdicts, [true, true]);
    assert!(module.verify_outside_isolated(&ir).unwrap_err().message().contains("dangles"));

    let [reference, ret] = find(&ir, module, ["t.ref", "t.ret"]);
    reference.erase(&mut ir);
    ret.erase(&mut ir);
    assert!(module.verify_outside_isolated(&ir).is_ok() && module.verify(&ir).is_err());
}

#[test]
fn threads_do_not_change_the_fault() {
    for registry in [registry(), registry().single_threaded()] {
        let mut ir = Ir::new(&Context::new(registry));
        let module =
            ir.parse("t.func @f(%x: i32) { t.ret }  t.func @g(%x: i32) { t.ret }").unwrap();
        let mut adds = Vec::new();
        for function in module.region(&ir, 0).ops(&ir).collect::<Vec<_>>() {
            let [ret] = find(&ir, function, ["t.ret"]);
            let x = ret.block(&ir).unwrap().argument(&ir, 0);
            adds.extend(
                (0..20_000).map(|_| create(&mut ir, InsertPoint::Before(ret), "t.add", &[x, x])),
            );
        }
        module.verify(&ir).unwrap();
        // Each new fault outranks those before it.
        for (at, is_misuse) in [
            (39_999, true),
            (30_000, false),
            (19_999, true),
            (9_000, true),
            (15_000, false),
            (5_000, false),
        ] {
            let (op, result) = (adds[at], adds[at].result(&ir, 0));
            let location = Location::file(ir.string("f"), at as u32, 1);
            op.set_location(&mut ir, location);
            match is_misuse {
                true => op.set_operand(&mut ir, 0, result),
                false => result.set_type(&mut ir, Type::I8),
            }
            assert_eq!(module.verify(&ir).unwrap_err().location(), location);
        }
    }
}
