//! `--remove-writes`.

use hashbrown::HashSet;
use plica_analysis::dependence::{Element, ForLoop};
use plica_analysis::sets::Linear;
use plica_dialect::memref::{Copy, Dealloc};
use plica_ir::{Block, Ir, Op, Value};

use super::{
    MOST_DEPTH, MOST_TRACKED, Memory, Private, Touch, is_injective, ordered_blocks, touches,
};
use crate::simplify::is_outside;
use crate::simplify::known::{Known, constant_step};

function_pass! {
    /// Erases the stores that are overwritten before any read, by a store or by a nest of loops,
    /// those that nothing reads any more, and the buffers that are only written.
    RemoveWrites, "remove-writes", "Remove writes that nothing reads, and dead buffers", run
}

pub(super) fn run(ir: &mut Ir, function: Op) {
    let mut remover = Remover { memory: Memory::new(ir, function), known: Known::new() };
    for block in ordered_blocks(ir, function) {
        remover.block(ir, block, 0);
    }
    for op in
        crate::simplify::collect(ir, function, |op| super::is_allocation(ir, op).then_some(op))
            .into_iter()
            .rev()
    {
        Private::of(ir, op).and_then(|buffer| erase_if_unread(ir, buffer));
    }
}

fn erase_if_unread(ir: &mut Ir, buffer: Private) -> Option<()> {
    let root = buffer.allocation.result(ir, 0);
    let is_blind = |&user: &Op| match Element::of(ir, user) {
        Some(element) => element.stored.is_some(),
        None if user.is::<Copy>(ir) => user.operand(ir, 0).underlying_buffer(ir) != root,
        None => user.is::<Dealloc>(ir) || user.result(ir, 0).viewed(ir).is_some(),
    };
    buffer.users.iter().all(is_blind).then_some(())?;
    // A view is listed before its users.
    for user in buffer.users.into_iter().rev().chain([buffer.allocation]) {
        user.erase(ir);
    }
    Some(())
}

/// A box of elements that is written before any of it is read.
struct Cover {
    buffer: Value,
    /// The first and the last subscript of each dimension.
    sides: Vec<(Linear, Linear)>,
}

struct Remover {
    memory: Memory,
    known: Known,
}

impl Remover {
    /// Goes backwards through `block`.
    fn block(&mut self, ir: &mut Ir, block: Block, depth: usize) {
        let (mut covers, mut read) = (Vec::<Cover>::new(), HashSet::new());
        let is_whole_region = block.region(ir).only_block(ir).is_some();
        for statement in block.ops(ir).rev().collect::<Vec<_>>() {
            if statement.has_regions(ir) && statement.inner_body(ir).is_none() && depth < MOST_DEPTH
            {
                for inner in ordered_blocks(ir, statement) {
                    self.block(ir, inner, depth + 1);
                }
            }
            let touches = touches(ir, statement);
            for touch in touches.iter().filter(|it| it.reads) {
                read.extend(touch.buffer.map(|it| it.underlying_buffer(ir)));
                self.uncover(ir, touch, &mut covers);
            }
            let (mut dead, mut fresh) = (Vec::new(), Vec::new());
            for touch in touches.iter().filter(|it| it.writes) {
                let Some(element) = Element::of(ir, touch.op) else { continue };
                let root = element.buffer.underlying_buffer(ir);
                let ends_unread = is_whole_region
                    && self.memory.is_private(root)
                    && root.block(ir) == Some(block)
                    && !read.contains(&root);
                if ends_unread || self.is_covered(ir, touch.op, &element, &covers) {
                    dead.push(touch.op);
                } else if fresh.len() < MOST_TRACKED {
                    fresh.push((touch.op, element));
                }
            }
            for (store, element) in fresh {
                if !touches
                    .iter()
                    .any(|it| it.reads && self.memory.may_alias(ir, element.buffer, it.buffer))
                {
                    covers.extend(self.cover(ir, statement, store, &element));
                }
            }
            covers.drain(..covers.len().saturating_sub(MOST_TRACKED));
            dead.into_iter().for_each(|store| store.erase(ir));
        }
    }

