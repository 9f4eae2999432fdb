//! A function as it is run: each value has a slot, and each op has been looked at once.

use plica_ir::execute::{Action, Body, Execute, Machine, Plan, Slot, SlotList, Stop};
use plica_ir::interfaces::{Call, Callee};
use plica_ir::semantics::{Datum, Meaning};
use plica_ir::{
    AllocationScope, Block, ConstantLike, Edge, Ir, Op, Region, SideTable, Terminator, Value,
};
use smallvec::SmallVec;

type Run<T> = Box<dyn Fn(&mut dyn Machine) -> Result<T, Stop> + Send + Sync>;

pub struct Code {
    /// What the slots hold at the start of a call: the constants, and poison elsewhere.
    pub frame: Vec<Datum>,
    /// The function's own region comes first.
    pub regions: Vec<RegionCode>,
}

pub struct RegionCode {
    pub owner: Op,
    pub ends_allocations: bool,
    pub blocks: Vec<BlockCode>,
}

pub struct BlockCode {
    pub arguments: SlotList,
    pub steps: Vec<Step>,
    /// How many ops the block has, and at least one.
    pub cost: u64,
    pub end: End,
}

pub struct Step {
    pub op: Op,
    pub work: Work,
}

/// The slots of an op's operands, and then of its results.
pub type Frame = SmallVec<[u32; 4]>;

pub enum Work {
    Scalar(Box<dyn Meaning>, Frame),
    /// A meaning for an op that has a vector or tensor among its results.
    Shaped(Box<dyn Meaning>, Frame),
    Action(Run<()>),
    Call(Box<CallSite>),
}

pub struct CallSite {
    pub target: Target,
    pub arguments: SlotList,
    pub results: SlotList,
}

pub enum Target {
    Function(Op),
    /// A slot that holds a reference to a symbol.
    Indirect(Slot),
    /// The op itself has no meaning, so only the host can run it.
    Unknown,
}

pub enum End {
    /// The region is left with these values.
    Leave(SlotList),
    /// The op chooses among blocks, each with the values for its arguments.
    Branch(Op, Run<usize>, Vec<(usize, SlotList)>),
}

struct Planner {
    frame: Vec<Datum>,
    slots: SideTable<Value, Slot>,
    regions: Vec<Region>,
}

impl Plan for Planner {
    fn slot(&mut self, value: Value) -> Slot {
        self.slots.get(value).copied().unwrap_or_else(|| {
            let slot = Slot(self.frame.len() as u32);
            self.frame.push(Datum::Poison);
            self.slots.insert(value, slot);
            slot
        })
    }

    fn body(&mut self, region: Region) -> Body {
        self.regions.push(region);
        Body(self.regions.len() as u32 - 1)
    }
}

impl Code {
    pub fn new(ir: &Ir, body: Region) -> Self {
        let mut planner =
            Planner { frame: Vec::new(), slots: SideTable::default(), regions: vec![body] };
        let (mut regions, mut positions) = (Vec::new(), SideTable::default());
        while let Some(&region) = planner.regions.get(regions.len()) {
            for (position, block) in region.blocks(ir).enumerate() {
                positions.insert(block, position);
            }
            let blocks = region.blocks(ir).map(|block| planner.block(ir, block, &positions));
            let owner = region.parent(ir);
            let ends_allocations = owner.has_trait::<AllocationScope>(ir);
            regions.push(RegionCode { owner, ends_allocations, blocks: blocks.collect() });
        }
        Self { frame: planner.frame, regions }
    }
}

impl Planner {
    fn list(&mut self, values: impl IntoIterator<Item = Value>) -> SlotList {
        (self as &mut dyn Plan).slots(values)
    }

    fn block(&mut self, ir: &Ir, block: Block, positions: &SideTable<Block, usize>) -> BlockCode {
        let arguments = self.list(block.arguments(ir));
        let (mut steps, mut cost, mut end) = (Vec::new(), 0, End::Leave(SlotList::new()));
        for op in block.ops(ir) {
            cost += 1;
            let action = op.interface::<dyn Execute>(ir).map(|it| it.action(ir, self));
            let is_terminator = op.has_trait::<Terminator>(ir);
            if is_terminator {
                end = End::Leave(self.list(op.operands(ir)));
            }
            let work = match action {
                Some(Action::Branch(choose)) if let Some(edges) = self.edges(ir, op, positions) => {
                    end = End::Branch(op, choose, edges);
                    continue;
                }
                _ if op.successors(ir).len() > 0 => unsupported("nothing says where it branches"),
                Some(Action::Step(run)) => Work::Action(run),
                _ if is_terminator => continue,
                _ if op.has_trait::<ConstantLike>(ir)
                    && let Some(constant) = op.result(ir, 0).constant_attr(ir) =>
                {
                    let Slot(slot) = self.slot(op.result(ir, 0));
                    self.frame[slot as usize] = Datum::of_constant(ir, constant);
                    continue;
                }
                _ if op.info(ir).is_none() && op.next(ir).is_none() => {
                    unsupported("it is not registered, and may be a terminator")
                }
                _ => self.work(ir, op),
            };
            steps.push(Step { op, work });
        }
        BlockCode { arguments, steps, cost: cost.max(1), end }
    }

    fn edges(
        &mut self,
        ir: &Ir,
        op: Op,
        positions: &SideTable<Block, usize>,
    ) -> Option<Vec<(usize, SlotList)>> {
        let edge = |(index, block)| {
            Some((*positions.get(block)?, self.list(Edge { op, index }.operands(ir)?)))
        };
        op.successors(ir).enumerate().map(edge).collect()
    }

    fn work(&mut self, ir: &Ir, op: Op) -> Work {
        if let Some(meaning) = op.prepare(ir) {
            let slots = op.operands(ir).chain(op.results(ir)).map(|it| self.slot(it).0).collect();
            return match op.results(ir).types().any(|ty| !ty.is_scalar() && ty.is_shaped(ir)) {
                true => Work::Shaped(meaning, slots),
                false => Work::Scalar(meaning, slots),
            };
        }
        let call = op.interface::<dyn Call>(ir);
        let target = match call.as_ref().map(|call| call.target(ir)) {
            Some(Callee::Symbol(name)) => {
                op.lookup_symbol(ir, name).map_or(Target::Unknown, Target::Function)
            }
            Some(Callee::Value(value)) => Target::Indirect(self.slot(value)),
            None => Target::Unknown,
        };
        let arguments = self.list(call.map_or(op.operands(ir), |call| call.passed(ir)));
        Work::Call(Box::new(CallSite { target, arguments, results: self.list(op.results(ir)) }))
    }
}

fn unsupported(why: &'static str) -> Work {
    Work::Action(Box::new(move |_| Err(Stop::unsupported(why))))
}
