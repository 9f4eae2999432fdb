//! Arrays of sizes that cut a list into segments.

use std::ops::Range;
use std::sync::{PoisonError, RwLock};

use hashbrown::HashMap;

use crate::{AttrKind, Attribute, Context};

/// Adding up this many sizes is quicker than looking up their sum.
const FEW: usize = 64;

/// For each long array of sizes that was asked about, where its segments start.
#[derive(Default)]
pub(crate) struct SegmentStarts(RwLock<HashMap<Attribute, Box<[usize]>>>);

impl Attribute {
    /// If this is an `array<i32>` of the sizes of consecutive segments, the one at `index`. It
    /// takes constant time, but for the first call on each array.
    pub fn segment(self, cx: &Context, index: usize) -> Option<Range<usize>> {
        let AttrKind::DenseArray { data, .. } = self.kind(cx) else { return None };
        let (sizes, size) = (data.as_chunks().0, |&it: &[u8; 4]| u32::from_le_bytes(it) as usize);
        let (length, known) = (size(sizes.get(index)?), &cx.0.segment_starts.0);
        let look_up =
            || Some(known.read().unwrap_or_else(PoisonError::into_inner).get(&self)?[index]);
        let start = match index {
            ..=FEW => sizes[..index].iter().map(size).sum(),
            _ => look_up().unwrap_or_else(|| {
                let advance = |end: &mut usize, it| Some(std::mem::replace(end, *end + size(it)));
                let starts = sizes.iter().scan(0, advance).collect();
                known.write().unwrap_or_else(PoisonError::into_inner).entry(self).or_insert(starts)
                    [index]
            }),
        };
        Some(start..start + length)
    }
}
