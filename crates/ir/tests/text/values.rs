//! Single types, attributes and locations.

use crate::context;

fn reprint(text: &str) -> String {
    let cx = context();
    let attr = cx.parse_attr(text).unwrap_or_else(|error| panic!("{text}: {error}"));
    let printed = attr.display(&cx).to_string();
    if !text.contains("distinct") && !text.contains("dense_resource") {
        assert_eq!(cx.parse_attr(&printed).ok(), Some(attr), "{printed} reads back differently");
    }
    printed
}

const CANONICAL: &str = r#"
    i0
    si7
    ui16777215
    f8E4M3FNUZ
    complex<bf16>
    tuple<index, none, tuple<>>
    (i1, f80) -> (() -> ())
    vector<f16>
    vector<2x[8]xi8>
    tensor<0x4x?xf32, "csr">
    tensor<*x!t.word>
    memref<?x3xi8, strided<[?, 1], offset: ?>, 5>
    memref<4xf32, #t.tiled<2>, #t.fast>
    memref<*xf64, 2 : i32>
    -128 : i8
    255 : ui8
    -1 : si1
    -170141183460469231731687303715884105728 : i128
    2.500000e-01 : f16
    0xFF800000 : f32
    "tab\09 slash\\ quote\22" : i8
    [7, 7 : i32, 1.000000e+00, 0x7FF0000000000000 : f64, true, unit]
    {a, "b c" = {}}
    @outer::@"in ner"
    array<i1: true, false>
    array<i24: -5, 6>
    array<f32>
    dense<> : tensor<2x0xf32>
    dense<[[1, -2], [3, 4]]> : vector<2x2xi4>
    dense<[(1,2), (3,4)]> : tensor<2xcomplex<i16>>
    dense<["a>", "//"]> : tensor<2x!t.word>
    dense<9> : tensor<99999999999xindex>
    sparse<> : tensor<3xi8>
    sparse<[[0, 1], [2, 0]], [5, 6]> : tensor<3x2xi8>
    sparse<[[]], 5> : tensor<i8>
    dense_resource<weights> : tensor<3xi8>
    affine_map<(d0, d1)[s0] -> (d0 * s0 - d1, (d0 + 1) floordiv 4)>
    affine_set<(d0) : (d0 - 2 >= 0, d0 mod 3 == 0)>
    loc(callsite("f"("a.py":1:2 to :9) at fused<"why">["b.py":3:4 to 5:6, "g"]))
    #t.flag : i32
    #t<"quoted">
    #t<a<b>c<d>>
    !t.arrow<(a) -> [{">"}]>
"#;

#[test]
fn canonical_text_is_unchanged() {
    for text in CANONICAL.trim().lines().map(str::trim) {
        assert_eq!(reprint(text), text);
    }
}

