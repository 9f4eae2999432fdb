//! Declared types, attributes, enums and flags.

use plica::prelude::*;
use plica::text::{ParseResult, Parser, Printer};

#[ty("t.poly")]
struct Poly {
    degree: u32,
}

impl VerifyParams for Poly {
    fn verify(&self, _: &Context) -> Result<(), String> {
        if self.degree > 0 { Ok(()) } else { Err("the degree must be positive".into()) }
    }
}

#[ty("t.token")]
struct Token;

#[ty("t.list")]
struct List {
    element: Type,
    #[default(1)]
    stride: i64,
    limit: Option<i64>,
}

#[ty("t.ring", format = "`<` $modulus (`,` `over` qualified($base)^)? `>`")]
struct Ring {
    modulus: Poly,
    base: Option<Poly>,
}

#[attribute("t.options", format = "`<` struct(params) `>`")]
struct Options<'c> {
    name: &'c str,
    level: Option<i32>,
    #[default]
    access: Access,
}

#[attribute("t.tagged")]
struct Tagged {
    tag: i64,
    #[self_type]
    ty: Type,
}

#[attribute("t.range")]
struct Span {
    start: i64,
    end: i64,
}

impl ParamSyntax<'_> for Span {
    fn parse(p: &mut Parser) -> ParseResult<Self> {
        let start = p.integer()?;
        p.expect("to")?;
        Ok(Self { start, end: p.integer()? })
    }

    fn print(&self, p: &mut Printer) {
        p.text(&format!(" {} to {}", self.start, self.end));
    }
}

#[flags("t.access", separator = "|")]
enum Access {
    None = 0,
    Read = 1,
    Write = 2,
    Run = 4,
    ReadWrite = 3,
}

#[cases("t.side", bare)]
enum Side {
    Left,
    #[name("other")]
    Right,
}

#[cases(i32)]
enum Level {
    Low = 1,
    VeryHigh = 7,
}

#[op("t.use", format = "$level $side $access attr-dict `:` type($result)")]
struct User {
    level: Attr<Level>,
    side: Attr<Side>,
    access: Attr<Access>,
    result: Result<Poly>,
}

fn dialect() -> Dialect {
    dialect!("t": Poly, Token, List, Ring, Options, Tagged, Span, Access, Side, User)
}

fn context() -> Context {
    Context::new(Registry::new().with(dialect()))
}

fn reprinted(text: &str) -> String {
    let cx = context();
    cx.parse_attr(text).unwrap().display(&cx).to_string()
}

#[test]
fn each_format_reads_what_it_prints() {
    for text in [
        "!t.poly<3>",
        "!t.token",
        "!t.list<f32>",
        "!t.list<f32, 2>",
        "!t.list<!t.list<i1>, 1, 9>",
        "!t.ring<<3>>",
        "!t.ring<<3>, over !t.poly<2>>",
        "#t.options<name = \"a\">",
        "#t.options<name = \"a\", level = 2, access = <read_write|run>>",
        "#t.tagged<4> : i8",
        "#t<range 1 to 5>",
        "#t<side other>",
        "#t.access<none>",
    ] {
        assert_eq!(reprinted(text), text);
    }
}

#[test]
fn a_value_has_one_spelling() {
    assert_eq!(reprinted("!t.list<f32, 1>"), "!t.list<f32>");
    assert_eq!(reprinted("!t.ring<!t.poly<3>>"), "!t.ring<<3>>");
    assert_eq!(reprinted("#t.access<write | read>"), "#t.access<read_write>");
    assert_eq!(
        reprinted("#t.options<access = <none>, level = 2, name = \"a\">"),
        "#t.options<name = \"a\", level = 2>"
    );
}

#[test]
fn bad_parameters_are_explained() {
    for (text, reason) in [
        ("!t.poly<0>", "the degree must be positive"),
        ("!t.ring<<0>>", "the degree must be positive"),
        ("!t.ring<i32>", "`modulus` must be `!t.poly`"),
        ("#t.options<level = 1>", "`name` is missing"),
        ("#t.options<level = 1, level = 2>", "expected one of: name, access"),
        ("#t<side right>", "expected one of: left, other"),
    ] {
        let error = context().parse_attr(text).unwrap_err().to_string();
        assert!(error.contains(reason), "{text}: {error}");
    }
}

#[test]
fn structs_convert_both_ways() {
    let cx = &context();
    let list = List { element: Type::F32, stride: 1, limit: None };
    assert_eq!(list.to_type(cx), cx.parse_type("!t.list<f32>").unwrap());
    assert_eq!(List::from_type(cx, list.to_type(cx)), Some(list));
    assert_eq!(Poly::from_type(cx, Token.to_type(cx)), None);

    let options = Options { name: "a", level: Some(-1), access: Access::RUN };
    assert_eq!(options.to_attr(cx).get(cx), Some(options));
    assert_eq!(Tagged { tag: 1, ty: Type::I8 }.to_attr(cx).ty(cx), Some(Type::I8));
}

#[test]
fn cases_may_be_plain_integers() {
    let cx = &context();
    assert_eq!(Level::VeryHigh.to_attr(cx), cx.int(Type::I32, 7));
    assert_eq!(cx.int(Type::I32, 1).get(cx), Some(Level::Low));
    assert_eq!(cx.int(Type::I32, 2).get::<Level>(cx), None);
    assert_eq!(cx.int(Type::I64, 1).get::<Level>(cx), None);
}

#[test]
fn flags_combine() {
    assert_eq!(Access::READ | Access::WRITE, Access::READ_WRITE);
    assert_eq!(!Access::READ_WRITE, Access::RUN);
    assert_eq!(Access::RUN & Access::READ, Access::default());
    assert!(
        Access::READ_WRITE.contains(Access::READ) && !Access::READ.contains(Access::READ_WRITE)
    );
}

#[test]
fn an_op_uses_the_short_forms() {
    let op = "%0 = t.use very_high left <read|run> : <3>";
    assert!(plica::testing::roundtrip(dialect, op).contains(op));
}
