//! The way down to `arith`: a polynomial becomes one `i64` for each coefficient.

use plica::dialects::arith::{AddI, MulI, constant_int};
use plica::prelude::*;
use plica::rewrite::conversion::*;

use crate::{Add, Constant, Eval, Mul, Poly};

/// A product takes a number of ops that is quadratic in this.
const MOST_TERMS: u32 = 256;

/// Replaces every polynomial, in signatures and calls too.
#[derive(Clone)]
pub struct LowerPoly;

impl Pass for LowerPoly {
    const NAME: &str = "lower-poly";
    const SUMMARY: &str = "Turn polynomials into their coefficients";

    fn run(&self, op: Op, cx: &mut PassContext) -> PassResult {
        let target = Target::new(cx).dialect("poly", Legality::Illegal).others(Legality::IfTyped);
        let types = TypeConverter::new().with_many(|cx, ty| {
            let Poly { terms } = Poly::from_type(cx, ty)?;
            (terms <= MOST_TERMS).then(|| vec![Type::I64; terms as usize])
        });
        Conversion::new(target)
            .types(types)
            .with("constant", constant)
            .with("add", add)
            .with("mul", mul)
            .with("eval", eval)
            .with("retype", retype)
            .full(cx, op)
    }
}

fn coefficients(poly: Value, c: &mut Converter) -> Result<Vec<Value>, Declined> {
    let values = c.values([poly]).to_vec();
    if values == [poly] { Err("it has too many terms".into()) } else { Ok(values) }
}

fn constant(op: Constant, c: &mut Converter) -> Converted {
    let numbers = op.coefficients(c);
    (numbers.len() <= MOST_TERMS as usize).then_some(()).ok_or("it has too many terms")?;
    let values: Vec<_> = numbers.iter().map(|&it| constant_int(c, Type::I64, it)).collect();
    c.replace(op, values);
    Ok(())
}

fn add(op: Add, c: &mut Converter) -> Converted {
    let (p, q) = (coefficients(op.lhs(c), c)?, coefficients(op.rhs(c), c)?);
    let sums: Vec<_> = p.iter().zip(q).map(|(&a, b)| AddI::create(c, a, b).result(c)).collect();
    c.replace(op, sums);
    Ok(())
}

fn multiply_add(b: &mut Builder, x: Value, y: Value, addend: Value) -> Value {
    let product = MulI::create(b, x, y).result(b);
    AddI::create(b, product, addend).result(b)
}

fn mul(op: Mul, c: &mut Converter) -> Converted {
    let (p, q) = (coefficients(op.lhs(c), c)?, coefficients(op.rhs(c), c)?);
    let zero = constant_int(c, Type::I64, 0);
    let term = |n| (0..=n).fold(zero, |sum, i| multiply_add(c, p[i], q[n - i], sum));
    let terms: Vec<_> = (0..p.len()).map(term).collect();
    c.replace(op, terms);
    Ok(())
}

fn eval(op: Eval, c: &mut Converter) -> Converted {
    let (p, x) = (coefficients(op.poly(c), c)?, op.point(c));
    let horner = p.into_iter().rev().reduce(|sum, term| multiply_add(c, sum, x, term));
    let value = horner.unwrap_or_else(|| constant_int(c, Type::I64, 0));
    c.replace(op, [value]);
    Ok(())
}
