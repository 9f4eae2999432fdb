//! What ops mean, as functions on plain values.
//!
//! An op's [`Semantics`] is written once. Constant folding calls it, on scalars and for an
//! [`Elementwise`](crate::Elementwise) op on each element, and so can an interpreter.
//!
//! ```
//! use plica_ir::constraint::I32;
//! use plica_ir::number::Int;
//! use plica_ir::semantics::Answer;
//! use plica_ir::{op, semantics};
//! # extern crate plica_ir as plica;
//!
//! /// Divides, rounding toward zero.
//! #[op("demo.divide")]
//! pub struct Divide {
//!     lhs: Operand<I32>,
//!     rhs: Operand<I32>,
//!     quotient: Result<I32>,
//! }
//!
//! semantics! {
//!     Divide => |a: Int, b: Int| Answer::or_undefined(a.checked_div_signed(&b), "no quotient");
//! }
//! # fn main() {}
//! ```

mod datum;
pub(crate) mod fold;
mod meaning;

pub use datum::{Datum, Erased, Plain};
pub use meaning::{Answer, Fault, Function, Meaning, OnPoison, meaning};

use crate::{Ir, Op, OpType};

/// The meaning of an op that computes its results from its operands alone. The op's declaration
/// finds the implementation, which [`semantics!`](crate::semantics!) writes in a line.
pub trait Semantics: OpType {
    /// Whether the op folds to poison as soon as one operand is poison.
    const FOLDS_POISON: bool = true;

    /// The function from operands to results, made with [`meaning`].
    ///
    /// Attributes and types are read here, once, and captured. The function may then run many times.
    fn meaning(self, ir: &Ir) -> impl Meaning;

    /// Whether folding may use the meaning at all. It is asked before anything is computed.
    fn may_fold(self, _ir: &Ir) -> bool {
        true
    }

    /// Whether `results`, which the meaning gave for `operands`, may replace the op. An op whose
    /// result depends on the target says no where targets would disagree.
    fn should_fold(self, _ir: &Ir, _operands: &[Datum], _results: &[Datum]) -> bool {
        true
    }
}

/// An op's [`Semantics`], as functions on untyped ops.
#[derive(Clone, Copy)]
pub struct SemanticsHooks {
    folds_poison: fn(Op, &Ir) -> bool,
    fold: fn(Op, &Ir, &[crate::Attribute]) -> Option<crate::Folded>,
    prepare: fn(Op, &Ir) -> Box<dyn Meaning>,
}

impl SemanticsHooks {
    pub(crate) const fn of<T: Semantics>() -> Self {
        Self {
            folds_poison: |op, ir| T::FOLDS_POISON && T::wrap(op).may_fold(ir),
            fold: |op, ir, constants| {
                let should_fold =
                    |operands: &_, results: &_| T::wrap(op).should_fold(ir, operands, results);
                let meaning = T::wrap(op).may_fold(ir).then(|| T::wrap(op).meaning(ir))?;
                fold::Evaluation { ir, op, meaning: &meaning, should_fold: &should_fold }
                    .on(constants)
            },
            prepare: |op, ir| Box::new(T::wrap(op).meaning(ir)),
        }
    }
}

impl Op {
    /// The op's meaning, ready to be run any number of times, if it has [`Semantics`].
    pub fn prepare(self, ir: &Ir) -> Option<Box<dyn Meaning>> {
        Some((self.def(ir)?.hooks.semantics?.prepare)(self, ir))
    }
}

/// Implements [`Semantics`](crate::semantics::Semantics) for ops, each from a closure that
/// [`meaning`](crate::semantics::meaning) accepts.
///
/// `Neg => |x: Int| -x;` is the short form. To read attributes or types, name the op and the IR:
/// `Scale(op, ir) => { let by = op.factor(ir); move |x: Int| x * &by };`.
#[macro_export]
macro_rules! semantics {
    ($($kind:ident $(($op:pat, $ir:pat))? => $function:expr;)*) => {$(
        impl $crate::semantics::Semantics for $kind {
            #[inline]
            fn meaning(self, _ir: &$crate::Ir) -> impl $crate::semantics::Meaning {
                $(let ($op, $ir) = (self, _ir);)?
                $crate::semantics::meaning($function)
            }
        }
    )*};
}
