//! Terminators that pass operands to the arguments of their successors.

use std::ops::Range;

use crate::{Edge, FoldContext, Ir, Op, Use, Value, Values};

/// A terminator that passes some of its operands to the arguments of each successor.
pub trait Branch {
    /// The positions of the operands that go to the successor at `index`.
    fn successor_operands(&self, ir: &Ir, index: usize) -> Range<usize>;

    /// Replaces the operands that go to the successor at `index`.
    fn set_successor_operands(&self, ir: &mut Ir, index: usize, values: &[Value]);

    /// The position of the successor that is taken, if the constant operands decide it.
    fn taken_successor(&self, _cx: &FoldContext) -> Option<usize> {
        None
    }
}

impl Edge {
    /// The values that go along this edge, if its op is a [`Branch`].
    pub fn operands(self, ir: &Ir) -> Option<Values<'_>> {
        let range = self.op.interface::<dyn Branch>(ir)?.successor_operands(ir, self.index);
        Some(self.op.operands(ir).slice(range))
    }

    /// Replaces the values that go along this edge.
    ///
    /// # Panics
    /// If its op is not a [`Branch`].
    #[track_caller]
    pub fn set_operands(self, ir: &mut Ir, values: &[Value]) {
        match self.op.interface::<dyn Branch>(ir) {
            Some(branch) => branch.set_successor_operands(ir, self.index, values),
            None => {
                panic!("'{}' does not say which operands go to its successors", self.op.name(ir))
            }
        }
    }
}

impl Use {
    /// The edge that this operand goes along, and the position of the argument that receives it.
    pub fn edge(self, ir: &Ir) -> Option<(Edge, usize)> {
        let count = self.op.successors(ir).len();
        let branch = (count > 0).then(|| self.op.interface::<dyn Branch>(ir))??;
        (0..count).find_map(|index| {
            let range = branch.successor_operands(ir, index);
            range
                .contains(&self.index)
                .then(|| (Edge { op: self.op, index }, self.index - range.start))
        })
    }

    /// The argument of a successor that receives this operand.
    pub fn successor_argument(self, ir: &Ir) -> Option<Value> {
        let (edge, position) = self.edge(ir)?;
        edge.op.successor(ir, edge.index).arguments(ir).get(position)
    }
}

impl Op {
    /// The operands that go to no successor.
    pub fn non_successor_operands(self, ir: &Ir) -> impl Iterator<Item = Value> {
        let operands = self.operands(ir).enumerate();
        operands
            .filter(move |&(index, _)| Use { op: self, index }.edge(ir).is_none())
            .map(|(_, value)| value)
    }
}
