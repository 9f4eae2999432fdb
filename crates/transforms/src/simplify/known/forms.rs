//! From the ops that compute an integer to its linear form, and back.

use plica_analysis::sets::{Linear, Var};
use plica_dialect::affine::{self, AppliedMap};
use plica_dialect::arith::{self, Overflow, constant_int, int_value};
use plica_dialect::memref;
use plica_ir::affine::{AffineExpr, AffineKind, AffineOp};
use plica_ir::{Builder, Ir, Op, Type, Value, stack};

use super::prove::range_of;
use super::{Known, Undo, Unknown};

/// A longer sum is an unknown of its own.
const MOST_TERMS: usize = 6;

/// Whether `$op` is one of some ops of `arith`.
macro_rules! is {
    ($ir:ident, $op:ident, $($name:ident)|+) => { $($op.is::<arith::$name>($ir))||+ };
}

fn small(form: &Linear) -> Option<i64> {
    form.as_constant()?.try_into().ok()
}

impl Known {
    /// Lets the next question look at a fixed number of definitions.
    pub(super) fn refuel(&mut self) {
        self.fuel = 48;
    }

    /// The form of `value`, which is lost unless that is a scalar integer of up to 64 bits.
    pub fn form(&mut self, ir: &Ir, value: Value) -> Linear {
        self.refuel();
        self.operand(ir, value)
    }

    /// The forms of the results of a map, whose arithmetic is exact.
    pub fn results(&mut self, ir: &Ir, applied: &AppliedMap) -> Vec<Linear> {
        self.refuel();
        self.mapped(ir, applied)
    }

    pub(super) fn operand(&mut self, ir: &Ir, value: Value) -> Linear {
        let ty = value.ty(ir);
        let Some(mut range) = range_of(ty) else { return Linear::lost() };
        if let Some(form) = self.forms.get(&value) {
            return form.clone();
        }
        if let Some(number) =
            int_value(ir, value).filter(|&it| !ty.is_index() || i32::try_from(it).is_ok())
        {
            return number.into();
        }
        let first_new = Var(self.unknowns.len() as u32);
        let op = value.defining_op(ir).filter(|_| self.fuel > 0);
        self.fuel = self.fuel.saturating_sub(1);
        let derived = op.and_then(|op| stack::ensure(|| self.derive(ir, op, ty)));
        let form = derived
            .filter(|it| !it.is_lost() && it.terms().len() <= MOST_TERMS)
            .unwrap_or_else(|| {
                if op.is_some_and(|op| op.is::<memref::Dim>(ir)) {
                    range.0 = 0;
                }
                self.add(Unknown { range, is_index: ty.is_index(), ..Unknown::default() }).into()
            });
        // A part is shared with values that this one may not dominate.
        if let (&[(var, 1)], 0) = (form.terms(), form.offset())
            && var >= first_new
            && !self.unknown(var).is_part
        {
            self.unknowns[var.0 as usize].value.get_or_insert(value);
        }
        self.forms.insert(value, form.clone());
        self.trail.push(Undo::Form(value));
        form
    }

