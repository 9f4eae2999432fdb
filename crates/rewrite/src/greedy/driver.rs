//! Working off the worklist.

use plica_ir::interfaces::Removability;
use plica_ir::{
    Block, BodyId, Change, Diagnostic, Folded, Handle, InsertPoint, Ir, Location, Op, OpName,
    Replacement, Symbol, Value,
};
use smallvec::SmallVec;

use super::Greedy;
use super::watchdog::Watchdog;
use super::worklist::{Scope, Worklist};
use crate::simplify::erase_orphans;
use crate::{Firing, Rule};

/// The state of one run on one region, or on some ops.
pub(super) struct Driver<'a> {
    pub greedy: &'a Greedy,
    pub log: &'a mut Vec<Firing>,
    pub worklist: Worklist,
    pub watchdog: Watchdog,
    /// The body that the rounds are about, if there are rounds.
    pub body: Option<BodyId>,
    /// Whether the last walk met ops that are isolated from above.
    pub has_isolated: bool,
    /// Whether the insides of nested isolated ops may have something left to rewrite.
    pub nested_are_stale: bool,
    /// Whether a block is erased as soon as nothing branches to it.
    pub erases_orphans: bool,
    wants_ops: bool,
}

impl<'a> Driver<'a> {
    pub fn new(greedy: &'a Greedy, scope: Scope, log: &'a mut Vec<Firing>) -> Self {
        Self {
            greedy,
            log,
            worklist: Worklist::new(scope),
            watchdog: Watchdog::new(greedy.options.rewrite_limit),
            body: None,
            has_isolated: false,
            nested_are_stale: true,
            erases_orphans: false,
            wants_ops: greedy.options.listener.as_ref().is_some_and(|it| it.wants_ops()),
        }
    }

    pub fn rewrite_ops(mut self, ir: &mut Ir, ops: &[Op]) -> Result<bool, Diagnostic> {
        self.worklist.has_nesting = true;
        ops.iter().for_each(|&op| self.worklist.push(ir, op));
        self.worklist.start(self.greedy.options.top_down);
        self.watchdog.guard(ops.first().and_then(|op| op.parent_region(ir)), ops.len());
        self.work_off(ir)
    }

    /// Visits ops until none waits, and returns false if `max_num_rewrites` stopped it sooner.
    pub fn work_off(&mut self, ir: &mut Ir) -> Result<bool, Diagnostic> {
        let mut allowance = self.greedy.options.max_num_rewrites.unwrap_or(usize::MAX);
        let mut removability = Removability::default();
        while let Some((op, took_seed)) = self.worklist.pop(ir) {
            if allowance == 0 {
                return Ok(false);
            }
            if took_seed {
                self.watchdog.note_progress();
            }
            if removability.is_dead(ir, op) {
                op.erase(ir);
                self.follow_changes(ir);
                continue;
            }
            let kind = op.kind(ir);
            if !self.fold(ir, op, kind)? && self.apply_patterns(ir, op, kind)? {
                allowance -= 1;
            }
        }
        Ok(true)
    }

    #[inline]
    fn fold(&mut self, ir: &mut Ir, op: Op, kind: OpName) -> Result<bool, Diagnostic> {
        if !kind.index().is_some_and(|index| self.greedy.folds[index]) {
            return Ok(false);
        }
        let Some(folded) = op.fold(ir)? else { return Ok(false) };
        let (location, before) = (op.location(ir), self.describe(ir, op));
        match folded {
            Folded::Edit(_) if self.watchdog.forbids(ir, op) => return Ok(false),
            Folded::Edit(edit) => edit.apply(ir, op),
            Folded::Replace(replacements) => {
                for (index, &replacement) in replacements.iter().enumerate() {
                    let value = match replacement {
                        Replacement::Value(value) => value,
                        Replacement::Constant(attr) => {
                            let state = op.materialize(ir, index, attr)?;
                            ir.create(InsertPoint::Before(op), &state).result(ir, 0)
                        }
                    };
                    op.result(ir, index).replace_uses(ir, value);
                }
                op.erase(ir);
            }
        }
        let def = kind.info(ir).expect("an op that folds is registered").def();
        self.fired(ir, Rule::fold(def), op, location, before)?;
        Ok(true)
    }

