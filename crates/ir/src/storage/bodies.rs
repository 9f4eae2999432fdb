//! The table from a body's id to the body. Every use of a handle goes through it.

use std::mem;

use hashbrown::HashMap;

use super::{Body, BodyId};

#[derive(Default)]
pub(crate) struct Bodies {
    /// The body that was last edited. Work stays in one function for long, so most lookups are one
    /// comparison, and that comparison is also what catches a foreign handle.
    pub(super) focus: Body,
    /// Ids are handed out in sequence, so their low bits nearly always pick a free slot.
    slots: Vec<Option<(BodyId, Box<Body>)>>,
    collided: HashMap<BodyId, Box<Body>>,
    len: usize,
}

impl Bodies {
    #[inline(always)]
    fn slot_of(&self, id: BodyId) -> usize {
        id.number() & self.slots.len().wrapping_sub(1)
    }

    /// The body, unless it is missing or lost its slot to another.
    #[inline(always)]
    pub fn get_quickly(&self, id: BodyId) -> Option<&Body> {
        if self.focus.id == id {
            return Some(&self.focus);
        }
        match self.slots.get(self.slot_of(id)) {
            Some(Some((held, body))) if *held == id => Some(body),
            _ => None,
        }
    }

    pub fn get(&self, id: BodyId) -> Option<&Body> {
        self.get_quickly(id).or_else(|| self.collided.get(&id).map(Box::as_ref))
    }

    #[inline(always)]
    pub fn get_mut(&mut self, id: BodyId) -> Option<&mut Body> {
        (self.focus.id == id || self.turn_to(id)).then_some(&mut self.focus)
    }

    /// Makes a body the focus, if it is here.
    #[cold]
    #[inline(never)]
    fn turn_to(&mut self, id: BodyId) -> bool {
        let Some(mut body) = self.remove(id) else { return false };
        mem::swap(&mut self.focus, &mut body);
        if body.id != BodyId::NONE {
            self.insert(body);
        }
        true
    }

    pub fn insert(&mut self, body: Box<Body>) -> BodyId {
        let id = body.id;
        self.insert_as(id, body);
        id
    }

    /// Knowing the id spares a read of the body, which is unlikely to be in the cache.
    pub fn insert_as(&mut self, id: BodyId, body: Box<Body>) {
        if self.len * 2 >= self.slots.len() {
            let slots = (0..(self.slots.len() * 2).max(2)).map(|_| None).collect();
            let old = (mem::replace(&mut self.slots, slots), mem::take(&mut self.collided));
            self.len = 0;
            old.0
                .into_iter()
                .flatten()
                .chain(old.1)
                .for_each(|(id, body)| self.insert_as(id, body));
        }
        self.len += 1;
        let slot = self.slot_of(id);
        match &mut self.slots[slot] {
            vacant @ None => *vacant = Some((id, body)),
            Some(_) => drop(self.collided.insert(id, body)),
        }
    }

    fn remove(&mut self, id: BodyId) -> Option<Box<Body>> {
        if self.focus.id == id {
            return Some(Box::new(mem::take(&mut self.focus)));
        }
        let slot = self.slot_of(id);
        let direct =
            self.slots.get_mut(slot).and_then(|slot| slot.take_if(|(held, _)| *held == id));
        let body = direct.map(|(_, body)| body).or_else(|| self.collided.remove(&id))?;
        self.len -= 1;
        Some(body)
    }

    /// Takes out a body, and hands all the bodies nested in it to `nested`.
    pub fn remove_tree(&mut self, root: BodyId, mut nested: impl FnMut(Box<Body>)) -> Box<Body> {
        let mut remove = |id| {
            self.remove(id)
                .expect("the body is missing: the op is listed twice, or a worker has it")
        };
        let root = remove(root);
        let mut pending: Vec<_> = root.inner_bodies().collect();
        while let Some(id) = pending.pop() {
            let body = remove(id);
            pending.extend(body.inner_bodies());
            nested(body);
        }
        root
    }

    /// Takes out every body.
    pub fn drain(&mut self) -> impl Iterator<Item = (BodyId, Box<Body>)> + use<> {
        let Self { focus, slots, collided, .. } = mem::take(self);
        let focus = (focus.id != BodyId::NONE).then(|| (focus.id, Box::new(focus)));
        slots.into_iter().flatten().chain(collided).chain(focus)
    }

    /// Takes over the bodies of `other`.
    pub fn absorb(&mut self, mut other: Self) {
        if self.len < other.len {
            mem::swap(self, &mut other);
        }
        other.drain().for_each(|(id, body)| self.insert_as(id, body));
    }

    pub fn is_empty(&self) -> bool {
        self.len == 0 && self.focus.id == BodyId::NONE
    }
}
