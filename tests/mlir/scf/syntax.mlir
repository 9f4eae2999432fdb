// RUN: --allow-unregistered-dialect --verify-roundtrip

func.func @loops(%a: index, %b: index, %i: i32, %t: tensor<4xf32>, %c: i1) {
  %0 = scf.for unsigned %x = %i to %i step %i iter_args(%y = %a) -> index : i32 { scf.yield %y : index } {note}
  // A terminator with attributes is printed, so that they are not lost.
  scf.for %x = %a to %b step %a { scf.yield {kept} }
  scf.forall (%x, %y) in (%a, 4) { } {mapping = [#x.y, #x.z]}
  %1 = scf.forall (%x) = (1) to (%a) step (2) shared_outs(%o = %t) -> tensor<4xf32> {
    scf.forall.in_parallel { "x.insert"(%o) : (tensor<4xf32>) -> () }
  }
  scf.parallel (%x, %y) = (%a, %a) to (%b, %b) step (%a, %a) { }
  %2 = scf.parallel (%x) = (%a) to (%b) step (%a) init (%a) -> index {
    scf.reduce(%x : index) { ^bb0(%l: index, %r: index): scf.reduce.return %l : index }
  }
  %3 = scf.while (%x = %a) : (index) -> index {
    scf.condition(%c) %x : index
  } do { ^bb0(%z: index): scf.yield %z : index } attributes {note}
  return
}

func.func @branches(%a: index, %c: i1) {
  scf.if %c { } else { } {note}
  %0:2 = scf.if %c -> (index, i1) { scf.yield %a, %c : index, i1 } else { scf.yield %a, %c : index, i1 }
  %1 = scf.execute_region -> index no_inline { scf.yield %a : index }
  scf.index_switch %a case 1 { } case -2 { "x.op"() : () -> () } default { }
  %2 = scf.index_switch %a -> index default { scf.yield %a : index }
  return
}
