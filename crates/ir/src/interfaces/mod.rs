//! The stock interfaces, through which generic passes ask an op about itself.
//!
//! An interface is an ordinary Rust trait. Implementing one of these for a declared op is enough
//! for [`Op::interface`](crate::Op::interface) to find it. An interface from elsewhere is named in
//! the op's `#[interfaces(...)]`, or attached with [`Registry::attach`](crate::Registry::attach).

mod branch;
mod call;
mod derivative;
mod effect_search;
mod effects;
mod facts;
mod inlining;
mod ranges;
mod region_branch;
mod slot;
mod view;

pub use branch::Branch;
pub use call::{Call, Callable, Callee};
pub use derivative::Derivative;
pub use effect_search::{EffectSearch, Removability};
pub use effects::{Effect, EffectKind, Effects, MemoryEffects, Speculation};
pub use facts::{Fact, Facts};
pub use inlining::{Inlining, Jumps, ScopedOperands};
pub use ranges::{InferRange, RangeContext};
pub use region_branch::{Loop, Point, Points, RegionBranch, RegionEdge, RegionExit};
pub use slot::{SlotAccess, SlotAllocation, SlotUser};
pub use view::View;

use crate::declare::Implements;
pub use crate::execute::Execute;
use crate::{Op, OpType};

macro_rules! stock_interfaces {
    ($dollar:tt $($interface:ident)*) => {
        $(impl<T: OpType + $interface> Implements<T> for dyn $interface {
            fn cast(op: Op) -> Box<Self> {
                Box::new(T::wrap(op))
            }
        })*

        /// Puts each stock interface that the op `$op` implements into `$slots`.
        #[doc(hidden)]
        #[macro_export]
        macro_rules! __find_interfaces {
            ($dollar op:ty, $dollar slots:expr) => {{
                #[allow(unused_imports)]
                use $crate::__macro::{NoHook as _, Probe};
                $(if let Some(cast) = Probe::<$dollar op, dyn $crate::interfaces::$interface>::CAST {
                    $dollar slots.insert(cast);
                })*
            }};
        }
        pub use __find_interfaces as find_interfaces;
    };
}

#[doc(hidden)]
pub mod stock {
    use super::*;

    stock_interfaces! {
        $
        Branch
        Call
        Callable
        Derivative
        Facts
        InferRange
        Inlining
        Execute
        Loop
        MemoryEffects
        RegionBranch
        RegionExit
        ScopedOperands
        SlotAllocation
        SlotUser
        Speculation
        View
    }
}
