//! Casts between integers, and casts that keep the bits.

use plica_ir::constraint::{AnyFloat, IntOrIndex, Like, MemRef, Or, SignlessInt};
use plica_ir::number::{Float, Int};
use plica_ir::semantics::{Answer, Datum};
use plica_ir::{
    AttrValue, Builder, Diagnostic, Edit, Elementwise, Fold, FoldContext, Folded, Ir, Op, OpTrait,
    OpType, Pure, TraitCheck, Value, Verify, family, op, semantics,
};
use plica_rewrite::rules;

use super::families::{Cast, FixedIntLike, KeepsShape, Narrows, Widens, cast_widths};
use super::matching::{identities, replace, single, source, splat_int};
use super::{Overflow, ShRSI, ShRUI};

#[family(family = Cast)]
struct IntToInt {
    input: Operand<FixedIntLike>,
    result: Result<FixedIntLike>,
}

/// Widens an integer, filling with its sign bit.
#[op("arith.extsi", family = IntToInt)]
#[traits(Widens)]
#[patterns(extsi_of_extui)]
pub struct ExtSI;

/// Widens an integer, filling with zeros.
#[op("arith.extui", family = IntToInt)]
#[traits(Widens)]
pub struct ExtUI;

/// Keeps the low bits of an integer.
#[op(
    "arith.trunci",
    family = IntToInt,
    format = "$input (`overflow` `` $overflow^)? attr-dict `:` type($input) `to` type($result)"
)]
#[traits(Narrows)]
#[patterns(trunci_of_extsi, trunci_of_extui, high_bits_need_no_sign)]
pub struct TruncI {
    /// The readings that are promised to stay the same.
    #[name("overflowFlags")]
    #[default]
    overflow: Attr<Overflow>,
}

/// A `T`, or a vector, tensor or memref of them.
type Holding<T> = Or<Like<T>, MemRef<T>>;

#[family(family = Cast)]
#[traits(CrossesIndex)]
struct IndexConversion {
    input: Operand<Holding<IntOrIndex>>,
    result: Result<Holding<IntOrIndex>>,
}

/// Exactly one side of the cast is `index`.
pub struct CrossesIndex;

impl OpTrait for CrossesIndex {
    const IS_ABOUT_TYPES: bool = true;
    const VERIFY: Option<TraitCheck> = Some(|op, ir| {
        let is_index = |value: Value| value.ty(ir).element(ir).is_index();
        let crosses = is_index(op.operand(ir, 0)) != is_index(op.result(ir, 0));
        op.require(ir, crosses, "must cast between an index and an integer")
    });
}

/// Casts to or from `index`, truncating or filling with the sign bit.
#[op("arith.index_cast", family = IndexConversion)]
#[patterns(index_cast_and_back, index_cast_of_extsi)]
pub struct IndexCast;

/// Casts to or from `index`, truncating or filling with zeros.
#[op("arith.index_castui", family = IndexConversion)]
#[patterns(index_castui_and_back, index_castui_of_extui)]
pub struct IndexCastUI;

/// Reads the same bits as another type of the same width.
#[op("arith.bitcast", family = Cast)]
#[patterns(bitcast_of_bitcast)]
pub struct Bitcast {
    input: Operand<Holding<Or<SignlessInt, AnyFloat>>>,
    result: Result<Holding<Or<SignlessInt, AnyFloat>>>,
}

impl Verify for Bitcast {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let (from, to) = cast_widths(ir, *self);
        self.require(ir, from == to, "must give a type as wide as the one it takes")
    }
}

/// The meaning of the cast `op`, if it keeps the signed reading where it can.
pub fn resize_signed(ir: &Ir, op: Op) -> impl Fn(Int) -> Int + use<> {
    let (_, width) = cast_widths(ir, op);
    move |a| if width < a.width() { a.truncate(width) } else { a.sign_extend(width) }
}

/// The meaning of the cast `op`, if it keeps the unsigned reading where it can.
pub fn resize_unsigned(ir: &Ir, op: Op) -> impl Fn(Int) -> Int + use<> {
    let (_, width) = cast_widths(ir, op);
    move |a| if width < a.width() { a.truncate(width) } else { a.zero_extend(width) }
}

