//! One view of `affine.for` and `scf.for`.

use plica_dialect::{affine, scf};
use plica_ir::interfaces::Loop;
use plica_ir::{Block, Ir, Op, Value, Values};

/// A sequential loop whose signed counter rises by a fixed step.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ForLoop {
    /// An `affine.for`.
    Affine(affine::For),
    /// An `scf.for` that compares its bounds as signed numbers.
    Scf(scf::For),
}

impl ForLoop {
    /// `op`, if it is such a loop.
    pub fn of(ir: &Ir, op: Op) -> Option<Self> {
        let signed = || op.cast::<scf::For>(ir).filter(|it| !it.is_unsigned(ir));
        op.cast(ir).map(Self::Affine).or_else(|| signed().map(Self::Scf))
    }

    /// The op.
    pub fn op(self) -> Op {
        match self {
            Self::Affine(op) => *op,
            Self::Scf(op) => *op,
        }
    }

    /// Whether it is an `affine.for`.
    pub fn is_affine(self) -> bool {
        matches!(self, Self::Affine(_))
    }

    /// The block of the body.
    pub fn body(self, ir: &Ir) -> Block {
        match self {
            Self::Affine(op) => op.body_block(ir),
            Self::Scf(op) => op.body_block(ir),
        }
    }

    /// The counter.
    pub fn counter(self, ir: &Ir) -> Value {
        self.body(ir).argument(ir, 0)
    }

    /// What the carried values start as.
    pub fn inits(self, ir: &Ir) -> Values<'_> {
        match self {
            Self::Affine(op) => op.inits(ir),
            Self::Scf(op) => op.inits(ir),
        }
    }

    /// The carried values, as the body sees them.
    pub fn carried(self, ir: &Ir) -> Values<'_> {
        match self {
            Self::Affine(op) => op.carried(ir),
            Self::Scf(op) => op.carried(ir),
        }
    }

    /// The op that ends the body and yields the carried values.
    pub fn terminator(self, ir: &Ir) -> Op {
        self.body(ir).last_op(ir).expect("the body of a valid loop has a terminator")
    }

    /// The ops of the body, without its terminator.
    pub fn statements(self, ir: &Ir) -> Vec<Op> {
        let mut ops: Vec<Op> = self.body(ir).ops(ir).collect();
        ops.pop();
        ops
    }

    /// How many times the body runs, if that is a constant.
    pub fn trip_count(self, ir: &Ir) -> Option<u64> {
        match self {
            Self::Affine(op) => op.trip_count(ir),
            Self::Scf(op) => op.trip_count(ir),
        }
    }
}
