// RUN: not --grad=func=f --split-input-file --allow-unregistered-dialect 2>&1

func.func @f(%x: f64) -> f64 {
  %bits = arith.bitcast %x : f64 to i64
  %more = arith.addi %bits, %bits : i64
  %y = arith.bitcast %more : i64 to f64
  return %y : f64
}

// -----

func.func @f(%x: f64) -> f64 {
  %y = "other.op"(%x) : (f64) -> f64
  return %y : f64
}

// -----

func.func private @fill(memref<4xf64>)
func.func @f(%a: memref<4xf64>) {
  func.call @fill(%a) : (memref<4xf64>) -> ()
  return
}

// -----

// The value could come back through the callees' own state.
func.func private @put(f64)
func.func private @get() -> f64
func.func @f(%x: f64) -> f64 {
  func.call @put(%x) : (f64) -> ()
  %y = func.call @get() : () -> f64
  return %y : f64
}

// -----

func.func @f(%x: f64) -> f64 {
  %y = func.call @f(%x) : (f64) -> f64
  return %y : f64
}

// -----

// The callee could write to the buffer through its address.
func.func private @poke(index)
func.func @f(%a: memref<f64>) {
  %address = memref.extract_aligned_pointer_as_index %a : memref<f64> -> index
  func.call @poke(%address) : (index) -> ()
  return
}

// -----

memref.global "private" @cell : memref<f64> = uninitialized
func.func @f(%x: f64) -> f64 {
  %a = memref.get_global @cell : memref<f64>
  %b = memref.get_global @cell : memref<f64>
  memref.store %x, %a[] : memref<f64>
  %y = memref.load %b[] : memref<f64>
  return %y : f64
}

// -----

func.func @f(%x: f64) -> memref<f64> {
  %a = memref.alloc() : memref<f64>
  memref.store %x, %a[] : memref<f64>
  return %a : memref<f64>
}

// -----

func.func @f(%a: memref<f64>) -> f64 {
  %cell = memref.alloca() : memref<memref<f64>>
  memref.store %a, %cell[] : memref<memref<f64>>
  %b = memref.load %cell[] : memref<memref<f64>>
  %y = memref.load %b[] : memref<f64>
  return %y : f64
}

// -----

func.func @f(%x: tensor<?xf64>) -> tensor<?xf64> {
  return %x : tensor<?xf64>
}

// -----

func.func @f(%x: f64) -> f64 {
  "other.jump"()[^next] : () -> ()
^next:
  return %x : f64
}

// -----

func.func @f(%a: memref<f64>) {
  %v = memref.load %a[] {grad.recompute} : memref<f64>
  memref.store %v, %a[] : memref<f64>
  return
}

// -----

func.func private @g(f64) -> f64 attributes {grad.custom = @g}
func.func @f(%x: f64) -> f64 {
  %y = func.call @g(%x) : (f64) -> f64
  return %y : f64
}

// -----

func.func @f(%x: f64, %forgotten: f64) -> f64 {
  %r = stmt.with_gradient -> f64 {
    %y = arith.addf %x, %forgotten : f64
    stmt.gradient of(%x : f64) {
    ^bb0(%d: f64):
      stmt.yield %d : f64
    }
    stmt.yield %y : f64
  }
  return %r : f64
}

// -----

func.func @f(%x: f64, %a: memref<f64>) {
  stmt.with_gradient {
    memref.store %x, %a[] : memref<f64>
    stmt.gradient of(%x, %a : f64, memref<f64>) {
    ^bb0(%da: memref<f64>):
      %v = memref.load %a[] : memref<f64>
      stmt.yield %v : f64
    }
  }
  return
}

// -----

func.func @f(%x: f64) {
  stmt.with_gradient {
    stmt.gradient of(%x : f64) {
      stmt.yield
    }
  }
  return
}

// -----

func.func @f() {
  stmt.with_gradient {
  }
  return
}

// -----

func.func private @f_grad()
func.func @f() {
  return
}

// -----

func.func @f(%a: memref<f64>) -> f64 {
  cf.br ^next(%a : memref<f64>)
^next(%b: memref<f64>):
  %y = memref.load %b[] : memref<f64>
  return %y : f64
}

// -----

func.func private @f()

// -----

func.func private @g()
