//! Writing into a map the definitions of its operands.

use plica_ir::affine::{AffineExpr, AffineKind, AffineOp, Variable};
use plica_ir::{Ir, Op, Value};
use smallvec::SmallVec;

use super::applied_map::Operands;
use super::{AppliedMap, Apply, DelinearizeIndex, Role};

/// No rewrite grows an expression beyond this many leaves and operators. One that uses its operand
/// twice would otherwise double with each link of a chain.
pub(super) const MAX_SIZE: u32 = 512;
/// Nor does one nest an expression deeper than this.
const MAX_DEPTH: u32 = 64;
/// A map with more definitions behind it than this is left alone, as they may form a cycle.
const MAX_STEPS: usize = 1024;
/// So is one at the end of a longer chain of sums, which the users of each link would follow again.
/// Canonicalizing shortens a chain from its start, and so gets to all of it.
const MAX_LINKS: usize = 32;

/// Whether the results of `op` may be written into the maps that use them.
pub(super) fn is_composable(ir: &Ir, op: Op) -> bool {
    op.is::<Apply>(ir) || op.is::<DelinearizeIndex>(ir)
}

/// Whether there are definitions to write in behind `operands`, and no chain of them is too long.
fn is_worth_composing(ir: &Ir, operands: &[Value]) -> bool {
    let source = |value: Value| value.defining_op(ir).filter(|&op| is_composable(ir, op));
    let mut level: SmallVec<[Op; 4]> = operands.iter().copied().filter_map(source).collect();
    for links in 0..=MAX_LINKS {
        if level.is_empty() || level.len() > MAX_STEPS {
            return links > 0 && level.is_empty();
        }
        for op in std::mem::take(&mut level) {
            // Such a link makes the expression grow, which soon ends the composition.
            if op.cast::<Apply>(ir).is_some_and(|it| !it.map(ir).results()[0].is_standard_sum()) {
                continue;
            }
            for next in op.operands(ir).filter_map(source) {
                if !level.iter().rev().take(8).any(|&known| known == next) {
                    level.push(next);
                }
            }
        }
    }
    false
}

/// Whether `new` is small enough to stand for `old`.
fn is_affordable(old: &AffineExpr, new: &AffineExpr) -> bool {
    new.size() <= old.size().max(MAX_SIZE) && new.depth() <= old.depth().max(MAX_DEPTH)
}

impl AppliedMap {
    /// The same function of the operands of any `affine.apply` that defines one of these operands,
    /// and so on, [normalized](Self::normalized) for `user` and simplified.
    #[must_use]
    pub fn composed(self, ir: &Ir, user: Op) -> Self {
        let inlined = self.inlined(ir).map(|inlined| inlined.normalized(ir, user));
        let applied = inlined
            .filter(|inlined| inlined.map.is_well_formed())
            .unwrap_or_else(|| self.normalized(ir, user));
        if applied.map.results().iter().all(AffineExpr::is_plainly_simplified) {
            return applied;
        }
        let simplify = |expr: &AffineExpr| {
            Some(expr.simplify()).filter(|new| is_affordable(expr, new)).unwrap_or(expr.clone())
        };
        let map = applied.map.clone();
        applied.with_results(map.results().iter().map(simplify))
    }

    /// `None` if no operand has a definition that can be written in.
    fn inlined(&self, ir: &Ir) -> Option<Self> {
        is_worth_composing(ir, &self.operands).then_some(())?;
        let mut composition =
            Composition { ir, operands: Operands::of(self), results: self.map.results().into() };
        let (mut dim, mut symbol, mut steps, mut changed) = (0, 0, 0, false);
        loop {
            let (variable, value) = if let Some(&value) = composition.operands.dims.get(dim) {
                dim += 1;
                (AffineExpr::dim(dim as u32 - 1), value)
            } else if let Some(&value) = composition.operands.symbols.get(symbol) {
                symbol += 1;
                (AffineExpr::symbol(symbol as u32 - 1), value)
            } else {
                return changed.then(|| composition.operands.apply(composition.results));
            };
            if value.defining_op(ir).is_some_and(|op| is_composable(ir, op)) {
                let done =
                    composition.inline(&variable, value).or_else(|| composition.rejoin(value));
                (steps, changed) = (steps + 1, changed || done.is_some());
            }
            if steps > MAX_STEPS {
                return None;
            }
        }
    }
}

