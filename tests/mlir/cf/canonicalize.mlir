// RUN: --canonicalize

func.func private @use(i32)

func.func @decided(%x: i32, %y: i32) -> i32 {
  %no = arith.constant false
  %yes = arith.constant true
  cf.assert %yes, "holds"
  cf.cond_br %no, ^a(%x : i32), ^a(%y : i32)
^a(%0: i32):
  return %0 : i32
}

func.func @empty_blocks(%c: i1, %x: i32, %y: i32) -> i32 {
  cf.cond_br %c weights([1, 9]), ^a(%x, %y : i32, i32), ^other
^a(%0: i32, %1: i32):
  cf.br ^b(%1, %0 : i32, i32)
^b(%2: i32, %3: i32):
  cf.br ^end(%2 : i32)
^other:
  call @use(%x) : (i32) -> ()
  cf.br ^a(%y, %x : i32, i32)
^end(%4: i32):
  return %4 : i32
}

func.func @endless_loop_of_empty_blocks(%c: i1) {
  cf.cond_br %c, ^a, ^b
^a:
  cf.br ^b
^b:
  cf.br ^a
}

func.func @same_successors(%c: i1, %x: i32, %y: i32) -> i32 {
  cf.cond_br %c, ^a(%x, %x : i32, i32), ^a(%y, %x : i32, i32)
^a(%0: i32, %1: i32):
  %2 = arith.muli %0, %1 : i32
  return %2 : i32
}

func.func @known_condition(%c: i1, %x: i32) -> i1 {
  cf.cond_br %c, ^yes, ^no
^yes:
  cf.cond_br %c, ^end, ^never
^never:
  call @use(%x) : (i32) -> ()
  cf.br ^end
^end:
  return %c : i1
^no:
  return %c : i1
}

func.func @unreachable_side(%c: i1) {
  cf.cond_br %c, ^never, ^end
^never:
  ub.unreachable
^end:
  return
}

func.func @constant_switch(%x: i32, %y: i32) -> i32 {
  %flag = arith.constant -1 : i8
  cf.switch %flag : i8, [default: ^a(%x : i32), 255: ^a(%y : i32)]
^a(%0: i32):
  return %0 : i32
}

// The first case for 1 hides the second, so both go.
func.func @cases_like_default(%x: i32) {
  cf.switch %x : i32, [default: ^end, 1: ^end, 2: ^other, 1: ^other]
^other:
  call @use(%x) : (i32) -> ()
  return
^end:
  return
}

func.func @switch_after_switch(%x: i32, %y: i32, %z: i32) -> i32 {
  cf.switch %x : i32, [default: ^rest, 1: ^one]
^one:
  call @use(%y) : (i32) -> ()
  cf.switch %x : i32, [default: ^end(%x : i32), 1: ^end(%y : i32)]
^rest:
  call @use(%z) : (i32) -> ()
  cf.switch %x : i32, [default: ^end(%x : i32), 1: ^end(%y : i32), 2: ^end(%z : i32)]
^end(%0: i32):
  return %0 : i32
}

func.func @dead_switch_arguments(%x: i32, %y: i32) -> i32 {
  cf.switch %x : i32, [default: ^a(%x, %x : i32, i32), 1: ^a(%x, %y : i32, i32), 2: ^b(%y : i32)]
^a(%unused: i32, %0: i32):
  return %0 : i32
^b(%1: i32):
  return %1 : i32
}
