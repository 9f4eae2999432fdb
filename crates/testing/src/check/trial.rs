//! Applying one rule once, and judging the outcome.

use plica_interpret::{Behaviour, Effort, Sampler, Verdict};
use plica_ir::{Attribute, Builder, Change, ConstantLike, Folded, Ir, Replacement, Value, panics};
use plica_rewrite::{Pattern, PatternSet, Rule};

use crate::generate::Case;

/// The effect of a fold whose operands are all constants.
pub const COMPUTED: &str = "computed";

/// A rule that can be applied.
#[derive(Clone, Copy)]
pub enum Rewrite<'a> {
    Fold,
    Pattern(&'a Pattern),
}

/// What a rule made of a copy of a case.
pub struct Applied {
    pub after: Case,
    /// A summary of what the rule did, which tells its branches apart; or how it broke down.
    pub effect: Result<String, String>,
}

/// What is wrong with a rule.
pub struct Fault {
    pub summary: &'static str,
    pub detail: String,
    /// Whether the IR that the rule left can be printed.
    pub has_result: bool,
}

pub enum Judgement {
    Passed { runs: usize, is_exhaustive: bool },
    Vacuous,
    Unknown(String),
    Failed(Fault),
}

impl<'a> Rewrite<'a> {
    /// The rules for the target of `case`.
    pub fn all(ir: &Ir, patterns: &'a PatternSet, case: &Case) -> Vec<(Rule, Self)> {
        let fold = case.target.def(ir).map(|def| (Rule::fold(def), Self::Fold));
        let patterns = patterns.for_op(case.target.kind(ir)).iter();
        fold.into_iter().chain(patterns.map(|it| (it.rule(), Self::Pattern(it)))).collect()
    }

    /// Applies the rule to a copy of `case`, unless it does not match. `spare` keeps an untouched
    /// copy from one call to the next.
    pub fn apply(self, ir: &mut Ir, case: &Case, spare: &mut Option<Case>) -> Option<Applied> {
        if matches!(self, Self::Fold)
            && guarded(|| case.target.fold(ir).map_err(|it| it.message().into()))
                .is_ok_and(|it| it.is_none())
        {
            return None;
        }
        let after = spare.take().unwrap_or_else(|| case.copy(ir));
        let effect = ir.recording(|ir| {
            let effect = guarded(|| self.change(ir, &after));
            ir.take_changes(&mut Vec::new());
            effect
        });
        let applied = effect.transpose().map(|effect| Applied { after, effect });
        *spare = applied.is_none().then_some(after);
        applied
    }

    fn change(self, ir: &mut Ir, case: &Case) -> Result<Option<String>, String> {
        let (op, message) =
            (case.target, |error: plica_ir::Diagnostic| error.message().to_string());
        let mut effect = widths(ir, case);
        match self {
            Self::Pattern(pattern) => {
                if !pattern.apply(ir, op).map_err(message)? {
                    return Ok(None);
                }
                let mut changes = Vec::new();
                ir.take_changes(&mut changes);
                let made = changes.into_iter().filter_map(|change| match change {
                    Change::Inserted(new) if new.is_live(ir) => Some(new.name(ir)),
                    _ => None,
                });
                effect.extend(made.take(4));
            }
            Self::Fold => match op.fold(ir).map_err(message)? {
                None => return Ok(None),
                Some(Folded::Edit(edit)) => edit.apply(ir, op),
                Some(Folded::Replace(replacements)) => {
                    let mut values = Vec::new();
                    for (index, replacement) in replacements.into_iter().enumerate() {
                        match role(ir, case, replacement) {
                            Some(role) => effect += &role,
                            None => effect = COMPUTED.into(),
                        }
                        values.push(match replacement {
                            Replacement::Value(value) => value,
                            Replacement::Constant(attr) => {
                                let constant = op.materialize(ir, index, attr).map_err(message)?;
                                Builder::before(ir, op).create(constant).result(ir, 0)
                            }
                        });
                    }
                    op.replace(ir, values);
                }
            },
        }
        Ok(Some(effect))
    }
}

