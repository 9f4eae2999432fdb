//! Turns a region of several blocks into a loop that runs the block whose turn it is.
//!
//! What passes from block to block goes through cells in memory, so the loop carries only the
//! number of the next block. That works for any graph of branches.

use hashbrown::HashMap;
use plica_dialect::arith::{CmpI, CmpIPredicate, Select, constant_index};
use plica_dialect::func::{Func, Return};
use plica_dialect::{cf, memref, scf};
use plica_ir::{Block, Builder, Diagnostic, Edge, InsertPoint, Ir, Mapping, Op, Type, Value};

use super::buffers::{buffer_type, load, store};
use super::shape::{block_of, body_of, end_of};
use super::tape::Stack;

/// The number of the entry block, which nothing branches to. It stands for leaving the region.
const DONE: i64 = 0;

/// Creates an `scf.execute_region` that does what `function` does with these arguments.
pub fn call_in_place(b: &mut Builder, function: Func, arguments: &[Value]) -> Op {
    let results = function.function(b).signature(b).results.to_vec();
    let (region, parameters) = (scf::ExecuteRegion::create(b, results), body_of(b, function));
    let mut mapping: Mapping = parameters.arguments(b).zip(arguments.iter().copied()).collect();
    let (source, target) = (function.body(b), region.body(b));
    source.clone_to(b, target, None, &mut mapping);
    for end in target.ops(b).filter(|op| op.is::<Return>(b)).collect::<Vec<_>>() {
        let state = scf::Yield::state(b, end.operands(b));
        Builder::before(b, end).replace_with(end, state);
    }
    *region
}

#[derive(Default)]
struct Machine {
    numbers: HashMap<Block, i64>,
    cells: HashMap<Value, Value>,
    /// The cells, in the order of their making.
    made: Vec<Value>,
}

/// Leaves the region of `op` with one block.
pub fn make_structured(ir: &mut Ir, op: scf::ExecuteRegion) -> Result<(), Diagnostic> {
    let (region, entry) = (op.body(ir), block_of(ir, *op, 0));
    plica_rewrite::erase_unreachable_blocks(ir, region);
    let blocks: Vec<Block> = region.blocks(ir).skip(1).collect();
    if blocks.is_empty() {
        return Ok(());
    }
    let numbers = blocks.iter().copied().zip(DONE + 1..).collect();
    let mut machine = Machine { numbers, ..Machine::default() };
    let results = op.results(ir).to_vec();
    for &result in &results {
        machine.add_cell(ir, entry, result)?;
    }
    for &block in &blocks {
        machine.spill(ir, entry, block)?;
    }
    let mut successors = Vec::new();
    for block in region.blocks(ir).collect::<Vec<_>>() {
        successors.push(machine.leave(ir, block, &results)?);
    }

    let b = &mut Builder::before(ir, *op);
    b.set_point(InsertPoint::End(entry));
    let done = constant_index(b, DONE);
    let rounds = scf::While::create(b, [successors[0]], [Type::INDEX]);
    let [test, body] = [0, 1].map(|index| rounds.region(b, index).add_block(b, [Type::INDEX]));
    let (turn, inside) = (test.argument(b, 0), &mut b.at_end(test));
    let goes_on = CmpI::create(inside, CmpIPredicate::Ne, turn, done).result(inside);
    scf::Condition::create(inside, goes_on, [turn]);

    let (mut turn, inside) = (body.argument(b, 0), &mut b.at_end(body));
    for (block, &successor) in blocks.into_iter().zip(&successors[1..]) {
        let number = constant_index(inside, machine.numbers[&block]);
        let is_due = CmpI::create(inside, CmpIPredicate::Eq, turn, number).result(inside);
        let choice = scf::If::create(inside, is_due, [Type::INDEX]);
        let (taken, skipped) = (choice.then_region(inside), choice.else_region(inside));
        block.retain_arguments(inside, |_| false);
        block.move_to(inside, taken, None);
        let skipped = skipped.add_block(inside, []);
        scf::Yield::create(&mut inside.at_end(block), [successor]);
        scf::Yield::create(&mut inside.at_end(skipped), [turn]);
        turn = choice.result(inside, 0);
    }
    scf::Yield::create(inside, [turn]);

    let yielded: Vec<Value> = results.iter().map(|it| load(b, machine.cells[it], &[])).collect();
    machine.made.into_iter().for_each(|cell| _ = memref::Dealloc::create(b, cell));
    scf::Yield::create(b, yielded);
    Ok(())
}

