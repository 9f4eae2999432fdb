//! What the inliner knows about each function, kept up to date as bodies change.

use std::ops::{Index, IndexMut};

use hashbrown::HashMap;
use plica_analysis::{CallGraph, strong_components};
use plica_ir::interfaces::{Call, Inlining, ScopedOperands};
use plica_ir::{Block, Ir, IsolatedFromAbove, Op, OpInfo, Region, Walker};

use crate::symbol_dce::is_discardable;

/// The callables with a body that are in no other callable, by number.
pub struct Functions {
    all: Vec<Function>,
    numbers: HashMap<Op, usize>,
    /// For each registered kind of op, whether it has none of the interfaces that a survey asks.
    is_plain: Vec<bool>,
}

pub struct Function {
    pub op: Op,
    pub body: Region,
    pub contents: Contents,
    /// How many references there are to it, as of the last survey of each function.
    pub uses: usize,
    pub is_discardable: bool,
    /// Whether its references lead back to it.
    pub is_recursive: bool,
    pub was_inlined: bool,
    /// Whether its own calls are left to be inlined after it has been.
    pub is_deferred: bool,
    pub is_erased: bool,
}

impl Function {
    fn new(op: Op, body: Region, is_discardable: bool) -> Self {
        Self {
            op,
            body,
            contents: Contents::default(),
            uses: 0,
            is_discardable,
            is_recursive: false,
            was_inlined: false,
            is_deferred: false,
            is_erased: false,
        }
    }

    /// One function, surveyed without regard to any other.
    pub fn alone(ir: &Ir, op: Op) -> Option<Self> {
        let all = vec![Self::new(op, CallGraph::body_of(ir, op)?, false)];
        let mut functions = Functions { all, numbers: HashMap::new(), is_plain: Vec::new() };
        functions.all[0].contents = functions.contents_of(ir, 0);
        functions.all.pop()
    }
}

/// What a survey finds in a function.
#[derive(Default)]
pub struct Contents {
    pub size: usize,
    pub calls: Vec<Op>,
    /// The functions that those call, sorted.
    pub callees: Vec<usize>,
    /// The function of each reference.
    references: Vec<usize>,
    pub has_references: bool,
    /// The ops that have [`ScopedOperands`].
    pub scoped: Vec<Op>,
    /// Whether some op rules out inlining the function anywhere.
    pub is_pinned: bool,
}

impl Functions {
    pub fn new(ir: &mut Ir, root: Op) -> Self {
        let is_plain = |info: &OpInfo| {
            !(info.implements::<dyn Call>()
                || info.implements::<dyn Inlining>()
                || info.implements::<dyn ScopedOperands>())
        };
        let is_plain = ir.registry().ops().iter().map(is_plain).collect();
        let mut functions = Self { all: Vec::new(), numbers: HashMap::new(), is_plain };
        let mut others = Vec::new();
        let mut walker = Walker::pre_order(root);
        while let Some(op) = walker.next(ir) {
            let Some(body) = CallGraph::body_of(ir, op).filter(|_| op != root) else {
                others.push(op);
                continue;
            };
            walker.skip_regions();
            functions.numbers.insert(op, functions.all.len());
            functions.all.push(Function::new(op, body, is_discardable(ir, op, root)));
        }
        let mut outside = Contents::default();
        others.into_iter().for_each(|op| functions.note_references(ir, op, &mut outside));
        outside.references.into_iter().for_each(|number| functions[number].uses += 1);
        functions.survey(ir, &Vec::from_iter(0..functions.all.len()));
        functions
    }

    pub fn total_size(&self) -> usize {
        self.all.iter().map(|function| function.contents.size).sum()
    }

    /// The function that `call` runs.
    pub fn callee(&self, ir: &Ir, call: Op) -> Option<usize> {
        self.numbers.get(&CallGraph::resolve(ir, call)?).copied()
    }

