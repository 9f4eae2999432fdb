//! Applying a conversion: the worklist of one body, and sharing out the bodies in it.

use plica_ir::{
    Block, BodyId, Builder, Change, ConstantLike, Diagnostic, Folded, Handle, Ir, Op, OpName,
    OpState, Replacement, SideTable, stack,
};
use smallvec::SmallVec;

use super::failure::{self, Objection, Reasons};
use super::types::TypeCache;
use super::{Conversion, Legality, casts};

/// Patterns that need more steps than this for one op of the input are going round in circles.
const MOST_STEPS: u32 = 1_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Partial,
    Full,
}

/// Converts the body of `root`, and then those of the isolated ops in it, on all cores.
pub fn convert(
    conversion: &Conversion,
    mode: Mode,
    ir: &mut Ir,
    root: Op,
) -> Result<(), Diagnostic> {
    assert!(conversion.context() == ir.context(), "the conversion is for another context");
    let isolated = ir.recording(|ir| Driver::new(conversion, mode, ir, root).run(ir, root))?;
    if isolated.is_empty() {
        return Ok(());
    }
    let inside = |ir: &mut Ir, op| stack::ensure(|| convert(conversion, mode, ir, op));
    ir.for_each_isolated(&isolated, inside).into_iter().collect()
}

/// What is known of an op that has been met and is not simply legal.
#[derive(Clone, Copy)]
struct Progress {
    /// How many rewrites led from the input to the op as it is.
    steps: u32,
    is_waiting: bool,
}

struct Driver<'c> {
    conversion: &'c Conversion,
    mode: Mode,
    /// The only body to work on, unless the conversion is sequential.
    body: Option<BodyId>,
    types: TypeCache<'c>,
    progress: SideTable<Op, Progress>,
    /// The next op is the last, so that what a pattern creates is converted before anything else.
    stack: Vec<Op>,
    /// Ops that were edited after their turn, and get another when the stack is empty.
    edited: Vec<Op>,
    /// The ops that had to go but did not, in order, and their patterns' latest reasons.
    stuck: Vec<Op>,
    reasons: SideTable<Op, Reasons>,
    casts: Vec<Op>,
    isolated: Vec<Op>,
    has_skipped_contents: bool,
    changes: Vec<Change>,
}

impl<'c> Driver<'c> {
    fn new(conversion: &'c Conversion, mode: Mode, ir: &Ir, root: Op) -> Self {
        let body = root.inner_body(ir).unwrap_or(root.body());
        Self {
            conversion,
            mode,
            body: (!conversion.is_sequential).then_some(body),
            types: TypeCache::new(&conversion.types),
            progress: SideTable::default(),
            stack: Vec::new(),
            edited: Vec::new(),
            stuck: Vec::new(),
            reasons: SideTable::sparse(),
            casts: Vec::new(),
            isolated: Vec::new(),
            has_skipped_contents: false,
            changes: Vec::new(),
        }
    }

    /// Returns the isolated ops whose contents are still to be converted.
    fn run(mut self, ir: &mut Ir, root: Op) -> Result<Vec<Op>, Diagnostic> {
        self.meet_contents(ir, root, 0);
        while !self.stack.is_empty() {
            self.stack.reverse();
            while let Some(op) = self.stack.pop() {
                self.legalize(ir, op)?;
            }
            std::mem::swap(&mut self.stack, &mut self.edited);
        }
        let left = casts::settle(ir, &self.conversion.types, &self.casts)?;
        for op in std::mem::take(&mut self.stuck) {
            if let Some(objection) = self.reason_to_fail(ir, op) {
                let reasons = self.reasons.remove(op).unwrap_or_default();
                return Err(failure::stayed(ir, op, objection, &reasons));
            }
        }
        if let Some(&cast) = left.iter().find(|&&cast| self.reason_to_fail(ir, cast).is_some()) {
            return Err(failure::cast_stayed(ir, cast));
        }
        self.isolated.retain(|op| op.is_live(ir));
        Ok(self.isolated)
    }

