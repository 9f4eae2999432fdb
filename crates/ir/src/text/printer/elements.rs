//! Dense and sparse elements, and dense arrays.

use std::borrow::Cow;
use std::io;

use super::{Hole, Printer};
use crate::number::{Float, Int};
use crate::{AttrKind, Attribute, Type, TypeKind};

/// More elements than this are printed as one hexadecimal string.
const MOST_LISTED: u64 = 100;
const ELIDED: &str = "dense_resource<__elided__>";

/// Writes data in hexadecimal, a little at a time.
pub(super) fn write_hex(data: &[u8], out: &mut dyn io::Write) -> io::Result<()> {
    const CHUNK: usize = 64 << 10;
    let mut room = vec![0; 2 * data.len().min(CHUNK)];
    data.chunks(CHUNK).try_for_each(|chunk| {
        let digits = &mut room[..2 * chunk.len()];
        const_hex::encode_to_slice_upper(chunk, digits).expect("each byte has two digits");
        out.write_all(digits)
    })
}

/// Arithmetic rather than a table, so that a loop over it is vectorized.
#[inline]
pub(super) fn hex_digits(byte: u8) -> [u8; 2] {
    let digit = |nibble: u8| nibble + if nibble < 10 { b'0' } else { b'A' - 10 };
    [digit(byte >> 4), digit(byte & 15)]
}

impl<'a> Printer<'a> {
    pub(super) fn dense_array(&mut self, element: Type, data: &[u8]) {
        let size = element.dense_size(self.cx).unwrap_or(0).max(1);
        self.angled("array", |p| {
            p.ty(element);
            p.text(if data.is_empty() { "" } else { ": " });
            p.list(data.chunks(size), |p, bytes| p.scalar(element, bytes));
        });
    }

    fn most_listed(&self) -> u64 {
        self.flags.hex_elements_over.unwrap_or(MOST_LISTED)
    }

    pub(super) fn dense(&mut self, attr: Attribute) {
        match self.is_elided(attr) {
            true => self.text(ELIDED),
            false => self.angled("dense", |p| p.elements(attr, p.most_listed())),
        }
    }

    pub(super) fn sparse(&mut self, indices: Attribute, values: Attribute) {
        if self.is_elided(indices) || self.is_elided(values) {
            return self.text(ELIDED);
        }
        self.angled("sparse", |p| {
            if p.element_count(values) > 0 {
                p.sparse_indices(indices, p.is_splat(values));
                p.text(", ");
                p.elements(values, p.most_listed());
            }
        });
    }

    fn sparse_indices(&mut self, indices: Attribute, has_one_value: bool) {
        match indices.ty(self.cx).and_then(|ty| ty.shape(self.cx)) {
            // An index into a type of rank 0 has no coordinates, but it still counts.
            Some(&[count, 0]) => {
                self.byte(b'[');
                self.list(0..if has_one_value { 1 } else { count }, |p, _| p.text("[]"));
                self.byte(b']');
            }
            _ => self.elements(indices, u64::MAX),
        }
    }

    fn element_count(&self, dense: Attribute) -> u64 {
        dense.ty(self.cx).and_then(|ty| ty.element_count(self.cx)).unwrap_or(u64::MAX)
    }

    fn is_splat(&self, dense: Attribute) -> bool {
        match dense.kind(self.cx) {
            AttrKind::DenseStrings { strings, .. } => strings.len() == 1,
            _ => dense.as_dense(self.cx).is_some_and(|dense| dense.is_splat()),
        }
    }

    fn is_elided(&self, dense: Attribute) -> bool {
        let is_over = |limit: usize| self.element_count(dense) > limit as u64;
        self.flags.elide_elements_over.is_some_and(is_over) && !self.is_splat(dense)
    }

    /// Prints what stands between the brackets of `dense<...>`.
    fn elements(&mut self, attr: Attribute, most_listed: u64) {
        let (cx, is_splat) = (self.cx, self.is_splat(attr));
        let shape =
            attr.ty(cx).filter(|_| !is_splat).and_then(|ty| ty.shape(cx)).unwrap_or_default();
        if let AttrKind::DenseStrings { strings, .. } = attr.kind(cx) {
            return self.nested(shape, |p, index| {
                p.string(strings[index].as_bytes(cx).unwrap_or_default())
            });
        }
        let Some(dense) = attr.as_dense(cx) else { return self.attr(attr) };
        if !is_splat && dense.len() as u64 > most_listed {
            return self.hex_string(&[], dense.raw());
        }
        self.nested(shape, |p, index| {
            let bytes = dense.bytes(index).unwrap_or_default();
            let TypeKind::Complex(part) = dense.element().kind(cx) else {
                return p.scalar(dense.element(), bytes);
            };
            let (real, imaginary) = bytes.split_at(bytes.len() / 2);
            p.byte(b'(');
            p.scalar(part, real);
            p.byte(b',');
            p.scalar(part, imaginary);
            p.byte(b')');
        });
    }

    /// Prints `"0x..."`. Borrowed data is not copied.
    pub(super) fn hex_string(&mut self, header: &[u8], data: Cow<'a, [u8]>) {
        self.text("\"0x");
        self.text.extend(header.iter().copied().flat_map(hex_digits));
        match data {
            Cow::Borrowed(data) => self.late(Hole::Hex(data)),
            Cow::Owned(data) => self.text.extend(data.into_iter().flat_map(hex_digits)),
        }
        self.byte(b'"');
    }

    /// Prints each element of `shape`, in a pair of brackets for each dimension.
    fn nested(&mut self, shape: &[i64], mut print: impl FnMut(&mut Self, usize)) {
        if shape.contains(&0) {
            return;
        }
        let mut position = smallvec::SmallVec::<[i64; 8]>::from_elem(0, shape.len());
        let mut closed = shape.len();
        for index in 0.. {
            self.text.resize(self.text.len() + closed, b'[');
            print(self, index);
            let wraps = |(at, size): &(&mut i64, &i64)| **at + 1 == **size;
            closed = position
                .iter_mut()
                .zip(shape)
                .rev()
                .take_while(wraps)
                .map(|(at, _)| *at = 0)
                .count();
            self.text.resize(self.text.len() + closed, b']');
            let Some(dimension) = shape.len().checked_sub(closed + 1) else { break };
            position[dimension] += 1;
            self.text(", ");
        }
    }

    fn scalar(&mut self, ty: Type, bytes: &[u8]) {
        let bits = Int::from_le_bytes(ty.bit_width().unwrap_or(0), bytes);
        if let Some(format) = ty.float_format() {
            Float::from_bits(format, bits.to_u128().unwrap_or(0)).write(&mut self.text);
        } else if bits.width() == 1 {
            self.text(if bits.is_zero() { "false" } else { "true" });
        } else {
            bits.write_decimal(!ty.is_unsigned_int(), &mut self.text);
        }
    }
}
