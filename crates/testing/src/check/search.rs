//! Looking for IR on which rules fire. Whatever makes a rule do something new is kept and varied,
//! since a rule is mostly wrong close to where it is right.

use std::collections::{BTreeMap, HashMap, HashSet};

use plica_driver::Progress;
use plica_interpret::Random;
use plica_ir::*;
use plica_rewrite::{PatternSet, Rule};

use super::cases::{Part, extract, fingerprint, generalized};
use super::shrink::{Failure, bits};
use super::trial::{COMPUTED, Judgement, Rewrite};
use super::{Report, RewriteCheck, folds_only_constants};
use crate::generate::{Case, Maker};

pub struct Search<'a> {
    ir: Ir,
    settings: &'a RewriteCheck,
    patterns: PatternSet,
    maker: Maker,
    examples: &'a [Op],
    report: Report,
    /// Where each rule is in the report.
    positions: HashMap<Rule, usize>,
}

/// The cases on which one rule did one kind of thing.
#[derive(Default)]
struct Kin {
    cases: Vec<Case>,
    judged: usize,
    /// How narrow the narrowest case was whose constants were swept.
    swept: Option<u32>,
}

impl Kin {
    /// Keeps a copy of `case`, in place of any but the first if there are enough.
    fn keep(&mut self, ir: &mut Ir, case: &Case, random: &mut Random) {
        const MOST_KEPT: usize = 6;
        self.cases.push(case.copy(ir));
        if self.cases.len() > MOST_KEPT {
            self.cases.swap_remove(1 + random.below(MOST_KEPT - 1)).erase(ir);
        }
    }

    /// A rule that combines constants is tried on many pairs, and again on each narrower type.
    fn is_worth_a_sweep(&mut self, ir: &Ir, case: &Case) -> bool {
        let width = bits(ir, case);
        let is_worth = width > 1
            && self.swept.is_none_or(|swept| width < swept)
            && !case.function.signature(ir).inputs.is_empty()
            && (2..=3).contains(&case.constant_uses(ir).len());
        self.swept = if is_worth { Some(width) } else { self.swept };
        is_worth
    }
}

/// What is known while the rules of one op are searched.
#[derive(Default)]
struct Findings {
    /// By the position of the rule in the report, and by its effect.
    kins: BTreeMap<(usize, String), Kin>,
    /// For each rule that is wrong, how often it failed and its narrowest failure.
    failures: HashMap<usize, (usize, u32)>,
    /// Cases that are to be judged whatever the quota.
    pending: Vec<Case>,
    /// The cases so far, so that none is tried twice.
    tried: HashSet<Vec<Part>>,
}

impl Findings {
    /// Each rule that is not known to be wrong gets the same share, and folding constants little.
    fn pick_kin(&self, random: &mut Random) -> Option<&Kin> {
        let is_open = |(rule, effect): &(usize, String)| {
            !self.failures.contains_key(rule) && effect != COMPUTED
        };
        let mut rules: Vec<_> =
            self.kins.keys().filter(|key| is_open(key)).map(|key| key.0).collect();
        rules.dedup();
        let rule = random.pick(&rules).copied().filter(|_| random.chance(80));
        let kins = self
            .kins
            .iter()
            .filter(|(key, _)| rule.is_none_or(|rule| key.0 == rule && is_open(key)));
        random.pick(&kins.map(|(_, kin)| kin).collect::<Vec<_>>()).copied()
    }
}

impl<'a> Search<'a> {
    pub fn new(
        mut ir: Ir,
        settings: &'a RewriteCheck,
        patterns: PatternSet,
        examples: &'a [Op],
        report: Report,
    ) -> Self {
        let positions = report.rules.iter().map(|it| it.rule).zip(0..).collect();
        Self {
            maker: Maker::new(&mut ir, examples),
            ir,
            settings,
            patterns,
            examples,
            report,
            positions,
        }
    }

    pub fn run(mut self) -> Report {
        let cx = self.ir.context().clone();
        let is_for_any = self.report.rules.iter().any(|it| it.rule.op.is_none());
        let mut progress = Progress::on_terminal();
        for info in cx.registry().ops() {
            let name = info.def().name;
            let own: Vec<_> =
                self.report.rules.iter().filter(|it| it.rule.op == Some(name)).collect();
            let Some(kind) = cx.registry().op(name).filter(|_| is_for_any || !own.is_empty())
            else {
                continue;
            };
            let fired = self.report.rules.iter().filter(|it| it.fired > 0).count();
            let all = self.report.rules.len();
            progress.show(format_args!("Checking {name}; {fired} of {all} rules have fired"));
            // Folding constants calls the very function that the interpreter does.
            let is_slight = own.iter().all(|it| it.rule.is_fold() && folds_only_constants(info));
            let share = if is_slight { 3 } else { 6 + 2 * own.len().min(8) };

            let dialect = info.dialect(&cx).name();
            let is_near =
                |kind: &OpName| kind.info(&cx).is_some_and(|it| it.dialect(&cx).name() == dialect);
            self.maker.neighbours = self.maker.runnable.iter().copied().filter(is_near).collect();
            if !info.def().regions.is_empty() || self.maker.neighbours.is_empty() {
                // Half of what fills a region comes from other dialects.
                let Maker { neighbours, runnable, .. } = &mut self.maker;
                let own = neighbours.iter().cycle().take(runnable.len());
                *neighbours = own.chain(&*runnable).copied().collect();
            }
            self.maker.sampler.random = Random::named(self.settings.seed, name);
            self.search(kind, (self.settings.attempts * share).div_ceil(10));
        }
        self.report
    }