#[test]
fn other_spellings_become_canonical() {
    for (text, canonical) in [
        ("tensor< 4 x ? x i08 >", "tensor<4x?xi8>"),
        ("memref<2xi1, affine_map<(i) -> (i)>, 0>", "memref<2xi1>"),
        ("0xFF : i8", "-1 : i8"),
        ("1 : i1", "true"),
        ("- 2.", "-2.000000e+00 : f64"),
        ("-0.0 : f8E8M0FNU", "5.877470e-39 : f8E8M0FNU"),
        (r#""\n\t\"é""#, r#""\0A\09\22\C3\A9""#),
        (r#"{z = unit, "y" = 1}"#, "{y = 1 : i64, z}"),
        ("dense<[3, // three>\n 3]> : tensor<2xi8>", "dense<3> : tensor<2xi8>"),
        (r#"dense<"0x0100fFFF"> : tensor<2xi16>"#, "dense<[1, -1]> : tensor<2xi16>"),
        (r#"dense<"0xF101"> : tensor<2xi4>"#, "dense<1> : tensor<2xi4>"),
        (r#"dense<"0x06"> : tensor<3xi1>"#, "dense<[false, true, true]> : tensor<3xi1>"),
        (r#"dense<"0xFF"> : tensor<99xi1>"#, "dense<true> : tensor<99xi1>"),
        ("strided<[0x10], offset: 0>", "strided<[16]>"),
        ("affine_set<(i)[n] : (i <= n)>", "affine_set<(d0)[s0] : (-d0 + s0 >= 0)>"),
        (
            "[distinct[8]<>, distinct[2]<i1>, distinct[8]<unit>]",
            "[distinct[0]<>, distinct[1]<i1>, distinct[0]<>]",
        ),
        (r#"loc("a":7)"#, r#"loc("a":7:0)"#),
        (r#"loc(fused["a", unknown, "a"])"#, r#"loc("a")"#),
        ("#t<name<1>>", "#t.name<1>"),
    ] {
        assert_eq!(reprint(text), canonical);
    }
}

#[test]
fn more_than_a_hundred_elements_are_hex() {
    let list = |count: usize, ty: &str| {
        let items: Vec<_> = (0..count).map(|index| (index % 2).to_string()).collect();
        format!("dense<[{}]> : tensor<{count}x{ty}>", items.join(", "))
    };
    assert_eq!(reprint(&list(100, "i8")), list(100, "i8"));
    let hex = |digits: String, ty: &str| format!("dense<\"0x{digits}\"> : tensor<102x{ty}>");
    assert_eq!(reprint(&list(102, "i8")), hex("0001".repeat(51), "i8"));
    assert_eq!(reprint(&list(102, "i1")), hex("AA".repeat(12) + "2A", "i1"));
}

#[test]
fn errors_say_what_and_where() {
    for (text, line, words) in [
        ("i16777216", 1, "16777215"),
        ("tensor<4\nf32>", 1, "`x` after a dimension"),
        ("tensor<*xf32, 1>", 1, "unranked tensor"),
        ("memref<2xf32, 1, 2>", 1, "memory space"),
        ("[1, // more\n\n]", 1, "expected an attribute"),
        ("[1,\n\n~]", 3, "found `~`"),
        ("128 : si8", 1, "out of range"),
        ("-1 : ui8", 1, "unsigned"),
        ("1 : f32", 1, "decimal point"),
        ("0x10000 : f16", 1, "wider"),
        ("-1.0 : f8E8M0FNU", 1, "negative"),
        ("\"open\n\"", 1, "closing quote"),
        (r#""\q""#, 1, "escape"),
        ("{a,\n a}", 2, "already has"),
        ("array<i4: 1>", 1, "whole bytes"),
        ("dense<[1,\n300]>\n: tensor<2xi8>", 2, "out of range"),
        ("dense<[[1],\n2]> : tensor<2xi8>", 2, "differ in length or depth"),
        ("dense<[1,\n2]> : tensor<3xi8>", 1, "shape [2]"),
        ("dense<1> : tensor<?xi8>", 1, "static shape"),
        ("dense<(1, 2)> : tensor<2xi8>", 1, "complex"),
        (r#"dense<"0x0x01"> : tensor<1xi8>"#, 1, "hex digits"),
        (r#"dense<"0x010203"> : tensor<2xi8>"#, 1, "3 bytes"),
        ("affine_map<(i) -> (i\n* i)>", 2, "not affine"),
        ("affine_map<(i) -> (j)>", 1, "not a declared"),
        ("[distinct[0]<1>,\ndistinct[0]<2>]", 2, "another value"),
        ("#nowhere", 1, "not defined"),
        ("#t.a<(\n>", 1, "do not match"),
    ] {
        let error = context().parse_attr(text).expect_err(text);
        assert!(error.message().contains(words), "{text}: {error}");
        assert_eq!(error.position().unwrap().line, line, "{text}: {error}");
    }
}

#[test]
fn every_prefix_is_a_value_or_an_error_with_a_place() {
    let cx = context();
    for text in CANONICAL.trim().lines().map(str::trim) {
        for error in (0..text.len()).filter_map(|len| cx.parse_attr(&text[..len]).err()) {
            assert!(error.position().is_some(), "{text}: {error}");
        }
    }
}

#[test]
fn nesting_is_safe_up_to_the_limit_and_refused_past_it() {
    for (before, open, middle, close, after) in [
        ("", "[", "", "]", ""),
        ("", "{a = ", "i1", "}", ""),
        ("", "tuple<", "", ">", ""),
        ("loc(", "\"n\"(", "\"n\"", ")", ")"),
    ] {
        let nest =
            |depth| [before, &open.repeat(depth), middle, &close.repeat(depth), after].concat();
        assert!(reprint(&nest(9_990)) == nest(9_990), "{open}");
        assert!(context().parse_attr(&nest(20_000)).unwrap_err().message().contains("limit"));
    }
    let map = |depth| format!("affine_map<(d0) -> ({}d0{})>", "(".repeat(depth), ")".repeat(depth));
    assert_eq!(reprint(&map(9_990)), map(0));
    assert!(context().parse_attr(&map(20_000)).unwrap_err().message().contains("limit"));
}
