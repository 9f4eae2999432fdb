//! Greedy rewriting with every op's fold hook and canonicalization patterns.

use std::sync::Arc;

use plica_ir::{Context, Diagnostic, Ir, Op};

use crate::{Greedy, GreedyOptions, Listener, Pattern, PatternSet, RegionSimplify};

/// The options of [`canonicalize`], which are those of `mlir-opt --canonicalize`.
#[derive(Clone)]
pub struct CanonicalizeOptions {
    /// See [`GreedyOptions::top_down`].
    pub top_down: bool,
    /// See [`GreedyOptions::region_simplify`].
    pub region_simplify: RegionSimplify,
    /// See [`GreedyOptions::max_iterations`]. There is no limit by default, unless
    /// `max_num_rewrites` is set: then it is 10.
    pub max_iterations: Option<usize>,
    /// See [`GreedyOptions::max_num_rewrites`].
    pub max_num_rewrites: Option<usize>,
    /// Whether stopping short of a fixpoint is an error.
    pub test_convergence: bool,
    /// Patterns to leave out, as `name` or `op/name`. Case and underscores are ignored.
    pub disable_patterns: Vec<String>,
    /// If not empty, the only patterns to use, named in the same way.
    pub enable_patterns: Vec<String>,
    /// Who hears of each fold and pattern that is applied.
    pub listener: Option<Arc<dyn Listener>>,
}

impl Default for CanonicalizeOptions {
    fn default() -> Self {
        Self {
            top_down: true,
            region_simplify: RegionSimplify::Normal,
            max_iterations: None,
            max_num_rewrites: None,
            test_convergence: false,
            disable_patterns: Vec::new(),
            enable_patterns: Vec::new(),
            listener: None,
        }
    }
}

/// [`canonicalize`] with its patterns collected once, to run on many ops.
pub struct Canonicalizer {
    greedy: Greedy,
    test_convergence: bool,
}

impl Canonicalizer {
    /// A canonicalizer for IR in the context `cx`.
    pub fn new(cx: &Context, options: &CanonicalizeOptions) -> Self {
        let mut patterns = PatternSet::canonical(cx);
        let (enabled, disabled) = (&options.enable_patterns, &options.disable_patterns);
        patterns.retain(|pattern| {
            (enabled.is_empty() || is_listed(pattern, enabled)) && !is_listed(pattern, disabled)
        });
        let greedy = GreedyOptions {
            top_down: options.top_down,
            region_simplify: options.region_simplify,
            max_iterations: options.max_iterations.or(options.max_num_rewrites.map(|_| 10)),
            max_num_rewrites: options.max_num_rewrites,
            listener: options.listener.clone(),
            ..GreedyOptions::default()
        };
        Self { greedy: Greedy::new(patterns, greedy), test_convergence: options.test_convergence }
    }

    /// Canonicalizes the regions of `op`.
    pub fn run(&self, ir: &mut Ir, op: Op) -> Result<(), Diagnostic> {
        let is_enough = self.greedy.run(ir, op)?.converged || !self.test_convergence;
        op.require(ir, is_enough, "was still changing when canonicalization reached its limit")
    }
}

fn is_listed(pattern: &Pattern, labels: &[String]) -> bool {
    let plain = |text: &str| text.replace('_', "").to_lowercase();
    let rule = pattern.rule();
    labels.iter().any(|label| [plain(rule.name), plain(&rule.to_string())].contains(&plain(label)))
}

/// Folds and simplifies the ops in the regions of `op` until nothing more applies.
///
/// An error means that a fold hook or pattern is faulty, and names it.
pub fn canonicalize(ir: &mut Ir, op: Op, options: &CanonicalizeOptions) -> Result<(), Diagnostic> {
    Canonicalizer::new(ir, options).run(ir, op)
}
