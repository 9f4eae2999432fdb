//! Walks over nested ops, to any depth.

use crate::storage::END;
use crate::{Block, Ir, Op, OpType, Region};

/// A walk that does not borrow the IR between steps.
///
/// The op that it last returned may be edited, moved or erased, and new ops may be put before it.
///
/// ```
/// # use plica_ir::{Context, Ir, Registry, Walker};
/// # let mut ir = Ir::new(&Context::new(Registry::new().allow_unregistered()));
/// let module = ir.parse(r#""x.loop"() ({ "x.debug"() : () -> () }) : () -> ()"#)?;
/// let mut walker = Walker::post_order(module);
/// while let Some(op) = walker.next(&ir) {
///     if op.name(&ir) == "x.debug" {
///         op.erase(&mut ir);
///     }
/// }
/// assert_eq!(module.walk(&ir).count(), 2);
/// # Ok::<(), plica_ir::Diagnostic>(())
/// ```
#[derive(Clone, Debug)]
pub struct Walker {
    is_post_order: bool,
    enters_isolated: bool,
    /// The op to start with, whose neighbours are not part of the walk.
    root: Option<Op>,
    /// In pre-order, the op just returned, whose regions come next.
    to_enter: Option<Op>,
    at: Level,
    above: Vec<Level>,
}

/// The position in the regions of one op.
#[derive(Clone, Copy, Debug, Default)]
struct Level {
    owner: Option<Op>,
    next_op: Option<Op>,
    next_block: Option<Block>,
    next_region: usize,
}

impl Walker {
    fn new(root: Op, is_post_order: bool) -> Self {
        let (at, above) = Default::default();
        Self { is_post_order, enters_isolated: true, root: Some(root), to_enter: None, at, above }
    }

    /// Visits `root` and the ops in it, each before its regions.
    pub fn pre_order(root: Op) -> Self {
        Self::new(root, false)
    }

    /// Visits `root` and the ops in it, each after its regions.
    pub fn post_order(root: Op) -> Self {
        Self::new(root, true)
    }

    /// Visits the ops in `region`, each before its regions.
    pub fn pre_order_in(ir: &Ir, region: Region) -> Self {
        let at = Level { next_block: region.entry(ir), ..Level::default() };
        Self { root: None, at, ..Self::pre_order(region.parent(ir)) }
    }

    /// Visits the ops in `region`, each after its regions.
    pub fn post_order_in(ir: &Ir, region: Region) -> Self {
        Self { is_post_order: true, ..Self::pre_order_in(ir, region) }
    }

    /// Visits nested ops that are isolated from above, but not what is in them.
    pub fn outside_isolated(mut self) -> Self {
        self.enters_isolated = false;
        self
    }

    /// In pre-order, passes over the regions of the op just returned.
    #[inline]
    pub fn skip_regions(&mut self) {
        self.to_enter = None;
    }

    /// The next op.
    #[inline(always)]
    #[track_caller]
    pub fn next(&mut self, ir: &Ir) -> Option<Op> {
        if self.to_enter.is_none()
            && let Some(op) = self.at.next_op
            && let (data, body) = ir.op_in_body(op)
            && data.structure == END
        {
            self.at.next_op = data.next.map(|key| body.op(key));
            return Some(op);
        }
        self.next_with_regions(ir)
    }

    #[track_caller]
    fn next_with_regions(&mut self, ir: &Ir) -> Option<Op> {
        if let Some(op) = self.to_enter.take().filter(|op| op.is_live(ir)) {
            self.enter(op);
        }
        loop {
            let (op, enters) = if let Some(root) = self.root.take() {
                (root, root.has_regions(ir))
            } else if let Some(op) = self.at.next_op {
                self.at.next_op = op.next(ir);
                (op, op.has_regions(ir) && (self.enters_isolated || op.inner_body(ir).is_none()))
            } else if let Some(block) = self.at.next_block {
                (self.at.next_op, self.at.next_block) = (block.first_op(ir), block.next(ir));
                continue;
            } else if let Some(region) = self.at.owner?.try_region(ir, self.at.next_region) {
                (self.at.next_block, self.at.next_region) =
                    (region.entry(ir), self.at.next_region + 1);
                continue;
            } else {
                let finished = std::mem::replace(&mut self.at, self.above.pop()?).owner;
                if self.is_post_order {
                    return finished;
                }
                continue;
            };
            if enters && self.is_post_order {
                self.enter(op);
                continue;
            }
            self.to_enter = enters.then_some(op);
            return Some(op);
        }
    }

    fn enter(&mut self, op: Op) {
        self.above
            .push(std::mem::replace(&mut self.at, Level { owner: Some(op), ..Level::default() }));
    }

    /// The rest of the walk, for IR that does not change.
    #[inline]
    pub fn iter(mut self, ir: &Ir) -> impl Iterator<Item = Op> {
        std::iter::from_fn(move || self.next(ir))
    }
}

impl Op {
    /// This op and the ops in it, each before its regions. To edit on the way, use a [`Walker`].
    #[inline]
    pub fn walk(self, ir: &Ir) -> impl Iterator<Item = Op> {
        Walker::pre_order(self).iter(ir)
    }

    /// This op and the ops in it, each after its regions.
    #[inline]
    pub fn walk_post_order(self, ir: &Ir) -> impl Iterator<Item = Op> {
        Walker::post_order(self).iter(ir)
    }

    /// Every `T` that [`walk`](Self::walk) meets.
    #[inline]
    pub fn walk_of<T: OpType>(self, ir: &Ir) -> impl Iterator<Item = T> {
        self.walk(ir).filter_map(|op| op.cast(ir))
    }
}

impl Region {
    /// The ops in the region at any depth, each before its regions.
    #[inline]
    pub fn walk(self, ir: &Ir) -> impl Iterator<Item = Op> {
        Walker::pre_order_in(ir, self).iter(ir)
    }
}
