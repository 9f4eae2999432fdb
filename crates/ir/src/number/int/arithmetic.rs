//! Arithmetic on integers. The operators wrap; whatever can be undefined returns an `Option`.

use std::ops::{Add, BitAnd, BitOr, BitXor, Mul, Neg, Not, Shl, Sub};

use dashu_int::ops::BitTest;

use super::{Int, Narrow, Wide, sign_extend};

/// Implements an operator for every mix of references and values.
macro_rules! wrapping_operator {
    ($($Trait:ident $method:ident $narrow:ident,)*) => {$(
        impl $Trait<&Int> for &Int {
            type Output = Int;
            #[inline]
            fn $method(self, other: &Int) -> Int {
                self.wrapping(other, u64::$narrow, |a, b| a.$method(b))
            }
        }
        wrapping_operator!(forward $Trait $method: Int, Int);
        wrapping_operator!(forward $Trait $method: Int, &Int);
        wrapping_operator!(forward $Trait $method: &Int, Int);
    )*};
    (forward $Trait:ident $method:ident: $Left:ty, $Right:ty) => {
        impl $Trait<$Right> for $Left {
            type Output = Int;
            #[inline]
            fn $method(self, other: $Right) -> Int {
                <&Int as $Trait<&Int>>::$method(&self, &other)
            }
        }
    };
}

wrapping_operator! {
    Add add wrapping_add,
    Sub sub wrapping_sub,
    Mul mul wrapping_mul,
    BitAnd bitand bitand,
    BitOr bitor bitor,
    BitXor bitxor bitxor,
}

impl Neg for &Int {
    type Output = Int;
    #[inline]
    fn neg(self) -> Int {
        Int::zero(self.width()) - self
    }
}

impl Neg for Int {
    type Output = Int;
    #[inline]
    fn neg(self) -> Int {
        -&self
    }
}

impl Not for &Int {
    type Output = Int;
    #[inline]
    fn not(self) -> Int {
        Int::all_ones(self.width()) - self
    }
}

impl Not for Int {
    type Output = Int;
    #[inline]
    fn not(self) -> Int {
        !&self
    }
}

/// Shifting by the width or more gives zero.
impl Shl<u32> for &Int {
    type Output = Int;
    #[inline]
    fn shl(self, amount: u32) -> Int {
        match &self.view() {
            Narrow { width, bits } => Int::narrow(*width, bits.unbounded_shl(amount)),
            Wide { width, value } => Int::wrap(*width, &**value << amount.min(*width) as usize),
        }
    }
}

impl Shl<u32> for Int {
    type Output = Int;
    #[inline]
    fn shl(self, amount: u32) -> Int {
        &self << amount
    }
}

impl Int {
    /// Shifts right, filling with zeros. Any amount is allowed.
    #[inline]
    pub fn shr_unsigned(&self, amount: u32) -> Int {
        match self.view() {
            Narrow { width, bits } => Int::narrow(width, bits.unbounded_shr(amount)),
            Wide { width, .. } => Int::wrap(width, (self.unsigned() >> amount as usize).into()),
        }
    }

    /// Shifts right, filling with the sign bit. Any amount is allowed.
    #[inline]
    pub fn shr_signed(&self, amount: u32) -> Int {
        match self.view() {
            Narrow { width, bits } => Int::new(width, sign_extend(width, bits) >> amount.min(63)),
            Wide { .. } if self.is_negative() => !(!self).shr_unsigned(amount),
            Wide { .. } => self.shr_unsigned(amount),
        }
    }

    /// The unsigned reading, if it is below the width and so a valid amount to shift by.
    #[inline]
    pub fn to_shift_amount(&self) -> Option<u32> {
        self.to_u64().filter(|&amount| amount < self.width().into()).map(|amount| amount as u32)
    }

    /// Shifts left; `None` if `amount` is the width or more.
    #[inline]
    pub fn checked_shl(&self, amount: &Int) -> Option<Int> {
        Some(self << self.shift_by(amount)?)
    }

