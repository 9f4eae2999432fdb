//! Brings each forward value that the backward part uses into scope there.
//!
//! A value is recalled once, at the start of the mirror image of the block that defines it. That
//! runs once for each run of the block, so recomputing an op there is never speculation.

use hashbrown::{HashMap, HashSet};
use plica_dialect::arith::CmpF;
use plica_dialect::memref;
use plica_ir::{Block, Builder, Diagnostic, InsertPoint, Ir, Mapping, Op, Type, Value};

use super::activity::Activity;
use super::buffers::clear;
use super::shadows::Shadows;
use super::shape::*;
use super::sweep::Mirrors;
use super::tape::{Frame, Stack};
use super::{GradOptions, Save};

struct Recall<'a> {
    /// The op between the two parts, in the function's own block.
    cut: Op,
    starts: HashMap<Block, Op>,
    /// The ops that run again if their results are needed.
    repeated: HashSet<Op>,
    recalled: HashMap<Value, Value>,
    stacks: Vec<(Type, Stack)>,
    frames: HashMap<Block, Vec<(Type, Frame)>>,
    shadows: &'a Shadows,
    options: GradOptions,
}

pub fn recall(
    ir: &mut Ir,
    cut: Op,
    mirrors: Mirrors,
    activity: &Activity,
    shadows: &Shadows,
    options: GradOptions,
) -> Result<(), Diagnostic> {
    let Mirrors { starts: order, counters: recalled } = mirrors;
    let (starts, stacks, frames) = (order.iter().copied().collect(), Vec::new(), HashMap::new());
    let repeated = HashSet::new();
    let mut this = Recall { cut, starts, repeated, recalled, stacks, frames, shadows, options };
    for &(block, _) in &order {
        this.plan(ir, block, activity)?;
    }

    let after_cut = std::iter::successors(cut.next(ir), |op| op.next(ir));
    let backward: Vec<Op> = after_cut.flat_map(|op| op.walk(ir)).collect();
    let counters = this.recalled.values().filter_map(|counter| counter.defining_op(ir));
    let spared = order.iter().map(|it| it.1).chain(counters).collect();
    erase_dead(ir, &backward, &spared);
    if options.save == Save::Auto {
        this.compare_early(ir, &backward);
    }
    for op in backward {
        for index in 0..if op.is_live(ir) { op.operands(ir).len() } else { 0 } {
            let value = this.value(ir, op.operand(ir, index))?;
            op.set_operand(ir, index, value);
        }
    }

    for (block, start) in order {
        for (_, frame) in this.frames.remove(&block).unwrap_or_default() {
            let end = last_place(ir, block);
            frame.push(&mut Builder::before(ir, end));
            frame.pop(&mut Builder::before(ir, start));
        }
    }
    let end = end_of(ir, this.body(ir));
    for (_, stack) in &this.stacks {
        stack.free(&mut Builder::before(ir, end), options.split);
    }
    let all: Vec<Op> = this.body(ir).region(ir).walk(ir).collect();
    erase_dead(ir, &all, &HashSet::new());
    Ok(())
}

/// The op before which a forward block can be added to.
fn last_place(ir: &Ir, block: Block) -> Op {
    rule_of(ir, block.parent(ir)).map_or(end_of(ir, block), Op::from)
}

/// Erases those of `ops`, which are in the program's order, that nothing needs.
fn erase_dead(ir: &mut Ir, ops: &[Op], spared: &HashSet<Op>) {
    for &op in ops.iter().rev() {
        if !op.has_regions(ir) && op.is_dead(ir) && !spared.contains(&op) {
            op.erase(ir);
        }
    }
}

