//! Whether two buffers may share memory.

use plica_ir::interfaces::EffectKind;
use plica_ir::{Definition, Ir, Op, Value};
use plica_rewrite::pass::{Analysis, PassContext};
use smallvec::{SmallVec, smallvec};

use crate::CallGraph;
use crate::dataflow::{Facts, Forward, Lattice, forward};

/// Whether two buffers share memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Alias {
    /// They never do.
    No,
    /// They might.
    May,
    /// They are the same value.
    Must,
}

/// Where each buffer may come from, traced through views, branches, regions and calls.
#[derive(Debug)]
pub struct Aliases(Facts<Option<Origins>>);

/// The values that a buffer may be a view of, which cannot be traced any further.
#[derive(Clone, Debug, PartialEq)]
struct Origins(SmallVec<[Value; 2]>);

impl Lattice for Origins {
    fn join(&self, other: &Self) -> Self {
        let new = other.0.iter().filter(|origin| !self.0.contains(origin));
        Self(self.0.iter().chain(new).copied().take(Self::TOO_MANY).collect())
    }
}

impl Origins {
    /// A list of this length may be incomplete.
    const TOO_MANY: usize = 9;
}

struct Tracing;

impl Forward for Tracing {
    type Fact = Option<Origins>;

    fn unknown(&self, ir: &Ir, value: Value) -> Self::Fact {
        (!value.ty(ir).is_scalar()).then(|| Origins(smallvec![value]))
    }

    fn transfer(&self, ir: &Ir, op: Op, operands: &[Self::Fact], result: Value) -> Self::Fact {
        match result.viewed(ir).and_then(|source| op.operands(ir).position(|it| it == source)) {
            Some(index) => operands[index].clone(),
            None => self.unknown(ir, result),
        }
    }
}

impl Aliases {
    /// Traces the buffers in `root`.
    pub fn new(ir: &Ir, root: Op) -> Self {
        Self(forward(ir, root, &Tracing))
    }

    /// Whether `a` and `b`, which are in use at the same place, share memory.
    pub fn alias(&self, ir: &Ir, a: Value, b: Value) -> Alias {
        let origins =
            |value| self.0.get(value)?.as_ref().filter(|it| it.0.len() < Origins::TOO_MANY);
        let is_apart = |x: Value, y: Value| {
            x != y && (is_newer(ir, x, y, [a, b]) || is_newer(ir, y, x, [a, b]))
        };
        match (origins(a), origins(b)) {
            _ if a == b => Alias::Must,
            (Some(xs), Some(ys)) if xs.0.iter().all(|&x| ys.0.iter().all(|&y| is_apart(x, y))) => {
                Alias::No
            }
            _ => Alias::May,
        }
    }

    /// Whether `op`, or an op in it, may do `kind` to the memory of `buffer`.
    pub fn may_affect(&self, ir: &Ir, op: Op, kind: EffectKind, buffer: Value) -> bool {
        !op.all_effects(ir, |_, effect| {
            effect.kind != kind
                || effect.on.is_some_and(|on| self.alias(ir, on, buffer) == Alias::No)
        })
    }
}

/// Whether `fresh` is an allocation that `other` cannot be: another one, or an argument of the
/// function that allocates it. The latter holds only within one run of that function.
fn is_newer(ir: &Ir, fresh: Value, other: Value, users: [Value; 2]) -> bool {
    let is_argument = || {
        let Definition::Argument(entry, _) = other.definition(ir) else { return false };
        let body = CallGraph::body_of(ir, entry.parent(ir)).filter(|_| entry.is_entry(ir));
        let is_direct = |user: &Value| [fresh, other].contains(&user.underlying_buffer(ir));
        body.zip(fresh.region(ir)).is_some_and(|(body, home)| body.is_ancestor_of(ir, home))
            && users.iter().all(is_direct)
    };
    fresh.is_allocated(ir) && (other.is_allocated(ir) || is_argument())
}

impl Analysis for Aliases {
    fn compute(op: Op, cx: &mut PassContext) -> Self {
        Self::new(cx, op)
    }
}
