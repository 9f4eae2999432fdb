//! Which calls are inlined, and in what order.

use plica_ir::{Ir, IsolatedFromAbove, Op};
use plica_rewrite::pass::{PassContext, PassResult};
use smallvec::SmallVec;

use super::Inline;
use super::functions::Functions;
use super::splice::Splice;

/// A function with one use does not take in more ops than this before it is inlined itself.
/// Otherwise a long chain of them would be copied once for each link.
const WORTH_DEFERRING: usize = 256;

/// The recursive functions that were inlined, one into the other, to expose a call.
type History = SmallVec<[usize; 2]>;
const LONGEST_HISTORY: usize = 16;

pub fn run(options: &Inline, root: Op, cx: &mut PassContext) -> PassResult {
    let mut functions = Functions::new(cx, root);
    let levels = functions.levels();
    let allowance = functions.total_size() * 10;
    let budget = options.max_growth.map_or(usize::MAX, |growth| growth.saturating_add(allowance));
    let mut inliner = Inliner { options, functions, budget };
    for level in &levels {
        inliner.finish(cx, level.clone(), true)?;
    }
    // Callers come first here, so each takes in the whole chain below it.
    for &number in levels.iter().rev().flatten() {
        if std::mem::take(&mut inliner.functions[number].is_deferred) {
            inliner.finish(cx, vec![number], false)?;
        }
    }
    Ok(())
}

struct Inliner<'a> {
    options: &'a Inline,
    functions: Functions,
    /// How many more ops may be copied. A copy that takes the place of its original is free.
    budget: usize,
}

impl Inliner<'_> {
    /// Optimizes the `active` functions and inlines into them, in turns.
    fn finish(
        &mut self,
        cx: &mut PassContext,
        mut active: Vec<usize>,
        may_defer: bool,
    ) -> PassResult {
        self.erase_unused(cx, active.clone());
        let mut maybe_unused = Vec::new();
        for _ in 0..self.options.max_iterations.max(1) {
            active.retain(|&number| !self.functions[number].is_erased);
            if active.is_empty() {
                break;
            }
            self.optimize(cx, &active)?;
            self.erase_unused(cx, std::mem::take(&mut maybe_unused));
            active.retain(|&number| !self.functions[number].is_erased);
            active.retain(|&caller| {
                self.functions[caller].is_deferred = may_defer && self.should_defer(caller);
                let before = maybe_unused.len();
                if !self.functions[caller].is_deferred {
                    self.inline_into(cx, caller, &mut maybe_unused);
                }
                cx.count("inlined", maybe_unused.len() - before);
                maybe_unused.len() > before
            });
        }
        self.functions.survey(cx, &active);
        self.erase_unused(cx, maybe_unused);
        Ok(())
    }

    fn erase_unused(&mut self, cx: &mut PassContext, candidates: Vec<usize>) {
        let count = self.functions.erase_unused(cx, candidates);
        cx.count("erased", count);
    }

    fn optimize(&mut self, cx: &mut PassContext, numbers: &[usize]) -> PassResult {
        let mut rest: Vec<Op> = numbers.iter().map(|&number| self.functions[number].op).collect();
        rest.retain(|op| op.has_trait::<IsolatedFromAbove>(cx));
        for pipeline in self.options.op_pipelines.iter().chain([&self.options.default_pipeline]) {
            let is_chosen = |op: &mut Op| pipeline.anchor().is_none_or(|name| name == op.name(cx));
            let chosen: Vec<Op> = rest.extract_if(.., is_chosen).collect();
            cx.run_pipeline_on_each(pipeline, &chosen)?;
        }
        self.functions.survey(cx, numbers);
        Ok(())
    }

    fn should_defer(&self, number: usize) -> bool {
        let function = &self.functions[number];
        let mut callees = function.contents.callees.iter().map(|&callee| &self.functions[callee]);
        (function.is_discardable && function.uses == 1)
            && !(function.is_recursive || function.contents.is_pinned)
            && callees.any(|callee| callee.is_deferred || callee.contents.size > WORTH_DEFERRING)
    }

    /// Inlines the calls in `caller` and those that this exposes, adding each callee to `inlined`.
    fn inline_into(&mut self, ir: &mut Ir, caller: usize, inlined: &mut Vec<usize>) {
        let (contents, revision) = (&self.functions[caller].contents, ir.revision());
        let mut size = contents.size;
        // The last call comes first, so that splitting a block moves each op only once.
        let mut pending: Vec<_> =
            contents.calls.iter().map(|&call| (call, History::new())).collect();
        while let Some((call, mut history)) = pending.pop() {
            let Some(number) = self.functions.callee(ir, call) else { continue };
            let callee = &self.functions[number];
            let is_moved = callee.is_discardable && callee.uses == 1 && !callee.was_inlined;
            let cost = if is_moved { 0 } else { callee.contents.size };
            let is_small =
                |percent: usize| percent > 0 && callee.contents.size * 100 / size.max(1) <= percent;
            let is_endless = number == caller
                || history.contains(&number)
                || history.len() == LONGEST_HISTORY
                || [number, caller]
                    .iter()
                    .any(|it| callee.contents.callees.binary_search(it).is_ok());
            if is_endless || cost > self.budget || !self.options.threshold.is_none_or(is_small) {
                continue;
            }
            let Some(splice) = Splice::plan(ir, call, callee) else { continue };
            let mapping = splice.apply(ir);
            history.extend(callee.is_recursive.then_some(number));
            pending.extend(
                callee.contents.calls.iter().map(|&call| (mapping.op(call), history.clone())),
            );
            (size, self.budget) = (size + callee.contents.size, self.budget - cost);
            self.functions[number].was_inlined = true;
            inlined.push(number);
        }
        // Others on its ring may inline it before it is next optimized.
        if ir.revision() != revision && self.functions[caller].is_recursive {
            self.functions.survey(ir, &[caller]);
        }
    }
}
