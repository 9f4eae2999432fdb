//! `--lower-affine`.

mod access;
mod control;
mod digits;
mod expr;

use plica_ir::{Ir, Op};
use plica_rewrite::conversion::{Conversion, Legality, Target};
use plica_rewrite::pass::{Pass, PassContext, PassResult};

/// Turns the ops of `affine` into those of `arith`, `memref` and `scf`.
#[derive(Clone, Copy, Debug, Default)]
pub struct LowerAffine;

const CREATED: [&str; 3] = ["arith", "memref", "scf"];

impl Pass for LowerAffine {
    const NAME: &str = "lower-affine";
    const SUMMARY: &str = "Turn affine ops into arith, memref and scf";

    fn run(&self, op: Op, cx: &mut PassContext) -> PassResult {
        lower_affine(cx, op)
    }
}

pub(crate) fn lower_affine(cx: &mut Ir, op: Op) -> PassResult {
    if let Some(name) = CREATED.iter().find(|name| cx.registry().dialect(name).is_none()) {
        return Err(op.error(cx, format_args!("cannot be lowered unless '{name}' is registered")));
    }
    let target = Target::new(cx).dialect("affine", Legality::Illegal);
    Conversion::new(CREATED.iter().fold(target, |it, name| it.dialect(name, Legality::Legal)))
        .with("apply_to_arith", expr::lower_apply)
        .with("min_to_arith", expr::lower_min)
        .with("max_to_arith", expr::lower_max)
        .with("delinearize_to_arith", digits::lower_delinearize)
        .with("linearize_to_arith", digits::lower_linearize)
        .with("for_to_scf", control::lower_for)
        .with("if_to_scf", control::lower_if)
        .with("parallel_to_scf", control::lower_parallel)
        .with("load_to_memref", access::lower_load)
        .with("store_to_memref", access::lower_store)
        .with("prefetch_to_memref", access::lower_prefetch)
        .with("dma_start_to_memref", access::lower_dma_start)
        .with("dma_wait_to_memref", access::lower_dma_wait)
        .with("load_to_vector", access::lower_vector_load)
        .with("store_to_vector", access::lower_vector_store)
        // A bound or a condition can then still fold the `affine.apply` ops before it into itself.
        .last_to_first()
        .partial(cx, op)
}
