//! What custom syntax calls to print the parts of an op.

use smallvec::SmallVec;

use super::OpPrinter;
use crate::storage::BodyId;
use crate::{Attribute, Block, Field, Op, Value, Values};

impl<'a> OpPrinter<'a> {
    #[inline]
    pub(super) fn names_in(
        names: &[std::sync::Arc<super::Names>],
        body: BodyId,
    ) -> Option<&super::Names> {
        names.iter().rev().find(|names| names.body == body).map(|names| &**names)
    }

    /// Prints items with commas between them.
    #[inline]
    pub fn each<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T),
    ) {
        for (position, item) in items.into_iter().enumerate() {
            if position > 0 {
                self.text.text(", ");
            }
            print(self, item);
        }
    }

    /// Prints the name of a value.
    #[inline(always)]
    pub fn value(&mut self, value: Value) {
        match Self::names_in(&self.names, value.body) {
            Some(names) => names.print_use(&mut self.text, value),
            None => self.text.text("<<no value>>"),
        }
    }

    /// Prints the names of values, with commas between them.
    #[inline]
    pub fn values(&mut self, values: impl IntoIterator<Item = Value>) {
        self.each(values, Self::value);
    }

    /// Prints `%a, %b : i32, f32`.
    pub fn values_with_types(&mut self, values: Values) {
        self.values(values.clone());
        self.text.text(" : ");
        self.text.types(values.types());
    }

    /// Prints the name of a block.
    pub fn successor(&mut self, block: Block) {
        match Self::names_in(&self.names, block.body).filter(|_| block.is_live(self.ir)) {
            Some(names) => {
                self.text.text("^bb");
                self.text.number(names.block_number(block));
            }
            None => self.text.text("<<no block>>"),
        }
    }

    /// Prints `^block`, or `^block(%a, %b : i32, f32)` if there are operands.
    pub fn successor_with_operands(&mut self, block: Block, operands: Values) {
        self.successor(block);
        if !operands.is_empty() {
            self.text.byte(b'(');
            self.values_with_types(operands);
            self.text.byte(b')');
        }
    }

    /// Prints `%name: type`, then the dictionary `attrs` unless it is empty, then the location if
    /// locations are being printed.
    pub fn argument(&mut self, argument: Value, attrs: Option<Attribute>) {
        self.value(argument);
        self.text.text(": ");
        self.text.ty(argument.ty(self.ir));
        if let Some(attrs) =
            attrs.filter(|attrs| attrs.as_dictionary(self.ir).is_some_and(|all| !all.is_empty()))
        {
            self.text.byte(b' ');
            self.unvisited(|p| p.attr(attrs));
        }
        self.argument_location(argument);
    }

    /// Prints a space and the location of a block argument, if locations are being printed.
    pub fn argument_location(&mut self, argument: Value) {
        if self.text.flags().debug_info {
            self.text.byte(b' ');
            self.text.location(argument.location(self.ir), false);
        }
    }

    /// Prints the attribute `field` of `op` in its short form, if it is present or has a default.
    #[inline]
    #[track_caller]
    pub fn attribute(&mut self, op: Op, field: Field) {
        let (Field::Attr(index), Some(def)) = (field, op.def(self.ir)) else {
            panic!("{field:?} is not an attribute")
        };
        let declared = &def.attrs[index as usize];
        if let Some(attr) =
            op.properties(self.ir)[index as usize].or_else(|| Some(declared.default?(self.ir)))
        {
            (declared.syntax.print)(&mut self.text, attr);
        }
    }

    /// Prints a space and a dictionary of the attributes of `op`, if any are left without the
    /// `elided` ones, the sizes of groups, and those that have their default values.
    #[inline]
    pub fn attributes(&mut self, op: Op, elided: &[Field]) {
        self.remaining_attributes(op, elided, " {");
    }

    /// Like [`attributes`](Self::attributes), with the word `attributes` before the dictionary.
    pub fn attributes_with_keyword(&mut self, op: Op, elided: &[Field]) {
        self.remaining_attributes(op, elided, " attributes {");
    }

    #[inline]
    fn remaining_attributes(&mut self, op: Op, elided: &[Field], opening: &str) {
        let (ir, (properties, discardable)) = (self.ir, self.ir.attributes(op));
        if discardable.is_none() && properties.len() == elided.len() {
            return;
        }
        let mut entries = SmallVec::<[(&[u8], Attribute); 8]>::new();
        if let Some(def) = op.def(ir) {
            for (index, declared) in (0..).zip(def.attrs) {
                let is_size = [def.operand_sizes, def.result_sizes].contains(&Some(index));
                if !is_size
                    && !elided.contains(&Field::Attr(index))
                    && self.has_attr(op, def, index)
                {
                    entries.extend(
                        properties[index as usize].map(|attr| (declared.name.as_bytes(), attr)),
                    );
                }
            }
        }
        let others = op.discardable_attrs(ir).iter();
        entries
            .extend(others.map(|entry| (entry.name.as_bytes(ir).unwrap_or_default(), entry.value)));
        self.dictionary(opening, &mut entries, "}");
    }

    /// Prints `entries` in order of name, unless there are none.
    pub(super) fn dictionary(
        &mut self,
        opening: &str,
        entries: &mut [(&[u8], Attribute)],
        closing: &str,
    ) {
        if !entries.is_empty() {
            entries.sort_by_key(|&(name, _)| name);
            self.text.text(opening);
            self.text.list(entries.iter(), |p, &(name, value)| p.attr_entry(name, value));
            self.text.text(closing);
        }
    }
}
