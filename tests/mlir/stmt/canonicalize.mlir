// RUN: --canonicalize

func.func @idle_statements(%x: i32, %m: memref<i32>, %none: memref<0x2xi32>, %b: memref<2x2xi32>) -> i32 {
  %true = arith.constant true
  %false = arith.constant false
  %zero = arith.constant 0 : i32
  stmt.assume %true
  stmt.reduce_to addi %zero, %m[] : memref<i32>
  stmt.matmul %x * %none * %b + %x * %none : memref<0x2xi32>, memref<2x2xi32>, memref<0x2xi32>
  stmt.block "never" bind() in() where %false { memref.store %x, %m[] : memref<i32> }
  stmt.block "always" bind() in() where %true { stmt.reduce_to muli %zero, %m[] : memref<i32> }
  %same = stmt.attribute "empty" = 1 -> i32 { stmt.yield %x : i32 }
  %once = stmt.unbound %same : i32
  %twice = stmt.unbound %once : i32
  return %twice : i32
}

func.func @only_an_unchanged_buffer_is_read_directly(%x: f32, %m: memref<f32>) -> (f32, f32) {
  %version = stmt.mark_version %m : memref<f32>
  %early = stmt.load_at_version %version[] : tensor<f32>
  memref.store %x, %m[] : memref<f32>
  %late = stmt.load_at_version %version[] : tensor<f32>
  return %early, %late : f32, f32
}
