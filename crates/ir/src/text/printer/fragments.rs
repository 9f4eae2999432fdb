//! Types and attributes as separate texts, for a file format that embeds them.

use super::aliases::Aliases;
use super::{Names, PrintFlags, Printer};
use crate::text::Metadata;
use crate::{AttrKind, Attribute, Child, Context, Resource};

static ALONE: PrintFlags = PrintFlags {
    generic: false,
    debug_info: false,
    local_scope: true,
    location_names: false,
    elide_elements_over: None,
    hex_elements_over: None,
};

/// Prints texts that have no aliases, and agree on the numbers of distinct attributes and the
/// names of resources. [`Source::continue_with`](crate::text::Source::continue_with) reads them.
pub struct Fragments<'a> {
    p: Printer<'a>,
    metadata: &'a Metadata,
}

impl<'a> Fragments<'a> {
    /// Starts on the fragments of IR that came with `metadata`.
    pub fn new(cx: &'a Context, metadata: &'a Metadata) -> Self {
        let names = Names::new(cx, Aliases::new(cx, [].into_iter()), &metadata.mentioned);
        Self { p: Printer { names: Some(Box::new(names)), ..Printer::new(cx, &ALONE) }, metadata }
    }

    /// The text of a type, an attribute or a location.
    pub fn text(&mut self, value: Child) -> Vec<u8> {
        match value {
            Child::Type(ty) => self.p.ty(ty),
            Child::Attr(attr) => self.p.attr(attr),
            Child::Location(location) => self.p.location(location, false),
        }
        let mut text = Vec::new();
        self.p.flush(&mut text).expect("a vector accepts every write");
        text
    }

    /// The definitions of the aliases that the bodies of opaque types and attributes still name.
    pub fn aliases(&self) -> &'a [u8] {
        &self.metadata.mentioned.aliases
    }

    /// Whether `attr` is a distinct attribute that some text may name by its number.
    pub fn has_numbered(&self, attr: Attribute) -> bool {
        matches!(attr.kind(self.p.cx), AttrKind::Distinct { id, .. } if self.p.names().has_numbered(id))
    }

    /// The position of `resource` among the [`resources`](Self::resources), to which it is added.
    pub fn resource_number(&mut self, resource: Resource) -> usize {
        let cx = self.p.cx;
        self.p.names_mut().resource_number(cx, resource)
    }

    /// The resources that were named so far, each with a name that no other has.
    pub fn resources(&self) -> &[(Resource, Vec<u8>)] {
        &self.p.names().resources
    }
}
