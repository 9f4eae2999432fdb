//! The generic form, which every op has.

use smallvec::SmallVec;

use super::{OpPrinter, RegionStyle};
use crate::{Attribute, Op};

impl OpPrinter<'_> {
    pub(super) fn generic_op(&mut self, op: Op) {
        let ir = self.ir;
        self.text.string(op.name(ir).as_bytes());
        self.text.byte(b'(');
        self.values(op.operands(ir));
        self.text.byte(b')');
        if op.successors(ir).len() > 0 {
            self.text.byte(b'[');
            self.each(op.successors(ir), Self::successor);
            self.text.byte(b']');
        }
        let mut inherent = SmallVec::<[(&[u8], Attribute); 8]>::new();
        if op.def(ir).is_some() {
            inherent.extend(op.inherent_attrs(ir));
            self.unvisited(|p| p.dictionary(" <{", &mut inherent, "}>"));
        } else if let Some(properties) = op.properties(ir)[0] {
            self.text.text(" <");
            self.unvisited(|p| p.attr(properties));
            self.text.byte(b'>');
        }
        if op.has_regions(ir) {
            self.text.text(" (");
            self.each(op.regions(ir), |p, region| p.region(region, RegionStyle::GENERIC));
            self.text.byte(b')');
        }
        self.unvisited(|p| {
            if let Some(attrs) = op.discardable_dictionary(ir) {
                p.byte(b' ');
                p.attr(attrs);
            }
            p.text(" : ");
            p.function_type(op.operands(ir).types(), op.results(ir).types());
        });

        // Aliases are numbered as if the types came first, and then all attributes as one list.
        op.operands(ir)
            .types()
            .chain(op.results(ir).types())
            .for_each(|ty| self.text.visit_type(ty));
        let others = op.discardable_attrs(ir).iter();
        if inherent.is_empty() {
            return others.for_each(|entry| self.text.visit_attr(entry.value));
        }
        inherent
            .extend(others.map(|entry| (entry.name.as_bytes(ir).unwrap_or_default(), entry.value)));
        inherent.sort_by_key(|&(name, _)| name);
        inherent.into_iter().for_each(|(_, attr)| self.text.visit_attr(attr));
    }
}
