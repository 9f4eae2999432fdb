//! The typed handlers of a traversal, in a table by kind of op.

use plica_ir::{Context, Op, OpInfo, OpTrait, OpType};
use smallvec::SmallVec;

use super::cursor::Mode;
use super::{BufferDefinition, BufferUse, Continue, Cursor, Step};

type Handler<'h, V, M> = Box<dyn Fn(&mut V, Op, &mut Cursor<M>) -> Step + 'h>;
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

pub(super) struct Table<'h, V, M: Mode> {
    handlers: Vec<Handler<'h, V, M>>,
    /// For each registered op, the positions of its handlers.
    by_op: Vec<SmallVec<[u32; 4]>>,
}

impl<'h, V, M: Mode> Table<'h, V, M> {
    fn new() -> Self {
        Self { handlers: Vec::new(), by_op: Vec::new() }
    }

    fn add(&mut self, cx: &Context, fits: fn(&OpInfo) -> bool, handler: Handler<'h, V, M>) {
        let ops = cx.registry().ops();
        self.by_op.resize_with(ops.len(), SmallVec::new);
        let lists = ops.iter().zip(&mut self.by_op).filter(|(info, _)| fits(info));
        lists.for_each(|(_, list)| list.push(self.handlers.len() as u32));
        self.handlers.push(handler);
    }

    #[inline]
    pub fn dispatch(&self, visitor: &mut V, op: Op, cx: &mut Cursor<M>) -> Step {
        if self.by_op.is_empty() {
            return Ok(Continue);
        }
        let Some(index) = op.kind(cx.ir()).index() else { return Ok(Continue) };
        for &position in &self.by_op[index] {
            cx.aim(op);
            let flow = self.handlers[position as usize](visitor, op, cx)?;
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