    /// Drops the covers that `touch` may read from.
    fn uncover(&mut self, ir: &Ir, touch: &Touch, covers: &mut Vec<Cover>) {
        let is_comparable = |it: &Element| {
            is_injective(ir, it.buffer) && covers.iter().any(|cover| cover.buffer == it.buffer)
        };
        let subscripts = Element::of(ir, touch.op)
            .filter(is_comparable)
            .map(|it| self.subscripts(ir, touch.op, &it));
        covers.retain(|cover| match &subscripts {
            Some(subscripts) if touch.buffer == Some(cover.buffer) => {
                let is_beside = |(at, (first, last)): (&Linear, &(Linear, Linear))| {
                    self.known.proves(&(first - at - 1)) || self.known.proves(&(at - last - 1))
                };
                subscripts.iter().zip(&cover.sides).any(is_beside)
            }
            _ => !self.memory.may_alias(ir, cover.buffer, touch.buffer),
        });
    }

    fn subscripts(&mut self, ir: &Ir, op: Op, element: &Element) -> Vec<Linear> {
        self.known.move_to(ir, op);
        self.known.results(ir, &element.subscripts)
    }

    fn is_covered(&mut self, ir: &Ir, store: Op, element: &Element, covers: &[Cover]) -> bool {
        let mut covers = covers.iter().filter(|cover| cover.buffer == element.buffer).peekable();
        if covers.peek().is_none() {
            return false;
        }
        let (subscripts, shape) = (
            self.subscripts(ir, store, element),
            element.buffer.ty(ir).shape(ir).unwrap_or_default(),
        );
        covers.any(|cover| {
            subscripts.iter().zip(&cover.sides).zip(shape).all(|((at, (first, last)), &size)| {
                let is_all = size > 0
                    && first.as_constant() == Some(0)
                    && last.as_constant() == Some((size - 1).into());
                is_all || self.known.proves(&(at - first)) && self.known.proves(&(last - at))
            })
        })
    }

    /// What `store` is sure to write whenever `statement` runs, which is the store or a nest of loops.
    fn cover(&mut self, ir: &Ir, statement: Op, store: Op, element: &Element) -> Option<Cover> {
        let mut loops = Vec::new();
        let mut inner = store;
        while inner != statement {
            inner = inner.parent(ir)?;
            loops.push(
                ForLoop::of(ir, inner)
                    .filter(|&it| constant_step(ir, it) == Some(1) && loops.len() < MOST_DEPTH)?,
            );
        }
        (statement == store || is_outside(ir, statement, element.buffer)).then_some(())?;
        // The forms must outlive the loops, so they are made outside.
        let mut sides: Vec<_> = self
            .subscripts(ir, statement, element)
            .into_iter()
            .map(|at| (at.clone(), at))
            .collect();
        for looped in loops {
            let [lowers, uppers] = self.known.loop_bounds(ir, looped)?;
            let ([lower], [upper]) = (&lowers[..], &uppers[..]) else { return None };
            let counter = self.known.form(ir, looped.counter(ir));
            let var = counter.terms().first()?.0;
            (self.is_invariant(ir, statement, lower) && self.is_invariant(ir, statement, upper))
                .then_some(())?;
            let mut moved = sides.iter_mut().filter(|side| side.0.coefficient(var) != 0);
            match (moved.next(), moved.next()) {
                (None, _) if self.known.proves(&(upper - lower - 1)) => {}
                // A second counter in one dimension would hide that its loop may not run.
                (Some(side), None) if side.0.coefficient(var) == 1 && side.0 == side.1 => {
                    *side = (&side.0 - &counter + lower, &side.1 - &counter + upper - 1);
                }
                _ => return None,
            }
        }
        let is_fixed = |side: &(Linear, Linear)| {
            statement == store
                || self.is_invariant(ir, statement, &side.0)
                    && self.is_invariant(ir, statement, &side.1)
        };
        sides.iter().all(is_fixed).then_some(Cover { buffer: element.buffer, sides })
    }

    fn is_invariant(&self, ir: &Ir, statement: Op, form: &Linear) -> bool {
        let mut values = form.terms().iter().map(|term| self.known.value_of(ir, term.0));
        !form.is_lost() && values.all(|value| value.is_some_and(|it| is_outside(ir, statement, it)))
    }
}
