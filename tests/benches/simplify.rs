//! `--simplify` on one function of 100,000 and of a million ops.

use divan::Bencher;
use divan::counter::ItemsCount;
use plica::pass::Pipeline;
use plica::prelude::*;
use plica::transforms::Simplify;

/// Ten ops, with a comparison, a minimum and a quotient for the loop's bounds to simplify.
const LOOP: &str = "
    scf.for %i = %c0 to %n step %c1 {
      %in = arith.cmpi slt, %i, %n : index
      %at = arith.minsi %i, %n : index
      %old = memref.load %m[%at] : memref<?xindex>
      %part = arith.floordivsi %i, %c3 : index
      %kept = arith.select %in, %old, %n : index
      %product = arith.muli %kept, %part : index
      %sum = arith.addi %product, %n : index
      memref.store %sum, %m[%i] : memref<?xindex>
      scf.yield
    }";

#[divan::bench(args = [100_000, 1_000_000], sample_count = 3, sample_size = 1)]
fn simplify(bencher: Bencher, ops: usize) {
    let constants = [0, 1, 3].map(|it| format!("%c{it} = arith.constant {it} : index\n")).concat();
    let body = LOOP.repeat(ops / 10);
    let text =
        format!("func.func @f(%m: memref<?xindex>, %n: index) {{ {constants} {body} return }}");
    let context = Context::new(plica::dialects::registry());
    let pipeline = Pipeline::on_module().with(Simplify::default());
    let parse = || {
        let mut ir = Ir::new(&context);
        (ir.parse(&text).unwrap(), ir)
    };
    let bencher = bencher.counter(ItemsCount::new(ops)).with_inputs(parse);
    bencher.bench_local_refs(|(module, ir)| pipeline.run(ir, *module).unwrap());
}

fn main() {
    divan::main();
}
