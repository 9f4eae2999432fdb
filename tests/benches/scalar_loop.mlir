// The loop by which the interpreter's speed is measured: plica-run --count-steps scalar_loop.mlir
func.func @main() -> (i64, f64) {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %shift = arith.constant 29 : i64
  %factor = arith.constant 6364136223846793005 : i64
  %rounds = arith.constant 20000000 : i64
  %half = arith.constant 0.5 : f64
  %state, %mean = scf.for %i = %zero to %rounds step %one iter_args(%x = %one, %y = %half) -> (i64, f64) : i64 {
    %0 = arith.muli %x, %factor : i64
    %1 = arith.addi %0, %i : i64
    %2 = arith.shrui %1, %shift : i64
    %3 = arith.xori %1, %2 : i64
    %4 = arith.cmpi slt, %3, %zero : i64
    %5 = arith.select %4, %1, %3 : i64
    %6 = arith.mulf %y, %half : f64
    %7 = arith.addf %6, %half : f64
    scf.yield %5, %7 : i64, f64
  }
  return %state, %mean : i64, f64
}
