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
#[inline]
fn size_class(len: usize) -> (usize, usize) {
    if len <= EXACT {
        return (len, len);
    }
    let room = len.next_power_of_two();
    (EXACT + (room / EXACT).ilog2() as usize, room)
}

#[derive(Clone, Default)]
pub(crate) struct Pool<T> {
    items: Vec<T>,
    free: Vec<Vec<u32>>,
}

impl<T: Clone + Default> Pool<T> {
    /// Reserves a list. Reused slots keep their last contents.
    #[inline(always)]
    pub fn allocate(&mut self, len: usize) -> Span {
        if len == 0 {
            return Span::default();
        }
        let (class, room) = size_class(len);
        let start = self.free.get_mut(class).and_then(Vec::pop).unwrap_or_else(|| {
            let start = self.items.len();
            assert!(start + room < u32::MAX as usize, "a body is limited to 2^32 values and uses");
            match room {
                1 => self.items.push(T::default()),
                2 => self.items.extend([T::default(), T::default()]),
                _ => self.items.resize(start + room, T::default()),
            }
            start as u32
        });
        Span { start, len: len as u32 }
    }

    #[inline]
    pub fn release(&mut self, span: Span) {
        if span.len == 0 {
            return;
        }
        let (class, _) = size_class(span.len as usize);
        if self.free.len() <= class {
            self.free.resize(class + 1, Vec::new());
        }
        self.free[class].push(span.start);
    }

    pub fn reserve(&mut self, more: usize) {
        self.items.reserve_exact(more);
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
