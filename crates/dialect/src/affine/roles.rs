//! Which values may be the dimensions and the symbols of a map.

use hashbrown::HashSet;
use plica_ir::affine::AffineMap;
use plica_ir::*;
use smallvec::SmallVec;

use super::speculation::is_pure_but_for_division;
use super::{Apply, DelinearizeIndex, For, LinearizeIndex, Load, Parallel, Store};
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
        Search::new(ir, user, Mode::Certain).holds(self, value)
    }

    /// Like [`admits`](Self::admits), but gives up on a long chain of definitions.
    pub(super) fn plainly_admits(self, ir: &Ir, user: Op, value: Value) -> bool {
        match is_counter(ir, value) && !ir.registry().has_open_affine_scopes() {
            true => self == Self::Dimension,
            false => Search::new(ir, user, Mode::Quick).holds(self, value),
        }
    }

    /// Checks that each of `operands` may have the role.
    pub(super) fn verify(self, ir: &Ir, op: Op, operands: Values) -> Result<(), Diagnostic> {
        let mut search = None;
        let mut fits = |&value: &Value| {
            self == Self::Dimension && is_counter(ir, value) && value.ty(ir).is_index()
                || search
                    .get_or_insert_with(|| Search::new(ir, op, Mode::Trusting))
                    .holds(self, value)
        };
        let Some(wrong) = operands.into_iter().find(|value| !fits(value)) else {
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

/// Whether `value` is certainly a dimension for `user`, and certainly no symbol.
pub(super) fn is_only_dimension(ir: &Ir, user: Op, value: Value) -> bool {
    // A valid apply has no such value among its symbols, so without dimensions it gives none.
    let may_be = match value.defining_op(ir) {
        Some(op) if op.is::<Apply>(ir) => {
            op.attr_as::<&AffineMap>(ir, "map").is_some_and(|map| map.dims() > 0)
        }
        Some(op) => is_affine_function(ir, op),
        None => is_counter(ir, value),
    };
    may_be
        && !Search::new(ir, user, Mode::Trusting).holds(Role::Symbol, value)
        && Role::Dimension.admits(ir, user, value)
}

fn is_affine_function(ir: &Ir, op: Op) -> bool {
    op.is::<Apply>(ir) || op.is::<DelinearizeIndex>(ir) || op.is::<LinearizeIndex>(ir)
}

/// The role that an op's verifier checks one of its operands for, among the common ones.
fn checked_role(ir: &Ir, Use { op, index }: Use) -> Option<Role> {
    let (map, first) = match op.cast::<Load>(ir) {
        Some(_) => (op.attr_as::<&AffineMap>(ir, "map")?, 1),
        None => (op.cast::<Store>(ir)?.attr_as::<&AffineMap>(ir, "map")?, 2),
    };
    let is_dimension = index.checked_sub(first)? < map.dims() as usize;
    Some(if is_dimension { Role::Dimension } else { Role::Symbol })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Mode {
    /// An unregistered op is taken to be whatever would help, and other ops to be valid.
    Trusting,
    /// Nothing is taken for granted.
    Certain,
    /// Likewise, and a long search fails.
    Quick,
}

/// A walk through the definitions that a value depends on, each of which must fit a role in turn.
struct Search<'a> {
    ir: &'a Ir,
    user: Op,
    mode: Mode,
    pending: SmallVec<[(Role, Value); 8]>,
    /// Filled only after [`Self::UNRECORDED_STEPS`], so that a short search allocates nothing.
    seen: HashSet<(Role, Value)>,
    steps: usize,
}

impl<'a> Search<'a> {
    const UNRECORDED_STEPS: usize = 32;
    const QUICK_STEPS: usize = 128;

    fn new(ir: &'a Ir, user: Op, mode: Mode) -> Self {
        let (pending, seen) = Default::default();
        Self { ir, user, mode, pending, seen, steps: 0 }
    }

    fn holds(&mut self, role: Role, value: Value) -> bool {
        let (goal, start) = ((role, value), self.steps);
        self.pending.push(goal);
        while let Some((role, value)) = self.pending.pop() {
            self.steps += 1;
            let is_long = self.steps > Self::UNRECORDED_STEPS;
            if self.steps - start == Self::UNRECORDED_STEPS && self.is_checked_elsewhere(goal) {
                self.pending.clear();
                self.seen.clear();
                return true;
            } else if self.mode == Mode::Quick && self.steps > Self::QUICK_STEPS {
                return false;
            }
            let is_settled = is_long
                && (!self.seen.insert((role, value))
                    || (value != goal.1 && self.is_checked_elsewhere((role, value))));
            if !is_settled && !self.step(role, value) {
                return false;
            }
        }
        true
    }

    /// Whether another access in the user's block answers for the value: the first among its uses
    /// does. Thus a long chain of definitions is walked once, and not once for each access.
    fn is_checked_elsewhere(&self, (role, value): (Role, Value)) -> bool {
        let ir = self.ir;
        let roles_agree = value.defining_op(ir).is_some_and(|op| !is_affine_function(ir, op));
        let implies = |checked| roles_agree || checked == role || checked == Role::Symbol;
        let checks = |it: &Use| {
            it.op.block(ir) == self.user.block(ir) && checked_role(ir, *it).is_some_and(implies)
        };
        self.mode == Mode::Trusting
            && value.uses(ir).take(8).find(checks).is_some_and(|it| it.op != self.user)
    }

    /// Whether `value` fits `role`, provided that what this adds to `pending` does.
    fn step(&mut self, role: Role, value: Value) -> bool {
        let ir = self.ir;
        if !value.ty(ir).is_index() {
            return false;
        }
        if (role == Role::Dimension && is_counter(ir, value)) || self.is_at_top(value) {
            return true;
        }
        let op = value.defining_op(ir);
        // If it is outside the scope, so are its operands.
        if let Some(op) = op.filter(|&op| is_affine_function(ir, op)) {
            self.pending.extend(op.operands(ir).map(|operand| (role, operand)));
            return true;
        }
        if self.is_outside_scope(value) {
            return true;
        }
        let Some(op) = op else { return false };
        if op.info(ir).is_none() {
            return self.mode == Mode::Trusting;
        }
        if let Some(dim) = op.cast::<memref::Dim>(ir) {
            return self.is_fixed_size(dim.source(ir), dim.index(ir));
        }
        if !is_pure_but_for_division(ir, op) {
            return false;
        }
        self.pending.extend(op.operands(ir).map(|operand| (Role::Symbol, operand)));
        // The regions of an op may use values that are not among its operands.
        let inner = op.regions(ir).flat_map(|region| region.walk(ir));
        for value in inner.flat_map(|inner| inner.operands(ir)) {
            if is_defined_outside(ir, op, value)
                && value.constant_attr(ir).is_none()
                && !self.is_outside_loops(value)
            {
                self.pending.push((Role::Symbol, value));
            }
        }
        true
    }

    fn is_scope(&self, op: Op) -> bool {
        match self.mode == Mode::Trusting {
            true => op.might_have_trait::<AffineScope>(self.ir),
            false => op.has_trait::<AffineScope>(self.ir),
        }
    }

    /// Whether `value` is defined directly in the user's affine scope, or outside it.
    fn is_outside_loops(&self, value: Value) -> bool {
        self.is_at_top(value) || self.is_outside_scope(value)
    }

    fn is_at_top(&self, value: Value) -> bool {
        value.block(self.ir).is_none_or(|block| self.is_scope(block.parent(self.ir)))
    }

    fn is_outside_scope(&self, value: Value) -> bool {
        let (ir, registry) = (self.ir, self.ir.registry());
        let trusts_unknown = self.mode == Mode::Trusting && registry.allows_unregistered();
        (trusts_unknown || registry.has_open_affine_scopes()) && {
            let owner = value.block(ir).map(|block| block.parent(ir));
            self.user.ancestors(ir).take_while(|&op| Some(op) != owner).any(|op| self.is_scope(op))
        }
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
            return self.mode == Mode::Trusting;
        }
        let size = axis.and_then(|axis| memref::Dim::known_size(ir, buffer, axis));
        if let Some(Mixed::Dynamic(size)) = size {
            self.pending.push((Role::Symbol, size));
        }
        size.is_some()
    }
}
