//! Making a failure as small as it can be.

use plica_interpret::{Effort, Sampler};
use plica_ir::text::PrintFlags;
use plica_ir::*;

use super::Counterexample;
use super::trial::{Applied, Fault, Judgement, Rewrite};
use crate::generate::Case;

/// A rule that is known to be wrong.
pub struct Failure<'a> {
    pub rewrite: Rewrite<'a>,
    pub sampler: &'a mut Sampler,
    pub effort: Effort,
}

/// One way to make a case simpler.
#[derive(Clone, Copy)]
enum Cut {
    /// The op goes, and new arguments stand for its results.
    Op(Op),
    /// The op goes, and this operand stands for its result.
    Bypass(Op, usize),
    /// An attribute gets its default.
    Attr(Op, usize),
    Result(usize),
    UnusedArguments,
}

/// How wide the widest value at the target is. Narrow values make for a clear report.
pub fn bits(ir: &Ir, case: &Case) -> u32 {
    let width = |ty: Type| {
        let count = ty.element_count(ir).map_or(1, |count| count.min(64) as u32 * 8);
        ty.element(ir).bit_width().unwrap_or(64) * count
    };
    case.target
        .operands(ir)
        .chain(case.target.results(ir))
        .map(|it| width(it.ty(ir)))
        .max()
        .unwrap_or(0)
}

impl Failure<'_> {
    /// The smallest form of a failure.
    pub fn shrink(
        mut self,
        ir: &mut Ir,
        case: &Case,
        applied: &Applied,
        fault: Fault,
    ) -> Counterexample {
        let mut best = describe(ir, case, applied, fault);
        let mut case = case.copy(ir);
        while let Some((smaller, found)) =
            cuts(ir, &case).into_iter().find_map(|cut| self.try_cut(ir, &case, cut))
        {
            std::mem::replace(&mut case, smaller).erase(ir);
            best = found;
        }
        case.erase(ir);
        best
    }

    fn try_cut(&mut self, ir: &mut Ir, case: &Case, cut: Cut) -> Option<(Case, Counterexample)> {
        let ((smaller, mapping), mut spare) = (case.copy_with_mapping(ir), None);
        let is_valid =
            cut.apply(ir, &smaller, &mapping).is_some() && smaller.module.verify(ir).is_ok();
        let applied = is_valid.then(|| self.rewrite.apply(ir, &smaller, &mut spare)).flatten();
        let found = applied.as_ref().and_then(|it| {
            match it.judge(ir, &smaller, self.sampler, self.effort) {
                Judgement::Failed(fault) => Some((smaller, describe(ir, &smaller, it, fault))),
                _ => None,
            }
        });
        let unused = [spare, applied.map(|it| it.after), found.is_none().then_some(smaller)];
        unused.into_iter().flatten().for_each(|case| case.erase(ir));
        found
    }
}

fn cuts(ir: &Ir, case: &Case) -> Vec<Cut> {
    let mut cuts: Vec<_> =
        (0..case.function.signature(ir).results.len()).map(Cut::Result).collect();
    for op in case.ops(ir).into_iter().rev() {
        if !op.is_ancestor_of(ir, case.target) && !op.has_trait::<Terminator>(ir) {
            cuts.push(Cut::Op(op));
            let is_like =
                |&index: &usize| op.results(ir).types().eq([op.operand(ir, index).ty(ir)]);
            cuts.extend(
                (0..op.operands(ir).len()).filter(is_like).map(|index| Cut::Bypass(op, index)),
            );
        }
        let attrs =
            op.def(ir).map_or(&[][..], |def| def.attrs).iter().zip(op.properties(ir)).enumerate();
        let plain = op.info(ir).map_or(&[][..], |info| info.initial_properties(ir));
        let can_reset =
            |(index, (field, now)): &(usize, (&declare::AttrDef, &Option<Attribute>))| {
                (field.is_optional || field.default.is_some()) && plain[*index] != **now
            };
        cuts.extend(attrs.filter(can_reset).map(|(index, _)| Cut::Attr(op, index)));
    }
    cuts.insert(0, Cut::UnusedArguments);
    cuts
}

impl Cut {
    fn apply(self, ir: &mut Ir, case: &Case, mapping: &Mapping) -> Option<()> {
        match self {
            Self::Op(op) => {
                let op = mapping.op(op);
                for result in op.results(ir).filter(|it| it.is_used(ir)).collect::<Vec<_>>() {
                    let ty = result.ty(ir);
                    let argument = case.add_argument(ir, ty);
                    result.replace_uses(ir, argument);
                }
                op.erase(ir);
            }
            Self::Bypass(op, index) => {
                let op = Some(mapping.op(op)).filter(|op| !op.uses_itself(ir))?;
                let operand = op.operand(ir, index);
                op.replace(ir, [operand]);
            }
            Self::Attr(op, index) => {
                let plain = op.info(ir)?.initial_properties(ir)[index];
                mapping.op(op).set_property(ir, index, plain);
            }
            Self::Result(index) => {
                let mut exits = case.ops(ir);
                exits.retain(|op| {
                    op.has_trait::<ReturnLike>(ir) && op.parent(ir) == Some(*case.function)
                });
                // A rule is never applied to an op that nothing needs, so one result stays.
                (case.function.signature(ir).results.len() > 1).then_some(())?;
                exits.into_iter().for_each(|exit| exit.erase_operand(ir, index));
                case.function.retain_results(ir, |other| other != index);
            }
            Self::UnusedArguments => case.drop_unused_arguments(ir)?,
        }
        Some(())
    }
}

fn print(ir: &Ir, op: Op) -> String {
    op.display_with(ir, PrintFlags { local_scope: true, ..PrintFlags::default() }).to_string()
}

/// The contents of a module, with an arrow on one line.
fn listing(ir: &Ir, module: Op, marked: Option<usize>) -> String {
    let text = print(ir, module);
    let lines: Vec<_> = text.trim_end().lines().collect();
    let line = |(number, line): (usize, &&str)| match line.strip_prefix("  ").unwrap_or(line) {
        line if marked == Some(number) => format!("{line}  // <-- rewritten\n"),
        line => format!("{line}\n"),
    };
    lines.iter().enumerate().take(lines.len() - 1).skip(1).map(line).collect()
}

/// The line of its module's text on which the target begins: where a copy with a neighbour before
/// the target first has that neighbour.
fn line_of(ir: &mut Ir, case: &Case) -> Option<usize> {
    let copy = case.copy(ir);
    ir.create(InsertPoint::Before(copy.target), &OpState::named(ir, "check.mark"));
    let line = print(ir, copy.module).lines().position(|line| line.contains("\"check.mark\""));
    copy.erase(ir);
    line
}

fn describe(ir: &mut Ir, case: &Case, applied: &Applied, fault: Fault) -> Counterexample {
    let (after, line) = (&applied.after, line_of(ir, case));
    if fault.has_result && after.module.verify(ir).is_ok() {
        for op in after.module.walk(ir).collect::<Vec<_>>().into_iter().rev() {
            if op.is_live(ir) && op.is_dead(ir) && op.is_pure(ir) {
                op.erase(ir);
            }
        }
    }
    Counterexample {
        fault: fault.summary.into(),
        before: listing(ir, case.module, line),
        after: fault.has_result.then(|| listing(ir, after.module, None)),
        evidence: fault.detail,
        bits: bits(ir, case),
    }
}
