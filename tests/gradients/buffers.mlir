// Each public function is checked against differences. An index argument is 3, and so is each `?`.

func.func @in_place(%a: memref<?xf64>, %x: f64, %n: index) {
  %c1 = arith.constant 1 : index
  scf.for %i = %c1 to %n step %c1 {
    %h = arith.subi %i, %c1 : index
    %p = memref.load %a[%h] : memref<?xf64>
    %q = memref.load %a[%i] : memref<?xf64>
    %r = math.fma %p, %q, %x : f64
    memref.store %r, %a[%i] : memref<?xf64>
    %less = arith.cmpf olt, %p, %q : f64
    scf.if %less {
      %one = arith.constant 1.0 : f64
      memref.store %one, %a[%h] : memref<?xf64>
    }
  }
  return
}

func.func @overlapping_views(%a: memref<3x3xf64>, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = memref.transpose %a (i, j) -> (j, i) : memref<3x3xf64> to memref<3x3xf64, strided<[1, 3]>>
  %flat = memref.collapse_shape %a [[0, 1]] : memref<3x3xf64> into memref<9xf64>
  %diagonal = memref.reinterpret_cast %flat to offset: [0], sizes: [3], strides: [4] : memref<9xf64> to memref<3xf64, strided<[4]>>
  scf.for %i = %c0 to %n step %c1 {
    %row = memref.subview %a[%i, 0] [1, 3] [1, 1] : memref<3x3xf64> to memref<3xf64, strided<[1], offset: ?>>
    scf.for %j = %c0 to %n step %c1 {
      %p = memref.load %t[%i, %j] : memref<3x3xf64, strided<[1, 3]>>
      %q = memref.load %diagonal[%j] : memref<3xf64, strided<[4]>>
      %r = arith.mulf %p, %q : f64
      %s = math.cos %r : f64
      memref.store %s, %row[%j] : memref<3xf64, strided<[1], offset: ?>>
    }
  }
  %r = memref.load %flat[%n] : memref<9xf64>
  return %r : f64
}

func.func @scratch_of_changing_size(%in: memref<3xf64>, %out: memref<3xf64>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  scf.for %i = %c0 to %n step %c1 {
    %size = arith.addi %i, %c1 : index
    %tmp = memref.alloc(%size) : memref<?xf64>
    %part = memref.subview %in[0] [%size] [1] : memref<3xf64> to memref<?xf64, strided<[1]>>
    memref.copy %part, %tmp : memref<?xf64, strided<[1]>> to memref<?xf64>
    %length = memref.dim %tmp, %c0 : memref<?xf64>
    scf.for %j = %c0 to %length step %c1 {
      %v = memref.load %tmp[%j] : memref<?xf64>
      %old = memref.atomic_rmw mulf %v, %out[%i] : (f64, memref<3xf64>) -> f64
      stmt.reduce_to addf %old, %out[%j] : memref<3xf64>
    }
    memref.dealloc %tmp : memref<?xf64>
  }
  return
}

func.func @buffers_that_trade_places(%in: memref<2xf64>, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %a = memref.alloc() : memref<2xf64>
  %b = memref.alloca() : memref<2xf64>
  memref.copy %in, %a : memref<2xf64> to memref<2xf64>
  %r:2 = scf.for %i = %c0 to %n step %c1 iter_args(%old = %a, %new = %b) -> (memref<2xf64>, memref<2xf64>) {
    %p = memref.load %old[%c0] : memref<2xf64>
    %q = memref.load %old[%c1] : memref<2xf64>
    %product = arith.mulf %p, %q : f64
    %sum = arith.addf %p, %q : f64
    memref.store %product, %new[%c0] : memref<2xf64>
    memref.store %sum, %new[%c1] : memref<2xf64>
    scf.yield %new, %old : memref<2xf64>, memref<2xf64>
  }
  %v = memref.load %r#0[%c0] : memref<2xf64>
  memref.dealloc %a : memref<2xf64>
  return %v : f64
}

func.func @new_buffer_each_round(%x: f64, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %first = memref.alloc() : memref<f64>
  memref.store %x, %first[] : memref<f64>
  %r:2 = scf.while (%old = %first, %k = %c0) : (memref<f64>, index) -> (index, memref<f64>) {
    %more = arith.cmpi ult, %k, %n : index
    scf.condition(%more) %k, %old : index, memref<f64>
  } do {
  ^bb0(%k: index, %old: memref<f64>):
    %odd = arith.cmpi eq, %k, %c1 : index
    %new = scf.if %odd -> memref<f64> {
      scf.yield %old : memref<f64>
    } else {
      %fresh = memref.alloc() : memref<f64>
      %v = memref.load %old[] : memref<f64>
      %w = math.fma %v, %v, %x : f64
      memref.store %w, %fresh[] : memref<f64>
      memref.dealloc %old : memref<f64>
      scf.yield %fresh : memref<f64>
    }
    %next = arith.addi %k, %c1 : index
    scf.yield %new, %next : memref<f64>, index
  }
  %v = memref.load %r#1[] : memref<f64>
  memref.dealloc %r#1 : memref<f64>
  return %v : f64
}

