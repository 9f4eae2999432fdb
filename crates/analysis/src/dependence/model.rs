//! Values as linear forms, and places as the integer sets where they can run.

use hashbrown::HashMap;
use plica_dialect::affine::AppliedMap;
use plica_ir::affine::{AffineExpr, AffineKind, AffineOp, Variable};
use plica_ir::interfaces::{Fact, Facts};
use plica_ir::{Ir, Op, Region, Value};

use super::{ForLoop, Formula, FormulaKind};
use crate::sets::{Budget, Linear, Set};

/// Forms that are all at least zero.
pub type Case = Vec<Linear>;

/// An integer set over the values of a program, which grows as values and facts are added.
///
/// Like the affine dialect, a model takes it that arithmetic on `index` does not wrap around. It
/// does not rely on that where a coefficient or constant needs more than 31 bits.
#[derive(Clone, Debug, Default)]
pub struct Model {
    /// What holds in every case.
    pub set: Set,
    /// Of each list of cases, at least one holds.
    choices: Vec<Vec<Case>>,
    forms: HashMap<Value, Linear>,
    /// The variable for each product or quotient that is not linear, so that equal ones share it.
    nonlinear: Vec<(AffineOp, Linear, Linear, Linear)>,
    depth: u32,
}

impl Model {
    /// A longer chain of definitions ends in an unknown number.
    const MOST_DEPTH: u32 = 96;
    /// Further choices are taken to be satisfiable.
    const MOST_CHOICES: usize = 12;
    /// Values beyond this many are unknown numbers.
    const MOST_VALUES: usize = 512;

    /// The linear form of an integer, read as signed. An unknown number is a variable of its own.
    pub fn form(&mut self, ir: &Ir, value: Value) -> Linear {
        if let Some(form) = self.forms.get(&value) {
            return form.clone();
        }
        let is_affordable = self.depth < Self::MOST_DEPTH && self.forms.len() < Self::MOST_VALUES;
        let formula = Formula::of(ir, value).filter(|_| is_affordable);
        self.depth += 1;
        let form = formula.and_then(|formula| self.evaluate(ir, &formula));
        self.depth -= 1;
        let form = form.unwrap_or_else(|| self.unknown());
        self.forms.insert(value, form.clone());
        form
    }

    /// The linear form of each result of a map.
    pub fn results(&mut self, ir: &Ir, applied: &AppliedMap) -> Vec<Linear> {
        let (dims, results) = (applied.map.dims(), applied.map.results());
        results.iter().map(|expr| self.expr(ir, expr, dims, &applied.operands)).collect()
    }

    /// Keeps the points where `fact` holds.
    pub fn assume(&mut self, ir: &Ir, fact: &Fact) {
        let Fact::Meets { constraint, dims, operands } = fact else { return };
        let form = self.expr(ir, &constraint.expr, *dims, operands);
        match constraint.is_equality {
            true => self.set.require_eq(form, 0),
            false => self.set.require_nonnegative(form),
        }
    }

    /// Keeps the points where `region` runs: its bounds, its stride or its condition.
    pub fn enter(&mut self, ir: &Ir, region: Region) {
        let owner = region.parent(ir);
        let Some(facts) = owner.interface::<dyn Facts>(ir) else { return };
        let mut facts = facts.inside(ir, region);
        Fact::add_consequences(ir, &mut facts);
        facts.iter().for_each(|fact| self.assume(ir, fact));
        if let Some(looped) = ForLoop::of(ir, owner) {
            self.assume_stride(ir, looped);
        }
    }

    /// Keeps the points where `op` runs, as far as the regions around it tell.
    pub fn reach(&mut self, ir: &Ir, op: Op) {
        let nest = [op].into_iter().chain(op.ancestors(ir));
        for op in nest.take_while(|op| op.inner_body(ir).is_none()).take(Self::MOST_DEPTH as usize)
        {
            op.parent_region(ir).into_iter().for_each(|region| self.enter(ir, region));
        }
    }

    /// Keeps the points where at least one of `cases` holds.
    pub fn require_any(&mut self, cases: Vec<Case>) {
        self.choices.push(cases);
    }

    /// Gives new variables to the values that `changes` accepts, to speak of another run of them.
    pub fn forget(&mut self, changes: impl Fn(Value) -> bool) {
        self.forms.retain(|&value, _| !changes(value));
    }

    /// Whether the model certainly has no point. False if `budget` runs out.
    pub fn is_impossible(&self, budget: &mut Budget) -> bool {
        let skipped = self.choices.len().saturating_sub(Self::MOST_CHOICES);
        excludes(&self.set, &self.choices[skipped..], budget)
    }

    fn unknown(&mut self) -> Linear {
        self.set.var().into()
    }

