// RUN: --schedule='steps={distinct @fused:0 @fused:1; fuse a b; fission whole cut; swap low high; blend blended; unroll narrow; unroll twice 2}'

func.func @fused(%p: memref<9xi32>, %q: memref<9xi32>, %x: i32) {
  affine.for %i = 0 to 8 {
    affine.store %x, %p[%i] : memref<9xi32>
  } {label = "a"}
  affine.for %i = 1 to 9 {
    %y = affine.load %p[%i - 1] : memref<9xi32>
    affine.store %y, %q[%i] : memref<9xi32>
  } {label = "b"}
  return
}

// The cast is repeated, the loaded value is saved, and the buffer is widened.
func.func @cut(%m: memref<8xi32>) {
  affine.for %i = 0 to 8 {
    %own = memref.alloc() : memref<i32>
    %cast = arith.index_cast %i : index to i32
    %old = affine.load %m[%i] : memref<8xi32>
    affine.store %cast, %own[] : memref<i32>
    %kept = affine.load %own[] {label = "cut"} : memref<i32>
    %sum = arith.addi %kept, %old : i32
    %new = arith.muli %sum, %cast : i32
    affine.store %new, %m[%i] : memref<8xi32>
    memref.dealloc %own : memref<i32>
  } {label = "whole"}
  return
}

func.func @swapped(%m: memref<?xi32>, %n: index, %x: i32) {
  affine.store %x, %m[symbol(%n)] {label = "low"} : memref<?xi32>
  affine.store %x, %m[symbol(%n) + 1] {label = "high"} : memref<?xi32>
  return
}

func.func @repeated(%m: memref<8xi8>) {
  affine.for %i = 0 to 2 {
    %x = affine.load %m[%i] : memref<8xi8>
    affine.store %x, %m[%i + 4] : memref<8xi8>
  } {label = "blended"}
  %from = arith.constant -128 : i8
  %to = arith.constant 100 : i8
  %step = arith.constant 127 : i8
  scf.for %i = %from to %to step %step : i8 {
    affine.store %i, %m[0] : memref<8xi8>
  } {label = "narrow"}
  affine.for %i = 0 to 5 {
    affine.store %to, %m[%i] : memref<8xi8>
  } {label = "twice"}
  return
}
