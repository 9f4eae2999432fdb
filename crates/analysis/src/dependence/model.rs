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
/// Affine ops promise not to overflow. Where `arith` may wrap an `index` around, the model has a
/// variable for the result, and the cases in which that is or is not the exact one. It takes an
/// `index` to have 64 bits, and a loop of unknown length to end within 2^44 rounds.
#[derive(Clone, Debug, Default)]
pub struct Model {
    /// What holds in every case.
    pub set: Set,
    /// Of each list of cases, at least one holds.
    choices: Vec<Vec<Case>>,
    forms: HashMap<Value, Linear>,
    /// The variable for each product or quotient that is not linear, so that equal ones share it.
    nonlinear: Vec<(AffineOp, Linear, Linear, Linear)>,
    /// The exact result of each chain of ops that may wrap around.
    unwrapped: HashMap<Value, Linear>,
    /// Pairs of forms that differ by a multiple of 2^64, which is mostly 0.
    wraps: Vec<[Linear; 2]>,
    /// Forms that are at least zero, but too large to help with anything other than `wraps`.
    extents: Case,
    depth: u32,
}

const WRAP: i128 = 1 << 64;
const MOST_ROUNDS: i128 = 1 << 44;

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
        let formula = self.formula(ir, value);
        let form = formula.and_then(|formula| self.evaluate(ir, value, &formula));
        let form = form.unwrap_or_else(|| self.unknown());
        if value.ty(ir).is_index() && form.as_constant().is_none() {
            self.extents.extend([&form - i64::MIN, -&form + i64::MAX]);
        }
        self.forms.insert(value, form.clone());
        form
    }

    fn formula(&self, ir: &Ir, value: Value) -> Option<Formula> {
        let count = self.forms.len() + self.unwrapped.len();
        Formula::of(ir, value)
            .filter(|_| self.depth < Self::MOST_DEPTH && count < Self::MOST_VALUES)
    }

    /// What `value` would be if the ops that lead up to it did not wrap around.
    fn unwrapped(&mut self, ir: &Ir, value: Value) -> Linear {
        if let Some(form) = self.unwrapped.get(&value) {
            return form.clone();
        }
        let formula = self.formula(ir, value).filter(|it| it.kind == FormulaKind::Wrapping);
        let Some(Formula { applied, .. }) = formula else { return self.form(ir, value) };
        self.depth += 1;
        let operands: Vec<_> = applied.operands.iter().map(|&it| self.unwrapped(ir, it)).collect();
        let form = self
            .expr(&applied.map.results()[0], &mut |_, it| operands[it.operand_index(0)].clone());
        self.depth -= 1;
        // With larger numbers than these, a narrower `index` is sure to wrap.
        let form = if is_small(&form) { form } else { self.unknown() };
        self.unwrapped.insert(value, form.clone());
        form
    }

    /// The index to which `exact` wraps around.
    fn wrapped(&mut self, exact: Linear) -> Linear {
        if exact.as_constant().is_some() {
            return exact;
        }
        self.wraps.iter().find(|it| it[1] == exact).map(|it| it[0].clone()).unwrap_or_else(|| {
            let value = self.unknown();
            self.wraps.push([value.clone(), exact]);
            value
        })
    }

    /// For each result of a map, a form that it equals up to a multiple of 2^64, and whether that
    /// multiple can be other than 0. Two such forms compare more simply than the results do.
    pub(super) fn residues(&mut self, ir: &Ir, applied: &AppliedMap) -> Vec<(Linear, bool)> {
        let wraps =
            |value| Formula::of(ir, value).is_some_and(|it| it.kind == FormulaKind::Wrapping);
        let residue = |expr: &AffineExpr| match expr.as_variable().map(|it| applied.operand(it)) {
            Some(value) if wraps(value) => (self.unwrapped(ir, value), true),
            _ => (self.applied(ir, expr, applied.map.dims(), &applied.operands), false),
        };
        applied.map.results().iter().map(residue).collect()
    }

    /// Keeps the points where two [residues](Self::residues) stand for one index.
    pub(super) fn require_same(&mut self, [(a, a_wraps), (b, b_wraps)]: [(Linear, bool); 2]) {
        if a_wraps || b_wraps {
            self.wraps.push([a, b]);
        } else {
            self.set.require_eq(a, b);
        }
    }

    /// Tells [`set`](Self::set) of each result so far that is sure not to have wrapped around.
    pub fn rule_out_wraps(&mut self) {
        for position in (0..self.wraps.len()).rev() {
            let mut doubted = self.clone();
            let pair = doubted.wraps.remove(position);
            let others = doubted.wraps.clone();
            doubted.require_any(self.cases_of_wrap(&pair).split_off(1));
            if doubted.is_impossible(&mut Budget::default()) {
                let [value, exact] = pair;
                self.set.require_eq(value, exact);
                self.wraps = others;
            }
        }
    }

    /// That the two are equal, or that either is far above the other.
    fn cases_of_wrap(&self, [a, b]: &[Linear; 2]) -> Vec<Case> {
        let far = |gap: Linear| [&[gap - Linear::constant(WRAP)], &self.extents[..]].concat();
        vec![vec![a - b, b - a], far(a - b), far(b - a)]
    }

    /// The linear form of each result of a map.
    pub fn results(&mut self, ir: &Ir, applied: &AppliedMap) -> Vec<Linear> {
        let (dims, results) = (applied.map.dims(), applied.map.results());
        results.iter().map(|expr| self.applied(ir, expr, dims, &applied.operands)).collect()
    }

    /// Keeps the points where `fact` holds.
    pub fn assume(&mut self, ir: &Ir, fact: &Fact) {
        let Fact::Meets { constraint, dims, operands } = fact else { return };
        let form = self.applied(ir, &constraint.expr, *dims, operands);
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
            self.assume_rounds(ir, looped);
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
        self.unwrapped.retain(|&value, _| !changes(value));
    }

    /// Whether the model certainly has no point. False if `budget` runs out.
    pub fn is_impossible(&self, budget: &mut Budget) -> bool {
        let skipped = self.choices.len().saturating_sub(Self::MOST_CHOICES);
        let choices = &self.choices[skipped..];
        if self.wraps.is_empty() {
            return excludes(&self.set, choices, budget);
        }
        let wraps = self.wraps.iter().map(|pair| self.cases_of_wrap(pair));
        excludes(&self.set, &choices.iter().cloned().chain(wraps).collect::<Vec<_>>(), budget)
    }

    fn unknown(&mut self) -> Linear {
        self.set.var().into()
    }

    fn assume_rounds(&mut self, ir: &Ir, looped: ForLoop) {
        let (starts, step) = match looped {
            ForLoop::Affine(op) => (self.results(ir, &op.lower(ir)), Some(op.step(ir).0)),
            ForLoop::Scf(op) => {
                (vec![self.form(ir, op.lower(ir))], small_constant(&self.form(ir, op.step(ir))))
            }
        };
        if let (Some(step), [start], None) = (step, &starts[..], looped.trip_count(ir)) {
            let ends = match looped {
                ForLoop::Affine(op) => self.results(ir, &op.upper(ir)),
                ForLoop::Scf(op) => vec![self.form(ir, op.upper(ir))],
            };
            let last =
                if let [end] = &ends[..] { end.clone() } else { self.form(ir, looped.counter(ir)) };
            self.extents.push(start + Linear::constant(MOST_ROUNDS * i128::from(step)) - last);
        }
        if let Some(step @ 2..) = step {
            let start = self.extremum(starts, 1);
            let (counter, rounds) = (self.form(ir, looped.counter(ir)), self.unknown());
            self.set.require_eq(counter, start + rounds * step);
        }
    }

    fn evaluate(
        &mut self,
        ir: &Ir,
        value: Value,
        Formula { kind, applied }: &Formula,
    ) -> Option<Linear> {
        if *kind == FormulaKind::Wrapping {
            let exact = self.unwrapped(ir, value);
            return Some(self.wrapped(exact));
        }
        self.depth += 1;
        let mut results = self.results(ir, applied);
        self.depth -= 1;
        match kind {
            FormulaKind::Exact | FormulaKind::Wrapping => results.pop(),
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

    fn applied(&mut self, ir: &Ir, expr: &AffineExpr, dims: u32, operands: &[Value]) -> Linear {
        self.expr(expr, &mut |model, it| model.form(ir, operands[it.operand_index(dims)]))
    }

    fn expr(
        &mut self,
        expr: &AffineExpr,
        operand: &mut dyn FnMut(&mut Self, Variable) -> Linear,
    ) -> Linear {
        self.depth += 1;
        let form = match expr.kind() {
            AffineKind::Constant(value) => value.into(),
            AffineKind::Dim(position) => operand(self, Variable::Dim(position)),
            AffineKind::Symbol(position) => operand(self, Variable::Symbol(position)),
            AffineKind::Binary(AffineOp::Add, ..) => {
                let terms = expr.terms().map(|term| self.expr(term, operand));
                terms.fold(Linear::default(), |sum, term| sum + term)
            }
            AffineKind::Binary(op, lhs, rhs) => {
                let [lhs, rhs] = [lhs, rhs].map(|side| self.expr(side, operand));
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
