//! Inlining into affine loops and conditionals, where a callee's values stop being symbols.

use plica_ir::affine::{AffineExpr, Variable};
use plica_ir::interfaces::{Callable, Inlining, ScopedOperands};
use plica_ir::{AttrValue, Definition, Ir, NoEffects, Op, Region, Value};

use super::*;

fn is_affine_region(ir: &Ir, op: Op) -> bool {
    op.is::<For>(ir) || op.is::<If>(ir) || op.is::<Parallel>(ir)
}

/// `applied` with each symbol that is not `is_symbol` any more as a further dimension, unless no
/// map can say that.
fn demoted(applied: &AppliedMap, is_symbol: impl Fn(Value) -> bool) -> Option<AppliedMap> {
    let (mut dims, mut symbols) = (applied.dims().to_vec(), Vec::new());
    let renumber = |&value: &Value| {
        let (list, variable): (_, fn(u32) -> AffineExpr) = match is_symbol(value) {
            true => (&mut symbols, AffineExpr::symbol),
            false => (&mut dims, AffineExpr::dim),
        };
        list.push(value);
        variable(list.len() as u32 - 1)
    };
    let renumbered: Vec<AffineExpr> = applied.symbols().iter().map(renumber).collect();
    let map =
        applied.map.substitute(
            dims.len() as u32,
            symbols.len() as u32,
            |variable| match variable {
                Variable::Symbol(at) => renumbered[at as usize].clone(),
                dimension => dimension.into(),
            },
        );
    map.is_well_formed().then(|| AppliedMap::new(&map, dims.into_iter().chain(symbols)))
}

/// Whether the map of `op` can still be applied when its function replaces `call`.
fn survives(ir: &Ir, op: Op, applied: AppliedMap, call: Op, passed: &[Value]) -> bool {
    let will_fit = |role: Role, input: Value| match input.definition(ir) {
        Definition::Argument(block, at) => block.is_entry(ir) && role.admits(ir, call, passed[at]),
        // That op is asked in its turn.
        Definition::Result(source, _) if source.is::<Apply>(ir) => role == Role::Dimension,
        Definition::Result(..) => input.constant_attr(ir).is_some(),
    };
    let is_in_callee = |function: Op| {
        let is_outermost =
            function.ancestors(ir).all(|outer| outer.interface::<dyn Callable>(ir).is_none());
        is_outermost && function.interface::<dyn Callable>(ir).is_some()
    };
    op.parent(ir).is_some_and(is_in_callee)
        && call.parent(ir).is_some_and(|host| is_affine_region(ir, host))
        && demoted(&applied, |input| will_fit(Role::Symbol, input))
            .is_some_and(|new| new.dims().iter().all(|&input| will_fit(Role::Dimension, input)))
}

/// The inputs of the map of `op` are its last operands.
fn settle(ir: &mut Ir, op: Op, applied: AppliedMap) {
    let new =
        demoted(&applied, |input| Role::Symbol.admits(ir, op, input)).expect("the op survives");
    let end = op.operands(ir).len();
    op.splice_operands(ir, end - new.map.inputs()..end, new.operands);
    op.set_attr(ir, "map", new.map.to_attr(ir));
}

macro_rules! with_one_map {
    ($($op:ty: $inputs:ident),*) => {$(
        impl ScopedOperands for $op {
            fn survives_inlining(&self, ir: &Ir, call: Op, passed: &[Value]) -> bool {
                survives(ir, **self, AppliedMap::new(self.map(ir), self.$inputs(ir)), call, passed)
            }

            fn settle(&self, ir: &mut Ir) {
                settle(ir, **self, AppliedMap::new(self.map(ir), self.$inputs(ir)));
            }
        }
    )*};
}

with_one_map!(Apply: inputs, Min: inputs, Max: inputs, Prefetch: indices);
with_one_map!(Load: indices, Store: indices, VectorLoad: indices, VectorStore: indices);

impl ScopedOperands for DmaStart {}
impl ScopedOperands for DmaWait {}

macro_rules! with_regions {
    ($($op:ty),*) => {$(
        impl ScopedOperands for $op {}

        /// Only arithmetic and affine accesses are let in, which loop transformations can see through.
        impl Inlining for $op {
            fn accepts(&self, ir: &Ir, callee: Region) -> bool {
                let is_affine = |op: Op| op.interface::<dyn ScopedOperands>(ir).is_some();
                callee.ops(ir).all(|op| op.has_trait::<NoEffects>(ir) || is_affine(op))
            }
        }
    )*};
}

with_regions!(For, If, Parallel);
