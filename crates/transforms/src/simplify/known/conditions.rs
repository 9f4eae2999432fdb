//! Learning from conditions, and deciding them.

use plica_analysis::sets::Linear;
use plica_dialect::affine;
use plica_dialect::arith::{AndI, CmpI, CmpIPredicate, CmpIPredicate::*, OrI, XOrI};
use plica_ir::interfaces::{Fact, Facts};
use plica_ir::{Ir, Type, Value};

use super::{Known, Undo};

/// How many parts of one condition are learned from.
const MOST_FACTS: usize = 64;

impl Known {
    /// The value of an `i1` here, if it is certain.
    pub fn truth(&mut self, ir: &Ir, condition: Value) -> Option<bool> {
        self.refuel();
        self.decide(ir, condition)
    }

    pub(super) fn decide(&mut self, ir: &Ir, condition: Value) -> Option<bool> {
        (condition.ty(ir) == Type::I1).then_some(())?;
        if let truth @ Some(_) =
            self.pinned(condition).map(|it| it != 0).or_else(|| condition.constant(ir))
        {
            return truth;
        }
        let op = condition.defining_op(ir)?;
        self.fuel = self.fuel.checked_sub(1)?;
        if let Some(compare) = op.cast::<CmpI>(ir) {
            let [x, y] = [compare.lhs(ir), compare.rhs(ir)].map(|side| self.operand(ir, side));
            return self.compare(compare.predicate(ir), &x, &y);
        }
        let (is_or, is_xor) = (op.is::<OrI>(ir), op.is::<XOrI>(ir));
        (is_or || is_xor || op.is::<AndI>(ir)).then_some(())?;
        match [0, 1].map(|side| self.decide(ir, op.operand(ir, side))) {
            [x, y] if is_xor => Some(x? != y?),
            sides if sides.contains(&Some(is_or)) => Some(is_or),
            [x, y] => x.and(y),
        }
    }

    /// The outcome of a comparison, if it is certain.
    pub fn compare(&self, predicate: CmpIPredicate, x: &Linear, y: &Linear) -> Option<bool> {
        if predicate.is_equality() {
            return self.holds(&(x - y), true).map(|is_equal| is_equal == (predicate == Eq));
        }
        (predicate.is_signed() || self.proves(x) && self.proves(y)).then_some(())?;
        self.holds(&margin(predicate, x, y), false)
    }

    /// Whether `form >= 0`, or for an equality `form == 0`, if that is certain.
    pub fn holds(&self, form: &Linear, is_equality: bool) -> Option<bool> {
        match is_equality {
            true if self.proves_nonzero(form) => Some(false),
            true => (self.proves(form) && self.proves(&-form)).then_some(true),
            false if self.proves(form) => Some(true),
            false => self.proves(&(-form - 1)).then_some(false),
        }
    }

    /// The verdict on each constraint of an `affine.if`.
    pub fn verdicts(&mut self, ir: &Ir, op: affine::If) -> Vec<Option<bool>> {
        let forms = self.results(ir, &op.applied_map(ir));
        forms
            .iter()
            .zip(op.condition(ir).constraints())
            .map(|(form, it)| self.holds(form, it.is_equality))
            .collect()
    }

    /// The form that is at least zero exactly if an ordering comparison is true.
    pub fn margin_of(&mut self, ir: &Ir, op: CmpI) -> Option<Linear> {
        let (predicate, [x, y]) =
            (op.predicate(ir), [op.lhs(ir), op.rhs(ir)].map(|it| self.form(ir, it)));
        let is_order = !predicate.is_equality()
            && (predicate.is_signed() || self.proves(&x) && self.proves(&y));
        is_order.then(|| margin(predicate, &x, &y))
    }

    pub(super) fn assume_all(&mut self, ir: &Ir, mut facts: Vec<Fact>) {
        for next in 0..MOST_FACTS {
            self.refuel();
            match facts.get(next) {
                None => return,
                Some(Fact::Meets { constraint, dims, operands }) => {
                    let form = self.expr(ir, &constraint.expr, *dims, operands);
                    if constraint.is_equality {
                        self.assume(-&form);
                    }
                    self.assume(form);
                }
                Some(&Fact::Is(value, truth)) => {
                    self.pin(ir, value, -i64::from(truth));
                    let Some(op) = value.defining_op(ir) else { continue };
                    match op.cast::<CmpI>(ir) {
                        Some(compare) => self.assume_comparison(ir, compare, truth),
                        None => facts.extend(
                            op.interface::<dyn Facts>(ir)
                                .into_iter()
                                .flat_map(|it| it.given(ir, truth)),
                        ),
                    }
                }
            }
        }
    }

    fn assume_comparison(&mut self, ir: &Ir, op: CmpI, truth: bool) {
        let predicate = if truth { op.predicate(ir) } else { op.predicate(ir).inverted() };
        let [x, y] = [op.lhs(ir), op.rhs(ir)].map(|side| self.operand(ir, side));
        match predicate {
            Eq => {
                if let Some(number) = y.as_constant().and_then(|it| it.try_into().ok()) {
                    self.pin(ir, op.lhs(ir), number);
                }
                self.assume(&x - &y);
                self.assume(y - x);
            }
            Ne if self.proves(&(&x - &y)) => self.assume(x - y - 1),
            Ne if self.proves(&(&y - &x)) => self.assume(y - x - 1),
            Ne => {}
            Slt | Sle | Sgt | Sge => self.assume(margin(predicate, &x, &y)),
            Ult | Ule | Ugt | Uge => {
                // Below a number without its sign bit, both readings agree.
                let (low, high) = if matches!(predicate, Ult | Ule) { (&x, &y) } else { (&y, &x) };
                if self.proves(high) {
                    self.assume(low.clone());
                    self.assume(margin(predicate, &x, &y));
                }
            }
        }
    }

    fn pin(&mut self, ir: &Ir, value: Value, number: i64) {
        if value.constant_attr(ir).is_none() && self.pins.try_insert(value, number).is_ok() {
            self.trail.push(Undo::Pin(value));
        }
    }
}

/// By how much an ordering holds.
fn margin(predicate: CmpIPredicate, x: &Linear, y: &Linear) -> Linear {
    let gap = if matches!(predicate, Slt | Sle | Ult | Ule) { y - x } else { x - y };
    gap - i64::from(matches!(predicate, Slt | Sgt | Ult | Ugt))
}
