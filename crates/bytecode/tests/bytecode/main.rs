//! Bytecode through the public API.

// The declaration macros name everything from `::plica`.
extern crate plica_ir as plica;

mod dialects;
mod faults;
mod round_trip;

use plica_bytecode::Bytecode;
use plica_ir::text::PrintFlags;
use plica_ir::{Context, Diagnostic, Ir, Op, Registry};
use proptest::test_runner::{Config, RngSeed};

/// A little of everything, as text and as the bytecode that release 0.1.0 made of it.
const SAMPLE: &str = include_str!("../fixtures/0.1.0.mlir");
const SAMPLE_BYTECODE: &[u8] = include_bytes!("../fixtures/0.1.0.mlirbc");

fn registry() -> Registry {
    plica_dialect::registry().allow_unregistered()
}

fn parse_with(registry: Registry, text: &str) -> (Ir, Op) {
    let mut ir = Ir::new(&Context::new(registry));
    let module = ir.parse_file("<stdin>", text).unwrap_or_else(|error| panic!("{error}\n{text}"));
    (ir, module)
}

fn parse(text: &str) -> (Ir, Op) {
    parse_with(registry(), text)
}

fn read_with(registry: Registry, bytes: &[u8]) -> Result<(Ir, Op), Diagnostic> {
    let mut ir = Ir::new(&Context::new(registry));
    plica_bytecode::read(&mut ir, bytes).map(|module| (ir, module))
}

fn read(bytes: &[u8]) -> (Ir, Op) {
    read_with(registry(), bytes).unwrap_or_else(|error| panic!("{error}"))
}

fn refusal(registry: Registry, bytes: &[u8]) -> String {
    read_with(registry, bytes).expect_err("the file is refused").to_string()
}

fn encode((ir, op): &(Ir, Op), version: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    Bytecode::new(ir, *op, version).unwrap().write_to(&mut bytes).unwrap();
    bytes
}

/// All that there is to see of the IR.
fn text((ir, op): &(Ir, Op)) -> String {
    op.display_with(ir, PrintFlags { generic: true, debug_info: true, ..PrintFlags::default() })
        .to_string()
}

fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
