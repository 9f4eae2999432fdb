//! The elements of one allocation.

use crate::number::{Float, FloatFormat, Int};
use crate::semantics::Datum;

/// Below this many elements, packing them saves less than it costs.
const WORTH_PACKING: usize = 1 << 12;

/// A row of values, which start as poison.
#[derive(Clone)]
pub(super) enum Cells {
    /// Numbers of one kind. They start as zeroed memory, which costs nothing until it is used.
    Packed {
        kind: Option<Kind>,
        bits: Vec<u64>,
        is_set: Vec<bool>,
    },
    Any(Vec<Datum>),
}

/// A type of number that has at most 64 bits.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Int(u32),
    Float(FloatFormat),
}

impl Kind {
    #[inline]
    fn pack(value: &Datum) -> Option<(Self, u64)> {
        match value {
            Datum::Int(int) if int.width() <= 64 => Some((Self::Int(int.width()), int.to_u64()?)),
            Datum::Float(float) if float.format().width() <= 64 => {
                Some((Self::Float(float.format()), float.bits() as u64))
            }
            _ => None,
        }
    }

    #[inline]
    fn unpack(self, bits: u64) -> Datum {
        match self {
            Self::Int(width) => Datum::Int(Int::from_u64(width, bits)),
            Self::Float(format) => Datum::Float(Float::from_bits(format, bits.into())),
        }
    }
}

impl Cells {
    /// `None` if the host has no room for them.
    pub fn new(count: usize) -> Option<Self> {
        // Zeroed memory cannot be asked for in a way that may fail, so this asks first.
        let mut room = Vec::new();
        room.try_reserve_exact(count).ok()?;
        if count < WORTH_PACKING {
            room.resize(count, Datum::Poison);
            return Some(Self::Any(room));
        }
        Some(Self::Packed { kind: None, bits: vec![0; count], is_set: vec![false; count] })
    }

    #[inline]
    pub fn len(&self) -> usize {
        match self {
            Self::Packed { bits, .. } => bits.len(),
            Self::Any(values) => values.len(),
        }
    }

    #[inline]
    pub fn get(&self, at: usize) -> Datum {
        match self {
            Self::Packed { kind: Some(kind), bits, is_set } if is_set[at] => kind.unpack(bits[at]),
            Self::Packed { .. } => Datum::Poison,
            Self::Any(values) => values[at].clone(),
        }
    }

    #[inline]
    pub fn set(&mut self, at: usize, value: Datum) {
        match self {
            Self::Any(values) => values[at] = value,
            Self::Packed { kind, bits, is_set } => match Kind::pack(&value) {
                Some((own, packed)) if *kind.get_or_insert(own) == own => {
                    (bits[at], is_set[at]) = (packed, true);
                }
                None if matches!(value, Datum::Poison) => {
                    // Writing what is there already would claim the page.
                    if is_set[at] {
                        is_set[at] = false;
                    }
                }
                _ => self.unpack_with(at, value),
            },
        }
    }

    #[cold]
    fn unpack_with(&mut self, at: usize, value: Datum) {
        let mut values: Vec<_> = (0..self.len()).map(|at| self.get(at)).collect();
        values[at] = value;
        *self = Self::Any(values);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn packed_cells_hold_poison_and_take_in_other_kinds() {
        let mut cells = Cells::new(WORTH_PACKING).unwrap();
        let shown =
            |cells: &Cells| format!("{:?}", (0..4).map(|at| cells.get(at)).collect::<Vec<_>>());
        let mut expected = [const { Datum::Poison }; 4];
        let (byte, float) = (Datum::Int(Int::new(8, -1)), Datum::Float(1.5f32.into()));
        let steps =
            [(0, byte.clone(), true), (1, byte, true), (0, Datum::Poison, true), (2, float, false)];
        for (at, value, is_packed) in steps {
            expected[at] = value.clone();
            cells.set(at, value);
            assert_eq!(shown(&cells), format!("{expected:?}"));
            assert_eq!(matches!(cells, Cells::Packed { .. }), is_packed);
        }
    }
}
