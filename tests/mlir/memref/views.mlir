// RUN: --canonicalize

func.func @casts_merge_unless_they_contradict(%m: memref<3xf32>) -> (memref<3xf32>, memref<5xf32>) {
  %open = memref.cast %m : memref<3xf32> to memref<?xf32>
  %same = memref.cast %open : memref<?xf32> to memref<3xf32>
  %other = memref.cast %open : memref<?xf32> to memref<5xf32>
  return %same, %other : memref<3xf32>, memref<5xf32>
}

func.func @slice_becomes_static(%m: memref<6x10xf32>) -> memref<?xf32, strided<[?], offset: ?>> {
  %two = arith.constant 2 : index
  %open = memref.cast %m : memref<6x10xf32> to memref<?x?xf32>
  %s = memref.subview %open[%two, 1] [1, %two] [1, %two] : memref<?x?xf32> to memref<?xf32, strided<[?], offset: ?>>
  return %s : memref<?xf32, strided<[?], offset: ?>>
}

func.func @slice_out_of_bounds_stays_dynamic(%m: memref<3xf32>) -> memref<?xf32, strided<[1]>> {
  %five = arith.constant 5 : index
  %s = memref.subview %m[0] [%five] [1] : memref<3xf32> to memref<?xf32, strided<[1]>>
  return %s : memref<?xf32, strided<[1]>>
}

func.func @dropped_dimension_stays_dropped(%m: memref<?x?x?xf32, strided<[?, ?, ?]>>, %n: index) -> memref<?x?xf32, strided<[?, ?]>> {
  %one = arith.constant 1 : index
  %s = memref.subview %m[0, 0, 0] [%one, %n, 1] [1, 1, 1] : memref<?x?x?xf32, strided<[?, ?, ?]>> to memref<?x?xf32, strided<[?, ?]>>
  return %s : memref<?x?xf32, strided<[?, ?]>>
}

func.func @size_skips_the_dropped_dimension(%m: memref<?x?x?xf32, strided<[?, ?, ?]>>, %n: index, %k: index) -> index {
  %one = arith.constant 1 : index
  %s = memref.subview %m[0, 0, 0] [%n, 1, %k] [1, 1, 1] : memref<?x?x?xf32, strided<[?, ?, ?]>> to memref<?x?xf32, strided<[?, ?]>>
  %size = memref.dim %s, %one : memref<?x?xf32, strided<[?, ?]>>
  return %size : index
}

func.func @new_stride_is_kept(%m: memref<3xf32, strided<[?]>>, %n: index) -> memref<3xf32, strided<[?]>> {
  %r = memref.reinterpret_cast %m to offset: [0], sizes: [3], strides: [%n] : memref<3xf32, strided<[?]>> to memref<3xf32, strided<[?]>>
  return %r : memref<3xf32, strided<[?]>>
}

func.func @taken_apart_and_put_together(%m: memref<?xf32>) -> (memref<?xf32>, index) {
  %base, %offset, %size, %stride = memref.extract_strided_metadata %m : memref<?xf32> -> memref<f32>, index, index, index
  %r = memref.reinterpret_cast %base to offset: [0], sizes: [%size], strides: [1] : memref<f32> to memref<?xf32>
  return %r, %stride : memref<?xf32>, index
}

func.func @only_an_unshifted_view_is_its_source(%m: memref<8xi8>, %i: index) -> (memref<8xi8>, memref<8xi8>) {
  %zero = arith.constant 0 : index
  %same = memref.view %m[%zero][] : memref<8xi8> to memref<8xi8>
  %shifted = memref.view %m[%i][] : memref<8xi8> to memref<8xi8>
  return %same, %shifted : memref<8xi8>, memref<8xi8>
}

func.func @transposes_compose(%m: memref<2x3x5xf32>) -> memref<5x3x2xf32, strided<[1, 5, 15]>> {
  %a = memref.transpose %m (i, j, k) -> (j, k, i) : memref<2x3x5xf32> to memref<3x5x2xf32, strided<[5, 1, 15]>>
  %b = memref.transpose %a (i, j, k) -> (j, i, k) : memref<3x5x2xf32, strided<[5, 1, 15]>> to memref<5x3x2xf32, strided<[1, 5, 15]>>
  return %b : memref<5x3x2xf32, strided<[1, 5, 15]>>
}

func.func @regroupings_merge(%m: memref<2x3x5xf32>, %line: memref<?xf32>, %n: index) -> (memref<6x5xf32>, memref<?x5xf32>) {
  %flat = memref.collapse_shape %m [[0, 1, 2]] : memref<2x3x5xf32> into memref<30xf32>
  %a = memref.expand_shape %flat [[0, 1]] output_shape [6, 5] : memref<30xf32> into memref<6x5xf32>
  %cube = memref.expand_shape %line [[0, 1, 2]] output_shape [%n, 3, 5] : memref<?xf32> into memref<?x3x5xf32>
  %b = memref.collapse_shape %cube [[0, 1], [2]] : memref<?x3x5xf32> into memref<?x5xf32>
  return %a, %b : memref<6x5xf32>, memref<?x5xf32>
}

func.func @count_does_not_settle_these_sizes(%a: memref<?x1xf32>, %b: memref<?x?xf32>, %c: memref<?x0xf32>, %n: index)
    -> (memref<1x?xf32>, memref<?x?xf32>, memref<?x0xf32>) {
  %a1 = memref.collapse_shape %a [[0, 1]] : memref<?x1xf32> into memref<?xf32>
  %a2 = memref.expand_shape %a1 [[0, 1]] output_shape [1, %n] : memref<?xf32> into memref<1x?xf32>
  %b1 = memref.collapse_shape %b [[0, 1]] : memref<?x?xf32> into memref<?xf32>
  %b2 = memref.expand_shape %b1 [[0, 1]] output_shape [%n, %n] : memref<?xf32> into memref<?x?xf32>
  %c1 = memref.collapse_shape %c [[0, 1]] : memref<?x0xf32> into memref<?xf32>
  %c2 = memref.expand_shape %c1 [[0, 1]] output_shape [%n, 0] : memref<?xf32> into memref<?x0xf32>
  return %a2, %b2, %c2 : memref<1x?xf32>, memref<?x?xf32>, memref<?x0xf32>
}

func.func @regroupings_skip_casts(%m: memref<6xf32>, %grid: memref<2x3xf32>) -> (memref<?x3xf32>, memref<?xf32>) {
  %two = arith.constant 2 : index
  %open = memref.cast %m : memref<6xf32> to memref<?xf32>
  %a = memref.expand_shape %open [[0, 1]] output_shape [%two, 3] : memref<?xf32> into memref<?x3xf32>
  %any = memref.cast %grid : memref<2x3xf32> to memref<?x?xf32>
  %b = memref.collapse_shape %any [[0, 1]] : memref<?x?xf32> into memref<?xf32>
  return %a, %b : memref<?x3xf32>, memref<?xf32>
}
