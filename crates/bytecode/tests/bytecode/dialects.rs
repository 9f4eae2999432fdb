//! An outside dialect, with and without an encoding of its own.

use plica_bytecode::{DecodeError, Decoder, Encoder, Encoding, VERSION};
use plica_ir::{Attribute, Dialect, Type, dialect, op, ty};

use super::*;

#[ty("toy.ring")]
struct Ring {
    modulus: i64,
}

#[op("toy.mix")]
#[traits(plica_ir::Pure)]
struct Mix {
    left: Operands,
    right: Operands,
    rounds: Attr<i64>,
    label: OptionalAttr<i64>,
    mixed: Result<Ring>,
}

fn toy() -> Dialect {
    dialect!("toy": Ring, Mix)
}

/// Version 1 stored half the modulus.
struct Compact([u64; 1]);

impl Encoding for Compact {
    fn version(&self) -> &[u64] {
        &self.0
    }

    fn upgrade(&self, ir: &mut Ir, root: Op, version: &[u64]) -> Result<(), Diagnostic> {
        root.require(ir, version < self.version(), "is from a later version of 'toy'")?;
        root.set_attr(ir, "toy.upgraded", Attribute::UNIT);
        Ok(())
    }

    fn write_type(&self, ty: Type, out: &mut Encoder) -> bool {
        let Some(Ring { modulus }) = Ring::from_type(out.context(), ty) else { return false };
        out.signed(if self.0 == [1] { modulus / 2 } else { modulus });
        true
    }

    fn read_type(&self, input: &mut Decoder) -> Result<Type, DecodeError> {
        let modulus = input.signed()? * if input.dialect_version() == [1] { 2 } else { 1 };
        Ok(Ring { modulus }.to_type(input.context()))
    }
}

fn plain() -> Registry {
    Registry::new().with(toy())
}

fn compact(version: u64) -> Registry {
    Registry::new().with(toy().implements::<dyn Encoding>(Box::new(Compact([version]))))
}

const MIX: &str = r#"%0 = "toy.mix"(%0, %0) <{rounds = 3, operandSegmentSizes = array<i32: 0, 2>}>
    : (!toy.ring<6>, !toy.ring<6>) -> !toy.ring<6>"#;

fn mentions(bytes: &[u8], text: &str) -> bool {
    bytes.windows(text.len()).any(|window| window == text.as_bytes())
}

#[test]
fn a_dialect_needs_no_code() {
    let original = parse_with(plain(), MIX);
    for version in 0..=VERSION {
        let bytes = encode(&original, version);
        assert!(mentions(&bytes, "!toy.ring<6>"));
        assert_eq!(text(&read_with(plain(), &bytes).unwrap()), text(&original));
    }
}

#[test]
fn ops_that_the_writer_did_not_know_get_their_properties() {
    let bytes = encode(&parse_with(Registry::new().allow_unregistered(), MIX), VERSION);
    assert_eq!(text(&read_with(plain(), &bytes).unwrap()), text(&parse_with(plain(), MIX)));
}

#[test]
fn an_encoding_replaces_the_text() {
    let original = parse_with(compact(2), MIX);
    let bytes = encode(&original, VERSION);
    assert!(!mentions(&bytes, "ring"));
    assert_eq!(text(&read_with(compact(2), &bytes).unwrap()), text(&original));
    assert!(refusal(plain(), &bytes).contains("only the dialect 'toy' can decode its version"));
    assert!(Bytecode::new(&original.0, original.1, 0).is_err());
}

#[test]
fn another_version_is_upgraded_or_refused() {
    let written_by = |version| encode(&parse_with(compact(version), MIX), VERSION);
    let upgraded = text(&read_with(compact(2), &written_by(1)).unwrap());
    assert!(
        upgraded.contains("-> !toy.ring<6>") && upgraded.contains("{toy.upgraded}"),
        "{upgraded}"
    );
    assert!(refusal(compact(2), &written_by(3)).contains("later version of 'toy'"));
}
