//! Numbers things in the order they are met.

use std::hash::{BuildHasher, Hash, Hasher};
use std::ops::Deref;

use hashbrown::{DefaultHashBuilder, HashTable};

/// A list without repeats.
pub struct Table<T> {
    items: Vec<T>,
    numbers: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: HashTable::new(), hasher: DefaultHashBuilder::default() }
    }
}

impl<T: Hash + Eq> Table<T> {
    /// The position of `item`, which is added if it is new.
    #[inline(always)]
    #[expect(clippy::manual_hash_one)]
    pub fn number(&mut self, item: T) -> usize {
        // Unlike `hash_one`, this is inlined, and then knows what kind of item it has.
        let mut hasher = self.hasher.build_hasher();
        item.hash(&mut hasher);
        let hash = hasher.finish();
        match self.numbers.find(hash, |&number| self.items[number as usize] == item) {
            Some(&number) => number as usize,
            None => self.add(hash, item),
        }
    }

    #[inline(never)]
    fn add(&mut self, hash: u64, item: T) -> usize {
        let Self { items, numbers, hasher } = self;
        items.push(item);
        numbers.insert_unique(hash, items.len() as u32 - 1, |&number| {
            hasher.hash_one(&items[number as usize])
        });
        items.len() - 1
    }

    pub fn into_vec(self) -> Vec<T> {
        self.items
    }
}

impl<T> Deref for Table<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.items
    }
}
