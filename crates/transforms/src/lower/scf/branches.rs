//! The ops that run each region at most once.

use plica_dialect::arith::IndexCast;
use plica_dialect::cf::{Br, CondBr, Switch};
use plica_dialect::scf::{ExecuteRegion, If, IndexSwitch};
use plica_ir::Type;
use plica_ir::number::Int;
use plica_rewrite::conversion::{Converted, Converter};

use super::gap::Gap;

pub fn lower_if(op: If, c: &mut Converter) -> Converted {
    let mut gap = Gap::open(c, *op)?;
    gap.join(c, *op);
    let regions = [op.then_region(c), op.else_region(c)];
    let [yes, no] = regions.map(|region| gap.fill_with_path(c, region));
    let condition = op.condition(c);
    CondBr::create(&mut c.at_end(gap.before), condition, [], [], yes, no);
    c.erase(op);
    Ok(())
}

pub fn lower_execute_region(op: ExecuteRegion, c: &mut Converter) -> Converted {
    let (gap, body) = (Gap::open(c, *op)?, op.body(c));
    gap.receive_results(c, *op);
    let entry = gap.fill_with_path(c, body);
    Br::create(&mut c.at_end(gap.before), [], entry);
    c.erase(op);
    Ok(())
}

pub fn lower_switch(op: IndexSwitch, c: &mut Converter) -> Converted {
    let gap = Gap::open(c, *op)?;
    gap.receive_results(c, *op);
    let regions: Vec<_> = op.case_regions(c).chain([op.default_region(c)]).collect();
    let blocks: Vec<_> = regions.into_iter().map(|region| gap.fill_with_path(c, region)).collect();
    let (selector, values) = (op.selector(c), op.cases(c).0);

    // With fewer bits, selectors that differ only in their high ones would take the same case.
    let b = &mut c.at_end(gap.before);
    let flag = IndexCast::create(b, selector, Type::I64).result(b);
    let cases = values.iter().zip(&blocks).map(|(&it, &block)| (Int::new(64, it), block, &[][..]));
    Switch::with_cases(b, flag, (blocks[values.len()], &[]), cases);
    c.erase(op);
    Ok(())
}