impl Machine {
    fn add_cell(&mut self, ir: &mut Ir, entry: Block, value: Value) -> Result<Value, Diagnostic> {
        let (ty, location) = (value.ty(ir), value.location(ir));
        if !Stack::can_hold(ir, ty) {
            let message = format!("cannot differentiate blocks that pass on a {}", ty.display(ir));
            return Err(Diagnostic::error(ir, location, message));
        }
        let (ty, b) = (buffer_type(ir, &[], ty), &mut Builder::new(ir, InsertPoint::Start(entry)));
        b.set_location(location);
        let cell = memref::Alloc::create(b, [], [], ty).memref(b);
        self.cells.insert(value, cell);
        self.made.push(cell);
        Ok(cell)
    }

    /// Moves the arguments of `block` to cells, and those of its values that other blocks use.
    fn spill(&mut self, ir: &mut Ir, entry: Block, block: Block) -> Result<(), Diagnostic> {
        let region = block.region(ir);
        let defined = block.arguments(ir).chain(block.ops(ir).flat_map(|op| op.results(ir)));
        for value in defined.collect::<Vec<_>>() {
            let home = |op: Op| {
                let around = [op].into_iter().chain(op.ancestors(ir));
                around.filter_map(|it| it.block(ir)).find(|it| it.region(ir) == region)
            };
            let definition = value.defining_op(ir);
            let uses = value.uses(ir).filter_map(|it| Some((it, home(it.op)?)));
            let uses: Vec<_> = uses.filter(|it| definition.is_none() || it.1 != block).collect();
            if uses.is_empty() && definition.is_some() {
                continue;
            }
            let cell = self.add_cell(ir, entry, value)?;
            if let Some(op) = definition {
                let b = &mut Builder::before(ir, op);
                store(&mut b.at(InsertPoint::After(op)), value, cell, &[]);
            }
            for (it, home) in uses {
                let b = &mut Builder::before(ir, it.op);
                let loaded = load(&mut b.at(InsertPoint::Start(home)), cell, &[]);
                it.op.set_operand(b, it.index, loaded);
            }
        }
        Ok(())
    }

    /// Replaces the terminator of `block` by stores, and returns the number of the next block.
    fn leave(&self, ir: &mut Ir, block: Block, results: &[Value]) -> Result<Value, Diagnostic> {
        let end = end_of(ir, block);
        let b = &mut Builder::before(ir, end);
        let pass = |b: &mut Builder, values: &[Value], receivers: &[Value]| {
            values.iter().zip(receivers).for_each(|(&it, to)| store(b, it, self.cells[to], &[]));
        };
        let mut next = constant_index(b, DONE);
        if end.is::<scf::Yield>(b) {
            let yielded = end.operands(b).to_vec();
            pass(b, &yielded, results);
        } else {
            let taken = taken_edge(b, end)?;
            for (index, target) in end.successors(b).collect::<Vec<_>>().into_iter().enumerate() {
                let position = constant_index(b, index as i64);
                let is_taken = CmpI::create(b, CmpIPredicate::Eq, taken, position).result(b);
                let number = constant_index(b, self.numbers[&target]);
                next = Select::create(b, is_taken, number, next).result(b);
                let passed = Edge { op: end, index }.operands(b).map(|it| it.to_vec());
                let receivers = target.arguments(b).to_vec();
                let guarded = scf::If::create(b, is_taken, []).then_region(b).add_block(b, []);
                pass(&mut b.at_end(guarded), &passed.unwrap_or_default(), &receivers);
                scf::Yield::create(&mut b.at_end(guarded), []);
            }
        }
        b.erase(end);
        Ok(next)
    }
}

/// Creates the position of the successor that `end` goes to.
fn taken_edge(b: &mut Builder, end: Op) -> Result<Value, Diagnostic> {
    let mut taken = constant_index(b, 0);
    if let Some(branch) = end.cast::<cf::CondBr>(b) {
        let (condition, second) = (branch.condition(b), constant_index(b, 1));
        taken = Select::create(b, condition, taken, second).result(b);
    } else if let Some(switch) = end.cast::<cf::Switch>(b) {
        let (flag, ty) = (switch.flag(b), switch.flag(b).ty(b));
        for (case, value) in switch.values(b).into_iter().enumerate().rev() {
            let value = b.integer(ty, value);
            let (value, position) = (b.constant(value, ty), constant_index(b, case as i64 + 1));
            let matches = CmpI::create(b, CmpIPredicate::Eq, flag, value).result(b);
            taken = Select::create(b, matches, position, taken).result(b);
        }
    } else {
        end.require(b, end.is::<cf::Br>(b), "ends a block in a way that cannot be differentiated")?;
    }
    Ok(taken)
}
