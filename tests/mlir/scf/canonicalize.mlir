// RUN: --allow-unregistered-dialect --canonicalize

func.func @known_branch(%x: i32, %y: i32) -> (i32, i32) {
  %no = arith.constant false
  %five = arith.constant 5 : index
  %a = scf.if %no -> i32 { scf.yield %x : i32 } else { %v = "x.else"() : () -> i32  scf.yield %v : i32 }
  %b = scf.index_switch %five -> i32 case 4 { scf.yield %x : i32 } case 5 { scf.yield %y : i32 } default { scf.yield %a : i32 }
  return %a, %b : i32, i32
}

func.func @negated_and_adjacent(%c: i1) {
  %yes = arith.constant true
  %not = arith.xori %c, %yes : i1
  %a = scf.if %not -> i32 { %v = "x.a"() : () -> i32  scf.yield %v : i32 } else { %v = "x.b"() : () -> i32  scf.yield %v : i32 }
  scf.if %c { "x.c"(%a, %c) : (i32, i1) -> () }
  return
}

func.func @nested(%c: i1, %d: i1, %x: i32, %y: i32) -> (i32, i32) {
  %a:2 = scf.if %c -> (i32, i32) {
    %b = scf.if %d -> i32 { %v = "x.a"() : () -> i32  scf.yield %v : i32 } else { scf.yield %y : i32 }
    scf.yield %b, %x : i32, i32
  } else {
    scf.yield %y, %y : i32, i32
  }
  return %a#0, %a#1 : i32, i32
}

// Bounds at the ends of the range, and a step that overshoots, must not overflow the count.
func.func @trip_counts(%n: i8) {
  %min = arith.constant -128 : i8
  %max = arith.constant 127 : i8
  %one = arith.constant 1 : i8
  %zero = arith.constant 0 : i8
  scf.for %i = %min to %max step %max : i8 { "x.thrice"(%i) : (i8) -> () }
  scf.for unsigned %i = %min to %max step %one : i8 { "x.never"(%i) : (i8) -> () }
  scf.for unsigned %i = %max to %min step %max : i8 { "x.once"(%i) : (i8) -> () }
  scf.for %i = %zero to %one step %zero : i8 { "x.unknown"(%i) : (i8) -> () }
  %safe = arith.addi %n, %one overflow<nsw> : i8
  scf.for %i = %n to %safe step %one : i8 { "x.once"(%i) : (i8) -> () }
  %wraps = arith.addi %n, %one : i8
  scf.for %i = %n to %wraps step %one : i8 { "x.unknown"(%i) : (i8) -> () }
  return
}

// Only the pair that swaps, and one of the twins, needs to be carried.
func.func @carried(%m: index, %n: index, %x: i32, %y: i32) -> (i32, i32, i32, i32) {
  %r:6 = scf.for %i = %m to %n step %n iter_args(%a = %x, %b = %x, %c = %y, %d = %x, %e = %x, %f = %y) -> (i32, i32, i32, i32, i32, i32) {
    %v = "x.next"(%a, %d, %e) : (i32, i32, i32) -> i32
    scf.yield %a, %c, %b, %v, %v, %v : i32, i32, i32, i32, i32, i32
  }
  return %r#0, %r#1, %r#3, %r#4 : i32, i32, i32, i32
}

func.func @while_knows_its_test(%x: i32, %n: i32) -> i32 {
  %r:2 = scf.while (%a = %x) : (i32) -> (i32, i1) {
    %c = arith.cmpi slt, %a, %n : i32
    scf.condition(%c) %a, %c : i32, i1
  } do {
  ^bb0(%a: i32, %c: i1):
    %done = arith.cmpi sge, %a, %n : i32
    %v = "x.next"(%a, %c, %done) : (i32, i1, i1) -> i32
    scf.yield %v : i32
  }
  return %r#0 : i32
}

func.func @while_takes_in_an_if(%x: i32, %y: i64) -> (i64, i32) {
  %r:2 = scf.while (%a = %x, %b = %y) : (i32, i64) -> (i64, i32) {
    %c = "x.test"(%a) : (i32) -> i1
    scf.if %c { "x.guarded"(%a) : (i32) -> () }
    scf.condition(%c) %b, %a : i64, i32
  } do {
  ^bb0(%b: i64, %a: i32):
    %v:2 = "x.next"(%a, %b) : (i32, i64) -> (i32, i64)
    scf.yield %v#0, %v#1 : i32, i64
  }
  return %r#0, %r#1 : i64, i32
}

func.func @parallel(%n: index, %x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.parallel (%i, %j) = (%c0, %c0) to (%n, %c1) step (%c1, %c1) {
    scf.parallel (%k) = (%c1) to (%n) step (%c1) { "x.body"(%i, %j, %k) : (index, index, index) -> () }
  }
  scf.forall (%i, %j) in (%c1, %n) { "x.body"(%i, %j) : (index, index) -> () }
  %sum = scf.parallel (%i) = (%c0) to (%c1) step (%c1) init (%x) -> f32 {
    %v = "x.term"(%i) : (index) -> f32
    scf.reduce(%v : f32) { ^bb0(%l: f32, %r: f32): %s = arith.subf %l, %r : f32  scf.reduce.return %s : f32 }
  }
  return %sum : f32
}

func.func @blocks_join_the_function(%c: i1, %x: i32) -> i32 {
  %r = scf.execute_region -> i32 {
    cf.cond_br %c, ^a, ^b
  ^a:
    %v = "x.a"() : () -> i32
    scf.yield %v : i32
  ^b:
    scf.yield %x : i32
  }
  return %r : i32
}
