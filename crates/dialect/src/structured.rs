//! What the ops with structured control flow share, in `scf` and `affine`.

use plica_ir::text::{OpParser, OpPrinter, ParseResult, RegionArgument, RegionStyle};
use plica_ir::{
    Block, Builder, Diagnostic, Field, InsertPoint, Ir, Op, Region, Type, Value, Values,
};
use smallvec::SmallVec;

pub(crate) type Arguments<'a> = SmallVec<[RegionArgument<'a>; 4]>;

/// Parses `(%i, %j)`, the counters of a parallel loop.
pub(crate) fn parse_counters<'a>(p: &mut OpParser<'a>) -> ParseResult<Arguments<'a>> {
    let mut counters = Arguments::new();
    p.each_between("(", ")", |p| {
        let mut counter = p.argument_name(Type::INDEX)?;
        p.argument_location(&mut counter)?;
        counters.push(counter);
        Ok(())
    })?;
    Ok(counters)
}

/// Parses `(%a = %x, %b = %y)`: arguments of a region, and their first values into `inits`.
pub(crate) fn parse_bindings<'a>(p: &mut OpParser<'a>, inits: Field) -> ParseResult<Arguments<'a>> {
    let mut arguments = Arguments::new();
    p.each_between("(", ")", |p| {
        let mut argument = p.argument_name(Type::NONE)?;
        p.argument_location(&mut argument)?;
        arguments.push(argument);
        p.expect("=")?;
        p.operand(inits)
    })?;
    Ok(arguments)
}

/// Gives one of `types` to each of the `arguments` that [`parse_bindings`] returned.
pub(crate) fn type_bindings(
    p: &mut OpParser,
    inits: Field,
    arguments: &mut [RegionArgument],
    types: &[Type],
) -> ParseResult<()> {
    if arguments.len() != types.len() {
        return Err(p.op_error(format_args!(
            "carries {} values, but has types for {}",
            arguments.len(),
            types.len()
        )));
    }
    for (argument, &ty) in arguments.iter_mut().zip(types) {
        argument.ty = ty;
        p.push_type(inits, ty);
    }
    Ok(())
}

/// Parses `keyword(%a = %x) -> (type)`, if it is next: the values that a loop carries and returns.
pub(crate) fn parse_carried<'a>(
    p: &mut OpParser<'a>,
    keyword: &str,
    inits: Field,
    results: Field,
) -> ParseResult<Arguments<'a>> {
    if !p.eat(keyword) {
        return Ok(Arguments::new());
    }
    let mut arguments = parse_bindings(p, inits)?;
    let types = parse_results(p, results)?;
    type_bindings(p, inits, &mut arguments, &types)?;
    Ok(arguments)
}

/// Parses `-> types` into `results`, if it is next.
pub(crate) fn parse_results(p: &mut OpParser, results: Field) -> ParseResult<SmallVec<[Type; 8]>> {
    let types = if p.eat("->") { p.result_types()? } else { SmallVec::new() };
    types.iter().for_each(|&ty| p.push_type(results, ty));
    Ok(types)
}

/// Prints `prefix(%a = %x, %b = %y)`, unless there is nothing to bind.
pub(crate) fn print_bindings(
    p: &mut OpPrinter,
    prefix: &str,
    arguments: impl Iterator<Item = Value>,
    inits: Values,
) {
    if !inits.is_empty() {
        p.text(prefix);
        p.text("(");
        p.each(arguments.zip(inits), |p, (argument, init)| {
            p.value(argument);
            p.text(" = ");
            p.value(init);
        });
        p.text(")");
    }
}

/// Prints ` -> (types)`, with parentheses even for one, unless `op` has no results.
pub(crate) fn print_results_in_parentheses(p: &mut OpPrinter, op: Op) {
    let results = op.results(p.ir());
    if !results.is_empty() {
        p.text(" -> (");
        p.types(results.types());
        p.text(")");
    }
}

/// Prints ` -> types`, unless `op` has no results.
pub(crate) fn print_results(p: &mut OpPrinter, op: Op) {
    let results = op.results(p.ir());
    if !results.is_empty() {
        p.text(" -> ");
        p.result_types(results.types());
    }
}

/// Parses the regions of a conditional: `{...}`, and perhaps `else {...}`.
pub(crate) fn parse_branches(p: &mut OpParser) -> ParseResult<()> {
    p.region(&[])?;
    if p.eat("else") {
        p.region(&[])?;
    }
    Ok(())
}

/// Prints what [`parse_branches`] reads.
pub(crate) fn print_branches(p: &mut OpPrinter, then_region: Region, else_region: Region) {
    p.text(" ");
    p.region(then_region, RegionStyle::default());
    if !else_region.is_empty(p.ir()) {
        p.text(" else ");
        p.region(else_region, RegionStyle::default());
    }
}

/// The block of a region of a valid op, which has exactly one.
pub(crate) fn block_of(ir: &Ir, region: Region) -> Block {
    region.entry(ir).expect("the region has a block")
}

/// The last op of a block of a valid op.
pub(crate) fn terminator_of(ir: &Ir, block: Block) -> Op {
    block.last_op(ir).expect("the block has a terminator")
}

/// Whether `block` has nothing but its terminator.
pub(crate) fn is_bare(ir: &Ir, block: Block) -> bool {
    block.first_op(ir) == block.last_op(ir)
}

/// The block of `region`, or else an error.
pub(crate) fn require_block(ir: &Ir, region: Region) -> Result<Block, Diagnostic> {
    let wrong = || {
        region
            .parent(ir)
            .error(ir, format_args!("needs exactly one block in its region #{}", region.index(ir)))
    };
    region.only_block(ir).ok_or_else(wrong)
}

/// Replaces `op` by the contents of one of its blocks.
pub(crate) fn replace_by_block(
    b: &mut Builder,
    op: Op,
    block: Block,
    arguments: impl IntoIterator<Item = Value>,
) {
    let yielded = b.inline_block(block, InsertPoint::Before(op), arguments);
    b.replace(op, yielded);
}

/// Whether `value` is defined outside `op`.
pub(crate) fn is_defined_outside(ir: &Ir, op: Op, value: Value) -> bool {
    value.block(ir).is_none_or(|block| !op.is_ancestor_of(ir, block.parent(ir)))
}

/// How many steps of `step` it takes to cover `distance`, if the loop ever ends.
pub(crate) fn steps_over(distance: i128, step: i128) -> Option<u64> {
    match (distance, step) {
        (..=0, _) => Some(0),
        (_, ..=0) => None,
        _ => u64::try_from(distance.unsigned_abs().div_ceil(step.unsigned_abs())).ok(),
    }
}