    fn derive(&mut self, ir: &Ir, op: Op, ty: Type) -> Option<Linear> {
        if let Some(apply) = op.cast::<affine::Apply>(ir) {
            self.mapped(ir, &apply.applied_map(ir)).pop().filter(|form| self.fits(form, ty))
        } else if let Some(min) = op.cast::<affine::Min>(ir) {
            let forms = self.mapped(ir, &min.applied_map(ir));
            self.extremum(forms, -1)
        } else if let Some(max) = op.cast::<affine::Max>(ir) {
            let forms = self.mapped(ir, &max.applied_map(ir));
            self.extremum(forms, 1)
        } else if let Some(select) = op.cast::<arith::Select>(ir) {
            let sides = [select.true_value(ir), select.false_value(ir)];
            if let Some(truth) = self.decide(ir, select.condition(ir)) {
                return Some(self.operand(ir, sides[usize::from(!truth)]));
            }
            let choices = sides.map(|side| self.operand(ir, side));
            let (a, b) = (self.range(&choices[0])?, self.range(&choices[1])?);
            let range = (a.0.min(b.0), a.1.max(b.1));
            Some(self.add(Unknown { range, choices: choices.into(), ..Unknown::default() }).into())
        } else if is!(ir, op, ExtSI | TruncI | IndexCast) {
            Some(self.operand(ir, op.operand(ir, 0))).filter(|form| self.fits(form, ty))
        } else if is!(ir, op, ExtUI | IndexCastUI) {
            let (input, form) = (op.operand(ir, 0), self.operand(ir, op.operand(ir, 0)));
            let unsigned = match self.proves(&form) {
                true => form,
                false => self.ranged((0, range_of(input.ty(ir))?.1 * 2 + 1)).into(),
            };
            self.fits(&unsigned, ty).then_some(unsigned)
        } else if is!(ir, op, AddI | SubI | MulI | ShLI) {
            let (x, y) = self.sides(ir, op);
            let exact = match () {
                () if is!(ir, op, AddI) => x + y,
                () if is!(ir, op, SubI) => x - y,
                () if is!(ir, op, MulI) => self.product(&x, &y, false)?,
                () => x * power_of_two(&y, ty)?,
            };
            let flags = op.attr_as::<Overflow>(ir, "overflowFlags");
            (flags.is_some_and(|it| it.contains(Overflow::NSW)) || self.fits(&exact, ty))
                .then_some(exact)
        } else if is!(ir, op, MinSI | MaxSI | MinUI | MaxUI) {
            let (x, y) = self.sides(ir, op);
            if is!(ir, op, MinSI | MaxSI) || self.proves(&x) && self.proves(&y) {
                return self.extremum(vec![x, y], if is!(ir, op, MinSI | MinUI) { -1 } else { 1 });
            }
            let limit = [y, x].into_iter().find(|side| is!(ir, op, MinUI) && self.proves(side))?;
            self.up_to(limit)
        } else if is!(ir, op, AndI) {
            let (x, mask) = self.sides(ir, op);
            match small(&mask)
                .and_then(|mask| mask.checked_add(1))
                .filter(|&it| it > 0 && it.count_ones() == 1)
            {
                Some(modulus) => self.remainder(&x, modulus),
                None => [mask, x]
                    .into_iter()
                    .find(|side| self.proves(side))
                    .and_then(|it| self.up_to(it)),
            }
        } else if is!(ir, op, ShRSI | ShRUI) {
            let (x, y) = self.sides(ir, op);
            (is!(ir, op, ShRSI) || self.proves(&x)).then_some(())?;
            self.quotient(&x, power_of_two(&y, ty)?)
        } else if is!(ir, op, DivSI | DivUI | FloorDivSI | CeilDivSI | CeilDivUI | RemSI | RemUI) {
            self.division(ir, op)
        } else {
            None
        }
    }

    fn sides(&mut self, ir: &Ir, op: Op) -> (Linear, Linear) {
        (self.operand(ir, op.operand(ir, 0)), self.operand(ir, op.operand(ir, 1)))
    }

    fn division(&mut self, ir: &Ir, op: Op) -> Option<Linear> {
        let (x, y) = self.sides(ir, op);
        self.proves(&(&y - 1)).then_some(())?;
        let (is_remainder, rounds_up) =
            (is!(ir, op, RemSI | RemUI), is!(ir, op, CeilDivSI | CeilDivUI));
        let is_natural = self.proves(&x);
        let Some(divisor) = small(&y) else {
            return match () {
                () if is_natural && !rounds_up && self.proves(&(&y - &x - 1)) => {
                    Some(if is_remainder { x } else { 0.into() })
                }
                () if is_remainder && (is_natural || is!(ir, op, RemUI)) => self.up_to(y - 1),
                () if is_natural => self.up_to(x),
                () => None,
            };
        };
        let is_multiple = x.content() % divisor == 0 && x.offset() % i128::from(divisor) == 0;
        if is_natural
            || is!(ir, op, FloorDivSI | CeilDivSI)
            || is_multiple && is!(ir, op, DivSI | RemSI)
        {
            match is_remainder {
                true => self.remainder(&x, divisor),
                false => self.quotient(&(x + if rounds_up { divisor - 1 } else { 0 }), divisor),
            }
        } else {
            let high = i128::from(divisor) - 1;
            is_remainder
                .then(|| self.ranged((if is!(ir, op, RemUI) { 0 } else { -high }, high)).into())
        }
    }

