// RUN: --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error@+1 {{signless}}
  %0 = arith.constant 1 : si8
  return
}

// -----

func.func @f() {
  // expected-error@+1 {{an integer, a float, or elements}}
  %0 = arith.constant "text" : i8
  return
}

// -----

func.func @f(%x: i8) {
  // expected-error@+1 {{wider}}
  %0 = arith.extsi %x : i8 to i8
  return
}

// -----

func.func @f(%x: f16) {
  // expected-error@+1 {{narrower}}
  %0 = arith.truncf %x : f16 to bf16
  return
}

// -----

func.func @f(%x: i8) {
  // expected-error@+1 {{between an index and an integer}}
  %0 = arith.index_cast %x : i8 to i16
  return
}

// -----

func.func @f(%x: i8) {
  // expected-error@+1 {{as wide}}
  %0 = arith.bitcast %x : i8 to f16
  return
}

// -----

func.func @f(%x: tensor<?xi8>) {
  // expected-error@+1 {{keep the shape}}
  %0 = arith.extui %x : tensor<?xi8> to tensor<2xi16>
  return
}

// -----

func.func @f(%x: tensor<2xi8, "a">) {
  // expected-error@+1 {{keep the encoding}}
  %0 = arith.extui %x : tensor<2xi8, "a"> to tensor<2xi16>
  return
}

// -----

func.func @f(%x: i8) {
  // expected-error@+1 {{expected one of}}
  %0 = arith.cmpi less, %x, %x : i8
  return
}

// -----

func.func @f(%c: tensor<?xi1>, %x: tensor<2xi8>) {
  // expected-error@+1 {{shape of the result}}
  %0 = arith.select %c, %x, %x : tensor<?xi1>, tensor<2xi8>
  return
}
