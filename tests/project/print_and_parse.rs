//! Printing random IR and parsing the text gives the same IR.

use plica::prelude::*;
use plica::text::PrintFlags;
use proptest::prelude::{ProptestConfig, any, prop, prop_assert, proptest};
use proptest::test_runner::RngSeed;

const TYPES: [&str; 5] =
    ["i32", "f16", "tensor<?x2xi1>", "!x.t<\"}\">", "memref<4xf32, affine_map<(i) -> (i + 1)>>"];

/// Grows a module by one step for each of `choices`. The regions have one block each and belong to
/// unregistered ops, so a use may come before its definition.
fn build(ir: &mut Ir, choices: &[(u8, usize, Vec<u8>)]) -> Op {
    let module = builtin::Module::new(ir, Location::UNKNOWN);
    let mut open = vec![(module.block(ir), Vec::<Value>::new())];
    for (kind, pick, bytes) in choices {
        let types: Vec<_> = (0..pick % 4)
            .map(|n| ir.parse_type(TYPES[(pick / 4 + n) % TYPES.len()]).unwrap())
            .collect();
        let (block, mut visible) = open.pop().unwrap();
        let operands = bytes
            .iter()
            .filter_map(|&byte| visible.get(byte as usize % visible.len().max(1)).copied());
        let location =
            ir.location(LocationKind::Name { name: ir.string(bytes), child: Location::UNKNOWN });
        let state = OpState::named(ir, "x.op")
            .with_operands(operands)
            .with_results(types.clone())
            .at(location);
        let state =
            state.with_attr(ir, "any name", &bytes[..]).with_regions(usize::from(kind % 4 == 0));
        let op = ir.create(
            if kind % 3 == 0 { InsertPoint::Start(block) } else { InsertPoint::End(block) },
            &state,
        );
        visible.extend(op.results(ir));
        if kind % 5 != 0 || open.is_empty() {
            open.push((block, visible.clone()));
        }
        if op.has_regions(ir) {
            let inner = op.region(ir, 0).add_block(ir, types);
            visible.extend(inner.arguments(ir));
            open.push((inner, visible));
        }
    }
    *module
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn printing_then_parsing_is_the_identity(
        choices in prop::collection::vec((any::<u8>(), 0..100_usize, prop::collection::vec(any::<u8>(), 0..4)), 0..40),
        generic: bool,
        local_scope: bool,
    ) {
        let mut ir = Ir::new(&Context::new(Registry::new().allow_unregistered()));
        let (original, mut text) = (build(&mut ir, &choices), Vec::new());
        original.write(&ir, &PrintFlags { generic, local_scope, debug_info: true, ..PrintFlags::default() }, &mut text).unwrap();
        let parsed = ir.parse(&text).unwrap();
        prop_assert!(original.is_equivalent(&ir, parsed, Equivalence::default()), "{}", text.escape_ascii());
    }
}
