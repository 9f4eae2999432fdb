//! The ranges of loop counters.

use plica_ir::Value;
use plica_ir::interfaces::{InferRange, RangeContext};
use plica_ir::number::IntRange;

use super::{For, Parallel};

impl InferRange for For {
    fn range(&self, cx: &RangeContext, _: Value) -> Option<IntRange> {
        let (lower, upper, step) =
            (cx.of(self.lower(cx))?, cx.of(self.upper(cx))?, cx.of(self.step(cx))?);
        Some(IntRange::counter(lower, upper, step, !self.is_unsigned(cx)))
    }
}

impl InferRange for Parallel {
    fn range(&self, cx: &RangeContext, value: Value) -> Option<IntRange> {
        let axis = self.body(cx).entry(cx)?.arguments(cx).position(|counter| counter == value)?;
        let [lower, upper, step] =
            [self.lowers(cx), self.uppers(cx), self.steps(cx)].map(|all| cx.of(all.get(axis)?));
        Some(IntRange::counter(lower?, upper?, step?, true))
    }
}
