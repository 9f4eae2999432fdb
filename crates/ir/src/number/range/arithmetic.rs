//! Arithmetic on ranges. Each result holds what the operation gives for any two members, except
//! where it is undefined: a zero divisor, or a shift by the width or more.

use super::{Bounds, IntRange};

/// The bounds of a function that is monotonic in each argument. `None` stands for an overflow.
fn corners(a: Bounds, b: Bounds, apply: impl Fn(i128, i128) -> Option<i128>) -> Bounds {
    let all = [(a.0, b.0), (a.0, b.1), (a.1, b.0), (a.1, b.1)].into_iter();
    let widen = |bounds: Bounds, (x, y)| apply(x, y).map(|z| (bounds.0.min(z), bounds.1.max(z)));
    { all }.try_fold((i128::MAX, i128::MIN), widen).unwrap_or((i128::MIN, i128::MAX))
}

fn floor_div(a: i128, b: i128) -> i128 {
    if b < 0 { (-a).div_euclid(-b) } else { a.div_euclid(b) }
}

fn ceil_div(a: i128, b: i128) -> i128 {
    -floor_div(-a, b)
}

impl IntRange {
    /// A function that gives the same bits for either reading of its arguments.
    fn modular(self, other: Self, apply: impl Fn(i128, i128) -> Option<i128> + Copy) -> Self {
        let signed = corners(self.as_signed(), other.as_signed(), apply);
        Self::from_both(self.width, signed, corners(self.as_unsigned(), other.as_unsigned(), apply))
    }

    /// The sum.
    pub fn wrapping_add(self, other: Self) -> Self {
        self.modular(other, i128::checked_add)
    }

    /// The difference.
    pub fn wrapping_sub(self, other: Self) -> Self {
        self.modular(other, i128::checked_sub)
    }

    /// The product.
    pub fn wrapping_mul(self, other: Self) -> Self {
        self.modular(other, i128::checked_mul)
    }

    fn quotient(self, dividend: Bounds, divisor: Bounds, divide: fn(i128, i128) -> i128) -> Self {
        let sides = [(divisor.0, divisor.1.min(-1)), (divisor.0.max(1), divisor.1)];
        let sides = sides.into_iter().filter(|side| side.0 <= side.1);
        let quotients = sides.map(|side| corners(dividend, side, |a, b| Some(divide(a, b))));
        let ranges = quotients.map(|bounds| Self::wrapped(self.width, bounds));
        ranges.reduce(Self::union).unwrap_or(Self::full(self.width))
    }

    /// The signed quotient, rounded toward zero.
    pub fn div_signed(self, divisor: Self) -> Self {
        self.quotient(self.as_signed(), divisor.as_signed(), |a, b| a / b)
    }

    /// The signed quotient, rounded down.
    pub fn floor_div_signed(self, divisor: Self) -> Self {
        self.quotient(self.as_signed(), divisor.as_signed(), floor_div)
    }

    /// The signed quotient, rounded up.
    pub fn ceil_div_signed(self, divisor: Self) -> Self {
        self.quotient(self.as_signed(), divisor.as_signed(), ceil_div)
    }

    /// The unsigned quotient.
    pub fn div_unsigned(self, divisor: Self) -> Self {
        self.quotient(self.as_unsigned(), divisor.as_unsigned(), floor_div)
    }

    /// The unsigned quotient, rounded up.
    pub fn ceil_div_unsigned(self, divisor: Self) -> Self {
        self.quotient(self.as_unsigned(), divisor.as_unsigned(), ceil_div)
    }

    fn remainder(self, (least, greatest): Bounds, divisor: Bounds) -> Self {
        let largest = divisor.0.abs().max(divisor.1.abs());
        let bounds = match divisor.0 == divisor.1 && largest != 0 {
            true if least / largest == greatest / largest => (least % largest, greatest % largest),
            _ => (least.min(0).max(1 - largest), greatest.max(0).min(largest - 1)),
        };
        Self::wrapped(self.width, bounds)
    }

    /// The signed remainder, which has the sign of `self`.
    pub fn rem_signed(self, divisor: Self) -> Self {
        self.remainder(self.as_signed(), divisor.as_signed())
    }

