// RUN: --verify-roundtrip

memref.global @outside : memref<3xf32>
memref.global "private" @scratch : memref<2x2xi8> = uninitialized {alignment = 16}
memref.global "private" constant @primes : memref<3xi32> = dense<[2, 3, 5]>

func.func @lifetimes(%n: index, %x: f32) -> f32 {
  %heap = memref.alloc(%n) {alignment = 64} : memref<?xf32>
  %spaced = memref.alloc()[%n] : memref<3xf32, strided<[?]>, 1>
  %grown = memref.realloc %heap(%n) : memref<?xf32> to memref<?xf32>
  %fixed = memref.realloc %grown : memref<?xf32> to memref<3xf32>
  memref.copy %fixed, %spaced : memref<3xf32> to memref<3xf32, strided<[?]>, 1>
  memref.dealloc %fixed : memref<3xf32>
  %y = memref.alloca_scope -> f32 {
    %slot = memref.alloca() : memref<f32>
    memref.store %x, %slot[] {nontemporal = true} : memref<f32>
    %read = memref.load %slot[] {alignment = 4} : memref<f32>
    memref.alloca_scope.return %read : f32
  }
  return %y : f32
}

func.func @accesses(%m: memref<?xi32>, %near: memref<9xi32, 2>, %tag: memref<i32>, %i: index, %x: i32) {
  memref.prefetch %m[%i], write, locality<2>, instr : memref<?xi32>
  %old = memref.atomic_rmw maxu %x, %m[%i] : (i32, memref<?xi32>) -> i32
  %new = memref.generic_atomic_rmw %m[%i] : memref<?xi32> {
  ^bb0(%now: i32):
    %twice = arith.addi %now, %now : i32
    memref.atomic_yield %twice : i32
  } {note}
  memref.dma_start %m[%i], %near[%i], %i, %tag[] : memref<?xi32>, memref<9xi32, 2>, memref<i32>
  memref.dma_start %m[%i], %near[%i], %i, %tag[], %i, %i {note} : memref<?xi32>, memref<9xi32, 2>, memref<i32>
  memref.dma_wait %tag[], %i : memref<i32>
  return
}

func.func @views(%m: memref<6x10xf32>, %bytes: memref<?xi8>, %shape: memref<1xi32>, %i: index) {
  %primes = memref.get_global @primes : memref<3xi32>
  %any = memref.cast %m : memref<6x10xf32> to memref<*xf32>
  %far = memref.memory_space_cast %m : memref<6x10xf32> to memref<6x10xf32, 3>
  %aligned = memref.assume_alignment %m, 32 : memref<6x10xf32>
  %apart:2 = memref.distinct_objects %m, %bytes : memref<6x10xf32>, memref<?xi8>
  %row = memref.subview %m[%i, 1] [1, 4] [1, 2] : memref<6x10xf32> to memref<4xf32, strided<[2], offset: ?>>
  %turned = memref.transpose %m (r, c) -> (c, r) : memref<6x10xf32> to memref<10x6xf32, strided<[1, 10]>>
  %flat = memref.collapse_shape %m [[0, 1]] : memref<6x10xf32> into memref<60xf32>
  %split = memref.expand_shape %m [[0], [1, 2]] output_shape [6, 5, 2] : memref<6x10xf32> into memref<6x5x2xf32>
  %line = memref.reshape %any(%shape) : (memref<*xf32>, memref<1xi32>) -> memref<?xf32>
  %typed = memref.view %bytes[%i][%i] : memref<?xi8> to memref<?x3xf64>
  %again = memref.reinterpret_cast %any to offset: [7], sizes: [%i], strides: [3] : memref<*xf32> to memref<?xf32, strided<[3], offset: 7>>
  %rank = memref.rank %any : memref<*xf32>
  %size = memref.dim %any, %i : memref<*xf32>
  %address = memref.extract_aligned_pointer_as_index %any : memref<*xf32> -> index
  %parts:6 = memref.extract_strided_metadata %m : memref<6x10xf32> -> memref<f32>, index, index, index, index, index
  return
}
