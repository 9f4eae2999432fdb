//! Terminators that pass operands to the arguments of their successors.

use std::ops::Range;

use hashbrown::HashMap;

use crate::{Edge, FoldContext, Ir, Op, Use, Value, Values};

/// A terminator that passes some of its operands to the arguments of each successor.
pub trait Branch {
    /// The positions of the operands that go to the successor at `index`.
    fn successor_operands(&self, ir: &Ir, index: usize) -> Range<usize>;

    /// Replaces the operands that go to the successor at `index`.
    fn set_successor_operands(&self, ir: &mut Ir, index: usize, values: &[Value]);

    /// Replaces the operands of several successors, each given by its position. An op that may
    /// have thousands does well to make that one edit.
    fn set_operands_of_successors(&self, ir: &mut Ir, edits: &[(usize, &[Value])]) {
        edits.iter().for_each(|&(index, values)| self.set_successor_operands(ir, index, values));
    }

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
        self.branch(ir).set_successor_operands(ir, self.index, values);
    }

    /// [Sets the operands](Self::set_operands) of distinct edges, in time that is linear even if
    /// thousands belong to one op.
    #[track_caller]
    pub fn set_all_operands(ir: &mut Ir, edits: &[(Self, impl AsRef<[Value]>)]) {
        let mut by_op = HashMap::<Op, Vec<_>>::new();
        for (edge, values) in edits {
            if edge.op.successors(ir).len() <= 2 {
                edge.set_operands(ir, values.as_ref());
            } else {
                by_op.entry(edge.op).or_default().push((edge.index, values.as_ref()));
            }
        }
        for (edge, _) in edits {
            if let Some(own) = by_op.remove(&edge.op) {
                edge.branch(ir).set_operands_of_successors(ir, &own);
            }
        }
    }

    #[track_caller]
    fn branch(self, ir: &Ir) -> Box<dyn Branch> {
        let Some(branch) = self.op.interface(ir) else {
            panic!("'{}' does not say which operands go to its successors", self.op.name(ir))
        };
        branch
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
        let mut is_passed = vec![false; self.operands(ir).len()];
        if let Some(branch) = self.interface::<dyn Branch>(ir) {
            let indices = 0..self.successors(ir).len();
            indices.for_each(|index| is_passed[branch.successor_operands(ir, index)].fill(true));
        }
        self.operands(ir)
            .zip(is_passed)
            .filter_map(|(value, is_passed)| (!is_passed).then_some(value))
    }
}
