//! Gives each active buffer a shadow of the same type, which holds the cotangents of its elements.
//!
//! Shadows are made, viewed and passed on beside their buffers, in the forward part. Most are then
//! made again in the backward part, and those in the forward part are left unused.

use hashbrown::{HashMap, HashSet};
use plica_dialect::arith::{AddI, constant_index};
use plica_dialect::func::Return;
use plica_dialect::memref::is_allocation;
use plica_dialect::{memref, scf};
use plica_ir::{Block, Builder, Diagnostic, InsertPoint, Ir, Location, Mapping, Op};
use plica_ir::{Terminator, Type, Value};

use super::activity::Activity;
use super::buffers::{allocate_like, clear};
use super::classes::{WORLD, aliased};
use super::prepare::on_heap;
use super::shape::*;

#[derive(Default)]
pub struct Shadows {
    shadows: HashMap<Value, Value>,
    /// The new buffers that the forward part makes and the backward part frees.
    pub kept: HashSet<Value>,
    /// The new buffers that the backward part makes for itself.
    pub scratch: HashSet<Value>,
    /// Which result of each `scf.while` counts its rounds.
    counters: HashMap<Op, usize>,
}

impl Shadows {
    /// Also makes each `scf.while` that is reversed count its rounds.
    pub fn add(
        ir: &mut Ir,
        body: Block,
        activity: &mut Activity,
        given: &[(Value, Value)],
        snapshots: HashSet<Value>,
    ) -> Result<Self, Diagnostic> {
        let shadows = given.iter().copied().collect();
        let mut this = Self { shadows, kept: snapshots, ..Self::default() };
        let (ops, function) = (visible_ops(ir, body), body.parent(ir));
        for argument in active_buffers(ir, activity, body.arguments(ir)) {
            if !this.shadows.contains_key(&argument) {
                this.add_like(&mut Builder::before(ir, ops[0]), function, argument, activity)?;
            }
        }
        for op in ops {
            if let Some(counted) = op.cast(ir).filter(|_| activity.is_reversed(op)) {
                this.counters.insert(op, op.results(ir).len());
                count_rounds(ir, counted, activity);
            }
            this.add_for(ir, op, activity)?;
        }
        Ok(this)
    }

    pub fn of(&self, buffer: Value) -> Value {
        self.shadows[&buffer]
    }

    /// How often the second region of the loop ran.
    pub fn rounds(&self, ir: &Ir, op: scf::While) -> Value {
        op.result(ir, self.counters[&*op])
    }

    fn add_for(&mut self, ir: &mut Ir, op: Op, activity: &mut Activity) -> Result<(), Diagnostic> {
        let shape = Shape::of(ir, op);
        if shape.is_transparent() || op.has_trait::<Terminator>(ir) && !op.is::<Return>(ir) {
            self.pass_along(ir, op, activity);
            return Ok(());
        }
        let buffers = active_buffers(ir, activity, op.results(ir));
        let Some(&buffer) = buffers.first() else { return Ok(()) };
        let b = &mut Builder::before(ir, op);
        b.set_point(InsertPoint::Before(op.next(b).expect("it is no terminator")));
        if is_allocation(b, op) {
            let state = on_heap(b, op);
            let shadow = b.create(state).result(b, 0);
            return self.own(b, op, buffer, shadow, activity);
        } else if op.is::<memref::GetGlobal>(b) {
            let is_constant = activity.classes.node(buffer) != Some(WORLD);
            op.require(b, is_constant, "has no derivative: a global cannot hold active values")?;
            return self.add_like(b, op, buffer, activity);
        }
        op.require(b, is_alias(b, op), "has no derivative for the buffer that it gives")?;
        let sources = buffers.iter().flat_map(|&result| aliased(b, op, result));
        let mut mapping: Mapping = sources.map(|source| (source, self.of(source))).collect();
        // What these ops promise of a buffer need not hold for its shadow.
        if op.is::<memref::AssumeAlignment>(b) || op.is::<memref::DistinctObjects>(b) {
            let shadow = |&it: &Value| (it, mapping.value(aliased(b, op, it)[0]));
            self.shadows.extend(buffers.iter().map(shadow));
        } else {
            b.clone_op(op, &mut mapping);
            self.shadows.extend(buffers.iter().map(|&it| (it, mapping.value(it))));
        }
        Ok(())
    }

