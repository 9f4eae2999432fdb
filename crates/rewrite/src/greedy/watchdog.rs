//! Makes every run end, at next to no cost for those that end by themselves.
//!
//! There are three ways to go on for ever:
//!
//! - Sound rules chase a cycle of uses, as `x = (x + 1) + 1` invites. The input is the cause, so
//!   the op is just left alone.
//! - Rules undo each other. The IR then comes back to an earlier state, which a fingerprint shows.
//! - Rules keep making something new. Only a limit can stop that.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use hashbrown::{HashMap, HashSet};
use plica_ir::{Diagnostic, Ir, Location, NoEffects, Op, Region};

use crate::Rule;

/// How many rewrites in a row, with no new op taken up, prompt a search for a cycle of uses.
const LONG_STREAK: usize = 16;

/// How many rounds are run with no questions asked.
const FREE_ROUNDS: usize = 10;

/// How many ops all further rounds may visit, besides 16 for each op.
const VISIT_LIMIT: usize = 1 << 22;

pub(super) struct Watchdog {
    region: Option<Region>,
    rewrites: usize,
    rewrite_limit: usize,
    visits_left: usize,
    /// The count of rewrites at which the next fingerprint is due.
    next_look: usize,
    /// The count of rewrites at which each fingerprint was taken. Empty until there is suspicion.
    states: HashMap<u64, usize>,
    /// Since the first fingerprint, when each rule last fired.
    last_fired: BTreeMap<Rule, usize>,
    last_place: Location,
    streak: usize,
    /// How many steps the search for cycles of uses may take. Long streaks pay for them.
    fuel: usize,
    left_alone: HashSet<Op>,
}

impl Watchdog {
    pub fn new(rewrite_limit: usize) -> Self {
        Self {
            region: None,
            rewrites: 0,
            rewrite_limit,
            visits_left: VISIT_LIMIT,
            next_look: 0,
            states: HashMap::new(),
            last_fired: BTreeMap::new(),
            last_place: Location::UNKNOWN,
            streak: 0,
            fuel: 0,
            left_alone: HashSet::new(),
        }
    }

    /// Sets the bounds for work on `size` ops of `region`.
    pub fn guard(&mut self, region: Option<Region>, size: usize) {
        self.region = region;
        self.rewrite_limit = self.rewrite_limit.saturating_add(16 * size);
        self.visits_left += 16 * size;
        self.next_look = (4 * size + 256).min(self.rewrite_limit / 2);
    }

    /// Whether the run has gone on for long enough to be under suspicion.
    #[inline]
    pub fn is_watching(&self) -> bool {
        !self.states.is_empty()
    }

    /// Notes that the worklist has moved on to an op that no rewrite put there.
    #[inline]
    pub fn note_progress(&mut self) {
        (self.streak, self.fuel) = (0, 0);
    }

    #[inline]
    pub fn note_rewrite(&mut self, ir: &Ir, rule: Rule, at: Location) -> Result<(), Diagnostic> {
        self.rewrites += 1;
        self.streak += 1;
        if self.streak >= LONG_STREAK && self.streak.is_power_of_two() {
            self.fuel = 4 * self.streak;
        }
        if self.rewrites < self.next_look && !self.is_watching() {
            return Ok(());
        }
        self.watch(ir, rule, at)
    }

    #[cold]
    fn watch(&mut self, ir: &Ir, rule: Rule, at: Location) -> Result<(), Diagnostic> {
        self.last_fired.insert(rule, self.rewrites);
        self.last_place = at;
        if self.rewrites > self.rewrite_limit {
            let (rules, count) = (self.rules_since(self.rewrites / 4 * 3), self.rewrites);
            let message =
                format!("rewriting does not end: {count} rewrites so far, lately {rules}");
            return Err(Diagnostic::error(ir, at, message));
        }
        if self.rewrites >= self.next_look { self.look(ir) } else { Ok(()) }
    }

