//! Short lists packed into one vector, so that an op needs no allocation of its own.

use std::ops::{Index, IndexMut, Range};

/// A list in a [`Pool`].
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Span {
    pub start: u32,
    pub len: u32,
}

impl Span {
    #[inline]
    pub fn range(self) -> Range<u32> {
        self.start..self.start + self.len
    }

    /// The pool position of the list's item `index`.
    #[inline]
    pub fn get(self, index: usize) -> Option<u32> {
        (index < self.len as usize).then(|| self.start + index as u32)
    }

    /// Whether the room reserved for this list is also the room for one of `len` items.
    pub fn has_room_for(self, len: usize) -> bool {
        size_class(self.len as usize) == size_class(len)
    }
}

/// Lists up to this length fit exactly; longer ones round up, so that growing one is amortized.
const EXACT: usize = 4;

/// Which free list serves `len` items, and how many slots it reserves.
#[inline(always)]
fn size_class(len: usize) -> (usize, usize) {
    if len <= EXACT {
        return (len, len);
    }
    let room = len.next_power_of_two();
    (EXACT + (room / EXACT).ilog2() as usize, room)
}

/// Keys and positions leave their top bit free for a tag.
const MOST_SLOTS: usize = i32::MAX as usize;

/// A capacity of at least `len`. Allocators round sizes up to one of four steps in each doubling, so
/// asking for all of that is free.
#[inline]
fn rounded<T>(len: usize) -> usize {
    let bytes = len * size_of::<T>();
    let step = (bytes.next_power_of_two() / 8).max(16);
    bytes.next_multiple_of(step) / size_of::<T>()
}

/// Makes room for `more` items. A short vector grows slowly, because there is one for each function.
/// A long one doubles, because pages that are never written cost nothing.
#[cold]
pub(super) fn grow<T>(items: &mut Vec<T>, more: usize) {
    const SHORT: usize = 4096;
    let len = items.len();
    assert!(len + more < MOST_SLOTS, "an isolated op is limited to 2^31 ops, values and uses");
    let more = more.max(if len < SHORT { len / 8 + len.min(4) } else { len });
    items.reserve_exact(rounded::<T>(len + more).min(MOST_SLOTS) - len);
}

/// Adds a copy of each of `others`, after `edit`.
#[inline]
pub(super) fn append<T: Clone>(items: &mut Vec<T>, others: &[T], edit: impl Fn(&mut T)) {
    if items.capacity() - items.len() < others.len() {
        grow(items, others.len());
    }
    items.extend(others.iter().cloned().map(|mut item| {
        edit(&mut item);
        item
    }));
}

/// Replaces `items` by a copy of `others`, and takes no more memory than that needs.
#[inline]
pub(super) fn refill<T: Clone>(items: &mut Vec<T>, others: &[T]) {
    items.clear();
    if items.capacity() < others.len() {
        *items = Vec::with_capacity(rounded::<T>(others.len()));
    }
    items.extend_from_slice(others);
}

/// Reads a word from each cache line. The reads do not depend on each other, so they overlap.
#[inline]
pub(super) fn warm<T>(items: &[T], word: impl Fn(&T) -> u32) {
    let step = (64 / size_of::<T>()).max(1);
    std::hint::black_box(items.iter().step_by(step).map(word).fold(0, |all, one| all ^ one));
}

/// What a [`Pool`] holds.
pub(crate) trait Item: Clone + Default {
    /// Threads a released list, of which this is the first item, into the free lists.
    fn set_next_free(&mut self, next: u32);

    fn next_free(&self) -> u32;
}

/// For each size class, where the list that was last released starts.
type FreeLists = [u32; 36];

#[derive(Default)]
pub(crate) struct Pool<T> {
    items: Vec<T>,
    free: Option<Box<FreeLists>>,
}

impl<T: Item> Pool<T> {
    /// Reserves a list. Reused slots keep their last contents.
    #[inline(always)]
    pub fn allocate(&mut self, len: usize) -> Span {
        if len == 0 {
            return Span::default();
        }
        let (class, room) = size_class(len);
        if let Some(free) = &mut self.free
            && let Some(first) = self.items.get(free[class] as usize)
        {
            let start = std::mem::replace(&mut free[class], first.next_free());
            return Span { start, len: len as u32 };
        }
        let start = self.items.len() as u32;
        self.extend(room);
        Span { start, len: len as u32 }
    }

    #[inline(always)]
    fn extend(&mut self, more: usize) {
        if self.items.capacity() - self.items.len() < more {
            grow(&mut self.items, more);
        }
        match more {
            1 => self.items.push(T::default()),
            2 => self.items.extend([T::default(), T::default()]),
            _ => self.items.resize(self.items.len() + more, T::default()),
        }
    }

    #[inline(always)]
    pub fn release(&mut self, span: Span) {
        if span.len == 0 {
            return;
        }
        let (class, _) = size_class(span.len as usize);
        let free = self.free.get_or_insert_with(no_free_lists);
        self.items[span.start as usize]
            .set_next_free(std::mem::replace(&mut free[class], span.start));
    }

    /// Gives a list another length, and moves it if need be. The items that fit are kept.
    pub fn resize(&mut self, span: Span, len: usize) -> Span {
        let (room, needed) = (size_class(span.len as usize).1, size_class(len).1);
        let is_last = span.len > 0 && span.start as usize + room == self.items.len();
        if room == needed || is_last && needed > room {
            self.extend(needed - room);
            return Span { len: len as u32, ..span };
        }
        let moved = self.allocate(len);
        for (from, to) in span.range().zip(moved.range()) {
            self[to] = self[from].clone();
        }
        self.release(span);
        moved
    }

    /// Adds a copy of each slot of `other`, after `edit`. The free ones stay unused.
    #[inline]
    pub fn append(&mut self, other: &Self, edit: impl Fn(&mut T)) {
        append(&mut self.items, &other.items, edit);
    }

    /// Becomes a copy of `other`, in the memory that it has.
    pub fn refill(&mut self, other: &Self) {
        refill(&mut self.items, &other.items);
        self.free.clone_from(&other.free);
    }
}

#[cold]
fn no_free_lists() -> Box<FreeLists> {
    Box::new([u32::MAX; _])
}

impl<T> Pool<T> {
    pub fn reserve(&mut self, more: usize) {
        self.items.reserve_exact(more);
    }

    #[inline]
    pub fn warm(&self, word: impl Fn(&T) -> u32) {
        warm(&self.items, word);
    }

    /// How many slots there are, whether in use or not.
    pub fn end(&self) -> u32 {
        self.items.len() as u32
    }

    /// Every slot, whether in use or not.
    #[inline]
    pub fn slots(&self) -> &[T] {
        &self.items
    }

    #[inline]
    pub fn slots_mut(&mut self) -> &mut [T] {
        &mut self.items
    }
}

impl<T> Index<u32> for Pool<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: u32) -> &T {
        &self.items[index as usize]
    }
}

impl<T> IndexMut<u32> for Pool<T> {
    #[inline]
    fn index_mut(&mut self, index: u32) -> &mut T {
        &mut self.items[index as usize]
    }
}

impl<T> Index<Span> for Pool<T> {
    type Output = [T];

    #[inline]
    fn index(&self, span: Span) -> &[T] {
        &self.items[span.start as usize..][..span.len as usize]
    }
}

impl<T> IndexMut<Span> for Pool<T> {
    #[inline]
    fn index_mut(&mut self, span: Span) -> &mut [T] {
        &mut self.items[span.start as usize..][..span.len as usize]
    }
}
