//! The table from a body's id to the body. Every use of a handle goes through it.

use std::mem;

use super::{Body, BodyId};

#[derive(Default)]
pub(crate) struct Bodies {
    /// The body that was last edited. Work stays in one function for long, so most lookups are one
    /// comparison, and that comparison is also what catches a foreign handle.
    pub(super) focus: Body,
    /// Ids are handed out in sequence, so their low bits nearly always pick an empty chain.
    chains: Vec<Option<Box<Body>>>,
    len: usize,
}

impl Bodies {
    #[inline(always)]
    fn chain_of(&self, id: BodyId) -> usize {
        id.number() & self.chains.len().wrapping_sub(1)
    }

    /// It makes no call, not even a rare one, which would have every accessor save registers.
    #[inline(always)]
    pub fn get(&self, id: BodyId) -> Option<&Body> {
        if self.focus.id == id {
            return Some(&self.focus);
        }
        let mut body = self.chains.get(self.chain_of(id))?.as_deref()?;
        while body.id != id {
            std::hint::cold_path();
            body = body.next_in_chain.as_deref()?;
        }
        Some(body)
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
    pub fn insert_as(&mut self, id: BodyId, mut body: Box<Body>) {
        if self.len >= self.chains.len() {
            let chains = (0..(self.chains.len() * 4).max(4)).map(|_| None).collect();
            self.len = 0;
            unchain(mem::replace(&mut self.chains, chains)).for_each(|body| _ = self.insert(body));
        }
        self.len += 1;
        let chain = self.chain_of(id);
        if let Some(next) = self.chains[chain].take() {
            body.next_in_chain = Some(next);
        }
        self.chains[chain] = Some(body);
    }

    fn remove(&mut self, id: BodyId) -> Option<Box<Body>> {
        if self.focus.id == id {
            return Some(Box::new(mem::take(&mut self.focus)));
        }
        let chain = self.chain_of(id);
        let mut link = self.chains.get_mut(chain)?;
        while link.as_ref()?.id != id {
            link = &mut link.as_mut()?.next_in_chain;
        }
        let mut body = link.take()?;
        *link = body.next_in_chain.take();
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
        let Self { focus, chains, .. } = mem::take(self);
        let focus = (focus.id != BodyId::NONE).then(|| Box::new(focus));
        unchain(chains).chain(focus).map(|body| (body.id, body))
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

fn unchain(chains: Vec<Option<Box<Body>>>) -> impl Iterator<Item = Box<Body>> {
    chains.into_iter().flat_map(|mut rest| {
        std::iter::from_fn(move || {
            let mut body = rest.take()?;
            rest = body.next_in_chain.take();
            Some(body)
        })
    })
}
