//! `scf.execute_region`.

use plica_ir::interfaces::{Callable, Point, Points, RegionBranch};
use plica_ir::text::{OpParser, OpPrinter, ParseResult, RegionStyle, Syntax};
use plica_ir::*;
use smallvec::smallvec;

use super::Yield;
use super::carried::simplify_carried_values;
use crate::cf::Br;
use crate::structured::*;

/// Runs its region once. It makes room for several blocks where only one is allowed.
#[op("scf.execute_region")]
#[traits(RecursiveEffects, NoRegionArguments)]
#[patterns(inline_single_block, inline_into_branches, simplify_carried_values)]
pub struct ExecuteRegion {
    /// Keeps canonicalization from dissolving the op.
    no_inline: Flag,
    outputs: Results,
    body: Region,
}

impl Syntax for ExecuteRegion {
    fn parse(p: &mut OpParser) -> ParseResult<()> {
        parse_results(p, Self::OUTPUTS)?;
        if p.eat("no_inline") {
            p.set_attribute(Self::NO_INLINE, Unit);
        }
        p.region(&[])?;
        p.attributes()
    }

    fn print(self, p: &mut OpPrinter) {
        let ir = p.ir();
        print_results(p, *self);
        p.text(if self.no_inline(ir) { " no_inline " } else { " " });
        p.region(self.body(ir), RegionStyle::default());
        p.attributes(*self, &[Self::NO_INLINE]);
    }
}

impl Verify for ExecuteRegion {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        self.require(ir, !self.body(ir).is_empty(ir), "needs at least one block")
    }

    fn verify_regions(self, ir: &Ir) -> Result<(), Diagnostic> {
        self.verify_region_edges(ir)
    }
}

impl RegionBranch for ExecuteRegion {
    fn next_points(&self, ir: &Ir, from: Point) -> Points {
        smallvec![if from == Point::Outside {
            Point::Inside(self.body(ir))
        } else {
            Point::Outside
        }]
    }
}

fn inline_single_block(op: ExecuteRegion, b: &mut Builder) -> Option<()> {
    let block = op
        .body(b)
        .only_block(b)
        .filter(|&block| !op.no_inline(b) && terminator_of(b, block).is::<Yield>(b))?;
    replace_by_block(b, *op, block, []);
    Some(())
}

/// Where the enclosing region may have several blocks, the op's own can join them.
fn inline_into_branches(op: ExecuteRegion, b: &mut Builder) -> Option<()> {
    let block = op.block(b)?;
    let parent = block.parent(b);
    let has_room = parent.is::<ExecuteRegion>(b) || parent.interface::<dyn Callable>(b).is_some();
    (has_room && !parent.has_trait::<SingleBlock>(b) && !op.no_inline(b)).then_some(())?;

    // Like ops later in the block go first, so that no op moves more than once.
    let later = block.ops(b).rev().take_while(|&it| it != *op).filter_map(|it| it.cast(b));
    let is_like = |it: &ExecuteRegion| {
        it.body(b).only_block(b).is_none() && !it.no_inline(b) && !it.is_dead(b)
    };
    for op in later.filter(is_like).chain([op]).collect::<Vec<_>>() {
        dissolve(b, op, block);
    }
    Some(())
}

fn dissolve(b: &mut Builder, op: ExecuteRegion, block: Block) {
    let (body, region) = (op.body(b), block.region(b));
    let rest = block.split_before(b, *op);
    let exits: Vec<Yield> = body.blocks(b).filter_map(|block| block.last_op(b)?.cast(b)).collect();
    for exit in exits {
        let state = Br::state(b, exit.values(b), rest);
        Builder::before(b, *exit).replace_with(exit, state);
    }
    let entry = body.move_blocks_to(b, region, Some(rest)).expect("the body has a block");
    Br::create(&mut Builder::before(b, *op).at_end(block), [], entry);
    for result in op.outputs(b).to_vec() {
        let (ty, location) = (result.ty(b), result.location(b));
        let argument = rest.add_argument(b, ty, location);
        result.replace_uses(b, argument);
    }
    b.erase(op);
}
