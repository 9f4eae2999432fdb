//! Whether a change of order swaps two accesses that conflict.

use hashbrown::HashSet;
use plica_ir::affine::AffineExpr;
use plica_ir::{Ir, Op, Value};

use super::access::may_regroup;
use super::overlap::{are_apart, has_distinct_elements};
use super::{Access, Case, ForLoop, Model, Reduction};
use crate::sets::{Budget, Linear};

/// What the caller promises or allows.
#[derive(Clone, Debug, Default)]
pub struct Liberties {
    /// Pairs of buffers that never share memory.
    pub distinct: Vec<(Value, Value)>,
    /// Whether float reductions may be reordered without the `reassoc` flag.
    pub reassociate: bool,
}

impl Liberties {
    /// Whether the reduction that `combine` does may be done in another order.
    pub fn may_regroup(&self, ir: &Ir, combine: Op) -> bool {
        self.reassociate || may_regroup(ir, combine)
    }
}

/// Two accesses that may touch the same memory, where at least one writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Conflict {
    /// The access that runs first.
    pub source: Op,
    /// The access that must wait for it.
    pub sink: Op,
}

/// Whether `value` is defined in the regions of `op`.
pub fn is_defined_in(ir: &Ir, op: Op, value: Value) -> bool {
    value.block(ir).is_some_and(|block| op.is_ancestor_of(ir, block.parent(ir)))
}

/// A question about the accesses in some ops, within one run of what is around those.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    /// The IR.
    pub ir: &'a Ir,
    /// The ops whose order of execution changes. Values from outside them are fixed.
    pub scope: &'a [Op],
    /// What the caller promises or allows.
    pub liberties: &'a Liberties,
}

