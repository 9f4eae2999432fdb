use plica::prelude::*;

#[op("t.neg")]
#[traits(SameOperandsAndResultType)]
struct Neg {
    input: Operand,
    output: Result,
}

rules! {
    twice: Neg(Neg(x)) => x;
}

fn main() {}
