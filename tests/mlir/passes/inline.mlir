// RUN: --inline --split-input-file --allow-unregistered-dialect

// A private callee goes with its last call, a public one stays, and the result is folded.
func.func private @twice(%x: i32) -> i32 {
  %y = arith.addi %x, %x : i32
  return %y : i32
}
func.func @four_times(%x: i32) -> i32 {
  %y = call @twice(%x) : (i32) -> i32
  %z = call @twice(%y) : (i32) -> i32
  return %z : i32
}
func.func @twelve() -> i32 {
  %three = arith.constant 3 : i32
  %f = func.constant @four_times : (i32) -> i32
  %y = func.call_indirect %f(%three) : (i32) -> i32
  return %y : i32
}

// -----

// Several blocks fit in a function, but not in a conditional.
func.func private @abort()
func.func private @checked(%ok: i1, %x: i32) -> i32 {
  cf.cond_br %ok, ^fine, ^broken
^fine:
  return %x : i32
^broken:
  call @abort() : () -> ()
  ub.unreachable
}
func.func @blocks(%ok: i1, %c: i1, %x: i32) -> i32 {
  %y = call @checked(%ok, %x) : (i1, i32) -> i32
  scf.if %c {
    %z = func.call @checked(%ok, %y) : (i1, i32) -> i32
  }
  return %y : i32
}

// -----

// What stays a call: recursion, `no_inline`, and a callee with an unknown op.
func.func private @forever() {
  call @forever() : () -> ()
  return
}
func.func private @shy() attributes {no_inline} {
  return
}
func.func private @plain() {
  return
}
func.func private @foreign() {
  "x.op"() : () -> ()
  return
}
func.func @refusals() {
  call @forever() : () -> ()
  call @shy() : () -> ()
  call @plain() {no_inline} : () -> ()
  call @foreign() : () -> ()
  return
}

// -----

// A symbol becomes a dimension in a loop, unless it is multiplied by one.
func.func private @clear(%m: memref<?xf32>, %i: index, %n: index) {
  %zero = arith.constant 0.0 : f32
  affine.store %zero, %m[symbol(%i) + symbol(%n)] : memref<?xf32>
  return
}
func.func private @clear_product(%m: memref<?xf32>, %i: index, %j: index) {
  %zero = arith.constant 0.0 : f32
  affine.store %zero, %m[symbol(%i) * symbol(%j)] : memref<?xf32>
  return
}
func.func @affine(%m: memref<?xf32>, %n: index) {
  affine.for %i = 0 to 8 {
    func.call @clear(%m, %i, %n) : (memref<?xf32>, index, index) -> ()
    affine.for %j = 0 to 8 {
      func.call @clear_product(%m, %i, %j) : (memref<?xf32>, index, index) -> ()
    }
  }
  return
}
