//! Locations.

use super::Printer;
use crate::{Attribute, Child, Location, LocationKind};

impl Printer<'_> {
    /// Prints `loc(...)`. An op's location is `deferrable`: it becomes an alias that may be defined
    /// at the end of the file. A block argument's is not, and only its parts become aliases.
    pub fn location(&mut self, location: Location, deferrable: bool) {
        if self.is_visiting {
            self.visit_location(location, deferrable);
        }
        self.text("loc(");
        self.as_one_visit(|p| match deferrable {
            true => p.inner_location(location),
            false => p.spell_location(location),
        });
        self.byte(b')');
    }

    pub(super) fn inner_location(&mut self, location: Location) {
        if !self.alias(Child::Location(location)) {
            crate::stack::ensure(|| self.spell_location(location));
        }
    }

    fn spell_location(&mut self, location: Location) {
        match location.kind(self.cx) {
            LocationKind::Unknown => self.text("unknown"),
            LocationKind::File { file, line, column } => self.place(file, (line, column)),
            LocationKind::Range { file, start, end } => {
                self.place(file, start);
                self.text(" to ");
                if end.0 != start.0 {
                    self.number(end.0);
                }
                self.byte(b':');
                self.number(end.1);
            }
            LocationKind::Name { name, child } => {
                self.string(name.as_bytes(self.cx).unwrap_or_default());
                if !child.is_unknown() {
                    self.byte(b'(');
                    self.inner_location(child);
                    self.byte(b')');
                }
            }
            LocationKind::CallSite { callee, caller } => {
                self.text("callsite(");
                self.inner_location(callee);
                self.text(" at ");
                self.inner_location(caller);
                self.byte(b')');
            }
            LocationKind::Fused { metadata, locations } => {
                match metadata {
                    Some(metadata) => self.angled("fused", |p| p.attr(metadata)),
                    None => self.text("fused"),
                }
                self.byte(b'[');
                self.list(locations.iter().copied(), Self::inner_location);
                self.byte(b']');
            }
        }
    }

    fn place(&mut self, file: Attribute, (line, column): (u32, u32)) {
        self.attr_without_type(file);
        for number in [line, column] {
            self.byte(b':');
            self.number(number);
        }
    }
}
