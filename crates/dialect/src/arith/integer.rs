//! Sums, differences, products, minima and maxima of integers.

use plica_ir::number::Int;
use plica_ir::semantics::Answer;
use plica_ir::{
    Builder, Commutative, Elementwise, Ir, NameValues, NoEffects, Op, SameOperandsAndResultType,
    Speculatable, Type, TypedAttr, Value, op, semantics,
};

use super::families::{IntBinary, IntLike, Wrapping};
use super::matching::{beside, filled, identities, is, operands, pair, source, splat_int};
use super::{Constant, Overflow, int_value};

/// The sum, wrapped.
#[op("arith.addi", family = Wrapping)]
#[traits(Commutative)]
#[patterns(add_merges_constants, add_of_negation)]
pub struct AddI;

/// The difference, wrapped.
#[op("arith.subi", family = Wrapping)]
#[patterns(sub_merges_constants, sub_of_own_minuend)]
pub struct SubI;

/// The product, wrapped.
#[op("arith.muli", family = Wrapping)]
#[traits(Commutative)]
#[patterns(mul_merges_constants)]
pub struct MulI;

/// The greater operand, read as signed.
#[op("arith.maxsi", family = IntBinary)]
#[traits(Speculatable, Commutative)]
pub struct MaxSI;

/// The greater operand, read as unsigned.
#[op("arith.maxui", family = IntBinary)]
#[traits(Speculatable, Commutative)]
pub struct MaxUI;

/// The lesser operand, read as signed.
#[op("arith.minsi", family = IntBinary)]
#[traits(Speculatable, Commutative)]
pub struct MinSI;

/// The lesser operand, read as unsigned.
#[op("arith.minui", family = IntBinary)]
#[traits(Speculatable, Commutative)]
pub struct MinUI;

/// An operation that may wrap.
#[derive(Clone, Copy, PartialEq)]
enum Operator {
    Add,
    Sub,
    Mul,
}
use Operator::{Add, Mul, Sub};

impl Operator {
    #[inline(always)]
    fn apply(self, a: &Int, b: &Int) -> Int {
        match self {
            Add => a + b,
            Sub => a - b,
            Mul => a * b,
        }
    }

    #[inline]
    fn breaks(self, flags: Overflow, a: &Int, b: &Int) -> bool {
        match self {
            Add => flags.is_broken(|| a.add_overflows_signed(b), || a.add_overflows_unsigned(b)),
            Sub => flags.is_broken(|| a.sub_overflows_signed(b), || a.sub_overflows_unsigned(b)),
            Mul => flags.is_broken(|| a.mul_overflows_signed(b), || a.mul_overflows_unsigned(b)),
        }
    }

    #[inline(always)]
    fn answer(self, flags: Overflow, a: &Int, b: &Int) -> Answer<Int> {
        Answer::Value(self.apply(a, b))
            .poison_if(flags != Overflow::NONE && self.breaks(flags, a, b))
    }

    /// Replaces `op` by this operation.
    fn replace(self, b: &mut Builder, op: Op, [x, y]: [Value; 2], flags: Overflow) -> Option<()> {
        let mut state = match self {
            Add => AddI::state(b, x, y),
            Sub => SubI::state(b, x, y),
            Mul => MulI::state(b, x, y),
        };
        if flags != Overflow::NONE {
            state = state.with_attr(b, "overflowFlags", flags);
        }
        b.replace_with(op, state);
        Some(())
    }
}

semantics! {
    AddI(op, ir) => { let flags = op.overflow(ir); move |a: Int, b: Int| Add.answer(flags, &a, &b) };
    SubI(op, ir) => { let flags = op.overflow(ir); move |a: Int, b: Int| Sub.answer(flags, &a, &b) };
    MulI(op, ir) => { let flags = op.overflow(ir); move |a: Int, b: Int| Mul.answer(flags, &a, &b) };
    MaxSI => |a: Int, b: Int| a.max_signed(&b);
    MaxUI => |a: Int, b: Int| a.max_unsigned(&b);
    MinSI => |a: Int, b: Int| a.min_signed(&b);
    MinUI => |a: Int, b: Int| a.min_unsigned(&b);
}

