// RUN: not plica-opt --schedule='steps={vectorize strided}'
// RUN: not plica-opt --schedule='steps={vectorize guarded}'
// RUN: not plica-opt --schedule='steps={vectorize clamped}'
// RUN: --schedule='steps={vectorize shifted; vectorize rows; vectorize columns; vectorize before_last; cache window @window:0}'

// Both rounds store to element 0, since 2^34 * 2^30 wraps around.
func.func @strided(%m: memref<?xindex>) {
  %scale = arith.constant 0x40000000 : index
  affine.for %i = 0 to 0x800000000 step 0x400000000 {
    %at = arith.muli %i, %scale : index
    memref.store %i, %m[%at] : memref<?xindex>
  } {label = "strided"}
  return
}

// The condition holds in three rounds if %n is the greatest index.
func.func @guarded(%m: memref<index>, %n: index) {
  affine.for %i = 0 to 4 {
    %sum = arith.addi %i, %n : index
    %wraps = arith.cmpi slt, %sum, %n : index
    scf.if %wraps {
      memref.store %i, %m[] : memref<index>
    }
  } {label = "guarded"}
  return
}

// If %n + 1 wraps around, the clamped sums are %n and then 0 again and again.
func.func @clamped(%m: memref<?xindex>, %n: index) {
  %zero = arith.constant 0 : index
  affine.for %i = 0 to 4 {
    %sum = arith.addi %i, %n : index
    %is_positive = arith.cmpi sgt, %n, %zero : index
    scf.if %is_positive {
      %clamped = arith.maxsi %sum, %zero : index
      %at = arith.subi %n, %clamped : index
      memref.store %i, %m[%at] : memref<?xindex>
    }
  } {label = "clamped"}
  return
}

// None of these can be harmed by a wrap, though some of the sums may wrap.
func.func @harmless(%m: memref<?xindex>, %n: index, %offset: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %width = arith.constant 1024 : index
  scf.for %i = %zero to %n step %one {
    %at = arith.addi %i, %offset : index
    %fits = arith.cmpi slt, %at, %n : index
    scf.if %fits {
      memref.store %i, %m[%at] : memref<?xindex>
    }
  } {label = "shifted"}
  scf.for %i = %zero to %n step %one {
    %row = arith.muli %i, %width : index
    scf.for %j = %zero to %width step %one {
      %at = arith.addi %row, %j : index
      memref.store %i, %m[%at] : memref<?xindex>
    } {label = "columns"}
  } {label = "rows"}
  %last = arith.subi %n, %one : index
  scf.for %i = %zero to %last step %one {
    %x = memref.load %m[%last] : memref<?xindex>
    memref.store %x, %m[%i] : memref<?xindex>
  } {label = "before_last"}
  return
}

func.func @window(%m: memref<?xindex>) {
  %one = arith.constant 1 : index
  %four = arith.constant 4 : index
  scf.for %from = %one to %four step %one {
    %to = arith.addi %from, %four : index
    scf.for %i = %from to %to step %one {
      memref.store %i, %m[%i] : memref<?xindex>
    }
  } {label = "window"}
  return
}
