//! The loops and the conditional, whose regions move into those of `scf`.

use plica_dialect::affine::{For, If, Parallel};
use plica_dialect::arith::{AndI, AtomicRMWKind, CmpIPredicate, constant_index, constant_int};
use plica_dialect::scf;
use plica_ir::{Attribute, Builder, IndexValue, Ir, Op, OpState, Type};
use plica_rewrite::conversion::{Converted, Converter, Declined};

use super::expr::{Computable, binary, compare};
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
            let combined = reduction.kind.build(b, lhs, rhs);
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
    kind: AtomicRMWKind,
    ty: Type,
    neutral: Attribute,
}

impl Reduction {
    fn new(ir: &Ir, kind: AtomicRMWKind, ty: Type) -> Result<Self, Declined> {
        if kind == AtomicRMWKind::Assign {
            return Err("the reduction 'assign' has no neutral value".into());
        }
        let neutral = kind.neutral(ty).filter(|_| ty.is_float() || ty.is_signless_int());
        let lacking = || format!("'arith' has no '{}' for {}", kind.keyword(), ty.display(ir));
        Ok(Self {
            kind,
            ty,
            neutral: neutral.and_then(|it| it.to_attr(ir, ty)).ok_or_else(lacking)?,
        })
    }
}
