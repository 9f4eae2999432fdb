//! Dense and sparse elements, and dense arrays.

use std::io;

use super::{Hole, Printer};
use crate::number::{Float, Int};
use crate::{AttrKind, Attribute, Type, TypeKind};

/// More elements than this are printed as one hexadecimal string.
const MOST_LISTED: u64 = 100;
const ELIDED: &str = "dense_resource<__elided__>";

/// Bytes to be written in hexadecimal.
#[derive(Clone, Copy)]
pub(super) enum Hex<'a> {
    Bytes(&'a [u8]),
    /// One bit in each byte, to be packed eight to a byte.
    Bits(&'a [u8]),
}

impl Hex<'_> {
    /// Writes the digits, a little at a time.
    pub fn write(self, out: &mut dyn io::Write) -> io::Result<()> {
        const CHUNK: usize = 64 << 10;
        let (Self::Bytes(data) | Self::Bits(data)) = self;
        let mut digits = Vec::new();
        data.chunks(CHUNK).try_for_each(|chunk| {
            let pack = |bits: &[u8]| bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit & 1);
            digits.clear();
            match self {
                Self::Bytes(_) => digits.extend(chunk.iter().copied().map(hex_digits)),
                Self::Bits(_) => digits.extend(chunk.chunks(8).map(pack).map(hex_digits)),
            }
            out.write_all(digits.as_flattened())
        })
    }
}

/// Arithmetic rather than a table, so that a loop over it is vectorized.
#[inline]
pub(super) fn hex_digits(byte: u8) -> [u8; 2] {
    let digit = |nibble: u8| nibble + if nibble < 10 { b'0' } else { b'A' - 10 };
    [digit(byte >> 4), digit(byte & 15)]
}

fn scalar_size(ty: Type) -> usize {
    ty.bit_width().unwrap_or(0).div_ceil(8) as usize
}

impl Printer<'_> {
    pub(super) fn dense_array(&mut self, element: Type, data: &[u8]) {
        self.angled("array", |p| {
            p.ty(element);
            p.text(if data.is_empty() { "" } else { ": " });
            p.list(data.chunks(scalar_size(element).max(1)), |p, bytes| p.scalar(element, bytes));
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
                p.sparse_indices(indices);
                p.text(", ");
                p.elements(values, p.most_listed());
            }
        });
    }

    fn sparse_indices(&mut self, indices: Attribute) {
        match indices.ty(self.cx).and_then(|ty| ty.shape(self.cx)) {
            // An index into a type of rank 0 has no coordinates, but it still counts.
            Some(&[count, 0]) => {
                self.byte(b'[');
                self.list(0..count, |p, _| p.text("[]"));
                self.byte(b']');
            }
            _ => self.elements(indices, u64::MAX),
        }
    }

    fn element_count(&self, dense: Attribute) -> u64 {
        dense.ty(self.cx).and_then(|ty| ty.element_count(self.cx)).unwrap_or(u64::MAX)
    }

    /// The type of the scalars in an element, and how many there are.
    fn scalars(&self, shaped: Type) -> (Type, usize) {
        let element = shaped.element(self.cx);
        if let TypeKind::Complex(part) = element.kind(self.cx) { (part, 2) } else { (element, 1) }
    }

    fn is_splat(&self, dense: Attribute) -> bool {
        match dense.kind(self.cx) {
            AttrKind::Dense { ty, data } => {
                let (scalar, count) = self.scalars(ty);
                data.len() == scalar_size(scalar) * count
                    && (!data.is_empty() || self.element_count(dense) > 0)
            }
            AttrKind::DenseStrings { strings, .. } => strings.len() == 1,
            _ => false,
        }
    }

    fn is_elided(&self, dense: Attribute) -> bool {
        let is_over = |limit: usize| self.element_count(dense) > limit as u64;
        self.flags.elide_elements_over.is_some_and(is_over) && !self.is_splat(dense)
    }

    /// Prints what stands between the brackets of `dense<...>`.
    fn elements(&mut self, dense: Attribute, most_listed: u64) {
        let (cx, is_splat) = (self.cx, self.is_splat(dense));
        let shape =
            dense.ty(cx).filter(|_| !is_splat).and_then(|ty| ty.shape(cx)).unwrap_or_default();
        match dense.kind(cx) {
            AttrKind::Dense { ty, data } => {
                let (scalar, count) = self.scalars(ty);
                let size = scalar_size(scalar);
                if !is_splat && self.element_count(dense) > most_listed {
                    let is_packed = scalar.int_width() == Some(1) && count == 1;
                    self.text("\"0x");
                    self.late(Hole::Hex(if is_packed {
                        Hex::Bits(data)
                    } else {
                        Hex::Bytes(data)
                    }));
                    return self.byte(b'"');
                }
                let nth = |index: usize| &data[index * size..][..size];
                self.nested(shape, |p, index| {
                    if count == 1 {
                        return p.scalar(scalar, nth(index));
                    }
                    p.byte(b'(');
                    p.scalar(scalar, nth(2 * index));
                    p.byte(b',');
                    p.scalar(scalar, nth(2 * index + 1));
                    p.byte(b')');
                });
            }
            AttrKind::DenseStrings { strings, .. } => {
                self.nested(shape, |p, index| {
                    p.string(strings[index].as_bytes(cx).unwrap_or_default())
                });
            }
            _ => self.attr(dense),
        }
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
