//! The passes that go beyond canonicalization. `docs/simplify.md` describes them.

/// Declares a pass on functions that has no options, from a function on the IR and the op.
macro_rules! function_pass {
    ($(#[$doc:meta])* $pass:ident, $name:literal, $summary:literal, $run:expr) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default)]
        pub struct $pass;

        impl plica_rewrite::pass::Pass for $pass {
            const NAME: &str = $name;
            const SUMMARY: &str = $summary;
            const ANCHOR: plica_rewrite::pass::Anchor = plica_rewrite::pass::Anchor::Function;

            fn run(&self, op: plica_ir::Op, cx: &mut plica_rewrite::pass::PassContext) -> plica_rewrite::pass::PassResult {
                $run(cx, op);
                Ok(())
            }
        }
    };
}

mod buffers;
mod control;
mod floats;
mod known;
mod optimize;
#[cfg(feature = "stmt")]
mod reductions;
mod scalars;
mod z3;

pub use buffers::{
    AffineScalrep, ForwardStores, HoistBuffers, PlaceBuffers, RemoveWrites, ShrinkBuffers,
    SinkBuffers,
};
pub use control::{HoistIfs, NormalizeLoops, PeelLoops, ShrinkLoops};
pub use optimize::Optimize;
use plica_ir::affine::AffineMap;
use plica_ir::{AttrValue, Ir, Op, Value, Walker};
use plica_rewrite::pass::PassRegistry;
#[cfg(feature = "stmt")]
pub use reductions::MakeReductions;
pub use scalars::Simplify;

/// Adds the passes of this module.
pub(crate) fn add_passes(passes: PassRegistry) -> PassRegistry {
    #[cfg(feature = "stmt")]
    let passes = passes.with(MakeReductions);
    passes
        .with(AffineScalrep)
        .with(ForwardStores)
        .with(HoistBuffers)
        .with(HoistIfs)
        .with(NormalizeLoops)
        .with(Optimize::default())
        .with(PeelLoops)
        .with(PlaceBuffers::default())
        .with(RemoveWrites)
        .with(ShrinkBuffers)
        .with(ShrinkLoops)
        .with(Simplify::default())
        .with(SinkBuffers)
}

/// What `pick` makes of the ops in `function`, inner ones first.
fn collect<T>(ir: &Ir, function: Op, pick: impl FnMut(Op) -> Option<T>) -> Vec<T> {
    Walker::post_order(function).outside_isolated().iter(ir).filter_map(pick).collect()
}

/// Whether `value` is defined outside the regions of `op`.
fn is_outside(ir: &Ir, op: Op, value: Value) -> bool {
    value.block(ir).is_some_and(|block| !op.is_ancestor_of(ir, block.parent(ir)))
}

/// Gives an affine op another map over the same operands.
fn set_map(ir: &mut Ir, op: Op, map: &AffineMap) {
    let map = map.to_attr(ir);
    op.set_attr(ir, "map", map);
}
