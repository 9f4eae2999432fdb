//! Facts that flow from the uses of values to their definitions.

use hashbrown::HashMap;
use plica_ir::interfaces::{Branch, Point};
use plica_ir::{Ir, Op, SideTable, Value};
use smallvec::SmallVec;

use super::{Cell, Facts, Lattice};
use crate::CallGraph;

/// An analysis of what is asked of values, given what is asked of the results of their users.
pub trait Backward {
    /// What is asked of one value.
    type Fact: Lattice;

    /// What may be asked of `value` by code that cannot be seen.
    fn unknown(&self, ir: &Ir, value: Value) -> Self::Fact;

    /// What `op` asks of its operand at `index`, if anything, given what is asked of each result.
    ///
    /// It is not asked of an operand that is only passed on: to a block, a region, a callee or a
    /// caller. That gets what is asked of the values that receive it.
    fn transfer(
        &self,
        ir: &Ir,
        op: Op,
        index: usize,
        results: &[Option<Self::Fact>],
    ) -> Option<Self::Fact>;

    /// What is asked of a result or an argument even if it has no use.
    fn initial(&self, _ir: &Ir, _value: Value) -> Option<Self::Fact> {
        None
    }
}

/// Runs `analysis` on everything in `root`, whose calls are those of `calls`.
pub fn backward<A: Backward>(ir: &Ir, root: Op, calls: &CallGraph, analysis: &A) -> Facts<A::Fact> {
    let mut solver = Solver {
        ir,
        analysis,
        facts: Facts::new(),
        returned: HashMap::new(),
        sources: HashMap::new(),
        is_own: HashMap::new(),
        changed: Vec::new(),
    };
    let mut pending: Vec<Op> = root.walk(ir).collect();
    pending.iter().for_each(|&op| solver.connect(op, op == root, calls));
    pending.remove(0);
    let mut is_pending = SideTable::default();
    pending.iter().for_each(|&op| _ = is_pending.insert(op, true));
    loop {
        // Spreading comes first, so that an op with many results is visited once for all of them.
        while let Some(node) = solver.changed.pop() {
            solver.spread(node);
            if let Node::Value(value) = node
                && let Some(op) = value.defining_op(ir)
                && let Some(is_pending @ false) = is_pending.get_mut(op)
            {
                *is_pending = true;
                pending.push(op);
            }
        }
        let Some(op) = pending.pop() else { break };
        is_pending.insert(op, false);
        solver.transfer(op);
    }
    solver.facts
}

/// Something that values are passed to.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Node {
    Value(Value),
    /// One result of a callable, which saves tying each return to each call.
    Returned(Op, usize),
}

struct Solver<'a, A: Backward> {
    ir: &'a Ir,
    analysis: &'a A,
    facts: Facts<A::Fact>,
    returned: HashMap<Node, Cell<A::Fact>>,
    /// What is passed to each node.
    sources: HashMap<Node, SmallVec<[Node; 2]>>,
    /// For each op that passes operands on, whether it uses each one itself.
    is_own: HashMap<Op, Vec<bool>>,
    changed: Vec<Node>,
}