    /// Some number from zero to `limit`, which is known not to be negative.
    fn up_to(&mut self, limit: Linear) -> Option<Linear> {
        let var = self.ranged((0, self.range(&limit)?.1.max(0)));
        if limit.as_constant().is_none() {
            self.unknowns[var.0 as usize].definition.push(limit - var);
        }
        Some(var.into())
    }

    fn product(&mut self, x: &Linear, y: &Linear, is_part: bool) -> Option<Linear> {
        if let Some((form, factor)) = small(y).map(|it| (x, it)).or(small(x).map(|it| (y, it))) {
            return Some(form * factor);
        }
        let (x, y) = (self.range(x)?, self.range(y)?);
        let corners = [
            x.0.checked_mul(y.0)?,
            x.0.checked_mul(y.1)?,
            x.1.checked_mul(y.0)?,
            x.1.checked_mul(y.1)?,
        ];
        let range = (corners.into_iter().min()?, corners.into_iter().max()?);
        (range.0 > -1 << 70 && range.1 < 1 << 70)
            .then(|| self.add(Unknown { range, is_part, ..Unknown::default() }).into())
    }

    /// `form / divisor`, rounded down.
    fn quotient(&mut self, form: &Linear, divisor: i64) -> Option<Linear> {
        (divisor > 0).then_some(())?;
        let (whole, rest) = split(form, divisor);
        let (low, high) = self.range(&rest)?;
        let range = (low.div_euclid(divisor.into()), high.div_euclid(divisor.into()));
        if range.0 == range.1 {
            return Some(whole + Linear::constant(range.0));
        }
        if self.proves(&(-&rest + (divisor - 1))) && self.proves(&rest) {
            return Some(whole);
        }
        let key = (rest, divisor);
        let var = self.quotients.get(&key).copied().unwrap_or_else(|| {
            let var = self.add(Unknown { range, is_part: true, ..Unknown::default() });
            let remainder = key.0.plus(-divisor, &var.into());
            self.unknowns[var.0 as usize].definition = vec![-&remainder + (divisor - 1), remainder];
            self.trail.push(Undo::Quotient(key.0.clone(), divisor));
            self.quotients.insert(key, var);
            var
        });
        Some(whole + var)
    }

    /// What [`quotient`](Self::quotient) leaves over.
    fn remainder(&mut self, form: &Linear, divisor: i64) -> Option<Linear> {
        // A counter that moves by multiples of the divisor leaves what its constant start does.
        let form = form.substitute(|var| match &self.unknown(var).strided {
            Some(it) if divisor > 0 && it.content() % divisor == 0 => Linear::constant(it.offset()),
            _ => var.into(),
        });
        Some(form.plus(-divisor, &self.quotient(&form, divisor)?))
    }

    /// The greatest of `forms`, or with a `sign` of -1 the least.
    fn extremum(&mut self, forms: Vec<Linear>, sign: i64) -> Option<Linear> {
        let mut choices: Vec<_> =
            self.contenders(&forms, sign).into_iter().map(|it| forms[it].clone()).collect();
        if choices.len() <= 1 {
            return choices.pop();
        }
        let pick = if sign > 0 { i128::max } else { i128::min };
        let ranges = choices.iter().map(|form| self.range(form));
        let range = ranges.reduce(|a, b| Some((pick(a?.0, b?.0), pick(a?.1, b?.1))))??;
        let var = Var(self.unknowns.len() as u32);
        let definition = choices.iter().map(|form| (form - var) * -sign).collect();
        Some(self.add(Unknown { range, definition, choices, ..Unknown::default() }).into())
    }

