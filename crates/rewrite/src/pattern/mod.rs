//! Patterns: named rewrites that may create and erase ops.

pub(crate) mod matching;
mod set;

use std::sync::Arc;

use plica_ir::{
    Builder, Diagnostic, InsertPoint, Ir, Location, Op, OpDef, OpName, OpType, Registry, Slots,
    panics,
};

pub use set::PatternSet;

use crate::Rule;

type Rewrite = dyn Fn(Op, &mut Builder) -> Option<()> + Send + Sync;

/// A rewrite with a name and a benefit.
///
/// It is made from a function or closure `fn(op: T, b: &mut Builder) -> Option<()>`, where `T` is a
/// declared op, or [`Op`] to be tried on every op. The builder stands just before `op` and has its
/// location. The function either changes the IR and returns `Some(())`, or leaves it alone and
/// returns `None`, so it does all its matching, usually with `?`, before its first edit.
#[derive(Clone)]
pub struct Pattern {
    name: &'static str,
    benefit: u32,
    root: Option<&'static OpDef>,
    rewrite: Arc<Rewrite>,
}

impl Pattern {
    /// Names a function or closure. Its benefit is 1 unless it was [given](WithBenefit) another.
    pub fn new<M>(name: &'static str, pattern: impl IntoPattern<M>) -> Self {
        pattern.into_pattern(name)
    }

    /// The pattern's name, and that of the op that it is for.
    pub fn rule(&self) -> Rule {
        Rule { op: self.root.map(|def| def.name), name: self.name }
    }

    /// Of the patterns for one op, those with a higher benefit are tried first.
    pub fn benefit(&self) -> u32 {
        self.benefit
    }

    /// Tries the pattern on `op`, which must be of its kind, and says whether it matched.
    ///
    /// An error means that the pattern is faulty: it panicked, or its answer and its edits disagree.
    #[inline]
    pub fn apply(&self, ir: &mut Ir, op: Op) -> Result<bool, Diagnostic> {
        self.apply_to(ir, op, op.kind(ir), op.location(ir))
    }

    /// Like [`apply`](Self::apply), for a caller that tries several patterns on one op.
    #[inline(always)]
    pub(crate) fn apply_to(
        &self,
        ir: &mut Ir,
        op: Op,
        kind: OpName,
        location: Location,
    ) -> Result<bool, Diagnostic> {
        let revision = ir.revision();
        let mut builder = Builder::new(ir, InsertPoint::Before(op));
        builder.set_location(location);
        match panics::catch(|| (self.rewrite)(op, &mut builder).is_some()) {
            Ok(matched) if matched == (ir.revision() != revision) => Ok(matched),
            outcome => Err(self.fault(ir, outcome, kind, location)),
        }
    }

    #[cold]
    fn fault(
        &self,
        ir: &Ir,
        matched: Result<bool, panics::Panic>,
        kind: OpName,
        location: Location,
    ) -> Diagnostic {
        let (pattern, op) = (format!("the pattern '{}'", self.name), kind.as_str(ir));
        let fault = match matched {
            Ok(true) => "reported a match, but changed nothing",
            Ok(false) => "changed the IR, but reported no match",
            Err(panic) => return panic.blame(ir, pattern, op, location),
        };
        Diagnostic::error(ir, location, format!("{pattern} on '{op}' {fault}"))
    }
}

/// A function or closure that can be a [`Pattern`]. `M` is inferred from its first parameter.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a pattern",
    note = "a pattern is a `fn(op: TheOp, b: &mut Builder) -> Option<()>`"
)]
pub trait IntoPattern<M> {
    /// The pattern, under this name.
    fn into_pattern(self, name: &'static str) -> Pattern;
}

/// Marks a pattern whose parameter is a declared op.
pub struct Typed;

/// Marks a pattern whose parameter is any [`Op`].
pub struct Untyped;

/// What a pattern's first parameter can be. `Kind` only keeps the two implementations apart.
pub trait Root<Kind> {
    fn declaration() -> Option<&'static OpDef>;
    fn view(op: Op) -> Self;
}

impl<T: OpType> Root<Typed> for T {
    fn declaration() -> Option<&'static OpDef> {
        Some(T::def())
    }

    fn view(op: Op) -> Self {
        T::wrap(op)
    }
}

impl Root<Untyped> for Op {
    fn declaration() -> Option<&'static OpDef> {
        None
    }

    fn view(op: Op) -> Self {
        op
    }
}

impl<F, T: Root<Kind>, Kind> IntoPattern<(T, Kind)> for F
where
    F: Fn(T, &mut Builder) -> Option<()> + Send + Sync + 'static,
{
    fn into_pattern(self, name: &'static str) -> Pattern {
        let rewrite = Arc::new(move |op, b: &mut Builder| self(T::view(op), b));
        Pattern { name, benefit: 1, root: T::declaration(), rewrite }
    }
}

/// A function with a benefit.
pub struct Weighted<F>(F, u32);

impl<F: IntoPattern<(T, Kind)>, T, Kind> IntoPattern<(T, Kind)> for Weighted<F> {
    fn into_pattern(self, name: &'static str) -> Pattern {
        Pattern { benefit: self.1, ..self.0.into_pattern(name) }
    }
}

/// Gives a pattern a benefit, as in `#[patterns(factor.benefit(2))]`.
pub trait WithBenefit<M>: IntoPattern<M> + Sized {
    /// Has the pattern tried before those with a lower benefit. The default is 1.
    fn benefit(self, benefit: u32) -> Weighted<Self> {
        Weighted(self, benefit)
    }
}

impl<P: IntoPattern<M>, M> WithBenefit<M> for P {}

/// Says that a pattern can take the op `T`.
#[diagnostic::on_unimplemented(message = "this pattern is for another op than `{T}`")]
pub trait Takes<T> {}

impl<T> Takes<T> for (T, Typed) {}
impl<T> Takes<T> for (Op, Untyped) {}

/// The canonicalization patterns of one op.
#[derive(Default)]
struct Attached(Vec<Pattern>);

/// Makes one entry of `#[patterns(...)]` a pattern of the op `T`.
pub fn attach_pattern<T: OpType, M: Takes<T>>(
    slots: &mut Slots,
    name: &'static str,
    pattern: impl IntoPattern<M>,
) {
    attach::<T>(slots, pattern.into_pattern(name));
}

fn attach<T: OpType>(slots: &mut Slots, pattern: Pattern) {
    slots.get_or_default::<Attached>().0.push(Pattern { root: Some(T::def()), ..pattern });
}

/// Adds canonicalization patterns to ops that are declared elsewhere.
pub trait AttachPattern {
    /// Makes `pattern` a canonicalization pattern of the registered op that it takes.
    #[must_use]
    fn attach_pattern<T: OpType>(
        self,
        name: &'static str,
        pattern: impl IntoPattern<(T, Typed)>,
    ) -> Self;
}

impl AttachPattern for Registry {
    #[track_caller]
    fn attach_pattern<T: OpType>(
        mut self,
        name: &'static str,
        pattern: impl IntoPattern<(T, Typed)>,
    ) -> Self {
        attach::<T>(self.op_slots_mut::<T>(), pattern.into_pattern(name));
        self
    }
}
