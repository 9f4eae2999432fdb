//! The dialect `t`, in which every value is an `i32`.

use std::ops::Range;

use plica_ir::constraint::I32;
use plica_ir::interfaces::Branch;
use plica_ir::*;

pub fn dialect() -> Dialect {
    dialect!("t": Func, Scope, Ret, Br, If, Const, Add, Sub, Mul, Neg, Min, DivRem, Load, Store, Faulty)
}

#[op("t.func", format = "$body attr-dict")]
#[traits(IsolatedFromAbove)]
pub struct Func {
    body: Region,
}

#[op("t.scope", format = "$body attr-dict")]
#[traits(RecursiveEffects)]
pub struct Scope {
    body: Region,
    out: Result<I32>,
}

#[op("t.ret", format = "$values attr-dict")]
#[traits(Pure, Terminator)]
pub struct Ret {
    values: Operands<I32>,
}

#[op("t.br", format = "$dest `(` $values `)` attr-dict")]
#[traits(Pure, Terminator)]
pub struct Br {
    values: Operands<I32>,
    dest: Successor,
}

impl Branch for Br {
    fn successor_operands(&self, ir: &Ir, _: usize) -> Range<usize> {
        0..self.values(ir).len()
    }

    fn set_successor_operands(&self, ir: &mut Ir, _: usize, values: &[Value]) {
        self.set_values(ir, values.iter().copied());
    }
}

#[op("t.if", format = "$condition `,` $yes `,` $no attr-dict")]
#[traits(Pure, Terminator)]
#[patterns(decide)]
pub struct If {
    condition: Operand<I32>,
    yes: Successor,
    no: Successor,
}

fn decide(op: If, b: &mut Builder) -> Option<()> {
    let dest = if op.condition(b).constant::<i32>(b)? != 0 { op.yes(b) } else { op.no(b) };
    Br::create(b, [], dest);
    b.erase(op);
    Some(())
}

#[op("t.const", format = "$value attr-dict")]
#[traits(ConstantLike)]
pub struct Const {
    value: Attr<i32>,
    out: Result<I32>,
}

#[op("t.add", format = "$lhs `,` $rhs attr-dict")]
#[traits(Pure, Commutative)]
pub struct Add {
    lhs: Operand<I32>,
    rhs: Operand<I32>,
    out: Result<I32>,
}

impl Fold for Add {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        match (cx.constant::<i32>(self.lhs(cx)), cx.constant::<i32>(self.rhs(cx))?) {
            (_, 0) => Folded::value(self.lhs(cx)),
            (lhs, rhs) => Folded::constant(cx, lhs?.wrapping_add(rhs)),
        }
    }
}

#[op("t.sub", format = "$lhs `,` $rhs attr-dict")]
#[traits(Pure)]
pub struct Sub {
    lhs: Operand<I32>,
    rhs: Operand<I32>,
    out: Result<I32>,
}

impl Fold for Sub {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let sum = self.lhs(cx).defined_by::<Add>(cx)?;
        (sum.lhs(cx) == self.rhs(cx)).then(|| Folded::value(sum.rhs(cx)))?
    }
}

#[op("t.mul", format = "$lhs `,` $rhs attr-dict")]
#[traits(Pure, Commutative)]
#[patterns(double, by_one.benefit(2))]
pub struct Mul {
    lhs: Operand<I32>,
    rhs: Operand<I32>,
    out: Result<I32>,
}

plica::rules! {
    double: Mul(x, c: i32) if c == 2 => Add(x, x);
    by_one: Mul(x, c: i32) if c == 1 => x;
}

#[op("t.neg", format = "$input attr-dict")]
#[traits(Pure, Involution)]
pub struct Neg {
    input: Operand<I32>,
    out: Result<I32>,
}

#[op("t.min", format = "$inputs attr-dict")]
#[traits(Pure)]
pub struct Min {
    inputs: Operands<I32>,
    out: Result<I32>,
}

impl Fold for Min {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let mut seen = std::collections::HashSet::new();
        Edit::new().operands(self.inputs(cx).filter(|&input| seen.insert(input))).done()
    }
}

#[op("t.divrem", format = "$lhs `,` $rhs attr-dict")]
#[traits(NoEffects)]
pub struct DivRem {
    lhs: Operand<I32>,
    rhs: Operand<I32>,
    quotient: Result<I32>,
    remainder: Result<I32>,
}

impl Fold for DivRem {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        cx.constant::<i32>(self.rhs(cx)).filter(|&rhs| rhs == 1)?;
        Folded::results([Replacement::from(self.lhs(cx)), cx.int(Type::I32, 0).into()])
    }
}

#[op("t.load", format = "$address attr-dict")]
pub struct Load {
    #[read]
    address: Operand<I32>,
    out: Result<I32>,
}

#[op("t.store", format = "$value `,` $address attr-dict")]
pub struct Store {
    value: Operand<I32>,
    #[write]
    address: Operand<I32>,
}

/// An op whose fold hook makes the mistake that it names.
#[op("t.faulty", format = "$mistake $input attr-dict")]
pub struct Faulty {
    mistake: Attr<&str>,
    input: Operand<I32>,
    out: Result<I32>,
}

impl Fold for Faulty {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let rename = |name| Edit::new().attr(Self::MISTAKE, cx.string(name)).done();
        match self.mistake(cx) {
            "count" => Folded::results([self.input(cx); 2]),
            "type" => Folded::constant(cx, 1_i64),
            "constant" => Folded::constant(cx, "one"),
            "flip" => rename("flop"),
            _ => rename("flip"),
        }
    }
}
