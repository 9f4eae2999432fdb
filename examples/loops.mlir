// Try: plica-run examples/loops.mlir -e f 3 '[1, 2]'

// The sum of the squares of x * v[i].
func.func @f(%x: f64, %v: memref<2xf64>) -> f64 {
  %zero = arith.constant 0.0 : f64
  %sum = affine.for %i = 0 to 2 iter_args(%before = %zero) -> f64 {
    %element = affine.load %v[%i] : memref<2xf64>
    %scaled = arith.mulf %x, %element : f64
    %square = func.call @g(%scaled) : (f64) -> f64
    %after = arith.addf %before, %square : f64
    affine.yield %after : f64
  }
  return %sum : f64
}

func.func @g(%x: f64) -> f64 {
  %square = arith.mulf %x, %x : f64
  return %square : f64
}

// Copies the first row to all others.
func.func @copy_down(%m: memref<16x16xf64>) {
  affine.for %i = 1 to 16 {
    affine.for %j = 0 to 16 {
      %x = affine.load %m[%i - 1, %j] : memref<16x16xf64>
      affine.store %x, %m[%i, %j] : memref<16x16xf64>
    } {label = "j"}
  } {label = "i"}
  return
}

func.func @main() -> f64 {
  %seven = arith.constant 7.0 : f64
  %square = call @g(%seven) : (f64) -> f64
  return %square : f64
}
