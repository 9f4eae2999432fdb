//! The attributes that are spelled out in their id.
//!
//! An id with its top bit set is a tag of four bits and a payload of 28. Any other is one more than
//! the attribute's number in the uniquer. Whatever can be spelled out always is, so each value has
//! one id.

use std::num::NonZeroU32;

use super::{AttrKind, Attribute};
use crate::number::Int;
use crate::{Context, Type};

const PAYLOAD_BITS: u32 = 28;
const TAG_BITS: u32 = 32 - PAYLOAD_BITS;

/// The tags from this one on hold a signed integer of the type that [`INT_TYPES`] lists.
const FIRST_INT: u32 = 8;
const INT_TYPES: [Type; 6] = [Type::I1, Type::I8, Type::I16, Type::I32, Type::I64, Type::INDEX];
const UNIT: u32 = 14;
/// The payload is the number of a registered declaration, then the value.
const ENUM: u32 = 15;
const ENUM_VALUE_BITS: u32 = 16;

impl Attribute {
    /// `unit`, which says something just by being present.
    pub const UNIT: Self = Self::inline(UNIT, 0);
    /// `true`
    pub const TRUE: Self = Self::inline(FIRST_INT, u32::MAX);
    /// `false`
    pub const FALSE: Self = Self::inline(FIRST_INT, 0);

    /// `true` or `false`.
    #[inline]
    pub const fn bool(value: bool) -> Self {
        if value { Self::TRUE } else { Self::FALSE }
    }

    /// A dense number for side tables, if the attribute is held by the context.
    #[inline]
    pub(crate) fn uniqued_index(self) -> Option<usize> {
        (self.tag() < FIRST_INT).then(|| self.0.get() as usize - 1)
    }

    /// For storage that keeps a number where an attribute might be.
    #[inline(always)]
    pub(crate) fn from_bits(bits: u32) -> Option<Self> {
        NonZeroU32::new(bits).map(Self)
    }

    #[inline(always)]
    pub(crate) fn to_bits(attr: Option<Self>) -> u32 {
        attr.map_or(0, |attr| attr.0.get())
    }

    pub(super) fn uniqued(index: u32) -> Self {
        Self(NonZeroU32::MIN.saturating_add(index))
    }

    /// The id of `value`, wrapped to the width of `ty`, if it can be spelled out.
    #[inline]
    pub(crate) fn from_small_int(value: i64, ty: Type) -> Option<Self> {
        let tag = FIRST_INT + INT_TYPES.iter().position(|&listed| listed == ty)? as u32;
        let value = sign_extend(value, ty.int_or_index_width()?);
        (value == sign_extend(value, PAYLOAD_BITS)).then(|| Self::inline(tag, value as u32))
    }

    /// The signed value and the type of an integer that is spelled out in its id.
    #[inline]
    pub(crate) fn small_int(self) -> Option<(i64, Type)> {
        let ty = *INT_TYPES.get(self.tag().wrapping_sub(FIRST_INT) as usize)?;
        Some((sign_extend(self.payload().into(), PAYLOAD_BITS), ty))
    }

    /// The id of a value of the registered enum with number `def`, if it can be spelled out.
    #[inline]
    pub(super) fn from_small_enum(def: u32, value: u64) -> Option<Self> {
        let fits = def >> (PAYLOAD_BITS - ENUM_VALUE_BITS) == 0 && value >> ENUM_VALUE_BITS == 0;
        fits.then(|| Self::inline(ENUM, def << ENUM_VALUE_BITS | value as u32))
    }

    #[inline]
    pub(super) fn inline_kind(self, cx: &Context) -> AttrKind<'_> {
        if let Some((value, ty)) = self.small_int() {
            let width = ty.int_width().unwrap_or(64);
            AttrKind::Integer(Int::new(width, value), ty)
        } else if self.tag() == ENUM {
            let def = cx.0.attrs.registered_def(self.payload() >> ENUM_VALUE_BITS);
            AttrKind::Enum { def, value: u64::from(self.payload() % (1 << ENUM_VALUE_BITS)) }
        } else {
            AttrKind::Unit
        }
    }

    const fn inline(tag: u32, payload: u32) -> Self {
        Self(NonZeroU32::new(tag << PAYLOAD_BITS | payload << TAG_BITS >> TAG_BITS).unwrap())
    }

    const fn tag(self) -> u32 {
        self.0.get() >> PAYLOAD_BITS
    }

    const fn payload(self) -> u32 {
        self.0.get() << TAG_BITS >> TAG_BITS
    }
}

#[inline]
fn sign_extend(value: i64, bits: u32) -> i64 {
    value << (64 - bits) >> (64 - bits)
}
