// Functions on which stock rules fire that a short random search may not reach.

func.func @negations(%x: i4, %y: i4, %a: f8E5M2, %b: f8E5M2) -> (i4, f8E5M2, f8E5M2) {
  %minus = arith.constant -1 : i4
  %negated = arith.muli %y, %minus overflow<nsw> : i4
  %sum = arith.addi %x, %negated overflow<nsw> : i4
  %na = arith.negf %a : f8E5M2
  %nb = arith.negf %b : f8E5M2
  %product = arith.mulf %na, %nb : f8E5M2
  %quotient = arith.divf %na, %nb : f8E5M2
  return %sum, %product, %quotient : i4, f8E5M2, f8E5M2
}

func.func @merged_constants(%x: i4) -> (i4, i4, i4, i4, i4, i4) {
  %two = arith.constant 2 : i4
  %three = arith.constant 3 : i4
  %0 = arith.muli %x, %two overflow<nsw, nuw> : i4
  %1 = arith.muli %0, %three overflow<nsw, nuw> : i4
  %2 = arith.addi %x, %two overflow<nsw, nuw> : i4
  %3 = arith.subi %two, %x overflow<nsw, nuw> : i4
  %4 = arith.addi %2, %three overflow<nsw, nuw> : i4
  %5 = arith.addi %3, %three overflow<nsw, nuw> : i4
  %6 = arith.subi %2, %three overflow<nsw, nuw> : i4
  %7 = arith.subi %three, %3 overflow<nsw, nuw> : i4
  %8 = arith.subi %3, %two overflow<nsw, nuw> : i4
  return %1, %4, %5, %6, %7, %8 : i4, i4, i4, i4, i4, i4
}

func.func @signed_extensions(%x: i4, %y: i4) -> (i8, i8, i8, i1, index, i6, i2, f16) {
  %a = arith.extsi %x : i4 to i8
  %b = arith.extsi %y : i4 to i8
  %0 = arith.andi %a, %b : i8
  %1 = arith.ori %a, %b : i8
  %2 = arith.xori %a, %b : i8
  %3 = arith.cmpi eq, %a, %b : i8
  %4 = arith.index_cast %a : i8 to index
  %5 = arith.trunci %a : i8 to i6
  %6 = arith.trunci %a : i8 to i2
  %7 = arith.sitofp %a : i8 to f32
  %8 = arith.truncf %7 : f32 to f16
  return %0, %1, %2, %3, %4, %5, %6, %8 : i8, i8, i8, i1, index, i6, i2, f16
}

func.func @unsigned_extensions(%x: i4, %y: i4) -> (i8, i8, i8, i1, index, i6, i16, f16) {
  %a = arith.extui %x : i4 to i8
  %b = arith.extui %y : i4 to i8
  %0 = arith.andi %a, %b : i8
  %1 = arith.ori %a, %b : i8
  %2 = arith.xori %a, %b : i8
  %3 = arith.cmpi ne, %a, %b : i8
  %4 = arith.index_castui %a : i8 to index
  %5 = arith.trunci %a : i8 to i6
  %6 = arith.extsi %a : i8 to i16
  %7 = arith.uitofp %a : i8 to f32
  %8 = arith.truncf %7 : f32 to f16
  return %0, %1, %2, %3, %4, %5, %6, %8 : i8, i8, i8, i1, index, i6, i16, f16
}

func.func @logarithms() -> (f32, f32, f32, f32, f32) {
  %x = arith.constant 2.0 : f32
  %0 = math.sqrt %x : f32
  %1 = math.log %x : f32
  %2 = math.log2 %x : f32
  %3 = math.log10 %x : f32
  %4 = math.log1p %x : f32
  return %0, %1, %2, %3, %4 : f32, f32, f32, f32, f32
}

func.func @booleans(%x: i4, %y: i4) -> (i1, i1, i4, i4, i4) {
  %yes = arith.constant true
  %no = arith.constant false
  %less = arith.cmpi slt, %x, %y : i4
  %0 = arith.xori %less, %yes : i1
  %1 = arith.select %less, %no, %yes : i1
  %low, %high = arith.mulsi_extended %x, %y : i4
  %2 = arith.select %0, %x, %y : i4
  %3 = arith.select %0, %2, %low : i4
  %4 = arith.select %0, %low, %2 : i4
  return %0, %1, %low, %3, %4 : i1, i1, i4, i4, i4
}

