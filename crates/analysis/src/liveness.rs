//! Where values are still to be used.

use hashbrown::{HashMap, HashSet};
use plica_ir::interfaces::{Point, RegionBranch};
use plica_ir::{Block, Ir, Op, Value};
use plica_rewrite::pass::{Analysis, PassContext};

/// The values that are live where each block starts and ends.
///
/// A use in a nested region counts as a use by the op that holds the region. The cost is
/// proportional to the size of the answer.
#[derive(Debug, Default)]
pub struct Liveness {
    starts: Sets,
    ends: Sets,
}

#[derive(Debug, Default)]
struct Sets {
    lists: HashMap<Block, Vec<Value>>,
    members: HashSet<(Block, Value)>,
}

impl Sets {
    fn insert(&mut self, block: Block, value: Value) -> bool {
        let is_new = self.members.insert((block, value));
        if is_new {
            self.lists.entry(block).or_default().push(value);
        }
        is_new
    }

    fn of(&self, block: Block) -> &[Value] {
        self.lists.get(&block).map_or(&[], Vec::as_slice)
    }
}

impl Liveness {
    /// The liveness in every block inside `root`.
    pub fn new(ir: &Ir, root: Op) -> Self {
        let (mut live, mut pending) = (Self::default(), Vec::new());
        for user in root.walk(ir).skip(1) {
            for value in user.operands(ir) {
                // The value is live on every way back from its use to its definition.
                pending.extend(user.block(ir));
                while let Some(block) = pending.pop() {
                    if value.block(ir) == Some(block) || !live.starts.insert(block, value) {
                        continue;
                    }
                    for before in block.predecessors(ir) {
                        live.ends.insert(before, value);
                        pending.push(before);
                    }
                    if block.is_entry(ir) && block.parent(ir) != root {
                        pending.extend(block.parent(ir).block(ir));
                    }
                }
            }
        }
        live
    }

    /// The values from elsewhere that `block`, or a block after it in its region, uses.
    pub fn live_in(&self, block: Block) -> &[Value] {
        self.starts.of(block)
    }

    /// The values that are [live in](Self::live_in) a successor of `block`.
    pub fn live_out(&self, block: Block) -> &[Value] {
        self.ends.of(block)
    }

    /// Whether nothing can use `value` once `op` has run.
    pub fn is_dead_after(&self, ir: &Ir, value: Value, mut op: Op) -> bool {
        while let Some(block) = op.block(ir) {
            let is_later =
                |user| block.ancestor_of(ir, user).is_some_and(|at| op.is_before(ir, at));
            let is_used = match block.region(ir).is_graph(ir) {
                true => value.users(ir).any(|user| block.ancestor_of(ir, user).is_some()),
                false => value.users(ir).any(is_later),
            };
            if is_used || self.ends.members.contains(&(block, value)) {
                return false;
            }
            if value.region(ir) == Some(block.region(ir)) {
                break;
            }
            // The op around may go on to run its regions again.
            op = block.parent(ir);
            let is_last = op.interface::<dyn RegionBranch>(ir).is_some_and(|branch| {
                let next = branch.next_points(ir, Point::Inside(block.region(ir)));
                next.iter().all(|&point| point == Point::Outside)
            });
            if !is_last && value.users(ir).any(|user| op.is_proper_ancestor_of(ir, user)) {
                return false;
            }
        }
        true
    }
}

impl Analysis for Liveness {
    fn compute(op: Op, cx: &mut PassContext) -> Self {
        Self::new(cx, op)
    }
}
