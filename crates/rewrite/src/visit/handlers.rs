//! The typed handlers of a traversal, in a table by kind of op.

use std::cell::{Cell, RefCell};

use plica_ir::{Context, Op, OpInfo, OpTrait, OpType};

use super::cursor::Mode;
use super::{BufferDefinition, BufferUse, Continue, Cursor, Step};

type Handler<'h, V, M> = Box<dyn Fn(&mut V, Op, &mut Cursor<M>) -> Step + 'h>;
type Fits = fn(&OpInfo) -> bool;
type Hook<V, T, M> = fn(&mut V, T, &mut Cursor<M>) -> Step;

/// What a [`Visitor`](super::Visitor) or [`Mutator`](super::Mutator) `V` wants to be called for.
///
/// Each handler is a method of `V`, or a closure that captures nothing. All that fit an op are
/// called, in the order of their listing.
pub struct Handlers<'h, V: 'h, M: Mode> {
    context: Context,
    pub(super) before: Table<'h, V, M>,
    pub(super) after: Table<'h, V, M>,
    pub(super) on_definition: Option<Hook<V, BufferDefinition, M>>,
    pub(super) on_use: Option<Hook<V, BufferUse, M>>,
}

/// It is filled in as kinds of op are met, so that a small function pays only for its own.
pub(super) struct Table<'h, V, M: Mode> {
    handlers: Vec<(Fits, Handler<'h, V, M>)>,
    /// For each registered op that has been met, where its list starts and ends in `lists`.
    by_op: Vec<Cell<Option<[u32; 2]>>>,
    /// Lists of positions in `handlers`.
    lists: RefCell<Vec<usize>>,
}

impl<'h, V, M: Mode> Table<'h, V, M> {
    fn new() -> Self {
        Self { handlers: Vec::new(), by_op: Vec::new(), lists: RefCell::default() }
    }

    fn add(&mut self, cx: &Context, fits: Fits, handler: Handler<'h, V, M>) {
        self.by_op.resize(cx.registry().ops().len(), Cell::new(None));
        self.handlers.push((fits, handler));
    }

    #[cold]
    fn meet(&self, cx: &Context, index: usize) -> [u32; 2] {
        let (info, mut lists) = (&cx.registry().ops()[index], self.lists.borrow_mut());
        let start = lists.len();
        lists.extend((0..self.handlers.len()).filter(|&position| self.handlers[position].0(info)));
        let list = [start as u32, lists.len() as u32];
        self.by_op[index].set(Some(list));
        list
    }

    #[inline]
    pub fn dispatch(&self, visitor: &mut V, op: Op, cx: &mut Cursor<M>) -> Step {
        if self.by_op.is_empty() {
            return Ok(Continue);
        }
        let Some(index) = op.kind(cx.ir()).index() else { return Ok(Continue) };
        let [start, end] = self.by_op[index].get().unwrap_or_else(|| self.meet(cx.ir(), index));
        for at in start..end {
            let position = self.lists.borrow()[at as usize];
            cx.aim(op);
            let flow = self.handlers[position].1(visitor, op, cx)?;
            if flow != Continue || cx.is_gone(op) {
                return Ok(flow);
            }
        }
        Ok(Continue)
    }
}

macro_rules! adders {
    ($table:ident, $op:ident, $by_trait:ident, $by_interface:ident, $when:literal) => {
        #[doc = concat!("Calls `handler` for each `T`, ", $when, " its children.")]
        pub fn $op<T: OpType>(&mut self, handler: Hook<V, T, M>) -> &mut Self {
            let fits = |info: &OpInfo| std::ptr::eq(info.def(), T::def());
            self.$table.add(&self.context, fits, Box::new(move |v, op, cx| handler(v, T::wrap(op), cx)));
            self
        }

        #[doc = concat!("Calls `handler` for each op with the trait `T`, ", $when, " its children.")]
        pub fn $by_trait<T: OpTrait>(&mut self, handler: Hook<V, Op, M>) -> &mut Self {
            self.$table.add(&self.context, OpInfo::has_trait::<T>, Box::new(handler));
            self
        }

        #[doc = concat!("Calls `handler` for each op with the interface `I`, ", $when, " its children.")]
        pub fn $by_interface<I: ?Sized + 'static>(
            &mut self,
            handler: fn(&mut V, Op, &I, &mut Cursor<M>) -> Step,
        ) -> &mut Self {
            let fits = |info: &OpInfo| info.slots().get::<fn(Op) -> Box<I>>().is_some();
            let handler: Handler<V, M> = Box::new(move |v, op, cx| {
                let view = op.interface::<I>(cx.ir()).expect("the op has the interface");
                handler(v, op, &view, cx)
            });
            self.$table.add(&self.context, fits, handler);
            self
        }
    };
}

impl<V, M: Mode> Handlers<'_, V, M> {
    pub(super) fn new(cx: &Context) -> Self {
        let (before, after) = (Table::new(), Table::new());
        Self { context: cx.clone(), before, after, on_definition: None, on_use: None }
    }

    adders!(before, enter, enter_trait, enter_interface, "before");
    adders!(after, leave, leave_trait, leave_interface, "after");

    /// Sets the handler for each buffer that is a result, after the children of its op, or a block
    /// argument, before the ops of its block.
    pub fn buffer_definition(&mut self, handler: Hook<V, BufferDefinition, M>) -> &mut Self {
        self.on_definition = Some(handler);
        self
    }

    /// Sets the handler for each access to a buffer, which is called after the children of its op.
    pub fn buffer_use(&mut self, handler: Hook<V, BufferUse, M>) -> &mut Self {
        self.on_use = Some(handler);
        self
    }
}
