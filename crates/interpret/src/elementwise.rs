//! Running a meaning on vectors and tensors.

use plica_ir::execute::{Data, Elements, Stop};
use plica_ir::semantics::{Datum, Fault, Meaning, OnPoison};
use plica_ir::{Elementwise, Ir, Op};

use crate::code::Frame;

#[cold]
pub fn stop_for(fault: Fault) -> Stop {
    match fault {
        Fault::Undefined(why) => Stop::undefined(why),
        Fault::Mismatch => Stop::unsupported("its semantics does not take these operands"),
    }
}

/// Runs an op with a shaped result, and tells how many elements that took.
pub fn run(
    ir: &Ir,
    op: Op,
    meaning: &dyn Meaning,
    frame: &mut [Datum],
    slots: &[u32],
) -> Result<u64, Stop> {
    let (operands, results) = slots.split_at(op.operands(ir).len());
    let operands: Data = operands.iter().map(|&slot| frame[slot as usize].clone()).collect();
    let shaped = || operands.iter().filter_map(Datum::downcast::<Elements>);
    let Some(first) = shaped().next().filter(|_| op.has_trait::<Elementwise>(ir)) else {
        meaning.run(ir, frame, slots, OnPoison::Keep).map_err(stop_for)?;
        for (&slot, ty) in results.iter().zip(op.results(ir).types()) {
            if let Some(attr) = frame[slot as usize].to_attr(ir, ty) {
                frame[slot as usize] = Datum::of_constant(ir, attr);
            }
        }
        return Ok(0);
    };
    if shaped().any(|other| other.ty.shape(ir) != first.ty.shape(ir)) {
        // A meaning that takes them whole, as a choice on one condition does, needs no one shape.
        let whole = meaning.run(ir, frame, slots, OnPoison::Keep);
        return whole.map(|()| 0).map_err(|_| Stop::undefined("the shapes of its operands differ"));
    }
    let is_empty = first.ty.element_count(ir) == Some(0);
    let count = shaped().map(|it| it.data.len()).max().filter(|_| !is_empty).unwrap_or(0);
    let mut outputs = vec![Vec::with_capacity(count); results.len()];
    let (mut lane, lane_slots) =
        (vec![Datum::Poison; slots.len()], Frame::from_iter(0..slots.len() as u32));
    for position in 0..count {
        for (cell, operand) in lane.iter_mut().zip(&operands) {
            *cell = operand.downcast::<Elements>().map_or(operand, |it| it.get(position)).clone();
        }
        meaning.run(ir, &mut lane, &lane_slots, OnPoison::Keep).map_err(stop_for)?;
        outputs
            .iter_mut()
            .zip(&lane[operands.len()..])
            .for_each(|(all, one)| all.push(one.clone()));
    }
    for ((&slot, ty), data) in results.iter().zip(op.results(ir).types()).zip(outputs) {
        let ty = first.ty.with_element(ir, ty.element(ir));
        frame[slot as usize] = Elements { ty, data }.into();
    }
    Ok(count as u64)
}
