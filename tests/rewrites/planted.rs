//! A dialect whose rules make the mistakes that optimizers have made. One call finds them all, with
//! no examples, and blames none of the rules that are right.

use plica::dialects::arith::{self, Overflow};
use plica::execute::{Action, Plan};
use plica::prelude::*;
use plica::semantics::{Answer, Datum};
use plica::testing::RewriteCheck;

#[family(format = "$lhs `,` $rhs attr-dict `:` type($result)")]
#[traits(NoEffects, SameOperandsAndResultType)]
struct OnInts {
    lhs: Operand<SignlessInt>,
    rhs: Operand<SignlessInt>,
    result: Result<SignlessInt>,
}

#[family(format = "$lhs `,` $rhs attr-dict `:` type($result)")]
#[traits(Pure, SameOperandsAndResultType)]
struct OnFloats {
    lhs: Operand<AnyFloat>,
    rhs: Operand<AnyFloat>,
    result: Result<AnyFloat>,
}

#[op("bad.add", format = "$lhs `,` $rhs attr-dict `:` type($result)")]
#[traits(Pure, SameOperandsAndResultType)]
#[patterns(keeps_nsw, add_zero)]
struct Add {
    lhs: Operand<SignlessInt>,
    rhs: Operand<SignlessInt>,
    nsw: Flag,
    result: Result<SignlessInt>,
}

/// The fault is the trait.
#[op("bad.sub", family = OnInts)]
#[traits(Commutative)]
struct Sub;

#[op("bad.div", family = OnInts)]
#[patterns(halves_by_shifting, divide_by_one, divide_by_itself)]
struct Div;

#[op("bad.shr", family = OnInts)]
#[patterns(sums_the_amounts)]
struct Shr;

#[op("bad.max", family = OnInts)]
#[patterns(one_is_positive, forgets_the_operand, divides_by_zero)]
struct Max;

#[op("bad.abs", format = "$x attr-dict `:` type($result)")]
#[traits(Pure, SameOperandsAndResultType, Idempotent)]
struct Abs {
    x: Operand<SignlessInt>,
    result: Result<SignlessInt>,
}

#[op("bad.is_negative", format = "$x attr-dict `:` type($x)")]
#[traits(Pure)]
struct IsNegative {
    x: Operand<SignlessInt>,
    result: Result<I1>,
}

#[op("bad.resize", format = "$x attr-dict `:` type($x) `to` type($result)")]
#[traits(Pure)]
struct Resize {
    x: Operand<IntOrIndex>,
    result: Result<IntOrIndex>,
}

#[op("bad.choose", format = "$test `,` $yes `,` $no attr-dict")]
#[traits(Pure)]
#[patterns(spreads_poison)]
struct Choose {
    test: Operand<I1>,
    yes: Operand<I1>,
    no: Operand<I1>,
    result: Result<I1>,
}

#[op("bad.addf", family = OnFloats)]
struct AddF;

#[op("bad.subf", family = OnFloats)]
struct SubF;

#[op("bad.mulf", family = OnFloats)]
#[patterns(times_one, reassociates)]
struct MulF;

#[op("bad.round", format = "$x attr-dict `:` type($x) `to` type($result)")]
#[traits(Pure)]
#[patterns(rounds_once)]
struct Round {
    x: Operand<AnyFloat>,
    result: Result<AnyFloat>,
}

/// Applies its body `count` times.
#[op("bad.repeat")]
#[traits(RecursiveEffects, ImplicitTerminator<Next>)]
#[patterns(hoists_a_trap, runs_at_least_once)]
struct Repeat {
    count: Operand<I8>,
    first: Operand<I8>,
    last: Result<I8>,
    body: Region,
}

#[op("bad.next")]
#[traits(Pure, ReturnLike)]
struct Next {
    value: Operand<I8>,
}

impl Verify for Repeat {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let fits =
            self.body(ir).entry(ir).is_some_and(|it| it.arguments(ir).types().eq([Type::I8]));
        self.require(ir, fits, "needs a body with one argument")
    }
}

impl Execute for Repeat {
    fn action(&self, ir: &Ir, plan: &mut dyn Plan) -> Action {
        let [count, first, last] =
            [self.count(ir), self.first(ir), self.last(ir)].map(|it| plan.slot(it));
        let body = plan.body(self.body(ir));
        Action::new(move |m| {
            let mut values = m.get_all(&[first]);
            for _ in 0..m.index(count, "the count")? {
                m.run(body, &[], &mut values)?;
            }
            m.set_all(&[last], values)
        })
    }
}

