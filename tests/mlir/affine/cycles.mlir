// RUN: --canonicalize --mlir-print-local-scope --allow-unregistered-dialect

// In a module, an op may use its own result.
%0 = affine.apply affine_map<(d0) -> (d0 + 1)>(%0)
%1 = affine.min affine_map<(d0) -> (d0, 3)>(%1)
%2 = affine.linearize_index disjoint [%3#0, %3#1] by (3, 4) : index
%3:2 = affine.delinearize_index %2 into (3, 4) : index, index
%4 = affine.if affine_set<() : (0 == 0)>() -> index {
  affine.yield %4 : index
} else {
  affine.yield %0 : index
}
"x.use"(%0, %1, %2, %4) : (index, index, index, index) -> ()
