//! Running ops that have regions, successors or memory.
//!
//! An op that computes its results from its operands has [`Semantics`](crate::semantics::Semantics)
//! instead. Constants, [calls](crate::interfaces::Call) and terminators that only hand values to the
//! op around them need neither.
//!
//! ```
//! use plica_ir::execute::{Action, Execute, Plan};
//! use plica_ir::{Ir, op};
//! # extern crate plica_ir as plica;
//!
//! /// Passes its operands through its body twice.
//! #[op("demo.twice")]
//! pub struct Twice {
//!     inputs: Operands,
//!     outputs: Results,
//!     body: Region,
//! }
//!
//! impl Execute for Twice {
//!     fn action(&self, ir: &Ir, plan: &mut dyn Plan) -> Action {
//!         let (inputs, outputs) = (plan.slots(self.inputs(ir)), plan.slots(self.outputs(ir)));
//!         let body = plan.body(self.body(ir));
//!         Action::new(move |m| {
//!             let mut values = m.get_all(&inputs);
//!             m.run(body, &[], &mut values)?;
//!             m.run(body, &[], &mut values)?;
//!             m.set_all(&outputs, values)
//!         })
//!     }
//! }
//! # fn main() {}
//! ```

mod cast;
mod cells;
mod elements;
mod memory;
mod stop;

pub use elements::Elements;
pub use memory::{Buffer, Lifetime, Memory, Numbers};
use smallvec::SmallVec;
pub use stop::{Reason, Stop};

use crate::number::Int;
use crate::semantics::Datum;
use crate::{Ir, Region, Value};

/// How to run an op. The op's declaration finds the implementation.
pub trait Execute {
    /// Reads the op's attributes and types once, and gives what to do each time that it runs.
    fn action(&self, ir: &Ir, plan: &mut dyn Plan) -> Action;
}

/// Where a value is kept while its function runs.
#[derive(Clone, Copy, Debug)]
pub struct Slot(pub u32);

/// A region that is ready for [`Machine::run`].
#[derive(Clone, Copy, Debug)]
pub struct Body(pub u32);

/// A few slots.
pub type SlotList = SmallVec<[Slot; 4]>;

/// A few values at run time.
pub type Data = SmallVec<[Datum; 4]>;

/// An interpreter, as it prepares a function.
pub trait Plan {
    /// The slot of a value.
    fn slot(&mut self, value: Value) -> Slot;

    /// Has a region prepared. One with no blocks does nothing when it runs.
    fn body(&mut self, region: Region) -> Body;
}

impl dyn Plan + '_ {
    /// The slot of each value.
    pub fn slots(&mut self, values: impl IntoIterator<Item = Value>) -> SlotList {
        values.into_iter().map(|value| self.slot(value)).collect()
    }
}

type Run<T> = Box<dyn Fn(&mut dyn Machine) -> Result<T, Stop> + Send + Sync>;

/// What an op does each time that it runs.
pub enum Action {
    /// See [`Action::new`].
    Step(Run<()>),
    /// See [`Action::branch`].
    Branch(Run<usize>),
}

impl Action {
    /// The action of an op that reads its operands and sets its results.
    pub fn new(run: impl Fn(&mut dyn Machine) -> Result<(), Stop> + Send + Sync + 'static) -> Self {
        Self::Step(Box::new(run))
    }

    /// The action of a [`Branch`](crate::interfaces::Branch), which gives the position of the
    /// successor to go to. The interpreter passes the operands along.
    pub fn branch(
        choose: impl Fn(&mut dyn Machine) -> Result<usize, Stop> + Send + Sync + 'static,
    ) -> Self {
        Self::Branch(Box::new(choose))
    }

    /// The action of an op that cannot be run in this form.
    pub fn unsupported(why: &'static str) -> Self {
        Self::new(move |_| Err(Stop::unsupported(why)))
    }
}

/// An interpreter, as it runs a function.
pub trait Machine {
    /// The IR that is being run.
    fn ir(&self) -> &Ir;

    /// The value in a slot.
    fn get(&self, slot: Slot) -> &Datum;

    /// Fills a slot.
    fn set(&mut self, slot: Slot, value: Datum);

    /// The buffers.
    fn memory(&self) -> &Memory;

    /// The buffers, to change.
    fn memory_mut(&mut self) -> &mut Memory;

    /// Runs a region whose arguments are `leading` and then `values`, and leaves in `values` the
    /// operands of the terminator that ends it.
    fn run(&mut self, body: Body, leading: &[Datum], values: &mut Data) -> Result<(), Stop>;
}

impl dyn Machine + '_ {
    /// The value in each slot.
    pub fn get_all(&self, slots: &[Slot]) -> Data {
        slots.iter().map(|&slot| self.get(slot).clone()).collect()
    }

    /// Fills each slot. It never fails, and gives a result so that it can end an action.
    pub fn set_all(
        &mut self,
        slots: &[Slot],
        values: impl IntoIterator<Item = Datum>,
    ) -> Result<(), Stop> {
        slots.iter().zip(values).for_each(|(&slot, value)| self.set(slot, value));
        Ok(())
    }

    /// Runs a region that has no arguments, and puts what it yields into `results`.
    pub fn run_into(&mut self, body: Body, results: &[Slot]) -> Result<(), Stop> {
        let mut values = Data::new();
        self.run(body, &[], &mut values)?;
        self.set_all(results, values)
    }

    /// The integer in a slot. Poison is undefined behaviour, and `role` names it, as "a condition".
    #[inline]
    pub fn int(&self, slot: Slot, role: &str) -> Result<&Int, Stop> {
        match self.get(slot) {
            Datum::Int(int) => Ok(int),
            other => Err(Stop::unusable(other, role)),
        }
    }

    /// The index in a slot, as for `int`.
    #[inline]
    pub fn index(&self, slot: Slot, role: &str) -> Result<i64, Stop> {
        self.int(slot, role)?.to_i64().ok_or_else(|| Stop::unsupported("an index is too wide"))
    }

    /// The index in each slot, as for `int`.
    #[inline]
    pub fn indices(&self, slots: &[Slot], role: &str) -> Result<Numbers, Stop> {
        let mut indices = Numbers::new();
        for &slot in slots {
            indices.push(self.index(slot, role)?);
        }
        Ok(indices)
    }

    /// The memref in a slot. Poison is undefined behaviour.
    #[inline]
    pub fn buffer(&self, slot: Slot) -> Result<&Buffer, Stop> {
        let datum = self.get(slot);
        datum.downcast().ok_or_else(|| Stop::unusable(datum, "a memref"))
    }
}

/// How far an op's results may stray from its meaning.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Leeway {
    /// Not at all.
    #[default]
    None,
    /// A zero may have either sign.
    SignOfZero,
    /// The result may be approximate.
    Approximate,
}

/// An interface of attributes, such as fast-math flags, that give their op some [`Leeway`].
pub trait GivesLeeway {
    /// How much.
    fn leeway(&self) -> Leeway;
}

impl crate::Op {
    /// The most leeway that one of the op's inherent attributes gives it.
    pub fn leeway(self, ir: &Ir) -> Leeway {
        let attrs = self.properties(ir).iter().flatten();
        let given = attrs.filter_map(|attr| attr.interface::<dyn GivesLeeway>(ir));
        given.map(|attr| attr.leeway()).max().unwrap_or_default()
    }
}
