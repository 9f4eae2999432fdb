//! What a run lets the outside see, and where two runs differ in that.

use plica_ir::execute::{Buffer, Elements, Leeway, Memory, Numbers, Reason, Stop};
use plica_ir::semantics::Datum;
use plica_ir::{Attribute, Ir};

use crate::show::nested;

/// Where a value was seen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Place {
    Result(usize),
    Argument(usize),
    /// A call to the outside, by name. Its arguments follow.
    Call(Attribute),
    Passed(usize),
    Global(Attribute),
    Abort,
}

#[derive(Clone, Debug)]
pub(crate) struct Seen {
    pub place: Place,
    /// The sizes and the elements, or `None` if the value is wholly poison or has been freed.
    pub value: Option<(Numbers, Vec<Datum>)>,
    /// What a global held at first. It stands for the global in a run that does not touch it.
    pub initial: Option<Datum>,
}

/// A copy of `value` that can be compared once the run is over.
pub(crate) fn look(ir: &Ir, memory: &Memory, place: Place, value: &Datum) -> Result<Seen, Stop> {
    let mut value = match value {
        Datum::Poison => None,
        _ if let Some(buffer) = value.downcast::<Buffer>() => match memory.read(buffer) {
            Err(stop) if stop.reason() == Reason::Undefined => None,
            data => Some((buffer.sizes.clone(), data?)),
        },
        _ if let Some(elements) = value.downcast::<Elements>() => {
            let count = elements.ty.element_count(ir).filter(|&it| it <= 1 << 20);
            let count = count.ok_or_else(|| Stop::unsupported("a value has too many elements"))?;
            let data = (0..count as usize).map(|position| elements.get(position).clone());
            Some((elements.ty.shape(ir).unwrap_or_default().into(), data.collect()))
        }
        _ => Some((Numbers::new(), vec![value.clone()])),
    };
    for datum in value.iter_mut().flat_map(|(_, data)| data) {
        if let Datum::Other(other) = datum {
            let attr =
                other.attr(ir).ok_or_else(|| Stop::unsupported("a value cannot be compared"))?;
            *datum = Datum::from_attr(ir, attr);
        }
    }
    Ok(Seen { place, value, initial: None })
}

fn refines(before: &Datum, after: &Datum, leeway: Leeway) -> bool {
    match (before, after) {
        (Datum::Poison, _) => true,
        (Datum::Int(a), Datum::Int(b)) => a == b,
        (Datum::Float(a), Datum::Float(b)) => {
            let may_differ =
                a.is_nan() && b.is_nan() || leeway != Leeway::None && a.is_zero() && b.is_zero();
            a.bits() == b.bits() || may_differ
        }
        (Datum::Other(_), _) => before.downcast::<Attribute>() == after.downcast(),
        _ => false,
    }
}

impl Seen {
    /// An event that has no value.
    pub fn event(place: Place) -> Self {
        Self { place, value: Some(Default::default()), initial: None }
    }

    pub fn callee(&self) -> Option<Attribute> {
        if let Place::Call(name) = self.place { Some(name) } else { None }
    }

    fn is_global(&self) -> bool {
        matches!(self.place, Place::Global(_))
    }

    /// The global as a run leaves it that does not touch it.
    fn untouched(&self) -> Self {
        let elements = self.initial.as_ref().and_then(Datum::downcast::<Elements>);
        let value = self.value.as_ref().map(|(sizes, data)| {
            let initial = |at| elements.map_or(Datum::Poison, |it| it.get(at).clone());
            (sizes.clone(), (0..data.len()).map(initial).collect())
        });
        Self { place: self.place, value, initial: None }
    }

    fn describe(&self, ir: &Ir) -> String {
        match self.place {
            Place::Result(index) => format!("result {index}"),
            Place::Argument(index) => format!("what %arg{index} holds at the end"),
            Place::Call(name) => format!("a call of {}", name.display(ir)),
            Place::Passed(index) => format!("argument {index} of a call to the outside"),
            Place::Global(name) => format!("what the global {} holds at the end", name.display(ir)),
            Place::Abort => "an abort".into(),
        }
    }

    /// What differs, what it was and what it is.
    fn differs(&self, ir: &Ir, after: &Self, leeway: Leeway) -> Option<(String, String, String)> {
        const MOST_SHOWN: usize = 16;
        let ((sizes, old), subject) = (self.value.as_ref()?, || self.describe(ir));
        let whole = |sizes: &[i64], data: &[Datum]| match data.len() {
            1..=MOST_SHOWN => nested(ir, sizes, data),
            _ => format!("of sizes {sizes:?}"),
        };
        let Some((new_sizes, new)) = &after.value else {
            let was_poison = !old.is_empty() && old.iter().all(|it| matches!(it, Datum::Poison));
            return (!was_poison).then(|| (subject(), whole(sizes, old), "poison".into()));
        };
        let mismatch = || old.iter().zip(new).position(|(a, b)| !refines(a, b, leeway));
        if sizes == new_sizes && old.len() > MOST_SHOWN {
            let at = mismatch()?;
            let one = |data: &[Datum]| whole(&[], &data[at..=at]);
            return Some((format!("element {at} of {}", subject()), one(old), one(new)));
        }
        (sizes != new_sizes || mismatch().is_some())
            .then(|| (subject(), whole(sizes, old), whole(new_sizes, new)))
    }
}

pub(crate) fn first_difference(
    ir: &Ir,
    before: &[Seen],
    after: &[Seen],
    leeway: Leeway,
) -> Option<(String, String, String)> {
    let (before, old_globals) = before.split_at(before.partition_point(|it| !it.is_global()));
    let (after, new_globals) = after.split_at(after.partition_point(|it| !it.is_global()));
    for index in 0..before.len().max(after.len()) {
        match (before.get(index), after.get(index)) {
            (Some(old), Some(new)) if old.place == new.place => {
                if let difference @ Some(_) = old.differs(ir, new, leeway) {
                    return difference;
                }
            }
            (old, new) => {
                let event = |seen: Option<&Seen>| match seen {
                    Some(seen) if !matches!(seen.place, Place::Result(_) | Place::Argument(_)) => {
                        seen.describe(ir)
                    }
                    _ => "the return".into(),
                };
                return Some(("the next event".into(), event(old), event(new)));
            }
        }
    }
    old_globals.iter().chain(new_globals).find_map(|global| {
        let in_run = |globals: &[Seen]| {
            globals
                .iter()
                .find(|it| it.place == global.place)
                .cloned()
                .unwrap_or_else(|| global.untouched())
        };
        in_run(old_globals).differs(ir, &in_run(new_globals), leeway)
    })
}
