//! Lists of passes, nested by op.

use std::fmt;

use plica_ir::{Diagnostic, Ir, Op, Severity};

use super::{Anchor, AnyPass, Message, PassManager};

const MODULE: &str = "builtin.module";

/// Passes to run in order on one kind of op, and pipelines to run on the ops directly in it.
///
/// It displays in the syntax that [`parse`](Self::parse) reads; `{:#}` puts each step on a line.
#[derive(Clone)]
pub struct Pipeline {
    anchor: Option<String>,
    pub(super) steps: Vec<Step>,
}

#[derive(Clone)]
pub(super) enum Step {
    Pass(AnyPass),
    /// Adjacent nested pipelines. An op goes through all of them while it is in the cache.
    Nested(Vec<Pipeline>),
}

impl Pipeline {
    /// An empty pipeline for the op called `name`.
    pub fn on(name: &str) -> Self {
        Self { anchor: Some(name.into()), steps: Vec::new() }
    }

    /// An empty pipeline for `builtin.module`.
    pub fn on_module() -> Self {
        Self::on(MODULE)
    }

    /// An empty pipeline for any op. When nested, it runs on each op that is isolated from above
    /// and that all of its passes accept.
    pub fn on_any() -> Self {
        Self { anchor: None, steps: Vec::new() }
    }

    /// Adds a pass. In a pipeline on a module, a pass for functions or other ops nests itself.
    #[must_use]
    pub fn with(mut self, pass: impl Into<AnyPass>) -> Self {
        let pass = pass.into();
        match (self.anchor.as_deref(), pass.anchor()) {
            (Some(MODULE), Anchor::Function) => self.nest(Self::on_any().with(pass)),
            (Some(MODULE), Anchor::Op(name)) if name != MODULE => {
                self.nest(Self::on(name).with(pass))
            }
            _ => {
                self.steps.push(Step::Pass(pass));
                self
            }
        }
    }

    /// Adds a pipeline to run, in parallel, on the matching ops that stand directly in this one's.
    #[must_use]
    pub fn nest(mut self, nested: Pipeline) -> Self {
        match self.steps.last_mut() {
            Some(Step::Nested(adjacent)) => adjacent.push(nested),
            _ => self.steps.push(Step::Nested(vec![nested])),
        }
        self
    }

    /// Runs the pipeline on `op`, verifying after each pass that changes something. It returns the
    /// warnings and remarks, or the first error. [`PassManager`] gives more control.
    pub fn run(&self, ir: &mut Ir, op: Op) -> Result<Vec<Diagnostic>, Diagnostic> {
        let mut diagnostics = Vec::new();
        let outcome = PassManager::new().run(self, ir, op, &mut |message| {
            if let Message::Diagnostic(diagnostic) = message {
                diagnostics.push(diagnostic);
            }
        });
        if outcome.is_ok() {
            return Ok(diagnostics);
        }
        let first = diagnostics.into_iter().find(|found| found.severity() == Severity::Error);
        Err(first.expect("a pipeline fails only with an error"))
    }

    /// Every pass at any depth, in order.
    pub fn passes(&self) -> Vec<&AnyPass> {
        let mut passes = Vec::new();
        for step in &self.steps {
            match step {
                Step::Pass(pass) => passes.push(pass),
                Step::Nested(nested) => passes.extend(nested.iter().flat_map(Self::passes)),
            }
        }
        passes
    }

    /// The name of each op that this pipeline or one in it is for.
    pub fn anchors(&self) -> Vec<&str> {
        let nested = self.steps.iter().flat_map(|step| match step {
            Step::Pass(_) => &[][..],
            Step::Nested(nested) => nested,
        });
        self.anchor().into_iter().chain(nested.flat_map(Self::anchors)).collect()
    }

    /// The name of the op that the pipeline is for, unless it is for any.
    pub fn anchor(&self) -> Option<&str> {
        self.anchor.as_deref()
    }

    /// Refuses a pass that could never run here.
    pub(super) fn admits(&self, pass: &AnyPass) -> Result<(), String> {
        match (self.anchor(), pass.anchor()) {
            (Some(here), Anchor::Op(wanted)) if here != wanted && here != MODULE => {
                Err(format!("the pass '{}' runs on '{wanted}', not on '{here}'", pass.name()))
            }
            _ => Ok(()),
        }
    }

    /// Whether the pipeline, when nested, picks `op`.
    pub(super) fn selects(&self, ir: &Ir, op: Op) -> bool {
        match self.anchor() {
            Some(name) => op.name(ir) == name,
            None => {
                op.has_trait::<plica_ir::IsolatedFromAbove>(ir)
                    && self.steps.iter().all(|step| match step {
                        Step::Pass(pass) => pass.anchor().accepts(ir, op),
                        Step::Nested(_) => true,
                    })
            }
        }
    }
}

impl fmt::Display for Pipeline {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut steps = Vec::new();
        for step in &self.steps {
            match step {
                Step::Pass(pass) => steps.push(pass.to_string()),
                Step::Nested(nested) if f.alternate() => {
                    steps.extend(nested.iter().map(|one| format!("{one:#}").replace('\n', "\n  ")));
                }
                Step::Nested(nested) => steps.extend(nested.iter().map(Self::to_string)),
            }
        }
        let anchor = self.anchor().unwrap_or("any");
        match f.alternate() && !steps.is_empty() {
            true => write!(f, "{anchor}(\n  {}\n)", steps.join(",\n  ")),
            false => write!(f, "{anchor}({})", steps.join(",")),
        }
    }
}