impl Recall<'_> {
    fn body(&self, ir: &Ir) -> Block {
        self.cut.block(ir).expect("the cut is in the function")
    }

    /// Decides which ops of `block` are repeated.
    fn plan(&mut self, ir: &Ir, block: Block, activity: &Activity) -> Result<(), Diagnostic> {
        let is_outermost = block == self.body(ir);
        // The values of the block that can be had without the tape.
        let mut free: HashSet<Value> =
            block.arguments(ir).filter(|it| self.recalled.contains_key(it)).collect();
        for op in block.ops(ir).take_while(|&op| op != self.cut) {
            let is_constant = |it: Value| !is_buffer(ir, it) || activity.classes.is_constant(it);
            let is_pure = !op.has_regions(ir) && op.has_no_effects(ir);
            let is_possible =
                (is_pure || op.is::<memref::Load>(ir)) && op.operands(ir).all(is_constant);
            let is_asked = op.attr(ir, RECOMPUTE).is_some();
            let message = "cannot be recomputed: it has regions, or uses memory that changes";
            op.require(ir, is_possible || !is_asked, message)?;

            let is_free =
                op.operands(ir).all(|it| free.contains(&it) || it.block(ir) != Some(block));
            let is_chosen = match self.options.save {
                _ if is_outermost => is_asked,
                _ if is_asked || op.attr(ir, SAVE).is_some() => is_asked,
                Save::Auto => is_free && op.dialect_name(ir) != "math",
                Save::All => false,
                Save::Least => true,
            };
            let is_forced = op.results(ir).any(|result| {
                self.shadows.scratch.contains(&result)
                    || is_pure && (is_buffer(ir, result) || result.constant_attr(ir).is_some())
            });
            if is_forced || is_possible && is_chosen {
                self.repeated.insert(op);
                free.extend(op.results(ir).filter(|_| is_free));
            }
        }
        Ok(())
    }

    /// Moves each comparison of values that would be kept into the forward part, to keep one bit.
    fn compare_early(&self, ir: &mut Ir, backward: &[Op]) {
        let mut moved = HashMap::new();
        for &op in backward {
            let Some(test) = op.is_live(ir).then(|| op.cast::<CmpF>(ir)).flatten() else {
                continue;
            };
            let (lhs, rhs) = (test.lhs(ir), test.rhs(ir));
            let is_repeated = |op: Op| self.repeated.contains(&op);
            let is_kept = |it: Value| {
                self.at_hand(ir, it).is_none() && !it.defining_op(ir).is_some_and(is_repeated)
            };
            let home = lhs.block(ir).filter(|&it| Some(it) == rhs.block(ir));
            let Some(home) = home.filter(|_| is_kept(lhs) && is_kept(rhs)) else { continue };
            let key = (op.properties(ir).to_vec(), lhs, rhs);
            let early = *moved.entry(key).or_insert_with(|| {
                let point = InsertPoint::Before(last_place(ir, home));
                op.clone_to(ir, point, &mut Mapping::new()).result(ir, 0)
            });
            op.replace(ir, [early]);
        }
    }

    /// What stands for `value` in the backward part, if nothing more must be created for that.
    fn at_hand(&self, ir: &Ir, value: Value) -> Option<Value> {
        if let Some(&known) = self.recalled.get(&value) {
            return Some(known);
        }
        let is_repeated = value.defining_op(ir).is_some_and(|op| self.repeated.contains(&op));
        let is_inner = |block: Block| block != self.body(ir) && self.starts.contains_key(&block);
        (!is_repeated && !value.block(ir).is_some_and(is_inner)).then_some(value)
    }

    fn value(&mut self, ir: &mut Ir, wanted: Value) -> Result<Value, Diagnostic> {
        let mut pending = vec![wanted];
        while let Some(value) = pending.pop() {
            if self.at_hand(ir, value).is_some() {
                continue;
            }
            let Some(op) = value.defining_op(ir).filter(|op| self.repeated.contains(op)) else {
                self.save(ir, value)?;
                continue;
            };
            match op.operands(ir).find(|&operand| self.at_hand(ir, operand).is_none()) {
                Some(missing) => pending.extend([value, missing]),
                None => self.repeat(ir, op),
            }
        }
        Ok(self.at_hand(ir, wanted).expect("it was just recalled"))
    }

    fn repeat(&mut self, ir: &mut Ir, op: Op) {
        let operands = op.operands(ir).filter_map(|it| Some((it, self.at_hand(ir, it)?)));
        let mut mapping: Mapping = operands.collect();
        let start = self.starts[&op.block(ir).expect("the op is in the function")];
        let b = &mut Builder::before(ir, start);
        let copy = b.clone_op(op, &mut mapping);
        self.recalled.extend(op.results(b).zip(copy.results(b)));
        if self.shadows.scratch.contains(&op.result(b, 0)) {
            let shadow = copy.result(b, 0);
            clear(b, shadow);
            let end = end_of(b, start.block(b).expect("the placeholder is in the function"));
            memref::Dealloc::create(&mut Builder::before(b, end), shadow);
        }
    }

    fn save(&mut self, ir: &mut Ir, value: Value) -> Result<(), Diagnostic> {
        let (ty, block) = (value.ty(ir), value.block(ir).expect("the value is in the function"));
        if !Stack::can_hold(ir, ty) {
            let op = value.defining_op(ir).unwrap_or(block.parent(ir));
            let message = format!("defines a {}, which cannot be kept on a tape", ty.display(ir));
            return Err(op.error(ir, message));
        }
        let stack = self.stacks.iter().find(|it| it.0 == ty).map(|it| it.1).unwrap_or_else(|| {
            let first = self.body(ir).first_op(ir).unwrap_or(self.cut);
            let stack = Stack::new(&mut Builder::before(ir, first), ty, self.options.split);
            self.stacks.push((ty, stack));
            stack
        });
        let b = &mut Builder::before(ir, self.starts[&block]);
        let frames = self.frames.entry(block).or_default();
        let position = frames.iter().position(|it| it.0 == ty).unwrap_or_else(|| {
            frames.push((ty, Frame::open(b, stack)));
            frames.len() - 1
        });
        self.recalled.insert(value, frames[position].1.fetch(b, value));
        Ok(())
    }
}