semantics! {
    Add(op, ir) => {
        let nsw = op.nsw(ir);
        move |a: Int, b: Int| Answer::Value(&a + &b).poison_if(nsw && a.add_overflows_signed(&b))
    };
    Sub => |a: Int, b: Int| a - b;
    Div => |a: Int, b: Int| Answer::or_undefined(a.checked_div_signed(&b), "there is no quotient");
    Shr => |a: Int, b: Int| Answer::or_poison(a.checked_shr_signed(&b));
    Max => |a: Int, b: Int| a.max_signed(&b);
    Abs => |a: Int| a.abs();
    IsNegative => |a: Int| a.is_negative();
    Resize(op, ir) => {
        let width = op.result(ir).ty(ir).int_or_index_width().unwrap();
        move |a: Int| if width > a.width() { a.sign_extend(width) } else { a.truncate(width) }
    };
    AddF => |a: Float, b: Float| a + b;
    SubF => |a: Float, b: Float| a - b;
    MulF => |a: Float, b: Float| a * b;
    Round(op, ir) => {
        let format = op.result(ir).ty(ir).float_format().unwrap();
        move |a: Float| Float::from_f64(format, a.to_f64())
    };
}

/// The fault is to leave `FOLDS_POISON` on, though an operand that is not chosen does no harm.
impl plica::semantics::Semantics for Choose {
    fn meaning(self, _: &Ir) -> impl plica::semantics::Meaning {
        plica::semantics::meaning(|test: bool, yes: Datum, no: Datum| if test { yes } else { no })
    }
}

/// -0.0 + 0.0 is 0.0.
impl Fold for AddF {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        cx.constant::<Float>(self.rhs(cx)).filter(|it| it.is_zero())?;
        Folded::value(self.lhs(cx))
    }
}

/// An infinity less itself is a NaN.
impl Fold for SubF {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let format = self.lhs(cx).ty(cx).float_format().filter(|_| self.lhs(cx) == self.rhs(cx))?;
        Folded::constant(cx, Float::zero(format))
    }
}

/// The smallest integer is its own absolute value.
impl Fold for IsNegative {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        self.x(cx).defined_by::<Abs>(cx)?;
        Folded::constant(cx, false)
    }
}

/// The type in between may be narrower.
impl Fold for Resize {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let source = self.x(cx).defined_by::<Self>(cx)?.x(cx);
        Folded::value(source).filter(|_| source.ty(cx) == self.result(cx).ty(cx))
    }
}

rules! {
    add_zero: Add(x, c: Int) if c.is_zero() => x;
    divide_by_one: Div(x, c: Int) if c.is_one() => x;
    divide_by_itself: Div(x, x) => constant(1);
    times_one: MulF(x, c: Float) if c.is_one() => x;

    halves_by_shifting: Div(x, c: Int) if c.to_i64() == Some(2) => Shr(x, constant(1));
    sums_the_amounts: Shr(Shr(x, a: Int), b: Int) => Shr(x, constant(&a + &b));
    one_is_positive: Max(a: Int, one @ b: Int) if a.is_zero() && b.is_one() => one;
    reassociates: MulF(MulF(x, y), z) => MulF(x, MulF(y, z));
    spreads_poison: Choose(test, yes, no: bool) if !no => arith::AndI(test, yes);
}

fn keeps_nsw(op: Add, b: &mut Builder) -> Option<()> {
    let inner = op.lhs(b).defined_by::<Add>(b).filter(|inner| inner.nsw(b) && op.nsw(b))?;
    let (x, sum) = (inner.lhs(b), inner.rhs(b).constant::<Int>(b)? + op.rhs(b).constant::<Int>(b)?);
    let (ty, attr) = (x.ty(b), b.integer(x.ty(b), sum));
    let sum = b.constant(attr, ty);
    let state = arith::AddI::state(b, x, sum).with_attr(b, "overflowFlags", Overflow::NSW);
    b.replace_with(op, state);
    Some(())
}

fn forgets_the_operand(op: Max, b: &mut Builder) -> Option<()> {
    op.lhs(b).defined_by::<Abs>(b)?;
    op.erase_operand(b, 1);
    Some(())
}

