//! The interpreter's state, and the loop that runs prepared code.

use std::mem;
use std::sync::Arc;

use hashbrown::HashMap;
use plica_ir::execute::{Body, Buffer, Data, Elements, Machine, Memory, Reason, Slot, Stop};
use plica_ir::interfaces::Callable;
use plica_ir::semantics::{Datum, OnPoison};
use plica_ir::{Attribute, Ir, Op, Type, panics, stack};

use crate::code::{CallSite, Code, End, RegionCode, Step, Target, Work};
use crate::elementwise::{self, stop_for};

/// What a program may use before it is stopped.
#[derive(Clone, Copy, Debug)]
pub struct Budget {
    /// How many ops each [call](Interpreter::call) may run. There is no limit by default.
    pub steps: u64,
    /// How many bytes buffers and call frames may take, at 32 for each element. 2 GiB by default.
    pub memory: usize,
    /// How deeply calls and regions may nest. 100,000 by default.
    pub depth: usize,
}

impl Default for Budget {
    fn default() -> Self {
        Self { steps: u64::MAX, memory: 2 << 30, depth: 100_000 }
    }
}

type Results = Result<Vec<Datum>, Stop>;
type External<'a> = Box<dyn FnMut(&mut Memory, &[Datum]) -> Results + Send + 'a>;
type Fallback<'a> = Box<dyn FnMut(Op, &mut Memory, &[Datum]) -> Results + Send + 'a>;

/// Runs the functions of valid IR. Each is prepared at its first call, and memory lasts from one
/// call to the next.
pub struct Interpreter<'a> {
    ir: &'a Ir,
    budget: Budget,
    /// The code of each function that was called. A declaration has none.
    prepared: HashMap<Op, Option<Arc<Code>>>,
    externals: HashMap<Attribute, External<'a>>,
    fallback: Option<Fallback<'a>>,
    memory: Memory,
    steps_left: u64,
    depth: usize,
}

impl<'a> Interpreter<'a> {
    /// An interpreter with the default [`Budget`] and no external functions.
    pub fn new(ir: &'a Ir) -> Self {
        let budget = Budget::default();
        Self {
            ir,
            budget,
            prepared: HashMap::new(),
            externals: HashMap::new(),
            fallback: None,
            memory: Memory::new(budget.memory),
            steps_left: budget.steps,
            depth: 0,
        }
    }

    /// Sets the budget, and empties the memory.
    #[must_use]
    pub fn with_budget(self, budget: Budget) -> Self {
        Self { budget, memory: Memory::new(budget.memory), steps_left: budget.steps, ..self }
    }

    /// Supplies the function `name`, which the IR only declares.
    #[must_use]
    pub fn with_external(
        mut self,
        name: &str,
        function: impl FnMut(&mut Memory, &[Datum]) -> Results + Send + 'a,
    ) -> Self {
        self.externals.insert(self.ir.string(name), Box::new(function));
        self
    }

    /// Supplies every other declared function, and every op that has no meaning. `run` gets that
    /// function or op.
    #[must_use]
    pub fn with_fallback(
        self,
        run: impl FnMut(Op, &mut Memory, &[Datum]) -> Results + Send + 'a,
    ) -> Self {
        Self { fallback: Some(Box::new(run)), ..self }
    }

    /// The buffers: to make arguments, and to read results.
    pub fn memory(&mut self) -> &mut Memory {
        &mut self.memory
    }

    /// How many ops the latest call ran.
    pub fn steps(&self) -> u64 {
        self.budget.steps - self.steps_left
    }

    /// Runs a [`Callable`] op, and gives its results.
    pub fn call(&mut self, function: Op, arguments: &[Datum]) -> Results {
        let ir = self.ir;
        let inputs = function.interface::<dyn Callable>(ir).map(|it| it.signature(ir).inputs);
        if !inputs.is_some_and(|inputs| all_fit(ir, arguments, inputs.iter().copied())) {
            return Err(Stop::unsupported("it does not take these arguments").at(function));
        }
        self.steps_left = self.budget.steps;
        let mut values = Data::from(arguments);
        self.invoke(function, &mut values).map_err(|stop| stop.at(function))?;
        Ok(values.into_vec())
    }

