//! Brings a function into the few forms that are differentiated.

use hashbrown::HashSet;
use plica_dialect::arith::{AtomicRMWKind, Select};
use plica_dialect::func::{Call, Func};
use plica_dialect::stmt::{self, Gradient, LoadAtVersion, MarkVersion, WithGradient};
use plica_dialect::{memref, scf};
use plica_ir::{
    AttrValue, Builder, Diagnostic, InsertPoint, Ir, Mapping, Op, OpState, Type, Unit, Value,
};

use super::blocks::{call_in_place, make_structured};
use super::buffers::{allocate_like, load, store};
use super::shape::*;
use crate::lower;

/// The most ops that inlining may add.
const MOST_GROWTH: usize = 1_000_000;
/// The deepest nest of regions. The backward sweep recurses that far.
const DEEPEST: usize = 100;

/// Returns the copies of buffers that users' gradients read. Nothing frees them yet.
pub fn prepare(ir: &mut Ir, function: Func) -> Result<HashSet<Value>, Diagnostic> {
    let mut snapshots = HashSet::new();
    inline_calls(ir, function, &mut snapshots)?;
    for op in function.walk(ir).collect::<Vec<_>>() {
        let is_shallow = !op.has_regions(ir) || op.ancestors(ir).nth(DEEPEST).is_none();
        let message = format_args!("is in over {DEEPEST} regions, too deep to differentiate");
        op.require(ir, is_shallow, message)?;
    }
    drop_hidden_rules(ir, function);
    for mark in function.walk_of::<MarkVersion>(ir).collect::<Vec<_>>() {
        snapshots.extend(keep_version(ir, mark));
    }
    lower::lower_statements(ir, *function, true)?;
    lower::lower_affine(ir, *function)?;
    lower::make_sequential(ir, *function)?;
    for op in visible_ops(ir, body_of(ir, function)).into_iter().rev() {
        match op.cast(ir) {
            Some(scope) => open_scope(ir, scope),
            None => open_atomic(ir, op),
        }
    }
    Ok(snapshots)
}

/// Inlines every call that does not recurse, and leaves each region with one block.
fn inline_calls(ir: &mut Ir, root: Func, snapshots: &mut HashSet<Value>) -> Result<(), Diagnostic> {
    enum Task {
        Visit(Op),
        Leave(Op),
    }
    let (mut open, mut growth) = (HashSet::new(), 0);
    let mut tasks: Vec<Task> = body_of(ir, root).ops(ir).rev().map(Task::Visit).collect();
    while let Some(task) = tasks.pop() {
        let op = match task {
            Task::Visit(op) => op,
            Task::Leave(callee) => {
                open.remove(&callee);
                continue;
            }
        };
        if op.attr(ir, STOP).is_some() {
            stop_results(ir, op);
        }
        if let Some(region) =
            op.cast::<scf::ExecuteRegion>(ir).filter(|it| it.body(ir).only_block(ir).is_none())
        {
            make_structured(ir, region)?;
        }
        if rule_of(ir, op).is_none() {
            let inner: Vec<Op> = op.regions(ir).flat_map(|region| region.ops(ir)).collect();
            tasks.extend(inner.into_iter().rev().map(Task::Visit));
        }
        let Some(call) = op.cast::<Call>(ir) else { continue };
        let Some(callee) = call.resolve(ir) else { continue };
        if callee.attr(ir, CUSTOM).is_some() {
            wrap_custom_call(ir, call, callee, snapshots)?;
        } else if !callee.body(ir).is_empty(ir) && open.insert(*callee) {
            growth += callee.walk(ir).count();
            let message = format_args!("brings in over {MOST_GROWTH} ops to differentiate");
            op.require(ir, growth <= MOST_GROWTH, message)?;
            tasks.push(Task::Leave(*callee));
            tasks.extend(inline(ir, call, callee).into_iter().rev().map(Task::Visit));
        }
    }
    Ok(())
}

