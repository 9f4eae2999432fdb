//! Affine expressions as `arith` ops.

use plica_dialect::affine::{AppliedMap, Apply, Max, Min};
use plica_dialect::arith::{
    AddI, CmpI, CmpIPredicate, DivSI, MaxSI, MinSI, MulI, Overflow, RemSI, Select, SubI,
    constant_index,
};
use plica_ir::affine::{AffineExpr, AffineKind, AffineOp, Variable};
use plica_ir::{Builder, Ir, OpState, Value};
use plica_rewrite::conversion::{Converted, Converter, Declined};
use smallvec::SmallVec;

/// The `state` of an op with two operands.
pub type Binary = fn(&Ir, Value, Value) -> OpState;

pub fn binary(b: &mut Builder, state: Binary, lhs: Value, rhs: Value) -> Value {
    let state = state(b, lhs, rhs);
    b.create(state).result(b, 0)
}

pub fn compare(b: &mut Builder, predicate: CmpIPredicate, lhs: Value, rhs: Value) -> Value {
    CmpI::create(b, predicate, lhs, rhs).result(b)
}

pub fn select(b: &mut Builder, condition: Value, yes: Value, no: Value) -> Value {
    Select::create(b, condition, yes, no).result(b)
}

/// The op, with a promise that it does not wrap around.
pub fn without_wrap(ir: &Ir, state: OpState, flags: Overflow) -> OpState {
    state.with_attr(ir, "overflowFlags", flags)
}

/// A map that can be computed. Patterns get all of theirs before their first edit.
pub struct Computable(AppliedMap);

impl Computable {
    pub fn new(applied: AppliedMap) -> Result<Self, Declined> {
        match applied.map.results().iter().find_map(bad_divisor) {
            Some(divisor) => Err(format!("it divides by {divisor}, which is not positive").into()),
            None => Ok(Self(applied)),
        }
    }

    /// The result at `index` alone.
    pub fn result(&self, b: &mut Builder, index: usize) -> Value {
        self.expr(b, &self.0.map.results()[index])
    }

    pub fn results(&self, b: &mut Builder) -> SmallVec<[Value; 4]> {
        self.0.map.results().iter().map(|expr| self.expr(b, expr)).collect()
    }

    pub fn min(&self, b: &mut Builder) -> Value {
        self.reduce(b, MinSI::state)
    }

    pub fn max(&self, b: &mut Builder) -> Value {
        self.reduce(b, MaxSI::state)
    }

    fn reduce(&self, b: &mut Builder, combine: Binary) -> Value {
        let results = self.results(b).into_iter();
        results.reduce(|lhs, rhs| binary(b, combine, lhs, rhs)).expect("a bound has a result")
    }

    fn expr(&self, b: &mut Builder, expr: &AffineExpr) -> Value {
        let (op, lhs, rhs) = match expr.kind() {
            AffineKind::Dim(position) => return self.0.operand(Variable::Dim(position)),
            AffineKind::Symbol(position) => return self.0.operand(Variable::Symbol(position)),
            AffineKind::Constant(value) => return constant_index(b, value),
            AffineKind::Binary(op, lhs, rhs) => (op, lhs, rhs),
        };
        let combine = match op {
            AffineOp::Add => return self.sum(b, expr),
            AffineOp::Mul => product,
            AffineOp::Mod => modulo,
            AffineOp::FloorDiv => floor_quotient,
            AffineOp::CeilDiv => ceil_quotient,
        };
        let (lhs, rhs) = (self.expr(b, lhs), self.expr(b, rhs));
        combine(b, lhs, rhs)
    }

    /// A sum may be too long to recurse along.
    fn sum(&self, b: &mut Builder, expr: &AffineExpr) -> Value {
        let add = |sum: Option<Value>, term| {
            let term = self.expr(b, term);
            Some(sum.map_or(term, |sum| binary(b, AddI::state, sum, term)))
        };
        expr.terms().fold(None, add).expect("a sum has terms")
    }
}

fn bad_divisor(expr: &AffineExpr) -> Option<i64> {
    match expr.kind() {
        AffineKind::Binary(AffineOp::Add, ..) => expr.terms().find_map(bad_divisor),
        AffineKind::Binary(op, lhs, rhs) => {
            let own = rhs.as_constant().filter(|&divisor| op != AffineOp::Mul && divisor <= 0);
            own.or_else(|| bad_divisor(lhs)).or_else(|| bad_divisor(rhs))
        }
        _ => None,
    }
}

fn product(b: &mut Builder, lhs: Value, rhs: Value) -> Value {
    binary(b, |ir, lhs, rhs| without_wrap(ir, MulI::state(ir, lhs, rhs), Overflow::NSW), lhs, rhs)
}

fn modulo(b: &mut Builder, lhs: Value, rhs: Value) -> Value {
    let (remainder, zero) = (binary(b, RemSI::state, lhs, rhs), constant_index(b, 0));
    let is_negative = compare(b, CmpIPredicate::Slt, remainder, zero);
    let raised = binary(b, AddI::state, remainder, rhs);
    select(b, is_negative, raised, remainder)
}

/// `-1 - x` mirrors the negative numbers onto the others, where division rounds down.
fn floor_quotient(b: &mut Builder, lhs: Value, rhs: Value) -> Value {
    let (zero, minus_one) = (constant_index(b, 0), constant_index(b, -1));
    let is_negative = compare(b, CmpIPredicate::Slt, lhs, zero);
    let mirror = |b: &mut Builder, value| {
        let mirrored = binary(b, SubI::state, minus_one, value);
        select(b, is_negative, mirrored, value)
    };
    let dividend = mirror(b, lhs);
    let quotient = binary(b, DivSI::state, dividend, rhs);
    mirror(b, quotient)
}

/// `(x - 1) / y + 1` for a positive `x`, and `-(-x / y)` otherwise.
fn ceil_quotient(b: &mut Builder, lhs: Value, rhs: Value) -> Value {
    let (zero, one) = (constant_index(b, 0), constant_index(b, 1));
    let is_not_positive = compare(b, CmpIPredicate::Sle, lhs, zero);
    let adjust = |b: &mut Builder, value, by_one: Binary| {
        let (negated, moved) = (binary(b, SubI::state, zero, value), binary(b, by_one, value, one));
        select(b, is_not_positive, negated, moved)
    };
    let dividend = adjust(b, lhs, SubI::state);
    let quotient = binary(b, DivSI::state, dividend, rhs);
    adjust(b, quotient, AddI::state)
}

pub fn lower_apply(op: Apply, c: &mut Converter) -> Converted {
    let values = Computable::new(op.applied_map(c))?.results(c);
    c.replace(op, values);
    Ok(())
}

pub fn lower_min(op: Min, c: &mut Converter) -> Converted {
    let least = Computable::new(op.applied_map(c))?.min(c);
    c.replace(op, [least]);
    Ok(())
}

pub fn lower_max(op: Max, c: &mut Converter) -> Converted {
    let greatest = Computable::new(op.applied_map(c))?.max(c);
    c.replace(op, [greatest]);
    Ok(())
}
