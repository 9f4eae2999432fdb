//! `--mem2reg`.

mod flow;

use hashbrown::{HashMap, HashSet};
use plica_ir::interfaces::{SlotAccess, SlotAllocation, SlotUser};
use plica_ir::{Block, Builder, Edge, InsertPoint, Ir, Op, Region, Type, Value, Walker};
use plica_rewrite::pass::{Pass, PassContext, PassOption, PassResult};
use plica_rewrite::{RegionSimplify, simplify_region};

use crate::bodies::sum_over_bodies;
use flow::Flow;

/// Turns memory slots into SSA values, with block arguments where different stores meet. A slot
/// qualifies if it is only loaded and stored, in the region that allocates it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Mem2Reg {
    region_simplify: bool,
}

impl Pass for Mem2Reg {
    const NAME: &str = "mem2reg";
    const SUMMARY: &str = "Turn memory slots into values";

    fn options(&mut self) -> Vec<PassOption<'_>> {
        let help = "Then remove the dead blocks, arguments and ops of the regions that changed";
        vec![PassOption::new("region-simplify", help, &mut self.region_simplify)]
    }

    fn run(&self, root: Op, cx: &mut PassContext) -> PassResult {
        let is_slot = |ir: &Ir, op| slot_type(ir, op).is_some();
        let promote = |ir: &mut Ir, root, slots| self.promote(ir, root, slots);
        let [slots, arguments] = sum_over_bodies(cx, root, &is_slot, &promote);
        cx.count("promoted slots", slots);
        cx.count("new block args", arguments);
        Ok(())
    }
}

impl Mem2Reg {
    /// Promotes what it can of the `slots` in `root`. Returns how many those were, and how many
    /// block arguments they took.
    fn promote(&self, ir: &mut Ir, root: Op, slots: Vec<Op>) -> [usize; 2] {
        let mut by_region = HashMap::<_, Vec<Op>>::new();
        slots
            .into_iter()
            .for_each(|op| by_region.entry(op.parent_region(ir)).or_default().push(op));
        let owners = Walker::post_order(root).outside_isolated().iter(ir);
        let regions: Vec<Region> = owners
            .filter(|&op| op == root || op.inner_body(ir).is_none())
            .flat_map(|op| op.regions(ir))
            .collect();
        let (mut promoted, mut arguments) = (0, 0);
        for region in regions {
            let Some(mut candidates) = by_region.remove(&Some(region)) else { continue };
            if region.is_graph(ir) {
                continue;
            }
            let (flow, revision) = (Flow::new(ir, region), ir.revision());
            // A slot that was stored in another may qualify once that one is gone.
            while !candidates.is_empty() {
                let mut promotion = Promotion::default();
                candidates.iter().for_each(|&op| _ = promotion.add(ir, &flow, op));
                promoted += promotion.slots.len();
                arguments += promotion.arguments;
                candidates = promotion.finish(ir, region);
            }
            if self.region_simplify && ir.revision() != revision {
                simplify_region(ir, region, RegionSimplify::Normal);
            }
        }
        [promoted, arguments]
    }
}

fn slot_type(ir: &Ir, op: Op) -> Option<Type> {
    op.interface::<dyn SlotAllocation>(ir)?.slot_type(ir)
}

/// The edits for several slots. They are made together, so that each branch is changed once.
#[derive(Default)]
struct Promotion {
    slots: Vec<Op>,
    accesses: Vec<(Op, SlotAccess)>,
    /// What each load gives, which may be another load.
    loaded: HashMap<Value, Value>,
    /// What to pass along each edge besides what goes there already.
    passed: Vec<(Edge, Vec<Value>)>,
    edges: HashMap<(Op, usize), usize>,
    arguments: usize,
}

/// Something that happens to one slot in a block, in the order in which it does.
#[derive(Clone, Copy)]
enum Event {
    Merge(Value),
    Access(Op, SlotAccess),
    Leave(Edge),
}

