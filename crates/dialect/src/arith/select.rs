//! `arith.select`.

use plica_ir::number::Int;
use plica_ir::semantics::{Datum, Meaning, Semantics, meaning};
use plica_ir::text::{OpParser, OpPrinter, ParseResult, Syntax};
use plica_ir::{
    Attribute, Builder, Diagnostic, Elementwise, FoldContext, Ir, Pure, Splat, Type, Value, Verify,
    op,
};
use plica_rewrite::rules;

use super::families::BoolLike;
use super::matching::{identities, is, operands, replace, source, splat_int};
use super::{CmpI, CmpIPredicate, ExtUI, XOrI, constant_int};

/// One of two values. A vector or tensor of conditions chooses for each element.
///
/// The value that is not chosen may be poison without harm.
#[op("arith.select")]
#[traits(Pure, Elementwise)]
#[patterns(
    select_on_negation,
    select_is_negation,
    same_test_when_false,
    same_test_when_true,
    select_is_extension
)]
pub struct Select {
    condition: Operand<BoolLike>,
    #[same_as(result)]
    true_value: Operand,
    #[same_as(result)]
    false_value: Operand,
    result: Result,
}

/// The type of the condition is written only if it is not `i1`.
impl Syntax for Select {
    fn parse(p: &mut OpParser) -> ParseResult<()> {
        p.operand(Self::CONDITION)?;
        for field in [Self::TRUE_VALUE, Self::FALSE_VALUE] {
            p.expect(",")?;
            p.operand(field)?;
        }
        p.attributes()?;
        p.expect(":")?;
        let first = p.ty()?;
        let (condition, result) = if p.eat(",") { (first, p.ty()?) } else { (Type::I1, first) };
        p.push_type(Self::CONDITION, condition);
        p.push_type(Self::RESULT, result);
        Ok(())
    }

    fn print(self, p: &mut OpPrinter) {
        let ir = p.ir();
        p.byte(b' ');
        p.values(self.operands(ir));
        p.attributes(*self, &[]);
        p.text(" : ");
        let condition = Some(self.condition(ir).ty(ir)).filter(|&ty| ty != Type::I1);
        p.types(condition.into_iter().chain([self.result(ir).ty(ir)]));
    }
}

impl Verify for Select {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let (condition, result) = (self.condition(ir).ty(ir), self.result(ir).ty(ir));
        let fits = condition == Type::I1 || condition == result.with_element(ir, Type::I1);
        self.require(ir, fits, "needs a condition that is an i1, or has the shape of the result")
    }
}

impl Semantics for Select {
    const FOLDS_POISON: bool = false;

    fn meaning(self, _: &Ir) -> impl Meaning {
        meaning(|condition: bool, a: Datum, b: Datum| if condition { a } else { b })
    }

    /// A single condition picks an operand as it is, with nothing to compute.
    fn may_fold(self, ir: &Ir) -> bool {
        self.condition(ir).constant::<Splat<Int>>(ir).is_none()
    }
}

fn is_poison(cx: &FoldContext, value: Value) -> bool {
    cx.constant::<Attribute>(value).is_some_and(|attr| attr.is_poison(cx))
}

/// The predicate with which `condition` compares `x` and `y`, in either order.
fn comparison(ir: &Ir, condition: Value, x: Value, y: Value) -> Option<CmpIPredicate> {
    let (test, compared) = source::<CmpI, 2>(ir, condition)?;
    (compared == [x, y] || compared == [y, x]).then(|| test.predicate(ir))
}

identities! {
    Select(condition, x, y) in cx {
        (x == y || is(cx, condition, Int::is_one)) => x;
        (is(cx, condition, Int::is_zero) || is_poison(cx, x)) => y;
        (is_poison(cx, y)) => x;
        (cx.constant(x) == Some(true) && cx.constant(y) == Some(false)) => condition;
        (comparison(cx, condition, x, y) == Some(CmpIPredicate::Eq)) => y;
        (comparison(cx, condition, x, y) == Some(CmpIPredicate::Ne)) => x;
    }
}

rules! {
    select_is_negation: Select(condition, x: bool, yes @ y: bool) if !x && y => XOrI(condition, yes);
}

fn select_on_negation(op: Select, b: &mut Builder) -> Option<()> {
    let [negation, x, y] = operands(b, *op);
    let (_, [condition, flip]) = source::<XOrI, 2>(b, negation)?;
    splat_int(b, flip).filter(Int::is_all_ones)?;
    replace(b, op, |ir| Select::state(ir, condition, y, x))
}

fn same_test_when_true(op: Select, b: &mut Builder) -> Option<()> {
    let [condition, inner, y] = operands(b, *op);
    let (_, [_, x, _]) =
        source::<Select, 3>(b, inner).filter(|(_, [again, ..])| *again == condition)?;
    replace(b, op, |ir| Select::state(ir, condition, x, y))
}

fn same_test_when_false(op: Select, b: &mut Builder) -> Option<()> {
    let [condition, x, inner] = operands(b, *op);
    let (_, [_, _, y]) =
        source::<Select, 3>(b, inner).filter(|(_, [again, ..])| *again == condition)?;
    replace(b, op, |ir| Select::state(ir, condition, x, y))
}

/// A choice between one and zero is the condition, or its negation, widened.
fn select_is_extension(op: Select, b: &mut Builder) -> Option<()> {
    let [mut condition, x, y] = operands(b, *op);
    let ty = Some(x.ty(b)).filter(|ty| ty.is_signless_int() && ty.int_width() > Some(1))?;
    let (x, y) = (x.constant::<Int>(b)?, y.constant::<Int>(b)?);
    if x.is_zero() && y.is_one() {
        let yes = constant_int(b, Type::I1, 1);
        condition = XOrI::create(b, condition, yes).result(b);
    } else if !(x.is_one() && y.is_zero()) {
        return None;
    }
    replace(b, op, |ir| ExtUI::state(ir, condition, ty))
}
