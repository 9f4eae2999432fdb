//! Gives each distinct value one dense number, from any number of threads.

use std::hash::{BuildHasher, Hash};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, PoisonError};

use hashbrown::{DefaultHashBuilder, HashTable};

const SHARDS: usize = 32;
const RECENT: usize = 1024;

/// Numbers stay below this, which leaves the top bit of an id for values encoded in place.
const CAPACITY: usize = (1 << 31) - 1;

/// An append-only set. Reading a value by its number takes no lock.
pub(crate) struct Uniquer<T> {
    values: boxcar::Vec<T>,
    /// The slot last seen for each hash bucket. Threads that keep asking for the same few values
    /// only read here, so they never contend for a shard.
    recent: Box<[AtomicU64; RECENT]>,
    shards: Box<[Shard; SHARDS]>,
    hasher: DefaultHashBuilder,
}

#[derive(Default)]
#[repr(align(64))]
struct Shard(Mutex<HashTable<Slot>>);

/// A value's number beside its hash, so that neither a growing table nor a miss reads the value.
#[derive(Clone, Copy)]
struct Slot {
    hash: u32,
    index: u32,
}

impl Slot {
    /// Never zero, which marks an empty bucket.
    fn pack(self) -> u64 {
        u64::from(self.hash) << 32 | u64::from(self.index + 1)
    }

    fn unpack(word: u64) -> Option<Self> {
        Some(Self { hash: (word >> 32) as u32, index: (word as u32).checked_sub(1)? })
    }
}

/// The table reads both ends of a 64-bit hash.
fn widen(hash: u32) -> u64 {
    u64::from(hash) << 32 | u64::from(hash)
}

impl<T> Default for Uniquer<T> {
    fn default() -> Self {
        Self {
            values: boxcar::Vec::new(),
            recent: Box::new([const { AtomicU64::new(0) }; RECENT]),
            shards: Box::default(),
            hasher: DefaultHashBuilder::default(),
        }
    }
}

impl<T> Uniquer<T> {
    #[inline]
    #[track_caller]
    pub(crate) fn get(&self, index: usize) -> &T {
        self.values.get(index).expect("this type, attribute or location is from another context")
    }

    #[inline]
    pub(crate) fn hash(&self, key: &impl Hash) -> u64 {
        self.hasher.hash_one(key)
    }

    /// The number of the value that `matches` the key. Only a new key is turned into a value.
    #[inline]
    pub(crate) fn intern<K>(
        &self,
        full_hash: u64,
        key: K,
        matches: impl Fn(&T, &K) -> bool,
        store: impl FnOnce(K) -> T,
    ) -> u32 {
        let hash = full_hash as u32;
        let is_key =
            |slot: &Slot| slot.hash == hash && matches(self.get(slot.index as usize), &key);

        let recent = &self.recent[(full_hash >> 32) as usize % RECENT];
        if let Some(slot) = Slot::unpack(recent.load(Ordering::Acquire)).filter(is_key) {
            return slot.index;
        }

        let shard = &self.shards[(full_hash >> 48) as usize % SHARDS];
        let mut table = shard.0.lock().unwrap_or_else(PoisonError::into_inner);
        let slot = table.find(widen(hash), is_key).copied().unwrap_or_else(|| {
            let index = self.values.push(store(key));
            assert!(index < CAPACITY, "a context holds at most {CAPACITY} values of one kind");
            let slot = Slot { hash, index: index as u32 };
            table.insert_unique(widen(hash), slot, |slot| widen(slot.hash));
            slot
        });
        recent.store(slot.pack(), Ordering::Release);
        slot.index
    }
}
