use plica::prelude::*;

#[op("t.unknown_field", format = "$input attr-dict `:` type($inptu)")]
struct UnknownField {
    input: Operand,
}

#[op("t.lost_operand", format = "$lhs attr-dict")]
struct LostOperand {
    lhs: Operand<I32>,
    rhs: Operand<I32>,
}

#[op("t.no_dictionary", format = "$input")]
struct NoDictionary {
    input: Operand<I32>,
}

#[op("t.no_anchor", format = "(`with` $inputs)? attr-dict")]
struct NoAnchor {
    inputs: Operands<I32>,
}

#[op("t.two_tokens", format = "`to be` attr-dict")]
struct TwoTokens;

#[ty("t.pair", format = "`<` $first `>`")]
struct Pair {
    first: u32,
    second: u32,
}

fn main() {}
