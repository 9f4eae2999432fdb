//! The text of types, attributes, locations, aliases and file metadata.

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::PrintFlags;
use crate::{Context, Ir, Registry};

fn context() -> Context {
    Context::new(Registry::new().allow_unregistered())
}

fn reprint(text: &str) -> String {
    let cx = context();
    let attr = cx.parse_attr(text).unwrap_or_else(|error| panic!("{text}: {error}"));
    let printed = attr.display(&cx).to_string();
    if !text.contains("distinct") && !text.contains("dense_resource") {
        assert_eq!(cx.parse_attr(&printed).ok(), Some(attr), "{text} became {printed}");
    }
    printed
}

fn reprint_file(text: &str, flags: &PrintFlags) -> String {
    let (mut ir, mut bytes) = (Ir::new(&context()), Vec::new());
    let module = ir.parse_file("f", text).unwrap_or_else(|error| panic!("{text}: {error}"));
    module.write(&ir, flags, &mut bytes).unwrap();
    String::from_utf8(bytes).unwrap()
}

fn with_locations() -> PrintFlags {
    PrintFlags { debug_info: true, ..PrintFlags::default() }
}

#[test]
fn canonical_text_is_printed_as_it_is() {
    let table = r#"
        -128 : i8
        255 : ui8
        340282366920938463463374607431768211455 : ui128
        [1, 1 : i32, 2.500000e+00, 2.500000e+00 : f32, 0x7FF0000000000000 : f64, true, unit]
        "a\22\\\0A\FF" : i32
        @a::@"b c"
        @""
        {"1", a, "b c" = 1 : i64}
        array<i1: true, false>
        array<i8>
        dense<> : tensor<0xi32>
        dense<[[1, 2], [3, -4]]> : vector<2x2xi4>
        dense<[(true,false), (false,true)]> : tensor<2xcomplex<i1>>
        dense<["a", "b"]> : tensor<2x!x.s>
        dense<[[1, 2]]> : !x.matrix<1x2>
        sparse<[[0, 1]], 5> : tensor<2x2xi32>
        sparse<[[]], 1> : tensor<i32>
        sparse<> : tensor<2xi32>
        dense_resource<"a b"> : tensor<?xi8>
        strided<[?, -1], offset: ?>
        [distinct[0]<>, distinct[1]<1 : i64>, distinct[0]<>]
        affine_set<(d0)[s0] : (d0 - s0 >= 0, d0 == 0)>
        #x.a<b> : i32
        #x<a<b><c>>
        #x<"a">
        tuple<!x.a->
        loc(callsite("f"("a":1:2 to :3) at fused<"m">["a":1:2 to 3:4, "b"]))
        (i1) -> (() -> ())
        vector<[2]x3xindex>
        tensor<?x0x1xf8E4M3FN, "a">
        memref<*xsi3, 1>
        memref<1xf32, strided<[2]>, 1 : i32>"#;
    for text in table.lines().skip(1).map(str::trim) {
        assert_eq!(reprint(text), text);
    }
}

