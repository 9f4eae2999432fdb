//! Dialect conversion: rewriting ops, and the types of their values, until a [`Target`] accepts them.
//!
//! A [`Conversion`] is a target, a [`TypeConverter`] and patterns. Each pattern edits the IR at once
//! through a [`Converter`], which puts a cast wherever a converted value meets an unconverted one.
//! The IR therefore has consistent types at every step, and nothing is ever rolled back.
//! `docs/conversion.md` has an example.

mod casts;
mod converter;
mod driver;
mod failure;
mod pattern;
mod reconcile;
mod retype;
mod target;
mod types;

pub use converter::Converter;
pub use pattern::{Converted, Declined};
use plica_ir::{Context, Diagnostic, Ir, Op, OpName};
pub use reconcile::reconcile_casts;
pub use retype::retype;
pub use target::{Legality, Target};
pub use types::TypeConverter;

use crate::IntoPattern;
use crate::pattern::Root;
use driver::Mode;
use pattern::{ConversionPattern, Rewrite};

/// A way from some ops and types to others, for the IR of one [`Context`].
///
/// An op that is not legal is folded if it can be. Otherwise its own patterns are tried in the order
/// of their adding, and then those for any op. What a pattern creates is converted in turn.
pub struct Conversion {
    target: Target,
    types: TypeConverter,
    /// For each registered op its own patterns.
    by_op: Vec<Vec<ConversionPattern>>,
    for_any_op: Vec<ConversionPattern>,
    is_last_to_first: bool,
    is_sequential: bool,
}

impl Conversion {
    /// A conversion that has no patterns and changes no type.
    pub fn new(target: Target) -> Self {
        Self {
            target,
            types: TypeConverter::new(),
            by_op: Vec::new(),
            for_any_op: Vec::new(),
            is_last_to_first: false,
            is_sequential: false,
        }
    }

    /// Says what becomes of types.
    #[must_use]
    pub fn types(self, types: TypeConverter) -> Self {
        Self { types, ..self }
    }

    /// Adds a pattern for the declared op `T`, or with [`Op`] for any op.
    ///
    /// The converter stands just before the op and has its location. The pattern declines, if it
    /// does, before its first edit; asking for converted values does not count as one.
    #[must_use]
    pub fn with<T: Root<Kind>, Kind>(
        self,
        name: &'static str,
        pattern: impl Fn(T, &mut Converter) -> Converted + Send + Sync + 'static,
    ) -> Self {
        let rewrite = Rewrite::Converting(Box::new(move |op, c| pattern(T::view(op), c)));
        self.add(T::declaration().map(|def| def.name), ConversionPattern { name, rewrite })
    }

    /// Adds an ordinary [`Pattern`](crate::Pattern), such as one of [`rules!`](crate::rules!). It
    /// must keep the types of the values that it replaces.
    #[must_use]
    pub fn with_rewrite<M>(self, name: &'static str, pattern: impl IntoPattern<M>) -> Self {
        let pattern = pattern.into_pattern(name);
        self.add(pattern.rule().op, ConversionPattern { name, rewrite: Rewrite::Plain(pattern) })
    }

    /// Takes the ops of each block from last to first, though still each before its regions.
    ///
    /// Splitting a block moves the ops after the split, so patterns that do it take linear time only
    /// in this order.
    #[must_use]
    pub fn last_to_first(self) -> Self {
        Self { is_last_to_first: true, ..self }
    }

    /// Converts everything on one thread, so that a pattern may edit outside its own function, as
    /// when it declares a library routine.
    #[must_use]
    pub fn sequential(self) -> Self {
        Self { is_sequential: true, ..self }
    }

    /// Converts the ops in `root`. Those of which the target says nothing may stay.
    ///
    /// The error is about the first op that stayed illegal, with a note from each pattern that
    /// declined. The IR is then partly converted.
    pub fn partial(&self, ir: &mut Ir, root: Op) -> Result<(), Diagnostic> {
        driver::convert(self, Mode::Partial, ir, root)
    }

    /// Like [`partial`](Self::partial), but only ops that the target calls legal may stay.
    pub fn full(&self, ir: &mut Ir, root: Op) -> Result<(), Diagnostic> {
        driver::convert(self, Mode::Full, ir, root)
    }

    fn context(&self) -> &Context {
        self.target.context()
    }

    fn add(mut self, op: Option<&str>, pattern: ConversionPattern) -> Self {
        match op.map(|name| self.context().registry().op(name).and_then(OpName::index)) {
            None => self.for_any_op.push(pattern),
            Some(Some(index)) => {
                self.by_op.resize_with(self.by_op.len().max(index + 1), Vec::new);
                self.by_op[index].push(pattern);
            }
            // An op that is not registered cannot turn up.
            Some(None) => {}
        }
        self
    }

    fn own_patterns(&self, kind: OpName) -> impl Iterator<Item = &ConversionPattern> {
        kind.index().and_then(|index| self.by_op.get(index)).into_iter().flatten()
    }

    fn patterns(&self, kind: OpName) -> impl Iterator<Item = &ConversionPattern> {
        self.own_patterns(kind).chain(&self.for_any_op)
    }
}