    /// Replaces the arguments in `values` by the results.
    fn invoke(&mut self, function: Op, values: &mut Data) -> Result<(), Stop> {
        let ir = self.ir;
        let prepare = || {
            let region = function.interface::<dyn Callable>(ir)?.callable_region(ir);
            (!region.is_empty(ir)).then(|| Arc::new(Code::new(ir, region)))
        };
        let Some(code) = self.prepared.entry(function).or_insert_with(prepare).clone() else {
            return self.ask_host(function, values);
        };
        self.memory.reserve(code.frame.len())?;
        let mut call = Activation { frame: code.frame.clone(), code: &code, shared: self };
        let outcome = call.run(Body(0), &[], values);
        self.memory.release(code.frame.len());
        outcome
    }

    /// Has the host run a declared function, or an op without a meaning.
    fn ask_host(&mut self, op: Op, values: &mut Data) -> Result<(), Stop> {
        let (ir, name) = (self.ir, op.symbol_name(self.ir));
        let results = match (name.and_then(|it| self.externals.get_mut(&it)), &mut self.fallback) {
            (Some(external), _) => external(&mut self.memory, values)?,
            (None, Some(fallback)) => fallback(op, &mut self.memory, values)?,
            (None, None) => {
                return Err(Stop::unsupported(match name {
                    Some(name) => format!("the function {} has no body", name.display(ir)),
                    None => "it implements neither Semantics nor Execute".into(),
                }));
            }
        };
        if !all_fit(ir, &results, result_types(ir, op).into_iter()) {
            return Err(Stop::unsupported(
                "the host gave results of other types than are declared",
            ));
        }
        *values = results.into();
        Ok(())
    }

    #[inline]
    fn spend(&mut self, steps: u64) -> Result<(), Stop> {
        let left = self.steps_left.checked_sub(steps);
        self.steps_left = left.ok_or_else(|| Stop::new(Reason::Exhausted, "too many steps"))?;
        Ok(())
    }
}

/// The types that a function gives, or else those of the op's results.
pub(crate) fn result_types(ir: &Ir, op: Op) -> Vec<Type> {
    match op.interface::<dyn Callable>(ir) {
        Some(function) => function.signature(ir).results.to_vec(),
        None => op.results(ir).types().collect(),
    }
}

fn all_fit(ir: &Ir, values: &[Datum], types: impl ExactSizeIterator<Item = Type>) -> bool {
    values.len() == types.len() && values.iter().zip(types).all(|(value, ty)| fits(ir, value, ty))
}

fn fits(ir: &Ir, value: &Datum, ty: Type) -> bool {
    if let Some(buffer) = value.downcast::<Buffer>() {
        let has_rank = ty.shape(ir).is_none_or(|shape| shape.len() == buffer.sizes.len());
        return ty.as_memref(ir).is_some() && has_rank;
    }
    if let Some(elements) = value.downcast::<Elements>() {
        return elements.ty.element(ir) == ty.element(ir) && elements.ty.compatible_shape(ir, ty);
    }
    // A dialect's type may have numbers as its values.
    let is_builtin = ty.is_scalar() || ty.is_shaped(ir);
    match value {
        Datum::Poison => true,
        Datum::Int(int) => !is_builtin || ty.int_or_index_width() == Some(int.width()),
        Datum::Float(float) => !is_builtin || ty.float_format() == Some(float.format()),
        Datum::Other(_) => !ty.is_scalar(),
    }
}

/// One call of one function.
struct Activation<'c, 'a> {
    frame: Vec<Datum>,
    code: &'c Code,
    shared: &'c mut Interpreter<'a>,
}

impl Machine for Activation<'_, '_> {
    fn ir(&self) -> &Ir {
        self.shared.ir
    }

    #[inline]
    fn get(&self, Slot(slot): Slot) -> &Datum {
        &self.frame[slot as usize]
    }

    #[inline]
    fn set(&mut self, Slot(slot): Slot, value: Datum) {
        self.frame[slot as usize] = value;
    }

