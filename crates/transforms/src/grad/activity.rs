//! Finds the active values, which depend on an input and reach an output, and checks that
//! everything between them has a derivative.
//!
//! An op without a derivative is taken to pass on a dependence from all that it takes to all that
//! it gives, integers included, so that none is lost in a cast.

use hashbrown::HashSet;
use plica_dialect::func::{Call, Func};
use plica_dialect::stmt::Gradient;
use plica_ir::{Diagnostic, Ir, Op, Terminator, Type, Value};

use super::classes::*;
use super::shape::*;

pub struct Activity {
    pub classes: Classes,
    varied: Vec<bool>,
    useful: Vec<bool>,
    /// The ops with regions that the backward part has something to do for.
    reversed: HashSet<Op>,
}

/// The values that each of `outputs` may depend on each of.
#[derive(Default)]
struct Flow {
    inputs: Vec<Value>,
    outputs: Vec<Value>,
    is_through_world: bool,
}

impl Flow {
    fn of(ir: &Ir, op: Op, shape: &Shape) -> Self {
        let flow = |inputs, outputs| Self { inputs, outputs, is_through_world: false };
        let is_stopped = op.attr(ir, STOP).is_some();
        let changed = || running_ops(ir, op).into_iter().flat_map(|it| changed_buffers(ir, it));
        match shape {
            Shape::Custom(rule) => {
                let buffers = rule.inputs(ir).filter(|&it| is_buffer(ir, it));
                let outputs = op.results(ir).chain(buffers).chain(changed()).collect();
                flow(used_by(ir, op).chain(rule.inputs(ir)).collect(), outputs)
            }
            _ if is_stopped || op.has_trait::<Terminator>(ir) => Self::default(),
            Shape::Load(it) => flow(vec![it.memref(ir)], vec![it.value(ir)]),
            Shape::Store(it) => flow(vec![it.value(ir)], vec![it.memref(ir)]),
            Shape::Copy(it) => flow(vec![it.source(ir)], vec![it.target(ir)]),
            Shape::Rule(rule) => {
                let varied = op.operands(ir).enumerate().filter(|it| rule.varies_with(ir, it.0));
                flow(varied.map(|it| it.1).collect(), op.results(ir).collect())
            }
            Shape::Opaque => Self {
                inputs: used_by(ir, op).collect(),
                outputs: op.results(ir).chain(changed()).collect(),
                is_through_world: op.walk(ir).any(|inner| touches_world(ir, inner)),
            },
            Shape::For(_) | Shape::While(_) | Shape::Choice | Shape::Bookkeeping => Self::default(),
        }
    }
}

/// The operands of `op` and of the ops that it runs.
fn used_by(ir: &Ir, op: Op) -> impl Iterator<Item = Value> {
    running_ops(ir, op).into_iter().flat_map(|inner| inner.operands(ir))
}

/// Which of `count` nodes the `edges` lead to from `starts`.
fn reach(count: usize, mut edges: Vec<(Node, Node)>, mut starts: Vec<Node>) -> Vec<bool> {
    edges.sort_unstable();
    let mut reached = vec![false; count];
    while let Some(node) = starts.pop() {
        if !std::mem::replace(&mut reached[node], true) {
            let later = &edges[edges.partition_point(|edge| edge.0 < node)..];
            starts.extend(later.iter().take_while(|edge| edge.0 == node).map(|edge| edge.1));
        }
    }
    reached
}

