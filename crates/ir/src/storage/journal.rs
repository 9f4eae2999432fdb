//! The record of edits. Every edit of an [`Ir`] passes through here, so no listener misses one.

use super::ir::unreachable_body;
use super::{Block, Body, BodyId, Ir, Op, Value};

/// One edit of the IR. By the time it is read, its handle may be stale.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// The op was created, or moved to another place.
    Inserted(Op),
    /// The op's operands, successors, attributes, location or result types changed.
    Modified(Op),
    /// The op was erased, alone or as part of something larger.
    Erased(Op),
    /// The value lost a use.
    Released(Value),
    /// The block was created, moved or erased, or its arguments changed.
    Block(Block),
}

#[derive(Default)]
pub(crate) struct Journal {
    pub revision: u64,
    changes: Option<Vec<Change>>,
}

impl Journal {
    #[inline(always)]
    pub fn note(&mut self, change: Change) {
        self.note_with(|| change);
    }

    /// Notes a change that is only worked out if someone listens.
    #[inline(always)]
    pub fn note_with(&mut self, change: impl FnOnce() -> Change) {
        self.revision += 1;
        if let Some(changes) = &mut self.changes {
            changes.push(change());
        }
    }
}

impl Ir {
    /// A number that every edit raises, so equal revisions mean unchanged IR.
    #[inline]
    pub fn revision(&self) -> u64 {
        self.journal.revision
    }

    /// Runs `work` while edits are recorded for [`take_changes`](Self::take_changes).
    ///
    /// A recording that is already under way is suspended, and later gets the changes that `work`
    /// did not take.
    pub fn recording<R>(&mut self, work: impl FnOnce(&mut Self) -> R) -> R {
        let outer = self.journal.changes.replace(Vec::new());
        let result = work(self);
        let inner = std::mem::replace(&mut self.journal.changes, outer);
        if let Some(outer) = &mut self.journal.changes {
            outer.extend(inner.into_iter().flatten());
        }
        result
    }

    /// The edits that are recorded and not yet taken, oldest first.
    #[inline]
    pub fn changes(&self) -> &[Change] {
        self.journal.changes.as_deref().unwrap_or_default()
    }

    /// Takes the recorded edits without looking at them.
    #[inline]
    #[doc(hidden)]
    pub fn forget_changes(&mut self) {
        if let Some(recorded) = &mut self.journal.changes {
            recorded.clear();
        }
    }

    /// Replaces the contents of `changes` by the edits recorded since the last call, oldest first.
    #[inline]
    #[doc(hidden)]
    pub fn take_changes(&mut self, changes: &mut Vec<Change>) {
        changes.clear();
        if let Some(recorded) = &mut self.journal.changes {
            std::mem::swap(recorded, changes);
        }
    }

    #[inline(always)]
    pub(crate) fn note(&mut self, change: Change) {
        self.journal.note(change);
    }

    /// A body to edit, and the journal for those edits.
    #[inline(always)]
    #[track_caller]
    pub(crate) fn editing(&mut self, id: BodyId) -> (&mut Body, &mut Journal) {
        match self.bodies.get_mut(id) {
            Some(body) => (body, &mut self.journal),
            None => unreachable_body(self.outer.is_some()),
        }
    }
}
