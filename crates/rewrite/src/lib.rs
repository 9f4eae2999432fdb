//! Rewriting IR: patterns, the greedy driver that applies them, and the passes built on it.

mod canonicalize;
pub mod conversion;
mod cse;
mod debug;
mod greedy;
mod listener;
pub mod pass;
mod pattern;
mod simplify;
pub mod visit;

pub use canonicalize::{CanonicalizeOptions, Canonicalizer, canonicalize};
pub use cse::cse;
pub use greedy::{ConstantPool, Greedy, GreedyOptions, GreedyOutcome, Reach};
pub use listener::{Firing, Inspector, Listener, Rule, RuleCounts, Trace};
pub use pattern::{AttachPattern, IntoPattern, Pattern, PatternSet, WithBenefit};
/// Writes patterns as one-line rules on trees of ops.
///
/// ```text
/// rules! {
///     factor: Add(Mul(x, y), Mul(x, z)) => Mul(x, Add(y, z));
///     add_zero: Add(x, c: Int) if c.is_zero() => x;
///     cancel: Sub(x, x) => constant(0);
/// }
/// ```
///
/// Each rule becomes a [pattern](Pattern) function of its name, to be listed in an op's
/// `#[patterns(...)]` or added to a [`PatternSet`]. One that is never used is a compile error.
///
/// | on the left | matches |
/// |---|---|
/// | `_` | any value |
/// | `x` | any value, and the same one wherever `x` comes again |
/// | `c: T` | a constant that is a `T`, which `c` then holds; `v @ c: T` names the value too |
/// | `Add(x, y)` | the result of that op, in either order if it is commutative |
/// | `_(x, y)` | the result of any op with such operands |
/// | `Min(x, ..)` | an op with any further operands |
/// | `op @ Add(x, y)` | names the op, for its accessors; alone on the right, it is the op's result |
///
/// | on the right | gives |
/// |---|---|
/// | `Add(x, y)` | a new op, from the arguments of its `create` |
/// | `constant(c)`, `constant(c, ty)` | a constant, by default of the type of the matched op |
/// | any other expression | itself; put one that looks like an op in braces |
///
/// The guard after `if` and the expressions on the right can read the IR as `ir`. They run before
/// any edit, so a `?` in them simply means no match.
///
pub use plica_macros::rules;
pub use simplify::{RegionSimplify, erase_unreachable_blocks, simplify_region};

/// What the output of the macros refers to.
#[doc(hidden)]
pub mod __macro {
    pub use plica_ir::__macro::*;

    pub use crate::pattern::matching::{operand_orders, sole_source};
    pub use crate::pattern::{WithBenefit, attach_pattern};
}
