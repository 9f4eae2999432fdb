//! A dialect and a pass written with the prelude alone, seen through the tool's flags.
#![cfg(feature = "testing")]

use plica::prelude::*;
use plica::{Opt, testing};

#[op("toy.neg", format = "$x attr-dict")]
#[traits(Pure)]
#[patterns(twice)]
struct Neg {
    x: Operand<I32>,
    out: Result<I32>,
}

#[op("toy.max", format = "$x `,` $y attr-dict")]
#[traits(Pure)]
struct Max {
    x: Operand<I32>,
    y: Operand<I32>,
    out: Result<I32>,
}

impl Fold for Max {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        Folded::value(self.x(cx)).filter(|_| self.x(cx) == self.y(cx))
    }
}

/// Its format forgets its attributes.
#[op("toy.lossy")]
struct Lossy {}

impl Syntax for Lossy {
    fn parse(_: &mut OpParser) -> ParseResult<()> {
        Ok(())
    }

    fn print(self, _: &mut OpPrinter) {}
}

rules! {
    twice: Neg(Neg(x)) => x;
}

fn toy() -> Dialect {
    dialect!("toy": Neg, Max, Lossy)
}

const FOREIGN: &str = "--allow-unregistered-dialect";

fn body(index: usize) -> String {
    format!(
        "module @m{index} {{
           %x = \"x.source\"() : () -> i32
           %a = toy.neg %x
           %b = toy.neg %a {{n = {index}}}
           \"x.sink\"(%b) : (i32) -> ()
         }}\n"
    )
}

#[test]
fn rules_are_traced_and_counted() {
    let flags = format!("{FOREIGN} --canonicalize --trace-rewrites --count-rewrites");
    let report = testing::diagnostics(toy, &flags, &body(0));
    assert!(report.starts_with("toy.neg/twice\n  - %2 = toy.neg %1 {n = 0 : i64}\n"), "{report}");
    assert!(report.contains(" 1  toy.neg/twice\n") && report.contains(" 0  toy.max/fold\n"));
    let flags = format!("{FOREIGN} --canonicalize=disable-patterns=twice --keep-value-names");
    assert!(testing::opt(toy, &flags, &body(0)).contains("%b = toy.neg %a"));
}

#[test]
fn statistics_add_up_over_functions() {
    let text = (body(0) + &body(1)).replace("%a = ", "%repeat = toy.neg %x  %a = ");
    let report =
        testing::diagnostics(toy, &format!("{FOREIGN} --cse --mlir-pass-statistics"), &text);
    assert_eq!(report, "Pass statistics report\n  cse\n    (S) 2 ops erased\n");
}

#[test]
fn a_trace_does_not_depend_on_threads() {
    let text: String = (0..600).map(body).collect();
    let flags = format!("{FOREIGN} -p 'any(any(canonicalize))' --trace-rewrites");
    let trace = testing::diagnostics(toy, &flags, &text);
    assert_eq!(trace.matches("toy.neg/twice").count(), 600);
    assert!(trace == testing::diagnostics(toy, &(flags + " --mlir-disable-threading"), &text));
}

#[test]
fn a_printer_that_loses_something_fails_the_round_trip() {
    assert!(testing::roundtrip(toy, "toy.lossy").contains("toy.lossy"));
    let error = testing::diagnostics(toy, "--verify-roundtrip", "\"toy.lossy\"() {a} : () -> ()");
    assert!(
        error.contains("custom form") && error.contains("before: \"toy.lossy\"() {a}"),
        "{error}"
    );
}

#[test]
fn a_local_reproducer_holds_the_pass_that_panicked() {
    let crash = AnyPass::from_fn("crash", "Panic", |_, _| panic!("boom"));
    let tool = Opt::from(toy).pass(crash);
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR")).join("local-reproducer.mlir");
    let flags = format!(
        "{FOREIGN} -p 'any(canonicalize,any(any(cse),crash))' --mlir-pass-pipeline-local-reproducer \
         --mlir-pass-pipeline-crash-reproducer '{}'",
        path.display()
    );
    let panicked = "<stdin>:1:1: error: the pass 'crash' panicked on 'builtin.module': boom\n";
    assert!(testing::diagnostics(&tool, &flags, &(body(0) + &body(1))).starts_with(panicked));
    let saved = std::fs::read_to_string(path).unwrap();
    assert!(
        saved.contains("\"builtin.module(builtin.module(crash))\"") && !saved.contains("toy.neg")
    );
    let again = testing::diagnostics(&tool, &format!("{FOREIGN} --run-reproducer"), &saved);
    assert!(again.starts_with(panicked), "{again}");
}

#[test]
#[cfg(feature = "func")]
fn a_function_pass_nests_itself() {
    let greet = AnyPass::from_fn("greet", "Name each function", |op, cx| {
        let name = op.attr(cx, "sym_name").unwrap().display(cx).to_string();
        cx.log(name);
        Ok(())
    });
    let tool = Opt::new().pass(greet.on(Anchor::Function));
    let text = "func.func private @f()  module @m {}  func.func private @g()";
    assert_eq!(testing::diagnostics(tool, "--greet --greet", text), r#""f""f""g""g""#);
}
