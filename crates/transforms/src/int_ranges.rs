//! `--int-range-optimizations`.

use plica_analysis::IntRanges;
use plica_analysis::dataflow::{Forward, forward_then};
use plica_ir::Op;
use plica_rewrite::pass::{Pass, PassContext, PassResult};
use plica_rewrite::{Greedy, GreedyOptions, PatternSet};

use crate::sccp::replace_constants;

/// Replaces the integers whose range is one number, and the ops that ranges show to do nothing,
/// and then folds. It does only what is right whether an `index` has 32 or 64 bits.
#[derive(Clone, Copy, Debug, Default)]
pub struct IntRangeOptimizations;

impl Pass for IntRangeOptimizations {
    const NAME: &str = "int-range-optimizations";
    const SUMMARY: &str = "Simplify what the ranges of integers decide";

    fn run(&self, root: Op, cx: &mut PassContext) -> PassResult {
        let counts = forward_then(cx, root, &IntRanges, |ir, facts| {
            let mut idle = Vec::new();
            for op in facts.reached_blocks().iter().flat_map(|block| block.ops(ir)) {
                let operand = IntRanges::equal_operand(ir, op, |value| *facts.get(value)?);
                let index = operand.and_then(|it| op.operands(ir).position(|other| other == it));
                idle.extend(index.map(|index| (op, index)));
            }
            for &(op, index) in &idle {
                op.result(ir, 0).replace_uses(ir, op.operand(ir, index));
            }
            idle.len()
                + replace_constants(ir, facts, |ir, value, fact| {
                    let origin = value.defining_op(ir).map(|op| op.kind(ir));
                    Some((IntRanges.constant(ir, fact, value.ty(ir))?, origin))
                })
        });
        cx.count("replaced", counts.into_iter().sum());
        let options = GreedyOptions { listener: cx.listener(), ..GreedyOptions::default() };
        Greedy::new(PatternSet::new(cx), options).run(cx, root).map(drop)
    }
}
