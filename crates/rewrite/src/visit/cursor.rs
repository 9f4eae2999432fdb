//! Where a traversal is, and what surrounds that place.

use std::cell::RefCell;
use std::ops::{Deref, DerefMut};

use plica_ir::affine::Bounds;
use plica_ir::interfaces::{Fact, Loop};
use plica_ir::{Builder, InsertPoint, Ir, Op, OpName, OpState, OpType, Value};

use super::scopes::Scopes;
use super::wrap::Wrapping;

/// The [`Cursor`] of a [`Visitor`](super::Visitor). It dereferences to the [`Ir`].
pub type Visit<'a> = Cursor<'a, Reading>;

/// The [`Cursor`] of a [`Mutator`](super::Mutator). It dereferences to a [`Builder`].
pub type Mutate<'a> = Cursor<'a, Editing>;

/// Marks what belongs to a [`Visitor`](super::Visitor).
pub struct Reading;

/// Marks what belongs to a [`Mutator`](super::Mutator).
pub struct Editing;

/// How the two kinds of traversal differ.
pub trait Mode: Sized + 'static {
    const EDITS: bool;
    type Access<'a>;

    fn ir<'c>(access: &'c Self::Access<'_>) -> &'c Ir;

    /// Gets ready for a handler of `op`.
    fn aim(_access: &mut Self::Access<'_>, _op: Op) {}

    /// Does what was put off until the end of a statement.
    fn finish(_cx: &mut Cursor<Self>, _statement: Op) {}
}

impl Mode for Reading {
    const EDITS: bool = false;
    type Access<'a> = &'a Ir;

    #[inline]
    fn ir<'c>(access: &'c &Ir) -> &'c Ir {
        access
    }
}

impl Mode for Editing {
    const EDITS: bool = true;
    type Access<'a> = Builder<'a>;

    #[inline]
    fn ir<'c>(access: &'c Builder) -> &'c Ir {
        access
    }

    #[inline]
    fn aim(b: &mut Builder, op: Op) {
        b.set_point(InsertPoint::Before(op));
        b.set_location(op.location(b));
    }

    #[inline]
    fn finish(cx: &mut Mutate, statement: Op) {
        while let Some(wrapping) = cx.wrappings.pop_if(|it| it.statement == statement) {
            wrapping.apply(&mut cx.access);
        }
    }
}

/// The IR, and what is known at the op that a handler was called for. Each answer is worked out
/// when it is first asked for, so a pass pays only for what it uses.
pub struct Cursor<'a, M: Mode> {
    access: M::Access<'a>,
    pub(super) op: Op,
    pub(super) statement: Op,
    scopes: RefCell<Scopes>,
    wrappings: Vec<Wrapping>,
}

impl<'a, M: Mode> Cursor<'a, M> {
    pub(super) fn new(access: M::Access<'a>, op: Op) -> Self {
        Self { access, op, statement: op, scopes: RefCell::default(), wrappings: Vec::new() }
    }

    #[inline]
    pub(super) fn ir(&self) -> &Ir {
        M::ir(&self.access)
    }

    /// Whether a handler has erased `op`.
    #[inline]
    pub(super) fn is_gone(&self, op: Op) -> bool {
        M::EDITS && !op.is_live(self.ir())
    }

    #[inline]
    pub(super) fn aim(&mut self, op: Op) {
        self.op = op;
        M::aim(&mut self.access, op);
    }

    /// The statement whose [tree](super::Order::Trees) is being visited. In program order, the op.
    pub fn statement(&self) -> Op {
        self.statement
    }

    /// The ops around this one, innermost first.
    pub fn enclosing(&self) -> impl Iterator<Item = Op> {
        self.op.ancestors(self.ir())
    }

    /// The [`Loop`]s around this op, innermost first.
    pub fn loops(&self) -> impl Iterator<Item = Op> {
        self.enclosing().filter(|op| op.interface::<dyn Loop>(self.ir()).is_some())
    }

    /// The buffers that this op could name, from the outermost to the latest.
    pub fn buffers(&self) -> Vec<Value> {
        self.scopes.borrow_mut().buffers(self.ir(), self.op)
    }

    /// What holds whenever this op runs, by the loops and conditions around it and the assertions
    /// and assumptions before it. An expression has the facts of its own place, not of its user's.
    pub fn facts(&self) -> Vec<Fact> {
        self.scopes.borrow_mut().facts(self.ir(), self.op)
    }

    /// Whether `condition` is true here, if a [fact](Self::facts) says.
    pub fn truth(&self, condition: Value) -> Option<bool> {
        self.facts().iter().find_map(|fact| match *fact {
            Fact::Is(value, truth) if value == condition => Some(truth),
            _ => None,
        })
    }

    /// The bounds on `value`, as a signed number, from the [facts](Self::facts) that compare it
    /// with constants.
    pub fn bounds(&self, value: Value) -> Bounds {
        Fact::bounds(self.ir(), &self.facts(), value)
    }
}

impl Mutate<'_> {
    /// Puts the [statement](Self::statement) into a new op, once it has been visited, along with
    /// the expressions that it can take with it; see [`wrap`](super::wrap()).
    ///
    /// Asking twice for the same wrapper wraps once. Of different ones, the first is outermost.
    pub fn wrap_statement<Exit: OpType>(&mut self, wrapper: OpState) {
        let (statement, exit) = (self.statement, OpName::of::<Exit>(self));
        let wrapping = Wrapping { statement, wrapper, exit };
        let own = self.wrappings.iter().rev().take_while(|it| it.statement == statement);
        if !own.clone().any(|earlier| earlier.is_like(&wrapping)) {
            self.wrappings.insert(self.wrappings.len() - own.count(), wrapping);
        }
    }
}

impl Deref for Visit<'_> {
    type Target = Ir;

    #[inline]
    fn deref(&self) -> &Ir {
        self.access
    }
}

impl<'a> Deref for Mutate<'a> {
    type Target = Builder<'a>;

    #[inline]
    fn deref(&self) -> &Builder<'a> {
        &self.access
    }
}

impl DerefMut for Mutate<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.access
    }
}
