// RUN: --split-input-file --verify-diagnostics

func.func @weights(%c: i1) {
  // expected-error@+1 {{needs 2 weights, not 3}}
  cf.cond_br %c weights([1, 2, 3]), ^a, ^a
^a:
  return
}

// -----

func.func @zero_weights(%c: i1) {
  // expected-error@+1 {{needs a weight that is not zero}}
  cf.cond_br %c weights([0, 0]), ^a, ^a
^a:
  return
}

// -----

func.func @float_flag(%f: f32) {
  // expected-error@+1 {{needs an integer as its flag}}
  cf.switch %f : f32, [default: ^a]
^a:
  return
}

// -----

func.func @segments(%x: i32) {
  // expected-error@+1 {{must share out its case operands}}
  "cf.switch"(%x)[^a, ^a] <{case_operand_segments = array<i32: -1>, case_values = dense<1> : vector<1xi32>, operandSegmentSizes = array<i32: 1, 0, 0>}> : (i32) -> ()
^a:
  return
}

// -----

func.func @no_values(%x: i32) {
  // expected-error@+1 {{has 1 cases, but 0 values}}
  "cf.switch"(%x)[^a, ^a] <{case_operand_segments = array<i32: 0>, operandSegmentSizes = array<i32: 1, 0, 0>}> : (i32) -> ()
^a:
  return
}

// -----

func.func @value_type(%x: i32) {
  // expected-error@+1 {{must have case values of the type of its flag}}
  "cf.switch"(%x)[^a, ^a] <{case_operand_segments = array<i32: 0>, case_values = dense<1> : vector<1xi8>, operandSegmentSizes = array<i32: 1, 0, 0>}> : (i32) -> ()
^a:
  return
}
