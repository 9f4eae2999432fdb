//! The ops that wait for a visit.

use hashbrown::HashSet;
use plica_ir::{BodyId, Handle, Ir, Op, Region, SideTable};

use super::Reach;

/// How far up an edit has the ops around it visited again at once, and how often in a round each
/// of them may be. Without bounds, every edit in a huge loop would cost a look at the whole loop.
/// The next round visits them in any case.
const MOST_LEVELS: usize = 8;
const MOST_REVISITS: u8 = 64;

/// The ops that a run may visit.
pub(super) enum Scope {
    /// Those in a region of an isolated op, but not in the isolated ops within it.
    Body(BodyId),
    /// Those in a region at any depth, or with `None` all that are in a block.
    Region(Option<Region>),
    /// These.
    Listed { ops: HashSet<Op>, admits_new: bool },
}

impl Scope {
    pub fn of(ir: &Ir, region: Region) -> Self {
        let owner = region.parent(ir);
        match owner.inner_body(ir) {
            Some(body) if owner.regions(ir).len() == 1 => Self::Body(body),
            _ => Self::Region(Some(region)),
        }
    }

    pub fn around(ir: &Ir, ops: &[Op], reach: Reach) -> Self {
        if reach != Reach::Any {
            let ops = ops.iter().copied().collect();
            return Self::Listed { ops, admits_new: reach == Reach::ChosenAndNew };
        }
        let mut common = ops.first().and_then(|op| op.parent_region(ir));
        for &op in ops {
            while let Some(region) = common.filter(|&region| !holds(ir, region, op)) {
                common = region.parent(ir).parent_region(ir);
            }
        }
        Self::Region(common)
    }

    #[inline]
    fn contains(&self, ir: &Ir, op: Op) -> bool {
        match self {
            Self::Body(body) => op.body() == *body,
            Self::Region(Some(region)) => holds(ir, *region, op),
            Self::Region(None) => op.block(ir).is_some(),
            Self::Listed { ops, .. } => ops.contains(&op),
        }
    }
}

fn holds(ir: &Ir, region: Region, op: Op) -> bool {
    op.parent_region(ir).is_some_and(|own| region.is_ancestor_of(ir, own))
}

#[derive(Clone, Copy, Default)]
struct Mark {
    is_waiting: bool,
    revisits: u8,
    /// The value of [`Worklist::era`] at the op's last visit.
    visited_in: u32,
}

/// A stack of ops, to which one that is waiting is not added again.
pub(super) struct Worklist {
    scope: Scope,
    stack: Vec<Op>,
    marks: SideTable<Op, Mark>,
    /// How many entries at the bottom of the stack have been there since the round began.
    seeds: usize,
    /// Counts the revisions of the IR in which ops were visited. A second visit to an op in the
    /// same one could only be in vain, which spares much of the last round.
    era: u32,
    revision: u64,
    /// Whether an op in the scope may be inside another.
    pub has_nesting: bool,
}

impl Worklist {
    pub fn new(scope: Scope) -> Self {
        let marks = match scope {
            Scope::Body(_) => SideTable::default(),
            _ => SideTable::sparse(),
        };
        Self { scope, stack: Vec::new(), marks, seeds: 0, era: 1, revision: 0, has_nesting: false }
    }

    /// Makes room for `count` ops.
    pub fn reserve(&mut self, count: usize) {
        self.stack.reserve(count);
    }

    pub fn clear(&mut self) {
        for op in self.stack.drain(..) {
            self.marks.remove(op);
        }
    }

    /// Lets an op with regions be visited again as often as in a new round.
    pub fn renew(&mut self, op: Op) {
        if let Some(mark) = self.marks.get_mut(op) {
            mark.revisits = 0;
        }
    }

    /// Ends the seeding. With `first_in_first_out`, the seeds are visited in their order.
    pub fn start(&mut self, first_in_first_out: bool) {
        if first_in_first_out {
            self.stack.reverse();
        }
        self.seeds = self.stack.len();
    }

    /// Adds an op that is known to be in the scope.
    #[inline(always)]
    pub fn seed(&mut self, op: Op) {
        match self.marks.get_mut(op) {
            Some(mark) if mark.is_waiting => return,
            Some(mark) => mark.is_waiting = true,
            None => _ = self.marks.insert(op, Mark { is_waiting: true, ..Mark::default() }),
        }
        self.stack.push(op);
    }

    /// If `op` is waiting, has it visited next as well.
    pub fn raise(&mut self, op: Op) {
        if self.is_waiting(op) {
            self.stack.push(op);
        }
    }

    #[inline]
    pub fn is_waiting(&self, op: Op) -> bool {
        self.marks.get(op).is_some_and(|mark| mark.is_waiting)
    }

    /// Lets an op that was just inserted into the scope, if that takes new ops.
    #[inline]
    pub fn admit(&mut self, op: Op) {
        if let Scope::Listed { ops, admits_new: true } = &mut self.scope {
            ops.insert(op);
        }
    }

    /// Adds a live op and the ops around it, as far as they are in the scope.
    #[inline]
    pub fn push(&mut self, ir: &Ir, op: Op) {
        if self.scope.contains(ir, op) {
            self.seed(op);
            if self.has_nesting {
                self.push_ancestors(ir, op);
            }
        }
    }

    fn push_ancestors(&mut self, ir: &Ir, op: Op) {
        for ancestor in op.ancestors(ir).take(MOST_LEVELS) {
            if !self.scope.contains(ir, ancestor) {
                return;
            }
            match self.marks.get_mut(ancestor) {
                Some(mark) if mark.is_waiting => continue,
                Some(mark) if mark.revisits == MOST_REVISITS => return,
                Some(mark) => mark.revisits += 1,
                None => {}
            }
            self.seed(ancestor);
        }
    }

    /// The next live op, and whether a seed was used up on the way to it.
    #[inline]
    pub fn pop(&mut self, ir: &Ir) -> Option<(Op, bool)> {
        if std::mem::replace(&mut self.revision, ir.revision()) != ir.revision() {
            self.era = self.era.saturating_add(1);
        }
        let op = loop {
            let op = self.stack.pop()?;
            let Some(mark) = self.marks.get_mut(op) else { continue };
            mark.is_waiting = false;
            let is_news = std::mem::replace(&mut mark.visited_in, self.era) != self.era;
            if (is_news || self.era == u32::MAX) && op.is_live(ir) {
                break op;
            }
        };
        let took_seed = self.stack.len() < self.seeds;
        self.seeds = self.seeds.min(self.stack.len());
        Some((op, took_seed))
    }
}
