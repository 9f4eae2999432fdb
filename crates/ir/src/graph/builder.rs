//! Creating ops one after another.

use std::ops::{Deref, DerefMut};

use smallvec::SmallVec;

use crate::number::Rounding;
use crate::{
    AttrValue, Attribute, Block, Folded, InsertPoint, Ir, Location, Mapping, Op, OpState,
    Replacement, Type, Value,
};

/// An [`Ir`] with a place and a location for new ops. It dereferences to the `Ir`.
///
/// Ops appear in the order of their creation. The op that marks the place may be erased or replaced
/// through the builder, and the place stays where it was.
pub struct Builder<'a> {
    ir: &'a mut Ir,
    point: InsertPoint,
    location: Location,
}

impl<'a> Builder<'a> {
    /// A builder that creates ops at `point`, with an unknown location.
    #[inline]
    pub fn new(ir: &'a mut Ir, point: InsertPoint) -> Self {
        Self { ir, point, location: Location::UNKNOWN }
    }

    /// A builder that creates ops just before `op`, with its location.
    #[inline]
    pub fn before(ir: &'a mut Ir, op: Op) -> Self {
        Self { location: op.location(ir), ir, point: InsertPoint::Before(op) }
    }

    /// Another builder, with the same location, that creates ops at `point`.
    #[inline]
    pub fn at(&mut self, point: InsertPoint) -> Builder<'_> {
        Builder { ir: self.ir, point, location: self.location }
    }

    /// Another builder, with the same location, that appends to `block`.
    #[inline]
    pub fn at_end(&mut self, block: Block) -> Builder<'_> {
        self.at(InsertPoint::End(block))
    }

    /// Where the next op goes.
    pub fn point(&self) -> InsertPoint {
        self.point
    }

    /// Changes where the next op goes.
    pub fn set_point(&mut self, point: InsertPoint) {
        self.point = point;
    }

    /// The location that new ops get.
    pub fn location(&self) -> Location {
        self.location
    }

    /// Changes the location that new ops get.
    pub fn set_location(&mut self, location: Location) {
        self.location = location;
    }

    /// Calls `build`, whose new ops get `location`, and then goes back to the present one.
    pub fn with_location<R>(
        &mut self,
        location: Location,
        build: impl FnOnce(&mut Self) -> R,
    ) -> R {
        let outer = std::mem::replace(&mut self.location, location);
        let built = build(self);
        self.location = outer;
        built
    }

    /// Creates an op.
    #[inline]
    #[track_caller]
    pub fn create(&mut self, mut state: OpState) -> Op {
        state.location.get_or_insert(self.location);
        let op = self.ir.create(self.point, &state);
        self.step_over(op)
    }

    /// Creates a copy of `op`; see [`Op::clone_to`].
    #[track_caller]
    pub fn clone_op(&mut self, op: Op, mapping: &mut Mapping) -> Op {
        let copy = op.clone_to(self.ir, self.point, mapping);
        self.step_over(copy)
    }

    #[inline]
    fn step_over(&mut self, created: Op) -> Op {
        if let InsertPoint::After(_) | InsertPoint::Start(_) = self.point {
            self.point = InsertPoint::After(created);
        }
        created
    }

    /// Returns values for the results of an op, and creates the op only if it does not fold away.
    #[track_caller]
    pub fn create_or_fold(&mut self, state: OpState) -> SmallVec<[Value; 4]> {
        /// Past this many edits, a hook is taken to be going round in circles.
        const MOST_EDITS: usize = 64;
        let op = self.create(state);
        for _ in 0..MOST_EDITS {
            match op.fold(self).unwrap_or_else(|mistake| panic!("{mistake}")) {
                Some(Folded::Edit(edit)) => edit.apply(self, op),
                Some(Folded::Replace(replacements)) => {
                    return self.apply_replacements(op, &replacements);
                }
                None => break,
            }
        }
        op.results(self).to_vec()
    }

    #[track_caller]
    fn apply_replacements(&mut self, op: Op, replacements: &[Replacement]) -> SmallVec<[Value; 4]> {
        let mut values = SmallVec::new();
        for (index, &replacement) in replacements.iter().enumerate() {
            values.push(match replacement {
                Replacement::Value(value) => value,
                Replacement::Constant(attr) => {
                    let state = op
                        .materialize(self, index, attr)
                        .unwrap_or_else(|mistake| panic!("{mistake}"));
                    self.ir.create(InsertPoint::Before(op), &state).result(self, 0)
                }
            });
        }
        self.erase(op);
        values
    }

    /// Creates an op for a constant of type `ty`, from the first dialect that has one. An integer
    /// of another width, such as a plain `1`, is wrapped to `ty`, and a float is rounded to it.
    ///
    /// # Panics
    /// If no registered dialect has.
    #[track_caller]
    pub fn constant<'c>(&mut self, value: impl AttrValue<'c>, ty: Type) -> Value {
        let attr: Attribute = value.to_attr(self);
        let retyped = || {
            if let Some((number, format)) = attr.as_float(self).zip(ty.float_format()) {
                let rounded = number.convert(format, Rounding::NearestEven)?.value;
                return self.materialize(None, self.float(rounded), ty);
            }
            let (number, _) = attr.as_int(self).filter(|_| ty.int_or_index_width().is_some())?;
            let number = if attr.ty(self)? == Type::I1 {
                number.to_u64()? as i64
            } else {
                number.to_i64()?
            };
            self.materialize(None, self.int(ty, number), ty)
        };
        let Some(state) = self.materialize(None, attr, ty).or_else(retyped) else {
            panic!(
                "no dialect has an op for the constant {} of type {}",
                attr.display(self),
                ty.display(self)
            );
        };
        self.create(state).result(self, 0)
    }

    /// Moves the ops of `block` to `point`, as [`Block::inline_at`] does. It erases the block's
    /// terminator, and returns the operands that this had.
    ///
    /// # Panics
    /// If the block is empty, or in another isolated op than `point`.
    #[track_caller]
    pub fn inline_block(
        &mut self,
        block: Block,
        point: InsertPoint,
        arguments: impl IntoIterator<Item = Value>,
    ) -> SmallVec<[Value; 4]> {
        let terminator = block.last_op(self).expect("the block has a terminator");
        block.inline_at(self, point, arguments);
        let yielded = terminator.operands(self).to_vec();
        self.erase(terminator);
        yielded
    }

    /// Erases `op`; see [`Op::erase`].
    #[inline]
    #[track_caller]
    pub fn erase(&mut self, op: impl Into<Op>) {
        let op = op.into();
        if let InsertPoint::Before(mark) | InsertPoint::After(mark) = self.point
            && mark == op
            && let Some(block) = op.block(self)
        {
            self.point = op.next(self).map_or(InsertPoint::End(block), InsertPoint::Before);
        }
        op.erase(self.ir);
    }

    /// Replaces the results of `op` by `values`, and erases it.
    #[inline]
    #[track_caller]
    pub fn replace(&mut self, op: impl Into<Op>, values: impl IntoIterator<Item = Value>) {
        let op = op.into();
        op.replace_uses(self.ir, values);
        self.erase(op);
    }

    /// Replaces `op` by a new op with as many results, and returns that.
    #[track_caller]
    pub fn replace_with(&mut self, op: impl Into<Op>, state: OpState) -> Op {
        let new = self.create(state);
        self.replace(op, new.results(self).to_vec());
        new
    }
}

impl Deref for Builder<'_> {
    type Target = Ir;

    #[inline]
    fn deref(&self) -> &Ir {
        self.ir
    }
}

impl DerefMut for Builder<'_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Ir {
        self.ir
    }
}
