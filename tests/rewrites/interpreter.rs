//! `plica-run`, and the interpreter as a library.

use plica::interpret::{Interpreter, find_function};
use plica::semantics::Datum;
use plica::{Context, Ir, Opt};

fn run(arguments: &[&str], text: &str) -> Result<String, String> {
    let outcome = Opt::new().interpret(["-"].iter().chain(arguments), text);
    let lines = String::from_utf8(outcome.stdout).unwrap().lines().collect::<Vec<_>>().join("; ");
    if outcome.success { Ok(lines) } else { Err(outcome.stderr) }
}

/// Runs `body` after some constants. It must stop with `message`.
#[track_caller]
fn stops(body: &str, message: &str) {
    let text = format!(
        "memref.global constant @fixed : memref<i8> = dense<1>
         func.func @main() {{
           %0 = arith.constant 0 : index  %1 = arith.constant 1 : index  %no = arith.constant false
           %byte = arith.constant 1 : i8  %poison = ub.poison : i1  %m = memref.alloc() : memref<1xi8>
           {body}
           return
         }}"
    );
    let error = run(&["--max-steps", "1000"], &text).unwrap_err();
    assert!(error.starts_with("<stdin>:") && error.contains(message), "{error}");
}

#[test]
fn undefined_behaviour_stops_the_run() {
    stops("%q = arith.divui %1, %0 : index", "undefined behaviour in 'arith.divui'");
    stops("%v = memref.load %m[%1] : memref<1xi8>", "[1] is outside the sizes [1]");
    stops("memref.dealloc %m : memref<1xi8>  %v = memref.load %m[%0] : memref<1xi8>", "freed");
    stops("memref.dealloc %m : memref<1xi8>  memref.dealloc %m : memref<1xi8>", "freed");
    stops("scf.if %poison {}", "the condition is poison");
    stops("cf.cond_br %poison, ^a, ^a  ^a:", "the condition is poison");
    stops("scf.for %i = %0 to %1 step %0 {}", "the step is not positive");
    stops(
        "%g = memref.get_global @fixed : memref<i8>  memref.store %byte, %g[] : memref<i8>",
        "constant",
    );
    stops(
        "%s = memref.alloca_scope -> memref<i8> { %a = memref.alloca() : memref<i8>  memref.alloca_scope.return %a : memref<i8> }
         memref.store %byte, %s[] : memref<i8>",
        "freed",
    );
    stops(
        "%w = memref.view %m[%0][] : memref<1xi8> to memref<i32>  %v = memref.load %w[] : memref<i32>",
        "outside the allocation",
    );
    stops("cf.assert %no, \"told you\"", "aborted in 'cf.assert': told you");
}

#[test]
fn budgets_stop_the_run() {
    stops("cf.br ^a  ^a: cf.br ^a  ^b:", "too many steps");
    stops("%big = memref.alloc() : memref<4611686018427387904x4xi8>", "too much memory");
    let error = run(&[], "func.func @main() { call @main() : () -> ()  return }").unwrap_err();
    assert!(error.contains("calls nest too deeply") && error.contains(" more calls"), "{error}");
}

#[test]
fn an_error_has_its_place_and_the_calls() {
    let text = "func.func @divide(%x: i8) -> i8 {
  %q = arith.divsi %x, %x : i8
  return %q : i8
}
func.func @outer(%x: i8) -> i8 {
  %q = call @divide(%x) : (i8) -> i8
  return %q : i8
}";
    assert_eq!(run(&["-e", "outer", "-7"], text).unwrap(), "1");
    insta::assert_snapshot!(run(&["-e", "outer", "0"], text).unwrap_err());
    assert!(run(&["-e", "outer", "300"], text).unwrap_err().contains("no value of type i8"));
    assert!(run(&["-e", "outer"], text).unwrap_err().contains("takes 1 arguments, not 0"));
    assert!(run(&[], text).unwrap_err().contains("no function \"main\""));
}

#[test]
fn poison_is_tracked_for_each_element() {
    let text = "func.func @main(%v: vector<2xi8>, %x: f32, %m: memref<?x2xi8>) -> (vector<2xi8>, f32, memref<?x2xi8>, i8) {
      %sum = arith.addi %v, %v overflow<nsw> : vector<2xi8>
      %fresh = memref.alloca() : memref<i8>
      %unset = memref.load %fresh[] : memref<i8>
      affine.vector_store %sum, %m[1, 0] : memref<?x2xi8>, vector<2xi8>
      return %sum, %x, %m, %unset : vector<2xi8>, f32, memref<?x2xi8>, i8
    }";
    let output = run(&["[-3, 100]", "0.1", "7 : tensor<2x2xi8>"], text).unwrap();
    assert_eq!(output, "[-6, poison]; 0.1; [[7, 7], [-6, poison]]; poison");
}

