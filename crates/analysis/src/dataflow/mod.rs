//! Solvers that carry facts across branches, regions and calls until nothing changes.
//!
//! An analysis is a [`Lattice`] and a transfer function. The solver supplies the control flow.
//!
//! | facts about | flowing | implement | run |
//! |---|---|---|---|
//! | values | from operands to results | [`Forward`] | [`forward`] |
//! | values | from results to operands | [`Backward`] | [`backward`] |
//! | places between ops | either way | [`Dense`] | [`dense`] |
//!
//! Where no fact has arrived there is none, so a lattice needs no bottom element.

mod backward;
mod dense;
mod forward;

pub use backward::{Backward, backward};
pub use dense::{Dense, Direction, States, dense};
pub use forward::{Forward, forward, forward_then};
use plica_ir::{Block, SideTable, Value};

/// What an analysis may know about a value or a place.
pub trait Lattice: Clone + PartialEq {
    /// What is known if either `self` or `other` holds.
    fn join(&self, other: &Self) -> Self;

    /// Like [`join`](Self::join), for a fact that keeps growing. It may overshoot, and must come
    /// to rest after a few steps. A lattice of small height needs nothing special.
    fn widen(&self, other: &Self) -> Self {
        self.join(other)
    }
}

/// Only whether a fact has arrived at all.
impl Lattice for () {
    fn join(&self, _: &Self) -> Self {}
}

/// Whether something may be so.
impl Lattice for bool {
    fn join(&self, other: &Self) -> Self {
        *self || *other
    }
}

/// A fact, or `None` for nothing known.
impl<L: Lattice> Lattice for Option<L> {
    fn join(&self, other: &Self) -> Self {
        Some(self.as_ref()?.join(other.as_ref()?))
    }

    fn widen(&self, other: &Self) -> Self {
        Some(self.as_ref()?.widen(other.as_ref()?))
    }
}

/// A fact that only grows.
#[derive(Clone, Debug)]
struct Cell<L> {
    fact: L,
    growths: u8,
}

impl<L: Lattice> Cell<L> {
    /// How often a fact may grow before it is widened.
    const PATIENCE: u8 = 8;

    fn new(fact: L) -> Self {
        Self { fact, growths: 0 }
    }

    /// Takes `other` in, and returns whether that changed anything.
    fn absorb(&mut self, other: &L) -> bool {
        let grow = if self.growths < Self::PATIENCE { L::join } else { L::widen };
        let grown = grow(&self.fact, other);
        let changed = grown != self.fact;
        if changed {
            *self = Self { fact: grown, growths: self.growths.saturating_add(1) };
        }
        changed
    }
}

/// What [`forward`] or [`backward`] found.
#[derive(Debug)]
pub struct Facts<L> {
    values: SideTable<Value, Cell<L>>,
    blocks: SideTable<Block, ()>,
    reached: Vec<Block>,
}

impl<L: Lattice> Facts<L> {
    fn new() -> Self {
        Self { values: SideTable::default(), blocks: SideTable::default(), reached: Vec::new() }
    }

    /// The fact about `value`. Going forward there is none if the value is never computed, and
    /// going backward if nothing asks anything of it.
    #[inline]
    pub fn get(&self, value: Value) -> Option<&L> {
        self.values.get(value).map(|cell| &cell.fact)
    }

    /// Whether control may get to `block`. A backward analysis takes that for granted.
    pub fn is_reached(&self, block: Block) -> bool {
        self.blocks.contains(block)
    }

    /// The blocks that [are reached](Self::is_reached), in the order in which they were.
    pub fn reached_blocks(&self) -> &[Block] {
        &self.reached
    }

    /// Joins `fact` to what is known of `value`, and returns whether that changed.
    #[inline]
    fn absorb(&mut self, value: Value, fact: L) -> bool {
        match self.values.get_mut(value) {
            Some(cell) => cell.absorb(&fact),
            None => self.values.insert(value, Cell::new(fact)).is_none(),
        }
    }
}
