//! The names of the ops read lately. A file uses few kinds of op, over and over.

use crate::OpName;
use crate::text::bytes::same;

const SLOTS: usize = 256;

/// A longer name is looked up every time.
const LONGEST: usize = 43;

#[derive(Clone, Copy)]
struct Entry {
    len: u8,
    name: [u8; LONGEST],
    kind: OpName,
}

/// A direct-mapped table, indexed by a name's length and last bytes, where names differ most.
#[derive(Default)]
pub(super) struct RecentOps(Vec<Option<Entry>>);

impl RecentOps {
    #[inline(always)]
    pub fn find(&self, name: &[u8]) -> Option<OpName> {
        let known = self.0.get(slot(name))?.as_ref()?;
        (usize::from(known.len) == name.len() && same(known.name.get(..name.len())?, name))
            .then_some(known.kind)
    }

    pub fn insert(&mut self, name: &[u8], kind: OpName) {
        let mut entry = Entry { len: name.len() as u8, name: [0; LONGEST], kind };
        if let Some(start) = entry.name.get_mut(..name.len()) {
            start.copy_from_slice(name);
            self.0.resize(SLOTS, None);
            self.0[slot(name)] = Some(entry);
        }
    }
}

#[inline(always)]
fn slot(name: &[u8]) -> usize {
    let Some(&end) = name.last_chunk() else { return name.len() };
    let parts = u32::from_le_bytes(end) ^ name.len() as u32 ^ u32::from(name[name.len() / 2]) << 4;
    (parts.wrapping_mul(0x9E37_79B1) >> (32 - SLOTS.ilog2())) as usize
}
