//! What is written comes back.

use std::fmt::Write;

use plica_bytecode::{Reader, VERSION};
use plica_ir::Value;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::*;

/// The position and operand number of each use of each value, in the order of its list.
fn use_lists((ir, root): &(Ir, Op)) -> Vec<Vec<(usize, usize)>> {
    let ops: Vec<Op> = root.walk(ir).collect();
    let position = |op| ops.iter().position(|&other| other == op).unwrap();
    let uses =
        |value: Value| value.uses(ir).map(|usage| (position(usage.op), usage.index)).collect();
    let values = ops.iter().flat_map(|op| {
        let blocks = op.regions(ir).flat_map(|region| region.blocks(ir));
        op.results(ir).chain(blocks.flat_map(|block| block.arguments(ir)))
    });
    values.map(uses).collect()
}

#[test]
fn the_files_of_release_0_1_0_still_open() {
    assert_eq!(text(&read(SAMPLE_BYTECODE)), text(&parse(SAMPLE)));
}

#[test]
fn every_version_holds_the_sample() {
    let original = parse(SAMPLE);
    for version in 0..=VERSION {
        let bytes = encode(&original, version);
        assert_eq!(Reader::new(&original.0, "", &bytes).unwrap().version(), version);
        assert_eq!(text(&read(&bytes)), text(&original), "version {version}");
    }
}

#[test]
fn a_blob_is_aligned_in_the_file() {
    let bytes = encode(&parse(SAMPLE), VERSION);
    assert_eq!(bytes.windows(4).position(|data| data == [1, 2, 3, 4]).unwrap() % 64, 0);
}

