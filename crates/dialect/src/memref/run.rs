//! Running the ops that allocate, read and write.

use plica_ir::execute::{Action, Buffer, Lifetime, Machine, Numbers, Plan, Slot, SlotList, Stop};
use plica_ir::semantics::Datum;
use plica_ir::{AttrKind, DYNAMIC, Ir, Op, Type, Value};
use smallvec::smallvec;

use super::layout::{Layout, parts};
use super::*;
use crate::mixed::Mixed;
use crate::running::{Indices, actions, position_in};

/// A memref with an index for each dimension.
struct Place(Slot, SlotList);

impl Place {
    fn new(plan: &mut dyn Plan, memref: Value, indices: impl Iterator<Item = Value>) -> Self {
        Self(plan.slot(memref), plan.slots(indices))
    }

    #[inline]
    fn find<'m>(&self, m: &'m dyn Machine) -> Result<(&'m Buffer, i64), Stop> {
        let buffer = m.buffer(self.0)?;
        let indices = self.1.iter().map(|&slot| m.get(slot).as_int()?.to_i64());
        let explained = || buffer.position(&m.indices(&self.1, "an index")?);
        Ok((buffer, position_in(buffer, indices).map_or_else(explained, Ok)?))
    }

    #[inline]
    fn load(&self, m: &dyn Machine) -> Result<Datum, Stop> {
        let (buffer, position) = self.find(m)?;
        m.memory().load(buffer, position)
    }

    #[inline]
    fn store(&self, m: &mut dyn Machine, value: Datum) -> Result<(), Stop> {
        let (_, position) = self.find(m)?;
        store(m, self.0, position, value)
    }
}

/// Changes the element at `position` of the memref in a slot.
#[inline]
pub(crate) fn store(
    m: &mut dyn Machine,
    memref: Slot,
    position: i64,
    value: Datum,
) -> Result<(), Stop> {
    let held = m.get(memref).clone();
    let buffer = held.downcast().ok_or_else(|| Stop::unusable(&held, "a memref"))?;
    m.memory_mut().store(buffer, position, value)
}

/// Copies `count` neighbouring elements, from and to a position in a memref.
pub(crate) fn transfer(
    m: &mut dyn Machine,
    ends: [(Slot, i64); 2],
    count: Slot,
) -> Result<(), Stop> {
    let [(source, from), (target, to)] = ends;
    (0..m.index(count, "the count")?).try_for_each(|step| {
        let value = m.memory().load(m.buffer(source)?, from.wrapping_add(step))?;
        store(m, target, to.wrapping_add(step), value)
    })
}

/// The sizes of the memref type `ty`, in which `dynamic` stand for those that it leaves open.
pub(super) fn sizes_of(
    ir: &Ir,
    plan: &mut dyn Plan,
    ty: Type,
    mut dynamic: impl Iterator<Item = Value>,
) -> Indices {
    let size = |&size: &i64| match size {
        DYNAMIC => dynamic.next().map_or(Mixed::Static(0), Mixed::Dynamic),
        _ => Mixed::Static(size),
    };
    Indices::new(plan, ty.shape(ir).unwrap_or_default().iter().map(size))
}

/// The offset and strides of a new buffer. Nothing can observe a layout that is not strided, so
/// there is none for that.
fn strides_of(ir: &Ir, ty: Type, rank: usize, symbols: &[i64]) -> Option<(i64, Numbers)> {
    let (layout, known) = (parts(ir, ty).layout?, Layout::of(ir, ty)?);
    if let AttrKind::AffineMap(map) = layout.kind(ir) {
        let one_along = |axis| {
            let point = (0..rank).map(|other| i64::from(other == axis));
            let inputs: Vec<_> = point.chain(symbols.iter().copied()).map(Some).collect();
            map.evaluate(&inputs).next().filter(|_| map.results().len() == 1)?
        };
        let offset = one_along(rank)?;
        let strides = (0..rank).map(|axis| one_along(axis)?.checked_sub(offset));
        return Some((offset, strides.collect::<Option<_>>()?));
    }
    let mut symbols = symbols.iter().copied();
    let mut fill = |number| if number == DYNAMIC { symbols.next() } else { Some(number) };
    Some((fill(known.offset)?, known.strides.into_iter().map(fill).collect::<Option<_>>()?))
}

fn allocation(ir: &Ir, plan: &mut dyn Plan, op: Op, lifetime: Lifetime) -> Action {
    let (result, ty) = (plan.slot(op.result(ir, 0)), op.result(ir, 0).ty(ir));
    let sizes = sizes_of(ir, plan, ty, op.group(ir, Alloc::DYNAMIC_SIZES));
    let symbols = plan.slots(op.group(ir, Alloc::SYMBOLS));
    Action::new(move |m| {
        let (sizes, symbols) = (sizes.require(m, "a size")?, m.indices(&symbols, "a symbol")?);
        let (offset, strides) = strides_of(m.ir(), ty, sizes.len(), &symbols)
            .unwrap_or_else(|| (0, Buffer::row_major(&sizes)));
        let buffer = m.memory_mut().allocate_strided(offset, sizes, strides, lifetime)?;
        m.set_all(&[result], [buffer.into()])
    })
}

