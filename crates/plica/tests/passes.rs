//! The stock passes on a dialect that they have never seen, and on programs of awkward shapes.
#![cfg(all(feature = "testing", feature = "all-dialects"))]

use plica::function::{self, FunctionLike};
use plica::number::IntRange;
use plica::prelude::*;
use plica::testing::opt;

#[op("toy.def")]
#[traits(FunctionLike, Symbol, IsolatedFromAbove)]
struct Def {
    sym_name: Attr<SymbolName>,
    function_type: Attr<FunctionType>,
    sym_visibility: OptionalAttr<&str>,
    arg_attrs: OptionalAttr<Vec<Dictionary>>,
    res_attrs: OptionalAttr<Vec<Dictionary>>,
    body: Region,
}

impl Syntax for Def {
    fn parse(p: &mut OpParser) -> ParseResult<()> {
        function::parse(p)
    }

    fn print(self, p: &mut OpPrinter) {
        function::print(*self, p);
    }
}

impl Callable for Def {
    fn callable_region(&self, ir: &Ir) -> Region {
        self.body(ir)
    }

    fn signature<'a>(&self, ir: &'a Ir) -> FunctionType<'a> {
        self.function_type(ir)
    }
}

#[op("toy.give", format = "$values attr-dict `:` type($values)")]
#[traits(Pure, ReturnLike)]
struct Give {
    values: Operands,
}

#[op(
    "toy.run",
    format = "$callee `(` $inputs `)` attr-dict `:` functional-type($inputs, $outputs)"
)]
struct Run {
    callee: Attr<FlatSymbolRef>,
    inputs: Operands,
    outputs: Results,
}

impl Call for Run {
    fn target(&self, ir: &Ir) -> Callee {
        Callee::Symbol(self.callee(ir).to_attr(ir))
    }

    fn passed<'a>(&self, ir: &'a Ir) -> Values<'a> {
        self.inputs(ir)
    }
}

#[op("toy.digit", format = "attr-dict `:` type($digit)")]
struct Digit {
    digit: Result,
}

impl InferRange for Digit {
    fn range(&self, cx: &RangeContext, value: Value) -> Option<IntRange> {
        Some(IntRange::unsigned(cx.width(value.ty(cx))?, 0, 9))
    }
}

const TOY: &str = "
    toy.def private @tens(%x: i32, %unused: i32) -> i32 {
      %ten = arith.constant 10 : i32
      %tens = arith.divui %x, %ten : i32
      toy.give %tens : i32
    }
    toy.def @main() -> i32 {
      %digit = toy.digit : i32
      %tens = toy.run @tens(%digit, %digit) : (i32, i32) -> i32
      toy.give %tens : i32
    }";

fn toy(flags: &str) -> String {
    let toy = || dialect!("toy": Def, Give, Run, Digit).requires(plica::dialects::arith::dialect);
    opt(toy, flags, TOY)
}

#[test]
fn a_new_dialect_is_optimized_through_its_interfaces() {
    let inlined = toy("--inline");
    assert!(!inlined.contains("@tens") && inlined.contains("arith.divui"), "{inlined}");
    let narrowed = toy("--remove-dead-values");
    assert!(narrowed.contains("@tens(%arg0: i32) -> i32"), "{narrowed}");
    let bounded = toy("--int-range-optimizations");
    assert_eq!(bounded.matches("toy.give %c0_i32").count(), 2, "{bounded}");
}

/// `@f0` is public, and each function calls the next one `calls` times, as far as `@f{depth}`.
fn call_tower(depth: usize, calls: usize) -> String {
    let function = |level: usize| {
        let call = format!("call @f{}() : () -> ()\n", level + 1);
        let calls = call.repeat(if level < depth { calls } else { 0 });
        let visibility = if level > 0 { "private" } else { "" };
        format!(
            "func.func {visibility} @f{level}() {{ call @work() : () -> ()\n{calls} return }}\n"
        )
    };
    (0..=depth).map(function).chain(["func.func private @work()".into()]).collect()
}

#[test]
fn a_long_chain_of_calls_is_inlined_whole() {
    let output = opt(plica::Opt::new(), "--inline", &call_tower(600, 1));
    assert_eq!(
        (output.matches("func.func").count(), output.matches("call @work").count()),
        (2, 601)
    );
}

#[test]
fn inlining_that_would_double_sixty_times_stops_at_its_limit() {
    let output = opt(plica::Opt::new(), "--inline=max-growth=1000", &call_tower(60, 2));
    assert!((1_000..10_000).contains(&output.lines().count()), "{}", output.lines().count());
}
