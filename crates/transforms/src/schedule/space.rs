//! Bounds and subscripts as affine expressions, and the way from those back to ops.
//!
//! Steps compute with expressions, so one piece of code serves `affine` and `scf` loops.

use plica_analysis::dependence::{ForLoop, Formula, FormulaKind};
use plica_dialect::affine::{self, AppliedMap, Role};
use plica_dialect::arith::{constant_index, int_value};
use plica_dialect::{memref, scf};
use plica_ir::affine::{AffineExpr, AffineMap, Variable};
use plica_ir::{Builder, InsertPoint, Ir, Op, Value};
use smallvec::SmallVec;

/// The variables of some expressions. Dimensions and symbols share one numbering.
#[derive(Clone, Default)]
pub struct Space {
    /// What each variable stands for, once that exists.
    variables: Vec<(Variable, Option<Value>)>,
    /// How many more definitions the map that is being read may look through.
    fuel: u32,
}

/// The values of a counter: from the greatest of `lower`, by `step`, to below the least of `upper`.
#[derive(Clone)]
pub struct Range {
    pub lower: Vec<AffineExpr>,
    pub upper: Vec<AffineExpr>,
    pub step: AffineExpr,
    pub is_affine: bool,
}

/// Tells the values that must not appear in an expression if their formulas can stand for them.
pub type Inner<'a> = &'a dyn Fn(Value) -> bool;

fn position(variable: Variable) -> usize {
    variable.operand_index(0)
}

/// Whether `value` fits `role` where it is defined.
pub fn fits(ir: &Ir, role: Role, value: Value) -> bool {
    value.block(ir).and_then(|it| it.last_op(ir)).is_some_and(|user| role.admits(ir, user, value))
}

/// Whether an affine loop or access may have this map.
pub fn is_valid(ir: &Ir, applied: &AppliedMap) -> bool {
    applied.dims().iter().all(|&it| fits(ir, Role::Dimension, it))
        && applied.symbols().iter().all(|&it| fits(ir, Role::Symbol, it))
}

impl Space {
    /// How many definitions deep an expression may look.
    const MOST_DEPTH: u32 = 8;
    /// How many nodes it may gain that way.
    const MOST_SIZE: u32 = 256;

    fn variable(&mut self, make: fn(u32) -> Variable, value: Option<Value>) -> AffineExpr {
        let is_same = |it: &&(Variable, Option<Value>)| {
            value.is_some() && it.1 == value && it.0 == make(position(it.0) as u32)
        };
        let known = self.variables.iter().find(is_same).map(|it| it.0);
        AffineExpr::from(known.unwrap_or_else(|| {
            let new = make(self.variables.len() as u32);
            self.variables.push((new, value));
            new
        }))
    }

    /// A variable for the counter of a loop that is yet to be built.
    pub fn counter(&mut self) -> AffineExpr {
        self.variable(Variable::Dim, None)
    }

    /// A variable for `value`: a symbol if it is valid as one.
    pub fn leaf(&mut self, ir: &Ir, value: Value) -> AffineExpr {
        let make = if fits(ir, Role::Symbol, value) { Variable::Symbol } else { Variable::Dim };
        self.variable(make, Some(value))
    }

    /// A variable for `value` that can be multiplied and divided by, unless affine ops forbid that.
    pub fn factor(&mut self, ir: &Ir, value: Value) -> AffineExpr {
        match int_value(ir, value).filter(|_| value.ty(ir).is_index()) {
            Some(number) => number.into(),
            None if fits(ir, Role::Dimension, value) => self.leaf(ir, value),
            None => self.variable(Variable::Symbol, Some(value)),
        }
    }

    /// Lets `variable` stand for `value` from now on.
    pub fn bind(&mut self, variable: &AffineExpr, value: Value) {
        self.variables[position(variable.as_variable().expect("a variable"))].1 = Some(value);
    }

    /// Whether `test` accepts a value that `expr` uses.
    pub fn uses(&self, expr: &AffineExpr, test: impl Fn(Value) -> bool) -> bool {
        let mut found = false;
        expr.for_each_variable(&mut |it| {
            found |= self.variables[position(it)].1.is_some_and(&test)
        });
        found
    }

