//! Where a piece of IR came from.

use hashbrown::HashSet;

use crate::{Attribute, Child, Context, Position};

/// Where an op or a block argument came from. Equal locations have equal bits.
///
/// A plain place in a file, which nearly every parsed op has, is held in the value itself. Other
/// kinds are uniqued in the [`Context`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Location {
    file: Option<Attribute>,
    /// Without a file: zero if unknown, else one more than the uniqued location's number.
    line: u32,
    column: u32,
}

const _: () = assert!(size_of::<Location>() == 12 && align_of::<Location>() == 4);

/// What a [`Location`] says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LocationKind<'a> {
    /// `unknown`
    Unknown,
    /// `"a.c":3:5`
    File {
        /// A string.
        file: Attribute,
        /// The line, from 1.
        line: u32,
        /// The column, from 1.
        column: u32,
    },
    /// `"a.c":3:5 to 4:1`. A range that ends where it starts becomes a [`File`](Self::File).
    Range {
        /// A string.
        file: Attribute,
        /// The first line and column.
        start: (u32, u32),
        /// The last line and column.
        end: (u32, u32),
    },
    /// `"x"("a.c":3:5)`
    Name {
        /// A string.
        name: Attribute,
        /// What is named, which may be unknown.
        child: Location,
    },
    /// `callsite("f" at "g")`
    CallSite {
        /// The place inside the called function.
        callee: Location,
        /// The place of the call.
        caller: Location,
    },
    /// `fused<"cse">["a", "b"]`. Making one drops unknown and repeated members and opens members
    /// that are fused with the same metadata.
    Fused {
        /// Why the locations were fused.
        metadata: Option<Attribute>,
        /// The members.
        locations: &'a [Location],
    },
}

pub(crate) struct StoredLocation {
    parts: Parts,
    /// The first file place inside. Members can be shared, so a search could take exponential time.
    place: Location,
}

enum Parts {
    Fixed(LocationKind<'static>),
    Fused(Option<Attribute>, Box<[Location]>),
}

impl StoredLocation {
    fn new(cx: &Context, kind: LocationKind<'_>) -> Self {
        use LocationKind::*;
        let first_place = |members: &[Location]| {
            let mut places = members.iter().map(|member| member.place(cx));
            places.find(|place| !place.is_unknown()).unwrap_or_default()
        };
        let (parts, place) = match kind {
            Unknown | File { .. } => unreachable!("held in place"),
            Range { file, start, end } => {
                (Parts::Fixed(Range { file, start, end }), Location::file(file, start.0, start.1))
            }
            Name { name, child } => (Parts::Fixed(Name { name, child }), child.place(cx)),
            CallSite { callee, caller } => {
                (Parts::Fixed(CallSite { callee, caller }), first_place(&[callee, caller]))
            }
            Fused { metadata, locations } => {
                (Parts::Fused(metadata, locations.into()), first_place(locations))
            }
        };
        Self { parts, place }
    }

    fn kind(&self) -> LocationKind<'_> {
        match self.parts {
            Parts::Fixed(kind) => kind,
            Parts::Fused(metadata, ref locations) => LocationKind::Fused { metadata, locations },
        }
    }
}

impl Location {
    /// Nowhere in particular.
    pub const UNKNOWN: Self = Self { file: None, line: 0, column: 0 };

    /// A place in the file whose name is the string `file`.
    #[inline]
    pub const fn file(file: Attribute, line: u32, column: u32) -> Self {
        Self { file: Some(file), line, column }
    }

    /// Whether this is [`UNKNOWN`](Self::UNKNOWN).
    #[inline]
    pub fn is_unknown(self) -> bool {
        self == Self::UNKNOWN
    }