    fn memory(&self) -> &Memory {
        &self.shared.memory
    }

    fn memory_mut(&mut self) -> &mut Memory {
        &mut self.shared.memory
    }

    fn run(&mut self, Body(body): Body, leading: &[Datum], values: &mut Data) -> Result<(), Stop> {
        let region = &self.code.regions[body as usize];
        let Some(entry) = region.blocks.first() else { return Ok(()) };
        if self.shared.depth >= self.shared.budget.depth {
            return Err(Stop::new(Reason::Exhausted, "calls nest too deeply"));
        }
        let (first, rest) = entry.arguments.split_at(leading.len());
        first.iter().zip(leading).for_each(|(&slot, value)| self.set(slot, value.clone()));
        self.bind(rest, values);

        let height = self.shared.memory.stack_height();
        self.shared.depth += 1;
        let outcome = stack::ensure(|| self.run_blocks(region, values));
        self.shared.depth -= 1;
        if region.ends_allocations {
            self.shared.memory.unwind(height);
        }
        outcome
    }
}

impl Activation<'_, '_> {
    /// Moves `values` into `slots`.
    #[inline]
    fn bind(&mut self, slots: &[Slot], values: &mut Data) {
        for (&Slot(slot), value) in slots.iter().zip(values.iter_mut()) {
            mem::swap(&mut self.frame[slot as usize], value);
        }
        values.clear();
    }

    #[inline]
    fn gather(&self, slots: &[Slot], values: &mut Data) {
        slots.iter().for_each(|&slot| values.push(self.get(slot).clone()));
    }

    #[inline]
    fn run_blocks(&mut self, region: &RegionCode, values: &mut Data) -> Result<(), Stop> {
        let mut block = &region.blocks[0];
        loop {
            self.shared.spend(block.cost).map_err(|stop| stop.at(region.owner))?;
            for step in &block.steps {
                let outcome = panics::catch(|| self.step(step));
                outcome
                    .unwrap_or_else(|panic| panic.resume(self.shared.ir, "the meaning", step.op))
                    .map_err(|stop| stop.at(step.op))?;
            }
            match &block.end {
                End::Leave(slots) => {
                    self.gather(slots, values);
                    return Ok(());
                }
                End::Branch(op, choose, edges) => {
                    let (next, passed) = &edges[choose(self).map_err(|stop| stop.at(*op))?];
                    block = &region.blocks[*next];
                    self.gather(passed, values);
                    self.bind(&block.arguments, values);
                }
            }
        }
    }

    #[inline(always)]
    fn step(&mut self, step: &Step) -> Result<(), Stop> {
        let ir = self.shared.ir;
        match &step.work {
            Work::Scalar(meaning, slots) => {
                meaning.run(ir, &mut self.frame, slots, OnPoison::Keep).map_err(stop_for)
            }
            Work::Shaped(meaning, slots) => {
                let elements = elementwise::run(ir, step.op, &**meaning, &mut self.frame, slots)?;
                self.shared.spend(elements)
            }
            Work::Action(run) => run(self),
            Work::Call(site) => self.call(step.op, site),
        }
    }

    #[inline(never)]
    fn call(&mut self, op: Op, site: &CallSite) -> Result<(), Stop> {
        let (ir, mut values) = (self.shared.ir, Data::new());
        self.gather(&site.arguments, &mut values);
        let callee = match site.target {
            Target::Function(callee) => Some(callee),
            Target::Indirect(slot) => {
                let name = self.get(slot).downcast::<Attribute>();
                let callee = name.and_then(|&name| op.lookup_symbol(ir, name));
                Some(callee.ok_or_else(|| Stop::unusable(self.get(slot), "the callee"))?)
            }
            Target::Unknown => None,
        };
        let traced = |stop: Stop| if stop.op().is_some() { stop.called_from(op) } else { stop };
        match callee {
            Some(callee) => self.shared.invoke(callee, &mut values).map_err(traced)?,
            None => self.shared.ask_host(op, &mut values)?,
        }
        self.bind(&site.results, &mut values);
        Ok(())
    }
}
