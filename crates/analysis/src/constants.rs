//! Constant propagation, by asking each op's fold hook.

use plica_ir::{
    Attribute, ConstantLike, FoldContext, Folded, Ir, Op, OpName, Replacement, Type, Value,
};
use smallvec::SmallVec;

use crate::dataflow::{Forward, Lattice};

/// The [`Forward`] analysis that finds constant values, and with them the blocks that never run.
#[derive(Clone, Copy, Debug, Default)]
pub struct Constants;

/// What [`Constants`] knows about a value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Constant {
    /// It is always the same.
    Known {
        /// What it is.
        value: Attribute,
        /// The kind of op that computed it, whose dialect is likely to have an op for it.
        origin: OpName,
    },
    /// It may differ from one time to the next.
    Varying,
}

impl Constant {
    /// What the value always is.
    pub fn value(self) -> Option<Attribute> {
        match self {
            Self::Known { value, .. } => Some(value),
            Self::Varying => None,
        }
    }
}

impl Lattice for Constant {
    fn join(&self, other: &Self) -> Self {
        if self.value() == other.value() { *self } else { Self::Varying }
    }
}

impl Forward for Constants {
    type Fact = Constant;

    fn unknown(&self, _: &Ir, _: Value) -> Constant {
        Constant::Varying
    }

    fn transfer(&self, ir: &Ir, op: Op, operands: &[Constant], result: Value) -> Constant {
        let known = |value: Option<Attribute>| {
            value.map_or(Constant::Varying, |value| Constant::Known { value, origin: op.kind(ir) })
        };
        if op.has_trait::<ConstantLike>(ir) {
            return known(result.constant_attr(ir));
        }
        let constants: SmallVec<[_; 8]> = operands.iter().map(|fact| fact.value()).collect();
        // A faulty hook is for the rewriter to report.
        let Ok(Some(Folded::Replace(replacements))) =
            FoldContext::assuming(ir, op, &constants).fold()
        else {
            return Constant::Varying;
        };
        match op.results(ir).position(|it| it == result).map(|index| replacements[index]) {
            Some(Replacement::Constant(value)) => known(Some(value)),
            Some(Replacement::Value(same)) => match op.operands(ir).position(|it| it == same) {
                Some(index) => operands[index],
                None => known(same.constant_attr(ir)),
            },
            None => Constant::Varying,
        }
    }

    fn constant(&self, _: &Ir, fact: &Constant, _: Type) -> Option<Attribute> {
        fact.value()
    }
}
