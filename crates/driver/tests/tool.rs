//! The tool's behaviour on strings, with no dialect but `builtin`.

use plica_driver::{Opt, Outcome};
use plica_ir::Attribute;
use plica_rewrite::pass::AnyPass;

const OP: &str = r#""x.op"() : () -> ()"#;
const PRINTED: &str = "module {\n  \"x.op\"() : () -> ()\n}\n\n";

fn tool() -> Opt {
    let tag = AnyPass::from_fn("tag", "Add an attribute", |op, cx| {
        op.set_attr(cx, "x.tag", Attribute::UNIT);
        cx.count("tagged", 1);
        Ok(())
    });
    let comment = AnyPass::from_fn("comment", "Speak of each x.op", |root, cx| {
        for op in root.walk(cx).filter(|op| op.name(cx) == "x.op").collect::<Vec<_>>() {
            cx.emit(op.warning(cx, "odd op 42").with_note(cx, op.location(cx), "a (note)"));
            cx.emit(op.remark(cx, "seen"));
        }
        Ok(())
    });
    let refuse = AnyPass::from_fn("refuse", "Fail", |op, cx| Err(op.error(cx, "is refused")));
    Opt::new().pass(tag).pass(comment).pass(refuse)
}

fn run(flags: &str, input: impl AsRef<[u8]>) -> Outcome {
    tool().run(["--allow-unregistered-dialect"].into_iter().chain(flags.split_whitespace()), input)
}

#[track_caller]
fn output(flags: &str, input: impl AsRef<[u8]>) -> String {
    let outcome = run(flags, input);
    assert!(outcome.success, "{}", outcome.stderr);
    String::from_utf8(outcome.stdout).unwrap()
}

#[track_caller]
fn error(flags: &str, input: impl AsRef<[u8]>) -> String {
    let outcome = run(flags, input);
    assert!(!outcome.success);
    outcome.stderr
}

#[test]
fn output_ends_as_that_of_mlir_opt_does() {
    assert_eq!(output("", OP), PRINTED);
    assert_eq!(output("", ""), "module {\n}\n\n");
    assert_eq!(output("--mlir-print-local-scope", ""), "module {\n}\n");
    assert_eq!(output("--no-implicit-module", OP), format!("{OP}\n\n"));
}

#[test]
fn flags_have_many_spellings() {
    let tagged = "module attributes {x.tag} {\n}\n\n";
    for flags in [
        "-tag",
        "--tag - -o -",
        "--pass-pipeline=builtin.module(tag)",
        "-pass-pipeline any(tag)",
        "-p any(tag) --mlir-print-op-generic=false --verify-each=0 -- -",
    ] {
        assert_eq!(output(flags, ""), tagged, "{flags}");
    }
}

#[test]
fn bad_flags_are_explained() {
    for (flags, message) in [
        ("--canonicalise", "did you mean '--canonicalize'?"),
        ("--print-op-generic", "did you mean '--mlir-print-op-generic'?"),
        ("--zzzzzz", "--help lists them"),
        ("--canonicalize=topdown=1", "there is no option 'topdown'; did you mean 'top-down'?"),
        ("--mlir-print-ir-after=ces", "there is no pass 'ces'; did you mean 'cse'?"),
        ("--mlir-timing=soon", "--mlir-timing takes true or false, not 'soon'"),
        ("--dialect-reference=biultin", "did you mean 'builtin'?"),
        ("-o", "-o needs a value"),
        ("a b", "only one input file"),
        ("--cse -p any(cse)", "give only one of"),
        ("--run-reproducer", "holds no pipeline"),
    ] {
        let error = error(flags, "");
        assert!(error.starts_with("plica-opt: error: ") && error.contains(message), "{error}");
    }
    assert_eq!(
        error("-p any(cse,tags)", ""),
        "<pipeline>:1:9: error: there is no pass 'tags'; did you mean 'tag'?\nany(cse,tags)\n        ^\n"
    );
}

#[test]
fn a_diagnostic_shows_its_line_safely() {
    let shown = run("--comment", format!("\r\n\t {OP} // \x1b[2J\r\n")).stderr;
    let expected = format!("<stdin>:2:3: warning: odd op 42\n\t {OP} // \u{FFFD}[2J\n\t ^\n");
    assert!(shown.starts_with(&expected), "{shown}");

    let shown = error("", format!("{}?{}", " ".repeat(9_999), " ".repeat(9_999)));
    let [first, line, caret] = shown.lines().collect::<Vec<_>>()[..] else { panic!("{shown}") };
    assert!(first.starts_with("<stdin>:1:10000: error: ") && line.len() < 400, "{shown}");
    assert_eq!(line.find('?'), caret.find('^'));
}

