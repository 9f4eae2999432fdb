//! The casts that keep types consistent while a conversion is under way.
//!
//! Each carries a mark, which tells it from the casts of the input even after a pattern has cloned
//! it or moved it to another function.

use hashbrown::HashMap;
use plica_ir::builtin::UnrealizedConversionCast as Cast;
use plica_ir::{Attribute, Builder, Diagnostic, InsertPoint, Ir, Op, OpState, Type, Value};

use super::converter::ValueList;
use super::types::Types;
use super::{TypeConverter, failure, reconcile_casts};

const MARK: &str = "conversion.pending";

pub fn create(b: &mut Builder, inputs: &[Value], types: &[Type]) -> Op {
    let state = OpState::of::<Cast>(b).with_attr(b, MARK, Attribute::UNIT);
    b.create(state.with_operands(inputs.iter().copied()).with_results(types.iter().copied()))
}

#[inline]
pub fn is_pending(ir: &Ir, op: Op) -> bool {
    op.is::<Cast>(ir) && op.attr(ir, MARK).is_some()
}

/// The values that `value` was cast from, if they have these types.
pub fn source(ir: &Ir, value: Value, types: &[Type]) -> Option<ValueList> {
    let cast = value.defined_by::<Cast>(ir).filter(|cast| cast.outputs(ir).len() == 1)?;
    cast.inputs(ir).types().eq(types.iter().copied()).then(|| cast.inputs(ir).to_vec())
}

/// Cancels the `casts` that undo each other and materializes the rest. Those that nothing can
/// materialize become ordinary casts, and are returned.
pub fn settle(ir: &mut Ir, types: &TypeConverter, casts: &[Op]) -> Result<Vec<Op>, Diagnostic> {
    let casts =
        reconcile_casts(ir, casts.iter().copied().filter(|cast| cast.is_live(ir)).collect());
    let mut left = Vec::new();
    for cast in merge_equal(ir, casts) {
        let given = cast.operands(ir).to_vec();
        let wanted: Types = cast.results(ir).types().collect();
        let Some(built) = types.build(&mut Builder::before(ir, cast), &given, &wanted) else {
            cast.remove_attr(ir, MARK);
            left.push(cast);
            continue;
        };
        if built.iter().map(|value| value.ty(ir)).ne(wanted) {
            return Err(failure::bad_materialization(ir, cast, &built));
        }
        cast.replace(ir, built);
    }
    Ok(left)
}

/// Each user got a cast of its own, but one in each block is enough.
fn merge_equal(ir: &mut Ir, mut casts: Vec<Op>) -> Vec<Op> {
    let mut kept = HashMap::new();
    casts.retain(|&cast| {
        let wanted: Types = cast.results(ir).types().collect();
        let first =
            *kept.entry((cast.block(ir), cast.operands(ir).to_vec(), wanted)).or_insert(cast);
        if first != cast {
            if cast.is_before(ir, first) {
                first.move_to(ir, InsertPoint::Before(cast));
            }
            cast.replace(ir, first.results(ir).to_vec());
        }
        first == cast
    });
    casts
}
