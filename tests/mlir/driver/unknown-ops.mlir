// RUN: not plica-opt %s --split-input-file

%0 = arith.constnt 1 : i32

// -----

%0 = airth.constant 1 : i32

// -----

%0 = "arit.constant"() : () -> i32

// -----

func.func @f() { retrun }

// -----

%0 = addi %a, %b : i32

// -----

arith.frobnicate

// -----

%0 = tensor.empty() : tensor<2xf32>

// -----

// This is a dialect of MLIR, and no slip for `scf`.
acc.yield

// -----

%0 = "tensor.empty"() : () -> tensor<2xf32>
