//! What custom syntax calls to fill the fields of the op at hand.

use super::{OpParser, OperandName};
use crate::text::ParseResult;
use crate::{AttrValue, Attribute, Field, OpDef, Type};

impl<'a> OpParser<'a> {
    /// The declaration of the op at hand.
    #[inline]
    pub fn def(&self) -> &'static OpDef {
        self.pending.def.expect("custom syntax belongs to a registered op")
    }

    /// Parses items that are separated by commas, of which there is at least one.
    #[inline]
    pub fn each(&mut self, mut item: impl FnMut(&mut Self) -> ParseResult<()>) -> ParseResult<()> {
        loop {
            item(self)?;
            if !self.eat(",") {
                return Ok(());
            }
        }
    }

    /// Parses items between `open` and `close`, separated by commas. There may be none.
    #[inline]
    pub fn each_between(
        &mut self,
        open: &str,
        close: &str,
        item: impl FnMut(&mut Self) -> ParseResult<()>,
    ) -> ParseResult<()> {
        self.expect(open)?;
        if !self.at(close) {
            self.each(item)?;
        }
        self.expect(close)
    }

    /// Adds an operand to the group `field`.
    #[inline]
    #[track_caller]
    pub fn push_operand(&mut self, field: Field, operand: OperandName<'a>) {
        let Field::Operand(group) = field else { panic!("{field:?} is not a group of operands") };
        let pending = &mut *self.pending;
        pending.is_shuffled |= pending.operands.last().is_some_and(|&(last, _)| last > group);
        pending.tallies[group as usize].operands += 1;
        pending.operands.push((group, operand));
    }

    /// Parses one operand into the group `field`.
    #[inline(always)]
    pub fn operand(&mut self, field: Field) -> ParseResult<()> {
        let operand = self.operand_name()?;
        self.push_operand(field, operand);
        Ok(())
    }

    /// Parses any number of operands into the group `field`, and returns how many.
    pub fn operands(&mut self, field: Field) -> ParseResult<usize> {
        let before = self.pending.operands.len();
        if self.at_operand() {
            self.each(|p| p.operand(field))?;
        }
        Ok(self.pending.operands.len() - before)
    }

    /// How many operands the group `field` has so far.
    pub fn operand_count(&self, field: Field) -> usize {
        self.pending.tallies[self.pending.group(field)].operands as usize
    }

    /// Gives the type of the next operand or result of the group `field`.
    #[inline(always)]
    pub fn push_type(&mut self, field: Field, ty: Type) {
        let (group, pending) = (self.pending.group(field), &mut *self.pending);
        pending.is_shuffled |= pending.types.last().is_some_and(|&(last, _)| last > group as u8);
        let tally = &mut pending.tallies[group];
        (tally.types, tally.first_type) = (tally.types + 1, tally.first_type.or(Some(ty)));
        pending.types.push((group as u8, ty));
    }

    /// Parses the type of the next operand or result of the group `field`, and returns it.
    #[inline(always)]
    pub fn type_of(&mut self, field: Field) -> ParseResult<Type> {
        let ty = self.ty()?;
        self.push_type(field, ty);
        Ok(ty)
    }

    /// Parses any number of types for the group `field`, and returns how many.
    pub fn types_of(&mut self, field: Field) -> ParseResult<usize> {
        let before = self.pending.types.len();
        if self.at_type() {
            self.each(|p| p.type_of(field).map(drop))?;
        }
        Ok(self.pending.types.len() - before)
    }

    /// Parses `^block` or `^block(%a, %b : i32, i32)` as the op's next successor. The operands go
    /// into the group `field`, and it returns how many there are.
    pub fn successor_with_operands(&mut self, field: Field) -> ParseResult<usize> {
        self.successor()?;
        if !self.eat("(") {
            return Ok(0);
        }
        let count = self.operands(field)?;
        if count > 0 {
            self.expect(":")?;
            let (location, types) = (self.here(), self.types_of(field)?);
            if types != count {
                return Err(self.error_at(
                    location,
                    format!("{count} operands need as many types, not {types}"),
                ));
            }
        }
        self.expect(")")?;
        Ok(count)
    }

    #[inline]
    #[track_caller]
    fn attr_position(field: Field) -> usize {
        let Field::Attr(index) = field else { panic!("{field:?} is not an attribute") };
        index as usize
    }

    /// Sets the attribute `field`.
    #[inline]
    #[track_caller]
    pub fn set_attribute<'c>(&mut self, field: Field, value: impl AttrValue<'c>) {
        self.pending.properties[Self::attr_position(field)] = Some(value.to_attr(&self.ir));
    }

    /// Adds an attribute that the op does not declare, and does not have yet.
    pub fn set_discardable_attribute<'c>(&mut self, name: &str, value: impl AttrValue<'c>) {
        let (name, value) = (self.ir.string(name), value.to_attr(&self.ir));
        self.pending.attrs.push(crate::NamedAttr { name, value });
    }

    /// The attribute `field`, if it is set by now.
    #[inline]
    #[track_caller]
    pub fn given_attribute(&self, field: Field) -> Option<Attribute> {
        self.pending.properties[Self::attr_position(field)]
    }

    /// Parses the attribute `field` in its short form, and returns it.
    #[inline]
    #[track_caller]
    pub fn attribute(&mut self, field: Field) -> ParseResult<Attribute> {
        let index = Self::attr_position(field);
        let (declared, location) = (&self.def().attrs[index], self.here());
        let attr = (declared.syntax.parse)(&mut self.text)?;
        if !(declared.syntax.accepts)(&self.ir, attr) {
            return Err(self.error_at(
                location,
                format!("'{}' must be {}", declared.name, declared.syntax.summary),
            ));
        }
        self.pending.properties[index] = Some(attr);
        Ok(attr)
    }

    /// Parses a dictionary of the op's other attributes, if one is next.
    #[inline]
    pub fn attributes(&mut self) -> ParseResult<()> {
        if self.at("{") { self.attribute_dictionary() } else { Ok(()) }
    }

    /// Parses the word `attributes` and a dictionary, if they are next.
    pub fn attributes_with_keyword(&mut self) -> ParseResult<()> {
        if self.eat("attributes") { self.attribute_dictionary() } else { Ok(()) }
    }

    /// Parses a dictionary, and moves the entries that the op declares to its properties.
    pub(super) fn attribute_dictionary(&mut self) -> ParseResult<()> {
        let (cx, location) = (self.text.context(), self.here());
        let (info, had_some) = (self.op().kind(&self.ir).info(cx), !self.pending.attrs.is_empty());
        let pending = &mut *self.pending;
        self.text.attr_dict(&mut pending.attrs)?;
        let mut repeated = None;
        if had_some {
            let mut seen = hashbrown::HashSet::new();
            repeated =
                pending.attrs.iter().find(|entry| !seen.insert(entry.name)).map(|entry| entry.name);
        }
        if let Some(info) = info {
            pending.attrs.retain(|entry| {
                let name = entry.name.as_bytes(cx).unwrap_or_default();
                let Some(index) = info.def().attr_index(name) else { return true };
                let old = pending.properties[index].replace(entry.value);
                if old != info.initial_properties(cx)[index] && old != Some(entry.value) {
                    repeated = Some(entry.name);
                }
                false
            });
        }
        match repeated {
            Some(name) => Err(self
                .error_at(location, format!("the attribute {} is given twice", name.display(cx)))),
            None => Ok(()),
        }
    }
}