// -----

func.func private @double(%x: i4) -> i4 {
  %0 = arith.addi %x, %x : i4
  return %0 : i4
}

func.func @known_callee(%x: i4) -> i4 {
  %f = func.constant @double : (i4) -> i4
  %0 = call_indirect %f(%x) : (i4) -> i4
  return %0 : i4
}

func.func @switches(%flag: i2, %x: i2) -> i2 {
  cf.switch %flag : i2, [default: ^next]
^next:
  cf.switch %flag : i2, [default: ^end(%flag : i2), 1: ^hop(%x : i2)]
^hop(%passed: i2):
  cf.br ^end(%passed : i2)
^end(%result: i2):
  return %result : i2
}

func.func @untouched_tensor(%t: tensor<2xi8>, %m: memref<4xindex>) -> tensor<2xi8> {
  %0 = scf.forall (%i) in (4) shared_outs(%s = %t) -> tensor<2xi8> {
    memref.store %i, %m[%i] : memref<4xindex>
  }
  return %0 : tensor<2xi8>
}

// -----

func.func @extremes(%x: index, %y: index) -> (index, index, index, index, index, index) {
  %0 = affine.min affine_map<()[a] -> (a + 1)>()[%x]
  %1 = affine.max affine_map<()[a] -> (a - 1)>()[%x]
  %2 = affine.min affine_map<()[a, b] -> (a, b * 2, a)>()[%x, %y]
  %3 = affine.max affine_map<()[a, b] -> (a, b * 2, a)>()[%x, %y]
  %4 = affine.min affine_map<()[a] -> (3, a)>()[%2]
  %5 = affine.max affine_map<()[a] -> (3, a)>()[%3]
  return %0, %1, %2, %3, %4, %5 : index, index, index, index, index, index
}

func.func @known_set(%x: i4, %y: i4) -> (i4, i4) {
  %0 = affine.if affine_set<() : (0 == 0)>() -> i4 { affine.yield %x : i4 } else { affine.yield %y : i4 }
  %1 = affine.if affine_set<() : (1 == 0)>() -> i4 { affine.yield %x : i4 } else { affine.yield %y : i4 }
  return %0, %1 : i4, i4
}

func.func @subscripts(%m: memref<8xi8>, %i: index, %x: i8) {
  %open = memref.cast %m : memref<8xi8> to memref<?xi8>
  %j = affine.apply affine_map<()[i] -> (i floordiv 2 + 1)>()[%i]
  affine.store %x, %open[symbol(%j)] : memref<?xi8>
  affine.prefetch %open[symbol(%j)], read, locality<1>, data : memref<?xi8>
  %v = affine.vector_load %m[symbol(%j)] : memref<8xi8>, vector<2xi8>
  affine.vector_store %v, %m[symbol(%j) + 1] : memref<8xi8>, vector<2xi8>
  return
}

func.func @transfers(%from: memref<8xi8>, %to: memref<8xi8, 1>, %tag: memref<1xi32>, %i: index) {
  %zero = arith.constant 0 : index
  %two = arith.constant 2 : index
  %source = memref.cast %from : memref<8xi8> to memref<?xi8>
  %flag = memref.cast %tag : memref<1xi32> to memref<?xi32>
  affine.dma_start %source[symbol(%i)], %to[1], %flag[0], %two : memref<?xi8>, memref<8xi8, 1>, memref<?xi32>
  affine.dma_wait %flag[0], %two : memref<?xi32>
  memref.dma_start %source[%two], %to[%i], %two, %flag[%zero] : memref<?xi8>, memref<8xi8, 1>, memref<?xi32>
  memref.dma_wait %flag[%zero], %two : memref<?xi32>
  return
}

// -----

func.func @only_written(%x: i8, %i: index) -> i8 {
  %heap = memref.alloc() : memref<4xi8>
  %stack = memref.alloca() : memref<4xi8>
  %first = memref.alloc() : memref<2xi8>
  %grown = memref.realloc %first : memref<2xi8> to memref<4xi8>
  memref.store %x, %heap[%i] : memref<4xi8>
  memref.store %x, %stack[%i] : memref<4xi8>
  memref.store %x, %grown[%i] : memref<4xi8>
  memref.dealloc %heap : memref<4xi8>
  return %x : i8
}

