//! The `affine` dialect's builders, and input that is too large to write out.

use plica_dialect::affine::*;
use plica_dialect::arith::AtomicRMWKind;
use plica_dialect::func::{Func, Return};
use plica_ir::affine::{AffineExpr, AffineMap};
use plica_ir::builtin::Module;
use plica_ir::{Builder, Context, Diagnostic, InsertPoint, Ir, Location, Op, Type};

fn new_ir() -> Ir {
    Ir::new(&Context::new(plica_dialect::registry()))
}

#[test]
fn builders() {
    let mut ir = new_ir();
    let (module, buffer) = (Module::new(&mut ir, Location::UNKNOWN), "memref<?xf32>");
    let (end, buffer) = (InsertPoint::End(module.block(&ir)), ir.parse_type(buffer).unwrap());
    let b = &mut Builder::new(&mut ir, end);
    let (_, entry) = Func::define(b, "f", &[buffer, Type::INDEX], &[]);
    let (buffer, size) = (entry.argument(b, 0), entry.argument(b, 1));
    let b = &mut b.at_end(entry);
    let sum = AffineMap::new(2, 0, [AffineExpr::dim(0) + AffineExpr::dim(1)]);
    let outer = For::build(b, 0, size, 4, &[], |b, i, _| {
        let reductions = [(AtomicRMWKind::Addf, Type::F32)];
        let inner = Parallel::build(b, [0.into(), 4.into()], &[1], &reductions, |b, j| {
            [Load::create(b, buffer, [i, j[0]], &sum).value(b)]
        });
        assert!(inner.ranges(b).eq([(0.into(), 4.into())]));
        let places = [(buffer, 0.into()), (buffer, size.into()), (buffer, 1.into())];
        let start = DmaStart::build(b, places.clone(), size, None);
        assert_eq!(start.parts(b).0[..], places);
        DmaWait::build(b, (buffer, 1.into()), size);
        []
    });
    let end = Return::create(b, []);
    assert!(Role::Symbol.admits(&ir, *end, size));
    let (inside, counter) = (outer.body_block(&ir).first_op(&ir).unwrap(), outer.counter(&ir));
    assert!(Role::Dimension.admits(&ir, inside, counter));
    assert!(!Role::Symbol.admits(&ir, inside, counter));
    Op::verify(*module, &ir).unwrap();
    let expected = "module {
  func.func @f(%arg0: memref<?xf32>, %arg1: index) {
    affine.for %arg2 = 0 to %arg1 step 4 {
      %0 = affine.parallel (%arg3) = (0) to (4) reduce (\"addf\") -> (f32) {
        %1 = affine.load %arg0[%arg2 + %arg3] : memref<?xf32>
        affine.yield %1 : f32
      }
      affine.dma_start %arg0[0], %arg0[symbol(%arg1)], %arg0[1], %arg1 : memref<?xf32>, memref<?xf32>, memref<?xf32>
      affine.dma_wait %arg0[1], %arg1 : memref<?xf32>
    }
    return
  }
}";
    assert_eq!(module.display(&ir).to_string().trim_end(), expected);
}

/// Verifies a loop over `%i` that squares `first` 2,000 times, and loads twice at each square from
/// the hundredth on.
fn verify_squares(first: &str) -> Result<(), Diagnostic> {
    let mut text = format!(
        "func.func @f(%m: memref<?xf32>, %n: index) {{ affine.for %i = 0 to 8 {{
           %x0 = arith.muli {first}, {first} : index\n"
    );
    for k in 1..2_000 {
        text += &format!("%x{k} = arith.muli %x{0}, %x{0} : index\n", k - 1);
        text += &format!("affine.load %m[%x{k}] : memref<?xf32>\n").repeat(2 * usize::from(k > 99));
    }
    let mut ir = new_ir();
    let module = ir.parse(&(text + "} return }"))?;
    module.verify(&ir)
}

#[test]
fn a_long_chain_of_definitions_is_followed_to_its_start() {
    verify_squares("%n").unwrap();
    assert!(verify_squares("%i").unwrap_err().message().contains("no affine function"));
}

#[test]
fn composition_stops_before_it_explodes() {
    let mut text = String::from("func.func @f(%x0: index) -> index {\n");
    for k in 0..100 {
        let map = "affine_map<(d) -> (d floordiv 3 + d mod 7)>";
        text += &format!("%x{} = affine.apply {map}(%x{k})\n", k + 1);
    }
    let mut ir = new_ir();
    let module = ir.parse(&(text + "return %x100 : index }")).unwrap();
    let last = module.walk(&ir).filter_map(|op| op.cast::<Apply>(&ir)).last().unwrap();
    let composed = last.applied_map(&ir).composed(&ir, *last);
    assert!((100..1_000).contains(&composed.map.results()[0].size()));
}
