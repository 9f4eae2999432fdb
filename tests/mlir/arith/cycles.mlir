// RUN: --canonicalize --allow-unregistered-dialect

// Ops in a graph region may use their own results, and rewriting still ends.
%one = arith.constant 1 : i32
%self = arith.addi %self, %one : i32
%user = arith.addi %self, %one : i32
%a = arith.addi %b, %one : i32
%b = arith.addi %a, %one : i32
%int = arith.bitcast %float : f32 to i32
%float = arith.bitcast %int : i32 to f32
"x.use"(%user, %b, %int) : (i32, i32, i32) -> ()
