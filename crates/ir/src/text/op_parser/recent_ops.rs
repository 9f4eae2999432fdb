//! The names of the ops read lately. A file uses few kinds of op, over and over.

use crate::OpName;
use crate::text::bytes::same;

const SLOTS: usize = 128;

type Slot<'a> = Option<(&'a [u8], OpName)>;

/// A direct-mapped table, indexed by a name's length and last bytes, where names differ most.
pub(super) struct RecentOps<'a>(Box<[Slot<'a>; SLOTS]>);

impl Default for RecentOps<'_> {
    fn default() -> Self {
        Self(Box::new([None; SLOTS]))
    }
}

impl<'a> RecentOps<'a> {
    /// The kind of op called `name`, from `look_up` unless it is known.
    #[inline(always)]
    pub fn get<E>(
        &mut self,
        name: &'a [u8],
        look_up: impl FnOnce() -> Result<OpName, E>,
    ) -> Result<OpName, E> {
        let Some(&end) = name.last_chunk() else { return look_up() };
        let hash =
            (u32::from_le_bytes(end) ^ name.len() as u32 ^ u32::from(name[name.len() / 2]) << 4)
                .wrapping_mul(0x9E37_79B1);
        match &mut self.0[(hash >> (32 - SLOTS.ilog2())) as usize] {
            Some((known, kind)) if same(known, name) => Ok(*kind),
            slot => Ok(slot.insert((name, look_up()?)).1),
        }
    }
}
