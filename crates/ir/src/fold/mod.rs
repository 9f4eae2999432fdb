//! Fold hooks: simplifications of one op that cannot damage the IR.

mod edit;
mod from_traits;

use std::ops::Deref;

use smallvec::{SmallVec, smallvec};

pub use edit::Edit;

use crate::{AttrValue, Attribute, Diagnostic, Ir, Op, OpState, OpType, TypeKind, Value, panics};

/// An op's fold hook. An op that does not implement this never folds, except through its traits.
///
/// The hook only reads. It answers in one of three ways, and its caller makes the change:
///
/// - `None`: nothing to do;
/// - an [`Edit`] of this op alone;
/// - a value that already exists, or a constant, for each result.
///
/// A simplification that needs new ops is a pattern instead.
pub trait Fold: OpType {
    /// What the op can be simplified to.
    fn fold(self, cx: &FoldContext) -> Option<Folded>;
}

/// What a fold hook sees: the [`Ir`], to which it dereferences, and the op's constant operands.
pub struct FoldContext<'a> {
    ir: &'a Ir,
    op: Op,
    assumed: Option<&'a [Option<Attribute>]>,
}

impl<'a> FoldContext<'a> {
    /// The view for `op`, in which an operand is constant if a constant op defines it.
    #[inline]
    pub fn new(ir: &'a Ir, op: Op) -> Self {
        Self { ir, op, assumed: None }
    }

    /// The view for `op`, in which its operands are taken to be these constants. It lets an analysis
    /// ask what an op would fold to.
    pub fn assuming(ir: &'a Ir, op: Op, constants: &'a [Option<Attribute>]) -> Self {
        assert!(constants.len() == op.operands(ir).len(), "one entry is needed for each operand");
        Self { ir, op, assumed: Some(constants) }
    }

    /// The constant that `value` equals, if there is one and it is a `T`. Poison, or any other kind
    /// of attribute, is simply no match.
    #[inline(always)]
    pub fn constant<T: AttrValue<'a>>(&self, value: Value) -> Option<T> {
        let attr = if self.assumed.is_none() {
            value.constant_attr(self.ir)
        } else {
            self.assumed_constant(value)
        };
        T::from_attr(self.ir, attr?)
    }

    #[inline(never)]
    fn assumed_constant(&self, value: Value) -> Option<Attribute> {
        let assumed = self.assumed.and_then(|constants| {
            self.op
                .operands(self.ir)
                .zip(constants)
                .find(|(operand, _)| *operand == value)?
                .1
                .as_ref()
        });
        assumed.copied().or_else(|| value.constant_attr(self.ir))
    }

    /// Tries the op's semantics, its fold hook, and then the folds that its traits give it.
    ///
    /// An error means that the hook is faulty: it panicked, or gave the wrong number or types of
    /// results. A view that is [assuming](Self::assuming) constants passes a panic on, since an
    /// analysis has nobody to give an error to.
    #[inline]
    pub fn fold(&self) -> Result<Option<Folded>, Diagnostic> {
        panics::catch(|| self.try_each()).unwrap_or_else(|panic| match self.assumed {
            Some(_) => panic.resume(self.ir, "the fold", self.op),
            None => Err(panic.blame_hook(self.ir, "the fold", self.op)),
        })
    }

    #[inline(always)]
    fn try_each(&self) -> Result<Option<Folded>, Diagnostic> {
        let Some(info) = self.op.info(self.ir) else { return Ok(None) };
        let hooks = &info.def().hooks;
        let by_hook = || hooks.fold?(self.op, self).filter(|folded| self.is_progress(folded));
        let folded = match &hooks.semantics {
            Some(semantics) => crate::semantics::fold::fold(self, self.op, semantics, by_hook),
            None => by_hook(),
        };
        let folded = folded
            .or_else(|| from_traits::fold(self, info).filter(|folded| self.is_progress(folded)));
        if let Some(Folded::Replace(replacements)) = &folded {
            self.check(replacements)?;
        }
        Ok(folded)
    }

    /// Where an op may use its own result, `x + 0` can fold to itself.
    #[inline]
    fn is_progress(&self, folded: &Folded) -> bool {
        let is_own = |new: &Replacement| matches!(new, Replacement::Value(v) if v.defining_op(self) == Some(self.op));
        match folded {
            Folded::Edit(edit) => edit.changes(self.ir, self.op),
            Folded::Replace(replacements) => !replacements.iter().any(is_own),
        }
    }

    #[inline]
    fn check(&self, replacements: &[Replacement]) -> Result<(), Diagnostic> {
        let (ir, op) = (self.ir, self.op);
        let (given, wanted) = (replacements.len(), op.results(ir).len());
        op.require(
            ir,
            given == wanted,
            format_args!("has {wanted} results, but its fold hook gave {given}"),
        )?;
        for (index, (replacement, wanted)) in
            replacements.iter().zip(op.results(ir).types()).enumerate()
        {
            let given = match *replacement {
                Replacement::Value(value) => Some(value.ty(ir)),
                // A plain number may stand for a value of a declared type.
                Replacement::Constant(attr) => attr.ty(ir).filter(|&own| {
                    own != wanted
                        && !(own.is_scalar() && matches!(wanted.kind(ir), TypeKind::Dialect { .. }))
                }),
            };
            if let Some(given) = given.filter(|&given| given != wanted) {
                let (given, wanted) = (given.display(ir), wanted.display(ir));
                return Err(op.error(
                    ir,
                    format!(
                        "has a result #{index} of type {wanted}, but its fold hook gave {given}"
                    ),
                ));
            }
        }
        Ok(())
    }
}

