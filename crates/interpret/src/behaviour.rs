//! What a function does on many arguments, and whether another may stand in for it.
//!
//! It may if it does the same wherever the first is defined: where that has undefined behaviour it
//! may do anything, and where that gives poison it may give any value.

use std::collections::HashSet;
use std::fmt::{self, Display};
use std::sync::Mutex;

use plica_ir::execute::{Leeway, Reason};
use plica_ir::interfaces::{Call, Callable};
use plica_ir::semantics::Datum;
use plica_ir::{Attribute, Ir, Op, Terminator, Type};

use crate::runner::{Outside, Runner};
use crate::seen::{Seen, first_difference};
use crate::{Sample, Sampler};

/// How much running a [`Behaviour`] is worth.
#[derive(Clone, Copy, Debug)]
pub struct Effort {
    /// All lists of arguments are tried if there are at most this many.
    pub exhaustive: usize,
    /// Otherwise this many are.
    pub samples: usize,
    /// A run that takes more steps than this tells nothing.
    pub steps: u64,
}

/// How much longer than it was allowed at first a function may run, before it counts as endless.
const PATIENCE: u64 = 64;

/// What one function does on some lists of arguments. It does not refer to the function.
#[derive(Clone, Debug)]
pub struct Behaviour {
    /// Each list of arguments on which the function is defined, its number, and what was seen.
    runs: Vec<(Vec<Sample>, u64, Vec<Seen>)>,
    /// The names of the function's unregistered ops, and of all else that its runs called.
    outsiders: HashSet<Attribute>,
    known: Vec<(Type, Datum)>,
    effort: Effort,
    leeway: Leeway,
    is_exhaustive: bool,
    /// Why some run told nothing.
    obstacle: Option<String>,
    steps: u64,
}

/// How a function compares with the one whose place it takes.
#[derive(Clone, Debug)]
pub enum Verdict {
    /// It does the same, or is more defined.
    Refines {
        /// On how many lists of arguments there was something to compare.
        runs: usize,
        /// Whether every list was tried.
        is_exhaustive: bool,
    },
    /// It does something else.
    Differs(Difference),
    /// The first function gave nothing but poison and undefined behaviour, so anything would do.
    Vacuous,
    /// Nothing could be compared, for this reason.
    Unknown(String),
}

/// A list of arguments on which two functions differ, and how.
#[derive(Clone, Debug)]
pub struct Difference {
    /// Each argument as text.
    pub arguments: Vec<String>,
    /// What differs, such as "result 0".
    pub subject: String,
    /// What that was at first.
    pub before: String,
    /// What it is now.
    pub after: String,
}

impl Difference {
    /// The arguments with their names, as `%arg0 = 1, %arg1 = poison`.
    pub fn inputs(&self) -> String {
        const LONGEST: usize = 200;
        let named = |(index, text): (usize, &String)| match text.char_indices().nth(LONGEST) {
            Some((end, _)) => format!("%arg{index} = {}...", &text[..end]),
            None => format!("%arg{index} = {text}"),
        };
        self.arguments.iter().enumerate().map(named).collect::<Vec<_>>().join(", ")
    }
}

impl Display for Difference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.arguments.is_empty() {
            write!(f, "with {}: ", self.inputs())?;
        }
        write!(f, "{} was {}, and is now {}", self.subject, self.before, self.after)
    }
}

