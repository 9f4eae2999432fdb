//! The gradient of a region, as its author gives it.

use plica_ir::interfaces::{Effect, EffectKind, Effects, MemoryEffects};
use plica_ir::*;
use smallvec::smallvec;

use super::Yield;
use crate::structured::require_block;

/// Runs its region once. The last statement of that is a `stmt.gradient`, which differentiation
/// uses in place of the other statements.
// It is no `RegionBranch`, so that no pass sees through it and drops a result.
#[op("stmt.with_gradient", format = "(`->` type($outputs)^)? $body attr-dict")]
#[traits(RecursiveEffects, NoRegionArguments, ImplicitTerminator<Yield>)]
pub struct WithGradient {
    outputs: Results,
    body: Region,
}

impl WithGradient {
    /// The gradient of the region, which every valid op has.
    pub fn gradient(self, ir: &Ir) -> Option<Gradient> {
        self.body(ir).entry(ir)?.last_op(ir)?.previous(ir)?.cast(ir)
    }
}

impl Verify for WithGradient {
    fn verify_regions(self, ir: &Ir) -> Result<(), Diagnostic> {
        let yields = |end: Op| end.operands(ir).types().eq(self.outputs(ir).types());
        let end = require_block(ir, self.body(ir))?.last_op(ir);
        self.require(ir, end.is_some_and(yields), "must yield values of the types of its results")?;
        self.require(
            ir,
            self.gradient(ir).is_some(),
            "needs a 'stmt.gradient' as its last statement",
        )
    }
}

/// Gives the gradient of the `stmt.with_gradient` whose last statement it is. Running it does
/// nothing.
///
/// Its block takes a cotangent for each float result of that region, and then the gradient buffer
/// of each buffer in `inputs`. It yields a cotangent for each of the other inputs.
#[op("stmt.gradient", format = "(`of` `(` $inputs^ `:` type($inputs) `)`)? $body attr-dict")]
#[traits(HasParent<WithGradient>, ImplicitTerminator<Yield>)]
pub struct Gradient {
    /// The floats that the region uses, and the buffers of floats that it reads or writes.
    inputs: Operands,
    body: Region,
}

impl Gradient {
    /// The types that the block takes and yields, for a region with these results.
    pub fn signature(ir: &Ir, results: &[Type], inputs: &[Value]) -> (Vec<Type>, Vec<Type>) {
        let is_buffer = |ty: &Type| ty.as_memref(ir).is_some();
        let (buffers, values): (Vec<_>, _) = inputs.iter().map(|it| it.ty(ir)).partition(is_buffer);
        let floats = results.iter().filter(|ty| !is_buffer(ty) && ty.element(ir).is_float());
        (floats.copied().chain(buffers).collect(), values)
    }
}

/// It counts as a write, so that it is not erased.
impl MemoryEffects for Gradient {
    fn memory_effects(&self, _: &Ir) -> Effects {
        smallvec![Effect { kind: EffectKind::Write, on: None }]
    }
}

impl Verify for Gradient {
    fn verify_regions(self, ir: &Ir) -> Result<(), Diagnostic> {
        let (block, Some(parent)) = (require_block(ir, self.body(ir))?, self.parent(ir)) else {
            return Ok(());
        };
        let is_last = self.next(ir).is_some_and(|next| next.next(ir).is_none());
        self.require(ir, is_last, "must be the last statement of its region")?;

        let inputs = self.inputs(ir).to_vec();
        let holds_floats = |it: &Value| it.ty(ir).element(ir).element(ir).is_float();
        self.require(
            ir,
            inputs.iter().all(holds_floats),
            "must list only floats and their buffers",
        )?;
        let is_outer = |it: &Value| it.block(ir) != self.block(ir);
        self.require(ir, inputs.iter().all(is_outer), "must list values from outside its region")?;

        let results: Vec<Type> = parent.results(ir).types().collect();
        let (taken, yielded) = Self::signature(ir, &results, &inputs);
        let yields = |end: Op| end.operands(ir).types().eq(yielded.iter().copied());
        if block.arguments(ir).types().eq(taken.iter().copied())
            && block.last_op(ir).is_some_and(yields)
        {
            return Ok(());
        }
        let expected = FunctionType { inputs: &taken, results: &yielded }.to_attr(ir);
        Err(self.error(ir, format_args!("needs a block of type {}", expected.display(ir))))
    }
}
