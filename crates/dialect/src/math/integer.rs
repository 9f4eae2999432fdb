//! Functions of integers.

use plica_ir::number::Int;
use plica_ir::semantics::{Answer, Meaning, Semantics, meaning};
use plica_ir::{
    Elementwise, Ir, NoEffects, Pure, SameOperandsAndResultType, Speculatable, family, op,
    semantics,
};

use crate::arith::{IntBinary, IntLike};

#[family(format = "$operand attr-dict `:` type($result)")]
#[traits(Pure, Elementwise, SameOperandsAndResultType)]
struct IntUnary {
    operand: Operand<IntLike>,
    result: Result<IntLike>,
}

/// The magnitude of the signed reading. The smallest integer gives itself.
#[op("math.absi", family = IntUnary)]
pub struct AbsI;

/// The number of zeros above the highest set bit, or the width for zero.
#[op("math.ctlz", family = IntUnary)]
pub struct CountLeadingZeros;

/// The number of zeros below the lowest set bit, or the width for zero.
#[op("math.cttz", family = IntUnary)]
pub struct CountTrailingZeros;

/// The number of set bits.
#[op("math.ctpop", family = IntUnary)]
pub struct CtPop;

/// A signed power, wrapped and rounded toward zero. A negative power of zero is poison.
#[op("math.ipowi", family = IntBinary)]
#[traits(Speculatable)]
pub struct IPowI;

fn power(base: Int, exponent: Int) -> Answer<Int> {
    if !exponent.is_negative() || base.is_one() || base.is_all_ones() {
        // Reading the exponent as unsigned keeps its parity, which is all that a unit depends on.
        return Answer::Value(base.pow(&exponent));
    }
    Answer::or_poison((!base.is_zero()).then(|| Int::zero(base.width())))
}

impl Semantics for IPowI {
    fn meaning(self, _: &Ir) -> impl Meaning {
        meaning(power)
    }

    /// The time for a power grows with nearly the cube of the width.
    fn may_fold(self, ir: &Ir) -> bool {
        const WIDEST: u32 = 4096;
        self.result(ir).ty(ir).element(ir).bit_width() <= Some(WIDEST)
    }
}

semantics! {
    AbsI => |a: Int| a.abs();
    CountLeadingZeros => |a: Int| Int::from_u64(a.width(), a.leading_zeros().into());
    CountTrailingZeros => |a: Int| Int::from_u64(a.width(), a.trailing_zeros().into());
    CtPop => |a: Int| Int::from_u64(a.width(), a.count_ones().into());
}
