//! `--simplify`.

use plica_dialect::affine::{self, AppliedMap};
use plica_dialect::arith::{self, CmpIPredicate, constant_int};
use plica_dialect::{cf, scf};
use plica_ir::affine::IntegerSet;
use plica_ir::interfaces::Facts;
use plica_ir::{Op, Type, Value};
use plica_rewrite::pass::{Anchor, Pass, PassContext, PassOption, PassResult};
use plica_rewrite::visit::{Continue, Editing, Handlers, Mutate, Mutator, Step};

use super::control::{decide_branch, set_bound};
use super::floats;
use super::known::Known;
use super::z3::Z3;
use crate::Canonicalize;

/// Decides comparisons, minima, maxima, divisions, branches and assertions from the loops and
/// conditions around them, applies the float algebra that fastmath flags allow, and canonicalizes.
#[derive(Clone, Debug, Default)]
pub struct Simplify {
    z3: bool,
    canonicalize: Canonicalize,
}

impl Pass for Simplify {
    const NAME: &str = "simplify";
    const SUMMARY: &str = "Simplify with the bounds and conditions that are known";
    const ANCHOR: Anchor = Anchor::Function;

    fn options(&mut self) -> Vec<PassOption<'_>> {
        vec![PassOption::new("z3", "Ask the z3 program about undecided comparisons", &mut self.z3)]
    }

    fn run(&self, op: Op, cx: &mut PassContext) -> PassResult {
        let z3 = self.z3.then(Z3::start).transpose();
        let z3 = z3.map_err(|error| {
            op.error(
                cx,
                format_args!("cannot be simplified with z3, which does not start: {error}"),
            )
        })?;
        Simplifier { known: Known::new(), z3 }.mutate(cx, op)?;
        self.canonicalize.run(op, cx)
    }
}

struct Simplifier {
    known: Known,
    z3: Option<Z3>,
}

impl Mutator for Simplifier {
    fn handlers(on: &mut Handlers<Self, Editing>) {
        macro_rules! each {
            ($method:ident: $($op:ty),*) => { $(on.enter::<$op>(|this, op, cx| { this.$method(*op, cx); Ok(Continue) });)* };
        }
        use arith::*;
        each!(decide_operand: scf::If, Select, cf::Assert, cf::CondBr);
        each!(extremum: MinSI, MaxSI, MinUI, MaxUI);
        each!(division: DivSI, DivUI, FloorDivSI, CeilDivSI, CeilDivUI, RemSI, RemUI, ShRSI, ShRUI, AndI);
        each!(rejoin: AddI);
        each!(float: AddF, SubF, MulF, DivF);
        each!(affine_extremum: affine::Min, affine::Max);
        each!(affine_map: affine::Apply, affine::Load, affine::Store);
        on.enter(Self::comparison)
            .enter(Self::scf_loop)
            .enter(Self::affine_loop)
            .leave(Self::affine_if);
        on.leave_interface::<dyn Facts>(|this, op, facts, cx| {
            this.known.pass(cx, op, facts);
            Ok(Continue)
        });
    }

    fn enter(&mut self, op: Op, cx: &mut Mutate) -> Step {
        self.known.move_to(cx, op);
        for index in 0..op.operands(cx).len() {
            let operand = op.operand(cx, index);
            if let Some(number) = self.known.pinned(operand) {
                let ty = operand.ty(cx);
                let constant = constant_int(&mut plica_ir::Builder::before(cx, op), ty, number);
                op.set_operand(cx, index, constant);
            }
        }
        Ok(Continue)
    }
}

fn boolean(cx: &mut Mutate, truth: bool) -> Value {
    constant_int(cx, Type::I1, -i64::from(truth))
}

/// In unreachable code an op can be its own operand.
fn replace(cx: &mut Mutate, op: Op, value: Value) -> Option<()> {
    (value.defining_op(cx) != Some(op)).then(|| cx.replace(op, [value]))
}

