//! Creates the backward part: the mirror image of each block, from its last op to its first.

use hashbrown::{HashMap, HashSet};
use plica_dialect::arith::{AddF, constant_float, constant_index};
use plica_dialect::stmt::Gradient;
use plica_dialect::{memref, scf};
use plica_ir::interfaces::Derivative;
use plica_ir::{Block, Builder, Ir, Mapping, Op, Value};

use super::activity::Activity;
use super::buffers::{clear_element, for_each_element, load, store};
use super::shadows::Shadows;
use super::shape::*;

/// What ties the backward part to the forward part.
#[derive(Default)]
pub struct Mirrors {
    /// For each forward block, a placeholder at the start of its mirror image.
    pub starts: Vec<(Block, Op)>,
    /// For each forward counter, the value that it had in the round that is being reversed.
    pub counters: HashMap<Value, Value>,
}

/// The cotangents gathered so far in one block. A value that has none has zero.
#[derive(Default)]
pub struct Cotangents(HashMap<Value, Value>);

impl Cotangents {
    /// Removes the cotangent of `value`.
    pub fn take(&mut self, b: &mut Builder, value: Value) -> Value {
        let ty = value.ty(b);
        self.0.remove(&value).unwrap_or_else(|| constant_float(b, ty, 0.0))
    }

    pub fn take_all(&mut self, b: &mut Builder, values: &[Value]) -> Vec<Value> {
        values.iter().map(|&value| self.take(b, value)).collect()
    }
}

pub struct Sweep<'a> {
    pub activity: &'a Activity,
    pub shadows: &'a Shadows,
    pub mirrors: Mirrors,
}

/// Pairs each value with the cotangent at its position.
pub fn paired(values: &[Value], cotangents: &[Value]) -> Vec<(Value, Value)> {
    values.iter().copied().zip(cotangents.iter().copied()).collect()
}

impl<'a> Sweep<'a> {
    pub fn new(activity: &'a Activity, shadows: &'a Shadows) -> Self {
        Self { activity, shadows, mirrors: Mirrors::default() }
    }

    pub fn into_mirrors(self) -> Mirrors {
        self.mirrors
    }

    /// Mirrors the ops of `block` before `end`. It starts from the cotangents in `seeds`, and
    /// returns those of `wanted`.
    pub fn block(
        &mut self,
        b: &mut Builder,
        block: Block,
        end: Op,
        seeds: &[(Value, Value)],
        wanted: &[Value],
    ) -> Vec<Value> {
        self.open(b, block);
        let (mut found, location) = (Cotangents::default(), b.location());
        self.add_all(b, &mut found, seeds);
        let mut next = end.previous(b);
        while let Some(op) = next {
            b.set_location(op.location(b));
            self.op(b, op, &mut found);
            self.free_kept(b, op);
            next = op.previous(b);
        }
        b.set_location(location);
        found.take_all(b, wanted)
    }

    fn open(&mut self, b: &mut Builder, block: Block) {
        let placeholder = constant_index(b, 0).defining_op(b).expect("a constant is an op");
        self.mirrors.starts.push((block, placeholder));
    }

    fn free_kept(&self, b: &mut Builder, op: Op) {
        if let Some(buffer) = op.results(b).next().filter(|it| self.shadows.kept.contains(it)) {
            memref::Dealloc::create(b, buffer);
        }
    }

    fn add(&self, b: &mut Builder, found: &mut Cotangents, value: Value, share: Value) {
        if self.activity.is_active(value) {
            let so_far = found.0.get(&value);
            let sum = so_far.map_or(share, |&so_far| AddF::create(b, so_far, share).result(b));
            found.0.insert(value, sum);
        }
    }

    pub fn add_all(&self, b: &mut Builder, found: &mut Cotangents, shares: &[(Value, Value)]) {
        shares.iter().for_each(|&(value, share)| self.add(b, found, value, share));
    }

