//! The kinds of op and type that differentiation tells apart.

use plica_dialect::func::Func;
use plica_dialect::memref::is_allocation;
use plica_dialect::stmt::{Gradient, WithGradient};
use plica_dialect::{memref, scf};
use plica_ir::interfaces::Derivative;
use plica_ir::{AttrValue, Block, FunctionType, Ir, Op, Type, Value, Walker};

/// On an op: its results count as constants.
pub const STOP: &str = "grad.stop";
/// On a function: the function that is its gradient.
pub const CUSTOM: &str = "grad.custom";
/// On an op: its results go on the tape if they are needed.
pub const SAVE: &str = "grad.save";
/// On an op: it runs again if its results are needed.
pub const RECOMPUTE: &str = "grad.recompute";
/// On an op that gives an address: no memory is reached through that.
pub const COMPARED: &str = "grad.compared";

/// How cotangents pass through an op.
pub enum Shape {
    For(scf::For),
    While(scf::While),
    /// It runs at most one of its regions, once, and its operands decide which.
    Choice,
    /// A region whose gradient the user gave.
    Custom(Gradient),
    Load(memref::Load),
    Store(memref::Store),
    Copy(memref::Copy),
    /// It makes, frees, views or measures buffers, and does nothing with their elements.
    Bookkeeping,
    Rule(Box<dyn Derivative>),
    /// It has no derivative.
    Opaque,
}

impl Shape {
    pub fn of(ir: &Ir, op: Op) -> Self {
        let is_choice = op.is::<scf::If>(ir)
            || op.is::<scf::IndexSwitch>(ir)
            || op.is::<scf::ExecuteRegion>(ir);
        if is_choice && op.regions(ir).all(|region| region.blocks(ir).nth(1).is_none()) {
            return Self::Choice;
        }
        let has_rule = || !op.has_regions(ir) && op.has_no_effects(ir);
        rule_of(ir, op)
            .map(Self::Custom)
            .or_else(|| op.cast(ir).map(Self::For))
            .or_else(|| op.cast(ir).map(Self::While))
            .or_else(|| op.cast(ir).map(Self::Load))
            .or_else(|| op.cast(ir).map(Self::Store))
            .or_else(|| op.cast(ir).map(Self::Copy))
            .or_else(|| is_bookkeeping(ir, op).then_some(Self::Bookkeeping))
            .or_else(|| op.interface::<dyn Derivative>(ir).filter(|_| has_rule()).map(Self::Rule))
            .unwrap_or(Self::Opaque)
    }

    /// Whether the ops in the regions are differentiated one by one.
    pub fn is_transparent(&self) -> bool {
        matches!(self, Self::For(_) | Self::While(_) | Self::Choice)
    }
}

fn is_bookkeeping(ir: &Ir, op: Op) -> bool {
    is_allocation(ir, op)
        || is_alias(ir, op)
        || op.attr(ir, COMPARED).is_some()
        || op.is::<memref::Dealloc>(ir)
        || op.is::<memref::Dim>(ir)
        || op.is::<memref::GetGlobal>(ir)
        || op.is::<memref::Prefetch>(ir)
        || op.is::<memref::Rank>(ir)
}

/// Whether `op` gives the memory of its operands another name.
pub fn is_alias(ir: &Ir, op: Op) -> bool {
    let selects = op.is::<plica_dialect::arith::Select>(ir) || op.is::<memref::DistinctObjects>(ir);
    op.results(ir).any(|it| is_buffer(ir, it) && (selects || it.viewed(ir).is_some()))
}

/// The gradient that the user gave for the region of `op`.
pub fn rule_of(ir: &Ir, op: Op) -> Option<Gradient> {
    op.cast::<WithGradient>(ir)?.gradient(ir)
}

/// The ops that are differentiated one by one, each before those in it.
pub fn visible_ops(ir: &Ir, block: Block) -> Vec<Op> {
    let (mut walker, mut ops) = (Walker::pre_order_in(ir, block.region(ir)), Vec::new());
    while let Some(op) = walker.next(ir) {
        if op.has_regions(ir) && !Shape::of(ir, op).is_transparent() {
            walker.skip_regions();
        }
        ops.push(op);
    }
    ops
}

/// `root` and the ops in it that run, which those of a user's gradient do not.
pub fn running_ops(ir: &Ir, root: Op) -> Vec<Op> {
    let (mut walker, mut ops) = (Walker::pre_order(root), Vec::new());
    while let Some(op) = walker.next(ir) {
        if op.is::<Gradient>(ir) {
            walker.skip_regions();
        } else {
            ops.push(op);
        }
    }
    ops
}

/// Whether `value` is defined in a region of `op`.
pub fn is_inside(ir: &Ir, value: Value, op: Op) -> bool {
    value.block(ir).is_some_and(|block| op.is_ancestor_of(ir, block.parent(ir)))
}

pub fn is_buffer(ir: &Ir, value: Value) -> bool {
    value.ty(ir).as_memref(ir).is_some()
}

/// Whether values of this type have cotangents.
pub fn is_float_value(ir: &Ir, ty: Type) -> bool {
    let is_fixed = ty.as_vector(ir).is_some() || ty.static_shape(ir).is_some();
    ty.is_float() || ty.as_memref(ir).is_none() && is_fixed && ty.element(ir).is_float()
}

pub fn is_float_buffer(ir: &Ir, ty: Type) -> bool {
    ty.as_memref(ir).is_some_and(|buffer| is_float_value(ir, buffer.element))
}

pub fn end_of(ir: &Ir, block: Block) -> Op {
    block.last_op(ir).expect("the block has a terminator")
}

/// The block of a region that is known to have one.
pub fn block_of(ir: &Ir, op: Op, region: usize) -> Block {
    op.region(ir, region).entry(ir).expect("the region has a block")
}

pub fn body_of(ir: &Ir, function: Func) -> Block {
    block_of(ir, *function, 0)
}

pub fn name_of(ir: &Ir, function: Func) -> String {
    function.attr_as::<&str>(ir, "sym_name").unwrap_or_default().into()
}

/// Makes the type of `function` say what its body takes and returns.
pub fn update_signature(ir: &mut Ir, function: Func) {
    let block = body_of(ir, function);
    let inputs: Vec<Type> = block.arguments(ir).types().collect();
    let results: Vec<Type> = end_of(ir, block).operands(ir).types().collect();
    let signature = FunctionType { inputs: &inputs, results: &results }.to_attr(ir);
    function.set_attr(ir, "function_type", signature);
}
