// RUN: --verify-roundtrip --mlir-print-local-scope

func.func @maps(%a: index, %b: index) {
  %0 = affine.apply affine_map<(d0)[s0] -> (d0 floordiv 2 - s0)>(%a)[%b] {tag}
  %1 = affine.min affine_map<(d0) -> (d0, 8)>(%0)
  %2 = affine.max affine_map<()[s0] -> (s0, 0)>()[%1]
  %3:3 = affine.delinearize_index %2 into (4, %b) {tag} : index, index, index
  %4 = affine.linearize_index disjoint [%3#1, %3#2] by (4, %b) {tag} : index
  %5 = affine.linearize_index [%4, %a] by (2) : index
  return
}

func.func @control(%n: index, %x: f32) {
  affine.for %i = -2 to %n step 3 {
    %0 = affine.for %j = max affine_map<(d0) -> (d0, 0)>(%i) to affine_map<(d0)[s0] -> (d0 + s0)>(%i)[%n] iter_args(%s = %x) -> f32 {
      %1 = affine.if affine_set<(d0)[s0] : (d0 >= 0, s0 - d0 == 0)>(%j)[%n] -> f32 {
        affine.yield %s : f32
      } else {
        affine.yield %x : f32
      } {tag}
      affine.yield %1 : f32
    } {tag}
    %2 = affine.parallel (%p, %q) = (max(0, %i), %i) to (min(symbol(%n), 9), 7) step (1, 2) reduce ("addf") -> f32 {
      affine.yield %0 : f32
    }
    affine.parallel () = () to () {
    }
  }
  return
}

// A value keeps the role in which it first appears.
func.func @accesses(%m: memref<8x8xf32>, %tag: memref<1xi32>, %n: index) {
  affine.for %i = 0 to 8 {
    %0 = affine.load %m[symbol(%n) - %i * 2, %n mod 8] {tag} : memref<8x8xf32>
    affine.store %0, %m[%i, 0] : memref<8x8xf32>
    %1 = affine.vector_load %m[%i, 0] : memref<8x8xf32>, vector<4xf32>
    affine.vector_store %1, %m[%i, 4] : memref<8x8xf32>, vector<4xf32>
    affine.prefetch %m[%i + 1, 0], write, locality<2>, data : memref<8x8xf32>
    affine.dma_start %m[%i, 0], %m[0, symbol(%n)], %tag[0], %n, %n, %n : memref<8x8xf32>, memref<8x8xf32>, memref<1xi32>
    affine.dma_wait %tag[0], %n : memref<1xi32>
  }
  return
}