    /// Whether `value` has a cotangent that is a value too.
    pub fn has_cotangent(&self, ir: &Ir, value: Value) -> bool {
        self.activity.is_active(value) && is_float_value(ir, value.ty(ir))
    }

    /// The values with cotangents that the regions of `op` use from outside.
    pub fn captured(&self, ir: &Ir, op: Op) -> Vec<Value> {
        let (used, mut seen) = (op.walk(ir).skip(1).flat_map(|it| it.operands(ir)), HashSet::new());
        used.filter(|&it| self.has_cotangent(ir, it) && seen.insert(it) && !is_inside(ir, it, op))
            .collect()
    }

    fn op(&mut self, b: &mut Builder, op: Op, found: &mut Cotangents) {
        if op.has_regions(b) && !self.activity.is_reversed(op) {
            return;
        }
        let is_stopped = op.attr(b, STOP).is_some();
        match Shape::of(b, op) {
            Shape::For(op) => self.for_loop(b, op, found),
            Shape::While(op) => self.while_loop(b, op, found),
            Shape::Choice => self.choice(b, op, found),
            Shape::Custom(rule) => self.custom(b, op, rule, found),
            Shape::Rule(rule) => self.rule(b, op, &*rule, found),
            Shape::Load(op) => {
                if let Some(share) = found.0.remove(&op.value(b)) {
                    let (shadow, indices) = (self.shadows.of(op.memref(b)), op.indices(b).to_vec());
                    add_to_element(b, share, shadow, &indices);
                }
            }
            Shape::Store(op) if self.activity.is_active(op.memref(b)) => {
                let (shadow, indices) = (self.shadows.of(op.memref(b)), op.indices(b).to_vec());
                let (value, share) = match increment_of(b, op) {
                    // What the element held has the same cotangent as the sum.
                    Some(increment) => (increment, load(b, shadow, &indices)),
                    None => (op.value(b), take_element(b, shadow, &indices)),
                };
                if !is_stopped {
                    self.add(b, found, value, share);
                }
            }
            Shape::Copy(op) if self.activity.is_active(op.target(b)) => {
                let target = self.shadows.of(op.target(b));
                let source = Some(op.source(b)).filter(|&it| self.activity.is_active(it));
                for_each_element(b, target, |b, indices| {
                    let share = take_element(b, target, indices);
                    if let Some(source) = source.filter(|_| !is_stopped) {
                        add_to_element(b, share, self.shadows.of(source), indices);
                    }
                });
            }
            Shape::Store(_) | Shape::Copy(_) | Shape::Bookkeeping | Shape::Opaque => {}
        }
    }

    fn rule(&self, b: &mut Builder, op: Op, rule: &dyn Derivative, found: &mut Cotangents) {
        if !op.results(b).any(|result| found.0.contains_key(&result)) {
            return;
        }
        // A result that is no float stands for its own cotangent, which no rule can use.
        let cotangent = |it: Value| if is_float_value(b, it.ty(b)) { None } else { Some(it) };
        let results: Vec<_> = op.results(b).map(|result| (result, cotangent(result))).collect();
        let cotangents: Vec<Value> =
            results.into_iter().map(|(it, own)| own.unwrap_or_else(|| found.take(b, it))).collect();
        for (position, operand) in op.operands(b).to_vec().into_iter().enumerate() {
            if self.activity.is_active(operand) && rule.varies_with(b, position) {
                let share = rule.pull_back(b, position, &cotangents);
                self.add(b, found, operand, share);
            }
        }
    }

