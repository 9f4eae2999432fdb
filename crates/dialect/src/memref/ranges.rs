//! The ranges of sizes.

use plica_ir::interfaces::{InferRange, RangeContext};
use plica_ir::number::IntRange;
use plica_ir::{DYNAMIC, Value};

use super::Dim;

impl InferRange for Dim {
    fn range(&self, cx: &RangeContext, size: Value) -> Option<IntRange> {
        let width = cx.width(size.ty(cx))?;
        let any = IntRange::signed(width, 0, IntRange::full(width).signed_bounds().1);
        let Some(shape) = self.source(cx).ty(cx).shape(cx) else { return Some(any) };
        let axes = cx.of(self.index(cx))?;
        let sizes = (0..).zip(shape).filter(|&(axis, _)| axes.contains(axis));
        let range =
            |(_, &size)| if size == DYNAMIC { any } else { IntRange::constant(width, size) };
        sizes.map(range).reduce(IntRange::union)
    }
}
