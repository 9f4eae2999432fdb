//! Turns trees into IR. Every number has an unknown unit here, so nothing can fail.

use plica::builtin::Module;
use plica::dialects::arith::constant_index;
use plica::dialects::func::{Call, Func, Return};
use plica::dialects::scf::{For, If};
use plica::prelude::*;

use crate::dialect::{Add, Div, Forget, Less, Mul, Sub, Unknown};
use crate::syntax::{Expr, Function, Kind, Operator};

/// A module with a `func.func` for each function.
pub fn module(ir: &mut Ir, functions: &[Function]) -> Op {
    let module = Module::new(ir, Location::UNKNOWN);
    let mut b = Builder::new(ir, InsertPoint::End(module.block(ir)));
    let mut scope = Scope::default();
    for function in functions {
        let built = scope.function(&mut b, function);
        scope.functions.push(built);
    }
    *module
}

/// What the names of a program stand for.
#[derive(Default)]
struct Scope {
    functions: Vec<Func>,
    variables: Vec<Value>,
}

impl Scope {
    fn function(&mut self, b: &mut Builder, function: &Function) -> Func {
        let (is_main, unknown) = (function.name == "main", Unknown.to_type(b));
        let units = function.parameters.iter();
        let inputs: Vec<_> =
            units.map(|it| if is_main { it.to_type(b) } else { unknown }).collect();
        b.set_location(function.place);
        let (func, entry) = Func::define(b, function.name, &inputs, &[unknown]);
        let b = &mut b.at_end(entry);
        self.variables = entry.arguments(b).collect();
        if is_main {
            self.variables.iter_mut().for_each(|it| *it = Forget::create(b, *it).result(b));
        } else {
            func.set_visibility(b, Visibility::Private);
        }
        let result = self.expr(b, &function.body);
        Return::create(b, [result]);
        func
    }

    fn expr(&mut self, b: &mut Builder, expr: &Expr) -> Value {
        b.with_location(expr.place, |b| self.value(b, &expr.kind))
    }

    fn value(&mut self, b: &mut Builder, kind: &Kind) -> Value {
        match kind {
            Kind::Number(value, unit) => {
                let number = b.constant(*value, unit.to_type(b));
                Forget::create(b, number).result(b)
            }
            Kind::Variable(position) => self.variables[*position],
            Kind::Binary(operator, lhs, rhs) => {
                let (lhs, rhs) = (self.expr(b, lhs), self.expr(b, rhs));
                match operator {
                    Operator::Add => Add::create(b, lhs, rhs).result(b),
                    Operator::Sub => Sub::create(b, lhs, rhs).result(b),
                    Operator::Mul => Mul::create(b, lhs, rhs).result(b),
                    Operator::Div => Div::create(b, lhs, rhs).result(b),
                }
            }
            Kind::Call(callee, arguments) => {
                let arguments: Vec<_> = arguments.iter().map(|it| self.expr(b, it)).collect();
                Call::to(b, self.functions[*callee], arguments).result(b, 0)
            }
            Kind::Let { value, body } => {
                let value = self.expr(b, value);
                self.with_variable(b, value, body)
            }
            Kind::IfLess { lhs, rhs, then, otherwise } => {
                let (lhs, rhs) = (self.expr(b, lhs), self.expr(b, rhs));
                let is_less = Less::create(b, lhs, rhs).result(b);
                If::build(b, is_less, |b, holds| {
                    [self.expr(b, if holds { then } else { otherwise })]
                })
                .result(b, 0)
            }
            Kind::Repeat { count, first, next } => {
                let range = [0, i64::from(*count), 1].map(|it| constant_index(b, it));
                let first = self.expr(b, first);
                For::build(b, range, &[first], |b, _, now| [self.with_variable(b, now[0], next)])
                    .result(b, 0)
            }
        }
    }

    fn with_variable(&mut self, b: &mut Builder, value: Value, body: &Expr) -> Value {
        self.variables.push(value);
        let result = self.expr(b, body);
        self.variables.pop();
        result
    }
}
