// RUN: --schedule='steps={cache tile.1 @cached:0; inline doubled; inline table; reorder_dimensions laid 1 0; split_dimension laid 0 4; set_memory_space laid 3; bound_buffers kernel; distinct @product:0 @product:2; distinct @product:1 @product:2; as_matmul product}'

// The last window would reach past the end of the buffer.
func.func @cached(%m: memref<10xi32>) {
  affine.for %t = 0 to 3 {
    affine.for %i = 0 to min affine_map<(t) -> (4, 10 - t * 4)>(%t) {
      %x = affine.load %m[%t * 4 + %i] : memref<10xi32>
      %y = arith.muli %x, %x : i32
      affine.store %y, %m[%t * 4 + %i] : memref<10xi32>
    } {label = "tile.1"}
  }
  return
}

func.func @inlined(%m: memref<8xi32>) -> i32 {
  %doubled = memref.alloc() {label = "doubled"} : memref<8xi32>
  %laid = memref.alloca() {label = "laid"} : memref<2x7xi32>
  affine.for %i = 0 to 8 {
    %x = affine.load %m[%i] : memref<8xi32>
    %y = arith.addi %x, %x : i32
    affine.store %y, %doubled[%i] : memref<8xi32>
  }
  affine.for %i = 0 to 7 {
    %x = affine.load %doubled[%i + 1] : memref<8xi32>
    affine.store %x, %laid[1, %i] : memref<2x7xi32>
  }
  memref.dealloc %doubled : memref<8xi32>
  %r = affine.load %laid[1, 6] : memref<2x7xi32>
  return %r : i32
}

func.func @indirect(%i: index) -> index {
  %table = memref.alloca() {label = "table"} : memref<8xindex>
  affine.for %k = 0 to 8 {
    %next = affine.apply affine_map<(k) -> ((k + 1) mod 8)>(%k)
    affine.store %next, %table[%k] : memref<8xindex>
  }
  %j = memref.load %table[%i] : memref<8xindex>
  %r = memref.load %table[%j] : memref<8xindex>
  return %r : index
}

func.func @kernel(%x: i32) {
  affine.parallel (%thread) = (0) to (8) {
    %size = affine.apply affine_map<(t) -> (t * 2 + 1)>(%thread)
    %own = memref.alloca(%size) : memref<?xi32>
    affine.store %x, %own[%thread] : memref<?xi32>
  } {label = "kernel"}
  return
}

func.func @product(%a: memref<2x3xi32>, %b: memref<4x3xi32>, %c: memref<2x4xi32>) {
  affine.for %k = 0 to 3 {
    affine.for %i = 0 to 2 {
      affine.for %j = 0 to 4 {
        %x = affine.load %a[%i, %k] : memref<2x3xi32>
        %y = affine.load %b[%j, %k] : memref<4x3xi32>
        %old = affine.load %c[%i, %j] : memref<2x4xi32>
        %product = arith.muli %y, %x : i32
        %new = arith.addi %old, %product : i32
        affine.store %new, %c[%i, %j] : memref<2x4xi32>
      }
    }
  } {label = "product"}
  return
}
