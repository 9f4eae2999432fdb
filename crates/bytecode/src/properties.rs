//! How an op's inherent attributes are laid out, which follows from its declaration.

use plica_ir::OpDef;

use crate::format::since;

/// How one inherent attribute is stored.
#[derive(Clone, Copy)]
pub enum Form {
    /// A reference to an attribute.
    Required,
    /// A reference with a flag, or zero.
    Optional,
    /// A byte that says whether the attribute is `unit` rather than its default.
    Flag,
    /// The sizes of this many groups of operands or results.
    Sizes(usize),
}

/// The position in [`OpDef::attrs`] and the form of each property, in the order of the file:
/// attributes by name, then flags, then sizes.
pub fn layout(def: &OpDef, version: u64) -> Vec<(usize, Form)> {
    let groups = |index: usize| {
        let recorded = [(def.operand_sizes, def.operands), (def.result_sizes, def.results)];
        recorded.iter().find(|(at, _)| *at == Some(index as u8)).map(|(_, groups)| groups.len())
    };
    let form = |index: usize| match (groups(index), &def.attrs[index]) {
        (Some(count), _) if version >= since::INLINE_GROUP_SIZES => Form::Sizes(count),
        (_, attr) if attr.is_native => Form::Flag,
        (_, attr) if attr.is_optional || attr.default.is_some() => Form::Optional,
        _ => Form::Required,
    };
    let mut layout: Vec<_> = (0..def.attrs.len()).map(|index| (index, form(index))).collect();
    layout.sort_by_key(|&(index, form)| match form {
        Form::Required | Form::Optional => (0, def.attrs[index].name),
        Form::Flag => (1, ""),
        Form::Sizes(_) => (2, def.attrs[index].name),
    });
    layout
}
