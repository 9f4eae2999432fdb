// RUN: --remove-dead-values --split-input-file --allow-unregistered-dialect

// An argument that only feeds itself and an unused result goes. A public signature stays.
func.func private @walk(%c: i1, %idle: i32 {x.tag}, %x: i32) -> (i32, i32) {
  %r:2 = scf.if %c -> (i32, i32) {
    %more = arith.addi %idle, %idle : i32
    %deeper:2 = func.call @walk(%c, %more, %x) : (i1, i32, i32) -> (i32, i32)
    scf.yield %deeper#0, %deeper#1 : i32, i32
  } else {
    scf.yield %idle, %x : i32, i32
  }
  return %r#0, %r#1 : i32, i32
}
func.func @public(%c: i1, %unused: i32, %x: i32) -> i32 {
  %r:2 = call @walk(%c, %unused, %x) {arg_attrs = [{}, {x.tag}, {x.kept}]} : (i1, i32, i32) -> (i32, i32)
  return %r#1 : i32
}

// -----

// The counter is needed for the test although its result is not.
func.func @while(%zero: i32, %step: i32, %limit: i32) -> i32 {
  %r:3 = scf.while (%i = %zero, %idle = %zero, %sum = %zero) : (i32, i32, i32) -> (i32, i32, i32) {
    %more = arith.cmpi slt, %i, %limit : i32
    scf.condition(%more) %sum, %idle, %i : i32, i32, i32
  } do {
  ^bb0(%sum: i32, %idle: i32, %i: i32):
    %next = arith.addi %i, %step : i32
    %product = arith.muli %idle, %i : i32
    %total = arith.addi %sum, %i : i32
    scf.yield %next, %product, %total : i32, i32, i32
  }
  return %r#0 : i32
}

// -----

// A ring of block arguments goes, but not an argument that an unknown op may pass.
func.func @blocks(%c: i1, %x: i32) {
  cf.br ^loop(%x : i32)
^loop(%idle: i32):
  %next = arith.addi %idle, %x : i32
  %kept = arith.muli %x, %x : i32
  cf.cond_br %c, ^loop(%next : i32), ^opaque(%kept : i32)
^opaque(%unused: i32):
  "x.branch"()[^opaque] : () -> ()
}

// -----

// A function whose address is taken keeps its signature, and its callers their operands.
func.func private @callback(%unused: i32) -> i32 {
  %one = arith.constant 1 : i32
  return %one : i32
}
func.func @address(%x: i32) -> ((i32) -> i32) {
  %y = arith.addi %x, %x : i32
  %r = call @callback(%y) : (i32) -> i32
  %f = func.constant @callback : (i32) -> i32
  return %f : (i32) -> i32
}