#[test]
fn only_a_choice_on_one_condition_takes_tensors_of_two_shapes() {
    let with = |op| {
        let text = format!(
            "func.func @main(%p: i1, %a: tensor<?xi8>, %b: tensor<?xi8>) -> tensor<?xi8> {{
               %r = {op} %a, %b : tensor<?xi8>  return %r : tensor<?xi8> }}"
        );
        run(&["false", "[1] : tensor<1xi8>", "[2, 3] : tensor<2xi8>"], &text)
    };
    assert_eq!(with("arith.select %p,").unwrap(), "[2, 3]");
    assert!(with("arith.addi").unwrap_err().contains("the shapes of its operands differ"));
}

#[test]
fn views_share_their_memory() {
    let text = "func.func @main(%m: memref<2x3xi8>, %bytes: memref<6xi8>) -> (memref<2xi8, strided<[3], offset: 1>>, memref<3x2xi8, strided<[1, 3]>>, memref<6xi8>, memref<2xi16>) {
      %two = arith.constant 2 : index
      %column = memref.subview %m[0, 1] [2, 1] [1, 1] : memref<2x3xi8> to memref<2xi8, strided<[3], offset: 1>>
      %turned = memref.transpose %m (i, j) -> (j, i) : memref<2x3xi8> to memref<3x2xi8, strided<[1, 3]>>
      %flat = memref.collapse_shape %m [[0, 1]] : memref<2x3xi8> into memref<6xi8>
      %nine = arith.constant 9 : i8
      affine.store %nine, %column[1] : memref<2xi8, strided<[3], offset: 1>>
      %wide = memref.view %bytes[%two][] : memref<6xi8> to memref<2xi16>
      return %column, %turned, %flat, %wide : memref<2xi8, strided<[3], offset: 1>>, memref<3x2xi8, strided<[1, 3]>>, memref<6xi8>, memref<2xi16>
    }";
    let output = run(&["[[1, 2, 3], [4, 5, 6]]", "[0, 0, 1, 1, -1, -1]"], text).unwrap();
    assert_eq!(output, "[2, 9]; [[1, 4], [2, 9], [3, 6]]; [1, 2, 3, 4, 9, 6]; [257, -1]");
}

#[test]
fn parallel_loops_reduce() {
    let text = "func.func @main(%n: index) -> (index, i8) {
      %0 = arith.constant 0 : index  %1 = arith.constant 1 : index
      %sum = scf.parallel (%i, %j) = (%0, %1) to (%n, %n) step (%1, %1) init (%1) -> index {
        scf.reduce(%j : index) { ^bb0(%a: index, %b: index): %s = arith.addi %a, %b : index  scf.reduce.return %s : index }
      }
      %product = affine.parallel (%i) = (1) to (symbol(%n) + 2) step (2) reduce (\"muli\") -> i8 {
        %byte = arith.index_cast %i : index to i8
        affine.yield %byte : i8
      }
      return %sum, %product : index, i8
    }";
    assert_eq!(run(&["4"], text).unwrap(), "25; 15");
}

#[test]
fn a_host_supplies_functions() {
    let mut ir = Ir::new(&Context::new(Opt::new().registry()));
    let module = ir.parse(
        "func.func private @next() -> index
         func.func @f() -> index {
           %next = func.constant @next : () -> index
           %a = call @next() : () -> index
           %b = call_indirect %next() : () -> index
           %c = index.mul %a, %b
           return %c : index
         }",
    );
    let (f, mut count) = (find_function(&ir, module.unwrap(), "f").unwrap(), 5);
    let next = move |_: &mut _, _: &_| {
        count += 1;
        Ok(vec![Datum::index(count)])
    };
    let results = Interpreter::new(&ir).with_external("next", next).call(f, &[]).unwrap();
    assert_eq!(results[0].as_int().unwrap().to_i64(), Some(42));
    assert!(Interpreter::new(&ir).call(f, &[]).unwrap_err().message().contains("has no body"));
    let wrong = Interpreter::new(&ir).with_external("next", |_, _| Ok(Vec::new())).call(f, &[]);
    assert!(wrong.unwrap_err().message().contains("other types"));
}

#[test]
fn bytecode_runs_and_a_mistyped_function_gets_a_suggestion() {
    let text = "func.func @same(%x: f32) -> f32 { return %x : f32 }";
    let bytes = Opt::new().run(["--emit-bytecode"], text).stdout;
    assert_eq!(Opt::new().interpret(["-e=same", "-", "-inf"], bytes).stdout, b"-inf\n");
    assert!(run(&["-e", "smae"], text).unwrap_err().contains("did you mean 'same'?"));
}
