//! Deriving cases from examples and from each other.

use plica_ir::builtin::Module;
use plica_ir::*;

use super::trial::Rewrite;
use crate::generate::Case;

#[derive(PartialEq, Eq, Hash)]
pub enum Part {
    Op(OpName, bool),
    Attr(Option<Attribute>),
    Value(usize, Type),
}

/// What is equal for two cases that differ only in their handles.
pub fn fingerprint(ir: &Ir, case: &Case) -> Vec<Part> {
    let (mut parts, mut values) = (Vec::new(), Vec::new());
    for op in case.function.walk(ir) {
        parts.push(Part::Op(op.kind(ir), op == case.target));
        parts.extend(op.properties(ir).iter().copied().map(Part::Attr));
        for value in op.operands(ir).chain(op.results(ir)) {
            let number = values.iter().position(|&it| it == value).unwrap_or(values.len());
            values.extend((number == values.len()).then_some(value));
            parts.push(Part::Value(number, value.ty(ir)));
        }
    }
    parts
}

/// `case` with an argument in place of a constant or a tree that the rule does not look at. One run
/// of that covers many of the original.
pub fn generalized(ir: &mut Ir, case: &Case, rewrite: Rewrite) -> Option<Case> {
    const MOST_ARGUMENTS: usize = 2;
    (case.function.signature(ir).inputs.len() < MOST_ARGUMENTS).then_some(())?;
    let sources = case.target.operands(ir).filter_map(|value| value.defining_op(ir));
    let users = sources
        .chain([case.target])
        .flat_map(|op| (0..op.operands(ir).len()).map(move |index| (op, index)));
    let places: Vec<_> =
        users.filter(|&(op, index)| op.operand(ir, index).defining_op(ir).is_some()).collect();
    places.into_iter().find_map(|(op, index)| {
        let ((general, mapping), mut spare) = (case.copy_with_mapping(ir), None);
        let (old, ty) = (mapping.op(op).operand(ir, index), op.operand(ir, index).ty(ir));
        let argument = general.add_argument(ir, ty);
        mapping.op(op).set_operand(ir, index, argument);
        general.erase_dead_trees(ir, old);
        let is_valid = general.module.verify(ir).is_ok();
        let after =
            is_valid.then(|| rewrite.apply(ir, &general, &mut spare)).flatten().map(|it| it.after);
        [spare, after, after.is_none().then_some(general)]
            .into_iter()
            .flatten()
            .for_each(|it| it.erase(ir));
        after.and(Some(general))
    })
}

/// A case of the function around `target`, with the symbols that it needs.
pub fn extract(ir: &mut Ir, target: Op) -> Option<Case> {
    let function = *target
        .parent(ir)
        .into_iter()
        .chain(target.ancestors(ir))
        .find_map(|op| op.as_function(ir))?;
    let (mut needed, mut next) = (vec![function], 0);
    while let Some(&symbol) = needed.get(next) {
        for op in symbol.walk(ir) {
            for found in
                op.symbol_references(ir).into_iter().filter_map(|it| op.lookup_symbol(ir, it))
            {
                let found = function.block(ir)?.ancestor_of(ir, found)?;
                needed.extend((!needed.contains(&found)).then_some(found));
            }
        }
        next += 1;
    }
    let (module, mut mapping) = (Module::new(ir, Location::UNKNOWN), Mapping::new());
    let point = InsertPoint::Start(module.block(ir));
    needed.into_iter().for_each(|op| _ = op.clone_to(ir, point, &mut mapping));
    Some(Case {
        module: *module,
        function: mapping.op(function).as_function(ir)?,
        target: mapping.op(target),
    })
}
