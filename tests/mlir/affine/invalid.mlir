// RUN: --split-input-file --verify-diagnostics --allow-unregistered-dialect

func.func @f(%n: index, %m: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    // expected-note@+1 {{it is defined here}}
    %0 = arith.muli %i, %i : index
    // expected-error@+1 {{no affine function}}
    %1 = affine.load %m[%0] : memref<8xf32>
  }
  return
}

// -----

func.func @f(%n: index, %m: memref<8xf32>) {
  // expected-note@+1 {{it is defined here}}
  affine.for %i = 0 to 8 {
    // expected-error@+1 {{a symbol that may change}}
    affine.for %j = 0 to %i {
    }
  }
  return
}

// -----

func.func @f(%n: index, %m: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    %0 = affine.apply affine_map<(d0) -> (d0 + 1)>(%i)
    // expected-error@+1 {{depends on a loop counter}}
    %1 = affine.apply affine_map<()[s0] -> (s0 * 2)>()[%0]
  }
  return
}

// -----

func.func @f(%n: index, %m: memref<8xindex>) {
  affine.for %i = 0 to 8 {
    // expected-note@+1 {{it is defined here}}
    %0 = scf.execute_region -> index {
      %1 = memref.load %m[%i] : memref<8xindex>
      scf.yield %1 : index
    }
    // expected-error@+1 {{a symbol that may change}}
    affine.store %n, %m[symbol(%0)] : memref<8xindex>
  }
  return
}

// -----

func.func @f(%n: index, %m: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    // expected-note@+1 {{it is defined here}}
    %0 = affine.if affine_set<() : (0 == 0)>() -> index {
      affine.yield %i : index
    } else {
      affine.yield %n : index
    }
    // expected-error@+1 {{a symbol that may change}}
    %1 = affine.load %m[symbol(%0)] : memref<8xf32>
  }
  return
}

// -----

func.func @f(%n: index, %m: memref<8xf32>) {
  // expected-error@+1 {{needs 1 subscripts, not 2}}
  %0 = affine.load %m[0, 0] : memref<8xf32>
  return
}

// -----

func.func @f(%n: index, %m: memref<8xf32>) {
  // expected-error@+1 {{needs 1 dimensions and 0 symbols, not 0 and 1}}
  %0 = affine.min affine_map<(d0) -> (d0)>()[%n]
  return
}

// -----

func.func @f(%n: index, %m: memref<8xf32>) {
  // expected-error@+1 {{needs a positive step}}
  affine.for %i = 0 to 8 step 0 {
  }
  return
}

// -----

func.func @f(%n: index, %m: memref<8xf32>) {
  // expected-error@+1 {{several results needs `min`}}
  affine.for %i = 0 to affine_map<() -> (1, 2)>() {
  }
  return
}

// -----

func.func @f(%n: index, %m: memref<8xf32>) {
  %0 = affine.for %i = 0 to 8 iter_args(%p = %n) -> index {
    // expected-error@+1 {{needs operands of the types}}
    affine.yield %m : memref<8xf32>
  }
  return
}

// -----

func.func @f(%n: index, %m: memref<8xf32>) {
  // expected-error@+1 {{needs an `else` region}}
  %0 = affine.if affine_set<() : (0 == 0)>() -> index {
    affine.yield %n : index
  }
  return
}

// -----

func.func @f(%n: index, %m: memref<8xf32>) {
  // expected-error@+1 {{a group of lower and of upper bounds}}
  affine.parallel (%i, %j) = (0) to (8, 8) {
  }
  return
}

// -----

func.func @f(%n: index, %m: memref<8xf32>) {
  // expected-error@+1 {{cannot reduce index by addf}}
  %0 = affine.parallel (%i) = (0) to (8) reduce ("addf") -> index {
    affine.yield %i : index
  }
  return
}

// -----

func.func @f(%n: index, %m: memref<8xf32>) {
  // expected-error@+1 {{has 3 digits, but a basis of 1}}
  %0:3 = affine.delinearize_index %n into (4) : index, index, index
  return
}

// -----

func.func @f(%n: index, %m: memref<8xf32>) {
  // expected-error@+1 {{operands that fit}}
  "affine.dma_wait"(%m, %n) : (memref<8xf32>, index) -> ()
  return
}

// -----

func.func @f(%m: memref<8xf32>) {
  %0 = affine.load %m[%i] : memref<8xf32>
  // expected-error@+1 {{already used before the region}}
  affine.for %i = 0 to 8 {
  }
  return
}

// -----

func.func @f(%m: memref<8xf32>) {
  // expected-error@+1 {{needs a vector with a dimension}}
  %0 = affine.vector_load %m[0] : memref<8xf32>, vector<f32>
  return
}

// -----

// An unregistered op may be a constant, and may begin an affine scope.
func.func @accepted(%m: memref<8xf32>) {
  affine.for %i = 0 to 8 {
    %0 = "x.constant"() : () -> index
    %1 = affine.load %m[symbol(%0)] : memref<8xf32>
    "x.scope"() ({
      %2 = affine.load %m[symbol(%i)] : memref<8xf32>
      "x.end"() : () -> ()
    }) : () -> ()
  }
  return
}
