//! Which values get an alias, and how the aliases are numbered.
//!
//! An alias is defined after those that it uses: they are ordered by how deeply aliases are nested
//! in them, then by kind, then by their first visit.

use super::numbering::Numbering;
use crate::{AttrKind, Attribute, Child, Context, LocationKind, TypeKind};

/// A tuple with more members than this gets an alias.
pub(super) const LONGEST_PLAIN_TUPLE: usize = 16;

/// An alias's name without its number, in the order of definition.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Stem {
    Tuple,
    Distinct,
    Location,
    Map,
    Set,
}

const STEMS: [&[u8]; 5] = [b"!tuple", b"#distinct", b"#loc", b"#map", b"#set"];

/// Whether the printer may give this name, which has no sigil, to an alias of its own.
pub(in crate::text) fn is_generated_alias(name: &[u8]) -> bool {
    let mut numbers = STEMS.iter().filter_map(|stem| name.strip_prefix(&stem[1..]));
    numbers.any(|number| number.iter().all(u8::is_ascii_digit))
}

/// The stem of the alias that `value` gets if it is visited.
#[inline]
pub(super) fn stem(cx: &Context, value: Child) -> Option<Stem> {
    match value {
        Child::Location(_) => Some(Stem::Location),
        Child::Type(ty) => match ty.kind(cx) {
            TypeKind::Tuple(members) if members.len() > LONGEST_PLAIN_TUPLE => Some(Stem::Tuple),
            _ => None,
        },
        Child::Attr(attr) => match attr.kind(cx) {
            AttrKind::Location(_) => Some(Stem::Location),
            AttrKind::AffineMap(_) => Some(Stem::Map),
            AttrKind::IntegerSet(_) => Some(Stem::Set),
            AttrKind::Distinct { value, .. } if value != Attribute::UNIT => Some(Stem::Distinct),
            _ => None,
        },
    }
}

/// A use of a value, which gives it and its parts their aliases.
#[derive(Clone, Copy)]
pub(super) struct Visit {
    pub value: Child,
    /// Whether this use may come before the definition.
    pub deferrable: bool,
}

/// The name of an alias.
#[derive(Clone, Copy)]
pub(super) struct Name {
    stem: Stem,
    number: u32,
}

impl Name {
    #[inline]
    pub fn write(self, out: &mut Vec<u8>) {
        out.extend_from_slice(STEMS[self.stem as usize]);
        if self.number > 0 {
            out.extend_from_slice(itoa::Buffer::new().format(self.number).as_bytes());
        }
    }
}

/// A value that was visited.
#[derive(Clone, Copy)]
struct Node {
    value: Child,
    name: Option<Name>,
    /// Zero if there is no alias in the value, and otherwise the levels down to the deepest.
    depth: u32,
    is_deferred: bool,
}

/// The aliases of one file.
pub(super) struct Aliases<'a> {
    cx: &'a Context,
    nodes: Vec<Node>,
    indices: Numbering,
    /// The nodes that have a name, in the order of definition.
    order: Vec<u32>,
}

impl<'a> Aliases<'a> {
    pub fn new<'v>(cx: &'a Context, pieces: impl Iterator<Item = &'v [Visit]> + Clone) -> Self {
        let count = pieces.clone().map(<[Visit]>::len).sum();
        let (nodes, order) = (Vec::with_capacity(2 * count), Vec::with_capacity(2 * count));
        let mut this = Self { cx, nodes, indices: Numbering::new(count), order };
        for visit in pieces.flatten() {
            this.visit(visit.value, visit.deferrable);
        }
        let Self { nodes, order, .. } = &mut this;
        order.sort_by_key(|&index| {
            let node = &nodes[index as usize];
            (node.depth, node.name.map(|name| name.stem))
        });
        let mut counts = [0; STEMS.len()];
        for &index in order.iter() {
            if let Some(name) = &mut nodes[index as usize].name {
                name.number = counts[name.stem as usize];
                counts[name.stem as usize] += 1;
            }
        }
        this
    }

    #[inline]
    pub fn get(&self, value: Child) -> Option<Name> {
        self.nodes[self.indices.get(self.identity(value))? as usize].name
    }

    /// The alias at `position` in the order of definition, and whether it is defined at the end of
    /// the file rather than at its start.
    pub fn definition(&self, position: usize) -> Option<(Name, Child, bool)> {
        let node = &self.nodes[*self.order.get(position)? as usize];
        Some((node.name?, node.value, node.is_deferred))
    }

    /// A location has one alias, whether or not it is used as an attribute.
    #[inline]
    fn identity(&self, value: Child) -> Child {
        if let Child::Attr(attr) = value
            && let AttrKind::Location(location) = attr.kind(self.cx)
        {
            return Child::Location(location);
        }
        value
    }

    /// Returns the value's depth. Its parts are walked at most twice: at the first visit, and at
    /// the first that is not deferrable.
    fn visit(&mut self, value: Child, deferrable: bool) -> u32 {
        match value {
            Child::Type(ty) if ty.uniqued_index().is_none() => return 0,
            Child::Attr(attr) if attr.uniqued_index().is_none() => return 0,
            _ => {}
        }
        let (cx, value) = (self.cx, self.identity(value));
        let index = match self.indices.get(value) {
            Some(index) => {
                let index = index as usize;
                let node = &mut self.nodes[index];
                if deferrable || !node.is_deferred {
                    return node.depth;
                }
                node.is_deferred = false;
                index
            }
            None => {
                let index = self.nodes.len() as u32;
                self.indices.insert(value, index);
                let name = stem(cx, value).map(|stem| Name { stem, number: 0 });
                self.nodes.push(Node {
                    value,
                    name,
                    depth: name.is_some().into(),
                    is_deferred: deferrable,
                });
                self.order.extend(name.map(|_| index));
                index as usize
            }
        };
        let mut deepest = 0;
        crate::stack::ensure(|| {
            for_each_part(cx, value, |part| deepest = deepest.max(self.visit(part, deferrable)));
        });
        if deepest > 0 {
            self.nodes[index].depth = deepest + 1;
        }
        self.nodes[index].depth
    }
}

/// Calls `visit` with each part that is printed and may hold an alias.
fn for_each_part(cx: &Context, value: Child, mut visit: impl FnMut(Child)) {
    let is_declared = match value {
        Child::Location(location) => {
            return match location.kind(cx) {
                LocationKind::Name { child, .. } if !child.is_unknown() => {
                    visit(Child::Location(child))
                }
                LocationKind::CallSite { .. } => location.for_each_child(cx, visit),
                LocationKind::Fused { metadata, locations } => {
                    let members = locations.iter().copied().map(Child::Location);
                    metadata.map(Child::Attr).into_iter().chain(members).for_each(visit);
                }
                _ => {}
            };
        }
        Child::Type(ty) => matches!(ty.kind(cx), TypeKind::Dialect { .. }),
        Child::Attr(attr) => match attr.kind(cx) {
            AttrKind::Sparse { ty, .. } => return visit(Child::Type(ty)),
            kind => matches!(kind, AttrKind::Dialect { .. }),
        },
    };
    // A parameter that is a type is held in an attribute, which is no level of its own.
    value.for_each_child(cx, |part| match part {
        Child::Attr(attr) if is_declared => visit(attr.as_type(cx).map_or(part, Child::Type)),
        _ => visit(part),
    });
}