#[test]
fn diagnostics_can_be_hidden() {
    let kinds = |flags| {
        let shown = run(&format!("--comment {flags}"), OP).stderr;
        ["warning:", "note:", "remark:"].map(|kind| shown.contains(kind))
    };
    assert_eq!(kinds(""), [true, true, true]);
    assert_eq!(kinds("--mlir-disable-diagnostic-notes"), [true, false, true]);
    assert_eq!(kinds("--mlir-diagnostic-verbosity-level=warnings"), [true, true, false]);
    assert_eq!(kinds("--mlir-diagnostic-verbosity-level=errors"), [false, false, false]);
}

#[test]
fn encodings_change_neither_output_nor_columns() {
    let text = "\"x.op\"() {s = \"näme 名\"} : () -> ()\r\n\t\"x.op\"() : () -> () // 名";
    let units = || "\u{FEFF}".encode_utf16().chain(text.encode_utf16());
    let clean = run("--mlir-print-debuginfo --comment", text.replace('\r', "") + "\n");
    assert!(clean.success);
    for saved in [
        format!("\u{FEFF}{text}").into_bytes(),
        units().flat_map(u16::to_le_bytes).collect(),
        units().flat_map(u16::to_be_bytes).collect(),
    ] {
        assert_eq!(run("--mlir-print-debuginfo --comment", saved), clean);
    }
    let raw = output("", b"\xEF\xBB\xBF\"x.op\"() {s = \"\xFF\"} : () -> () // \xC3");
    assert!(raw.contains(r#"s = "\FF""#), "{raw}");
}

#[test]
fn a_stream_of_any_length_is_read_whole() {
    for length in [65_535, 65_536, 65_537, 1_114_112, 1_200_000] {
        assert_eq!(output("", " ".repeat(length - OP.len()) + OP), PRINTED);
    }
}

#[test]
fn split_pieces_keep_their_lines_and_fail_alone() {
    let outcome = run("--split-input-file", format!("{OP}\n// -----\n\n ?\n// -----\n{OP}"));
    assert!(!outcome.success && outcome.stderr.starts_with("<stdin>:4:2: error"), "{outcome:?}");
    assert_eq!(outcome.stdout, format!("{PRINTED}// -----\n// -----\n{PRINTED}").as_bytes());
    assert_eq!(
        output("--split-input-file=CUT --output-split-marker=JOIN", format!("{OP}\nCUT\n{OP}")),
        format!("{PRINTED}JOIN\n{PRINTED}")
    );
    let flags = "--split-input-file --mlir-print-debuginfo --mlir-print-local-scope";
    assert!(output(flags, "\n// -----\n").ends_with("} loc(\"<stdin>\":2:9)\n"));
}

#[test]
fn expectations_are_met_in_every_form() {
    let text = format!(
        "// expected-warning@below {{{{odd op}}}}
         // expected-note-re @+1 {{{{a ({{{{[a-z]{{4}}}}}})}}}}
         {OP}
         // expected-remark@-1 {{{{seen}}}}\r
         {OP}
         // expected-warning-re@-1 {{{{op {{{{[0-9]+}}}}}}}}
         // expected-note@above {{{{}}}}
         // expected-remark@above {{{{seen}}}}
         // -----
         ? // expected-error {{{{}}}}
         // -----
         \"x.y\"(%0) : (i1) -> () // expected-error {{{{}}}}"
    );
    let outcome = run("--comment --split-input-file --verify-diagnostics", text);
    assert_eq!((outcome.success, outcome.stderr.as_str()), (true, ""));
    let unplaced = "// expected-error@unknown {{refused}}\nmodule {} loc(unknown)";
    assert_eq!(output("--refuse --verify-diagnostics", unplaced), "");
}

#[test]
fn expectations_can_fail_in_every_way() {
    for (text, message) in [
        ("// expected-error {{this}}", "1:4: error: expected error \"this\" was not produced"),
        ("?", "1:1: error: unexpected error: "),
        ("? // expected-warning {{}}", "unexpected error"),
        ("? // expected-error {{other words}}", "unexpected error"),
        ("// expected-error {{}}\n?", "unexpected error"),
        ("// expected-error@+2 {{}}\n// expected-error@+1 {{}}\n?", "was not produced"),
        ("// expected-error-re {{{{(}}}}", "regular expression is invalid"),
        ("// expected-error@-5 {{}}", "outside the file"),
        ("// expected-error@next {{}}", "expected @+N"),
        ("// expected-error {{open", "must end its line"),
    ] {
        let error = error("--verify-diagnostics", text);
        assert!(error.contains(message), "{text}: {error}");
    }
    assert_eq!(output("--comment --verify-diagnostics=only-expected", OP), PRINTED);
}

#[test]
fn dumps_follow_their_conditions() {
    let headings = |flags: &str| {
        let shown = run(&format!("-p any(cse,any(tag),refuse) {flags}"), "module @m {} module {}");
        let titles =
            shown.stderr.lines().filter_map(|line| line.strip_prefix("// -----// IR Dump "));
        titles.map(|title| title.replace(" //----- //", "")).collect::<Vec<_>>().join("; ")
    };
    let (tags, failure) = ("After Tag (tag); After Tag (tag)", "After Refuse Failed (refuse)");
    assert_eq!(headings("--mlir-print-ir-before cse"), "Before CSE (cse)");
    assert_eq!(headings("--mlir-print-ir-after=tag,refuse"), format!("{tags}; {failure}"));
    assert_eq!(
        headings("--mlir-print-ir-after-all"),
        format!("After CSE (cse); {tags}; {failure}")
    );
    assert_eq!(headings("--mlir-print-ir-after-change"), format!("{tags}; {failure}"));
    assert_eq!(headings("--mlir-print-ir-after-failure"), failure);

    let flags = "-p any(any(tag)) --mlir-print-ir-after-all --mlir-print-ir-module-scope";
    let shown = run(flags, "module @a {} module @b {}").stderr;
    let first = "// -----// IR Dump After Tag (tag) ('builtin.module' operation: @a) //----- //\n\
                 module {\n  module @a attributes {x.tag} {\n  }\n  module @b {\n  }\n}\n\n\n//";
    assert!(shown.starts_with(first), "{shown}");
}

#[test]
fn reports_add_up_over_ops_and_pieces() {
    let flags = "-p any(any(tag),tag) --split-input-file --mlir-pass-statistics --mlir-timing";
    let shown = run(flags, "module {} module {}\n// -----\nmodule {} module {}").stderr;
    assert!(shown.contains("  tag\n    (S) 4 tagged\n  tag\n    (S) 2 tagged\n"), "{shown}");
    let phases: Vec<_> =
        shown.lines().filter_map(|line| Some(line.split_once("%)  ")?.1)).collect();
    assert_eq!(phases, ["Input", "Parser", "Verifier", "tag", "tag", "Output", "Rest", "Total"]);
    assert_eq!(
        run("-p any(cse,any(tag)) --dump-pass-pipeline", "").stderr,
        "any(\n  cse,\n  any(\n    tag\n  )\n)\n"
    );
}

#[test]
fn the_graph_escapes_its_labels() {
    let text = r#"%0 = "x.a\22\0A&"() {s = "\\"} : () -> i1  "x.b"(%0) : (i1) -> ()"#;
    let graph = run("--view-op-graph", text).stderr;
    assert!(graph.contains(r#"n1 [label="x.a\"\\0A&amp;\ns = \"\\\\\"\n: i1"];"#), "{graph}");
    assert!(graph.ends_with("n1 -> n2 [label=\"0\"];\n}\n"), "{graph}");
}

#[test]
fn each_invalid_function_gets_its_error() {
    let bad = "module { ^b(%a: i1): } // expected-error {{}}\n";
    assert_eq!(output("--verify-diagnostics", format!("{bad}module {{}}\n{bad}")), "");
}

#[test]
fn a_nested_pass_can_strip_the_location_of_its_op() {
    let flags = "-p any(any(strip-debuginfo)) --mlir-print-debuginfo --mlir-print-local-scope";
    let expected = "module {\n  module @a {\n  } loc(unknown)\n} loc(\"<stdin>\":1:1)\n";
    assert_eq!(output(flags, "module { module @a {} }"), expected);
}

#[test]
fn large_constants_can_be_listed_or_left_out() {
    let text = r#""x.op"() {a = dense<[1, 2]> : tensor<2xi8>} : () -> ()"#;
    for (flags, printed) in [
        ("--mlir-print-elementsattrs-with-hex-if-larger=1", "dense<\"0x0102\">"),
        ("--mlir-print-elementsattrs-with-hex-if-larger -1", "dense<[1, 2]>"),
        ("--mlir-elide-elementsattrs-if-larger=1", "dense_resource<__elided__>"),
        ("--mlir-elide-elementsattrs-if-larger=2", "dense<[1, 2]>"),
    ] {
        assert!(output(flags, text).contains(printed), "{flags}");
    }
}

#[test]
fn stripping_reaches_block_arguments() {
    let text = r#""x.op"() ({ ^b(%a: i1): "x.end"() : () -> () }) : () -> ()"#;
    assert!(output("--mlir-print-debuginfo", text).contains("<stdin>"));
    assert!(!output("--mlir-print-debuginfo --strip-debuginfo", text).contains("<stdin>"));
}

#[test]
fn help_lists_flags_passes_and_dialects() {
    let help = output("--help=all", "?");
    for line in [
        "\nOutput:\n  -o <file> ",
        "\nPasses of this tool:\n  --comment ",
        "top-down=<bool>",
        "\nDialects:\n",
    ] {
        assert!(help.contains(line), "{line}");
    }
    assert!(output("--dialect-reference builtin", "").contains("builtin.module"));
    assert!(help.lines().all(|line| line.len() <= 80));
}

#[test]
fn the_short_help_names_every_pass_and_one_can_be_asked_about() {
    let help = output("-h", "");
    assert!(help.lines().count() < 70 && help.lines().all(|line| line.len() <= 80), "{help}");
    let words: Vec<_> = help.split_whitespace().filter_map(|it| it.strip_prefix("--")).collect();
    assert!(tool().passes().passes().iter().all(|pass| words.contains(&pass.name())));
    assert!(output("--help=inline", "").contains("max-growth=<count>"));
    assert!(output("--help=--run-reproducer", "").starts_with("  --run-reproducer "));
    assert!(error("--help=inlime", "").contains("did you mean '--inline'?"));
}

#[test]
fn a_pipeline_for_a_mistyped_op_is_refused() {
    let complaint = error("-p builtin.module(builtin.modle(tag))", OP);
    assert!(complaint.contains("did you mean 'builtin.module'?"), "{complaint}");
    assert_eq!(output("-p builtin.module(y.op(tag))", OP), PRINTED);
}

#[test]
fn the_interpreter_suggests_flags() {
    let complaint = tool().interpret(["--max-step=3", "-"], "").stderr;
    assert!(complaint.contains("did you mean '--max-steps'?"), "{complaint}");
}

#[test]
fn colours_need_a_terminal_or_the_flag() {
    for flags in ["--refuse", "--no-such-flag"] {
        assert!(!error(flags, OP).contains('\x1b'));
        assert!(error(&format!("--color {flags}"), OP).contains("\x1b[31merror:\x1b[0m"));
    }
}

#[test]
fn an_error_in_inlined_code_names_the_calls() {
    let text = r#"module {} loc(callsite(callsite("a":1:2 at "b":3:4) at "c":5:6))"#;
    let calls = "\nb:3:4: note: called from here\nc:5:6: note: called from here\n";
    assert_eq!(
        error("--refuse", text),
        format!("a:1:2: error: 'builtin.module' op is refused{calls}")
    );
    assert!(!error("--refuse --mlir-disable-diagnostic-notes", text).contains("note"));
}

#[test]
fn bytecode_is_written_on_request_and_recognized() {
    let marked = r#""x.op"() {a = "// -----"} : () -> ()"#;
    let bytes = run("--emit-bytecode --emit-bytecode-version=3", marked).stdout;
    assert!(bytes.starts_with(b"ML\xEFR\x07"));
    assert_eq!(output("--split-input-file", &bytes), output("", marked));
    assert!(error("", &bytes[..20]).contains("cannot read the bytecode at byte"));
    assert!(error("--emit-bytecode-version=3", OP).contains("needs --emit-bytecode"));
    assert!(error("--emit-bytecode --emit-bytecode-version=7", OP).contains("from 0 to 6"));
}
