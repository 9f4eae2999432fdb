//! Allocations, and the memrefs that look into them.

use std::ops::Range;
use std::sync::Arc;

use slotmap::{DefaultKey, SlotMap};
use smallvec::{SmallVec, smallvec};

use super::cells::Cells;
use super::{Reason, Stop};
use crate::number::{Float, Int};
use crate::semantics::{Datum, Erased};
use crate::{Attribute, Context, Op, Type};

/// One number for each dimension.
pub type Numbers = SmallVec<[i64; 6]>;

/// The value of a memref: a strided window on an allocation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Buffer {
    allocation: DefaultKey,
    /// Set if the allocation is of bytes that are read as another type: the first byte, and the type.
    reread: Option<(i64, Type)>,
    /// Where the first element is.
    pub offset: i64,
    /// The number of indices along each dimension.
    pub sizes: Numbers,
    /// The distance between neighbours along each dimension.
    pub strides: Numbers,
}

impl Buffer {
    /// The strides of elements that lie row by row, with no gaps.
    pub fn row_major(sizes: &[i64]) -> Numbers {
        let mut strides: Numbers = smallvec![1; sizes.len()];
        for index in (1..sizes.len()).rev() {
            strides[index - 1] = strides[index].wrapping_mul(sizes[index]);
        }
        strides
    }

    /// Another window on the same allocation.
    #[must_use]
    pub fn with_layout(&self, offset: i64, sizes: Numbers, strides: Numbers) -> Self {
        Self { offset, sizes, strides, ..*self }
    }

    /// For a buffer of bytes, the window on them as `element`s from the byte `shift` on.
    #[must_use]
    pub fn reread(&self, shift: i64, element: Type, sizes: Numbers) -> Self {
        let start = self.reread.map_or(0, |(start, _)| start).wrapping_add(self.offset);
        let (reread, strides) =
            (Some((start.wrapping_add(shift), element)), Self::row_major(&sizes));
        Self { allocation: self.allocation, reread, offset: 0, sizes, strides }
    }

    /// Whether both look into one allocation.
    pub fn shares_allocation(&self, other: &Self) -> bool {
        self.allocation == other.allocation
    }

    /// The number of elements, or the greatest number if it does not fit.
    pub fn element_count(&self) -> u64 {
        self.sizes.iter().fold(1, |count: u64, &size| count.saturating_mul(size.max(0) as u64))
    }

    /// Where the element at `indices` is. It is undefined behaviour if one is out of bounds.
    #[inline]
    pub fn position(&self, indices: &[i64]) -> Result<i64, Stop> {
        let mut position = self.offset;
        for ((&index, &size), &stride) in indices.iter().zip(&self.sizes).zip(&self.strides) {
            if index < 0 || index >= size {
                let sizes = &self.sizes;
                return Err(Stop::undefined(format!("{indices:?} is outside the sizes {sizes:?}")));
            }
            position = position.wrapping_add(index.wrapping_mul(stride));
        }
        Ok(position)
    }

    /// Where each element is, row by row.
    pub fn positions(&self) -> impl Iterator<Item = i64> {
        let [length, step] = [&self.sizes, &self.strides].map(|it| it.last().copied().unwrap_or(1));
        let (mut position, mut left_in_row) = (0i64, 0);
        (0..self.element_count()).map(move |count| {
            (position, left_in_row) = match left_in_row {
                0 => (self.nth_position(count), length - 1),
                _ => (position.wrapping_add(step), left_in_row - 1),
            };
            position
        })
    }

    fn nth_position(&self, mut rest: u64) -> i64 {
        self.sizes.iter().zip(&self.strides).rfold(self.offset, |position, (&size, &stride)| {
            let index = (rest % size as u64) as i64;
            rest /= size as u64;
            position.wrapping_add(index.wrapping_mul(stride))
        })
    }
}

impl From<Buffer> for Datum {
    fn from(buffer: Buffer) -> Self {
        Self::Other(Arc::new(buffer))
    }
}

impl Erased for Buffer {
    fn attr(&self, _: &Context) -> Option<Attribute> {
        None
    }
}

/// What ends an allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Lifetime {
    /// [`Memory::free`].
    Heap,
    /// The end of the nearest [`AllocationScope`](crate::AllocationScope).
    Stack,
    /// Nothing.
    Static,
    /// Nothing, and it may not be written.
    Constant,
}

#[derive(Clone)]
struct Allocation {
    cells: Cells,
    lifetime: Lifetime,
    address: i64,
}

/// All allocations of a run. An element that was never written is poison.
#[derive(Clone)]
pub struct Memory {
    allocations: SlotMap<DefaultKey, Allocation>,
    stack: Vec<DefaultKey>,
    globals: Vec<(Op, Buffer, Datum)>,
    global_positions: hashbrown::HashMap<Op, usize>,
    /// How many more bytes may be taken.
    room: usize,
    next_address: i64,
}

