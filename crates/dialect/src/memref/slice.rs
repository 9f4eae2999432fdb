//! Offsets, sizes and strides as the operands and attributes of an op.

use plica_ir::*;
use smallvec::SmallVec;

use super::layout::*;
use super::{ReinterpretCast, SubView};
use crate::mixed::{IndexList, Mixed, MixedList};

/// The three lists of a [`SubView`] or a [`ReinterpretCast`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slice {
    /// Where it begins.
    pub offsets: MixedList,
    /// How many steps it takes along each dimension.
    pub sizes: MixedList,
    /// How long each step is.
    pub strides: MixedList,
}

// Both ops declare these fields at the same positions.
const OFFSETS: IndexList = IndexList(SubView::OFFSETS, SubView::STATIC_OFFSETS);
const SIZES: IndexList = IndexList(SubView::SIZES, SubView::STATIC_SIZES);
const STRIDES: IndexList = IndexList(ReinterpretCast::STRIDES, ReinterpretCast::STATIC_STRIDES);

/// The number as a type would hold it.
pub(super) fn number(index: &Mixed) -> i64 {
    if let Mixed::Static(number) = *index { number } else { DYNAMIC }
}

impl Slice {
    pub(super) fn of(ir: &Ir, op: Op) -> Self {
        Self {
            offsets: OFFSETS.get(ir, op),
            sizes: SIZES.get(ir, op),
            strides: STRIDES.get(ir, op),
        }
    }

    /// The lists of an op that is yet to be checked, and should have these lengths.
    pub(super) fn verified(
        ir: &Ir,
        op: Op,
        offsets: usize,
        rank: usize,
    ) -> Result<Self, Diagnostic> {
        OFFSETS.verify(ir, op, offsets)?;
        SIZES.verify(ir, op, rank)?;
        STRIDES.verify(ir, op, rank)?;
        let slice = Self::of(ir, op);
        let is_negative = |index: &Mixed| matches!(index, Mixed::Static(..0));
        op.require(ir, !slice.offsets.iter().any(is_negative), "cannot have a negative offset")?;
        op.require(ir, !slice.sizes.iter().any(is_negative), "cannot have a negative size")?;
        Ok(slice)
    }

    /// Describes an op of either kind with these lists.
    pub(super) fn state(&self, ir: &Ir, is_subview: bool, source: Value, ty: Type) -> OpState {
        let [offsets, sizes, strides] =
            [&self.offsets, &self.sizes, &self.strides].map(|list| Mixed::split(list));
        let state = if is_subview { SubView::state } else { ReinterpretCast::state };
        state(ir, source, offsets.0, sizes.0, strides.0, offsets.1, sizes.1, strides.1, ty)
    }

    /// The offsets, then the sizes, then the strides.
    pub(super) fn items(&self) -> impl Iterator<Item = Mixed> {
        self.offsets.iter().chain(&self.sizes).chain(&self.strides).copied()
    }

    /// The same lists with constants as numbers, but for those that an op may not hold and the
    /// strides that `is_stride` refuses.
    pub(super) fn folded(&self, ir: &Ir, is_stride: fn(i64) -> bool) -> Self {
        let fold = |list: &MixedList, allows: fn(i64) -> bool| {
            list.iter().map(|index| index.folded(ir, allows)).collect()
        };
        Self {
            offsets: fold(&self.offsets, |offset| offset >= 0),
            sizes: fold(&self.sizes, |size| size >= 0),
            strides: fold(&self.strides, is_stride),
        }
    }

    /// Whether it takes every element from the first on, up to its sizes.
    pub(super) fn is_prefix(&self, ir: &Ir) -> bool {
        let all =
            |list: &MixedList, wanted| list.iter().all(|index| index.constant(ir) == Some(wanted));
        all(&self.offsets, 0) && all(&self.strides, 1)
    }

    /// The layout of this part of `whole`, with no dimension dropped.
    pub fn layout_in(&self, whole: &Layout) -> Layout {
        let scaled = |list: &MixedList| -> SmallVec<_> {
            list.iter()
                .zip(&whole.strides)
                .map(|(index, &stride)| times(number(index), stride))
                .collect()
        };
        Layout {
            offset: scaled(&self.offsets).into_iter().fold(whole.offset, plus),
            sizes: self.sizes.iter().map(number).collect(),
            strides: scaled(&self.strides),
        }
    }

    /// The first dimension along which the slice is known to run past `sizes`.
    pub(super) fn overrun(&self, sizes: &[i64]) -> Option<usize> {
        (0..sizes.len()).find(|&index| {
            let item = |list: &MixedList| known(number(&list[index])).map(i128::from);
            let (Some(limit), Some(first)) = (known(sizes[index]), item(&self.offsets)) else {
                return false;
            };
            let last = item(&self.sizes)
                .zip(item(&self.strides))
                .map_or(first, |(size, stride)| first + (size - 1) * stride);
            first.max(last) >= limit.into()
        })
    }
}
