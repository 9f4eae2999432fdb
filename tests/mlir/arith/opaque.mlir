// RUN: --verify-roundtrip --allow-unregistered-dialect

// The custom form of the second would lose its type.
%typed = arith.constant #x.number<1> : i8
%untyped = "arith.constant"() <{value = #x.number<1>}> : () -> i8
