//! The generic form, which every op has.

use std::mem;

use super::OpParser;
use crate::text::ParseResult;
use crate::text::bytes::excerpt;
use crate::{Attribute, Field, Location, OpDef, OpName, Type};

impl OpParser<'_> {
    pub(super) fn generic_op(&mut self) -> ParseResult<()> {
        let location = self.here();
        let name = self.quoted_name()?;
        self.begin(name, location, None);
        self.each_between("(", ")", |p| p.operand(Field::Operand(0)))?;
        if self.eat("[") {
            if !self.op().might_have_trait::<crate::Terminator>(self.ir) {
                return Err(self.op_error("is not a terminator, so it cannot have successors"));
            }
            self.each(Self::successor)?;
            self.expect("]")?;
        }
        if self.eat("<") {
            let properties = self.attr()?;
            match self.op().def(self.ir) {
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
        let bytes = self.text.string()?;
        let Some(name) =
            str::from_utf8(&bytes).ok().filter(|name| !name.is_empty() && !name.contains('\0'))
        else {
            return Err(self.error_at(
                location,
                "an op's name must be UTF-8 text that is not empty and has no NUL",
            ));
        };
        let kind = OpName::new(cx, name);
        if kind.index().is_none() {
            self.check_unregistered(name, location)?;
        }
        Ok(kind)
    }

    fn check_unregistered(&self, name: &str, location: Location) -> ParseResult<()> {
        let (registry, dialect) =
            (self.context().registry(), name.split_once('.').map_or(name, |(prefix, _)| prefix));
        let shown = || excerpt(name.as_bytes());
        let message = if registry.has_dialect(dialect.as_bytes()) {
            format!("there is no operation called '{}'{}", shown(), self.suggestion(name))
        } else if !registry.allows_unregistered() {
            format!(
                "the dialect of '{}' is not registered; --allow-unregistered-dialect lets it through",
                shown()
            )
        } else {
            return Ok(());
        };
        Err(self.error_at(location, message))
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
            let value = self.resolve(self.pending.operands[index].1, ty)?;
            self.pending.resolved_operands.push(value);
        }
        (self.pending.operand_types, self.pending.result_types) = (inputs, results);
        Ok(())
    }
}
