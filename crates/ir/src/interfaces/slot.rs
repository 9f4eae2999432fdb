//! Memory that holds one value, and that SSA values can stand in for.

use crate::{Builder, Ir, Type, Value};

/// An op that does nothing but make a slot: memory for one value, which is freed by itself.
pub trait SlotAllocation {
    /// The type of the value held, if the op's only result is such a slot.
    fn slot_type(&self, ir: &Ir) -> Option<Type>;

    /// Creates what a load gives before anything has been stored.
    fn unwritten(&self, b: &mut Builder, ty: Type) -> Value;
}

/// What an op does to a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotAccess {
    /// It gives the slot's value as its only result.
    Load,
    /// It sets the slot to this value, and has no results.
    Store(Value),
}

/// An op that may load or store a whole slot.
pub trait SlotUser {
    /// What the op does to `slot`, one of its operands, if that is all that it does.
    fn slot_access(&self, ir: &Ir, slot: Value) -> Option<SlotAccess>;
}