/// A map that is being composed. Operands are only added, so variables keep their numbers.
struct Composition<'a> {
    ir: &'a Ir,
    operands: Operands,
    results: SmallVec<[AffineExpr; 4]>,
}

impl Composition<'_> {
    /// Replaces `variable` by the expression of the `affine.apply` that defines its `value`.
    fn inline(&mut self, variable: &AffineExpr, value: Value) -> Option<()> {
        let apply = value.defined_by::<Apply>(self.ir)?;
        let inner = apply.applied_map(self.ir).normalized(self.ir, *apply);
        let Operands { dims, symbols } = &self.operands;
        let definition = inner.map.results()[0].shift(dims.len() as u32, symbols.len() as u32);
        let replace = |old: &AffineExpr| {
            let new = old.replace(&mut |part| (part == variable).then(|| definition.clone()));
            is_affordable(old, &new).then_some(new)
        };
        self.results = self.results.iter().map(replace).collect::<Option<_>>()?;
        self.operands.append(&inner);
        Some(())
    }

    /// If `value` is the last digit of a delinearized index, replaces each sum of all the digits
    /// times their strides by that index.
    fn rejoin(&mut self, value: Value) -> Option<()> {
        let (ir, Operands { dims, symbols }) = (self.ir, &self.operands);
        let split = value.defined_by::<DelinearizeIndex>(ir)?;
        (split.digits(ir).next_back() == Some(value) && split.dynamic_basis(ir).is_empty())
            .then_some(())?;
        let (mut terms, mut role) = (SmallVec::<[AffineExpr; 4]>::new(), Role::Dimension);
        let mut stride = Some(1i64);
        for (digit, radix) in split.digits(ir).zip(split.radices(ir)).rev() {
            let find = |values: &[Value]| Some(values.iter().rposition(|&it| it == digit)? as u32);
            let variable = find(symbols).map(Variable::Symbol).or(find(dims).map(Variable::Dim))?;
            if let Variable::Symbol(_) = variable {
                role = Role::Symbol;
            }
            terms.push(AffineExpr::from(variable) * stride?);
            stride = radix.and_then(|radix| stride?.checked_mul(radix.constant(ir)?));
        }
        let whole = match role {
            Role::Dimension => AffineExpr::dim(dims.len() as u32),
            Role::Symbol => AffineExpr::symbol(symbols.len() as u32),
        };
        let results = self.results.iter().map(|expr| replace_terms(expr, &terms, &whole)).collect();
        (results != self.results).then_some(())?;
        self.results = results;
        self.operands.push(role, split.index(ir));
        Some(())
    }
}

/// Puts `whole` for the `parts` in each sum that has all of them.
fn replace_terms(expr: &AffineExpr, parts: &[AffineExpr], whole: &AffineExpr) -> AffineExpr {
    let inside = |expr| replace_terms(expr, parts, whole);
    match expr.kind() {
        AffineKind::Binary(AffineOp::Add, ..) => {
            let mut missing: SmallVec<[_; 4]> = parts.iter().collect();
            let mut is_part = |term| {
                missing.iter().position(|&part| part == term).map(|at| missing.remove(at)).is_some()
            };
            let others: SmallVec<[_; 4]> = expr.terms().filter(|&term| !is_part(term)).collect();
            if missing.is_empty() {
                return others.into_iter().fold(whole.clone(), |sum, term| sum + inside(term));
            }
            let terms: SmallVec<[_; 4]> = expr.terms().map(inside).collect();
            if terms.iter().eq(expr.terms()) { expr.clone() } else { terms.into_iter().sum() }
        }
        AffineKind::Binary(op, lhs, rhs) => match (inside(lhs), inside(rhs)) {
            (left, right) if (&left, &right) == (lhs, rhs) => expr.clone(),
            (left, right) => AffineExpr::binary(op, left, right),
        },
        _ => expr.clone(),
    }
}