    /// Sorts the functions into levels, so that each refers only to those on lower levels and those
    /// that it is on a ring with. It also marks the rings.
    pub fn levels(&mut self) -> Vec<Vec<usize>> {
        let references = |number: usize| self.all[number].contents.references.iter().copied();
        let (mut levels, mut heights) = (Vec::<Vec<usize>>::new(), vec![None; self.all.len()]);
        let mut recursive = Vec::new();
        for group in strong_components(self.all.len(), references) {
            let below = group.iter().flat_map(|&member| references(member)).map(|it| heights[it]);
            let height = below.clone().flatten().max().map_or(0, |highest: usize| highest + 1);
            if below.clone().any(|height| height.is_none()) {
                recursive.extend_from_slice(&group);
            }
            group.iter().for_each(|&member| heights[member] = Some(height));
            levels.resize_with(levels.len().max(height + 1), Vec::new);
            levels[height].extend(group.into_iter().rev());
        }
        recursive.into_iter().for_each(|number| self[number].is_recursive = true);
        levels
    }

    /// Looks through some functions afresh.
    pub fn survey(&mut self, ir: &mut Ir, numbers: &[usize]) {
        let ops = numbers.iter().map(|&number| self[number].op);
        let (isolated, others): (Vec<Op>, Vec<Op>) =
            ops.partition(|op| op.has_trait::<IsolatedFromAbove>(ir));
        let mut all =
            ir.for_each_isolated(&isolated, |ir, op| self.contents_of(ir, self.numbers[&op]));
        all.extend(others.iter().map(|op| self.contents_of(ir, self.numbers[op])));
        for (op, found) in isolated.iter().chain(&others).zip(all) {
            found.references.iter().for_each(|&other| self.all[other].uses += 1);
            let old = std::mem::replace(&mut self.all[self.numbers[op]].contents, found);
            old.references.into_iter().for_each(|other| self[other].uses -= 1);
        }
    }

    fn contents_of(&self, ir: &Ir, number: usize) -> Contents {
        let Function { op: function, body, .. } = self[number];
        let is_pinned = !function.has_trait::<IsolatedFromAbove>(ir)
            || !body.blocks(ir).all(|block| has_known_end(ir, block));
        let mut found = Contents { is_pinned, ..Contents::default() };
        for op in function.walk(ir) {
            found.size += usize::from(op != function);
            self.note_references(ir, op, &mut found);
            if op.kind(ir).index().and_then(|kind| self.is_plain.get(kind)) == Some(&true) {
                continue;
            }
            if op.interface::<dyn Call>(ir).is_some() {
                found.calls.push(op);
                found.callees.extend(self.callee(ir, op));
            } else if op.info(ir).is_none() || !is_inlinable(ir, op) {
                found.is_pinned = true;
            }
            if op.interface::<dyn ScopedOperands>(ir).is_some() {
                found.scoped.push(op);
            }
        }
        found.callees.sort_unstable();
        found
    }

    #[inline]
    fn note_references(&self, ir: &Ir, op: Op, found: &mut Contents) {
        for reference in op.symbol_references(ir) {
            let symbol = op.parent(ir).unwrap_or(op).lookup_symbol(ir, reference);
            found.references.extend(symbol.and_then(|symbol| self.numbers.get(&symbol)));
            found.has_references = true;
        }
    }

    /// Erases those of `candidates` that are private and unused, and then those that only they
    /// referred to and that have been inlined. Returns how many went.
    pub fn erase_unused(&mut self, ir: &mut Ir, mut candidates: Vec<usize>) -> usize {
        let mut count = 0;
        while let Some(number) = candidates.pop() {
            let function = &mut self[number];
            if function.uses > 0 || !function.is_discardable || function.is_erased {
                continue;
            }
            function.op.erase(ir);
            (function.is_erased, count) = (true, count + 1);
            for other in std::mem::take(&mut function.contents).references {
                self[other].uses -= 1;
                candidates.extend(self[other].was_inlined.then_some(other));
            }
        }
        count
    }
}

pub fn is_inlinable(ir: &Ir, op: Op) -> bool {
    op.interface::<dyn Inlining>(ir).is_none_or(|op| op.is_inlinable(ir))
}

/// Whether `block` ends in an op that means the same in another function, or that returns.
fn has_known_end(ir: &Ir, block: Block) -> bool {
    block.terminator(ir).is_some_and(|end| {
        end.successors(ir).len() > 0
            || end.exit_operands(ir).is_some()
            || end.interface::<dyn Inlining>(ir).is_some()
    })
}

impl Index<usize> for Functions {
    type Output = Function;

    fn index(&self, number: usize) -> &Function {
        &self.all[number]
    }
}

impl IndexMut<usize> for Functions {
    fn index_mut(&mut self, number: usize) -> &mut Function {
        &mut self.all[number]
    }
}
