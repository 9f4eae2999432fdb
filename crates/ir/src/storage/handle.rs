//! The `Copy` keys by which users name ops, blocks, regions and values.

use std::fmt;
use std::hash::Hash;
use std::num::NonZeroU32;
use std::sync::atomic::{AtomicU32, Ordering};

use slotmap::Key;

slotmap::new_key_type! {
    pub(crate) struct OpKey;
    pub(crate) struct BlockKey;
    pub(crate) struct RegionKey;
}

/// A position in a body's pool of values.
pub(crate) type ValueIndex = u32;

/// Names the storage shared by everything inside one op that is isolated from above.
///
/// An operand and its op always have the same body.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BodyId(NonZeroU32);

impl BodyId {
    /// The counter is process-wide so that a handle from another [`Ir`](super::Ir) matches nothing.
    pub(crate) fn fresh() -> Self {
        static NEXT: AtomicU32 = AtomicU32::new(1);
        loop {
            if let Some(id) = NonZeroU32::new(NEXT.fetch_add(1, Ordering::Relaxed)) {
                return Self(id);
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

macro_rules! keyed_handle {
    ($(#[$doc:meta])* $name:ident($key:ty)) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash)]
        pub struct $name {
            pub(crate) key: $key,
            pub(crate) body: BodyId,
        }

        impl $name {
            /// The handle for `key` in the same body as `neighbour`.
            #[inline]
            pub(crate) fn near(neighbour: impl Handle, key: $key) -> Self {
                Self { key, body: neighbour.body() }
            }
        }

        impl Handle for $name {
            #[inline]
            fn body(self) -> BodyId {
                self.body
            }

            #[inline]
            fn slot(self) -> (usize, u32) {
                let bits = self.key.data().as_ffi();
                (bits as u32 as usize, (bits >> 32) as u32)
            }
        }
    };
}

keyed_handle! {
    /// An operation: a name, operands, results, attributes, successors, regions and a location.
    Op(OpKey)
}

keyed_handle! {
    /// A list of ops with arguments.
    Block(BlockKey)
}

keyed_handle! {
    /// A list of blocks, owned by an op.
    Region(RegionKey)
}

/// An SSA value: the result of an op or the argument of a block.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Value {
    pub(crate) index: ValueIndex,
    pub(crate) stamp: u32,
    pub(crate) body: BodyId,
}

impl Handle for Value {
    #[inline]
    fn body(self) -> BodyId {
        self.body
    }

    #[inline]
    fn slot(self) -> (usize, u32) {
        (self.index as usize, self.stamp)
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

const _: () = assert!(size_of::<Option<Op>>() == 12 && size_of::<Option<Value>>() == 12);
