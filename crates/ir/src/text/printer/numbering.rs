//! A number for each type, attribute and location that a file mentions.

use hashbrown::HashMap;

use crate::text::scoped_names::ScopedNames;
use crate::{Child, Location};

/// A file with locations has one for nearly every op, and meets them in about the order in which
/// they were made. So the tables are laid out in that order, and stay in the cache.
pub(super) struct Numbering {
    /// By the position in the context, for types, attributes and locations. Zero is no number.
    uniqued: [Vec<u32>; 3],
    /// The positions that are worth a table, given how much is printed.
    reach: usize,
    places: ScopedNames<(Location, u32)>,
    others: HashMap<Child, u32>,
}

enum Home {
    Uniqued(usize, usize),
    Place(Location, u32),
    Other,
}

impl Numbering {
    pub fn new(visits: usize) -> Self {
        Self {
            uniqued: Default::default(),
            reach: visits * 64,
            places: ScopedNames::default(),
            others: HashMap::new(),
        }
    }

    #[inline]
    fn home(&self, value: Child) -> Home {
        let (table, index) = match value {
            Child::Type(ty) => (0, ty.uniqued_index()),
            Child::Attr(attr) => (1, attr.uniqued_index()),
            Child::Location(location) => match location.uniqued_index() {
                None => return Home::Place(location, location.line_hash()),
                index => (2, index),
            },
        };
        index
            .filter(|&index| index < self.reach)
            .map_or(Home::Other, |index| Home::Uniqued(table, index))
    }

    #[inline]
    pub fn get(&self, value: Child) -> Option<u32> {
        match self.home(value) {
            Home::Uniqued(table, index) => self.uniqued[table].get(index)?.checked_sub(1),
            Home::Place(place, hash) => {
                Some(self.places[self.places.find(0, hash, |&(known, _)| known == place)?].1)
            }
            Home::Other => self.others.get(&value).copied(),
        }
    }

    /// Gives `number` to a value that has none.
    #[inline]
    pub fn insert(&mut self, value: Child, number: u32) {
        match self.home(value) {
            Home::Uniqued(table, index) => {
                let table = &mut self.uniqued[table];
                table.resize(table.len().max(index + 1), 0);
                table[index] = number + 1;
            }
            Home::Place(place, hash) => self.places.push(hash, (place, number)),
            Home::Other => _ = self.others.insert(value, number),
        }
    }
}
