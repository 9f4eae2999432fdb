//! A map together with its operands, and the standard form of such a pair.

use hashbrown::HashMap;
use plica_ir::affine::{AffineExpr, AffineMap, Variable};
use plica_ir::{
    Builder, ConstantLike, Edit, Field, FoldContext, IndexValue, Ir, Op, OpState, Value,
};
use smallvec::{SmallVec, smallvec};

use super::Role;
use super::compose::is_composable;
use super::roles::is_only_dimension;

/// Up to this many operands, a search is quicker than a table.
const FEW: usize = 16;

/// An affine map with a value for each of its dimensions and symbols.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AppliedMap {
    /// The map.
    pub map: AffineMap,
    /// The dimensions, and then the symbols.
    pub operands: SmallVec<[Value; 4]>,
}

/// The operands of a map that is being put together.
#[derive(Default)]
pub(super) struct Operands {
    pub dims: SmallVec<[Value; 8]>,
    pub symbols: SmallVec<[Value; 8]>,
}

impl Operands {
    pub fn of(applied: &AppliedMap) -> Self {
        Self {
            dims: SmallVec::from_slice(applied.dims()),
            symbols: SmallVec::from_slice(applied.symbols()),
        }
    }

    /// Adds an operand, and returns the variable that stands for it.
    pub fn push(&mut self, role: Role, value: Value) -> AffineExpr {
        let (values, variable): (_, fn(u32) -> AffineExpr) = match role {
            Role::Dimension => (&mut self.dims, AffineExpr::dim),
            Role::Symbol => (&mut self.symbols, AffineExpr::symbol),
        };
        values.push(value);
        variable(values.len() as u32 - 1)
    }

    /// The results of `other`, as they read once its operands are [appended](Self::append).
    pub fn shifted(&self, other: &AppliedMap) -> AffineMap {
        other.map.shift(self.dims.len() as u32, self.symbols.len() as u32)
    }

    pub fn append(&mut self, other: &AppliedMap) {
        self.dims.extend_from_slice(other.dims());
        self.symbols.extend_from_slice(other.symbols());
    }

    pub fn apply(self, results: impl IntoIterator<Item = AffineExpr>) -> AppliedMap {
        let map = AffineMap::new(self.dims.len() as u32, self.symbols.len() as u32, results);
        let mut operands = SmallVec::with_capacity(map.inputs());
        operands.extend_from_slice(&self.dims);
        operands.extend_from_slice(&self.symbols);
        AppliedMap { map, operands }
    }
}

impl AppliedMap {
    /// Pairs `map` with its operands.
    ///
    /// # Panics
    /// Unless there is an operand for each input.
    #[track_caller]
    pub fn new(map: &AffineMap, operands: impl IntoIterator<Item = Value>) -> Self {
        let operands: SmallVec<_> = operands.into_iter().collect();
        assert_eq!(operands.len(), map.inputs(), "one operand for each input of the map");
        Self { map: map.clone(), operands }
    }

    /// The operands that are dimensions.
    pub fn dims(&self) -> &[Value] {
        &self.operands[..self.map.dims() as usize]
    }

    /// The operands that are symbols.
    pub fn symbols(&self) -> &[Value] {
        &self.operands[self.map.dims() as usize..]
    }

    /// The value that `variable` stands for.
    pub fn operand(&self, variable: Variable) -> Value {
        self.operands[variable.operand_index(self.map.dims())]
    }

    /// The value of each operand that is a constant.
    pub(super) fn constants(&self, cx: &FoldContext) -> SmallVec<[Option<i64>; 4]> {
        self.operands.iter().map(|&value| cx.constant(value).map(|IndexValue(it)| it)).collect()
    }

    /// The same operands, with other results.
    pub(super) fn with_results(self, results: impl IntoIterator<Item = AffineExpr>) -> Self {
        Self { map: self.map.with_results(results), ..self }
    }

    /// The same function in standard form, for use in `user`: whatever can be a symbol is one,
    /// constants are written into the map, and no operand is unused or repeated.
    #[must_use]
    pub fn normalized(self, ir: &Ir, user: Op) -> Self {
        let promoted = self.recast(Role::Symbol, |it| Role::Symbol.plainly_admits(ir, user, it));
        let demoted = promoted.as_ref().unwrap_or(&self);
        let demoted = demoted.recast(Role::Dimension, |it| is_only_dimension(ir, user, it));
        demoted.filter(|it| it.map.is_well_formed()).or(promoted).unwrap_or(self).compacted(ir)
    }

    /// Gives `role` to the operands that have the other one and pass `test`, if there are any.
    /// They come last in it.
    fn recast(&self, role: Role, test: impl Fn(Value) -> bool) -> Option<Self> {
        let dims = self.map.dims() as usize;
        let old_role = |index| if index < dims { Role::Dimension } else { Role::Symbol };
        let moves = |(index, &value)| old_role(index) != role && test(value);
        let moved: SmallVec<[bool; FEW]> = self.operands.iter().enumerate().map(moves).collect();
        moved.contains(&true).then_some(())?;
        let mut operands = Operands::default();
        let mut variables: SmallVec<[AffineExpr; FEW]> = smallvec![0.into(); moved.len()];
        for is_moved in [false, true] {
            for index in (0..moved.len()).filter(|&index| moved[index] == is_moved) {
                let role = if is_moved { role } else { old_role(index) };
                variables[index] = operands.push(role, self.operands[index]);
            }
        }
        Some(self.over(operands, &variables))
    }

