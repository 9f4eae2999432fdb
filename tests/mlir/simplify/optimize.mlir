// RUN: --optimize

// The guard becomes a bound, the buffer a value, and the first loop is dead.
func.func @together(%n: index, %out: memref<?xindex>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = arith.constant 32 : index
  %temporary = memref.alloc() : memref<32xindex>
  scf.for %i = %c0 to %end step %c1 {
    memref.store %c0, %temporary[%i] : memref<32xindex>
  }
  scf.for %i = %c0 to %end step %c1 {
    %in = arith.cmpi slt, %i, %n : index
    scf.if %in {
      %clamped = arith.minsi %i, %n : index
      memref.store %clamped, %temporary[%i] : memref<32xindex>
      %v = memref.load %temporary[%clamped] : memref<32xindex>
      memref.store %v, %out[%i] : memref<?xindex>
    }
  }
  memref.dealloc %temporary : memref<32xindex>
  return
}
