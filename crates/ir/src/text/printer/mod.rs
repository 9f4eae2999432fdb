//! Prints types, attributes and locations.
//!
//! Text is written in one pass. Whatever depends on the whole file, such as the number of an
//! alias, is left as a [`Hole`] for [`Printer::finish`] to fill. That lets pieces of one file be
//! printed on different threads.

mod aliases;
mod attribute;
mod cache;
mod elements;
mod file;
mod fragments;
mod location;
mod names;
mod numbering;
mod outlet;
mod types;

use std::{fmt, mem};

use aliases::Visit;
pub(super) use aliases::is_generated_alias;
use cache::{Cache, Key};
pub use fragments::Fragments;
use names::Names;
pub(super) use outlet::Outlet;

use super::Metadata;
use super::bytes::{Class, identifier_len};
use crate::{Attribute, Child, Context, Location, Resource, Type};

/// How IR is printed.
#[derive(Clone, Debug, Default)]
pub struct PrintFlags {
    /// Print every op in the generic form.
    pub generic: bool,
    /// Print the locations of ops and block arguments.
    pub debug_info: bool,
    /// Print no aliases and no file metadata.
    pub local_scope: bool,
    /// Leave out the data of dense constants that have more elements than this.
    pub elide_elements_over: Option<usize>,
    /// Print dense constants as one hexadecimal string if they have more elements than this,
    /// rather than more than 100.
    pub hex_elements_over: Option<u64>,
    /// Name a value after its location, if that is a name location.
    pub location_names: bool,
}

/// Collects text, and knows how every builtin type, attribute and location is written.
pub struct Printer<'a> {
    cx: &'a Context,
    flags: &'a PrintFlags,
    /// What comes before `text`.
    earlier: Vec<Piece<'a>>,
    text: Vec<u8>,
    holes: Vec<(usize, Hole<'a>)>,
    visits: Vec<Visit>,
    is_visiting: bool,
    cache: Cache,
    /// Only the printer that fills the holes has these.
    names: Option<Box<Names<'a>>>,
    destination: outlet::Destination<'a>,
}

/// A stretch of a file, with the offset of each of its holes.
struct Piece<'a> {
    text: Vec<u8>,
    holes: Vec<(usize, Hole<'a>)>,
    visits: Vec<Visit>,
}

/// Text that is written only at the end.
#[derive(Clone, Copy)]
enum Hole<'a> {
    /// An alias, or the value itself if it turns out to have none.
    Alias(Child),
    /// The number of the distinct attribute with this id.
    Distinct(u64),
    /// The name of a resource.
    Resource(Resource),
    /// Data that is too large to copy.
    Hex(&'a [u8]),
}

impl<'a> Printer<'a> {
    /// A printer with no text yet.
    pub fn new(cx: &'a Context, flags: &'a PrintFlags) -> Self {
        Self {
            cx,
            flags,
            earlier: Vec::new(),
            text: Vec::new(),
            holes: Vec::new(),
            visits: Vec::new(),
            is_visiting: true,
            cache: Cache::default(),
            names: None,
            destination: Default::default(),
        }
    }

