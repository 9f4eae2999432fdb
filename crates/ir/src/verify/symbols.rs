//! The checks that wait until a whole symbol table is known to be well formed.

use hashbrown::HashMap;

use super::Verdict;
use crate::{Ir, Op, SymbolTable, Walker};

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

/// The ops in `unit`, itself included, whose references belong to the symbol table around it.
pub(super) fn users_in(unit: Op, ir: &Ir) -> impl Iterator<Item = Op> {
    let mut walker = Walker::pre_order(unit);
    std::iter::from_fn(move || {
        loop {
            let op = walker.next(ir)?;
            let Some(info) = op.info(ir) else { continue };
            if info.has_trait::<SymbolTable>() {
                walker.skip_regions();
            }
            if info.def().hooks.verify.is_some() {
                return Some(op);
            }
        }
    })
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
