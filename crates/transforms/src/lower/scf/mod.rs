//! `--convert-scf-to-cf`.

mod branches;
mod gap;
mod loops;
mod parallel;

use plica_ir::Op;
use plica_rewrite::conversion::{Conversion, Legality, Target};
use plica_rewrite::pass::{Pass, PassContext, PassOption, PassResult};

/// Turns the loops and conditionals of `scf` into blocks and the branches of `cf`. Parallel loops
/// become sequential.
#[derive(Clone, Copy, Debug, Default)]
pub struct ConvertScfToCf {
    allow_pattern_rollback: bool,
}

impl Pass for ConvertScfToCf {
    const NAME: &str = "convert-scf-to-cf";
    const SUMMARY: &str = "Turn structured control flow into branches";

    fn options(&mut self) -> Vec<PassOption<'_>> {
        let help = "Accepted for mlir-opt's sake; no pattern here is ever rolled back";
        vec![PassOption::new("allow-pattern-rollback", help, &mut self.allow_pattern_rollback)]
    }

    fn run(&self, op: Op, cx: &mut PassContext) -> PassResult {
        let target = Target::new(cx).dialect("scf", Legality::Illegal).others(Legality::Legal);
        Conversion::new(target)
            .with("if_to_branches", branches::lower_if)
            .with("switch_to_branches", branches::lower_switch)
            .with("region_to_branches", branches::lower_execute_region)
            .with("for_to_branches", loops::lower_for)
            .with("while_to_branches", loops::lower_while)
            .with("parallel_to_for", parallel::lower_parallel)
            .with("forall_to_for", parallel::lower_forall)
            .last_to_first()
            .partial(cx, op)
    }
}

/// Turns the parallel loops in `op` into nests of `scf.for`.
#[cfg(feature = "grad")]
pub(crate) fn make_sequential(ir: &mut plica_ir::Ir, op: Op) -> PassResult {
    use plica_dialect::scf::{Forall, Parallel};
    let target = Target::new(ir).op::<Parallel>(Legality::Illegal).op::<Forall>(Legality::Illegal);
    Conversion::new(target.others(Legality::Legal))
        .with("parallel_to_for", parallel::lower_parallel)
        .with("forall_to_for", parallel::lower_forall)
        .partial(ir, op)
}
