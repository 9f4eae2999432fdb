//! An op's attributes.
//!
//! *Inherent* attributes, or properties, are the ones that the op declares; they are stored by
//! position. All others are *discardable*, and are stored as a dictionary.

use smallvec::SmallVec;

use crate::{AttrValue, Attribute, Context, Ir, NamedAttr, Op};

impl Op {
    /// The inherent attributes, in the order of [`OpDef::attrs`](crate::OpDef::attrs). An
    /// unregistered op has one, which is whatever stands between its `<` and `>`.
    #[inline]
    #[track_caller]
    pub fn properties(self, ir: &Ir) -> &[Option<Attribute>] {
        ir.attributes(self).0
    }

    /// The dictionary of discardable attributes, unless there are none.
    #[inline]
    #[track_caller]
    pub fn discardable_dictionary(self, ir: &Ir) -> Option<Attribute> {
        ir.attributes(self).1
    }

    /// The discardable attributes, sorted by name.
    #[inline]
    #[track_caller]
    pub fn discardable_attrs(self, ir: &Ir) -> &[NamedAttr] {
        entries(ir, self.discardable_dictionary(ir))
    }

    /// The discardable attributes whose names have a dialect prefix, such as `llvm.noalias`.
    pub fn dialect_attrs(self, ir: &Ir) -> impl Iterator<Item = NamedAttr> {
        self.discardable_attrs(ir)
            .iter()
            .copied()
            .filter(|entry| name_of(ir, entry).contains(&b'.'))
    }

    /// The inherent attributes that are present, with their names.
    pub fn inherent_attrs(self, ir: &Ir) -> impl Iterator<Item = (&[u8], Attribute)> {
        let properties = self.properties(ir);
        let (declared, undeclared) = match self.def(ir) {
            Some(def) => (def.attrs, &[][..]),
            None => (&[][..], entries(ir, properties[0])),
        };
        let declared = declared.iter().zip(properties);
        let declared = declared.filter_map(|(def, value)| Some((def.name.as_bytes(), (*value)?)));
        declared.chain(undeclared.iter().map(|entry| (name_of(ir, entry), entry.value)))
    }

    /// Every attribute with its name, the inherent ones first.
    pub fn attrs(self, ir: &Ir) -> impl Iterator<Item = (&[u8], Attribute)> {
        let discardable = self.discardable_attrs(ir).iter();
        self.inherent_attrs(ir).chain(discardable.map(|entry| (name_of(ir, entry), entry.value)))
    }

    /// The attribute called `name`, whether inherent or discardable.
    #[inline]
    #[track_caller]
    pub fn attr(self, ir: &Ir, name: &str) -> Option<Attribute> {
        let (properties, discardable) = ir.attributes(self);
        let inherent = match self.def(ir) {
            Some(def) => def.attr_index(name.as_bytes()).and_then(|index| properties[index]),
            None => lookup(ir, properties[0], name),
        };
        inherent.or_else(|| lookup(ir, discardable, name))
    }

    /// The attribute called `name`, if it is a `T`.
    #[track_caller]
    pub fn attr_as<'c, T: AttrValue<'c>>(self, ir: &'c Ir, name: &str) -> Option<T> {
        T::from_attr(ir, self.attr(ir, name)?)
    }

    /// Sets the attribute called `name`, which is discardable unless the op declares it.
    #[track_caller]
    pub fn set_attr(self, ir: &mut Ir, name: &str, value: Attribute) {
        self.put_attr(ir, name, Some(value));
    }

    /// Removes the attribute called `name`, and returns it.
    #[track_caller]
    pub fn remove_attr(self, ir: &mut Ir, name: &str) -> Option<Attribute> {
        let old = self.attr(ir, name)?;
        self.put_attr(ir, name, None);
        Some(old)
    }

    #[track_caller]
    fn put_attr(self, ir: &mut Ir, name: &str, value: Option<Attribute>) {
        let (properties, discardable) = ir.attributes(self);
        match self.def(ir).map(|def| def.attr_index(name.as_bytes())) {
            Some(Some(index)) => self.set_property(ir, index, value),
            None if lookup(ir, properties[0], name).is_some() => {
                let dictionary = with_entry(ir, properties[0], name, value);
                self.set_property(ir, 0, dictionary);
            }
            _ => {
                let dictionary = with_entry(ir, discardable, name, value);
                ir.edit_attributes(self, |_, discardable| *discardable = dictionary);
            }
        }
    }

    /// Sets or removes the inherent attribute at `index`. One that has a default gets that back.
    #[track_caller]
    pub fn set_property(self, ir: &mut Ir, index: usize, value: Option<Attribute>) {
        let value = value.or_else(|| self.info(ir)?.initial_properties(ir)[index]);
        ir.edit_attributes(self, |properties, _| properties[index] = value);
    }

    /// Replaces all discardable attributes.
    #[track_caller]
    pub fn set_discardable_attrs(self, ir: &mut Ir, attrs: &[NamedAttr]) {
        let dictionary = dictionary(ir, attrs);
        ir.edit_attributes(self, |_, discardable| *discardable = dictionary);
    }

    /// Replaces the attributes that have a dialect prefix, and keeps the others.
    #[track_caller]
    pub fn set_dialect_attrs(self, ir: &mut Ir, attrs: &[NamedAttr]) {
        let plain =
            self.discardable_attrs(ir).iter().filter(|entry| !name_of(ir, entry).contains(&b'.'));
        let all: SmallVec<[NamedAttr; 8]> = plain.chain(attrs).copied().collect();
        self.set_discardable_attrs(ir, &all);
    }
}

#[inline]
pub(crate) fn entries(cx: &Context, dictionary: Option<Attribute>) -> &[NamedAttr] {
    dictionary.and_then(|attr| attr.as_dictionary(cx)).unwrap_or_default()
}

fn name_of<'c>(cx: &'c Context, entry: &NamedAttr) -> &'c [u8] {
    entry.name.as_bytes(cx).unwrap_or_default()
}

#[inline]
fn lookup(cx: &Context, dictionary: Option<Attribute>, name: &str) -> Option<Attribute> {
    search(cx, dictionary?, name)
}

fn search(cx: &Context, dictionary: Attribute, name: &str) -> Option<Attribute> {
    let entries = entries(cx, Some(dictionary));
    let found = entries.binary_search_by(|entry| name_of(cx, entry).cmp(name.as_bytes()));
    Some(entries[found.ok()?].value)
}

/// An op with no discardable attributes has no dictionary, so that equal ops compare equal.
pub(crate) fn dictionary(cx: &Context, attrs: &[NamedAttr]) -> Option<Attribute> {
    (!attrs.is_empty()).then(|| cx.dictionary(attrs))
}

pub(super) fn with_entry(
    cx: &Context,
    old: Option<Attribute>,
    name: &str,
    value: Option<Attribute>,
) -> Option<Attribute> {
    let name = cx.string(name);
    let others = entries(cx, old).iter().copied().filter(|entry| entry.name != name);
    let all: SmallVec<[NamedAttr; 8]> =
        others.chain(value.map(|value| NamedAttr { name, value })).collect();
    dictionary(cx, &all)
}
