//! A panic in a user's code is reported with the rule, the op and its place, on any thread.
#![cfg(all(feature = "testing", feature = "func", feature = "arith"))]

use plica::Opt;
use plica::pass::Pipeline;
use plica::prelude::*;
use plica::rewrite::conversion::{Conversion, Converted, Converter, Legality, Target};
use plica::rewrite::{CanonicalizeOptions, canonicalize};
use plica::testing::RewriteCheck;

macro_rules! ops {
    ($($name:literal $(#[$more:meta])* $op:ident;)*) => {$(
        #[op($name)]
        #[traits(Pure)]
        $(#[$more])*
        struct $op {
            x: Operand<I32>,
            out: Result<I32>,
        }
    )*};
}

ops! {
    "bad.fold" Folding;
    "bad.pattern" #[patterns(explode)] Matching;
    "bad.verify" Verifying;
    "bad.syntax" Written;
    "bad.meaning" Running;
    "bad.plain" Plain;
}

fn boom<T>() -> T {
    panic!("boom")
}

impl Fold for Folding {
    fn fold(self, _: &FoldContext) -> Option<Folded> {
        boom()
    }
}

/// It has erased its op by the time that it panics.
fn explode(op: Matching, b: &mut Builder) -> Option<()> {
    let x = op.x(b);
    op.replace(b, [x]);
    boom()
}

impl Verify for Verifying {
    fn verify(self, _: &Ir) -> Result<(), Diagnostic> {
        boom()
    }
}

impl Syntax for Written {
    fn parse(_: &mut OpParser) -> ParseResult<()> {
        boom()
    }

    fn print(self, _: &mut OpPrinter) {
        boom()
    }
}

semantics! {
    Running => |_x: Int| boom::<Int>();
    Matching => |x: Int| x;
}

fn bad() -> Dialect {
    dialect!("bad": Folding, Matching, Verifying, Written, Running, Plain)
}

/// A module with `op` at 2:6, and then enough ops to be shared out among threads.
fn module(op: &str, functions: usize) -> String {
    let filler: String = (0..200).map(|n| format!("%v{n} = arith.muli %x, %x : i32\n")).collect();
    let other = |n| format!("func.func @g{n}(%x: i32) {{\n{filler}return\n}}\n");
    let first = format!("func.func @f(%x: i32) -> i32 {{\n%y = {op}\nreturn %y : i32\n}}\n");
    first + &(0..functions).map(other).collect::<String>()
}

fn generic(name: &str) -> String {
    format!("\"bad.{name}\"(%x) : (i32) -> i32")
}

fn lower(ir: &mut Ir, root: Op) -> Result<(), Diagnostic> {
    let target = Target::new(ir).op::<Plain>(Legality::Illegal);
    let pattern = |_: Plain, _: &mut Converter| -> Converted { boom() };
    Conversion::new(target).with("lower", pattern).partial(ir, root)
}

fn tool() -> Opt {
    Opt::from(bad).pass(AnyPass::from_fn("lower", "Convert", |op, cx| lower(cx, op)))
}

#[test]
fn the_tool_names_the_rule_the_op_and_the_place() {
    let placed =
        |culprit: &str, op| format!("<stdin>:2:6: error: {culprit} panicked on 'bad.{op}': boom\n");
    let passed_on =
        |culprit: &str, op| format!(" {culprit} panicked on 'bad.{op}' at <stdin>:2:6: boom\n");
    for (op, flags, expected) in [
        (generic("fold"), "--canonicalize", placed("the fold", "fold")),
        (generic("fold"), "--inline", placed("the fold", "fold")),
        (generic("fold"), "--sccp", passed_on("the fold", "fold")),
        (generic("pattern"), "--canonicalize", placed("the pattern 'explode'", "pattern")),
        (
            generic("pattern"),
            "-p 'any(any(canonicalize))'",
            placed("the pattern 'explode'", "pattern"),
        ),
        (generic("plain"), "--lower", placed("the pattern 'lower'", "plain")),
        (generic("verify"), "", placed("the verifier", "verify")),
        ("bad.syntax".into(), "", placed("the parser", "syntax")),
        (generic("syntax"), "", passed_on("the printer", "syntax")),
        (generic("meaning"), "--cse --check-rewrites", passed_on("the meaning", "meaning")),
    ] {
        for functions in [0, 100] {
            let outcome = tool().run(shell_words(flags), module(&op, functions));
            assert!(!outcome.success && outcome.stderr.contains(&expected), "{flags}: {outcome:?}");
        }
    }
    let outcome = tool().interpret(["-", "--entry=f", "1"], module(&generic("meaning"), 0));
    assert_eq!(outcome.stderr, format!("plica-run: error:{}", passed_on("the meaning", "meaning")));
}

fn shell_words(flags: &str) -> Vec<String> {
    flags.split_whitespace().map(|word| word.replace('\'', "")).collect()
}

#[test]
fn the_api_returns_the_error_and_keeps_the_other_functions() {
    type Run = fn(&mut Ir, Op) -> Result<(), Diagnostic>;
    let greedy: Run = |ir, op| canonicalize(ir, op, &CanonicalizeOptions::default()).map(drop);
    let pipeline: Run = |ir, op| {
        let pass = AnyPass::from_fn("crash", "Panic", |op, cx| {
            op.walk_of::<Plain>(cx).try_for_each(|_| boom())
        });
        Pipeline::on_module().with(pass.on(Anchor::Function)).run(ir, op).map(drop)
    };
    for (op, run, expected) in [
        ("fold", greedy, "2:6: error: the fold panicked on 'bad.fold': boom"),
        ("pattern", greedy, "2:6: error: the pattern 'explode' panicked on 'bad.pattern': boom"),
        ("plain", lower, "2:6: error: the pattern 'lower' panicked on 'bad.plain': boom"),
        ("plain", pipeline, "1:1: error: the pass 'crash' panicked on 'func.func': boom"),
    ] {
        let mut ir = Ir::new(&Context::new(tool().registry()));
        let root = ir.parse(module(&generic(op), 30)).unwrap();
        let error = run(&mut ir, root).unwrap_err().to_string();
        assert!(error.ends_with(expected), "{error}");
        assert_eq!(root.display(&ir).to_string().matches("func.func").count(), 31);
    }
}

#[test]
fn the_check_of_rewrites_blames_the_rule() {
    let report = RewriteCheck::new(|| dialect!("bad": Matching)).run().to_string();
    assert!(report.contains("the pattern 'explode' panicked on 'bad.pattern': boom"), "{report}");
}
