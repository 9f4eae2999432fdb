// RUN: --canonicalize

// -27, 0, -1 and 6. A negative power of zero stays.
func.func @integers() -> (i8, i8, i8, i8, i8) {
  %m3 = arith.constant -3 : i8
  %three = arith.constant 3 : i8
  %m1 = arith.constant -1 : i8
  %zero = arith.constant 0 : i8
  %0 = math.ipowi %m3, %three : i8
  %1 = math.ipowi %three, %m1 : i8
  %2 = math.ipowi %m1, %m3 : i8
  %3 = math.ctlz %three : i8
  %4 = math.ipowi %zero, %m1 : i8
  return %0, %1, %2, %3, %4 : i8, i8, i8, i8, i8
}

// -3, -2 and 6.25. The logarithm of a negative number stays.
func.func @floats() -> (f64, f64, f64, f64) {
  %x = arith.constant -2.5 : f64
  %two = arith.constant 2.0 : f64
  %0 = math.round %x : f64
  %1 = math.roundeven %x : f64
  %2 = math.powf %x, %two : f64
  %3 = math.log %x : f64
  return %0, %1, %2, %3 : f64, f64, f64, f64
}
