//! The checks that wait until a whole symbol table is known to be well formed.

use hashbrown::HashMap;

use super::Verdict;
use crate::storage::OpKey;
use crate::{Attribute, Ir, Op, SymbolTable};

pub(super) fn unique_names(table: Op, ir: &Ir) -> Verdict {
    let mut seen = HashMap::with_capacity(table.body_size(ir));
    for op in table.region(ir, 0).ops(ir) {
        if let Some(name) = op.symbol_name(ir)
            && let Some(first) = seen.insert(name, op)
        {
            let error = op.error(ir, format_args!("defines the symbol {} again", name.display(ir)));
            return Err(error.with_note(ir, first.location(ir), "it was first defined here"));
        }
    }
    Ok(())
}

/// Runs the op's [`verify_symbols`](crate::Verify::verify_symbols).
pub(super) fn references(op: Op, ir: &Ir) -> Verdict {
    op.def(ir).and_then(|def| def.hooks.verify).map_or(Ok(()), |[.., check]| check(op, ir))
}

/// Whether an op with these attributes may refer to a symbol. Such a reference is never spelled out
/// in an attribute's id.
#[inline(always)]
pub(super) fn may_refer(properties: &[Option<Attribute>], discardable: Option<Attribute>) -> bool {
    discardable.is_some() || properties.iter().flatten().any(|attr| attr.uniqued_index().is_some())
}

/// The isolated op `unit` and the ops in it that may refer to symbols of the table around it, in no
/// particular order. It reads the storage in sequence, which is far quicker than a walk.
pub(super) fn users_in(unit: Op, ir: &Ir) -> Vec<Op> {
    let (mut users, mut entered) = (vec![unit], 0);
    while let Some(&op) = users.get(entered) {
        entered += 1;
        let Some(inner) = op.inner_body(ir).filter(|_| !op.has_trait::<SymbolTable>(ir)) else {
            continue;
        };
        let body = ir.body(inner);
        let is_wanted = |&key: &OpKey| {
            let data = &body.ops[key];
            may_refer(body.properties(data), data.discardable)
                || body.structure(data).is_some_and(|structure| structure.inner.is_some())
        };
        users.extend(body.ops.keys().filter(is_wanted).map(|key| body.op(key)));
    }
    users
}

/// Finds the bad reference that MLIR reports: it takes nested regions from last to first.
#[cold]
pub(super) fn first_bad_reference(table: Op, ir: &Ir) -> Verdict {
    let mut pending: Vec<_> = table.regions(ir).collect();
    while let Some(region) = pending.pop() {
        for op in region.ops(ir) {
            references(op, ir)?;
            if !op.has_trait::<SymbolTable>(ir) {
                pending.extend(op.regions(ir));
            }
        }
    }
    Ok(())
}