/// Every address is a multiple of this, which satisfies any likely alignment.
const PAGE: i64 = 1 << 16;

impl Memory {
    /// A memory that takes at most `bytes` of the host's.
    pub fn new(bytes: usize) -> Self {
        Self {
            allocations: SlotMap::new(),
            stack: Vec::new(),
            globals: Vec::new(),
            global_positions: hashbrown::HashMap::new(),
            room: bytes,
            next_address: PAGE,
        }
    }

    /// Takes room for `count` values from the budget, until it is [released](Self::release).
    pub fn reserve(&mut self, count: usize) -> Result<(), Stop> {
        let left = count.checked_mul(size_of::<Datum>()).and_then(|it| self.room.checked_sub(it));
        self.room = left.ok_or_else(|| Stop::new(Reason::Exhausted, "too much memory"))?;
        Ok(())
    }

    /// Gives back room for `count` values.
    pub fn release(&mut self, count: usize) {
        self.room += count * size_of::<Datum>();
    }

    /// A new buffer whose elements lie row by row.
    pub fn allocate(&mut self, sizes: &[i64], lifetime: Lifetime) -> Result<Buffer, Stop> {
        self.allocate_strided(0, sizes.into(), Buffer::row_major(sizes), lifetime)
    }

    /// A new buffer with this layout.
    pub fn allocate_strided(
        &mut self,
        offset: i64,
        sizes: Numbers,
        strides: Numbers,
        lifetime: Lifetime,
    ) -> Result<Buffer, Stop> {
        if sizes.iter().any(|&size| size < 0) {
            return Err(Stop::undefined(format!("one of the sizes {sizes:?} is negative")));
        }
        let reach = |(&size, &stride): (&i64, &i64)| (size - 1).saturating_mul(stride).max(0);
        let last = sizes.iter().zip(&strides).map(reach).fold(offset.max(0), i64::saturating_add);
        let count = if sizes.contains(&0) {
            0
        } else {
            usize::try_from(last).unwrap_or(usize::MAX - 1) + 1
        };
        // One more than the elements, so that empty allocations are not free.
        self.reserve(count.saturating_add(1))?;
        let cells =
            Cells::new(count).ok_or_else(|| Stop::new(Reason::Exhausted, "too much memory"))?;
        let address = self.next_address;
        // A page for each element keeps allocations apart, however large their elements are.
        self.next_address = address.wrapping_add((count as i64 + 1).wrapping_mul(PAGE));
        let allocation = self.allocations.insert(Allocation { cells, lifetime, address });
        if lifetime == Lifetime::Stack {
            self.stack.push(allocation);
        }
        Ok(Buffer { allocation, reread: None, offset, sizes, strides })
    }

    /// The buffer of the global that `op` defines, if it [has one](Self::define_global) yet.
    pub fn global(&self, op: Op) -> Option<&Buffer> {
        Some(&self.globals[*self.global_positions.get(&op)?].1)
    }

    /// Makes the buffer of a global, from [`Elements`](super::Elements) or from poison.
    pub fn define_global(
        &mut self,
        op: Op,
        sizes: &[i64],
        initial: Datum,
        lifetime: Lifetime,
    ) -> Result<Buffer, Stop> {
        let buffer = self.allocate(sizes, lifetime)?;
        if let Some(elements) = initial.downcast::<super::Elements>() {
            let cells = &mut self.allocations[buffer.allocation].cells;
            (0..cells.len())
                .for_each(|position| cells.set(position, elements.get(position).clone()));
        }
        self.global_positions.insert(op, self.globals.len());
        self.globals.push((op, buffer.clone(), initial));
        Ok(buffer)
    }

    /// Each global that was used: its op, its buffer and what it held at first.
    pub fn globals(&self) -> &[(Op, Buffer, Datum)] {
        &self.globals
    }

    /// Ends a heap allocation.
    pub fn free(&mut self, buffer: &Buffer) -> Result<(), Stop> {
        if self.allocation(buffer)?.lifetime != Lifetime::Heap {
            return Err(Stop::undefined("the buffer is not on the heap"));
        }
        self.remove(buffer.allocation);
        Ok(())
    }

    /// How many stack allocations there are.
    #[inline]
    pub fn stack_height(&self) -> usize {
        self.stack.len()
    }

    /// Ends the stack allocations above `height`.
    #[inline]
    pub fn unwind(&mut self, height: usize) {
        while self.stack.len() > height
            && let Some(key) = self.stack.pop()
        {
            self.remove(key);
        }
    }

    fn remove(&mut self, key: DefaultKey) {
        let count = self.allocations.remove(key).map_or(0, |it| it.cells.len() + 1);
        self.release(count);
    }

    /// A made-up address for the start of the allocation, unless that has ended.
    pub fn address(&self, buffer: &Buffer) -> Option<i64> {
        let start = buffer.reread.map_or(0, |(start, _)| start);
        Some(self.allocations.get(buffer.allocation)?.address.wrapping_add(start))
    }

