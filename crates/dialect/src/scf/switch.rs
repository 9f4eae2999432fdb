//! `scf.index_switch`.

use plica_ir::interfaces::{Point, Points, RegionBranch};
use plica_ir::text::{OpParser, OpPrinter, ParseResult, RegionStyle, Syntax};
use plica_ir::{constraint::Index, *};
use smallvec::smallvec;

use super::Yield;
use super::carried::simplify_carried_values;
use crate::structured::*;

/// Runs the region of the case that equals its operand, or else the default one, and has the
/// values that it yields.
#[op("scf.index_switch")]
#[traits(RecursiveEffects, ImplicitTerminator<Yield>, NoRegionArguments)]
#[patterns(take_known_case, simplify_carried_values)]
pub struct IndexSwitch {
    selector: Operand<Index>,
    /// The number of each case.
    cases: Attr<DenseArray<i64>>,
    outputs: Results,
    default_region: Region,
    case_regions: Regions,
}

impl Syntax for IndexSwitch {
    fn parse(p: &mut OpParser) -> ParseResult<()> {
        p.operand(Self::SELECTOR)?;
        p.attributes()?;
        if p.eat("->") {
            p.types_of(Self::OUTPUTS)?;
        }
        p.empty_region();
        let mut cases = DenseArray::<i64>::default();
        while p.eat("case") {
            cases.0.push(p.integer()?);
            p.region(&[])?;
        }
        p.set_attribute(Self::CASES, cases);
        p.expect("default")?;
        p.earlier_region(0, &[])
    }

    fn print(self, p: &mut OpPrinter) {
        let ir = p.ir();
        p.text(" ");
        p.value(self.selector(ir));
        p.attributes(*self, &[Self::CASES]);
        if !self.outputs(ir).is_empty() {
            p.text(" -> ");
            p.types(self.outputs(ir).types());
        }
        p.text(" ");
        for (&case, region) in self.cases(ir).iter().zip(self.case_regions(ir)) {
            p.newline();
            p.text("case ");
            p.number(case);
            p.text(" ");
            p.region(region, RegionStyle::default().with_terminator());
        }
        p.newline();
        p.text("default ");
        p.region(self.default_region(ir), RegionStyle::default());
    }
}

impl Verify for IndexSwitch {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        self.regions(ir).try_for_each(|region| require_block(ir, region).map(drop))?;
        let (mut cases, regions) = (self.cases(ir).0, self.case_regions(ir).len());
        self.require(
            ir,
            cases.len() == regions,
            format_args!("has {} cases, but {regions} regions for them", cases.len()),
        )?;
        cases.sort_unstable();
        match cases.windows(2).find(|pair| pair[0] == pair[1]) {
            Some(pair) => Err(self.error(ir, format_args!("has the case {} twice", pair[0]))),
            None => Ok(()),
        }
    }

    fn verify_regions(self, ir: &Ir) -> Result<(), Diagnostic> {
        self.verify_region_edges(ir)
    }
}

impl RegionBranch for IndexSwitch {
    fn next_points(&self, ir: &Ir, from: Point) -> Points {
        match from {
            Point::Outside => self.regions(ir).map(Point::Inside).collect(),
            Point::Inside(_) => smallvec![Point::Outside],
        }
    }

    fn first_point(&self, cx: &FoldContext) -> Option<Point> {
        let IndexValue(selector) = cx.constant(self.selector(cx))?;
        let case = self.cases(cx).iter().position(|&case| case == selector);
        Some(Point::Inside(self.region(cx, case.map_or(0, |case| case + 1))))
    }
}

fn take_known_case(op: IndexSwitch, b: &mut Builder) -> Option<()> {
    let Point::Inside(region) = op.first_point(&FoldContext::new(b, *op))? else { return None };
    replace_by_block(b, *op, block_of(b, region), []);
    Some(())
}
