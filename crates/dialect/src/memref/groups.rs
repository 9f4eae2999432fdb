//! Runs of neighbouring dimensions that stand for one dimension each.

use std::ops::Range;

use plica_ir::DYNAMIC;
use smallvec::{SmallVec, smallvec};

use super::layout::*;

/// For each dimension of a narrow shape, the dimensions of a wide shape that it corresponds to. They
/// follow each other without gaps. Rank 0 has no groups, though the wide shape may have dimensions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Groups(pub SmallVec<[Range<usize>; 4]>);

/// The size of several dimensions taken as one.
pub(super) fn joined_size(sizes: &[i64]) -> i64 {
    sizes.iter().copied().fold(1, joined)
}

impl Groups {
    /// The groups that an attribute lists, if none is empty and they count up from zero.
    pub fn from_lists(lists: &[Vec<i64>]) -> Option<Self> {
        let is_in_order = lists.iter().flatten().zip(0..).all(|(&index, wanted)| index == wanted);
        let range = |list: &Vec<i64>| Some(*list.first()? as usize..*list.last()? as usize + 1);
        is_in_order.then(|| lists.iter().map(range).collect::<Option<_>>().map(Self))?
    }

    pub fn to_lists(&self) -> Vec<Vec<i64>> {
        self.0.iter().map(|group| group.clone().map(|index| index as i64).collect()).collect()
    }

    /// Says why these groups do not turn the sizes `wide` into `narrow`.
    pub fn check(&self, wide: &[i64], narrow: &[i64]) -> Result<(), String> {
        if self.0.len() != narrow.len() {
            return Err(format!(
                "needs {} groups of dimensions, not {}",
                narrow.len(),
                self.0.len()
            ));
        }
        match self.0.last() {
            None if wide.iter().any(|&size| size != 1) => {
                return Err("needs every size to be 1 opposite rank 0".into());
            }
            Some(last) if last.end != wide.len() => {
                return Err(format!("must group {} dimensions, not {}", wide.len(), last.end));
            }
            _ => {}
        }
        match self.collapse_sizes(wide).iter().zip(narrow).position(|(joined, size)| joined != size)
        {
            Some(index) => {
                Err(format!("has sizes in group {index} that do not multiply to the size opposite"))
            }
            None => Ok(()),
        }
    }

    pub fn collapse_sizes(&self, wide: &[i64]) -> Numbers {
        self.0.iter().map(|group| joined_size(&wide[group.clone()])).collect()
    }

    /// The layout with each group joined, unless one is known to have gaps.
    pub fn collapse(&self, wide: &Layout) -> Option<Layout> {
        let stride_of = |group: &Range<usize>| {
            // The stride of a dimension of size one means nothing, and a dynamic size may be one.
            let inner = group.clone().rfind(|&index| wide.sizes[index] != 1).unwrap_or(group.start);
            let is_sure = inner == group.start || wide.sizes[inner] != DYNAMIC;
            let stride = if is_sure { wide.strides[inner] } else { DYNAMIC };
            let mut span = stride;
            let is_dense = (group.start..inner).rev().all(|index| {
                span = times(span, wide.sizes[index + 1]);
                wide.sizes[index] == 1 || may_equal(span, wide.strides[index])
            });
            is_dense.then_some(stride)
        };
        let strides = self.0.iter().map(stride_of).collect::<Option<_>>()?;
        Some(Layout { offset: wide.offset, sizes: self.collapse_sizes(&wide.sizes), strides })
    }

    /// The layout with each dimension split into a group of `sizes`.
    pub fn expand(&self, narrow: &Layout, sizes: &[i64]) -> Layout {
        let mut strides: Numbers = smallvec![1; sizes.len()];
        for (group, &inner) in self.0.iter().zip(&narrow.strides) {
            let mut span = inner;
            for index in group.clone().rev() {
                strides[index] = span;
                span = times(span, sizes[index]);
            }
        }
        Layout { offset: narrow.offset, sizes: sizes.into(), strides }
    }

    /// The groups that collapse in one step what `self` and then `outer` do.
    pub fn then(&self, outer: &Self) -> Self {
        Self(
            outer
                .0
                .iter()
                .map(|group| self.0[group.start].start..self.0[group.end - 1].end)
                .collect(),
        )
    }

    /// The groups that, applied after `fine`, collapse just as `self` does.
    pub fn after(&self, fine: &Self) -> Option<Self> {
        let mut start = 0;
        let merge = |group: &Range<usize>| {
            let end = fine.0.binary_search_by_key(&group.end, |part| part.end).ok()? + 1;
            Some(std::mem::replace(&mut start, end)..end)
        };
        self.0.iter().map(merge).collect::<Option<_>>().map(Self)
    }

    /// Adds groups that collapse the next dimensions, of sizes `wide`, into `narrow`. The two are
    /// known to hold as many elements, which settles one dynamic size but no more.
    pub fn push_between(&mut self, wide: &[i64], narrow: &[i64]) -> Option<()> {
        is_settled_by_count(narrow).then_some(())?;
        let base = self.0.last().map_or(0, |group| group.end);
        let (wide_rest, narrow_rest, mut start) = (suffix_sizes(wide), suffix_sizes(narrow), 0);
        for (index, &size) in narrow.iter().enumerate() {
            let (is_last, mut so_far) = (index + 1 == narrow.len(), 1);
            let end = (start + 1..=wide.len()).find(|&end| {
                so_far = joined(so_far, wide[end - 1]);
                so_far == size
                    && wide_rest[end] == narrow_rest[index + 1]
                    && (!is_last || end == wide.len())
            })?;
            self.0.push(base + start..base + end);
            start = end;
        }
        Some(())
    }
}

/// Whether a shape follows from the number of its elements.
pub(super) fn is_settled_by_count(sizes: &[i64]) -> bool {
    dynamic_count(sizes) == 0
        || sizes.len() == 1
        || dynamic_count(sizes) == 1 && !sizes.contains(&0)
}

/// For each position, and for the end, the joined size of the dimensions from there on.
fn suffix_sizes(sizes: &[i64]) -> Numbers {
    let mut suffixes: Numbers = smallvec![1; sizes.len() + 1];
    for index in (0..sizes.len()).rev() {
        suffixes[index] = joined(sizes[index], suffixes[index + 1]);
    }
    suffixes
}
