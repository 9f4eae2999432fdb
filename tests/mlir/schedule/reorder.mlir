// RUN: --schedule='steps={reorder tj ti; permute si sj (i, j) -> (i + j, j); parallelize sj; merge mi mj}'

func.func @triangle(%m: memref<?x?xf32>, %n: index, %x: f32) {
  affine.for %i = 0 to %n {
    affine.for %j = affine_map<(i) -> (i)>(%i) to %n {
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    } {label = "tj"}
  } {label = "ti"}
  return
}

// The points of one diagonal are independent.
func.func @wavefront(%m: memref<8x8xf32>) {
  affine.for %i = 1 to 8 {
    affine.for %j = 1 to 8 {
      %up = affine.load %m[%i - 1, %j] : memref<8x8xf32>
      %left = affine.load %m[%i, %j - 1] : memref<8x8xf32>
      %sum = arith.addf %up, %left : f32
      affine.store %sum, %m[%i, %j] : memref<8x8xf32>
    } {label = "sj"}
  } {label = "si"}
  return
}

// Two negative lengths must not multiply to a positive one.
func.func @merged(%m: memref<?x?xf32>, %rows: index, %columns: index, %x: f32) {
  affine.for %i = 0 to %rows {
    affine.for %j = 0 to %columns {
      affine.store %x, %m[%i, %j] : memref<?x?xf32>
    } {label = "mj"}
  } {label = "mi"}
  return
}
