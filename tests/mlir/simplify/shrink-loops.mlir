// RUN: --shrink-loops --canonicalize

func.func private @use(index)

// `n + 1` may wrap, so it is only taken below the old bound.
func.func @window(%k: index, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %end = arith.constant 100 : index
  scf.for %i = %c0 to %end step %c1 {
    %from = arith.cmpi sge, %i, %k : index
    %to = arith.cmpi sle, %i, %n : index
    %in = arith.andi %from, %to : i1
    scf.if %in {
      func.call @use(%i) : (index) -> ()
    }
  }
  return
}

// With a stride, a later start would meet other counters.
func.func @strided(%n: index) {
  affine.for %i = 0 to 100 step 2 {
    affine.if affine_set<(i)[n] : (n - 3 * i >= 0, i - 5 >= 0)>(%i)[%n] {
      func.call @use(%i) : (index) -> ()
    }
  }
  return
}

func.func @not_the_whole_body(%n: index) {
  affine.for %i = 0 to 100 {
    func.call @use(%n) : (index) -> ()
    affine.if affine_set<(i)[n] : (n - i >= 0)>(%i)[%n] {
      func.call @use(%i) : (index) -> ()
    }
  }
  return
}
