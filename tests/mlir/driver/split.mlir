// RUN: --allow-unregistered-dialect --split-input-file --verify-diagnostics --verify-roundtrip

"x.first"() : () -> ()

// -----

// expected-error@+1 {{%missing}}
"x.second"(%missing) : (i32) -> ()

// -----

module @third {}
