//! Looking for IR on which rules fire. Whatever makes a rule do something new is kept and varied,
//! since a rule is mostly wrong close to where it is right.

use std::collections::{BTreeMap, HashMap, HashSet};

use plica_interpret::Random;
use plica_ir::builtin::Module;
use plica_ir::*;
use plica_rewrite::PatternSet;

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
}

/// The cases on which one rule did one kind of thing.
#[derive(Default)]
struct Kin {
    cases: Vec<Case>,
    judged: usize,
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
        Self { maker: Maker::new(&mut ir, examples), ir, settings, patterns, examples, report }
    }

    pub fn run(mut self) -> Report {
        let cx = self.ir.context().clone();
        let is_for_any = self.report.rules.iter().any(|it| it.rule.op.is_none());
        for info in cx.registry().ops() {
            let name = info.def().name;
            let own: Vec<_> =
                self.report.rules.iter().filter(|it| it.rule.op == Some(name)).collect();
            let Some(kind) = cx.registry().op(name).filter(|_| is_for_any || !own.is_empty())
            else {
                continue;
            };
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
        if findings.tried.insert(fingerprint(&self.ir, &case))
            && case.module.verify(&self.ir).is_ok()
        {
            self.try_rules(&case, findings, must_judge);
        }
        case.erase(&mut self.ir);
    }

    fn try_rules(&mut self, case: &Case, findings: &mut Findings, must_judge: bool) {
        const MOST_KEPT: usize = 6;
        const MOST_FAILURES: usize = 12;
        const LARGEST_KEPT: usize = 24;
        let (ir, sampler, effort) = (&mut self.ir, &mut self.maker.sampler, self.settings.effort);
        let mut spare = None;
        for (rule, rewrite) in Rewrite::all(ir, &self.patterns, case) {
            let Some(index) = self.report.rules.iter().position(|it| it.rule == rule) else {
                continue;
            };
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

            let effect = applied.effect.clone().unwrap_or_default();
            let quota = self.settings.attempts / if rule.is_fold() { 40 } else { 12 };
            let kin = findings.kins.entry((index, effect)).or_default();
            // Firings are thinned out rather than cut off, so that late variations get their turn.
            let is_judged = must_judge
                || applied.effect.is_err()
                || sampler.random.below(quota + 1) >= kin.judged * 3 / 4;
            if must_judge || is_judged && case.ops(ir).len() <= LARGEST_KEPT {
                kin.cases.push(case.copy(ir));
                findings.pending.extend(generalized(ir, case, rewrite));
            }
            if kin.cases.len() > MOST_KEPT {
                kin.cases.swap_remove(1 + sampler.random.below(MOST_KEPT - 1)).erase(ir);
            }
            if is_judged {
                kin.judged += 1;
                match applied.judge(ir, case, sampler, effort) {
                    Judgement::Passed { runs, is_exhaustive } => entry.pass(runs, is_exhaustive),
                    Judgement::Vacuous => {}
                    Judgement::Unknown(why) => *entry.unchecked.entry(why).or_default() += 1,
                    Judgement::Failed(fault) => {
                        let failure = Failure { rewrite, sampler, effort };
                        let found = failure.shrink(ir, case, &applied, fault);
                        findings.failures.insert(index, (failures + 1, narrowest.min(found.bits)));
                        entry.fail(found);
                    }
                }
            }
            applied.after.erase(ir);
        }
        spare.inspect(|spare| spare.erase(ir));
    }
}

#[derive(PartialEq, Eq, Hash)]
enum Part {
    Op(OpName, bool),
    Attr(Option<Attribute>),
    Value(usize, Type),
}

/// What is equal for two cases that differ only in their handles.
fn fingerprint(ir: &Ir, case: &Case) -> Vec<Part> {
    let (mut parts, mut values) = (Vec::new(), Vec::new());
    for op in case.function.walk(ir) {
        parts.push(Part::Op(op.kind(ir), op == case.target));
        parts.extend(op.properties(ir).iter().copied().map(Part::Attr));
        for value in op.operands(ir).chain(op.results(ir)) {
            let number = values.iter().position(|&it| it == value).unwrap_or(values.len());
            values.extend((number == values.len()).then_some(value));
            parts.push(Part::Value(number, value.ty(ir)));
        }
    }
    parts
}

/// `case` with an argument in place of a constant or a tree that the rule does not look at. One run
/// of that covers many of the original.
fn generalized(ir: &mut Ir, case: &Case, rewrite: Rewrite) -> Option<Case> {
    const MOST_ARGUMENTS: usize = 2;
    (case.function.signature(ir).inputs.len() < MOST_ARGUMENTS).then_some(())?;
    let sources = case.target.operands(ir).filter_map(|value| value.defining_op(ir));
    let users = sources
        .chain([case.target])
        .flat_map(|op| (0..op.operands(ir).len()).map(move |index| (op, index)));
    let places: Vec<_> =
        users.filter(|&(op, index)| op.operand(ir, index).defining_op(ir).is_some()).collect();
    places.into_iter().find_map(|(op, index)| {
        let ((general, mapping), mut spare) = (case.copy_with_mapping(ir), None);
        let (old, ty) = (mapping.op(op).operand(ir, index), op.operand(ir, index).ty(ir));
        let argument = general.add_argument(ir, ty);
        mapping.op(op).set_operand(ir, index, argument);
        general.erase_dead_trees(ir, old);
        let is_valid = general.module.verify(ir).is_ok();
        let after =
            is_valid.then(|| rewrite.apply(ir, &general, &mut spare)).flatten().map(|it| it.after);
        [spare, after, after.is_none().then_some(general)]
            .into_iter()
            .flatten()
            .for_each(|it| it.erase(ir));
        after.and(Some(general))
    })
}

/// A case of the function around `target`, with the symbols that it needs.
fn extract(ir: &mut Ir, target: Op) -> Option<Case> {
    let function = *target
        .parent(ir)
        .into_iter()
        .chain(target.ancestors(ir))
        .find_map(|op| op.as_function(ir))?;
    let (mut needed, mut next) = (vec![function], 0);
    while let Some(&symbol) = needed.get(next) {
        for op in symbol.walk(ir) {
            for found in
                op.symbol_references(ir).into_iter().filter_map(|it| op.lookup_symbol(ir, it))
            {
                let found = function.block(ir)?.ancestor_of(ir, found)?;
                needed.extend((!needed.contains(&found)).then_some(found));
            }
        }
        next += 1;
    }
    let (module, mut mapping) = (Module::new(ir, Location::UNKNOWN), Mapping::new());
    let point = InsertPoint::Start(module.block(ir));
    needed.into_iter().for_each(|op| _ = op.clone_to(ir, point, &mut mapping));
    Some(Case {
        module: *module,
        function: mapping.op(function).as_function(ir)?,
        target: mapping.op(target),
    })
}
