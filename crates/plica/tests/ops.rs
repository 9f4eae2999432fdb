//! The parts of an op's declaration that no stock dialect uses, and what attaches to declarations.

use plica::prelude::*;
use plica::testing::{diagnostics, opt, roundtrip};

#[op("t.either", format = "(`some` $value^ `:` type($value)):(`none`)? attr-dict")]
struct Either {
    value: OptionalOperand,
}

#[op("t.call", format = "`(` operands `)` attr-dict `:` functional-type(operands, results)")]
struct Apply {
    callee: Operand,
    arguments: Operands,
    outputs: Results,
}

#[op("t.split", format = "`(` type($left) `)` `(` type($right) `)` attr-dict")]
#[interfaces(Named)]
struct Split {
    #[name("left")]
    left: Results,
    #[name("right")]
    right: Results,
}

#[op("t.zip", format = "`[` $xs `]` `[` $ys `]` custom<Tag>($tag) attr-dict")]
#[traits(SameVariadicOperandSize, Even)]
struct Zip {
    xs: Operands<I32>,
    ys: Operands<I32>,
    tag: Attr<&str>,
}

/// Writes a string as a bare word.
struct Tag;

impl Directive for Tag {
    fn parse(p: &mut OpParser, fields: &[Field]) -> ParseResult<()> {
        let word = p.identifier_or_string("a tag")?;
        p.set_attribute(fields[0], &word[..]);
        Ok(())
    }

    fn print(p: &mut OpPrinter, op: Op, _: &[Field]) {
        let tag = Zip::wrap(op).tag(p.ir());
        p.name(tag.as_bytes());
    }
}

struct Even;

impl OpTrait for Even {
    const VERIFY: Option<TraitCheck> =
        Some(|op, ir| op.require(ir, op.operands(ir).len() % 4 == 0, "needs whole pairs of pairs"));
}

#[ty("t.unit")]
struct UnitType;

#[attribute("t.mark")]
struct Mark;

trait Named: Send + Sync {
    fn called(&self) -> &'static str;
}

impl Named for Split {
    fn called(&self) -> &'static str {
        "op"
    }
}

impl Named for &'static str {
    fn called(&self) -> &'static str {
        self
    }
}

fn t() -> Dialect {
    dialect!("t": Either, Apply, Split, Zip, UnitType, Mark)
}

const PROGRAM: &str = "module {
  %left:2, %right = t.split(i32, i32) (f32)
  t.either some %right : f32
  t.either none {note}
  %0:2 = t.call(%right, %left#0, %left#1) : (f32, i32, i32) -> (i1, i8)
  t.call(%right) : (f32) -> ()
  t.zip[%left#0, %left#0] [%left#1, %left#1] pairs
}
";

#[test]
fn formats_read_what_they_print() {
    assert_eq!(roundtrip(t, PROGRAM), PROGRAM);
}

#[test]
fn the_sizes_of_groups_are_recorded_only_where_needed() {
    let generic = opt(t, "--mlir-print-op-generic", PROGRAM);
    assert!(generic.contains("<{resultSegmentSizes = array<i32: 2, 1>}>"), "{generic}");
    assert!(!generic.contains("operandSegmentSizes"), "{generic}");
}

#[test]
fn a_trait_from_outside_is_verified() {
    let odd = PROGRAM.replace("[%left#0, %left#0] [%left#1, %left#1]", "[%left#0] [%left#1]");
    assert!(diagnostics(t, "", &odd).contains("7:3: error: 't.zip' op needs whole pairs of pairs"));
}

#[test]
fn interfaces_attach_to_ops_types_attributes_and_dialects() {
    let registry = (Registry::new().with(t()))
        .attach_to_type::<UnitType, dyn Named>(|_, _| Box::new("type"))
        .attach_to_attr::<Mark, dyn Named>(|_, _| Box::new("attribute"))
        .attach_to_dialect::<dyn Named>("t", Box::new("dialect"));
    let mut ir = Ir::new(&Context::new(registry));
    let module = ir.parse(PROGRAM).unwrap();
    let ops = module.walk(&ir).filter_map(|op| op.interface::<dyn Named>(&ir));
    let others = [
        UnitType.to_type(&ir).interface(&ir),
        Mark.to_attr(&ir).interface(&ir),
        Type::I1.interface(&ir),
    ];
    let names: Vec<_> = ops.chain(others.into_iter().flatten()).map(|it| it.called()).collect();
    assert_eq!(names, ["op", "type", "attribute"]);
    assert_eq!(
        ir.registry().dialect("t").unwrap().interface::<dyn Named>().unwrap().called(),
        "dialect"
    );
}

#[test]
#[should_panic(expected = "the op 't.zip' is registered twice")]
fn a_name_is_registered_once() {
    _ = Registry::new().with(dialect!("t": Zip, Zip));
}

#[test]
#[should_panic(expected = "'t.zip' cannot be in the dialect 'u'")]
fn a_name_belongs_to_its_dialect() {
    _ = Registry::new().with(dialect!("u": Zip));
}

#[test]
#[should_panic(expected = "'t.either' is not registered")]
fn an_op_must_be_listed_to_be_built() {
    Either::state(&Ir::new(&Context::default()), None);
}
