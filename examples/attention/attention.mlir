// Sliding-window attention, as in Longformer: each token attends to the 32 on either side of it.
// The buffers are indexed by head, token and feature.
func.func @attention(%q: memref<?x?x?xf64>, %k: memref<?x?x?xf64>, %v: memref<?x?x?xf64>, %y: memref<?x?x?xf64>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %reach = arith.constant 32 : index
  %zero = arith.constant 0.0 : f64
  %lowest = arith.constant 0xFFF0000000000000 : f64
  %heads = memref.dim %q, %c0 : memref<?x?x?xf64>
  %tokens = memref.dim %q, %c1 : memref<?x?x?xf64>
  %features = memref.dim %q, %c2 : memref<?x?x?xf64>
  %side = arith.addi %reach, %c1 : index
  %width = arith.addi %reach, %side : index
  %weights = memref.alloc(%width) : memref<?xf64>

  scf.for %h = %c0 to %heads step %c1 {
    scf.for %i = %c0 to %tokens step %c1 {
      %left = arith.subi %i, %reach : index
      %right = arith.addi %i, %side : index
      %from = arith.maxsi %left, %c0 : index
      %to = arith.minsi %right, %tokens : index

      %highest = scf.for %j = %from to %to step %c1 iter_args(%so_far = %lowest) -> f64 {
        %score = scf.for %f = %c0 to %features step %c1 iter_args(%sum = %zero) -> f64 {
          %a = memref.load %q[%h, %i, %f] : memref<?x?x?xf64>
          %b = memref.load %k[%h, %j, %f] : memref<?x?x?xf64>
          %product = arith.mulf %a, %b : f64
          %next = arith.addf %sum, %product : f64
          scf.yield %next : f64
        }
        %slot = arith.subi %j, %from : index
        memref.store %score, %weights[%slot] : memref<?xf64>
        %higher = arith.maximumf %so_far, %score : f64
        scf.yield %higher : f64
      }

      %total = scf.for %j = %from to %to step %c1 iter_args(%sum = %zero) -> f64 {
        %slot = arith.subi %j, %from : index
        %score = memref.load %weights[%slot] : memref<?xf64>
        %shifted = arith.subf %score, %highest : f64
        %weight = math.exp %shifted : f64
        memref.store %weight, %weights[%slot] : memref<?xf64>
        %next = arith.addf %sum, %weight : f64
        scf.yield %next : f64
      }

      scf.for %f = %c0 to %features step %c1 {
        memref.store %zero, %y[%h, %i, %f] : memref<?x?x?xf64>
      }
      scf.for %j = %from to %to step %c1 {
        %slot = arith.subi %j, %from : index
        %weight = memref.load %weights[%slot] : memref<?xf64>
        %share = arith.divf %weight, %total : f64
        scf.for %f = %c0 to %features step %c1 {
          %value = memref.load %v[%h, %j, %f] : memref<?x?x?xf64>
          %part = arith.mulf %share, %value : f64
          %sum = memref.load %y[%h, %i, %f] : memref<?x?x?xf64>
          %next = arith.addf %sum, %part : f64
          memref.store %next, %y[%h, %i, %f] : memref<?x?x?xf64>
        }
      }
    }
  }
  memref.dealloc %weights : memref<?xf64>
  return
}
