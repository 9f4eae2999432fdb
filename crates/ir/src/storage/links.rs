//! Use lists: the operands that name a value, or the edges that name a block.

use super::OpKey;
use super::pool::{Item, Pool};

/// Ends a use list.
pub(crate) const END: u32 = u32::MAX;

/// One operand or successor of `owner`, threaded into its target's doubly linked list.
#[derive(Clone, Copy, Default)]
pub(crate) struct Link<T> {
    pub target: T,
    pub(super) owner: Option<OpKey>,
    pub(super) previous: u32,
    pub next: u32,
}

impl<T> Link<T> {
    #[inline(always)]
    pub fn owner(&self) -> OpKey {
        self.owner.expect("a link in use has an owner")
    }
}

impl<T: Copy + Default> Item for Link<T> {
    #[inline(always)]
    fn set_next_free(&mut self, next: u32) {
        self.next = next;
    }

    #[inline(always)]
    fn next_free(&self) -> u32 {
        self.next
    }
}

impl<T> Pool<Link<T>> {
    /// Makes the slot `at` the first link of the list that starts at `head`.
    #[inline(always)]
    pub fn link(&mut self, at: u32, owner: OpKey, target: T, head: &mut u32) {
        let next = std::mem::replace(head, at);
        self[at] = Link { target, owner: Some(owner), previous: END, next };
        if next != END {
            self[next].previous = at;
        }
    }

    /// Takes the slot `at` out of the list that starts at `head`.
    #[inline(always)]
    pub fn unlink(&mut self, at: u32, head: &mut u32) {
        let Link { previous, next, .. } = self[at];
        match previous {
            END => *head = next,
            _ => self[previous].next = next,
        }
        if next != END {
            self[next].previous = previous;
        }
    }

    /// The positions of the links in the list that starts at `head`.
    #[inline]
    pub fn chain(&self, head: u32) -> impl Iterator<Item = u32> + Clone {
        let present = |at| (at != END).then_some(at);
        std::iter::successors(present(head), move |&at| present(self[at].next))
    }
}
