//! `affine.min` and `affine.max`.

use std::cmp::Ordering;

use hashbrown::HashSet;
use plica_ir::affine::{AffineExpr, AffineMap, Flattener, LinearForm};
use plica_ir::{constraint::Index, *};
use smallvec::SmallVec;

use super::applied_map::{self, MapFields};
use super::apply::MapWithOperands;
use super::compose::MAX_SIZE;
use super::roles::verify_count;
use super::{AppliedMap, Apply};

/// Which of the results of a map counts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Extremum {
    Min,
    Max,
}

impl Extremum {
    /// The value that counts, if all are known.
    pub fn of(self, values: impl Iterator<Item = Option<i64>>) -> Option<i64> {
        let pick = if self == Self::Min { i64::min } else { i64::max };
        values.reduce(|a, b| Some(pick(a?, b?)))?
    }
}

#[family(format = "custom<MapWithOperands>($map, $inputs) attr-dict")]
#[traits(NoEffects)]
#[patterns(apply_only_result, drop_repeated_results, merge_operands, simplify_map, sort_results)]
struct OneOfResults {
    map: Attr<&AffineMap>,
    inputs: Operands<Index>,
    result: Result<Index>,
}

/// The least of the results of a map.
#[op("affine.min", family = OneOfResults)]
pub struct Min;

/// The greatest of the results of a map.
#[op("affine.max", family = OneOfResults)]
pub struct Max;

const FIELDS: MapFields = MapFields(Min::MAP, Min::INPUTS);

macro_rules! extrema {
    ($($op:ident),*) => {$(
        impl $op {
            /// The map with its operands.
            pub fn applied_map(self, ir: &Ir) -> AppliedMap {
                FIELDS.get(ir, *self)
            }
        }

        impl Verify for $op {
            fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
                verify_count(ir, *self, self.map(ir).inputs(), self.inputs(ir).len())?;
                self.require(ir, !self.map(ir).results().is_empty(), "needs a map with a result")
            }
        }

        impl Fold for $op {
            fn fold(self, cx: &FoldContext) -> Option<Folded> {
                fold(cx, self.applied_map(cx), Extremum::$op)
            }
        }
    )*};
}

extrema!(Min, Max);

fn fold(cx: &FoldContext, applied: AppliedMap, extremum: Extremum) -> Option<Folded> {
    let map = applied.map.fold_constants(&applied.constants(cx));
    if let [only] = map.results()
        && let Some(variable) = only.as_variable()
    {
        return Folded::value(applied.operand(variable));
    }
    match extremum.of(map.results().iter().map(AffineExpr::as_constant)) {
        Some(value) => Folded::constant(cx, IndexValue(value)),
        None if map == applied.map => None,
        None => Edit::new().attr(FIELDS.0, map.to_attr(cx)).done(),
    }
}

fn apply_only_result(op: Op, b: &mut Builder) -> Option<()> {
    (FIELDS.map(b, op).results().len() == 1).then_some(())?;
    let AppliedMap { map, operands } = FIELDS.get(b, op);
    b.replace_with(op, Apply::state(b, &map, operands));
    Some(())
}

fn drop_repeated_results(op: Op, b: &mut Builder) -> Option<()> {
    FIELDS.rewrite(b, op, |ir, applied| {
        let (results, mut seen) = (FIELDS.map(ir, op).results(), HashSet::new());
        (!matches!(results, [first, second] if first != second)).then_some(())?;
        Some(applied.with_results(results.iter().filter(|&expr| seen.insert(expr)).cloned()))
    })
}

/// A result that is itself a minimum gives way to the results of that, and likewise for a maximum.
fn merge_operands(op: Op, b: &mut Builder) -> Option<()> {
    FIELDS.rewrite(b, op, |ir, outer| {
        let source = |expr: &AffineExpr| {
            let inner = outer.operand(expr.as_variable()?).defining_op(ir)?;
            // Where uses may come first, a cycle could be unrolled without end.
            let is_earlier = inner.block(ir) != op.block(ir) || inner.is_before(ir, op);
            (inner.kind(ir) == op.kind(ir) && is_earlier).then_some(inner)
        };
        outer.map.results().iter().find_map(source)?;
        let mut operands = applied_map::Operands::of(&outer);
        let mut results: Vec<_> =
            outer.map.results().iter().filter(|expr| source(expr).is_none()).cloned().collect();
        for inner in outer.map.results().iter().filter_map(source) {
            let inner = FIELDS.get(ir, inner);
            results.extend_from_slice(operands.shifted(&inner).results());
            operands.append(&inner);
            (results.len() <= MAX_SIZE as usize / 8).then_some(())?;
        }
        Some(operands.apply(results))
    })
}

fn simplify_map(op: Op, b: &mut Builder) -> Option<()> {
    FIELDS.simplify(b, op)
}

/// Orders linear results by their coefficients, so that equal ops look the same.
fn sort_results(op: Op, b: &mut Builder) -> Option<()> {
    FIELDS.rewrite(b, op, |_, applied| {
        let mut flattener = Flattener::default();
        let forms = applied.map.results().iter().map(|expr| flattener.flatten(expr));
        let mut forms = forms.collect::<Option<SmallVec<[_; 4]>>>()?;
        let is_sorted = forms.is_sorted_by(|a, b| compare(a, b).is_le());
        (flattener.locals().is_empty() && !is_sorted).then_some(())?;
        forms.sort_by(compare);
        Some(applied.with_results(forms.iter().map(|form| flattener.to_expr(form))))
    })
}

/// Compares the first coefficients that differ, or else the constants.
fn compare(a: &LinearForm, b: &LinearForm) -> Ordering {
    let common = a.terms.iter().zip(&b.terms).take_while(|(a, b)| a == b).count();
    let (left, right) = (a.terms.get(common), b.terms.get(common));
    let Some(first) = left.into_iter().chain(right).map(|term| term.0).min() else {
        return a.constant.cmp(&b.constant);
    };
    let coefficient =
        |term: Option<&(_, i64)>| term.filter(|it| it.0 == first).map_or(0, |it| it.1);
    coefficient(left).cmp(&coefficient(right))
}
