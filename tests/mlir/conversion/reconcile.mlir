// RUN: --reconcile-unrealized-casts

func.func @branching_chain(%x: i8) -> (i8, i16, i32) {
  %a = builtin.unrealized_conversion_cast %x : i8 to i16
  %b = builtin.unrealized_conversion_cast %a : i16 to i32
  %a_again = builtin.unrealized_conversion_cast %b : i32 to i16
  %c = builtin.unrealized_conversion_cast %a_again : i16 to i64
  %x_again = builtin.unrealized_conversion_cast %c : i64 to i8
  return %x_again, %a_again, %b : i8, i16, i32
}

// Swapped parts are no round trip.
func.func @pairs(%x: f32, %y: f32, %z: complex<f32>) -> (f32, f32, complex<f32>) {
  %joined = builtin.unrealized_conversion_cast %x, %y : f32, f32 to complex<f32>
  %parts:2 = builtin.unrealized_conversion_cast %joined : complex<f32> to f32, f32
  %split:2 = builtin.unrealized_conversion_cast %z : complex<f32> to f32, f32
  %swapped = builtin.unrealized_conversion_cast %split#1, %split#0 : f32, f32 to complex<f32>
  return %parts#0, %parts#1, %swapped : f32, f32, complex<f32>
}

module @unused_ring {
  %even = builtin.unrealized_conversion_cast %odd : i1 to i2
  %odd = builtin.unrealized_conversion_cast %even : i2 to i1
}
