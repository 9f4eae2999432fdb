// RUN: --affine-scalrep

func.func private @other()
func.func private @take(memref<4xi32>)

// A call reaches only the buffer that has escaped.
func.func @calls(%x: i32) -> (i32, i32) {
  %own = memref.alloc() : memref<4xi32>
  %shared = memref.alloca() : memref<4xi32>
  func.call @take(%shared) : (memref<4xi32>) -> ()
  affine.store %x, %own[1] : memref<4xi32>
  affine.store %x, %shared[1] : memref<4xi32>
  func.call @other() : () -> ()
  %a = affine.load %own[1] : memref<4xi32>
  %b = affine.load %shared[1] : memref<4xi32>
  memref.dealloc %own : memref<4xi32>
  return %a, %b : i32, i32
}

// The loop misses element 0 of `a`, but `b` may be the same buffer.
func.func @arguments(%a: memref<8xi32>, %b: memref<8xi32>, %x: i32, %y: i32) -> (i32, i32) {
  affine.store %x, %a[0] : memref<8xi32>
  affine.for %i = 0 to 7 {
    affine.store %y, %a[%i + 1] : memref<8xi32>
  }
  %known = affine.load %a[0] : memref<8xi32>
  affine.store %y, %b[3] : memref<8xi32>
  %unknown = affine.load %a[0] : memref<8xi32>
  return %known, %unknown : i32, i32
}

// Only the first store is sure to be overwritten.
func.func @covered(%m: memref<4x4xi32>, %x: i32, %y: i32, %n: index) {
  affine.store %x, %m[1, 2] : memref<4x4xi32>
  affine.store %x, %m[3, 2] : memref<4x4xi32>
  affine.for %i = 0 to 3 {
    affine.for %j = 0 to 4 {
      affine.store %y, %m[%i, %j] : memref<4x4xi32>
    }
  }
  affine.for %i = 0 to %n {
    affine.store %y, %m[3, 2] : memref<4x4xi32>
  }
  return
}

// With a stride of zero, all subscripts name one element.
func.func @overlapping(%m: memref<4xi32, strided<[0]>>, %x: i32, %y: i32) -> i32 {
  affine.store %x, %m[0] : memref<4xi32, strided<[0]>>
  affine.store %y, %m[1] : memref<4xi32, strided<[0]>>
  %v = affine.load %m[0] : memref<4xi32, strided<[0]>>
  return %v : i32
}
