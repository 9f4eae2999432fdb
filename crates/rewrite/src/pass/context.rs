//! What a running pass can reach.

use std::ops::{Deref, DerefMut};
use std::sync::Arc;

use plica_ir::{Diagnostic, Ir, Op, Severity};

use super::manager::Runner;
use super::{Analysis, Message, PassResult, Pipeline};
use crate::{Listener, Trace};

/// The IR, analyses and reporting of a running pass. It dereferences to the [`Ir`].
pub struct PassContext<'a, 'r> {
    pub(super) ir: &'a mut Ir,
    pub(super) runner: &'a mut Runner<'r>,
    pub(super) trace: Option<Arc<Trace<Vec<u8>>>>,
    pub(super) counts: Vec<(&'static str, u64)>,
    pub(super) has_failed: bool,
}

impl PassContext<'_, '_> {
    /// Reports a diagnostic. After an error the pass may go on to find more, but it has failed.
    pub fn emit(&mut self, diagnostic: Diagnostic) {
        self.has_failed |= diagnostic.severity() == Severity::Error;
        self.runner.send(Message::Diagnostic(diagnostic));
    }

    /// Writes text for the user, in the same order on any number of threads. An opt tool sends it
    /// to standard error.
    pub fn log(&mut self, text: impl Into<String>) {
        self.runner.send(Message::Text(text.into()));
    }

    /// Adds to one of the pass's statistics.
    pub fn count(&mut self, statistic: &'static str, amount: usize) {
        match self.counts.iter_mut().find(|(name, _)| *name == statistic) {
            Some((_, total)) => *total += amount as u64,
            None => self.counts.push((statistic, amount as u64)),
        }
    }

    /// Who wants to hear of folds and patterns. A pass hands this to each rewriter that it makes.
    pub fn listener(&self) -> Option<Arc<dyn Listener>> {
        match (self.trace.clone(), self.runner.manager.listener.clone()) {
            (Some(trace), Some(other)) => Some(Arc::new((trace, other))),
            (Some(trace), None) => Some(trace),
            (None, other) => other,
        }
    }

    /// The analysis `A` of `op`, which is computed unless an earlier result still holds.
    pub fn analysis<A: Analysis>(&mut self, op: Op) -> Arc<A> {
        let revision = self.ir.revision();
        self.runner.analyses.get(op, revision).unwrap_or_else(|| {
            let facts = Arc::new(A::compute(op, self));
            let name = std::any::type_name::<A>();
            assert!(self.ir.revision() == revision, "the analysis `{name}` edited the IR");
            self.runner.analyses.insert(op, revision, facts.clone());
            facts
        })
    }

    /// The analysis `A` of an enclosing op, if a pass on that op left one, as it was before the
    /// nested pipeline began. It cannot be computed here, where siblings are out of reach.
    pub fn outer_analysis<A: Analysis>(&self, ancestor: Op) -> Option<Arc<A>> {
        self.runner.analyses.get_outer(ancestor)
    }

    /// Promises that the edits of this pass keep every result of the analysis `A` true.
    pub fn preserve<A: Analysis>(&mut self) {
        self.runner.analyses.preserve::<A>();
    }

    /// Runs `pipeline` on `op`, which is the pass's own op or is inside it.
    pub fn run_pipeline(&mut self, pipeline: &Pipeline, op: Op) -> PassResult {
        let location = op.location(self.ir);
        let outcome = self.runner.run_apart(pipeline, self.ir, op);
        outcome
            .map_err(|_| Diagnostic::error(self.ir, location, "a pass's own pipeline failed here"))
    }

    /// Runs `pipeline`, in parallel, on those of `ops` that it is for. They must be isolated from
    /// above and inside the pass's own op, and none may hold another.
    pub fn run_pipeline_on_each(&mut self, pipeline: &Pipeline, ops: &[Op]) -> PassResult {
        let Some(location) = ops.first().map(|op| op.location(self.ir)) else { return Ok(()) };
        // What this pass has edited so far is not to be seen through stale analyses.
        self.runner.analyses.discard_stale(self.ir.revision());
        let outcome = self.runner.run_on_each(std::slice::from_ref(pipeline), self.ir, ops);
        outcome.map_err(|_| Diagnostic::error(self.ir, location, "a pass's own pipeline failed"))
    }
}

impl Deref for PassContext<'_, '_> {
    type Target = Ir;

    #[inline]
    fn deref(&self) -> &Ir {
        self.ir
    }
}

impl DerefMut for PassContext<'_, '_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Ir {
        self.ir
    }
}
