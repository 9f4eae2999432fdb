//! Constants, and casts to and from `index`.

use plica_ir::constraint::{I1, Index, Integer, Or};
use plica_ir::number::Int;
use plica_ir::semantics::{Meaning, Semantics, meaning};
use plica_ir::{ConstantLike, IndexValue, Ir, NameValues, Pure, Value, family, op};

use super::portable_semantics;
use crate::arith::{CrossesIndex, resize_signed, resize_unsigned};

/// An index.
#[op("index.constant", format = "attr-dict $value")]
#[traits(ConstantLike)]
pub struct Constant {
    /// The constant, which a narrow target truncates.
    value: Attr<IndexValue>,
    result: Result<Index>,
}

impl NameValues for Constant {
    fn name_value(self, ir: &Ir, _: Value, name: &mut Vec<u8>) {
        name.extend_from_slice(b"idx");
        Int::new(64, self.value(ir).0).write_decimal(true, name);
    }
}

/// `true` or `false`.
#[op("index.bool.constant", format = "attr-dict $value")]
#[traits(ConstantLike)]
pub struct BoolConstant {
    /// The constant.
    value: Attr<bool>,
    result: Result<I1>,
}

impl NameValues for BoolConstant {
    fn name_value(self, ir: &Ir, _: Value, name: &mut Vec<u8>) {
        name.extend_from_slice(if self.value(ir) { b"true" } else { b"false" });
    }
}

/// The number of bits in an index on the target.
#[op("index.sizeof", format = "attr-dict")]
#[traits(Pure)]
pub struct SizeOf {
    result: Result<Index>,
}

impl Semantics for SizeOf {
    fn meaning(self, _: &Ir) -> impl Meaning {
        meaning(|| Int::new(64, 64))
    }

    fn may_fold(self, _: &Ir) -> bool {
        false
    }
}

#[family(format = "$input attr-dict `:` type($input) `to` type($result)")]
#[traits(Pure, CrossesIndex)]
struct Cast {
    input: Operand<Or<Integer, Index>>,
    result: Result<Or<Integer, Index>>,
}

/// Casts to or from `index`, truncating or filling with the sign bit.
#[op("index.casts", family = Cast)]
pub struct CastS;

/// Casts to or from `index`, truncating or filling with zeros.
#[op("index.castu", family = Cast)]
pub struct CastU;

portable_semantics! {
    CastS(op, ir) => resize_signed(ir, *op);
    CastU(op, ir) => resize_unsigned(ir, *op);
}
