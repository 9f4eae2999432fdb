//! Putting a copy of a function in the place of one call.

use plica_analysis::CallGraph;
use plica_ir::interfaces::{Call, Inlining, Jumps, ScopedOperands};
use plica_ir::{
    AffineScope, Block, GraphRegions, InsertPoint, Ir, Location, LocationKind, Mapping, Op, Region,
    SingleBlock, Value, Walker,
};
use smallvec::SmallVec;

use super::functions::{Function, is_inlinable};

/// Replaces one call by a copy of its callee without the returns, and says where each part went.
///
/// Nothing changes if the callee is unknown, holds the call, or cannot be inlined there.
pub fn inline_call(ir: &mut Ir, call: Op) -> Option<Mapping> {
    let callee = CallGraph::resolve(ir, call).filter(|callee| !callee.is_ancestor_of(ir, call))?;
    Some(Splice::plan(ir, call, &Function::alone(ir, callee)?)?.apply(ir))
}

/// An inlining that has been found to be legal.
pub struct Splice {
    call: Op,
    body: Region,
    entry: Block,
    passed: SmallVec<[Value; 4]>,
    returns: SmallVec<[Op; 1]>,
    /// The ops of the callee that will have to adapt to their new place.
    unsettled: Vec<Op>,
    /// Whether the callee is one block that ends by returning.
    is_straight: bool,
}

impl Splice {
    pub fn plan(ir: &Ir, call: Op, callee: &Function) -> Option<Self> {
        let (body, contents) = (callee.body, &callee.contents);
        (!contents.is_pinned && is_inlinable(ir, call) && call.next(ir).is_some()).then_some(())?;
        let (entry, host) = (body.entry(ir)?, call.parent(ir)?);
        let passed = call.interface::<dyn Call>(ir)?.passed(ir).to_vec();
        let ends = body.blocks(ir).filter_map(|block| block.last_op(ir));
        let returns: SmallVec<_> = ends.filter(|end| end.exit_operands(ir).is_some()).collect();
        let is_straight = body.only_block(ir).is_some() && returns.len() == 1;

        let fits_results =
            |&end| returned(ir, end).iter().map(|it| it.ty(ir)).eq(call.results(ir).types());
        let types_fit = passed.iter().map(|it| it.ty(ir)).eq(entry.arguments(ir).types())
            && returns.iter().all(fits_results);
        let has_room = || {
            let is_single =
                host.might_have_trait::<SingleBlock>(ir) || host.has_trait::<GraphRegions>(ir);
            !is_single && jumps(ir).is_some()
        };
        let survives = |op: &Op| {
            op.interface::<dyn ScopedOperands>(ir)
                .is_some_and(|op| op.survives_inlining(ir, call, &passed))
        };
        let unsettled = if host.has_trait::<AffineScope>(ir) { &[][..] } else { &contents.scoped };
        let table = |op: Op| op.parent(ir)?.nearest_symbol_table(ir);
        let is_legal = types_fit
            && (is_straight || has_room())
            // Only in unreachable code or a graph can a call be passed its own result.
            && passed.iter().all(|value| value.defining_op(ir) != Some(call))
            && (!contents.has_references || table(call) == table(callee.op))
            && unsettled.iter().all(survives)
            && host.info(ir).is_some()
            && host.interface::<dyn Inlining>(ir).is_none_or(|host| host.accepts(ir, body));
        is_legal.then(|| Self {
            call,
            body,
            entry,
            passed,
            returns,
            unsettled: unsettled.to_vec(),
            is_straight,
        })
    }

    /// Replaces the call, and returns where each part of the callee went.
    pub fn apply(self, ir: &mut Ir) -> Mapping {
        let mut mapping: Mapping =
            self.entry.arguments(ir).zip(self.passed.iter().copied()).collect();
        match self.is_straight {
            true => self.insert_ops(ir, &mut mapping),
            false => self.insert_blocks(ir, &mut mapping),
        }
        for op in self.unsettled {
            mapping.op(op).interface::<dyn ScopedOperands>(ir).expect("it was surveyed").settle(ir);
        }
        mapping
    }

    fn insert_ops(&self, ir: &mut Ir, mapping: &mut Mapping) {
        self.entry.clone_ops_to(ir, InsertPoint::Before(self.call), mapping);
        relocate(ir, self.body, mapping, self.call.location(ir));
        let end = mapping.op(self.returns[0]);
        let values = returned(ir, end);
        end.erase(ir);
        self.call.replace(ir, values);
    }

    fn insert_blocks(&self, ir: &mut Ir, mapping: &mut Mapping) {
        let Self { call, body, entry, .. } = *self;
        let (block, next) = call.block(ir).zip(call.next(ir)).expect("the call has an op after it");
        let (rest, location) = (block.split_before(ir, next), call.location(ir));
        body.clone_to(ir, block.region(ir), Some(rest), mapping);
        relocate(ir, body, mapping, location);
        let results = call.results(ir).to_vec().into_iter();
        let results: SmallVec<[_; 4]> =
            results.map(|it| rest.add_argument(ir, it.ty(ir), location)).collect();
        call.replace(ir, results);
        for end in self.returns.iter().map(|&end| mapping.op(end)) {
            let jump = jumps(ir).expect("it was planned for").jump(ir, rest, &returned(ir, end));
            let jump = jump.at(end.location(ir));
            ir.create(InsertPoint::Before(end), &jump);
            end.erase(ir);
        }
        mapping.block(entry).merge_into(ir, block, []);
    }
}

fn returned(ir: &Ir, end: Op) -> SmallVec<[Value; 4]> {
    end.operands(ir).slice(end.exit_operands(ir).expect("the op returns")).to_vec()
}

fn jumps(ir: &Ir) -> Option<&dyn Jumps> {
    let mut dialects = ir.registry().dialects().iter();
    dialects.find_map(|dialect| dialect.interface::<dyn Jumps>()).map(|jumps| jumps as _)
}

/// Makes the locations in the copy of `body` say that it was called from `caller`.
fn relocate(ir: &mut Ir, body: Region, mapping: &Mapping, caller: Location) {
    let called = |ir: &Ir, callee| ir.location(LocationKind::CallSite { callee, caller });
    let mut walker = Walker::pre_order_in(ir, body);
    while let Some(op) = walker.next(ir) {
        mapping.op(op).set_location(ir, called(ir, op.location(ir)));
        let opened =
            op.block(ir).filter(|&it| op.previous(ir).is_none() && Some(it) != body.entry(ir));
        for argument in opened.map(|block| block.arguments(ir).to_vec()).unwrap_or_default() {
            mapping.value(argument).set_location(ir, called(ir, argument.location(ir)));
        }
    }
}
