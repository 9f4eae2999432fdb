// RUN: --sccp --split-input-file --allow-unregistered-dialect

// `%x` stays 1 only because the branch that would change it is never taken.
func.func @optimistic(%again: i1) -> i32 {
  %one = arith.constant 1 : i32
  cf.br ^loop(%one : i32)
^loop(%x: i32):
  %is_one = arith.cmpi eq, %x, %one : i32
  cf.cond_br %is_one, ^latch(%x : i32), ^never
^never:
  %two = arith.addi %x, %x : i32
  cf.br ^latch(%two : i32)
^latch(%y: i32):
  cf.cond_br %again, ^loop(%y : i32), ^done
^done:
  return %y : i32
}

// -----

// Only a private function whose address is not taken gets its callers' constants.
func.func private @known(%x: i32) -> i32 {
  %y = arith.muli %x, %x : i32
  return %y : i32
}
func.func private @escapes(%x: i32) -> i32 {
  return %x : i32
}
func.func @calls() -> (i32, i32) {
  %three = arith.constant 3 : i32
  %a = call @known(%three) : (i32) -> i32
  %b = call @escapes(%three) : (i32) -> i32
  "x.keep"() {callback = @escapes} : () -> ()
  return %a, %b : i32, i32
}

// -----

// One carried value is constant and the other only starts so.
func.func @carried(%n: index) -> (i32, i32) {
  %zero = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %r:2 = scf.for %i = %n to %n step %n iter_args(%a = %one, %b = %zero) -> (i32, i32) {
    %square = arith.muli %a, %a : i32
    %sum = arith.addi %b, %a : i32
    scf.yield %square, %sum : i32, i32
  }
  return %r#0, %r#1 : i32, i32
}

// -----

// A value on a ring is not taken for one that is never computed.
%five = arith.constant 5 : i32
%flag = "x.flag"() : () -> i1
%ring = arith.addi %ring, %five : i32
%either = scf.if %flag -> i32 {
  scf.yield %ring : i32
} else {
  scf.yield %five : i32
}
"x.use"(%either) : (i32) -> ()
