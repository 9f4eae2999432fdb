//! The helpers as a dialect's tests use them.

use plica_driver::Opt;
use plica_testing::{TestFile, check_directory, diagnostics, opt};

#[test]
fn files_run_by_their_run_lines() {
    let mut seen = Vec::new();
    check_directory(Opt::new(), "tests/files", |name, output| {
        seen.push(format!("{name}\n{output}"))
    });
    let flags = "flags\n\"builtin.module\"() ({\n  \"x.op\"() : () -> ()\n}) : () -> ()\n\n";
    assert_eq!((seen.len(), seen[0].as_str()), (2, flags));
    assert!(seen[1].starts_with("nested/lit\n// RUN: mlir-opt"), "{}", seen[1]);
    assert!(seen[1].contains("\nmodule @m {\n}\n") && seen[1].contains("<stdin>:3:1: error: "));
}

#[test]
fn a_file_can_fail_in_every_way() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("failing.mlir");
    for (text, problem) in [
        ("module {}", "no `// RUN:` line"),
        ("// RUN: --cse\n?", "failing.mlir:2:1: error: "),
        ("// RUN: not plica-opt %s", "the tool succeeded"),
        ("// RUN: plica-opt %s | grep x", "'grep' cannot run here"),
        ("// RUN: --verify-diagnostics\n// expected-error {{x}}", "was not produced"),
    ] {
        std::fs::write(&path, text).unwrap();
        let error = TestFile { name: "failing".into(), path: path.clone() }.run(&Opt::new());
        assert!(
            error.as_ref().is_err_and(|error| error.to_string().contains(problem)),
            "{text}: {error:?}"
        );
    }
}

#[test]
fn kept_names_make_one_more_op_one_more_line() {
    let print = |extra: &str| {
        let text = format!(
            r#"{extra} %7 = "x.a"() : () -> i1
               %pair, %second =
                 "x.b"(%7) ({{ ^b(%item: i1, %arg9: i1): "x.c"(%item) : (i1) -> () }}) : (i1) -> (i1, i1)"#
        );
        opt(Opt::new(), "--allow-unregistered-dialect --keep-value-names", &text)
    };
    let (before, after) = (print(""), print(r#"%new = "x.new"() : () -> i1"#));
    assert!(before.contains("%pair:2 = \"x.b\"(%_7)") && before.contains("(%item)"), "{before}");
    assert_eq!(after.replace("  %new = \"x.new\"() : () -> i1\n", ""), before);
}

#[test]
#[should_panic(expected = "<stdin>:1:1: error: ")]
fn a_failure_shows_its_diagnostic() {
    opt(Opt::new(), "", "?");
}

#[test]
#[should_panic(expected = "nothing to say")]
fn a_snapshot_of_diagnostics_cannot_be_empty() {
    assert!(diagnostics(Opt::new(), "", "?").ends_with("\n?\n^\n"));
    diagnostics(Opt::new(), "", "");
}