impl Simplifier {
    fn comparison(&mut self, op: arith::CmpI, cx: &mut Mutate) -> Step {
        let mut truth = self.known.truth(cx, op.result(cx));
        if let (None, Some(z3)) = (truth, &mut self.z3) {
            let answer = z3.decide(cx, op.result(cx), &cx.facts());
            truth = answer
                .map_err(|error| op.error(cx, format_args!("got no answer from z3: {error}")))?;
        }
        if let Some(truth) = truth {
            let constant = boolean(cx, truth);
            cx.replace(op, [constant]);
        }
        Ok(Continue)
    }

    /// More may be known where a condition is used than where it was computed.
    fn decide_operand(&mut self, op: Op, cx: &mut Mutate) -> Option<()> {
        let condition = Some(op.operand(cx, 0)).filter(|it| it.constant_attr(cx).is_none())?;
        let just_failed =
            condition.defined_by::<arith::CmpI>(cx).is_some_and(|it| it.next(cx) == Some(op));
        (!just_failed).then_some(())?;
        let truth = self.known.truth(cx, condition)?;
        let constant = boolean(cx, truth);
        op.set_operand(cx, 0, constant);
        Some(())
    }

    fn extremum(&mut self, op: Op, cx: &mut Mutate) -> Option<()> {
        let forms = [0, 1].map(|side| self.known.form(cx, op.operand(cx, side)));
        let is_signed = op.is::<arith::MinSI>(cx) || op.is::<arith::MaxSI>(cx);
        (is_signed || forms.iter().all(|form| self.known.proves(form))).then_some(())?;
        let sign = if op.is::<arith::MinSI>(cx) || op.is::<arith::MinUI>(cx) { -1 } else { 1 };
        let [winner] = self.known.contenders(&forms, sign)[..] else { return None };
        replace(cx, op, op.operand(cx, winner))
    }

    /// Replaces `op` by its form, if that is a sum of at most `most` other values.
    fn linearize(&mut self, op: Op, most: usize, cx: &mut Mutate) -> Option<()> {
        let result = op.result(cx, 0);
        let (form, ty) = (self.known.form(cx, result), result.ty(cx));
        let summands = self.known.summands(cx, &form, ty)?;
        (summands.len() <= most && summands.iter().all(|it| it.0 != result)).then_some(())?;
        let value = self.known.build(cx, &form, ty)?;
        replace(cx, op, value)
    }

    fn division(&mut self, op: Op, cx: &mut Mutate) -> Option<()> {
        if self.linearize(op, 2, cx).is_some() {
            return Some(());
        }
        let (x, y, is_remainder) =
            (op.operand(cx, 0), op.operand(cx, 1), op.is::<arith::RemSI>(cx));
        (is_remainder || op.is::<arith::DivSI>(cx) || op.is::<arith::FloorDivSI>(cx))
            .then_some(())?;
        let forms = [x, y].map(|side| self.known.form(cx, side));
        forms.iter().all(|form| self.known.proves(form)).then_some(())?;
        let state = if is_remainder {
            arith::RemUI::state(cx, x, y)
        } else {
            arith::DivUI::state(cx, x, y)
        };
        cx.replace_with(op, state);
        Some(())
    }

    /// `x / c * c + x % c` is `x`.
    fn rejoin(&mut self, op: Op, cx: &mut Mutate) -> Option<()> {
        let is_remainder = |op: Op| op.is::<arith::RemSI>(cx) || op.is::<arith::RemUI>(cx);
        op.operands(cx).filter_map(|it| it.defining_op(cx)).any(is_remainder).then_some(())?;
        self.linearize(op, 1, cx)
    }

    fn float(&mut self, op: Op, cx: &mut Mutate) -> Option<()> {
        let value = floats::simplify(cx, op)?;
        replace(cx, op, value)
    }

