//! `--optimize`.

use plica_ir::Op;
use plica_rewrite::pass::{Anchor, Pass, PassContext, PassOption, PassResult};

use super::{
    ForwardStores, HoistIfs, PeelLoops, RemoveWrites, ShrinkBuffers, ShrinkLoops, Simplify,
};
use crate::{Cse, LoopInvariantCodeMotion, Mem2Reg, Sccp};

/// Runs the simplifying passes and the generic ones on a function until it stops changing.
#[derive(Clone, Debug)]
pub struct Optimize {
    max_rounds: usize,
    simplify: Simplify,
}

impl Default for Optimize {
    fn default() -> Self {
        Self { max_rounds: 8, simplify: Simplify::default() }
    }
}

impl Pass for Optimize {
    const NAME: &str = "optimize";
    const SUMMARY: &str = "Simplify scalars, control flow and buffers to a fixpoint";
    const ANCHOR: Anchor = Anchor::Function;

    fn options(&mut self) -> Vec<PassOption<'_>> {
        let mut options = self.simplify.options();
        options.push(PassOption::new(
            "max-rounds",
            "The most rounds of all passes",
            &mut self.max_rounds,
        ));
        options
    }

    fn run(&self, op: Op, cx: &mut PassContext) -> PassResult {
        Mem2Reg::default().run(op, cx)?;
        Sccp.run(op, cx)?;
        let before = cx.revision();
        self.simplify.run(op, cx)?;
        let steps: [&dyn Fn(&mut PassContext) -> PassResult; _] = [
            &|cx| LoopInvariantCodeMotion.run(op, cx),
            &|cx| Cse.run(op, cx),
            &|cx| ForwardStores.run(op, cx),
            &|cx| RemoveWrites.run(op, cx),
            &|cx| ShrinkLoops.run(op, cx),
            &|cx| HoistIfs.run(op, cx),
            &|cx| PeelLoops.run(op, cx),
            &|cx| ShrinkBuffers.run(op, cx),
            &|cx| self.simplify.run(op, cx),
        ];
        // How many steps in a row have changed nothing.
        let mut idle = usize::from(cx.revision() == before);
        for _ in 0..self.max_rounds {
            cx.count("rounds", 1);
            for step in steps {
                let before = cx.revision();
                step(cx)?;
                idle = if cx.revision() == before { idle + 1 } else { 0 };
                if idle == steps.len() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }
}
