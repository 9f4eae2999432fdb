// RUN: -p 'builtin.module(func.func(canonicalize,cse))' --trace-rewrites --keep-value-names

func.func @sum(%x: i32, %y: i32) -> i32 {
  %zero = arith.constant 0 : i32
  %same = arith.addi %x, %zero : i32
  %product = arith.muli %same, %y : i32
  %again = arith.muli %x, %y : i32
  %total = arith.addi %product, %again : i32
  return %total : i32
}

func.func @six() -> i32 {
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  %six = arith.muli %two, %three : i32
  return %six : i32
}
