//! Integers as affine functions of other integers.

use plica_dialect::affine::{self, AppliedMap};
use plica_dialect::arith::{self, Overflow, int_value};
use plica_ir::affine::{AffineExpr, AffineMap};
use plica_ir::{Ir, Op, Type, Value};

/// How an op computes an integer from its operands, all read as signed.
#[derive(Clone, Debug)]
pub struct Formula {
    /// How the results of the map give the integer.
    pub kind: FormulaKind,
    /// The map and its operands.
    pub applied: AppliedMap,
}

/// How the results of a [`Formula`]'s map give its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FormulaKind {
    /// It is the one result.
    Exact,
    /// It is the one result, provided that this fits in an `index`.
    Wrapping,
    /// It is the one result, provided that the first operand is not negative.
    OfNonnegative,
    /// It is the least result.
    Min,
    /// It is the greatest result.
    Max,
}

impl Formula {
    /// The formula of `value`, if a stock op computes it in a way that a map can express.
    pub fn of(ir: &Ir, value: Value) -> Option<Self> {
        let op = value.defining_op(ir).filter(|_| is_integer(value.ty(ir)))?;
        if let Some(number) = int_value(ir, value) {
            Some(Self { kind: FormulaKind::Exact, applied: number.into() })
        } else if let Some(apply) = op.cast::<affine::Apply>(ir) {
            Some(Self { kind: FormulaKind::Exact, applied: apply.applied_map(ir) })
        } else if let Some(min) = op.cast::<affine::Min>(ir) {
            Some(Self { kind: FormulaKind::Min, applied: min.applied_map(ir) })
        } else if let Some(max) = op.cast::<affine::Max>(ir) {
            Some(Self { kind: FormulaKind::Max, applied: max.applied_map(ir) })
        } else {
            Self::of_arithmetic(ir, op, value.ty(ir))
        }
    }

    fn of_arithmetic(ir: &Ir, op: Op, ty: Type) -> Option<Self> {
        use FormulaKind::*;
        let (x, y) = (AffineExpr::symbol(0), AffineExpr::symbol(1));
        let formula = |kind, results: &[AffineExpr]| {
            let map = AffineMap::new(0, op.operands(ir).len() as u32, results.iter().cloned());
            Some(Self { kind, applied: AppliedMap::new(&map, op.operands(ir)) })
        };
        let wrapping = |result| {
            let flags = op.attr_as::<Overflow>(ir, "overflowFlags");
            match flags.is_some_and(|flags| flags.contains(Overflow::NSW)) {
                true => formula(Exact, &[result]),
                false => formula(ty.is_index().then_some(Wrapping)?, &[result]),
            }
        };
        let divisor = || int_value(ir, op.operand(ir, 1)).filter(|it| (1..1 << 31).contains(it));
        if op.is::<arith::AddI>(ir) {
            wrapping(x + y)
        } else if op.is::<arith::SubI>(ir) {
            wrapping(x - y)
        } else if op.is::<arith::MulI>(ir) {
            wrapping(x * y)
        } else if op.is::<arith::MinSI>(ir) {
            formula(Min, &[x, y])
        } else if op.is::<arith::MaxSI>(ir) {
            formula(Max, &[x, y])
        } else if op.is::<arith::FloorDivSI>(ir) {
            formula(Exact, &[x.floor_div(divisor()?)])
        } else if op.is::<arith::CeilDivSI>(ir) {
            formula(Exact, &[x.ceil_div(divisor()?)])
        } else if op.is::<arith::DivSI>(ir) || op.is::<arith::DivUI>(ir) {
            formula(OfNonnegative, &[x.floor_div(divisor()?)])
        } else if op.is::<arith::RemSI>(ir) || op.is::<arith::RemUI>(ir) {
            formula(OfNonnegative, &[x.modulo(divisor()?)])
        } else if op.is::<arith::ExtSI>(ir) {
            formula(Exact, &[x])
        } else if op.is::<arith::IndexCast>(ir) {
            // An index has 32 or 64 bits.
            match (op.operand(ir, 0).ty(ir).int_width(), ty.int_width()) {
                (Some(..=32), _) | (_, Some(64..)) => formula(Exact, &[x]),
                (Some(..=64), _) => formula(Wrapping, &[x]),
                _ => None,
            }
        } else {
            None
        }
    }
}

fn is_integer(ty: Type) -> bool {
    ty.is_index() || ty.is_signless_int()
}
