//! Bounds on integers, by asking each op's [`InferRange`].

use plica_ir::interfaces::{InferRange, RangeContext};
use plica_ir::number::{Int, IntRange};
use plica_ir::{Attribute, Ir, Op, Type, Value};

use crate::dataflow::{Forward, Lattice};

const INDEX_WIDTHS: [u32; 2] = [64, 32];

/// The [`Forward`] analysis that bounds each `index`, and each integer of up to 64 bits.
#[derive(Clone, Copy, Debug, Default)]
pub struct IntRanges;

/// The range of one integer, on each kind of target. They differ only where an `index` is involved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Ranges([IntRange; 2]);

impl Ranges {
    /// The range where an `index` has 64 bits.
    pub fn on_64_bits(self) -> IntRange {
        self.0[0]
    }

    /// The range where an `index` has 32 bits.
    pub fn on_32_bits(self) -> IntRange {
        self.0[1]
    }

    /// The signed reading of the one constant that is right on both kinds of target.
    pub fn as_constant(self) -> Option<i64> {
        let (value, narrow) = (self.on_64_bits().as_constant()?, self.on_32_bits());
        (narrow.as_constant().is_some() && narrow.contains(value)).then_some(value)
    }
}

impl Lattice for Ranges {
    fn join(&self, other: &Self) -> Self {
        Self([0, 1].map(|target| self.0[target].union(other.0[target])))
    }

    fn widen(&self, other: &Self) -> Self {
        Self([0, 1].map(|target| self.0[target].widen(other.0[target])))
    }
}

/// Asks `question` once for each kind of target.
fn on_each_target<T>(
    ir: &Ir,
    fact: impl Fn(Value) -> Option<Ranges>,
    question: impl Fn(&RangeContext) -> T,
) -> [T; 2] {
    [0, 1].map(|target| {
        let range = |value| Some(fact(value)?.0[target]);
        question(&RangeContext::new(ir, INDEX_WIDTHS[target], &range))
    })
}

impl IntRanges {
    /// The operand that the only result of `op` equals, given the `fact` about each operand.
    pub fn equal_operand(ir: &Ir, op: Op, fact: impl Fn(Value) -> Option<Ranges>) -> Option<Value> {
        let op = op.interface::<dyn InferRange>(ir)?;
        let [wide, narrow] = on_each_target(ir, fact, |cx| op.equal_operand(cx));
        wide.filter(|_| wide == narrow)
    }
}

impl Forward for IntRanges {
    type Fact = Option<Ranges>;

    fn unknown(&self, ir: &Ir, value: Value) -> Self::Fact {
        let [wide, narrow] = INDEX_WIDTHS.map(|width| IntRange::width_of(value.ty(ir), width));
        Some(Ranges([wide?, narrow?].map(IntRange::full)))
    }

    fn transfer(&self, ir: &Ir, op: Op, operands: &[Self::Fact], value: Value) -> Self::Fact {
        let Ranges(full) = self.unknown(ir, value)?;
        if let Some(number) = value.constant::<Int>(ir).and_then(|number| number.to_i64()) {
            return Some(Ranges(full.map(|full| IntRange::constant(full.width(), number))));
        }
        let Some(infer) = op.interface::<dyn InferRange>(ir) else { return Some(Ranges(full)) };
        let fact = |value| operands[op.operands(ir).position(|operand| operand == value)?];
        let ranges = on_each_target(ir, fact, |cx| infer.range(cx, value));
        Some(Ranges([0, 1].map(|target| {
            let (full, range) = (full[target], ranges[target].unwrap_or(full[target]));
            assert!(
                range.width() == full.width(),
                "'{}' gave a range of another width",
                op.name(ir)
            );
            range
        })))
    }

    fn supplied(&self, ir: &Ir, op: Op, operands: &[Self::Fact], argument: Value) -> Self::Fact {
        self.transfer(ir, op, operands, argument)
    }

    fn constant(&self, ir: &Ir, fact: &Self::Fact, ty: Type) -> Option<Attribute> {
        Some(ir.int(ty, (*fact)?.as_constant()?))
    }
}