    /// The unsigned remainder.
    pub fn rem_unsigned(self, divisor: Self) -> Self {
        self.remainder(self.as_unsigned(), divisor.as_unsigned())
    }

    fn shift(self, value: Bounds, amount: Self, apply: fn(i128, i128) -> Option<i128>) -> Self {
        let (least, greatest) = amount.as_unsigned();
        let amounts = (least, greatest.min(i128::from(self.width) - 1));
        match amounts.0 <= amounts.1 {
            true => Self::wrapped(self.width, corners(value, amounts, apply)),
            false => Self::full(self.width),
        }
    }

    /// Shifts left.
    pub fn wrapping_shl(self, amount: Self) -> Self {
        let shift = |value| self.shift(value, amount, |a, by| a.checked_mul(1 << by));
        shift(self.as_signed()).intersection(shift(self.as_unsigned()))
    }

    /// Shifts right, filling with the sign bit.
    pub fn shr_signed(self, amount: Self) -> Self {
        self.shift(self.as_signed(), amount, |a, by| Some(a >> by))
    }

    /// Shifts right, filling with zeros.
    pub fn shr_unsigned(self, amount: Self) -> Self {
        self.shift(self.as_unsigned(), amount, |a, by| Some(a >> by))
    }

    /// The bits that are set in every member, and those that may be set in some.
    fn bits(self) -> (u64, u64) {
        let (least, greatest) = self.unsigned;
        let varying = u64::MAX.checked_shr((least ^ greatest).leading_zeros()).unwrap_or(0);
        (least & !varying, least | varying)
    }

    /// The bits that are set in both.
    pub fn and(self, other: Self) -> Self {
        let (a, b, limit) = (self.bits(), other.bits(), self.unsigned.1.min(other.unsigned.1));
        Self::unsigned(self.width, a.0 & b.0, limit.min(a.1 & b.1))
    }

    /// The bits that are set in either.
    pub fn or(self, other: Self) -> Self {
        let (a, b, limit) = (self.bits(), other.bits(), self.unsigned.0.max(other.unsigned.0));
        Self::unsigned(self.width, limit.max(a.0 | b.0), a.1 | b.1)
    }

    /// The bits that are set in just one.
    pub fn xor(self, other: Self) -> Self {
        let (a, b) = (self.bits(), other.bits());
        let (varying, fixed) = ((a.0 ^ a.1) | (b.0 ^ b.1), a.0 ^ b.0);
        Self::unsigned(self.width, fixed & !varying, fixed | varying)
    }

    /// The values in the body of a loop that counts from `lower`, by `step`, while below `upper`.
    pub fn counter(lower: Self, upper: Self, step: Self, is_signed: bool) -> Self {
        let read = if is_signed { Self::as_signed } else { Self::as_unsigned };
        let (full, (first, step)) = (Self::full(lower.width), (read(lower), read(step)));
        let mut last = first.0.max(read(upper).1 - 1);
        if first.0 == first.1 && step.0 == step.1 && step.0 > 0 {
            last -= (last - first.0) % step.0;
        }
        // A counter that overshoots the type could come round again.
        let is_bounded = step.0 >= 0 && last + step.1 <= read(full).1;
        if is_bounded { Self::wrapped(lower.width, (first.0, last)) } else { full }
    }

    fn either(self, other: Self, a: Bounds, b: Bounds, pick: fn(i128, i128) -> i128) -> Self {
        Self::wrapped(self.width, (pick(a.0, b.0), pick(a.1, b.1))).intersection(self.union(other))
    }

    /// The lesser, read as signed.
    pub fn min_signed(self, other: Self) -> Self {
        self.either(other, self.as_signed(), other.as_signed(), i128::min)
    }

    /// The greater, read as signed.
    pub fn max_signed(self, other: Self) -> Self {
        self.either(other, self.as_signed(), other.as_signed(), i128::max)
    }

    /// The lesser, read as unsigned.
    pub fn min_unsigned(self, other: Self) -> Self {
        self.either(other, self.as_unsigned(), other.as_unsigned(), i128::min)
    }

    /// The greater, read as unsigned.
    pub fn max_unsigned(self, other: Self) -> Self {
        self.either(other, self.as_unsigned(), other.as_unsigned(), i128::max)
    }
}
