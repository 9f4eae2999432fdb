//! Making room for an op's blocks among those around it.

use plica_dialect::cf::Br;
use plica_dialect::scf::Yield;
use plica_ir::{Block, Builder, GraphRegions, Op, Region, SingleBlock};
use plica_rewrite::conversion::Declined;

/// A block that was split at a structured op. The op's blocks go between the two halves.
pub struct Gap {
    /// What came before the op. It has no terminator yet.
    pub before: Block,
    /// The op, until it is erased, and what follows it.
    pub after: Block,
}

impl Gap {
    pub fn open(b: &mut Builder, op: Op) -> Result<Self, Declined> {
        let before = op.block(b).ok_or("it is in no block")?;
        let parent = before.parent(b);
        if parent.has_trait::<SingleBlock>(b) || parent.has_trait::<GraphRegions>(b) {
            return Err(format!("'{}' around it can hold only one block", parent.name(b)).into());
        }
        Ok(Self { before, after: before.split_before(b, op) })
    }

    /// Adds a block for the paths through `op` to meet in, whose arguments replace its results.
    /// Without results, they meet in the block after the gap.
    pub fn join(&mut self, b: &mut Builder, op: Op) {
        if !op.results(b).is_empty() {
            let join = self.after.region(b).insert_block(b, Some(self.after), []);
            Br::create(&mut b.at_end(join), [], self.after);
            self.after = join;
            self.receive_results(b, op);
        }
    }

    /// Replaces the results of `op` by new arguments of the block after the gap.
    pub fn receive_results(&self, b: &mut Builder, op: Op) {
        for result in op.results(b).to_vec() {
            let (ty, location) = (result.ty(b), b.location());
            let argument = self.after.add_argument(b, ty, location);
            result.replace_uses(b, argument);
        }
    }

    /// Moves the blocks of `region` to the end of the gap, and returns where control enters them.
    pub fn fill(&self, b: &mut Builder, region: Region) -> Block {
        let outer = self.after.region(b);
        region.move_blocks_to(b, outer, Some(self.after)).unwrap_or(self.after)
    }

    /// Like [`fill`](Self::fill), and each `scf.yield` becomes a branch out of the gap.
    pub fn fill_with_path(&self, b: &mut Builder, region: Region) -> Block {
        let mut next = region.entry(b);
        while let Some(block) = next {
            next = block.next(b);
            if let Some(exit) = block.last_op(b).and_then(|last| last.cast::<Yield>(b)) {
                let branch = Br::state(b, exit.values(b), self.after);
                b.at_end(block).replace_with(exit, branch);
            }
        }
        self.fill(b, region)
    }
}
