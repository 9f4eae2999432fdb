//! `--forward-stores` and `--affine-scalrep`.

use plica_analysis::dependence::Element;
use plica_analysis::sets::Linear;
use plica_ir::{Block, Ir, Op, RecursiveEffects, Value};

use super::{MOST_DEPTH, MOST_TRACKED, Memory, is_injective, ordered_blocks, touches};
use crate::simplify::control::is_branch;
use crate::simplify::known::Known;

function_pass! {
    /// Replaces a load by the value that its element is known to hold, from an earlier store or
    /// load, and erases a store of that same value.
    ForwardStores, "forward-stores", "Replace loads by the values that were stored", run
}

function_pass! {
    /// [`ForwardStores`] and then [`RemoveWrites`](super::RemoveWrites), under mlir-opt's name.
    AffineScalrep, "affine-scalrep", "Forward stores, and remove dead writes and buffers",
    |ir: &mut Ir, function| {
        run(ir, function);
        super::writes::run(ir, function);
    }
}

fn run(ir: &mut Ir, function: Op) {
    let mut forwarder = Forwarder { memory: Memory::new(ir, function), known: Known::new() };
    for block in ordered_blocks(ir, function) {
        forwarder.block(ir, block, Vec::new(), 0);
    }
}

/// An element, and the value that it holds.
#[derive(Clone)]
struct Content {
    buffer: Value,
    subscripts: Vec<Linear>,
    value: Value,
}

struct Forwarder {
    memory: Memory,
    known: Known,
}

impl Forwarder {
    fn block(&mut self, ir: &mut Ir, block: Block, mut contents: Vec<Content>, depth: usize) {
        for op in block.ops(ir).collect::<Vec<_>>() {
            if let Some(element) = Element::of(ir, op) {
                self.access(ir, op, element, &mut contents);
                continue;
            }
            let on_entry = is_branch(ir, op).then(|| contents.clone());
            self.forget_written(ir, op, &mut contents);
            if op.has_regions(ir) && op.inner_body(ir).is_none() && depth < MOST_DEPTH {
                // Any other region may run again, so it starts with what nothing in `op` changes.
                let inherited = on_entry
                    .or_else(|| op.has_trait::<RecursiveEffects>(ir).then(|| contents.clone()));
                for inner in ordered_blocks(ir, op) {
                    self.block(ir, inner, inherited.clone().unwrap_or_default(), depth + 1);
                }
            }
        }
    }

    fn access(&mut self, ir: &mut Ir, op: Op, element: Element, contents: &mut Vec<Content>) {
        self.known.move_to(ir, op);
        let (buffer, subscripts) = (element.buffer, self.known.results(ir, &element.subscripts));
        let is_same = |it: &&Content| {
            it.buffer == buffer
                && it
                    .subscripts
                    .iter()
                    .zip(&subscripts)
                    .all(|(a, b)| self.known.holds(&(a - b), true) == Some(true))
        };
        let held = contents.iter().rev().find(is_same).map(|it| it.value);
        let value = element.stored.unwrap_or_else(|| op.result(ir, 0));
        match (held, element.stored) {
            (Some(held), None) if held != value => return op.replace(ir, [held]),
            (Some(held), Some(stored)) if held == stored => return op.erase(ir),
            (_, Some(_)) => self.forget_written(ir, op, contents),
            _ => {}
        }
        if contents.len() == MOST_TRACKED {
            contents.remove(0);
        }
        // In unreachable code, a store can come before the load of its value.
        let is_late = value
            .defining_op(ir)
            .is_some_and(|it| it.block(ir) == op.block(ir) && op.is_before(ir, it));
        contents.extend((!is_late).then_some(Content { buffer, subscripts, value }));
    }

    fn forget_written(&mut self, ir: &Ir, statement: Op, contents: &mut Vec<Content>) {
        if contents.is_empty() {
            return;
        }
        for touch in touches(ir, statement).into_iter().filter(|it| it.writes) {
            let is_comparable = |it: &Element| {
                is_injective(ir, it.buffer) && contents.iter().any(|held| held.buffer == it.buffer)
            };
            let written = Element::of(ir, touch.op).filter(is_comparable).map(|element| {
                self.known.move_to(ir, touch.op);
                self.known.results(ir, &element.subscripts)
            });
            contents.retain(|held| match &written {
                Some(written) if touch.buffer == Some(held.buffer) => held
                    .subscripts
                    .iter()
                    .zip(written)
                    .any(|(a, b)| self.known.proves_nonzero(&(a - b))),
                _ => !self.memory.may_alias(ir, held.buffer, touch.buffer),
            });
        }
    }
}
