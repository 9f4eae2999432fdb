//! The traversal itself, with a stack of its own.

use hashbrown::HashMap;
use plica_ir::{Block, BodyId, Handle, Ir, Op, SideTable, Value};

use super::cursor::Mode;
use super::{
    BufferDefinition, BufferUse, Continue, Cursor, Flow, Handlers, Order, Skip, Step, Stop,
    is_statement,
};

pub fn run<V, M, Enter, Leave>(
    visitor: &mut V,
    order: Order,
    (enter, leave): (Enter, Leave),
    handlers: &Handlers<V, M>,
    cx: Cursor<M>,
) -> Step
where
    M: Mode,
    Enter: Fn(&mut V, Op, &mut Cursor<M>) -> Step,
    Leave: Fn(&mut V, Op, &mut Cursor<M>) -> Step,
{
    let (root, seen, path) = (cx.op, Seen::default(), Vec::new());
    let mut driver = Driver { visitor, order, enter, leave, handlers, cx, seen, path };
    driver.run(root)
}

struct Driver<'d, 'h, 'a, V, M: Mode, Enter, Leave> {
    visitor: &'d mut V,
    order: Order,
    enter: Enter,
    leave: Leave,
    handlers: &'d Handlers<'h, V, M>,
    cx: Cursor<'a, M>,
    seen: Seen,
    /// The ops from a statement to the expression at hand, each with its next operand.
    path: Vec<(Op, usize)>,
}

/// The ops that have been met as trees. A side table is an array for only one body, so each has its
/// own.
#[derive(Default)]
struct Seen {
    body: Option<BodyId>,
    here: SideTable<Op, ()>,
    elsewhere: HashMap<Option<BodyId>, SideTable<Op, ()>>,
}

impl Seen {
    #[inline]
    fn turn_to(&mut self, body: BodyId) {
        if self.body != Some(body) {
            let table = self.elsewhere.remove(&Some(body)).unwrap_or_default();
            self.elsewhere
                .insert(self.body.replace(body), std::mem::replace(&mut self.here, table));
        }
    }

    /// Says whether `op` is new.
    #[inline]
    fn add(&mut self, op: Op) -> bool {
        self.here.insert(op, ()).is_none()
    }
}

/// The position in the regions of one op.
#[derive(Clone, Copy)]
struct Level {
    owner: Op,
    next_region: usize,
    next_block: Option<Block>,
    block: Option<Block>,
    next_op: Option<Op>,
    /// The op at hand and the one before it, by which to go on if a handler erases `next_op`.
    landmarks: [Option<Op>; 2],
}

impl Level {
    fn inside(owner: Op) -> Self {
        let (next_block, block, next_op, landmarks) = Default::default();
        Self { owner, next_region: 0, next_block, block, next_op, landmarks }
    }

    /// The next op of the block.
    #[inline]
    fn advance<M: Mode>(&mut self, ir: &Ir) -> Option<Op> {
        let mut op = self.next_op?;
        if M::EDITS {
            op = if op.is_live(ir) { op } else { self.recover(ir)? };
            self.landmarks = [Some(op), op.previous(ir)];
        }
        self.next_op = op.next(ir);
        Some(op)
    }

    #[cold]
    fn recover(&mut self, ir: &Ir) -> Option<Op> {
        self.next_op = None;
        let block = self.block.filter(|block| block.is_live(ir))?;
        let in_block = |op: &Op| op.is_live(ir).then(|| block.ancestor_of(ir, *op))?;
        match self.landmarks.iter().flatten().find_map(in_block) {
            Some(landmark) => landmark.next(ir),
            None if self.landmarks[1].is_none() => block.first_op(ir),
            None => panic!("a mutator erased its op, and those on both sides of it"),
        }
    }

    /// Goes on to the next block, of this region or a later one.
    fn next_block(&mut self, ir: &Ir) -> Option<Block> {
        self.owner.is_live(ir).then_some(())?;
        if self.next_block.is_some_and(|block| !block.is_live(ir)) {
            self.next_block = self.block.filter(|it| it.is_live(ir)).and_then(|it| it.next(ir));
        }
        while self.next_block.is_none() {
            (self.next_region < self.owner.region_count(ir)).then_some(())?;
            self.next_block = self.owner.region(ir, self.next_region).entry(ir);
            self.next_region += 1;
        }
        let block = self.next_block?;
        (self.block, self.next_block) = (Some(block), block.next(ir));
        (self.next_op, self.landmarks) = (block.first_op(ir), [None; 2]);
        Some(block)
    }
}

/// Returns from the function unless the step says to continue with `$op`, and it is still there.
macro_rules! proceed {
    ($driver:ident, $op:expr, $step:expr) => {
        match $step? {
            Continue if $driver.cx.is_gone($op) => return Ok(Skip),
            Continue => {}
            other => return Ok(other),
        }
    };
}