impl Deref for FoldContext<'_> {
    type Target = Ir;

    #[inline]
    fn deref(&self) -> &Ir {
        self.ir
    }
}

/// A fold hook's answer.
#[derive(Clone, Debug)]
pub enum Folded {
    /// The op stays, changed in place.
    Edit(Edit),
    /// The op goes, and these stand for its results.
    Replace(SmallVec<[Replacement; 2]>),
}

/// What stands for one result of a folded op.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Replacement {
    /// A value that already exists.
    Value(Value),
    /// A constant, for which a dialect will supply an op.
    Constant(Attribute),
}

impl Folded {
    /// The op's only result is `value`.
    #[inline]
    pub fn value(value: Value) -> Option<Self> {
        Some(Self::Replace(smallvec![value.into()]))
    }

    /// The op's only result is a constant.
    #[inline]
    pub fn constant<'c>(cx: &crate::Context, value: impl AttrValue<'c>) -> Option<Self> {
        Some(Self::Replace(smallvec![value.to_attr(cx).into()]))
    }

    /// The op's results are these values or constants.
    pub fn results(results: impl IntoIterator<Item = impl Into<Replacement>>) -> Option<Self> {
        Some(Self::Replace(results.into_iter().map(Into::into).collect()))
    }
}

impl From<Value> for Replacement {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl From<Attribute> for Replacement {
    fn from(attr: Attribute) -> Self {
        Self::Constant(attr)
    }
}

impl Op {
    /// What the op folds to, with nothing changed yet; see [`FoldContext::fold`].
    #[inline]
    pub fn fold(self, ir: &Ir) -> Result<Option<Folded>, Diagnostic> {
        FoldContext::new(ir, self).fold()
    }

    /// Describes a constant op that can stand for this op's result `index`.
    ///
    /// An error means that the op folded to a constant for which no registered dialect has an op.
    #[inline]
    pub fn materialize(
        self,
        ir: &Ir,
        index: usize,
        value: Attribute,
    ) -> Result<OpState, Diagnostic> {
        let ty = self.result(ir, index).ty(ir);
        let state = ir.materialize(self.info(ir), value, ty).ok_or_else(|| {
            let (value, ty) = (value.display(ir), ty.display(ir));
            self.error(ir, format!("folds to {value} of type {ty}, but no registered dialect has an op for that constant"))
        })?;
        Ok(state.at(self.location(ir)))
    }
}
