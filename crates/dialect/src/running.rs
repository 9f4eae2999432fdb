//! What the dialects share to run their ops.

use plica_ir::execute::{Buffer, Machine, Numbers, Plan, Slot, Stop};
use plica_ir::semantics::Datum;
use smallvec::SmallVec;

use crate::mixed::Mixed;

/// Implements `Execute` for each op, from a block that gives its action.
macro_rules! actions {
    ($($($kind:ident)|+ ($op:pat, $ir:pat, $plan:pat) $action:block)*) => {$($(
        impl plica_ir::execute::Execute for $kind {
            fn action(
                &self,
                $ir: &plica_ir::Ir,
                $plan: &mut dyn plica_ir::execute::Plan,
            ) -> plica_ir::execute::Action {
                let $op = *self;
                $action
            }
        }
    )+)*};
}
pub(crate) use actions;

/// A list of [`Mixed`] indices, ready to be read.
pub(crate) struct Indices(SmallVec<[Result<i64, Slot>; 4]>);

impl Indices {
    pub fn new(plan: &mut dyn Plan, list: impl IntoIterator<Item = Mixed>) -> Self {
        let prepare = |index| match index {
            Mixed::Static(number) => Ok(number),
            Mixed::Dynamic(value) => Err(plan.slot(value)),
        };
        Self(list.into_iter().map(prepare).collect())
    }

    /// The numbers, unless one is poison.
    pub fn get(&self, m: &dyn Machine) -> Option<Numbers> {
        self.require(m, "an index").ok()
    }

    /// The numbers, of which none may be poison.
    pub fn require(&self, m: &dyn Machine, role: &str) -> Result<Numbers, Stop> {
        self.0.iter().map(|index| index.or_else(|slot| m.index(slot, role))).collect()
    }
}

/// Visits the points of a box, with the last counter running fastest.
pub(crate) fn for_each_point(
    [lowers, uppers, steps]: [&[i64]; 3],
    mut visit: impl FnMut(&[Datum]) -> Result<(), Stop>,
) -> Result<(), Stop> {
    if steps.iter().any(|&step| step <= 0) {
        return Err(Stop::undefined("a step is not positive"));
    }
    if lowers.iter().zip(uppers).any(|(lower, upper)| lower >= upper) {
        return Ok(());
    }
    let mut point = Numbers::from_slice(lowers);
    let mut counters: SmallVec<[_; 4]> = lowers.iter().copied().map(Datum::index).collect();
    loop {
        visit(&counters)?;
        let has_advanced = (0..point.len()).rev().any(|axis| {
            let next = point[axis].checked_add(steps[axis]).filter(|&next| next < uppers[axis]);
            point[axis] = next.unwrap_or(lowers[axis]);
            counters[axis] = Datum::index(point[axis]);
            next.is_some()
        });
        if !has_advanced {
            return Ok(());
        }
    }
}

/// Where an element is, if all its indices are known and in bounds. Unlike [`Buffer::position`] it
/// needs no list of them, and does not say what is wrong.
#[inline]
pub(crate) fn position_in(
    buffer: &Buffer,
    indices: impl Iterator<Item = Option<i64>>,
) -> Option<i64> {
    let mut axes = indices.zip(buffer.sizes.iter().zip(&buffer.strides));
    axes.try_fold(buffer.offset, |position, (index, (&size, &stride))| {
        Some(position.wrapping_add(index.filter(|it| (0..size).contains(it))?.wrapping_mul(stride)))
    })
}
