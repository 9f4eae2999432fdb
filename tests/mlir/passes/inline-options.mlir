// RUN: --inline=default-pipeline= --mlir-print-debuginfo --mlir-print-local-scope
// RUN: --inline=inlining-threshold=50
// RUN: --inline=op-pipelines=func.func(cse)
// RUN: not --inline=default-pipeline=nonsense 2>&1

func.func private @next(%x: i32 loc("f":1:1)) -> i32 {
  %one = arith.constant 1 : i32 loc("f":2:1)
  %y = arith.addi %x, %one : i32 loc("f":3:1)
  return %y : i32 loc("f":4:1)
} loc("f":1:1)
func.func @main(%x: i32 loc("f":5:1)) -> i32 {
  %y = call @next(%x) : (i32) -> i32 loc("f":6:1)
  %z = call @next(%y) : (i32) -> i32 loc("f":7:1)
  return %z : i32 loc("f":8:1)
} loc("f":5:1)
