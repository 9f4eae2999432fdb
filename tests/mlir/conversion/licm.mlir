// RUN: --loop-invariant-code-motion --allow-unregistered-dialect

func.func @each_op_leaves_as_many_loops_as_it_can(%n: index, %x: index) {
  affine.for %i = 0 to %n {
    scf.for %j = %x to %n step %x {
      %neither = arith.muli %x, %x : index
      %outer = arith.addi %neither, %i : index
      %inner = arith.addi %outer, %j : index
      "x.use"(%inner) : (index) -> ()
    }
  }
  return
}

// The loop may not run, so only the division that cannot trap moves.
func.func @only_what_is_harmless(%n: index, %x: i32, %y: i32, %m: memref<i32>) {
  %three = arith.constant 3 : i32
  affine.for %i = 0 to %n {
    %safe = arith.divui %x, %three : i32
    %risky = arith.divui %x, %y : i32
    %read = memref.load %m[] : memref<i32>
    %unknown = "x.make"() : () -> i32
  }
  return
}

func.func @regions_move_unless_they_capture(%c: i1, %x: index, %y: index) -> index {
  %r = scf.while (%v = %x) : (index) -> index {
    %fixed = scf.if %c -> index { scf.yield %x : index } else { scf.yield %y : index }
    %varying = scf.if %c -> index { scf.yield %v : index } else { scf.yield %fixed : index }
    scf.condition(%c) %varying : index
  } do {
  ^bb0(%w: index):
    %sum = arith.addi %x, %y : index
    scf.yield %sum : index
  }
  return %r : index
}

// The loop is what keeps %n from being 0. A bound that divides is still a symbol.
func.func @affine_divisions_stay_behind_their_guard(%n: index, %x: index) {
  affine.for %i = 0 to %n {
    %half = affine.apply affine_map<()[x] -> (x floordiv 2)>()[%x]
    %share = affine.apply affine_map<()[x, n] -> (x floordiv n)>()[%x, %n]
    %least = affine.min affine_map<()[x, n] -> (x mod n, 8)>()[%x, %n]
    %digits:2 = affine.delinearize_index %x into (%n) : index, index
    affine.for %j = 0 to %least {
      "x.use"(%half, %share, %digits#1) : (index, index, index) -> ()
    }
  }
  return
}

// %p and %k may be poison if %n is 0. Only the second loop is sure to test %p.
func.func @a_branch_stays_where_its_condition_may_be_poison(%n: index, %k: index, %p: i1, %x: i32) {
  affine.for %i = 0 to %n {
    %chosen = scf.if %p -> i32 { %square = arith.muli %x, %x : i32  scf.yield %square : i32 } else { scf.yield %x : i32 }
    %same_bound = affine.for %j = 0 to %n iter_args(%a = %x) -> i32 { %b = arith.addi %a, %a : i32  affine.yield %b : i32 }
    %other_bound = affine.for %j = 0 to %k iter_args(%a = %x) -> i32 { %b = arith.muli %a, %a : i32  affine.yield %b : i32 }
    "x.use"(%chosen, %same_bound, %other_bound) : (i32, i32, i32) -> ()
  }
  affine.for %i = 0 to 2 {
    %chosen = scf.if %p -> i32 { %square = arith.muli %x, %x : i32  scf.yield %square : i32 } else { scf.yield %x : i32 }
    "x.use"(%chosen) : (i32) -> ()
  }
  return
}
