//! Signless integers of any width: representation, queries and changes of width.

mod arithmetic;
mod encoding;
#[cfg(test)]
mod tests;

use std::cmp::Ordering;
use std::num::NonZeroU64;
use std::sync::Arc;

use dashu_int::ops::{BitTest, UnsignedAbs};
use dashu_int::{IBig, UBig};

/// A two's-complement bit vector of a fixed width.
///
/// An `Int` has no signedness: each operation that needs one says how it reads the bits. Up to
/// 64 bits nothing allocates. Above that, the cost follows the signed value and not the width.
///
/// An operation on two integers panics if their widths differ.
///
/// ```
/// use plica_ir::number::Int;
///
/// let sum = Int::new(8, 100) + Int::new(8, 100);
/// assert_eq!((sum.to_i64(), sum.to_u64()), (Some(-56), Some(200)));
/// ```
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Int(Repr);

/// The width alone picks the variant, so equal integers have equal representations.
///
/// It is two whole words with no separate tag, and so is passed in registers. Copying one that was
/// written in smaller pieces would stall the processor.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Repr {
    Inline { width_and_one: NonZeroU64, bits: u64 },
    Shared(Arc<(u32, IBig)>),
}

/// What a [`Repr`] holds.
#[derive(Clone, Copy)]
enum View<'a> {
    /// At most 64 bits. The bits above the width are zero.
    Narrow { width: u32, bits: u64 },
    /// More than 64 bits, held as the signed reading so that -1 is as small as 1.
    Wide { width: u32, value: &'a IBig },
}
use View::{Narrow, Wide};

const _: () = assert!(size_of::<Int>() <= 16);

impl Int {
    /// The widest integer type that MLIR allows.
    pub const MAX_WIDTH: u32 = (1 << 24) - 1;

    /// Sign-extends or truncates `value` to `width` bits.
    #[inline]
    pub fn new(width: u32, value: i64) -> Int {
        if width <= 64 { Int::narrow(width, value as u64) } else { Int::wrap(width, value.into()) }
    }

    /// Zero-extends or truncates `value` to `width` bits.
    #[inline]
    pub fn from_u64(width: u32, value: u64) -> Int {
        if width <= 64 { Int::narrow(width, value) } else { Int::wrap(width, value.into()) }
    }

    /// Zero-extends or truncates `value` to `width` bits.
    pub fn from_u128(width: u32, value: u128) -> Int {
        if width <= 64 { Int::narrow(width, value as u64) } else { Int::wrap(width, value.into()) }
    }

    /// A single bit.
    #[inline]
    pub fn from_bool(value: bool) -> Int {
        Int::narrow(1, value.into())
    }

    /// No bit set.
    #[inline]
    pub fn zero(width: u32) -> Int {
        Int::new(width, 0)
    }

    /// Only the lowest bit set.
    #[inline]
    pub fn one(width: u32) -> Int {
        Int::new(width, 1)
    }

    /// Every bit set: -1, and the largest unsigned value.
    #[inline]
    pub fn all_ones(width: u32) -> Int {
        Int::new(width, -1)
    }

    /// The smallest signed value.
    #[inline]
    pub fn signed_min(width: u32) -> Int {
        Int::one(width) << width.saturating_sub(1)
    }

    /// The largest signed value.
    #[inline]
    pub fn signed_max(width: u32) -> Int {
        !Int::signed_min(width)
    }

    /// The number of bits.
    #[inline]
    pub fn width(&self) -> u32 {
        let (Narrow { width, .. } | Wide { width, .. }) = self.view();
        width
    }

    /// The signed reading, if it fits.
    #[inline]
    pub fn to_i64(&self) -> Option<i64> {
        match &self.view() {
            Narrow { width, bits } => Some(sign_extend(*width, *bits)),
            Wide { value, .. } => i64::try_from(&**value).ok(),
        }
    }

    /// The unsigned reading, if it fits.
    #[inline]
    pub fn to_u64(&self) -> Option<u64> {
        match &self.view() {
            Narrow { bits, .. } => Some(*bits),
            Wide { value, .. } => u64::try_from(&**value).ok(),
        }
    }

    /// The unsigned reading, if it fits.
    pub fn to_u128(&self) -> Option<u128> {
        (self.unsigned_bits() <= 128).then(|| u128::try_from(self.unsigned()).ok()).flatten()
    }