impl Activity {
    pub fn of(ir: &Ir, function: Func, snapshots: &HashSet<Value>) -> Result<Self, Diagnostic> {
        let (classes, block) = (Classes::of(ir, *function), body_of(ir, function));
        let node = |value: Value| classes.node(value).expect("every value has a node");
        let ops = visible_ops(ir, block);
        let (mut edges, mut count, mut buffers) = (Vec::new(), classes.count(), Vec::new());
        for &op in &ops {
            let shape = Shape::of(ir, op);
            let passed = passed_values(ir, op, &shape);
            edges.extend(passed.into_iter().map(|(from, to)| (node(from), node(to))));
            // A node for the op keeps the number of edges linear.
            let flow = Flow::of(ir, op, &shape);
            let world = flow.is_through_world.then_some(WORLD);
            edges.extend(flow.inputs.into_iter().map(node).chain(world).map(|it| (it, count)));
            edges.extend(flow.outputs.into_iter().map(node).chain(world).map(|it| (count, it)));
            count += 1;
            // A user's gradient is handed a shadow for each buffer that it lists.
            if let Shape::Custom(rule) = shape {
                buffers.extend(rule.inputs(ir).filter(|&it| is_buffer(ir, it)));
            }
        }
        buffers.extend(block.arguments(ir).filter(|it| is_float_buffer(ir, it.ty(ir))));
        // A value of a type that is not known might hold floats.
        let holds_floats = |value: &Value| {
            let element = value.ty(ir).element(ir);
            let is_discrete =
                element.is_int() || element.is_index() || element.as_function(ir).is_some();
            !is_discrete && !is_buffer(ir, *value) || is_float_buffer(ir, value.ty(ir))
        };
        let ends = |values: plica_ir::Values| -> Vec<Node> {
            values.filter(holds_floats).chain(buffers.iter().copied()).map(node).collect()
        };
        let (end, backwards) = (end_of(ir, block), edges.iter().map(|it| (it.1, it.0)).collect());
        let useful = reach(count, backwards, ends(end.operands(ir)));
        let varied = reach(count, edges, ends(block.arguments(ir)));

        let mut activity = Self { classes, varied, useful, reversed: HashSet::new() };
        for argument in block.arguments(ir).filter(|&it| !is_buffer(ir, it)) {
            activity.check_type(ir, *function, argument)?;
        }
        for &op in &ops {
            activity.check(ir, op, snapshots)?;
            if activity.starts_work(ir, op, snapshots) {
                let around = op.ancestors(ir).take_while(|&it| it != *function);
                activity.reversed.extend(around.chain([op]));
            }
        }
        let returns_buffer = end.operands(ir).any(|it| is_buffer(ir, it) && activity.is_active(it));
        let message = "returns a buffer, which has no cotangent: write to an argument instead";
        end.require(ir, !returns_buffer, message)?;
        Ok(activity)
    }

    pub fn is_active(&self, value: Value) -> bool {
        self.classes.node(value).is_some_and(|node| self.varied[node] && self.useful[node])
    }

    /// Whether the backward part must go through the regions of `op`.
    pub fn is_reversed(&self, op: Op) -> bool {
        self.reversed.contains(&op)
    }

    /// Whether `op` needs reversing for its own sake.
    fn starts_work(&self, ir: &Ir, op: Op, snapshots: &HashSet<Value>) -> bool {
        let is_active = |value: Value| self.is_active(value);
        match Shape::of(ir, op) {
            Shape::Store(it) => is_active(it.memref(ir)),
            Shape::Copy(it) => is_active(it.target(ir)),
            Shape::Custom(rule) if rule.inputs(ir).any(|it| is_buffer(ir, it)) => true,
            Shape::Custom(_) if block_of(ir, op, 0).ops(ir).any(|it| makes(ir, it, snapshots)) => {
                true
            }
            _ => makes(ir, op, snapshots) || op.results(ir).any(is_active),
        }
    }

    fn ends_active(&self, flow: &Flow) -> bool {
        flow.outputs.iter().any(|&output| self.is_active(output))
            || flow.is_through_world && self.varied[WORLD] && self.useful[WORLD]
    }

