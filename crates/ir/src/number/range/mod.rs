//! Sets of integers, bounded in both their signed and their unsigned reading.

mod arithmetic;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::fmt;

use crate::Type;

/// A least and a greatest number, with room for results that do not fit the width.
type Bounds = (i128, i128);

/// The integers of one width, up to 64 bits, whose signed and unsigned readings are both within
/// bounds. It is never empty.
///
/// ```
/// use plica_ir::number::IntRange;
///
/// let sum = IntRange::signed(8, 100, 110).wrapping_add(IntRange::constant(8, 20));
/// assert_eq!((sum.unsigned_bounds(), sum.signed_bounds()), ((120, 130), (-128, 127)));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct IntRange {
    width: u32,
    signed: (i64, i64),
    unsigned: (u64, u64),
}

impl IntRange {
    /// The width of `ty`, if it has ranges, on a target whose `index` has `index_width` bits.
    pub fn width_of(ty: Type, index_width: u32) -> Option<u32> {
        let width = if ty.is_index() { index_width } else { ty.int_width()? };
        (1..=64).contains(&width).then_some(width)
    }

    /// Every integer of `width` bits, which must be from 1 to 64.
    pub fn full(width: u32) -> Self {
        assert!((1..=64).contains(&width), "a range cannot have {width} bits");
        let unused = 64 - width;
        let signed = (i64::MIN >> unused, i64::MAX >> unused);
        Self { width, signed, unsigned: (0, u64::MAX >> unused) }
    }

    /// Only the lowest `width` bits of `value`.
    pub fn constant(width: u32, value: i64) -> Self {
        Self::signed(width, value, value)
    }

    /// The lowest `width` bits of each number from `least` to `greatest`.
    pub fn signed(width: u32, least: i64, greatest: i64) -> Self {
        Self::wrapped(width, (least.into(), greatest.into()))
    }

    /// The lowest `width` bits of each number from `least` to `greatest`.
    pub fn unsigned(width: u32, least: u64, greatest: u64) -> Self {
        Self::wrapped(width, (least.into(), greatest.into()))
    }

    /// Bounds that cross say that there is no defined value, for which any range will do.
    fn wrapped(width: u32, (least, greatest): Bounds) -> Self {
        let (full, unused) = (Self::full(width), 64 - width);
        if least > greatest || greatest.abs_diff(least) >> width != 0 {
            return full;
        }
        let signed = |bound| (bound as i64) << unused >> unused;
        let unsigned = |bound| (bound as u64) << unused >> unused;
        let signed = (signed(least), signed(greatest));
        let unsigned = (unsigned(least), unsigned(greatest));
        Self {
            width,
            signed: if signed.0 <= signed.1 { signed } else { full.signed },
            unsigned: if unsigned.0 <= unsigned.1 { unsigned } else { full.unsigned },
        }
    }

    fn as_signed(self) -> Bounds {
        (self.signed.0.into(), self.signed.1.into())
    }

    fn as_unsigned(self) -> Bounds {
        (self.unsigned.0.into(), self.unsigned.1.into())
    }

    /// The number of bits.
    pub fn width(self) -> u32 {
        self.width
    }

    /// The least and the greatest signed reading.
    pub fn signed_bounds(self) -> (i64, i64) {
        self.signed
    }

    /// The least and the greatest unsigned reading.
    pub fn unsigned_bounds(self) -> (u64, u64) {
        self.unsigned
    }

    /// The signed reading of the only member, if there is just one.
    pub fn as_constant(self) -> Option<i64> {
        (self.signed.0 == self.signed.1).then_some(self.signed.0)
    }

    /// Whether the lowest bits of `value` are a member.
    pub fn contains(self, value: i64) -> bool {
        self.union(Self::constant(self.width, value)) == self
    }

    /// The least range that holds both.
    pub fn union(self, other: Self) -> Self {
        fn hull<T: Ord>(a: (T, T), b: (T, T)) -> (T, T) {
            (a.0.min(b.0), a.1.max(b.1))
        }
        let (signed, unsigned) =
            (hull(self.signed, other.signed), hull(self.unsigned, other.unsigned));
        Self { signed, unsigned, ..self }
    }

    /// A range that holds what is in both.
    pub fn intersection(self, other: Self) -> Self {
        fn common<T: Ord + Copy>(a: (T, T), b: (T, T)) -> (T, T) {
            Some((a.0.max(b.0), a.1.min(b.1))).filter(|both| both.0 <= both.1).unwrap_or(a)
        }
        let meet = |a: Self, b: Self| Self {
            signed: common(a.signed, b.signed),
            unsigned: common(a.unsigned, b.unsigned),
            ..a
        };
        // Each reading may tighten the other.
        let both = meet(self, other);
        let both = meet(both, Self::wrapped(self.width, both.as_signed()));
        meet(both, Self::wrapped(self.width, both.as_unsigned()))
    }

    /// A range that holds both, in which each bound that `other` exceeds is given up. A range can
    /// only be widened four times.
    pub fn widen(self, other: Self) -> Self {
        fn relax<T: Ord>(old: (T, T), new: (T, T), full: (T, T)) -> (T, T) {
            (if new.0 < old.0 { full.0 } else { old.0 }, if new.1 > old.1 { full.1 } else { old.1 })
        }
        let full = Self::full(self.width);
        let signed = relax(self.signed, other.signed, full.signed);
        Self { signed, unsigned: relax(self.unsigned, other.unsigned, full.unsigned), ..self }
    }

    /// The `i1` that says whether `accepts` takes the order of a member and one of `other`.
    pub fn compare(self, other: Self, is_signed: bool, accepts: impl Fn(Ordering) -> bool) -> Self {
        let (signed, unsigned) =
            ((self.as_signed(), other.as_signed()), (self.as_unsigned(), other.as_unsigned()));
        let overlap = |(a, b): (Bounds, Bounds)| a.0 <= b.1 && b.0 <= a.1;
        let (a, b) = if is_signed { signed } else { unsigned };
        let orders = [
            (Ordering::Less, a.0 < b.1),
            (Ordering::Equal, overlap(signed) && overlap(unsigned)),
            (Ordering::Greater, a.1 > b.0),
        ];
        let possible = orders.into_iter().filter(|&(_, is_possible)| is_possible);
        let answers = possible.map(|(order, _)| Self::constant(1, accepts(order).into()));
        answers.reduce(Self::union).unwrap_or(Self::full(1))
    }

    /// Extends to `width` with copies of the sign bit, or truncates if `width` is smaller.
    pub fn sign_extend(self, width: u32) -> Self {
        self.resize(width, self.as_signed())
    }

    /// Extends to `width` with zeros, or truncates if `width` is smaller.
    pub fn zero_extend(self, width: u32) -> Self {
        self.resize(width, self.as_unsigned())
    }

    fn resize(self, width: u32, extended: Bounds) -> Self {
        match width > self.width {
            true => Self::wrapped(width, extended),
            false => Self::from_both(width, self.as_signed(), self.as_unsigned()),
        }
    }

    fn from_both(width: u32, signed: Bounds, unsigned: Bounds) -> Self {
        Self::wrapped(width, signed).intersection(Self::wrapped(width, unsigned))
    }
}

impl fmt::Display for IntRange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { signed, unsigned, .. } = self;
        write!(f, "signed {}..={}, unsigned {}..={}", signed.0, signed.1, unsigned.0, unsigned.1)
    }
}
