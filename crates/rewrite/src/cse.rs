//! Common subexpression elimination.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use plica_ir::interfaces::{EffectKind, EffectSearch, Removability};
use plica_ir::{
    Block, Dominance, Equivalence, Ir, Location, NoEffects, Op, RecursiveEffects, Region,
    Terminator, stack,
};
use smallvec::SmallVec;

/// Replaces each op in the regions of `op` that repeats an earlier one by that one, and erases the
/// ops that are dead. It returns how many ops it erased.
///
/// An op without effects is repeated by a like op that it dominates. One that only reads memory is
/// repeated by a like op later in its block, if nothing between them may write.
pub fn cse(ir: &mut Ir, op: Op) -> usize {
    let mut pass = Eliminator::default();
    pass.enter_regions(ir, op, Era::default());
    pass.run(ir);
    let erased = pass.redundant.len();
    for op in pass.redundant {
        op.erase(ir);
    }
    pass.isolated.retain(|op| op.is_live(ir));
    let inside = |ir: &mut Ir, op| stack::ensure(|| cse(ir, op));
    match pass.isolated[..] {
        [] => erased,
        [only] => erased + inside(ir, only),
        _ => erased + ir.for_each_isolated(&pass.isolated, inside).into_iter().sum::<usize>(),
    }
}

/// Like ops give the same results only within one era. For ops without effects, a new one begins
/// in each op that might be isolated. For reads, one begins in each block and at each write.
type Era = u32;

#[derive(Clone, Copy)]
struct Known {
    hash: u64,
    op: Op,
    era: Era,
}

/// The position in a block.
#[derive(Clone, Copy)]
struct Cursor {
    next: Option<Op>,
    is_graph: bool,
    pure_era: Era,
    /// `None` until there is a read that a write could spoil.
    read_era: Option<Era>,
}

/// What is left to do. A stack of these stands in for recursion.
enum Step {
    Region(Region, Era),
    /// A block, which knows what its dominators know.
    Block(Block, Era),
    /// The rest of a block, from an op whose regions are done.
    Resume(Op, Cursor),
    /// Forgets all but so many ops.
    Forget(usize),
}

#[derive(Default)]
struct Eliminator {
    steps: Vec<Step>,
    known: HashTable<Known>,
    /// The entries of `known`, oldest first.
    history: Vec<Known>,
    last_era: Era,
    dominance: Dominance,
    hasher: DefaultHashBuilder,
    /// The ops to erase, inner before outer.
    redundant: Vec<Op>,
    isolated: Vec<Op>,
    effects: Effects,
}

/// The questions about what ops do to memory.
struct Effects {
    removability: Removability,
    any: EffectSearch,
    writes: EffectSearch,
}

impl Default for Effects {
    fn default() -> Self {
        let any = EffectSearch::new(|_, _, _| false);
        let writes = EffectSearch::new(|_, _, effect| effect.kind != EffectKind::Write);
        Self { removability: Removability::default(), any, writes }
    }
}

impl Eliminator {
    fn new_era(&mut self) -> Era {
        self.last_era += 1;
        self.last_era
    }

    fn enter_regions(&mut self, ir: &Ir, op: Op, era: Era) {
        self.steps.extend(op.regions(ir).rev().map(|region| Step::Region(region, era)));
    }

    fn run(&mut self, ir: &mut Ir) {
        while let Some(step) = self.steps.pop() {
            match step {
                Step::Region(region, era) => {
                    self.steps.extend(region.entry(ir).map(|entry| Step::Block(entry, era)));
                }
                Step::Block(block, era) => self.enter_block(ir, block, era),
                Step::Resume(op, mut cursor) => {
                    self.visit(ir, op, &mut cursor);
                    self.scan(ir, cursor);
                }
                Step::Forget(count) => {
                    for old in self.history.drain(count..) {
                        let entry = self.known.find_entry(old.hash, |known| known.op == old.op);
                        entry.ok().map(|entry| entry.remove());
                    }
                }
            }
        }
    }

    fn enter_block(&mut self, ir: &mut Ir, block: Block, era: Era) {
        let region = block.region(ir);
        if !self.steps.is_empty() {
            self.steps.push(Step::Forget(self.history.len()));
        }
        if region.only_block(ir).is_none() {
            let children = self.dominance.tree(ir, region).children(block);
            self.steps.extend(children.map(|child| Step::Block(child, era)));
        }
        let (next, is_graph) = (block.first_op(ir), region.is_graph(ir));
        self.scan(ir, Cursor { next, is_graph, pure_era: era, read_era: None });
    }

