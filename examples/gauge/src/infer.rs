//! Works out the unit of every number in a function that has no calls.

use plica::dialects::func::{Call, Return};
use plica::dialects::scf::{For, Yield};
use plica::prelude::*;

use crate::dialect::{Forget, Quantity};

/// Replaces each `!gauge.unknown` by a quantity, or fails at the first op that mixes units.
#[derive(Clone)]
pub struct InferUnits;

impl Pass for InferUnits {
    const NAME: &str = "infer-units";
    const SUMMARY: &str = "Work out the unit of every number";
    const ANCHOR: Anchor = Anchor::Function;

    fn run(&self, function: Op, cx: &mut PassContext) -> PassResult {
        let mut walker = Walker::pre_order(function);
        while let Some(op) = walker.next(cx) {
            infer(op, cx)?;
        }
        Ok(())
    }
}

/// Passes on the types of the operands of `op`, which are known by now.
fn infer(op: Op, ir: &mut Ir) -> Result<(), Diagnostic> {
    if let Some(forget) = op.cast::<Forget>(ir) {
        op.replace(ir, [forget.input(ir)]);
    } else if let Some(repeat) = op.cast::<For>(ir) {
        let ty = repeat.inits(ir).types().next().expect("the loop carries a number");
        repeat.body_block(ir).argument(ir, 1).set_type(ir, ty);
        repeat.result(ir, 0).set_type(ir, ty);
    } else if op.is::<Yield>(ir) {
        let (parent, ty) = (op.parent(ir).expect("it ends a region"), op.operand(ir, 0).ty(ir));
        let result = parent.result(ir, 0);
        if let [Some(before), Some(now)] = [result.ty(ir), ty].map(|it| Quantity::from_type(ir, it))
        {
            before.agree(now).map_err(|problem| parent.error(ir, problem))?;
        }
        result.set_type(ir, ty);
    } else if op.is::<Return>(ir) {
        let function = op.parent(ir).and_then(|it| it.as_function(ir)).expect("it ends a function");
        function.set_result_type(ir, 0, op.operand(ir, 0).ty(ir));
    } else if op.is::<Call>(ir) {
        return Err(op.error(ir, "is left, since the program is too large to inline"));
    } else {
        op.infer_result_types(ir)?;
    }
    Ok(())
}
