//! Groups the buffers that may share memory.

use hashbrown::HashMap;
use plica_dialect::memref::{self, GetGlobal};
use plica_ir::interfaces::EffectKind;
use plica_ir::{Ir, Op, RecursiveEffects, Value};

use super::shape::*;

/// What cotangents flow between: a value, or all the buffers of a class.
pub type Node = usize;

/// The class of whatever code out of sight can reach, such as globals.
pub const WORLD: Node = 0;

/// Gives each value a node. Distinct arguments do not overlap, as the guard makes sure.
pub struct Classes {
    nodes: HashMap<Value, Node>,
    /// For each node, one that is nearer the leader of its class.
    leaders: Vec<Node>,
    changes: Vec<bool>,
    travels: Vec<bool>,
}

impl Classes {
    pub fn of(ir: &Ir, function: Op) -> Self {
        let mut nodes = HashMap::new();
        for op in function.walk(ir) {
            let blocks = op.regions(ir).flat_map(|region| region.blocks(ir));
            for value in blocks.flat_map(|block| block.arguments(ir)).chain(op.results(ir)) {
                nodes.insert(value, nodes.len() + 1);
            }
        }
        let count = nodes.len() + 1;
        let (leaders, changes, travels) =
            ((0..count).collect(), vec![false; count], vec![false; count]);
        let mut classes = Self { nodes, leaders, changes, travels };
        classes.changes[WORLD] = true;
        for op in running_ops(ir, function).into_iter().skip(1) {
            classes.add(ir, op);
        }
        for node in 0..count {
            let leader = classes.find(node);
            classes.leaders[node] = leader;
            classes.changes[leader] |= classes.changes[node];
            classes.travels[leader] |= classes.travels[node];
        }
        classes
    }

    fn add(&mut self, ir: &Ir, op: Op) {
        let buffers = |values: plica_ir::Values| -> Vec<Value> {
            values.filter(|&value| is_buffer(ir, value)).collect()
        };
        let (operands, results) = (buffers(op.operands(ir)), buffers(op.results(ir)));
        for buffer in changed_buffers(ir, op) {
            self.changes[self.nodes[&buffer]] = true;
        }
        let shape = Shape::of(ir, op);
        for (from, to) in passed_values(ir, op, &shape) {
            if is_buffer(ir, from) {
                self.join(self.nodes[&from], self.nodes[&to]);
                self.travels[self.nodes[&to]] = true;
            }
        }
        let mut joined = match shape {
            _ if is_alias(ir, op) => {
                for &result in &results {
                    // A view that reads its shape from memory cannot be made again later.
                    self.travels[self.nodes[&result]] |= !op.has_no_effects(ir);
                    for source in aliased(ir, op, result) {
                        self.join(self.nodes[&source], self.nodes[&result]);
                    }
                }
                return;
            }
            // Buffers that are kept in buffers are of one class with them.
            Shape::Load(_) | Shape::Store(_) => [operands, results].concat(),
            Shape::Copy(copy) if copy.source(ir).ty(ir).element(ir).as_memref(ir).is_some() => {
                operands
            }
            Shape::Opaque | Shape::Custom(_) if op.has_regions(ir) || !results.is_empty() => {
                let mut all = Vec::new();
                for inner in op.walk(ir) {
                    let blocks = inner.regions(ir).flat_map(|region| region.blocks(ir));
                    all.extend(buffers(inner.operands(ir)));
                    all.extend(blocks.flat_map(|block| buffers(block.arguments(ir))));
                }
                let passes_buffers = !results.is_empty()
                    || matches!(shape, Shape::Opaque)
                        && all.iter().any(|&it| is_inside(ir, it, op));
                if passes_buffers { [all, results.clone()].concat() } else { Vec::new() }
            }
            _ => Vec::new(),
        }
        .into_iter()
        .map(|value| self.nodes[&value])
        .collect::<Vec<_>>();
        let is_mutable = |it: GetGlobal| !it.global(ir).is_some_and(|it| it.constant(ir));
        if op.cast(ir).is_some_and(is_mutable) || op.effects(ir).is_none() {
            joined.extend(buffers(op.results(ir)).iter().flat_map(|it| [self.nodes[it], WORLD]));
        }
        if op.is::<memref::ExtractAlignedPointerAsIndex>(ir) && op.attr(ir, COMPARED).is_none() {
            joined.extend([self.nodes[&op.operand(ir, 0)], WORLD]);
        }
        joined.windows(2).for_each(|pair| self.join(pair[0], pair[1]));
    }

