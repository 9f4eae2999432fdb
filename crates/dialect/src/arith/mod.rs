//! The `arith` dialect: arithmetic on integers and floats, and on vectors and tensors of them.
//!
//! Each file has the ops of one topic: their declarations, meanings, identities and patterns.

mod bitwise;
mod compare;
mod constant;
mod derivatives;
mod division;
mod enums;
mod extended;
mod facts;
mod families;
mod float;
mod float_cast;
mod int_cast;
mod integer;
pub(crate) mod matching;
pub(crate) mod ranges;
mod reduction;
mod select;
pub(crate) mod term;

pub use bitwise::{AndI, OrI, ShLI, ShRSI, ShRUI, XOrI};
pub use compare::{CmpF, CmpI};
pub use constant::{Constant, constant_float, constant_index, constant_int, int_value};
pub use division::{CeilDivSI, CeilDivUI, DivSI, DivUI, FloorDivSI, RemSI, RemUI};
pub(crate) use division::{OVERFLOW, divide};
pub use enums::{AtomicRMWKind, CmpFPredicate, CmpIPredicate, FastMath, Overflow, RoundingMode};
pub use extended::{AddUIExtended, MulSIExtended, MulUIExtended};
pub(crate) use families::{FloatBinary, FloatLike, FloatUnary, IntBinary, IntLike, bools_like};
pub use float::{AddF, DivF, MaxNumF, MaximumF, MinNumF, MinimumF, MulF, NegF, RemF, SubF};
pub use float_cast::{ExtF, FPToSI, FPToUI, SIToFP, ScalingExtF, ScalingTruncF, TruncF, UIToFP};
pub use int_cast::{Bitcast, ExtSI, ExtUI, IndexCast, IndexCastUI, TruncI};
pub(crate) use int_cast::{CrossesIndex, resize_signed, resize_unsigned};
pub use integer::{AddI, MaxSI, MaxUI, MinSI, MinUI, MulI, SubI};
use plica_ir::{Dialect, dialect};
pub use select::Select;

/// The `arith` dialect.
pub fn dialect() -> Dialect {
    dialect!("arith":
        FastMath, Overflow, Constant, Select, CmpI, CmpF,
        AddI, SubI, MulI, MaxSI, MaxUI, MinSI, MinUI, AddUIExtended, MulSIExtended, MulUIExtended,
        DivSI, DivUI, CeilDivSI, CeilDivUI, FloorDivSI, RemSI, RemUI,
        AndI, OrI, XOrI, ShLI, ShRSI, ShRUI,
        NegF, AddF, SubF, MulF, DivF, RemF, MaximumF, MinimumF, MaxNumF, MinNumF,
        ExtSI, ExtUI, TruncI, IndexCast, IndexCastUI, Bitcast,
        ExtF, TruncF, ScalingExtF, ScalingTruncF, SIToFP, UIToFP, FPToSI, FPToUI,
    )
    .requires(crate::ub::dialect)
    .materializes(constant::materialize)
    .extends(reduction::attach_leeway)
}
