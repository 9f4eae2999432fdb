//! Putting ops into a new one.

use hashbrown::HashSet;
use plica_ir::{
    Builder, ConstantLike, InsertPoint, Ir, Op, OpName, OpState, OpType, Terminator, Use, Value,
};
use smallvec::SmallVec;

use super::is_statement;

/// Moves `ops` into the first region of a new op, which takes the place of the last of them.
///
/// They are in one block and in order, and nothing that stays between them may use them. The
/// values that are used outside go through an `Exit` and become further results of the wrapper.
///
/// # Panics
/// If there are no ops, or the wrapper has no region.
#[track_caller]
pub fn wrap<Exit: OpType>(ir: &mut Ir, ops: &[Op], wrapper: OpState) -> Op {
    let last = *ops.last().expect("there is nothing to wrap");
    wrap_before(ir, last, ops, wrapper, OpName::of::<Exit>(ir))
}

fn wrap_before(ir: &mut Ir, place: Op, ops: &[Op], wrapper: OpState, exit: OpName) -> Op {
    let (block, inside) = (place.block(ir), ops.iter().copied().collect::<HashSet<Op>>());
    let is_outside = |usage: &Use| {
        let holder = block.and_then(|block| block.ancestor_of(ir, usage.op));
        holder.is_none_or(|holder| !inside.contains(&holder))
    };
    let (mut escaping, mut uses) = (SmallVec::<[Value; 4]>::new(), Vec::new());
    for value in ops.iter().flat_map(|op| op.results(ir)) {
        let count = uses.len();
        uses.extend(value.uses(ir).filter(is_outside).map(|usage| (usage, escaping.len())));
        escaping.extend((uses.len() > count).then_some(value));
    }

    let first = wrapper.result_types.len();
    let wrapper = wrapper.with_results(escaping.iter().map(|value| value.ty(ir)));
    let mut b = Builder::before(ir, place);
    let wrapper = b.create(wrapper);
    let body = wrapper.region(&b, 0).add_block(&mut b, []);
    ops.iter().for_each(|op| _ = op.move_to(&mut b, InsertPoint::End(body)));
    let exit = OpState::new(&b, exit).with_operands(escaping);
    b.at_end(body).create(exit);
    for (Use { op, index }, position) in uses {
        op.set_operand(ir, index, wrapper.result(ir, first + position));
    }
    wrapper
}

/// A wrapper that a statement gets once it has been visited.
pub struct Wrapping {
    pub statement: Op,
    pub wrapper: OpState,
    pub exit: OpName,
}

impl Wrapping {
    pub fn is_like(&self, other: &Self) -> bool {
        let [a, b] = [&self.wrapper, &other.wrapper];
        (a.name, &a.operands, &a.properties, a.discardable)
            == (b.name, &b.operands, &b.properties, b.discardable)
    }

    /// A terminator stays outside, and only its expressions are wrapped.
    pub fn apply(self, ir: &mut Ir) {
        let Self { statement, wrapper, exit } = self;
        if statement.is_live(ir) {
            let mut ops = movable_expressions(ir, statement, &wrapper.operands);
            ops.extend((!statement.has_trait::<Terminator>(ir)).then_some(statement));
            if !ops.is_empty() {
                wrap_before(ir, statement, &ops, wrapper, exit);
            }
        }
    }
}

/// The expressions of `statement` that can move down to it, in order.
///
/// Constants stay. So does an index that others use, since an affine op could not take it from a
/// wrapper, and so does a value that is too widely shared to belong to any one statement.
fn movable_expressions(ir: &Ir, statement: Op, needed_outside: &[Value]) -> Vec<Op> {
    const WIDELY_SHARED: usize = 32;
    let Some(block) = statement.block(ir) else { return Vec::new() };
    let (mut moving, mut pending) = (HashSet::new(), vec![statement]);
    moving.insert(statement);
    // An op is looked at again for each user that turns out to move, so also after the last.
    while let Some(user) = pending.pop() {
        for op in user.operands(ir).filter_map(|value| value.defining_op(ir)) {
            let can_follow = |value: Value| {
                let allows = |holder: Op| {
                    moving.contains(&holder)
                        || statement.is_before(ir, holder) && !value.ty(ir).is_index()
                };
                let mut holders = value.users(ir).map(|user| block.ancestor_of(ir, user));
                !needed_outside.contains(&value) && holders.all(|it| it.is_none_or(allows))
            };
            let moves = op.block(ir) == Some(block)
                && op.is_before(ir, user)
                && !op.has_trait::<ConstantLike>(ir)
                && !is_statement(ir, op)
                && op.users(ir).nth(WIDELY_SHARED).is_none()
                && op.results(ir).all(can_follow);
            if moves && moving.insert(op) {
                pending.push(op);
            }
        }
    }
    let mut ops: Vec<Op> = moving.into_iter().filter(|&op| op != statement).collect();
    ops.sort_unstable_by(|&a, &b| b.is_before(ir, a).cmp(&a.is_before(ir, b)));
    ops
}
