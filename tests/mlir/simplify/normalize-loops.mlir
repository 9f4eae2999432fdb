// RUN: --normalize-loops

func.func private @use(index)

// The length of the last loop may not fit in an index.
func.func @loops(%a: index, %b: index) {
  %c3 = arith.constant 3 : index
  %c20 = arith.constant 20 : index
  affine.for %i = %a to %b step 4 {
    func.call @use(%i) : (index) -> ()
  }
  scf.for %i = %c3 to %c20 step %c3 {
    func.call @use(%i) : (index) -> ()
  }
  scf.for %i = %a to %b step %c3 {
    func.call @use(%i) : (index) -> ()
  }
  return
}
