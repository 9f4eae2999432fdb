// RUN: --make-reductions
// RUN: --make-reductions --lower-stmt

// The second update stays, for the store between may change its element.
func.func @updates(%m: memref<8xf32>, %other: memref<f32>, %x: f32) {
  affine.for %i = 0 to 7 {
    %old = affine.load %m[%i + 1] : memref<8xf32>
    %new = arith.addf %x, %old : f32
    affine.store %new, %m[%i + 1] : memref<8xf32>

    %stale = memref.load %m[%i] : memref<8xf32>
    memref.store %x, %other[] : memref<f32>
    %product = arith.mulf %stale, %x : f32
    memref.store %product, %m[%i] : memref<8xf32>
  }
  return
}
