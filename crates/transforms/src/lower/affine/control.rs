//! The loops and the conditional, whose regions move into those of `scf`.

use plica_dialect::affine::{For, If, Parallel};
use plica_dialect::arith::{
    self, AndI, AtomicRMWKind, CmpIPredicate, constant_index, constant_int,
};
use plica_dialect::scf;
use plica_ir::number::{Float, FloatFormat, Int};
use plica_ir::{AttrValue, Attribute, Builder, IndexValue, Ir, Op, OpState, Type};
use plica_rewrite::conversion::{Converted, Converter, Declined};

use super::expr::{Binary, Computable, binary, compare};
use crate::lower::terminator;

pub fn lower_for(op: For, c: &mut Converter) -> Converted {
    let (lower, upper) = (Computable::new(op.lower(c))?, Computable::new(op.upper(c))?);
    let IndexValue(step) = op.step(c);
    let (lower, upper, step) = (lower.max(c), upper.min(c), constant_index(c, step));
    let state = scf::For::state(c, lower, upper, step, op.inits(c), op.outputs(c).types());
    replace_keeping_regions(c, *op, state, yield_again);
    Ok(())
}

pub fn lower_if(op: If, c: &mut Converter) -> Converted {
    let sides = Computable::new(op.applied_map(c))?;
    let constraints = op.condition(c).clone();
    let (zero, mut condition) = (constant_index(c, 0), None);
    for (index, constraint) in constraints.constraints().iter().enumerate() {
        let test = if constraint.is_equality { CmpIPredicate::Eq } else { CmpIPredicate::Sge };
        let side = sides.result(c, index);
        let holds = compare(c, test, side, zero);
        condition = Some(condition.map_or(holds, |others| binary(c, AndI::state, others, holds)));
    }
    let condition = condition.unwrap_or_else(|| constant_int(c, Type::I1, 1));
    let state = scf::If::state(c, condition, op.outputs(c).types());
    replace_keeping_regions(c, *op, state, yield_again);
    Ok(())
}

pub fn lower_parallel(op: Parallel, c: &mut Converter) -> Converted {
    let ranges = op.ranges(c).map(|(from, to)| Ok((Computable::new(from)?, Computable::new(to)?)));
    let ranges = ranges.collect::<Result<Vec<_>, Declined>>()?;
    let kinds = op.reductions(c).into_iter().zip(op.outputs(c).types());
    let reductions = kinds.map(|(kind, ty)| Reduction::new(c, kind, ty));
    let reductions = reductions.collect::<Result<Vec<_>, Declined>>()?;

    let (mut lowers, mut uppers): (Vec<_>, Vec<_>) =
        ranges.iter().map(|(from, to)| (from.max(c), to.min(c))).unzip();
    let mut steps: Vec<_> = op.steps(c).into_iter().map(|step| constant_index(c, step)).collect();
    // A loop without counters runs once, which `scf` can only say with one.
    if ranges.is_empty() {
        let (zero, one, location) = (constant_index(c, 0), constant_index(c, 1), c.location());
        (lowers, uppers, steps) = (vec![zero], vec![one], vec![one]);
        op.body_block(c).add_argument(c, Type::INDEX, location);
    }
    let inits: Vec<_> = reductions.iter().map(|it| c.constant(it.neutral, it.ty)).collect();
    let state = scf::Parallel::state(c, lowers, uppers, steps, inits, op.outputs(c).types());
    replace_keeping_regions(c, *op, state, |b, exit| {
        let state = scf::Reduce::state(b, exit.operands(b), reductions.len());
        let reduce = b.create(state);
        for (index, reduction) in reductions.iter().enumerate() {
            let block = reduce.region(b, index).add_block(b, [reduction.ty; 2]);
            let (lhs, rhs) = (block.argument(b, 0), block.argument(b, 1));
            let b = &mut b.at_end(block);
            let combined = binary(b, reduction.combine, lhs, rhs);
            scf::ReduceReturn::create(b, combined);
        }
    });
    Ok(())
}

/// `end` creates the new terminator of each region, from the old one.
fn replace_keeping_regions(b: &mut Builder, op: Op, new: OpState, end: impl Fn(&mut Builder, Op)) {
    let new = b.create(new);
    for index in 0..op.region_count(b) {
        let (from, to) = (op.region(b, index), new.region(b, index));
        if let Some(block) = from.move_blocks_to(b, to, None) {
            let exit = terminator(b, block);
            end(&mut Builder::before(b, exit), exit);
            b.erase(exit);
        }
    }
    b.replace(op, new.results(b).to_vec());
}

fn yield_again(b: &mut Builder, exit: Op) {
    scf::Yield::create(b, exit.operands(b).to_vec());
}

/// How the values for one result of a parallel loop are combined.
struct Reduction {
    ty: Type,
    neutral: Attribute,
    combine: Binary,
}

impl Reduction {
    fn new(ir: &Ir, kind: AtomicRMWKind, ty: Type) -> Result<Self, Declined> {
        use AtomicRMWKind::*;
        use arith::*;
        let float = |make: fn(_) -> Float| Some(make(ty.float_format()?).to_attr(ir));
        let int = |make: fn(u32) -> Int| {
            Some(make(ty.int_width().filter(|_| ty.is_signless_int())?).to_attr(ir))
        };
        let (neutral, combine): (_, Binary) = match kind {
            Addf => (float(Float::zero), AddF::state),
            Mulf => (float(Float::one), MulF::state),
            Maximumf => (float(|format| -highest(format)), MaximumF::state),
            Minimumf => (float(highest), MinimumF::state),
            Maxnumf => (float(Float::nan).filter(|_| has_nan(ty)), MaxNumF::state),
            Minnumf => (float(Float::nan).filter(|_| has_nan(ty)), MinNumF::state),
            Addi => (int(Int::zero), AddI::state),
            Muli => (int(Int::one), MulI::state),
            Andi => (int(Int::all_ones), AndI::state),
            Ori => (int(Int::zero), OrI::state),
            Xori => (int(Int::zero), XOrI::state),
            Maxs => (int(Int::signed_min), MaxSI::state),
            Mins => (int(Int::signed_max), MinSI::state),
            Maxu => (int(Int::zero), MaxUI::state),
            Minu => (int(Int::all_ones), MinUI::state),
            Assign => return Err("the reduction 'assign' has no neutral value".into()),
        };
        let lacking = || format!("'arith' has no '{}' for {}", kind.keyword(), ty.display(ir));
        Ok(Self { ty, neutral: neutral.ok_or_else(lacking)?, combine })
    }
}

/// Infinity, in the formats that have it.
fn highest(format: FloatFormat) -> Float {
    let infinity = Float::infinity(format);
    if infinity.is_infinite() { infinity } else { Float::largest(format) }
}

fn has_nan(ty: Type) -> bool {
    ty.float_format().is_some_and(|format| Float::nan(format).is_nan())
}
