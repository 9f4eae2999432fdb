//! A stack buffer of one element is a slot that `mem2reg` can promote.

use plica_ir::interfaces::{SlotAccess, SlotAllocation, SlotUser};
use plica_ir::{Builder, Ir, Type, Value};

use super::{Alloca, Load, Store};
use crate::ub;

impl SlotAllocation for Alloca {
    fn slot_type(&self, ir: &Ir) -> Option<Type> {
        let ty = self.memref(ir).ty(ir);
        ty.shape(ir)?.iter().all(|&size| size == 1).then(|| ty.element(ir))
    }

    fn unwritten(&self, b: &mut Builder, ty: Type) -> Value {
        ub::Poison::create(b, ty).result(b)
    }
}

impl SlotUser for Load {
    fn slot_access(&self, _: &Ir, _: Value) -> Option<SlotAccess> {
        Some(SlotAccess::Load)
    }
}

impl SlotUser for Store {
    fn slot_access(&self, ir: &Ir, slot: Value) -> Option<SlotAccess> {
        (self.value(ir) != slot).then(|| SlotAccess::Store(self.value(ir)))
    }
}
