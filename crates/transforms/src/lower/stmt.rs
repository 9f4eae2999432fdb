//! `--lower-stmt`.

use plica_dialect::arith::{AndI, CmpI, CmpIPredicate, constant_index};
use plica_dialect::stmt::*;
use plica_dialect::{memref, scf};
use plica_ir::{Block, Builder, DYNAMIC, InsertPoint, Ir, MemRefType, Op, TypeKind, Value};
use plica_rewrite::conversion::{Conversion, Converted, Converter, Legality, Target};
use plica_rewrite::pass::{Pass, PassContext, PassResult};

/// Turns the ops of `stmt` into those of `arith`, `memref` and `scf`. Hints are dropped.
#[derive(Clone, Copy, Debug, Default)]
pub struct LowerStmt;

impl Pass for LowerStmt {
    const NAME: &str = "lower-stmt";
    const SUMMARY: &str = "Turn stmt ops into arith, memref and scf";

    fn run(&self, op: Op, cx: &mut PassContext) -> PassResult {
        lower_statements(cx, op, false)
    }
}

pub(crate) fn lower_statements(cx: &mut Ir, op: Op, keeps_gradients: bool) -> PassResult {
    let mut target = Target::new(cx).dialect("stmt", Legality::Illegal).others(Legality::Legal);
    if keeps_gradients {
        target = target.op::<WithGradient>(Legality::Legal).op::<Gradient>(Legality::Legal);
        target = target.op::<Yield>(Legality::Legal);
    }
    Conversion::new(target)
        .with("drop_gradient", drop_gradient)
        .with("drop_assumption", drop_assumption)
        .with("drop_unbound", drop_unbound)
        .with("open_scope", open_scope)
        .with("block_to_scf", lower_block)
        .with("reduce_to_memref", lower_reduce_to)
        .with("matmul_to_loops", lower_matmul)
        .with("version_to_copy", lower_version)
        .partial(cx, op)
}

fn drop_assumption(op: Assume, c: &mut Converter) -> Converted {
    c.erase(op);
    Ok(())
}

fn drop_gradient(op: WithGradient, c: &mut Converter) -> Converted {
    let (block, gradient) = op.body(c).entry(c).zip(op.gradient(c)).ok_or("it has no gradient")?;
    c.erase(gradient);
    let yielded = inline(c, block, &[]);
    c.replace(op, yielded);
    Ok(())
}

fn drop_unbound(op: Unbound, c: &mut Converter) -> Converted {
    let input = op.input(c);
    c.replace(op, [input]);
    Ok(())
}

/// Moves the ops of `block` to the builder's place, and returns what it yielded.
fn inline(b: &mut Builder, block: Block, arguments: &[Value]) -> Vec<Value> {
    b.inline_block(block, b.point(), arguments.iter().copied()).into_vec()
}

fn open_scope(op: AttributeScope, c: &mut Converter) -> Converted {
    let block = op.body(c).entry(c).ok_or("it has no block")?;
    let yielded = inline(c, block, &[]);
    c.replace(op, yielded);
    Ok(())
}

/// Creates an `scf.if`, and returns the place for what it guards.
fn guard(b: &mut Builder, condition: Value) -> InsertPoint {
    let block = scf::If::create(b, condition, []).then_region(b).add_block(b, []);
    InsertPoint::Before(*scf::Yield::create(&mut b.at_end(block), []))
}

fn lower_block(op: IterBlock, c: &mut Converter) -> Converted {
    let body = op.body(c).entry(c).ok_or("it has no body")?;
    let point = op.predicate(c).map_or(c.point(), |predicate| guard(c, predicate));
    let b = &mut c.at(point);
    let mut arguments: Vec<Value> = op.bindings(b).collect();
    for ty in op.allocations(b).collect::<Vec<_>>() {
        arguments.push(memref::Alloc::create(b, [], [], ty).memref(b));
    }
    if let Some(init) = op.init(b).entry(b) {
        let (zero, mut is_start) = (constant_index(b, 0), None);
        for binding in op.reduction_bindings(b) {
            let is_zero = CmpI::create(b, CmpIPredicate::Eq, binding, zero).result(b);
            is_start = Some(is_start.map_or(is_zero, |it| AndI::create(b, it, is_zero).result(b)));
        }
        let point = guard(b, is_start.expect("an init part has a reduction variable"));
        inline(&mut b.at(point), init, &arguments);
    }
    inline(b, body, &arguments);
    for &buffer in &arguments[op.bindings(b).len()..] {
        memref::Dealloc::create(b, buffer);
    }
    c.erase(op);
    Ok(())
}