    /// Meets the ops in `root`, each before its regions, and without recursion.
    fn meet_contents(&mut self, ir: &Ir, root: Op, steps: u32) {
        let is_backwards = self.conversion.is_last_to_first;
        let push_blocks = |cursors: &mut Vec<Op>, op: Op| {
            let (start, blocks) = (cursors.len(), op.regions(ir).flat_map(|it| it.blocks(ir)));
            let end = if is_backwards { Block::last_op } else { Block::first_op };
            cursors.extend(blocks.filter_map(|block| end(block, ir)));
            cursors[start..].reverse();
        };
        let mut cursors = Vec::new();
        push_blocks(&mut cursors, root);
        while let Some(op) = cursors.pop() {
            cursors.extend(if is_backwards { op.previous(ir) } else { op.next(ir) });
            if self.meet(ir, op, steps) {
                push_blocks(&mut cursors, op);
            }
        }
    }

    /// Notes what is to be done about an op, unless that is known, and says whether it has
    /// contents that this driver converts.
    #[inline]
    fn meet(&mut self, ir: &Ir, op: Op, steps: u32) -> bool {
        let legality = self.conversion.target.legality(op.kind(ir));
        if let Some(Legality::LegalWithContents) = legality {
            self.has_skipped_contents = true;
            return false;
        }
        let has_regions = op.has_regions(ir);
        let is_isolated = has_regions && op.inner_body(ir).is_some();
        let is_cast = casts::is_pending(ir, op);
        let is_waiting = !is_cast && !matches!(legality, Some(Legality::Legal));
        if is_waiting || is_cast || is_isolated {
            if self.progress.contains(op) {
                return false;
            }
            self.progress.insert(op, Progress { steps, is_waiting });
        }
        if is_waiting {
            self.stack.push(op);
        } else if is_cast {
            self.casts.push(op);
        }
        if is_isolated && self.body.is_some() {
            self.isolated.push(op);
            return false;
        }
        has_regions
    }

    /// Takes in the edits of a rewrite, after which its new ops are `steps` away from the input.
    fn follow_changes(&mut self, ir: &mut Ir, steps: u32) {
        let (mut changes, start) = (std::mem::take(&mut self.changes), self.stack.len());
        ir.take_changes(&mut changes);
        for &change in &changes {
            let (Change::Inserted(op) | Change::Modified(op)) = change else { continue };
            if !op.is_live(ir) || self.body.is_some_and(|body| body != op.body()) {
                continue;
            }
            if let Some(progress) = self.progress.get_mut(op) {
                if !std::mem::replace(&mut progress.is_waiting, true) {
                    self.edited.push(op);
                }
            } else if change == Change::Inserted(op) && !self.is_skipped(ir, op) {
                // Only an isolated op can arrive with contents that the journal does not list.
                if self.meet(ir, op, steps) && op.inner_body(ir).is_some() {
                    self.meet_contents(ir, op, steps);
                }
            }
        }
        self.stack[start..].reverse();
        self.changes = changes;
    }

    fn is_skipped(&self, ir: &Ir, op: Op) -> bool {
        let legality = |op: Op| self.conversion.target.legality(op.kind(ir));
        self.has_skipped_contents
            && !casts::is_pending(ir, op)
            && op.ancestors(ir).any(|op| matches!(legality(op), Some(Legality::LegalWithContents)))
    }

    fn objection(&mut self, ir: &Ir, op: Op) -> Option<Objection> {
        match self.conversion.target.legality(op.kind(ir)) {
            None => Some(Objection::Unlisted),
            Some(Legality::Legal | Legality::LegalWithContents) => None,
            Some(Legality::Illegal) => Some(Objection::Illegal),
            Some(Legality::IfTyped) => self.types.unconverted(ir, op).map(Objection::HasType),
            Some(Legality::If(test)) => (!test(op, ir)).then_some(Objection::FailsTest),
        }
    }

