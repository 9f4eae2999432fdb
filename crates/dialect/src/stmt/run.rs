//! Running the statements.

use plica_ir::execute::{Action, Buffer, Data, Elements, Lifetime, Machine, Numbers, Stop};
use plica_ir::semantics::Datum;
use plica_ir::{TensorType, Type, TypeKind};

use super::*;
use crate::running::{actions, for_each_point};

fn load(m: &dyn Machine, buffer: &Buffer, indices: &[i64]) -> Result<Datum, Stop> {
    m.memory().load(buffer, buffer.position(indices)?)
}

fn store(m: &mut dyn Machine, buffer: &Buffer, indices: &[i64], value: Datum) -> Result<(), Stop> {
    m.memory_mut().store(buffer, buffer.position(indices)?, value)
}

actions! {
    AttributeScope(op, ir, plan) {
        let (body, outputs) = (plan.body(op.body(ir)), plan.slots(op.outputs(ir)));
        Action::new(move |m| m.run_into(body, &outputs))
    }

    Assume(op, ir, plan) {
        let condition = plan.slot(op.condition(ir));
        Action::new(move |m| match m.int(condition, "the condition")?.is_zero() {
            true => Err(Stop::undefined("the assumption does not hold")),
            false => Ok(()),
        })
    }

    WithGradient(op, ir, plan) {
        let (body, outputs) = (plan.body(op.body(ir)), plan.slots(op.outputs(ir)));
        Action::new(move |m| m.run_into(body, &outputs))
    }

    Gradient(_op, _ir, _plan) {
        Action::new(|_| Ok(()))
    }

    Unbound(op, ir, plan) {
        let (input, result) = (plan.slot(op.input(ir)), plan.slot(op.result(ir)));
        Action::new(move |m| m.set_all(&[result], m.get_all(&[input])))
    }

    IterBlock(op, ir, plan) {
        let (bindings, extents) = (plan.slots(op.bindings(ir)), plan.slots(op.extents(ir)));
        let (reduced, predicate) = (plan.slots(op.reduction_bindings(ir)), plan.slots(op.predicate(ir)));
        let (init, body) = (op.init(ir).entry(ir).map(|_| plan.body(op.init(ir))), plan.body(op.body(ir)));
        let shape = |ty: Type| Numbers::from_slice(ty.shape(ir).unwrap_or_default());
        let shapes: Vec<_> = op.allocations(ir).map(shape).collect();
        Action::new(move |m| {
            if let [predicate] = predicate[..] && m.int(predicate, "the predicate")?.is_zero() {
                return Ok(());
            }
            let (point, extents) = (m.indices(&bindings, "a binding")?, m.indices(&extents, "an extent")?);
            if !point.iter().zip(extents).all(|(value, extent)| (0..extent).contains(value)) {
                return Err(Stop::undefined("a variable is outside its domain"));
            }
            let mut arguments = m.get_all(&bindings);
            let allocate = |shape: &Numbers| m.memory_mut().allocate(shape, Lifetime::Heap);
            let buffers = shapes.iter().map(allocate).collect::<Result<Vec<_>, _>>()?;
            arguments.extend(buffers.iter().cloned().map(Datum::from));
            let is_start = m.indices(&reduced, "a binding")?.iter().all(|&value| value == 0);
            let mut parts = init.filter(|_| is_start).into_iter().chain([body]);
            parts.try_for_each(|part| m.run(part, &arguments, &mut Data::new()))?;
            buffers.iter().try_for_each(|buffer| m.memory_mut().free(buffer))
        })
    }

    ReduceTo(op, ir, plan) {
        let (memref, indices) = (plan.slot(op.memref(ir)), plan.slots(op.indices(ir)));
        let (value, kind) = (plan.slot(op.value(ir)), op.kind(ir));
        Action::new(move |m| {
            let (buffer, indices) = (m.buffer(memref)?.clone(), m.indices(&indices, "an index")?);
            let combined = kind.combine(&load(m, &buffer, &indices)?, m.get(value));
            store(m, &buffer, &indices, combined)
        })
    }

    MatMul(op, ir, plan) {
        let matrices = [op.lhs(ir), op.rhs(ir), op.out(ir)].map(|it| plan.slot(it));
        let (alpha, beta) = (plan.slot(op.alpha(ir)), plan.slot(op.beta(ir)));
        let [add, multiply] = op.arithmetic(ir);
        let zero = add.neutral(op.alpha(ir).ty(ir)).unwrap_or(Datum::Poison);
        Action::new(move |m| {
            let [lhs, rhs, out] = matrices.map(|slot| m.buffer(slot).cloned());
            let (lhs, rhs, out) = (lhs?, rhs?, out?);
            if !MatMul::shapes_fit([&lhs.sizes, &rhs.sizes, &out.sizes]) {
                return Err(Stop::undefined("the shapes do not fit"));
            }
            let rank = out.sizes.len();
            for_each_point([&vec![0; rank], &out.sizes, &vec![1; rank]], |point| {
                let at: Numbers = point.iter().filter_map(|it| it.as_int()?.to_i64()).collect();
                let (mut left, mut right, mut sum) = (at.clone(), at.clone(), zero.clone());
                for k in 0..lhs.sizes[rank - 1] {
                    (left[rank - 1], right[rank - 2]) = (k, k);
                    let product = multiply.combine(&load(m, &lhs, &left)?, &load(m, &rhs, &right)?);
                    sum = add.combine(&sum, &product);
                }
                let kept = multiply.combine(m.get(beta), &load(m, &out, &at)?);
                let element = add.combine(&kept, &multiply.combine(m.get(alpha), &sum));
                store(m, &out, &at, element)
            })
        })
    }

    MarkVersion(op, ir, plan) {
        let (memref, version) = (plan.slot(op.memref(ir)), plan.slot(op.version(ir)));
        let element = op.memref(ir).ty(ir).element(ir);
        Action::new(move |m| {
            let buffer = m.buffer(memref)?;
            let tensor = TensorType { shape: Some(&buffer.sizes), element, encoding: None };
            let (ty, data) = (m.ir().ty(TypeKind::Tensor(tensor)), m.memory().read(buffer)?);
            m.set_all(&[version], [Elements { ty, data }.into()])
        })
    }

    LoadAtVersion(op, ir, plan) {
        let (version, indices) = (plan.slot(op.version(ir)), plan.slots(op.indices(ir)));
        let result = plan.slot(op.value(ir));
        Action::new(move |m| {
            let held = m.get(version);
            let elements = held.downcast::<Elements>().ok_or_else(|| Stop::unusable(held, "a version"))?;
            let (sizes, mut position) = (elements.ty.shape(m.ir()).unwrap_or_default(), 0);
            for (index, &size) in m.indices(&indices, "an index")?.into_iter().zip(sizes) {
                if !(0..size).contains(&index) {
                    return Err(Stop::undefined(format!("the index {index} is not below {size}")));
                }
                position = position * size as usize + index as usize;
            }
            let element = elements.get(position).clone();
            m.set_all(&[result], [element])
        })
    }
}
