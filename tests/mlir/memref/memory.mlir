// RUN: --canonicalize --cse

func.func private @use(memref<?xf32>)

func.func @constant_size_joins_the_type(%n: index) -> (memref<?x?xf32>, memref<?xf32>) {
  %seven = arith.constant 7 : index
  %negative = arith.constant -7 : index
  %a = memref.alloc(%n, %seven) {alignment = 8} : memref<?x?xf32>
  %b = memref.alloc(%negative) : memref<?xf32>
  return %a, %b : memref<?x?xf32>, memref<?xf32>
}

func.func @unread_buffer_goes_unless_it_escapes(%x: f32, %box: memref<memref<f32>>) {
  %unread = memref.alloc() : memref<f32>
  memref.store %x, %unread[] : memref<f32>
  memref.dealloc %unread : memref<f32>
  %escapes = memref.alloc() : memref<f32>
  memref.store %escapes, %box[] : memref<memref<f32>>
  return
}

func.func @accesses_skip_casts(%m: memref<5xf32>, %box: memref<memref<?xf32>>, %i: index) -> f32 {
  %open = memref.cast %m : memref<5xf32> to memref<?xf32>
  memref.store %open, %box[] : memref<memref<?xf32>>
  memref.copy %open, %m : memref<?xf32> to memref<5xf32>
  %x = memref.load %open[%i] : memref<?xf32>
  return %x : f32
}

func.func @loads_merge_until_a_write(%m: memref<f32>, %other: memref<f32>) -> (f32, f32, f32) {
  %a = memref.load %m[] : memref<f32>
  %b = memref.load %m[] : memref<f32>
  memref.store %b, %other[] : memref<f32>
  %c = memref.load %m[] : memref<f32>
  return %a, %b, %c : f32, f32, f32
}

func.func @sizes_come_from_their_makers(%n: index, %k: index) -> (index, index, index, index) {
  %one = arith.constant 1 : index
  %two = arith.constant 2 : index
  %nine = arith.constant 9 : index
  %m = memref.alloc(%n, %k) : memref<?x3x?xf32>
  %fixed = memref.dim %m, %one : memref<?x3x?xf32>
  %given = memref.dim %m, %two : memref<?x3x?xf32>
  %missing = memref.dim %m, %nine : memref<?x3x?xf32>
  %rank = memref.rank %m : memref<?x3x?xf32>
  return %fixed, %given, %missing, %rank : index, index, index, index
}

func.func @size_is_read_before_the_shape_changes(%m: memref<*xf32>, %shape: memref<?xi32>, %i: index, %x: i32) -> index {
  %r = memref.reshape %m(%shape) : (memref<*xf32>, memref<?xi32>) -> memref<*xf32>
  memref.store %x, %shape[%i] : memref<?xi32>
  %size = memref.dim %r, %i : memref<*xf32>
  return %size : index
}

func.func @guarded_size_is_not_read_early(%m: memref<*xf32>, %shape: memref<?xindex>, %i: index, %ok: i1) -> index {
  %r = memref.reshape %m(%shape) : (memref<*xf32>, memref<?xindex>) -> memref<*xf32>
  %size = scf.if %ok -> index {
    %d = memref.dim %r, %i : memref<*xf32>
    scf.yield %d : index
  } else {
    scf.yield %i : index
  }
  return %size : index
}

func.func @scope_stays_only_to_free(%m: memref<f32>, %x: f32, %n: index) {
  memref.alloca_scope {
    memref.store %x, %m[] : memref<f32>
  }
  memref.alloca_scope {
    %early = memref.alloca(%n) : memref<?xf32>
    func.call @use(%early) : (memref<?xf32>) -> ()
  }
  memref.alloca_scope {
    %last = memref.alloca(%n) : memref<?xf32>
    func.call @use(%last) : (memref<?xf32>) -> ()
  }
  return
}

// One of unknown size stays, since the branch may be what keeps that from being negative.
func.func @allocation_leaves_a_final_branch(%n: index, %ok: i1) {
  scf.if %ok {
    memref.alloca_scope {
      %m = memref.alloca(%n) : memref<?xf32>
      func.call @use(%m) : (memref<?xf32>) -> ()
      %fixed = memref.alloca() : memref<4xf32>
      %open = memref.cast %fixed : memref<4xf32> to memref<?xf32>
      func.call @use(%open) : (memref<?xf32>) -> ()
    }
  }
  return
}