    /// The results of `applied`, seen through constants, `affine.apply` and `inner` arithmetic.
    pub fn results(
        &mut self,
        ir: &Ir,
        applied: &AppliedMap,
        inner: Inner,
    ) -> Option<Vec<AffineExpr>> {
        self.fuel = Self::MOST_SIZE;
        self.compose(ir, applied, inner, Self::MOST_DEPTH)
    }

    fn compose(
        &mut self,
        ir: &Ir,
        applied: &AppliedMap,
        inner: Inner,
        depth: u32,
    ) -> Option<Vec<AffineExpr>> {
        let operands: Vec<_> =
            applied.operands.iter().map(|&it| self.expand(ir, it, inner, depth)).collect();
        let operand = |it: Variable| operands[it.operand_index(applied.map.dims())].clone();
        let results = applied.map.results().iter().map(|expr| expr.substitute(operand));
        results.map(|expr| expr.is_well_formed().then_some(expr)).collect()
    }

    fn expand(&mut self, ir: &Ir, value: Value, inner: Inner, depth: u32) -> AffineExpr {
        self.fuel = self.fuel.saturating_sub(1);
        let depth = depth.min(self.fuel);
        let is_wanted = |formula: &Formula| {
            let is_affine = || value.defined_by::<affine::Apply>(ir).is_some();
            matches!(formula.kind, FormulaKind::Exact | FormulaKind::Wrapping)
                && formula.applied.operands.iter().all(|it| it.ty(ir).is_index())
                && (formula.applied.operands.is_empty()
                    || depth > 0 && (is_affine() || inner(value)))
        };
        let formula = Formula::of(ir, value).filter(|it| value.ty(ir).is_index() && is_wanted(it));
        let expr = formula
            .and_then(|it| self.compose(ir, &it.applied, inner, depth.saturating_sub(1))?.pop());
        expr.filter(|it| it.size() <= Self::MOST_SIZE).unwrap_or_else(|| self.leaf(ir, value))
    }

    /// A bound of an `scf.for`, as the expressions that it is the `kind` of.
    fn bound(
        &mut self,
        ir: &Ir,
        value: Value,
        kind: Option<FormulaKind>,
        inner: Inner,
    ) -> Vec<AffineExpr> {
        let formula =
            Formula::of(ir, value).filter(|it| value.ty(ir).is_index() && Some(it.kind) == kind);
        let parts = formula.and_then(|it| self.results(ir, &it.applied, inner));
        self.fuel = Self::MOST_SIZE;
        let whole = || vec![self.expand(ir, value, inner, Self::MOST_DEPTH)];
        parts.filter(|it| !it.is_empty()).unwrap_or_else(whole)
    }

    /// The range of a loop's counter.
    pub fn range(&mut self, ir: &Ir, looped: ForLoop, inner: Inner) -> Option<Range> {
        let (lower, upper, step) = match looped {
            ForLoop::Affine(op) => (
                self.results(ir, &op.lower(ir), inner)?,
                self.results(ir, &op.upper(ir), inner)?,
                op.step(ir).0.into(),
            ),
            ForLoop::Scf(op) => (
                self.bound(
                    ir,
                    op.lower(ir),
                    inner(op.lower(ir)).then_some(FormulaKind::Max),
                    inner,
                ),
                self.bound(ir, op.upper(ir), Some(FormulaKind::Min), inner),
                self.factor(ir, op.step(ir)),
            ),
        };
        Some(Range { lower, upper, step, is_affine: looped.is_affine() }.tidied())
    }

