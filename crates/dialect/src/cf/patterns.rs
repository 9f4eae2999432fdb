//! The canonical form of control flow: no decided branch, and no block that only passes control on.

use std::collections::HashSet;

use plica_ir::interfaces::Branch;
use plica_ir::number::Int;
use plica_ir::*;
use smallvec::SmallVec;

use super::{Assert, Br, CondBr, Switch};
use crate::{arith, ub};

/// Where an edge leads, and what it passes.
#[derive(Clone, PartialEq)]
struct Target {
    block: Block,
    values: SmallVec<[Value; 4]>,
}

impl Target {
    fn of<T: Branch + OpType>(ir: &Ir, branch: T, index: usize) -> Self {
        let op: Op = branch.into();
        let values = op.operands(ir).slice(branch.successor_operands(ir, index)).to_vec();
        Self { block: op.successor(ir, index), values }
    }

    /// Where control goes next, given the `jump` that is all there is in the block.
    fn through(&self, ir: &Ir, jump: Br) -> Self {
        let resolve = |value: Value| match value.definition(ir) {
            Definition::Argument(block, index) if block == self.block => self.values[index],
            _ => value,
        };
        Self { block: jump.dest(ir), values: jump.dest_operands(ir).map(resolve).collect() }
    }

    /// Makes this the successor of `branch` at `index`.
    fn assign<T: Branch + OpType>(&self, ir: &mut Ir, branch: T, index: usize) {
        branch.into().set_successor(ir, index, self.block);
        branch.set_successor_operands(ir, index, &self.values);
    }

    /// Replaces `op` by a jump here.
    fn jump(self, b: &mut Builder, op: impl Into<Op>) -> Option<()> {
        Br::create(b, self.values, self.block);
        b.erase(op);
        Some(())
    }
}

/// The one op of a block that does nothing but jump on.
fn lone_jump(ir: &Ir, block: Block) -> Option<Br> {
    let jump = block.first_op(ir)?.cast::<Br>(ir)?;
    let is_passed_on = |argument: Value| argument.users(ir).all(|user| user == *jump);
    block.arguments(ir).all(is_passed_on).then_some(jump)
}

/// The lone jumps that control passes from `block` on, unless it never gets to a decision.
fn jumps_from(ir: &Ir, block: Block) -> Option<SmallVec<[Br; 4]>> {
    /// How many blocks to look ahead for an endless loop that is not made of lone jumps.
    const LOOKAHEAD: usize = 16;
    let mut jumps = SmallVec::<[Br; 4]>::from_iter([lone_jump(ir, block)?]);
    while let Some(jump) = lone_jump(ir, jumps[jumps.len() - 1].dest(ir)) {
        // Comparing with the jump at half the distance finds every cycle.
        if jump == jumps[jumps.len() / 2] {
            return None;
        }
        jumps.push(jump);
    }
    let onward = |block: &Block| Some(block.last_op(ir)?.cast::<Br>(ir)?.dest(ir));
    let mut seen = SmallVec::<[Block; LOOKAHEAD]>::new();
    for block in std::iter::successors(Some(jumps.last()?.dest(ir)), onward).take(LOOKAHEAD) {
        if seen.contains(&block) {
            return None;
        }
        seen.push(block);
    }
    Some(jumps)
}

/// Where `target` leads past all lone jumps, if there are any. They are shortened too, so that no
/// other edge follows the chain again.
fn past_jumps(ir: &mut Ir, target: &Target) -> Option<Target> {
    let jumps = jumps_from(ir, target.block)?;
    for pair in jumps.windows(2).rev() {
        Target::of(ir, pair[0], 0).through(ir, pair[1]).assign(ir, pair[0], 0);
    }
    Some(target.through(ir, jumps[0]))
}

