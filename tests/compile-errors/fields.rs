use plica::prelude::*;

#[op("nameless")]
struct NoDialect;

#[op("t.plain_type")]
struct PlainType {
    input: u32,
}

#[op("t.misplaced")]
struct Misplaced {
    #[default]
    input: Operand,
}

#[op("t.no_such_peer")]
struct NoSuchPeer {
    #[same_as(other)]
    input: Operand,
}

#[op("t.not_a_constant")]
#[traits(ConstantLike)]
struct NotAConstant {
    result: Result,
}

fn main() {}