    /// `applied` without the results that cannot be the greatest, or with a `sign` of -1 the least.
    fn pruned(&mut self, applied: AppliedMap, sign: i64, cx: &Mutate) -> Option<AppliedMap> {
        (applied.map.results().len() > 1).then_some(())?;
        let forms = self.known.results(cx, &applied);
        let left = Some(self.known.contenders(&forms, sign)).filter(|it| it.len() < forms.len())?;
        let map =
            applied.map.with_results(left.into_iter().map(|it| applied.map.results()[it].clone()));
        Some(AppliedMap { map, ..applied })
    }

    fn affine_extremum(&mut self, op: Op, cx: &mut Mutate) -> Option<()> {
        let applied = AppliedMap::new(op.attr_as(cx, "map")?, op.operands(cx));
        let map = self.pruned(applied, if op.is::<affine::Min>(cx) { -1 } else { 1 }, cx)?.map;
        super::set_map(cx, op, &map);
        Some(())
    }

    /// Takes out the quotients and remainders that bounds decide.
    fn affine_map(&mut self, op: Op, cx: &mut Mutate) -> Option<()> {
        let map: &plica_ir::affine::AffineMap = op.attr_as(cx, "map")?;
        (!map.is_identity()).then_some(())?;
        let applied =
            AppliedMap::new(map, op.operands(cx).skip(op.operands(cx).len() - map.inputs()));
        let results = map.results().iter().map(|expr| {
            expr.replace(&mut |part| {
                use plica_ir::affine::{AffineExpr, AffineOp::*};
                [FloorDiv, CeilDiv, Mod].into_iter().find_map(|it| part.by_constant(it))?;
                let form = self
                    .known
                    .results(
                        cx,
                        &AppliedMap { map: map.with_results([part.clone()]), ..applied.clone() },
                    )
                    .pop()?;
                let mut sum = AffineExpr::constant(form.offset().try_into().ok()?);
                for (value, factor) in self.known.summands(cx, &form, Type::INDEX)? {
                    let mut inputs = map.variables().filter(|&it| part.uses(it));
                    sum = AffineExpr::from(inputs.find(|&it| applied.operand(it) == value)?)
                        * factor
                        + sum;
                }
                Some(sum)
            })
        });
        let simpler = Some(map.with_results(results)).filter(|it| it != map)?;
        super::set_map(cx, op, &simpler);
        Some(())
    }

    fn affine_loop(&mut self, op: affine::For, cx: &mut Mutate) -> Step {
        for (bound, is_upper) in [(op.lower(cx), false), (op.upper(cx), true)] {
            if let Some(bound) = self.pruned(bound, if is_upper { -1 } else { 1 }, cx) {
                set_bound(cx, op, is_upper, bound);
            }
        }
        Ok(Continue)
    }

    fn scf_loop(&mut self, op: scf::For, cx: &mut Mutate) -> Step {
        let [lower, upper] = [op.lower(cx), op.upper(cx)].map(|it| self.known.form(cx, it));
        if !op.is_unsigned(cx)
            && self.known.compare(CmpIPredicate::Slt, &lower, &upper) == Some(false)
        {
            let inits = op.inits(cx).to_vec();
            if inits.iter().all(|it| it.defining_op(cx) != Some(*op)) {
                cx.replace(op, inits);
            }
        }
        Ok(Continue)
    }

    fn affine_if(&mut self, op: affine::If, cx: &mut Mutate) -> Step {
        self.known.move_to(cx, *op);
        let (verdicts, set) = (self.known.verdicts(cx, op), op.condition(cx));
        if let Some(truth) = super::control::conjunction(&verdicts) {
            decide_branch(cx, *op, truth);
        } else if verdicts.contains(&Some(true)) {
            let open = set.constraints().iter().zip(verdicts).filter(|it| it.1.is_none());
            let set = IntegerSet::new(set.dims(), set.symbols(), open.map(|it| it.0.clone()));
            op.set_condition(cx, &set);
        }
        Ok(Continue)
    }
}
