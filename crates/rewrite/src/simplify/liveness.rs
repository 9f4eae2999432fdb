//! Erasing the ops and block arguments that nothing needs, even if they use each other.

use plica_ir::interfaces::{Branch, Removability};
use plica_ir::{Block, Definition, Ir, Op, SideTable, Value};
use smallvec::SmallVec;

use super::{Keep, Regions, has_branches, has_known_edges, retain_passed};

/// Whether anything can be dead although every op is used. That takes an unused block argument or
/// a cycle, and a cycle takes a graph region or an edge that leads backwards.
pub(super) fn may_find_more(ir: &Ir, all: &Regions) -> bool {
    let mut passed = SideTable::default();
    all.iter().filter(|region| region.is_live(ir)).any(|region| {
        if !has_branches(ir, region) {
            let is_candidate = |op: Op| op.is_used(ir) && op.is_removable(ir);
            return region.is_graph(ir) && region.ops(ir).any(is_candidate);
        }
        region.blocks(ir).skip(1).any(|block| {
            passed.insert(block, ());
            block.arguments(ir).any(|argument| !argument.is_used(ir))
                || block.successors(ir).any(|successor| passed.contains(successor))
        })
    })
}

#[derive(Default)]
struct Liveness {
    ops: SideTable<Op, ()>,
    values: SideTable<Value, ()>,
    /// Whether each block's arguments can be taken away.
    is_editable: SideTable<Block, bool>,
    pending: Vec<Value>,
}

impl Liveness {
    fn need_value(&mut self, value: Value) {
        if self.values.insert(value, ()).is_none() {
            self.pending.push(value);
        }
    }

    /// An operand that an op only passes on is needed when the argument that gets it is.
    fn need_op(&mut self, ir: &Ir, op: Op) {
        if self.ops.insert(op, ()).is_some() {
            return;
        }
        let branches = op.successors(ir).len() > 0;
        let Some(branch) = branches.then(|| op.interface::<dyn Branch>(ir)).flatten() else {
            return op.operands(ir).for_each(|operand| self.need_value(operand));
        };
        let mut is_passed = SmallVec::<[bool; 16]>::from_elem(false, op.operands(ir).len());
        for (index, successor) in op.successors(ir).enumerate() {
            if self.is_editable(successor) {
                is_passed[branch.successor_operands(ir, index)].fill(true);
            }
        }
        let own = op.operands(ir).zip(is_passed).filter(|(_, is_passed)| !is_passed);
        own.for_each(|(operand, _)| self.need_value(operand));
    }

    fn is_editable(&self, block: Block) -> bool {
        self.is_editable.get(block) == Some(&true)
    }

    fn propagate(&mut self, ir: &Ir) {
        while let Some(value) = self.pending.pop() {
            match value.definition(ir) {
                Definition::Result(op, _) => self.need_op(ir, op),
                Definition::Argument(block, index) if self.is_editable(block) => {
                    let passed = block.edges(ir).filter_map(|edge| edge.operands(ir)?.get(index));
                    passed.for_each(|operand| self.need_value(operand));
                }
                Definition::Argument(..) => {}
            }
        }
    }
}

pub(super) fn erase_dead(ir: &mut Ir, all: &Regions) {
    let regions = all.iter().filter(|region| region.is_live(ir));
    let blocks: Vec<_> = regions.flat_map(|region| region.blocks(ir)).collect();
    let mut live = Liveness::default();
    for &block in blocks.iter().filter(|block| !block.arguments(ir).is_empty()) {
        live.is_editable.insert(block, !block.is_entry(ir) && has_known_edges(ir, block));
    }
    let ops = || blocks.iter().flat_map(|block| block.ops(ir));
    let mut removability = Removability::default();
    ops().filter(|&op| !removability.is_removable(ir, op)).for_each(|op| live.need_op(ir, op));
    live.propagate(ir);
    let dead: Vec<_> = ops().filter(|&op| !live.ops.contains(op)).collect();

    let mut shrinking = Vec::new();
    for &block in blocks.iter().filter(|&&block| live.is_editable(block)) {
        let keep: Keep =
            block.arguments(ir).map(|argument| live.values.contains(argument)).collect();
        if keep.contains(&false) {
            shrinking.push((block, keep));
        }
    }
    retain_passed(ir, &shrinking);
    // Dead ops may use each other in any order, so all let go before any is erased.
    dead.iter().for_each(|op| op.set_operands(ir, []));
    for op in dead.into_iter().rev() {
        if op.is_live(ir) {
            op.erase(ir);
        }
    }
    for (block, keep) in shrinking {
        if block.is_live(ir) {
            block.retain_arguments(ir, |index| keep[index]);
        }
    }
}
