//! `scf.parallel` and its reductions.

use plica_ir::interfaces::Loop;
use plica_ir::text::{OpParser, OpPrinter, ParseResult, RegionStyle, Syntax};
use plica_ir::{constraint::Index, *};
use smallvec::{SmallVec, smallvec};

use crate::mixed::Mixed;
use crate::structured::*;

/// Runs its body for each point of a box of indices, in any order or at once, and reduces what the
/// rounds produce.
#[op("scf.parallel")]
#[traits(RecursiveEffects, AllocationScope, EndsWithReduce, ImplicitTerminator<Reduce>)]
#[patterns(drop_short_dimensions, merge_nested_loops)]
pub struct Parallel {
    lowers: Operands<Index>,
    uppers: Operands<Index>,
    steps: Operands<Index>,
    /// What each reduction starts from.
    inits: Operands,
    outputs: Results,
    body: Region,
}

/// Ends the body of an `scf.parallel`. Each region says how two values of one operand combine.
#[op("scf.reduce", format = "(`(` $values^ `:` type($values) `)`)? $reductions attr-dict")]
#[traits(Terminator, RecursiveEffects, SingleBlock, HasParent<Parallel>)]
pub struct Reduce {
    values: Operands,
    reductions: Regions,
}

/// Ends a region of an `scf.reduce` with the combined value.
#[op("scf.reduce.return", format = "$value attr-dict `:` type($value)")]
#[traits(Pure, Terminator, HasParent<Reduce>)]
pub struct ReduceReturn {
    value: Operand,
}

/// Blames the loop, rather than the terminator, for an `scf.yield` in place of its reduction.
struct EndsWithReduce;

impl OpTrait for EndsWithReduce {
    const VERIFY: Option<TraitCheck> = Some(|op, ir| {
        let last = require_block(ir, op.region(ir, 0))?.last_op(ir);
        op.require(ir, last.is_some_and(|last| last.is::<Reduce>(ir)), "must end with 'scf.reduce'")
    });
}

impl Parallel {
    const BOUNDS: [(&str, Field); 3] =
        [("=", Self::LOWERS), ("to", Self::UPPERS), ("step", Self::STEPS)];

    /// The block of the body, whose arguments are the counters.
    pub fn body_block(self, ir: &Ir) -> Block {
        block_of(ir, self.body(ir))
    }

    /// The terminator of the body.
    pub fn reduce(self, ir: &Ir) -> Reduce {
        terminator_of(ir, self.body_block(ir)).cast(ir).expect("the body ends with a reduction")
    }
}

impl Syntax for Parallel {
    fn parse(p: &mut OpParser) -> ParseResult<()> {
        let counters = parse_counters(p)?;
        for (keyword, field) in Self::BOUNDS {
            p.expect(keyword)?;
            p.each_between("(", ")", |p| p.operand(field))?;
        }
        if p.eat("init") {
            p.each_between("(", ")", |p| p.operand(Self::INITS))?;
        }
        parse_results(p, Self::OUTPUTS)?.into_iter().for_each(|ty| p.push_type(Self::INITS, ty));
        p.region(&counters)?;
        p.attributes()
    }

    fn print(self, p: &mut OpPrinter) {
        let ir = p.ir();
        p.text(" (");
        p.values(self.body_block(ir).arguments(ir));
        for (keyword, field) in Self::BOUNDS.into_iter().chain([("init", Self::INITS)]) {
            if !self.group(ir, field).is_empty() {
                [") ", keyword, " ("].into_iter().for_each(|text| p.text(text));
                p.values(self.group(ir, field));
            }
        }
        p.text(")");
        print_results(p, *self);
        p.text(" ");
        p.region(self.body(ir), RegionStyle::NAMED_ARGUMENTS.with_terminator());
        p.attributes(*self, &[]);
    }
}

impl Verify for Parallel {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let counters = require_block(ir, self.body(ir))?.arguments(ir);
        let has_bounds =
            Self::BOUNDS.iter().all(|&(_, field)| self.group(ir, field).len() == counters.len());
        self.require(
            ir,
            has_bounds && !counters.is_empty(),
            "needs at least one counter, and bounds and a step for each",
        )?;
        self.require(ir, counters.types().all(Type::is_index), "needs counters of type index")?;
        let is_positive = |step: Value| step.constant(ir).is_none_or(|IndexValue(step)| step > 0);
        self.require(ir, self.steps(ir).all(is_positive), "needs positive steps")?;

