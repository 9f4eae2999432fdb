// RUN: --int-range-optimizations

func.func private @use(i1, index)

// The counter is one of 0, 4 and 8.
func.func @counter() {
  %zero = arith.constant 0 : index
  %four = arith.constant 4 : index
  %nine = arith.constant 9 : index
  %twelve = arith.constant 12 : index
  scf.for %i = %zero to %twelve step %four {
    %below = arith.cmpi ult, %i, %nine : index
    %same = arith.remsi %i, %nine : index
    func.call @use(%below, %same) : (i1, index) -> ()
  }
  return
}

func.func @affine(%m: memref<?xf32>) {
  %zero = arith.constant 0 : index
  %size = memref.dim %m, %zero : memref<?xf32>
  affine.for %i = 0 to %size {
    %is_natural = index.cmp sge(%i, %zero)
    %tile = affine.apply affine_map<(d) -> ((d mod 8) floordiv 8)>(%i)
    func.call @use(%is_natural, %tile) : (i1, index) -> ()
  }
  return
}

// A sum that keeps growing wraps round, so its sign is not known.
func.func @wraps(%again: i1) -> i1 {
  %zero = arith.constant 0 : i8
  %one = arith.constant 1 : i8
  cf.br ^loop(%zero : i8)
^loop(%x: i8):
  %next = arith.addi %x, %one : i8
  cf.cond_br %again, ^loop(%next : i8), ^done
^done:
  %is_natural = arith.cmpi sge, %x, %zero : i8
  return %is_natural : i1
}

// Only the narrower number is positive in an index of any width.
func.func @index_width(%wide: i32, %narrow: i16) -> (i1, i1) {
  %zero = arith.constant 0 : index
  %a = arith.index_castui %wide : i32 to index
  %b = arith.index_castui %narrow : i16 to index
  %maybe = arith.cmpi sge, %a, %zero : index
  %surely = arith.cmpi sge, %b, %zero : index
  return %maybe, %surely : i1, i1
}
