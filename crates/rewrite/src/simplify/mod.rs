//! Simplifying control flow, with nothing but the [`Branch`](plica_ir::interfaces::Branch) interface.

mod liveness;
mod merge;
mod unreachable;

use std::fmt;
use std::str::FromStr;

use plica_ir::{Block, Edge, Ir, Region, Value, Walker};
use smallvec::{SmallVec, smallvec};

pub(crate) use unreachable::{erase_orphans, erase_unreachable_in};

/// How much to simplify control flow.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum RegionSimplify {
    /// Not at all.
    Disabled,
    /// Erase unreachable blocks, and the ops and block arguments that nothing needs.
    #[default]
    Normal,
    /// Also merge like blocks, and drop block arguments that always get the same value.
    Aggressive,
}

impl FromStr for RegionSimplify {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut levels = [Self::Disabled, Self::Normal, Self::Aggressive].into_iter();
        let level = levels.find(|level| level.to_string() == text);
        level.ok_or_else(|| "expected 'disabled', 'normal' or 'aggressive'".into())
    }
}

impl fmt::Display for RegionSimplify {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Disabled => "disabled",
            Self::Normal => "normal",
            Self::Aggressive => "aggressive",
        })
    }
}

/// A region and those in it, short of nested isolated ops.
pub(crate) struct Regions(SmallVec<[Region; 4]>);

impl Regions {
    /// For a region that is known to have no others in it.
    pub fn flat(region: Region) -> Self {
        Self(smallvec![region])
    }

    pub fn within(ir: &Ir, region: Region) -> Self {
        let owner = region.parent(ir);
        if owner.inner_body(ir).is_some() && owner.region_count(ir) == 1 {
            return Self(owner.body_regions(ir).collect());
        }
        let mut all = Self::flat(region);
        for op in Walker::pre_order_in(ir, region).outside_isolated().iter(ir) {
            if op.has_regions(ir) && op.inner_body(ir).is_none() {
                all.0.extend(op.regions(ir));
            }
        }
        all
    }

    fn iter(&self) -> impl DoubleEndedIterator<Item = Region> {
        self.0.iter().copied()
    }
}

/// Whether `region` still exists and has more than one block.
fn has_branches(ir: &Ir, region: Region) -> bool {
    region.is_live(ir) && region.entry(ir) != region.last_block(ir)
}

/// Simplifies the control flow of `region` and of the regions in it, but for those of isolated
/// ops. Returns whether anything changed.
pub fn simplify_region(ir: &mut Ir, region: Region, level: RegionSimplify) -> bool {
    let revision = ir.revision();
    simplify_regions(ir, &Regions::within(ir, region), level, false);
    ir.revision() != revision
}

/// Erases the blocks that control cannot reach, in the regions that [`simplify_region`] covers.
/// Returns whether there were any.
pub fn erase_unreachable_blocks(ir: &mut Ir, region: Region) -> bool {
    let revision = ir.revision();
    erase_unreachable_in(ir, &Regions::within(ir, region));
    ir.revision() != revision
}

/// With `is_swept`, the caller promises that no op is both unused and removable.
pub(crate) fn simplify_regions(ir: &mut Ir, all: &Regions, level: RegionSimplify, is_swept: bool) {
    if level == RegionSimplify::Disabled {
        return;
    }
    let revision = ir.revision();
    erase_unreachable_in(ir, all);
    if !is_swept || ir.revision() != revision || liveness::may_find_more(ir, all) {
        liveness::erase_dead(ir, all);
    }
    if level == RegionSimplify::Aggressive {
        for region in all.iter() {
            if has_branches(ir, region) {
                merge::merge_like_blocks(ir, region);
                merge::drop_redundant_arguments(ir, region);
            }
        }
    }
}

/// Whether every edge to `block` says which operands it passes, so that those can be changed.
fn has_known_edges(ir: &Ir, block: Block) -> bool {
    let count = block.arguments(ir).len();
    block.edges(ir).all(|edge| edge.operands(ir).is_some_and(|passed| passed.len() == count))
}

/// For each argument of a block, whether it stays.
type Keep = SmallVec<[bool; 16]>;

/// Takes from each edge to one of `blocks` the operands for the arguments that do not stay.
fn retain_passed(ir: &mut Ir, blocks: &[(Block, Keep)]) {
    let mut edits = Vec::<(Edge, SmallVec<[Value; 2]>)>::new();
    for (block, keep) in blocks {
        edits.extend(block.edges(ir).map(|edge| {
            let passed = edge.operands(ir).into_iter().flatten().zip(keep);
            (edge, passed.filter(|(_, keep)| **keep).map(|it| it.0).collect())
        }));
    }
    Edge::set_all_operands(ir, &edits);
}
