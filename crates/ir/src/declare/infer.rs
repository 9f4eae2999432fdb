//! Working out the types of an op's results again, after those of its operands have changed.

use super::Field;
use crate::{Diagnostic, Ir, Op};

impl Op {
    /// Gives the results the types that follow from the operands and attributes as they are now, by
    /// the op's [`InferTypes`](crate::InferTypes) or else by its declaration. A result whose type
    /// does not follow keeps it. Called on each op in order, this is type inference.
    ///
    /// # Errors
    /// If `InferTypes` refuses, or gives another number of results. Then nothing changes.
    pub fn infer_result_types(self, ir: &mut Ir) -> Result<(), Diagnostic> {
        let Some(def) = self.def(ir) else { return Ok(()) };
        let mut types: Vec<_> = self.results(ir).types().collect();
        if let Some(infer) = def.hooks.infer_types {
            let inferred =
                infer(ir, &self.to_state(ir)).map_err(|reason| self.error(ir, reason))?;
            if inferred.len() != types.len() {
                return self.require_types(ir, "results", self.results(ir), &inferred);
            }
            types = inferred;
        } else {
            let given = |field| match field {
                Field::Operand(_) => self.group(ir, field).types().next(),
                Field::Attr(index) => self.properties(ir)[index as usize]?.ty(ir),
                _ => None,
            };
            for field in (0..def.results.len() as u8).map(Field::Result) {
                if let Some(implied) = def.implied_type(ir, field, &given) {
                    types[self.group_range(ir, field)].fill(implied);
                }
            }
        }
        for (result, ty) in self.results(ir).to_vec().into_iter().zip(types) {
            if result.ty(ir) != ty {
                result.set_type(ir, ty);
            }
        }
        Ok(())
    }
}
