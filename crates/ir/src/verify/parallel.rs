//! The parts of verification that large IR spreads over threads.

use rayon::prelude::*;

use super::{Task, Verdict, Verifier, symbols};
use crate::Op;
use crate::storage::{Body, Definer};

/// Each fork within another takes room on a thread's stack.
pub(super) const MOST_FORKS: u8 = 4;
/// A block that has had this many ops may well have many more.
pub(super) const LONG_RUN: usize = 2_048;
/// With fewer ops than this, waking other threads costs more than it saves.
const WORTH_THREADS: usize = 16_384;

/// Enough pieces to even out the load, and few enough for each to warm up its cache.
fn piece_count() -> usize {
    rayon::current_num_threads() * 8
}

impl Verifier<'_> {
    pub(super) fn is_worth_threads(&self, units: &[Op]) -> bool {
        self.forks > 0 && units.len() > 1 && Op::hold_at_least(self.ir, units, WORTH_THREADS)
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

    /// Has threads check the ops from `first` to the end of its block, and says whether all passed.
    ///
    /// It returns false, with nothing done, if that is not worth it or there is a fault. One thread
    /// then finds the fault that comes first.
    #[cold]
    pub(super) fn rest_passes_in_parallel(&mut self, first: Op, body: &Body) -> bool {
        if self.forks == 0 || body.ops.len() < WORTH_THREADS {
            return false;
        }
        // Following the list to cut it up would take nearly as long as checking it, so the cuts
        // are made at the definers of evenly spaced values.
        let (start, values) = (&body.ops[first.key()], body.values.slots());
        let samples = values.iter().step_by(values.len().div_ceil(2 * piece_count()));
        let definers = samples.filter_map(|value| match value.definer() {
            Definer::Op(key) => Some((key, &body.ops[key])),
            _ => None,
        });
        let later = definers.filter(|(_, op)| op.block == start.block && op.order > start.order);
        let mut cuts: Vec<_> = later.map(|(key, op)| (op.order, key)).collect();
        if cuts.is_empty() {
            return false;
        }
        cuts.push((start.order, first.key()));
        cuts.sort_unstable_by_key(|cut| cut.0);
        cuts.dedup();

        let check = |piece: usize| {
            let op_at = |cut: &(_, _)| body.op(cut.1);
            let mut fork = Verifier {
                forks: 0,
                uses: self.uses.fork(),
                end: cuts.get(piece + 1).map(op_at),
                tasks: vec![Task::OpsFrom(op_at(&cuts[piece]), 0)],
                ..Verifier::new(self.ir, self.enters_isolated)
            };
            (fork.perform_all().is_ok() && fork.uses.are_all_valid())
                .then_some((fork.isolated, fork.symbol_users))
        };
        let Some(passed) = (0..cuts.len()).into_par_iter().map(check).collect::<Option<Vec<_>>>()
        else {
            self.forks = 0;
            return false;
        };
        for (isolated, symbol_users) in passed {
            self.isolated.extend(isolated);
            self.symbol_users.extend(symbol_users);
        }
        true
    }
}
