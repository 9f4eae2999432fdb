//! Values and their uses.

use std::ops::Range;

use smallvec::SmallVec;

use crate::storage::{Body, Definer, END, Journal, Span, ValueIndex};
use crate::{Attribute, Block, Change, Ir, Location, Op, OpType, Region, Type, Value};

/// Where a value comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Definition {
    /// The op's result at this position.
    Result(Op, usize),
    /// The block's argument at this position.
    Argument(Block, usize),
}

/// One operand of one op.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Use {
    /// The op that has the operand.
    pub op: Op,
    /// The operand's position.
    pub index: usize,
}

impl Value {
    /// Whether the value still exists. An operand that was dropped names one that does not.
    #[inline]
    pub fn is_live(self, ir: &Ir) -> bool {
        let data =
            ir.try_body(self.body).and_then(|it| it.values.slots().get(self.index() as usize));
        data.is_some_and(|data| data.stamp == self.stamp())
    }

    /// The value's type.
    #[inline]
    #[track_caller]
    pub fn ty(self, ir: &Ir) -> Type {
        ir.value_data(self).ty
    }

    /// The op or block that defines the value.
    #[inline]
    #[track_caller]
    pub fn definition(self, ir: &Ir) -> Definition {
        let body = ir.body(self.body);
        match body.live_value(self).definer() {
            Definer::Op(op) => {
                let position = self.index() - body.ops[op].results.start;
                Definition::Result(body.op(op), position as usize)
            }
            Definer::Argument(at) => {
                let block = body.arguments[at].block();
                let position = at - body.blocks[block].arguments.start;
                Definition::Argument(body.block(block), position as usize)
            }
            Definer::Nothing => unreachable!("a live value is defined"),
        }
    }

    /// The op that has this value as a result.
    #[inline(always)]
    #[track_caller]
    pub fn defining_op(self, ir: &Ir) -> Option<Op> {
        let body = ir.body(self.body);
        let Definer::Op(op) = body.live_value(self).definer() else { return None };
        Some(body.op(op))
    }

    /// The op that has this value as a result, if it is a `T`.
    #[inline]
    #[track_caller]
    pub fn defined_by<T: OpType>(self, ir: &Ir) -> Option<T> {
        self.defining_op(ir)?.cast(ir)
    }

    /// The attribute that the value equals, if it is the result of a [`ConstantLike`](crate::ConstantLike)
    /// op.
    #[inline(always)]
    #[track_caller]
    pub fn constant_attr(self, ir: &Ir) -> Option<Attribute> {
        let body = ir.body(self.body);
        body.live_value(self);
        body.constant_value(self.index())
    }

    /// The constant that the value equals, if there is one and it is a `T`.
    #[inline]
    #[track_caller]
    pub fn constant<'c, T: crate::AttrValue<'c>>(self, ir: &'c Ir) -> Option<T> {
        T::from_attr(ir, self.constant_attr(ir)?)
    }

    /// The block in which the value is defined.
    #[inline]
    #[track_caller]
    pub fn block(self, ir: &Ir) -> Option<Block> {
        let body = ir.body(self.body);
        Some(body.block(body.home(body.live_value(self))?))
    }

    /// The region in which the value is defined.
    pub fn region(self, ir: &Ir) -> Option<Region> {
        Some(self.block(ir)?.region(ir))
    }

    /// The location of the defining op, or of the block argument.
    pub fn location(self, ir: &Ir) -> Location {
        match self.definition(ir) {
            Definition::Result(op, _) => op.location(ir),
            Definition::Argument(block, index) => {
                let (data, body) = ir.block_in_body(block);
                body.arguments[data.arguments][index].location
            }
        }
    }

    /// Whether any operand names the value.
    #[inline]
    #[track_caller]
    pub fn is_used(self, ir: &Ir) -> bool {
        ir.value_data(self).first_use != END
    }

    /// Whether exactly one operand names the value.
    #[inline]
    pub fn has_one_use(self, ir: &Ir) -> bool {
        self.users(ir).take(2).count() == 1
    }

    /// The operands that name the value, newest first.
    #[inline]
    #[track_caller]
    pub fn uses(self, ir: &Ir) -> impl Iterator<Item = Use> + Clone {
        let body = ir.body(self.body);
        body.operands.chain(body.live_value(self).first_use).map(move |at| {
            let owner = body.operands[at].owner();
            Use { op: body.op(owner), index: (at - body.ops[owner].operands.start) as usize }
        })
    }

    /// The op of each use. An op that uses the value twice comes twice.
    #[inline]
    #[track_caller]
    pub fn users(self, ir: &Ir) -> impl Iterator<Item = Op> + Clone {
        let body = ir.body(self.body);
        let uses = body.operands.chain(body.live_value(self).first_use);
        uses.map(move |at| body.op(body.operands[at].owner()))
    }

    /// Changes the value's type.
    #[track_caller]
    pub fn set_type(self, ir: &mut Ir, ty: Type) {
        self.note_definition_change(ir);
        ir.body_mut(self.body).values[self.index()].ty = ty;
    }

    /// Changes the location of the defining op, or of the block argument.
    #[track_caller]
    pub fn set_location(self, ir: &mut Ir, location: Location) {
        match self.definition(ir) {
            Definition::Result(op, _) => op.set_location(ir, location),
            Definition::Argument(block, index) => {
                let body = ir.body_mut(self.body);
                body.arguments[body.blocks[block.key()].arguments][index].location = location;
                self.note_definition_change(ir);
            }
        }
    }

