//! Ops that are encoded but for the numbers of what they refer to.
//!
//! Those depend on the whole file. A draft numbers things for itself, so that drafts can be made on
//! different threads; the numbers are translated once all drafts are done.

use std::hash::{Hash, Hasher};

use plica_ir::{Attribute, Location, OpName, Type};
use rayon::prelude::*;

use super::buffer::Buffer;
use super::encoder::Encoder;
use super::table::Table;
use crate::format::section;

/// Something in one of the file's tables.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Item<'a> {
    Name(OpName),
    Type(Type),
    /// The type of a block argument, and whether a location follows.
    ArgumentType(Type, bool),
    Attr(Attribute),
    Location(Location),
    Properties(OpName, &'a [Option<Attribute>]),
}

/// There are three or four of these to an op, so only what tells most of them apart is hashed.
impl Hash for Item<'_> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        match *self {
            Self::Name(name) => name.hash(state),
            Self::Type(ty) | Self::ArgumentType(ty, _) => ty.hash(state),
            Self::Attr(attr) => attr.hash(state),
            Self::Location(location) => location.hash(state),
            Self::Properties(name, values) => {
                name.hash(state);
                values.iter().flatten().for_each(|value| value.hash(state));
            }
        }
    }
}

/// A place in a file: its name as an item, the line and the column.
type Place = [u32; 3];

const RECENT_PLACES: usize = 1024;

// A token is one of these tags in its low bits, and a number.
const NUMBER: u16 = 0;
const BYTE: u16 = 1;
const ITEM: u16 = 2;
const PLACE: u16 = 3;
const OPEN: u16 = 4;
const CLOSE: u16 = 5;
const PIECE: u16 = 6;
/// The high bits of the next token's number.
const PREFIX: u16 = 7;
const TAG_BITS: u32 = 3;
const NUMBER_BITS: u32 = u16::BITS - TAG_BITS;

#[derive(Default)]
pub struct Draft<'a> {
    tokens: Vec<u16>,
    items: Table<Item<'a>>,
    /// Most ops have a place of their own. Finding every repeat would be most of the work, and the
    /// format does not need it.
    places: Vec<Place>,
    /// The positions of recent places, by a hash of their line and column.
    recent_places: Vec<u32>,
    last_file: Option<(Attribute, u32)>,
    /// One more than the item for each registered kind of op, which spares a look-up.
    names: Vec<u32>,
    pieces: Vec<Draft<'a>>,
    /// The number in the file of each item.
    numbers: Vec<usize>,
    /// The number in the file of the first place.
    first_place: usize,
}

/// What a draft becomes.
pub struct Finished {
    pub ops: Buffer<'static>,
    /// The entries for its places, and the size of each.
    pub places: Buffer<'static>,
    pub place_sizes: Buffer<'static>,
}

impl<'a> Draft<'a> {
    /// A draft with room for about this many ops.
    pub fn new(ops: usize) -> Self {
        Self {
            tokens: Vec::with_capacity(ops * 10),
            places: Vec::with_capacity(ops + ops / 8),
            recent_places: vec![0; RECENT_PLACES],
            ..Self::default()
        }
    }

    #[inline(always)]
    fn push(&mut self, tag: u16, number: usize) {
        if number >> NUMBER_BITS != 0 {
            self.prefix(number >> NUMBER_BITS);
        }
        self.tokens.push((number as u16) << TAG_BITS | tag);
    }

    #[inline(never)]
    fn prefix(&mut self, high_bits: usize) {
        self.push(PREFIX, high_bits);
    }

    #[inline]
    pub fn number(&mut self, number: usize) {
        self.push(NUMBER, number);
    }

    #[inline]
    pub fn flagged(&mut self, number: usize, flag: bool) {
        self.number(number << 1 | usize::from(flag));
    }

    /// Adds a byte, and returns its position for [`set_bits`](Self::set_bits).
    #[inline]
    pub fn byte(&mut self) -> usize {
        self.push(BYTE, 0);
        self.tokens.len() - 1
    }

    #[inline]
    pub fn set_bits(&mut self, byte: usize, bits: u8) {
        self.tokens[byte] |= u16::from(bits) << TAG_BITS;
    }

