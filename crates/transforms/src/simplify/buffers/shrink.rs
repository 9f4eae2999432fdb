//! `--shrink-buffers`.

use plica_analysis::dependence::{Element, ForLoop};
use plica_dialect::arith::{SubI, constant_index};
use plica_ir::affine::{AffineExpr, AffineMap};
use plica_ir::{Builder, Ir, MemRefType, Op, TypeKind};

use super::{MOST_DEPTH, Private, inner_block};
use crate::simplify::control::is_branch;
use crate::simplify::known::Known;
use crate::simplify::set_map;

function_pass! {
    /// Cuts each dimension of a static buffer that is only loaded from and stored to down to the
    /// subscripts in use, or to one if each iteration of a loop has a slice of its own.
    ShrinkBuffers, "shrink-buffers", "Shrink buffers to the part that is in use at a time", run
}

fn run(ir: &mut Ir, function: Op) {
    let mut known = Known::new();
    for buffer in Private::all_in(ir, function) {
        shrink(ir, &mut known, &buffer);
    }
}

/// What is left of a dimension.
#[derive(Clone, Copy)]
enum Cut {
    /// The subscripts from the first number to the second.
    Window(i64, i64),
    /// One element, which the iterations of a loop use in turn.
    Reused,
}

fn shrink(ir: &mut Ir, known: &mut Known, buffer: &Private) -> Option<()> {
    let (value, (_, accesses)) = (buffer.allocation.result(ir, 0), buffer.frees_and_others(ir));
    let ty = value.ty(ir).as_memref(ir).filter(|ty| ty.layout.is_none())?;
    let shape = value.ty(ir).static_shape(ir).filter(|shape| shape.iter().all(|&size| size > 0))?;
    let elements: Vec<_> = accesses.iter().map(|&op| Element::of(ir, op)).collect::<Option<_>>()?;
    let mut windows = vec![(i64::MAX, 0); shape.len()];
    for (&op, element) in accesses.iter().zip(&elements) {
        known.move_to(ir, op);
        for ((window, at), &size) in
            windows.iter_mut().zip(known.results(ir, &element.subscripts)).zip(shape)
        {
            let (low, high) = known.range(&at).unwrap_or((0, size.into()));
            let [low, high] = [low, high].map(|it| it.clamp(0, (size - 1).into()) as i64);
            *window = (window.0.min(low), window.1.max(high));
        }
    }
    let mut cuts: Vec<_> =
        windows.into_iter().map(|(low, high)| Cut::Window(low.min(high), high)).collect();

    // No value passes between iterations, as long as every loop on the way has its own dimension.
    let mut block = buffer.allocation.block(ir)?;
    for _ in 0..MOST_DEPTH {
        let Some(inner) = inner_block(ir, block, &accesses) else { break };
        block = inner;
        if is_branch(ir, block.parent(ir)) {
            continue;
        }
        let Some(looped) = ForLoop::of(ir, block.parent(ir)) else { break };
        let is_counter = |element: &Element, dimension: usize| {
            let variable = element.subscripts.map.results()[dimension].as_variable();
            variable.is_some_and(|it| element.subscripts.operand(it) == looped.counter(ir))
        };
        let Some(own) =
            (0..shape.len()).find(|&it| elements.iter().all(|element| is_counter(element, it)))
        else {
            break;
        };
        cuts[own] = Cut::Reused;
    }

    let sizes: Vec<_> = cuts
        .iter()
        .map(|cut| if let Cut::Window(low, high) = cut { high - low + 1 } else { 1 })
        .collect();
    (sizes != shape && !accesses.is_empty()).then_some(())?;
    let ty = ir.ty(TypeKind::MemRef(MemRefType { shape: Some(&sizes), ..ty }));
    value.set_type(ir, ty);
    for op in accesses {
        renumber(&mut Builder::before(ir, op), op, &cuts);
    }
    Some(())
}

fn renumber(b: &mut Builder, op: Op, cuts: &[Cut]) {
    if let Some(map) = op.attr_as::<&AffineMap>(b, "map").filter(|_| op.dialect_name(b) == "affine")
    {
        let map = map.with_results(map.results().iter().zip(cuts).map(|(at, cut)| match *cut {
            Cut::Window(low, _) => at.clone() - low,
            Cut::Reused => AffineExpr::constant(0),
        }));
        return set_map(b, op, &map);
    }
    for (index, cut) in (op.operands(b).len() - cuts.len()..).zip(cuts) {
        let new = match *cut {
            Cut::Window(0, _) => continue,
            Cut::Window(low, _) => {
                let (at, low) = (op.operand(b, index), constant_index(b, low));
                SubI::create(b, at, low).result(b)
            }
            Cut::Reused => constant_index(b, 0),
        };
        op.set_operand(b, index, new);
    }
}
