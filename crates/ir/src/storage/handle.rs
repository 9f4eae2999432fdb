//! The `Copy` keys by which users name ops, blocks, regions and values.

use std::fmt;
use std::hash::Hash;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering};

use super::arena::Key;
use super::{BlockData, OpData, RegionData};

pub(crate) type OpKey = Key<OpData>;
pub(crate) type BlockKey = Key<BlockData>;
pub(crate) type RegionKey = Key<RegionData>;

/// A position in a body's pool of values.
pub(crate) type ValueIndex = u32;

/// Names the storage shared by everything inside one op that is isolated from above.
///
/// An operand and its op always have the same body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BodyId(NonZeroU32);

impl BodyId {
    /// No handle has this one.
    pub(crate) const NONE: Self = Self(NonZeroU32::MAX);

    /// The counter is process-wide so that a handle from another [`Ir`](super::Ir) matches nothing.
    pub(crate) fn fresh() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        loop {
            let id = NonZeroU32::new(NEXT.fetch_add(1, Ordering::Relaxed)).map(Self);
            if let Some(id) = id.filter(|&id| id != Self::NONE) {
                return id;
            }
        }
    }

    pub(crate) fn number(self) -> usize {
        self.0.get() as usize
    }
}

/// An [`Op`], a [`Block`], a [`Region`] or a [`Value`].
///
/// Using a handle after its target was erased, or with another [`Ir`](super::Ir), panics.
pub trait Handle: Copy + Eq + Hash {
    /// The body that stores the target.
    fn body(self) -> BodyId;

    /// The target's slot in its body, and which occupant of that slot it is.
    #[doc(hidden)]
    fn slot(self) -> (usize, u32);
}

/// A handle is one 64-bit word and a body, so that it travels in two registers. As three 32-bit
/// fields it went through memory, and each copy stalled the processor.
macro_rules! handle {
    ($(#[$doc:meta])* $name:ident $(($key:ty))?) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name {
            /// The slot in the low half, and its occupant in the high half.
            bits: u64,
            pub(crate) body: BodyId,
        }

        impl Handle for $name {
            #[inline(always)]
            fn body(self) -> BodyId {
                self.body
            }

            #[inline(always)]
            fn slot(self) -> (usize, u32) {
                (self.bits as u32 as usize, (self.bits >> 32) as u32)
            }
        }

        impl $name {
            /// The same slot in a copy of the body.
            #[allow(dead_code)]
            pub(crate) fn moved_to(self, body: BodyId) -> Self {
                Self { body, ..self }
            }

            #[inline(always)]
            pub(crate) fn new(body: BodyId, slot: u32, stamp: u32) -> Self {
                Self { bits: u64::from(stamp) << 32 | u64::from(slot), body }
            }

            $(
                /// The key of a handle that is known to be live.
                #[inline(always)]
                pub(crate) fn key(self) -> $key {
                    Key::new(self.bits as u32).expect("a live handle has a slot")
                }
            )?
        }
    };
}

handle! {
    /// An operation: a name, operands, results, attributes, successors, regions and a location.
    Op(OpKey)
}

handle! {
    /// A list of ops with arguments.
    Block(BlockKey)
}

handle! {
    /// A list of blocks, owned by an op.
    Region(RegionKey)
}

handle! {
    /// An SSA value: the result of an op or the argument of a block.
    Value
}

impl Value {
    #[inline(always)]
    pub(crate) fn index(self) -> ValueIndex {
        self.bits as u32
    }

    #[inline(always)]
    pub(crate) fn stamp(self) -> u32 {
        self.slot().1
    }
}

macro_rules! debug_as_slot {
    ($($name:ident)*) => {$(
        impl fmt::Debug for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let (slot, occupant) = self.slot();
                write!(f, "{}({}:{slot}v{occupant})", stringify!($name), self.body.0)
            }
        }
    )*};
}

debug_as_slot!(Op Block Region Value);

const _: () = assert!(size_of::<Option<Op>>() == 16 && size_of::<Option<Value>>() == 16);