    /// The same op takes the same way, through mirrored regions.
    fn choice(&mut self, b: &mut Builder, op: Op, found: &mut Cotangents) {
        let lanes = op.results(b).enumerate().filter(|it| self.has_cotangent(b, it.1));
        let (lanes, results): (Vec<usize>, Vec<Value>) = lanes.unzip();
        let (given, captured) = (found.take_all(b, &results), self.captured(b, op));
        let so_far = found.take_all(b, &captured);
        let regions: Vec<_> = op.regions(b).map(|region| region.entry(b)).collect();
        let types: Vec<_> = captured.iter().map(|value| value.ty(b)).collect();
        let mut state = op.to_state(b);
        state.result_types.clear();
        let mirror = b.create(state.with_results(types));
        for (index, block) in regions.into_iter().enumerate() {
            let image = mirror.region(b, index).add_block(b, []);
            let (b, mut outcome) = (&mut b.at_end(image), so_far.clone());
            if let Some(block) = block {
                let end = end_of(b, block);
                let yielded: Vec<Value> = lanes.iter().map(|&lane| end.operand(b, lane)).collect();
                let seeds = [paired(&captured, &so_far), paired(&yielded, &given)].concat();
                outcome = self.block(b, block, end, &seeds, &captured);
            }
            scf::Yield::create(b, outcome);
        }
        let outcome = mirror.results(b).to_vec();
        self.add_all(b, found, &paired(&captured, &outcome));
    }

    /// The user's gradient stands in for the mirror image of the region.
    fn custom(&mut self, b: &mut Builder, op: Op, rule: Gradient, found: &mut Cotangents) {
        let floats = op.results(b).filter(|it| is_float_value(b, it.ty(b))).collect::<Vec<_>>();
        let (buffers, values): (Vec<_>, Vec<_>) = rule.inputs(b).partition(|&it| is_buffer(b, it));
        let mut arguments = found.take_all(b, &floats);
        arguments.extend(buffers.iter().map(|&buffer| self.shadows.of(buffer)));
        let types: Vec<_> = values.iter().map(|value| value.ty(b)).collect();
        let mirror = scf::ExecuteRegion::create(b, types);
        let image = mirror.body(b).add_block(b, []);

        let (block, source) = (block_of(b, op, 0), block_of(b, *rule, 0));
        let (end, inside) = (end_of(b, source), &mut b.at_end(image));
        self.open(inside, block);
        let mut mapping: Mapping = source.arguments(inside).zip(arguments).collect();
        for op in source.ops(inside).filter(|&op| op != end).collect::<Vec<_>>() {
            inside.clone_op(op, &mut mapping);
        }
        for op in block.ops(inside).collect::<Vec<_>>() {
            self.free_kept(inside, op);
        }
        let shares: Vec<Value> = end.operands(inside).map(|it| mapping.value(it)).collect();
        scf::Yield::create(inside, shares);
        let shares = mirror.results(b).to_vec();
        self.add_all(b, found, &paired(&values, &shares));
    }
}

/// What `store` adds to its element, if it ends a load, an addition and a store of one element.
fn increment_of(ir: &Ir, store: memref::Store) -> Option<Value> {
    const FURTHEST: usize = 16;
    let sum = store.value(ir).defined_by::<AddF>(ir)?;
    let earlier = std::iter::successors(store.previous(ir), |op| op.previous(ir)).take(FURTHEST);
    let only_reads = |op: &Op| op.is::<memref::Load>(ir) || op.has_no_effects(ir);
    let mut loads = earlier.take_while(only_reads).filter_map(|op| op.cast::<memref::Load>(ir));
    loads.find_map(|old| {
        let is_same = old.memref(ir) == store.memref(ir) && old.indices(ir).eq(store.indices(ir));
        let is_stopped = [*old, *sum, *store].iter().any(|op| op.attr(ir, STOP).is_some());
        let position = sum.operands(ir).position(|operand| operand == old.value(ir))?;
        (is_same && !is_stopped).then(|| sum.operand(ir, 1 - position))
    })
}

fn add_to_element(b: &mut Builder, share: Value, shadow: Value, indices: &[Value]) {
    let so_far = load(b, shadow, indices);
    let sum = AddF::create(b, so_far, share).result(b);
    store(b, sum, shadow, indices);
}

/// Takes the cotangent of an element that was overwritten, since what it held before had no effect.
fn take_element(b: &mut Builder, shadow: Value, indices: &[Value]) -> Value {
    let share = load(b, shadow, indices);
    clear_element(b, shadow, indices);
    share
}
