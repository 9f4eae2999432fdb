//! Casts to, from and between floats.

use plica_ir::number::{Float, FloatFormat, Int, Rounding};
use plica_ir::semantics::{Answer, Datum, Meaning, Semantics, meaning};
use plica_ir::{
    Edit, Elementwise, Fold, FoldContext, Folded, Ir, Op, Pure, Value, family, op, semantics,
};
use plica_rewrite::rules;

use super::families::{Cast, FixedIntLike, FloatLike, KeepsShape, Narrows, Widens, cast_widths};
use super::matching::{identities, single, source};
use super::{FastMath, RoundingMode};

#[family(family = Cast)]
struct FloatToFloat {
    input: Operand<FloatLike>,
    /// The liberties that may be taken.
    fastmath: OptionalAttr<FastMath>,
    result: Result<FloatLike>,
}

/// Converts a float to a wider format.
#[op(
    "arith.extf",
    family = FloatToFloat,
    format = "$input (`fastmath` `` $fastmath^)? attr-dict `:` type($input) `to` type($result)"
)]
#[traits(Widens)]
pub struct ExtF;

/// Rounds a float to a narrower format.
#[op(
    "arith.truncf",
    family = FloatToFloat,
    format = "$input ($rounding^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($input) `to` type($result)"
)]
#[traits(Narrows)]
#[patterns(truncf_of_sitofp, truncf_of_uitofp)]
pub struct TruncF {
    /// Which way to round, if not to nearest with ties to even.
    #[name("roundingmode")]
    rounding: OptionalAttr<RoundingMode>,
}

/// Converts a float to a wider format, and multiplies it by a power of two.
#[op(
    "arith.scaling_extf",
    family = FloatToFloat,
    format = "$input `,` $scale (`fastmath` `` $fastmath^)? attr-dict
              `:` type($input) `,` type($scale) `to` type($result)"
)]
#[traits(Widens)]
pub struct ScalingExtF {
    /// The factor, which is first rounded to `f8E8M0FNU`.
    scale: Operand<FloatLike>,
}

/// Divides a float by a power of two, and rounds it to a narrower format.
#[op(
    "arith.scaling_truncf",
    family = FloatToFloat,
    format = "$input `,` $scale ($rounding^)? (`fastmath` `` $fastmath^)? attr-dict
              `:` type($input) `,` type($scale) `to` type($result)"
)]
#[traits(Narrows)]
pub struct ScalingTruncF {
    /// The divisor, which is first rounded to `f8E8M0FNU`.
    scale: Operand<FloatLike>,
    /// Which way to round, if not to nearest with ties to even.
    #[name("roundingmode")]
    rounding: OptionalAttr<RoundingMode>,
}

#[family(family = Cast)]
struct IntToFloat {
    input: Operand<FixedIntLike>,
    result: Result<FloatLike>,
}

/// The float nearest to a signed integer.
#[op("arith.sitofp", family = IntToFloat)]
pub struct SIToFP;

/// The float nearest to an unsigned integer.
#[op("arith.uitofp", family = IntToFloat)]
pub struct UIToFP;

#[family(family = Cast)]
struct FloatToInt {
    input: Operand<FloatLike>,
    result: Result<FixedIntLike>,
}

/// Rounds toward zero to a signed integer. One that does not fit is poison.
#[op("arith.fptosi", family = FloatToInt)]
pub struct FPToSI;

/// Rounds toward zero to an unsigned integer. One that does not fit is poison.
#[op("arith.fptoui", family = FloatToInt)]
pub struct FPToUI;

fn format_of(ir: &Ir, value: Value) -> FloatFormat {
    value.ty(ir).element(ir).float_format().expect("the declaration asks for floats")
}

/// The meaning of the conversion `op`. A kind of value that the new format lacks is poison.
fn convert(
    ir: &Ir,
    op: Op,
    mode: Option<RoundingMode>,
    flags: Option<FastMath>,
) -> impl Fn(Float) -> Answer<Float> + use<> {
    let (format, rounding) =
        (format_of(ir, op.result(ir, 0)), mode.map(Rounding::from).unwrap_or_default());
    move |a| match a.convert(format, rounding) {
        Some(new) => {
            Answer::Value(new.value).poison_if(flags.unwrap_or_default().rules_out(&[a, new.value]))
        }
        None => Answer::Poison(None),
    }
}

/// Whether the conversion `op` loses nothing of this operand.
fn is_lossless(ir: &Ir, op: Op, operands: &[Datum]) -> bool {
    let format = format_of(ir, op.result(ir, 0));
    matches!(operands, [Datum::Float(a)] if a.convert(format, Rounding::default()).is_some_and(|new| !new.inexact))
}

impl Semantics for ExtF {
    fn meaning(self, ir: &Ir) -> impl Meaning {
        meaning(convert(ir, *self, None, self.fastmath(ir)))
    }

    fn should_fold(self, ir: &Ir, operands: &[Datum], _: &[Datum]) -> bool {
        is_lossless(ir, *self, operands)
    }
}

impl Semantics for TruncF {
    fn meaning(self, ir: &Ir) -> impl Meaning {
        meaning(convert(ir, *self, self.rounding(ir), self.fastmath(ir)))
    }

