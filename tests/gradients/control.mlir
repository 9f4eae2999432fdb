// Each public function is checked against differences. An index argument is 3.

func.func @carried_values_swap(%x: f64, %y: f64, %n: index) -> (f64, index, f64) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f64
  %r:4 = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x, %k = %c0, %b = %one, %c = %x) -> (f64, index, f64, f64) {
    %p = arith.mulf %a, %b : f64
    %q = math.sin %p : f64
    %l = arith.addi %k, %i : index
    scf.yield %y, %l, %a, %q : f64, index, f64, f64
  }
  return %r#3, %r#1, %r#2 : f64, index, f64
}

func.func @triangle_with_empty_rounds(%x: f64, %n: index) -> f64 {
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %m = arith.constant -4 : index
  %r = scf.for %i = %m to %n step %c2 iter_args(%a = %x) -> f64 {
    %s = scf.for %j = %m to %i step %n iter_args(%b = %a) -> f64 {
      %w = arith.index_cast %j : index to i32
      %f = arith.sitofp %w : i32 to f64
      %p = math.fma %b, %x, %f : f64
      %q = math.cos %p : f64
      scf.yield %q : f64
    }
    scf.yield %s : f64
  }
  return %r : f64
}

// The 200 rounds do not fit in a signed counter, nor in the first buffer of the tape.
func.func @narrow_counter(%x: f64) -> f64 {
  %from = arith.constant -100 : i8
  %to = arith.constant 100 : i8
  %step = arith.constant 1 : i8
  %small = arith.constant 0.001 : f64
  %r = scf.for %i = %from to %to step %step iter_args(%a = %x) -> f64 : i8 {
    %f = arith.sitofp %i : i8 to f64
    %p = arith.addf %f, %a : f64
    %s = math.sin %p : f64
    %q = math.fma %s, %small, %a : f64
    scf.yield %q : f64
  }
  return %r : f64
}

func.func @while_with_work_in_both_regions(%x: f64, %y: f64) -> (f64, f64) {
  %limit = arith.constant 9.0 : f64
  %one = arith.constant 1.0 : f64
  %r:3 = scf.while (%a = %x, %k = %one) : (f64, f64) -> (f64, f64, f64) {
    %p = arith.mulf %a, %y : f64
    %s = math.sin %p : f64
    %more = arith.cmpf olt, %k, %limit : f64
    scf.condition(%more) %k, %s, %p : f64, f64, f64
  } do {
  ^bb0(%k: f64, %s: f64, %p: f64):
    %inner = scf.while (%b = %s) : (f64) -> f64 {
      %low = arith.cmpf olt, %b, %k : f64
      scf.condition(%low) %b : f64
    } do {
    ^bb0(%b: f64):
      %e = math.cosh %b : f64
      %c = arith.addf %b, %e : f64
      scf.yield %c : f64
    }
    %t = math.atan %inner : f64
    %next = math.fma %t, %x, %s : f64
    %twice = arith.addf %k, %k : f64
    scf.yield %next, %twice : f64, f64
  }
  return %r#1, %r#2 : f64, f64
}

func.func @branches(%x: f64, %y: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> f64 {
    %s = scf.index_switch %i -> f64
    case 0 {
      %p = arith.mulf %a, %y : f64
      scf.yield %p : f64
    }
    case 2 {
      scf.yield %a : f64
    }
    default {
      %p = scf.execute_region -> f64 {
        %e = math.exp %a : f64
        scf.yield %e : f64
      }
      scf.yield %p : f64
    }
    %less = arith.cmpf olt, %s, %x : f64
    %t = scf.if %less -> f64 {
      %p = arith.mulf %s, %s : f64
      scf.yield %p : f64
    } else {
      %p = arith.divf %s, %x : f64
      scf.yield %p : f64
    }
    scf.yield %t : f64
  }
  return %r : f64
}

