//! `--inline`.

mod functions;
mod schedule;
mod splice;

use plica_ir::Op;
use plica_rewrite::pass::{Pass, PassContext, PassOption, PassRegistry, PassResult, Pipeline};
pub use splice::inline_call;

use crate::Canonicalize;
use crate::symbol_dce::require_symbol_table;

/// Replaces calls by the code that they call, callees first, and optimizes each function before
/// and after. A private function that is left without a use is erased.
#[derive(Clone, Debug)]
pub struct Inline {
    default_text: String,
    op_texts: Vec<String>,
    default_pipeline: Pipeline,
    op_pipelines: Vec<Pipeline>,
    max_iterations: usize,
    threshold: Option<usize>,
    max_growth: Option<usize>,
}

impl Default for Inline {
    fn default() -> Self {
        Self {
            default_text: Canonicalize::NAME.into(),
            op_texts: Vec::new(),
            default_pipeline: Pipeline::on_any().with(Canonicalize::default()),
            op_pipelines: Vec::new(),
            max_iterations: 4,
            threshold: None,
            max_growth: Some(1_000_000),
        }
    }
}

impl Inline {
    /// The pass with `pipeline` to optimize the functions that it is [for](Pipeline::on), or by
    /// default all.
    #[must_use]
    pub fn optimizing_with(mut self, pipeline: Pipeline) -> Self {
        let text = pipeline.to_string();
        if pipeline.anchor().is_some() {
            self.op_texts.push(text);
            self.op_pipelines.push(pipeline);
        } else {
            self.default_text = text["any(".len()..text.len() - 1].into();
            self.default_pipeline = pipeline;
        }
        self
    }
}

impl Pass for Inline {
    const NAME: &str = "inline";
    const SUMMARY: &str = "Replace calls by the code that they call";

    #[rustfmt::skip]
    fn options(&mut self) -> Vec<PassOption<'_>> {
        vec![
            PassOption::new("default-pipeline", "The passes that optimize each function",
                &mut self.default_text),
            PassOption::new("op-pipelines", "Other passes for some kinds of function, as in func.func(cse)",
                &mut self.op_texts),
            PassOption::new("max-iterations", "The most rounds of optimizing and inlining in one function",
                &mut self.max_iterations),
            PassOption::limit("inlining-threshold", "The largest callee, as a percentage of its caller's ops",
                &mut self.threshold),
            PassOption::limit("max-growth", "The most ops to add, beyond ten times those of the input",
                &mut self.max_growth),
        ]
    }

    fn prepare(&mut self, passes: &PassRegistry) -> Result<(), String> {
        let default = Pipeline::on_any().with_parsed(&self.default_text, passes);
        self.default_pipeline = default.map_err(|error| error.to_string())?;
        let pipelines = self.op_texts.iter().map(|text| Pipeline::parse(text, passes));
        self.op_pipelines =
            pipelines.collect::<Result<_, _>>().map_err(|error| error.to_string())?;
        Ok(())
    }

    fn run(&self, root: Op, cx: &mut PassContext) -> PassResult {
        require_symbol_table(cx, root, Self::NAME)?;
        schedule::run(self, root, cx)
    }
}
