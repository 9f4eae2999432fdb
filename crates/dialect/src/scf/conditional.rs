//! `scf.if`.

use plica_ir::interfaces::{Point, Points, RegionBranch};
use plica_ir::text::{OpParser, OpPrinter, ParseResult, Syntax};
use plica_ir::{constraint::I1, *};
use smallvec::{SmallVec, smallvec};

use super::Yield;
use super::carried::simplify_carried_values;
use super::merge_conditionals::{merge_adjacent_ifs, merge_nested_ifs};
use crate::arith::{Select, XOrI};
use crate::structured::*;

/// Runs one of two regions, and has the values that it yields. An op with no results may leave the
/// second region empty.
#[op("scf.if")]
#[traits(RecursiveEffects, RecursivelySpeculatable, ImplicitTerminator<Yield>, NoRegionArguments)]
#[patterns(swap_negated_branches, merge_adjacent_ifs, merge_nested_ifs, propagate_condition)]
#[patterns(select_outer_values, drop_empty_else, take_known_branch, yield_the_condition)]
#[patterns(simplify_carried_values)]
pub struct If {
    condition: Operand<I1>,
    outputs: Results,
    then_region: Region,
    else_region: Region,
}

impl If {
    /// Creates a conditional whose branches `fill` builds. It is told whether the condition holds,
    /// and returns the values to yield. Those of the first branch give the types of the results.
    pub fn build<Yielded: IntoIterator<Item = Value>>(
        b: &mut Builder,
        condition: Value,
        mut fill: impl FnMut(&mut Builder, bool) -> Yielded,
    ) -> Self {
        let op = Self::create(b, condition, []);
        for (region, holds) in [(op.then_region(b), true), (op.else_region(b), false)] {
            let block = region.add_block(b, []);
            let inside = &mut b.at_end(block);
            let yielded = fill(inside, holds);
            Yield::create(inside, yielded);
        }
        let types: SmallVec<[Type; 4]> =
            terminator_of(b, op.then_block(b)).operands(b).types().collect();
        op.add_results(b, &types);
        op
    }

    /// The block that runs if the condition holds.
    pub fn then_block(self, ir: &Ir) -> Block {
        block_of(ir, self.then_region(ir))
    }

    /// The block that runs otherwise, if there is one.
    pub fn else_block(self, ir: &Ir) -> Option<Block> {
        self.else_region(ir).entry(ir)
    }

    /// For each result, what the two branches yield.
    pub(super) fn alternatives(self, ir: &Ir) -> SmallVec<[(Value, Value); 4]> {
        let yielded = |block| terminator_of(ir, block).operands(ir);
        yielded(self.then_block(ir))
            .zip(self.else_block(ir).into_iter().flat_map(yielded))
            .collect()
    }
}

impl Syntax for If {
    fn parse(p: &mut OpParser) -> ParseResult<()> {
        p.operand(Self::CONDITION)?;
        parse_results(p, Self::OUTPUTS)?;
        parse_branches(p)?;
        p.attributes()
    }

    fn print(self, p: &mut OpPrinter) {
        let ir = p.ir();
        p.text(" ");
        p.value(self.condition(ir));
        print_results_in_parentheses(p, *self);
        print_branches(p, self.then_region(ir), self.else_region(ir));
        p.attributes(*self, &[]);
    }
}

impl Verify for If {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        require_block(ir, self.then_region(ir))?;
        let is_complete = self.outputs(ir).is_empty() || self.else_block(ir).is_some();
        self.require(ir, is_complete, "has results, so it needs an `else` region")
    }

    fn verify_regions(self, ir: &Ir) -> Result<(), Diagnostic> {
        self.verify_region_edges(ir)
    }
}

impl If {
    fn branch(self, ir: &Ir, condition: bool) -> Point {
        let region = if condition { self.then_region(ir) } else { self.else_region(ir) };
        if region.is_empty(ir) { Point::Outside } else { Point::Inside(region) }
    }
}

impl RegionBranch for If {
    fn next_points(&self, ir: &Ir, from: Point) -> Points {
        match from {
            Point::Outside => smallvec![self.branch(ir, true), self.branch(ir, false)],
            Point::Inside(_) => smallvec![Point::Outside],
        }
    }

    fn first_point(&self, cx: &FoldContext) -> Option<Point> {
        Some(self.branch(cx, cx.constant(self.condition(cx))?))
    }
}

