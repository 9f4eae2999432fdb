//! Simplifying a map by what is known of the loop counters among its operands.

use plica_ir::Ir;
use plica_ir::affine::AffineOp::{Add, CeilDiv, FloorDiv, Mod};
use plica_ir::affine::{AffineExpr, AffineKind, AffineOp, Bounds, Variable};
use smallvec::SmallVec;

use super::extremum::Extremum;
use super::{AppliedMap, For};

impl AppliedMap {
    /// Resolves the divisions and remainders that the ranges and steps of counters decide.
    pub(super) fn simplified_by_counters(self, ir: &Ir) -> Self {
        if self.map.results().iter().all(|expr| !expr.divides()) {
            return self;
        }
        let counters = Counters { ir, applied: &self };
        let map = self.map.with_results(self.map.results().iter().map(|it| counters.simplify(it)));
        Self { map, ..self }
    }

    /// Drops the results that can never be the only one that `extremum` picks.
    pub(super) fn without_outdone_results(self, ir: &Ir, extremum: Extremum) -> Self {
        if self.operands.is_empty() {
            return self;
        }
        let counters = Counters { ir, applied: &self };
        let results = self.map.results().iter();
        let bounds: SmallVec<[_; 4]> = results.clone().map(|expr| counters.bounds(expr)).collect();
        // How strong each result is at worst and at best, where the strongest is picked.
        let strength = |bounds: &Bounds| {
            let (lower, upper) = (bounds.lower.map(i128::from), bounds.upper.map(i128::from));
            match extremum {
                Extremum::Max => (lower, upper),
                Extremum::Min => (upper.map(|it| -it), lower.map(|it| -it)),
            }
        };
        // Among equals, one that can be stronger still goes before a constant.
        let rank = |&index: &usize| {
            let (worst, best) = strength(&bounds[index]);
            (worst, worst != best, std::cmp::Reverse(index))
        };
        let leader = (0..bounds.len()).max_by_key(rank);
        let floor = leader.and_then(|leader| strength(&bounds[leader]).0);
        let kept = results.zip(&bounds).enumerate().filter_map(|(index, (expr, bounds))| {
            let is_outdone = strength(bounds).1.is_some_and(|best| Some(best) <= floor);
            (Some(index) == leader || !is_outdone)
                .then(|| bounds.as_constant().map_or_else(|| expr.clone(), Into::into))
        });
        Self { map: self.map.with_results(kept), ..self }
    }
}

struct Counters<'a> {
    ir: &'a Ir,
    applied: &'a AppliedMap,
}

impl Counters<'_> {
    fn loop_of(&self, variable: Variable) -> Option<For> {
        For::of_counter(self.ir, self.applied.operand(variable))
    }

    fn bounds(&self, expr: &AffineExpr) -> Bounds {
        let of = |variable| self.loop_of(variable).map(|it| it.counter_bounds(self.ir));
        expr.bounds(&|variable| of(variable).unwrap_or_default())
    }

    /// A number that divides every value of `expr`.
    fn divisor(&self, expr: &AffineExpr) -> u64 {
        match expr.as_dim().and_then(|dim| self.loop_of(Variable::Dim(dim))) {
            Some(it) => {
                let starts = it.lower_map(self.ir).results().iter();
                let step = it.step(self.ir).0.unsigned_abs();
                starts.map(AffineExpr::largest_known_divisor).fold(step, plica_ir::affine::gcd)
            }
            None => expr.largest_known_divisor(),
        }
    }

    /// Whether `expr` is a constant or a counter that stays in `0..end`.
    fn stays_below(&self, expr: &AffineExpr, end: u64) -> bool {
        let range = match expr.kind() {
            AffineKind::Constant(value) => Some((value, value)),
            AffineKind::Dim(dim) => self.loop_of(Variable::Dim(dim)).and_then(|it| {
                let (lower, upper) = it.constant_bounds(self.ir)?;
                Some((lower, upper.checked_sub(1)?))
            }),
            _ => None,
        };
        range.is_some_and(|(first, last)| first >= 0 && i128::from(last) < i128::from(end))
    }

    fn simplify(&self, expr: &AffineExpr) -> AffineExpr {
        let (AffineKind::Binary(op, lhs, rhs), true) = (expr.kind(), expr.divides()) else {
            return expr.clone();
        };
        if op == Add {
            return expr.terms().map(|term| self.simplify(term)).sum();
        }
        let expr = AffineExpr::binary(op, self.simplify(lhs), self.simplify(rhs));
        match expr.kind() {
            AffineKind::Binary(op @ (FloorDiv | CeilDiv | Mod), dividend, divisor) => divisor
                .as_constant()
                .filter(|&divisor| divisor > 0)
                .and_then(|divisor| self.divide(op, dividend, divisor))
                .unwrap_or(expr),
            _ => expr,
        }
    }

    fn divide(&self, op: AffineOp, dividend: &AffineExpr, divisor: i64) -> Option<AffineExpr> {
        if let Bounds { lower: Some(lower), upper: Some(upper) } = self.bounds(dividend) {
            if op != Mod && op.evaluate(lower, divisor) == op.evaluate(upper, divisor) {
                return op.evaluate(lower, divisor).map(Into::into);
            } else if op == Mod && (0..divisor).contains(&lower) && upper < divisor {
                return Some(dividend.clone());
            }
        }
        let magnitude = divisor.unsigned_abs();
        if let Some((tile, size, offset)) = self.as_tile_and_offset(dividend) {
            return match op {
                FloorDiv if magnitude.is_multiple_of(size) => Some(tile.floor_div(divisor)),
                Mod if size.is_multiple_of(magnitude) => Some(offset.modulo(divisor)),
                _ => None,
            };
        }
        let is_zero = match op {
            FloorDiv => self.stays_below(dividend, magnitude),
            Mod => self.divisor(dividend).is_multiple_of(magnitude),
            _ => false,
        };
        is_zero.then(|| 0.into())
    }

    /// Reads a sum as a multiple of some size and an offset below that size.
    fn as_tile_and_offset<'e>(
        &self,
        sum: &'e AffineExpr,
    ) -> Option<(&'e AffineExpr, u64, &'e AffineExpr)> {
        let (lhs, rhs) = sum.operands_of(Add)?;
        let readings = [(lhs, rhs), (rhs, lhs)].into_iter();
        readings
            .map(|(tile, offset)| (tile, self.divisor(tile), offset))
            .find(|&(_, size, offset)| self.stays_below(offset, size))
    }
}