impl<A: Backward> Solver<'_, A> {
    /// Records what `op` passes on, and what the terminators of its regions do.
    fn connect(&mut self, op: Op, is_root: bool, calls: &CallGraph) {
        let ir = self.ir;
        let blocks = || op.regions(ir).flat_map(|region| region.blocks(ir));
        for block in blocks() {
            self.facts.blocks.insert(block, ());
            self.facts.reached.push(block);
        }
        for value in op.results(ir).chain(blocks().flat_map(|block| block.arguments(ir))) {
            if let Some(fact) = self.analysis.initial(ir, value) {
                self.learn(Node::Value(value), fact);
            }
        }

        if let Some(body) = calls.body(op) {
            for exit in body.blocks(ir).filter_map(|block| block.last_op(ir)) {
                let Some(range) = exit.exit_operands(ir) else { continue };
                if calls.is_open(op) {
                    self.expose(exit.operands(ir).slice(range.clone()));
                }
                self.pass(exit, range.start, (0..range.len()).map(|at| Node::Returned(op, at)));
            }
        } else if let Some(edges) = op.region_edges(ir).filter(|_| !is_root) {
            for edge in edges.iter().filter(|edge| edge.operands.len() == edge.receivers.len()) {
                self.pass(edge.source, edge.operands.start, edge.received(ir, op).map(Node::Value));
            }
        } else {
            let exits = blocks().filter_map(|block| block.last_op(ir));
            self.expose(
                exits.flat_map(|exit| {
                    exit.operands(ir).slice(exit.exit_operands(ir).unwrap_or(0..0))
                }),
            );
        }

        if let Some(callee) = calls.callee(op) {
            for (at, result) in op.results(ir).enumerate() {
                self.sources
                    .entry(Node::Value(result))
                    .or_default()
                    .push(Node::Returned(callee, at));
            }
            let body = calls.body(callee).expect("a callee has a body");
            let arguments = Point::Inside(body).values(ir, callee);
            let passed = op.passed_operands(ir);
            if let Some(passed) = passed.filter(|passed| passed.len() == arguments.len()) {
                self.pass(op, passed.start, arguments.map(Node::Value));
            }
        } else if let Some(branch) = op.interface::<dyn Branch>(ir).filter(|_| !is_root) {
            for (index, block) in op.successors(ir).enumerate() {
                let passed = branch.successor_operands(ir, index);
                if passed.len() == block.arguments(ir).len() {
                    self.pass(op, passed.start, block.arguments(ir).map(Node::Value));
                }
            }
        }
    }

    /// `op` passes its operands from `first` on to `receivers`.
    fn pass(&mut self, op: Op, first: usize, receivers: impl ExactSizeIterator<Item = Node>) {
        let (ir, passed) = (self.ir, first..first + receivers.len());
        let is_own = self.is_own.entry(op).or_insert_with(|| vec![true; op.operands(ir).len()]);
        is_own[passed.clone()].fill(false);
        for (operand, receiver) in op.operands(ir).slice(passed).zip(receivers) {
            self.sources.entry(receiver).or_default().push(Node::Value(operand));
        }
    }

    fn expose(&mut self, values: impl Iterator<Item = Value>) {
        values.for_each(|value| {
            self.learn(Node::Value(value), self.analysis.unknown(self.ir, value))
        });
    }

    fn transfer(&mut self, op: Op) {
        let ir = self.ir;
        let results: SmallVec<[_; 2]> =
            op.results(ir).map(|it| self.facts.get(it).cloned()).collect();
        let is_own = self.is_own.get(&op);
        let own =
            op.operands(ir).enumerate().filter(|&(at, _)| is_own.is_none_or(|is_own| is_own[at]));
        let asked = own.filter_map(|(at, operand)| {
            Some((operand, self.analysis.transfer(ir, op, at, &results)?))
        });
        for (operand, fact) in asked.collect::<SmallVec<[_; 4]>>() {
            self.learn(Node::Value(operand), fact);
        }
    }

    fn spread(&mut self, node: Node) {
        let Some(sources) = self.sources.get(&node).cloned() else { return };
        let fact = match node {
            Node::Value(value) => self.facts.get(value).expect("it has changed").clone(),
            Node::Returned(..) => self.returned[&node].fact.clone(),
        };
        sources.into_iter().for_each(|source| self.learn(source, fact.clone()));
    }

    fn learn(&mut self, node: Node, fact: A::Fact) {
        let changed = match (node, self.returned.get_mut(&node)) {
            (Node::Value(value), _) => self.facts.absorb(value, fact),
            (_, Some(cell)) => cell.absorb(&fact),
            (_, None) => self.returned.insert(node, Cell::new(fact)).is_none(),
        };
        if changed {
            self.changed.push(node);
        }
    }
}
