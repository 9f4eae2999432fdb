//! Files large enough to be shared out among threads give what one thread gives.

use plica::Opt;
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
fn a_comment_sign_inside_an_unknown_attribute_hides_no_brace() {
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