/// Passes the results of `op` through ops that keep its mark when it is inlined or lowered.
fn stop_results(ir: &mut Ir, op: Op) {
    let b = &mut Builder::before(ir, op);
    b.set_point(InsertPoint::After(op));
    for result in op.results(b).to_vec() {
        if !is_buffer(b, result) {
            let (uses, truth): (Vec<_>, _) = (result.uses(b).collect(), b.constant(true, Type::I1));
            let barrier = Op::from(Select::create(b, truth, result, result));
            let (mark, passed) = (Unit.to_attr(b), barrier.result(b, 0));
            barrier.set_attr(b, STOP, mark);
            uses.into_iter().for_each(|it| it.op.set_operand(b, it.index, passed));
        }
    }
}

/// Returns the new ops. Affine ops may be out of place among them, until they are lowered.
fn inline(ir: &mut Ir, call: Call, callee: Func) -> Vec<Op> {
    let (body, b) = (body_of(ir, callee), &mut Builder::before(ir, *call));
    if body.next(b).is_some() {
        let arguments = call.operands(b).to_vec();
        let region = call_in_place(b, callee, &arguments);
        b.replace(call, region.results(b).to_vec());
        return vec![region];
    }
    let mut mapping: Mapping = body.arguments(b).zip(call.operands(b)).collect();
    let (end, mut copies, mut locals) = (end_of(b, body), Vec::new(), Vec::new());
    for op in body.ops(b).filter(|&op| op != end).collect::<Vec<_>>() {
        let copy = b.clone_op(op, &mut mapping);
        match copy.is::<memref::Alloca>(b) {
            true => locals.push(copy),
            false => copies.push(copy),
        }
    }
    // No return frees the callee's stack any more, and the call may be in a loop.
    locals.into_iter().for_each(|local| move_to_heap(b, local));
    let results: Vec<Value> = end.operands(b).map(|value| mapping.value(value)).collect();
    b.replace(call, results);
    copies
}

/// Replaces the `memref.alloca` `local` by a buffer that is freed at the builder's place.
fn move_to_heap(b: &mut Builder, local: Op) {
    let state = on_heap(b, local);
    let buffer = Builder::before(b, local).replace_with(local, state).result(b, 0);
    memref::Dealloc::create(b, buffer);
}

/// Opens a `memref.alloca_scope`, which mlir-opt could not lower with the tape's branches in it.
fn open_scope(ir: &mut Ir, op: memref::AllocaScope) {
    let block = block_of(ir, *op, 0);
    let locals: Vec<Op> = block.ops(ir).filter(|it| it.is::<memref::Alloca>(ir)).collect();
    let end = end_of(ir, block);
    locals.into_iter().for_each(|local| move_to_heap(&mut Builder::before(ir, end), local));
    replace_by_block(ir, *op);
}

/// Replaces `op` by the ops of its one block.
fn replace_by_block(ir: &mut Ir, op: Op) {
    let block = block_of(ir, op, 0);
    let yielded = Builder::before(ir, op).inline_block(block, InsertPoint::Before(op), []);
    op.replace(ir, yielded);
}

/// A `memref.alloc` of the buffer that `allocation` makes.
pub fn on_heap(ir: &Ir, allocation: Op) -> OpState {
    let (sizes, symbols) = match allocation.cast::<memref::Alloca>(ir) {
        Some(op) => (op.dynamic_sizes(ir), op.symbols(ir)),
        None => {
            let op: memref::Alloc = allocation.cast(ir).expect("it is an allocation");
            (op.dynamic_sizes(ir), op.symbols(ir))
        }
    };
    let state = memref::Alloc::state(ir, sizes, symbols, allocation.result(ir, 0).ty(ir));
    match allocation.attr(ir, "alignment") {
        Some(alignment) => state.with_attr(ir, "alignment", alignment),
        None => state,
    }
}

