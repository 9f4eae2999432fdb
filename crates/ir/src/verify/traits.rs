//! What the stock traits demand of an op.

use smallvec::SmallVec;

use super::{Verdict, declaration, structure};
use crate::declare::OpDef;
use crate::{DYNAMIC, Ir, NoTerminator, Op, SymbolTable, Type, TypeKind, Visibility};

pub(crate) fn single_block(op: Op, ir: &Ir) -> Verdict {
    for (index, region) in op.regions(ir).enumerate().filter(|(_, region)| !region.is_empty(ir)) {
        let Some(block) = region.only_block(ir) else {
            return Err(
                op.error(ir, format_args!("may have only one block in its region #{index}"))
            );
        };
        let is_fine = !block.is_empty(ir) || op.has_trait::<NoTerminator>(ir);
        op.require(ir, is_fine, format_args!("has an empty block in its region #{index}"))?;
    }
    Ok(())
}

pub(crate) fn no_region_arguments(op: Op, ir: &Ir) -> Verdict {
    let mut entries = op.regions(ir).filter_map(|region| region.entry(ir));
    let has_none = entries.all(|entry| entry.arguments(ir).is_empty());
    op.require(ir, has_none, "may not have arguments in its regions")
}

pub(crate) fn ends_with(op: Op, ir: &Ir, wanted: &'static OpDef) -> Verdict {
    single_block(op, ir)?;
    for block in op.regions(ir).filter_map(|region| region.entry(ir)) {
        let Some(last) = block.last_op(ir) else { continue };
        if last.def(ir).is_some_and(|def| std::ptr::eq(def, wanted)) {
            continue;
        }
        // An op that could not stand there in any case is the one to blame.
        declaration::check(last, ir)?;
        let traits = last.def(ir).map_or(&[][..], |def| def.traits);
        if !last.has_regions(ir) && last.def(ir).is_some_and(|def| def.regions.is_empty()) {
            traits.iter().filter_map(|it| it.verify).try_for_each(|check| check(last, ir))?;
        }
        structure::block_end(block, ir)?;
        let error = op.error(ir, format_args!("needs its regions to end with '{}'", wanted.name));
        return Err(error.with_note(ir, last.location(ir), "this op ends one instead"));
    }
    Ok(())
}

pub(crate) fn has_parent(op: Op, ir: &Ir, kinds: &[&'static OpDef]) -> Verdict {
    let parent = op.parent(ir).and_then(|parent| parent.def(ir));
    if parent.is_some_and(|parent| kinds.iter().any(|&kind| std::ptr::eq(kind, parent))) {
        return Ok(());
    }
    let names: Vec<_> = kinds.iter().map(|kind| kind.name).collect();
    Err(op.error(ir, format_args!("must stand directly in '{}'", names.join("' or '"))))
}

pub(crate) fn symbol(op: Op, ir: &Ir) -> Verdict {
    if op.symbol_name(ir).is_none() {
        let declared = op.def(ir).and_then(|def| Some(&def.attrs[def.attr_index(b"sym_name")?]));
        let is_optional = declared.is_some_and(|name| name.is_optional);
        return op.require(ir, is_optional, "needs a string 'sym_name'");
    }
    if let Some(visibility) = op.attr(ir, Visibility::ATTR) {
        let is_known = visibility.as_bytes(ir).and_then(Visibility::from_keyword).is_some();
        op.require(ir, is_known, r#"needs its visibility to be "public", "private" or "nested""#)?;
    }
    op.require(ir, op.results(ir).is_empty(), "defines a symbol, so it may not have results")?;
    let is_in_table = op.parent(ir).is_none_or(|parent| parent.might_have_trait::<SymbolTable>(ir));
    op.require(ir, is_in_table, "defines a symbol, so it must stand directly in a symbol table")
}

pub(crate) fn symbol_table(op: Op, ir: &Ir) -> Verdict {
    let is_fine = op.regions(ir).len() == 1 && op.region(ir, 0).only_block(ir).is_some();
    op.require(ir, is_fine, "is a symbol table, so it needs one region with one block")
}

fn all_types(op: Op, ir: &Ir) -> impl Iterator<Item = Type> + Clone {
    op.operands(ir).types().chain(op.results(ir).types())
}

pub(crate) fn elementwise(op: Op, ir: &Ir) -> Verdict {
    let is_vector = |ty: Type| match ty.kind(ir) {
        TypeKind::Vector(_) => Some(true),
        TypeKind::Tensor(_) => Some(false),
        _ => None,
    };
    let is_container = |ty: Type| !ty.is_scalar() && is_vector(ty).is_some();
    let containers = all_types(op, ir).filter(|&ty| is_container(ty));
    let Some(first) = containers.clone().next() else { return Ok(()) };
    let has_source = op.operands(ir).types().any(is_container);
    op.require(ir, has_source, "cannot make a vector or tensor from scalars alone")?;
    let maps_all = !op.results(ir).is_empty() && op.results(ir).types().all(is_container);
    op.require(ir, maps_all, "has a vector or tensor operand, so its results must be such too")?;
    let is_one_kind = containers.clone().all(|ty| is_vector(ty) == is_vector(first));
    op.require(ir, is_one_kind, "cannot mix vectors and tensors")?;
    op.require(ir, shapes_agree(ir, containers), "needs its vectors or tensors to have one shape")
}

pub(crate) fn same_shape(op: Op, ir: &Ir) -> Verdict {
    let message = "needs its operands and results to have one shape";
    op.require(ir, shapes_agree(ir, all_types(op, ir)), message)
}

/// Whether there is a shape that all of `types` could have at run time.
fn shapes_agree(ir: &Ir, mut types: impl Iterator<Item = Type> + Clone) -> bool {
    let Some(first) = types.clone().next() else { return true };
    let scalable = |ty: Type| ty.as_vector(ir).filter(|it| it.is_scalable()).map(|it| it.scalable);
    let mut known: Option<SmallVec<[i64; 8]>> = None;
    types.all(|ty| {
        if ty.is_shaped(ir) != first.is_shaped(ir) || scalable(ty) != scalable(first) {
            return false;
        }
        let Some(shape) = ty.shape(ir) else { return true };
        let known = known.get_or_insert_with(|| shape.into());
        known.len() == shape.len()
            && known.iter_mut().zip(shape).all(|(known, &size)| {
                if *known == DYNAMIC {
                    *known = size;
                }
                size == DYNAMIC || size == *known
            })
    })
}