/// Where a fold's answer comes from, and which operands are constants or equal. There is nothing
/// to tell if all are constants.
fn role(ir: &Ir, case: &Case, replacement: Replacement) -> Option<String> {
    let operands = case.target.operands(ir).to_vec();
    let position = |value: Value| operands.iter().position(|&it| it == value);
    let is_poison = |attr: Attribute| attr.is_poison(ir);
    let constants: Vec<_> = operands.iter().map(|it| it.constant_attr(ir).map(is_poison)).collect();
    let spreads_poison = matches!(replacement, Replacement::Constant(attr) if is_poison(attr));
    if spreads_poison && constants.contains(&Some(true)) {
        return Some("poison".into());
    }
    if constants.iter().all(Option::is_some) {
        return None;
    }
    let answer = match replacement {
        Replacement::Value(value) if position(value).is_none() => {
            let user =
                value.users(ir).find(|user| user.results(ir).any(|it| operands.contains(&it)));
            user.filter(|it| !it.has_trait::<ConstantLike>(ir)).map_or("", |it| it.name(ir)).into()
        }
        Replacement::Value(value) => format!("{:?}", position(value)),
        Replacement::Constant(_) => "constant".into(),
    };
    let repeats: Vec<_> = operands.iter().map(|&it| position(it)).collect();
    Some(format!("{answer} {constants:?} {repeats:?}"))
}

/// How the widths along the first operands of the target rise and fall, which matters to casts.
fn widths(ir: &Ir, case: &Case) -> String {
    let first_operand = |value: &Value| value.defining_op(ir)?.operands(ir).next();
    let chain = std::iter::successors(case.target.results(ir).next(), first_operand).take(3);
    let widths: Vec<_> = chain.map(|value| value.ty(ir).element(ir).bit_width()).collect();
    let steps = widths.windows(2).map(|pair| pair[0].cmp(&pair[1])).enumerate();
    format!("{:?}", steps.filter(|(_, step)| step.is_ne()).collect::<Vec<_>>())
}

fn guarded<T>(work: impl FnOnce() -> Result<T, String>) -> Result<T, String> {
    panics::catch(work).unwrap_or_else(|panic| Err(format!("it panicked: {}", panic.message())))
}

impl Applied {
    /// Compares the outcome with the case that it was made from.
    pub fn judge(
        &self,
        ir: &Ir,
        before: &Case,
        sampler: &mut Sampler,
        effort: Effort,
    ) -> Judgement {
        let failed =
            |summary, detail, has_result| Judgement::Failed(Fault { summary, detail, has_result });
        if let Err(detail) = &self.effect {
            return failed("breaks down", detail.clone(), false);
        }
        if let Err(error) = self.after.module.verify(ir) {
            return failed("leaves invalid IR", error.message().into(), true);
        }
        if !self.after.function.is_live(ir) {
            return Judgement::Unknown("the rule replaces the function".into());
        }
        let compare = || {
            Ok(Behaviour::observe(ir, *before.function, sampler, effort)
                .compare(ir, *self.after.function))
        };
        match guarded(compare) {
            Err(detail) => {
                failed("cannot be run, for a fault in the meaning of an op", detail, true)
            }
            Ok(Verdict::Refines { runs, is_exhaustive }) => {
                Judgement::Passed { runs, is_exhaustive }
            }
            Ok(Verdict::Vacuous) => Judgement::Vacuous,
            Ok(Verdict::Unknown(why)) => Judgement::Unknown(why),
            Ok(Verdict::Differs(difference)) => {
                let summary = match &*difference.after {
                    after if after.starts_with("undefined") => "introduces undefined behaviour",
                    after if after.contains("poison") && !difference.before.contains("poison") => {
                        "introduces poison"
                    }
                    _ => "changes a result",
                };
                failed(summary, difference.to_string(), true)
            }
        }
    }
}
