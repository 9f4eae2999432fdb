//! What a check found, and how that reads.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use plica_rewrite::Rule;

/// What a [`RewriteCheck`](super::RewriteCheck) found. It displays each problem and then a summary;
/// `{:#}` adds a line for every rule.
#[derive(Clone, Debug)]
pub struct Report {
    /// Every rule that was to be checked, by op and name.
    pub rules: Vec<RuleReport>,
}

/// What was found out about one rule.
#[derive(Clone, Debug)]
pub struct RuleReport {
    /// The rule.
    pub rule: Rule,
    /// How often it matched.
    pub fired: usize,
    /// How many of those rewrites were run and found right.
    pub passed: usize,
    /// How many of those were run on every list of arguments.
    pub exhaustive: usize,
    /// On how many lists of arguments they were compared in all.
    pub runs: usize,
    /// Why other rewrites could not be judged, and how many.
    pub unchecked: BTreeMap<String, usize>,
    /// The smallest proof that the rule is wrong.
    pub counterexample: Option<Counterexample>,
    is_excused: bool,
}

/// One wrong rewrite.
#[derive(Clone, Debug)]
pub struct Counterexample {
    /// What the rule does wrong, such as "introduces poison".
    pub fault: String,
    /// The IR that it was applied to.
    pub before: String,
    /// What it made of that, unless it broke down.
    pub after: Option<String>,
    /// The inputs and the outputs that differ, or the error.
    pub evidence: String,
    pub(super) bits: u32,
}

impl RuleReport {
    pub(super) fn new(rule: Rule, is_excused: bool) -> Self {
        let (unchecked, counterexample) = (BTreeMap::new(), None);
        Self {
            rule,
            fired: 0,
            passed: 0,
            exhaustive: 0,
            runs: 0,
            unchecked,
            counterexample,
            is_excused,
        }
    }

    pub(super) fn pass(&mut self, runs: usize, is_exhaustive: bool) {
        self.passed += 1;
        self.exhaustive += usize::from(is_exhaustive);
        self.runs += runs;
    }

    pub(super) fn fail(&mut self, new: Counterexample) {
        let size = |it: &Counterexample| (it.before.lines().count(), it.bits, it.before.len());
        if self.counterexample.as_ref().is_none_or(|old| size(&new) < size(old)) {
            self.counterexample = Some(new);
        }
    }

    fn status(&self) -> Status {
        match self {
            Self { counterexample: Some(_), .. } => Status::Wrong,
            Self { fired: 0, .. } => Status::Silent,
            Self { passed: 0, .. } => Status::Unchecked,
            _ => Status::Right,
        }
    }

    fn is_problem(&self) -> bool {
        self.status() == Status::Wrong || self.status() != Status::Right && !self.is_excused
    }

    fn explain(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (rule, level) = (self.rule, if self.is_problem() { "error" } else { "note" });
        if let Some(Counterexample { fault, before, after, evidence, .. }) = &self.counterexample {
            writeln!(f, "error: '{rule}' {fault}")?;
            for (title, text) in [("before", Some(before)), ("after", after.as_ref())] {
                let Some(text) = text else { continue };
                writeln!(f, "  {title}:")?;
                text.lines().try_for_each(|line| writeln!(f, "    {line}"))?;
            }
            return writeln!(f, "  {evidence}\n");
        }
        match self.status() {
            Status::Silent if !self.is_excused => {
                writeln!(f, "error: '{rule}' never fired")?;
                writeln!(
                    f,
                    "  Give a function that it applies to, with `RewriteCheck::examples`.\n"
                )
            }
            Status::Unchecked => {
                writeln!(f, "{level}: '{rule}' fired, but could not be checked")?;
                self.unchecked.keys().try_for_each(|why| writeln!(f, "  {why}"))?;
                if self.unchecked.is_empty() {
                    writeln!(f, "  what it applied to was always poison or undefined")?;
                }
                writeln!(f)
            }
            _ => Ok(()),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Status {
    Wrong,
    Unchecked,
    Silent,
    Right,
}

impl Report {
    /// Whether there are rules, and each was seen to fire and found right, or is excused.
    pub fn passed(&self) -> bool {
        self.rules.iter().any(|it| it.passed > 0) && !self.rules.iter().any(RuleReport::is_problem)
    }

    /// The report itself.
    ///
    /// # Panics
    /// With its text, unless it has [passed](Self::passed).
    #[track_caller]
    pub fn assert_passed(self) -> Self {
        assert!(self.passed(), "the check of rewrites failed\n\n{self}");
        self
    }

    /// The names of the rules that are wrong.
    pub fn wrong(&self) -> Vec<String> {
        let wrong = self.rules.iter().filter(|it| it.counterexample.is_some());
        wrong.map(|it| it.rule.to_string()).collect()
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.rules.is_empty() {
            return writeln!(f, "error: there are no folds or patterns to check");
        }
        let mut worst_first: Vec<_> = self.rules.iter().collect();
        worst_first.sort_by_key(|it| it.status());
        worst_first.iter().try_for_each(|it| it.explain(f))?;
        for silent in self.rules.iter().filter(|it| it.fired == 0 && it.is_excused) {
            writeln!(f, "note: '{}' never fired", silent.rule)?;
        }
        if f.alternate() {
            writeln!(f, "   fired   passed  on all inputs  not judged  rule")?;
            for RuleReport { rule, fired, passed, exhaustive, unchecked, .. } in &self.rules {
                let unjudged: usize = unchecked.values().sum();
                writeln!(f, "{fired:>8} {passed:>8} {exhaustive:>14} {unjudged:>11}  {rule}")?;
                unchecked
                    .iter()
                    .try_for_each(|(why, count)| writeln!(f, "{count:>44}    {why}"))?;
            }
        }
        let count = |status| self.rules.iter().filter(|it| it.status() == status).count();
        let [right, wrong, unchecked, silent] =
            [Status::Right, Status::Wrong, Status::Unchecked, Status::Silent].map(count);
        writeln!(
            f,
            "rules: {right} passed, {wrong} wrong, {unchecked} not checked, {silent} never fired"
        )?;
        let total = |part: fn(&RuleReport) -> usize| self.rules.iter().map(part).sum::<usize>();
        let (passed, exhaustive, runs) =
            (total(|it| it.passed), total(|it| it.exhaustive), total(|it| it.runs));
        let unjudged = total(|it| it.unchecked.values().sum());
        writeln!(
            f,
            "rewrites: {passed} passed in {runs} runs ({exhaustive} on all inputs), {unjudged} not judged"
        )
    }
}
