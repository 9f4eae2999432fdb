// Try: plica-opt examples/fold.mlir --canonicalize --cse
func.func @f(%x: i32, %y: i32) -> i32 {
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  %six = arith.muli %two, %three : i32
  %is_more = arith.cmpi sgt, %six, %three : i32
  cf.cond_br %is_more, ^sum, ^done(%two : i32)
^sum:
  %a = arith.addi %x, %y : i32
  %b = arith.addi %y, %x : i32
  %product = arith.muli %a, %b : i32
  %more = arith.addi %product, %six : i32
  cf.br ^done(%more : i32)
^done(%result: i32):
  return %result : i32
}
