//! Remembers where types and attributes were last printed, so that their text can be copied.

use std::ops::Range;

use super::attribute::Typed;
use crate::{Attribute, Type};

const SLOTS: usize = 2048;
/// A text shorter than this does not repay the table.
const SHORT_TEXT: usize = 1024;

/// A uniqued value and the way it is printed. It is never zero.
#[derive(Clone, Copy)]
pub(super) struct Key(u64);

impl Key {
    #[inline]
    pub fn of_type(ty: Type) -> Option<Self> {
        Some(Self::new(ty.uniqued_index()?, 1))
    }

    #[inline]
    pub fn of_attr(attr: Attribute, typed: Typed) -> Option<Self> {
        Some(Self::new(attr.uniqued_index()?, 2 + typed as u64))
    }

    fn new(index: usize, form: u64) -> Self {
        Self(form << 32 | index as u64)
    }

    fn slot(self) -> usize {
        (self.0 + (self.0 >> 32) * (SLOTS as u64 / 4)) as usize % SLOTS
    }
}

/// A direct-mapped table of places in a printer's text. It holds only text without holes.
#[derive(Default)]
pub(super) struct Cache {
    slots: Vec<(u64, u32, u32)>,
}

impl Cache {
    #[inline]
    pub fn get(&self, key: Key) -> Option<Range<usize>> {
        let &(held, start, end) = self.slots.get(key.slot())?;
        (held == key.0).then_some(start as usize..end as usize)
    }

    pub fn clear(&mut self) {
        self.slots.clear();
    }

    pub fn insert(&mut self, key: Key, place: Range<usize>) {
        if (SHORT_TEXT..u32::MAX as usize).contains(&place.end) {
            self.slots.resize(SLOTS, (0, 0, 0));
            self.slots[key.slot()] = (key.0, place.start as u32, place.end as u32);
        }
    }
}
