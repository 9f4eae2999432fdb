//! The flags, predicates and modes of arithmetic.

use std::cmp::Ordering;

use plica_ir::number::{Int, Rounding};
use plica_ir::{cases, flags};

/// Promises that an integer result does not wrap. A broken one makes the result poison.
#[flags("arith.overflow")]
pub enum Overflow {
    None = 0,
    /// The signed reading does not wrap.
    Nsw = 1,
    /// The unsigned reading does not wrap.
    Nuw = 2,
}

impl Overflow {
    /// Whether a promise is broken, given the tests for signed and for unsigned wrapping.
    #[inline]
    pub(super) fn is_broken(
        self,
        signed: impl FnOnce() -> bool,
        unsigned: impl FnOnce() -> bool,
    ) -> bool {
        self.contains(Self::NSW) && signed() || self.contains(Self::NUW) && unsigned()
    }
}

/// Liberties that may be taken with a float op.
#[flags("arith.fastmath", separator = ",")]
pub enum FastMath {
    None = 0,
    /// It may be regrouped with its neighbours.
    Reassoc = 1,
    /// A NaN operand or result is poison.
    Nnan = 2,
    /// An infinite operand or result is poison.
    Ninf = 4,
    /// The sign of a zero does not matter.
    Nsz = 8,
    /// Dividing may become multiplying by the reciprocal.
    Arcp = 16,
    /// It may be fused with a neighbour, skipping a rounding.
    Contract = 32,
    /// A function may be approximated.
    Afn = 64,
    /// All of these.
    Fast = 127,
}

/// Which way a float is rounded.
#[cases(i32)]
pub enum RoundingMode {
    ToNearestEven,
    Downward,
    Upward,
    TowardZero,
    ToNearestAway,
}

impl From<RoundingMode> for Rounding {
    fn from(mode: RoundingMode) -> Self {
        match mode {
            RoundingMode::ToNearestEven => Self::NearestEven,
            RoundingMode::Downward => Self::Down,
            RoundingMode::Upward => Self::Up,
            RoundingMode::TowardZero => Self::TowardZero,
            RoundingMode::ToNearestAway => Self::NearestAway,
        }
    }
}

/// How an atomic update or a reduction combines two values.
#[cases(i64)]
pub enum AtomicRMWKind {
    Addf,
    Addi,
    Andi,
    Assign,
    Maximumf,
    Maxnumf,
    Maxs,
    Maxu,
    Minimumf,
    Minnumf,
    Mins,
    Minu,
    Mulf,
    Muli,
    Ori,
    Xori,
}

/// A comparison of integers. Those that begin with `s` read them as signed, and with `u` as unsigned.
#[cases(i64)]
pub enum CmpIPredicate {
    Eq,
    Ne,
    Slt,
    Sle,
    Sgt,
    Sge,
    Ult,
    Ule,
    Ugt,
    Uge,
}

const ORDERINGS: [Ordering; 3] = [Ordering::Less, Ordering::Equal, Ordering::Greater];

impl CmpIPredicate {
    /// Whether it reads its operands as signed.
    #[inline]
    pub fn is_signed(self) -> bool {
        matches!(self, Self::Slt | Self::Sle | Self::Sgt | Self::Sge)
    }

    /// Whether it is `eq` or `ne`.
    pub fn is_equality(self) -> bool {
        matches!(self, Self::Eq | Self::Ne)
    }

    /// Whether it holds of operands that are in this order.
    #[inline]
    pub fn admits(self, order: Ordering) -> bool {
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Slt | Self::Ult => order.is_lt(),
            Self::Sle | Self::Ule => order.is_le(),
            Self::Sgt | Self::Ugt => order.is_gt(),
            Self::Sge | Self::Uge => order.is_ge(),
        }
    }

    /// Whether it holds of `lhs` and `rhs`.
    #[inline]
    pub fn holds(self, lhs: &Int, rhs: &Int) -> bool {
        self.admits(if self.is_signed() { lhs.cmp_signed(rhs) } else { lhs.cmp_unsigned(rhs) })
    }

    /// The predicate that holds exactly when this one does not.
    #[must_use]
    pub fn inverted(self) -> Self {
        Self::admitting(self.is_signed(), |order| !self.admits(order)).expect("each has an inverse")
    }

    /// The predicate that says the same of the operands in the other order.
    #[must_use]
    pub fn swapped(self) -> Self {
        Self::admitting(self.is_signed(), |order| self.admits(order.reverse()))
            .expect("each has a mirror")
    }

    /// The predicate that admits just these orders, unless they are all or none.
    pub(super) fn admitting(is_signed: bool, admits: impl Fn(Ordering) -> bool) -> Option<Self> {
        let mut candidates =
            Self::ALL.iter().copied().filter(|it| it.is_equality() || it.is_signed() == is_signed);
        candidates.find(|it| ORDERINGS.map(|order| it.admits(order)) == ORDERINGS.map(&admits))
    }
}

/// A comparison of floats. With a NaN operand, those that begin with `o` fail and with `u` hold.
#[cases(i64)]
pub enum CmpFPredicate {
    False,
    Oeq,
    Ogt,
    Oge,
    Olt,
    Ole,
    One,
    Ord,
    Ueq,
    Ugt,
    Uge,
    Ult,
    Ule,
    Une,
    Uno,
    True,
}

impl CmpFPredicate {
    /// Whether it holds of operands that are in this order, or in none because one is a NaN.
    #[inline]
    pub fn admits(self, order: Option<Ordering>) -> bool {
        let Some(order) = order else { return self as u8 >= Self::Ueq as u8 };
        match self {
            Self::False | Self::Uno => false,
            Self::Oeq | Self::Ueq => order.is_eq(),
            Self::Ogt | Self::Ugt => order.is_gt(),
            Self::Oge | Self::Uge => order.is_ge(),
            Self::Olt | Self::Ult => order.is_lt(),
            Self::Ole | Self::Ule => order.is_le(),
            Self::One | Self::Une => order.is_ne(),
            Self::Ord | Self::True => true,
        }
    }
}
