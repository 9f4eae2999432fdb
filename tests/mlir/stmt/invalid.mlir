// RUN: --split-input-file --verify-diagnostics

func.func @f(%i: index) {
  // expected-error@+1 {{needs an extent for each binding}}
  stmt.block "b" bind(%i) in() { ^bb0(%v: index): }
  return
}

// -----

func.func @f(%i: index) {
  // expected-error@+1 {{needs an index argument for each binding}}
  stmt.block "b" bind(%i) in(%i) { ^bb0(%v: i32): }
  return
}

// -----

func.func @f() {
  // expected-error@+1 {{can only allocate memrefs with a static shape}}
  stmt.block "b" bind() in() { ^bb0(%m: memref<?xf32>): }
  return
}

// -----

func.func @f(%i: index) {
  // expected-error@+1 {{rising positions}}
  stmt.block "b" bind(%i) in(%i) reduce [1] { ^bb0(%v: index): }
  return
}

// -----

func.func @f(%i: index) {
  // expected-error@+1 {{no reduction variable}}
  stmt.block "b" bind(%i) in(%i) init { ^bb0(%v: index): } { ^bb0(%v: index): }
  return
}

// -----

func.func @f(%i: index) {
  // expected-error@+1 {{the same arguments}}
  stmt.block "b" bind(%i) in(%i) reduce [0] init { stmt.yield } { ^bb0(%v: index): }
  return
}

// -----

func.func @f(%i: index) {
  // expected-error@+1 {{has no results to yield}}
  stmt.block "b" bind() in() { stmt.yield %i : index }
  return
}

// -----

func.func @f(%x: f32, %m: memref<f32>) {
  // expected-error@+1 {{cannot apply 'addi' to f32}}
  stmt.reduce_to addi %x, %m[] : memref<f32>
  return
}

// -----

func.func @f(%x: f32, %a: memref<2x3xf32>) {
  // expected-error@+1 {{needs shapes that end in MxK, KxN and MxN}}
  stmt.matmul %x * %a * %a + %x * %a : memref<2x3xf32>, memref<2x3xf32>, memref<2x3xf32>
  return
}

// -----

func.func @f(%v: tensor<4xf32>) {
  // expected-error@+1 {{has 0 indices for a version of rank 1}}
  %x = stmt.load_at_version %v[] : tensor<4xf32>
  return
}
