//! Ops that give another way to look at memory that exists already.

use crate::{Ir, Value};

/// An op with a result that shares its memory with an operand.
pub trait View {
    /// The operand whose memory `result` shares, if that result is a view.
    fn viewed(&self, ir: &Ir, result: Value) -> Option<Value>;
}

impl Value {
    /// The buffer that this value is directly a [`View`] of.
    pub fn viewed(self, ir: &Ir) -> Option<Value> {
        self.defining_op(ir)?.interface::<dyn View>(ir)?.viewed(ir, self)
    }

    /// The buffer at the start of the chain of [`View`]s that ends in this value. If the chain is a
    /// ring, as it can be in unreachable code, it is some value on the ring.
    pub fn underlying_buffer(self, ir: &Ir) -> Value {
        let (mut buffer, mut landmark, mut steps) = (self, self, 0usize);
        while let Some(source) = buffer.viewed(ir).filter(|&source| source != landmark) {
            (buffer, steps) = (source, steps + 1);
            if steps.is_power_of_two() {
                landmark = buffer;
            }
        }
        buffer
    }
}