func.func @through_casts(%m: memref<8xi8>, %other: memref<8xi8>, %i: index) -> (i8, memref<2xi16>, memref<2xi8, strided<[2], offset: 1>>) {
  %open = memref.cast %m : memref<8xi8> to memref<?xi8>
  memref.copy %open, %other : memref<?xi8> to memref<8xi8>
  %0 = memref.load %open[%i] : memref<?xi8>
  %1 = memref.view %open[%i][] : memref<?xi8> to memref<2xi16>
  %2 = memref.subview %open[1] [2] [2] : memref<?xi8> to memref<2xi8, strided<[2], offset: 1>>
  return %0, %1, %2 : i8, memref<2xi16>, memref<2xi8, strided<[2], offset: 1>>
}

func.func @view_of_allocation(%x: i16, %i: index) -> memref<4xi8> {
  %m = memref.alloc() : memref<4xi8>
  %open = memref.cast %m : memref<4xi8> to memref<?xi8>
  %wide = memref.view %open[%i][] : memref<?xi8> to memref<i16>
  memref.store %x, %wide[] : memref<i16>
  return %m : memref<4xi8>
}

func.func @size_of_reshape(%m: memref<6xi8>, %shape: memref<2xindex>, %i: index) -> index {
  %two = arith.constant 2 : index
  %three = arith.constant 3 : index
  affine.store %two, %shape[0] : memref<2xindex>
  affine.store %three, %shape[1] : memref<2xindex>
  %0 = memref.reshape %m(%shape) : (memref<6xi8>, memref<2xindex>) -> memref<?x?xi8>
  affine.store %three, %shape[0] : memref<2xindex>
  %1 = memref.dim %0, %i : memref<?x?xi8>
  return %1 : index
}

func.func @same_view(%m: memref<8xi8>) -> (memref<8xi8>, memref<8xi8>, memref<2xi8, strided<[3], offset: 1>>) {
  %0 = memref.subview %m[0] [8] [1] : memref<8xi8> to memref<8xi8>
  %1 = memref.reinterpret_cast %m to offset: [0], sizes: [8], strides: [1] : memref<8xi8> to memref<8xi8>
  %2 = memref.reinterpret_cast %1 to offset: [1], sizes: [2], strides: [3] : memref<8xi8> to memref<2xi8, strided<[3], offset: 1>>
  return %0, %1, %2 : memref<8xi8>, memref<8xi8>, memref<2xi8, strided<[3], offset: 1>>
}

func.func @regrouped(%m: memref<2x3x2xi8>) -> (memref<2x3x2xi8>, memref<12xi8>, memref<6x2xi8>) {
  %0 = memref.collapse_shape %m [[0, 1], [2]] : memref<2x3x2xi8> into memref<6x2xi8>
  %1 = memref.collapse_shape %0 [[0, 1]] : memref<6x2xi8> into memref<12xi8>
  %2 = memref.expand_shape %1 [[0, 1]] output_shape [6, 2] : memref<12xi8> into memref<6x2xi8>
  %3 = memref.expand_shape %2 [[0, 1], [2]] output_shape [2, 3, 2] : memref<6x2xi8> into memref<2x3x2xi8>
  %4 = memref.collapse_shape %2 [[0, 1]] : memref<6x2xi8> into memref<12xi8>
  return %3, %4, %2 : memref<2x3x2xi8>, memref<12xi8>, memref<6x2xi8>
}

func.func @guarded_allocation(%c: i1, %x: i8) {
  scf.if %c {
    memref.alloca_scope {
      %m = memref.alloca() : memref<i8>
      memref.store %x, %m[] : memref<i8>
      "x.use"(%m) : (memref<i8>) -> ()
    }
  }
  return
}

// -----

