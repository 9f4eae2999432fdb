//! Data of one's own for each op, block, region or value.

use hashbrown::HashMap;

use super::{BodyId, Handle};

/// How many entries are added at once.
const GROWTH: usize = 16;

/// A map from handles that is an array lookup for the first body that it meets.
///
/// It takes room for every slot of that body up to the highest one used, so it suits work that
/// covers much of a function. For a few handles, a [`sparse`](Self::sparse) one is cheaper.
#[derive(Clone, Debug)]
pub struct SideTable<H, T> {
    body: Option<BodyId>,
    /// Each entry has the occupant of the slot that it is about, so a reused slot starts empty.
    dense: Vec<Option<(std::num::NonZeroU32, T)>>,
    other_bodies: HashMap<H, T>,
    is_sparse: bool,
}

impl<H, T> Default for SideTable<H, T> {
    fn default() -> Self {
        Self { body: None, dense: Vec::new(), other_bodies: HashMap::new(), is_sparse: false }
    }
}

impl<H: Handle, T> SideTable<H, T> {
    /// A table that is a hash map for every body, and so takes room only for its entries.
    pub fn sparse() -> Self {
        Self { is_sparse: true, ..Self::default() }
    }

    /// A table with room for about this many handles of one body.
    pub fn with_capacity(capacity: usize) -> Self {
        Self { dense: Vec::with_capacity(capacity + GROWTH), ..Self::default() }
    }

    /// The entry for `handle`.
    #[inline]
    pub fn get(&self, handle: H) -> Option<&T> {
        if self.body != Some(handle.body()) {
            return self.other_bodies.get(&handle);
        }
        let (slot, occupant) = handle.slot();
        let (owner, value) = self.dense.get(slot)?.as_ref()?;
        (owner.get() == occupant).then_some(value)
    }

    /// The entry for `handle`, to change.
    #[inline]
    pub fn get_mut(&mut self, handle: H) -> Option<&mut T> {
        if self.body != Some(handle.body()) {
            return self.other_bodies.get_mut(&handle);
        }
        let (slot, occupant) = handle.slot();
        let (owner, value) = self.dense.get_mut(slot)?.as_mut()?;
        (owner.get() == occupant).then_some(value)
    }

    /// Whether `handle` has an entry.
    #[inline]
    pub fn contains(&self, handle: H) -> bool {
        self.get(handle).is_some()
    }

    /// Sets the entry for `handle`, and returns the one that it had.
    #[inline]
    pub fn insert(&mut self, handle: H, value: T) -> Option<T> {
        if self.is_sparse || *self.body.get_or_insert(handle.body()) != handle.body() {
            return self.other_bodies.insert(handle, value);
        }
        let (slot, occupant) = handle.slot();
        if self.dense.len() <= slot {
            self.dense.resize_with(slot + GROWTH, || None);
        }
        let occupant = std::num::NonZeroU32::new(occupant).expect("occupants are odd");
        let (owner, old) = self.dense[slot].replace((occupant, value))?;
        (owner == occupant).then_some(old)
    }

    /// Removes the entry for `handle`, and returns it.
    #[inline]
    pub fn remove(&mut self, handle: H) -> Option<T> {
        if self.body != Some(handle.body()) {
            return self.other_bodies.remove(&handle);
        }
        let (slot, occupant) = handle.slot();
        Some(self.dense.get_mut(slot)?.take_if(|(owner, _)| owner.get() == occupant)?.1)
    }

    /// Removes every entry but keeps the memory, ready for another body.
    pub fn clear(&mut self) {
        self.body = None;
        self.dense.clear();
        self.other_bodies.clear();
    }
}