impl<V, M, Enter, Leave> Driver<'_, '_, '_, V, M, Enter, Leave>
where
    M: Mode,
    Enter: Fn(&mut V, Op, &mut Cursor<M>) -> Step,
    Leave: Fn(&mut V, Op, &mut Cursor<M>) -> Step,
{
    fn run(&mut self, root: Op) -> Step {
        let (mut at, mut above) = (Level::inside(root), Vec::new());
        let mut flow = self.open(root)?;
        if flow != Continue {
            M::finish(&mut self.cx, root);
            return Ok(if flow == Stop { Stop } else { Continue });
        }
        while flow != Stop {
            flow = if let Some(op) = at.advance::<M>(self.cx.ir()) {
                if self.order == Order::Trees && !is_statement(self.cx.ir(), op) {
                    continue;
                }
                match self.open(op)? {
                    Continue if op.has_regions(self.cx.ir()) => {
                        above.push(std::mem::replace(&mut at, Level::inside(op)));
                        Continue
                    }
                    flow => self.close(op, flow)?,
                }
            } else if let Some(block) = at.next_block(self.cx.ir()) {
                self.define_arguments(at.owner, block)?
            } else {
                let flow = self.close(at.owner, Continue)?;
                let Some(outer) = above.pop() else {
                    return Ok(if flow == Stop { Stop } else { Continue });
                };
                at = outer;
                flow
            };
        }
        for level in [at].iter().chain(above.iter().rev()) {
            M::finish(&mut self.cx, level.owner);
        }
        Ok(Stop)
    }

    /// Takes a statement up to its regions.
    #[inline(always)]
    fn open(&mut self, op: Op) -> Step {
        self.cx.statement = op;
        proceed!(self, op, self.enter(op));
        if self.order == Order::Trees {
            proceed!(self, op, self.visit_expressions(op));
        }
        Ok(Continue)
    }

    /// Ends a statement, whose start went as `flow` says.
    #[inline(always)]
    fn close(&mut self, op: Op, mut flow: Flow) -> Step {
        if flow == Continue && !self.cx.is_gone(op) {
            self.cx.statement = op;
            flow = self.leave(op)?;
        }
        M::finish(&mut self.cx, op);
        Ok(flow)
    }

    #[inline(always)]
    fn enter(&mut self, op: Op) -> Step {
        self.cx.aim(op);
        proceed!(self, op, (self.enter)(self.visitor, op, &mut self.cx));
        proceed!(self, op, self.handlers.before.dispatch(self.visitor, op, &mut self.cx));
        Ok(Continue)
    }

    #[inline(always)]
    fn leave(&mut self, op: Op) -> Step {
        if self.handlers.on_use.is_some() || self.handlers.on_definition.is_some() {
            proceed!(self, op, self.report_buffers(op));
        }
        proceed!(self, op, self.handlers.after.dispatch(self.visitor, op, &mut self.cx));
        self.cx.aim(op);
        (self.leave)(self.visitor, op, &mut self.cx)
    }

    fn visit_expressions(&mut self, statement: Op) -> Step {
        self.seen.turn_to(statement.body());
        self.seen.add(statement);
        self.path.clear();
        let (mut op, mut position) = (statement, 0);
        loop {
            let (ir, is_gone) = (self.cx.ir(), self.cx.is_gone(op));
            let flow = match (!is_gone).then(|| op.operands(ir).get(position)).flatten() {
                Some(operand) => {
                    position += 1;
                    let is_new = |child: &Op| self.seen.add(*child);
                    let child = operand.defining_op(ir).filter(is_new);
                    let Some(child) = child.filter(|&it| !is_statement(ir, it)) else { continue };
                    let flow = self.enter(child)?;
                    if flow == Continue {
                        self.path.push((op, position));
                        (op, position) = (child, 0);
                    } else {
                        self.pass_over_replacement(op, position);
                    }
                    flow
                }
                None => {
                    let Some(parent) = self.path.pop() else { return Ok(Continue) };
                    let flow = if is_gone { Continue } else { self.leave(op)? };
                    (op, position) = parent;
                    self.pass_over_replacement(op, position);
                    flow
                }
            };
            if flow == Stop {
                return Ok(Stop);
            }
        }
    }

    /// What a mutator put in the place of the operand before `position` is not to be met through
    /// another user.
    #[inline]
    fn pass_over_replacement(&mut self, op: Op, position: usize) {
        if M::EDITS && !self.cx.is_gone(op) {
            let ir = self.cx.ir();
            let new = op.operands(ir).get(position - 1).and_then(|it| it.defining_op(ir));
            new.into_iter().for_each(|new| _ = self.seen.add(new));
        }
    }

    fn report_buffers(&mut self, op: Op) -> Step {
        if let Some(handler) = self.handlers.on_use {
            for access in BufferUse::all_of(self.cx.ir(), op) {
                self.cx.aim(op);
                proceed!(self, op, handler(self.visitor, access, &mut self.cx));
            }
        }
        self.define(op, &op.results(self.cx.ir()).to_vec())
    }

    fn define_arguments(&mut self, owner: Op, block: Block) -> Step {
        self.cx.statement = owner;
        match self.handlers.on_definition {
            Some(_) => self.define(owner, &block.arguments(self.cx.ir()).to_vec()),
            None => Ok(Continue),
        }
    }

    fn define(&mut self, op: Op, values: &[Value]) -> Step {
        let Some(handler) = self.handlers.on_definition else { return Ok(Continue) };
        for &value in values {
            let ir = self.cx.ir();
            if let Some(definition) =
                value.is_live(ir).then(|| BufferDefinition::of(ir, value)).flatten()
            {
                self.cx.aim(op);
                proceed!(self, op, handler(self.visitor, definition, &mut self.cx));
            }
        }
        Ok(Continue)
    }
}