/// The value that `value` is the negation of.
pub(super) fn negated(ir: &Ir, value: Value) -> Option<Value> {
    let xor = value.defined_by::<XOrI>(ir)?;
    xor.rhs(ir).constant::<bool>(ir)?.then(|| xor.lhs(ir))
}

fn swap_negated_branches(op: If, b: &mut Builder) -> Option<()> {
    let (then_block, else_block) = (op.then_block(b), op.else_block(b)?);
    let (condition, then_region, else_region) =
        (negated(b, op.condition(b))?, op.then_region(b), op.else_region(b));
    op.set_condition(b, condition);
    then_block.move_to(b, else_region, None);
    else_block.move_to(b, then_region, None);
    Some(())
}

/// Inside each branch the condition is known.
fn propagate_condition(op: If, b: &mut Builder) -> Option<()> {
    let condition = op.condition(b);
    (!condition.has_one_use(b) && condition.constant_attr(b).is_none()).then_some(())?;
    let mut changed = None;
    for (truth, region) in [(true, op.then_region(b)), (false, op.else_region(b))] {
        let users = users_in(b, condition, region);
        if !users.is_empty() {
            let known = b.constant(truth, Type::I1);
            users.into_iter().for_each(|user| user.replace_uses_of(b, condition, known));
            changed = Some(());
        }
    }
    changed
}

/// Searches the uses or the region, whichever is smaller: one condition may guard thousands of ifs.
fn users_in(ir: &Ir, value: Value, region: Region) -> SmallVec<[Op; 4]> {
    let (mut users, mut ops) = (value.users(ir), region.walk(ir));
    let mut found = SmallVec::new();
    while users.next().is_some() {
        let Some(op) = ops.next() else { return found };
        found.extend(op.operands(ir).any(|operand| operand == value).then_some(op));
    }
    value
        .users(ir)
        .filter(|user| user.parent_region(ir).is_some_and(|home| region.is_ancestor_of(ir, home)))
        .collect()
}

/// A result that both branches take from outside is a `select`.
fn select_outer_values(op: If, b: &mut Builder) -> Option<()> {
    let (alternatives, condition) = (op.alternatives(b), op.condition(b));
    let is_inner = |value: Value| value.block(b).is_some_and(|block| block.parent(b) == *op);
    let stays: SmallVec<[bool; 4]> =
        alternatives.iter().map(|&(yes, no)| is_inner(yes) || is_inner(no)).collect();
    stays.contains(&false).then_some(())?;
    for (index, (yes, no)) in
        alternatives.into_iter().enumerate().filter(|(index, _)| !stays[*index])
    {
        let chosen = if yes == no { yes } else { Select::create(b, condition, yes, no).result(b) };
        Op::result(*op, b, index).replace_uses(b, chosen);
    }
    for block in [op.then_block(b), op.else_block(b)?] {
        terminator_of(b, block).retain_operands(b, |index| stays[index]);
    }
    op.retain_results(b, |index| stays[index]);
    Some(())
}

fn drop_empty_else(op: If, b: &mut Builder) -> Option<()> {
    let block = op.else_block(b).filter(|&block| op.outputs(b).is_empty() && is_bare(b, block))?;
    block.erase(b);
    Some(())
}

fn take_known_branch(op: If, b: &mut Builder) -> Option<()> {
    match op.first_point(&FoldContext::new(b, *op))? {
        Point::Inside(region) => replace_by_block(b, *op, block_of(b, region), []),
        Point::Outside => b.erase(op),
    }
    Some(())
}

/// A result that is true in one branch and false in the other is the condition or its negation.
fn yield_the_condition(op: If, b: &mut Builder) -> Option<()> {
    let (mut changed, condition) = (None, op.condition(b));
    for (result, (yes, no)) in op.outputs(b).to_vec().into_iter().zip(op.alternatives(b)) {
        let value = match (result.is_used(b), yes.constant(b), no.constant(b)) {
            (true, Some(true), Some(false)) => condition,
            (true, Some(false), Some(true)) => {
                let truth = b.constant(true, Type::I1);
                XOrI::create(b, condition, truth).result(b)
            }
            _ => continue,
        };
        result.replace_uses(b, value);
        changed = Some(());
    }
    changed
}
