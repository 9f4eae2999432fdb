//! Checks that each value is defined before it is used.

use hashbrown::{HashMap, HashSet};

use super::Verdict;
use crate::storage::{Body, Definer, OpData, OpKey, RegionKey, ValueIndex};
use crate::{Block, Diagnostic, Dominance, Ir, Op, Value};

/// Follows the verifier through the regions of one isolated op.
#[derive(Default)]
pub(super) struct Uses {
    /// For each region further out, its op that the verifier is in. This makes a use of a value
    /// from any number of levels up take constant time.
    entered: HashMap<RegionKey, OpKey>,
    depth: usize,
    dominance: Dominance,
    /// Faults of other kinds come first, so these are only noted for now.
    faulty: HashSet<Op>,
}

impl Uses {
    /// The same place, for another thread.
    pub fn fork(&self) -> Self {
        Self { entered: self.entered.clone(), depth: self.depth, ..Self::default() }
    }

    pub fn are_all_valid(&self) -> bool {
        self.faulty.is_empty()
    }

    pub fn enter(&mut self, ir: &Ir, op: Op) {
        if self.depth > 0 {
            self.entered.extend(op.parent_region(ir).map(|region| (region.key(), op.key())));
        }
        self.depth += 1;
    }

    pub fn leave(&mut self, ir: &Ir, op: Op) {
        self.depth -= 1;
        if let Some(region) = op.parent_region(ir).filter(|_| self.depth > 0) {
            self.entered.remove(&region.key());
        }
    }

    #[inline(always)]
    pub fn check(&mut self, ir: &Ir, op: Op, data: &OpData, body: &Body) {
        if !self.are_plainly_valid(ir, data, body) && self.first_invalid(ir, op).is_some() {
            self.faulty.insert(op);
        }
    }

    /// Says yes for nearly all valid ops, and leaves the rest to [`Self::first_invalid`].
    #[inline(always)]
    fn are_plainly_valid(&self, ir: &Ir, user: &OpData, body: &Body) -> bool {
        for operand in &body.operands[user.operands] {
            let is_just_before = match body.values[operand.target].definer() {
                Definer::Op(key) => {
                    let op = &body.ops[key];
                    op.block == user.block && op.order < user.order
                }
                Definer::Argument(at) => user.block == Some(body.arguments[at].block()),
                Definer::Nothing => false,
            };
            if !is_just_before && self.reaches(ir, operand.target, user, body) != Some(true) {
                return false;
            }
        }
        true
    }

    #[inline(never)]
    fn reaches(&self, ir: &Ir, value: ValueIndex, user: &OpData, body: &Body) -> Option<bool> {
        let (home, definer) = match body.values[value].definer() {
            Definer::Op(key) => (body.ops[key].block?, Some(&body.ops[key])),
            Definer::Argument(at) => (body.arguments[at].block(), None),
            Definer::Nothing => return None,
        };
        let (region, is_entry) = (body.blocks[home].region, body.blocks[home].previous.is_none());
        let user = match body.blocks[user.block?].region == region {
            true => user,
            false => &body.ops[*self.entered.get(&region)?],
        };
        let (block, region) = (user.block?, body.region(region));
        Some(if block == home {
            definer.is_none_or(|definer| definer.order < user.order) || region.is_graph(ir)
        } else {
            let (home, block) = (body.block(home), body.block(block));
            is_entry || self.dominance.built_tree(region)?.dominates(home, block)
        })
    }

    /// The position of the first operand that `op` may not use.
    #[inline(never)]
    fn first_invalid(&mut self, ir: &Ir, op: Op) -> Option<usize> {
        let block = op.block(ir)?;
        op.operands(ir).position(|value| {
            // A dropped operand is reported as such, and code that never runs may use any value
            // in scope.
            value.is_live(ir)
                && !self.dominance.value_dominates(ir, value, op)
                && (self.dominance.is_reachable(ir, block) || !is_in_scope(ir, value, block))
        })
    }

    /// Reports the fault that MLIR does: it takes all ops of one level, and then what is in those,
    /// from last to first.
    pub fn finish(mut self, ir: &Ir, unit: Op) -> Verdict {
        if self.faulty.is_empty() {
            return Ok(());
        }
        let mut pending = vec![unit];
        while let Some(parent) = pending.pop() {
            for op in parent.regions(ir).flat_map(|region| region.ops(ir)) {
                if self.faulty.contains(&op)
                    && let Some(index) = self.first_invalid(ir, op)
                {
                    return Err(fault(ir, op, index));
                }
                if op.has_regions(ir) && op.inner_body(ir).is_none() {
                    pending.push(op);
                }
            }
        }
        unreachable!("a faulty op is inside the unit")
    }
}

fn is_in_scope(ir: &Ir, value: Value, block: Block) -> bool {
    value.region(ir).is_some_and(|region| region.is_ancestor_of(ir, block.region(ir)))
}

fn fault(ir: &Ir, op: Op, index: usize) -> Diagnostic {
    let value = op.operand(ir, index);
    let problem = match op.block(ir).is_some_and(|block| is_in_scope(ir, value, block)) {
        true => "where its definition does not dominate",
        false => "outside the region that defines it",
    };
    let error = op.error(ir, format_args!("uses its operand #{index} {problem}"));
    error.with_note(ir, value.location(ir), "the value is defined here")
}
