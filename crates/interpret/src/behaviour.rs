//! What a function does on many arguments, and whether another may stand in for it.
//!
//! It may if it does the same wherever the first is defined: where that has undefined behaviour it
//! may do anything, and where that gives poison it may give any value.

use std::fmt::{self, Display};
use std::sync::{Mutex, MutexGuard, PoisonError};

use plica_ir::execute::{Buffer, Elements, Leeway, Memory, Numbers, Reason, Stop};
use plica_ir::interfaces::Callable;
use plica_ir::semantics::Datum;
use plica_ir::{Attribute, Ir, Op, Terminator, Type};

use crate::machine::result_types;
use crate::show::nested;
use crate::{Budget, Interpreter, Random, Sample, Sampler};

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

/// Where a value was seen.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Place {
    Result(usize),
    Argument(usize),
    /// A call to the outside, by name. Its arguments follow.
    Call(Attribute),
    Passed(usize),
    Global(Attribute),
    Abort,
}

#[derive(Clone, Debug)]
struct Seen {
    place: Place,
    /// The sizes and the elements, or `None` if the value is wholly poison or has been freed.
    value: Option<(Numbers, Vec<Datum>)>,
    /// What a global held at first. It stands for the global in a run that does not touch it.
    initial: Option<Datum>,
}

/// What one function does on some lists of arguments. It does not refer to the function.
#[derive(Clone, Debug)]
pub struct Behaviour {
    /// Each list of arguments on which the function is defined, its number, and what was seen.
    runs: Vec<(Vec<Sample>, u64, Vec<Seen>)>,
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
        let asks_outside = function.walk(ir).any(|op| {
            op.info(ir).is_none() || op.interface::<dyn plica_ir::interfaces::Call>(ir).is_some()
        });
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
                Ok(seen) => new.runs.push((row, number, seen)),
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

/// The world beyond the IR, during one run.
struct Outside {
    sampler: Sampler,
    seen: Vec<Seen>,
}

impl Outside {
    fn new(known: Vec<(Type, Datum)>) -> Self {
        let mut sampler = Sampler::new(Random::new(0));
        sampler.known = known;
        Self { sampler, seen: Vec::new() }
    }

    fn answer(
        &mut self,
        ir: &Ir,
        op: Op,
        memory: &mut Memory,
        passed: &[Datum],
    ) -> Result<Vec<Datum>, Stop> {
        let name = match op.interface::<dyn Callable>(ir) {
            Some(_) => op.symbol_name(ir),
            None => (op.info(ir).is_none() && !op.has_regions(ir)).then(|| ir.string(op.name(ir))),
        };
        let name =
            name.ok_or_else(|| Stop::unsupported("it implements neither Semantics nor Execute"))?;
        self.seen.push(Seen {
            place: Place::Call(name),
            value: Some(Default::default()),
            initial: None,
        });
        for (index, value) in passed.iter().enumerate() {
            self.seen.push(look(ir, memory, Place::Passed(index), value)?);
        }
        let answer = |ty: Type| {
            let missing =
                || Stop::unsupported(format!("there are no values of type {}", ty.display(ir)));
            self.sampler.sample(ir, ty).ok_or_else(missing)?.realize(memory)
        };
        result_types(ir, op).into_iter().map(answer).collect()
    }
}

fn lock(outside: &Mutex<Outside>) -> MutexGuard<'_, Outside> {
    outside.lock().unwrap_or_else(PoisonError::into_inner)
}

struct Runner<'a> {
    ir: &'a Ir,
    function: Op,
    interpreter: Interpreter<'a>,
    outside: &'a Mutex<Outside>,
    memory: usize,
}

impl<'a> Runner<'a> {
    fn new(ir: &'a Ir, function: Op, outside: &'a Mutex<Outside>, steps: u64) -> Self {
        // Memory costs time to fill, so it is scarce where steps are.
        let memory = (steps as usize).saturating_mul(32).clamp(1 << 20, 1 << 28);
        let interpreter = Interpreter::new(ir)
            .with_budget(Budget { steps, memory, depth: 200 })
            .with_fallback(move |op, memory, passed| lock(outside).answer(ir, op, memory, passed));
        Self { ir, function, interpreter, outside, memory }
    }

    fn run(&mut self, row: &[Sample], number: u64) -> Result<Vec<Seen>, Stop> {
        let (ir, memory) = (self.ir, self.interpreter.memory());
        *memory = Memory::new(self.memory);
        lock(self.outside).sampler.random = Random::new(number);
        let arguments = row.iter().map(|it| it.realize(memory)).collect::<Result<Vec<_>, _>>();
        let arguments =
            arguments.map_err(|_| Stop::unsupported("an argument has too odd a layout"))?;
        let outcome = self.interpreter.call(self.function, &arguments);
        let (mut seen, memory) =
            (std::mem::take(&mut lock(self.outside).seen), self.interpreter.memory());
        let results = match outcome {
            Err(stop) if stop.reason() == Reason::Aborted => {
                seen.push(Seen {
                    place: Place::Abort,
                    value: Some(Default::default()),
                    initial: None,
                });
                return Ok(seen);
            }
            outcome => outcome?,
        };
        for (index, value) in results.iter().enumerate() {
            seen.push(look(ir, memory, Place::Result(index), value)?);
        }
        for (index, value) in arguments.iter().enumerate() {
            if value.downcast::<Buffer>().is_some() {
                seen.push(look(ir, memory, Place::Argument(index), value)?);
            }
        }
        for (op, buffer, initial) in memory.globals() {
            let Some(name) = op.symbol_name(ir) else { continue };
            let now = look(ir, memory, Place::Global(name), &buffer.clone().into())?;
            seen.push(Seen { initial: Some(initial.clone()), ..now });
        }
        Ok(seen)
    }
}

