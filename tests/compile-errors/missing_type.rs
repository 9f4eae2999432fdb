use plica::prelude::*;

#[op("t.untyped", format = "$input attr-dict")]
struct Untyped {
    input: Operand<SignlessInt>,
}

fn main() {}
