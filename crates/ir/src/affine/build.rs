//! Operators, and the local rules that they apply.
//!
//! The rules and their order decide the printed form, which is MLIR's.

use std::iter::Sum;
use std::ops;

use smallvec::SmallVec;

use super::AffineOp::{Add, CeilDiv, FloorDiv, Mod, Mul};
use super::{AffineExpr, AffineOp};

/// Regrouping can nest a sum's last term one level deeper for each term added, so it stops here.
const MAX_REGROUPED_DEPTH: u32 = 32;

impl AffineExpr {
    /// `lhs op rhs`, simplified locally.
    pub fn binary(op: AffineOp, lhs: Self, rhs: Self) -> Self {
        if let (Some(a), Some(b)) = (lhs.as_constant(), rhs.as_constant()) {
            return op.evaluate(a, b).map_or_else(|| Self::node(op, lhs, rhs), Self::constant);
        }
        match (op, rhs.as_constant()) {
            (Add, _) => sum(lhs, rhs),
            (Mul, _) => product(lhs, rhs),
            (FloorDiv | CeilDiv, Some(1)) => lhs,
            (FloorDiv, Some(divisor)) if divisor != 0 => floor_quotient(&lhs, divisor),
            (CeilDiv, Some(divisor)) if divisor != 0 => quotient(op, &lhs, divisor),
            (Mod, Some(modulus)) if modulus > 0 => remainder(&lhs, modulus),
            _ => Self::node(op, lhs, rhs),
        }
    }

    /// The quotient, rounded down.
    pub fn floor_div(&self, divisor: impl Into<Self>) -> Self {
        Self::binary(FloorDiv, self.clone(), divisor.into())
    }

    /// The quotient, rounded up.
    pub fn ceil_div(&self, divisor: impl Into<Self>) -> Self {
        Self::binary(CeilDiv, self.clone(), divisor.into())
    }

    /// The remainder, from zero to one less than `modulus`.
    pub fn modulo(&self, modulus: impl Into<Self>) -> Self {
        Self::binary(Mod, self.clone(), modulus.into())
    }

    /// The expression as something times an integer, which may be 1.
    fn scaled(&self) -> (&Self, i64) {
        self.by_constant(Mul).unwrap_or((self, 1))
    }
}

/// Constants go to the right of everything, and symbolic operands to the right of the others.
fn belongs_right(lhs: &AffineExpr, rhs: &AffineExpr) -> bool {
    rhs.as_constant().is_none()
        && (lhs.as_constant().is_some()
            || (lhs.is_symbolic_or_constant() && !rhs.is_symbolic_or_constant()))
}

fn commutative_node(op: AffineOp, lhs: AffineExpr, rhs: AffineExpr) -> AffineExpr {
    match (lhs.as_variable(), rhs.as_variable()) {
        (Some(a), Some(b)) if b < a => AffineExpr::node(op, rhs, lhs),
        _ => AffineExpr::node(op, lhs, rhs),
    }
}

/// Keeps one constant at the right end of a chain of `op`: `(x op 2) op y` is `(x op y) op 2`.
fn gather_constant(op: AffineOp, lhs: &AffineExpr, rhs: &AffineExpr) -> Option<AffineExpr> {
    let (rest, constant) = lhs.by_constant(op)?;
    let apply = |a, b| AffineExpr::binary(op, a, b);
    match rhs.as_constant() {
        Some(other) => Some(apply(rest.clone(), op.evaluate(constant, other)?.into())),
        // Constants too large to merge stay put, as moving them all would take a step for each.
        None if rest.by_constant(op).is_some() => None,
        None => Some(apply(apply(rest.clone(), rhs.clone()), constant.into())),
    }
}

fn sum(mut lhs: AffineExpr, mut rhs: AffineExpr) -> AffineExpr {
    // No rule below applies to a term that comes in order.
    if lhs.is_standard_sum() && rhs.may_follow(&lhs) {
        return AffineExpr::node(Add, lhs, rhs);
    }
    loop {
        if let Some(simpler) = merge_summands(&lhs, &rhs) {
            return simpler;
        }
        match regroup(&lhs, &rhs) {
            Some((rest, last)) => (lhs, rhs) = (rest.clone(), last),
            None => return commutative_node(Add, lhs, rhs),
        }
    }
}

fn merge_summands(lhs: &AffineExpr, rhs: &AffineExpr) -> Option<AffineExpr> {
    if let (Some(a), Some(b)) = (lhs.as_constant(), rhs.as_constant()) {
        return a.checked_add(b).map(AffineExpr::constant);
    }
    if belongs_right(lhs, rhs) {
        return Some(rhs + lhs);
    }
    if rhs.as_constant() == Some(0) {
        return Some(lhs.clone());
    }
    let ((left, a), (right, b)) = (lhs.scaled(), rhs.scaled());
    if left == right {
        return Some(left * a.checked_add(b)?);
    }
    gather_constant(Add, lhs, rhs).or_else(|| spelled_out_remainder(lhs, rhs))
}

