//! The greedy rewriter, which applies folds and patterns until none applies.
//!
//! A region is rewritten in rounds. Each gathers the constants, puts every op on a worklist, works
//! that off, and simplifies the control flow. The round that changes nothing is the last.

mod constants;
mod driver;
mod rounds;
mod watchdog;
mod worklist;

pub use constants::ConstantPool;
use std::sync::Arc;

use plica_ir::{Commutative, Diagnostic, Idempotent, Involution, Ir, Op, OpInfo, Region};

use crate::{Firing, Listener, PatternSet, RegionSimplify, Rule};
use driver::Driver;
use worklist::Scope;

/// How a [`Greedy`] rewriter works.
#[derive(Clone)]
pub struct GreedyOptions {
    /// Whether ops are first visited in the order of the text, rather than last to first.
    pub top_down: bool,
    /// How much to simplify control flow between rounds.
    pub region_simplify: RegionSimplify,
    /// Whether to run fold hooks.
    pub fold: bool,
    /// Whether to move constants to the start of their function, and merge equal ones.
    pub gather_constants: bool,
    /// Whether nested isolated ops are rewritten on all cores. Turn it off for patterns that look
    /// inside other functions, or edit anything outside their own.
    pub parallel: bool,
    /// Stops after this many rounds.
    pub max_iterations: Option<usize>,
    /// Ends a round after this many patterns were applied.
    pub max_num_rewrites: Option<usize>,
    /// How many rewrites one region may take, besides 16 for each of its ops, before the rules are
    /// reported as endless. Rules that go round in a circle are caught long before that.
    pub rewrite_limit: usize,
    /// Who hears of each fold and pattern that is applied.
    pub listener: Option<Arc<dyn Listener>>,
}

impl Default for GreedyOptions {
    fn default() -> Self {
        Self {
            top_down: true,
            region_simplify: RegionSimplify::Normal,
            fold: true,
            gather_constants: true,
            parallel: true,
            max_iterations: None,
            max_num_rewrites: None,
            rewrite_limit: 1 << 21,
            listener: None,
        }
    }
}

/// What a run of a [`Greedy`] rewriter came to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GreedyOutcome {
    /// Whether the IR changed.
    pub changed: bool,
    /// Whether no rule applies any more. If not, a limit ended the run, and the IR is still valid.
    pub converged: bool,
}

/// Which ops [`Greedy::run_on_ops`] may go on to, as rewrites affect them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// Only the chosen ops.
    Chosen,
    /// Those, and the ops that rewrites create.
    ChosenAndNew,
    /// Any op in the smallest region that holds the chosen ones.
    Any,
}

/// Applies folds and patterns, and erases dead ops, until none of that is possible.
///
/// A run always ends. It fails, naming the rules at fault, if they undo each other or never stop,
/// if a fold gives the wrong results, or if a pattern's answer and its edits disagree.
pub struct Greedy {
    patterns: PatternSet,
    options: GreedyOptions,
    /// For each registered op, whether folding it can come to anything.
    folds: Vec<bool>,
    /// For each registered op, whether no rule applies to it, so that it only needs a visit once
    /// it is unused. That is so for constants, which are half of many programs.
    is_inert: Vec<bool>,
}

impl Greedy {
    /// A rewriter for IR in the context of `patterns`.
    pub fn new(patterns: PatternSet, mut options: GreedyOptions) -> Self {
        let ops = patterns.context().registry().ops();
        let folds: Vec<_> = ops.iter().map(|info| options.fold && can_fold(info)).collect();
        if let Some(listener) = &options.listener {
            options.parallel &= listener.inspector().is_none();
            let folding = ops.iter().zip(&folds).filter(|(_, folds)| **folds);
            let rules = folding.map(|(info, _)| Rule::fold(info.def())).chain(patterns.rules());
            rules.for_each(|rule| listener.available(rule));
        }
        let is_inert = |(index, folds): (usize, &bool)| !folds && patterns.at(index).is_empty();
        let is_inert = folds.iter().enumerate().map(is_inert).collect();
        Self { patterns, options, folds, is_inert }
    }

    /// Whether a visit to `op` can come to anything as things stand.
    #[inline(always)]
    fn needs_visit(&self, ir: &Ir, op: Op) -> bool {
        op.kind(ir).index().is_none_or(|index| !self.is_inert[index]) || !op.is_used(ir)
    }

    /// Rewrites everything in the regions of `op`, but not `op` itself.
    pub fn run(&self, ir: &mut Ir, op: Op) -> Result<GreedyOutcome, Diagnostic> {
        self.report(ir, |ir, log| self.rewrite_regions(ir, op, log))
    }

    /// Rewrites everything in `region`. Constants stay within it.
    pub fn run_on_region(&self, ir: &mut Ir, region: Region) -> Result<GreedyOutcome, Diagnostic> {
        self.report(ir, |ir, log| self.rewrite_region(ir, region, log))
    }

    /// Rewrites `ops`, and those within `reach` that this affects. Constants are not gathered and
    /// control flow is not simplified.
    pub fn run_on_ops(
        &self,
        ir: &mut Ir,
        ops: &[Op],
        reach: Reach,
    ) -> Result<GreedyOutcome, Diagnostic> {
        self.report(ir, |ir, log| {
            let scope = Scope::around(ir, ops, reach);
            ir.recording(|ir| Driver::new(self, scope, log).rewrite_ops(ir, ops))
        })
    }

    fn report(
        &self,
        ir: &mut Ir,
        run: impl FnOnce(&mut Ir, &mut Vec<Firing>) -> Result<bool, Diagnostic>,
    ) -> Result<GreedyOutcome, Diagnostic> {
        let is_same_context = std::ptr::eq(ir.registry(), self.patterns.context().registry());
        assert!(is_same_context, "the patterns were collected for another context");
        let (revision, mut log) = (ir.revision(), Vec::new());
        let converged = run(ir, &mut log);
        if let Some(listener) = &self.options.listener {
            listener.fired(&log);
        }
        Ok(GreedyOutcome { converged: converged?, changed: ir.revision() != revision })
    }

    /// Returns whether a fixpoint was reached, as the other `rewrite_` functions do.
    fn rewrite_regions(
        &self,
        ir: &mut Ir,
        op: Op,
        log: &mut Vec<Firing>,
    ) -> Result<bool, Diagnostic> {
        let mut converged = true;
        let count = op.regions(ir).len();
        for index in 0..count {
            converged &= self.rewrite_region(ir, op.region(ir, index), log)?;
        }
        Ok(converged)
    }

    fn rewrite_region(
        &self,
        ir: &mut Ir,
        region: Region,
        log: &mut Vec<Firing>,
    ) -> Result<bool, Diagnostic> {
        let scope = Scope::of(ir, region);
        ir.recording(|ir| Driver::new(self, scope, log).rewrite_in_rounds(ir, region))
    }
}

fn can_fold(info: &OpInfo) -> bool {
    let by_trait = info.has_trait::<Commutative>()
        || info.has_trait::<Idempotent>()
        || info.has_trait::<Involution>();
    // A constant that folded to its own value would be replaced by its like for ever.
    let hooks = &info.def().hooks;
    (hooks.fold.is_some() || hooks.semantics.is_some() || by_trait)
        && !info.has_trait::<plica_ir::ConstantLike>()
}
