// RUN: --affine-loop-tile=tile-sizes=4,3
// RUN: --affine-loop-unroll=unroll-factor=-1
// RUN: --affine-loop-fusion --affine-loop-coalescing
// RUN: --affine-loop-invariant-code-motion

func.func @scale(%factor: memref<i32>) {
  %m = memref.alloca() : memref<8x2xi32>
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 2 {
      %x = affine.load %factor[] : memref<i32>
      affine.store %x, %m[%i, %j] : memref<8x2xi32>
    }
  }
  affine.for %i = 0 to 8 {
    affine.for %j = 0 to 2 {
      %x = affine.load %m[%i, %j] : memref<8x2xi32>
      %y = arith.muli %x, %x : i32
      affine.store %y, %m[%i, %j] : memref<8x2xi32>
    }
  }
  return
}
