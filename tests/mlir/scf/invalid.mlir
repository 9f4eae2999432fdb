// RUN: --split-input-file --verify-diagnostics

func.func @no_else(%c: i1, %x: i32) {
  // expected-error@+1 {{needs an `else` region}}
  %0 = scf.if %c -> i32 { scf.yield %x : i32 }
  return
}

// -----

func.func @wrong_yield(%n: index, %x: i32) {
  // expected-error@+1 {{passes (index) to its region #0, where (i32) is expected}}
  %0 = scf.for %i = %n to %n step %n iter_args(%a = %x) -> i32 {
    // expected-note@+1 {{the values come from here}}
    scf.yield %i : index
  }
  return
}

// -----

func.func @repeated_case(%n: index) {
  // expected-error@+1 {{has the case 3 twice}}
  scf.index_switch %n case 3 { } case 3 { } default { }
  return
}

// -----

func.func @no_reduction(%n: index, %x: i32) {
  // expected-error@+1 {{needs an initial value and a reduction for each result}}
  %0 = scf.parallel (%i) = (%n) to (%n) step (%n) init (%x) -> i32 { }
  return
}
