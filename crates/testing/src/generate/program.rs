//! Whole programs that are valid and defined, because each part is run before it is added.

use plica_dialect::func::{Call, Func, Return};
use plica_driver::Opt;
use plica_interpret::{Budget, Interpreter, Random, Sample, show};
use plica_ir::execute::{Buffer, Elements, Leeway, Memory};
use plica_ir::semantics::Datum;
use plica_ir::*;

use super::forms::Form;
use super::{Case, Maker};

/// How many of the latest values a new part may use.
const REACH: usize = 200;
const BUDGET: Budget = Budget { steps: 300, memory: 1 << 20, depth: 50 };

/// Makes seeded programs from every op of a tool that can be run, outside dialects included.
///
/// ```
/// use plica_driver::Opt;
/// use plica_testing::{Generator, canonicalize};
///
/// let program = Generator::new(Opt::new()).program(7, 50);
/// let optimized = canonicalize(Opt::new(), &program.text);
/// assert_eq!(Opt::new().interpret(["-"], optimized).stdout, program.output.as_bytes());
/// ```
pub struct Generator {
    ir: Ir,
    maker: Maker,
}

/// A program with no undefined behaviour, whose results are exact and free of poison.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Program {
    /// A module in which `@main` calls `@f` with constants.
    pub text: String,
    /// What `plica-run` prints for it.
    pub output: String,
}

/// The program so far.
struct Draft {
    whole: Case,
    /// The values at the top level of the function, and what each is when the program runs.
    values: Vec<(Value, Datum)>,
    arguments: Vec<OpState>,
    memory: Memory,
}

impl Generator {
    /// A generator for the dialects of `tool`, which may be just the function that makes yours.
    pub fn new(tool: impl Into<Opt>) -> Self {
        let mut ir = Ir::new(&Context::new(tool.into().registry().single_threaded()));
        let maker = Maker::new(&mut ir, &[]);
        // An address depends on the allocations before it, which passes may remove.
        Self { ir, maker }.with_ops(|name| name != "memref.extract_aligned_pointer_as_index")
    }

    /// Uses only the ops whose names `keep` accepts, besides constants and terminators.
    #[must_use]
    pub fn with_ops(mut self, keep: impl Fn(&str) -> bool) -> Self {
        self.maker.runnable.retain(|kind| keep(kind.as_str(&self.ir)));
        self.maker.neighbours = self.maker.runnable.clone();
        self
    }

    /// The program for `seed`. It has at least `size` ops, unless the chosen kinds make none that
    /// is defined.
    pub fn program(&mut self, seed: u64, size: usize) -> Program {
        const MOST_FAILURES: usize = 2000;
        self.maker.sampler.random = Random::new(seed);
        let (whole, memory) = (Case::empty(&mut self.ir), Memory::new(BUDGET.memory));
        let mut draft = Draft { whole, values: Vec::new(), arguments: Vec::new(), memory };
        let (mut count, mut failures) = (0, 0);
        while count < size && failures < MOST_FAILURES {
            let kind = self.maker.sampler.random.pick(&self.maker.runnable).copied();
            failures += 1;
            let Some(part) = kind.and_then(|kind| self.maker.case(&mut self.ir, kind)) else {
                continue;
            };
            self.provide_buffers(&mut draft, &part);
            if self.append(&mut draft, &part).is_some() {
                (count, failures) = (count + part.ops(&self.ir).len() - 1, 0);
            }
            part.erase(&mut self.ir);
        }
        self.finish(draft)
    }

    /// Tries to make a memref of each type that `part` takes and the program lacks.
    fn provide_buffers(&mut self, draft: &mut Draft, part: &Case) {
        let ir = &self.ir;
        let is_lacking = |ty: &Type| {
            ty.as_memref(ir).is_some()
                && draft.values.iter().rev().take(REACH).all(|it| it.0.ty(ir) != *ty)
        };
        let lacking: Vec<_> =
            part.function.signature(ir).inputs.iter().copied().filter(is_lacking).collect();
        for ty in lacking {
            let mut sources = Vec::new();
            for kind in self.maker.runnable.clone() {
                let (forms, ir) = (self.maker.forms(&mut self.ir, kind), &self.ir);
                let makes = |form: &&Form| {
                    let is_fresh = form.regions.is_empty()
                        && form.operands.iter().all(|it| it.as_memref(ir).is_none());
                    is_fresh && form.state.result_types[..] == [ty]
                };
                sources.extend(forms.iter().filter(makes).cloned());
            }
            for _ in 0..4 {
                let Some(form) = self.maker.random().pick(&sources) else { break };
                let source = self.maker.case_of(&mut self.ir, form, 0);
                let is_added = self.append(draft, &source).is_some();
                source.erase(&mut self.ir);
                if is_added {
                    break;
                }
            }
        }
    }

