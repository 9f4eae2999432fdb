// RUN: --grad=func=f --split-input-file

// Nothing is done for the counter, for what no output needs, or for what is stopped.
func.func @f(%x: f64, %n: i32, %unused: f64) -> (f64, i32) {
  %w = arith.sitofp %n : i32 to f64
  %dead = math.exp %unused : f64
  %frozen = math.cos %x {grad.stop} : f64
  %p = arith.mulf %x, %w : f64
  %q = arith.mulf %p, %frozen : f64
  return %q, %n : f64, i32
}

// -----

// A buffer that nothing writes is read again, so there is no tape.
func.func @f(%a: memref<8xf32>) -> f32 {
  %zero = arith.constant 0.0 : f32
  %r = affine.for %i = 0 to 8 iter_args(%sum = %zero) -> f32 {
    %v = affine.load %a[%i] : memref<8xf32>
    %next = math.fma %v, %v, %sum : f32
    affine.yield %next : f32
  }
  return %r : f32
}

// -----

func.func @f(%x: vector<4xf32>, %t: tensor<2xf64>) -> (vector<4xf32>, tensor<2xf64>) {
  %y = math.tanh %x : vector<4xf32>
  %u = math.sqrt %t : tensor<2xf64>
  return %y, %u : vector<4xf32>, tensor<2xf64>
}

// -----

// Printing an active value leads to no output.
func.func private @print(f64)
func.func @f(%x: f64) -> f64 {
  func.call @print(%x) : (f64) -> ()
  %y = arith.negf %x : f64
  return %y : f64
}
