//! Which callables call which.

use hashbrown::HashMap;
use plica_ir::interfaces::{Call, Callable, Callee};
use plica_ir::{Ir, Op, Region, SymbolTable, Visibility};
use plica_rewrite::pass::{Analysis, PassContext};

use crate::strong_components;

/// The [`Callable`] ops that have a body, in and including one op, and the calls between them.
///
/// Methods that take a callable panic if it is not in the graph.
#[derive(Debug, Default)]
pub struct CallGraph {
    nodes: Vec<Node>,
    positions: HashMap<Op, usize>,
    targets: HashMap<Op, usize>,
}

#[derive(Debug)]
struct Node {
    op: Op,
    body: Region,
    calls: Vec<Op>,
    callees: Vec<usize>,
    is_open: bool,
    holds_callables: bool,
}

impl CallGraph {
    /// The graph of everything in `root`.
    pub fn new(ir: &Ir, root: Op) -> Self {
        let (mut graph, mut calls) = (Self::default(), Vec::new());
        for op in root.walk(ir) {
            if op.interface::<dyn Call>(ir).is_some() {
                calls.push(op);
            }
            if let Some(body) = Self::body_of(ir, op) {
                if let Some(outer) = graph.enclosing(ir, op) {
                    graph.nodes[outer].holds_callables = true;
                }
                let (is_open, calls, callees) = (Self::is_exposed(ir, op, root), vec![], vec![]);
                graph.positions.insert(op, graph.nodes.len());
                graph.nodes.push(Node {
                    op,
                    body,
                    calls,
                    callees,
                    is_open,
                    holds_callables: false,
                });
            }
        }
        for call in calls {
            let Some(callee) = graph.position(Self::resolve(ir, call)) else { continue };
            graph.targets.insert(call, callee);
            graph.nodes[callee].calls.push(call);
            if let Some(caller) = graph.enclosing(ir, call) {
                graph.nodes[caller].callees.push(callee);
            }
        }
        if graph.nodes.iter().any(|node| !node.is_open) {
            root.walk(ir).for_each(|op| graph.open_referenced(ir, op));
        }
        graph
    }

    /// The op that `call` runs, if it is a [`Call`] that names one.
    pub fn resolve(ir: &Ir, call: Op) -> Option<Op> {
        match call.interface::<dyn Call>(ir)?.target(ir) {
            Callee::Symbol(reference) => call.lookup_symbol(ir, reference),
            Callee::Value(value) => value.defining_op(ir),
        }
    }

    /// The region that a call to `op` runs, if it is a [`Callable`] that is not just declared.
    pub fn body_of(ir: &Ir, op: Op) -> Option<Region> {
        let callable = op.has_regions(ir).then(|| op.interface::<dyn Callable>(ir))??;
        Some(callable.callable_region(ir)).filter(|body| !body.is_empty(ir))
    }

    /// Whether code that is not in `root` may refer to `op`, which is `root` or is in it.
    pub fn is_exposed(ir: &Ir, op: Op, root: Op) -> bool {
        let is_in_table = op.parent(ir).is_some_and(|parent| parent.has_trait::<SymbolTable>(ir));
        (op == root || !is_in_table || op.symbol_name(ir).is_none())
            || match op.visibility(ir) {
                Visibility::Public => true,
                Visibility::Nested => root.parent(ir).is_some(),
                Visibility::Private => false,
            }
    }

    fn position(&self, op: Option<Op>) -> Option<usize> {
        self.positions.get(&op?).copied()
    }

    fn enclosing(&self, ir: &Ir, op: Op) -> Option<usize> {
        op.ancestors(ir).find_map(|outer| self.position(Some(outer)))
    }

    /// Any reference but a call's own lets the callable be run unseen.
    fn open_referenced(&mut self, ir: &Ir, op: Op) {
        for reference in op.symbol_references(ir) {
            let symbol = op.parent(ir).unwrap_or(op).lookup_symbol(ir, reference);
            if let Some(node) = self.position(symbol) {
                self.nodes[node].is_open |= self.targets.get(&op) != Some(&node);
            }
        }
    }

    #[track_caller]
    fn node(&self, callable: Op) -> &Node {
        &self.nodes[self.position(Some(callable)).expect("the op is not in the call graph")]
    }

    /// The callables, in the order of the text.
    pub fn callables(&self) -> impl ExactSizeIterator<Item = Op> {
        self.nodes.iter().map(|node| node.op)
    }

    /// The region that a call to `op` runs, if `op` is in the graph.
    pub fn body(&self, op: Op) -> Option<Region> {
        Some(self.nodes[self.position(Some(op))?].body)
    }

    /// The callable in the graph that `op` calls, if there is one.
    pub fn callee(&self, op: Op) -> Option<Op> {
        Some(self.nodes[*self.targets.get(&op)?].op)
    }

    /// The callable of each call in `callable`, as far as it is in the graph.
    pub fn callees(&self, callable: Op) -> impl Iterator<Item = Op> {
        self.node(callable).callees.iter().map(|&callee| self.nodes[callee].op)
    }

    /// The ops that call `callable`.
    pub fn calls_to(&self, callable: Op) -> &[Op] {
        &self.node(callable).calls
    }

    /// Whether `callable` may have callers besides [those known](Self::calls_to): it is public, or
    /// is referred to in another way.
    pub fn is_open(&self, callable: Op) -> bool {
        self.node(callable).is_open
    }

    /// Whether `op` is an open callable that has nothing to do with any other.
    pub(crate) fn stands_alone(&self, op: Op) -> bool {
        self.position(Some(op)).map(|node| &self.nodes[node]).is_some_and(|node| {
            node.is_open
                && node.calls.is_empty()
                && node.callees.is_empty()
                && !node.holds_callables
        })
    }

    /// The callables in groups that call each other, callees before their callers.
    pub fn bottom_up(&self) -> Vec<Vec<Op>> {
        let callees = |node: usize| self.nodes[node].callees.iter().copied();
        let groups = strong_components(self.nodes.len(), callees).into_iter();
        groups.map(|group| group.into_iter().map(|node| self.nodes[node].op).collect()).collect()
    }
}

impl Analysis for CallGraph {
    fn compute(op: Op, cx: &mut PassContext) -> Self {
        Self::new(cx, op)
    }
}
