//! Comparisons.

use std::cmp::Ordering;

use plica_ir::number::{Float, Int};
use plica_ir::semantics::{Answer, Meaning, Semantics, meaning};
use plica_ir::{
    AttrValue, Attribute, Builder, Edit, Elementwise, Fold, FoldContext, Folded, Ir, Pure,
    SameTypeOperands, Type, Value, op,
};
use plica_rewrite::rules;

use super::families::{BoolLike, FloatLike, IntLike, bools_like};
use super::float_cast::holds_integers;
use super::matching::{filled, identities, is, operands, replace, single};
use super::{CmpFPredicate, CmpIPredicate, ExtSI, ExtUI, FastMath, SIToFP, UIToFP};

/// Compares integers.
#[op("arith.cmpi", format = "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)")]
#[traits(Pure, Elementwise, SameTypeOperands)]
#[patterns(equality_of_extsi, equality_of_extui)]
pub struct CmpI {
    /// What is asked.
    predicate: Attr<CmpIPredicate>,
    lhs: Operand<IntLike>,
    rhs: Operand<IntLike>,
    #[type_from(lhs, bools_like)]
    result: Result<BoolLike>,
}

/// Compares floats.
#[op(
    "arith.cmpf",
    format = "$predicate `,` $lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs)"
)]
#[traits(Pure, Elementwise, SameTypeOperands)]
#[patterns(compare_as_integers)]
pub struct CmpF {
    /// What is asked.
    predicate: Attr<CmpFPredicate>,
    lhs: Operand<FloatLike>,
    rhs: Operand<FloatLike>,
    /// The liberties that may be taken.
    #[default]
    fastmath: Attr<FastMath>,
    #[type_from(lhs, bools_like)]
    result: Result<BoolLike>,
}

impl Semantics for CmpI {
    const FOLDS_POISON: bool = false;

    fn meaning(self, ir: &Ir) -> impl Meaning {
        let predicate = self.predicate(ir);
        meaning(move |a: Int, b: Int| predicate.holds(&a, &b))
    }
}

impl Semantics for CmpF {
    const FOLDS_POISON: bool = false;

    fn meaning(self, ir: &Ir) -> impl Meaning {
        let (predicate, flags) = (self.predicate(ir), self.fastmath(ir));
        meaning(move |a: Float, b: Float| {
            Answer::Value(predicate.admits(a.compare(b))).poison_if(flags.rules_out(&[a, b]))
        })
    }

    /// As in MLIR, only scalars fold.
    fn may_fold(self, ir: &Ir) -> bool {
        self.result(ir).ty(ir) == Type::I1
    }
}

impl Fold for CmpI {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let ([x, y], predicate) = (operands(cx, *self), self.predicate(cx));
        let is_boolean = |value: &Value| value.ty(cx) == self.result(cx).ty(cx);
        if x == y {
            return Folded::results([filled(
                cx,
                self.result(cx),
                predicate.admits(Ordering::Equal).into(),
            )?]);
        }
        if predicate == CmpIPredicate::Ne && is(cx, y, Int::is_zero) {
            let unextended = single::<ExtSI>(cx, x).or_else(|| single::<ExtUI>(cx, x));
            return Folded::value(Some(unextended.unwrap_or(x)).filter(is_boolean)?);
        }
        if predicate == CmpIPredicate::Eq && is_boolean(&x) && is(cx, y, Int::is_one) {
            return Folded::value(x);
        }
        let is_constant = |value| cx.constant::<Attribute>(value).is_some();
        let mirrored = (is_constant(x) && !is_constant(y)).then(|| predicate.swapped())?;
        Edit::new().operands([y, x]).attr(Self::PREDICATE, mirrored.to_attr(cx)).done()
    }
}

identities! {
    op @ CmpF(x, y) in cx {
        ([x, y].into_iter().any(|side| cx.constant(side).is_some_and(Float::is_nan)))
            => Attribute::bool(op.predicate(cx).admits(None));
    }
}

rules! {
    equality_of_extsi: op @ CmpI(ExtSI(x), ExtSI(y))
        if op.predicate(ir).is_equality() && x.ty(ir) == y.ty(ir) => CmpI(op.predicate(ir), x, y);
    equality_of_extui: op @ CmpI(ExtUI(x), ExtUI(y))
        if op.predicate(ir).is_equality() && x.ty(ir) == y.ty(ir) => CmpI(op.predicate(ir), x, y);
}

/// The integers of one width and signedness, as they compare with a float once they are converted.
struct Integers {
    width: u32,
    is_signed: bool,
}

/// Where a float lies among the integers.
enum Place {
    /// All of them are in this order to it.
    Outside(Ordering),
    /// No other integer is between it and this one, which is in this order to it.
    Near(Int, Ordering),
}

impl Integers {
    fn convert(&self, like: Float, int: &Int) -> Float {
        if self.is_signed {
            Float::from_signed(like.format(), int)
        } else {
            Float::from_unsigned(like.format(), int)
        }
    }

    /// Whether rounding cannot carry any of the integers onto `bound` or past it.
    fn round_clear_of(&self, bound: Float) -> bool {
        let format = bound.format();
        let power =
            |exponent: u32| Float::from_unsigned(format, &(Int::one(exponent + 1) << exponent));
        let is_below = |limit: Float| bound.abs().compare(limit) == Some(Ordering::Less);
        let magnitude_bits = self.width.saturating_sub(self.is_signed.into());
        let is_beyond_all = match bound.is_infinite() {
            true => power(magnitude_bits).is_finite(),
            false => !is_below(power(magnitude_bits + 1)),
        };
        holds_integers(format, self.width, self.is_signed)
            || format.has_infinity() && (is_below(power(format.precision())) || is_beyond_all)
    }

    fn place(&self, bound: Float) -> Option<Place> {
        let extremes = if self.is_signed {
            [Int::signed_min, Int::signed_max]
        } else {
            [Int::zero, Int::all_ones]
        };
        let [least, greatest] =
            extremes.map(|extreme| self.convert(bound, &extreme(self.width)).compare(bound));
        if least? == greatest? && least?.is_ne() {
            return Some(Place::Outside(least?));
        }
        let near = if self.is_signed {
            bound.to_signed(self.width)
        } else {
            bound.to_unsigned(self.width)
        }?;
        let order = self.convert(bound, &near).compare(bound)?;
        Some(Place::Near(near, order))
    }
}

/// Compares a converted integer with a constant as integers, where the conversion cannot matter.
fn compare_as_integers(op: CmpF, b: &mut Builder) -> Option<()> {
    let (lhs, bound) = (op.lhs(b), op.rhs(b).constant::<Float>(b)?);
    let signed = single::<SIToFP>(b, lhs);
    let x = signed.or_else(|| single::<UIToFP>(b, lhs))?;
    let (ty, predicate) = (x.ty(b), op.predicate(b));
    let integers = Integers {
        width: ty.int_width().filter(|width| (1..=1 << 16).contains(width))?,
        is_signed: signed.is_some(),
    };
    let admits = |order| predicate.admits(Some(order));
    let answer = match Some(&integers).filter(|it| it.round_clear_of(bound))?.place(bound)? {
        Place::Outside(order) => admits(order),
        Place::Near(near, tie) => {
            match CmpIPredicate::admitting(integers.is_signed, |order| admits(order.then(tie))) {
                None => admits(tie),
                Some(predicate) => {
                    let near = b.constant(near, ty);
                    return replace(b, op, |ir| CmpI::state(ir, predicate, x, near));
                }
            }
        }
    };
    let answer = b.constant(answer, Type::I1);
    b.replace(op, [answer]);
    Some(())
}
