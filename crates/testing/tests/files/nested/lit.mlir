// RUN: mlir-opt %s --mlir-print-op-generic | mlir-opt | FileCheck %s
// RUN: not plica-opt %s -p 'x.op(cse)' 2>&1 | FileCheck %s --check-prefix=BAD
module @m {}
