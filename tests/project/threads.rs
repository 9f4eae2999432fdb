//! Files large enough to be shared out among threads give what one thread gives.

use plica::Opt;
use plica::dialects::registry;
use plica::prelude::{Context, Ir};
use plica::text::{PrintFlags, Source};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

/// A function with named, numbered and nested values, an alias, and braces that are only text.
fn function(number: usize) -> String {
    let steps = (0..40).map(|step| {
        let next = step + 1;
        format!(
            "  %c{step} = arith.constant {} : index // }} {{\n  \
             %v{next} = scf.if %p -> index {{\n    \
             %a = affine.apply affine_map<(d0) -> (d0 * {})>(%c{step})\n    scf.yield %a : index\n  \
             }} else {{\n    scf.yield %v{step} : index\n  }} {{note = \"}}\"}} loc(#late)\n",
            step % 7,
            number % 5 + 2,
        )
    });
    let steps: String = steps.collect();
    format!(
        "func.func @f{number}(%p: i1, %v0: index) -> index {{\n{steps}  return %v40 : index\n}}\n"
    )
}

fn module() -> String {
    (0..80).map(function).collect::<String>() + "#late = loc(\"late.c\":1:2)\n"
}

fn assert_same_on_one_thread(flags: &[&str], input: &str) -> bool {
    let shared = Opt::new().run(flags, input);
    let alone = Opt::new().run([flags, &["--mlir-disable-threading"]].concat(), input);
    assert!(shared == alone, "{flags:?}: {} against {}", shared.stderr, alone.stderr);
    shared.success
}

#[test]
fn output_is_the_same() {
    let module = module();
    for flags in [
        &["--mlir-print-debuginfo"][..],
        &["--mlir-print-op-generic"],
        &["--canonicalize", "--cse"],
    ] {
        assert!(assert_same_on_one_thread(flags, &module));
    }
}

#[test]
fn a_comment_sign_inside_an_unknown_attribute_is_only_text() {
    let tricky = "\"x.op\"() {a = #x.url<http://a>} : () -> ()\n  return %v40";
    assert!(assert_same_on_one_thread(
        &["--allow-unregistered-dialect"],
        &module().replace("return %v40", tricky)
    ));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn the_first_error_is_the_same(cuts in prop::collection::vec(any::<prop::sample::Index>(), 3)) {
        let mut module = module();
        for cut in cuts {
            let at = cut.index(module.len() - 4);
            module.replace_range(at..at + 4, "");
        }
        assert_same_on_one_thread(&[], &module);
    }
}

/// One long block, in which ops use values from near and far, some from inside regions.
fn long_function(last: &str) -> String {
    let steps = (1..4000).map(|step| {
        let (previous, far) = (step - 1, step * 7919 % 4001 % step);
        match step % 50 {
            0 => format!(
                "  %v{step} = scf.execute_region -> i32 {{\n    \
                 %inner = arith.subi %v{previous}, %v{far} : i32\n    cf.br ^next(%inner : i32)\n  \
                 ^next(%passed: i32 loc(#late)):\n    scf.yield %passed : i32\n  }} loc(#late)\n"
            ),
            _ => format!(
                "  %v{step} = arith.addi %v{previous}, %v{far} {{filler = \"{:0>120}\"}} : i32\n",
                0
            ),
        }
    });
    let steps: String = steps.collect();
    format!(
        "func.func @f(%v0: i32) -> i32 {{\n{steps}{last}  return %v3999 : i32\n}}\n\
         #late = loc(\"late.c\":1:2)\n"
    )
}

#[test]
fn a_long_block_is_read_the_same_down_to_its_use_lists() {
    let function = long_function("");
    let unindented = function.replace("\n    ", "\n").replace("\n  ", "\n");
    for text in [&function, &unindented, &function.replace('\n', "\r\n")] {
        assert!(assert_same_on_one_thread(&["--mlir-print-debuginfo"], text));
        assert!(assert_same_on_one_thread(&["--canonicalize", "--cse"], text));
        let uses = |registry| {
            let mut ir = Ir::new(&Context::new(registry));
            let module = ir.parse(text).unwrap();
            let results = module.walk(&ir).flat_map(|op| op.results(&ir));
            let users = results.flat_map(|result| result.uses(&ir));
            users
                .map(|usage| (usage.op.location(&ir).position(&ir), usage.index))
                .collect::<Vec<_>>()
        };
        assert!(uses(registry()) == uses(registry().single_threaded()));
    }
}

