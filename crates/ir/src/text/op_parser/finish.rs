//! Turns the fields that custom syntax filled into operands and results.

use smallvec::SmallVec;

use super::OpParser;
use crate::declare::{Arity, ValueDef};
use crate::text::ParseResult;
use crate::{Field, OpDef, OpState, Type};

impl OpParser<'_> {
    #[inline]
    pub(super) fn finish_custom(&mut self, def: &'static OpDef) -> ParseResult<()> {
        let mut operand_sizes = SmallVec::<[i32; 8]>::new();
        for group in 0..def.operands.len() as u8 {
            operand_sizes.push(self.resolve_group(def, group)?);
        }
        let mut result_sizes = SmallVec::<[i32; 8]>::new();
        for (group, declared) in (0..).zip(def.results) {
            result_sizes.push(self.collect_results(def, Field::Result(group), declared)?);
        }
        def.record_sizes(self.ir, &mut self.pending.properties, &operand_sizes, &result_sizes);
        if !def.regions.is_empty() {
            for _ in self.op().region_count(self.ir)..def.fixed_regions() {
                self.empty_region();
            }
        }
        if let Some(infer) = def.hooks.infer_types.filter(|_| self.pending.result_types.is_empty())
        {
            self.pending.result_types =
                infer(self.ir, &self.state()).map_err(|reason| self.op_error(reason))?;
        }
        Ok(())
    }

    #[inline]
    fn implied_type(&self, def: &'static OpDef, field: Field) -> Option<Type> {
        def.implied_type(self.ir, field, &|other| match other {
            Field::Attr(_) => self.given_attribute(other)?.ty(self.ir),
            _ => self.given_types(other).next(),
        })
    }

    /// Finds the values of one group of operands, and returns how many there are.
    #[inline]
    fn resolve_group(&mut self, def: &'static OpDef, group: u8) -> ParseResult<i32> {
        let field = Field::Operand(group);
        let (count, type_count) = (self.operand_count(field), self.given_types(field).count());
        let implied = match type_count {
            _ if type_count == count => None,
            0 => Some(self.implied_type(def, field).ok_or_else(|| self.untyped(field))?),
            _ => return Err(self.miscounted(field, count, type_count)),
        };
        let mut next_type = 0;
        for index in 0..self.pending.operands.len() {
            let (owner, operand) = self.pending.operands[index];
            if owner == group {
                let ty = implied.unwrap_or_else(|| {
                    let types = &self.pending.types;
                    next_type += 1 + types[next_type..]
                        .iter()
                        .take_while(|(owner, _)| *owner != field)
                        .count();
                    types[next_type - 1].1
                });
                let value = self.resolve(operand, ty)?;
                self.pending.resolved_operands.push(value);
            }
        }
        Ok(count as i32)
    }

    /// Adds the types of one group of results, and returns how many there are.
    #[inline]
    fn collect_results(
        &mut self,
        def: &'static OpDef,
        field: Field,
        declared: &ValueDef,
    ) -> ParseResult<i32> {
        let pending = &mut *self.pending;
        let before = pending.result_types.len();
        for &(_, ty) in pending.types.iter().filter(|(owner, _)| *owner == field) {
            pending.result_types.push(ty);
        }
        if pending.result_types.len() == before
            && declared.arity == Arity::One
            && def.hooks.infer_types.is_none()
        {
            let ty = self.implied_type(def, field).ok_or_else(|| self.untyped(field))?;
            self.pending.result_types.push(ty);
        }
        Ok((self.pending.result_types.len() - before) as i32)
    }

    #[cold]
    fn untyped(&self, field: Field) -> crate::Diagnostic {
        let name = self.def().field_name(field);
        self.op_error(format_args!(
            "has no type for '{name}', and the other types do not imply one"
        ))
    }

    #[cold]
    fn miscounted(&self, field: Field, operands: usize, types: usize) -> crate::Diagnostic {
        let name = self.def().field_name(field);
        self.op_error(format_args!("has {operands} operands for '{name}', but {types} types"))
    }

    /// The op at hand, as far as inference needs it.
    fn state(&self) -> OpState {
        let (body, pending) = (self.ir.body(self.scope.body), &*self.pending);
        OpState {
            operands: pending.resolved_operands.iter().map(|&value| body.value(value)).collect(),
            properties: pending.properties[..].into(),
            ..OpState::new(self.ir, self.op().kind(self.ir))
        }
    }
}
