// Each public function is checked against differences. The casts of bits have no derivative, so
// the gradients can only come from the rules that are given here.

func.func private @square_first(%a: memref<?xf64>, %x: f64) -> f64 attributes {grad.custom = @square_first_back} {
  %c0 = arith.constant 0 : index
  %bits = arith.bitcast %x : f64 to i64
  %same = arith.bitcast %bits : i64 to f64
  %v = memref.load %a[%c0] : memref<?xf64>
  %w = arith.mulf %v, %v : f64
  memref.store %w, %a[%c0] : memref<?xf64>
  %r = arith.mulf %v, %same : f64
  return %r : f64
}

func.func private @square_first_back(%a: memref<?xf64>, %x: f64, %dr: f64, %da: memref<?xf64>) -> f64 {
  %c0 = arith.constant 0 : index
  %v = memref.load %a[%c0] : memref<?xf64>
  %dw = memref.load %da[%c0] : memref<?xf64>
  %twice = arith.addf %v, %v : f64
  %through_r = arith.mulf %dr, %x : f64
  %dv = math.fma %dw, %twice, %through_r : f64
  memref.store %dv, %da[%c0] : memref<?xf64>
  %dx = arith.mulf %dr, %v : f64
  return %dx : f64
}

func.func @of_a_function(%a: memref<?xf64>, %x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x) -> f64 {
    %q = func.call @square_first(%a, %p) : (memref<?xf64>, f64) -> f64
    scf.yield %q : f64
  }
  return %r : f64
}

// The rule reads the buffer as it was before the region, and as the region left it.
func.func @of_a_region(%a: memref<3xf64>, %x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%p = %x) -> f64 {
    %before = stmt.mark_version %a : memref<3xf64>
    %q = stmt.with_gradient -> f64 {
      %bits = arith.bitcast %p : f64 to i64
      %same = arith.bitcast %bits : i64 to f64
      %v = memref.load %a[%c1] : memref<3xf64>
      %product = arith.mulf %v, %same : f64
      %e = math.exp %product : f64
      memref.store %e, %a[%c1] : memref<3xf64>
      %sine = math.sin %same : f64
      %after = stmt.mark_version %a : memref<3xf64>
      stmt.gradient of(%p, %a : f64, memref<3xf64>) {
      ^bb0(%dq: f64, %da: memref<3xf64>):
        %old = stmt.load_at_version %before[%c1] : tensor<3xf64>
        %new = stmt.load_at_version %after[%c1] : tensor<3xf64>
        %de = memref.load %da[%c1] : memref<3xf64>
        %dproduct = arith.mulf %de, %new : f64
        %dv = arith.mulf %dproduct, %same : f64
        memref.store %dv, %da[%c1] : memref<3xf64>
        %cosine = math.cos %p : f64
        %through_q = arith.mulf %dq, %cosine : f64
        %dp = math.fma %dproduct, %old, %through_q : f64
        stmt.yield %dp : f64
      }
      stmt.yield %sine : f64
    }
    scf.yield %q : f64
  }
  return %r : f64
}

func.func private @cube(%x: f64) -> f64 attributes {grad.custom = @cube_back} {
  %square = arith.mulf %x, %x : f64
  %r = arith.mulf %square, %x : f64
  return %r : f64
}

func.func private @cube_back(%x: f64, %d: f64) -> f64 {
  %three = arith.constant 3.0 : f64
  %square = arith.mulf %x, %x : f64
  %slope = arith.mulf %three, %square : f64
  %r = arith.mulf %slope, %d : f64
  return %r : f64
}

func.func @of_a_region_around_another(%x: f64) -> f64 {
  %r = stmt.with_gradient -> f64 {
    %inner = stmt.with_gradient -> f64 {
      %cube = func.call @cube(%x) : (f64) -> f64
      stmt.gradient of(%x : f64) {
      ^bb0(%wrong: f64):
        stmt.yield %wrong : f64
      }
      stmt.yield %cube : f64
    }
    stmt.gradient of(%x : f64) {
    ^bb0(%d: f64):
      %dx = func.call @cube_back(%x, %d) : (f64, f64) -> f64
      stmt.yield %dx : f64
    }
    stmt.yield %inner : f64
  }
  %again = func.call @cube(%r) : (f64) -> f64
  return %again : f64
}
