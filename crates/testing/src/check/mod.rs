//! Checking folds and patterns against what their ops mean.
//!
//! `search` finds IR on which rules fire, `trial` applies one and compares, `shrink` makes a failure
//! small, and `report` tells of it.

mod cases;
mod report;
mod search;
mod shrink;
mod trial;

use std::sync::Arc;

use plica_driver::Opt;
use plica_interpret::Effort;
use plica_ir::{Context, Ir, OpInfo};
use plica_rewrite::{Greedy, GreedyOptions, Pattern, PatternSet, Rule, RuleCounts};
pub use report::{Counterexample, Report, RuleReport};
use search::Search;

/// Checks every fold and pattern of a dialect against the meanings of its ops.
///
/// `tool` is the function that makes your dialect, or an [`Opt`]. [`RewriteCheck`] has the settings.
///
/// # Panics
/// If a rule is wrong, never fires or cannot be checked, with a report of each.
#[track_caller]
pub fn check_rewrites(tool: impl Into<Opt>) -> Report {
    RewriteCheck::new(tool).run().assert_passed()
}

/// A check of folds and patterns, and its settings.
///
/// It builds small functions from the ops' declarations, varies them and any
/// [examples](Self::examples), applies one rule once, and runs the function before and after. The
/// same settings always give the same report.
#[must_use]
pub struct RewriteCheck {
    tool: Opt,
    dialects: Vec<String>,
    patterns: Vec<Pattern>,
    examples: Vec<String>,
    excused: Vec<String>,
    seed: u64,
    attempts: usize,
    effort: Effort,
}

impl RewriteCheck {
    /// A check of the rules that `tool` has beyond the stock ones.
    pub fn new(tool: impl Into<Opt>) -> Self {
        Self {
            tool: tool.into(),
            dialects: Vec::new(),
            patterns: Vec::new(),
            examples: Vec::new(),
            excused: Vec::new(),
            seed: 0,
            attempts: 1500,
            effort: Effort { exhaustive: 300, samples: 48, steps: 1000 },
        }
    }

    /// Checks the rules of this dialect instead, stock or not. It may be called for several.
    pub fn dialect(mut self, name: &str) -> Self {
        self.dialects.push(name.into());
        self
    }

    /// Also checks a pattern that is no canonicalization, such as one of a pass.
    pub fn pattern(mut self, pattern: Pattern) -> Self {
        self.patterns.push(pattern);
        self
    }

    /// Adds functions on which rules fire, for rules that need more than a small tree of ops. Their
    /// constants, operands and flags are varied too. Lines of `// -----` divide separate modules.
    pub fn examples(mut self, text: &str) -> Self {
        self.examples.extend(text.split("// -----").map(String::from));
        self
    }

    /// Accepts that a rule, named as `op/name`, never fires or cannot be checked. It still must not
    /// be found wrong.
    pub fn excuse(mut self, rule: &str) -> Self {
        self.excused.push(rule.into());
        self
    }

    /// Makes other choices.
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, ..self }
    }

    /// How many functions to build for each op that has rules, by default 1,500. The number of them
    /// that are run grows with it.
    pub fn attempts(self, attempts: usize) -> Self {
        Self { attempts, ..self }
    }

    /// Tries every list of arguments if there are at most `lists`, and edges and samples otherwise.
    /// The default of 300 covers one 8-bit value or two of 4 bits; 70,000 covers two of 8.
    pub fn exhaustive_up_to(self, lists: usize) -> Self {
        Self { effort: Effort { exhaustive: lists, ..self.effort }, ..self }
    }

    /// Runs the check.
    ///
    /// # Panics
    /// If an example is not valid.
    #[track_caller]
    pub fn run(self) -> Report {
        let cx = Context::new(self.tool.registry().allow_unregistered().single_threaded());
        let (mut ir, mut examples) = (Ir::new(&cx), Vec::new());
        for text in &self.examples {
            match ir.parse_file("examples", text) {
                Ok(module) => examples.push(module),
                Err(error) => panic!("an example is not valid: {error}"),
            }
        }
        let mut patterns = PatternSet::canonical(&cx);
        self.patterns.iter().for_each(|pattern| patterns.add(pattern.clone()));

        let stock = rules_of(PatternSet::canonical(&Context::new(Opt::new().registry())));
        let mut rules = rules_of(patterns.clone());
        rules.retain(|rule| {
            match (self.dialects.is_empty(), rule.op.and_then(|op| op.split_once('.'))) {
                (false, Some((dialect, _))) if self.dialects.iter().any(|it| it == dialect) => true,
                (false, _) => self.patterns.iter().any(|pattern| pattern.rule() == *rule),
                (true, _) => !stock.contains(rule),
            }
        });
        let entry = |rule: Rule| {
            let info = rule.op.and_then(|op| cx.registry().op(op)?.info(&cx));
            let is_derived = rule.is_fold() && info.is_some_and(folds_only_constants);
            RuleReport::new(rule, is_derived || self.excused.contains(&rule.to_string()))
        };
        let report = Report { rules: rules.into_iter().map(entry).collect() };
        Search::new(ir, &self, patterns, &examples, report).run()
    }
}

fn rules_of(patterns: PatternSet) -> Vec<Rule> {
    let counts = Arc::new(RuleCounts::default());
    Greedy::new(patterns, GreedyOptions { listener: Some(counts.clone()), ..Default::default() });
    counts.unused()
}

/// Whether the op's only fold is the one that its semantics gives it, which the op may decline.
fn folds_only_constants(info: &OpInfo) -> bool {
    use plica_ir::{Commutative, Idempotent, Involution};
    let by_trait = info.has_trait::<Commutative>()
        || info.has_trait::<Idempotent>()
        || info.has_trait::<Involution>();
    info.def().hooks.fold.is_none() && !by_trait
}
