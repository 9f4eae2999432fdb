//! A change to one op, described now and made later.

use crate::{Attribute, Field, Folded, Ir, Op, Type, Value};

/// A fold hook's change to its own op, as in `Edit::new().operands(distinct).done()`.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Edit(Vec<Step>);

#[derive(Clone, Debug)]
enum Step {
    Operand(usize, Value),
    Operands(Vec<Value>),
    Group(Field, Vec<Value>),
    Attr(usize, Option<Attribute>),
    ResultType(usize, Type),
}

impl Edit {
    /// An edit that changes nothing yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Changes the operand at `index`.
    pub fn operand(self, index: usize, value: Value) -> Self {
        self.then(Step::Operand(index, value))
    }

    /// Replaces all operands.
    pub fn operands(self, values: impl IntoIterator<Item = Value>) -> Self {
        self.then(Step::Operands(values.into_iter().collect()))
    }

    /// Replaces the operands of a declared group, such as `Self::LHS`.
    pub fn group(self, field: Field, values: impl IntoIterator<Item = Value>) -> Self {
        self.then(Step::Group(field, values.into_iter().collect()))
    }

    /// Sets or removes a declared attribute, such as `Self::PREDICATE`.
    #[track_caller]
    pub fn attr(self, field: Field, value: impl Into<Option<Attribute>>) -> Self {
        let Field::Attr(index) = field else { panic!("{field:?} is not an attribute") };
        self.then(Step::Attr(index as usize, value.into()))
    }

    /// Changes the type of the result at `index`.
    pub fn result_type(self, index: usize, ty: Type) -> Self {
        self.then(Step::ResultType(index, ty))
    }

    /// The edit as a fold hook's answer. One that would change nothing counts as no fold.
    pub fn done(self) -> Option<Folded> {
        Some(Folded::Edit(self))
    }

    fn then(mut self, step: Step) -> Self {
        self.0.push(step);
        self
    }

    pub(super) fn changes(&self, ir: &Ir, op: Op) -> bool {
        self.0.iter().any(|step| match step {
            Step::Operand(index, value) => op.operand(ir, *index) != *value,
            Step::Operands(values) => op.operands(ir).ne(values.iter().copied()),
            Step::Group(field, values) => op.group(ir, *field).ne(values.iter().copied()),
            Step::Attr(index, value) => op.properties(ir)[*index] != *value,
            Step::ResultType(index, ty) => op.result(ir, *index).ty(ir) != *ty,
        })
    }

    /// Makes the change.
    pub fn apply(self, ir: &mut Ir, op: Op) {
        for step in self.0 {
            match step {
                Step::Operand(index, value) => op.set_operand(ir, index, value),
                Step::Operands(values) => op.set_operands(ir, values),
                Step::Group(field, values) => op.set_operand_group(ir, field, values),
                Step::Attr(index, value) => op.set_property(ir, index, value),
                Step::ResultType(index, ty) => op.result(ir, index).set_type(ir, ty),
            }
        }
    }
}
