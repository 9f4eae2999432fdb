//! Patterns, indexed by the op that they are for.

use std::cmp::Reverse;

use plica_ir::{Context, OpName};

use super::{Attached, IntoPattern, Pattern};
use crate::Rule;

/// Patterns for the ops of one [`Context`].
///
/// An op's patterns are tried by falling benefit. Among equals, those for that op come before
/// those for any op, and otherwise the order of adding holds.
#[derive(Clone)]
pub struct PatternSet {
    context: Context,
    /// For each registered op its own patterns and those for any op, and last the latter alone.
    by_op: Vec<Vec<Pattern>>,
}

impl PatternSet {
    /// No patterns.
    pub fn new(cx: &Context) -> Self {
        Self { context: cx.clone(), by_op: vec![Vec::new(); cx.registry().ops().len() + 1] }
    }

    /// The canonicalization patterns of every registered op.
    pub fn canonical(cx: &Context) -> Self {
        let mut set = Self::new(cx);
        let attached = cx.registry().ops().iter().filter_map(|info| info.slots().get::<Attached>());
        attached.flat_map(|attached| &attached.0).for_each(|pattern| set.add(pattern.clone()));
        set
    }

    /// Adds a function or closure under `name`; see [`add`](Self::add).
    #[must_use]
    #[track_caller]
    pub fn with<M>(mut self, name: &'static str, pattern: impl IntoPattern<M>) -> Self {
        self.add(pattern.into_pattern(name));
        self
    }

    /// Adds a pattern.
    ///
    /// # Panics
    /// If it is for an op that is not registered.
    #[track_caller]
    pub fn add(&mut self, pattern: Pattern) {
        let lists = match pattern.root {
            None => &mut self.by_op[..],
            Some(def) => match self.context.registry().op(def.name).and_then(OpName::index) {
                Some(index) => &mut self.by_op[index..=index],
                None => panic!("'{}' is for '{}', which is not registered", pattern.name, def.name),
            },
        };
        let rank = |pattern: &Pattern| (Reverse(pattern.benefit), pattern.root.is_none());
        for list in lists {
            let position = list.partition_point(|other| rank(other) <= rank(&pattern));
            list.insert(position, pattern.clone());
        }
    }

    /// Drops the patterns that `keep` rejects.
    pub fn retain(&mut self, keep: impl Fn(&Pattern) -> bool) {
        self.by_op.iter_mut().for_each(|list| list.retain(&keep));
    }

    /// The patterns to try on an op of this kind, in order.
    #[inline]
    pub fn for_op(&self, kind: OpName) -> &[Pattern] {
        self.at(kind.index().unwrap_or(self.by_op.len() - 1))
    }

    /// The patterns of the registered op with this index.
    #[inline]
    pub(crate) fn at(&self, index: usize) -> &[Pattern] {
        &self.by_op[index]
    }

    pub(crate) fn context(&self) -> &Context {
        &self.context
    }

    /// The names of the patterns, some more than once.
    pub(crate) fn rules(&self) -> impl Iterator<Item = Rule> {
        self.by_op.iter().flatten().map(Pattern::rule)
    }
}
