//! Arguments to try a function on: all of them if they are few, and otherwise edges and samples.

use plica_ir::affine::Strides;
use plica_ir::execute::{Buffer, Elements, Lifetime, Memory, Numbers, Stop};
use plica_ir::number::{Float, Int};
use plica_ir::semantics::Datum;
use plica_ir::{AttrKind, Context, DYNAMIC, Type};

use crate::show::{nested, show_plain};

/// A small generator of numbers. A seed gives the same ones on every machine and in every version.
#[derive(Clone, Debug)]
pub struct Random(u64);

impl Random {
    /// The sequence for `seed`.
    pub fn new(seed: u64) -> Self {
        Self(seed)
    }

    /// A sequence for `seed` that differs for each `name`.
    pub fn named(seed: u64, name: &str) -> Self {
        name.bytes().fold(Self(seed), |mut random, byte| Self(random.bits() ^ u64::from(byte)))
    }

    /// 64 bits, by SplitMix64.
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(0x9E37_79B9_7F4A_7C15);
        let mixed = (self.0 ^ self.0 >> 30).wrapping_mul(0xBF58_476D_1CE4_E5B9);
        let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94D0_49BB_1331_11EB);
        mixed ^ mixed >> 31
    }

    /// A number below `limit`, or 0 if that is 0.
    pub fn below(&mut self, limit: usize) -> usize {
        (self.bits() % limit.max(1) as u64) as usize
    }

    /// True `percent` times in a hundred.
    pub fn chance(&mut self, percent: usize) -> bool {
        self.below(100) < percent
    }

    /// One of `items`, unless there are none.
    pub fn pick<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()))
    }

    /// Like [`pick`](Self::pick), but earlier items are likelier.
    pub fn pick_early<'a, T>(&mut self, items: &'a [T]) -> Option<&'a T> {
        items.get(self.below(items.len()).min(self.below(items.len())))
    }
}

/// The values of a scalar type at which rules tend to go wrong, simplest first.
pub fn edges(ty: Type) -> Vec<Datum> {
    let mut patterns = Vec::new();
    if let Some(format) = ty.float_format() {
        let (one, largest) = (Float::one(format), Float::largest(format));
        let mut positive =
            vec![Float::zero(format), one, one + one, one + one + one, one / (one + one)];
        positive.extend([Float::from_f64(format, 0.1), largest, Float::from_bits(format, 1)]);
        positive.extend(format.has_infinity().then(|| Float::infinity(format)));
        let signed = positive.into_iter().flat_map(|value| [value, -value]);
        // Just above a tie of each common narrower format, where rounding twice goes wrong.
        let ties =
            [3, 8, 11, 24].into_iter().filter(|&precision| precision + 1 < format.precision());
        let ties =
            ties.map(|precision| Float::from_f64(format, 1.0 + 0.5f64.powi(precision as i32)));
        let ties = ties.map(|tie| Float::from_bits(format, tie.bits() + 1));
        let nan = format.has_nan().then(|| Float::nan(format));
        patterns.extend(signed.chain(nan).chain(ties).map(Float::to_int_bits));
    } else if let Some(width) = ty.int_or_index_width() {
        let (least, most, one) = (Int::signed_min(width), Int::signed_max(width), Int::one(width));
        patterns.extend([0, 1, -1, 2, 3, 4].map(|small| Int::new(width, small)));
        patterns.extend([
            least.clone(),
            most.clone(),
            Int::new(width, -2),
            least + &one,
            most - &one,
        ]);
        let shifts = [i64::from(width) - 1, width.into()].map(|amount| Int::new(width, amount));
        patterns.extend(shifts.into_iter().chain([one << (width / 2)]));
    }
    let is_first = |&(index, bits): &(usize, &Int)| !patterns[..index].contains(bits);
    patterns
        .iter()
        .enumerate()
        .filter(is_first)
        .map(|(_, bits)| from_bits(ty, bits.clone()))
        .collect()
}

fn from_bits(ty: Type, bits: Int) -> Datum {
    match ty.float_format() {
        Some(format) => Datum::Float(Float::from_int_bits(format, &bits)),
        None => Datum::Int(bits),
    }
}