    #[track_caller]
    fn note_definition_change(self, ir: &mut Ir) {
        ir.note(match self.definition(ir) {
            Definition::Result(op, _) => Change::Modified(op),
            Definition::Argument(block, _) => Change::Block(block),
        });
    }

    /// Makes every operand that names this value name `new`.
    #[inline]
    #[track_caller]
    pub fn replace_uses(self, ir: &mut Ir, new: Value) {
        let (body, journal) = ir.editing(self.body);
        body.live_value(self);
        body.replace_uses(self.index(), new, journal);
    }

    /// Makes the operands that name this value, and that `wanted` picks, name `new`.
    #[track_caller]
    pub fn replace_uses_if(
        self,
        ir: &mut Ir,
        new: Value,
        mut wanted: impl FnMut(&Ir, Use) -> bool,
    ) {
        let picked: SmallVec<[Use; 8]> = self.uses(ir).filter(|&usage| wanted(ir, usage)).collect();
        for Use { op, index } in picked {
            op.set_operand(ir, index, new);
        }
    }

    /// Leaves every operand that names this value without one, which is invalid until it is set
    /// again or its op is erased.
    #[track_caller]
    pub fn drop_uses(self, ir: &mut Ir) {
        if self.is_used(ir) {
            let (body, journal) = ir.editing(self.body);
            body.move_uses(self.index(), Body::DROPPED, journal);
        }
    }

    /// Reorders the use list to `order`, which must list each of the value's uses once.
    #[track_caller]
    pub fn set_use_order(self, ir: &mut Ir, order: impl DoubleEndedIterator<Item = Use>) {
        for Use { op, index } in order.rev() {
            assert_eq!(op.operand(ir, index), self, "the operand is not a use of this value");
            let body = ir.body_mut(self.body);
            body.retarget_operand(body.ops[op.key()].operands.start + index as u32, self.index());
        }
    }
}

impl Body {
    /// Makes every operand that names the live value at `old` name `new`.
    #[inline(always)]
    #[track_caller]
    pub(super) fn replace_uses(&mut self, old: ValueIndex, new: Value, journal: &mut Journal) {
        if self.values[old].first_use != END && self.index_for_use(new) != old {
            self.move_uses(old, new.index(), journal);
        }
    }

    #[inline(always)]
    fn move_uses(&mut self, from: ValueIndex, to: ValueIndex, journal: &mut Journal) {
        self.redirect_uses(from, to, |body, user| {
            journal.note_with(|| Change::Modified(body.op(user)));
        });
        journal.note_with(|| Change::Released(self.value(from)));
    }
}

/// Some operands, results or block arguments, in order. It borrows the IR; to keep the values
/// across an edit, call [`to_vec`](Self::to_vec).
#[derive(Clone)]
pub struct Values<'a> {
    body: &'a Body,
    list: List,
    range: Range<u32>,
}

#[derive(Clone, Copy)]
enum List {
    Operands,
    Results,
    Arguments,
}

impl<'a> Values<'a> {
    #[inline]
    pub(crate) fn operands(body: &'a Body, span: Span) -> Self {
        Self { body, list: List::Operands, range: span.range() }
    }

    #[inline]
    pub(crate) fn results(body: &'a Body, span: Span) -> Self {
        Self { body, list: List::Results, range: span.range() }
    }

    #[inline]
    pub(crate) fn arguments(body: &'a Body, span: Span) -> Self {
        Self { body, list: List::Arguments, range: span.range() }
    }

    #[inline]
    fn index_at(&self, at: u32) -> u32 {
        match self.list {
            List::Operands => self.body.operands[at].target,
            List::Results => at,
            List::Arguments => self.body.arguments[at].value,
        }
    }

    /// Whether there are none.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.range.is_empty()
    }

    /// The value at `index`.
    #[inline]
    pub fn get(&self, index: usize) -> Option<Value> {
        self.clone().nth(index)
    }

    /// The values at the positions in `range`.
    #[inline]
    #[track_caller]
    pub fn slice(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len(), "{range:?} is out of bounds");
        let start = self.range.start;
        Self { range: start + range.start as u32..start + range.end as u32, ..self }
    }

    /// The type of each value.
    #[inline]
    pub fn types(
        self,
    ) -> impl ExactSizeIterator<Item = Type> + DoubleEndedIterator + Clone + use<'a> {
        self.range.clone().map(move |at| self.body.values[self.index_at(at)].ty)
    }

    /// The values in a list that does not borrow the IR, and is on the stack when it is short.
    #[inline]
    pub fn to_vec(&self) -> SmallVec<[Value; 4]> {
        super::edit::collect(self.clone())
    }
}

impl Iterator for Values<'_> {
    type Item = Value;

    #[inline]
    fn next(&mut self) -> Option<Value> {
        self.range.next().map(|at| self.body.value(self.index_at(at)))
    }

    #[inline]
    fn nth(&mut self, n: usize) -> Option<Value> {
        self.range.nth(n).map(|at| self.body.value(self.index_at(at)))
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        self.range.size_hint()
    }
}

impl DoubleEndedIterator for Values<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Value> {
        self.range.next_back().map(|at| self.body.value(self.index_at(at)))
    }
}

impl ExactSizeIterator for Values<'_> {}
