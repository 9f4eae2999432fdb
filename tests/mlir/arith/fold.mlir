// RUN: --canonicalize

// -6553, 3, -1 and 14. The last two have no result, and stay.
func.func @divisions() -> (i16, i16, i16, i16, i16, i16) {
  %min = arith.constant -32768 : i16
  %five = arith.constant 5 : i16
  %m1 = arith.constant -1 : i16
  %zero = arith.constant 0 : i16
  %n = arith.constant 14 : i16
  %0 = arith.ceildivsi %min, %five : i16
  %1 = arith.ceildivui %n, %five : i16
  %2 = arith.floordivsi %five, %min : i16
  %3 = arith.remui %n, %m1 : i16
  %4 = arith.divsi %min, %m1 : i16
  %5 = arith.floordivsi %five, %zero : i16
  return %0, %1, %2, %3, %4, %5 : i16, i16, i16, i16, i16, i16
}

// Elements fold one by one, and a splat stays a splat at any size.
func.func @elements() -> (vector<3xi8>, vector<3xi1>, vector<3xi8>, tensor<1000000x1000000xf32>, tensor<0xi16>) {
  %a = arith.constant dense<[1, -1, 100]> : vector<3xi8>
  %b = arith.constant dense<100> : vector<3xi8>
  %m = arith.constant dense<[true, false, true]> : vector<3xi1>
  %huge = arith.constant dense<2.0> : tensor<1000000x1000000xf32>
  %none = arith.constant dense<> : tensor<0xi8>
  %0, %1 = arith.addui_extended %a, %b : vector<3xi8>, vector<3xi1>
  %2 = arith.select %m, %a, %b : vector<3xi1>, vector<3xi8>
  %3 = arith.mulf %huge, %huge : tensor<1000000x1000000xf32>
  %4 = arith.extsi %none : tensor<0xi8> to tensor<0xi16>
  return %0, %1, %2, %3, %4 : vector<3xi8>, vector<3xi1>, vector<3xi8>, tensor<1000000x1000000xf32>, tensor<0xi16>
}

// Poison spreads, unless an identity gives something better.
func.func @poison(%x: i8, %c: i1) -> (i8, i1, i8, i8) {
  %p = ub.poison : i8
  %zero = arith.constant 0 : i8
  %0, %1 = arith.addui_extended %x, %p : i8, i1
  %2 = arith.muli %p, %zero : i8
  %3 = arith.select %c, %p, %x : i8
  return %0, %1, %2, %3 : i8, i1, i8, i8
}

// Each result is %x, or zero.
func.func @identities(%x: i8, %y: i8) -> (i8, i8, i8, i8, i8) {
  %ones = arith.constant -1 : i8
  %d = arith.subi %x, %y : i8
  %0 = arith.addi %y, %d : i8
  %e = arith.xori %y, %x : i8
  %1 = arith.xori %y, %e : i8
  %p = arith.muli %y, %x overflow<nuw> : i8
  %2 = arith.divui %p, %y : i8
  %3 = arith.minui %ones, %x : i8
  %not = arith.xori %x, %ones : i8
  %4 = arith.andi %not, %x : i8
  return %0, %1, %2, %3, %4 : i8, i8, i8, i8, i8
}

// A zero of unknown size is no constant.
func.func @dynamic(%x: tensor<?xi8>) -> (tensor<?xi8>) {
  %0 = arith.subi %x, %x : tensor<?xi8>
  return %0 : tensor<?xi8>
}

// Only the sum with -0.0, and the product that has both flags, go.
func.func @zeros(%x: f32) -> (f32, f32, f32, f32) {
  %plus = arith.constant 0.0 : f32
  %minus = arith.constant -0.0 : f32
  %0 = arith.addf %x, %plus : f32
  %1 = arith.addf %x, %minus : f32
  %2 = arith.mulf %x, %plus fastmath<nnan> : f32
  %3 = arith.mulf %x, %plus fastmath<nnan,nsz> : f32
  return %0, %1, %2, %3 : f32, f32, f32, f32
}
