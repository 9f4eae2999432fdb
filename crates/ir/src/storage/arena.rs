//! Slots that are reused, each with a stamp that tells its occupants apart.
//!
//! This is a slot map whose keys leave out the stamp. Links inside a body never dangle, so they
//! take four bytes and need no check; only a public handle carries the stamp.

use std::marker::PhantomData;
use std::num::NonZeroU32;
use std::ops::{Index, IndexMut};

use super::pool::{append, grow, refill, warm};

/// One more than a position in the arena of `T`.
pub(crate) struct Key<T>(NonZeroU32, PhantomData<fn() -> T>);

impl<T> Key<T> {
    #[inline(always)]
    pub fn new(number: u32) -> Option<Self> {
        Some(Self(NonZeroU32::new(number)?, PhantomData))
    }

    #[inline(always)]
    pub fn number(self) -> u32 {
        self.0.get()
    }

    #[inline(always)]
    pub fn plus(self, slots: u32) -> Self {
        Self(self.0.saturating_add(slots), PhantomData)
    }
}

impl<T> Clone for Key<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Key<T> {}

impl<T> PartialEq for Key<T> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<T> Eq for Key<T> {}

impl<T> std::hash::Hash for Key<T> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.0.hash(state);
    }
}

/// What an [`Arena`] holds.
pub(crate) trait Occupant: Sized {
    /// A field that threads the slot into the list of vacant ones, once it is vacant.
    fn next_vacant(&mut self) -> &mut Option<Key<Self>>;
}

#[derive(Clone)]
struct Slot<T> {
    /// Odd while the slot is occupied, and raised whenever that changes.
    stamp: u32,
    data: T,
}

pub(crate) struct Arena<T> {
    slots: Vec<Slot<T>>,
    vacant: Option<Key<T>>,
    len: u32,
}

impl<T> Default for Arena<T> {
    fn default() -> Self {
        Self { slots: Vec::new(), vacant: None, len: 0 }
    }
}

impl<T: Occupant> Arena<T> {
    #[inline(always)]
    pub fn insert(&mut self, data: T) -> Key<T> {
        let Some(key) = self.vacant else { return self.push(data) };
        self.len += 1;
        let slot = &mut self.slots[key.number() as usize - 1];
        self.vacant = *slot.data.next_vacant();
        *slot = Slot { stamp: slot.stamp.wrapping_add(1), data };
        key
    }

    /// Inserts into a new slot, whose stamp is one.
    #[inline(always)]
    pub fn push(&mut self, data: T) -> Key<T> {
        if self.slots.len() == self.slots.capacity() {
            grow(&mut self.slots, 1);
        }
        self.slots.push(Slot { stamp: 1, data });
        self.len += 1;
        Key::new(self.slots.len() as u32).expect("there is a slot")
    }

    #[inline(always)]
    pub fn remove(&mut self, key: Key<T>) {
        let slot = &mut self.slots[key.number() as usize - 1];
        debug_assert!(slot.stamp % 2 == 1, "the slot is vacant already");
        slot.stamp = slot.stamp.wrapping_add(1);
        *slot.data.next_vacant() = self.vacant.replace(key);
        self.len -= 1;
    }
}

impl<T> Arena<T> {
    /// How many slots are occupied.
    #[inline]
    pub fn len(&self) -> usize {
        self.len as usize
    }

    #[inline(always)]
    pub fn stamp(&self, key: Key<T>) -> u32 {
        self.slots[key.number() as usize - 1].stamp
    }

    /// What a handle stands for, unless it is stale.
    #[inline(always)]
    pub fn get(&self, (number, stamp): (usize, u32)) -> Option<&T> {
        let slot = self.slots.get(number.wrapping_sub(1))?;
        (slot.stamp == stamp).then_some(&slot.data)
    }

    pub fn keys(&self) -> impl Iterator<Item = Key<T>> {
        let occupied = (1..).zip(&self.slots).filter(|(_, slot)| slot.stamp % 2 == 1);
        occupied.filter_map(|(number, _)| Key::new(number))
    }

    pub fn values_mut(&mut self) -> impl Iterator<Item = &mut T> {
        self.slots.iter_mut().filter(|slot| slot.stamp % 2 == 1).map(|slot| &mut slot.data)
    }

    pub fn reserve(&mut self, more: usize) {
        self.slots.reserve_exact(more);
    }

    #[inline]
    pub fn warm(&self) {
        warm(&self.slots, |slot| slot.stamp);
    }

    pub fn capacity(&self) -> usize {
        self.slots.capacity()
    }

    /// How many slots there are, occupied or not.
    pub fn end(&self) -> u32 {
        self.slots.len() as u32
    }
}

impl<T: Clone> Arena<T> {
    /// Adds a copy of each slot of `other`, after `edit`. The vacant ones stay unused.
    #[inline]
    pub fn append(&mut self, other: &Self, edit: impl Fn(&mut T)) {
        append(&mut self.slots, &other.slots, |slot| edit(&mut slot.data));
        self.len += other.len;
    }

    /// Becomes a copy of `other`, in the memory that it has.
    pub fn refill(&mut self, other: &Self) {
        refill(&mut self.slots, &other.slots);
        (self.vacant, self.len) = (other.vacant, other.len);
    }
}

impl<T> Index<Key<T>> for Arena<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, key: Key<T>) -> &T {
        &self.slots[key.number() as usize - 1].data
    }
}

impl<T> IndexMut<Key<T>> for Arena<T> {
    #[inline(always)]
    fn index_mut(&mut self, key: Key<T>) -> &mut T {
        &mut self.slots[key.number() as usize - 1].data
    }
}