    fn should_fold(self, ir: &Ir, operands: &[Datum], _: &[Datum]) -> bool {
        is_lossless(ir, *self, operands)
    }
}

/// A scale as the power of two that it stands for, in the format of `like`.
fn power_of_two(scale: Float, like: Float) -> Option<Float> {
    let power = scale.convert(FloatFormat::F8E8M0FNU, Rounding::TowardZero)?.value;
    Some(power.convert(like.format(), Rounding::default())?.value)
}

/// Targets round the scale differently, so this never folds.
impl Semantics for ScalingExtF {
    fn meaning(self, ir: &Ir) -> impl Meaning {
        let widen = convert(ir, *self, None, self.fastmath(ir));
        meaning(move |a: Float, scale: Float| match widen(a) {
            Answer::Value(wide) => {
                Answer::or_poison(power_of_two(scale, wide).map(|power| wide * power))
            }
            _ => Answer::Poison(None),
        })
    }

    fn may_fold(self, _: &Ir) -> bool {
        false
    }
}

/// Targets round the scale differently, so this never folds.
impl Semantics for ScalingTruncF {
    fn meaning(self, ir: &Ir) -> impl Meaning {
        let narrow = convert(ir, *self, self.rounding(ir), self.fastmath(ir));
        meaning(move |a: Float, scale: Float| {
            power_of_two(scale, a).map_or(Answer::Poison(None), |power| narrow(a / power))
        })
    }

    fn may_fold(self, _: &Ir) -> bool {
        false
    }
}

semantics! {
    SIToFP(op, ir) => { let format = format_of(ir, op.result(ir)); move |a: Int| Float::from_signed(format, &a) };
    UIToFP(op, ir) => { let format = format_of(ir, op.result(ir)); move |a: Int| Float::from_unsigned(format, &a) };
    FPToSI(op, ir) => { let (_, width) = cast_widths(ir, *op); move |a: Float| Answer::or_poison(a.to_signed(width)) };
    FPToUI(op, ir) => { let (_, width) = cast_widths(ir, *op); move |a: Float| Answer::or_poison(a.to_unsigned(width)) };
}

fn may_contract(flags: Option<FastMath>) -> bool {
    flags.unwrap_or_default().contains(FastMath::CONTRACT)
}

identities! {
    op @ ExtF(x) in cx {
        (let Some((first, [original])) = source::<TruncF, 1>(cx, x)
            && original.ty(cx) == op.result(cx).ty(cx)
            && may_contract(op.fastmath(cx))
            && may_contract(first.fastmath(cx))) => original;
    }
}

/// Whether every value of the format `narrow` is also one of `wide`.
fn is_subset(narrow: FloatFormat, wide: FloatFormat) -> bool {
    // Between them, these have the greatest and the least exponent, and each special value.
    let (least, one) = (Float::from_bits(narrow, narrow.is_signed().into()), Float::one(narrow));
    let extremes = [
        Float::largest(narrow),
        least,
        -one,
        -Float::zero(narrow),
        Float::infinity(narrow),
        Float::nan(narrow),
    ];
    let survives = |a: Float| {
        a.convert(wide, Rounding::default()).is_some_and(|new| !new.inexact || a.is_nan())
    };
    narrow.precision() <= wide.precision() && extremes.into_iter().all(survives)
}

impl Fold for TruncF {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let (input, result) = (self.input(cx), self.result(cx));
        let original = single::<ExtF>(cx, input)
            .filter(|&x| is_subset(format_of(cx, x), format_of(cx, input)))?;
        match format_of(cx, original).width() > format_of(cx, result).width() {
            true => Edit::new().operand(0, original).done(),
            false => Folded::value(Some(original).filter(|it| it.ty(cx) == result.ty(cx))?),
        }
    }
}

/// Whether `format` holds every signed, or every unsigned, integer of `width` bits.
pub(super) fn holds_integers(format: FloatFormat, width: u32, is_signed: bool) -> bool {
    let survives = |a: Int| match is_signed {
        true => Float::from_signed(format, &a).to_signed(width) == Some(a),
        false => Float::from_unsigned(format, &a).to_unsigned(width) == Some(a),
    };
    let extremes =
        if is_signed { [Int::signed_min, Int::signed_max] } else { [Int::zero, Int::all_ones] };
    let is_precise = width <= format.precision() + u32::from(is_signed);
    format.is_signed() && is_precise && extremes.into_iter().all(|extreme| survives(extreme(width)))
}

/// Whether `op` is the only rounding on the way from the integer `x`. Two can differ from one.
fn rounds_once(ir: &Ir, op: TruncF, x: Value, is_signed: bool) -> Option<bool> {
    let width = x.ty(ir).element(ir).int_width()?;
    Some(op.rounding(ir).is_none() && holds_integers(format_of(ir, op.input(ir)), width, is_signed))
}

rules! {
    truncf_of_sitofp: op @ TruncF(SIToFP(x)) if rounds_once(ir, op, x, true)? => SIToFP(x, op.result(ir).ty(ir));
    truncf_of_uitofp: op @ TruncF(UIToFP(x)) if rounds_once(ir, op, x, false)? => UIToFP(x, op.result(ir).ty(ir));
}
