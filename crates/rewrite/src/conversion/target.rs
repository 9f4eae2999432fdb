//! Which ops may be left when a conversion ends.

use plica_ir::{Context, Ir, Op, OpName, OpType};

type Test = dyn Fn(Op, &Ir) -> bool + Send + Sync;

/// What a [`Target`] says of some ops.
pub enum Legality {
    /// They may stay.
    Legal,
    /// They may stay, and so may everything in them.
    LegalWithContents,
    /// They must go.
    Illegal,
    /// They may stay once the [`TypeConverter`](super::TypeConverter) would change none of their
    /// operands, results and block arguments, nor a function's signature.
    IfTyped,
    /// Those that pass the test may stay; see [`when`](Self::when).
    If(Box<Test>),
}

impl Legality {
    /// The ops that pass `test` may stay, and the others must go.
    pub fn when(test: impl Fn(Op, &Ir) -> bool + Send + Sync + 'static) -> Self {
        Self::If(Box::new(test))
    }
}

/// The [`Legality`] of ops. What is said of an op outranks what is said of its dialect, and that
/// outranks what is said of all others.
pub struct Target {
    context: Context,
    rules: Vec<Legality>,
    /// For each registered op, the rule that names it most closely.
    by_op: Vec<Option<(Scope, u32)>>,
    /// The rules by name, which only unregistered ops need.
    by_name: Vec<(Scope, String, u32)>,
    others: Option<Legality>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Scope {
    Dialect,
    Op,
}

impl Target {
    /// A target that says nothing of any op.
    pub fn new(cx: &Context) -> Self {
        let by_op = vec![None; cx.registry().ops().len()];
        Self { context: cx.clone(), rules: Vec::new(), by_op, by_name: Vec::new(), others: None }
    }

    /// Sets the legality of the declared op `T`.
    #[must_use]
    pub fn op<T: OpType>(self, legality: Legality) -> Self {
        self.named(T::def().name, legality)
    }

    /// Sets the legality of the op with this name, which need not be registered.
    #[must_use]
    pub fn named(mut self, name: &str, legality: Legality) -> Self {
        let rule = self.add(legality);
        match self.context.registry().op(name).and_then(OpName::index) {
            Some(index) => self.by_op[index] = Some((Scope::Op, rule)),
            None => self.by_name.push((Scope::Op, name.into(), rule)),
        }
        self
    }

    /// Sets the legality of the ops of a dialect, which need not be registered.
    #[must_use]
    pub fn dialect(mut self, name: &str, legality: Legality) -> Self {
        let rule = self.add(legality);
        for (info, entry) in self.context.registry().ops().iter().zip(&mut self.by_op) {
            if info.dialect(&self.context).name() == name {
                *entry = Some((Scope::Dialect, rule)).max(*entry);
            }
        }
        self.by_name.push((Scope::Dialect, name.into(), rule));
        self
    }

    /// Sets the legality of all ops of which nothing else is said.
    #[must_use]
    pub fn others(self, legality: Legality) -> Self {
        Self { others: Some(legality), ..self }
    }

    fn add(&mut self, legality: Legality) -> u32 {
        self.rules.push(legality);
        self.rules.len() as u32 - 1
    }

    pub(super) fn context(&self) -> &Context {
        &self.context
    }

    #[inline]
    pub(super) fn legality(&self, kind: OpName) -> Option<&Legality> {
        let rule = kind.index().map_or_else(|| self.by_name(kind), |index| self.by_op[index]);
        rule.map(|(_, rule)| &self.rules[rule as usize]).or(self.others.as_ref())
    }

    fn by_name(&self, kind: OpName) -> Option<(Scope, u32)> {
        let op = kind.as_str(&self.context);
        let dialect = op.split_once('.').map_or(op, |(dialect, _)| dialect);
        let applying = self.by_name.iter().filter(|(scope, name, _)| match scope {
            Scope::Dialect => name == dialect,
            Scope::Op => name == op,
        });
        applying.map(|&(scope, _, rule)| (scope, rule)).max()
    }
}
