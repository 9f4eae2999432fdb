//! The checks of an op's place, regions and successors, and of the rules that its author wrote.

use super::Verdict;
use super::declaration::Count;
use crate::declare::{Arity, ListDef, OpDef};
use crate::interfaces::Branch;
use crate::{Block, Diagnostic, Ir, NoTerminator, Op, OpInfo, Terminator, Type, Values};

/// Whether [`check`] has more to do than to call the hook, for an op of this kind with no regions
/// or successors.
pub(super) fn has_rules(info: &OpInfo) -> bool {
    let def = info.def();
    info.has_trait::<Terminator>()
        || def.hooks.infer_types.is_some()
        || !def.regions.is_empty()
        || !def.successors.is_empty()
        || def.traits.iter().any(|it| it.verify.is_some() && !it.is_about_types)
}

/// Checks an op that has passed [`declaration::check`](super::declaration::check).
pub(super) fn check(op: Op, ir: &Ir) -> Verdict {
    successors(op, ir)?;
    if let Some(info) = op.info(ir) {
        let def = info.def();
        count(op, ir, "region", def.regions, op.regions(ir).len())?;
        count(op, ir, "successor", def.successors, op.successors(ir).len())?;
        if info.has_trait::<Terminator>() {
            let is_last = op.block(ir).is_some() && op.next(ir).is_none();
            op.require(ir, is_last, "must be the last op of a block")?;
        }
        let others = def.traits.iter().filter(|declared| !declared.is_about_types);
        others.filter_map(|declared| declared.verify).try_for_each(|check| check(op, ir))?;
        if let Some([verify, ..]) = def.hooks.verify {
            verify(op, ir)?;
        }
        inferred_types(op, ir, def)?;
        successor_operands(op, ir)?;
    }
    let mut entries = op.regions(ir).filter_map(|region| region.entry(ir));
    let is_entered_again = entries.any(|entry| entry.edges(ir).next().is_some());
    op.require(ir, !is_entered_again, "has a region with a branch to its entry block")
}

fn count(op: Op, ir: &Ir, what: &str, declared: &[ListDef], found: usize) -> Verdict {
    let fixed = declared.iter().filter(|list| list.arity == Arity::One).count();
    let (fits, bound) = match fixed == declared.len() {
        true => (found == fixed, ""),
        false => (found >= fixed, "at least "),
    };
    op.require(ir, fits, format_args!("needs {bound}{}, not {found}", Count(fixed, what)))
}

pub(super) fn branch_is_last(op: Op, ir: &Ir) -> Verdict {
    let is_fine = op.successors(ir).len() == 0 || op.next(ir).is_none();
    op.require(ir, is_fine, "has successors, so it must be the last op of its block")
}

fn successors(op: Op, ir: &Ir) -> Verdict {
    for (index, block) in op.successors(ir).enumerate() {
        branch_is_last(op, ir)?;
        op.require(
            ir,
            block.is_live(ir),
            format_args!("has a successor #{index} that was erased"),
        )?;
        let is_near = op.parent_region(ir) == Some(block.region(ir));
        op.require(ir, is_near, format_args!("has a successor #{index} in another region"))?;
    }
    Ok(())
}

fn successor_operands(op: Op, ir: &Ir) -> Verdict {
    let has_successors = op.successors(ir).len() > 0;
    let Some(branch) = has_successors.then(|| op.interface::<dyn Branch>(ir)).flatten() else {
        return Ok(());
    };
    for (index, block) in op.successors(ir).enumerate() {
        let passed = op.operands(ir).slice(branch.successor_operands(ir, index)).types();
        let taken = block.arguments(ir).types();
        if !passed.clone().eq(taken.clone()) {
            let (passed, taken) = (type_list(ir, passed), type_list(ir, taken));
            let message =
                format_args!("passes {passed} to its successor #{index}, which takes {taken}");
            return Err(op.error(ir, message));
        }
    }
    Ok(())
}

fn inferred_types(op: Op, ir: &Ir, def: &OpDef) -> Verdict {
    let Some(infer) = def.hooks.infer_types else { return Ok(()) };
    let inferred = infer(ir, &op.to_state(ir)).map_err(|reason| op.error(ir, reason))?;
    op.require_types(ir, "results", op.results(ir), &inferred)
}

/// Checks that a block has a terminator if it needs one.
pub(super) fn block_end(block: Block, ir: &Ir) -> Verdict {
    let may_lack_one = || {
        block.region(ir).only_block(ir).is_some()
            && block.parent(ir).might_have_trait::<NoTerminator>(ir)
    };
    if block.terminator(ir).is_some() || may_lack_one() {
        return Ok(());
    }
    Err(match block.last_op(ir) {
        Some(last) => last.error(ir, "ends a block, but is not a terminator"),
        None => block.parent(ir).error(ir, "has an empty block, which lacks a terminator"),
    })
}

impl Op {
    /// `Ok` if `values` have just the `wanted` types, and otherwise an [`error`](Self::error) that
    /// calls them `what`, such as "results".
    pub fn require_types(
        self,
        ir: &Ir,
        what: &str,
        values: Values,
        wanted: &[Type],
    ) -> Result<(), Diagnostic> {
        if values.clone().types().eq(wanted.iter().copied()) {
            return Ok(());
        }
        let (wanted, found) =
            (type_list(ir, wanted.iter().copied()), type_list(ir, values.types()));
        Err(self.error(ir, format_args!("needs its {what} to be {wanted}, not {found}")))
    }
}

/// Writes types in parentheses, for a message.
fn type_list(ir: &Ir, types: impl IntoIterator<Item = Type>) -> String {
    let types: Vec<_> = types.into_iter().map(|ty| ty.display(ir).to_string()).collect();
    format!("({})", types.join(", "))
}
