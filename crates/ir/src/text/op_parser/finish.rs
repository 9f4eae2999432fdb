//! Turns the fields that custom syntax filled into operands and results.

use smallvec::SmallVec;

use super::{OpParser, Tally};
use crate::declare::Arity;
use crate::text::ParseResult;
use crate::{Field, OpDef, OpState, Type};

impl OpParser<'_> {
    #[inline]
    pub(super) fn finish_custom(&mut self, def: &'static OpDef) -> ParseResult<()> {
        let pending = &mut *self.pending;
        if pending.is_shuffled {
            pending.operands.sort_by_key(|&(group, _)| group);
            pending.types.sort_by_key(|&(group, _)| group);
        }
        let mut next_type = 0;
        for group in 0..def.operands.len() {
            let Tally { operands, types, .. } = self.pending.tallies[group];
            let field = Field::Operand(group as u8);
            let implied = match types {
                _ if types == operands => None,
                0 => Some(self.implied_type(def, field)?),
                _ => return Err(self.miscounted(field, operands, types)),
            };
            for index in 0..operands as usize {
                let pending = &*self.pending;
                let ty = implied.unwrap_or_else(|| pending.types[next_type + index].1);
                let value = self.resolve(pending.resolved_operands.len(), ty)?;
                self.pending.resolved_operands.push(value);
            }
            next_type += types as usize;
        }
        for (group, declared) in def.results.iter().enumerate() {
            let types = self.pending.tallies[def.operands.len() + group].types as usize;
            if types == 0 && declared.arity == Arity::One && def.hooks.infer_types.is_none() {
                let ty = self.implied_type(def, Field::Result(group as u8))?;
                self.pending.result_types.push(ty);
            }
            for index in next_type..next_type + types {
                self.pending.result_types.push(self.pending.types[index].1);
            }
            next_type += types;
        }
        let is_plain = def.operand_sizes.or(def.result_sizes).is_none() && def.regions.is_empty();
        if is_plain && def.hooks.infer_types.is_none() {
            Ok(())
        } else {
            self.finish_structure(def)
        }
    }

    fn finish_structure(&mut self, def: &'static OpDef) -> ParseResult<()> {
        let (operands, results) = self.pending.tallies.split_at(def.operands.len());
        let operands: SmallVec<[i32; 8]> =
            operands.iter().map(|tally| tally.operands as i32).collect();
        let results = results.iter().zip(def.results);
        let results: SmallVec<[i32; 8]> = results
            .map(
                |(tally, declared)| {
                    if declared.arity == Arity::One { 1 } else { tally.types as i32 }
                },
            )
            .collect();
        def.record_sizes(&self.ir, &mut self.pending.properties, &operands, &results);
        for _ in self.op().region_count(&self.ir)..def.fixed_regions() {
            self.empty_region();
        }
        if let Some(infer) = def.hooks.infer_types.filter(|_| self.pending.result_types.is_empty())
        {
            self.pending.result_types =
                infer(&self.ir, &self.state()).map_err(|reason| self.op_error(reason))?;
        }
        Ok(())
    }

    #[inline(always)]
    fn implied_type(&self, def: &'static OpDef, field: Field) -> ParseResult<Type> {
        let implied = def.implied_type(&self.ir, field, &|other| match other {
            Field::Attr(_) => self.type_of_attribute(other),
            _ => self.pending.tallies[self.pending.group(other)].first_type,
        });
        implied.ok_or_else(|| self.untyped(field))
    }

    #[inline(never)]
    fn type_of_attribute(&self, field: Field) -> Option<Type> {
        self.given_attribute(field)?.ty(&self.ir)
    }

    #[cold]
    fn untyped(&self, field: Field) -> crate::Diagnostic {
        let name = self.def().field_name(field);
        self.op_error(format_args!(
            "has no type for '{name}', and the other types do not imply one"
        ))
    }

    #[cold]
    fn miscounted(&self, field: Field, operands: u32, types: u32) -> crate::Diagnostic {
        let name = self.def().field_name(field);
        self.op_error(format_args!("has {operands} operands for '{name}', but {types} types"))
    }

    /// The op at hand, as far as inference needs it.
    fn state(&self) -> OpState {
        let (body, pending) = (self.ir.body(self.scope.body), &*self.pending);
        OpState {
            operands: pending.resolved_operands.iter().map(|&value| body.value(value)).collect(),
            properties: pending.properties[..].into(),
            ..OpState::new(&self.ir, self.op().kind(&self.ir))
        }
    }
}
