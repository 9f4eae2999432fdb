//! Formulas that create their ops as they are evaluated, in which derivatives are written.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Neg, Sub};

use plica_ir::{Builder, OpState, OpType, Type, Value};

use super::{AddF, CmpF, CmpFPredicate, DivF, MulF, NegF, Select, SubF, constant_float};

/// A value, and the builder with which to compute more from it.
#[derive(Clone, Copy)]
pub struct Term<'a, 'b> {
    pub b: &'a RefCell<Builder<'b>>,
    pub value: Value,
}

impl Term<'_, '_> {
    pub fn ty(self) -> Type {
        self.value.ty(&self.b.borrow())
    }

    fn then(self, build: impl FnOnce(&mut Builder) -> Value) -> Self {
        Self { value: build(&mut self.b.borrow_mut()), ..self }
    }

    /// A constant of this term's type.
    pub fn number(self, number: f64) -> Self {
        let ty = self.ty();
        self.then(|b| constant_float(b, ty, number))
    }

    /// The result, of type `ty`, of the op `T` on this term and `others`.
    pub fn op<T: OpType>(self, others: &[Self], ty: Type) -> Self {
        let operands = [self.value].into_iter().chain(others.iter().map(|term| term.value));
        self.then(|b| {
            let state = OpState::of::<T>(b).with_operands(operands).with_results([ty]);
            b.create(state).result(b, 0)
        })
    }

    pub fn unary<T: OpType>(self) -> Self {
        self.op::<T>(&[], self.ty())
    }

    pub fn binary<T: OpType>(self, other: Self) -> Self {
        self.op::<T>(&[other], self.ty())
    }

    pub fn equals(self, other: Self) -> Self {
        self.then(|b| CmpF::create(b, CmpFPredicate::Oeq, self.value, other.value).result(b))
    }

    pub fn is_zero(self) -> Self {
        self.equals(self.number(0.0))
    }

    /// This term where `condition` holds, and zero elsewhere.
    pub fn when(self, condition: Self) -> Self {
        condition.op::<Select>(&[self, self.number(0.0)], self.ty())
    }

    /// Zero where `condition` holds, and this term elsewhere.
    pub fn unless(self, condition: Self) -> Self {
        condition.op::<Select>(&[self.number(0.0), self], self.ty())
    }
}

impl Neg for Term<'_, '_> {
    type Output = Self;

    fn neg(self) -> Self {
        self.unary::<NegF>()
    }
}

macro_rules! operators {
    ($($operator:ident $method:ident $op:ident;)*) => {$(
        impl $operator for Term<'_, '_> {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                self.binary::<$op>(other)
            }
        }

        impl $operator<f64> for Term<'_, '_> {
            type Output = Self;

            fn $method(self, other: f64) -> Self {
                self.binary::<$op>(self.number(other))
            }
        }

        impl<'a, 'b> $operator<Term<'a, 'b>> for f64 {
            type Output = Term<'a, 'b>;

            fn $method(self, other: Term<'a, 'b>) -> Term<'a, 'b> {
                other.number(self).binary::<$op>(other)
            }
        }
    )*};
}

operators! {
    Add add AddF;
    Sub sub SubF;
    Mul mul MulF;
    Div div DivF;
}

/// Implements `Derivative`. A rule names the operands, then each result with its cotangent, and
/// gives the cotangent of each operand that the op varies with.
macro_rules! derivatives {
    ($($op:ident($($operand:ident),*) -> $($result:ident: $cotangent:ident),* {
        $($varied:ident => $formula:expr),* $(,)?
    })*) => {$(
        #[allow(unused_variables)]
        impl plica_ir::interfaces::Derivative for $op {
            fn varies_with(&self, _: &plica_ir::Ir, operand: usize) -> bool {
                let [$($operand),*] = std::array::from_fn(|position| position == operand);
                [$($varied),*].contains(&true)
            }

            fn pull_back(
                &self,
                b: &mut plica_ir::Builder,
                operand: usize,
                cotangents: &[plica_ir::Value],
            ) -> plica_ir::Value {
                let op = plica_ir::Op::from(*self);
                let (operands, results) = (op.operands(b).to_vec(), op.results(b).to_vec());
                let name = [$(stringify!($operand)),*][operand];
                let point = b.point();
                let b = &std::cell::RefCell::new(b.at(point));
                let term = |value| $crate::arith::term::Term { b, value };
                let [$($operand),*] = std::array::from_fn(|position| term(operands[position]));
                let [$($result),*] = std::array::from_fn(|position| term(results[position]));
                let [$($cotangent),*] = std::array::from_fn(|position| term(cotangents[position]));
                $(if name == stringify!($varied) {
                    return $formula.value;
                })*
                panic!("'{}' does not vary with operand {operand}", stringify!($op))
            }
        }
    )*};
}
pub(crate) use derivatives;