    /// What this location says.
    #[inline]
    pub fn kind(self, cx: &Context) -> LocationKind<'_> {
        match self.file {
            Some(file) => LocationKind::File { file, line: self.line, column: self.column },
            None => self.stored(cx).map_or(LocationKind::Unknown, StoredLocation::kind),
        }
    }

    /// The first place in a file that this location mentions; a callee comes before its caller.
    pub fn position(self, cx: &Context) -> Option<Position> {
        let Self { file, line, column } = self.place(cx);
        let file = String::from_utf8_lossy(file?.as_bytes(cx)?).into_owned();
        Some(Position { file, line, column })
    }

    /// Visits what this location directly holds.
    pub fn for_each_child(self, cx: &Context, mut visit: impl FnMut(Child)) {
        match self.kind(cx) {
            LocationKind::Unknown => {}
            LocationKind::File { file, .. } | LocationKind::Range { file, .. } => {
                visit(Child::Attr(file));
            }
            LocationKind::Name { name, child } => {
                visit(Child::Attr(name));
                visit(Child::Location(child));
            }
            LocationKind::CallSite { callee, caller } => {
                visit(Child::Location(callee));
                visit(Child::Location(caller));
            }
            LocationKind::Fused { metadata, locations } => {
                locations.iter().for_each(|&member| visit(Child::Location(member)));
                metadata.map(Child::Attr).into_iter().for_each(visit);
            }
        }
    }

    /// A dense number for side tables, if the location is held by the context.
    #[inline]
    pub(crate) fn uniqued_index(self) -> Option<usize> {
        self.line.checked_sub(1).filter(|_| self.file.is_none()).map(|index| index as usize)
    }

    /// A hash that is one higher for the same column of the next line.
    #[inline]
    pub(crate) fn line_hash(self) -> u32 {
        const SCRAMBLE: u32 = 0x9E37_79B1;
        let file = self.file.and_then(Attribute::uniqued_index).unwrap_or(0) as u32;
        let rest =
            (file.wrapping_mul(SCRAMBLE) ^ self.column).wrapping_mul(SCRAMBLE) ^ self.line >> 8;
        (rest.wrapping_mul(SCRAMBLE) >> 4).wrapping_add(self.line)
    }

    fn stored(self, cx: &Context) -> Option<&StoredLocation> {
        Some(cx.0.locations.get(self.uniqued_index()?))
    }

    fn place(self, cx: &Context) -> Self {
        self.stored(cx).map_or(self, |stored| stored.place)
    }
}

impl Context {
    /// The location that says `kind`, in its simplest form.
    pub fn location(&self, kind: LocationKind<'_>) -> Location {
        match kind {
            LocationKind::Unknown => Location::UNKNOWN,
            LocationKind::File { file, line, column } => Location::file(file, line, column),
            LocationKind::Range { file, start, end } if start == end => {
                Location::file(file, start.0, start.1)
            }
            LocationKind::Fused { metadata, locations } => self.fuse(metadata, locations),
            _ => self.unique_location(kind),
        }
    }

    fn fuse(&self, metadata: Option<Attribute>, given: &[Location]) -> Location {
        // Most fusions have two members, for which a set costs more than it saves.
        const SHORT: usize = 16;
        let mut members = smallvec::SmallVec::<[Location; 4]>::new();
        let mut later_members = HashSet::new();
        for location in given {
            let opened = match location.kind(self) {
                LocationKind::Fused { metadata: inner, locations } if inner == metadata => {
                    locations
                }
                LocationKind::Unknown => &[],
                _ => std::slice::from_ref(location),
            };
            for &member in opened {
                if !members[..members.len().min(SHORT)].contains(&member)
                    && (members.len() < SHORT || later_members.insert(member))
                {
                    members.push(member);
                }
            }
        }
        let locations = match (&members[..], metadata) {
            ([], None) => return Location::UNKNOWN,
            (&[only], None) => return only,
            ([], Some(_)) => &[Location::UNKNOWN],
            (members, _) => members,
        };
        self.unique_location(LocationKind::Fused { metadata, locations })
    }

    fn unique_location(&self, kind: LocationKind<'_>) -> Location {
        let locations = &self.0.locations;
        let index = locations.intern(
            locations.hash(&kind),
            kind,
            |stored, kind| stored.kind() == *kind,
            |kind| StoredLocation::new(self, kind),
        );
        Location { file: None, line: index + 1, column: 0 }
    }
}
