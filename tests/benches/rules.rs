//! What rules cost: canonicalizing with 500 patterns of an outside dialect, and checking rules.

use divan::Bencher;
use divan::counter::ItemsCount;
use plica::Opt;
use plica::dialects::arith::{constant_int, int_value};
use plica::prelude::*;
use plica::rewrite::{AttachPattern, CanonicalizeOptions, Canonicalizer};
use plica::testing::RewriteCheck;
use plica::{OpType, Registry};

const PATTERNS: usize = 500;
const OPS: usize = 20_000;

#[family(format = "$lhs `,` $rhs attr-dict")]
#[traits(Pure)]
struct Sum {
    lhs: Operand<I64>,
    rhs: Operand<I64>,
    result: Result<I64>,
}

/// Adds the patterns that turn `(x + k) + k` into `x + 2k`, one for each `k` of `addends`.
fn attach<T: OpType>(registry: Registry, addends: &[i64]) -> Registry {
    addends.iter().fold(registry, |registry, &k| {
        registry.attach_pattern(format!("twice_{k}").leak(), move |op: T, b: &mut Builder| {
            let outer: Op = op.into();
            let inner: Op = outer.operand(b, 0).defined_by::<T>(b)?.into();
            [outer, inner]
                .iter()
                .all(|it| int_value(b, it.operand(b, 1)) == Some(k))
                .then_some(())?;
            let operands = [inner.operand(b, 0), constant_int(b, Type::I64, 2 * k)];
            outer.set_operands(b, operands);
            Some(())
        })
    })
}

macro_rules! sums {
    ($($op:ident $name:tt)*) => {
        $(
            /// A sum.
            #[op($name, family = Sum)]
            struct $op;
        )*
        semantics! { $($op => |x: i64, y: i64| x.wrapping_add(y);)* }

        /// The tool for a dialect whose patterns are shared out among its first `kinds` ops.
        fn tool(kinds: usize) -> Opt {
            Opt::new().dialect(|| dialect!("many": $($op),*)).register(move |registry| {
                let addends: Vec<i64> = (1..=PATTERNS as i64).collect();
                let shares = addends.chunks(PATTERNS / kinds).zip([$(attach::<$op>),*]);
                shares.fold(registry, |registry, (addends, attach)| attach(registry, addends))
            })
        }
    };
}

sums! {
    S0 "many.s0" S1 "many.s1" S2 "many.s2" S3 "many.s3" S4 "many.s4"
    S5 "many.s5" S6 "many.s6" S7 "many.s7" S8 "many.s8" S9 "many.s9"
    S10 "many.s10" S11 "many.s11" S12 "many.s12" S13 "many.s13" S14 "many.s14"
    S15 "many.s15" S16 "many.s16" S17 "many.s17" S18 "many.s18" S19 "many.s19"
    S20 "many.s20" S21 "many.s21" S22 "many.s22" S23 "many.s23" S24 "many.s24"
}

/// A chain of pairs of sums, on each of which one pattern fires.
fn program(kinds: usize) -> String {
    let pair = |at: usize| {
        let index = at * 37 % PATTERNS;
        let (kind, addend, next) = (index / (PATTERNS / kinds), index + 1, at + 1);
        format!(
            "%k{at} = arith.constant {addend} : i64\n%a{at} = many.s{kind} %v{at}, %k{at}\n\
             %b{at} = many.s{kind} %a{at}, %k{at}\n%v{next} = arith.xori %b{at}, %v0 : i64\n"
        )
    };
    let pairs: String = (0..OPS / 4).map(pair).collect();
    format!("func.func @f(%v0: i64) -> i64 {{\n{pairs}return %v{} : i64 }}", OPS / 4)
}

/// With all patterns on one kind of op, and spread over 25.
#[divan::bench(args = [1, 25], sample_count = 5, sample_size = 1)]
fn canonicalize_with_500_patterns(bencher: Bencher, kinds: usize) {
    let (context, text) = (Context::new(tool(kinds).registry()), program(kinds));
    let parse = || {
        let mut ir = Ir::new(&context);
        (ir.parse(&text).unwrap(), ir)
    };
    bencher.counter(ItemsCount::new(OPS)).with_inputs(parse).bench_local_refs(|(module, ir)| {
        Canonicalizer::new(ir, &CanonicalizeOptions::default()).run(ir, *module).unwrap();
        let sums = module.walk(ir).filter(|op| op.name(ir).starts_with("many."));
        assert_eq!(sums.count(), OPS / 4);
    });
}

/// From nothing to a canonicalizer, as at the start of a tool.
#[divan::bench(args = [1, 25], sample_count = 10, sample_size = 1)]
fn register_500_patterns(kinds: usize) -> Canonicalizer {
    Canonicalizer::new(&Context::new(tool(kinds).registry()), &CanonicalizeOptions::default())
}

#[divan::bench(args = [1, 25], sample_count = 1, sample_size = 1)]
fn check_500_patterns(kinds: usize) {
    assert!(RewriteCheck::new(tool(kinds)).run().wrong().is_empty());
}

#[divan::bench(args = ["arith", "scf"], sample_count = 1, sample_size = 1)]
fn check_dialect(name: &str) {
    assert!(RewriteCheck::new(Opt::new()).dialect(name).run().wrong().is_empty());
}

fn main() {
    divan::main();
}
