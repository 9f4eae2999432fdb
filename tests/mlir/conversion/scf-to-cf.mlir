// RUN: --convert-scf-to-cf --allow-unregistered-dialect --split-input-file --verify-diagnostics

func.func @sum_of_odd(%n: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %sum = scf.for unsigned %i = %zero to %n step %one iter_args(%acc = %zero) -> i32 : i32 {
    %is_odd = arith.trunci %i : i32 to i1
    %next = scf.if %is_odd -> i32 {
      %more = arith.addi %acc, %i : i32
      scf.yield %more : i32
    } else {
      scf.yield %acc : i32
    }
    scf.yield %next : i32
  } {llvm.loop_annotation = "kept", x.dropped}
  return %sum : i32
}

// -----

// 120 + 60 does not fit, so the last step stops at the bound.
func.func @counter_would_wrap() {
  %from = arith.constant 0 : i8
  %to = arith.constant 127 : i8
  %step = arith.constant 60 : i8
  scf.for %i = %from to %to step %step : i8 {
    "x.use"(%i) : (i8) -> ()
  }
  return
}

// -----

func.func @step_would_wrap(%from: i32, %to: i32) {
  %step = arith.constant 0x7fffffff : i32
  scf.for %i = %from to %to step %step : i32 {
    "x.use"(%i) : (i32) -> ()
  }
  return
}

// -----

// The two cases agree in their low 32 bits.
func.func @wide_cases(%selector: index, %a: f32, %b: f32, %c: f32) -> f32 {
  %picked = scf.index_switch %selector -> f32
  case 1 { scf.yield %a : f32 }
  case 4294967297 { scf.yield %b : f32 }
  default { scf.yield %c : f32 }
  return %picked : f32
}

// -----

func.func @whiles(%start: i64) -> i64 {
  %first = scf.while (%x = %start) : (i64) -> i64 {
    %more, %y = "x.poll"(%x) : (i64) -> (i1, i64)
    scf.condition(%more) %y : i64
  } do {
  ^bb0(%y: i64):
    scf.yield %y : i64
  }
  %second = scf.while (%x = %first) : (i64) -> i64 {
    %more = "x.test"(%x) : (i64) -> i1
    scf.condition(%more) %x : i64
  } do {
  ^bb0(%x: i64):
    %doubled = arith.addi %x, %x : i64
    scf.yield %doubled : i64
  }
  return %second : i64
}

// -----

func.func @two_exits(%c: i1, %a: i8, %b: i8) -> i8 {
  %picked = scf.execute_region -> i8 {
    cf.cond_br %c, ^left, ^right
  ^left:
    scf.yield %a : i8
  ^right:
    scf.yield %b : i8
  }
  return %picked : i8
}

// -----

func.func @parallel(%low: index, %high: index, %step: index, %init: index) -> index {
  %most = scf.parallel (%i, %j) = (%low, %low) to (%high, %high) step (%step, %step) init (%init) -> index {
    scf.reduce(%j : index) {
    ^bb0(%lhs: index, %rhs: index):
      %larger = arith.maxsi %lhs, %rhs : index
      scf.reduce.return %larger : index
    }
  }
  scf.forall (%i) in (%most) {
    "x.use"(%i) : (index) -> ()
  }
  return %most : index
}

// -----

func.func @no_room(%c: i1) {
  affine.for %i = 0 to 4 {
    // expected-error@+2 {{'scf.if' op was not converted}}
    // expected-note@+1 {{'affine.for' around it can hold only one block}}
    scf.if %c {
      "x.use"(%i) : (index) -> ()
    }
  }
  return
}

// -----

func.func @tensors(%t: tensor<4xf32>) -> tensor<4xf32> {
  // expected-error@+2 {{'scf.forall' op was not converted}}
  // expected-note@+1 {{it has shared tensors}}
  %r = scf.forall (%i) in (4) shared_outs(%out = %t) -> tensor<4xf32> {
    scf.forall.in_parallel {}
  }
  return %r : tensor<4xf32>
}
