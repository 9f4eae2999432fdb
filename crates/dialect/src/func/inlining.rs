//! What forbids inlining a call.

use plica_ir::Ir;
use plica_ir::interfaces::Inlining;

use super::{Call, Func};

impl Inlining for Func {
    fn is_inlinable(&self, ir: &Ir) -> bool {
        !self.no_inline(ir)
    }
}

impl Inlining for Call {
    fn is_inlinable(&self, ir: &Ir) -> bool {
        !self.no_inline(ir)
    }
}
