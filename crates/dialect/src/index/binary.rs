//! Arithmetic on indices.
//!
//! Dividing by zero is undefined, and so is a signed quotient that does not fit. A shift by the
//! width or more gives poison.

use plica_ir::constraint::Index;
use plica_ir::number::Int;
use plica_ir::semantics::Answer;
use plica_ir::{Attribute, FoldContext, Folded, OpState, Type};
use plica_ir::{Builder, Commutative, NoEffects, Op, Replacement, Speculatable, family, op};

use super::portable_semantics;
use crate::arith::divide;
use crate::arith::matching::{identities, is, operands};

#[family(format = "$lhs `,` $rhs attr-dict")]
#[traits(NoEffects)]
struct Binary {
    lhs: Operand<Index>,
    rhs: Operand<Index>,
    result: Result<Index>,
}

#[family(family = Binary)]
#[traits(Speculatable)]
struct Total;

#[family(family = Total)]
#[traits(Commutative)]
#[patterns(merge_constants)]
struct Associative;

/// The sum, wrapped.
#[op("index.add", family = Associative)]
pub struct Add;

/// The difference, wrapped.
#[op("index.sub", family = Total)]
pub struct Sub;

/// The product, wrapped.
#[op("index.mul", family = Associative)]
pub struct Mul;

/// The signed quotient, rounded toward zero.
#[op("index.divs", family = Binary)]
pub struct DivS;

/// The unsigned quotient, rounded down.
#[op("index.divu", family = Binary)]
pub struct DivU;

/// The signed quotient, rounded up.
#[op("index.ceildivs", family = Binary)]
pub struct CeilDivS;

/// The unsigned quotient, rounded up.
#[op("index.ceildivu", family = Binary)]
pub struct CeilDivU;

/// The signed quotient, rounded down.
#[op("index.floordivs", family = Binary)]
pub struct FloorDivS;

/// The signed remainder, which has the sign of the dividend.
#[op("index.rems", family = Binary)]
pub struct RemS;

/// The unsigned remainder.
#[op("index.remu", family = Binary)]
pub struct RemU;

/// The greater operand, read as signed.
#[op("index.maxs", family = Associative)]
pub struct MaxS;

/// The greater operand, read as unsigned.
#[op("index.maxu", family = Associative)]
pub struct MaxU;

/// The lesser operand, read as signed.
#[op("index.mins", family = Associative)]
pub struct MinS;

/// The lesser operand, read as unsigned.
#[op("index.minu", family = Associative)]
pub struct MinU;

/// Shifts left, filling with zeros.
#[op("index.shl", family = Total)]
pub struct Shl;

/// Shifts right, filling with the sign bit.
#[op("index.shrs", family = Total)]
pub struct ShrS;

/// Shifts right, filling with zeros.
#[op("index.shru", family = Total)]
pub struct ShrU;

/// The bits that are set in both operands.
#[op("index.and", family = Associative)]
pub struct And;

/// The bits that are set in either operand.
#[op("index.or", family = Associative)]
pub struct Or;

/// The bits in which the operands differ.
#[op("index.xor", family = Associative)]
pub struct XOr;

portable_semantics! {
    Add => |a: Int, b: Int| a + b;
    Sub => |a: Int, b: Int| a - b;
    Mul => |a: Int, b: Int| a * b;
    DivS => divide(Int::checked_div_signed);
    DivU => divide(Int::checked_div_unsigned);
    CeilDivS => divide(Int::checked_ceil_div_signed);
    CeilDivU => divide(Int::checked_ceil_div_unsigned);
    FloorDivS => divide(Int::checked_floor_div_signed);
    RemS => divide(Int::checked_rem_signed);
    RemU => divide(Int::checked_rem_unsigned);
    MaxS => |a: Int, b: Int| a.max_signed(&b);
    MaxU => |a: Int, b: Int| a.max_unsigned(&b);
    MinS => |a: Int, b: Int| a.min_signed(&b);
    MinU => |a: Int, b: Int| a.min_unsigned(&b);
    Shl => |a: Int, b: Int| Answer::or_poison(a.checked_shl(&b));
    ShrS => |a: Int, b: Int| Answer::or_poison(a.checked_shr_signed(&b));
    ShrU => |a: Int, b: Int| Answer::or_poison(a.checked_shr_unsigned(&b));
    And => |a: Int, b: Int| a & b;
    Or => |a: Int, b: Int| a | b;
    XOr => |a: Int, b: Int| a ^ b;
}

identities! {
    Add(x, y) in cx { (is(cx, y, Int::is_zero)) => x; }
    Sub(x, y) in cx { (is(cx, y, Int::is_zero)) => x; }
    Mul(x, y) in cx {
        (is(cx, y, Int::is_one)) => x;
        (is(cx, y, Int::is_zero)) => y;
    }
}

/// `(x op c0) op c1` is `x op (c0 op c1)`, where the constants fold.
fn merge_constants(op: Op, b: &mut Builder) -> Option<()> {
    let [lhs, rhs] = operands(b, op);
    let c1: Attribute = rhs.constant(b)?;
    let [x, c0] = operands(b, lhs.defining_op(b).filter(|inner| inner.kind(b) == op.kind(b))?);
    let constants = [Some(c0.constant(b).filter(|_| x != lhs)?), Some(c1)];
    let Folded::Replace(results) = FoldContext::assuming(b, op, &constants).fold().ok()?? else {
        return None;
    };
    let [Replacement::Constant(merged)] = results[..] else { return None };
    let constant = op.materialize(b, 0, merged).ok()?;
    let merged = b.create(constant).result(b, 0);
    let state = OpState::new(b, op.kind(b)).with_operands([x, merged]).with_results([Type::INDEX]);
    b.replace_with(op, state);
    Some(())
}
