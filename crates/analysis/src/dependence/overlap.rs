//! Whether two buffers, or two elements of one, can share memory.
//!
//! [`Aliases`](crate::Aliases) solves a whole function, and every schedule step would outdate it.
//! These tests look only at the chain of views behind each buffer.

use plica_dialect::memref::{self, Layout};
use plica_dialect::mixed::Mixed;
use plica_ir::{DYNAMIC, Ir, Value};
use smallvec::SmallVec;

use crate::CallGraph;

/// `buffer`, and each buffer that it is a view of.
fn lineage(ir: &Ir, buffer: Value) -> SmallVec<[Value; 4]> {
    // Unreachable code can have a ring of views.
    std::iter::successors(Some(buffer), |it| it.viewed(ir)).take(64).collect()
}

/// Whether `a` and `b` never share memory. `is_fixed` tells the values that exist before the code in
/// question runs.
pub fn are_apart(
    ir: &Ir,
    [a, b]: [Value; 2],
    declared: &[(Value, Value)],
    is_fixed: impl Fn(Value) -> bool,
) -> bool {
    let is_declared = |x: Value, y: Value| {
        let promise = x.defined_by::<memref::DistinctObjects>(ir).filter(|_| is_fixed(x));
        x != y && promise.is_some_and(|op| y.defining_op(ir) == Some(*op))
            || declared.iter().any(|&pair| x != y && (pair == (x, y) || pair == (y, x)))
    };
    let (xs, ys) = (lineage(ir, a), lineage(ir, b));
    if xs.iter().any(|&x| ys.iter().any(|&y| is_declared(x, y))) {
        return true;
    }
    let (x, y) = (a.underlying_buffer(ir), b.underlying_buffer(ir));
    let global = |it: Value| it.defined_by::<memref::GetGlobal>(ir).map(|op| op.symbol(ir));
    let is_newer = |fresh: Value, other: Value| {
        fresh.is_allocated(ir)
            && (other.is_allocated(ir)
                || global(other).is_some()
                || is_parameter(ir, other)
                || !is_fixed(fresh) && is_fixed(other))
    };
    x != y
        && (is_newer(x, y)
            || is_newer(y, x)
            || global(x).zip(global(y)).is_some_and(|(x, y)| x != y))
}

fn is_parameter(ir: &Ir, value: Value) -> bool {
    let block = value.block(ir).filter(|it| value.defining_op(ir).is_none() && it.is_entry(ir));
    block.is_some_and(|it| CallGraph::body_of(ir, it.parent(ir)).is_some())
}

/// Whether different subscripts of `buffer` always name different memory.
pub fn has_distinct_elements(ir: &Ir, buffer: Value) -> bool {
    for view in lineage(ir, buffer) {
        let ty = view.ty(ir);
        if ty.as_memref(ir).is_some_and(|it| it.shape.is_some() && it.layout.is_none())
            || Layout::of(ir, ty).is_some_and(|layout| has_nested_strides(&layout))
        {
            return true;
        }
        let moves = |stride: &Mixed| matches!(*stride, Mixed::Static(stride) if stride != 0);
        let slice = view.defined_by::<memref::SubView>(ir).map(|op| op.slice(ir));
        if !slice.is_some_and(|it| it.strides.iter().all(moves))
            && view.defined_by::<memref::Cast>(ir).is_none()
        {
            break;
        }
    }
    false
}

/// Whether each stride steps over all that the smaller ones reach.
fn has_nested_strides(layout: &Layout) -> bool {
    let pairs = layout.strides.iter().zip(&layout.sizes).filter(|(_, size)| **size != 1);
    let mut axes: SmallVec<[_; 6]> = pairs.map(|(&stride, &size)| (stride, size)).collect();
    axes.sort_unstable_by_key(|axis| axis.0.unsigned_abs());
    let mut reach = 0_u64;
    axes.into_iter().all(|(stride, size)| {
        let clears = stride != DYNAMIC && stride.unsigned_abs() > reach;
        let last = u64::try_from(size).map_or(u64::MAX, |size| size.saturating_sub(1));
        reach = reach.saturating_add(stride.unsigned_abs().saturating_mul(last));
        clears
    })
}