    /// Adds a shadow for each active buffer that `op` takes, gives or hands to its regions.
    fn pass_along(&mut self, ir: &mut Ir, op: Op, activity: &mut Activity) {
        for buffer in active_buffers(ir, activity, op.operands(ir)) {
            op.push_operand(ir, self.of(buffer));
        }
        for block in op.regions(ir).filter_map(|it| it.entry(ir)).collect::<Vec<_>>() {
            for buffer in active_buffers(ir, activity, block.arguments(ir)) {
                let shadow = block.add_argument(ir, buffer.ty(ir), Location::UNKNOWN);
                self.shadows.insert(buffer, shadow);
            }
        }
        let results = active_buffers(ir, activity, op.results(ir));
        if !results.is_empty() {
            let (types, count): (Vec<Type>, _) =
                (results.iter().map(|it| it.ty(ir)).collect(), op.results(ir).len());
            add_results(ir, op, &types, activity);
            let results = active_buffers(ir, activity, op.results(ir));
            self.shadows.extend(results.into_iter().zip(op.results(ir).skip(count)));
        }
    }

    /// Adds a shadow for a buffer that the function does not allocate, and has no gradient buffer for.
    fn add_like(
        &mut self,
        b: &mut Builder,
        op: Op,
        buffer: Value,
        activity: &Activity,
    ) -> Result<(), Diagnostic> {
        let is_plain = |it: plica_ir::MemRefType| it.shape.is_some() && it.layout.is_none();
        let message = "has no derivative for a buffer that is unranked or has a layout";
        op.require(b, buffer.ty(b).as_memref(b).is_some_and(is_plain), message)?;
        let shadow = allocate_like(b, buffer);
        self.own(b, op, buffer, shadow, activity)
    }

    fn own(
        &mut self,
        b: &mut Builder,
        op: Op,
        buffer: Value,
        shadow: Value,
        activity: &Activity,
    ) -> Result<(), Diagnostic> {
        let holds_numbers = is_float_buffer(b, buffer.ty(b)) || buffer.ty(b).element(b).is_int();
        op.require(b, holds_numbers, "has no derivative for a buffer with such elements")?;
        self.shadows.insert(buffer, shadow);
        if activity.classes.travels(buffer) {
            clear(b, shadow);
            self.kept.insert(shadow);
        } else {
            self.scratch.insert(shadow);
        }
        Ok(())
    }
}

fn active_buffers(ir: &Ir, activity: &Activity, values: plica_ir::Values) -> Vec<Value> {
    values.filter(|&value| is_buffer(ir, value) && activity.is_active(value)).collect()
}

fn add_results(ir: &mut Ir, op: Op, types: &[Type], activity: &mut Activity) {
    let old = op.results(ir).to_vec();
    op.add_results(ir, types);
    old.into_iter().zip(op.results(ir)).for_each(|(old, new)| activity.classes.rename(old, new));
}

fn count_rounds(ir: &mut Ir, op: scf::While, activity: &mut Activity) {
    let b = &mut Builder::before(ir, *op);
    let (zero, one) = (constant_index(b, 0), constant_index(b, 1));
    op.push_operand(b, zero);
    let (before, after) = (block_of(b, *op, 0), block_of(b, *op, 1));
    let [first, second] =
        [before, after].map(|block| block.add_argument(b, Type::INDEX, Location::UNKNOWN));
    end_of(b, before).push_operand(b, first);
    let end = end_of(b, after);
    let next = AddI::create(&mut b.at(InsertPoint::Before(end)), second, one).result(b);
    end.push_operand(b, next);
    add_results(b, *op, &[Type::INDEX], activity);
}