/// Recognizes `x - (x floordiv q) * q`.
fn spelled_out_remainder(lhs: &AffineExpr, rhs: &AffineExpr) -> Option<AffineExpr> {
    let (subtrahend, scale) = rhs.by_constant(Mul)?;
    if let Some((dividend, divisor)) = subtrahend.by_constant(FloorDiv) {
        return (divisor > 0 && scale == -divisor && dividend == lhs).then(|| lhs.modulo(divisor));
    }
    let (quotient, factor) = subtrahend.operands_of(Mul)?;
    let (dividend, divisor) = quotient.operands_of(FloorDiv)?;
    (scale == -1 && divisor.as_constant().is_none() && divisor == factor && dividend == lhs)
        .then(|| lhs.modulo(divisor))
}

/// Offers a multiple of a quotient to the last term of a sum, with which it may form a remainder.
/// Returns the other terms and the new last one.
fn regroup<'a>(lhs: &'a AffineExpr, rhs: &AffineExpr) -> Option<(&'a AffineExpr, AffineExpr)> {
    rhs.operands_of(Mul)?.0.operands_of(FloorDiv)?;
    let (rest, last) = lhs.operands_of(Add)?;
    if last.depth() > MAX_REGROUPED_DEPTH || last.as_constant().is_some() {
        return None;
    }
    let merged = merge_summands(last, rhs)
        .or_else(|| regroup(last, rhs).map(|(inner_rest, inner_last)| inner_rest + inner_last))?;
    Some((rest, merged))
}

fn product(lhs: AffineExpr, rhs: AffineExpr) -> AffineExpr {
    if belongs_right(&lhs, &rhs) {
        return product(rhs, lhs);
    }
    match rhs.as_constant() {
        Some(0) => rhs,
        Some(1) => lhs,
        _ if !rhs.is_symbolic_or_constant() => commutative_node(Mul, lhs, rhs),
        _ => gather_constant(Mul, &lhs, &rhs).unwrap_or_else(|| commutative_node(Mul, lhs, rhs)),
    }
}

/// Divides one term by a divisor other than zero.
fn quotient(op: AffineOp, dividend: &AffineExpr, divisor: i64) -> AffineExpr {
    if let Some(value) = dividend.as_constant().and_then(|value| op.evaluate(value, divisor)) {
        return value.into();
    }
    match dividend.by_constant(Mul) {
        Some((factor, scale)) if scale.checked_rem(divisor) == Some(0) => {
            factor * (scale / divisor)
        }
        _ => AffineExpr::node(op, dividend.clone(), divisor.into()),
    }
}

/// Distributes the division over a sum for as long as one side divides exactly.
fn floor_quotient(mut dividend: &AffineExpr, divisor: i64) -> AffineExpr {
    let mut split_off = SmallVec::<[&AffineExpr; 8]>::new();
    while let Some((rest, last)) = dividend.operands_of(Add)
        && (rest.is_multiple_of(divisor) || last.is_multiple_of(divisor))
    {
        split_off.push(last);
        dividend = rest;
    }
    let first = quotient(FloorDiv, dividend, divisor);
    split_off.iter().rev().fold(first, |sum, term| sum + term.floor_div(divisor))
}

/// Strips from the dividend what cannot change the remainder by a positive modulus.
fn remainder(mut dividend: &AffineExpr, modulus: i64) -> AffineExpr {
    loop {
        if let Some(value) = dividend.as_constant() {
            return value.rem_euclid(modulus).into();
        }
        if dividend.is_multiple_of(modulus) {
            return 0.into();
        }
        dividend = match (dividend.operands_of(Add), dividend.by_constant(Mod)) {
            (Some((lhs, rhs)), _) if lhs.is_multiple_of(modulus) => rhs,
            (Some((lhs, rhs)), _) if rhs.is_multiple_of(modulus) => lhs,
            (_, Some((inner, period))) if period > 0 && period % modulus == 0 => inner,
            _ => return AffineExpr::node(Mod, dividend.clone(), modulus.into()),
        };
    }
}

macro_rules! operators {
    ($($lhs:ty),*) => {$(
        impl<T: Into<AffineExpr>> ops::Add<T> for $lhs {
            type Output = AffineExpr;
            fn add(self, rhs: T) -> AffineExpr {
                AffineExpr::binary(Add, self.into(), rhs.into())
            }
        }

        impl<T: Into<AffineExpr>> ops::Sub<T> for $lhs {
            type Output = AffineExpr;
            fn sub(self, rhs: T) -> AffineExpr {
                AffineExpr::binary(Add, self.into(), -rhs.into())
            }
        }

        impl<T: Into<AffineExpr>> ops::Mul<T> for $lhs {
            type Output = AffineExpr;
            fn mul(self, rhs: T) -> AffineExpr {
                AffineExpr::binary(Mul, self.into(), rhs.into())
            }
        }

        impl ops::Neg for $lhs {
            type Output = AffineExpr;
            fn neg(self) -> AffineExpr {
                self * -1
            }
        }
    )*};
}

operators!(AffineExpr, &AffineExpr);

impl Sum for AffineExpr {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.reduce(|sum, term| sum + term).unwrap_or(Self::constant(0))
    }
}
