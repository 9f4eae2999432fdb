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
    let (data, body) = ir.op_in_body(op);
    let (regions, successor_count) =
        body.structure(data).map_or((0, 0), |it| (it.regions.len(), it.successors.len as usize));
    if successor_count > 0 {
        successors(op, ir)?;
    }
    if let Some(info) = op.info(ir) {
        let def = info.def();
        count(op, ir, "region", def.regions, regions)?;
        count(op, ir, "successor", def.successors, successor_count)?;
        if info.has_trait::<Terminator>() {
            let is_last = data.block.is_some() && data.next.is_none();
            op.require(ir, is_last, "must be the last op of a block")?;
        }
        let others = def.traits.iter().filter(|declared| !declared.is_about_types);
        others.filter_map(|declared| declared.verify).try_for_each(|check| check(op, ir))?;
        if let Some([verify, ..]) = def.hooks.verify {
            verify(op, ir)?;
        }
        inferred_types(op, ir, def)?;
        if successor_count > 0 {
            successor_operands(op, ir)?;
        }
    }
    if regions == 0 {
        return Ok(());
    }
    let mut entries = op.regions(ir).filter_map(|region| region.entry(ir));
    let is_entered_again = entries.any(|entry| entry.edges(ir).next().is_some());
    op.require(ir, !is_entered_again, "has a region with a branch to its entry block")
}

#[inline(always)]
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
    let Some(branch) = op.interface::<dyn Branch>(ir) else { return Ok(()) };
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

#[inline(always)]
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