func.func @parallel_product(%x: f64, %in: memref<3x2xf64>) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %c3 = arith.constant 3 : index
  %r = scf.parallel (%i, %j) = (%c0, %c0) to (%c3, %c2) step (%c1, %c1) init (%x) -> f64 {
    %v = memref.load %in[%i, %j] : memref<3x2xf64>
    %e = math.exp %v : f64
    scf.reduce(%e : f64) {
    ^bb0(%a: f64, %b: f64):
      %p = arith.mulf %a, %b : f64
      scf.reduce.return %p : f64
    }
  }
  return %r : f64
}

func.func private @prefix_sum(%in: memref<3xf64>, %n: index) -> f64 {
  %sum = memref.alloca() : memref<f64>
  %zero = arith.constant 0.0 : f64
  affine.store %zero, %sum[] : memref<f64>
  affine.for %i = 0 to %n {
    %v = affine.load %in[%i] : memref<3xf64>
    %s = affine.load %sum[] : memref<f64>
    %t = math.fma %v, %v, %s : f64
    affine.store %t, %sum[] : memref<f64>
  }
  %r = affine.load %sum[] : memref<f64>
  return %r : f64
}

func.func private @halvings(%n: index) -> index {
  %c1 = arith.constant 1 : index
  %done = arith.cmpi ule, %n, %c1 : index
  %r = scf.if %done -> index {
    scf.yield %c1 : index
  } else {
    %half = arith.shrui %n, %c1 : index
    %rest = func.call @halvings(%half) : (index) -> index
    %sum = arith.addi %rest, %c1 : index
    scf.yield %sum : index
  }
  return %r : index
}

// The recursive function is not active, so it needs no derivative.
func.func @calls(%in: memref<3xf64>, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %count = func.call @halvings(%n) : (index) -> index
  %start = func.call @prefix_sum(%in, %n) : (memref<3xf64>, index) -> f64
  %r = scf.for %i = %c0 to %count step %c1 iter_args(%a = %start) -> f64 {
    %j = arith.addi %i, %c1 : index
    %s = func.call @prefix_sum(%in, %j) : (memref<3xf64>, index) -> f64
    %p = arith.mulf %a, %s : f64
    scf.yield %p : f64
  }
  return %r : f64
}

func.func @affine_reduction(%in: memref<4xf64>) -> (f64, f64) {
  %r:2 = affine.parallel (%i) = (0) to (4) reduce ("addf", "maximumf") -> (f64, f64) {
    %v = affine.load %in[3 - %i] : memref<4xf64>
    %s = math.sin %v : f64
    affine.yield %s, %v : f64, f64
  }
  return %r#0, %r#1 : f64, f64
}

func.func @overrides(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> f64 {
    %p = arith.addf %x, %x {grad.save} : f64
    %e = math.exp %a {grad.recompute} : f64
    %q = arith.divf %p, %e : f64
    %s = arith.mulf %q, %p : f64
    scf.yield %s : f64
  }
  return %r : f64
}

// The loop can be entered at either of its blocks, and its arguments trade places.
func.func @blocks(%x: f64, %y: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %less = arith.cmpf olt, %x, %y : f64
  cf.cond_br %less, ^first(%x, %y, %n : f64, f64, index), ^second(%y, %x, %n : f64, f64, index)
^first(%a: f64, %b: f64, %i: index):
  %p = arith.mulf %a, %b : f64
  %done = arith.cmpi eq, %i, %c0 : index
  cf.cond_br %done, ^exit, ^second(%b, %p, %i : f64, f64, index)
^exit:
  %r = arith.addf %p, %a : f64
  return %r : f64
^second(%c: f64, %d: f64, %j: index):
  %k = arith.subi %j, %c1 : index
  %s = math.cos %d : f64
  %flag = arith.index_cast %k : index to i32
  cf.switch %flag : i32, [
    default: ^first(%s, %c, %k : f64, f64, index),
    2: ^second(%d, %c, %k : f64, f64, index),
    1: ^first(%c, %s, %k : f64, f64, index),
    7: ^early
  ]
^early:
  return %s : f64
^unreachable:
  cf.br ^early
}

func.func @call_of_blocks(%x: f64, %y: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%a = %x) -> f64 {
    %b = func.call @blocks(%y, %a, %n) : (f64, f64, index) -> f64
    scf.yield %b : f64
  }
  return %r : f64
}