/// `br ^a` where `^a: br ^b` becomes `br ^b`, and likewise for each successor of any branch.
pub(super) fn skip_empty_blocks<T: Branch + OpType>(branch: T, b: &mut Builder) -> Option<()> {
    let (op, revision): (Op, _) = (branch.into(), b.revision());
    let (count, mut passed) = (op.successors(b).len(), Vec::new());
    for index in 0..count {
        if lone_jump(b, op.successor(b, index)).is_some()
            && let target = Target::of(b, branch, index)
            && let Some(target) = past_jumps(b, &target)
        {
            op.set_successor(b, index, target.block);
            passed.push((Edge { op, index }, target.values));
        }
    }
    Edge::set_all_operands(b, &passed);
    (b.revision() != revision).then(|| op.set_discardable_attrs(b, &[]))
}

/// An assertion that is known to hold goes.
pub(super) fn assert_true(op: Assert, b: &mut Builder) -> Option<()> {
    op.arg(b).constant::<bool>(b)?.then(|| b.erase(op))
}

/// A block that only one jump leads to joins the block of that jump.
pub(super) fn merge_successor(op: Br, b: &mut Builder) -> Option<()> {
    /// A block this long waits for the jumps above to go first, or it would move once for each.
    const LONG_BLOCK: usize = 64;
    let dest = op.dest(b);
    let block = dest.single_predecessor(b).filter(|&block| block != dest)?;
    let above = block.single_predecessor(b).and_then(|it| it.last_op(b));
    if above.is_some_and(|it| it.is::<Br>(b)) && dest.ops(b).nth(LONG_BLOCK).is_some() {
        return None;
    }
    // In a loop that was cut off, the block may be passed its own values.
    if op.dest_operands(b).any(|value| value.block(b) == Some(dest)) {
        return None;
    }
    let values = op.dest_operands(b).to_vec();
    b.erase(op);
    dest.merge_into(b, block, values);
    Some(())
}

/// A branch on a constant becomes a jump.
pub(super) fn constant_condition<T: Branch + OpType>(op: T, b: &mut Builder) -> Option<()> {
    let taken = op.taken_successor(&FoldContext::new(b, op.into()))?;
    Target::of(b, op, taken).jump(b, op)
}

/// `cond_br %c, ^a(%x), ^a(%y)` becomes `br ^a(select %c, %x, %y)`. That pays only if there is
/// nothing to select, or if `^a` can then be merged.
pub(super) fn same_successors(op: CondBr, b: &mut Builder) -> Option<()> {
    let dest = Some(op.true_dest(b)).filter(|&dest| dest == op.false_dest(b))?;
    let (mut target, otherwise) = (Target::of(b, op, 0), Target::of(b, op, 1));
    if target != otherwise && dest.edges(b).any(|edge| edge.op != *op) {
        return None;
    }
    let condition = op.condition(b);
    for (value, other) in target.values.iter_mut().zip(otherwise.values) {
        if *value != other {
            *value = arith::Select::create(b, condition, *value, other).result(b);
        }
    }
    target.jump(b, op)
}

/// The only edge to the block of `op`, if it comes from a `T` with the same first operand.
fn earlier_decision<T: OpType>(ir: &Ir, op: T) -> Option<(T, usize)> {
    let op: Op = op.into();
    let mut edges = op.block(ir)?.edges(ir);
    let edge = edges.next().filter(|edge| edge.op != op && edges.next().is_none())?;
    let earlier = edge.op.cast::<T>(ir).filter(|_| edge.op.operand(ir, 0) == op.operand(ir, 0))?;
    Some((earlier, edge.index))
}

/// A branch on the condition that led to its block goes the same way.
pub(super) fn repeated_condition(op: CondBr, b: &mut Builder) -> Option<()> {
    let (_, side) = earlier_decision(b, op)?;
    Target::of(b, op, side).jump(b, op)
}

