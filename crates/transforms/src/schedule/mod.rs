//! Loop schedules that cannot change results.
//!
//! A [`Schedule`] takes steps on `affine.for` and `scf.for` loops. Each step first asks the
//! [dependence analysis](plica_analysis::dependence), and is either taken whole or refused with the
//! program unchanged. Loops and statements are [`Op`]s, and buffers are [`Value`]s.

mod band;
mod buffer;
mod cache;
mod fission;
mod fuse;
mod inline;
mod labels;
#[cfg(feature = "stmt")]
mod matmul;
mod parallel;
mod passes;
mod reduction;
mod reorder;
mod script;
mod space;
mod split;
mod unroll;

use std::fmt;

use labels::Labels;
pub use passes::{
    AffineLoopCoalescing, AffineLoopFusion, AffineLoopInvariantCodeMotion, AffineLoopTile,
    AffineLoopUnroll, FusionMode,
};
use plica_analysis::dependence::{Access, Case, Conflict, ForLoop, Liberties, Query, Reduction};
use plica_analysis::sets::Linear;
use plica_ir::{Diagnostic, InsertPoint, Ir, Mapping, Op, Value};
use plica_rewrite::pass::PassRegistry;
pub use script::{ApplySchedule, Script};

use crate::speculation::may_run_anywhere;

/// Takes steps on the loops and buffers in one op, usually a module or a function.
pub struct Schedule<'a> {
    ir: &'a mut Ir,
    root: Op,
    liberties: Liberties,
    labels: Labels,
}

/// Why a step was not taken.
#[derive(Debug, thiserror::Error)]
#[error("{diagnostic}")]
pub struct Refusal {
    /// The reason, with its place.
    pub diagnostic: Diagnostic,
    /// The two accesses whose order the step would change, if that is the reason.
    pub conflict: Option<Conflict>,
}

/// The outcome of a step.
pub type Step<T = ()> = Result<T, Refusal>;

impl<'a> Schedule<'a> {
    /// A schedule for what is in `root`, which must be valid.
    pub fn new(ir: &'a mut Ir, root: Op) -> Self {
        Self { ir, root, liberties: Liberties::default(), labels: Labels::default() }
    }

    /// The IR as it is now.
    pub fn ir(&self) -> &Ir {
        self.ir
    }

    /// The loops that steps can take, in the order of the text.
    pub fn loops(&self) -> Vec<Op> {
        self.root.walk(self.ir).filter(|&op| ForLoop::of(self.ir, op).is_some()).collect()
    }

    /// The buffers that are arguments or results, in the order of the text.
    pub fn buffers(&self) -> Vec<Value> {
        let ir = &*self.ir;
        let defined = |op: Op| {
            let blocks = op.regions(ir).flat_map(|region| region.blocks(ir));
            op.results(ir).chain(blocks.flat_map(|block| block.arguments(ir)))
        };
        self.root
            .walk(ir)
            .flat_map(defined)
            .filter(|it| it.ty(ir).as_memref(ir).is_some())
            .collect()
    }

    /// Promises that no two of `buffers` share memory.
    pub fn declare_distinct(&mut self, buffers: &[Value]) {
        for (index, &a) in buffers.iter().enumerate() {
            self.liberties.distinct.extend(buffers[..index].iter().map(|&b| (a, b)));
        }
    }

    /// Lets later steps reorder float reductions that lack the `reassoc` flag.
    pub fn allow_reassociation(&mut self) {
        self.liberties.reassociate = true;
    }

    /// Runs `steps`, and undoes them all if it fails.
    ///
    /// Undoing puts back a copy, so loops and buffers must then be selected again. Declarations that
    /// were made before the transaction still hold.
    ///
    /// # Errors
    /// Those of `steps`. It is refused if the root is not isolated from above.
    pub fn transaction<T>(&mut self, steps: impl FnOnce(&mut Self) -> Step<T>) -> Step<T> {
        let root = self.root;
        self.require(
            root,
            root.inner_body(self.ir).is_some(),
            "a transaction needs an isolated op",
        )?;
        let position: hashbrown::HashMap<_, _> = self.buffers().into_iter().zip(0..).collect();
        let declared = self.liberties.distinct.iter();
        let declared: Vec<(usize, usize)> =
            declared.filter_map(|(a, b)| Some((*position.get(a)?, *position.get(b)?))).collect();
        let reassociate = self.liberties.reassociate;
        let saved = root.clone_to(self.ir, InsertPoint::TopLevel, &mut Mapping::new());
        let outcome = steps(self);
        if outcome.is_err() {
            for index in 0..root.region_count(self.ir) {
                let region = root.region(self.ir, index);
                region.clear(self.ir);
                saved.region(self.ir, index).move_blocks_to(self.ir, region, None);
            }
            let buffers = self.buffers();
            let distinct = declared.into_iter().map(|(a, b)| (buffers[a], buffers[b])).collect();
            (self.liberties, self.labels) =
                (Liberties { distinct, reassociate }, Labels::default());
        }
        saved.erase(self.ir);
        outcome
    }

