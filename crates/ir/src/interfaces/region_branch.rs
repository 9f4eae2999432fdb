//! Ops that pass control, and values, between their own regions.

use std::ops::Range;

use smallvec::SmallVec;

use crate::{Diagnostic, FoldContext, Ir, Op, Region, ReturnLike, Values};

/// A place that control can be in, as a [`RegionBranch`] sees it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Point {
    /// Before the op is entered, or after it is done.
    Outside,
    /// In one of the op's regions.
    Inside(Region),
}

/// The places that control may go to next.
pub type Points = SmallVec<[Point; 2]>;

/// An op, such as a loop or a conditional, that runs its regions in a known pattern.
///
/// Each step carries values: from the op's operands or those of a terminator, to the arguments of
/// a region or to the op's results.
pub trait RegionBranch {
    /// Where control may go when it enters the op, or when it leaves one of the regions.
    fn next_points(&self, ir: &Ir, from: Point) -> Points;

    /// Where control goes when it enters the op, if the constant operands decide it.
    fn first_point(&self, _cx: &FoldContext) -> Option<Point> {
        None
    }

    /// The positions of the operands that are carried in when the op is entered.
    fn entry_operands(&self, _ir: &Ir) -> Range<usize> {
        0..0
    }

    /// How many leading arguments of `region` the op itself supplies, as a loop does its counter.
    fn supplied_arguments(&self, _ir: &Ir, _region: Region) -> usize {
        0
    }
}

/// A terminator that leaves a region of a [`RegionBranch`]. One that is [`ReturnLike`], and so
/// carries all its operands, need not implement this.
pub trait RegionExit {
    /// The positions of the operands that are carried to the next point.
    fn carried_operands(&self, ir: &Ir) -> Range<usize>;

    /// Where control goes, if the constant operands decide it.
    fn next_point(&self, _cx: &FoldContext) -> Option<Point> {
        None
    }
}

/// One way in which control passes within a [`RegionBranch`].
#[derive(Clone, Debug)]
pub struct RegionEdge {
    /// The op itself as it is entered, or a terminator of one of its regions.
    pub source: Op,
    /// The positions of the operands of `source` that are carried.
    pub operands: Range<usize>,
    /// Where control goes.
    pub target: Point,
    /// The positions of the region's arguments, or of the op's results, that receive the values.
    pub receivers: Range<usize>,
}

impl RegionEdge {
    /// The values that are carried.
    pub fn carried<'a>(&self, ir: &'a Ir) -> Values<'a> {
        self.source.operands(ir).slice(self.operands.clone())
    }

    /// The values that receive them, given the `op` that the edge belongs to.
    pub fn received<'a>(&self, ir: &'a Ir, op: Op) -> Values<'a> {
        self.target.values(ir, op).slice(self.receivers.clone())
    }
}

impl Point {
    /// The arguments of the region, or else the results of `op`.
    pub fn values(self, ir: &Ir, op: Op) -> Values<'_> {
        match self {
            Self::Outside => op.results(ir),
            Self::Inside(region) => {
                region.entry(ir).map_or(op.results(ir).slice(0..0), |entry| entry.arguments(ir))
            }
        }
    }
}

impl Op {
    /// The positions of the operands that this terminator carries out of its region, if it is known
    /// to leave it.
    pub fn exit_operands(self, ir: &Ir) -> Option<Range<usize>> {
        match self.has_trait::<ReturnLike>(ir) {
            true => Some(0..self.operands(ir).len()),
            false => Some(self.interface::<dyn RegionExit>(ir)?.carried_operands(ir)),
        }
    }

    /// Every way in which control passes within the op, if it is a [`RegionBranch`].
    pub fn region_edges(self, ir: &Ir) -> Option<SmallVec<[RegionEdge; 4]>> {
        let branch = self.interface::<dyn RegionBranch>(ir)?;
        let terminators = self
            .regions(ir)
            .flat_map(|region| region.blocks(ir))
            .filter_map(|block| block.last_op(ir));
        let exits = terminators.filter_map(|op| {
            Some((op, op.exit_operands(ir)?, Point::Inside(op.parent_region(ir)?)))
        });
        let mut edges = SmallVec::new();
        for (source, operands, from) in
            [(self, branch.entry_operands(ir), Point::Outside)].into_iter().chain(exits)
        {
            for target in branch.next_points(ir, from) {
                let count = target.values(ir, self).len();
                let supplied = if let Point::Inside(region) = target {
                    branch.supplied_arguments(ir, region)
                } else {
                    0
                };
                edges.push(RegionEdge {
                    source,
                    operands: operands.clone(),
                    target,
                    receivers: supplied.min(count)..count,
                });
            }
        }
        Some(edges)
    }

    /// Checks that the values on each of the op's [edges](Self::region_edges) fit what receives
    /// them. An op calls it from [`Verify::verify_regions`](crate::Verify::verify_regions).
    pub fn verify_region_edges(self, ir: &Ir) -> Result<(), Diagnostic> {
        let edges = self.region_edges(ir).unwrap_or_default();
        let Some(edge) =
            edges.iter().find(|edge| edge.carried(ir).types().ne(edge.received(ir, self).types()))
        else {
            return Ok(());
        };
        let list = |values: Values| {
            values.types().map(|ty| ty.display(ir).to_string()).collect::<Vec<_>>().join(", ")
        };
        let (carried, received) = (list(edge.carried(ir)), list(edge.received(ir, self)));
        let target = match edge.target {
            Point::Outside => "its results".into(),
            Point::Inside(region) => format!("its region #{}", region.index(ir)),
        };
        let error = self
            .error(ir, format!("passes ({carried}) to {target}, where ({received}) is expected"));
        Err(if edge.source == self {
            error
        } else {
            error.with_note(ir, edge.source.location(ir), "the values come from here")
        })
    }
}

/// An op that runs some of its regions repeatedly.
pub trait Loop {
    /// The regions that repeat.
    fn repeated_regions(&self, ir: &Ir) -> SmallVec<[Region; 2]>;

    /// How many times the body runs, if that is the same on every entry.
    fn trip_count(&self, _ir: &Ir) -> Option<u64> {
        None
    }
}
