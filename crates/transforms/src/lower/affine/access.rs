//! The ops that touch memory, whose subscripts become plain indices.

use plica_dialect::affine::{
    AppliedMap, DmaStart, DmaWait, Load, Prefetch, Store, VectorLoad, VectorStore,
};
use plica_dialect::memref;
use plica_ir::{Op, OpState, Value};
use plica_rewrite::conversion::{Converted, Converter, Declined};
use smallvec::SmallVec;

use super::expr::Computable;

type Indices = SmallVec<[Value; 4]>;

fn indices(subscripts: AppliedMap, c: &mut Converter) -> Result<Indices, Declined> {
    Ok(Computable::new(subscripts)?.results(c))
}

fn replace(op: Op, state: OpState, c: &mut Converter) -> Converted {
    c.replace_with(op, state);
    Ok(())
}

pub fn lower_load(op: Load, c: &mut Converter) -> Converted {
    let indices = indices(op.subscripts(c), c)?;
    replace(*op, memref::Load::state(c, op.memref(c), indices), c)
}

pub fn lower_store(op: Store, c: &mut Converter) -> Converted {
    let indices = indices(op.subscripts(c), c)?;
    replace(*op, memref::Store::state(c, op.value(c), op.memref(c), indices), c)
}

pub fn lower_prefetch(op: Prefetch, c: &mut Converter) -> Converted {
    let indices = indices(op.subscripts(c), c)?;
    let (is_write, locality, is_data) = (op.is_write(c), op.locality(c), op.is_data(c));
    replace(*op, memref::Prefetch::state(c, op.memref(c), indices, is_write, locality, is_data), c)
}

pub fn lower_dma_start(op: DmaStart, c: &mut Converter) -> Converted {
    let (places, others) = op.parts(c);
    let others = others.to_vec();
    let checked = places.into_iter().map(|(buffer, at)| Ok((buffer, Computable::new(at)?)));
    let places = checked.collect::<Result<Vec<_>, Declined>>()?;
    // The number of elements comes before the tag, and the strides after it.
    let mut operands = Vec::new();
    for (position, (buffer, subscripts)) in places.iter().enumerate() {
        operands.extend((position == 2).then_some(others[0]));
        operands.push(*buffer);
        operands.extend(subscripts.results(c));
    }
    operands.extend(&others[1..]);
    replace(*op, memref::DmaStart::state(c, operands), c)
}

pub fn lower_dma_wait(op: DmaWait, c: &mut Converter) -> Converted {
    let (mut places, others) = op.parts(c);
    let ((tag, subscripts), count) = (places.remove(0), others.to_vec()[0]);
    let indices = indices(subscripts, c)?;
    replace(*op, memref::DmaWait::state(c, tag, indices, count), c)
}

pub fn lower_vector_load(op: VectorLoad, c: &mut Converter) -> Converted {
    let state = vector_op("vector.load", c)?.with_operands([op.memref(c)]);
    let state = state.with_operands(indices(op.subscripts(c), c)?);
    replace(*op, state.with_results(op.results(c).types()), c)
}

pub fn lower_vector_store(op: VectorStore, c: &mut Converter) -> Converted {
    let state = vector_op("vector.store", c)?.with_operands([op.value(c), op.memref(c)]);
    replace(*op, state.with_operands(indices(op.subscripts(c), c)?), c)
}

/// `vector` is no stock dialect, so its ops are made by name.
fn vector_op(name: &str, c: &Converter) -> Result<OpState, Declined> {
    match c.registry().op(name).is_some() || c.registry().allows_unregistered() {
        true => Ok(OpState::named(c, name)),
        false => Err(format!("it becomes '{name}', and unregistered ops are not allowed").into()),
    }
}
