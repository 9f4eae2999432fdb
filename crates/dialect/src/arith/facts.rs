//! What follows from the outcome of a test.

use plica_ir::affine::AffineExpr;
use plica_ir::interfaces::{Fact, Facts};
use plica_ir::{Ir, Op};

use super::{AndI, CmpI, CmpIPredicate, OrI, XOrI, int_value};

fn both_are(ir: &Ir, op: Op, truth: bool) -> Vec<Fact> {
    op.operands(ir).map(|side| Fact::Is(side, truth)).collect()
}

impl Facts for AndI {
    fn given(&self, ir: &Ir, truth: bool) -> Vec<Fact> {
        if truth { both_are(ir, **self, true) } else { Vec::new() }
    }
}

impl Facts for OrI {
    fn given(&self, ir: &Ir, truth: bool) -> Vec<Fact> {
        if truth { Vec::new() } else { both_are(ir, **self, false) }
    }
}

impl Facts for XOrI {
    fn given(&self, ir: &Ir, truth: bool) -> Vec<Fact> {
        let flips = self.rhs(ir).constant::<bool>(ir);
        flips.map(|flips| Fact::Is(self.lhs(ir), truth != flips)).into_iter().collect()
    }
}

impl Facts for CmpI {
    fn given(&self, ir: &Ir, truth: bool) -> Vec<Fact> {
        use CmpIPredicate::*;
        let predicate = if truth { self.predicate(ir) } else { self.predicate(ir).inverted() };
        let (lhs, rhs) = (self.lhs(ir), self.rhs(ir));
        let (low, high) =
            if matches!(predicate, Sgt | Sge | Ugt | Uge) { (rhs, lhs) } else { (lhs, rhs) };
        let order = Fact::ordered(low, matches!(predicate, Slt | Sgt | Ult | Ugt).into(), high);
        match predicate {
            Eq => vec![Fact::zero(AffineExpr::dim(0) - AffineExpr::dim(1), &[lhs, rhs])],
            Slt | Sle | Sgt | Sge => vec![order],
            // Below a number without its sign bit, both readings agree.
            Ult | Ule | Ugt | Uge if int_value(ir, high).is_some_and(|high| high >= 0) => {
                vec![Fact::nonnegative(AffineExpr::dim(0), &[low]), order]
            }
            _ => Vec::new(),
        }
    }
}