    /// Drops the operands that are unused, repeated, or constant symbols.
    pub(super) fn compacted(self, ir: &Ir) -> Self {
        let (used, dims) = (self.map.used_inputs(), self.map.dims() as usize);
        if !used.contains(&false) && are_distinct_variables(ir, &self.operands) {
            return self;
        }
        let (mut operands, mut firsts) = (Operands::default(), HashMap::new());
        let mut variables = SmallVec::<[AffineExpr; FEW]>::new();
        for (index, &value) in self.operands.iter().enumerate() {
            let (role, start) =
                if index < dims { (Role::Dimension, 0) } else { (Role::Symbol, dims) };
            let mut earlier = || match self.operands.len() <= FEW {
                true => (start..index).find(|&other| used[other] && self.operands[other] == value),
                false => {
                    Some(*firsts.entry((role, value)).or_insert(index)).filter(|&it| it < index)
                }
            };
            let variable = if !used[index] {
                0.into()
            } else if let Some(IndexValue(number)) = value.constant(ir) {
                number.into()
            } else {
                earlier().map_or_else(|| operands.push(role, value), |it| variables[it].clone())
            };
            variables.push(variable);
        }
        if operands.dims.len() + operands.symbols.len() == self.operands.len() {
            return self;
        }
        self.over(operands, &variables)
    }

    /// The same results over other `operands`, given what each present operand is in their terms.
    pub(super) fn over(&self, operands: Operands, variables: &[AffineExpr]) -> Self {
        let new = |variable: Variable| variables[variable.operand_index(self.map.dims())].clone();
        operands.apply(self.map.results().iter().map(|expr| expr.substitute(new)))
    }
}

/// Whether `values` are few, and none is a constant or is repeated.
fn are_distinct_variables(ir: &Ir, values: &[Value]) -> bool {
    let is_new = |(index, value): (usize, &Value)| {
        value.constant_attr(ir).is_none() && !values[..index].contains(value)
    };
    values.len() <= FEW && values.iter().enumerate().all(is_new)
}

/// The map from no inputs to `value`.
impl From<i64> for AppliedMap {
    fn from(value: i64) -> Self {
        Self::new(&AffineMap::constant(value), [])
    }
}

/// The map that returns `value`, its only symbol.
impl From<Value> for AppliedMap {
    fn from(value: Value) -> Self {
        Self::new(&AffineMap::new(0, 1, [AffineExpr::symbol(0)]), [value])
    }
}

/// The attribute and the group of operands in which an op keeps an applied map.
#[derive(Clone, Copy)]
pub(super) struct MapFields(pub Field, pub Field);

impl MapFields {
    fn position(self) -> usize {
        let Field::Attr(position) = self.0 else { panic!("a map is an attribute") };
        position.into()
    }

    pub fn map(self, ir: &Ir, op: Op) -> &AffineMap {
        op.properties(ir)[self.position()].and_then(|attr| attr.get(ir)).expect("the op has a map")
    }

    pub fn get(self, ir: &Ir, op: Op) -> AppliedMap {
        AppliedMap::new(self.map(ir, op), op.group(ir, self.1))
    }

    pub fn edit(self, ir: &Ir, edit: Edit, new: AppliedMap) -> Edit {
        edit.attr(self.0, plica_ir::AttrValue::to_attr(&new.map, ir)).group(self.1, new.operands)
    }

    /// Replaces `op` by one whose map is what `change` makes of it, if that is different.
    pub fn rewrite(
        self,
        b: &mut Builder,
        op: Op,
        change: impl FnOnce(&Ir, AppliedMap) -> Option<AppliedMap>,
    ) -> Option<()> {
        let old = self.get(b, op);
        let new = change(b, old.clone()).filter(|new| *new != old)?;
        let copy = b.create(OpState { discardable: None, ..op.to_state(b) });
        self.edit(b, Edit::new(), new).apply(b, copy);
        b.replace(op, copy.results(b).to_vec());
        Some(())
    }

    /// Whether it is plain that composing and normalizing would leave the map of `op` as it is.
    /// That is the usual case, and this builds nothing to find it out.
    pub fn is_settled(self, ir: &Ir, op: Op) -> bool {
        let map = self.map(ir, op);
        if map.inputs() > FEW || !map.results().iter().all(AffineExpr::is_standard_sum) {
            return false;
        }
        let (dims, operands) = (map.dims() as usize, op.group(ir, self.1));
        let stays = |(index, value): (usize, Value)| {
            let is_written_in = |it: Op| is_composable(ir, it) || it.has_trait::<ConstantLike>(ir);
            !value.defining_op(ir).is_some_and(is_written_in)
                && !operands.clone().take(index).any(|earlier| earlier == value)
                && match index < dims {
                    true => !Role::Symbol.plainly_admits(ir, op, value),
                    false => !is_only_dimension(ir, op, value),
                }
        };
        let is_each_used = || match map.results() {
            [only] if only.depth() == 0 => {
                map.inputs() == usize::from(only.as_variable().is_some())
            }
            _ => !map.used_inputs().contains(&false),
        };
        operands.clone().enumerate().all(stays) && is_each_used()
    }

    /// Composes and simplifies the map of `op`.
    pub fn simplify(self, b: &mut Builder, op: Op) -> Option<()> {
        (!self.is_settled(b, op)).then_some(())?;
        self.rewrite(b, op, |ir, map| {
            Some(map.composed(ir, op).compacted(ir).simplified_by_counters(ir))
        })
    }
}
