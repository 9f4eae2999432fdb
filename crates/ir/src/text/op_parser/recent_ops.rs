//! The names of the ops read lately. A file uses few kinds of op, over and over.

use crate::OpName;
use crate::text::bytes::same;

const SLOTS: usize = 256;

type Slot<'a> = Option<(&'a [u8], OpName)>;

/// A direct-mapped table, indexed by a name's length and last bytes, where names differ most.
pub(super) struct RecentOps<'a>(Box<[Slot<'a>; SLOTS]>);

impl Default for RecentOps<'_> {
    fn default() -> Self {
        Self(Box::new([None; SLOTS]))
    }
}

impl<'a> RecentOps<'a> {
    #[inline(always)]
    pub fn find(&self, name: &[u8]) -> Option<OpName> {
        let (known, kind) = self.0[slot(name)]?;
        same(known, name).then_some(kind)
    }

    pub fn insert(&mut self, name: &'a [u8], kind: OpName) {
        self.0[slot(name)] = Some((name, kind));
    }
}

#[inline(always)]
fn slot(name: &[u8]) -> usize {
    let Some(&end) = name.last_chunk() else { return name.len() };
    let parts = u32::from_le_bytes(end) ^ name.len() as u32 ^ u32::from(name[name.len() / 2]) << 4;
    (parts.wrapping_mul(0x9E37_79B1) >> (32 - SLOTS.ilog2())) as usize
}