    /// The context of what is printed.
    #[inline]
    pub fn context(&self) -> &'a Context {
        self.cx
    }

    /// The flags that the printer was made with.
    #[inline]
    pub fn flags(&self) -> &'a PrintFlags {
        self.flags
    }

    /// Adds all that `other` has printed, without copying it.
    pub(crate) fn append(&mut self, mut other: Printer<'a>) {
        self.seal();
        other.seal();
        let first = self.earlier.len();
        self.earlier.append(&mut other.earlier);
        self.deliver(first);
    }

    /// Takes out what was printed, in memory of just its size, and keeps its own for more.
    pub(crate) fn take_snug(&mut self) -> Self {
        let (text, holes, visits) = (self.text.clone(), self.holes.clone(), self.visits.clone());
        self.text.clear();
        self.holes.clear();
        self.visits.clear();
        self.cache.clear();
        Self {
            earlier: mem::take(&mut self.earlier),
            text,
            holes,
            visits,
            ..Self::new(self.cx, self.flags)
        }
    }

    /// Prints text as it is.
    #[inline]
    pub fn text(&mut self, text: &str) {
        self.bytes(text.as_bytes());
    }

    /// Prints bytes as they are.
    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.text.extend_from_slice(bytes);
    }

    /// Prints one byte as it is.
    #[inline]
    pub fn byte(&mut self, byte: u8) {
        self.text.push(byte);
    }

    /// Prints whatever `write` appends to a buffer, such as an affine map or a float.
    #[inline]
    pub fn write_with<R>(&mut self, write: impl FnOnce(&mut Vec<u8>) -> R) -> R {
        write(&mut self.text)
    }

    /// Prints an integer in decimal.
    #[inline]
    pub fn number(&mut self, number: impl itoa::Integer) {
        self.short_text(itoa::Buffer::new().format(number).as_bytes());
    }

    /// Prints the first `len` bytes of `window`. Copying a fixed number takes no call.
    #[inline(always)]
    pub(crate) fn start_of<const N: usize>(&mut self, window: &[u8; N], len: usize) {
        let end = self.text.len() + len;
        self.text.extend_from_slice(window);
        self.text.truncate(end);
    }

    /// Like [`bytes`](Self::bytes), but quicker for a few of them, where `memcpy` is not worth a call.
    #[inline(always)]
    pub(crate) fn short_text(&mut self, bytes: &[u8]) {
        match *bytes {
            [a] => self.text.push(a),
            [a, b] => self.text.extend_from_slice(&[a, b]),
            [a, b, c] => self.text.extend_from_slice(&[a, b, c]),
            _ => self.bytes(bytes),
        }
    }

    /// Prints a string literal, with its quotes and escapes.
    pub fn string(&mut self, mut bytes: &[u8]) {
        self.byte(b'"');
        loop {
            let (plain, rest) = bytes.split_at(Class::PLAIN.span(bytes));
            self.bytes(plain);
            let Some((&byte, rest)) = rest.split_first() else { break };
            self.byte(b'\\');
            match byte {
                b'\\' => self.byte(byte),
                _ => self.bytes(&elements::hex_digits(byte)),
            }
            bytes = rest;
        }
        self.byte(b'"');
    }

    /// Prints a name, in quotes unless it is an identifier.
    pub fn name(&mut self, name: &[u8]) {
        if !name.is_empty() && identifier_len(name) == name.len() {
            self.bytes(name);
        } else {
            self.string(name);
        }
    }

    /// Prints `@name`.
    pub fn symbol_name(&mut self, name: &[u8]) {
        self.byte(b'@');
        self.name(name);
    }

    /// Prints each item, with commas between.
    #[inline]
    pub fn list<T>(
        &mut self,
        items: impl IntoIterator<Item = T>,
        mut print: impl FnMut(&mut Self, T),
    ) {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.text(", ");
            }
            print(self, item);
        }
    }

    /// Sets whether printing something also visits it.
    ///
    /// Only what is visited gets an alias, and aliases are numbered in the order of the visits.
    #[inline]
    pub(crate) fn set_visiting(&mut self, is_visiting: bool) {
        self.is_visiting = is_visiting;
    }

    /// Visits a type without printing it.
    #[inline]
    pub(crate) fn visit_type(&mut self, ty: Type) {
        if Key::of_type(ty).is_some_and(|key| self.cache.get(key).is_none()) {
            self.visit(Child::Type(ty), false);
        }
    }

    /// Visits an attribute without printing it.
    #[inline]
    pub(crate) fn visit_attr(&mut self, attr: Attribute) {
        let key = Key::of_attr(attr, attribute::Typed::Always);
        if key.is_some_and(|key| self.cache.get(key).is_none()) {
            self.visit(Child::Attr(attr), false);
        }
    }

    /// Visits a location without printing it. The alias of one that is always `deferrable` is
    /// defined at the end of the file.
    #[inline]
    pub(crate) fn visit_location(&mut self, location: Location, deferrable: bool) {
        self.visit(Child::Location(location), deferrable);
    }

    #[inline]
    fn visit(&mut self, value: Child, deferrable: bool) {
        if !self.flags.local_scope && self.names.is_none() {
            self.visits.push(Visit { value, deferrable });
        }
    }

    /// Prints a value that the context holds: as a copy of its last text, or else with `print`.
    #[inline]
    fn uniqued(&mut self, key: Key, value: Child, print: impl FnOnce(&mut Self) + Send) {
        if let Some(range) = self.cache.get(key) {
            return self.text.extend_from_within(range);
        }
        let (start, holes) = (self.text.len(), self.holes.len());
        self.as_one_visit(|p| crate::stack::ensure(|| print(p)));
        if self.holes.len() == holes {
            self.cache.insert(key, start..self.text.len());
        } else if self.is_visiting {
            self.visit(value, false);
        }
    }

    /// Runs `print` without visits, as the visit of a whole covers its parts.
    #[inline]
    fn as_one_visit(&mut self, print: impl FnOnce(&mut Self)) {
        let was_visiting = mem::replace(&mut self.is_visiting, false);
        print(self);
        self.is_visiting = was_visiting;
    }

    /// Prints the alias of `value`, or leaves a hole for it. Returns false if it has none.
    #[inline]
    fn alias(&mut self, value: Child) -> bool {
        if self.flags.local_scope {
            return false;
        }
        match &self.names {
            Some(names) => {
                names.aliases.get(value).map(|name| name.write(&mut self.text)).is_some()
            }
            None => {
                self.holes.push((self.text.len(), Hole::Alias(value)));
                true
            }
        }
    }

    /// Prints a distinct number or a resource's name if they are known, or else leaves a hole.
    fn late(&mut self, hole: Hole<'a>) {
        match (hole, &mut self.names) {
            (Hole::Distinct(id), Some(names)) => {
                let number = names.distinct_number(id);
                self.number(number);
            }
            (Hole::Resource(resource), Some(names)) => {
                let number = names.resource_number(self.cx, resource);
                let name = names.resources[number].1.clone();
                self.name(&name);
            }
            _ => self.holes.push((self.text.len(), hole)),
        }
    }

    fn names(&self) -> &Names<'a> {
        self.names.as_ref().expect("this printer fills holes")
    }

    fn names_mut(&mut self) -> &mut Names<'a> {
        self.names.as_mut().expect("this printer fills holes")
    }

    /// Ends the piece at hand.
    fn seal(&mut self) {
        if !(self.text.is_empty() && self.holes.is_empty() && self.visits.is_empty()) {
            self.cache.clear();
            self.earlier.push(Piece {
                text: mem::take(&mut self.text),
                holes: mem::take(&mut self.holes),
                visits: mem::take(&mut self.visits),
            });
        }
    }
}

fn display(cx: &Context, value: Child) -> impl fmt::Display {
    fmt::from_fn(move |f| {
        f.pad(&String::from_utf8_lossy(&Fragments::new(cx, &Metadata::default()).text(value)))
    })
}

impl Type {
    /// The type as text, without aliases.
    pub fn display(self, cx: &Context) -> impl fmt::Display {
        display(cx, Child::Type(self))
    }
}

impl Attribute {
    /// The attribute as text, without aliases.
    pub fn display(self, cx: &Context) -> impl fmt::Display {
        display(cx, Child::Attr(self))
    }
}

impl Location {
    /// The location as text, `loc(...)`, without aliases.
    pub fn display(self, cx: &Context) -> impl fmt::Display {
        display(cx, Child::Location(self))
    }
}