    #[inline(always)]
    pub fn item(&mut self, item: Item<'a>) {
        let number = self.items.number(item);
        self.push(ITEM, number);
    }

    #[inline]
    pub fn name(&mut self, name: OpName) {
        let Some(index) = name.index() else { return self.item(Item::Name(name)) };
        if self.names.get(index).is_none_or(|&known| known == 0) {
            self.names.resize(self.names.len().max(index + 1), 0);
            self.names[index] = self.items.number(Item::Name(name)) as u32 + 1;
        }
        self.push(ITEM, self.names[index] as usize - 1);
    }

    #[inline]
    pub fn place(&mut self, file: Attribute, line: u32, column: u32) {
        let name = match self.last_file {
            Some((last, name)) if last == file => name,
            _ => self.last_file.insert((file, self.items.number(Item::Attr(file)) as u32)).1,
        };
        let recent = &mut self.recent_places
            [line.wrapping_mul(31).wrapping_add(column) as usize % RECENT_PLACES];
        if self.places.get(*recent as usize) != Some(&[name, line, column]) {
            *recent = self.places.len() as u32;
            self.places.push([name, line, column]);
        }
        let number = *recent as usize;
        self.push(PLACE, number);
    }

    pub fn open_section(&mut self) {
        self.push(OPEN, 0);
    }

    pub fn close_section(&mut self) {
        self.push(CLOSE, 0);
    }

    /// Adds a draft that has no pieces of its own.
    pub fn piece(&mut self, piece: Self) {
        self.push(PIECE, self.pieces.len());
        self.pieces.push(piece);
    }

    /// Enters all that the ops refer to in the file's tables, apart from places.
    pub fn resolve(&mut self, encoder: &mut Encoder<'a>) -> Result<(), String> {
        self.numbers =
            self.items.iter().map(|&item| encoder.item(item)).collect::<Result<_, _>>()?;
        self.pieces.iter_mut().try_for_each(|piece| piece.resolve(encoder))
    }

    /// Numbers the places from `first` on, and returns how many there are.
    pub fn number_places(&mut self, first: usize) -> usize {
        self.first_place = first;
        let own = self.places.len();
        self.pieces.iter_mut().fold(own, |count, piece| count + piece.number_places(first + count))
    }

    /// Encodes the pieces, on all cores.
    pub fn finish_pieces(&mut self, in_parallel: bool) -> Vec<Finished> {
        let finish = |piece: Self| {
            let (places, place_sizes) = piece.encode_places();
            Finished { ops: piece.encode_ops(&[]), places, place_sizes }
        };
        let pieces = std::mem::take(&mut self.pieces);
        match in_parallel && pieces.len() > 1 {
            true => pieces.into_par_iter().map(finish).collect(),
            false => pieces.into_iter().map(finish).collect(),
        }
    }

    pub fn encode_places(&self) -> (Buffer<'static>, Buffer<'static>) {
        let (mut entries, mut sizes) =
            (Buffer::with_capacity(self.places.len() * 8), Buffer::default());
        for &[name, line, column] in self.places.iter() {
            let start = entries.len();
            super::builtin::place(&mut entries, self.numbers[name as usize], line, column);
            sizes.flagged(entries.len() - start, true);
        }
        (entries, sizes)
    }

    pub fn encode_ops<'p>(&self, pieces: &'p [Finished]) -> Buffer<'p> {
        let (mut out, mut open) = (Buffer::with_capacity(self.tokens.len() * 4 / 3), Vec::new());
        let mut prefix = 0;
        for &token in &self.tokens {
            let number =
                std::mem::take(&mut prefix) << NUMBER_BITS | usize::from(token >> TAG_BITS);
            match token % (1 << TAG_BITS) {
                NUMBER => out.count(number),
                BYTE => out.byte(number as u8),
                ITEM => out.count(self.numbers[number]),
                PLACE => out.count(self.first_place + number),
                OPEN => {
                    out.byte(section::OPS);
                    open.push(out.blank());
                }
                CLOSE => out.fill(open.pop().expect("a section is open")),
                PIECE => out.append(&pieces[number].ops),
                _ => prefix = number,
            }
        }
        out
    }
}
