// RUN: --canonicalize --verify-roundtrip
// RUN: --lower-stmt
// RUN: --canonicalize --grad=func=f

// Rounding, with the gradient of the identity.
func.func @f(%x: f64) -> f64 {
  %r:2 = stmt.with_gradient -> f64, f64 {
    %y = math.round %x : f64
    stmt.gradient of(%x : f64) {
    ^bb0(%dy: f64, %unused: f64):
      stmt.yield %dy : f64
    }
    stmt.yield %y, %x : f64, f64
  }
  return %r#0 : f64
}
