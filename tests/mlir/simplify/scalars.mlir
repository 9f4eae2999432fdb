// RUN: --simplify

// Below `n` there is room for one more, but maybe not for two.
func.func @room(%n: index, %m: memref<?xi1>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  scf.for %i = %c0 to %n step %c1 {
    %next = arith.addi %i, %c1 : index
    %sure = arith.cmpi ule, %next, %n : index
    memref.store %sure, %m[%c0] : memref<?xi1>
    %far = arith.addi %i, %c2 : index
    %unsure = arith.cmpi sgt, %far, %i : index
    memref.store %unsure, %m[%c1] : memref<?xi1>
  }
  return
}

// Only the flag rules out wrapping, and it says nothing about `x` itself.
func.func @flags(%x: i8, %y: i8) -> (i1, i1, i8, i1) {
  %c1 = arith.constant 1 : i8
  %top = arith.constant 127 : i8
  %wraps = arith.addi %x, %c1 : i8
  %exact = arith.addi %x, %c1 overflow<nsw> : i8
  %a = arith.cmpi sgt, %wraps, %x : i8
  %b = arith.cmpi sgt, %exact, %x : i8
  %max = arith.maxsi %exact, %y : i8
  %c = arith.cmpi slt, %x, %top : i8
  return %a, %b, %max, %c : i1, i1, i8, i1
}

// The product fits in 64 bits, but an index may have 32.
func.func @narrow_index(%x: i32) -> i1 {
  %c4 = arith.constant 4 : index
  %i = arith.index_cast %x : i32 to index
  %four = arith.muli %i, %c4 : index
  %back = arith.divsi %four, %c4 : index
  %same = arith.cmpi eq, %back, %i : index
  return %same : i1
}

// Order is transitive, after the assertions and not before.
func.func @assertions(%a: i32, %b: i32, %c: i32) -> (i32, i32) {
  %early = arith.minsi %a, %c : i32
  %ab = arith.cmpi slt, %a, %b : i32
  %bc = arith.cmpi sle, %b, %c : i32
  %ac = arith.cmpi ne, %a, %c : i32
  cf.assert %ab, "a < b"
  stmt.assume %bc
  cf.assert %ac, "follows"
  %late = arith.minsi %a, %c : i32
  return %early, %late : i32, i32
}

func.func @edges(%x: i32, %y: i32) -> i32 {
  %less = arith.cmpi slt, %x, %y : i32
  cf.cond_br %less, ^less, ^other
^less:
  %a = arith.maxsi %x, %y : i32
  return %a : i32
^other:
  %b = arith.maxsi %x, %y : i32
  return %b : i32
}

func.func @tiles(%n: index, %m: memref<?x?xindex>) {
  affine.for %i = 0 to %n step 4 {
    affine.for %j = 0 to min affine_map<(i)[n] -> (4, n - i, n + 1)>(%i)[%n] {
      affine.if affine_set<(i, j)[n] : (n - i - j - 1 >= 0)>(%i, %j)[%n] {
        affine.store %n, %m[(%i + %j) mod 4, (%i * 8 + %j) floordiv 8] : memref<?x?xindex>
      }
    }
  }
  return
}

// A remainder keeps its sign unless the dividend has none.
func.func @signs(%x: i32, %small: i8) -> (i32, i32, i32) {
  %c5 = arith.constant 5 : i32
  %y = arith.extui %small : i8 to i32
  %a = arith.remsi %x, %c5 : i32
  %b = arith.remsi %y, %c5 : i32
  %q = arith.floordivsi %y, %c5 : i32
  %whole = arith.muli %q, %c5 : i32
  %again = arith.addi %whole, %b : i32
  return %a, %b, %again : i32, i32, i32
}

func.func @floats(%x: f32, %y: f32) -> (f32, f32, f32, f32, f32, f32, f32) {
  %zero = arith.constant 0.0 : f32
  %five = arith.constant 5.0 : f32
  %kept = arith.addf %x, %zero fastmath<nnan> : f32
  %same = arith.addf %x, %zero fastmath<nsz> : f32
  %none = arith.subf %x, %x fastmath<nnan> : f32
  %fifth = arith.divf %x, %five fastmath<arcp> : f32
  %loose = arith.addf %x, %y fastmath<fast> : f32
  %back = arith.subf %loose, %y fastmath<fast> : f32
  %strict = arith.addf %x, %y : f32
  %rounded = arith.subf %strict, %y fastmath<fast> : f32
  %once = arith.mulf %x, %five fastmath<reassoc,nsz> : f32
  %twice = arith.mulf %once, %five fastmath<fast> : f32
  return %kept, %same, %none, %fifth, %back, %rounded, %twice : f32, f32, f32, f32, f32, f32, f32
}

func.func @unreachable(%x: i32) -> i32 {
  return %x : i32
^ring:
  %a = arith.minsi %a, %a : i32
  %b = arith.divsi %b, %b : i32
  cf.br ^ring
}
