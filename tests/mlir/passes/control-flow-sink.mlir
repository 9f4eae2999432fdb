// RUN: --control-flow-sink

func.func private @use(i32)

// A chain goes to the branch that needs it. What both need stays, and so does a load.
func.func @branches(%c: i1, %x: i32, %m: memref<i32>) {
  %square = arith.muli %x, %x : i32
  %cube = arith.muli %square, %x : i32
  %both = arith.addi %x, %x : i32
  %loaded = memref.load %m[] : memref<i32>
  scf.if %c {
    %sum = arith.addi %cube, %both : i32
    func.call @use(%sum) : (i32) -> ()
  } else {
    %sum = arith.addi %loaded, %both : i32
    func.call @use(%sum) : (i32) -> ()
  }
  return
}

// Nothing moves to where it would run more often.
func.func @loops(%c: i1, %x: i32, %n: index) {
  %a = arith.muli %x, %x : i32
  %b = arith.addi %x, %x : i32
  scf.for %i = %n to %n step %n {
    scf.if %c {
      func.call @use(%a) : (i32) -> ()
    }
  }
  cf.br ^again
^again:
  scf.if %c {
    func.call @use(%b) : (i32) -> ()
  }
  cf.br ^again
}

// The quotient is a symbol only at the top of the function.
func.func @symbol(%c: i1, %x: index, %y: index, %v: i32, %m: memref<?xi32>) {
  %quotient = arith.divui %x, %y : index
  scf.if %c {
    %at = arith.addi %quotient, %x : index
    affine.store %v, %m[symbol(%at)] : memref<?xi32>
  }
  return
}