/// Puts `call` in a region whose gradient calls the callee's, with the buffers as they were.
fn wrap_custom_call(
    ir: &mut Ir,
    call: Call,
    callee: Func,
    snapshots: &mut HashSet<Value>,
) -> Result<(), Diagnostic> {
    let (mut arguments, types) = (call.operands(ir).to_vec(), call.results(ir).types());
    let types: Vec<Type> = types.collect();
    let has_gradient = |ty| is_float_value(ir, ty) || is_float_buffer(ir, ty);
    let inputs: Vec<Value> = call.operands(ir).filter(|it| has_gradient(it.ty(ir))).collect();
    let (seeds, returned) = Gradient::signature(ir, &types, &inputs);
    let taken: Vec<Type> = call.operands(ir).types().chain(seeds.iter().copied()).collect();
    let rule = callee.attr(ir, CUSTOM).and_then(|name| callee.lookup_symbol(ir, name));
    let expected = plica_ir::FunctionType { inputs: &taken, results: &returned };
    let rule = rule.and_then(|it| it.cast::<Func>(ir));
    let Some(rule) = rule.filter(|it| it.function(ir).signature(ir) == expected) else {
        let ty = expected.to_attr(ir);
        let message = format!("needs '{CUSTOM}' to name a function of type {}", ty.display(ir));
        return Err(callee.error(ir, message));
    };

    let b = &mut Builder::before(ir, *call);
    for argument in arguments.iter_mut() {
        if !is_buffer(b, *argument) {
            continue;
        }
        let (ty, is_ranked) = (argument.ty(b), argument.ty(b).shape(b).is_some());
        let copy = is_ranked.then(|| allocate_like(b, *argument));
        let Some(copy) = copy.filter(|it| memref::Cast::is_possible(b, it.ty(b), ty)) else {
            let message = format!("passes a {}, which cannot be copied", ty.display(b));
            return Err(call.error(b, message + " for the callee's gradient"));
        };
        memref::Copy::create(b, *argument, copy);
        snapshots.insert(copy);
        *argument = Op::from(memref::Cast::create(b, copy, ty)).result(b, 0);
    }
    let region = stmt::WithGradient::create(b, types);
    let block = region.body(b).add_block(b, []);
    let inside = &mut b.at_end(block);
    let results = inside.clone_op(*call, &mut Mapping::new()).results(inside).to_vec();
    let gradient = Gradient::create(inside, inputs);
    stmt::Yield::create(inside, results);
    let block = gradient.body(b).add_block(b, seeds);
    arguments.extend(block.arguments(b));
    let inside = &mut b.at_end(block);
    let cotangents = Call::to(inside, rule, arguments).results(inside).to_vec();
    stmt::Yield::create(inside, cotangents);
    b.replace(call, region.results(b).to_vec());
    Ok(())
}

/// Opens each region with a gradient that is inside another, whose own gradient covers it.
fn drop_hidden_rules(ir: &mut Ir, function: Func) {
    let is_hidden = |op: &Op| op.parent_of_type::<WithGradient>(ir).is_some();
    let regions = function.walk_post_order(ir).filter(|op| op.is::<WithGradient>(ir));
    for op in regions.filter(is_hidden).collect::<Vec<_>>() {
        open_region(ir, op);
    }
}

/// Replaces a `stmt.with_gradient` by its statements, less the gradient.
pub fn open_region(ir: &mut Ir, op: Op) {
    rule_of(ir, op).expect("the region has a gradient").erase(ir);
    replace_by_block(ir, op);
}

/// Turns a version that a user's gradient reads into a copy of the buffer.
fn keep_version(ir: &mut Ir, mark: MarkVersion) -> Option<Value> {
    let loads: Vec<LoadAtVersion> = mark.users(ir).map(|it| it.cast(ir)).collect::<Option<_>>()?;
    let rule_around = |op: Op| op.parent_of_type::<Gradient>(ir).is_some();
    if rule_around(*mark) || !loads.iter().any(|load| rule_around(**load)) {
        return None;
    }
    let (buffer, b) = (mark.memref(ir), &mut Builder::before(ir, *mark));
    let copy = allocate_like(b, buffer);
    memref::Copy::create(b, buffer, copy);
    for old in loads {
        let new = memref::Load::state(b, copy, old.indices(b));
        Builder::before(b, *old).replace_with(old, new);
    }
    b.erase(mark);
    Some(copy)
}

/// Turns an atomic update of a float into a load and a store, now that nothing runs in parallel.
fn open_atomic(ir: &mut Ir, op: Op) {
    let b = &mut Builder::before(ir, op);
    if let Some(op) = op.cast::<memref::AtomicRmw>(b).filter(|it| it.value(b).ty(b).is_float()) {
        let (buffer, indices, value) = (op.memref(b), op.indices(b).to_vec(), op.value(b));
        let old = load(b, buffer, &indices);
        let new = match op.kind(b) {
            AtomicRMWKind::Assign => value,
            kind => kind.build(b, old, value),
        };
        store(b, new, buffer, &indices);
        b.replace(op, [old]);
    }
}
