//! `--strip-debuginfo`.

use plica_ir::{Ir, Location, Op, Walker};
use plica_rewrite::pass::{Pass, PassContext, PassResult};

/// Makes the location of every op and block argument unknown.
#[derive(Clone, Copy, Debug, Default)]
pub struct StripDebugInfo;

impl Pass for StripDebugInfo {
    const NAME: &str = "strip-debuginfo";
    const SUMMARY: &str = "Forget all locations";

    fn run(&self, root: Op, cx: &mut PassContext) -> PassResult {
        let (ir, mut walker, mut arguments): (&mut Ir, _, _) =
            (cx, Walker::pre_order(root), Vec::new());
        while let Some(op) = walker.next(ir) {
            op.set_location(ir, Location::UNKNOWN);
            let blocks = op.regions(ir).flat_map(|region| region.blocks(ir));
            arguments.extend(blocks.flat_map(|block| block.arguments(ir)));
            arguments.drain(..).for_each(|argument| argument.set_location(ir, Location::UNKNOWN));
        }
        Ok(())
    }
}