    /// Whether a round over `size` ops is affordable.
    pub fn allows_round(&mut self, ir: &Ir, round: usize, size: usize) -> Result<bool, Diagnostic> {
        if round < FREE_ROUNDS {
            return Ok(true);
        }
        self.look(ir)?;
        self.visits_left = self.visits_left.saturating_sub(size + 16);
        Ok(self.visits_left > 0)
    }

    /// Takes a fingerprint, and fails if it is an old one. They are as far apart as the region is
    /// large, so each rewrite pays for a constant share.
    fn look(&mut self, ir: &Ir) -> Result<(), Diagnostic> {
        let Some(region) = self.region.filter(|region| region.is_live(ir)) else { return Ok(()) };
        let (state, size) = fingerprint(ir, region);
        self.next_look = self.rewrites + size;
        let then = *self.states.entry(state).or_insert(self.rewrites);
        // A chase round a cycle of uses can repeat itself too, until its streak gives it away.
        if self.rewrites - then <= 4 * LONG_STREAK {
            return Ok(());
        }
        let rules = self.rules_since(then);
        let message = format!("rewriting goes round in a circle, through {rules}");
        Err(Diagnostic::error(ir, self.last_place, message))
    }

    fn rules_since(&self, then: usize) -> String {
        let recent = self.last_fired.iter().filter(|(_, when)| **when > then);
        recent.map(|(rule, _)| format!("'{rule}'")).collect::<Vec<_>>().join(", ")
    }

    /// Whether `op` must not be rewritten, because it depends on a cycle of uses.
    #[inline]
    pub fn forbids(&mut self, ir: &Ir, op: Op) -> bool {
        op.uses_itself(ir)
            || (self.fuel > 0 || !self.left_alone.is_empty()) && self.suspects(ir, op)
    }

    #[cold]
    fn suspects(&mut self, ir: &Ir, op: Op) -> bool {
        if self.left_alone.contains(&op) {
            return true;
        }
        let found = self.fuel > 0 && self.finds_cycle(ir, op);
        if found {
            self.left_alone.insert(op);
        }
        found
    }

    /// Searches the pure ops that `start` depends on, depth first, as far as the fuel lasts.
    fn finds_cycle(&mut self, ir: &Ir, start: Op) -> bool {
        let mut is_on_path = HashMap::<Op, bool>::from_iter([(start, true)]);
        let mut path = vec![(start, start.operands(ir))];
        while self.fuel > 0
            && let Some((op, operands)) = path.last_mut()
        {
            self.fuel -= 1;
            let Some(operand) = operands.next() else {
                is_on_path.insert(*op, false);
                path.pop();
                continue;
            };
            let source = operand.defining_op(ir).filter(|op| op.has_trait::<NoEffects>(ir));
            let Some(source) = source else { continue };
            match is_on_path.get(&source) {
                Some(true) => return true,
                Some(false) => {}
                None => {
                    is_on_path.insert(source, true);
                    path.push((source, source.operands(ir)));
                }
            }
        }
        false
    }
}

/// A hash of the contents of `region` that does not depend on handles, and how many ops it has.
fn fingerprint(ir: &Ir, region: Region) -> (u64, usize) {
    fn number<H: Hash + Eq>(numbers: &mut HashMap<H, usize>, handle: H) -> usize {
        let next = numbers.len();
        *numbers.entry(handle).or_insert(next)
    }
    let (mut values, mut blocks) = (HashMap::new(), HashMap::new());
    let (mut hasher, mut size) = (DefaultHasher::new(), 0);
    for op in region.walk(ir) {
        size += 1;
        let header = (op.kind(ir), op.properties(ir), op.discardable_dictionary(ir));
        (header, op.location(ir), op.operands(ir).len()).hash(&mut hasher);
        for block in op.block(ir).into_iter().chain(op.successors(ir)) {
            number(&mut blocks, block).hash(&mut hasher);
        }
        let opened = op.block(ir).filter(|_| op.previous(ir).is_none());
        let arguments = opened.into_iter().flat_map(|block| block.arguments(ir));
        for value in arguments.chain(op.operands(ir)).chain(op.results(ir)) {
            (number(&mut values, value), value.ty(ir)).hash(&mut hasher);
        }
    }
    (hasher.finish(), size)
}
