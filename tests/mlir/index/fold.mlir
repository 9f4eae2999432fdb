// RUN: --canonicalize --verify-roundtrip

// A sum holds at any width. The rest differ at 32 bits, and stay.
func.func @widths() -> (index, index, i1, index, index) {
  %big = index.constant 4294967296
  %two = index.constant 2
  %far = index.constant 32
  %0 = index.add %big, %two
  %1 = index.divu %big, %two
  %2 = index.cmp ugt(%big, %two)
  %3 = index.shl %two, %far
  %4 = index.sizeof
  return %0, %1, %2, %3, %4 : index, index, i1, index, index
}

// -715827882 and 255.
func.func @portable() -> (index, index) {
  %low = index.constant -2147483648
  %three = index.constant 3
  %byte = arith.constant -1 : i8
  %0 = index.ceildivs %low, %three
  %1 = index.castu %byte : i8 to index
  return %0, %1 : index, index
}

// A difference may wrap, so only its equality with zero is that of the operands.
func.func @comparisons(%x: index, %y: index) -> (i1, i1, i1, index) {
  %zero = index.constant 0
  %one = index.constant 1
  %d = index.sub %x, %y
  %0 = index.cmp eq(%d, %zero)
  %1 = index.cmp slt(%d, %zero)
  %m = index.maxs %x, %one
  %2 = index.cmp ugt(%m, %zero)
  %3 = index.maxs %zero, %m
  return %0, %1, %2, %3 : i1, i1, i1, index
}
