//! The way down to `arith`: a quantity becomes an `f64`, and its unit is dropped.

use plica::dialects::arith::{AddF, CmpF, CmpFPredicate, DivF, MulF, SubF};
use plica::prelude::*;
use plica::rewrite::conversion::*;

use crate::dialect::{Add, Constant, Div, Less, Mul, Quantity, Sub};

/// Replaces every op and type of the dialect.
#[derive(Clone)]
pub struct LowerGauge;

impl Pass for LowerGauge {
    const NAME: &str = "lower-gauge";
    const SUMMARY: &str = "Turn quantities into plain floats";

    fn run(&self, op: Op, cx: &mut PassContext) -> PassResult {
        let target = Target::new(cx).dialect("gauge", Legality::Illegal).others(Legality::IfTyped);
        Conversion::new(target)
            .types(
                TypeConverter::new().with(|cx, ty| Quantity::from_type(cx, ty).map(|_| Type::F64)),
            )
            .with("constant", constant)
            .with("add", |op: Add, c| binary(*op, c, AddF::state))
            .with("sub", |op: Sub, c| binary(*op, c, SubF::state))
            .with("mul", |op: Mul, c| binary(*op, c, MulF::state))
            .with("div", |op: Div, c| binary(*op, c, DivF::state))
            .with("less", |op: Less, c| {
                binary(*op, c, |ir, a, b| CmpF::state(ir, CmpFPredicate::Olt, a, b))
            })
            .with("retype", retype)
            .full(cx, op)
    }
}

fn constant(op: Constant, c: &mut Converter) -> Converted {
    let number = op.value(c);
    let value = c.constant(number, Type::F64);
    c.replace(op, [value]);
    Ok(())
}

fn binary(op: Op, c: &mut Converter, make: fn(&Ir, Value, Value) -> OpState) -> Converted {
    let [lhs, rhs] = c.operands(op)?;
    c.replace_with(op, make(c, lhs, rhs));
    Ok(())
}