fn load(b: &mut Builder, buffer: Value, indices: &[Value]) -> Value {
    memref::Load::create(b, buffer, indices.iter().copied()).value(b)
}

fn lower_reduce_to(op: ReduceTo, c: &mut Converter) -> Converted {
    let (kind, value, buffer) = (op.kind(c), op.value(c), op.memref(c));
    let indices = op.indices(c).to_vec();
    if op.atomic(c) {
        memref::AtomicRmw::create(c, kind, value, buffer, indices);
    } else {
        let old = load(c, buffer, &indices);
        let new = kind.build(c, old, value);
        memref::Store::create(c, new, buffer, indices);
    }
    c.erase(op);
    Ok(())
}

fn lower_matmul(op: MatMul, c: &mut Converter) -> Converted {
    let ([add, multiply], ty) = (op.arithmetic(c), op.alpha(c).ty(c));
    let nothing =
        add.neutral(ty).and_then(|it| it.to_attr(c, ty)).ok_or("its elements have no zero")?;
    let [alpha, lhs, rhs, beta, out] = c.operands(op)?;
    let rank = out.ty(c).shape(c).unwrap_or_default().len();
    let (zero, one, nothing) =
        (constant_index(c, 0), constant_index(c, 1), c.constant(nothing, ty));
    let sizes: Vec<Value> = (0..rank).map(|axis| memref::size(c, out, axis)).collect();
    let depth = memref::size(c, lhs, rank - 1);

    let (point, mut at) = (c.point(), Vec::new());
    let b = &mut c.at(point);
    for size in sizes {
        let each = scf::For::build(b, [zero, size, one], &[], |_, _, _| []);
        at.push(each.counter(b));
        b.set_point(InsertPoint::Before(super::terminator(b, each.body_block(b))));
    }
    let sum = scf::For::build(b, [zero, depth, one], &[nothing], |b, k, sum| {
        let (mut left, mut right) = (at.clone(), at.clone());
        (left[rank - 1], right[rank - 2]) = (k, k);
        let (left, right) = (load(b, lhs, &left), load(b, rhs, &right));
        let product = multiply.build(b, left, right);
        [add.build(b, sum[0], product)]
    });
    let (old, sum) = (load(b, out, &at), sum.result(b, 0));
    let (kept, scaled) = (multiply.build(b, beta, old), multiply.build(b, alpha, sum));
    let new = add.build(b, kept, scaled);
    memref::Store::create(b, new, out, at);
    c.erase(op);
    Ok(())
}

/// The copy lives on the heap until the end of its block, or on the stack if it is used beyond.
fn lower_version(op: MarkVersion, c: &mut Converter) -> Converted {
    let loads: Option<Vec<LoadAtVersion>> = op.users(c).map(|user| user.cast(c)).collect();
    let loads = loads.ok_or("the version is used by something other than a load")?;
    let (buffer, block) = (op.memref(c), op.block(c).ok_or("it is in no block")?);
    let parts = buffer.ty(c).as_memref(c).ok_or("it is not of a memref")?;
    let ty = c.context().ty(TypeKind::MemRef(MemRefType { layout: None, ..parts }));
    let dynamic = parts.shape.unwrap_or_default().iter().enumerate().filter(|it| *it.1 == DYNAMIC);
    let axes: Vec<usize> = dynamic.map(|(axis, _)| axis).collect();
    let sizes: Vec<Value> = axes.into_iter().map(|axis| memref::size(c, buffer, axis)).collect();

    let is_local = loads.iter().all(|load| block.ancestor_of(c, **load).is_some());
    let copy = match block.terminator(c).filter(|_| is_local) {
        Some(end) => {
            let copy = memref::Alloc::create(c, sizes, [], ty).memref(c);
            memref::Dealloc::create(&mut c.at(InsertPoint::Before(end)), copy);
            copy
        }
        None => memref::Alloca::create(c, sizes, [], ty).memref(c),
    };
    memref::Copy::create(c, buffer, copy);
    for old in loads {
        let new = memref::Load::state(c, copy, old.indices(c));
        Builder::before(c, *old).replace_with(old, new);
    }
    c.erase(op);
    Ok(())
}