impl Query<'_> {
    /// After this many pairs that need solving, the next is reported as a conflict.
    const MOST_PAIRS: usize = 1 << 18;
    /// This many pairs that constant subscripts tell apart count as one.
    const GLANCES: usize = 64;

    /// Looks for a source and a sink that conflict in runs whose order would change.
    ///
    /// `counters` names some values at the source and some at the sink. From their forms, `swapped`
    /// lists the cases in which the source runs first now, and might not afterwards.
    ///
    /// Reductions with one operator into one buffer do not conflict. Those whose order would change
    /// are returned.
    pub fn check(
        &self,
        [sources, sinks]: [&[Access]; 2],
        counters: [&[Value]; 2],
        swapped: impl Fn(&[Linear], &[Linear]) -> Vec<Case>,
    ) -> Result<Vec<Reduction>, Conflict> {
        let writers: Vec<&Access> = sinks.iter().filter(|it| it.writes).collect();
        let all: Vec<&Access> = sinks.iter().collect();
        let (mut reordered, mut seen, mut effort) = (Vec::new(), HashSet::new(), 0);
        for source in sources {
            for &sink in if source.writes { &all } else { &writers } {
                if !self.may_overlap(source.buffer, sink.buffer) {
                    continue;
                }
                let is_apart = self.differ_in_a_constant(source, sink);
                effort += if is_apart { 1 } else { Self::GLANCES };
                if effort <= Self::MOST_PAIRS * Self::GLANCES
                    && (is_apart || !self.may_meet(source, sink, counters, &swapped))
                {
                    continue;
                }
                let conflict = Conflict { source: source.op, sink: sink.op };
                let both = self.commuting(source, sink).ok_or(conflict)?;
                reordered.extend(both.into_iter().filter(|it| seen.insert(it.store)));
            }
        }
        Ok(reordered)
    }

    /// Whether two buffers may share memory. `None` stands for any.
    pub fn may_overlap(&self, a: Option<Value>, b: Option<Value>) -> bool {
        let (distinct, is_fixed) = (&self.liberties.distinct, |value| !self.varies(value));
        !a.zip(b).is_some_and(|(a, b)| a != b && are_apart(self.ir, [a, b], distinct, is_fixed))
    }

    fn varies(&self, value: Value) -> bool {
        self.scope.iter().any(|&op| is_defined_in(self.ir, op, value))
    }

    fn commuting(&self, source: &Access, sink: &Access) -> Option<[Reduction; 2]> {
        let both = [source.reduction?, sink.reduction?];
        let is_free = |it: &Reduction| self.liberties.may_regroup(self.ir, it.combine);
        let is_one_buffer =
            source.buffer == sink.buffer && source.buffer.is_some_and(|it| self.is_stable(it));
        (is_one_buffer && both[0].kind == both[1].kind && both.iter().all(is_free)).then_some(both)
    }

    /// Whether two runs that see `buffer` see the same memory in the same way, or unrelated memory.
    fn is_stable(&self, buffer: Value) -> bool {
        !self.varies(buffer) || buffer.is_allocated(self.ir)
    }

    fn may_meet(
        &self,
        source: &Access,
        sink: &Access,
        counters: [&[Value]; 2],
        swapped: impl Fn(&[Linear], &[Linear]) -> Vec<Case>,
    ) -> bool {
        let ir = self.ir;
        let is_comparable = source.subscripts.is_some()
            && sink.subscripts.is_some()
            && self.have_one_view(source, sink);
        let owners = self.owning_counters(source, sink);
        let may_meet = |knows_bounds: bool| {
            let mut model = Model::default();
            // The counters of one run, and the numbers that must be equal for the two to meet.
            let mut run = |access: &Access, counters: &[Value]| {
                model.forget(|value| self.varies(value));
                if knows_bounds {
                    model.reach(ir, access.op);
                }
                let mut place: Vec<_> =
                    owners.iter().map(|&it| (model.form(ir, it), false)).collect();
                if let Some(subscripts) = access.subscripts.as_ref().filter(|_| is_comparable) {
                    place.extend(model.residues(ir, subscripts));
                }
                (counters.iter().map(|&it| model.form(ir, it)).collect::<Vec<_>>(), place)
            };
            let ((early, here), (late, there)) = (run(source, counters[0]), run(sink, counters[1]));
            here.into_iter().zip(there).for_each(|(a, b)| model.require_same([a, b]));
            model.require_any(swapped(&early, &late));
            !model.is_impossible(&mut Budget(if knows_bounds { 1_000_000 } else { 10_000 }))
        };
        // The subscripts alone mostly decide, and the bounds are most of the work.
        (!is_comparable || may_meet(false)) && may_meet(true)
    }

    /// Whether the two name different elements along some dimension, in every run.
    fn differ_in_a_constant(&self, source: &Access, sink: &Access) -> bool {
        let Some((a, b)) = source.subscripts.as_ref().zip(sink.subscripts.as_ref()) else {
            return false;
        };
        let small = |it: &AffineExpr| i32::try_from(it.as_constant()?).ok();
        let differ = |(a, b)| small(a).zip(small(b)).is_some_and(|(a, b)| a != b);
        a.map.results().iter().zip(b.map.results()).any(differ) && self.have_one_view(source, sink)
    }

    /// Whether the two meet only where their subscripts are equal.
    fn have_one_view(&self, source: &Access, sink: &Access) -> bool {
        let Some((a, b)) = source.buffer.zip(sink.buffer) else { return false };
        let global = |it: Value| {
            it.defined_by::<plica_dialect::memref::GetGlobal>(self.ir).map(|op| op.symbol(self.ir))
        };
        (a == b && self.is_stable(a) || global(a).is_some() && global(a) == global(b))
            && has_distinct_elements(self.ir, a)
    }

    /// If both use one allocation, the counters of the loops that make it anew in each round.
    fn owning_counters(&self, source: &Access, sink: &Access) -> Vec<Value> {
        let ir = self.ir;
        let [a, b] = [source, sink].map(|it| it.buffer.map(|it| it.underlying_buffer(ir)));
        let allocation = a.filter(|&it| a == b && it.is_allocated(ir));
        let around = allocation.and_then(|it| it.defining_op(ir)).into_iter();
        let loops = around.flat_map(|op| op.ancestors(ir)).filter_map(|op| ForLoop::of(ir, op));
        loops.map(|it| it.counter(ir)).take_while(|&it| self.varies(it)).collect()
    }
}
