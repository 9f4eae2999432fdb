//! Defining a function.

use plica_ir::function::{self, Function, FunctionLike};
use plica_ir::interfaces::Callable;
use plica_ir::text::{OpParser, OpPrinter, ParseResult, Syntax};
use plica_ir::{
    AffineScope, AllocationScope, Block, Builder, Diagnostic, Dictionary, FunctionType, HasParent,
    Ir, IsolatedFromAbove, Pure, Region, ReturnLike, Symbol, SymbolName, Type, Verify, Visibility,
    op,
};

/// A named function. Without a body it declares one that is defined elsewhere.
///
/// ```mlir
/// func.func private @log(f32)
/// func.func @first(%a: i32, %b: i32 {llvm.noundef}) -> i32 {
///   return %a : i32
/// }
/// ```
#[op("func.func", default_dialect = "func")]
#[traits(Symbol, FunctionLike, IsolatedFromAbove, AffineScope, AllocationScope)]
pub struct Func {
    /// The name by which calls refer to it.
    sym_name: Attr<SymbolName>,
    /// The types of the arguments and results.
    function_type: Attr<FunctionType>,
    /// `public`, `private` or `nested`.
    sym_visibility: OptionalAttr<&str>,
    /// The attributes of each argument.
    arg_attrs: OptionalAttr<Vec<Dictionary>>,
    /// The attributes of each result.
    res_attrs: OptionalAttr<Vec<Dictionary>>,
    /// Forbids inlining any call to it.
    no_inline: Flag,
    /// The code, whose entry block takes the arguments.
    body: Region,
}

impl Func {
    /// Creates a public function, and returns it with its empty entry block.
    pub fn define(b: &mut Builder, name: &str, inputs: &[Type], results: &[Type]) -> (Self, Block) {
        let name = SymbolName(b.string(name));
        let func = Self::create(b, name, FunctionType { inputs, results });
        (func, func.body(b).add_block(b, inputs.iter().copied()))
    }

    /// Creates a private function without a body.
    pub fn declare(b: &mut Builder, name: &str, inputs: &[Type], results: &[Type]) -> Self {
        let name = SymbolName(b.string(name));
        let func = Self::create(b, name, FunctionType { inputs, results });
        func.set_visibility(b, Visibility::Private);
        func
    }

    /// The view through which arguments and results are edited.
    pub fn function(self, ir: &Ir) -> Function {
        self.as_function(ir).expect("'func.func' is a function")
    }
}

impl Syntax for Func {
    fn parse(p: &mut OpParser) -> ParseResult<()> {
        function::parse(p)
    }

    fn print(self, p: &mut OpPrinter) {
        function::print(*self, p);
    }
}

impl Callable for Func {
    fn callable_region(&self, ir: &Ir) -> Region {
        self.body(ir)
    }

    fn signature<'a>(&self, ir: &'a Ir) -> FunctionType<'a> {
        self.function_type(ir)
    }
}

/// Ends a run of the function around it.
#[op("func.return", format = "attr-dict ($values^ `:` type($values))?")]
#[traits(Pure, ReturnLike, HasParent<Func>)]
pub struct Return {
    /// The function's results.
    values: Operands,
}

impl Verify for Return {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let func: Func = self.parent_of_type(ir).expect("the parent was checked");
        self.require_types(ir, "operands", self.values(ir), func.function_type(ir).results)
    }
}
