// RUN: --canonicalize --mlir-print-local-scope

func.func @constants() -> (index, index, index) {
  %x = arith.constant -7 : index
  %four = arith.constant 4 : index
  %0:2 = affine.delinearize_index %x into (%four) : index, index
  %1 = affine.linearize_index [%x, %four] by (5) : index
  return %0#0, %0#1, %1 : index, index, index
}

// A basis cannot hold a zero.
func.func @zero_radix(%x: index) -> index {
  %zero = arith.constant 0 : index
  %0:2 = affine.delinearize_index %x into (%zero) : index, index
  return %0#1 : index
}

func.func @unit_radices(%x: index, %y: index) -> (index, index, index, index) {
  %0:3 = affine.delinearize_index %x into (1, 4) : index, index, index
  %1 = affine.linearize_index disjoint [%x, %y] by (1) : index
  %2 = affine.linearize_index [%x, %y] by (1) : index
  return %0#1, %0#2, %1, %2 : index, index, index, index
}

func.func @same_tail(%x: index, %y: index, %z: index) -> (index, index, index) {
  %0 = affine.linearize_index disjoint [%x, %y, %z] by (6, 4, 8) : index
  %1:3 = affine.delinearize_index %0 into (2, 12, 8) : index, index, index
  return %1#0, %1#1, %1#2 : index, index, index
}

func.func @finer_tail(%x: index, %y: index) -> (index, index, index) {
  %0 = affine.linearize_index disjoint [%x, %y] by (3, 8) : index
  %1:3 = affine.delinearize_index %0 into (3, 2, 4) : index, index, index
  return %1#0, %1#1, %1#2 : index, index, index
}

func.func @rejoined(%x: index, %n: index) -> (index, index, index) {
  %0:3 = affine.delinearize_index %x into (3, %n) : index, index, index
  %1 = affine.linearize_index [%0#1, %0#2] by (3, %n) : index
  %2:2 = affine.delinearize_index %n into (8) : index, index
  %3 = affine.apply affine_map<()[s0, s1] -> (s0 * 8 + s1 + 1)>()[%2#0, %2#1]
  return %0#0, %1, %3 : index, index, index
}

// The radix that the linearization gives its first digit is not yet there at the delinearization.
func.func @late_radix(%x: index, %n: index) -> (index, index) {
  %0:3 = affine.delinearize_index %x into (3, 5) : index, index, index
  %late = arith.muli %n, %n : index
  %1 = affine.linearize_index [%0#0, %0#1, %n] by (%late, 3, 7) : index
  return %1, %0#2 : index, index
}