    /// The positions of the forms that may be the greatest, or with a `sign` of -1 the least.
    pub fn contenders(&self, forms: &[Linear], sign: i64) -> Vec<usize> {
        let mut left: Vec<_> = (0..forms.len()).collect();
        for loser in (0..forms.len()).rev().filter(|_| forms.len() <= MOST_TERMS) {
            if left
                .iter()
                .any(|&it| it != loser && self.proves(&((&forms[it] - &forms[loser]) * sign)))
            {
                left.retain(|&it| it != loser);
            }
        }
        left
    }

    fn mapped(&mut self, ir: &Ir, applied: &AppliedMap) -> Vec<Linear> {
        let results = applied.map.results().iter();
        results.map(|expr| self.expr(ir, expr, applied.map.dims(), &applied.operands)).collect()
    }

    pub(super) fn expr(
        &mut self,
        ir: &Ir,
        expr: &AffineExpr,
        dims: u32,
        operands: &[Value],
    ) -> Linear {
        match expr.kind() {
            AffineKind::Constant(number) => number.into(),
            AffineKind::Dim(position) => self.operand(ir, operands[position as usize]),
            AffineKind::Symbol(position) => self.operand(ir, operands[(dims + position) as usize]),
            AffineKind::Binary(AffineOp::Add, ..) => expr
                .terms()
                .fold(Linear::default(), |sum, term| sum + self.expr(ir, term, dims, operands)),
            AffineKind::Binary(op, lhs, rhs) => {
                let [x, y] =
                    [lhs, rhs].map(|side| stack::ensure(|| self.expr(ir, side, dims, operands)));
                let form = match op {
                    AffineOp::Mul => self.product(&x, &y, true),
                    AffineOp::FloorDiv => small(&y).and_then(|y| self.quotient(&x, y)),
                    AffineOp::CeilDiv => small(&y).and_then(|y| Some(-self.quotient(&-x, y)?)),
                    _ => small(&y).and_then(|y| self.remainder(&x, y)),
                };
                form.unwrap_or_else(Linear::lost)
            }
        }
    }

    /// The values that `form` is a sum of, with their factors, if all are of the type `ty`.
    pub fn summands(&self, ir: &Ir, form: &Linear, ty: Type) -> Option<Vec<(Value, i64)>> {
        let term =
            |&(var, factor)| Some((self.value_of(ir, var).filter(|it| it.ty(ir) == ty)?, factor));
        (!form.is_lost()).then(|| form.terms().iter().map(term).collect())?
    }

    /// Computes `form` in the type `ty`, wrapping as need be, if it has [summands](Self::summands).
    pub fn build(&self, b: &mut Builder, form: &Linear, ty: Type) -> Option<Value> {
        let (summands, spare) =
            (self.summands(b, form, ty)?, 64 - ty.int_or_index_width()?.clamp(1, 64));
        let constant = |b: &mut Builder, number: i64| constant_int(b, ty, number << spare >> spare);
        let mut sum = constant(b, form.offset() as i64);
        for (mut term, factor) in summands {
            if factor.abs() != 1 {
                let size = constant(b, factor.abs());
                term = arith::MulI::create(b, term, size).result(b);
            }
            sum = match factor > 0 {
                true if int_value(b, sum) == Some(0) => term,
                true => arith::AddI::create(b, term, sum).result(b),
                false => arith::SubI::create(b, sum, term).result(b),
            };
        }
        Some(sum)
    }
}

/// What a shift by `amount` multiplies by, if that is a positive number of `ty`.
fn power_of_two(amount: &Linear, ty: Type) -> Option<i64> {
    let width = if ty.is_index() { 32 } else { ty.int_width()? };
    small(amount).filter(|amount| (0..i64::from(width) - 1).contains(amount)).map(|it| 1 << it)
}

/// `form` as `divisor * whole + rest`, where `whole` takes the terms that it can take entirely.
fn split(form: &Linear, divisor: i64) -> (Linear, Linear) {
    let multiples = form
        .substitute(|var| if form.coefficient(var) % divisor == 0 { var.into() } else { 0.into() });
    let whole = multiples.divide_each(divisor);
    (whole.clone(), form.plus(-divisor, &whole))
}