/// In a block that only one side of a branch leads to, the condition is a constant.
pub(super) fn propagate_condition(op: CondBr, b: &mut Builder) -> Option<()> {
    const FEW_USES: usize = 16;
    let (condition, revision) = (op.condition(b), b.revision());
    for (dest, truth) in [(op.true_dest(b), true), (op.false_dest(b), false)] {
        if condition.has_one_use(b) || dest.single_predecessor(b).is_none_or(|from| from == dest) {
            continue;
        }
        // Thousands of branches may share one condition, and then the block is the shorter list.
        let users: SmallVec<[Op; 4]> = match condition.users(b).nth(FEW_USES) {
            None => condition.users(b).filter(|user| user.block(b) == Some(dest)).collect(),
            Some(_) => dest.ops(b).filter(|op| op.operands(b).any(|it| it == condition)).collect(),
        };
        if !users.is_empty() {
            let known = b.constant(truth, Type::I1);
            users.into_iter().for_each(|user| user.replace_uses_of(b, condition, known));
        }
    }
    (b.revision() != revision).then_some(())
}

/// A branch never takes the side that is only `ub.unreachable`.
pub(super) fn avoid_unreachable(op: CondBr, b: &mut Builder) -> Option<()> {
    let is_dead_end = |dest: Block| dest.first_op(b).is_some_and(|it| it.is::<ub::Unreachable>(b));
    let side = op.successors(b).position(is_dead_end)?;
    Target::of(b, op, 1 - side).jump(b, op)
}

/// A switch with no cases becomes a jump.
pub(super) fn only_default(op: Switch, b: &mut Builder) -> Option<()> {
    if op.case_destinations(b).len() > 0 {
        return None;
    }
    Target::of(b, op, 0).jump(b, op)
}

/// Replaces a switch by one without the cases that `is_needless` picks, if there are any.
fn drop_cases(
    op: Switch,
    b: &mut Builder,
    mut is_needless: impl FnMut(&Int, &Target) -> bool,
) -> Option<()> {
    let targets =
        op.case_targets(b).map(|(block, values)| Target { block, values: values.to_vec() });
    let cases = op.values(b).into_iter().zip(targets);
    let kept: Vec<_> = cases.filter(|(value, target)| !is_needless(value, target)).collect();
    if kept.len() == op.case_destinations(b).len() {
        return None;
    }
    let (flag, default) = (op.flag(b), Target::of(b, op, 0));
    let cases = kept.iter().map(|(value, to)| (value.clone(), to.block, &to.values[..]));
    Switch::with_cases(b, flag, (default.block, &default.values), cases);
    b.erase(op);
    Some(())
}

/// A case that does what the default does goes, with the later cases for its value that it hides.
pub(super) fn cases_like_default(op: Switch, b: &mut Builder) -> Option<()> {
    op.case_destinations(b).find(|&dest| dest == op.default_destination(b))?;
    let (default, mut gone) = (Target::of(b, op, 0), HashSet::new());
    let mut seen = HashSet::new();
    drop_cases(op, b, |value, target| {
        if seen.insert(value.clone()) && *target == default {
            gone.insert(value.clone());
        }
        *target == default || gone.contains(value)
    })
}

/// A switch on the flag whose case led to its block goes the way of that case's value.
pub(super) fn repeated_case(op: Switch, b: &mut Builder) -> Option<()> {
    let (earlier, successor) = earlier_decision(b, op)?;
    let value = earlier.case_values(b)?.int(successor.checked_sub(1)?)?;
    Target::of(b, op, op.successor_for(b, &value)).jump(b, op)
}

/// After the default of a switch on the same flag, the values of its cases cannot occur.
pub(super) fn excluded_cases(op: Switch, b: &mut Builder) -> Option<()> {
    let (earlier, _) = earlier_decision(b, op).filter(|&(_, successor)| successor == 0)?;
    let excluded: HashSet<Int> = earlier.values(b).into_iter().collect();
    drop_cases(op, b, |value, _| excluded.contains(value))
}
