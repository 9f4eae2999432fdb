// RUN: --mem2reg

func.func private @escape(memref<i32>)

// Two slots swap in a loop, and one is read before it is written.
func.func @swap(%c: i1, %x: i32) -> i32 {
  %a = memref.alloca() : memref<i32>
  %b = memref.alloca() : memref<i32>
  memref.store %x, %a[] : memref<i32>
  cf.br ^loop
^loop:
  %old_a = memref.load %a[] : memref<i32>
  %old_b = memref.load %b[] : memref<i32>
  memref.store %old_b, %a[] : memref<i32>
  memref.store %old_a, %b[] : memref<i32>
  cf.cond_br %c, ^loop, ^done
^unreachable:
  %never = memref.load %a[] : memref<i32>
  memref.store %never, %b[] : memref<i32>
  cf.br ^loop
^done:
  %r = memref.load %b[] : memref<i32>
  return %r : i32
}

// The inner slot qualifies once the one that holds it is gone.
func.func @indirect(%x: i32) -> i32 {
  %inner = memref.alloca() : memref<i32>
  %outer = memref.alloca() : memref<memref<i32>>
  memref.store %inner, %outer[] : memref<memref<i32>>
  %same = memref.load %outer[] : memref<memref<i32>>
  memref.store %x, %same[] : memref<i32>
  %r = memref.load %inner[] : memref<i32>
  return %r : i32
}

// A slot of a loop's body is not carried round the loop.
func.func @fresh_each_time(%c: i1, %x: i32) -> i32 {
  cf.br ^loop
^loop:
  %slot = memref.alloca() : memref<i32>
  cf.cond_br %c, ^write, ^read
^write:
  memref.store %x, %slot[] : memref<i32>
  cf.br ^read
^read:
  %r = memref.load %slot[] : memref<i32>
  cf.cond_br %c, ^loop, ^done
^done:
  return %r : i32
}

func.func @refusals(%c: i1, %x: i32, %i: index) {
  %passed = memref.alloca() : memref<i32>
  call @escape(%passed) : (memref<i32>) -> ()
  %pair = memref.alloca() : memref<2xi32>
  memref.store %x, %pair[%i] : memref<2xi32>
  %captured = memref.alloca() : memref<i32>
  scf.if %c {
    memref.store %x, %captured[] : memref<i32>
  }
  return
}