    /// A map of `exprs` over just the values that they use.
    pub fn applied(&self, exprs: &[AffineExpr]) -> AppliedMap {
        let exprs: SmallVec<[_; 4]> = exprs.iter().map(AffineExpr::simplify).collect();
        let mut used: SmallVec<[Variable; 8]> = SmallVec::new();
        exprs.iter().for_each(|expr| expr.for_each_variable(&mut |it| used.push(it)));
        used.sort_unstable();
        used.dedup();
        let dims = used.partition_point(|it| matches!(it, Variable::Dim(_))) as u32;
        let renamed = |variable| match used.partition_point(|&it| it < variable) as u32 {
            index if index < dims => AffineExpr::dim(index),
            index => AffineExpr::symbol(index - dims),
        };
        let results = exprs.iter().map(|expr| expr.substitute(renamed));
        let operands = used.iter().map(|&it| self.variables[position(it)].1.expect("a built loop"));
        AppliedMap::new(&AffineMap::new(dims, used.len() as u32 - dims, results), operands)
    }

    /// A value that is `expr`.
    pub fn value(&self, b: &mut Builder, expr: &AffineExpr) -> Value {
        let AppliedMap { map, operands } = self.applied(std::slice::from_ref(expr));
        match (map.as_constant(), map.results()[0].as_variable()) {
            (Some(number), _) => constant_index(b, number),
            (_, Some(_)) => operands[0],
            _ => affine::Apply::create(b, &map, operands).result(b),
        }
    }

    /// A value that is the least of `exprs`.
    pub fn min(&self, b: &mut Builder, exprs: &[AffineExpr]) -> Value {
        if let [only] = exprs {
            return self.value(b, only);
        }
        let AppliedMap { map, operands } = self.applied(exprs);
        affine::Min::create(b, &map, operands).result(b)
    }

    /// A value that is the greatest of `exprs`.
    pub fn max(&self, b: &mut Builder, exprs: &[AffineExpr]) -> Value {
        if let [only] = exprs {
            return self.value(b, only);
        }
        let AppliedMap { map, operands } = self.applied(exprs);
        affine::Max::create(b, &map, operands).result(b)
    }

    /// Builds loops in one another, each for a variable and its range, that carry `inits` through.
    /// The innermost body only yields what it is given.
    pub fn nest(
        &mut self,
        b: &mut Builder,
        levels: &[(AffineExpr, Range)],
        inits: &[Value],
    ) -> Vec<ForLoop> {
        let mut loops: Vec<ForLoop> = Vec::new();
        for (counter, range) in levels {
            let outer = loops.last().copied();
            let inits = outer.map_or(inits.into(), |it| it.carried(b).to_vec());
            let inside = outer.map_or(b.point(), |it| InsertPoint::Before(it.terminator(b)));
            let pass_on = |_: &mut Builder, _, carried: &[Value]| carried.to_vec();
            let new = if range.is_affine {
                let (lower, upper) = (self.applied(&range.lower), self.applied(&range.upper));
                let step = range.step.as_constant().expect("an affine loop has a constant step");
                ForLoop::Affine(affine::For::build(
                    &mut b.at(inside),
                    lower,
                    upper,
                    step,
                    &inits,
                    pass_on,
                ))
            } else {
                // What no counter of the nest affects is computed before it.
                let place = |exprs: &[AffineExpr]| {
                    let varies = levels.iter().any(|level| mentions(exprs, &level.0));
                    loops
                        .first()
                        .filter(|_| !varies)
                        .map_or(inside, |it| InsertPoint::Before(it.op()))
                };
                let step = std::slice::from_ref(&range.step);
                let bounds = [
                    self.max(&mut b.at(place(&range.lower)), &range.lower),
                    self.min(&mut b.at(place(&range.upper)), &range.upper),
                    self.min(&mut b.at(place(step)), step),
                ];
                ForLoop::Scf(scf::For::build(&mut b.at(inside), bounds, &inits, pass_on))
            };
            if let Some(terminator) = outer.map(|it| it.terminator(b)) {
                let results = new.op().results(b).to_vec();
                terminator.set_operands(b, results);
            }
            self.bind(counter, new.counter(b));
            loops.push(new);
        }
        loops
    }