    fn check(&self, ir: &Ir, op: Op, snapshots: &HashSet<Value>) -> Result<(), Diagnostic> {
        let shape = Shape::of(ir, op);
        let is_active = |value: Value| self.is_active(value);
        match shape {
            Shape::Opaque if self.ends_active(&Flow::of(ir, op, &shape)) => {
                return Err(no_derivative(ir, op));
            }
            // What it writes would have to clear a shadow.
            Shape::Opaque if op.attr(ir, STOP).is_some() => {
                let writes = |it: Op| it.effects(ir).is_some_and(|effects| !effects.is_empty());
                let known = running_ops(ir, op).into_iter().filter(|&it| writes(it));
                let is_safe = !known.flat_map(|it| changed_buffers(ir, it)).any(is_active);
                op.require(ir, is_safe, "has no derivative, and writes to an active buffer")?;
            }
            Shape::Custom(rule) => self.check_rule(ir, op, rule, snapshots)?,
            Shape::Copy(it) if is_active(it.target(ir)) => {
                let is_plain = |ty: Type| is_float_buffer(ir, ty) && ty.shape(ir).is_some();
                let message = "has a derivative only for ranked buffers of floats";
                op.require(ir, op.operands(ir).types().all(is_plain), message)?;
            }
            // The floats of a buffer of bytes are active only through its views.
            Shape::Store(it) if is_active(it.memref(ir)) => {
                let is_bytes = it.value(ir).ty(ir).is_int() && !is_active(it.value(ir));
                if !is_bytes && !is_float_buffer(ir, it.memref(ir).ty(ir)) {
                    return Err(no_derivative(ir, op));
                }
            }
            _ => {}
        }
        let mut values = op.results(ir).filter(|&it| !is_buffer(ir, it));
        // Control flow only passes on what another op is to blame for.
        values.try_for_each(|it| {
            if shape.is_transparent() { Ok(()) } else { self.check_type(ir, op, it) }
        })
    }

    fn check_type(&self, ir: &Ir, op: Op, value: Value) -> Result<(), Diagnostic> {
        if self.is_active(value) && !is_float_value(ir, value.ty(ir)) {
            let ty = value.ty(ir).display(ir).to_string();
            return Err(op.error(ir, format_args!("has no derivative for a value of type {ty}")));
        }
        Ok(())
    }

    /// The user's gradient must cover all that the region uses, and read only what is still there.
    fn check_rule(
        &self,
        ir: &Ir,
        region: Op,
        rule: Gradient,
        snapshots: &HashSet<Value>,
    ) -> Result<(), Diagnostic> {
        let blame = |value: Value, message: &str| {
            Err(rule.error(ir, message).with_note(ir, value.location(ir), "it is defined here"))
        };
        if let Some(result) = region.results(ir).find(|&it| is_buffer(ir, it)) {
            return blame(result, "cannot be the gradient of a region that yields a buffer");
        }
        let listed: HashSet<_> = rule.inputs(ir).map(|it| self.classes.node(it)).collect();
        for value in used_by(ir, region) {
            let node = self.classes.node(value);
            let is_outer = !is_inside(ir, value, region) || node == Some(WORLD);
            if is_outer && self.is_active(value) && !listed.contains(&node) {
                return blame(value, "does not list an active value that its region uses");
            }
        }
        for value in rule.body(ir).walk(ir).flat_map(|op| op.operands(ir)) {
            let is_outer_buffer = is_buffer(ir, value) && !is_inside(ir, value, *rule);
            if is_outer_buffer
                && !self.classes.is_constant(value)
                && !snapshots.contains(&value.underlying_buffer(ir))
            {
                return blame(value, "uses a buffer that changes: read a marked version of it");
            }
        }
        Ok(())
    }
}

fn makes(ir: &Ir, op: Op, snapshots: &HashSet<Value>) -> bool {
    op.results(ir).any(|result| snapshots.contains(&result))
}

fn no_derivative(ir: &Ir, op: Op) -> Diagnostic {
    let error = op.error(ir, "has no derivative, but lies between an input and an output");
    match op.cast::<Call>(ir).and_then(|call| call.resolve(ir)) {
        Some(callee) => {
            let why = if callee.body(ir).is_empty(ir) { "has no body" } else { "is recursive" };
            let note = format!("the callee {why}; '{CUSTOM}' on it can name its gradient");
            error.with_note(ir, callee.location(ir), note)
        }
        None => error,
    }
}
