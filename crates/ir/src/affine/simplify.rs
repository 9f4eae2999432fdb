//! Full simplification, by way of the linear form.

use super::AffineOp::{Add, CeilDiv, FloorDiv, Mod, Mul};
use super::flatten::size_limit;
use super::{AffineExpr, AffineKind, AffineOp, Column, Flattener, Variable, gcd};

impl AffineExpr {
    /// Collects like terms, cancels common factors and puts the terms in a standard order.
    /// An expression that [has no linear form](Flattener::flatten) keeps its terms.
    ///
    /// A symbol that divides is taken to be positive, as MLIR's language requires.
    pub fn simplify(&self) -> Self {
        if self.is_plainly_simplified() {
            return self.clone();
        }
        let expr = if self.is_pure_affine() { self.clone() } else { cancel_symbols(self) };
        let mut flattener = Flattener::default();
        let Some(mut form) = flattener.flatten(&expr) else { return expr };
        let mut simplified = flattener.to_expr(&form);
        if !expr.is_pure_affine() && simplified != expr {
            let mut ranked: Vec<_> = (0..)
                .zip(&form.terms)
                .map(|(index, &term)| (rank(&flattener, term.0, index), term))
                .collect();
            ranked.sort_by_key(|&(rank, _)| rank);
            form.terms = ranked.into_iter().map(|(_, term)| term).collect();
            simplified = flattener.to_expr(&form);
        }
        if simplified.size() > size_limit(&expr) { expr } else { simplified }
    }

    /// Whether it takes no work to see that [simplifying](Self::simplify) would change nothing: the
    /// expression is a standard sum, or a division of one in lowest terms.
    pub fn is_plainly_simplified(&self) -> bool {
        let AffineKind::Binary(op @ (FloorDiv | CeilDiv | Mod), sum, divisor) = self.kind() else {
            return self.is_standard_sum();
        };
        let is_coprime =
            |it: i64| it > 1 && gcd(sum.largest_known_divisor(), it.unsigned_abs()) == 1;
        // A constant in the dividend keeps a flattened remainder from being put together again.
        let is_kept = op != Mod || sum.last_variable().is_some();
        sum.is_standard_sum()
            && sum.as_constant().is_none()
            && is_kept
            && divisor.as_constant().is_some_and(is_coprime)
    }
}

/// Where a term goes in a sum that is not purely affine.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// A variable or one operator on leaves, grouped by the position of the leading variable.
    Simple(u32, Shape),
    Compound,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shape {
    Dim,
    /// Later columns come first.
    DimWithConstant(std::cmp::Reverse<usize>),
    /// With the position of the second variable.
    DimWithVariable(u32),
    Symbolic,
}

fn rank(flattener: &Flattener, column: Column, index: usize) -> Rank {
    use AffineKind::{Binary, Constant, Dim, Symbol};
    let local = match column {
        Column::Input(Variable::Dim(dim)) => return Rank::Simple(dim, Shape::Dim),
        Column::Input(Variable::Symbol(symbol)) => return Rank::Simple(symbol, Shape::Symbolic),
        Column::Local(position) => &flattener.locals()[position as usize].expr,
    };
    let Binary(_, lhs, rhs) = local.kind() else { return Rank::Compound };
    match (lhs.kind(), rhs.kind()) {
        (Dim(dim), Constant(_)) => {
            Rank::Simple(dim, Shape::DimWithConstant(std::cmp::Reverse(index)))
        }
        (Dim(dim), Dim(other) | Symbol(other)) => Rank::Simple(dim, Shape::DimWithVariable(other)),
        (Symbol(symbol), Dim(_) | Symbol(_) | Constant(_)) => Rank::Simple(symbol, Shape::Symbolic),
        _ => Rank::Compound,
    }
}

/// Carries out, from the leaves up, the divisions whose dividend has the divisor as a factor.
fn cancel_symbols(expr: &AffineExpr) -> AffineExpr {
    let AffineKind::Binary(op, written, rhs) = expr.kind() else { return expr.clone() };
    if op == Add {
        return expr.terms().map(cancel_symbols).sum();
    }
    let (lhs, rhs) = (cancel_symbols(written), cancel_symbols(rhs));
    let rounding = matches!(op, FloorDiv | CeilDiv).then_some(op);
    // A factor that shows only once the dividend is simplified waits for the next call, as in MLIR.
    let divisible = op != Mul
        && matches!(rhs.kind(), AffineKind::Symbol(_))
        && divide(written, &rhs, rounding).is_some();
    if op == Mod && (divisible || is_rounded_to_multiple(&lhs, &rhs)) {
        return 0.into();
    }
    let quotient = if divisible { divide(&lhs, &rhs, rounding) } else { None };
    quotient.unwrap_or_else(|| AffineExpr::binary(op, lhs, rhs))
}

/// Divides by a symbol that is a factor of `expr`. The result is exact, or else rounded by the
/// operator `rounding`: two divisions that round the same way may be swapped.
fn divide(
    expr: &AffineExpr,
    symbol: &AffineExpr,
    mut rounding: Option<AffineOp>,
) -> Option<AffineExpr> {
    let exact = |expr| divide(expr, symbol, None);
    match expr.kind() {
        AffineKind::Constant(0) => Some(0.into()),
        // One term at most may round, since fractions could add up to a whole.
        AffineKind::Binary(Add, ..) => expr
            .terms()
            .map(|term| exact(term).or_else(|| divide(term, symbol, Some(rounding.take()?))))
            .sum(),
        AffineKind::Binary(Mul, lhs, rhs) => match exact(lhs) {
            Some(quotient) => Some(quotient * rhs),
            None => Some(lhs * exact(rhs)?),
        },
        AffineKind::Binary(Mod, lhs, rhs) => Some(exact(lhs)?.modulo(exact(rhs)?)),
        AffineKind::Binary(op, lhs, rhs) if rounding == Some(op) => {
            // A negative divisor would turn the rounding of the dividend around.
            let inner = rounding.filter(|_| rhs.as_constant().is_some_and(|value| value > 0));
            Some(AffineExpr::binary(op, divide(lhs, symbol, inner)?, rhs.clone()))
        }
        _ => (expr == symbol).then(|| 1.into()),
    }
}

/// Whether `expr` is `x - x mod modulus`, with its terms in any order.
fn is_rounded_to_multiple(expr: &AffineExpr, modulus: &AffineExpr) -> bool {
    /// Each try flattens the whole sum.
    const MAX_TRIES: usize = 8;
    let mut remainders = Vec::new();
    subtracted_remainders(expr, modulus, &mut remainders);
    remainders.into_iter().take(MAX_TRIES).any(|(remainder, dividend)| {
        let difference = Flattener::default().flatten(&(expr + remainder - dividend));
        difference.is_some_and(|form| form.as_constant() == Some(0))
    })
}

/// Collects each `x mod modulus` that `sum` subtracts, with its `x`.
fn subtracted_remainders<'a>(
    sum: &'a AffineExpr,
    modulus: &AffineExpr,
    found: &mut Vec<(&'a AffineExpr, &'a AffineExpr)>,
) {
    for term in sum.terms() {
        if term.operands_of(Add).is_some() {
            subtracted_remainders(term, modulus, found);
        } else if let Some((remainder, -1)) = term.by_constant(Mul)
            && let Some((dividend, divisor)) = remainder.operands_of(Mod)
            && divisor == modulus
        {
            found.push((remainder, dividend));
        }
    }
}
