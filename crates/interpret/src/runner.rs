//! Running a function on samples, in a world that records what it is told and answers at random.

use std::sync::{Mutex, MutexGuard, PoisonError};

use plica_ir::execute::{Buffer, Memory, Reason, Stop};
use plica_ir::interfaces::Callable;
use plica_ir::semantics::Datum;
use plica_ir::{Ir, Op, Type};

use crate::machine::result_types;
use crate::seen::{Place, Seen, look};
use crate::{Budget, Interpreter, Random, Sample, Sampler};

/// The world beyond the IR, during one run.
pub(crate) struct Outside {
    sampler: Sampler,
    seen: Vec<Seen>,
}

impl Outside {
    pub fn new(known: Vec<(Type, Datum)>) -> Self {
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
        self.seen.push(Seen::event(Place::Call(name)));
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

pub(crate) struct Runner<'a> {
    ir: &'a Ir,
    function: Op,
    pub interpreter: Interpreter<'a>,
    outside: &'a Mutex<Outside>,
    memory: usize,
}

impl<'a> Runner<'a> {
    pub fn new(ir: &'a Ir, function: Op, outside: &'a Mutex<Outside>, steps: u64) -> Self {
        // Memory costs time to fill, so it is scarce where steps are.
        let memory = (steps as usize).saturating_mul(32).clamp(1 << 20, 1 << 28);
        let interpreter = Interpreter::new(ir)
            .with_budget(Budget { steps, memory, depth: 200 })
            .with_fallback(move |op, memory, passed| lock(outside).answer(ir, op, memory, passed));
        Self { ir, function, interpreter, outside, memory }
    }

    pub fn run(&mut self, row: &[Sample], number: u64) -> Result<Vec<Seen>, Stop> {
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
                seen.push(Seen::event(Place::Abort));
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
