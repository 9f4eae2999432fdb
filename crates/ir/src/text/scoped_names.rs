//! A table of names whose newest entries are forgotten together, as when a region ends.

use std::hash::Hasher;

const NONE: u32 = u32::MAX;

/// Hashes a name so that `v41` and `v42` get neighbouring buckets. Names in a file mostly count
/// upwards and are used soon after their definition, so even a huge table stays in the cache.
#[inline(always)]
pub(super) fn hash(name: &[u8]) -> u32 {
    const SCRAMBLE: u64 = 0x9E37_79B9_7F4A_7C15;
    let Some((stem, &[tens, ones])) = name.split_last_chunk() else {
        return name.first().copied().map_or(0, u32::from);
    };
    let word = match *stem {
        [] => 0,
        [a] => u64::from(a),
        [a, b] | [a, b, _] => u64::from(u32::from_le_bytes([a, b, stem[stem.len() - 1], 0])),
        [a, b, c, d, ..] if let Some(&end) = stem.last_chunk().filter(|_| stem.len() <= 8) => {
            u64::from(u32::from_le_bytes([a, b, c, d])) << 32 | u64::from(u32::from_le_bytes(end))
        }
        _ => hash_long(stem),
    };
    let start =
        ((word ^ word >> 29).wrapping_add(stem.len() as u64).wrapping_mul(SCRAMBLE) >> 32) as u32;
    start.wrapping_add(10 * u32::from(tens) + u32::from(ones))
}

fn hash_long(stem: &[u8]) -> u64 {
    let mut mixer = crate::mixer::Mixer::default();
    let (words, rest) = stem.as_chunks();
    words.iter().for_each(|&word| mixer.write_u64(u64::from_le_bytes(word)));
    rest.iter().for_each(|&byte| mixer.write_u32(byte.into()));
    mixer.finish()
}

/// Entries are in the order of insertion, and each bucket is a chain from newest to oldest.
#[derive(Clone)]
pub(super) struct ScopedNames<T> {
    buckets: Vec<u32>,
    entries: Vec<Entry<T>>,
}

#[derive(Clone)]
struct Entry<T> {
    hash: u32,
    older: u32,
    value: T,
}

impl<T> Default for ScopedNames<T> {
    fn default() -> Self {
        Self { buckets: Vec::new(), entries: Vec::new() }
    }
}

impl<T> ScopedNames<T> {
    /// The number of entries, which also marks the start of a scope.
    #[inline]
    pub fn len(&self) -> usize {
        self.entries.len()
    }

    #[inline]
    fn bucket(&self, hash: u32) -> usize {
        hash as usize & self.buckets.len().wrapping_sub(1)
    }

    /// The position of the newest entry from `floor` on that `matches`.
    #[inline(always)]
    pub fn find(&self, floor: usize, hash: u32, matches: impl Fn(&T) -> bool) -> Option<usize> {
        let mut at = *self.buckets.get(self.bucket(hash))? as usize;
        while let Some(entry) = self.entries.get(at).filter(|_| at >= floor) {
            if entry.hash == hash && matches(&entry.value) {
                return Some(at);
            }
            at = entry.older as usize;
        }
        None
    }

    #[inline]
    pub fn push(&mut self, hash: u32, value: T) {
        if self.entries.len() >= self.buckets.len() {
            self.reserve(self.entries.len().max(32));
        }
        let bucket = self.bucket(hash);
        let older = std::mem::replace(&mut self.buckets[bucket], self.entries.len() as u32);
        self.entries.push(Entry { hash, older, value });
    }

    /// Makes room for `more` entries.
    #[cold]
    pub fn reserve(&mut self, more: usize) {
        self.entries.reserve(more);
        let buckets = (self.entries.len() + more + 1).next_power_of_two();
        if buckets <= self.buckets.len() {
            return;
        }
        self.buckets = vec![NONE; buckets];
        for at in 0..self.entries.len() {
            let bucket = self.bucket(self.entries[at].hash);
            self.entries[at].older = std::mem::replace(&mut self.buckets[bucket], at as u32);
        }
    }

    /// Forgets the entries from `floor` on.
    pub fn truncate(&mut self, floor: usize) {
        let mask = self.buckets.len().wrapping_sub(1);
        for entry in self.entries.drain(floor..).rev() {
            self.buckets[entry.hash as usize & mask] = entry.older;
        }
    }

    /// Forgets all entries, and returns them with their hashes.
    pub fn take_all(&mut self) -> Vec<(u32, T)> {
        self.buckets.fill(NONE);
        self.entries.drain(..).map(|entry| (entry.hash, entry.value)).collect()
    }

    pub fn since(&self, floor: usize) -> impl Iterator<Item = &T> {
        self.entries[floor..].iter().map(|entry| &entry.value)
    }
}

impl<T> std::ops::Index<usize> for ScopedNames<T> {
    type Output = T;

    #[inline]
    fn index(&self, at: usize) -> &T {
        &self.entries[at].value
    }
}

impl<T> std::ops::IndexMut<usize> for ScopedNames<T> {
    #[inline]
    fn index_mut(&mut self, at: usize) -> &mut T {
        &mut self.entries[at].value
    }
}