    fn is_fatal(&self, objection: Objection) -> bool {
        self.mode == Mode::Full || !matches!(objection, Objection::Unlisted)
    }

    fn reason_to_fail(&mut self, ir: &Ir, op: Op) -> Option<Objection> {
        op.is_live(ir).then(|| self.objection(ir, op))?.filter(|&it| self.is_fatal(it))
    }

    /// Takes one step with `op`. If that leaves it in place, it comes next again.
    fn legalize(&mut self, ir: &mut Ir, op: Op) -> Result<(), Diagnostic> {
        let Some(progress) = self.progress.get_mut(op).filter(|_| op.is_live(ir)) else {
            return Ok(());
        };
        progress.is_waiting = false;
        let steps = progress.steps + 1;
        if casts::is_pending(ir, op) {
            return Ok(());
        }
        let Some(objection) = self.objection(ir, op) else { return Ok(()) };
        match self.rewrite(ir, op)? {
            Ok(name) => {
                if op.is_live(ir) {
                    self.progress.insert(op, Progress { steps, is_waiting: true });
                    self.stack.push(op);
                }
                let waiting = self.stack.len() - usize::from(op.is_live(ir));
                self.follow_changes(ir, steps);
                if steps >= MOST_STEPS
                    && let Some(&op) = self.stack[waiting..].last()
                {
                    return Err(failure::endless(ir, op, steps, name));
                }
            }
            Err(reasons) if self.is_fatal(objection) => {
                if self.reasons.insert(op, reasons).is_none() {
                    self.stuck.push(op);
                }
            }
            Err(_) => {}
        }
        Ok(())
    }

    /// The name of what rewrote `op`, or else why nothing did.
    fn rewrite(&mut self, ir: &mut Ir, op: Op) -> Result<Result<&'c str, Reasons>, Diagnostic> {
        if self.fold(ir, op)? {
            return Ok(Ok("fold"));
        }
        let mut reasons = Reasons::new();
        for pattern in self.conversion.patterns(op.kind(ir)) {
            match pattern.apply(ir, &mut self.types, op)? {
                Ok(()) => return Ok(Ok(pattern.name)),
                Err(reason) => reasons.push((pattern.name, reason)),
            }
        }
        Ok(Err(reasons))
    }

    /// Folds `op`, unless that takes a constant which could not be converted in its turn.
    fn fold(&self, ir: &mut Ir, op: Op) -> Result<bool, Diagnostic> {
        if op.has_trait::<ConstantLike>(ir) {
            return Ok(false);
        }
        let replacements = match op.fold(ir)? {
            None => return Ok(false),
            Some(Folded::Edit(edit)) => {
                edit.apply(ir, op);
                return Ok(true);
            }
            Some(Folded::Replace(replacements)) => replacements,
        };
        let mut constants = SmallVec::<[OpState; 1]>::new();
        for (index, replacement) in replacements.iter().enumerate() {
            if let Replacement::Constant(attr) = *replacement {
                constants.push(op.materialize(ir, index, attr)?);
            }
        }
        if !constants.iter().all(|constant| self.has_a_future(constant.name)) {
            return Ok(false);
        }
        let (mut b, mut constants) = (Builder::before(ir, op), constants.into_iter());
        let values = replacements.iter().filter_map(|replacement| match *replacement {
            Replacement::Value(value) => Some(value),
            Replacement::Constant(_) => Some(b.create(constants.next()?).result(&b, 0)),
        });
        let values: SmallVec<[_; 4]> = values.collect();
        b.replace(op, values);
        Ok(true)
    }

    fn has_a_future(&self, kind: OpName) -> bool {
        let may_stay = match self.conversion.target.legality(kind) {
            None => self.mode == Mode::Partial,
            Some(legality) => !matches!(legality, Legality::Illegal),
        };
        may_stay || self.conversion.own_patterns(kind).next().is_some()
    }
}
