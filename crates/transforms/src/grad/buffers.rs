//! Creating the ops that work on whole buffers.

use plica_dialect::arith::{constant_float, constant_index, constant_int};
use plica_dialect::{memref, scf};
use plica_ir::{Builder, DYNAMIC, Ir, MemRefType, Type, TypeKind, Value};

pub fn load(b: &mut Builder, buffer: Value, indices: &[Value]) -> Value {
    memref::Load::create(b, buffer, indices.iter().copied()).value(b)
}

pub fn store(b: &mut Builder, value: Value, buffer: Value, indices: &[Value]) {
    memref::Store::create(b, value, buffer, indices.iter().copied());
}

/// A new buffer with the sizes and elements of the ranked `buffer`, and the default layout.
pub fn allocate_like(b: &mut Builder, buffer: Value) -> Value {
    let parts = buffer.ty(b).as_memref(b).expect("it is a buffer");
    let shape = parts.shape.unwrap_or_default().to_vec();
    let ty = b.context().ty(TypeKind::MemRef(MemRefType { layout: None, ..parts }));
    let dynamic = (0..shape.len()).filter(|&axis| shape[axis] == DYNAMIC);
    let sizes: Vec<Value> = dynamic.map(|axis| memref::size(b, buffer, axis)).collect();
    memref::Alloc::create(b, sizes, [], ty).memref(b)
}

/// Creates loops over the ranked `buffer`, with a body that `fill` makes from the indices.
pub fn for_each_element(b: &mut Builder, buffer: Value, fill: impl FnOnce(&mut Builder, &[Value])) {
    let rank = buffer.ty(b).shape(b).unwrap_or_default().len();
    let sizes: Vec<Value> = (0..rank).map(|axis| memref::size(b, buffer, axis)).collect();
    let (zero, one, point) = (constant_index(b, 0), constant_index(b, 1), b.point());
    let (b, mut indices) = (&mut b.at(point), Vec::new());
    for size in sizes {
        let each = scf::For::build(b, [zero, size, one], &[], |_, _, _| []);
        indices.push(each.counter(b));
        let end = super::shape::end_of(b, each.body_block(b));
        b.set_point(plica_ir::InsertPoint::Before(end));
    }
    fill(b, &indices);
}

/// Sets one element to zero. It is an integer in a buffer of bytes that is viewed as floats.
pub fn clear_element(b: &mut Builder, buffer: Value, indices: &[Value]) {
    let ty = buffer.ty(b).element(b);
    let zero = if ty.is_int() { constant_int(b, ty, 0) } else { constant_float(b, ty, 0.0) };
    store(b, zero, buffer, indices);
}

pub fn clear(b: &mut Builder, buffer: Value) {
    for_each_element(b, buffer, |b, indices| clear_element(b, buffer, indices));
}

pub fn buffer_type(ir: &Ir, shape: &[i64], element: Type) -> Type {
    let parts = MemRefType { shape: Some(shape), element, layout: None, memory_space: None };
    ir.context().ty(TypeKind::MemRef(parts))
}
