//! A quick search for a point of a set.
//!
//! Most sets that passes ask about have points, and roomy ones. Finding one takes a few steps, where
//! elimination would have to go through every variable.

use super::linear::scaled;
use super::{Linear, Var};

/// The value of one variable at the point that is being tried.
struct Coordinate {
    var: Var,
    value: i128,
    /// The limits from the rows that mention no other variable.
    low: i128,
    high: i128,
    /// The step in which it last moved.
    moved: usize,
}

/// Far enough from the ends of an `i128` that differences of limits fit.
const FAR: i128 = 1 << 100;

/// Looks for a point at which no row is negative. `None` says nothing about whether there is one.
///
/// It starts near zero, and mends one row after another by moving the variables that have rested
/// longest.
pub(super) fn find_point(rows: &[Linear]) -> Option<()> {
    const MOST_SWEEPS: usize = 6;
    let mut point = start(rows)?;
    let mut step = 0;
    for _ in 0..MOST_SWEEPS {
        let before = step;
        for row in rows.iter().filter(|row| row.terms.len() > 1) {
            let mut value = row.terms.iter().try_fold(row.offset, |sum, &(var, factor)| {
                sum.checked_add(scaled(point[position(&point, var)].value, factor)?)
            })?;
            while value < 0 {
                step += 1;
                value = value.checked_add(raise(&mut point, row, value.checked_neg()?, step)?)?;
            }
        }
        if step == before {
            return Some(());
        }
    }
    None
}

fn position(point: &[Coordinate], var: Var) -> usize {
    point.partition_point(|it| it.var < var)
}

/// The point nearest to zero that meets the rows with at most one variable.
fn start(rows: &[Linear]) -> Option<Vec<Coordinate>> {
    let mut point = Vec::<Coordinate>::with_capacity(16);
    for row in rows {
        (row.offset >= 0 || !row.terms.is_empty()).then_some(())?;
        for &(var, factor) in row.terms() {
            let at = position(&point, var);
            if point.get(at).is_none_or(|it| it.var != var) {
                point.insert(at, Coordinate { var, value: 0, low: -FAR, high: FAR, moved: 0 });
            }
            if row.terms.len() == 1 {
                let (it, limit) = (&mut point[at], quotient(row.offset, factor));
                match factor > 0 {
                    true => it.low = it.low.max(-limit),
                    false => it.high = it.high.min(limit),
                }
                it.value = (it.low <= it.high).then(|| 0.clamp(it.low, it.high))?;
            }
        }
    }
    Some(point)
}

/// Moves one variable so that `row` grows by `wanted`, or by what its limits allow, and returns
/// how much it grew.
fn raise(point: &mut [Coordinate], row: &Linear, wanted: i128, step: usize) -> Option<i128> {
    let moves = row.terms.iter().map(|&(var, factor)| {
        let at = position(point, var);
        let Coordinate { value, low, high, moved, .. } = point[at];
        (moved, at, factor, if factor > 0 { high - value } else { value - low })
    });
    let (_, at, factor, room) = moves.filter(|it| it.3 > 0).min_by_key(|it| it.0)?;
    let distance = room.min(-quotient(-wanted, factor));
    point[at].value += if factor > 0 { distance } else { -distance };
    point[at].moved = step;
    scaled(distance, factor.abs())
}

/// `number` over the magnitude of `factor`, rounded down.
fn quotient(number: i128, factor: i64) -> i128 {
    if factor.abs() == 1 { number } else { number.div_euclid(factor.abs().into()) }
}