func.func @index_constants(%x: index) -> (index, index, index, index, index, index, index, index, index) {
  %a = index.constant 6
  %b = index.constant 3
  %add.0 = index.add %x, %a
  %add = index.add %add.0, %b
  %mul.0 = index.mul %x, %a
  %mul = index.mul %mul.0, %b
  %and.0 = index.and %x, %a
  %and = index.and %and.0, %b
  %or.0 = index.or %x, %a
  %or = index.or %or.0, %b
  %xor.0 = index.xor %x, %a
  %xor = index.xor %xor.0, %b
  %maxs.0 = index.maxs %x, %a
  %maxs = index.maxs %maxs.0, %b
  %maxu.0 = index.maxu %x, %a
  %maxu = index.maxu %maxu.0, %b
  %mins.0 = index.mins %x, %a
  %mins = index.mins %mins.0, %b
  %minu.0 = index.minu %x, %a
  %minu = index.minu %minu.0, %b
  return %add, %mul, %and, %or, %xor, %maxs, %maxu, %mins, %minu : index, index, index, index, index, index, index, index, index
}

func.func @signaling(%x: f16) -> (f16, f16) {
  %nan = arith.constant 0x7D00 : f16
  %0 = arith.minnumf %x, %nan : f16
  %1 = arith.maxnumf %x, %nan : f16
  return %0, %1 : f16, f16
}

func.func @halves(%x: i4, %y: i4, %h: f16) -> (i4, i4, bf16) {
  %sum, %carry = arith.addui_extended %x, %y : i4, i1
  %low, %high = arith.mului_extended %x, %y : i4
  %bits = arith.bitcast %h : f16 to i16
  %other = arith.bitcast %bits : i16 to bf16
  return %sum, %low, %other : i4, i4, bf16
}

func.func @constant_sizes(%bytes: memref<8xi8>, %x: i16, %i: index) -> (memref<?xi16>, i16, memref<?xi16>) {
  %two = arith.constant 2 : index
  %heap = memref.alloc(%two) : memref<?xi16>
  %stack = memref.alloca(%two) : memref<?xi16>
  %view = memref.view %bytes[%i][%two] : memref<8xi8> to memref<?xi16>
  memref.store %x, %stack[%i] : memref<?xi16>
  memref.copy %stack, %heap : memref<?xi16> to memref<?xi16>
  %0 = memref.load %stack[%i] : memref<?xi16>
  return %heap, %0, %view : memref<?xi16>, i16, memref<?xi16>
}

func.func @update_through_cast(%m: memref<4xi8>, %x: i8, %i: index) {
  %open = memref.cast %m : memref<4xi8> to memref<?xi8>
  %old = memref.atomic_rmw maxs %x, %open[%i] : (i8, memref<?xi8>) -> i8
  stmt.reduce_to addi %x, %open[%i] : memref<?xi8>
  memref.store %old, %open[%i] : memref<?xi8>
  memref.prefetch %open[%i], read, locality<1>, data : memref<?xi8>
  %heap = memref.alloc() : memref<4xi8>
  %loose = memref.cast %heap : memref<4xi8> to memref<?xi8>
  memref.dealloc %loose : memref<?xi8>
  return
}

func.func @idle_results(%c: i1, %i: index, %x: i4) -> (i4, i4, i1, i4, i4) {
  %yes = arith.constant true
  %no = arith.constant false
  %one = arith.constant 1 : i4
  %three = arith.constant 3 : i4
  %0:2 = scf.execute_region -> (i4, i4) {
    %twice = arith.addi %x, %x : i4
    scf.yield %twice, %x : i4, i4
  }
  %1:2 = scf.index_switch %i -> i4, i4 case 1 { scf.yield %x, %one : i4, i4 } default { scf.yield %one, %one : i4, i4 }
  %2 = scf.if %c -> i1 { scf.yield %no : i1 } else { scf.yield %yes : i1 }
  %3:2 = scf.while (%n = %x, %same = %x) : (i4, i4) -> (i4, i4) {
    %less = arith.cmpi slt, %n, %three : i4
    scf.condition(%less) %n, %same : i4, i4
  } do {
  ^bb0(%m: i4, %kept: i4):
    %next = arith.addi %m, %one : i4
    scf.yield %next, %kept : i4, i4
  }
  %4 = scf.for %k = %one to %three step %three iter_args(%sum = %x) -> i4 : i4 {
    %next = arith.addi %sum, %k : i4
    scf.yield %next : i4
  }
  return %0#0, %1#0, %2, %3#0, %4 : i4, i4, i1, i4, i4
}
