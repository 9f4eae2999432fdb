//! What assertions and branches make known.

use plica_ir::Ir;
use plica_ir::interfaces::{Fact, Facts};

use super::{Assert, CondBr};

impl Facts for Assert {
    fn after(&self, ir: &Ir) -> Vec<Fact> {
        vec![Fact::Is(self.arg(ir), true)]
    }
}

impl Facts for CondBr {
    fn on_edge(&self, ir: &Ir, index: usize) -> Vec<Fact> {
        vec![Fact::Is(self.condition(ir), index == 0)]
    }
}