identities! {
    AddI(x, y) in cx {
        (is(cx, y, Int::is_zero)) => x;
        (let Some([a, b]) = pair::<SubI>(cx, x) && b == y) => a;
        (let Some([a, b]) = pair::<SubI>(cx, y) && b == x) => a;
    }
    SubI(x, y) in cx {
        (x == y && let Some(zero) = filled(cx, x, 0)) => zero;
        (is(cx, y, Int::is_zero)) => x;
        (let Some(other) = beside::<AddI>(cx, x, y)) => other;
    }
    MulI(x, y) in cx {
        (is(cx, y, Int::is_zero)) => y;
        (is(cx, y, Int::is_one)) => x;
    }
    MaxSI(x, y) in cx {
        (x == y || is(cx, y, Int::is_signed_max)) => y;
        (is(cx, y, Int::is_signed_min)) => x;
    }
    MaxUI(x, y) in cx {
        (x == y || is(cx, y, Int::is_all_ones)) => y;
        (is(cx, y, Int::is_zero)) => x;
    }
    MinSI(x, y) in cx {
        (x == y || is(cx, y, Int::is_signed_min)) => y;
        (is(cx, y, Int::is_signed_max)) => x;
    }
    MinUI(x, y) in cx {
        (x == y || is(cx, y, Int::is_zero)) => y;
        (is(cx, y, Int::is_all_ones)) => x;
    }
}

/// A multiple of the vector scale is named after its factor, as `%c4_vscale`.
impl NameValues for MulI {
    fn name_value(self, ir: &Ir, result: Value, name: &mut Vec<u8>) {
        let is_scale =
            |value: Value| value.defining_op(ir).is_some_and(|op| op.name(ir) == "vector.vscale");
        let factor = |constant, scale| int_value(ir, constant).filter(|_| is_scale(scale));
        if result.ty(ir).is_index()
            && let [x, y] = operands(ir, *self)
            && let Some(factor) = factor(x, y).or_else(|| factor(y, x))
        {
            name.extend_from_slice(format!("c{factor}_vscale").as_bytes());
        }
    }
}

/// A sum or difference of one value and one scalar constant.
enum Offset {
    /// `x + c`
    Plus(Value, Int),
    /// `x - c`
    Minus(Value, Int),
    /// `c - x`
    From(Int, Value),
}

impl Offset {
    #[inline]
    fn of(ir: &Ir, value: Value) -> Option<(Self, Overflow)> {
        if let Some((add, [x, c])) = source::<AddI, 2>(ir, value) {
            return Some((Self::Plus(x, c.constant(ir)?), add.overflow(ir)));
        }
        let (sub, [x, y]) = source::<SubI, 2>(ir, value)?;
        let offset = y
            .constant(ir)
            .map(|c| Self::Minus(x, c))
            .or_else(|| Some(Self::From(x.constant(ir)?, y)))?;
        Some((offset, sub.overflow(ir)))
    }
}

/// One op in place of two, whose constants are merged.
struct Merged<'a> {
    /// The new op.
    operator: Operator,
    /// Its operand that is not constant, and whether that comes first.
    value: (Value, bool),
    /// The calculation that gives its constant.
    constant: (&'a Int, Operator, &'a Int),
}

impl Merged<'_> {
    /// Makes the change. `flags` are the promises that both old ops made.
    ///
    /// A promise is kept if the constant itself is calculated without wrapping, since the new op
    /// then has the same exact result as the old pair. `nuw` is also kept if `is_nuw_safe`, which
    /// says that a constant can only wrap where the old pair was poison or zero.
    fn replace(
        self,
        b: &mut Builder,
        op: Op,
        mut flags: Overflow,
        is_nuw_safe: bool,
    ) -> Option<()> {
        let ((x, is_first), (c0, merge, c1)) = (self.value, self.constant);
        let ty = x.ty(b);
        // An index may be as narrow as 32 bits.
        let wraps = |flag| {
            merge.breaks(flag, c0, c1)
                || ty == Type::INDEX && merge.breaks(flag, &c0.truncate(32), &c1.truncate(32))
        };
        if flags.contains(Overflow::NSW) && wraps(Overflow::NSW) {
            flags = flags & !Overflow::NSW;
        }
        if flags.contains(Overflow::NUW) && !is_nuw_safe && wraps(Overflow::NUW) {
            flags = flags & !Overflow::NUW;
        }
        let constant = b.integer(ty, merge.apply(c0, c1));
        let constant = Constant::create(b, TypedAttr(constant)).result(b);
        self.operator.replace(b, op, if is_first { [x, constant] } else { [constant, x] }, flags)
    }
}

