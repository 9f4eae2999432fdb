//! Facts about the IR that are kept for as long as they hold.

use std::any::{Any, TypeId};
use std::sync::Arc;

use hashbrown::HashMap;
use plica_ir::Op;

use super::PassContext;

/// Facts about an op and what is in it, which passes get from [`PassContext::analysis`].
///
/// They are computed on first use and kept until the IR changes, or longer if the pass that
/// changes it [preserves](PassContext::preserve) them.
pub trait Analysis: Any + Send + Sync {
    /// Works out the facts. It may ask for other analyses, and must not edit the IR.
    fn compute(op: Op, cx: &mut PassContext) -> Self;
}

/// The analyses of one thread of work.
#[derive(Default)]
pub(super) struct Cache<'a> {
    entries: HashMap<(Op, TypeId), Entry>,
    /// The kinds that the running pass vouches for.
    preserved: Vec<TypeId>,
    /// The analyses of the enclosing ops, which all held when this work began.
    outer: Option<&'a Cache<'a>>,
}

struct Entry {
    facts: Arc<dyn Any + Send + Sync>,
    /// The revision of the IR at which they are known to hold.
    revision: u64,
}

impl<'a> Cache<'a> {
    pub fn inside(outer: &'a Cache<'a>) -> Self {
        Self { outer: Some(outer), ..Self::default() }
    }

    pub fn get<A: Analysis>(&self, op: Op, revision: u64) -> Option<Arc<A>> {
        let entry = self.entries.get(&(op, TypeId::of::<A>()))?;
        let holds = entry.revision == revision || self.preserved.contains(&TypeId::of::<A>());
        entry.facts.clone().downcast().ok().filter(|_| holds)
    }

    pub fn get_outer<A: Analysis>(&self, op: Op) -> Option<Arc<A>> {
        let mut caches = std::iter::successors(self.outer, |cache| cache.outer);
        let entry = caches.find_map(|cache| cache.entries.get(&(op, TypeId::of::<A>())))?;
        entry.facts.clone().downcast().ok()
    }

    pub fn insert<A: Analysis>(&mut self, op: Op, revision: u64, facts: Arc<A>) {
        self.entries.insert((op, TypeId::of::<A>()), Entry { facts, revision });
    }

    pub fn preserve<A: Analysis>(&mut self) {
        self.preserved.push(TypeId::of::<A>());
    }

    /// Drops what is not known to hold, in the middle of a pass.
    pub fn discard_stale(&mut self, revision: u64) {
        self.entries.retain(|_, entry| entry.revision == revision);
    }

    /// Drops what no longer holds, at the end of a step.
    pub fn settle(&mut self, revision: u64) {
        self.entries.retain(|(_, kind), entry| {
            std::mem::replace(&mut entry.revision, revision) == revision
                || self.preserved.contains(kind)
        });
        self.preserved.clear();
    }
}
