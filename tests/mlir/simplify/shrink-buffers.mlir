// RUN: --shrink-buffers

func.func private @use(i32)

func.func @window_and_slice(%x: i32) {
  %m = memref.alloc() : memref<64x100xi32>
  affine.for %i = 0 to 64 {
    affine.for %j = 10 to 14 {
      affine.store %x, %m[%i, %j] : memref<64x100xi32>
    }
    %v = affine.load %m[%i, 12] : memref<64x100xi32>
    func.call @use(%v) : (i32) -> ()
  }
  memref.dealloc %m : memref<64x100xi32>
  return
}

// Each element passes from one round of the outer loop to the next.
func.func @carried(%x: i32) {
  %m = memref.alloc() : memref<8xi32>
  affine.for %round = 0 to 2 {
    affine.for %i = 0 to 8 {
      affine.if affine_set<(round) : (round == 0)>(%round) {
        affine.store %x, %m[%i] : memref<8xi32>
      }
      %v = affine.load %m[%i] : memref<8xi32>
      func.call @use(%v) : (i32) -> ()
    }
  }
  return
}
