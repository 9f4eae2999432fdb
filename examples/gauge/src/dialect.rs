//! Arithmetic on numbers whose types hold their units. Functions and control flow are stock ops.

use std::fmt;

use plica::prelude::*;

/// A number, with the power of each base unit.
#[ty("gauge.quantity", format = "`<` struct(params) `>`")]
#[derive(Copy, Default)]
pub struct Quantity {
    #[default]
    pub kg: i32,
    #[default]
    pub m: i32,
    #[default]
    pub s: i32,
}

/// A number whose unit is not known yet.
#[ty("gauge.unknown")]
pub struct Unknown;

type Number = Or<Quantity, Unknown>;

impl Quantity {
    /// The unit whose powers `combine` makes from those of two others, if it can.
    pub fn zip(self, other: Self, combine: impl Fn(i32, i32) -> Option<i32>) -> Option<Self> {
        let (kg, m, s) =
            (combine(self.kg, other.kg)?, combine(self.m, other.m)?, combine(self.s, other.s)?);
        Some(Self { kg, m, s })
    }

    /// `other`, if it is the same unit.
    pub fn agree(self, other: Self) -> Result<Self, String> {
        if self == other { Ok(self) } else { Err(format!("mixes {self} with {other}")) }
    }
}

impl fmt::Display for Quantity {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let factors = |sign: i32| {
            let powers = [("kg", self.kg), ("m", self.m), ("s", self.s)].into_iter();
            let spell = |(name, power): (&str, i32)| match power.unsigned_abs() {
                1 => name.to_string(),
                power => format!("{name}^{power}"),
            };
            powers.filter(|(_, power)| power.signum() == sign).map(spell).collect::<Vec<_>>()
        };
        let above = Some(factors(1).join("*")).filter(|it| !it.is_empty()).unwrap_or("1".into());
        write!(f, "[{}]", [vec![above], factors(-1)].concat().join("/"))
    }
}

/// A number that is known.
#[op("gauge.constant", format = "$value attr-dict `:` qualified(type($result))")]
#[traits(ConstantLike)]
pub struct Constant {
    value: Attr<f64>,
    result: Result<Quantity>,
}

/// Hides a unit, so that one function serves for all. Inference removes this op.
#[op("gauge.forget", format = "$input attr-dict `:` qualified(type($input))")]
#[traits(Pure)]
pub struct Forget {
    input: Operand<Quantity>,
    #[type_from(input, |cx, _| Some(Unknown.to_type(cx)))]
    result: Result<Unknown>,
}

#[family(format = "$lhs `,` $rhs attr-dict `:` type($lhs) `,` type($rhs)")]
#[traits(Pure)]
struct Binary {
    lhs: Operand<Number>,
    rhs: Operand<Number>,
    #[inferred]
    result: Result<Number>,
}

/// The sum of two numbers of one unit.
#[op("gauge.add", family = Binary)]
pub struct Add;

/// The difference of two numbers of one unit.
#[op("gauge.sub", family = Binary)]
pub struct Sub;

/// The product of two numbers, and of their units.
#[op("gauge.mul", family = Binary)]
#[traits(Commutative)]
pub struct Mul;

/// The quotient of two numbers, and of their units.
#[op("gauge.div", family = Binary)]
pub struct Div;

/// Whether one number is less than another of the same unit.
#[op("gauge.less", format = "$lhs `,` $rhs attr-dict `:` type($lhs) `,` type($rhs)")]
#[traits(Pure)]
pub struct Less {
    lhs: Operand<Number>,
    rhs: Operand<Number>,
    #[inferred]
    result: Result<I1>,
}

semantics! {
    Add => |a: f64, b: f64| a + b;
    Sub => |a: f64, b: f64| a - b;
    Mul => |a: f64, b: f64| a * b;
    Div => |a: f64, b: f64| a / b;
    Less => |a: f64, b: f64| a < b;
}

/// The type that `rule` gives the result of a binary op, once the units of its operands are known.
fn infer(
    ir: &Ir,
    op: &OpState,
    rule: impl Fn(Quantity, Quantity) -> Result<Quantity, String>,
) -> Result<Vec<Type>, String> {
    let unit = |index: usize| Quantity::from_type(ir, op.operands.get(index)?.ty(ir));
    Ok(vec![match unit(0).zip(unit(1)) {
        Some((lhs, rhs)) => rule(lhs, rhs)?.to_type(ir),
        None => Unknown.to_type(ir),
    }])
}

const TOO_HIGH: &str = "gives a power of a unit that is too high";

impl InferTypes for Add {
    fn infer_types(ir: &Ir, op: &OpState) -> Result<Vec<Type>, String> {
        infer(ir, op, Quantity::agree)
    }
}

impl InferTypes for Sub {
    fn infer_types(ir: &Ir, op: &OpState) -> Result<Vec<Type>, String> {
        infer(ir, op, Quantity::agree)
    }
}

impl InferTypes for Mul {
    fn infer_types(ir: &Ir, op: &OpState) -> Result<Vec<Type>, String> {
        infer(ir, op, |lhs, rhs| lhs.zip(rhs, i32::checked_add).ok_or(TOO_HIGH.into()))
    }
}

impl InferTypes for Div {
    fn infer_types(ir: &Ir, op: &OpState) -> Result<Vec<Type>, String> {
        infer(ir, op, |lhs, rhs| lhs.zip(rhs, i32::checked_sub).ok_or(TOO_HIGH.into()))
    }
}

impl InferTypes for Less {
    fn infer_types(ir: &Ir, op: &OpState) -> Result<Vec<Type>, String> {
        infer(ir, op, Quantity::agree).map(|_| vec![Type::I1])
    }
}

impl Fold for Mul {
    /// A factor of one changes nothing, unless it has a unit.
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let keeps_unit = self.lhs(cx).ty(cx) == self.result(cx).ty(cx);
        (cx.constant::<f64>(self.rhs(cx))? == 1.0 && keeps_unit)
            .then(|| Folded::value(self.lhs(cx)))?
    }
}

/// The `gauge` dialect.
pub fn gauge() -> Dialect {
    dialect!("gauge": Quantity, Unknown, Constant, Forget, Add, Sub, Mul, Div, Less)
}