/// One argument. A memref is described, since each run needs its own.
#[derive(Clone, Debug)]
pub enum Sample {
    /// Anything but a memref.
    Value(Datum),
    /// A memref.
    Buffer {
        /// Where the first element is.
        offset: i64,
        /// The size of each dimension.
        sizes: Numbers,
        /// The stride of each dimension.
        strides: Numbers,
        /// The elements, row by row.
        data: Vec<Datum>,
    },
}

impl Sample {
    /// The argument as a value in `memory`.
    pub(crate) fn realize(&self, memory: &mut Memory) -> Result<Datum, Stop> {
        match self {
            Self::Value(value) => Ok(value.clone()),
            Self::Buffer { offset, sizes, strides, data } => {
                let (sizes, strides) = (sizes.clone(), strides.clone());
                let buffer = memory.allocate_strided(*offset, sizes, strides, Lifetime::Heap)?;
                memory.write(&buffer, data.iter().cloned())?;
                Ok(buffer.into())
            }
        }
    }

    pub(crate) fn show(&self, cx: &Context) -> String {
        match self {
            Self::Value(value) => show_plain(cx, value),
            Self::Buffer { sizes, data, .. } => nested(cx, sizes, data),
        }
    }
}

/// Draws values of any type that is built from numbers, and of other types from a given list.
#[derive(Clone, Debug)]
pub struct Sampler {
    /// Values that are worth trying. For a dialect's type, they are the only ones.
    pub known: Vec<(Type, Datum)>,
    /// Where choices come from.
    pub random: Random,
    edges: hashbrown::HashMap<Type, Vec<Datum>>,
}

/// The most elements that a sample has.
const MOST_ELEMENTS: i64 = 1 << 12;

impl Sampler {
    /// A sampler that knows no values.
    pub fn new(random: Random) -> Self {
        Self { known: Vec::new(), random, edges: hashbrown::HashMap::new() }
    }

    fn edges(&mut self, ty: Type) -> (&[Datum], &mut Random) {
        (self.edges.entry(ty).or_insert_with(|| edges(ty)), &mut self.random)
    }

    fn known(&mut self, ty: Type) -> Option<Datum> {
        let known: Vec<_> = self.known.iter().filter(|(own, _)| *own == ty).collect();
        self.random.pick(&known).map(|(_, value)| value.clone())
    }

    /// A value that is not poison and has no elements.
    pub fn scalar(&mut self, ty: Type) -> Option<Datum> {
        let Some(width) = ty.bit_width() else { return self.known(ty) };
        if self.random.chance(20)
            && let Some(known) = self.known(ty)
        {
            let step = self.random.below(3) as i64 - 1;
            return Some(
                known.as_int().map_or(known.clone(), |it| Datum::Int(it + Int::new(width, step))),
            );
        }
        // An index is mostly a size or a subscript, and a large one only ends the run.
        let (roll, small) = (self.random.below(100), if ty.is_index() { 70 } else { 15 });
        Some(match ty.float_format() {
            None if roll < small => Datum::Int(Int::new(
                width,
                *self.random.pick_early(&[0, 1, 2, 3, 4, 5, 6, 7, 9, -3])?,
            )),
            Some(format) if roll < small => {
                Datum::Float(Float::from_f64(format, (self.random.below(129) as f64 - 64.0) / 4.0))
            }
            _ if roll < small + (100 - small) * if width <= 8 { 2 } else { 3 } / 4 => {
                let (edges, random) = self.edges(ty);
                random.pick_early(edges)?.clone()
            }
            _ => {
                let bits = u128::from(self.random.bits()) << 64 | u128::from(self.random.bits());
                from_bits(ty, Int::from_u128(width, bits))
            }
        })
    }

