//! Runs pipelines: scheduling, verification, and keeping the output in order.

use std::sync::Arc;
use std::time::Instant;

use plica_ir::{Diagnostic, Ir, IsolatedFromAbove, Op, panics};

use super::analysis::Cache;
use super::pipeline::Step;
use super::{AnyPass, Instrument, PassContext, PassOutcome, PassRun, Pipeline};
use crate::{Listener, Trace};

/// Something that a pipeline has to tell the user.
#[derive(Clone, Debug)]
pub enum Message {
    /// An error, a warning or a remark.
    Diagnostic(Diagnostic),
    /// Text that a pass or an instrument logged.
    Text(String),
}

/// A pipeline stopped at an error, which was sent as a [`Message`]. The IR may be invalid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the pass pipeline failed")]
pub struct PipelineFailed;

/// The settings with which pipelines run.
#[derive(Default)]
pub struct PassManager<'a> {
    skips_verification: bool,
    instruments: Vec<&'a dyn Instrument>,
    traces_rewrites: bool,
    pub(super) listener: Option<Arc<dyn Listener>>,
}

impl<'a> PassManager<'a> {
    /// A manager that verifies after each pass that changes something.
    pub fn new() -> Self {
        Self::default()
    }

    /// Sets whether the IR is verified after each pass that changes it.
    #[must_use]
    pub fn verify_each(self, verifies: bool) -> Self {
        Self { skips_verification: !verifies, ..self }
    }

    /// Adds an instrument.
    #[must_use]
    pub fn with(mut self, instrument: &'a dyn Instrument) -> Self {
        self.instruments.push(instrument);
        self
    }

    /// Sets whether each fold and pattern is logged with the ops before and after, in an order
    /// that does not depend on threads.
    #[must_use]
    pub fn trace_rewrites(self, traces_rewrites: bool) -> Self {
        Self { traces_rewrites, ..self }
    }

    /// Sets who hears of each fold and pattern. Nested pipelines call it from several threads.
    #[must_use]
    pub fn with_listener(self, listener: Arc<dyn Listener>) -> Self {
        Self { listener: Some(listener), ..self }
    }

    /// Runs `pipeline` on `op`. The messages are the same, in the same order, on any number of
    /// threads: a failure on one op does not stop the work on its siblings.
    pub fn run(
        &self,
        pipeline: &Pipeline,
        ir: &mut Ir,
        op: Op,
        sink: &mut dyn FnMut(Message),
    ) -> Result<(), PipelineFailed> {
        Runner { manager: self, sink, analyses: Cache::default() }.run(pipeline, ir, op)
    }
}

type Outcome = Result<(), PipelineFailed>;

/// The state of one thread of work.
pub(super) struct Runner<'r> {
    pub manager: &'r PassManager<'r>,
    sink: &'r mut dyn FnMut(Message),
    pub analyses: Cache<'r>,
}

