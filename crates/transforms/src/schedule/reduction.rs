//! The reductions that steps may reorder.

use plica_analysis::dependence::{ForLoop, reduction_kind};
use plica_dialect::arith::{AtomicRMWKind, Overflow};
use plica_ir::{AttrValue, Builder, Ir, Mapping, Op, Value};

use super::{Schedule, Step};

/// A carried value that each round combines with a term, and does not otherwise look at.
pub struct Carried {
    pub kind: AtomicRMWKind,
    pub combine: Op,
    /// The position of the term among the operands of `combine`.
    pub term: usize,
}

impl Schedule<'_> {
    /// The reduction that each carried value of `looped` is.
    pub(super) fn carried_reductions(&self, looped: ForLoop) -> Step<Vec<Carried>> {
        let ir = &*self.ir;
        let reduction = |(old, new): (Value, Value)| {
            let combine =
                new.defining_op(ir).filter(|_| old.has_one_use(ir) && new.has_one_use(ir))?;
            let kind = reduction_kind(ir, combine)?;
            let term = 1 - combine.operands(ir).position(|it| it == old)?;
            self.liberties.may_regroup(ir, combine).then_some(Carried { kind, combine, term })
        };
        let all = looped.carried(ir).zip(looped.terminator(ir).operands(ir)).map(reduction);
        let reason =
            "the loop carries a value that is no reduction, or a float one without 'reassoc'";
        all.collect::<Option<_>>().ok_or_else(|| self.refusal(looped.op(), reason))
    }

    /// Readies the combining ops of reductions for another order.
    pub(super) fn regroup(&mut self, combines: impl IntoIterator<Item = Op>) {
        combines.into_iter().for_each(|op| allow_wrapping(self.ir, op));
    }
}

/// A partial result may wrap around although none did in the old order.
fn allow_wrapping(ir: &mut Ir, combine: Op) {
    if combine.attr_as::<Overflow>(ir, "overflowFlags").is_some() {
        combine.set_attr(ir, "overflowFlags", Overflow::default().to_attr(ir));
    }
}

/// Applies the operator of `combine` to two other values.
pub fn combine_like(b: &mut Builder, combine: Op, lhs: Value, rhs: Value) -> Value {
    let copy = b.clone_op(combine, &mut Mapping::new());
    copy.set_operands(b, [lhs, rhs]);
    copy.set_discardable_attrs(b, &[]);
    allow_wrapping(b, copy);
    copy.result(b, 0)
}