/// A copy of `value` that can be compared once the run is over.
fn look(ir: &Ir, memory: &Memory, place: Place, value: &Datum) -> Result<Seen, Stop> {
    let mut value = match value {
        Datum::Poison => None,
        _ if let Some(buffer) = value.downcast::<Buffer>() => match memory.read(buffer) {
            Err(stop) if stop.reason() == Reason::Undefined => None,
            data => Some((buffer.sizes.clone(), data?)),
        },
        _ if let Some(elements) = value.downcast::<Elements>() => {
            let count = elements.ty.element_count(ir).filter(|&it| it <= 1 << 20);
            let count = count.ok_or_else(|| Stop::unsupported("a value has too many elements"))?;
            let data = (0..count as usize).map(|position| elements.get(position).clone());
            Some((elements.ty.shape(ir).unwrap_or_default().into(), data.collect()))
        }
        _ => Some((Numbers::new(), vec![value.clone()])),
    };
    for datum in value.iter_mut().flat_map(|(_, data)| data) {
        if let Datum::Other(other) = datum {
            let attr =
                other.attr(ir).ok_or_else(|| Stop::unsupported("a value cannot be compared"))?;
            *datum = Datum::from_attr(ir, attr);
        }
    }
    Ok(Seen { place, value, initial: None })
}

fn refines(before: &Datum, after: &Datum, leeway: Leeway) -> bool {
    match (before, after) {
        (Datum::Poison, _) => true,
        (Datum::Int(a), Datum::Int(b)) => a == b,
        (Datum::Float(a), Datum::Float(b)) => {
            let may_differ =
                a.is_nan() && b.is_nan() || leeway != Leeway::None && a.is_zero() && b.is_zero();
            a.bits() == b.bits() || may_differ
        }
        (Datum::Other(_), _) => before.downcast::<Attribute>() == after.downcast(),
        _ => false,
    }
}

impl Seen {
    fn is_global(&self) -> bool {
        matches!(self.place, Place::Global(_))
    }

    /// The global as a run leaves it that does not touch it.
    fn untouched(&self) -> Self {
        let elements = self.initial.as_ref().and_then(Datum::downcast::<Elements>);
        let value = self.value.as_ref().map(|(sizes, data)| {
            let initial = |at| elements.map_or(Datum::Poison, |it| it.get(at).clone());
            (sizes.clone(), (0..data.len()).map(initial).collect())
        });
        Self { place: self.place, value, initial: None }
    }

    fn describe(&self, ir: &Ir) -> String {
        match self.place {
            Place::Result(index) => format!("result {index}"),
            Place::Argument(index) => format!("what %arg{index} holds at the end"),
            Place::Call(name) => format!("a call of {}", name.display(ir)),
            Place::Passed(index) => format!("argument {index} of a call to the outside"),
            Place::Global(name) => format!("what the global {} holds at the end", name.display(ir)),
            Place::Abort => "an abort".into(),
        }
    }

    /// What differs, what it was and what it is.
    fn differs(&self, ir: &Ir, after: &Self, leeway: Leeway) -> Option<(String, String, String)> {
        const MOST_SHOWN: usize = 16;
        let ((sizes, old), subject) = (self.value.as_ref()?, || self.describe(ir));
        let whole = |sizes: &[i64], data: &[Datum]| match data.len() {
            1..=MOST_SHOWN => nested(ir, sizes, data),
            _ => format!("of sizes {sizes:?}"),
        };
        let Some((new_sizes, new)) = &after.value else {
            let was_poison = !old.is_empty() && old.iter().all(|it| matches!(it, Datum::Poison));
            return (!was_poison).then(|| (subject(), whole(sizes, old), "poison".into()));
        };
        let mismatch = || old.iter().zip(new).position(|(a, b)| !refines(a, b, leeway));
        if sizes == new_sizes && old.len() > MOST_SHOWN {
            let at = mismatch()?;
            let one = |data: &[Datum]| whole(&[], &data[at..=at]);
            return Some((format!("element {at} of {}", subject()), one(old), one(new)));
        }
        (sizes != new_sizes || mismatch().is_some())
            .then(|| (subject(), whole(sizes, old), whole(new_sizes, new)))
    }
}

fn first_difference(
    ir: &Ir,
    before: &[Seen],
    after: &[Seen],
    leeway: Leeway,
) -> Option<(String, String, String)> {
    let (before, old_globals) = before.split_at(before.partition_point(|it| !it.is_global()));
    let (after, new_globals) = after.split_at(after.partition_point(|it| !it.is_global()));
    for index in 0..before.len().max(after.len()) {
        match (before.get(index), after.get(index)) {
            (Some(old), Some(new)) if old.place == new.place => {
                if let difference @ Some(_) = old.differs(ir, new, leeway) {
                    return difference;
                }
            }
            (old, new) => {
                let event = |seen: Option<&Seen>| match seen {
                    Some(seen) if !matches!(seen.place, Place::Result(_) | Place::Argument(_)) => {
                        seen.describe(ir)
                    }
                    _ => "the return".into(),
                };
                return Some(("the next event".into(), event(old), event(new)));
            }
        }
    }
    old_globals.iter().chain(new_globals).find_map(|global| {
        let in_run = |globals: &[Seen]| {
            globals
                .iter()
                .find(|it| it.place == global.place)
                .cloned()
                .unwrap_or_else(|| global.untouched())
        };
        in_run(old_globals).differs(ir, &in_run(new_globals), leeway)
    })
}