    /// Loads an element, or stores `stored` in it. The op is affine if that is wanted and valid.
    pub fn access(
        &self,
        b: &mut Builder,
        buffer: Value,
        subscripts: &[AffineExpr],
        stored: Option<Value>,
        wants_affine: bool,
    ) -> Op {
        let applied = self.applied(subscripts);
        if wants_affine && is_valid(b, &applied) {
            let AppliedMap { map, operands } = applied;
            return match stored {
                Some(value) => *affine::Store::create(b, value, buffer, operands, &map),
                None => *affine::Load::create(b, buffer, operands, &map),
            };
        }
        let indices: Vec<_> = subscripts.iter().map(|expr| self.value(b, expr)).collect();
        match stored {
            Some(value) => *memref::Store::create(b, value, buffer, indices),
            None => *memref::Load::create(b, buffer, indices),
        }
    }
}

/// Whether any of `exprs` uses `variable`.
pub fn mentions<'a>(
    exprs: impl IntoIterator<Item = &'a AffineExpr>,
    variable: &AffineExpr,
) -> bool {
    variable.as_variable().is_some_and(|variable| exprs.into_iter().any(|expr| expr.uses(variable)))
}

/// `a - b`, if that is a constant.
pub fn gap(a: &AffineExpr, b: &AffineExpr) -> Option<i64> {
    (a - b).simplify().as_constant()
}

impl Range {
    /// Each number from the greatest of `lower` to below the least of `upper`.
    pub fn new(lower: Vec<AffineExpr>, upper: Vec<AffineExpr>, is_affine: bool) -> Self {
        Self { lower, upper, step: 1.into(), is_affine }.tidied()
    }

    /// Drops each bound that another outdoes by a constant.
    fn tidied(mut self) -> Self {
        for (bounds, sign) in [(&mut self.lower, 1), (&mut self.upper, -1)] {
            for new in std::mem::take(bounds) {
                match bounds.iter().enumerate().find_map(|(at, old)| Some((at, gap(&new, old)?))) {
                    Some((at, gap)) if gap.signum() == sign => bounds[at] = new,
                    Some(_) => {}
                    None => bounds.push(new),
                }
            }
        }
        self
    }

    /// The bounds and the step.
    pub fn exprs(&self) -> impl Iterator<Item = &AffineExpr> {
        self.lower.iter().chain(&self.upper).chain([&self.step])
    }

    /// Whether a bound or the step uses `variable`.
    pub fn mentions(&self, variable: &AffineExpr) -> bool {
        mentions(self.exprs(), variable)
    }

    /// The end, if the values are all those from 0 to below a constant.
    pub fn length(&self) -> Option<i64> {
        let ([lower], [upper]) = (&self.lower[..], &self.upper[..]) else { return None };
        upper
            .as_constant()
            .filter(|_| (lower.as_constant(), self.step.as_constant()) == (Some(0), Some(1)))
    }

    /// The number of values, if it is a constant.
    pub fn trip_count(&self) -> Option<u64> {
        let ([lower], [upper]) = (&self.lower[..], &self.upper[..]) else { return None };
        let step = u64::try_from(self.step.as_constant()?).ok().filter(|&step| step > 0)?;
        Some(gap(upper, lower)?.max(0).cast_unsigned().div_ceil(step))
    }
}

/// Erases the ops behind `values` that are now unused, and those behind their operands in turn.
pub fn sweep(ir: &mut Ir, mut values: Vec<Value>) {
    while let Some(value) = values.pop() {
        let op = Some(value).filter(|it| it.is_live(ir)).and_then(|it| it.defining_op(ir));
        let is_plain = |op: &Op| !op.has_regions(ir) && op.discardable_attrs(ir).is_empty();
        if let Some(op) = op.filter(|op| is_plain(op) && op.has_no_effects(ir) && op.is_dead(ir)) {
            values.extend(op.operands(ir));
            op.erase(ir);
        }
    }
}

/// Replaces the results of `op` and erases it, along with what only it needed.
pub fn retire(ir: &mut Ir, op: Op, results: &[Value]) {
    let operands = op.operands(ir).collect();
    op.replace(ir, results.iter().copied());
    sweep(ir, operands);
}
