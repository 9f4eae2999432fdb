// RUN: --hoist-ifs

func.func private @use(index)

func.func @merged_and_hoisted(%n: index) {
  affine.for %i = 0 to 8 {
    affine.if affine_set<()[n] : (n - 3 >= 0)>()[%n] {
      func.call @use(%i) : (index) -> ()
    }
    affine.if affine_set<()[n] : (n - 3 >= 0)>()[%n] {
      func.call @use(%n) : (index) -> ()
    }
  }
  return
}

// The condition may be poison if the loop does not run.
func.func @both_sides(%c: i1, %a: index, %b: index, %step: index) -> index {
  %r = scf.for %i = %a to %b step %step iter_args(%s = %a) -> index {
    %t = scf.if %c -> index {
      %sum = arith.addi %s, %i : index
      scf.yield %sum : index
    } else {
      %product = arith.muli %s, %i : index
      scf.yield %product : index
    }
    scf.yield %t : index
  }
  return %r : index
}