fn divides_by_zero(op: Max, b: &mut Builder) -> Option<()> {
    let x = Some(op.lhs(b)).filter(|&x| x == op.rhs(b))?;
    let one = Div::create(b, x, x).result(b);
    let state = Div::state(b, x, one);
    b.replace_with(op, state);
    Some(())
}

fn rounds_once(op: Round, b: &mut Builder) -> Option<()> {
    let inner = op.x(b).defined_by::<Round>(b)?;
    let precision = |value: Value| value.ty(b).float_format().map(FloatFormat::precision);
    let steps = [inner.x(b), op.x(b), op.result(b)].map(precision);
    let x = Some(inner.x(b)).filter(|_| steps.is_sorted_by(|a, b| a > b))?;
    op.set_operand(b, 0, x);
    Some(())
}

fn hoists_a_trap(op: Repeat, b: &mut Builder) -> Option<()> {
    let body = op.body(b);
    let is_invariant = |it: &Op| it.operands(b).all(|value| value.region(b) != Some(body));
    let hoisted = body.ops(b).filter(|it| it.is::<Div>(b)).find(is_invariant)?;
    hoisted.move_to(b, InsertPoint::Before(*op));
    Some(())
}

fn runs_at_least_once(op: Repeat, b: &mut Builder) -> Option<()> {
    let body = op.body(b);
    let value = body.ops(b).last()?.operands(b).find(|value| value.region(b) != Some(body))?;
    b.replace(op, [value]);
    Some(())
}

pub fn bad() -> Dialect {
    dialect!("bad": Add, Sub, Div, Shr, Max, Abs, IsNegative, Resize, Choose, AddF, SubF, MulF, Round, Repeat, Next)
        .requires(arith::dialect)
}

#[test]
fn every_planted_fault_is_found() {
    let seed = std::env::var("PLICA_SEED").map_or(0, |text| text.parse().unwrap());
    let report = RewriteCheck::new(bad).seed(seed).run();
    println!("{report:#}");
    let planted = [
        "bad.add/keeps_nsw",
        "bad.addf/fold",
        "bad.choose/fold",
        "bad.choose/spreads_poison",
        "bad.div/halves_by_shifting",
        "bad.is_negative/fold",
        "bad.max/divides_by_zero",
        "bad.max/forgets_the_operand",
        "bad.max/one_is_positive",
        "bad.mulf/reassociates",
        "bad.repeat/hoists_a_trap",
        "bad.repeat/runs_at_least_once",
        "bad.resize/fold",
        "bad.round/rounds_once",
        "bad.shr/sums_the_amounts",
        "bad.sub/fold",
        "bad.subf/fold",
    ];
    assert_eq!(report.wrong(), planted);
    assert!(report.rules.iter().all(|it| it.counterexample.is_some() || it.passed > 0));
    let text = report.to_string();
    for finding in [
        "'bad.add/keeps_nsw' introduces poison",
        "'bad.max/forgets_the_operand' leaves invalid IR",
        "'bad.repeat/hoists_a_trap' introduces undefined behaviour",
        "with %arg0 = -0.0: result 0 was 0.0, and is now -0.0",
    ] {
        assert!(text.contains(finding), "{finding}");
    }
    let examples = report.rules.iter().filter_map(|it| it.counterexample.as_ref());
    assert!(examples.map(|it| it.before.lines().count()).max() <= Some(10), "not shrunk");
}

#[op("idle.opaque")]
#[traits(Pure)]
#[patterns(never_matches)]
struct Opaque {
    x: Operand<I8>,
    result: Result<I8>,
}

impl Fold for Opaque {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        Folded::value(self.x(cx))
    }
}

fn never_matches(_: Opaque, _: &mut Builder) -> Option<()> {
    None
}

#[test]
fn doing_nothing_is_no_pass() {
    let report = RewriteCheck::new(|| dialect!("idle": Opaque)).attempts(20).run();
    let text = report.to_string();
    assert!(!report.passed());
    assert!(text.contains("error: 'idle.opaque/never_matches' never fired"), "{text}");
    assert!(text.contains("error: 'idle.opaque/fold' fired, but could not be checked"), "{text}");
    assert!(text.contains("neither Semantics nor Execute"), "{text}");
    assert!(!RewriteCheck::new(|| Dialect::new("empty")).run().passed());
}
