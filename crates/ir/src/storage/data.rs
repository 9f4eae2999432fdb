//! What a body stores for each op, block, region and value.

use smallvec::SmallVec;

use super::arena::Occupant;
use super::links::{END, Link};
use super::order::Order;
use super::pool::{Item, Span};
use super::{BlockKey, BodyId, Op, OpKey, RegionKey, ValueIndex};
use crate::registry::Outline;
use crate::{Attribute, Location, OpName, Type};

#[derive(Clone)]
pub(crate) struct OpData {
    pub name: OpName,
    pub outline: Outline,
    pub block: Option<BlockKey>,
    pub previous: Option<OpKey>,
    pub next: Option<OpKey>,
    pub order: Order,
    pub operands: Span,
    pub results: Span,
    /// The only inherent attribute, which is the usual case. If there are more, this is no
    /// attribute, but the position at which they start in the pool.
    pub(super) properties: Option<Attribute>,
    /// A dictionary, unless it would be empty.
    pub discardable: Option<Attribute>,
    /// The position of the op's [`Structure`], or [`END`] for the many ops that need none.
    pub structure: u32,
    pub location: Location,
}

impl OpData {
    /// Where the inherent attributes are, unless they fit in the op.
    #[inline(always)]
    pub(super) fn pooled_properties(&self) -> Option<Span> {
        let len = self.outline.property_count() as u32;
        (len > 1).then(|| Span { start: Attribute::to_bits(self.properties), len })
    }
}

/// What only branches and ops with regions have.
#[derive(Clone, Default)]
pub(crate) struct Structure {
    pub successors: Span,
    pub regions: SmallVec<[RegionKey; 4]>,
    /// The body that holds the regions, if the op is isolated from above.
    pub inner: Option<BodyId>,
}

#[derive(Clone)]
pub(crate) struct BlockData {
    pub region: RegionKey,
    pub previous: Option<BlockKey>,
    pub next: Option<BlockKey>,
    pub first: Option<OpKey>,
    pub last: Option<OpKey>,
    pub first_edge: u32,
    pub arguments: Span,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Argument {
    pub value: ValueIndex,
    pub(super) block: Option<BlockKey>,
    pub location: Location,
}

impl Argument {
    #[inline(always)]
    pub fn block(&self) -> BlockKey {
        self.block.expect("an argument in use has a block")
    }
}

#[derive(Clone)]
pub(crate) struct RegionData {
    pub owner: Op,
    pub index: u32,
    pub first: Option<BlockKey>,
    pub last: Option<BlockKey>,
    pub(super) next_vacant: Option<RegionKey>,
}

#[derive(Clone, Copy)]
pub(crate) enum Definer {
    Op(OpKey),
    /// A position in the pool of arguments.
    Argument(u32),
    /// The slot is vacant.
    Nothing,
}

#[derive(Clone, Copy)]
pub(crate) struct ValueData {
    pub ty: Type,
    pub first_use: u32,
    /// Odd while the slot is occupied, and raised whenever that changes.
    pub stamp: u32,
    /// An op's key, or the complement of an argument's position, or zero.
    definer: i32,
}

impl ValueData {
    #[inline(always)]
    pub fn definer(&self) -> Definer {
        match u32::try_from(self.definer).map(OpKey::new) {
            Ok(Some(op)) => Definer::Op(op),
            Ok(None) => Definer::Nothing,
            Err(_) => Definer::Argument(!self.definer as u32),
        }
    }

    #[inline(always)]
    pub(super) fn set_definer(&mut self, definer: Definer) {
        self.definer = match definer {
            Definer::Op(op) => op.number() as i32,
            Definer::Argument(position) => !position as i32,
            Definer::Nothing => 0,
        };
    }
}

impl Default for ValueData {
    #[inline(always)]
    fn default() -> Self {
        Self { ty: Type::NONE, first_use: END, stamp: 0, definer: 0 }
    }
}

const _: () = assert!(size_of::<OpData>() == 68);
const _: () = assert!(size_of::<ValueData>() == 16 && size_of::<Link<ValueIndex>>() == 16);

macro_rules! occupants {
    ($($data:ty => $field:ident),*) => {$(
        impl Occupant for $data {
            #[inline(always)]
            fn next_vacant(&mut self) -> &mut Option<super::arena::Key<Self>> {
                &mut self.$field
            }
        }
    )*};
}

occupants!(OpData => next, BlockData => next, RegionData => next_vacant);

macro_rules! items {
    ($($data:ty => $($field:ident).+),*) => {$(
        impl Item for $data {
            #[inline(always)]
            fn set_next_free(&mut self, next: u32) {
                self.$($field).+ = next;
            }

            #[inline(always)]
            fn next_free(&self) -> u32 {
                self.$($field).+
            }
        }
    )*};
}

items!(ValueData => first_use, Argument => value, Structure => successors.start);

impl Item for Option<Attribute> {
    fn set_next_free(&mut self, next: u32) {
        *self = Attribute::from_bits(next);
    }

    fn next_free(&self) -> u32 {
        Attribute::to_bits(*self)
    }
}
