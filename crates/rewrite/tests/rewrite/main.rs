//! Tests of the rewriter, on a small dialect of their own.

extern crate plica_rewrite as plica;

mod cse;
mod dialect;
mod folds;
mod greedy;
mod patterns;
mod regions;
mod rules;
mod termination;

use plica_ir::{Context, Diagnostic, Ir, Op, Registry};
use plica_rewrite::{Greedy, GreedyOptions, GreedyOutcome, PatternSet};

fn registry() -> Registry {
    Registry::new().with(dialect::dialect()).allow_unregistered()
}

/// The text of a function with this body.
fn function(body: &str) -> String {
    format!("t.func {{\n^entry(%x: i32, %y: i32, %z: i32):\n{body}\n}}\n")
}

/// A module to rewrite.
struct Program {
    ir: Ir,
    module: Op,
}

impl Program {
    fn in_registry(registry: Registry, text: &str) -> Self {
        let mut ir = Ir::new(&Context::new(registry));
        let module = ir.parse(text).unwrap_or_else(|error| panic!("{error}"));
        Self { ir, module }
    }

    fn new(text: &str) -> Self {
        Self::in_registry(registry(), text)
    }

    /// A module of one function with this body.
    fn of(body: &str) -> Self {
        Self::new(&function(body))
    }

    fn text(&self) -> String {
        self.module.verify(&self.ir).unwrap_or_else(|error| panic!("{error}"));
        self.module.display(&self.ir).to_string()
    }

    fn ops(&self, name: &str) -> Vec<Op> {
        self.module.walk(&self.ir).filter(|op| op.name(&self.ir) == name).collect()
    }

    fn try_with(
        &mut self,
        options: GreedyOptions,
        patterns: impl FnOnce(PatternSet) -> PatternSet,
    ) -> Result<GreedyOutcome, Diagnostic> {
        Greedy::new(patterns(PatternSet::new(&self.ir)), options).run(&mut self.ir, self.module)
    }

    #[track_caller]
    fn rewritten(mut self, patterns: impl FnOnce(PatternSet) -> PatternSet) -> Self {
        let outcome = self.try_with(GreedyOptions::default(), patterns);
        assert!(outcome.unwrap_or_else(|error| panic!("{error}")).converged);
        self
    }

    #[track_caller]
    fn folded(self) -> Self {
        self.rewritten(|none| none)
    }

    #[track_caller]
    fn error(mut self, patterns: impl FnOnce(PatternSet) -> PatternSet) -> String {
        self.try_with(GreedyOptions::default(), patterns).unwrap_err().message().to_owned()
    }

    /// Asserts that this is one function with this body, but for the names of values and blocks.
    #[track_caller]
    fn is(&self, body: &str) {
        let (actual, expected) = (self.text(), Self::of(body).text());
        assert!(actual == expected, "expected:\n{expected}\nfound:\n{actual}");
    }
}
