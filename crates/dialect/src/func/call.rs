//! Calling a function, by name or as a value.

use plica_ir::interfaces::{self, Callee};
use plica_ir::text::{Directive, OpParser, OpPrinter, ParseResult};
use plica_ir::{
    Attribute, Builder, ConstantLike, Diagnostic, Dictionary, Field, FlatSymbolRef, FunctionType,
    Ir, Op, OpType, Value, Values, Verify, constraint, op,
};

use super::Func;

/// Calls a function of the same symbol table.
///
/// ```mlir
/// %sum = func.call @add(%a, %b) : (f32, f32) -> f32
/// ```
#[op(
    "func.call",
    format = "$callee `(` $arguments `)` attr-dict `:` functional-type($arguments, $outputs)"
)]
pub struct Call {
    /// The function.
    callee: Attr<FlatSymbolRef>,
    /// What is passed to it.
    arguments: Operands,
    /// The attributes of each argument.
    arg_attrs: OptionalAttr<Vec<Dictionary>>,
    /// The attributes of each result.
    res_attrs: OptionalAttr<Vec<Dictionary>>,
    /// Forbids inlining this call.
    no_inline: Flag,
    /// What it returns.
    outputs: Results,
}

impl Call {
    /// Creates a call to `callee`, whose type gives the results.
    pub fn to(b: &mut Builder, callee: Func, arguments: impl IntoIterator<Item = Value>) -> Self {
        let name = FlatSymbolRef(callee.sym_name(b).0);
        let state =
            Self::state(b, name, arguments, callee.function_type(b).results.iter().copied());
        Self::wrap(b.create(state))
    }

    /// The function that is called. In valid IR there is one.
    pub fn resolve(self, ir: &Ir) -> Option<Func> {
        referenced(*self, ir).ok()
    }
}

/// The reference in a [`Call`] or a [`Constant`], each of which has it as its first attribute.
fn reference(op: Op, ir: &Ir) -> Attribute {
    op.properties(ir)[0].expect("the op names a function")
}

fn referenced(op: Op, ir: &Ir) -> Result<Func, Diagnostic> {
    let reference = reference(op, ir);
    let error = |problem| {
        op.error(ir, format_args!("refers to {}, which {problem}", reference.display(ir)))
    };
    let symbol = op.lookup_symbol(ir, reference).ok_or_else(|| error("is not defined"))?;
    symbol.cast(ir).ok_or_else(|| error("is not a 'func.func'"))
}

impl Verify for Call {
    fn verify_symbols(self, ir: &Ir) -> Result<(), Diagnostic> {
        let callee = referenced(*self, ir)?;
        matches_signature(*self, ir, self.arguments(ir), callee.function_type(ir))
            .map_err(|error| error.with_note(ir, callee.location(ir), "the function is here"))
    }
}

fn matches_signature(
    call: Op,
    ir: &Ir,
    arguments: Values,
    ty: FunctionType,
) -> Result<(), Diagnostic> {
    call.require_types(ir, "arguments", arguments, ty.inputs)?;
    call.require_types(ir, "results", call.results(ir), ty.results)
}

impl interfaces::Call for Call {
    fn target(&self, ir: &Ir) -> Callee {
        Callee::Symbol(reference(**self, ir))
    }

    fn passed<'a>(&self, ir: &'a Ir) -> Values<'a> {
        self.arguments(ir)
    }
}

/// Calls a value of a function type.
///
/// ```mlir
/// %sum = func.call_indirect %add(%a, %b) : (f32, f32) -> f32
/// ```
#[op(
    "func.call_indirect",
    format = "$callee `(` $arguments `)` attr-dict `:` custom<CalleeType>(type($callee), type($arguments), type($outputs))"
)]
#[patterns(call_constant_directly)]
pub struct CallIndirect {
    /// The function.
    callee: Operand<constraint::Function>,
    /// What is passed to it.
    arguments: Operands,
    /// The attributes of each argument.
    arg_attrs: OptionalAttr<Vec<Dictionary>>,
    /// The attributes of each result.
    res_attrs: OptionalAttr<Vec<Dictionary>>,
    /// What it returns.
    outputs: Results,
}

/// The callee's type, which also gives those of the arguments and results.
struct CalleeType;

impl Directive for CalleeType {
    fn parse(p: &mut OpParser, _: &[Field]) -> ParseResult<()> {
        let place = p.here();
        let Some(ty) = p.type_of(CallIndirect::CALLEE)?.as_function(p.context()) else {
            return Err(p.error_at(place, "expected a function type"));
        };
        ty.inputs.iter().for_each(|&ty| p.push_type(CallIndirect::ARGUMENTS, ty));
        ty.results.iter().for_each(|&ty| p.push_type(CallIndirect::OUTPUTS, ty));
        Ok(())
    }

    fn print(p: &mut OpPrinter, op: Op, _: &[Field]) {
        let ty = CallIndirect::wrap(op).callee(p.ir()).ty(p.ir());
        p.ty(ty);
    }
}

impl Verify for CallIndirect {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let Some(ty) = self.callee(ir).ty(ir).as_function(ir) else {
            return Err(self.error(ir, "needs its callee to have a function type"));
        };
        matches_signature(*self, ir, self.arguments(ir), ty)
    }
}

impl interfaces::Call for CallIndirect {
    fn target(&self, ir: &Ir) -> Callee {
        Callee::Value(self.callee(ir))
    }

    fn passed<'a>(&self, ir: &'a Ir) -> Values<'a> {
        self.arguments(ir)
    }
}

/// `call_indirect (constant @f)` is `call @f`.
fn call_constant_directly(op: CallIndirect, b: &mut Builder) -> Option<()> {
    let callee = op.callee(b).defined_by::<Constant>(b)?.value(b);
    let state = Call::state(b, callee, op.arguments(b), op.outputs(b).types());
    b.replace_with(op, state);
    Some(())
}

/// A function of the same symbol table, as a value.
///
/// ```mlir
/// %add = func.constant @add : (f32, f32) -> f32
/// ```
#[op("func.constant", format = "attr-dict $value `:` type($function)")]
#[traits(ConstantLike)]
pub struct Constant {
    /// The function's name.
    value: Attr<FlatSymbolRef>,
    /// The function.
    #[name("f")]
    function: Result<constraint::Function>,
}

impl Verify for Constant {
    fn verify_symbols(self, ir: &Ir) -> Result<(), Diagnostic> {
        let ty = referenced(*self, ir)?.function_type(ir);
        self.require_types(
            ir,
            "results",
            self.results(ir),
            &[ir.function_type(ty.inputs, ty.results)],
        )
    }
}