memref.global "private" constant @table : memref<3xf64> = dense<[0.5, -1.5, 2.0]>

func.func @selected_buffer(%a: memref<3xf64>, %b: memref<3xf64>, %n: index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %table = memref.get_global @table : memref<3xf64>
  scf.for %i = %c0 to %n step %c1 {
    %odd = arith.cmpi eq, %i, %c1 : index
    %from = arith.select %odd, %table, %a : memref<3xf64>
    %to = arith.select %odd, %a, %b : memref<3xf64>
    %p = memref.load %from[%i] : memref<3xf64>
    %q = memref.load %to[%c1] : memref<3xf64>
    %r = arith.mulf %p, %q : f64
    memref.store %r, %to[%c1] : memref<3xf64>
  }
  return
}

func.func @indices_that_are_overwritten(%a: memref<3xf64>, %n: index) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %one = arith.constant 1.0 : f64
  %where = memref.alloca() : memref<index>
  memref.store %c1, %where[] : memref<index>
  %r = scf.for %i = %c0 to %n step %c1 iter_args(%p = %one) -> f64 {
    %j = memref.load %where[] : memref<index>
    memref.store %i, %where[] : memref<index>
    %v = memref.load %a[%j] : memref<3xf64>
    %q = arith.mulf %p, %v : f64
    scf.yield %q : f64
  }
  return %r : f64
}

func.func @reshaped(%a: memref<4xf64>) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %tmp = memref.alloca() : memref<4xf64>
  memref.copy %a, %tmp : memref<4xf64> to memref<4xf64>
  %shape = memref.alloca() : memref<2xindex>
  memref.store %c2, %shape[%c0] : memref<2xindex>
  memref.store %c2, %shape[%c1] : memref<2xindex>
  %square = memref.reshape %tmp(%shape) : (memref<4xf64>, memref<2xindex>) -> memref<?x?xf64>
  memref.store %c1, %shape[%c1] : memref<2xindex>
  %v = memref.load %square[%c1, %c0] : memref<?x?xf64>
  return %v : f64
}

func.func @statements(%alpha: f64, %a: memref<2x2xf64>, %c: memref<2x2xf64>) -> f64 {
  %c1 = arith.constant 1 : index
  %before = stmt.mark_version %c : memref<2x2xf64>
  stmt.matmul %alpha * %a * %a + %alpha * %c : memref<2x2xf64>, memref<2x2xf64>, memref<2x2xf64>
  %v = stmt.load_at_version %before[%c1, %c1] : tensor<2x2xf64>
  %r = math.sin %v : f64
  return %r : f64
}

// Only the first store is a plain accumulation.
func.func @accumulations(%a: memref<2xf64>, %x: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %old = memref.load %a[%c0] : memref<2xf64>
  %again = memref.load %a[%c0] : memref<2xf64>
  %product = arith.mulf %old, %again : f64
  %sum = arith.addf %product, %old : f64
  memref.store %sum, %a[%c0] : memref<2xf64>
  %stale = memref.load %a[%c1] : memref<2xf64>
  memref.store %x, %a[%c1] : memref<2xf64>
  %late = arith.addf %stale, %sum : f64
  memref.store %late, %a[%c1] : memref<2xf64>
  %other = memref.load %a[%c1] : memref<2xf64>
  %first = memref.load %a[%c0] : memref<2xf64>
  %p = arith.mulf %first, %x : f64
  %moved = arith.addf %other, %p : f64
  memref.store %moved, %a[%c0] : memref<2xf64>
  return %sum : f64
}

func.func @bytes_viewed_as_floats(%a: memref<2xf64>, %x: f64) -> f64 {
  %c0 = arith.constant 0 : index
  %c8 = arith.constant 8 : index
  %r = memref.alloca_scope -> f64 {
    %bytes = memref.alloca() : memref<24xi8>
    %floats = memref.view %bytes[%c8][] : memref<24xi8> to memref<2xf64>
    scf.forall (%i) in (2) {
      %v = memref.load %a[%i] : memref<2xf64>
      %p = arith.mulf %v, %x : f64
      memref.store %p, %floats[%i] : memref<2xf64>
    }
    %w = memref.load %floats[%c0] : memref<2xf64>
    memref.alloca_scope.return %w : f64
  }
  return %r : f64
}
