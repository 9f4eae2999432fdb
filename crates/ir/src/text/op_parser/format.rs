//! Parses by a declared format.

use super::OpParser;
use crate::declare::Arity;
use crate::declare::format::{Element, Group};
use crate::text::ParseResult;
use crate::{Attribute, Field, Type};

impl OpParser<'_> {
    pub(super) fn elements(&mut self, elements: &[Element]) -> ParseResult<()> {
        for element in elements {
            match *element {
                // Spelled out, these compile to one comparison.
                Element::Literal { token: ",", .. } => self.expect(",")?,
                Element::Literal { token: ":", .. } => self.expect(":")?,
                Element::Literal { token, .. } => self.expect(token)?,
                Element::Space | Element::Newline => {}
                Element::Operand(field) => self.operand(field)?,
                Element::Type(field) if self.def().values(field).declared.is_none() => {
                    self.type_of(field)?;
                }
                Element::Type(field) => self.types_for(&[field], false)?,
                Element::Operands(fields) => {
                    self.spread(fields, |p, _| p.at_operand(), Self::operand)?
                }
                Element::Types { fields, qualified } => self.types_for(fields, qualified)?,
                Element::Attr { index, qualified } => self.attr_element(index, qualified)?,
                Element::AttrDict { keyword: false, .. } => self.attributes()?,
                Element::Optional(ref group, otherwise) => match self.starts(group) {
                    true => self.elements(group.elements)?,
                    false if otherwise.is_empty() => {}
                    false => self.elements(otherwise)?,
                },
                _ => self.rare_element(element)?,
            }
        }
        Ok(())
    }

    #[inline(never)]
    fn rare_element(&mut self, element: &Element) -> ParseResult<()> {
        match *element {
            Element::FunctionalType(inputs, results) => self.functional_type(inputs, results),
            Element::Flag(index) => {
                self.set_attribute(Field::Attr(index), Attribute::UNIT);
                Ok(())
            }
            Element::Region(index) => self.region_element(index as usize),
            Element::Successor(index) => match self.def().successors[index as usize].arity {
                Arity::One => self.successor(),
                _ if self.peek() == b'^' => self.each(Self::successor),
                _ => Ok(()),
            },
            Element::AttrDict { .. } => self.attributes_with_keyword(),
            Element::Clauses(clauses) => self.clauses(clauses),
            Element::Custom { fields, parse, .. } => parse(self, fields),
            _ => unreachable!("the common elements are parsed in line"),
        }
    }

    #[inline]
    fn starts(&mut self, group: &Group) -> bool {
        let first = group
            .elements
            .iter()
            .find(|element| !matches!(element, Element::Space | Element::Newline));
        match first {
            Some(Element::Literal { token, .. }) => self.at(token),
            Some(Element::Operand(_) | Element::Operands(_)) => self.at_operand(),
            Some(&Element::Type(field)) => self.at_type_for(field, false),
            Some(&Element::Types { fields, qualified }) => self.at_type_for(fields[0], qualified),
            Some(&Element::Attr { qualified: true, .. }) => self.at_attr(),
            Some(&Element::Attr { index, .. }) => {
                (self.def().attrs[index as usize].syntax.starts)(&mut self.text)
            }
            Some(Element::Region(_)) => self.at("{"),
            Some(Element::Successor(_)) => self.peek() == b'^',
            Some(Element::Custom { starts, .. }) => starts(self),
            _ => false,
        }
    }

    /// Parses one list for several groups, of which only the last may have any length.
    #[inline(never)]
    fn spread(
        &mut self,
        fields: &[Field],
        is_next: impl Fn(&Self, Field) -> bool,
        mut item: impl FnMut(&mut Self, Field) -> ParseResult<()>,
    ) -> ParseResult<()> {
        for (position, &field) in fields.iter().enumerate() {
            let arity = self.def().values(field).arity;
            if arity == Arity::One && position > 0 {
                self.expect(",")?;
            } else if arity != Arity::One
                && !(if position > 0 { self.eat(",") } else { is_next(self, field) })
            {
                break;
            }
            item(self, field)?;
            while arity == Arity::Many && self.eat(",") {
                item(self, field)?;
            }
        }
        Ok(())
    }

    fn at_type_for(&self, field: Field, qualified: bool) -> bool {
        self.at_type() || !qualified && self.def().values(field).declared.is_some() && self.at("<")
    }

    #[inline(never)]
    fn types_for(&mut self, fields: &[Field], qualified: bool) -> ParseResult<()> {
        self.spread(
            fields,
            |p, field| p.at_type_for(field, qualified),
            |p, field| {
                let ty = match p.def().values(field).declared {
                    Some(declared) if !qualified && p.peek() != b'!' => {
                        declared.parse_type(&mut p.text)?
                    }
                    _ => p.ty()?,
                };
                p.push_type(field, ty);
                Ok(())
            },
        )
    }

    fn functional_type(&mut self, inputs: &[Field], results: &[Field]) -> ParseResult<()> {
        let location = self.here();
        let [mut input_types, mut result_types] =
            [&mut self.pending.operand_types, &mut self.pending.result_types].map(std::mem::take);
        self.signature(&mut input_types, &mut result_types)?;
        for (fields, types, what) in
            [(inputs, &input_types, "inputs"), (results, &result_types, "results")]
        {
            if !self.deal_types(fields, types) {
                return Err(self.error_at(
                    location,
                    format!("this type has the wrong number of {what} for the op"),
                ));
            }
        }
        result_types.clear();
        (self.pending.operand_types, self.pending.result_types) = (input_types, result_types);
        Ok(())
    }

    /// Deals `types` out to groups, of which at most one may have any length.
    fn deal_types(&mut self, fields: &[Field], types: &[Type]) -> bool {
        let def = self.def();
        let is_single = |field: &Field| def.values(*field).arity == Arity::One;
        let Some(spare) =
            types.len().checked_sub(fields.iter().filter(|field| is_single(field)).count())
        else {
            return false;
        };
        let mut types = types.iter();
        for field in fields {
            let share = types.by_ref().take(if is_single(field) { 1 } else { spare });
            share.for_each(|&ty| self.push_type(*field, ty));
        }
        types.len() == 0
    }

    #[inline]
    fn attr_element(&mut self, index: u8, qualified: bool) -> ParseResult<()> {
        let (field, declared) = (Field::Attr(index), &self.def().attrs[index as usize]);
        let may_be_absent = declared.is_optional && declared.default.is_none();
        if !qualified {
            if !may_be_absent || (declared.syntax.starts)(&mut self.text) {
                self.attribute(field)?;
            }
        } else if !may_be_absent || self.at_attr() {
            let attr = self.attr()?;
            self.set_attribute(field, attr);
        }
        Ok(())
    }

    fn region_element(&mut self, index: usize) -> ParseResult<()> {
        let is_single = self.def().regions[index].arity == Arity::One;
        for _ in self.op().region_count(&self.ir)..index + usize::from(is_single) {
            self.empty_region();
        }
        match is_single {
            true => self.earlier_region(index, &[]),
            false if self.at("{") => self.each(|p| p.region(&[])),
            false => Ok(()),
        }
    }

    fn clauses(&mut self, clauses: &[Group]) -> ParseResult<()> {
        let mut seen = 0_u64;
        while let Some(position) = clauses.iter().position(|clause| self.starts(clause)) {
            if seen & 1 << position != 0 {
                return Err(self.error("this clause is given twice"));
            }
            seen |= 1 << position;
            self.elements(clauses[position].elements)?;
        }
        Ok(())
    }
}
