//! What the API costs for each op of a function of a million, on one thread.

use divan::Bencher;
use plica::dialects::arith::{self, AddI};
use plica::dialects::func::Return;
use plica::prelude::*;
use plica::rewrite::{Greedy, GreedyOptions, PatternSet};

const OPS: usize = 1_000_000;

fn main() {
    report_bytes();
    divan::main();
}

/// An `Ir` with an `(i64, i64) -> i64` function, and that function's empty block.
fn function() -> (Ir, Op, Block) {
    let mut ir = Ir::new(&Context::new(plica::dialects::registry().single_threaded()));
    let module = ir.parse("func.func @f(%x: i64, %y: i64) -> i64 { return %x : i64 }").unwrap();
    let end = *module.walk_of::<Return>(&ir).next().unwrap();
    let block = end.block(&ir).unwrap();
    end.erase(&mut ir);
    let function = block.parent(&ir);
    (ir, function, block)
}

/// Fills the function with `v = v + y`, over and over.
fn append_chain(ir: &mut Ir, block: Block) {
    let (x, y) = (block.argument(ir, 0), block.argument(ir, 1));
    let b = &mut Builder::new(ir, InsertPoint::End(block));
    let sum = (0..OPS).fold(x, |sum, _| AddI::create(b, sum, y).result(b));
    Return::create(b, [sum]);
}

fn chain() -> (Ir, Op, Block) {
    let (mut ir, function, block) = function();
    append_chain(&mut ir, block);
    (ir, function, block)
}

/// Prints how much the resident memory grows for each op, where the system tells.
fn report_bytes() {
    let resident = || {
        let status = std::fs::read_to_string("/proc/self/status").ok()?;
        let kilobytes = status.split("VmRSS:").nth(1)?.split_whitespace().next()?;
        Some(kilobytes.parse::<usize>().ok()? * 1024)
    };
    let (before, _chain, after) = (resident(), chain(), resident());
    if let (Some(before), Some(after)) = (before, after) {
        println!("bytes for each op: {}", (after - before) / OPS);
    }
}

/// A million ops take as many milliseconds as one takes nanoseconds.
#[divan::bench_group(sample_count = 5, sample_size = 1)]
mod million_ops {
    use super::*;

    #[divan::bench]
    fn create(bencher: Bencher) {
        bencher.with_inputs(function).bench_local_refs(|(ir, _, block)| append_chain(ir, *block));
    }

    #[divan::bench]
    fn walk(bencher: Bencher) {
        let (ir, function, _) = chain();
        bencher.bench_local(|| assert_eq!(function.walk_of::<AddI>(&ir).count(), OPS));
    }

    #[divan::bench]
    fn verify(bencher: Bencher) {
        let (ir, function, _) = chain();
        bencher.bench_local(|| function.verify(&ir).unwrap());
    }

    #[divan::bench]
    fn clone(bencher: Bencher) {
        bencher.with_inputs(chain).bench_local_refs(|(ir, function, _)| {
            let copy = function.clone_to(ir, InsertPoint::TopLevel, &mut Mapping::new());
            assert_eq!(copy.body_size(ir), OPS + 1);
        });
    }

    #[divan::bench]
    fn replace_and_erase(bencher: Bencher) {
        bencher.with_inputs(chain).bench_local_refs(|(ir, function, block)| {
            while let Some(op) = block.first_op(ir).filter(|op| op.is::<AddI>(ir)) {
                let operand = op.operand(ir, 0);
                op.replace(ir, [operand]);
            }
            assert_eq!(function.body_size(ir), 1);
        });
    }

    /// Folds `0 + 1 + 2 + ...`, in which every other op is a constant.
    #[divan::bench]
    fn fold(bencher: Bencher) {
        const TERMS: i64 = OPS as i64 / 2;
        let sum_of_constants = || {
            let (mut ir, function, block) = function();
            let b = &mut Builder::new(&mut ir, InsertPoint::End(block));
            let sum = (1..=TERMS).fold(arith::constant_int(b, Type::I64, 0), |sum, term| {
                let term = arith::constant_int(b, Type::I64, term);
                AddI::create(b, sum, term).result(b)
            });
            let end = Return::create(b, [sum]);
            (ir, function, end)
        };
        bencher.with_inputs(sum_of_constants).bench_local_refs(|(ir, function, end)| {
            Greedy::new(PatternSet::new(ir), GreedyOptions::default()).run(ir, *function).unwrap();
            assert_eq!(end.operand(ir, 0).constant(ir), Some(TERMS * (TERMS + 1) / 2));
        });
    }
}
