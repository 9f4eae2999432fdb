//! The tape: a growing stack for each type of value that is kept.
//!
//! A block pushes all its values just before it ends, and its mirror image pops them first thing.

use plica_dialect::arith::{AddI, CmpI, CmpIPredicate, SubI, constant_index};
use plica_dialect::{memref, scf};
use plica_ir::{Builder, DYNAMIC, Ir, Type, Value};

use super::buffers::{buffer_type, load, store};

const FIRST_CAPACITY: i64 = 64;

/// Two cells: one holds the buffer of the values, and the other how many there are.
#[derive(Clone, Copy)]
pub struct Stack {
    values: Value,
    height: Value,
}

/// What one block keeps on one stack, from the top down.
pub struct Frame {
    stack: Stack,
    saved: Vec<Value>,
    /// The buffer and the height, as the mirror image finds them.
    found: (Value, Value),
}

impl Stack {
    /// Whether a buffer can hold values of type `ty`.
    pub fn can_hold(ir: &Ir, ty: Type) -> bool {
        ty.is_scalar() || ty.as_vector(ir).is_some() || ty.as_memref(ir).is_some()
    }

    /// The cells are on the heap if the stack must outlive the function.
    pub fn new(b: &mut Builder, element: Type, is_on_heap: bool) -> Self {
        let ty = buffer_type(b, &[DYNAMIC], element);
        let [values, height] = [ty, Type::INDEX].map(|held| {
            let cell = buffer_type(b, &[], held);
            match is_on_heap {
                true => memref::Alloc::create(b, [], [], cell).memref(b),
                false => memref::Alloca::create(b, [], [], cell).memref(b),
            }
        });
        let (zero, capacity) = (constant_index(b, 0), constant_index(b, FIRST_CAPACITY));
        let buffer = memref::Alloc::create(b, [capacity], [], ty).memref(b);
        store(b, buffer, values, &[]);
        store(b, zero, height, &[]);
        Self { values, height }
    }

    pub fn free(self, b: &mut Builder, is_on_heap: bool) {
        let buffer = load(b, self.values, &[]);
        memref::Dealloc::create(b, buffer);
        if is_on_heap {
            memref::Dealloc::create(b, self.values);
            memref::Dealloc::create(b, self.height);
        }
    }

    /// Creates what makes room for `height` values.
    fn reserve(self, b: &mut Builder, height: Value) {
        let buffer = load(b, self.values, &[]);
        let capacity = memref::size(b, buffer, 0);
        let is_full = CmpI::create(b, CmpIPredicate::Ugt, height, capacity).result(b);
        let block = scf::If::create(b, is_full, []).then_region(b).add_block(b, []);
        let (ty, b) = (buffer.ty(b), &mut b.at_end(block));
        let doubled = AddI::create(b, height, height).result(b);
        let larger = memref::Realloc::create(b, buffer, Some(doubled), ty).memref(b);
        store(b, larger, self.values, &[]);
        scf::Yield::create(b, []);
    }
}

/// The position that is `depth` below `height`.
fn below(b: &mut Builder, height: Value, depth: usize) -> Value {
    let depth = constant_index(b, depth as i64);
    SubI::create(b, height, depth).result(b)
}

impl Frame {
    /// `b` is at the start of the mirror image, here and in [`Self::fetch`].
    pub fn open(b: &mut Builder, stack: Stack) -> Self {
        let found = (load(b, stack.values, &[]), load(b, stack.height, &[]));
        Self { stack, saved: Vec::new(), found }
    }

    /// Adds `value` to the frame, and returns its copy in the mirror image.
    pub fn fetch(&mut self, b: &mut Builder, value: Value) -> Value {
        self.saved.push(value);
        let position = below(b, self.found.1, self.saved.len());
        load(b, self.found.0, &[position])
    }

    pub fn pop(&self, b: &mut Builder) {
        let height = below(b, self.found.1, self.saved.len());
        store(b, height, self.stack.height, &[]);
    }

    /// `b` is at the end of the forward block.
    pub fn push(&self, b: &mut Builder) {
        let count = constant_index(b, self.saved.len() as i64);
        let old = load(b, self.stack.height, &[]);
        let height = AddI::create(b, old, count).result(b);
        self.stack.reserve(b, height);
        store(b, height, self.stack.height, &[]);
        let buffer = load(b, self.stack.values, &[]);
        for (index, &value) in self.saved.iter().enumerate() {
            let position = below(b, height, index + 1);
            store(b, value, buffer, &[position]);
        }
    }
}
