// RUN: --canonicalize --mlir-print-local-scope --allow-unregistered-dialect

func.func @bounds(%n: index) {
  %four = arith.constant 4 : index
  %end = affine.apply affine_map<()[s0] -> (s0 * 2)>()[%n]
  affine.for %i = 0 to min affine_map<()[s0] -> (s0 * 2, 9)>()[%four] {
    affine.for %j = max affine_map<(d0) -> (d0, 0)>(%i) to %end {
      "x.use"(%j) : (index) -> ()
    }
  }
  affine.parallel (%i) = (%four) to (%end + 1) {
    "x.use"(%i) : (index) -> ()
  }
  return
}

// Every result is outdone by another if the counter has no values, and one must stay.
func.func @bounds_in_a_loop_that_never_runs() {
  affine.for %i = 8 to 2 {
    affine.for %j = max affine_map<(d0) -> (d0 * 2, d0 + 1)>(%i) to 20 {
      "x.use"(%j) : (index) -> ()
    }
  }
  return
}

// Only the first three fold.
func.func @bare_loops(%a: index, %b: index) -> (index, index, index, index, index, index) {
  %0 = affine.for %i = 3 to 3 iter_args(%p = %a) -> index {
    affine.yield %b : index
  }
  %1 = affine.for %i = -9223372036854775807 to 9223372036854775807 iter_args(%p = %a) -> index {
    affine.yield %b : index
  }
  %2:2 = affine.for %i = 0 to 1 iter_args(%p = %a, %q = %b) -> (index, index) {
    affine.yield %q, %p : index, index
  }
  %3:2 = affine.for %i = 0 to 2 iter_args(%p = %a, %q = %b) -> (index, index) {
    affine.yield %q, %p : index, index
  }
  %4 = affine.for %i = 0 to %b iter_args(%p = %a) -> index {
    affine.yield %b : index
  }
  %5 = affine.for %i = 0 to 9 iter_args(%p = %a) -> index {
    affine.yield %i : index
  }
  return %0, %1, %2#0, %3#0, %4, %5 : index, index, index, index, index, index
}

func.func @conditions(%a: index, %b: index) -> index {
  %one = arith.constant 1 : index
  %next = affine.apply affine_map<(d0) -> (d0 + 1)>(%a)
  affine.if affine_set<(d0) : (d0 - 5 >= 0)>(%next) {
    "x.use"(%a) : (index) -> ()
  } else {
  }
  %0 = affine.if affine_set<(d0) : (d0 == 0)>(%one) -> index {
    affine.yield %a : index
  } else {
    affine.yield %b : index
  }
  return %0 : index
}