    #[inline]
    fn allocation(&self, buffer: &Buffer) -> Result<&Allocation, Stop> {
        self.allocations.get(buffer.allocation).ok_or_else(use_after_free)
    }

    /// The element at a [position](Buffer::position).
    #[inline]
    pub fn load(&self, buffer: &Buffer, position: i64) -> Result<Datum, Stop> {
        let cells = &self.allocation(buffer)?.cells;
        let range = cell_range(buffer, position, cells)?;
        Ok(match buffer.reread {
            None => cells.get(range.start),
            Some((_, element)) => {
                from_bytes(range.map(|at| cells.get(at)), element).unwrap_or_default()
            }
        })
    }

    /// Changes the element at a [position](Buffer::position).
    #[inline]
    pub fn store(&mut self, buffer: &Buffer, position: i64, value: Datum) -> Result<(), Stop> {
        let allocation = self.allocations.get_mut(buffer.allocation).ok_or_else(use_after_free)?;
        if allocation.lifetime == Lifetime::Constant {
            return Err(Stop::undefined("the buffer is constant"));
        }
        let range = cell_range(buffer, position, &allocation.cells)?;
        match buffer.reread {
            None => allocation.cells.set(range.start, value),
            Some(_) => to_bytes(&value, &mut allocation.cells, range),
        }
        Ok(())
    }

    /// Every element of `buffer`, row by row.
    pub fn read(&self, buffer: &Buffer) -> Result<Vec<Datum>, Stop> {
        self.require_readable(buffer)?;
        buffer.positions().map(|position| self.load(buffer, position)).collect()
    }

    /// A stride of zero makes a window larger than its allocation.
    fn require_readable(&self, buffer: &Buffer) -> Result<(), Stop> {
        let cells = self.allocation(buffer)?.cells.len();
        match buffer.element_count() > cells.max(self.room / size_of::<Datum>()) as u64 {
            true => Err(Stop::new(Reason::Exhausted, "too much memory")),
            false => Ok(()),
        }
    }

    /// Changes the first elements of `target` to those of `source`, row by row. They may overlap.
    pub fn copy(&mut self, source: &Buffer, target: &Buffer) -> Result<(), Stop> {
        if source.allocation == target.allocation {
            return self.read(source).and_then(|values| self.write(target, values));
        }
        self.require_readable(source)?;
        let mut pairs = source.positions().zip(target.positions());
        pairs.try_for_each(|(from, to)| self.store(target, to, self.load(source, from)?))
    }

    /// Changes the first elements of `buffer`, row by row.
    pub fn write(
        &mut self,
        buffer: &Buffer,
        values: impl IntoIterator<Item = Datum>,
    ) -> Result<(), Stop> {
        buffer.positions().zip(values).try_for_each(|(at, value)| self.store(buffer, at, value))
    }
}

fn use_after_free() -> Stop {
    Stop::undefined("the buffer has been freed")
}

fn outside_allocation() -> Stop {
    Stop::undefined("the element is outside the allocation")
}

/// The cells of the allocation that hold the element at `position`.
#[inline]
fn cell_range(buffer: &Buffer, position: i64, cells: &Cells) -> Result<Range<usize>, Stop> {
    let (first, count) = match buffer.reread {
        None => (position, 1),
        Some((start, element)) => {
            let width = element.bit_width();
            let width =
                width.ok_or_else(|| Stop::unsupported("only numbers can be read from bytes"))?;
            let count = width.div_ceil(8).next_power_of_two();
            (position.saturating_mul(count.into()).saturating_add(start), count as usize)
        }
    };
    let first = usize::try_from(first).map_err(|_| outside_allocation())?;
    Some(first..first + count).filter(|it| it.end <= cells.len()).ok_or_else(outside_allocation)
}

fn from_bytes(cells: impl Iterator<Item = Datum>, element: Type) -> Option<Datum> {
    let byte = |cell: Datum| cell.as_int()?.to_u64().map(|byte| byte as u8);
    let bytes: SmallVec<[u8; 16]> = cells.map(byte).collect::<Option<_>>()?;
    let bits = Int::from_le_bytes(bytes.len() as u32 * 8, &bytes).truncate(element.bit_width()?);
    Some(match element.float_format() {
        Some(format) => Datum::Float(Float::from_int_bits(format, &bits)),
        None => Datum::Int(bits),
    })
}

fn to_bytes(value: &Datum, cells: &mut Cells, range: Range<usize>) {
    let bits = match value {
        Datum::Int(int) => int.clone(),
        Datum::Float(float) => float.to_int_bits(),
        _ => return range.for_each(|at| cells.set(at, Datum::Poison)),
    };
    let bits = bits.zero_extend(range.len() as u32 * 8);
    for (shift, at) in (0..).step_by(8).zip(range) {
        cells.set(at, Datum::Int(bits.shr_unsigned(shift).truncate(8)));
    }
}
