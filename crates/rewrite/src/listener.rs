//! Watching the rewriter: which rules fire, how often, and on what.

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::io::Write;
use std::sync::{Mutex, MutexGuard, PoisonError};

use plica_ir::{Change, Diagnostic, Ir, Op, OpDef};

/// The name of a fold hook or a pattern.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Rule {
    /// The op that it is for, unless it is for any op.
    pub op: Option<&'static str>,
    /// The pattern's name, or `fold`.
    pub name: &'static str,
}

impl Rule {
    /// The rule for all of an op's folds.
    pub fn fold(def: &OpDef) -> Self {
        Self { op: Some(def.name), name: "fold" }
    }

    /// Whether it is an op's folds, rather than a pattern.
    pub fn is_fold(self) -> bool {
        self.name == "fold"
    }
}

impl Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.op {
            Some(op) => write!(f, "{op}/{}", self.name),
            None => f.write_str(self.name),
        }
    }
}

/// One application of one rule. It displays as a small diff.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Firing {
    /// The rule.
    pub rule: Rule,
    /// The op that it was applied to. Empty unless the listener [wants](Listener::wants_ops) it.
    pub before: String,
    /// The ops that it made or edited, and the first few that got new operands. Likewise.
    pub after: Vec<String>,
}

impl Firing {
    /// Describes what `changes` left of `op`, which read `before`.
    pub(crate) fn new(ir: &Ir, rule: Rule, op: Op, before: String, changes: &[Change]) -> Self {
        const MOST_BYSTANDERS: usize = 4;
        let mut after = Vec::new();
        if !before.is_empty() {
            let mut seen = hashbrown::HashSet::new();
            let mut bystanders = 0;
            for &change in changes {
                let (Change::Inserted(other) | Change::Modified(other)) = change else { continue };
                if other.is_live(ir) && seen.insert(other) {
                    let is_bystander = change == Change::Modified(other) && other != op;
                    bystanders += usize::from(is_bystander);
                    if !is_bystander || bystanders <= MOST_BYSTANDERS {
                        after.push(other.display(ir).to_string());
                    }
                }
            }
        }
        Self { rule, before, after }
    }
}

impl Display for Firing {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{}", self.rule)?;
        self.before.lines().try_for_each(|line| writeln!(f, "  - {line}"))?;
        self.after.iter().flat_map(|op| op.lines()).try_for_each(|line| writeln!(f, "  + {line}"))
    }
}

/// Learns what a [`Greedy`](crate::Greedy) rewriter does.
pub trait Listener: Send + Sync {
    /// Whether firings should have the text of the ops, which is slow to make.
    fn wants_ops(&self) -> bool {
        false
    }

    /// Called for each rule that could fire when a rewriter is made, perhaps more than once.
    fn available(&self, _rule: Rule) {}

    /// Called at the end of each run, even one that failed, on the thread that started it. The
    /// order of the firings does not depend on how many threads took part.
    fn fired(&self, firings: &[Firing]);

    /// Who wants to see the IR around each single rewrite. The rewriter then uses one thread.
    fn inspector(&self) -> Option<&dyn Inspector> {
        None
    }
}

/// Looks at the whole IR before and after each rewrite.
pub trait Inspector {
    /// Called when rules are about to be tried on `op`. None may match.
    fn before_rules(&self, ir: &Ir, op: Op);

    /// Called when one was applied. An error ends the run.
    fn after_rule(&self, ir: &Ir, firing: &Firing) -> Result<(), Diagnostic>;
}

/// Two listeners hear the same.
impl<A: Listener + ?Sized, B: Listener + ?Sized> Listener
    for (std::sync::Arc<A>, std::sync::Arc<B>)
{
    fn wants_ops(&self) -> bool {
        self.0.wants_ops() || self.1.wants_ops()
    }

    fn available(&self, rule: Rule) {
        self.0.available(rule);
        self.1.available(rule);
    }

    fn fired(&self, firings: &[Firing]) {
        self.0.fired(firings);
        self.1.fired(firings);
    }

    fn inspector(&self) -> Option<&dyn Inspector> {
        self.0.inspector().or(self.1.inspector())
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A listener that writes each firing with the ops before and after.
#[derive(Debug, Default)]
pub struct Trace<W>(Mutex<W>);

impl<W> Trace<W> {
    /// A trace that goes to `writer`.
    pub fn new(writer: W) -> Self {
        Self(Mutex::new(writer))
    }
}

impl Trace<Vec<u8>> {
    /// What was written so far.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&lock(&self.0)).into_owned()
    }
}

impl<W: Write + Send> Listener for Trace<W> {
    fn wants_ops(&self) -> bool {
        true
    }

    fn fired(&self, firings: &[Firing]) {
        let text: String = firings.iter().map(Firing::to_string).collect();
        // A closed pipe for the trace is no reason to stop rewriting.
        _ = lock(&self.0).write_all(text.as_bytes());
    }
}

/// A listener that counts how often each rule fired. It displays as a table.
#[derive(Debug, Default)]
pub struct RuleCounts(Mutex<BTreeMap<Rule, u64>>);

impl RuleCounts {
    /// Every rule with its count, by op and name, including those that never fired.
    pub fn counts(&self) -> Vec<(Rule, u64)> {
        lock(&self.0).iter().map(|(&rule, &count)| (rule, count)).collect()
    }

    /// The rules that never fired.
    pub fn unused(&self) -> Vec<Rule> {
        self.counts().into_iter().filter(|&(_, count)| count == 0).map(|(rule, _)| rule).collect()
    }
}

impl Listener for RuleCounts {
    fn available(&self, rule: Rule) {
        lock(&self.0).entry(rule).or_default();
    }

    fn fired(&self, firings: &[Firing]) {
        let mut counts = lock(&self.0);
        firings.iter().for_each(|firing| *counts.entry(firing.rule).or_default() += 1);
    }
}

impl Display for RuleCounts {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.counts().iter().try_for_each(|(rule, count)| writeln!(f, "{count:>8}  {rule}"))
    }
}
