//! Which values may be the dimensions and the symbols of a map.

use hashbrown::HashSet;

use plica_ir::affine::AffineMap;
use plica_ir::*;
use smallvec::SmallVec;

use super::{Apply, DelinearizeIndex, For, LinearizeIndex, Parallel};
use crate::memref;
use crate::mixed::Mixed;
use crate::structured::is_defined_outside;

/// What an operand of a map stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// A counter of an affine loop, a symbol, or an affine function of those.
    Dimension,
    /// An index that stays the same throughout the nearest [`AffineScope`].
    Symbol,
}

impl Role {
    /// Whether `value` is known to fit the role in the maps of `user`.
    pub fn admits(self, ir: &Ir, user: Op, value: Value) -> bool {
        Search::new(ir, user, false).holds(self, value)
    }

    /// Like [`admits`](Self::admits), but an unregistered op is taken to be whatever would help.
    pub(super) fn may_admit(self, ir: &Ir, user: Op, value: Value) -> bool {
        Search::new(ir, user, true).holds(self, value)
    }

    /// Checks that each of `operands` may have the role.
    pub(super) fn verify(self, ir: &Ir, op: Op, operands: Values) -> Result<(), Diagnostic> {
        let mut search = Search::new(ir, op, true);
        let Some(wrong) = operands.into_iter().find(|&value| !search.holds(self, value)) else {
            return Ok(());
        };
        let message = match self {
            Self::Dimension => "has an index that is no affine function of counters and symbols",
            Self::Symbol => "has a symbol that may change within the affine scope",
        };
        Err(op.error(ir, message).with_note(ir, wrong.location(ir), "it is defined here"))
    }
}

/// Checks that there is an operand for each of a map's or a set's `inputs`.
pub(super) fn verify_count(
    ir: &Ir,
    op: Op,
    inputs: usize,
    operands: usize,
) -> Result<(), Diagnostic> {
    let message =
        format_args!("needs {inputs} operands for dimensions and symbols, not {operands}");
    op.require(ir, inputs == operands, message)
}

/// Checks that `operands` are valid as the dimensions and then the symbols of `map`.
pub(super) fn verify_operands(
    ir: &Ir,
    op: Op,
    map: &AffineMap,
    operands: Values,
) -> Result<(), Diagnostic> {
    verify_count(ir, op, map.inputs(), operands.len())?;
    let dims = map.dims() as usize;
    Role::Dimension.verify(ir, op, operands.clone().slice(0..dims))?;
    Role::Symbol.verify(ir, op, operands.slice(dims..map.inputs()))
}

/// Whether `value` is a counter of an affine loop.
fn is_counter(ir: &Ir, value: Value) -> bool {
    let Definition::Argument(block, position) = value.definition(ir) else { return false };
    let owner = block.parent(ir);
    owner.is::<Parallel>(ir) || (position == 0 && owner.is::<For>(ir))
}

/// A walk through the definitions that a value depends on, each of which must fit a role in turn.
struct Search<'a> {
    ir: &'a Ir,
    user: Op,
    trusts_unregistered: bool,
    pending: SmallVec<[(Role, Value); 8]>,
    /// Filled only after [`Self::UNRECORDED_STEPS`], so that a short search allocates nothing.
    seen: HashSet<(Role, Value)>,
    steps: usize,
}

impl<'a> Search<'a> {
    const UNRECORDED_STEPS: usize = 32;

    fn new(ir: &'a Ir, user: Op, trusts_unregistered: bool) -> Self {
        let (pending, seen) = Default::default();
        Self { ir, user, trusts_unregistered, pending, seen, steps: 0 }
    }

    fn holds(&mut self, role: Role, value: Value) -> bool {
        self.pending.push((role, value));
        while let Some((role, value)) = self.pending.pop() {
            self.steps += 1;
            let is_new = self.steps <= Self::UNRECORDED_STEPS || self.seen.insert((role, value));
            if is_new && !self.step(role, value) {
                return false;
            }
        }
        true
    }

    /// Whether `value` fits `role`, provided that what this adds to `pending` does.
    fn step(&mut self, role: Role, value: Value) -> bool {
        let ir = self.ir;
        if !value.ty(ir).is_index() {
            return false;
        }
        if (role == Role::Dimension && is_counter(ir, value)) || self.is_outside_loops(value) {
            return true;
        }
        let Some(op) = value.defining_op(ir) else { return false };
        if op.info(ir).is_none() {
            return self.trusts_unregistered;
        }
        if let Some(dim) = op.cast::<memref::Dim>(ir) {
            return self.is_fixed_size(dim.source(ir), dim.index(ir));
        }
        let is_affine =
            op.is::<Apply>(ir) || op.is::<DelinearizeIndex>(ir) || op.is::<LinearizeIndex>(ir);
        let needed = if is_affine { role } else { Role::Symbol };
        // The regions of an op may use values that are not among its operands.
        let captures = op.regions(ir).flat_map(|region| region.walk(ir));
        let captured = captures.flat_map(|inner| inner.operands(ir));
        let captured = captured.filter(|&it| is_defined_outside(ir, op, it));
        if !op.is_pure(ir) {
            return false;
        }
        self.pending.extend(op.operands(ir).map(|operand| (needed, operand)));
        for value in captured {
            if value.constant_attr(ir).is_none() && !self.is_outside_loops(value) {
                self.pending.push((Role::Symbol, value));
            }
        }
        true
    }

    fn is_scope(&self, op: Op) -> bool {
        match self.trusts_unregistered {
            true => op.might_have_trait::<AffineScope>(self.ir),
            false => op.has_trait::<AffineScope>(self.ir),
        }
    }

    /// Whether `value` is defined directly in the user's affine scope, or outside it.
    fn is_outside_loops(&self, value: Value) -> bool {
        let Some(owner) = value.block(self.ir).map(|block| block.parent(self.ir)) else {
            return true;
        };
        let between = self.user.ancestors(self.ir);
        self.is_scope(owner) || between.take_while(|&op| op != owner).any(|op| self.is_scope(op))
    }

    /// Whether the size of `buffer` along `axis` is a symbol, provided that `pending` holds.
    fn is_fixed_size(&mut self, mut buffer: Value, axis: Value) -> bool {
        let ir = self.ir;
        if self.is_outside_loops(buffer) {
            self.pending.push((Role::Symbol, axis));
            return true;
        }
        let axis = axis.constant(ir).and_then(|IndexValue(axis)| usize::try_from(axis).ok());
        let mut casts = HashSet::new();
        while let Some(cast) = buffer.defined_by::<memref::Cast>(ir)
            && casts.insert(buffer)
        {
            buffer = cast.source(ir);
        }
        if buffer.defining_op(ir).is_some_and(|op| op.info(ir).is_none()) {
            return self.trusts_unregistered;
        }
        let size = axis.and_then(|axis| memref::Dim::known_size(ir, buffer, axis));
        if let Some(Mixed::Dynamic(size)) = size {
            self.pending.push((Role::Symbol, size));
        }
        size.is_some()
    }
}
