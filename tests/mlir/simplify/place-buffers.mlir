// RUN: --hoist-buffers --sink-buffers --place-buffers=max-stack-bytes=64

// The first ends up before the loop, on the stack. The second goes into the branch, on the heap.
func.func @moved(%c: i1, %x: i32) -> memref<1xi32> {
  %large = memref.alloca() : memref<100xi32>
  %returned = memref.alloc() : memref<1xi32>
  affine.for %i = 0 to 4 {
    %small = memref.alloc() : memref<4xi32>
    affine.store %x, %small[%i] : memref<4xi32>
    memref.dealloc %small : memref<4xi32>
  }
  scf.if %c {
    affine.store %x, %large[5] : memref<100xi32>
    affine.store %x, %returned[0] : memref<1xi32>
  }
  return %returned : memref<1xi32>
}
