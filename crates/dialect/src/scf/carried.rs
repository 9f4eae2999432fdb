//! Simplifies the values that an op carries between its regions, whatever kind of op it is.
//!
//! A *receiver* is a result, or an argument of a region, that some edge carries a value to.

use plica_ir::interfaces::{Point, RegionEdge};
use plica_ir::{Builder, Definition, Ir, Op, Value};
use smallvec::{SmallVec, smallvec};

type List<T> = SmallVec<[T; 8]>;

/// Bypasses receivers that can only get one value, merges those that always get the same, and then
/// removes those that are unused.
pub(super) fn simplify_carried_values(op: Op, b: &mut Builder) -> Option<()> {
    let is_bare = |region: plica_ir::Region| {
        region.entry(b).is_none_or(|entry| entry.arguments(b).is_empty())
    };
    if op.results(b).is_empty() && op.regions(b).all(is_bare) {
        return None;
    }
    let flow = Flow::new(b, op)?;
    flow.bypass(b).or_else(|| flow.remove_unused(b)).or_else(|| flow.merge_duplicates(b))
}

/// The receivers of one op, numbered target by target.
struct Flow {
    op: Op,
    edges: SmallVec<[RegionEdge; 4]>,
    receivers: List<Value>,
    /// The number of the first receiver of each edge.
    firsts: List<usize>,
    /// Each target, the position there of its first receiver, and that receiver's number.
    targets: SmallVec<[(Point, usize, usize); 3]>,
}

/// The values from elsewhere that can reach a receiver.
#[derive(Clone, Copy, PartialEq)]
enum Origin {
    None,
    One(Value),
    Several,
}

impl Flow {
    fn new(ir: &Ir, op: Op) -> Option<Self> {
        let (edges, mut receivers, mut firsts) = (op.region_edges(ir)?, List::new(), List::new());
        let mut targets = SmallVec::<[(Point, usize, usize); 3]>::new();
        for edge in &edges {
            let known = targets
                .iter()
                .find(|(target, ..)| *target == edge.target)
                .map(|&(.., first)| first);
            firsts.push(known.unwrap_or(receivers.len()));
            if known.is_none() && !edge.receivers.is_empty() {
                targets.push((edge.target, edge.receivers.start, receivers.len()));
                receivers.extend(edge.received(ir, op));
            }
        }
        (!receivers.is_empty()).then_some(Self { op, edges, receivers, firsts, targets })
    }

    /// Each value that is carried, with the number of its receiver.
    fn transfers<'a>(&'a self, ir: &'a Ir) -> impl Iterator<Item = (Value, usize)> {
        self.edges.iter().zip(&self.firsts).flat_map(|(edge, &first)| edge.carried(ir).zip(first..))
    }

    /// The number of `value`, if it is a receiver.
    fn number(&self, ir: &Ir, value: Value) -> Option<usize> {
        let (point, position) = match value.definition(ir) {
            Definition::Result(op, position) if op == self.op => (Point::Outside, position),
            Definition::Argument(block, position) if block.is_entry(ir) => {
                (Point::Inside(block.region(ir)), position)
            }
            _ => return None,
        };
        let &(_, start, first) = self.targets.iter().find(|(target, ..)| *target == point)?;
        Some(first + position.checked_sub(start)?)
    }

    fn origins(&self, ir: &Ir) -> List<Origin> {
        let mut origins: List<Origin> = smallvec![Origin::None; self.receivers.len()];
        let (mut pending, mut relays) = (List::new(), List::new());
        for (value, receiver) in self.transfers(ir) {
            match self.number(ir, value) {
                Some(sender) => relays.push((sender, receiver)),
                None => pending.push((Origin::One(value), receiver)),
            }
        }
        relays.sort_unstable();
        while let Some((origin, receiver)) = pending.pop() {
            let old = origins[receiver];
            origins[receiver] =
                if old == Origin::None || old == origin { origin } else { Origin::Several };
            if origins[receiver] != old {
                let onward =
                    relays[relays.partition_point(|&(sender, _)| sender < receiver)..].iter();
                pending.extend(
                    onward
                        .take_while(|(sender, _)| *sender == receiver)
                        .map(|&(_, next)| (origins[receiver], next)),
                );
            }
        }
        origins
    }

    fn bypass(&self, b: &mut Builder) -> Option<()> {
        let mut changed = None;
        for (&receiver, origin) in self.receivers.iter().zip(self.origins(b)) {
            if let Origin::One(value) = origin
                && receiver.is_used(b)
                && crate::structured::is_defined_outside(b, self.op, value)
            {
                receiver.replace_uses(b, value);
                changed = Some(());
            }
        }
        changed
    }

    /// Receivers that share an operand can only go together.
    fn remove_unused(&self, b: &mut Builder) -> Option<()> {
        let mut keep: List<bool> =
            self.receivers.iter().map(|receiver| receiver.is_used(b)).collect();
        let edges = || self.edges.iter().zip(self.firsts.iter().copied());
        let mut is_settled = keep.iter().all(|&keep| keep);
        while !std::mem::replace(&mut is_settled, true) {
            for ((edge, first), (other, other_first)) in edges().zip(edges().skip(1)) {
                for column in (0..edge.operands.len()).filter(|_| edge.source == other.source) {
                    let pair = [first + column, other_first + column];
                    is_settled &= keep[pair[0]] == keep[pair[1]];
                    [keep[pair[0]], keep[pair[1]]] = [keep[pair[0]] || keep[pair[1]]; 2];
                }
            }
        }
        keep.contains(&false).then_some(())?;

        let mut previous = None;
        for (edge, first) in
            edges().filter(|(edge, _)| previous.replace(edge.source) != Some(edge.source))
        {
            edge.source.retain_operands(b, |at| {
                !edge.operands.contains(&at) || keep[first + at - edge.operands.start]
            });
        }
        for &(target, start, first) in &self.targets {
            let stays = |at: usize| at < start || keep[first + at - start];
            match target {
                Point::Outside => self.op.retain_results(b, stays),
                Point::Inside(region) => {
                    crate::structured::block_of(b, region).retain_arguments(b, stays)
                }
            }
        }
        Some(())
    }

    fn merge_duplicates(&self, b: &mut Builder) -> Option<()> {
        (self.receivers.len() > self.targets.len()).then_some(())?;
        let mut incoming = vec![SmallVec::<[Value; 2]>::new(); self.receivers.len()];
        self.transfers(b).for_each(|(value, receiver)| incoming[receiver].push(value));
        let (mut changed, mut earliest) = (None, hashbrown::HashMap::new());
        for (number, (&receiver, values)) in self.receivers.iter().zip(incoming).enumerate() {
            let target = self.targets.partition_point(|&(.., first)| first <= number);
            let twin = *earliest.entry((target, values)).or_insert(receiver);
            if twin != receiver && receiver.is_used(b) {
                receiver.replace_uses(b, twin);
                changed = Some(());
            }
        }
        changed
    }
}