impl Runner<'_> {
    pub fn send(&mut self, message: Message) {
        (self.sink)(message);
    }

    fn fail(&mut self, error: Diagnostic) -> Outcome {
        self.send(Message::Diagnostic(error));
        Err(PipelineFailed)
    }

    /// Runs a pipeline in the middle of a pass, whose promises about analyses do not cover it.
    pub fn run_apart(&mut self, pipeline: &Pipeline, ir: &mut Ir, op: Op) -> Outcome {
        self.manager.run(pipeline, ir, op, self.sink)
    }

    fn run(&mut self, pipeline: &Pipeline, ir: &mut Ir, op: Op) -> Outcome {
        if let Some(anchor) = pipeline.anchor().filter(|&anchor| anchor != op.name(ir)) {
            return self.fail(op.error(ir, format_args!("cannot run a pipeline for '{anchor}'")));
        }
        for step in &pipeline.steps {
            match step {
                Step::Pass(pass) => self.run_pass(pass, ir, op)?,
                Step::Nested(pipelines) => self.run_nested(pipelines, ir, op)?,
            }
            self.analyses.settle(ir.revision());
        }
        Ok(())
    }

    fn run_pass(&mut self, pass: &AnyPass, ir: &mut Ir, op: Op) -> Outcome {
        let name = pass.name();
        if !pass.anchor().accepts(ir, op) {
            return self.fail(op.error(ir, format_args!("is not one that '{name}' can run on")));
        }
        self.tell(|instrument, log| instrument.before(PassRun { pass, op, ir }, log));

        // A panic may leave the op out of reach.
        let (kind, location, revision) = (op.kind(ir), op.location(ir), ir.revision());
        let start = Instant::now();
        let trace = self.manager.traces_rewrites.then(|| Arc::new(Trace::new(Vec::new())));
        let mut cx = PassContext { ir, runner: self, trace, counts: Vec::new(), has_failed: false };
        let result = panics::catch(|| {
            let result = pass.run(op, &mut cx);
            assert!(op.is_live(&cx), "it erased the op that it runs on");
            result
        });
        let (time, PassContext { trace, counts, has_failed, .. }) = (start.elapsed(), cx);
        if let Some(trace) = trace {
            self.send(Message::Text(trace.text()));
        }

        let changed = ir.revision() != revision;
        let outcome = match result {
            Err(panic) => {
                return self.fail(panic.blame(
                    ir,
                    format_args!("the pass '{name}'"),
                    kind.as_str(ir),
                    location,
                ));
            }
            Ok(Err(error)) => self.fail(error),
            Ok(Ok(())) if has_failed => Err(PipelineFailed),
            Ok(Ok(())) if changed && !self.manager.skips_verification => {
                op.verify(ir).or_else(|error| {
                    let blame = format!("the pass '{name}' left this invalid");
                    self.fail(error.with_note(ir, location, blame))
                })
            }
            Ok(Ok(())) => Ok(()),
        };
        let (failed, verification_time) = (outcome.is_err(), start.elapsed() - time);
        let report = PassOutcome { changed, failed, time, verification_time, counts: &counts };
        self.tell(|instrument, log| instrument.after(PassRun { pass, op, ir }, report, log));
        outcome
    }

    fn run_nested(&mut self, pipelines: &[Pipeline], ir: &mut Ir, parent: Op) -> Outcome {
        let is_selected = |&op: &Op| pipelines.iter().any(|pipeline| pipeline.selects(ir, op));
        let children = parent.regions(ir).flat_map(|region| region.ops(ir));
        let ops: Vec<Op> = children.filter(is_selected).collect();
        let revision = ir.revision();
        self.run_on_each(pipelines, ir, &ops)?;

        // Each op has been verified alone. What is left is how they fit together.
        if ir.revision() != revision && !self.manager.skips_verification {
            parent.verify_outside_isolated(ir).or_else(|error| self.fail(error))?;
        }
        Ok(())
    }

    /// Runs on each of `ops`, in parallel, the pipelines that select it.
    pub fn run_on_each(&mut self, pipelines: &[Pipeline], ir: &mut Ir, ops: &[Op]) -> Outcome {
        if let Some(op) = ops.iter().find(|op| !op.has_trait::<IsolatedFromAbove>(ir)) {
            let message =
                "cannot have a nested pipeline: it is not known to be isolated from above";
            return self.fail(op.error(ir, message));
        }

        let (manager, outer) = (self.manager, &self.analyses);
        let work = |ir: &mut Ir, op: Op, sink: &mut dyn FnMut(Message)| {
            let mut runner = Runner { manager, sink, analyses: Cache::inside(outer) };
            pipelines.iter().try_for_each(|pipeline| match pipeline.selects(ir, op) {
                true => runner.run(pipeline, ir, op),
                false => Ok(()),
            })
        };
        let mut outcome = Ok(());
        if manager.instruments.iter().any(|instrument| instrument.needs_whole_ir()) {
            // With no workers to contain it, a failure may have damaged any part of the IR.
            outcome = ops.iter().try_for_each(|&op| work(ir, op, self.sink));
        } else {
            let buffered = ir.for_each_isolated(ops, |ir, op| {
                let mut messages = Vec::new();
                (work(ir, op, &mut |message| messages.push(message)), messages)
            });
            for (own, messages) in buffered {
                outcome = outcome.and(own);
                messages.into_iter().for_each(&mut *self.sink);
            }
        }
        outcome
    }

    fn tell(&mut self, mut call: impl FnMut(&dyn Instrument, &mut String)) {
        let mut log = String::new();
        self.manager.instruments.iter().for_each(|&instrument| call(instrument, &mut log));
        if !log.is_empty() {
            self.send(Message::Text(log));
        }
    }
}
