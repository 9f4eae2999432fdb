//! Gives each distinct value one dense number, from any number of threads.

use std::hash::{BuildHasher, Hash};
use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Mutex, OnceLock, PoisonError};

use hashbrown::{DefaultHashBuilder, HashTable};

const SHARDS: usize = 32;
const RECENT: usize = 4096;
/// How many numbers a thread takes at once. Taking them one by one, and storing values side by
/// side, would have threads pass the same cache lines back and forth.
const BATCH: usize = 32;
const LANES: usize = 16;

/// Numbers stay below this, which leaves the top bit of an id for values encoded in place.
const CAPACITY: usize = (1 << 31) - 1;

/// An append-only set. Reading a value by its number takes no lock.
pub(crate) struct Uniquer<T> {
    batches: boxcar::Vec<Box<[OnceLock<T>; BATCH]>>,
    /// The numbers that are left of each thread's batch.
    lanes: Box<[Padded<Range<usize>>; LANES]>,
    /// The slot last seen again for each hash bucket. Threads that keep asking for the same few values
    /// only read here, so they never contend for a shard.
    recent: Box<[AtomicU64; RECENT]>,
    shards: Box<[Padded<HashTable<Slot>>; SHARDS]>,
    hasher: DefaultHashBuilder,
}

/// A lock in a cache line of its own.
#[derive(Default)]
#[repr(align(64))]
struct Padded<T>(Mutex<T>);

impl<T> Padded<T> {
    fn lock(&self) -> impl std::ops::DerefMut<Target = T> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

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
            batches: boxcar::Vec::new(),
            lanes: Box::default(),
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
        let value = self.batches.get(index / BATCH).and_then(|batch| batch[index % BATCH].get());
        value.expect("this type, attribute or location is from another context")
    }

    /// The numbers that are taken.
    pub(crate) fn indices(&self) -> impl Iterator<Item = u32> {
        let slots = self.batches.iter().flat_map(|(at, batch)| (at * BATCH..).zip(batch.iter()));
        slots.filter(|(_, slot)| slot.get().is_some()).map(|(index, _)| index as u32)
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

        let mut table = self.shards[(full_hash >> 48) as usize % SHARDS].lock();
        if let Some(slot) = table.find(widen(hash), is_key) {
            recent.store(slot.pack(), Ordering::Release);
            return slot.index;
        }
        let index = self.push(store(key));
        table.insert_unique(widen(hash), Slot { hash, index }, |slot| widen(slot.hash));
        index
    }

    fn push(&self, value: T) -> u32 {
        let lane = rayon::current_thread_index().map_or(0, |thread| thread + 1);
        let mut numbers = self.lanes[lane % LANES].lock();
        if numbers.start == numbers.end {
            let start = self.batches.push(Box::new([const { OnceLock::new() }; BATCH])) * BATCH;
            assert!(
                start + BATCH < CAPACITY,
                "a context holds at most {CAPACITY} values of one kind"
            );
            *numbers = start..start + BATCH;
        }
        let index = numbers.next().expect("the batch is not used up");
        _ = self.batches[index / BATCH][index % BATCH].set(value);
        index as u32
    }
}
