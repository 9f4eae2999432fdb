// RUN: --peel-loops --canonicalize

func.func private @use(index)

func.func @first(%n: index, %x: index) -> index {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%s = %c0) -> index {
    %first = arith.cmpi eq, %i, %c0 : index
    %old = arith.select %first, %x, %s : index
    %new = arith.muli %old, %n : index
    scf.yield %new : index
  }
  return %r : index
}

func.func @last(%n: index) {
  affine.for %i = 0 to 8 {
    func.call @use(%i) : (index) -> ()
    affine.if affine_set<(i) : (i - 7 >= 0)>(%i) {
      func.call @use(%n) : (index) -> ()
    }
  }
  return
}