    fn refusal(&self, at: Op, reason: impl fmt::Display) -> Refusal {
        let diagnostic = Diagnostic::error(self.ir, at.location(self.ir), reason.to_string());
        Refusal { diagnostic, conflict: None }
    }

    fn require(&self, at: Op, holds: bool, reason: impl fmt::Display) -> Step {
        if holds { Ok(()) } else { Err(self.refusal(at, reason)) }
    }

    fn require_present(&self, op: Op) -> Step {
        let is_present = op.is_live(self.ir) && self.root.is_proper_ancestor_of(self.ir, op);
        self.require(self.root, is_present, "the op is not, or no longer, in the scheduled code")
    }

    fn as_loop(&self, op: Op) -> Step<ForLoop> {
        self.require_present(op)?;
        let reason = "this is neither an 'affine.for' nor a signed 'scf.for'";
        ForLoop::of(self.ir, op).ok_or_else(|| self.refusal(op, reason))
    }

    fn query<'s>(&'s self, scope: &'s [Op]) -> Query<'s> {
        Query { ir: self.ir, scope, liberties: &self.liberties }
    }

    /// Refuses a change of order that swaps conflicting accesses; see [`Query::check`].
    fn check_order(
        &self,
        scope: &[Op],
        accesses: [&[Access]; 2],
        counters: [&[Value]; 2],
        swapped: impl Fn(&[Linear], &[Linear]) -> Vec<Case>,
    ) -> Step<Vec<Reduction>> {
        let checked = self.query(scope).check(accesses, counters, swapped);
        let reason = "the step would change the order of two accesses that may conflict";
        checked.map_err(|conflict| self.conflict(scope[0], conflict, reason))
    }

    /// Refuses to let `ops` overtake `passed` if one of those may stop the program, as an assertion
    /// does, and so keep one of `ops` from being undefined, as a division by zero is.
    fn require_unguarded(&self, passed: &[Access], ops: &[Op]) -> Step {
        let Some(guard) = passed.iter().find(|it| it.buffer.is_none()) else { return Ok(()) };
        let Some(&op) = ops.iter().find(|&&op| !may_run_anywhere(self.ir, op)) else {
            return Ok(());
        };
        let reason = "this op would overtake one whose effects are unknown";
        Err(self.conflict(op, Conflict { source: guard.op, sink: op }, reason))
    }

    fn conflict(&self, at: Op, conflict: Conflict, reason: &str) -> Refusal {
        let ir = &*self.ir;
        let note = |diagnostic: Diagnostic, op: Op, role: &str| {
            diagnostic.with_note(ir, op.location(ir), format!("this '{}' {role}", op.name(ir)))
        };
        let first = note(self.refusal(at, reason).diagnostic, conflict.source, "comes first");
        let diagnostic = note(first, conflict.sink, "may then touch the same memory");
        Refusal { diagnostic, conflict: Some(conflict) }
    }
}

/// Adds `--schedule` and the affine loop passes.
pub(crate) fn add_passes(passes: PassRegistry) -> PassRegistry {
    passes
        .with(AffineLoopCoalescing)
        .with(AffineLoopFusion::default())
        .with(AffineLoopInvariantCodeMotion)
        .with(AffineLoopTile::default())
        .with(AffineLoopUnroll::default())
        .with(ApplySchedule::default())
}

impl From<Refusal> for Diagnostic {
    fn from(refusal: Refusal) -> Self {
        refusal.diagnostic
    }
}

plica_ir::brief_debug! { Schedule<'_>, }