    /// Whether no bit is set.
    #[inline]
    pub fn is_zero(&self) -> bool {
        self.to_u64() == Some(0)
    }

    /// Whether only the lowest bit is set.
    #[inline]
    pub fn is_one(&self) -> bool {
        self.to_u64() == Some(1)
    }

    /// Whether no bit is clear, which holds for a width of zero too.
    #[inline]
    pub fn is_all_ones(&self) -> bool {
        self.to_i64() == Some(-1) || self.width() == 0
    }

    /// Whether the highest bit is set.
    #[inline]
    pub fn is_negative(&self) -> bool {
        match &self.view() {
            Narrow { width, bits } => sign_extend(*width, *bits) < 0,
            Wide { value, .. } => **value < IBig::ZERO,
        }
    }

    /// Whether only the highest bit is set.
    #[inline]
    pub fn is_signed_min(&self) -> bool {
        self.trailing_zeros() + 1 == self.width()
    }

    /// Whether only the highest bit is clear.
    #[inline]
    pub fn is_signed_max(&self) -> bool {
        (!self).is_signed_min()
    }

    /// Whether exactly one bit is set.
    #[inline]
    pub fn is_power_of_two(&self) -> bool {
        self.count_ones() == 1
    }

    /// The fewest bits that hold the unsigned reading.
    #[inline]
    pub fn unsigned_bits(&self) -> u32 {
        match &self.view() {
            Narrow { bits, .. } => 64 - bits.leading_zeros(),
            Wide { width, .. } if self.is_negative() => *width,
            Wide { value, .. } => value.bit_len() as u32,
        }
    }

    /// The fewest bits that hold the signed reading, its sign bit included.
    #[inline]
    pub fn signed_bits(&self) -> u32 {
        let digits =
            if self.is_negative() { (!self).unsigned_bits() } else { self.unsigned_bits() };
        self.width().min(digits + 1)
    }

    /// The number of clear bits above the highest set bit.
    #[inline]
    pub fn leading_zeros(&self) -> u32 {
        self.width() - self.unsigned_bits()
    }

    /// The number of clear bits below the lowest set bit; the width for zero.
    #[inline]
    pub fn trailing_zeros(&self) -> u32 {
        match &self.view() {
            Narrow { width, bits } => bits.trailing_zeros().min(*width),
            Wide { width, value } => value.trailing_zeros().map_or(*width, |count| count as u32),
        }
    }

    /// The number of set bits.
    pub fn count_ones(&self) -> u32 {
        match &self.view() {
            Narrow { bits, .. } => bits.count_ones(),
            Wide { width, .. } if self.is_negative() => width - (!self).count_ones(),
            Wide { .. } => self.unsigned().count_ones() as u32,
        }
    }

    /// Compares the signed readings.
    #[inline]
    pub fn cmp_signed(&self, other: &Int) -> Ordering {
        let width = self.common_width(other);
        match (&self.view(), &other.view()) {
            (Wide { value: a, .. }, Wide { value: b, .. }) => a.cmp(b),
            (Narrow { bits: a, .. }, Narrow { bits: b, .. }) => {
                sign_extend(width, *a).cmp(&sign_extend(width, *b))
            }
            _ => unreachable!("the widths are equal"),
        }
    }

    /// Compares the unsigned readings.
    #[inline]
    pub fn cmp_unsigned(&self, other: &Int) -> Ordering {
        self.is_negative().cmp(&other.is_negative()).then(self.cmp_signed(other))
    }

    /// The lesser of the two, read as signed.
    #[inline]
    pub fn min_signed(&self, other: &Int) -> Int {
        if self.cmp_signed(other).is_le() { self.clone() } else { other.clone() }
    }

    /// The greater of the two, read as signed.
    #[inline]
    pub fn max_signed(&self, other: &Int) -> Int {
        if self.cmp_signed(other).is_ge() { self.clone() } else { other.clone() }
    }

    /// The lesser of the two, read as unsigned.
    #[inline]
    pub fn min_unsigned(&self, other: &Int) -> Int {
        if self.cmp_unsigned(other).is_le() { self.clone() } else { other.clone() }
    }

    /// The greater of the two, read as unsigned.
    #[inline]
    pub fn max_unsigned(&self, other: &Int) -> Int {
        if self.cmp_unsigned(other).is_ge() { self.clone() } else { other.clone() }
    }

