// RUN: --verify-roundtrip
// RUN: --lower-stmt

func.func @row_sums(%a: memref<2x3xi32>, %sums: memref<2xi32>, %i: index, %k: index, %p: i1) {
  %two = arith.constant 2 : index
  %three = arith.constant 3 : index
  stmt.block "sum" bind(%i, %k) in(%two, %three) reduce [1] where %p
      reads(%a : memref<2x3xi32>) writes(%sums : memref<2xi32>) init {
  ^bb0(%vi: index, %vk: index, %scratch: memref<i32>):
    %zero = arith.constant 0 : i32
    memref.store %zero, %sums[%vi] : memref<2xi32>
  } {
  ^bb0(%vi: index, %vk: index, %scratch: memref<i32>):
    %x = memref.load %a[%vi, %vk] : memref<2x3xi32>
    stmt.reduce_to addi %x, %sums[%vi] : memref<2xi32>
    stmt.reduce_to atomic maxs %x, %scratch[] : memref<i32>
  }
  return
}

func.func @before_product(%s: f32, %a: memref<?x2xf32>, %b: memref<2x2xf32>, %c: memref<?x2xf32>, %i: index, %p: i1) -> f32 {
  stmt.assume %p
  %version = stmt.mark_version %c : memref<?x2xf32>
  %r = stmt.attribute "pipeline" = 2 : i32 on(%c : memref<?x2xf32>) -> f32 {
    stmt.matmul %s * %a * %b + %s * %c : memref<?x2xf32>, memref<2x2xf32>, memref<?x2xf32>
    %j = stmt.unbound %i : index
    %old = stmt.load_at_version %version[%j, %j] : tensor<?x2xf32>
    stmt.yield %old : f32
  }
  return %r : f32
}
