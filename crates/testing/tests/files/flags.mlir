// RUN: --allow-unregistered-dialect \
// RUN:   --mlir-print-op-generic
"x.op"() : () -> ()