    #[inline]
    fn apply_patterns(&mut self, ir: &mut Ir, op: Op, kind: OpName) -> Result<bool, Diagnostic> {
        let patterns = self.greedy.patterns.for_op(kind);
        if patterns.is_empty() || self.watchdog.forbids(ir, op) {
            return Ok(false);
        }
        let (location, before) = (op.location(ir), self.describe(ir, op));
        let mut successors = SmallVec::<[Block; 2]>::new();
        if self.erases_orphans {
            successors.extend(op.successors(ir));
        }
        for pattern in patterns {
            if pattern.apply_to(ir, op, kind, location)? {
                self.fired(ir, pattern.rule(), op, location, before)?;
                if !successors.is_empty() {
                    self.erase_orphans(ir, &successors);
                }
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn erase_orphans(&mut self, ir: &mut Ir, candidates: &[Block]) {
        let Some(bereaved) = erase_orphans(ir, candidates) else {
            self.erases_orphans = false;
            return;
        };
        self.follow_changes(ir);
        for block in bereaved {
            if let Some(branch) = block.single_predecessor(ir).and_then(|it| it.last_op(ir)) {
                self.worklist.push(ir, branch);
            }
        }
    }

    #[inline]
    fn describe(&self, ir: &Ir, op: Op) -> String {
        let Some(listener) = &self.greedy.options.listener else { return String::new() };
        if let Some(inspector) = listener.inspector() {
            inspector.before_rules(ir, op);
        }
        if self.wants_ops { op.display(ir).to_string() } else { String::new() }
    }

    #[inline]
    fn fired(
        &mut self,
        ir: &mut Ir,
        rule: Rule,
        op: Op,
        location: Location,
        before: String,
    ) -> Result<(), Diagnostic> {
        if let Some(listener) = &self.greedy.options.listener {
            let firing = Firing::new(ir, rule, op, before, ir.changes());
            let verdict = listener.inspector().map_or(Ok(()), |it| it.after_rule(ir, &firing));
            self.log.push(firing);
            verdict?;
        }
        self.follow_changes(ir);
        self.watchdog.note_rewrite(ir, rule, location)
    }

    /// Puts the ops that the latest edits may have opened up on the worklist.
    #[inline]
    pub fn follow_changes(&mut self, ir: &mut Ir) {
        let is_flat = !self.worklist.has_nesting && !self.has_isolated;
        for change in ir.changes() {
            match *change {
                Change::Modified(op) if is_flat && self.worklist.is_waiting(op) => {}
                Change::Inserted(op) | Change::Modified(op) if op.is_live(ir) => {
                    if let Change::Inserted(_) = change {
                        self.worklist.admit(op);
                    }
                    // Folds inside functions may depend on what a symbol stands for.
                    self.nested_are_stale |=
                        !is_flat && (self.body != Some(op.body()) || op.has_trait::<Symbol>(ir));
                    if op.has_regions(ir) {
                        self.worklist.has_nesting = true;
                        self.nested_are_stale |= op.inner_body(ir).is_some();
                    }
                    if !is_flat || self.greedy.needs_visit(ir, op) {
                        self.worklist.push(ir, op);
                    }
                }
                Change::Released(value) if value.is_live(ir) => {
                    // With no user an op may be dead, and with one it may merge into that.
                    let mut users = value.users(ir).take(4);
                    let first = users.next();
                    if (users.all(|user| Some(user) == first) || may_be_unread(ir, value))
                        && let Some(op) = value.defining_op(ir)
                        && (first.is_none() || self.greedy.needs_visit(ir, op))
                    {
                        self.worklist.push(ir, op);
                    }
                }
                _ => {}
            }
        }
        if self.watchdog.is_watching() {
            self.hurry_dead_ops(ir);
        }
        ir.forget_changes();
    }

    /// Dead ops that pile up under a busy top of the worklist would hide that a state repeats.
    #[cold]
    fn hurry_dead_ops(&mut self, ir: &Ir) {
        for &change in ir.changes() {
            let op = match change {
                Change::Inserted(op) if op.is_live(ir) => Some(op),
                Change::Released(value) if value.is_live(ir) => value.defining_op(ir),
                _ => None,
            };
            op.filter(|op| op.is_dead(ir)).inspect(|&op| self.worklist.raise(op));
        }
    }
}

/// Whether `value` is a new buffer with so few users that they may all be writes.
#[inline]
fn may_be_unread(ir: &Ir, value: Value) -> bool {
    !value.ty(ir).is_scalar() && value.is_allocated(ir) && value.uses(ir).nth(8).is_none()
}
