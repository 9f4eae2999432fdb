//! A dialect with one op for each feature that the tests need.

use std::ops::Range;

use plica::function::{self, FunctionLike};
use plica::interfaces::Branch;
use plica::text::{OpParser, OpPrinter, ParseResult, Syntax};
use plica::*;

pub fn dialect() -> Dialect {
    dialect!("t": Func, Ret, Jump, Add, Test, Parts, Pair, Loop, Yield, Scope, Ref)
}

#[op("t.func")]
#[traits(Symbol, FunctionLike, IsolatedFromAbove)]
pub struct Func {
    sym_name: Attr<SymbolName>,
    function_type: Attr<FunctionType>,
    sym_visibility: OptionalAttr<&str>,
    arg_attrs: OptionalAttr<Vec<Dictionary>>,
    res_attrs: OptionalAttr<Vec<Dictionary>>,
    body: Region,
}

impl Syntax for Func {
    fn parse(p: &mut OpParser) -> ParseResult<()> {
        function::parse(p)
    }

    fn print(self, p: &mut OpPrinter) {
        function::print(*self, p);
    }
}

#[op("t.ret", format = "attr-dict")]
#[traits(Terminator)]
pub struct Ret {}

#[op("t.jump")]
#[traits(Terminator)]
pub struct Jump {
    condition: Operand,
    passed: Operands,
    target: Successor,
}

impl Branch for Jump {
    fn successor_operands(&self, ir: &Ir, _: usize) -> Range<usize> {
        self.group_range(ir, Self::PASSED)
    }

    fn set_successor_operands(&self, ir: &mut Ir, _: usize, values: &[Value]) {
        self.set_passed(ir, values.iter().copied());
    }
}

#[op("t.add", format = "$lhs `,` $rhs attr-dict `:` type($sum)")]
#[traits(Pure, Commutative, Elementwise, SameOperandsAndResultType)]
pub struct Add {
    lhs: Operand,
    rhs: Operand,
    sum: Result,
}

#[op("t.test")]
#[traits(Elementwise)]
pub struct Test {
    inputs: Operands,
    #[type_from(inputs, |cx, ty| Some(ty.with_element(cx, Type::I1)))]
    outcome: Result,
}

#[op("t.parts")]
pub struct Parts {
    first: OptionalOperand<constraint::I32>,
    rest: Operands,
    count: Attr<i64>,
}

#[op("t.pair")]
pub struct Pair {
    input: Operand,
    #[inferred]
    copies: Results,
}

impl InferTypes for Pair {
    fn infer_types(ir: &Ir, state: &OpState) -> Result<Vec<Type>, String> {
        Ok(vec![state.operands[0].ty(ir); 2])
    }
}

#[op("t.loop", format = "$body attr-dict")]
#[traits(ImplicitTerminator<Yield>, NoRegionArguments)]
pub struct Loop {
    body: Region,
}

impl Verify for Loop {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        self.require(ir, self.attr(ir, "early").is_none(), "fails early")
    }

    fn verify_regions(self, ir: &Ir) -> Result<(), Diagnostic> {
        self.require(ir, self.attr(ir, "late").is_none(), "fails late")
    }
}

#[op("t.yield", format = "attr-dict")]
#[traits(Terminator, HasParent<Loop>)]
pub struct Yield {}

#[op("t.scope", format = "$body attr-dict")]
#[traits(NoTerminator)]
pub struct Scope {
    body: Region,
}

#[op("t.ref", format = "$target attr-dict")]
pub struct Ref {
    target: Attr,
}

impl Verify for Ref {
    fn verify_symbols(self, ir: &Ir) -> Result<(), Diagnostic> {
        self.require(ir, self.lookup_symbol(ir, self.target(ir)).is_some(), "dangles")
    }
}
