//! Buffers: allocating them, reading and writing them, and looking at them in other shapes.

mod access;
mod allocate;
mod atomic;
mod cast;
mod dma;
mod global;
mod groups;
mod layout;
mod metadata;
mod ranges;
mod regroup;
mod reinterpret;
pub(crate) mod run;
mod run_views;
mod scope;
mod slice;
mod slot;
mod subview;
mod view;

pub use access::{Copy, Load, Prefetch, Store};
pub(crate) use access::{Hints, element_of, verify_indices};
pub use allocate::{Alloc, Alloca, Dealloc, Realloc, is_allocation};
pub(crate) use atomic::verify_kind;
pub use atomic::{AtomicRmw, AtomicYield, GenericAtomicRmw};
pub use cast::{AssumeAlignment, Cast, DistinctObjects, MemorySpaceCast};
pub use dma::{DmaStart, DmaWait};
pub use global::{GetGlobal, Global};
pub use layout::{Layout, Strided};
pub use metadata::{Dim, ExtractAlignedPointerAsIndex, ExtractStridedMetadata, Rank, size};
use plica_ir::{Dialect, dialect};
pub use regroup::{CollapseShape, ExpandShape};
pub use reinterpret::ReinterpretCast;
pub use scope::{AllocaScope, AllocaScopeReturn};
pub use slice::Slice;
pub use subview::SubView;
pub use view::{Reshape, Transpose, View};

/// The `memref` dialect.
pub fn dialect() -> Dialect {
    dialect!("memref":
        Alloc, Alloca, AllocaScope, AllocaScopeReturn, AssumeAlignment, AtomicRmw, AtomicYield,
        Cast, CollapseShape, Copy, Dealloc, Dim, DistinctObjects, DmaStart, DmaWait, ExpandShape,
        ExtractAlignedPointerAsIndex, ExtractStridedMetadata, GenericAtomicRmw, GetGlobal, Global,
        Load, MemorySpaceCast, Prefetch, Rank, Realloc, ReinterpretCast, Reshape, Store, SubView,
        Transpose, View,
    )
    .requires(crate::arith::dialect)
}

/// Says that the first result of each op is a view of its first operand.
macro_rules! views_first_operand {
    ($($op:ty),*) => {$(
        impl plica_ir::interfaces::View for $op {
            fn viewed(&self, ir: &plica_ir::Ir, result: plica_ir::Value) -> Option<plica_ir::Value> {
                (result == self.result(ir, 0)).then(|| self.operand(ir, 0))
            }
        }
    )*};
}

views_first_operand!(AssumeAlignment, Cast, CollapseShape, ExpandShape, ExtractStridedMetadata);
views_first_operand!(MemorySpaceCast, ReinterpretCast, Reshape, SubView, Transpose, View);