/// `x operator (constant)`
fn value_first<'a>(
    x: Value,
    operator: Operator,
    constant: (&'a Int, Operator, &'a Int),
) -> Merged<'a> {
    Merged { operator, value: (x, true), constant }
}

/// `(constant) - x`
fn value_last<'a>(constant: (&'a Int, Operator, &'a Int), x: Value) -> Merged<'a> {
    Merged { operator: Sub, value: (x, false), constant }
}

/// `(x + c0) + c1` is `x + (c0 + c1)`, and likewise around a difference.
fn add_merges_constants(op: AddI, b: &mut Builder) -> Option<()> {
    let c1 = &op.rhs(b).constant::<Int>(b)?;
    let (inner, flags) = Offset::of(b, op.lhs(b))?;
    let (merged, is_nuw_safe) = match &inner {
        Offset::Plus(x, c0) => (value_first(*x, Add, (c0, Add, c1)), true),
        Offset::Minus(x, c0) => (value_first(*x, Add, (c1, Sub, c0)), false),
        Offset::From(c0, x) => (value_last((c0, Add, c1), *x), false),
    };
    let flags = flags & op.overflow(b);
    merged.replace(b, *op, flags, is_nuw_safe)
}

/// `(x + c0) - c1` is `x + (c0 - c1)`, and likewise for each other place of the constants.
fn sub_merges_constants(op: SubI, b: &mut Builder) -> Option<()> {
    let [lhs, rhs] = operands(b, *op);
    let side = |constant: Value, other| Some((constant.constant::<Int>(b)?, Offset::of(b, other)?));
    let (is_subtracted, (c1, (inner, flags))) =
        side(rhs, lhs).map(|found| (true, found)).or_else(|| Some((false, side(lhs, rhs)?)))?;
    let c1 = &c1;
    let (merged, is_nuw_safe) = match (&inner, is_subtracted) {
        (Offset::Plus(x, c0), true) => (value_first(*x, Add, (c0, Sub, c1)), false),
        (Offset::Minus(x, c0), true) => (value_first(*x, Sub, (c0, Add, c1)), true),
        (Offset::From(c0, x), true) => (value_last((c0, Sub, c1), *x), true),
        (Offset::Plus(x, c0), false) => (value_last((c1, Sub, c0), *x), true),
        (Offset::Minus(x, c0), false) => (value_last((c0, Add, c1), *x), false),
        (Offset::From(c0, x), false) => (value_first(*x, Add, (c1, Sub, c0)), false),
    };
    let flags = flags & op.overflow(b);
    merged.replace(b, *op, flags, is_nuw_safe)
}

/// `(x * c0) * c1` is `x * (c0 * c1)`.
fn mul_merges_constants(op: MulI, b: &mut Builder) -> Option<()> {
    let c1 = op.rhs(b).constant::<Int>(b)?;
    let (inner, [x, c0]) = source::<MulI, 2>(b, op.lhs(b))?;
    let (c0, flags) = (c0.constant::<Int>(b)?, op.overflow(b) & inner.overflow(b));
    value_first(x, Mul, (&c0, Mul, &c1)).replace(b, *op, flags, true)
}

/// `x + y * -1` is `x - y`, which may wrap where the sum did not.
fn add_of_negation(op: AddI, b: &mut Builder) -> Option<()> {
    let [lhs, rhs] = operands(b, *op);
    let negated = |value| {
        source::<MulI, 2>(b, value)
            .filter(|(_, [_, c])| splat_int(b, *c).is_some_and(|c| c.is_all_ones()))
    };
    let (x, (_, [y, _])) =
        negated(rhs).map(|found| (lhs, found)).or_else(|| Some((rhs, negated(lhs)?)))?;
    Sub.replace(b, *op, [x, y], Overflow::NONE)
}

/// `(x - y) - x` is `0 - y`.
fn sub_of_own_minuend(op: SubI, b: &mut Builder) -> Option<()> {
    let (inner, [_, y]) = source::<SubI, 2>(b, op.lhs(b)).filter(|(_, [x, _])| *x == op.rhs(b))?;
    let (zero, ty, flags) = (filled(b, y, 0)?, y.ty(b), op.overflow(b) & inner.overflow(b));
    let zero = b.constant(zero, ty);
    Sub.replace(b, *op, [zero, y], flags)
}
