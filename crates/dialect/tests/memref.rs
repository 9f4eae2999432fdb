//! The `memref` dialect's builders, layouts and views.

use plica_dialect::memref::{Alloc, Cast, Layout, ReinterpretCast, Slice, SubView};
use plica_dialect::mixed::Mixed;
use plica_ir::builtin::Module;
use plica_ir::{Builder, Context, DYNAMIC, InsertPoint, Ir, Location, Type};

fn new_ir() -> Ir {
    Ir::new(&Context::new(plica_dialect::registry()))
}

fn slice(offsets: &[i64], sizes: &[i64], strides: &[i64]) -> Slice {
    let list = |numbers: &[i64]| numbers.iter().copied().map(Mixed::Static).collect();
    Slice { offsets: list(offsets), sizes: list(sizes), strides: list(strides) }
}

#[test]
fn builders_work_out_the_types_of_views() {
    let mut ir = new_ir();
    let module = Module::new(&mut ir, Location::UNKNOWN);
    let (end, ty) = (InsertPoint::End(module.block(&ir)), ir.memref_type(&[6, 10], Type::F32));
    let b = &mut Builder::new(&mut ir, end);
    let buffer = Alloc::create(b, [], [], ty).memref(b);
    let part = SubView::of(b, buffer, &slice(&[1, 2], &[2, 3], &[2, 1])).view(b);
    let line = ReinterpretCast::of(b, part, &slice(&[4], &[5], &[3])).view(b);

    module.verify(&ir).unwrap();
    let type_of = |value: plica_ir::Value| value.ty(&ir).display(&ir).to_string();
    assert_eq!(type_of(part), "memref<2x3xf32, strided<[20, 1], offset: 12>>");
    assert_eq!(type_of(line), "memref<5xf32, strided<[3], offset: 4>>");
    assert_eq!(line.viewed(&ir), Some(part));
    assert_eq!(line.underlying_buffer(&ir), buffer);
}

#[test]
fn a_stride_that_overflows_is_dynamic() {
    let ir = new_ir();
    let whole = Layout::of(&ir, ir.memref_type(&[6, 10], Type::F32)).unwrap();
    let part = slice(&[0, 0], &[1, 1], &[i64::MAX, 1]).layout_in(&whole);
    assert_eq!(part.strides[..], [DYNAMIC, 1]);
}

#[test]
fn the_search_for_a_buffer_ends_in_a_ring() {
    let mut ir = new_ir();
    let text = "
        %outside = memref.cast %a : memref<?xi8> to memref<?xi8>
        %a = memref.cast %b : memref<?xi8> to memref<?xi8>
        %b = memref.cast %a : memref<?xi8> to memref<?xi8>";
    let module = ir.parse(text).unwrap();
    let views: Vec<_> = module.walk_of::<Cast>(&ir).map(|cast| cast.dest(&ir)).collect();
    assert!(views[1..].contains(&views[0].underlying_buffer(&ir)));
}