    fn search(&mut self, kind: OpName, attempts: usize) {
        let mut findings = Findings::default();
        let ops = self.examples.iter().flat_map(|root| root.walk(&self.ir));
        let targets: Vec<Op> = ops.filter(|op| op.kind(&self.ir) == kind).collect();
        let examples: Vec<Case> =
            targets.into_iter().filter_map(|op| extract(&mut self.ir, op)).collect();
        for example in &examples {
            self.try_rules(example, &mut findings, true);
        }
        if !kind.info(&self.ir).is_some_and(folds_only_constants)
            || !self.patterns.for_op(kind).is_empty()
        {
            findings.pending = self.maker.basic_cases(&mut self.ir, kind, attempts.div_ceil(200));
            findings.pending.reverse();
        }
        self.try_pending(&mut findings);
        let has_forms = !self.maker.forms(&mut self.ir, kind).is_empty();
        for attempt in 0..attempts {
            // Some ops fold only on a few constants.
            self.maker.prefers_constants =
                attempt % 4 == 0 || findings.kins.is_empty() && attempt % 4 != 1;
            let (ir, random) = (&mut self.ir, &mut self.maker.sampler.random);
            let kin = findings.pick_kin(random);
            let parent = match random.below(100) {
                0..45 if has_forms => None,
                0..60 if !examples.is_empty() => random.pick(&examples),
                _ => kin.and_then(|kin| random.pick(&kin.cases)).or_else(|| random.pick(&examples)),
            };
            let case = match parent {
                Some(parent) => {
                    let case = parent.copy(ir);
                    (0..=random.below(3)).for_each(|_| _ = self.maker.mutate(ir, &case));
                    case
                }
                None if let Some(case) = self.maker.case(ir, kind) => case,
                None => continue,
            };
            self.try_once(case, &mut findings, false);
            self.try_pending(&mut findings);
        }
        let kept = findings.kins.into_values().flat_map(|kin| kin.cases);
        kept.chain(examples).for_each(|case| case.erase(&mut self.ir));
    }

    fn try_pending(&mut self, findings: &mut Findings) {
        while let Some(case) = findings.pending.pop() {
            self.try_once(case, findings, true);
        }
    }

    fn try_once(&mut self, case: Case, findings: &mut Findings, must_judge: bool) {
        case.drop_unused_arguments(&mut self.ir);
        if findings.tried.insert(fingerprint(&self.ir, &case))
            && case.module.verify(&self.ir).is_ok()
        {
            self.try_rules(&case, findings, must_judge);
        }
        case.erase(&mut self.ir);
    }

    fn try_rules(&mut self, case: &Case, findings: &mut Findings, must_judge: bool) {
        const MOST_FAILURES: usize = 12;
        const LARGEST_KEPT: usize = 24;
        let (ir, sampler, effort) = (&mut self.ir, &mut self.maker.sampler, self.settings.effort);
        let (mut spare, mut sweeps) = (None, 0);
        for (rule, rewrite) in Rewrite::all(ir, &self.patterns, case) {
            let Some(&index) = self.positions.get(&rule) else { continue };
            let (failures, narrowest) =
                findings.failures.get(&index).copied().unwrap_or((0, u32::MAX));
            let is_settled =
                failures >= MOST_FAILURES || failures > 0 && bits(ir, case) >= narrowest;
            let Some(applied) =
                (!is_settled).then(|| rewrite.apply(ir, case, &mut spare)).flatten()
            else {
                continue;
            };
            let entry = &mut self.report.rules[index];
            entry.fired += 1;

            let quota = self.settings.attempts / if rule.is_fold() { 40 } else { 12 };
            let kin = findings
                .kins
                .entry((index, applied.effect.clone().unwrap_or_default()))
                .or_default();
            // Firings are thinned out rather than cut off, so that late variations get their turn.
            let is_due = sampler.random.below(quota + 1) >= kin.judged * 3 / 4;
            let is_judged = must_judge || is_due || applied.effect.is_err();
            match is_judged.then(|| applied.judge(ir, case, sampler, effort)) {
                None => {}
                Some(Judgement::Vacuous) if !kin.cases.is_empty() => {}
                Some(Judgement::Vacuous) => kin.keep(ir, case, &mut sampler.random),
                Some(Judgement::Unknown(why)) => {
                    *entry.unchecked.entry(why).or_default() += 1;
                    kin.judged += 1;
                }
                Some(Judgement::Passed { runs, is_exhaustive }) => {
                    entry.pass(runs, is_exhaustive);
                    kin.judged += 1;
                    if must_judge || case.ops(ir).len() <= LARGEST_KEPT {
                        kin.keep(ir, case, &mut sampler.random);
                        match generalized(ir, case, rewrite) {
                            Some(general) => findings.pending.push(general),
                            None if kin.is_worth_a_sweep(ir, case) => {
                                sweeps = sweeps.max(quota * 3 / 2)
                            }
                            None => {}
                        }
                    }
                }
                Some(Judgement::Failed(fault)) => {
                    let found =
                        Failure { rewrite, sampler, effort }.shrink(ir, case, &applied, fault);
                    findings.failures.insert(index, (failures + 1, narrowest.min(found.bits)));
                    entry.fail(found);
                }
            }
            applied.after.erase(ir);
        }
        spare.inspect(|spare| spare.erase(ir));
        findings.pending.extend((0..sweeps).map(|_| self.maker.with_other_constants(ir, case)));
    }
}