        let (reduce, outputs) = (self.reduce(ir), self.outputs(ir));
        let is_matched = self.inits(ir).types().eq(outputs.clone().types())
            && reduce.values(ir).len() == outputs.len();
        self.require(ir, is_matched, "needs an initial value and a reduction for each result")?;
        reduce.require(
            ir,
            reduce.values(ir).types().eq(outputs.types()),
            "must reduce values of the types of the loop's results",
        )
    }
}

impl Verify for Reduce {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        self.require(
            ir,
            self.values(ir).len() == self.reductions(ir).len(),
            "needs a region for each operand",
        )?;
        for (ty, region) in self.values(ir).types().zip(self.reductions(ir)) {
            let block = require_block(ir, region)?;
            self.require(
                ir,
                block.arguments(ir).types().eq([ty, ty]),
                "needs two arguments of its operand's type in each region",
            )?;
            let returns = block.last_op(ir).is_some_and(|op| op.is::<ReduceReturn>(ir));
            self.require(ir, returns, "must end each region with 'scf.reduce.return'")?;
        }
        Ok(())
    }
}

impl Verify for ReduceReturn {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let reduced = self.block(ir).and_then(|block| block.arguments(ir).types().next());
        self.require(
            ir,
            reduced == Some(self.value(ir).ty(ir)),
            "must return a value of the type that is reduced",
        )
    }
}

impl Loop for Parallel {
    fn repeated_regions(&self, ir: &Ir) -> SmallVec<[Region; 2]> {
        smallvec![self.body(ir)]
    }
}

/// How many values one counter of a parallel loop takes, if that is known.
pub(super) fn extent(ir: &Ir, [lower, upper, step]: [Mixed; 3]) -> Option<u64> {
    let number = |bound: Mixed| bound.constant(ir).map(i128::from);
    let distance = if lower == upper { 0 } else { number(upper)? - number(lower)? };
    steps_over(distance, number(step).unwrap_or(0))
}

/// Removes a loop that never runs, and the counters that take only one value.
fn drop_short_dimensions(op: Parallel, b: &mut Builder) -> Option<()> {
    let bounds = Parallel::BOUNDS.map(|(_, field)| op.group(b, field).to_vec());
    let (rank, block, inits) = (bounds[0].len(), op.body_block(b), op.inits(b).to_vec());
    let extents: Vec<_> = (0..rank)
        .map(|at| extent(b, bounds.each_ref().map(|list| Mixed::Dynamic(list[at]))))
        .collect();
    if extents.contains(&Some(0)) {
        b.replace(op, inits);
    } else if extents.iter().all(|&extent| extent == Some(1)) {
        let reduce = op.reduce(b);
        block.inline_at(b, InsertPoint::Before(*op), bounds[0].iter().copied());
        let mut results = Vec::new();
        for (index, init) in inits.into_iter().enumerate() {
            let (combiner, value) =
                (block_of(b, reduce.region(b, index)), reduce.operand(b, index));
            results.extend(b.inline_block(combiner, InsertPoint::Before(*op), [init, value]));
        }
        b.erase(reduce);
        b.replace(op, results);
    } else {
        extents.contains(&Some(1)).then_some(())?;
        for at in (0..rank).filter(|&at| extents[at] == Some(1)) {
            block.argument(b, at).replace_uses(b, bounds[0][at]);
        }
        block.retain_arguments(b, |at| extents[at] != Some(1));
        op.retain_operands(b, |at| at >= 3 * rank || extents[at % rank] != Some(1));
    }
    Some(())
}

/// Joins a loop with the one that is all of its body.
fn merge_nested_loops(op: Parallel, b: &mut Builder) -> Option<()> {
    let block = op.body_block(b);
    let inner =
        block.first_op(b)?.cast::<Parallel>(b).filter(|inner| inner.next(b) == block.last_op(b))?;
    let is_rectangular = inner.operands(b).all(|bound| bound.block(b) != Some(block));
    (is_rectangular && op.inits(b).is_empty() && inner.inits(b).is_empty()).then_some(())?;

    for (_, field) in Parallel::BOUNDS {
        let both: Vec<Value> = op.group(b, field).chain(inner.group(b, field)).collect();
        op.set_operand_group(b, field, both);
    }
    let (inner_block, location) = (inner.body_block(b), op.location(b));
    let counters: Vec<Value> =
        (0..inner.steps(b).len()).map(|_| block.add_argument(b, Type::INDEX, location)).collect();
    replace_by_block(b, *inner, inner_block, counters);
    Some(())
}