    fn find(&mut self, mut node: Node) -> Node {
        while self.leaders[node] != node {
            self.leaders[node] = self.leaders[self.leaders[node]];
            node = self.leaders[node];
        }
        node
    }

    /// The lower node leads, so that [`WORLD`] always does.
    fn join(&mut self, one: Node, other: Node) {
        let (one, other) = (self.find(one), self.find(other));
        self.leaders[one.max(other)] = one.min(other);
    }

    pub fn count(&self) -> usize {
        self.leaders.len()
    }

    /// The node of a value that the function had before it was differentiated.
    pub fn node(&self, value: Value) -> Option<Node> {
        self.nodes.get(&value).map(|&node| self.leaders[node])
    }

    /// Whether `buffer` is there throughout the function, and always holds the same.
    pub fn is_constant(&self, buffer: Value) -> bool {
        self.node(buffer).is_some_and(|node| !self.changes[node])
    }

    /// Whether only running the function tells which memory a buffer of this class stands for.
    pub fn travels(&self, buffer: Value) -> bool {
        self.node(buffer).is_some_and(|node| self.travels[node])
    }

    /// Lets `new` take the place of `old`.
    pub fn rename(&mut self, old: Value, new: Value) {
        if let Some(node) = self.nodes.remove(&old) {
            self.nodes.insert(new, node);
        }
    }
}

/// The operands whose memory `result` may share, for an op that [`is_alias`].
pub fn aliased(ir: &Ir, op: Op, result: Value) -> Vec<Value> {
    if op.is::<memref::DistinctObjects>(ir) {
        let pairs = op.operands(ir).zip(op.results(ir));
        return pairs.filter(|pair| pair.1 == result).map(|pair| pair.0).collect();
    }
    match result.viewed(ir) {
        Some(source) => vec![source],
        None => op.operands(ir).filter(|&operand| is_buffer(ir, operand)).collect(),
    }
}

/// The buffers that `op` itself may make, write or free.
pub fn changed_buffers(ir: &Ir, op: Op) -> Vec<Value> {
    let changes = op.effects(ir).and_then(|effects| {
        let changes = effects.into_iter().filter(|effect| effect.kind != EffectKind::Read);
        changes.map(|effect| effect.on).collect::<Option<Vec<Value>>>()
    });
    let all = || op.operands(ir).chain(op.results(ir)).collect();
    changes.unwrap_or_else(all).into_iter().filter(|&value| is_buffer(ir, value)).collect()
}

/// Whether `op` itself may touch memory other than its operands.
pub fn touches_world(ir: &Ir, op: Op) -> bool {
    match op.effects(ir) {
        Some(effects) => effects.iter().any(|effect| effect.on.is_none()),
        None => !op.has_trait::<RecursiveEffects>(ir),
    }
}

/// Each value that the control flow of `op` passes on, with the value that receives it.
pub fn passed_values(ir: &Ir, op: Op, shape: &Shape) -> Vec<(Value, Value)> {
    let (mut pairs, yielded) = (Vec::new(), |block| end_of(ir, block).operands(ir));
    match *shape {
        Shape::For(it) => {
            pairs.extend(it.inits(ir).zip(it.carried(ir)));
            pairs.extend(yielded(it.body_block(ir)).zip(it.carried(ir)));
            pairs.extend(it.carried(ir).zip(op.results(ir)));
        }
        Shape::While(it) => {
            let (before, after) = (block_of(ir, op, 0), block_of(ir, op, 1));
            pairs.extend(it.inits(ir).zip(before.arguments(ir)));
            pairs.extend(yielded(after).zip(before.arguments(ir)));
            pairs.extend(it.test(ir).values(ir).zip(after.arguments(ir)));
            pairs.extend(it.test(ir).values(ir).zip(op.results(ir)));
        }
        Shape::Choice => {
            for block in op.regions(ir).filter_map(|region| region.entry(ir)) {
                pairs.extend(yielded(block).zip(op.results(ir)));
            }
        }
        _ => {}
    }
    pairs
}