    /// Adds the ops of `part`, if they are defined on the values that are chosen for them.
    fn append(&mut self, draft: &mut Draft, part: &Case) -> Option<()> {
        let (ir, sampler) = (&mut self.ir, &mut self.maker.sampler);
        part.module.verify(ir).ok()?;
        part.ops(ir).iter().all(|op| op.leeway(ir) == Leeway::None).then_some(())?;
        let (mut sources, mut inputs) = (Vec::new(), Vec::new());
        for &ty in part.function.signature(ir).inputs {
            let near = draft.values.iter().rev().take(REACH);
            let near: Vec<_> = near.filter(|(value, _)| value.ty(ir) == ty).collect();
            let (source, input) = match sampler.random.pick_early(&near) {
                Some((value, datum)) => (Ok(*value), datum.clone()),
                None => {
                    let Sample::Value(datum) = sampler.sample(ir, ty)? else { return None };
                    (
                        Err(ir.materialize(
                            None,
                            datum.to_attr(ir, ty).filter(|_| is_exact(&datum))?,
                            ty,
                        )?),
                        datum,
                    )
                }
            };
            sources.push(source);
            inputs.push(input);
        }
        let mut interpreter = Interpreter::new(ir).with_budget(BUDGET);
        *interpreter.memory() = draft.memory.clone();
        let results = interpreter.call(*part.function, &inputs).ok()?;
        let is_alive = |it: &Datum| {
            it.downcast::<Buffer>().is_none_or(|it| interpreter.memory().read(it).is_ok())
        };
        (results.iter().all(is_exact) && results.iter().all(is_alive)).then_some(())?;
        let memory = interpreter.memory().clone();
        drop(interpreter);
        // The bits of a NaN are not fixed, so none may come about even on the way.
        self.avoids_nan(part, &inputs, &draft.memory).then_some(())?;
        draft.memory = memory;

        let (ir, mut mapping) = (&mut self.ir, Mapping::new());
        let (entry, point) = (part.function.entry(ir)?, InsertPoint::Before(draft.whole.target));
        for ((argument, source), input) in
            entry.arguments(ir).to_vec().into_iter().zip(sources).zip(inputs)
        {
            let value = source.unwrap_or_else(|constant| {
                let new = draft.whole.add_argument(ir, constant.result_types[0]);
                draft.arguments.push(constant);
                draft.values.push((new, input));
                new
            });
            mapping.map(argument, value);
        }
        for op in entry.ops(ir).take_while(|op| op.next(ir).is_some()).collect::<Vec<_>>() {
            op.clone_to(ir, point, &mut mapping);
        }
        draft.values.extend(part.target.results(ir).map(|value| mapping.value(value)).zip(results));
        Some(())
    }

    /// Whether no float in `part` is a NaN. Those in regions cannot be asked, so there must be none.
    fn avoids_nan(&mut self, part: &Case, inputs: &[Datum], memory: &Memory) -> bool {
        let ir = &mut self.ir;
        let floats = |ir: &Ir, case: &Case| -> Vec<Value> {
            let values = case.ops(ir).into_iter().flat_map(|op| op.results(ir));
            values.filter(|it| it.ty(ir).element(ir).is_float()).collect()
        };
        if floats(ir, part).is_empty() {
            return true;
        }
        let probe = part.copy(ir);
        let (floats, entry) = (floats(ir, &probe), probe.function.entry(ir));
        let end = entry
            .and_then(|it| it.last_op(ir))
            .filter(|_| floats.iter().all(|it| it.block(ir) == entry));
        let is_clean = end.is_some_and(|end| {
            floats.into_iter().for_each(|value| end.push_operand(ir, value));
            let mut interpreter = Interpreter::new(ir).with_budget(BUDGET);
            *interpreter.memory() = memory.clone();
            interpreter.call(*probe.function, inputs).is_ok_and(|all| all.iter().all(is_exact))
        });
        probe.erase(ir);
        is_clean
    }

    /// Returns every value that nothing uses, and adds `@main`.
    fn finish(&mut self, Draft { whole, mut values, arguments, memory }: Draft) -> Program {
        let ir = &mut self.ir;
        values.retain(|(value, _)| !value.is_used(ir) && value.ty(ir).as_memref(ir).is_none());
        let types: Vec<_> = values.iter().map(|(value, _)| value.ty(ir)).collect();
        let signature = ir.function_type(whole.function.signature(ir).inputs, &types);
        let signature = ir.type_attr(signature);
        whole.function.set_attr(ir, "function_type", signature);
        whole.target.set_operands(ir, values.iter().map(|&(value, _)| value));

        let b = &mut Builder::new(ir, InsertPoint::After(*whole.function));
        let (_, entry) = Func::define(b, "main", &[], &types);
        let b = &mut b.at_end(entry);
        let constants: Vec<_> = arguments.into_iter().map(|it| b.create(it).result(b, 0)).collect();
        let results = Call::to(b, Func::wrap(*whole.function), constants).outputs(b).to_vec();
        Return::create(b, results);

        let output = values.iter().map(|(_, datum)| show(ir, &memory, datum) + "\n").collect();
        let text = format!("{}\n", whole.module.display(ir).to_string().trim_end());
        whole.erase(ir);
        Program { text, output }
    }
}

fn is_exact(value: &Datum) -> bool {
    match value {
        Datum::Poison => false,
        Datum::Float(float) => !float.is_nan(),
        Datum::Int(_) => true,
        Datum::Other(_) => match value.downcast::<Elements>() {
            Some(elements) => elements.data.iter().all(is_exact),
            None => true,
        },
    }
}
