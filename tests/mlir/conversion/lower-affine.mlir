// RUN: --lower-affine --allow-unregistered-dialect --split-input-file --verify-diagnostics

func.func @divisions(%x: index) -> (index, index, index) {
  %rest = affine.apply affine_map<(d0) -> (d0 mod 7)>(%x)
  %down = affine.apply affine_map<(d0) -> (d0 floordiv 7)>(%x)
  %up = affine.apply affine_map<(d0) -> (d0 ceildiv 7)>(%x)
  return %rest, %down, %up : index, index, index
}

// -----

func.func @guarded_sum(%m: memref<?xf32>, %n: index, %zero: f32) -> f32 {
  %sum = affine.for %i = max affine_map<()[s0] -> (0, s0 - 8)>()[%n] to %n step 2 iter_args(%acc = %zero) -> f32 {
    %next = affine.if affine_set<(d0)[s0] : (d0 - 3 >= 0, s0 - 9 == 0)>(%i)[%n] -> f32 {
      %v = affine.load %m[%i * 2 + 1] : memref<?xf32>
      affine.yield %v : f32
    } else {
      affine.store %acc, %m[%i] : memref<?xf32>
      affine.yield %acc : f32
    }
    affine.yield %next : f32
  }
  return %sum : f32
}

// -----

func.func @reductions(%n: index, %x: f32, %k: i8) -> (f32, i8) {
  %r:2 = affine.parallel (%i) = (0) to (min(symbol(%n), 9)) reduce ("maximumf", "andi") -> (f32, i8) {
    affine.yield %x, %k : f32, i8
  }
  return %r#0, %r#1 : f32, i8
}

// -----

func.func @digits(%x: index, %radix: index, %y: index) -> index {
  %d:3 = affine.delinearize_index %x into (%radix, 4) : index, index, index
  %back = affine.linearize_index [%d#2, %y] by (5) : index
  return %back : index
}

// -----

func.func @transfers(%far: memref<64xf32>, %near: memref<8xf32, 1>, %tag: memref<2xi32>, %i: index, %n: index) {
  affine.prefetch %far[%i + 8], read, locality<2>, data : memref<64xf32>
  affine.dma_start %far[%i], %near[0], %tag[1], %n, %i, %i : memref<64xf32>, memref<8xf32, 1>, memref<2xi32>
  affine.dma_wait %tag[1], %n : memref<2xi32>
  %v = affine.vector_load %near[4] : memref<8xf32, 1>, vector<4xf32>
  affine.vector_store %v, %far[%i] : memref<64xf32>, vector<4xf32>
  return
}

// -----

func.func @negative_divisor(%x: index) -> index {
  // expected-error@+2 {{'affine.apply' op was not converted}}
  // expected-note@+1 {{it divides by -2, which is not positive}}
  %y = affine.apply affine_map<(d0) -> (d0 floordiv -2)>(%x)
  return %y : index
}

// -----

func.func @no_neutral_value(%x: f32) -> f32 {
  // expected-error@+2 {{'affine.parallel' op was not converted}}
  // expected-note@+1 {{'assign' has no neutral value}}
  %r = affine.parallel (%i) = (0) to (4) reduce ("assign") -> f32 {
    affine.yield %x : f32
  }
  return %r : f32
}

// -----

func.func @uses_itself_in_dead_code(%x: index) -> index {
  return %x : index
^dead:
  %y = affine.linearize_index [%y] by (4) : index
  return %y : index
}