#[test]
fn other_text_is_normalized() {
    for (text, expected) in [
        ("255 : i8", "-1 : i8"),
        ("1 : i1", "true"),
        ("1.5", "1.500000e+00 : f64"),
        (r#""a" : none"#, r#""a""#),
        ("{b = unit, a = []}", "{a = [], b}"),
        ("dense<[7, 7]> : tensor<2xi8>", "dense<7> : tensor<2xi8>"),
        (r#"dense<"0x05"> : tensor<3xi1>"#, "dense<[true, false, true]> : tensor<3xi1>"),
        (r#"dense<"0xF1E2"> : tensor<2xi4>"#, "dense<[1, 2]> : tensor<2xi4>"),
        ("memref<1xf32, affine_map<(i) -> (i)>, 0>", "memref<1xf32>"),
        ("strided<[1], offset: 0>", "strided<[1]>"),
        ("#x<a<b>>", "#x.a<b>"),
        (r#"loc(fused["a":1, unknown, "a":1:0])"#, r#"loc("a":1:0)"#),
    ] {
        assert_eq!(reprint(text), expected);
    }
}

#[test]
fn faults_are_reported_where_they_are() {
    for (text, column, message) in [
        ("256 : i8", 1, "out of range"),
        ("1 : f32", 1, "decimal point"),
        (r#""a\q""#, 3, "no such escape"),
        ("{a, a}", 5, "already has"),
        ("array<index: 1>", 7, "an array holds"),
        ("dense<[1, 2]> : tensor<3xi8>", 1, "shape"),
        (r#"dense<"0x010203"> : tensor<2xi8>"#, 7, "neither one element"),
        ("sparse<[[2]], [1]> : tensor<2xi8>", 1, "outside the shape"),
        ("vector<0xf32>", 1, "positive"),
        ("affine_map<(i, j) -> (i * j)>", 25, "not affine"),
        ("[distinct[0]<1>, distinct[0]<2>]", 18, "another value"),
        ("#x.a<(>", 5, "brackets"),
    ] {
        let error = context().parse_attr(text).expect_err(text);
        assert_eq!(error.position().map(|at| at.column), Some(column), "{text}: {error}");
        assert!(error.message().contains(message), "{text}: {error}");
    }
}

#[test]
fn more_than_a_hundred_elements_are_hexadecimal() {
    let dense = |count: usize, ty: &str| {
        let elements: Vec<_> =
            (0..count).map(|index| u8::from(index % 8 == 1).to_string()).collect();
        reprint(&format!("dense<[{}]> : tensor<{count}x{ty}>", elements.join(", ")))
    };
    assert!(dense(100, "i8").starts_with("dense<[0, 1, 0,"));
    assert!(dense(101, "i16").starts_with(r#"dense<"0x000001000000"#));
    assert_eq!(dense(101, "i1"), format!(r#"dense<"0x{}"> : tensor<101xi1>"#, "02".repeat(13)));
}

#[test]
fn elision_spares_splats() {
    let text =
        r#""x.a"() {a = dense<[1, 2]> : tensor<2xi8>, b = dense<1> : tensor<2xi8>} : () -> ()"#;
    let printed =
        reprint_file(text, &PrintFlags { elide_elements_over: Some(1), ..PrintFlags::default() });
    assert!(
        printed.contains("{a = dense_resource<__elided__> : tensor<2xi8>, b = dense<1> :"),
        "{printed}"
    );
}

#[test]
fn aliases_are_numbered_by_depth_and_deferred_if_only_ops_use_them() {
    let text = r#"
"x.a"() ({
^a(%a: memref<1xf32, affine_map<(i) -> (i + 1)>> loc("n"("g":1:1))):
  "x.b"() {d = distinct[7]<affine_map<(i) -> (i + 2)>>} : () -> () loc(callsite("g":1:1 at "h"))
}) {s = affine_set<(i) : (i == 0)>} : () -> ()"#;
    let expected = r#"#loc2 = loc("g":1:1)
#map = affine_map<(d0) -> (d0 + 1)>
#map1 = affine_map<(d0) -> (d0 + 2)>
#set = affine_set<(d0) : (d0 == 0)>
#distinct = distinct[0]<#map1>
#loc4 = loc("n"(#loc2))
module {
  "x.a"() ({
  ^bb0(%arg0: memref<1xf32, #map> loc("n"(#loc2))):
    "x.b"() {d = #distinct} : () -> () loc(#loc5)
  }) {s = #set} : () -> () loc(#loc1)
} loc(#loc)
#loc = loc("f":0:0)
#loc1 = loc("f":2:1)
#loc3 = loc("h")
#loc5 = loc(callsite(#loc2 at #loc3))
"#;
    assert_eq!(reprint_file(text, &with_locations()), expected);
}

#[test]
fn shared_locations_are_printed_once() {
    let mut text = String::from("#a0 = loc(\"a\")\n");
    text.extend((0..200).map(|n| format!("#a{} = loc(callsite(#a{n} at #a{n}))\n", n + 1)));
    text += r#""x.a"() : () -> () loc(#a200)"#;
    assert_eq!(reprint_file(&text, &with_locations()).matches("callsite").count(), 200);
}

#[test]
fn an_opaque_body_keeps_what_its_aliases_mean() {
    let text =
        "#a = 4 : i8\n#s = affine_set<(i) : (i >= 0)>\n\"x.a\"() {a = #x.y<#a, #s>} : () -> ()";
    let expected = "#s = affine_set<(d0) : (d0 >= 0)>\nmodule {\n  \"x.a\"() {a = #x.y<4 : i8, #s>} : () -> ()\n}\n";
    assert_eq!(reprint_file(text, &PrintFlags::default()), expected);
}

#[test]
fn file_metadata_comes_through() {
    let text = r#"module {
  "x.a"() {a = dense_resource<b> : tensor<1xi8>, b = dense_resource<absent> : tensor<1xi8>} : () -> ()
}

{-#
  dialect_resources: {
    builtin: {
      b: "0x4000000007"
    },
    x: {
      k: "v"
    }
  },
  external_resources: {
    tool: {
      "a b": true,
      c: "0x08000000FF"
    }
  }
#-}
"#;
    assert_eq!(reprint_file(text, &PrintFlags::default()), text);
}

fn any_string() -> impl Strategy<Value = String> + Clone {
    let byte = prop_oneof![b'a'..=b'c', any::<u8>()].prop_map(|byte| format!("\\{byte:02X}"));
    vec(byte, 1..4).prop_map(|bytes| format!("\"{}\"", bytes.concat()))
}

fn any_location() -> impl Strategy<Value = String> {
    let place =
        (any_string(), "(:[0-2]:[0-2]( to [0-2]?:[0-2])?)?").prop_map(|(file, at)| file + &at);
    prop_oneof![1 => Just("unknown".into()), 4 => place].prop_recursive(3, 8, 3, |inner| {
        prop_oneof![
            (any_string(), inner.clone()).prop_map(|(name, child)| format!("{name}({child})")),
            (inner.clone(), inner.clone())
                .prop_map(|(callee, caller)| format!("callsite({callee} at {caller})")),
            ("(<[12]>)?", vec(inner, 0..3))
                .prop_map(|(why, all)| format!("fused{why}[{}]", all.join(","))),
        ]
    })
}

fn any_type() -> impl Strategy<Value = String> {
    let leaf = prop_oneof![
        "[su]?i[0-9]{1,3}|index|none|complex<f16>|!x<[a-z0-9.]{0,3}>",
        r"vector<([1-9]x|\[2\]x){0,2}bf16>",
        r"tensor<(\*x|([0-9?]x){0,3})f8E5M2>",
        r"memref<[?4]xi1(, affine_map<\(i\) -> \(i \+ [0-2]\)>|, strided<\[[?2]\]>)?(, [01])?>",
    ];
    leaf.prop_recursive(2, 24, 20, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..20).prop_map(|members| format!("tuple<{}>", members.join(","))),
            (vec(inner.clone(), 0..3), vec(inner, 0..3)).prop_map(|(inputs, results)| format!(
                "({}) -> ({})",
                inputs.join(","),
                results.join(",")
            )),
        ]
    })
}

fn any_dense() -> impl Strategy<Value = String> {
    let elements =
        [("i3", 1), ("ui16", 2), ("bf16", 2), ("f32", 4), ("complex<f16>", 4), ("i65", 9)];
    let shape = prop_oneof![(1..4usize, 1..4usize), Just((3, 34))];
    (prop::sample::select(elements.to_vec()), shape).prop_flat_map(
        |((ty, size), (rows, columns))| {
            vec(any::<u8>(), size * rows * columns).prop_map(move |data| {
                format!("dense<\"0x{}\"> : tensor<{rows}x{columns}x{ty}>", const_hex::encode(data))
            })
        },
    )
}

fn any_attr() -> impl Strategy<Value = String> {
    let leaf = prop_oneof![
        any::<i64>().prop_map(|value| value.to_string()),
        any::<u64>().prop_map(|bits| format!("{bits:#x} : f64")),
        any::<u16>().prop_map(|bits| format!("array<f16: {bits:#x}>")),
        any_string(),
        any_string().prop_map(|name| format!("@{name}::@a")),
        any_type(),
        any_dense(),
        any_location().prop_map(|location| format!("loc({location})")),
    ];
    leaf.prop_recursive(3, 12, 4, |inner| {
        let entry = |(name, value)| format!("\"{name}\" = {value}");
        prop_oneof![
            vec(inner.clone(), 0..4).prop_map(|items| format!("[{}]", items.join(","))),
            btree_map("[a1 ]{1,2}", inner, 0..4).prop_map(move |entries| {
                format!("{{{}}}", entries.into_iter().map(entry).collect::<Vec<_>>().join(","))
            }),
        ]
    })
}

proptest! {
    #![proptest_config(Config { cases: 200, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn parsing_what_was_printed_gives_the_same(attr in any_attr(), ty in any_type(), location in any_location()) {
        let text = format!("%0 = \"x.a\"() {{a = {attr}}} : () -> ({ty}) loc({location})");
        let mut ir = Ir::new(&context());
        let mut parts = |text: &str| {
            let op = ir.parse(text).unwrap().region(&ir, 0).ops(&ir).next().unwrap();
            (op.attr(&ir, "a"), op.result(&ir, 0).ty(&ir), op.location(&ir))
        };
        for local_scope in [false, true] {
            let printed = reprint_file(&text, &PrintFlags { local_scope, ..with_locations() });
            prop_assert_eq!(parts(&printed), parts(&text), "{}", printed);
        }
    }
}