    /// Visits ops up to the end of the block, or up to one whose regions must come first.
    fn scan(&mut self, ir: &mut Ir, mut cursor: Cursor) {
        while let Some(op) = cursor.next {
            cursor.next = op.next(ir);
            if op.inner_body(ir).is_some() {
                self.isolated.push(op);
            } else if op.has_regions(ir) {
                let era = if op.info(ir).is_some() { cursor.pure_era } else { self.new_era() };
                self.steps.push(Step::Resume(op, cursor));
                return self.enter_regions(ir, op, era);
            }
            self.visit(ir, op, &mut cursor);
        }
    }

    #[inline]
    fn visit(&mut self, ir: &mut Ir, op: Op, cursor: &mut Cursor) {
        if op.has_trait::<Terminator>(ir) {
            return;
        }
        if !op.is_used(ir) && self.effects.removability.is_removable(ir, op) {
            return self.redundant.push(op);
        }
        let era = if self.effects.any.all_pass(ir, op) {
            cursor.pure_era
        } else if only_reads(ir, op) {
            *cursor.read_era.get_or_insert_with(|| self.new_era())
        } else {
            cursor.read_era = cursor.read_era.filter(|_| self.effects.writes.all_pass(ir, op));
            return;
        };
        if op.regions(ir).any(|region| region.entry(ir) != region.last_block(ir)) {
            return;
        }
        let hash = self.hash(ir, op, era);
        match self.find(ir, op, hash, era) {
            Some(earlier) => self.replace(ir, op, earlier, cursor),
            None => {
                let known = Known { hash, op, era };
                self.known.insert_unique(hash, known, |known| known.hash);
                self.history.push(known);
            }
        }
    }

    #[inline]
    fn find(&self, ir: &Ir, op: Op, hash: u64, era: Era) -> Option<Op> {
        let is_like = |known: &Known| {
            (known.hash, known.era) == (hash, era)
                && known.op.is_equivalent(ir, op, Equivalence::SAME_MEANING)
        };
        Some(self.known.find(hash, is_like)?.op)
    }

    fn replace(&mut self, ir: &mut Ir, op: Op, earlier: Op, cursor: &Cursor) {
        for index in 0..op.results(ir).len() {
            let (old, new) = (op.result(ir, index), earlier.result(ir, index));
            if !cursor.is_graph {
                old.replace_uses(ir, new);
                continue;
            }
            // An op that is in the table must keep the operands that it was hashed with.
            old.replace_uses_if(ir, new, |ir, usage| {
                let hash = self.hash(ir, usage.op, cursor.pure_era);
                !usage.op.has_trait::<NoEffects>(ir)
                    || self.find(ir, usage.op, hash, cursor.pure_era).is_none()
            });
        }
        if earlier.location(ir) == Location::UNKNOWN {
            earlier.set_location(ir, op.location(ir));
        }
        if !op.is_used(ir) {
            self.redundant.push(op);
        }
    }

    #[inline]
    fn hash(&self, ir: &Ir, op: Op, era: Era) -> u64 {
        let own = op.shallow_hash(ir) ^ u64::from(era).wrapping_mul(0x9E37_79B9_7F4A_7C15);
        if op.has_regions(ir) { own ^ self.hash_contents(ir, op) } else { own }
    }

    /// Keeps apart ops that differ only in their regions, which would otherwise all be compared.
    fn hash_contents(&self, ir: &Ir, op: Op) -> u64 {
        const MOST_OPS: usize = 64;
        let (mut hash, mut inside) = (0, SmallVec::<[Block; 8]>::new());
        for inner in op.walk(ir).skip(1).take(MOST_OPS) {
            inside.extend(inner.block(ir).filter(|_| inner.previous(ir).is_none()));
            let captured = inner
                .operands(ir)
                .filter(|value| value.block(ir).is_some_and(|block| !inside.contains(&block)));
            let captured = captured.fold(0, |sum, value| self.hasher.hash_one(value) ^ sum);
            hash = self.hasher.hash_one((hash, inner.kind(ir), inner.properties(ir), captured));
        }
        hash
    }
}

fn only_reads(ir: &Ir, op: Op) -> bool {
    !op.has_trait::<RecursiveEffects>(ir) && op.all_effects(ir, |_, it| it.kind == EffectKind::Read)
}
