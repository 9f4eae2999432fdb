//! Asking about the effects of every op of a deep nest, in linear time.

use hashbrown::HashMap;
use smallvec::SmallVec;

use super::Effect;
use super::effects::goes_with;
use crate::{Ir, Op, Walker};

/// A search through fewer ops than this is quicker to repeat than to remember.
const WORTH_REMEMBERING: usize = 8;

/// Answers [`Op::all_effects`] for many ops and one test, without searching a region again for
/// each op around it.
///
/// Ops may be erased between questions. Its answers about the ops that it has searched are out of
/// date once an effect is put into them or moved out of them.
pub struct EffectSearch {
    test: fn(&Ir, Op, Effect) -> bool,
    /// For ops with regions, an op in them that fails the test, if there is one.
    culprits: HashMap<Op, Option<Op>>,
}

impl EffectSearch {
    /// A search for an effect that fails `test`, which also gets the op that has the effect.
    pub fn new(test: fn(&Ir, Op, Effect) -> bool) -> Self {
        Self { test, culprits: HashMap::new() }
    }

    /// Whether the effects of `op`, and of the ops that it runs, are known and all pass the test.
    #[inline]
    pub fn all_pass(&mut self, ir: &Ir, op: Op) -> bool {
        if op.runs_others(ir) { self.search(ir, op) } else { self.passes(ir, op) }
    }

    #[inline]
    fn passes(&self, ir: &Ir, op: Op) -> bool {
        op.own_effects_pass(ir, |op, effect| (self.test)(ir, op, effect))
    }

    fn search(&mut self, ir: &Ir, root: Op) -> bool {
        let (mut walker, mut steps) = (Walker::pre_order(root), 0);
        let mut entered = SmallVec::<[Op; 16]>::new();
        // The op at which the search ends, and the culprit, which is that op or is in it.
        let found = loop {
            let Some(op) = walker.next(ir) else { break None };
            steps += 1;
            if op.runs_others(ir) {
                match self.culprits.get(&op) {
                    Some(None) => {
                        walker.skip_regions();
                        continue;
                    }
                    Some(&Some(it)) if it.is_live(ir) && !self.passes(ir, it) => {
                        break Some((op, it));
                    }
                    _ => entered.push(op),
                }
            } else {
                walker.skip_regions();
            }
            if !self.passes(ir, op) {
                break Some((op, op));
            }
        };
        if steps >= WORTH_REMEMBERING {
            self.culprits.extend(entered.into_iter().map(|op| (op, None)));
            if let Some((last, culprit)) = found {
                let holders = [last].into_iter().chain(last.ancestors(ir));
                let holders = holders.take_while(|&op| op != root).chain([root]);
                self.culprits.extend(holders.map(|op| (op, Some(culprit))));
            }
        }
        found.is_none()
    }
}

/// Answers [`Op::is_removable`] and [`Op::is_dead`] for many ops, by an [`EffectSearch`].
pub struct Removability(EffectSearch);

impl Default for Removability {
    fn default() -> Self {
        Self(EffectSearch::new(goes_with))
    }
}

impl Removability {
    /// Whether `op` could be erased if its results were unused.
    #[inline]
    pub fn is_removable(&mut self, ir: &Ir, op: Op) -> bool {
        op.is_optional(ir) && self.0.all_pass(ir, op)
    }

    /// Whether `op` is unused and removable. After any edits, it may overlook a dead op but never
    /// takes another for one. An op that it finds dead is searched in full, so erase it.
    #[inline]
    pub fn is_dead(&mut self, ir: &Ir, op: Op) -> bool {
        !op.is_used(ir) && (!op.runs_others(ir) || self.0.search(ir, op)) && op.is_dead(ir)
    }
}
