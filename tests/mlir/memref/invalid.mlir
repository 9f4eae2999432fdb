// RUN: --split-input-file --verify-diagnostics

func.func @f(%m: memref<6x10xf32>, %i: index, %x: f32) {
  // expected-error@+1 {{1 indices}}
  %r = memref.load %m[%i] : memref<6x10xf32>
  return
}

// -----

func.func @f(%m: memref<6x10xf32>, %i: index, %x: f32) {
  // expected-error@+1 {{power of two}}
  memref.store %x, %m[%i, %i] {alignment = 12} : memref<6x10xf32>
  return
}

// -----

func.func @f(%m: memref<6x10xf32>, %i: index, %x: f32) {
  // expected-error@+1 {{leaves 2 open}}
  %r = memref.alloc(%i) : memref<?x?xf32>
  return
}

// -----

func.func @f(%m: memref<6x10xf32>, %i: index, %x: f32) {
  // expected-error@+1 {{layout takes 1}}
  %r = memref.alloca() : memref<3xf32, strided<[1], offset: ?>>
  return
}

// -----

func.func @f(%m: memref<6x10xf32>, %i: index, %x: f32) {
  // expected-error@+1 {{rank 1}}
  %r = memref.realloc %m : memref<6x10xf32> to memref<3xf32>
  return
}

// -----

func.func @f(%m: memref<6x10xf32>, %i: index, %x: f32) {
  // expected-error@+1 {{cannot turn}}
  %r = memref.cast %m : memref<6x10xf32> to memref<?x?xf32, strided<[11, 1]>>
  return
}

// -----

func.func @f(%m: memref<6x10xf32>, %i: index, %x: f32) {
  // expected-error@+1 {{nothing but the memory space}}
  %r = memref.memory_space_cast %m : memref<6x10xf32> to memref<?x10xf32, 1>
  return
}

// -----

func.func @f(%m: memref<6x10xf32>, %i: index, %x: f32) {
  // expected-error@+1 {{locality}}
  memref.prefetch %m[%i, %i], read, locality<4>, data : memref<6x10xf32>
  return
}

// -----

func.func @f(%m: memref<6x10xf32>, %i: index, %x: f32) {
  // expected-error@+1 {{cannot apply 'addi'}}
  %r = memref.atomic_rmw addi %x, %m[%i, %i] : (f32, memref<6x10xf32>) -> f32
  return
}

// -----

func.func @f(%m: memref<6x10xf32>, %i: index, %x: f32) {
  // expected-error@+1 {{or neither}}
  memref.dma_start %m[%i, %i], %m[%i, %i], %i, %m[%i, %i], %i : memref<6x10xf32>, memref<6x10xf32>, memref<6x10xf32>
  return
}

// -----

func.func @f(%m: memref<6x10xf32>, %i: index, %x: f32) {
  // expected-error@+1 {{no global}}
  %r = memref.get_global @f : memref<f32>
  return
}

// -----

func.func @f(%m: memref<6x10xf32>, %i: index, %x: f32) {
  // expected-error@+1 {{offset: 12}}
  %r = memref.subview %m[1, 2] [2, 2] [1, 1] : memref<6x10xf32> to memref<2x2xf32, strided<[10, 1]>>
  return
}

// -----

func.func @f(%m: memref<6x10xf32>, %i: index, %x: f32) {
  // expected-error@+1 {{end of dimension 1}}
  %r = memref.subview %m[0, 2] [1, 5] [1, 2] : memref<6x10xf32> to memref<5xf32, strided<[2], offset: 2>>
  return
}

// -----

func.func @f(%m: memref<6x10xf32>, %i: index, %x: f32) {
  // expected-error@+1 {{end of dimension 1}}
  %r = memref.subview %m[0, 0] [1, 5] [1, 4611686018427387904] : memref<6x10xf32> to memref<5xf32, strided<[4611686018427387904]>>
  return
}

// -----

func.func @f(%m: memref<6x10xf32>, %i: index, %x: f32) {
  // expected-error@+1 {{negative size}}
  %r = memref.reinterpret_cast %m to offset: [0], sizes: [-2], strides: [1] : memref<6x10xf32> to memref<?xf32>
  return
}

// -----

func.func @f(%m: memref<6x10xf32>, %i: index, %x: f32) {
  // expected-error@+1 {{declared as}}
  %r = memref.reinterpret_cast %m to offset: [%i], sizes: [2], strides: [1] : memref<6x10xf32> to memref<2xf32>
  return
}

// -----

func.func @f(%m: memref<6x10xf32>, %i: index, %x: f32) {
  // expected-error@+1 {{in order}}
  %r = memref.collapse_shape %m [[1, 0]] : memref<6x10xf32> into memref<60xf32>
  return
}

// -----

func.func @f(%m: memref<6x10xf32>, %i: index, %x: f32) {
  // expected-error@+1 {{group 1}}
  %r = memref.expand_shape %m [[0], [1, 2]] output_shape [6, 3, 3] : memref<6x10xf32> into memref<6x3x3xf32>
  return
}

// -----

func.func @f(%m: memref<6x10xf32>, %i: index, %x: f32) {
  // expected-error@+1 {{output shape}}
  %r = memref.expand_shape %m [[0], [1, 2]] output_shape [6, 2, 5] : memref<6x10xf32> into memref<6x5x2xf32>
  return
}

// -----

func.func @f(%m: memref<6x10xf32>, %i: index, %x: f32) {
  // expected-error@+1 {{permutes}}
  %r = memref.transpose %m (a, b) -> (a, a) : memref<6x10xf32> to memref<6x10xf32>
  return
}

// -----

func.func @f(%m: memref<2x3xf32, strided<[4, 1]>>) {
  // expected-error@+1 {{evenly spaced}}
  %r = memref.collapse_shape %m [[0, 1]] : memref<2x3xf32, strided<[4, 1]>> into memref<6xf32, strided<[1]>>
  return
}

// -----

func.func @f(%m: memref<i32>) {
  %r = memref.generic_atomic_rmw %m[] : memref<i32> {
  ^bb0(%now: i32):
    // expected-error@+1 {{may touch memory}}
    %again = memref.load %m[] : memref<i32>
    memref.atomic_yield %again : i32
  }
  return
}

// -----

// expected-error@+1 {{all known}}
memref.global @open : memref<?xf32>

// -----

// expected-error@+1 {{initial elements}}
memref.global @scalar : memref<2xf32> = "text"

// -----

// expected-error@+1 {{stack allocations}}
%r = memref.alloca() : memref<f32>
