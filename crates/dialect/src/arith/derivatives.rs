//! The derivatives of the ops on floats. `bitcast` has none.

use super::term::derivatives;
use super::*;

derivatives! {
    NegF(x) -> y: d { x => -d }
    AddF(p, q) -> y: d { p => d, q => d }
    SubF(p, q) -> y: d { p => d, q => -d }
    MulF(p, q) -> y: d { p => d * q, q => d * p }
    DivF(p, q) -> y: d { p => d / q, q => -(d / q * y) }
    RemF(p, q) -> y: d { p => d, q => d * ((y - p) / q) }

    // Of equal operands, the first takes all.
    MaximumF(p, q) -> y: d { p => d.when(p.equals(y)), q => d.unless(p.equals(y)) }
    MinimumF(p, q) -> y: d { p => d.when(p.equals(y)), q => d.unless(p.equals(y)) }
    MaxNumF(p, q) -> y: d { p => d.when(p.equals(y)), q => d.unless(p.equals(y)) }
    MinNumF(p, q) -> y: d { p => d.when(p.equals(y)), q => d.unless(p.equals(y)) }
    Select(condition, p, q) -> y: d { p => d.when(condition), q => d.unless(condition) }

    ExtF(x) -> y: d { x => d.op::<TruncF>(&[], x.ty()) }
    TruncF(x) -> y: d { x => d.op::<ExtF>(&[], x.ty()) }
    // Only the exponent of a scale counts, so it acts in steps.
    ScalingExtF(x, scale) -> y: d {
        x => (d * x.number(1.0).op::<ScalingExtF>(&[scale], y.ty())).op::<TruncF>(&[], x.ty())
    }
    ScalingTruncF(x, scale) -> y: d {
        x => d.op::<ExtF>(&[], x.ty()) / y.number(1.0).op::<ScalingExtF>(&[scale], x.ty())
    }

    CmpF(p, q) -> y: d {}
    FPToSI(x) -> y: d {}
    FPToUI(x) -> y: d {}
}
