//! Prints by a declared format.

use super::{OpPrinter, RegionStyle};
use crate::declare::Arity;
use crate::declare::format::{Element, Group};
use crate::{Field, Op, OpDef, Type, TypeKind, Values};

impl OpPrinter<'_> {
    pub(super) fn elements(&mut self, op: Op, def: &'static OpDef, elements: &[Element]) {
        let (ir, (data, body)) = (self.ir, self.ir.op_in_body(op));
        let groups =
            |fields: &'static [Field]| fields.iter().flat_map(move |&field| op.group(ir, field));
        for element in elements {
            match *element {
                Element::Literal { printed, .. } => self.text.short_text(printed.as_bytes()),
                Element::Space => self.text.byte(b' '),
                Element::Newline => self.newline(),
                Element::Operand(field) => {
                    let operand = &body.operands[data.operands][op.position(ir, def, field)];
                    self.value(body.value(operand.target));
                }
                Element::Type(field) => {
                    let all = if let Field::Result(_) = field {
                        Values::results(body, data.results)
                    } else {
                        Values::operands(body, data.operands)
                    };
                    if let Some(ty) = all.types().nth(op.position(ir, def, field)) {
                        self.declared_type(def.values(field).declared, ty);
                    }
                }
                Element::Operands(&[field]) => self.values(op.group(ir, field)),
                Element::Operands(fields) => self.values(groups(fields)),
                Element::Types { fields: &[field], qualified } => {
                    let declared = def.values(field).declared.filter(|_| !qualified);
                    self.each(op.group(ir, field).types(), |p, ty| p.declared_type(declared, ty));
                }
                Element::Types { fields, .. } => {
                    self.text.types(groups(fields).map(|value| value.ty(ir)))
                }
                Element::FunctionalType(inputs, results) => {
                    let types = |fields| {
                        groups(fields)
                            .map(|value| value.ty(ir))
                            .collect::<smallvec::SmallVec<[_; 8]>>()
                    };
                    self.text.function_type(
                        types(inputs).iter().copied(),
                        types(results).iter().copied(),
                    );
                }
                Element::Attr { index, qualified: false } => self.attribute(op, Field::Attr(index)),
                Element::Attr { index, qualified: true } => {
                    op.properties(ir)[index as usize]
                        .into_iter()
                        .for_each(|attr| self.text.attr(attr));
                }
                Element::Flag(_) => {}
                Element::Region(index) => {
                    let regions = op
                        .regions(ir)
                        .skip(index as usize)
                        .take(how_many(def.regions[index as usize].arity));
                    self.each(regions, |p, region| p.region(region, RegionStyle::default()));
                }
                Element::Successor(index) => {
                    let count = how_many(def.successors[index as usize].arity);
                    self.each(op.successors(ir).skip(index as usize).take(count), Self::successor);
                }
                Element::AttrDict { elided, .. }
                    if data.discardable.is_none() && elided.len() == def.attrs.len() => {}
                Element::AttrDict { keyword: false, elided } => self.attributes(op, elided),
                Element::AttrDict { keyword: true, elided } => {
                    self.attributes_with_keyword(op, elided)
                }
                Element::Optional(ref group, otherwise) => match self.is_present(op, def, group) {
                    true => self.elements(op, def, group.elements),
                    false if otherwise.is_empty() => {}
                    false => self.elements(op, def, otherwise),
                },
                Element::Clauses(clauses) => {
                    for clause in clauses {
                        if self.is_present(op, def, clause) {
                            self.elements(op, def, clause.elements);
                        }
                    }
                }
                Element::Custom { fields, print, .. } => print(self, op, fields),
            }
        }
    }

    #[inline]
    fn declared_type(&mut self, declared: Option<&'static crate::ParamDef>, ty: Type) {
        match declared {
            Some(def) if matches!(ty.kind(self.ir), TypeKind::Dialect { params: [_, ..], .. }) => {
                def.print_type_body(&mut self.text, ty);
            }
            _ => self.text.ty(ty),
        }
    }

    #[inline]
    fn is_present(&self, op: Op, def: &'static OpDef, group: &Group) -> bool {
        let ir = self.ir;
        let has = |&field: &Field| match field {
            Field::Operand(_) | Field::Result(_) => !op.group_range(ir, field).is_empty(),
            Field::Attr(index) => self.has_attr(op, def, index),
            Field::Region(index) => op.try_region(ir, index as usize).is_some_and(|region| {
                !region.is_empty(ir) || def.regions[index as usize].arity == Arity::Many
            }),
            Field::Successor(index) => op.successors(ir).len() > index as usize,
        };
        group.anchors.iter().any(has) != group.is_inverted
    }

    /// Whether the attribute at `index` is there and is not its default.
    #[inline]
    pub(super) fn has_attr(&self, op: Op, def: &'static OpDef, index: u8) -> bool {
        let (declared, Some(attr)) =
            (&def.attrs[index as usize], op.properties(self.ir)[index as usize])
        else {
            return false;
        };
        declared.default.is_none_or(|default| default(self.ir) != attr)
    }
}

fn how_many(arity: Arity) -> usize {
    if arity == Arity::One { 1 } else { usize::MAX }
}