impl Promotion {
    /// Plans the promotion of the slot that `allocation` makes, if it qualifies.
    fn add(&mut self, ir: &mut Ir, flow: &Flow, allocation: Op) -> Option<()> {
        let (slot, ty, home) =
            (allocation.result(ir, 0), slot_type(ir, allocation)?, allocation.block(ir)?);
        let access = |user: Op| {
            let block = user.block(ir).filter(|block| block.region(ir) == home.region(ir))?;
            let access = user.interface::<dyn SlotUser>(ir)?.slot_access(ir, slot)?;
            Some((block, Event::Access(user, access)))
        };
        let mut events: Vec<(Block, Event)> = slot.users(ir).map(access).collect::<Option<_>>()?;
        let is_store =
            |(_, event): &&(_, Event)| matches!(event, Event::Access(_, SlotAccess::Store(_)));
        let merges = flow.merges(home, events.iter().filter(is_store).map(|&(block, _)| block));
        let can_pass = |block: &Block| block.edges(ir).all(|edge| edge.operands(ir).is_some());
        (flow.tree.is_reachable(home) && merges.iter().all(can_pass)).then_some(())?;

        self.slots.push(allocation);
        self.arguments += merges.len();
        for block in merges {
            events.push((block, Event::Merge(block.add_argument(ir, ty, slot.location(ir)))));
            events.extend(
                block.edges(ir).filter_map(|edge| Some((edge.op.block(ir)?, Event::Leave(edge)))),
            );
        }
        sort(ir, flow, &mut events);

        let mut unwritten = None;
        let mut unwritten =
            |ir: &mut Ir| *unwritten.get_or_insert_with(|| create_unwritten(ir, allocation, ty));
        // The last value set in each block on the way down the dominator tree.
        let mut held: Vec<(Block, Value)> = Vec::new();
        for (block, event) in events {
            let is_reached = flow.tree.is_reachable(block);
            while held
                .pop_if(|(above, _)| !is_reached || !flow.tree.dominates(*above, block))
                .is_some()
            {}
            let mut current =
                |ir: &mut Ir| held.last().map_or_else(|| unwritten(ir), |&(_, value)| value);
            match event {
                Event::Merge(value) | Event::Access(_, SlotAccess::Store(value)) => {
                    held.push((block, value))
                }
                Event::Access(load, SlotAccess::Load) => {
                    _ = self.loaded.insert(load.result(ir, 0), current(ir))
                }
                Event::Leave(edge) => self.pass(edge, current(ir)),
            }
            if let Event::Access(op, access) = event {
                self.accesses.push((op, access));
            }
        }
        Some(())
    }

    fn pass(&mut self, edge: Edge, value: Value) {
        let at = *self.edges.entry((edge.op, edge.index)).or_insert_with(|| {
            self.passed.push((edge, Vec::new()));
            self.passed.len() - 1
        });
        self.passed[at].1.push(value);
    }

    /// What stands for `value` once all loads are gone.
    fn resolve(&mut self, mut value: Value) -> Value {
        let chain = std::iter::successors(Some(value), |value| self.loaded.get(value).copied());
        let end = chain.last().unwrap_or(value);
        while let Some(next) = self.loaded.get_mut(&value) {
            value = std::mem::replace(next, end);
        }
        end
    }

    /// Makes the edits, and returns the slots of `region` that had been stored in those now gone.
    fn finish(mut self, ir: &mut Ir, region: Region) -> Vec<Op> {
        for (edge, more) in &mut self.passed {
            more.splice(..0, edge.operands(ir).into_iter().flatten());
        }
        Edge::set_all_operands(ir, &self.passed);
        let (mut freed, mut seen) = (Vec::new(), HashSet::new());
        for (op, access) in std::mem::take(&mut self.accesses) {
            match access {
                SlotAccess::Load => op.replace(ir, [self.resolve(op.result(ir, 0))]),
                SlotAccess::Store(value) => {
                    let source = self.resolve(value).defining_op(ir);
                    let is_slot = |&op: &Op| {
                        op.parent_region(ir) == Some(region) && slot_type(ir, op).is_some()
                    };
                    freed.extend(source.filter(|op| is_slot(op) && seen.insert(*op)));
                    op.erase(ir);
                }
            }
        }
        self.slots.into_iter().for_each(|slot| slot.erase(ir));
        freed
    }
}

/// Orders `events` so that each comes after those that dominate it.
fn sort(ir: &Ir, flow: &Flow, events: &mut [(Block, Event)]) {
    let rank = |event| match event {
        Event::Merge(_) => 0,
        Event::Access(..) => 1,
        Event::Leave(_) => 2,
    };
    events.sort_by(|&(first, a), &(second, b)| match (a, b) {
        _ if first != second => flow.position(first).cmp(&flow.position(second)),
        (Event::Access(a, _), Event::Access(b, _)) => b.is_before(ir, a).cmp(&a.is_before(ir, b)),
        _ => rank(a).cmp(&rank(b)),
    });
}

fn create_unwritten(ir: &mut Ir, allocation: Op, ty: Type) -> Value {
    let slot = allocation.interface::<dyn SlotAllocation>(ir).expect("the op makes a slot");
    let home = allocation.block(ir).expect("the op is in a block");
    slot.unwritten(&mut Builder::before(ir, allocation).at(InsertPoint::Start(home)), ty)
}