    fn assume_stride(&mut self, ir: &Ir, looped: ForLoop) {
        let (starts, step) = match looped {
            ForLoop::Affine(op) => (self.results(ir, &op.lower(ir)), Some(op.step(ir).0)),
            ForLoop::Scf(op) => {
                (vec![self.form(ir, op.lower(ir))], small_constant(&self.form(ir, op.step(ir))))
            }
        };
        if let Some(step @ 2..) = step {
            let start = self.extremum(starts, 1);
            let (counter, rounds) = (self.form(ir, looped.counter(ir)), self.unknown());
            self.set.require_eq(counter, start + rounds * step);
        }
    }

    fn evaluate(&mut self, ir: &Ir, Formula { kind, applied }: &Formula) -> Option<Linear> {
        let mut results = self.results(ir, applied);
        match kind {
            FormulaKind::Exact => results.pop(),
            FormulaKind::Wrapping => results.pop().filter(is_small),
            FormulaKind::Min => Some(self.extremum(results, -1)),
            FormulaKind::Max => Some(self.extremum(results, 1)),
            FormulaKind::OfNonnegative => {
                let (operand, value) = (self.form(ir, applied.operands[0]), self.unknown());
                let gap = &value - results.pop()?;
                self.require_any(vec![vec![-&operand - 1], vec![-&gap, gap]]);
                Some(value)
            }
        }
    }

    /// The greatest of `forms`, or with a `sign` of -1 the least.
    fn extremum(&mut self, forms: Vec<Linear>, sign: i64) -> Linear {
        if let [only] = &forms[..] {
            return only.clone();
        }
        let value = self.unknown();
        let gaps: Vec<_> = forms.iter().map(|form| (&value - form) * sign).collect();
        gaps.iter().for_each(|gap| self.set.require_nonnegative(gap.clone()));
        if !gaps.is_empty() {
            self.require_any(gaps.iter().map(|gap| vec![-gap]).collect());
        }
        value
    }

    fn expr(&mut self, ir: &Ir, expr: &AffineExpr, dims: u32, operands: &[Value]) -> Linear {
        self.depth += 1;
        let mut operand = |it: Variable| self.form(ir, operands[it.operand_index(dims)]);
        let form = match expr.kind() {
            AffineKind::Constant(value) => value.into(),
            AffineKind::Dim(position) => operand(Variable::Dim(position)),
            AffineKind::Symbol(position) => operand(Variable::Symbol(position)),
            AffineKind::Binary(AffineOp::Add, ..) => {
                let terms = expr.terms().map(|term| self.expr(ir, term, dims, operands));
                terms.fold(Linear::default(), |sum, term| sum + term)
            }
            AffineKind::Binary(op, lhs, rhs) => {
                let [lhs, rhs] = [lhs, rhs].map(|side| self.expr(ir, side, dims, operands));
                self.binary(op, lhs, rhs)
            }
        };
        self.depth -= 1;
        if form.is_lost() { self.unknown() } else { form }
    }

    fn binary(&mut self, op: AffineOp, lhs: Linear, rhs: Linear) -> Linear {
        match (op, small_constant(&lhs), small_constant(&rhs)) {
            (AffineOp::Mul, _, Some(factor)) => lhs * factor,
            (AffineOp::Mul, Some(factor), _) => rhs * factor,
            (AffineOp::FloorDiv, _, Some(divisor @ 1..)) => self.set.floor_div(&lhs, divisor),
            (AffineOp::CeilDiv, _, Some(divisor @ 1..)) => self.set.ceil_div(&lhs, divisor),
            (AffineOp::Mod, _, Some(divisor @ 1..)) => self.set.modulo(&lhs, divisor),
            _ => {
                let same =
                    self.nonlinear.iter().find(|it| (it.0, &it.1, &it.2) == (op, &lhs, &rhs));
                same.map(|it| it.3.clone()).unwrap_or_else(|| {
                    let value = self.unknown();
                    self.nonlinear.push((op, lhs, rhs, value.clone()));
                    value
                })
            }
        }
    }
}

fn small_constant(form: &Linear) -> Option<i64> {
    form.as_constant()?.try_into().ok()
}

fn is_small(form: &Linear) -> bool {
    i32::try_from(form.offset()).is_ok()
        && form.terms().iter().all(|term| i32::try_from(term.1).is_ok())
}

/// Whether no point of `set` meets a case of each of `choices`. The last choice is tried first.
fn excludes(set: &Set, choices: &[Vec<Case>], budget: &mut Budget) -> bool {
    match (set.is_empty(budget), choices.split_last()) {
        (Some(true), _) => true,
        (None, _) | (_, None) => false,
        (Some(false), Some((cases, rest))) => cases.iter().all(|case| {
            let mut narrowed = set.clone();
            case.iter().for_each(|form| narrowed.require_nonnegative(form.clone()));
            excludes(&narrowed, rest, budget)
        }),
    }
}