impl Behaviour {
    /// Runs a valid [`Callable`] on arguments from `sampler`, and near its own constants.
    ///
    /// Declared functions and unregistered ops stand for the outside world: what is passed to them
    /// is part of the behaviour, and they answer with samples.
    pub fn observe(ir: &Ir, function: Op, sampler: &mut Sampler, effort: Effort) -> Self {
        let types =
            function.interface::<dyn Callable>(ir).map_or(&[][..], |it| it.signature(ir).inputs);
        let (known, given) = (sampler.known.clone(), sampler.known.len());
        let constants = function.walk(ir).flat_map(|op| op.results(ir)).filter_map(|value| {
            Some((
                value.ty(ir),
                Datum::from_attr(ir, value.constant_attr(ir).filter(|it| !it.is_poison(ir))?),
            ))
        });
        sampler.known.extend(constants.take(64));
        let all = sampler.all(types, effort.exhaustive.max(1));
        let unregistered = function.walk(ir).filter(|op| op.info(ir).is_none());
        let outsiders: HashSet<_> = unregistered.map(|op| ir.string(op.name(ir))).collect();
        let asks_outside = !outsiders.is_empty()
            || function.walk(ir).any(|op| op.interface::<dyn Call>(ir).is_some());
        // What the outside answers is an input too, and differs from one run to the next.
        let all = all.filter(|rows| !asks_outside || rows.len() >= effort.samples);
        let is_exhaustive = all.is_some() && !asks_outside;
        let rows = all.map_or_else(|| sampler.some(ir, types, effort.samples), Ok);
        sampler.known.truncate(given);

        let leeway = function.walk(ir).map(|op| leeway_of(ir, op)).max().unwrap_or_default();
        let obstacle =
            rows.as_ref().err().map(|ty| format!("there are no values of type {}", ty.display(ir)));
        let mut new = Self {
            runs: Vec::new(),
            outsiders,
            known: known.clone(),
            effort,
            leeway,
            is_exhaustive,
            obstacle,
            steps: 0,
        };
        let outside = Mutex::new(Outside::new(known));
        let mut runner = Runner::new(ir, function, &outside, effort.steps);
        for (number, row) in (0..).zip(rows.unwrap_or_default()) {
            let outcome = runner.run(&row, number);
            new.steps += runner.interpreter.steps();
            match outcome {
                Ok(seen) => {
                    new.outsiders.extend(seen.iter().filter_map(Seen::callee));
                    new.runs.push((row, number, seen));
                }
                Err(stop) if stop.reason() == Reason::Undefined => {}
                Err(stop) => {
                    (new.is_exhaustive, new.obstacle) = (false, Some(stop.describe(ir)));
                    if stop.reason() == Reason::Unsupported && new.runs.is_empty() && number > 8 {
                        break;
                    }
                }
            }
        }
        new
    }

    /// How many ops were run.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// Runs `function`, which has the same signature, wherever the first was defined.
    pub fn compare(&self, ir: &Ir, function: Op) -> Verdict {
        let outside = Mutex::new(Outside::new(self.known.clone()));
        let mut runner = Runner::new(ir, function, &outside, self.effort.steps * PATIENCE);
        let (mut runs, mut obstacle) = (0, self.obstacle.clone());
        for (row, number, before) in &self.runs {
            let was_defined = |after| Some(("the behaviour".into(), "defined".into(), after));
            let difference = match runner.run(row, *number) {
                Ok(after) => first_difference(ir, before, &after, self.leeway),
                Err(stop) if stop.reason() == Reason::Undefined => {
                    let place = stop.op().map(|op| format!(" in '{}'", op.name(ir)));
                    was_defined(format!(
                        "undefined{}: {}",
                        place.unwrap_or_default(),
                        stop.message()
                    ))
                }
                Err(_) if runner.interpreter.steps() > self.effort.steps * (PATIENCE - 1) => {
                    was_defined(format!("a run of over {} steps", runner.interpreter.steps()))
                }
                Err(stop) => {
                    obstacle = Some(stop.describe(ir));
                    continue;
                }
            };
            match difference {
                Some(_) if self.leeway == Leeway::Approximate => {
                    return Verdict::Unknown("results differ, but may be approximate".into());
                }
                Some(_) if let Some(op) = self.new_unregistered(ir, function) => {
                    return Verdict::Unknown(format!("what '{}' does is not known", op.name(ir)));
                }
                Some((subject, before, after)) => {
                    let arguments = row.iter().map(|sample| sample.show(ir)).collect();
                    return Verdict::Differs(Difference { arguments, subject, before, after });
                }
                None => {
                    runs +=
                        usize::from(before.is_empty() || before.iter().any(|it| it.value.is_some()))
                }
            }
        }
        match (runs, obstacle) {
            (0, Some(obstacle)) => Verdict::Unknown(obstacle),
            (0, None) => Verdict::Vacuous,
            (_, obstacle) => {
                Verdict::Refines { runs, is_exhaustive: self.is_exhaustive && obstacle.is_none() }
            }
        }
    }

    /// An op that a lowering to an unregistered dialect has made. It is no call to the outside.
    fn new_unregistered(&self, ir: &Ir, function: Op) -> Option<Op> {
        let is_new = |op: &Op| !self.outsiders.contains(&ir.string(op.name(ir)));
        function.walk(ir).filter(|op| op.info(ir).is_none()).find(is_new)
    }
}

/// The sign of a zero can change any value that is computed from it.
fn leeway_of(ir: &Ir, op: Op) -> Leeway {
    let is_final = |user: Op| {
        user.has_trait::<Terminator>(ir)
            && user.parent(ir).is_some_and(|it| it.as_function(ir).is_some())
            && user.successors(ir).len() == 0
    };
    match op.leeway(ir) {
        Leeway::SignOfZero if !op.users(ir).all(is_final) => Leeway::Approximate,
        leeway => leeway,
    }
}
