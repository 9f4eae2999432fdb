//! `--check-rewrites`: runs each function before and after each rewrite and each pass.

use std::collections::{BTreeMap, HashMap};
use std::fmt;
use std::sync::{Mutex, MutexGuard, PoisonError};

use plica_interpret::{Behaviour, Effort, Random, Sampler, Verdict};
use plica_ir::interfaces::Callable;
use plica_ir::{Diagnostic, Ir, Location, Op, Type, Visibility};
use plica_rewrite::pass::{Instrument, PassOutcome, PassRun};
use plica_rewrite::{Firing, Inspector, Listener};

use crate::Progress;

const EFFORT: Effort = Effort { exhaustive: 300, samples: 32, steps: 1 << 20 };

/// How many ops may be run, for each function, to check single rewrites. Each check runs the whole
/// function, so the cost would otherwise be quadratic.
const ALLOWANCE: u64 = 1 << 26;

/// What verifying and preparing an op costs, in ops that are run.
const OVERHEAD: u64 = 64;

const VACUOUS: &str = "the function was undefined on every input that was tried";

/// A function as it was.
struct Record {
    function: Op,
    signature: (Vec<Type>, Vec<Type>),
    behaviour: Behaviour,
}

#[derive(Default)]
struct State {
    /// For each pass that is running, the functions that it must keep.
    passes: Vec<Vec<Record>>,
    /// The function that is being rewritten at one revision, or why it cannot be checked.
    latest: Option<(u64, Op, Result<Record, &'static str>)>,
    /// The op that rules are being tried on: its function and its place.
    subject: Option<(Op, Location)>,
    spent: HashMap<Op, u64>,
    rewrites: u64,
    functions: u64,
    unchecked: BTreeMap<(&'static str, String), u64>,
    failure: Option<Diagnostic>,
    progress: Progress,
}

impl State {
    fn show_progress(&mut self, ir: &Ir, function: Op) {
        let Self { rewrites, functions, progress, .. } = self;
        progress.show(fmt::from_fn(|f| {
            write!(
                f,
                "Checked {rewrites} rewrites and {functions} functions; now in {}",
                name(ir, function)
            )
        }));
    }
}

pub struct Check(Mutex<State>);

impl Check {
    pub fn new(shows_progress: bool) -> Self {
        let progress = if shows_progress { Progress::on_terminal() } else { Progress::default() };
        Self(Mutex::new(State { progress, ..State::default() }))
    }

    pub fn clear_progress(&self) {
        self.state().progress.clear();
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The first pass that changed a result. A wrong rewrite fails its pass instead.
    pub fn take_failure(&self) -> Option<Diagnostic> {
        self.state().failure.take()
    }

    /// What was checked, and what could not be.
    pub fn report(&self) -> String {
        let State { rewrites, functions, unchecked, .. } = &*self.state();
        let lines = unchecked
            .iter()
            .map(|((what, why), count)| format!("  not checked ({what}: {count}): {why}\n"));
        format!("Checked rewrites: {rewrites}; functions across a pass: {functions}\n")
            + &lines.collect::<String>()
    }
}

fn signature(ir: &Ir, op: Op) -> Option<(Vec<Type>, Vec<Type>)> {
    let callable =
        op.interface::<dyn Callable>(ir).filter(|it| !it.callable_region(ir).is_empty(ir))?;
    Some((callable.signature(ir).inputs.into(), callable.signature(ir).results.into()))
}

fn name(ir: &Ir, function: Op) -> String {
    let name = function.symbol_name(ir).and_then(|name| name.as_bytes(ir));
    name.map_or("a function".into(), |name| format!("@{}", name.escape_ascii()))
}

impl Record {
    fn of(ir: &Ir, function: Op) -> Option<Self> {
        let signature = signature(ir, function)?;
        let behaviour = Behaviour::observe(ir, function, &mut Sampler::new(Random::new(0)), EFFORT);
        Some(Self { function, signature, behaviour })
    }

    fn compare(&self, ir: &Ir) -> Verdict {
        match self.function.is_live(ir).then(|| signature(ir, self.function)).flatten() {
            Some(now) if now == self.signature => self.behaviour.compare(ir, self.function),
            _ => Verdict::Unknown("the function was replaced, or its signature changed".into()),
        }
    }
}

impl Instrument for Check {
    fn before(&self, PassRun { ir, op: root, .. }: PassRun, _: &mut String) {
        // A pass that sees all callers of a private function may fit it to their arguments.
        let must_stay = |&op: &Op| op == root || op.visibility(ir) == Visibility::Public;
        let mut state = self.state();
        let is_sound = state.failure.is_none();
        let functions = root.walk(ir).filter(|op| op.has_regions(ir) && is_sound).filter(must_stay);
        let records = functions.filter_map(|op| Record::of(ir, op));
        let records = records.inspect(|it| state.show_progress(ir, it.function)).collect();
        state.passes.push(records);
    }

    fn after(&self, PassRun { ir, pass, .. }: PassRun, outcome: PassOutcome, _: &mut String) {
        let mut state = self.state();
        let records = state.passes.pop().filter(|_| outcome.changed && !outcome.failed);
        for record in records.into_iter().flatten() {
            match record.compare(ir) {
                Verdict::Refines { .. } => {
                    state.functions += 1;
                    state.show_progress(ir, record.function);
                }
                Verdict::Vacuous => {
                    *state.unchecked.entry(("functions", VACUOUS.into())).or_default() += 1
                }
                Verdict::Unknown(why) => {
                    *state.unchecked.entry(("functions", why)).or_default() += 1
                }
                Verdict::Differs(difference) => {
                    let (place, name) = (record.function.location(ir), name(ir, record.function));
                    let message = format!(
                        "the pass '{}' changes what {name} does\n  {difference}",
                        pass.name()
                    );
                    state.failure.get_or_insert(Diagnostic::error(ir, place, message));
                }
            }
        }
    }

    fn needs_whole_ir(&self) -> bool {
        true
    }
}

impl Listener for Check {
    fn wants_ops(&self) -> bool {
        true
    }

    fn fired(&self, _: &[Firing]) {}

    fn inspector(&self) -> Option<&dyn Inspector> {
        Some(self)
    }
}

impl Inspector for Check {
    fn before_rules(&self, ir: &Ir, op: Op) {
        let mut state = self.state();
        let function =
            op.ancestors(ir).find(|&it| it != op && it.interface::<dyn Callable>(ir).is_some());
        state.subject = function.filter(|_| state.failure.is_none()).zip(Some(op.location(ir)));
        let Some((function, _)) = state.subject else { return };
        state.show_progress(ir, function);
        if state.latest.as_ref().is_some_and(|it| (it.0, it.1) == (ir.revision(), function)) {
            return;
        }
        let spent = state.spent.entry(function).or_default();
        let record = if *spent > ALLOWANCE {
            Err("the function takes too long to run after each one")
        } else {
            *spent += function.walk(ir).count() as u64 * OVERHEAD;
            let record = function.verify(ir).ok().and_then(|()| Record::of(ir, function));
            record.ok_or("the function was not valid before")
        };
        *spent += record.as_ref().map_or(0, |record| 2 * record.behaviour.steps());
        state.latest = Some((ir.revision(), function, record));
    }

    fn after_rule(&self, ir: &Ir, firing: &Firing) -> Result<(), Diagnostic> {
        let mut state = self.state();
        let why = match (state.subject, &state.latest) {
            (Some((function, place)), Some((.., Ok(record)))) if function.is_live(ir) => {
                let blame = |fault: String| {
                    let change = firing.to_string();
                    let change = change.split_once('\n').unwrap_or_default().1.trim_end();
                    Diagnostic::error(
                        ir,
                        place,
                        format!("the rewrite '{}' {fault}\n{change}", firing.rule),
                    )
                };
                if let Err(error) = function.verify(ir) {
                    let blame = blame("leaves invalid IR".into());
                    return Err(blame.with_note(ir, error.location(), error.message()));
                }
                match record.compare(ir) {
                    Verdict::Refines { .. } => None,
                    Verdict::Vacuous => Some(VACUOUS.into()),
                    Verdict::Unknown(why) => Some(why),
                    Verdict::Differs(difference) => {
                        return Err(blame(format!(
                            "changes what {} does\n  {difference}",
                            name(ir, function)
                        )));
                    }
                }
            }
            (Some(_), Some((.., Err(why)))) => Some(why.to_string()),
            _ if state.failure.is_some() => return Ok(()),
            _ => Some("the op is in no function".into()),
        };
        match why {
            Some(why) => *state.unchecked.entry(("rewrites", why)).or_default() += 1,
            None => state.rewrites += 1,
        }
        Ok(())
    }
}
