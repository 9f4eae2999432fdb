// RUN: --schedule='steps={parallelize sum; parallelize atomic atomic; parallelize flagged atomic; parallelize parts partial; carry dot cell}'

// A partial sum may wrap where the running sum did not, so the flag goes.
func.func @carried(%m: memref<?xi32>, %n: index, %start: i32) -> i32 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %r = scf.for %i = %zero to %n step %one iter_args(%sum = %start) -> i32 {
    %x = memref.load %m[%i] : memref<?xi32>
    %next = arith.addi %sum, %x overflow<nsw> : i32
    scf.yield %next : i32
  } {label = "sum"}
  return %r : i32
}

func.func @atomic(%bins: memref<4xi32>, %x: i32) {
  affine.for %i = 0 to 64 {
    %old = affine.load %bins[%i mod 4] : memref<4xi32>
    %new = arith.maxsi %x, %old : i32
    affine.store %new, %bins[%i mod 4] : memref<4xi32>
  } {label = "atomic"}
  affine.for %i = 0 to 64 {
    %bin = affine.apply affine_map<(i) -> (i mod 4)>(%i)
    stmt.reduce_to addi %x, %bins[%bin] : memref<4xi32>
  } {label = "flagged"}
  return
}

func.func @partial(%total: memref<f32>, %x: f32) {
  affine.for %i = 0 to 4 {
    %old = affine.load %total[] : memref<f32>
    %new = arith.addf %old, %x fastmath<reassoc> : f32
    affine.store %new, %total[] : memref<f32>
  } {label = "parts"}
  return
}

// The order stays, so this needs no flag.
func.func @kept(%m: memref<?xf32>, %n: index) {
  %cell = memref.alloca() {label = "cell"} : memref<f32>
  affine.for %i = 0 to %n {
    %x = affine.load %m[%i] : memref<?xf32>
    %old = affine.load %cell[] : memref<f32>
    %new = arith.addf %old, %x : f32
    affine.store %new, %cell[] : memref<f32>
  } {label = "dot"}
  return
}
