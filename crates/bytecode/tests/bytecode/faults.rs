//! Files that are cut short, corrupt, or meant for other tools.

use plica_bytecode::{Reader, VERSION};
use plica_ir::{AttrKind, Attribute, Limits, Type};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;

use super::*;

#[test]
fn every_truncation_is_refused() {
    let mut ir = Ir::new(&Context::new(registry()));
    for len in 0..SAMPLE_BYTECODE.len() {
        let error = plica_bytecode::read(&mut ir, &SAMPLE_BYTECODE[..len]).unwrap_err();
        assert!(error.message().starts_with("cannot read the bytecode at byte "), "{error}");
    }
}

#[test]
fn a_newer_version_is_named() {
    assert!(refusal(registry(), b"ML\xEFR\x0F\0").contains("version 7 is newer than 6"));
}

#[test]
fn a_count_is_checked_before_room_is_made() {
    let strings_claiming_too_many = b"ML\xEFR\x0D\0\x00\x13\x00\xFF\xFF\xFF\xFF\xFF\xFF\xFF\x7F";
    assert!(refusal(registry(), strings_claiming_too_many).contains("items cannot fit"));
}

#[test]
fn elements_of_the_wrong_type_are_refused() {
    let refused = |make: fn(&Context, Type) -> Attribute| {
        let (mut ir, module) = parse("module {}");
        let attr = make(&ir, ir.parse_type("tensor<2xi1>").unwrap());
        module.set_attr(&mut ir, "x.a", attr);
        refusal(registry(), &encode(&(ir, module), VERSION))
    };
    let strings =
        |cx: &Context, ty| cx.attr(AttrKind::DenseStrings { ty, strings: &[cx.string("a")] });
    assert!(refused(strings).contains("must be numbers"));
    let sparse = |cx: &Context, ty| {
        let [indices, values] = ["dense<0> : tensor<1xi64>", "dense<2.5> : tensor<1xf32>"]
            .map(|text| cx.parse_attr(text).unwrap());
        cx.attr(AttrKind::Sparse { ty, indices, values })
    };
    assert!(refused(sparse).contains("must have the type of the elements"));
}

#[test]
fn an_absent_dialect_is_named() {
    let bytes = encode(&parse("%0 = arith.constant 1"), VERSION);
    assert!(
        refusal(Registry::new(), &bytes)
            .contains("the dialect of 'arith.constant' is not registered")
    );
    assert!(
        refusal(Registry::new().allow_unregistered(), &bytes)
            .contains("only the dialect 'arith' can decode the properties of 'arith.constant'")
    );
}

#[test]
fn the_limit_on_nesting_holds() {
    let shallow = || registry().with_limits(Limits { nesting: 3, ..Limits::default() });
    let regions = "module { module { module { module { module {} } } } }";
    assert!(refusal(shallow(), &encode(&parse(regions), VERSION)).contains("limit of 3 levels"));
    let arrays = "module attributes {x.a = [[[[]]]]} {}";
    assert!(refusal(shallow(), &encode(&parse(arrays), VERSION)).contains("past 3 levels"));
}

#[test]
fn a_body_that_cannot_be_loaded_stays_unloaded() {
    let bytes = encode(&parse("func.func @f() { %0 = arith.constant 1\n return }"), VERSION);
    let cx =
        Context::new(Registry::new().with(plica_dialect::func::dialect()).allow_unregistered());
    let (mut ir, mut reader) = (Ir::new(&cx), Reader::new(&cx, "", &bytes).unwrap());
    let function = reader.read_lazily(&mut ir).unwrap().lookup_symbol(&ir, cx.string("f")).unwrap();
    assert!(reader.load(&mut ir, function).unwrap_err().message().contains("'arith'"));
    assert!(reader.is_unloaded(function) && function.region(&ir, 0).is_empty(&ir));
}

#[test]
fn a_corrupt_file_is_refused_or_is_valid_ir() {
    let original = parse(SAMPLE);
    let files: Vec<_> = (0..=VERSION).map(|version| encode(&original, version)).collect();
    let cx = Context::new(registry());
    let byte = prop_oneof![any::<u8>(), (0..24u8).prop_map(|number| number << 1 | 1)];
    proptest!(seeded(3_000), |(file: Index, edits in vec((any::<Index>(), byte), 1..4))| {
        let (mut ir, mut bytes) = (Ir::new(&cx), file.get(&files).clone());
        edits.iter().for_each(|(at, byte)| *at.get_mut(&mut bytes) = *byte);
        if let Ok(module) = plica_bytecode::read(&mut ir, &bytes) {
            let accepted = (ir, module);
            // Without our name as the producer, distinct attributes are numbered afresh.
            let unnumbered = |ir| text(ir).split("distinct[").map(|rest| rest.trim_start_matches(char::is_numeric)).collect::<String>();
            let copy = read(&encode(&accepted, VERSION));
            prop_assert_eq!(unnumbered(&copy), unnumbered(&accepted));
        }
    });
}
