// RUN: --canonicalize --mlir-print-local-scope --allow-unregistered-dialect

func.func @composes_into_an_access(%m: memref<4x?xf32>, %n: index) {
  %two = arith.constant 2 : index
  %cast = memref.cast %m : memref<4x?xf32> to memref<?x?xf32>
  affine.for %i = 0 to %n {
    %0 = affine.apply affine_map<(d0)[s0] -> (d0 * s0)>(%i)[%two]
    %1 = affine.apply affine_map<(d0, d1) -> (d0 + d1 + 1)>(%0, %n)
    %2 = affine.load %cast[%0 mod 2, %1 - %i] : memref<?x?xf32>
    "x.use"(%2) : (f32) -> ()
  }
  return
}

// The last stays: with an offset of up to 3, `%n * 6 + %j` can cross a multiple of 8.
func.func @counters_decide_divisions(%n: index) {
  affine.for %i = 0 to %n step 4 {
    affine.for %j = 0 to 4 {
      %0 = affine.apply affine_map<(d0, d1) -> ((d0 + d1) mod 4)>(%i, %j)
      %1 = affine.apply affine_map<(d0, d1) -> ((d0 + d1) floordiv 8)>(%i, %j)
      %2 = affine.apply affine_map<(d0) -> ((d0 + 1) ceildiv 4)>(%j)
      %3 = affine.apply affine_map<(d0)[s0] -> ((s0 * 6 + d0) floordiv 8)>(%j)[%n]
      "x.use"(%0, %1, %2, %3) : (index, index, index, index) -> ()
    }
  }
  return
}

func.func @extrema(%a: index, %b: index) -> (index, index, index) {
  %five = arith.constant 5 : index
  %0 = affine.min affine_map<()[s0] -> (s0 + 1, 16)>()[%a]
  %1 = affine.min affine_map<()[s0, s1] -> (s0, s1, 16)>()[%0, %b]
  %2 = affine.max affine_map<()[s0] -> (s0 * 2, 7)>()[%five]
  %3 = affine.max affine_map<()[s0, s1] -> (s0 * 2, s1 * 2)>()[%a, %a]
  return %1, %2, %3 : index, index, index
}

func.func @no_value(%a: index) -> (index, index) {
  %zero = arith.constant 0 : index
  %top = arith.constant 9223372036854775807 : index
  %0 = affine.apply affine_map<()[s0] -> (6 floordiv s0)>()[%zero]
  %1 = affine.apply affine_map<()[s0] -> (s0 * 2)>()[%top]
  return %0, %1 : index, index
}

// Composed, these would multiply two dimensions, which no text can say.
func.func @product_of_dimensions(%x: index, %n: index) {
  %0 = affine.for %i = 0 to %n iter_args(%p = %x) -> index {
    %1 = affine.apply affine_map<(d0) -> (d0 + 1)>(%p)
    %2 = affine.apply affine_map<(d0)[s0] -> (d0 * s0)>(%i)[%1]
    affine.yield %2 : index
  }
  "x.use"(%0) : (index) -> ()
  return
}

memref.global "private" constant @table : memref<2x2xi32> = dense<[[1, 2], [3, 4]]>

// The second subscript of the last load is out of bounds, though its position is not.
func.func @constant_global() -> (i32, i32) {
  %table = memref.get_global @table : memref<2x2xi32>
  %0 = affine.load %table[1, 0] : memref<2x2xi32>
  %1 = affine.load %table[0, 3] : memref<2x2xi32>
  return %0, %1 : i32, i32
}