#[test]
fn what_opaque_bodies_mention_comes_through() {
    let original = parse(
        r#"#s = affine_set<(i) : (i >= 0)>
        "x.a"() {a = #x.b<#s, dense_resource<r> : tensor<1xi8>>, b = dense<1> : !x.matrix} : () -> ()
        {-# dialect_resources: { builtin: { r: "0x0100000007" }, x: { k: "v" } } #-}"#,
    );
    let copy = text(&read(&encode(&original, VERSION)));
    assert!(copy.starts_with("#s = ") && copy.contains("0x0100000007"), "{copy}");
    assert_eq!(copy, text(&original));
}

#[test]
fn old_versions_keep_unknown_properties_as_attributes_or_refuse() {
    let named = parse(r#""x.a"() <{p = 1}> {q} : () -> ()"#);
    assert_eq!(text(&read(&encode(&named, 5))), text(&named));
    assert!(text(&read(&encode(&named, 4))).contains(r#""x.a"() {p = 1 : i64, q}"#));
    for attrs in ["<[1]>", "<{p = 1}> {p = 2}"] {
        let (ir, module) = parse(&format!(r#""x.a"() {attrs} : () -> ()"#));
        let error = Bytecode::new(&ir, module, 4).err().unwrap();
        assert!(error.message().contains("need bytecode version 5"), "{error}");
    }
}

#[test]
fn any_closed_op_can_be_the_root() {
    let (mut ir, module) = parse(SAMPLE);
    let find = |name| module.walk(&ir).filter(|op| op.name(&ir) == name).last().unwrap();
    let (function, inner_loop, mut bytes) = (find("func.func"), find("scf.for"), Vec::new());
    assert!(Bytecode::new(&ir, inner_loop, VERSION).err().unwrap().message().contains("outside"));

    plica_bytecode::write(&ir, function, &mut bytes).unwrap();
    let cx = ir.context().clone();
    let alone = Reader::new(&cx, "", &bytes).unwrap().read_op(&mut ir).unwrap();
    let wrapper = plica_bytecode::read(&mut ir, &bytes).unwrap();
    assert_eq!((alone.name(&ir), alone.parent(&ir)), ("func.func", None));
    assert_eq!(wrapper.walk(&ir).count(), 1 + function.walk(&ir).count());
}

fn functions(count: usize, length: usize) -> String {
    let mut text = String::new();
    for function in 0..count {
        writeln!(text, "func.func @f{function}(%v0: i32) -> i32 {{").unwrap();
        for step in 0..length {
            writeln!(
                text,
                "%v{} = arith.addi %v{step}, %v0 {{x.id = distinct[{step}]<>}} : i32",
                step + 1
            )
            .unwrap();
        }
        writeln!(text, "return %v{length} : i32 }}").unwrap();
    }
    text
}

#[test]
fn threads_change_nothing() {
    let source = functions(130, 100);
    let original = parse(&source);
    let bytes = encode(&original, VERSION);
    assert!(bytes == encode(&parse_with(registry().single_threaded(), &source), VERSION));
    assert!(text(&read(&bytes)) == text(&original));
}

#[test]
fn one_long_function_comes_back() {
    let original = parse(&functions(1, 13_000));
    assert!(text(&read(&encode(&original, VERSION))) == text(&original));
}

#[test]
fn bodies_are_loaded_on_demand() {
    let original = parse(&functions(4, 2));
    let (cx, bytes) = (Context::new(registry()), encode(&original, VERSION));
    let (mut ir, mut reader) = (Ir::new(&cx), Reader::new(&cx, "", &bytes).unwrap());
    let module = reader.read_lazily(&mut ir).unwrap();
    assert_eq!(module.walk(&ir).count(), 5);

    let second = module.lookup_symbol(&ir, cx.string("f1")).unwrap();
    assert!(reader.is_unloaded(second));
    reader.load(&mut ir, second).unwrap();
    reader.load(&mut ir, second).unwrap();
    assert!(!reader.is_unloaded(second));
    assert_eq!(module.walk(&ir).count(), 8);

    reader.load_all(&mut ir).unwrap();
    assert_eq!(text(&(ir, module)), text(&original));
}

#[test]
fn deep_nests_need_no_deep_stack() {
    let (open, close) = ("\"x.a\"() ({".repeat(5_000), "}) : () -> ()".repeat(5_000));
    let source = format!(
        "{open}\"x.b\"() {{a = {}{}}} : () -> (){close}",
        "[".repeat(2_000),
        "]".repeat(2_000)
    );
    let bytes = encode(&parse(&source), VERSION);
    assert!(encode(&read(&bytes), VERSION) == bytes);
}

#[derive(Clone, Debug)]
struct Sketch {
    operands: Vec<Index>,
    results: usize,
    attr: String,
    location: &'static str,
    regions: Vec<Vec<Sketch>>,
}

fn any_attr() -> impl Strategy<Value = String> {
    let leaf = prop_oneof![
        (any::<i128>(), 1..130u32)
            .prop_map(|(bits, width)| format!("{} : si{width}", bits >> (128 - width.min(128)))),
        any::<u32>().prop_map(|bits| format!("{bits:#x} : f32")),
        vec(0..2, 1..20).prop_map(|bits| format!("dense<{bits:?}> : tensor<{}xi1>", bits.len())),
        vec(-4..4, 1..4).prop_map(|items| format!("dense<{items:?}> : vector<{}xi3>", items.len())),
        r#""[a-c]{0,2}"|@a(::@b){0,2}|distinct\[[0-2]\]<>|#x\.[ab]|array<i16: [0-9]>"#,
        r"(tensor|memref)<(\*x|([0-9?]x){0,2})(f16|tf32|[su]i[0-9])>",
    ];
    leaf.prop_recursive(2, 6, 3, |inner| {
        vec(inner, 0..3).prop_map(|items| format!("[{}]", items.join(",")))
    })
}

fn any_ops() -> impl Strategy<Value = Vec<Sketch>> {
    let locations = vec!["", "loc(unknown)", r#"loc("a":1:2)"#, r#"loc("n"("a":1:2 to :9))"#];
    let leaf = (vec(any::<Index>(), 0..4), 0..3usize, any_attr(), select(locations)).prop_map(
        |(operands, results, attr, location)| Sketch {
            operands,
            results,
            attr,
            location,
            regions: Vec::new(),
        },
    );
    let leaf = leaf.boxed();
    let op = leaf.clone().prop_recursive(3, 16, 4, move |inner| {
        (leaf.clone(), vec(vec(inner, 0..4), 1..3))
            .prop_map(|(op, regions)| Sketch { regions, ..op })
    });
    vec(op, 0..5)
}

/// Writes a graph region, in which any op may use any value in sight, earlier or later.
fn spell(ops: &[Sketch], prefix: &str, mut visible: Vec<String>, out: &mut String) {
    let results =
        |(at, op): (usize, &Sketch)| (0..op.results).map(move |n| format!("%{prefix}_{at}#{n}"));
    visible.extend(ops.iter().enumerate().flat_map(results));
    let types = |count| vec!["i8"; count].join(",");
    for (at, op) in ops.iter().enumerate() {
        let operands = op.operands.iter().filter(|_| !visible.is_empty());
        let operands: Vec<_> = operands.map(|index| index.get(&visible).as_str()).collect();
        if op.results > 0 {
            write!(out, "%{prefix}_{at}:{} = ", op.results).unwrap();
        }
        write!(out, "\"x.op{}\"({})", op.results, operands.join(",")).unwrap();
        for (index, region) in op.regions.iter().enumerate() {
            let prefix = format!("{prefix}_{at}r{index}");
            write!(
                out,
                "{}{{^b(%{prefix}: i8 {}):",
                if index == 0 { "(" } else { "," },
                op.location
            )
            .unwrap();
            spell(region, &prefix, [&visible[..], &[format!("%{prefix}")]].concat(), out);
            out.push_str(if index + 1 == op.regions.len() { "})" } else { "}" });
        }
        let (inputs, outputs) = (types(operands.len()), types(op.results));
        writeln!(out, "{{a = {}}} : ({inputs}) -> ({outputs}) {}", op.attr, op.location).unwrap();
    }
}

proptest! {
    #![proptest_config(seeded(200))]

    #[test]
    fn text_to_bytecode_to_text_is_the_identity(ops in any_ops(), version in 0..=VERSION) {
        let mut source = String::new();
        spell(&ops, "v", Vec::new(), &mut source);
        let original = parse(&source);
        let copy = read(&encode(&original, version));
        prop_assert_eq!(text(&copy), text(&original));
        if version >= 3 {
            prop_assert_eq!(use_lists(&copy), use_lists(&original));
        }
    }
}