#[test]
fn names_clash_across_the_whole_of_a_long_block() {
    for last in [
        "  %v1 = arith.addi %v0, %v0 : i32\n",
        "  scf.execute_region {\n    %v1 = arith.addi %v0, %v0 : i32\n    scf.yield\n  }\n",
        "  %wide = arith.addi %v1, %v1 : i64\n",
        "  %second = arith.addi %v1#1, %v1 : i32\n",
        "  %gone = arith.addi %inner, %v1 : i32\n",
        "  cf.br ^next\n",
    ] {
        assert!(!assert_same_on_one_thread(&[], &long_function(last)), "{last}");
    }
}

#[test]
fn a_file_that_is_written_while_it_is_printed_is_whole() {
    let function =
        |number| format!("func.func @f{number}(%x: i8) -> i8 {{\n  return %x : i8\n}}\n");
    let half: String = (0..9000).map(function).collect();
    let late = [
        "",
        "func.func private @late() attributes {a = distinct[7]<>}\n",
        "func.func private @late() attributes {a = affine_map<(d0) -> (d0 + 1)>}\n",
    ];
    for late in late {
        let text = [&half, late, &half.replace("@f", "@g")].concat();
        assert!(assert_same_on_one_thread(&[], &text));
        assert!(assert_same_on_one_thread(&["--mlir-print-debuginfo"], &text));
    }
}

#[test]
fn a_file_that_is_read_in_parts_is_the_same_as_its_text() {
    let (function, path) = (long_function(""), concat!(env!("CARGO_TARGET_TMPDIR"), "/parts.mlir"));
    let with = |line: String| function.replacen("  %v2001 =", &(line + "\n  %v2001 ="), 1);
    let size = |at: usize| [3, 9_000, 70_000][at % 7 % 3];
    let numbers = |between| vec!["1"; 80_000].join(between);
    let entry = |at: usize| {
        format!("\n      w{at}: \"0x01000000{}\"", format!("{at:04X}").repeat(size(at)))
    };
    let weights = |entries: Vec<String>, after: &str| {
        let user = |at| {
            format!("%w{at} = arith.constant dense_resource<w{at}> : tensor<{}xi16>\n", size(at))
        };
        let (users, entries) = ((0..60).map(user).collect::<String>(), entries.join(","));
        format!(
            "{users}{function}\n{{-#\n  dialect_resources: {{\n    builtin: {{{entries}\n    }}\n  }}{after}\n#-}}\n"
        )
    };
    let entries = || (0..60).map(entry).collect::<Vec<_>>();
    let tools =
        format!(",\n  external_resources: {{\n    tool: {{{}\n    }}\n  }}", entries().join(","));
    let texts = [
        function.clone(),
        format!(
            "module {{\n{}}}\n#late = loc(unknown)",
            (0..80).map(self::function).collect::<String>()
        ),
        function.replace('\n', " "),
        format!("// {}\n{function}", numbers(" - ")),
        with(format!("  // {}", numbers("\n// "))),
        with(format!("  %long = arith.constant dense<[{}]> : tensor<80000xi8>", numbers(", "))),
        with(format!("  %tall = arith.constant dense<[{}]> : tensor<80000xi8>", numbers(",\n"))),
        with(format!("  %far = arith.constant 1 : i8{}loc(\"far\")", "\n".repeat(200_000))),
        with("  %wrong = arith.addi %v1 : i32".into()),
        function[..function.len() / 2].into(),
        String::new(),
        weights(entries(), ""),
        weights(entries(), "").replace('\n', "\r\n"),
        weights(entries(), &tools),
        weights([entries(), entries()].concat(), ""),
        weights(entries(), "").replace("w50: ", "w40: "),
        weights(entries(), "").replace("\",\n      w50", "\"\n      w50"),
    ];
    for (index, text) in texts.iter().enumerate() {
        let printed = |cx: &Context, source: Source| {
            let (mut ir, mut out) = (Ir::new(cx), Vec::new());
            let module = ir.parse_unverified(&source).map_err(|error| error.to_string())?;
            module
                .write(&ir, &PrintFlags { debug_info: true, ..PrintFlags::default() }, &mut out)
                .unwrap();
            Ok::<_, String>(out)
        };
        let alone = Context::new(registry().single_threaded());
        let expected = printed(&alone, Source::new(&alone, "in", text.as_bytes(), 1));
        assert_eq!(expected.is_err(), matches!(index, 8 | 9 | 15 | 16), "text {index}");
        std::fs::write(path, text).unwrap();
        let file = std::fs::File::open(path).unwrap();
        for cx in [Context::new(registry()), alone] {
            assert!(
                printed(&cx, Source::of_file(&cx, "in", &file).unwrap()) == expected,
                "text {index}"
            );
        }
    }
}
