//! The numbers of values, their uses before their definitions, and the order of their uses.
//!
//! A region announces how many values its blocks define. They take the numbers after those of the
//! regions around it, counting from the nearest isolated op.

use std::mem;

use hashbrown::HashMap;
use plica_ir::{Handle, InsertPoint, Ir, Op, Use, Value};
use smallvec::SmallVec;

use super::cursor::{Cursor, Result};

const CROSSING: &str = "a value is used across the boundary of an op that is isolated from above";

#[derive(Default)]
pub struct Values {
    /// The values of all open regions, as far as they are defined.
    slots: Vec<Option<Value>>,
    /// The slot of the number zero.
    base: usize,
    /// The slot of the next definition.
    next: usize,
    /// The slots and positions of the undefined operands of the op at hand.
    undefined: Vec<(usize, usize)>,
    /// The operands that wait for each slot, in the order of the file.
    waiting: HashMap<usize, Vec<Use>>,
    orders: Vec<Order>,
}

/// Where the uses of a value belong in its list. They are counted from the last in the file.
struct Order {
    slot: usize,
    positions: SmallVec<[u32; 4]>,
    /// Whether `positions` has only the uses that move, each as its position and its number.
    is_pairs: bool,
}

/// The state of the region around the one at hand.
pub struct Outer {
    len: usize,
    next: usize,
    orders: usize,
}

impl Values {
    /// The slot of the next definition.
    #[inline]
    pub fn next(&self) -> usize {
        self.next
    }

    /// Starts the numbers afresh, until [`rejoin`](Self::rejoin).
    pub fn isolate(&mut self) -> usize {
        mem::replace(&mut self.base, self.slots.len())
    }

    pub fn rejoin(&mut self, base: usize) {
        self.base = base;
    }

    /// Starts a region that defines `count` values.
    pub fn enter(&mut self, count: usize) -> Outer {
        let len = self.slots.len();
        self.slots.resize(len + count, None);
        Outer { len, next: mem::replace(&mut self.next, len), orders: self.orders.len() }
    }

    /// Ends a region. All uses of its values are known by now.
    pub fn leave(&mut self, input: &Cursor, outer: Outer, ir: &mut Ir) -> Result<()> {
        if self.next != self.slots.len() {
            return Err(input.error("a region defines fewer values than it announced"));
        }
        let orders = &mut self.orders[outer.orders..];
        orders.sort_unstable_by_key(|order| order.slot);
        if !orders.is_sorted_by(|one, next| one.slot < next.slot) {
            return Err(input.error("a value has two orders of uses"));
        }
        for order in self.orders.drain(outer.orders..) {
            let value = self.slots.get(order.slot).copied().flatten();
            let applied = value.and_then(|value| order.apply(ir, value));
            applied.ok_or_else(|| {
                input.error("the order of a value's uses is not a permutation of them")
            })?;
        }
        self.slots.truncate(outer.len);
        self.next = outer.next;
        Ok(())
    }

    #[inline]
    pub fn define(&mut self, input: &Cursor, value: Value, ir: &mut Ir) -> Result<()> {
        let slot = self.slots.get_mut(self.next);
        *slot.ok_or_else(|| input.error("a region defines more values than it announced"))? =
            Some(value);
        if !self.waiting.is_empty() {
            for Use { op, index } in self.waiting.remove(&self.next).unwrap_or_default() {
                if op.body() != value.body() {
                    return Err(input.error(CROSSING));
                }
                op.set_operand(ir, index, value);
            }
        }
        self.next += 1;
        Ok(())
    }

    /// Reads the operand at `position` of an op for `point`. It is `None` if it is defined later,
    /// and then the op must be passed to [`await_operands`](Self::await_operands).
    #[inline]
    pub fn operand(
        &mut self,
        input: &mut Cursor,
        point: InsertPoint,
        position: usize,
    ) -> Result<Option<Value>> {
        let number = input.number()?;
        match (*input.at(&self.slots[self.base..], number, "value")?, point) {
            (Some(value), InsertPoint::End(block)) if value.body() == block.body() => {
                Ok(Some(value))
            }
            (Some(_), _) => Err(input.error(CROSSING)),
            (None, _) => {
                self.undefined.push((self.base + number as usize, position));
                Ok(None)
            }
        }
    }

    pub fn await_operands(&mut self, op: Op) {
        for (slot, index) in self.undefined.drain(..) {
            self.waiting.entry(slot).or_default().push(Use { op, index });
        }
    }

    /// Reads the orders for some of the `count` values from the slot `first` on.
    pub fn read_orders(&mut self, input: &mut Cursor, first: usize, count: usize) -> Result<()> {
        for _ in 0..if count > 1 { input.count()? } else { 1 } {
            let index = if count > 1 { input.number()? } else { 0 };
            if index >= count as u64 {
                return Err(input.error("an order of uses is given for a value that is not there"));
            }
            let (len, is_pairs) = input.flagged()?;
            let positions = (0..len).map(|_| Ok(input.number()?.try_into().unwrap_or(u32::MAX)));
            self.orders.push(Order {
                slot: first + index as usize,
                positions: positions.collect::<Result<_>>()?,
                is_pairs,
            });
        }
        Ok(())
    }
}

impl Order {
    /// Reading has left the uses with the last in the file first.
    fn apply(mut self, ir: &mut Ir, value: Value) -> Option<()> {
        let uses: SmallVec<[Use; 8]> = value.uses(ir).collect();
        if self.is_pairs {
            let pairs = mem::replace(&mut self.positions, (0..uses.len() as u32).collect());
            let (pairs, []) = pairs.as_chunks() else { return None };
            for &[position, number] in pairs {
                *self.positions.get_mut(number as usize)? = position;
            }
        }
        let mut ordered = SmallVec::<[Option<Use>; 8]>::from_elem(None, uses.len());
        for (&position, &usage) in self.positions.iter().zip(&uses) {
            *ordered.get_mut(position as usize)? = Some(usage);
        }
        let is_permutation = self.positions.len() == uses.len() && !ordered.contains(&None);
        is_permutation.then(|| value.set_use_order(ir, ordered.into_iter().flatten()))
    }
}
