//! The buffers and the facts that reach an op.

use hashbrown::{HashMap, HashSet};
use plica_ir::interfaces::{Fact, Facts};
use plica_ir::{Block, Ir, Op, Value};

use super::buffers::is_buffer;

/// What the blocks that have been asked about have to offer. Each op is looked at once.
#[derive(Default)]
pub struct Scopes(HashMap<Block, Scan>);

#[derive(Default)]
struct Scan {
    /// Every op so far, so that the scan can go on from the last that a mutator has left in place.
    passed: Vec<Op>,
    /// Those that define a buffer or may establish a fact.
    notable: Vec<Op>,
}

impl Scan {
    /// The notable ops of `block` that come before `end`, or else all of them.
    fn before(&mut self, ir: &Ir, block: Block, end: Option<Op>) -> impl Iterator<Item = Op> {
        let is_here = move |op: &Op| op.is_live(ir) && op.block(ir) == Some(block);
        let is_early = move |op: &Op| end.is_none_or(|end| op.is_before(ir, end));
        while let Some(gone) = self.passed.pop_if(|op| !is_here(op)) {
            self.notable.pop_if(|op| *op == gone);
        }
        let mut next = self.passed.last().map_or(block.first_op(ir), |last| last.next(ir));
        while let Some(op) = next.filter(is_early) {
            let has_facts =
                || op.interface::<dyn Facts>(ir).is_some_and(|it| !it.after(ir).is_empty());
            if op.results(ir).types().any(|ty| is_buffer(ir, ty)) || has_facts() {
                self.notable.push(op);
            }
            self.passed.push(op);
            next = op.next(ir);
        }
        self.notable.iter().copied().filter(is_here).filter(is_early)
    }
}

impl Scopes {
    pub fn buffers(&mut self, ir: &Ir, op: Op) -> Vec<Value> {
        let mut values = Vec::new();
        for (block, end) in way_to(ir, op) {
            let earlier = self.0.entry(block).or_default().before(ir, block, end);
            values.extend(block.arguments(ir).chain(earlier.flat_map(|op| op.results(ir))));
        }
        values.retain(|value| is_buffer(ir, value.ty(ir)));
        values
    }

    pub fn facts(&mut self, ir: &Ir, op: Op) -> Vec<Fact> {
        let (mut facts, source) = (Vec::new(), |op: Op| op.interface::<dyn Facts>(ir));
        for (block, end) in way_to(ir, op) {
            let mut edges = block.edges(ir);
            if block.is_entry(ir) {
                facts.extend(
                    source(block.parent(ir))
                        .into_iter()
                        .flat_map(|it| it.inside(ir, block.region(ir))),
                );
            } else if let (Some(edge), None) = (edges.next(), edges.next()) {
                facts.extend(source(edge.op).into_iter().flat_map(|it| it.on_edge(ir, edge.index)));
            }
            let earlier = self.0.entry(block).or_default().before(ir, block, end);
            facts.extend(earlier.filter_map(source).flat_map(|it| it.after(ir)));
        }
        Fact::add_consequences(ir, &mut facts);
        facts
    }
}

/// Blocks that control passes through on every way to `op` in its function, outermost first, each
/// with the op at which it stops. Among branches, those are the entry block and the chain of only
/// predecessors.
fn way_to(ir: &Ir, op: Op) -> Vec<(Block, Option<Op>)> {
    let (mut way, mut met) = (Vec::new(), HashSet::new());
    let outer = op.ancestors(ir).take_while(|op| op.inner_body(ir).is_none());
    for op in [op].into_iter().chain(outer) {
        let Some(mut block) = op.block(ir) else { break };
        way.push((block, Some(op)));
        while !block.is_entry(ir) {
            met.insert(block);
            let earlier = block.single_predecessor(ir).filter(|it| !met.contains(it));
            block = earlier.or(block.region(ir).entry(ir)).expect("the region has a block");
            way.push((block, None));
        }
    }
    way.reverse();
    way
}