    /// Shifts right, filling with zeros; `None` if `amount` is the width or more.
    #[inline]
    pub fn checked_shr_unsigned(&self, amount: &Int) -> Option<Int> {
        Some(self.shr_unsigned(self.shift_by(amount)?))
    }

    /// Shifts right, filling with the sign bit; `None` if `amount` is the width or more.
    #[inline]
    pub fn checked_shr_signed(&self, amount: &Int) -> Option<Int> {
        Some(self.shr_signed(self.shift_by(amount)?))
    }

    #[inline]
    fn shift_by(&self, amount: &Int) -> Option<u32> {
        self.common_width(amount);
        amount.to_shift_amount()
    }

    /// Whether the sum of the signed readings does not fit.
    #[inline]
    pub fn add_overflows_signed(&self, other: &Int) -> bool {
        let negative = self.is_negative();
        (self + other).is_negative() != negative && other.is_negative() == negative
    }

    /// Whether the sum of the unsigned readings does not fit.
    #[inline]
    pub fn add_overflows_unsigned(&self, other: &Int) -> bool {
        (self + other).cmp_unsigned(self).is_lt()
    }

    /// Whether the difference of the signed readings does not fit.
    #[inline]
    pub fn sub_overflows_signed(&self, other: &Int) -> bool {
        let negative = self.is_negative();
        (self - other).is_negative() != negative && other.is_negative() != negative
    }

    /// Whether the difference of the unsigned readings is negative.
    #[inline]
    pub fn sub_overflows_unsigned(&self, other: &Int) -> bool {
        self.cmp_unsigned(other).is_lt()
    }

    /// Whether the product of the signed readings does not fit.
    #[inline]
    pub fn mul_overflows_signed(&self, other: &Int) -> bool {
        self.mul_high_signed(other) != (self * other).shr_signed(self.width())
    }

    /// Whether the product of the unsigned readings does not fit.
    #[inline]
    pub fn mul_overflows_unsigned(&self, other: &Int) -> bool {
        !self.mul_high_unsigned(other).is_zero()
    }

    /// Whether a left shift changes the signed reading by more than scaling it, or is too far.
    #[inline]
    pub fn shl_overflows_signed(&self, amount: &Int) -> bool {
        self.shift_by(amount).is_none_or(|amount| self.signed_bits() + amount > self.width())
    }

    /// Whether a left shift drops a set bit, or is too far.
    #[inline]
    pub fn shl_overflows_unsigned(&self, amount: &Int) -> bool {
        self.shift_by(amount).is_none_or(|amount| amount > self.leading_zeros())
    }

    /// The upper half of the double-width product of the signed readings.
    #[inline]
    pub fn mul_high_signed(&self, other: &Int) -> Int {
        let width = self.common_width(other);
        if width <= 64 {
            let [a, b] = [self, other].map(|x| i128::from(sign_extend(width, x.low_bits())));
            return Int::new(width, ((a * b) >> width) as i64);
        }
        let product = self.sign_extend(2 * width) * other.sign_extend(2 * width);
        product.shr_signed(width).truncate(width)
    }

    /// The upper half of the double-width product of the unsigned readings.
    #[inline]
    pub fn mul_high_unsigned(&self, other: &Int) -> Int {
        let width = self.common_width(other);
        if width <= 64 {
            let product = u128::from(self.low_bits()) * u128::from(other.low_bits());
            return Int::narrow(width, (product >> width) as u64);
        }
        Int::wrap(width, ((self.unsigned() * other.unsigned()) >> width as usize).into())
    }

    /// The unsigned quotient; `None` for a zero divisor.
    #[inline]
    pub fn checked_div_unsigned(&self, divisor: &Int) -> Option<Int> {
        Some(self.div_rem_unsigned(divisor)?.0)
    }

