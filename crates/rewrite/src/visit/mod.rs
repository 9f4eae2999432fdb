//! Passes that are written by overriding a few methods, while the default goes on through the IR.
//!
//! A [`Visitor`] reads and a [`Mutator`] edits. Both see every op on the way in and on the way out,
//! and list typed [`Handlers`] for the ops, traits and interfaces that they care about. Their
//! [`Cursor`] knows what surrounds the op. Nothing recurses, so the IR may have any depth.
//! `docs/visitors.md` has examples.

mod buffers;
mod cursor;
mod driver;
mod edits;
mod handlers;
mod scopes;
mod wrap;

pub use Flow::{Continue, Skip, Stop};
pub use buffers::{BufferDefinition, BufferOrigin, BufferUse};
pub use cursor::{Cursor, Editing, Mutate, Reading, Visit};
pub use edits::{
    flatten_scopes, record_origin, refresh_labels, rename, substitute, substitute_counter,
};
pub use handlers::Handlers;
use plica_ir::{Builder, Diagnostic, InsertPoint, Ir, Op, Terminator};
pub use wrap::wrap;

/// How a traversal goes on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// With the op's next handler, and then with its children.
    Continue,
    /// Without any more handlers for this op, and without its children.
    Skip,
    /// Not at all.
    Stop,
}

/// What a hook or a handler answers. An error ends the traversal.
pub type Step = Result<Flow, Diagnostic>;

/// The order in which a traversal meets ops.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Every op, as it stands in its block. An op's children are the ops in its regions.
    Program,
    /// Every [statement](is_statement), as it stands in its block. An op's children are the
    /// expressions that compute its operands, and then the statements in its regions. A shared
    /// expression is met once, under its first user, and an unused one is not met.
    Trees,
}

/// Whether `op` has regions, may have effects, ends a block or defines a buffer. Any other op is an
/// expression.
#[inline]
pub fn is_statement(ir: &Ir, op: Op) -> bool {
    let Some(info) = op.info(ir) else { return true };
    // Loads and stores say so in their declaration, which is quicker than listing their effects.
    let is_access = || info.def().operands.iter().any(|operand| !operand.effects.is_empty());
    op.has_regions(ir)
        || info.has_trait::<Terminator>()
        || is_access()
        || !op.has_no_effects(ir)
        || op.results(ir).types().any(|ty| buffers::is_buffer(ir, ty))
}

/// A traversal that reads the IR.
pub trait Visitor: Sized {
    /// Whether operands are followed as expression trees.
    const ORDER: Order = Order::Program;

    /// Lists the typed handlers.
    fn handlers(_on: &mut Handlers<Self, Reading>) {}

    /// Called for every op, before its handlers and its children.
    #[inline]
    fn enter(&mut self, _op: Op, _cx: &mut Visit) -> Step {
        Ok(Continue)
    }

    /// Called for every op that was not skipped, after its children and its handlers.
    #[inline]
    fn leave(&mut self, _op: Op, _cx: &mut Visit) -> Step {
        Ok(Continue)
    }

    /// Visits `root` and what is in it. The answer is [`Stop`] if a handler gave that.
    fn visit(&mut self, ir: &Ir, root: Op) -> Step {
        let mut handlers = Handlers::new(ir);
        Self::handlers(&mut handlers);
        let cursor = Cursor::new(ir, root);
        driver::run(self, Self::ORDER, (Self::enter, Self::leave), &handlers, cursor)
    }
}

/// A traversal that edits the IR, through a builder that stands just before each op.
///
/// A handler keeps its op, or edits, replaces, erases or [wraps](Cursor::wrap_statement) it, and may
/// create any number of ops around it. Those are not visited, and neither are the children of an op
/// that is gone. It may erase later ops, but leaves them in their order.
pub trait Mutator: Sized {
    /// Whether operands are followed as expression trees.
    const ORDER: Order = Order::Program;

    /// Lists the typed handlers.
    fn handlers(_on: &mut Handlers<Self, Editing>) {}

    /// Called for every op, before its handlers and its children.
    #[inline]
    fn enter(&mut self, _op: Op, _cx: &mut Mutate) -> Step {
        Ok(Continue)
    }

    /// Called for every op that is still there and was not skipped, after its children and its
    /// handlers.
    #[inline]
    fn leave(&mut self, _op: Op, _cx: &mut Mutate) -> Step {
        Ok(Continue)
    }

    /// Visits `root` and what is in it. The answer is [`Stop`] if a handler gave that.
    fn mutate(&mut self, ir: &mut Ir, root: Op) -> Step {
        let mut handlers = Handlers::new(ir);
        Self::handlers(&mut handlers);
        let cursor = Cursor::new(Builder::new(ir, InsertPoint::Before(root)), root);
        driver::run(self, Self::ORDER, (Self::enter, Self::leave), &handlers, cursor)
    }
}
