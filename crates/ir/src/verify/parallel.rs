//! The parts of verification that large IR spreads over threads.

use rayon::prelude::*;

use super::may_use_symbols;
use super::signatures::Remaining;
use super::signatures::Signatures;
use super::{Task, Verdict, Verifier, symbols};
use crate::Op;
use crate::storage::{Body, Definer, END};

/// Each fork within another takes room on a thread's stack.
pub(super) const MOST_FORKS: u8 = 4;
/// A block that has had this many ops in a row may well have many more.
pub(super) const LONG_RUN: usize = 2_048;
/// With fewer ops than this, waking other threads costs more than it saves.
const WORTH_THREADS: usize = 16_384;

/// Enough pieces to even out the load, and few enough for each to warm up its cache.
fn piece_count() -> usize {
    rayon::current_num_threads() * 8
}

impl Verifier<'_> {
    pub(super) fn is_worth_threads(&self, units: &[Op]) -> bool {
        let size = || units.iter().map(|op| op.body_size(self.ir)).sum::<usize>();
        self.forks > 0 && units.len() > 1 && size() >= WORTH_THREADS
    }

    pub(super) fn units_in_parallel(&mut self, units: &[Op]) -> Verdict {
        let pieces = units.par_chunks(units.len().div_ceil(piece_count()));
        let fork = || Verifier { forks: self.forks - 1, ..Verifier::new(self.ir, true) };
        for users in pieces.map(|piece| fork().run(piece)).collect::<Vec<_>>() {
            self.symbol_users.extend(users?);
        }
        Ok(())
    }

    pub(super) fn gather_symbol_users(&mut self, units: &[Op]) {
        let ir = self.ir;
        let users_in = |&unit: &Op| symbols::users_in(unit, ir);
        match self.is_worth_threads(units) {
            true => self.symbol_users.par_extend(units.par_iter().flat_map_iter(users_in)),
            false => self.symbol_users.extend(units.iter().flat_map(users_in)),
        }
    }

    pub(super) fn symbol_users_pass(&self, first: usize) -> bool {
        let users = &self.symbol_users[first..];
        let passes = |&op: &Op| symbols::references(op, self.ir).is_ok();
        match self.forks > 0 && users.len() >= WORTH_THREADS {
            true => users.par_iter().all(passes),
            false => users.iter().all(passes),
        }
    }

    /// Has threads go through the ops from `first` to the end of its block, and queues those that
    /// are not plainly valid. Hooks thus still run in order, after the ops before them have passed.
    ///
    /// Returns false, with nothing done, if that is not worth it.
    #[cold]
    pub(super) fn screen_in_parallel(&mut self, first: Op, body: &Body) -> bool {
        if self.forks == 0 || body.ops.len() < WORTH_THREADS {
            return false;
        }
        // Following the list to cut it up would take nearly as long as checking it, so the cuts
        // are made at the definers of evenly spaced values.
        let (start, values) = (&body.ops[first.key()], body.values.slots());
        let samples = values.iter().step_by(values.len().div_ceil(piece_count()));
        let definers = samples.filter_map(|value| match value.definer {
            Definer::Op(key) => Some((key, body.ops.get(key)?)),
            Definer::Block(..) => None,
        });
        let later = definers.filter(|(_, op)| op.block == start.block && op.order > start.order);
        let mut cuts: Vec<_> = later.map(|(key, op)| (op.order, key)).collect();
        if cuts.is_empty() {
            return false;
        }
        cuts.push((start.order, first.key()));
        cuts.sort_unstable();
        cuts.dedup();

        let (ir, uses) = (self.ir, &self.uses);
        let screen = |piece: usize| {
            let (mut signatures, mut doubtful) = (Signatures::default(), Vec::new());
            let (mut next, end) = (Some(cuts[piece].1), cuts.get(piece + 1).map(|cut| cut.1));
            while let Some(key) = next.filter(|_| next != end) {
                let (op, data) = (Op::near(first, key), &body.ops[key]);
                let is_plain = data.structure == END
                    && uses.are_plainly_valid(ir, data, body)
                    && match signatures.settle(ir, op, data, body) {
                        Ok(Remaining::Nothing) => true,
                        // With operands, a hook might look at an op that is not yet checked.
                        Ok(Remaining::Hooks([own, regions, _])) if data.operands.len == 0 => {
                            !may_use_symbols(op, ir)
                                && own(op, ir).and_then(|()| regions(op, ir)).is_ok()
                        }
                        _ => false,
                    };
                if !is_plain {
                    doubtful.push(op);
                }
                next = data.next;
            }
            doubtful
        };
        let doubtful: Vec<Vec<Op>> = (0..cuts.len()).into_par_iter().map(screen).collect();
        self.tasks.extend(doubtful.into_iter().flatten().rev().map(Task::OneOp));
        true
    }
}
