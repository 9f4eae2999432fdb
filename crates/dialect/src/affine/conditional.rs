//! `affine.if`.

use plica_ir::affine::{Constraint, IntegerSet};
use plica_ir::interfaces::{Point, Points, RegionBranch};
use plica_ir::text::{OpParser, OpPrinter, ParseResult, Syntax};
use plica_ir::{constraint::Index, *};
use smallvec::smallvec;

use super::roles::verify_operands;
use super::syntax::{parse_operands, print_operands};
use super::{AppliedMap, Apply, Yield, is_independent};
use crate::structured::*;

/// Runs its first region if the operands are a point of an integer set, and otherwise its second,
/// and has the values that the region yields. An op with no results may leave the second empty.
#[op("affine.if")]
#[traits(RecursiveEffects, ImplicitTerminator<Yield>, NoRegionArguments)]
#[patterns(drop_empty_else, take_known_branch)]
pub struct If {
    inputs: Operands<Index>,
    condition: Attr<&IntegerSet>,
    outputs: Results,
    then_region: Region,
    else_region: Region,
}

impl If {
    /// The block that runs if the condition holds.
    pub fn then_block(self, ir: &Ir) -> Block {
        block_of(ir, self.then_region(ir))
    }

    /// The block that runs otherwise, if there is one.
    pub fn else_block(self, ir: &Ir) -> Option<Block> {
        self.else_region(ir).entry(ir)
    }

    /// The expressions that the condition compares with zero.
    pub fn applied_map(self, ir: &Ir) -> AppliedMap {
        AppliedMap::new(&self.condition(ir).to_map(), self.inputs(ir))
    }

    fn branch(self, ir: &Ir, holds: bool) -> Point {
        let region = if holds { self.then_region(ir) } else { self.else_region(ir) };
        if region.is_empty(ir) { Point::Outside } else { Point::Inside(region) }
    }
}

impl Syntax for If {
    fn parse(p: &mut OpParser) -> ParseResult<()> {
        let condition = p.attribute(Self::CONDITION)?;
        let set: &IntegerSet = condition.get(p.context()).expect("the field is a set");
        parse_operands(p, Self::INPUTS, set.dims(), set.symbols())?;
        parse_results(p, Self::OUTPUTS)?;
        parse_branches(p)?;
        p.attributes()
    }

    fn print(self, p: &mut OpPrinter) {
        let ir = p.ir();
        p.text(" ");
        p.attribute(*self, Self::CONDITION);
        print_operands(p, self.condition(ir).dims(), self.inputs(ir));
        print_results(p, *self);
        print_branches(p, self.then_region(ir), self.else_region(ir));
        p.attributes(*self, &[Self::CONDITION]);
    }
}

impl Verify for If {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        require_block(ir, self.then_region(ir))?;
        verify_operands(ir, *self, &self.condition(ir).to_map(), self.inputs(ir))?;
        let is_complete = self.outputs(ir).is_empty() || self.else_block(ir).is_some();
        self.require(ir, is_complete, "has results, so it needs an `else` region")
    }
}

impl Fold for If {
    fn fold(self, cx: &FoldContext) -> Option<Folded> {
        let mut applied = self.applied_map(cx);
        if self.inputs(cx).any(|value| value.defined_by::<Apply>(cx).is_some()) {
            applied = applied.composed(cx, *self);
        }
        let AppliedMap { map, operands } = applied.normalized(cx, *self);
        let condition = self.condition(cx).with_map(&map).to_attr(cx);
        Edit::new().attr(Self::CONDITION, condition).operands(operands).done()
    }
}

impl RegionBranch for If {
    fn next_points(&self, ir: &Ir, from: Point) -> Points {
        match from {
            Point::Outside => smallvec![self.branch(ir, true), self.branch(ir, false)],
            Point::Inside(_) => smallvec![Point::Outside],
        }
    }
}

fn drop_empty_else(op: If, b: &mut Builder) -> Option<()> {
    let block = op.else_block(b).filter(|&block| op.outputs(b).is_empty() && is_bare(b, block))?;
    block.erase(b);
    Some(())
}

/// Resolves `0 == 0` and `1 == 0`, the standard forms of the full and the empty set.
fn take_known_branch(op: If, b: &mut Builder) -> Option<()> {
    let [Constraint { expr, is_equality: true }] = op.condition(b).constraints() else {
        return None;
    };
    let value = expr.as_constant().filter(|value| (0..=1).contains(value))?;
    match op.branch(b, value == 0) {
        Point::Inside(region) => {
            let block = block_of(b, region);
            is_independent(b, terminator_of(b, block), *op).then_some(())?;
            replace_by_block(b, *op, block, []);
        }
        Point::Outside => b.erase(op),
    }
    Some(())
}
