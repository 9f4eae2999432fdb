//! Watching passes run.

use std::time::Duration;

use plica_ir::{Ir, Op};

use super::AnyPass;

/// One run of a pass on one op.
#[derive(Clone, Copy)]
pub struct PassRun<'a> {
    /// The pass. Its address tells it from other passes of that name in the pipeline.
    pub pass: &'a AnyPass,
    /// The op that it runs on.
    pub op: Op,
    /// The IR, in which the insides of the op's siblings are out of reach unless an instrument
    /// [needs them](Instrument::needs_whole_ir).
    pub ir: &'a Ir,
}

/// How a run of a pass went.
#[derive(Clone, Copy, Debug)]
pub struct PassOutcome<'a> {
    /// Whether the pass edited the IR.
    pub changed: bool,
    /// Whether the pass failed or left IR that does not verify.
    pub failed: bool,
    /// The time in the pass.
    pub time: Duration,
    /// The time in the verifier after it.
    pub verification_time: Duration,
    /// What the pass [counted](super::PassContext::count).
    pub counts: &'a [(&'static str, u64)],
}

/// Is told of each run of a pass, on the thread that runs it.
///
/// What it adds to `log` reaches the user in the same order on any number of threads.
pub trait Instrument: Sync {
    /// Called before the pass.
    fn before(&self, _run: PassRun, _log: &mut String) {}

    /// Called after the pass and its verification, unless the pass panicked.
    fn after(&self, _run: PassRun, _outcome: PassOutcome, _log: &mut String) {}

    /// Whether it reads beyond the op of a run, which makes nested pipelines take turns.
    fn needs_whole_ir(&self) -> bool {
        false
    }
}
