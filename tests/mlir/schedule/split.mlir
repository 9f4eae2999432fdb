// RUN: --schedule='steps={split even 4; split uneven 4; separate_tail uneven.0; split symbolic 8}'

func.func @affine(%m: memref<?xindex>) {
  affine.for %i = 0 to 16 {
    affine.store %i, %m[%i] : memref<?xindex>
  } {label = "even"}
  affine.for %i = 1 to 21 step 2 {
    affine.store %i, %m[%i] : memref<?xindex>
  } {label = "uneven"}
  return
}

// The end is clamped, since the bounds of an empty loop may be too far apart to subtract.
func.func @carried(%from: index, %to: index) -> index {
  %one = arith.constant 1 : index
  %r = scf.for %i = %from to %to step %one iter_args(%x = %from) -> index {
    %y = arith.subi %i, %x : index
    scf.yield %y : index
  } {label = "symbolic"}
  return %r : index
}
