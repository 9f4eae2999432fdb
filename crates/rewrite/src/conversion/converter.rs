//! What a conversion pattern edits the IR with.

use std::ops::{Deref, DerefMut};

use plica_ir::builtin::UnrealizedConversionCast;
use plica_ir::{Block, Builder, Edge, InsertPoint, Ir, Op, OpState, Region, Type, Value};
use smallvec::{SmallVec, smallvec};

use super::types::TypeCache;
use super::{Declined, casts};

pub(super) type ValueList = SmallVec<[Value; 4]>;

/// A [`Builder`], to which it dereferences, that knows what becomes of types.
///
/// The op that a pattern gets still has operands of the old types. The pattern asks here for the
/// values that stand for them, and replaces the results by values of the new types.
pub struct Converter<'a, 't> {
    builder: Builder<'a>,
    cache: &'a mut TypeCache<'t>,
    /// The casts that stand for operands, which go again if the pattern declines.
    operand_casts: SmallVec<[Op; 4]>,
    /// The revision that the IR has as long as those casts are the only edits.
    unedited: u64,
}

impl<'a, 't> Converter<'a, 't> {
    pub(super) fn before(ir: &'a mut Ir, cache: &'a mut TypeCache<'t>, op: Op) -> Self {
        let unedited = ir.revision();
        Self { builder: Builder::before(ir, op), cache, operand_casts: SmallVec::new(), unedited }
    }

    /// Says whether the pattern edited the IR, and leaves no trace if it did not.
    pub(super) fn finish(mut self) -> bool {
        let has_edited = self.revision() != self.unedited;
        if !has_edited {
            self.operand_casts.iter().rev().for_each(|&cast| self.builder.erase(cast));
        }
        has_edited
    }

    pub(super) fn changes(&mut self, ty: Type) -> bool {
        self.cache.changes(&self.builder, ty)
    }

    pub(super) fn unconverted(&mut self, op: Op) -> Option<Type> {
        self.cache.unconverted(&self.builder, op)
    }

    /// The types that `types` become, one after another.
    pub fn types(&mut self, types: impl IntoIterator<Item = Type>) -> SmallVec<[Type; 4]> {
        self.cache.convert_all(&self.builder, types)
    }

    /// The one type that `ty` becomes.
    pub fn ty(&mut self, ty: Type) -> Result<Type, Declined> {
        match self.types([ty])[..] {
            [new] => Ok(new),
            ref all => Err(format!("{} becomes {} types", ty.display(self), all.len()).into()),
        }
    }

    /// The types that the results of `op` become, one after another.
    pub fn result_types(&mut self, op: impl Into<Op>) -> SmallVec<[Type; 4]> {
        self.cache.convert_all(&self.builder, op.into().results(&self.builder).types())
    }

    /// The values of the new types that stand for `values`, one after another.
    pub fn values(&mut self, values: impl IntoIterator<Item = Value>) -> SmallVec<[Value; 4]> {
        values.into_iter().flat_map(|value| self.stand_ins(value)).collect()
    }

    /// The one value of the new type that stands for `value`.
    pub fn value(&mut self, value: Value) -> Result<Value, Declined> {
        self.ty(value.ty(self))?;
        Ok(self.stand_ins(value)[0])
    }

    /// The `N` values that stand for the operands of `op`, as in `let [x, y] = c.operands(op)?`.
    pub fn operands<const N: usize>(&mut self, op: impl Into<Op>) -> Result<[Value; N], Declined> {
        let values = self.values(op.into().operands(self).to_vec());
        let miscount = |_| format!("the operands become {} values, not {N}", values.len()).into();
        values[..].try_into().map_err(miscount)
    }

    fn stand_ins(&mut self, value: Value) -> ValueList {
        let ty = value.ty(self);
        let types = self.cache.convert(&self.builder, ty);
        if types[..] == [ty] {
            return smallvec![value];
        }
        if types.is_empty() {
            return ValueList::new();
        }
        casts::source(self, value, &types).unwrap_or_else(|| {
            let revision = self.revision();
            let cast = casts::create(self, &[value], &types);
            self.unedited += self.revision() - revision;
            self.operand_casts.push(cast);
            cast.results(self).to_vec()
        })
    }