    /// Extends to `width` with copies of the sign bit, or truncates if `width` is smaller.
    #[inline]
    pub fn sign_extend(&self, width: u32) -> Int {
        match self.to_i64() {
            Some(value) => Int::new(width, value),
            None => Int::wrap(width, self.signed()),
        }
    }

    /// Extends to `width` with zeros, or truncates if `width` is smaller.
    #[inline]
    pub fn zero_extend(&self, width: u32) -> Int {
        match self.to_u64() {
            Some(value) => Int::from_u64(width, value),
            None if width <= self.width() => self.sign_extend(width),
            None => Int::wrap(width, self.unsigned().into()),
        }
    }

    /// Keeps the lowest `width` bits. Panics if there are fewer.
    #[inline]
    pub fn truncate(&self, width: u32) -> Int {
        assert!(width <= self.width(), "cannot truncate i{} to i{width}", self.width());
        self.sign_extend(width)
    }

    #[inline(always)]
    fn view(&self) -> View<'_> {
        match &self.0 {
            &Repr::Inline { width_and_one, bits } => {
                Narrow { width: (width_and_one.get() - 1) as u32, bits }
            }
            Repr::Shared(shared) => Wide { width: shared.0, value: &shared.1 },
        }
    }

    #[inline]
    fn narrow(width: u32, bits: u64) -> Int {
        let width_and_one = NonZeroU64::MIN.saturating_add(width.into());
        Int(Repr::Inline { width_and_one, bits: bits & !u64::MAX.unbounded_shl(width) })
    }

    /// Reduces `value` modulo two to the power of `width`.
    pub(super) fn wrap(width: u32, mut value: IBig) -> Int {
        if width <= 64 {
            let low = u64::try_from(value & IBig::from(u64::MAX));
            return Int::narrow(width, low.expect("the mask leaves 64 bits"));
        }
        if value.bit_len() >= width as usize {
            let half = IBig::ONE << (width as usize - 1);
            value = ((value + &half) & ((&half << 1) - IBig::ONE)) - half;
        }
        Int(Repr::Shared(Arc::new((width, value))))
    }

    /// The signed reading.
    pub(super) fn signed(&self) -> IBig {
        match &self.view() {
            Narrow { width, bits } => sign_extend(*width, *bits).into(),
            Wide { value, .. } => IBig::clone(value),
        }
    }

    /// The unsigned reading.
    pub(super) fn unsigned(&self) -> UBig {
        match &self.view() {
            Narrow { bits, .. } => UBig::from(*bits),
            Wide { width, value } if self.is_negative() => {
                ((IBig::ONE << *width as usize) + &**value).unsigned_abs()
            }
            Wide { value, .. } => IBig::clone(value).unsigned_abs(),
        }
    }

    /// The bits of an integer that has at most 64.
    #[inline]
    fn low_bits(&self) -> u64 {
        self.to_u64().expect("the integer is narrow")
    }

    /// An operator on two integers of one width, given for the bits of narrow ones and for the
    /// signed readings of wide ones.
    #[inline(always)]
    #[track_caller]
    fn wrapping(
        &self,
        other: &Int,
        narrow: impl FnOnce(u64, u64) -> u64,
        wide: fn(&IBig, &IBig) -> IBig,
    ) -> Int {
        #[cold]
        fn slowly(width: u32, a: &IBig, b: &IBig, wide: fn(&IBig, &IBig) -> IBig) -> Int {
            Int::wrap(width, wide(a, b))
        }
        let width = self.common_width(other);
        match (self.view(), other.view()) {
            (Narrow { bits: a, .. }, Narrow { bits: b, .. }) => Int::narrow(width, narrow(a, b)),
            (Wide { value: a, .. }, Wide { value: b, .. }) => slowly(width, a, b, wide),
            _ => unreachable!("the widths are equal"),
        }
    }

    #[inline]
    #[track_caller]
    fn common_width(&self, other: &Int) -> u32 {
        assert!(self.width() == other.width(), "the integers differ in width");
        self.width()
    }
}

#[inline]
fn sign_extend(width: u32, bits: u64) -> i64 {
    (bits.unbounded_shl(64 - width) as i64).unbounded_shr(64 - width)
}
