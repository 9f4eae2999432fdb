//! The interpreter, on scalars, on buffers and from a cold start. An item is one op that is run.

use divan::Bencher;
use divan::counter::ItemsCount;
use plica::Opt;
use plica::interpret::{Interpreter, find_function};
use plica::prelude::*;

const SCALAR_LOOP: &str = include_str!("scalar_loop.mlir");

const MATRIX_PRODUCT: &str = "
    func.func @main() {
      %a = memref.alloc() : memref<128x128xf32>
      %c = memref.alloc() : memref<128x128xf32>
      %one = arith.constant 1.0 : f32
      affine.parallel (%i, %j) = (0, 0) to (128, 128) {
        affine.store %one, %a[%i, %j] : memref<128x128xf32>
        affine.store %one, %c[%i, %j] : memref<128x128xf32>
      }
      affine.for %i = 0 to 128 { affine.for %j = 0 to 128 { affine.for %k = 0 to 127 {
        %x = affine.load %a[%i, %k] : memref<128x128xf32>
        %y = affine.load %a[%k + 1, %j] : memref<128x128xf32>
        %old = memref.load %c[%i, %j] : memref<128x128xf32>
        %product = arith.mulf %x, %y : f32
        %new = arith.addf %old, %product : f32
        memref.store %new, %c[%i, %j] : memref<128x128xf32>
      } } }
      return
    }";

const LARGE_COPY: &str = "
    func.func @main() -> f32 {
      %a = memref.alloc() : memref<4096x4096xf32>
      %b = memref.alloc() : memref<4096x4096xf32>
      %one = arith.constant 1.0 : f32
      affine.for %i = 0 to 4096 { affine.store %one, %a[%i, %i] : memref<4096x4096xf32> }
      memref.copy %a, %b : memref<4096x4096xf32> to memref<4096x4096xf32>
      %last = affine.load %b[4095, 4095] : memref<4096x4096xf32>
      return %last : f32
    }";

fn interpret(bencher: Bencher, text: &str) {
    let mut ir = Ir::new(&Context::new(plica::dialects::registry()));
    let module = ir.parse(text).unwrap();
    let main = find_function(&ir, module, "main").unwrap();
    let run = || {
        let mut interpreter = Interpreter::new(&ir);
        interpreter.call(main, &[]).unwrap();
        interpreter.steps()
    };
    bencher.counter(ItemsCount::new(run())).bench_local(run);
}

#[divan::bench(sample_count = 1, sample_size = 1)]
fn scalar_loop(bencher: Bencher) {
    interpret(bencher, SCALAR_LOOP);
}

#[divan::bench(sample_count = 3, sample_size = 1)]
fn matrix_product(bencher: Bencher) {
    interpret(bencher, MATRIX_PRODUCT);
}

#[divan::bench(sample_count = 3, sample_size = 1)]
fn large_copy(bencher: Bencher) {
    interpret(bencher, LARGE_COPY);
}

/// All that `plica-run` does for a small file, but for starting the process.
#[divan::bench(sample_count = 20, sample_size = 1)]
fn start() {
    let text = SCALAR_LOOP.replace("20000000", "1");
    assert!(Opt::new().interpret(["-"], text).success);
}

fn main() {
    divan::main();
}
