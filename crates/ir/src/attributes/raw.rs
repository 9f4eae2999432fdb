//! Dense elements as files hold them, in hex strings and in bytecode.
//!
//! That is how they are laid out in memory, except that `i1` elements take a bit each.

use std::borrow::Cow;

use super::require;
use crate::{Attribute, Context, DenseElements, Invalid, Type, TypeKind};

impl Context {
    /// Dense elements of type `ty` from the raw form of one or all of them, which is checked.
    pub fn dense_from_raw<'a>(
        &self,
        ty: Type,
        raw: impl Into<Cow<'a, [u8]>>,
    ) -> Result<Attribute, Invalid> {
        self.unpack_raw(ty, raw.into()).map_err(Invalid)
    }

    pub(crate) fn unpack_raw(&self, ty: Type, mut data: Cow<[u8]>) -> Result<Attribute, String> {
        let element = ty.element(self);
        ty.static_shape(self).ok_or("elements need a shaped type whose sizes are all known")?;
        let size = element.dense_size(self).ok_or("these elements must be numbers")? as u64;
        let (len, count) = (data.len() as u64, ty.element_count(self).unwrap_or(u64::MAX));
        let is_packed = element.int_width() == Some(1);
        let (is_splat, whole) = match is_packed {
            true => (matches!(*data, [0 | 0xFF]), Some(count.div_ceil(8))),
            false => (len == size, size.checked_mul(count)),
        };
        require!(
            is_splat || Some(len) == whole,
            "{len} bytes are neither one element of this type nor all"
        );

        let scalar = if let TypeKind::Complex(part) = element.kind(self) { part } else { element };
        let width = scalar.bit_width().unwrap_or(0);
        if is_packed {
            let bits = data.iter().flat_map(|byte| (0..8).map(move |bit| byte >> bit & 1));
            data = bits.take(if is_splat { 1 } else { count as usize }).collect();
        } else if let spare @ 1.. = width.next_multiple_of(8) - width {
            // Equal values must have equal bytes.
            let bytes = width.div_ceil(8) as usize;
            data.to_mut()
                .chunks_exact_mut(bytes)
                .for_each(|scalar| scalar[bytes - 1] &= 0xFF >> spare);
        }
        Ok(self.dense(ty, data))
    }
}

impl<'c> DenseElements<'c> {
    /// The form that [`Context::dense_from_raw`] takes.
    pub fn raw(&self) -> Cow<'c, [u8]> {
        let pack = |bits: &[u8]| bits.iter().rfold(0, |byte, bit| byte << 1 | bit & 1);
        match self.data() {
            data if self.element().int_width() != Some(1) => data.into(),
            &[only] => vec![only.wrapping_neg()].into(),
            data => data.chunks(8).map(pack).collect(),
        }
    }
}