    /// Replaces the results of `op`, and erases it. There is a value for each of its
    /// [new result types](Self::result_types), or else one of any type for each result.
    #[track_caller]
    pub fn replace(&mut self, op: impl Into<Op>, values: impl IntoIterator<Item = Value>) {
        let (op, mut values): (Op, ValueList) = (op.into(), values.into_iter().collect());
        // Where an op may use itself, a result can be said to equal itself, and so be anything.
        for value in &mut values {
            if value.defining_op(self) == Some(op) {
                let anything = UnrealizedConversionCast::state(self, [], [value.ty(self)]);
                *value = self.at(InsertPoint::Before(op)).create(anything).result(self, 0);
            }
        }
        if values.iter().map(|value| value.ty(self)).eq(op.results(self).types()) {
            return self.builder.replace(op, values);
        }
        let results = op.results(self).to_vec();
        // The values may have been built on either side of the op.
        let last = values.iter().fold(op, |last, &it| self.built_after(it, last).unwrap_or(last));
        let point = if last == op { InsertPoint::Before(op) } else { InsertPoint::After(last) };
        if values.len() == self.result_types(op).len() {
            self.redirect_all(point, &results, &values);
        } else {
            let (name, count) = (op.name(self), values.len());
            assert!(count == results.len(), "'{name}' cannot be replaced by {count} values");
            results.iter().zip(values).for_each(|(&old, new)| self.redirect(point, old, &[new]));
        }
        self.erase(op);
    }

    /// The op that defines `value`, if that follows `op` in its block.
    fn built_after(&self, value: Value, op: Op) -> Option<Op> {
        let definer = value.defining_op(self)?;
        (definer.block(self) == op.block(self) && op.is_before(self, definer)).then_some(definer)
    }

    /// Replaces `op` by a new op, and returns that; see [`replace`](Self::replace).
    #[track_caller]
    pub fn replace_with(&mut self, op: impl Into<Op>, state: OpState) -> Op {
        let new = self.create(state);
        self.replace(op, new.results(self).to_vec());
        new
    }

    /// Gives the uses of each of `old` its share of `new`, through casts at `point`.
    pub(super) fn redirect_all(&mut self, point: InsertPoint, old: &[Value], mut new: &[Value]) {
        for &old in old {
            let count = self.types([old.ty(self)]).len();
            self.redirect(point, old, new.split_off(..count).expect("there are enough values"));
        }
    }

    fn redirect(&mut self, point: InsertPoint, old: Value, new: &[Value]) {
        let ty = old.ty(self);
        let b = &mut self.builder.at(point);
        let new = match *new {
            [new] if new.ty(b) == ty => new,
            _ if !old.is_used(b) => return,
            _ => casts::create(b, new, &[ty]).result(b, 0),
        };
        old.replace_uses(b, new);
    }

    /// Converts the arguments of `block`, and what each branch to it passes. The block stays the
    /// same, and the arguments get new handles.
    pub fn convert_block(&mut self, block: Block) {
        let old = block.arguments(self).to_vec();
        if !old.iter().any(|argument| self.changes(argument.ty(self))) {
            return;
        }
        let mut new = ValueList::new();
        for argument in &old {
            let (types, location) = (self.types([argument.ty(self)]), argument.location(self));
            new.extend(types.into_iter().map(|ty| block.add_argument(self, ty, location)));
        }
        let start = block.first_op(self).map_or(InsertPoint::End(block), InsertPoint::Before);
        self.redirect_all(start, &old, &new);
        block.retain_arguments(self, |position| position >= old.len());

        let point = self.point();
        for edge in block.edges(self).collect::<SmallVec<[Edge; 4]>>() {
            if let Some(passed) = edge.operands(self).map(|passed| passed.to_vec()) {
                self.set_point(InsertPoint::Before(edge.op));
                let passed = self.values(passed);
                edge.set_operands(self, &passed);
            }
        }
        self.set_point(point);
    }

    /// Calls [`convert_block`](Self::convert_block) on each block of `region`.
    pub fn convert_region(&mut self, region: Region) {
        let mut next = region.entry(self);
        while let Some(block) = next {
            next = block.next(self);
            self.convert_block(block);
        }
    }
}

impl<'a> Deref for Converter<'a, '_> {
    type Target = Builder<'a>;

    #[inline]
    fn deref(&self) -> &Builder<'a> {
        &self.builder
    }
}

impl DerefMut for Converter<'_, '_> {
    #[inline]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.builder
    }
}