semantics! {
    ExtSI(op, ir) => resize_signed(ir, *op);
    ExtUI(op, ir) => resize_unsigned(ir, *op);
    IndexCast(op, ir) => resize_signed(ir, *op);
    IndexCastUI(op, ir) => resize_unsigned(ir, *op);
    TruncI(op, ir) => {
        let (flags, (_, width)) = (op.overflow(ir), cast_widths(ir, *op));
        move |a: Int| {
            let wraps = flags.is_broken(|| a.signed_bits() > width, || a.unsigned_bits() > width);
            Answer::Value(a.truncate(width)).poison_if(wraps)
        }
    };
    Bitcast(op, ir) => {
        let format = op.result(ir).ty(ir).element(ir).float_format();
        move |input: Datum| {
            let bits = match input {
                Datum::Int(bits) => bits,
                Datum::Float(float) => float.to_int_bits(),
                Datum::Poison | Datum::Other(_) => return Datum::Poison,
            };
            format.map(|format| Datum::Float(Float::from_int_bits(format, &bits))).unwrap_or(Datum::Int(bits))
        }
    };
}

identities! {
    op @ Bitcast(x) in cx { (x.ty(cx) == op.result(cx).ty(cx)) => x; }
}

impl Fold for ExtSI {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let narrowest = single::<Self>(cx, self.input(cx))?;
        Edit::new().operand(0, narrowest).done()
    }
}

impl Fold for ExtUI {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let narrowest = single::<Self>(cx, self.input(cx))?;
        Edit::new().operand(0, narrowest).done()
    }
}

fn width(ir: &Ir, value: Value) -> Option<u32> {
    value.ty(ir).element(ir).bit_width()
}

impl Fold for TruncI {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let (input, result) = (self.input(cx), self.result(cx));
        if let Some((first, [widest])) = source::<Self, 1>(cx, input) {
            // A promise about the second step alone says nothing of the bits that the first drops.
            let flags = self.overflow(cx) & first.overflow(cx);
            return Edit::new().operand(0, widest).attr(Self::OVERFLOW, flags.to_attr(cx)).done();
        }
        let original = single::<ExtUI>(cx, input).or_else(|| single::<ExtSI>(cx, input))?;
        match width(cx, original) > width(cx, result) {
            true => Edit::new().operand(0, original).done(),
            false => Folded::value(Some(original).filter(|it| it.ty(cx) == result.ty(cx))?),
        }
    }
}

rules! {
    extsi_of_extui: op @ ExtSI(ExtUI(x)) => ExtUI(x, op.result(ir).ty(ir));
    trunci_of_extsi: op @ TruncI(ExtSI(x)) if width(ir, x) < width(ir, op.result(ir)) => ExtSI(x, op.result(ir).ty(ir));
    trunci_of_extui: op @ TruncI(ExtUI(x)) if width(ir, x) < width(ir, op.result(ir)) => ExtUI(x, op.result(ir).ty(ir));
    index_cast_of_extsi: op @ IndexCast(ExtSI(x)) => IndexCast(x, op.result(ir).ty(ir));
    index_castui_of_extui: op @ IndexCastUI(ExtUI(x)) => IndexCastUI(x, op.result(ir).ty(ir));
}

/// Two casts of the kind `T` cancel if the type between them loses no bits.
fn cast_and_back<T: OpType>(op: Op, b: &mut Builder) -> Option<()> {
    let (between, result) = (op.operand(b, 0), op.result(b, 0));
    let x = single::<T>(b, between).filter(|&x| x != result && x.ty(b) == result.ty(b))?;
    (width(b, between) >= width(b, x)).then(|| b.replace(op, [x]))
}

fn index_cast_and_back(op: IndexCast, b: &mut Builder) -> Option<()> {
    cast_and_back::<IndexCast>(*op, b)
}

fn index_castui_and_back(op: IndexCastUI, b: &mut Builder) -> Option<()> {
    cast_and_back::<IndexCastUI>(*op, b)
}

fn bitcast_of_bitcast(op: Bitcast, b: &mut Builder) -> Option<()> {
    let x = single::<Bitcast>(b, op.input(b))?;
    replace(b, op, |ir| Bitcast::state(ir, x, op.result(ir).ty(ir)))
}

/// A truncation drops just the bits that a shift filled in, so they may as well be zeros.
fn high_bits_need_no_sign(op: TruncI, b: &mut Builder) -> Option<()> {
    let (shift, [x, amount]) = source::<ShRSI, 2>(b, op.input(b))?;
    let (from, to) = cast_widths(b, *op);
    splat_int(b, amount).filter(|amount| amount.to_shift_amount() == Some(from - to))?;
    let (is_exact, flags) = (shift.is_exact(b), op.overflow(b) & Overflow::NUW);
    let shift = ShRUI::create(b, x, amount);
    shift.set_is_exact(b, is_exact);
    replace(b, op, |ir| {
        TruncI::state(ir, shift.result(ir), op.result(ir).ty(ir)).with_attr(
            ir,
            "overflowFlags",
            flags,
        )
    })
}
