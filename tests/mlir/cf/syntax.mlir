// RUN: --verify-roundtrip

func.func @branches(%c: i1, %x: i32, %y: f32) {
  cf.assert %c, "a \"quoted\" reason\n" {tag}
  cf.cond_br %c weights([3, 0]), ^a(%x, %y : i32, f32), ^b {tag}
^a(%0: i32, %1: f32):
  cf.cond_br %c, ^b, ^a(%0, %y : i32, f32)
^b:
  cf.br ^a(%x, %y : i32, f32) {tag}
}

// A narrow case is printed as unsigned, and a wide one keeps its sign and every digit.
func.func @switches(%narrow: i8, %wide: i128, %unsigned: ui4) {
  cf.switch %narrow : i8, [default: ^a(%narrow : i8), -1: ^b, 7: ^a(%narrow : i8)] {tag}
^a(%0: i8):
  cf.switch %wide : i128, [default: ^b, -1: ^b, 85070591730234615865843651857942052864: ^b]
^b:
  cf.switch %unsigned : ui4, [default: ^b]
}
