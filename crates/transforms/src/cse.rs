//! `--cse`.

use plica_ir::Op;
use plica_rewrite::pass::{Pass, PassContext, PassResult};

/// Replaces each op by an equal one that dominates it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cse;

impl Pass for Cse {
    const NAME: &str = "cse";
    const SUMMARY: &str = "Eliminate common subexpressions";

    fn run(&self, op: Op, cx: &mut PassContext) -> PassResult {
        let erased = plica_rewrite::cse(cx, op);
        cx.count("ops erased", erased);
        Ok(())
    }
}
