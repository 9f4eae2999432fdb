//! Order numbers, which say in one comparison which of two ops in a block comes first.

use super::{Body, OpKey};

/// Packed so that it does not raise the alignment, and with it the size, of an op.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(Rust, packed(4))]
pub(crate) struct Order(u64);

/// The gap left after an appended op, or before a prepended one.
const STRIDE: u64 = 1 << 31;
const MIDDLE: u64 = 1 << 63;

impl Order {
    /// The number of an op that was appended to an empty block, had that ended with `last` instead.
    #[inline(always)]
    pub(super) fn following(self, last: Option<Self>) -> Self {
        last.map_or(self, |last| Self(last.0 + STRIDE + (self.0 - MIDDLE)))
    }
}

impl Body {
    /// Numbers an op that was just linked between `previous` and `next`.
    #[inline(always)]
    pub(super) fn number(&mut self, op: OpKey, previous: Option<OpKey>, next: Option<OpKey>) {
        let order_of = |key: Option<OpKey>| key.map(|key| self.ops[key].order.0);
        let order = match (order_of(previous), order_of(next)) {
            (None, None) => Some(MIDDLE),
            (Some(low), None) => low.checked_add(STRIDE),
            (None, Some(high)) => high.checked_sub(STRIDE),
            (Some(low), Some(high)) => (high - low > 1).then(|| low.midpoint(high)),
        };
        match order {
            Some(order) => self.ops[op].order = Order(order),
            None => self.make_room(op, previous),
        }
    }

    /// Spreads out the shortest run of `n` ops from `op` on that spans more than `n²` numbers.
    /// Under any pattern of insertions this touches O(log n) ops for each, amortized.
    #[cold]
    fn make_room(&mut self, op: OpKey, previous: Option<OpKey>) {
        if let Some(low) = previous.map(|key| self.ops[key].order.0) {
            let mut after_run = self.ops[op].next;
            for count in 1_u64.. {
                let high = match after_run {
                    Some(key) => self.ops[key].order.0,
                    None => low.saturating_add((count + 1).saturating_mul(STRIDE.max(count + 2))),
                };
                if high - low > (count + 1) * (count + 1) {
                    return self.spread(op, count, low, (high - low) / (count + 1));
                }
                let Some(key) = after_run else { break };
                after_run = self.ops[key].next;
            }
        }
        // The numbers have drifted to one end of their range: start the block again in the middle.
        let block = self.ops[op].block.expect("a numbered op is in a block");
        let first = self.blocks[block].first.expect("the block holds the op");
        self.spread(first, u64::MAX, MIDDLE, STRIDE);
    }

    fn spread(&mut self, first: OpKey, count: u64, low: u64, gap: u64) {
        let mut at = Some(first);
        for step in 1..=count {
            let Some(key) = at else { break };
            self.ops[key].order = Order(low + step * gap);
            at = self.ops[key].next;
        }
    }
}
