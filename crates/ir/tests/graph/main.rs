//! Reading, editing and checking IR through the public API.

extern crate plica_ir as plica;

mod depth;
mod dialect;
mod dominance;
mod editing;
mod equivalence;
mod function;
mod misuse;
mod random_edits;
mod random_misuse;
mod symbols;
mod verifier;

use plica::{Context, InsertPoint, Ir, Op, OpState, Registry, Type, Value};

fn registry() -> Registry {
    Registry::new().with(dialect::dialect()).allow_unregistered()
}

fn new_ir() -> Ir {
    Ir::new(&Context::new(registry()))
}

/// Parses and verifies `text`, and returns its module.
#[track_caller]
fn parse(text: &str) -> (Ir, Op) {
    let mut ir = new_ir();
    let module = ir.parse(text).unwrap();
    (ir, module)
}

/// The first op of each name in `root`.
#[track_caller]
fn find<const N: usize>(ir: &Ir, root: Op, names: [&str; N]) -> [Op; N] {
    names.map(|name| root.walk(ir).find(|op| op.name(ir) == name).expect(name))
}

/// The names of `ops`, without their dialect.
fn names(ir: &Ir, ops: impl IntoIterator<Item = Op>) -> String {
    let names: Vec<_> = ops.into_iter().map(|op| op.name(ir).split_once('.').unwrap().1).collect();
    names.join(" ")
}

/// Creates an op with one `i32` result.
fn create(ir: &mut Ir, point: InsertPoint, name: &str, operands: &[Value]) -> Op {
    let state = OpState::named(ir, name).with_operands(operands.iter().copied());
    ir.create(point, &state.with_results([Type::I32]))
}
