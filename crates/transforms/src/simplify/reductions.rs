//! `--make-reductions`.

use plica_analysis::dependence::{Element, reduction_kind};
use plica_dialect::affine::Apply;
use plica_dialect::stmt::ReduceTo;
use plica_ir::interfaces::EffectKind;
use plica_ir::{Builder, Ir, Op};

use super::collect;

/// How far before its store a load is looked for.
const MOST_OPS: usize = 256;

function_pass! {
    /// Turns a load, a commutative op and a store to the same element into one `stmt.reduce_to`.
    /// `--lower-stmt` expands that again.
    MakeReductions, "make-reductions", "Turn load, combine and store into stmt.reduce_to", run
}

fn run(ir: &mut Ir, function: Op) {
    for store in collect(ir, function, |op| Element::of(ir, op)?.stored.map(|_| op)) {
        fuse(&mut Builder::before(ir, store), store);
    }
}

fn fuse(b: &mut Builder, store: Op) -> Option<()> {
    let element = Element::of(b, store)?;
    let combine = element.stored.filter(|it| it.has_one_use(b))?.defining_op(b)?;
    let (kind, ty) = (reduction_kind(b, combine)?, combine.result(b, 0).ty(b));
    (ty.is_signless_int() || ty.is_float()).then_some(())?;
    let (side, load) = combine.operands(b).enumerate().find_map(|(side, operand)| {
        let load = operand.defining_op(b).filter(|_| operand.has_one_use(b))?;
        let read = Element::of(b, load)?;
        let mut between = std::iter::successors(Some(load), |op| op.next(b)).take(MOST_OPS);
        let next_write =
            between.find(|op| !op.all_effects(b, |_, effect| effect.kind == EffectKind::Read));
        (read.buffer == element.buffer
            && read.subscripts == element.subscripts
            && next_write == Some(store))
        .then_some((side, load))
    })?;
    let (value, map, operands) =
        (combine.operand(b, 1 - side), &element.subscripts.map, &element.subscripts.operands);
    let index = |at: &plica_ir::affine::AffineExpr| match at.as_variable() {
        Some(variable) => element.subscripts.operand(variable),
        None => Apply::create(b, &map.with_results([at.clone()]), operands.clone()).result(b),
    };
    let indices: Vec<_> = map.results().iter().map(index).collect();
    ReduceTo::create(b, kind, value, element.buffer, indices);
    for op in [store, combine, load] {
        b.erase(op);
    }
    Some(())
}
