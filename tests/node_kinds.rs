//! One program with a counterpart of every node of TVM's statements and FreeTensor's trees.

use std::collections::BTreeMap;

use plica::dialects::func::Return;
use plica::dialects::stmt::build;
use plica::interpret::{Interpreter, find_function};
use plica::prelude::*;
use plica::rewrite::visit::*;
use plica::semantics::Datum;

const PROGRAM: &str = r#"
func.func @intrinsic(%x: f32) -> f32 { return %x : f32 }

func.func @main() -> (i32, f32, f32, f32, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %true = arith.constant true
  %n = arith.constant -7 : i32
  %d = arith.constant 2 : i32
  %one = arith.constant 1.0 : f32
  %two = arith.constant 2.0 : f32

  %i0 = arith.floordivsi %n, %d : i32
  %i1 = arith.ceildivsi %n, %d : i32
  %i2 = arith.divsi %n, %d : i32
  %i3 = arith.remsi %n, %d : i32
  %i4 = arith.addi %i0, %i1 : i32
  %i5 = arith.subi %i2, %i3 : i32
  %i6 = arith.muli %i4, %i5 : i32
  %i7 = arith.minsi %i6, %n : i32
  %i8 = arith.maxsi %i6, %i7 : i32
  %lt = arith.cmpi slt, %n, %d : i32
  %le = arith.cmpi sle, %n, %d : i32
  %gt = arith.cmpi sgt, %n, %d : i32
  %ge = arith.cmpi sge, %n, %d : i32
  %eq = arith.cmpi eq, %lt, %le : i1
  %ne = arith.cmpi ne, %gt, %ge : i1
  %or = arith.ori %eq, %ne : i1
  %and = arith.andi %or, %true : i1
  cf.assert %and, "the comparisons agree"
  stmt.assume %lt
  %picked = arith.select %and, %i8, %n : i32
  %int = stmt.unbound %picked : i32

  %f0 = arith.sitofp %int : i32 to f32
  %f1 = math.sqrt %f0 : f32
  %f2 = math.exp %f1 : f32
  %f3 = math.log %f2 : f32
  %f4 = math.sin %f3 : f32
  %f5 = math.cos %f4 : f32
  %f6 = math.tan %f5 : f32
  %f7 = math.tanh %f6 : f32
  %f8 = math.absf %f7 : f32
  %f9 = math.ceil %f8 : f32
  %half = arith.divf %f9, %two : f32
  %zero = math.floor %half : f32
  %called = func.call @intrinsic(%half) : (f32) -> f32

  %flat = memref.alloc() : memref<4xf32>
  %a = memref.reinterpret_cast %flat to offset: [0], sizes: [2, 2], strides: [2, 1] : memref<4xf32> to memref<2x2xf32>
  %c = memref.alloca() : memref<2x2xf32>
  scf.for %i = %c0 to %c2 step %c1 {
    scf.for %j = %c0 to %c2 step %c1 {
      memref.store %two, %a[%i, %j] : memref<2x2xf32>
      memref.store %one, %c[%i, %j] : memref<2x2xf32>
    }
  }
  %version = stmt.mark_version %c : memref<2x2xf32>
  stmt.attribute "unit" = "matrix" {
    stmt.matmul %half * %a * %a + %two * %c : memref<2x2xf32>, memref<2x2xf32>, memref<2x2xf32>
  }
  %last = scf.while (%k = %c0) : (index) -> index {
    %more = arith.cmpi slt, %k, %c2 : index
    scf.condition(%more) %k : index
  } do {
  ^bb0(%k: index):
    stmt.block "sum" bind(%k) in(%c2) reduce [0] where %and
        reads(%c : memref<2x2xf32>) writes(%flat : memref<4xf32>) init {
    ^bb0(%v: index, %scratch: memref<f32>):
      memref.store %zero, %flat[%c0] : memref<4xf32>
    } {
    ^bb0(%v: index, %scratch: memref<f32>):
      %x = memref.load %c[%v, %v] : memref<2x2xf32>
      memref.store %x, %scratch[] : memref<f32>
      %y = memref.load %scratch[] : memref<f32>
      stmt.reduce_to addf %y, %flat[%c0] : memref<4xf32>
    }
    %next = arith.addi %k, %c1 : index
    scf.yield %next : index
  }
  %trace = memref.load %flat[%c0] : memref<4xf32>
  %old = stmt.load_at_version %version[%c1, %c1] : tensor<2x2xf32>
  scf.execute_region {
    scf.if %true { memref.dealloc %flat : memref<4xf32> }
    scf.yield
  }
  return %n, %zero, %trace, %old, %called : i32, f32, f32, f32, f32
}"#;

/// The program, with the nodes that are builders applied to what it returns.
fn program() -> (Ir, Op) {
    let mut ir = Ir::new(&Context::new(plica::dialects::registry()));
    let module = ir.parse(PROGRAM).unwrap();
    let end = *module.walk_of::<Return>(&ir).last().unwrap();
    let b = &mut Builder::before(&mut ir, end);
    let [n, zero, trace] = std::array::from_fn(|index| end.operand(b, index));
    let (divisor, truth) = (b.constant(5, Type::I32), b.constant(true, Type::I1));
    build::not(b, truth);
    let new = [build::modulo(b, n, divisor), build::sigmoid(b, zero), build::square(b, trace)];
    end.splice_operands(b, 0..3, new);
    module.verify(&ir).unwrap();
    (ir, module)
}

#[derive(Default)]
struct Census(BTreeMap<String, usize>);

impl Visitor for Census {
    fn enter(&mut self, op: Op, cx: &mut Visit) -> Step {
        *self.0.entry(op.name(cx).into()).or_default() += 1;
        Ok(Continue)
    }
}

#[test]
fn a_visitor_counts_every_kind() {
    let ((ir, module), mut census) = (program(), Census::default());
    census.visit(&ir, module).unwrap();
    let listed = census.0.iter().map(|(name, count)| format!("{count} {name}\n"));
    insta::assert_snapshot!(listed.collect::<String>());
}

struct Idle<const TREES: bool>;

impl<const TREES: bool> Mutator for Idle<TREES> {
    const ORDER: Order = if TREES { Order::Trees } else { Order::Program };
}

#[test]
fn the_default_mutator_changes_nothing() {
    let (mut ir, module) = program();
    let revision = ir.revision();
    assert_eq!(Idle::<false>.mutate(&mut ir, module), Ok(Continue));
    assert_eq!(Idle::<true>.mutate(&mut ir, module), Ok(Continue));
    assert_eq!(ir.revision(), revision);
}

#[test]
fn lowering_keeps_the_results() {
    let (mut ir, module) = program();
    let written = module.display(&ir).to_string();
    for flags in ["", "--canonicalize", "--lower-stmt", "--lower-stmt --convert-scf-to-cf"] {
        let text = plica::testing::opt(plica::Opt::new(), flags, &written);
        assert_eq!(text.contains("stmt."), !flags.contains("lower"));
        let module = ir.parse(&text).unwrap();
        let main = find_function(&ir, module, "main").unwrap();
        let results = Interpreter::new(&ir).call(main, &[]).unwrap();
        // Each element of the product is 0.5 * (2 * 2 + 2 * 2) + 2 * 1, so the trace is 12.
        let floats = [0.5_f32, 144.0, 1.0, 0.5].map(|it| Datum::Float(it.into()));
        let show = |all: &[Datum]| format!("{all:?}");
        assert_eq!(results[0].as_int(), Some(&Int::new(32, 3)), "with {flags}");
        assert_eq!(show(&results[1..]), show(&floats), "with {flags}");
    }
}