    /// The unsigned remainder; `None` for a zero divisor.
    #[inline]
    pub fn checked_rem_unsigned(&self, divisor: &Int) -> Option<Int> {
        Some(self.div_rem_unsigned(divisor)?.1)
    }

    /// The unsigned quotient, rounded up; `None` for a zero divisor.
    #[inline]
    pub fn checked_ceil_div_unsigned(&self, divisor: &Int) -> Option<Int> {
        let (quotient, remainder) = self.div_rem_unsigned(divisor)?;
        Some(quotient + Int::new(self.width(), (!remainder.is_zero()).into()))
    }

    /// The signed quotient, rounded toward zero; `None` for a zero divisor or on overflow.
    #[inline]
    pub fn checked_div_signed(&self, divisor: &Int) -> Option<Int> {
        Some(self.div_toward_zero(divisor)?.0)
    }

    /// The signed remainder, with the sign of `self`; `None` for a zero divisor.
    ///
    /// The smallest value divided by -1 leaves zero, although its quotient overflows.
    #[inline]
    pub fn checked_rem_signed(&self, divisor: &Int) -> Option<Int> {
        let remainder = self.abs().checked_rem_unsigned(&divisor.abs())?;
        Some(remainder.negated_if(self.is_negative()))
    }

    /// The signed quotient, rounded up; `None` for a zero divisor or on overflow.
    #[inline]
    pub fn checked_ceil_div_signed(&self, divisor: &Int) -> Option<Int> {
        let (quotient, inexact) = self.div_toward_zero(divisor)?;
        let rounded_down = inexact && self.is_negative() == divisor.is_negative();
        Some(quotient + Int::new(self.width(), rounded_down.into()))
    }

    /// The signed quotient, rounded down; `None` for a zero divisor or on overflow.
    #[inline]
    pub fn checked_floor_div_signed(&self, divisor: &Int) -> Option<Int> {
        let (quotient, inexact) = self.div_toward_zero(divisor)?;
        let rounded_up = inexact && self.is_negative() != divisor.is_negative();
        Some(quotient - Int::new(self.width(), rounded_up.into()))
    }

    #[inline]
    fn div_rem_unsigned(&self, divisor: &Int) -> Option<(Int, Int)> {
        let width = self.common_width(divisor);
        let quotient = match width {
            _ if divisor.is_zero() => return None,
            ..=64 => Int::narrow(width, self.low_bits() / divisor.low_bits()),
            _ => Int::wrap(width, (self.unsigned() / divisor.unsigned()).into()),
        };
        let remainder = self - &quotient * divisor;
        Some((quotient, remainder))
    }

    /// The quotient rounded toward zero, and whether there is a remainder.
    #[inline]
    fn div_toward_zero(&self, divisor: &Int) -> Option<(Int, bool)> {
        let (magnitude, remainder) = self.abs().div_rem_unsigned(&divisor.abs())?;
        let negative = self.is_negative() != divisor.is_negative();
        let overflows = magnitude.is_negative() && !negative;
        (!overflows).then(|| (magnitude.negated_if(negative), !remainder.is_zero()))
    }

    /// The magnitude of the signed reading. The smallest value maps to itself.
    #[inline]
    pub fn abs(&self) -> Int {
        if self.is_negative() { -self } else { self.clone() }
    }

    #[inline]
    fn negated_if(self, negate: bool) -> Int {
        if negate { -self } else { self }
    }

    /// The wrapping power. The exponent is read as unsigned and may have any width.
    pub fn pow(&self, exponent: &Int) -> Int {
        let exponent = exponent.unsigned();
        let (mut power, mut square) = (Int::one(self.width()), self.clone());
        for bit in 0..exponent.bit_len() {
            if bit > 0 {
                square = &square * &square;
            }
            // Squaring ends at zero or one, and the exponent's top bit is still to come.
            if square.is_zero() || square.is_one() {
                return power * square;
            }
            if exponent.bit(bit) {
                power = power * &square;
            }
        }
        power
    }
}
