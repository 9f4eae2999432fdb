// RUN: not plica-opt --schedule='steps={reorder j i}'
// RUN: not plica-opt --schedule='steps={tile i 2 j 2}'
// RUN: not plica-opt --schedule='steps={parallelize aliased}'
// RUN: not plica-opt --schedule='steps={parallelize overlapping}'
// RUN: not plica-opt --schedule='steps={parallelize sliding}'
// RUN: not plica-opt --schedule='steps={parallelize wrapping}'
// RUN: not plica-opt --schedule='steps={vectorize called}'
// RUN: not plica-opt --schedule='steps={parallelize rounded}'
// RUN: not plica-opt --schedule='steps={reassociate; parallelize rounded}'
// RUN: not plica-opt --schedule='steps={fuse early late}'
// RUN: not plica-opt --schedule='steps={fuse checks divides}'
// RUN: not plica-opt --schedule='steps={cache shared @threads:0}'
// RUN: not plica-opt --schedule='steps={parallelize parity}'
// RUN: not plica-opt --schedule='steps={reorder share parts}'
// RUN: not plica-opt --schedule='steps={split huge 2}'
// RUN: not plica-opt --schedule='steps={unroll huge}'
// RUN: not plica-opt --schedule='steps={split i 0}'
// RUN: not plica-opt --schedule='steps={split nowhere 2}'
// RUN: not plica-opt --schedule='steps={split i}'
// RUN: not plica-opt --schedule='steps={spilt i 2}'

func.func private @anything()

func.func @skewed(%m: memref<9x9xi32>) {
  affine.for %i = 1 to 8 {
    affine.for %j = 0 to 8 {
      %x = affine.load %m[%i - 1, %j + 1] : memref<9x9xi32>
      affine.store %x, %m[%i, %j] : memref<9x9xi32>
    } {label = "j"}
  } {label = "i"}
  return
}

func.func @shared(%p: memref<9xi32>, %q: memref<9xi32>, %rows: memref<4x4xi32, strided<[1, 1]>>, %x: i32) {
  affine.for %i = 0 to 8 {
    %y = affine.load %p[%i] : memref<9xi32>
    affine.store %y, %q[%i] : memref<9xi32>
  } {label = "aliased"}
  affine.for %i = 0 to 4 {
    affine.for %j = 0 to 4 {
      affine.store %x, %rows[%i, %j] : memref<4x4xi32, strided<[1, 1]>>
    }
  } {label = "overlapping"}
  affine.for %i = 0 to 4 {
    %back = affine.apply affine_map<(i) -> (4 - i)>(%i)
    %view = memref.subview %p[%back] [4] [1] : memref<9xi32> to memref<4xi32, strided<[1], offset: ?>>
    affine.store %x, %view[%i] : memref<4xi32, strided<[1], offset: ?>>
  } {label = "sliding"}
  %quarter = arith.constant 4611686018427387904 : index
  affine.for %i = 0 to 8 step 4 {
    %zero = arith.muli %i, %quarter : index
    memref.store %x, %p[%zero] : memref<9xi32>
  } {label = "wrapping"}
  affine.for %i = 0 to 8 {
    func.call @anything() : () -> ()
  } {label = "called"}
  return
}

func.func @others(%total: memref<f32>, %m: memref<9xf32>, %x: f32) {
  affine.for %i = 0 to 8 {
    %old = affine.load %total[] : memref<f32>
    %new = arith.addf %old, %x : f32
    affine.store %new, %total[] : memref<f32>
  } {label = "rounded"}
  affine.for %i = 0 to 8 {
    affine.store %x, %m[%i] : memref<9xf32>
  } {label = "early"}
  affine.for %i = 0 to 8 {
    %y = affine.load %m[%i + 1] : memref<9xf32>
  } {label = "late"}
  affine.for %i = -9223372036854775807 to 9223372036854775807 {
    affine.store %x, %total[] : memref<f32>
  } {label = "huge"}
  return
}

func.func @guarded(%nonzero: i1, %x: i32) -> i32 {
  affine.for %i = 0 to 8 {
    cf.assert %nonzero, "division by zero"
  } {label = "checks"}
  %r = affine.for %i = 0 to 8 iter_args(%y = %x) -> i32 {
    %z = arith.divsi %y, %x : i32
    affine.yield %z : i32
  } {label = "divides"}
  return %r : i32
}

// Copying a box back would overwrite the elements of the other thread.
func.func @threads(%m: memref<8xi32>, %x: i32) {
  affine.parallel (%t) = (0) to (2) {
    affine.for %i = 0 to 4 {
      affine.store %x, %m[%i * 2 + %t] : memref<8xi32>
    } {label = "shared"}
  }
  return
}

func.func @parity(%x: i32) -> i32 {
  %r = affine.for %i = 0 to 8 iter_args(%y = %x) -> i32 {
    %z = arith.xori %y, %x : i32
    affine.yield %z : i32
  } {label = "parity"}
  return %r : i32
}

func.func @no_parts(%m: memref<?x?xi32>, %total: index, %n: index, %x: i32) {
  affine.for %i = 0 to %n {
    affine.for %j = 0 to affine_map<()[total, n] -> (total floordiv n)>()[%total, %n] {
      affine.store %x, %m[%i, %j] : memref<?x?xi32>
    } {label = "share"}
  } {label = "parts"}
  return
}
