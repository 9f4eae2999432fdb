//! `--reconcile-unrealized-casts`.

use plica_ir::Op;
use plica_ir::builtin::UnrealizedConversionCast;
use plica_rewrite::conversion::reconcile_casts;
use plica_rewrite::pass::{Pass, PassContext, PassResult};

use crate::bodies::sum_over_bodies;

/// Removes the casts that earlier conversions left and that cancel each other. Others stay.
#[derive(Clone, Copy, Debug, Default)]
pub struct ReconcileUnrealizedCasts;

impl Pass for ReconcileUnrealizedCasts {
    const NAME: &str = "reconcile-unrealized-casts";
    const SUMMARY: &str = "Remove unrealized conversion casts that cancel";

    fn run(&self, op: Op, cx: &mut PassContext) -> PassResult {
        let is_cast = |ir: &_, op: Op| op.is::<UnrealizedConversionCast>(ir);
        let [removed] = sum_over_bodies(cx, op, &is_cast, &|ir, _, all| {
            [all.len() - reconcile_casts(ir, all).len()]
        });
        cx.count("removed", removed);
        Ok(())
    }
}
