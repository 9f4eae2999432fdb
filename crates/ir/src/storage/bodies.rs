//! The table from a body's id to the body. Every use of a handle goes through it.

use hashbrown::HashMap;

use super::{Body, BodyId};

/// Ids are handed out in sequence, so their low bits nearly always pick a free slot. A lookup is
/// then a mask and one comparison, and that comparison is also what catches a foreign handle.
#[derive(Default)]
pub(crate) struct Bodies {
    slots: Vec<Option<Box<Body>>>,
    collided: HashMap<BodyId, Box<Body>>,
    len: usize,
}

impl Bodies {
    #[inline]
    fn slot_of(&self, id: BodyId) -> usize {
        id.number() & self.slots.len().wrapping_sub(1)
    }

    /// The body, unless it is missing or lost its slot to another.
    #[inline]
    pub fn get_direct(&self, id: BodyId) -> Option<&Body> {
        self.slots.get(self.slot_of(id))?.as_deref().filter(|body| body.id == id)
    }

    pub fn get(&self, id: BodyId) -> Option<&Body> {
        self.get_direct(id).or_else(|| self.collided.get(&id).map(Box::as_ref))
    }

    #[inline]
    pub fn get_mut(&mut self, id: BodyId) -> Option<&mut Body> {
        let slot = self.slot_of(id);
        match self.slots.get_mut(slot) {
            Some(Some(body)) if body.id == id => Some(body),
            _ => Self::collided_mut(&mut self.collided, id),
        }
    }

    #[cold]
    fn collided_mut(collided: &mut HashMap<BodyId, Box<Body>>, id: BodyId) -> Option<&mut Body> {
        collided.get_mut(&id).map(Box::as_mut)
    }

    pub fn insert(&mut self, body: Box<Body>) -> BodyId {
        if self.len * 2 >= self.slots.len() {
            let slots = (0..(self.slots.len() * 2).max(2)).map(|_| None).collect();
            let old = std::mem::replace(self, Self { slots, ..Self::default() });
            self.extend(old.into_bodies());
        }
        self.len += 1;
        let (id, slot) = (body.id, self.slot_of(body.id));
        match &mut self.slots[slot] {
            vacant @ None => *vacant = Some(body),
            Some(_) => drop(self.collided.insert(id, body)),
        }
        id
    }

    pub fn extend(&mut self, bodies: impl IntoIterator<Item = Box<Body>>) {
        for body in bodies {
            self.insert(body);
        }
    }

    /// Takes out a body with all the bodies nested in it.
    pub fn remove_tree(&mut self, root: BodyId, mut each: impl FnMut(Box<Body>)) {
        let mut pending = Vec::new();
        let mut next = Some(root);
        while let Some(id) = next {
            let slot = self.slot_of(id);
            let direct =
                self.slots.get_mut(slot).and_then(|slot| slot.take_if(|body| body.id == id));
            let body = direct.or_else(|| self.collided.remove(&id));
            let body =
                body.expect("the body is missing: the op is listed twice, or a worker has it");
            self.len -= 1;
            pending.extend(body.inner_bodies());
            each(body);
            next = pending.pop();
        }
    }

    pub fn into_bodies(self) -> impl Iterator<Item = Box<Body>> {
        self.slots.into_iter().flatten().chain(self.collided.into_values())
    }
}