    /// A value of any type. It is not poison.
    pub fn sample(&mut self, cx: &Context, ty: Type) -> Option<Sample> {
        if !ty.is_shaped(cx) {
            return self.scalar(ty).map(Sample::Value);
        }
        let (element, any_rank) = (ty.element(cx), &[DYNAMIC; 2][self.random.below(2)..]);
        let size = |&size: &i64| match size {
            DYNAMIC => [4, 2, 3, 8, 1, 6, 0][self.random.below(7).min(self.random.below(7))],
            _ => size,
        };
        let sizes: Numbers = ty.shape(cx).unwrap_or(any_rank).iter().map(size).collect();
        let count = sizes.iter().try_fold(1i64, |count, &size| count.checked_mul(size));
        let count = count.filter(|&count| count <= MOST_ELEMENTS)?;
        let data = (0..count).map(|_| self.scalar(element)).collect::<Option<_>>()?;
        let Some(memref) = ty.as_memref(cx) else {
            let ty =
                if ty.static_shape(cx).is_some() { ty } else { cx.tensor_type(&sizes, element) };
            return Some(Sample::Value(Elements { ty, data }.into()));
        };
        let known = |number: i64| (number != DYNAMIC).then_some(number);
        let declared = memref.layout.and_then(|layout| match layout.kind(cx) {
            AttrKind::Strided { strides, offset } => Some(Strides {
                offset: known(offset),
                strides: strides.iter().map(|&it| known(it)).collect(),
            }),
            AttrKind::AffineMap(map) => {
                Strides::from_map(map, &sizes.iter().map(|&it| Some(it)).collect::<Vec<_>>())
            }
            _ => None,
        });
        let (mut offset, mut strides) = (0, Buffer::row_major(&sizes));
        if let Some(declared) = declared {
            offset = declared.offset.unwrap_or_else(|| self.random.below(3) as i64);
            let mut span = 1i64;
            for axis in (0..sizes.len()).rev() {
                let spaced = || span.saturating_mul(1 + self.random.below(2) as i64);
                strides[axis] = declared.strides[axis].unwrap_or_else(spaced);
                span = strides[axis].saturating_mul(sizes[axis].max(1));
            }
        }
        Some(Sample::Buffer { offset, sizes, strides, data })
    }

    /// Every list of arguments of these types, poison among them, if there are at most `limit`.
    /// Simpler ones come first.
    pub(crate) fn all(&mut self, types: &[Type], limit: usize) -> Option<Vec<Vec<Sample>>> {
        let counts = types
            .iter()
            .map(|&ty| ty.bit_width().filter(|&it| it <= 16).map(|it| (1usize << it) + 1));
        let total = counts.into_iter().try_fold(1usize, |total, count| total.checked_mul(count?));
        total.filter(|&total| total <= limit)?;
        let mut rows = vec![Vec::new()];
        for &ty in types.iter().rev() {
            let (width, mut values) = (ty.bit_width()?, self.edges(ty).0.to_vec());
            let bits = |value: &Datum| match value {
                Datum::Float(float) => Some(float.bits() as u64),
                _ => value.as_int()?.to_u64(),
            };
            let taken: Vec<_> = values.iter().filter_map(bits).collect();
            let others = (0..1 << width).filter(|bits| !taken.contains(bits));
            values.extend(others.map(|bits| from_bits(ty, Int::from_u64(width, bits))));
            values.push(Datum::Poison);
            let before = |value: Datum| {
                rows.iter()
                    .map(move |rest: &Vec<_>| [&[Sample::Value(value.clone())], &rest[..]].concat())
            };
            rows = values.into_iter().flat_map(before).collect();
        }
        Some(rows)
    }

    /// `count` lists of arguments, or the type of which there are no values. The first lists take
    /// the edges in turn, and some of the later ones have poison or equal arguments.
    pub(crate) fn some(
        &mut self,
        cx: &Context,
        types: &[Type],
        count: usize,
    ) -> Result<Vec<Vec<Sample>>, Type> {
        let row = |number: usize| {
            let mut row: Vec<Sample> = Vec::new();
            for (position, &ty) in types.iter().enumerate() {
                let edge = self.edges(ty).0.get(number).filter(|_| number < count / 2).cloned();
                let twin = types[..position].iter().position(|&other| other == ty);
                row.push(match (edge, twin) {
                    (Some(edge), None) => Sample::Value(edge),
                    (None, _)
                        if number > count / 2
                            && ty.as_memref(cx).is_none()
                            && self.random.chance(8) =>
                    {
                        Sample::Value(Datum::Poison)
                    }
                    (_, Some(twin)) if self.random.chance(12) => row[twin].clone(),
                    _ => self.sample(cx, ty).ok_or(ty)?,
                });
            }
            Ok(row)
        };
        (0..count).map(row).collect()
    }
}