actions! {
    Alloc(op, ir, plan) { allocation(ir, plan, *op, Lifetime::Heap) }

    Alloca(op, ir, plan) { allocation(ir, plan, *op, Lifetime::Stack) }

    AllocaScope(op, ir, plan) {
        let (body, outputs) = (plan.body(op.body(ir)), plan.slots(op.outputs(ir)));
        Action::new(move |m| m.run_into(body, &outputs))
    }

    Realloc(op, ir, plan) {
        let (source, result) = (plan.slot(op.source(ir)), plan.slot(op.memref(ir)));
        let sizes = sizes_of(ir, plan, op.memref(ir).ty(ir), op.dynamic_size(ir).into_iter());
        Action::new(move |m| {
            let (old, sizes) = (m.buffer(source)?.clone(), sizes.require(m, "the size")?);
            let memory = m.memory_mut();
            let new = memory.allocate(&sizes, Lifetime::Heap)?;
            memory.copy(&old, &new)?;
            memory.free(&old)?;
            m.set_all(&[result], [new.into()])
        })
    }

    Dealloc(op, ir, plan) {
        let memref = plan.slot(op.memref(ir));
        Action::new(move |m| {
            let buffer = m.buffer(memref)?.clone();
            m.memory_mut().free(&buffer)
        })
    }

    GetGlobal(op, ir, plan) {
        let Some(global) = op.global(ir) else { return Action::unsupported("it names no global") };
        let Some(initial) = global.initial_value(ir) else {
            return Action::unsupported("the global is defined elsewhere");
        };
        let result = plan.slot(op.memref(ir));
        let sizes = Numbers::from_slice(global.ty(ir).shape(ir).unwrap_or_default());
        let lifetime = if global.constant(ir) { Lifetime::Constant } else { Lifetime::Static };
        Action::new(move |m| {
            let buffer = match m.memory().global(*global) {
                Some(buffer) => buffer.clone(),
                None => {
                    let contents = Datum::of_constant(m.ir(), initial);
                    let is_known = contents.downcast::<plica_ir::execute::Elements>().is_some();
                    if !is_known && initial.get::<plica_ir::Unit>(m.ir()).is_none() {
                        return Err(Stop::unsupported("the global does not hold dense numbers"));
                    }
                    m.memory_mut().define_global(*global, &sizes, contents, lifetime)?
                }
            };
            m.set_all(&[result], [buffer.into()])
        })
    }

    Load(op, ir, plan) {
        let (place, result) = (Place::new(plan, op.memref(ir), op.indices(ir)), plan.slot(op.value(ir)));
        Action::new(move |m| place.load(m).map(|value| m.set(result, value)))
    }

    Store(op, ir, plan) {
        let (place, value) = (Place::new(plan, op.memref(ir), op.indices(ir)), plan.slot(op.value(ir)));
        Action::new(move |m| {
            let value = m.get(value).clone();
            place.store(m, value)
        })
    }

    Copy(op, ir, plan) {
        let (source, target) = (plan.slot(op.source(ir)), plan.slot(op.target(ir)));
        Action::new(move |m| {
            let (source, target) = (m.buffer(source)?.clone(), m.buffer(target)?.clone());
            if source.sizes != target.sizes {
                let (from, to) = (&source.sizes, &target.sizes);
                return Err(Stop::undefined(format!("the sizes {from:?} and {to:?} differ")));
            }
            m.memory_mut().copy(&source, &target)
        })
    }

    AtomicRmw(op, ir, plan) {
        let (place, kind) = (Place::new(plan, op.memref(ir), op.indices(ir)), op.kind(ir));
        let (value, result) = (plan.slot(op.value(ir)), plan.slot(op.old(ir)));
        Action::new(move |m| {
            let old = place.load(m)?;
            let new = kind.combine(&old, m.get(value));
            place.store(m, new)?;
            m.set_all(&[result], [old])
        })
    }

    GenericAtomicRmw(op, ir, plan) {
        let place = Place::new(plan, op.memref(ir), op.indices(ir));
        let (body, result) = (plan.body(op.body(ir)), plan.slot(op.value(ir)));
        Action::new(move |m| {
            let old = place.load(m)?;
            let mut values = smallvec![old.clone()];
            m.run(body, &[], &mut values)?;
            place.store(m, values.remove(0))?;
            m.set_all(&[result], [old])
        })
    }

    // The transfer is done at once, which leaves nothing to wait for.
    DmaStart(op, ir, plan) {
        let operands = op.arguments(ir);
        let places = op.places(ir).filter(|[.., tag]| tag.end == operands.len());
        let Some([source, target, _]) = places else { return Action::unsupported(STRIDED_TRANSFER) };
        let count = plan.slot(op.operand(ir, target.end));
        let [source, target] = [source, target].map(|range| {
            Place::new(plan, op.operand(ir, range.start), operands.clone().slice(range).skip(1))
        });
        Action::new(move |m| {
            let ends = [(source.0, source.find(m)?.1), (target.0, target.find(m)?.1)];
            transfer(m, ends, count)
        })
    }

    DmaWait | Prefetch(_, _, _) { Action::new(|_| Ok(())) }
}

pub(crate) const STRIDED_TRANSFER: &str = "what a strided transfer does depends on the target";
