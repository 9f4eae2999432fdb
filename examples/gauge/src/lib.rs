//! Gauge is a small language of physical quantities, whose compiler checks their units.
//!
//! A program goes through [`syntax`], [`build`], [`infer`] and [`lower`], and is then interpreted.

pub mod build;
pub mod dialect;
pub mod infer;
pub mod lower;
pub mod syntax;

use plica::function::Function;
use plica::interpret::{Interpreter, find_function};
use plica::pass::Pipeline;
use plica::prelude::*;
use plica::semantics::Datum;
use plica::transforms::{Canonicalize, Cse, Inline, LoopInvariantCodeMotion, SymbolDce};

use crate::dialect::Quantity;

/// A program on its way through the compiler.
pub struct Program {
    ir: Ir,
    module: Op,
}

impl Program {
    /// Parses `text`, which errors call `file`, and builds its IR.
    pub fn new(file: &str, text: &str) -> Result<Self, Diagnostic> {
        let cx = Context::new(plica::dialects::registry().with(dialect::gauge()));
        let mut ir = Ir::new(&cx);
        let module = build::module(&mut ir, &syntax::parse(&cx, file, text)?);
        module.verify(&ir)?;
        Ok(Self { ir, module })
    }

    /// Works out every unit, and returns that of the result.
    pub fn check(&mut self) -> Result<Quantity, Diagnostic> {
        // Optimizing would drop a wrong expression that nothing uses.
        let inline = Inline::default().optimizing_with(Pipeline::on_any());
        let pipeline = Pipeline::on_module().with(inline).with(SymbolDce).with(infer::InferUnits);
        pipeline.run(&mut self.ir, self.module)?;
        let result = self.main().signature(&self.ir).results[0];
        Ok(Quantity::from_type(&self.ir, result).expect("every unit is known"))
    }

    /// Turns a checked program into plain arithmetic, and optimizes that.
    pub fn lower(&mut self) -> Result<(), Diagnostic> {
        let pipeline = Pipeline::on_module()
            .with(lower::LowerGauge)
            .with(Canonicalize::default())
            .with(Cse)
            .with(LoopInvariantCodeMotion);
        pipeline.run(&mut self.ir, self.module).map(drop)
    }

    /// Runs a checked program, lowered or not.
    pub fn run(&self, arguments: &[f64]) -> Result<f64, Diagnostic> {
        let (ir, main) = (&self.ir, self.main());
        let (wanted, given) = (main.signature(ir).inputs.len(), arguments.len());
        main.require(ir, wanted == given, format_args!("takes {wanted} numbers, not {given}"))?;
        let arguments: Vec<_> = arguments.iter().copied().map(Datum::new).collect();
        let results = Interpreter::new(ir).call(*main, &arguments);
        let results = results.map_err(|stop| stop.to_diagnostic(ir))?;
        Ok(results[0].get(ir).expect("the result is a number"))
    }

    /// The IR as it is now.
    pub fn text(&self) -> String {
        self.module.display(&self.ir).to_string()
    }

    fn main(&self) -> Function {
        let main = find_function(&self.ir, self.module, "main");
        main.and_then(|op| op.as_function(&self.ir)).expect("the parser asks for it")
    }
}
