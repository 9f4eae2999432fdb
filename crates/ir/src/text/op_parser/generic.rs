//! The generic form, which every op has.

use std::mem;

use super::OpParser;
use crate::text::ParseResult;

use crate::{Attribute, OpDef, OpName, Type};

impl OpParser<'_> {
    pub(super) fn generic_op(&mut self) -> ParseResult<()> {
        let location = self.here();
        let name = self.quoted_name()?;
        self.begin(name, location, None);
        self.each_between("(", ")", |p| {
            p.operand_name().map(|name| p.pending.operands.push((0, name)))
        })?;
        if self.eat("[") {
            if !self.op().might_have_trait::<crate::Terminator>(&self.ir) {
                return Err(self.op_error("is not a terminator, so it cannot have successors"));
            }
            self.each(Self::successor)?;
            self.expect("]")?;
        }
        if self.eat("<") {
            let properties = self.attr()?;
            match self.op().def(&self.ir) {
                Some(def) => self.distribute_properties(def, properties)?,
                None => self.pending.properties[0] = Some(properties),
            }
            self.expect(">")?;
        }
        if self.eat("(") {
            self.each(|p| p.region(&[]))?;
            self.expect(")")?;
        }
        self.attributes()?;
        self.expect(":")?;
        self.generic_types()
    }

    fn quoted_name(&mut self) -> ParseResult<OpName> {
        let (cx, location) = (self.text.context(), self.here());
        let name = self.text.string()?;
        // Only custom syntax has a default dialect, in which it may have met a name without one.
        let is_full = name.contains(&b'.');
        if let Some(kind) = self.recent_ops.find(&name).filter(|_| is_full) {
            return Ok(kind);
        }
        let kind = cx.admitted_op(&name).map_err(|message| self.error_at(location, message))?;
        if is_full {
            self.recent_ops.insert(&name, kind);
        }
        Ok(kind)
    }

    fn distribute_properties(
        &mut self,
        def: &'static OpDef,
        properties: Attribute,
    ) -> ParseResult<()> {
        let cx = self.text.context();
        let entries = properties
            .as_dictionary(cx)
            .ok_or_else(|| self.op_error("needs a dictionary of properties"))?;
        for entry in entries {
            match def.attr_index(entry.name.as_bytes(cx).unwrap_or_default()) {
                Some(index) => self.pending.properties[index] = Some(entry.value),
                None => {
                    return Err(
                        self.op_error(format_args!("has no property {}", entry.name.display(cx)))
                    );
                }
            }
        }
        Ok(())
    }

    /// Parses a function type, or an alias of one, into two lists that it first empties.
    pub(super) fn signature(
        &mut self,
        inputs: &mut Vec<Type>,
        results: &mut Vec<Type>,
    ) -> ParseResult<()> {
        inputs.clear();
        results.clear();
        if self.at("(") {
            return self.function_type(inputs, results);
        }
        let (cx, location) = (self.text.context(), self.here());
        let function = self
            .ty()?
            .as_function(cx)
            .ok_or_else(|| self.error_at(location, "expected a function type"))?;
        inputs.extend(function.inputs);
        results.extend(function.results);
        Ok(())
    }

    fn generic_types(&mut self) -> ParseResult<()> {
        let location = self.here();
        let [mut inputs, mut results] =
            [&mut self.pending.operand_types, &mut self.pending.result_types].map(mem::take);
        self.signature(&mut inputs, &mut results)?;
        let (count, types) = (self.pending.operands.len(), inputs.len());
        if count != types {
            return Err(self.error_at(
                location,
                format!("the op has {count} operands, but this type has {types} inputs"),
            ));
        }
        for (index, &ty) in inputs.iter().enumerate() {
            let value = self.resolve(index, ty)?;
            self.pending.resolved_operands.push(value);
        }
        (self.pending.operand_types, self.pending.result_types) = (inputs, results);
        Ok(())
    }
}
