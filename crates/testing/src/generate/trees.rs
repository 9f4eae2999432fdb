//! Small functions around one op, and small changes to them.

use std::collections::HashMap;
use std::rc::Rc;

use plica_dialect::func::Return;
use plica_dialect::ub::PoisonAttr;
use plica_interpret::{Random, Sample, Sampler, edges};
use plica_ir::interfaces::Execute;
use plica_ir::number::Float;
use plica_ir::semantics::Datum;
use plica_ir::*;

use super::Case;
use super::forms::Form;
use super::vocabulary::Vocabulary;

/// Builds and changes [`Case`]s at random. What it makes is likely to be valid, but not sure to be.
pub(crate) struct Maker {
    pub vocabulary: Vocabulary,
    pub sampler: Sampler,
    pub(super) forms: HashMap<OpName, Rc<[Form]>>,
    /// The ops that can be run.
    pub runnable: Vec<OpName>,
    /// The ops that operands mostly come from.
    pub neighbours: Vec<OpName>,
    /// Whether operands that are leaves are mostly constants.
    pub prefers_constants: bool,
    /// The ops of the case that is being built. Rules tend to look for several alike.
    recent: Vec<OpState>,
}

impl Maker {
    /// A maker for all runnable ops, which also takes types and constants from `examples`.
    pub fn new(ir: &mut Ir, examples: &[Op]) -> Self {
        let (vocabulary, mut sampler) =
            (Vocabulary::new(ir, examples), Sampler::new(Random::new(0)));
        sampler
            .known
            .extend(vocabulary.constants.iter().map(|&(ty, it)| (ty, Datum::from_attr(ir, it))));
        let can_run = |info: &&OpInfo| {
            info.def().hooks.semantics.is_some()
                || info.slots().get::<fn(Op) -> Box<dyn Execute>>().is_some()
        };
        let runnable = ir.registry().ops().iter().filter(can_run);
        let runnable: Vec<_> =
            runnable.filter_map(|info| ir.registry().op(info.def().name)).collect();
        let (forms, recent, neighbours) = (HashMap::new(), Vec::new(), runnable.clone());
        Self { vocabulary, sampler, forms, runnable, neighbours, prefers_constants: false, recent }
    }

    pub fn random(&mut self) -> &mut Random {
        &mut self.sampler.random
    }

    /// A function that returns the results of an op of this kind, unless it has no known form.
    pub fn case(&mut self, ir: &mut Ir, kind: OpName) -> Option<Case> {
        let forms = self.forms(ir, kind);
        let form = self.random().pick_early(&forms)?;
        let depth = *self.random().pick(&[0, 1, 1, 1, 2])?;
        Some(self.case_of(ir, form, depth))
    }

    pub(super) fn case_of(&mut self, ir: &mut Ir, form: &Form, depth: usize) -> Case {
        let case = Case::empty(ir);
        self.recent.clear();
        let target = self.build(ir, &case, form, case.target, depth);
        case.returning(ir, target)
    }

    /// For each of the first `count` lists of operand types: the op on arguments, with two of them
    /// equal, and with each edge value in each place. Most identities are among these.
    pub fn basic_cases(&mut self, ir: &mut Ir, kind: OpName, count: usize) -> Vec<Case> {
        let forms = self.forms(ir, kind);
        let mut plain: Vec<_> = forms.iter().filter(|form| form.regions.is_empty()).collect();
        plain.dedup_by_key(|form| &form.operands);
        let mut cases = Vec::new();
        for form in plain.into_iter().take(count) {
            let empty = Case::empty(ir);
            let operands: Vec<_> =
                form.operands.iter().map(|&ty| empty.add_argument(ir, ty)).collect();
            let state = form.state.clone().with_operands(operands);
            let target = ir.create(InsertPoint::Before(empty.target), &state);
            let base = empty.returning(ir, target);
            for (index, &ty) in form.operands.iter().enumerate() {
                let known =
                    self.sampler.known.iter().filter(|it| it.0 == ty).map(|it| it.1.clone());
                let constants =
                    edges(ty).into_iter().chain(known).filter_map(|it| it.to_attr(ir, ty));
                let constants = constants.chain([PoisonAttr.to_attr(ir)]).map(Ok);
                let twins = (0..index).filter(|&other| form.operands[other] == ty).map(Err);
                for choice in constants.chain(twins).collect::<Vec<_>>() {
                    let case = base.copy(ir);
                    let operand = match choice {
                        Ok(constant) => place(ir, case.target, constant, ty),
                        Err(twin) => Some(case.target.operand(ir, twin)),
                    };
                    if let Some(operand) = operand {
                        case.target.set_operand(ir, index, operand);
                        case.function.retain_arguments(ir, |other| other != index);
                    }
                    cases.push(case);
                }
            }
            cases.extend(chained(ir, &base));
            cases.push(base);
        }
        cases
    }

    /// Creates an op before `next`, with trees of up to `depth` more ops as its operands.
    fn build(&mut self, ir: &mut Ir, case: &Case, form: &Form, next: Op, depth: usize) -> Op {
        let mut state = form.state.clone();
        let def = state.name.info(ir).expect("a form is of a registered op").def();
        for (index, slot) in state.properties.iter_mut().enumerate() {
            if self.random().chance(60) {
                *slot = self.other_attr(ir, def, index, *slot);
            }
        }
        self.recent.push(state.clone());
        for &ty in &form.operands {
            state.operands.push(self.value(ir, case, next, ty, depth));
        }
        let op = ir.create(InsertPoint::Before(next), &state);
        for (index, (arguments, end)) in form.regions.iter().enumerate() {
            let block = op.region(ir, index).add_block(ir, arguments.iter().copied());
            let mark = ir.create(InsertPoint::End(block), &OpState::of::<Return>(ir));
            self.build(ir, case, end, mark, depth.clamp(1, 2));
            mark.erase(ir);
        }
        op
    }

    /// Another choice for an attribute that is a flag, a case or a number.
    fn other_attr(
        &mut self,
        ir: &Ir,
        def: &'static OpDef,
        index: usize,
        old: Option<Attribute>,
    ) -> Option<Attribute> {
        let field = &def.attrs[index];
        let is_choice = |attr: &Attribute| {
            matches!(
                attr.kind(ir),
                AttrKind::Enum { .. } | AttrKind::Integer(..) | AttrKind::Float(_) | AttrKind::Unit
            )
        };
        let choices = self.vocabulary.attrs_for(ir, field);
        if !old.as_ref().or(choices.first()).is_some_and(is_choice) {
            return old;
        }
        let random = &mut self.sampler.random;
        let same_field = |other: &OpState| {
            other.properties[other.name.info(ir)?.def().attr_index(field.name.as_bytes())?]
        };
        match self.recent.iter().rev().find_map(same_field) {
            Some(shared) if choices.contains(&shared) && random.chance(60) => Some(shared),
            _ if field.is_optional
                && random.chance(if field.default.is_some() { 15 } else { 60 }) =>
            {
                None
            }
            _ => random.pick_early(choices).copied().or(old),
        }
    }

    /// A value of type `ty` that `next` can use.
    fn value(&mut self, ir: &mut Ir, case: &Case, next: Op, ty: Type, depth: usize) -> Value {
        let visible = case.visible(ir, next, ty);
        let made = match self.random().below(100) {
            0..75 if self.prefers_constants && depth == 0 => self.constant(ir, next, ty),
            0..25 if !visible.is_empty() => self.random().pick(&visible).copied(),
            0..62 if depth > 0 => self.producer(ir, case, next, ty, depth - 1),
            25..55 if depth == 0 => None,
            0..25 => self.constant(ir, next, ty).filter(|_| self.random().chance(50)),
            25..88 => self.constant(ir, next, ty),
            88..90 => place(ir, next, PoisonAttr.to_attr(ir), ty),
            _ => None,
        };
        // Each argument multiplies the inputs to try.
        let is_crowded = case.function.signature(ir).inputs.len() >= 3;
        let reused = || visible.first().copied().filter(|_| is_crowded);
        made.or_else(reused).unwrap_or_else(|| case.add_argument(ir, ty))
    }

    pub fn constant(&mut self, ir: &mut Ir, next: Op, ty: Type) -> Option<Value> {
        let element = ty.element(ir);
        let attr = match ty.as_memref(ir) {
            Some(_) => return None,
            None if element != ty && self.random().chance(70) => {
                ty.static_shape(ir)?;
                ir.splat(ty, self.sampler.scalar(element)?.to_attr(ir, element)?)?
            }
            None => match self.sampler.sample(ir, ty)? {
                Sample::Value(value) => value.to_attr(ir, ty)?,
                Sample::Buffer { .. } => return None,
            },
        };
        place(ir, next, attr, ty)
    }

    /// The result of a new op.
    fn producer(
        &mut self,
        ir: &mut Ir,
        case: &Case,
        next: Op,
        ty: Type,
        depth: usize,
    ) -> Option<Value> {
        for _ in 0..12 {
            let random = &mut self.sampler.random;
            let kind = match random.below(100) {
                0..20 => self.recent.last().map(|state| state.name),
                20..30 => self.recent.first().map(|state| state.name),
                30..88 => random.pick(&self.neighbours).copied(),
                _ => random.pick(&self.runnable).copied(),
            };
            let Some(forms) =
                kind.filter(|it| self.runnable.contains(it)).map(|it| self.forms(ir, it))
            else {
                continue;
            };
            let fits = |form: &&Form| {
                form.state.result_types.contains(&ty) && (depth > 0 || form.regions.is_empty())
            };
            let fitting: Vec<_> = forms.iter().filter(fits).collect();
            let Some(form) = self.random().pick_early(&fitting) else { continue };
            let op = self.build(ir, case, form, next, depth);
            let results: Vec<_> = op.results(ir).filter(|value| value.ty(ir) == ty).collect();
            return self.random().pick(&results).copied();
        }
        None
    }

    /// Changes a type, an operand or an attribute, mostly of the target or of an op that it uses.
    pub fn mutate(&mut self, ir: &mut Ir, case: &Case) -> Option<()> {
        if self.random().chance(12) && self.retype(ir, case).is_some() {
            return Some(());
        }
        let mut op = case.target;
        if self.random().chance(30) {
            let mut ops = case.ops(ir);
            ops.retain(|op| !op.operands(ir).is_empty());
            op = *self.random().pick(&ops)?;
        }
        while self.random().chance(45) {
            let sources = op.operands(ir).filter_map(|value| value.defining_op(ir));
            let sources: Vec<_> = sources.filter(|it| !it.has_trait::<ConstantLike>(ir)).collect();
            op = self.random().pick(&sources).copied().unwrap_or(op);
        }
        self.recent = vec![case.target.to_state(ir), op.to_state(ir)];
        let (attrs, operands) =
            (op.def(ir).map_or(0, |def| def.attrs.len()), op.operands(ir).to_vec());
        if attrs > 0 && (operands.is_empty() || self.random().chance(30)) {
            self.recent.pop();
            let index = self.random().below(attrs);
            let old = op.properties(ir)[index];
            let new =
                self.other_list(ir, old).or_else(|| self.other_attr(ir, op.def(ir)?, index, old));
            op.set_property(ir, index, new);
            return Some(());
        }
        let index = self.random().below(operands.len());
        let (old, other) = (*operands.get(index)?, self.random().below(operands.len()));
        let ty = old.ty(ir);
        let new = match self.random().below(100) {
            0..70 if old.constant_attr(ir).is_some() => self.constant(ir, op, ty)?,
            0..15 if operands[other].ty(ir) == ty && other != index => {
                op.set_operand(ir, other, old);
                operands[other]
            }
            roll => self.value(ir, case, op, ty, roll % 2),
        };
        op.set_operand(ir, index, new);
        case.erase_dead_trees(ir, old);
        Some(())
    }

    /// Puts another integer or float type wherever that of an operand of the target is.
    fn retype(&mut self, ir: &mut Ir, case: &Case) -> Option<()> {
        let old = self.random().pick(&case.target.operands(ir).to_vec())?.ty(ir);
        let is_alike = |ty: &Type| ty.is_int() && old.is_int() || ty.is_float() && old.is_float();
        let alike: Vec<_> = self.vocabulary.types.iter().copied().filter(is_alike).collect();
        let new = *self.random().pick_early(&alike).filter(|&&new| new != old)?;
        for op in case.function.walk(ir).collect::<Vec<_>>() {
            let blocks = op.regions(ir).flat_map(|region| region.blocks(ir));
            let values = blocks.flat_map(|block| block.arguments(ir)).chain(op.results(ir));
            for value in values.filter(|it| it.ty(ir) == old).collect::<Vec<_>>() {
                let constant = match value.constant_attr(ir).map(|it| it.kind(ir)) {
                    Some(AttrKind::Integer(int, _)) => Some(ir.int(new, int.to_i64()?)),
                    Some(AttrKind::Float(float)) => {
                        Some(ir.float(Float::from_f64(new.float_format()?, float.to_f64())))
                    }
                    _ => None,
                };
                constant.inspect(|&constant| op.set_property(ir, 0, Some(constant)));
                value.set_type(ir, new);
            }
        }
        let FunctionType { inputs, results } = case.function.signature(ir);
        let [inputs, results] = [inputs, results].map(|types| {
            types.iter().map(|&ty| if ty == old { new } else { ty }).collect::<Vec<_>>()
        });
        let signature = ir.type_attr(ir.function_type(&inputs, &results));
        case.function.set_attr(ir, "function_type", signature);
        Some(())
    }

    /// A copy of `case` in which each constant is drawn anew.
    pub fn with_other_constants(&mut self, ir: &mut Ir, case: &Case) -> Case {
        let copy = case.copy(ir);
        for Use { op, index } in copy.constant_uses(ir) {
            let old = op.operand(ir, index);
            let ty = old.ty(ir);
            let edges = if self.random().chance(80) { edges(ty) } else { Vec::new() };
            let edge = self.random().pick(&edges).and_then(|edge| edge.to_attr(ir, ty));
            let edge = edge.and_then(|edge| place(ir, op, edge, ty));
            if let Some(new) = edge.or_else(|| self.constant(ir, op, ty)) {
                op.set_operand(ir, index, new);
                copy.erase_dead_trees(ir, old);
            }
        }
        copy
    }

    /// A list of numbers with one of them changed a little.
    fn other_list(&mut self, ir: &Ir, old: Option<Attribute>) -> Option<Attribute> {
        let mut list = old?.get::<DenseArray<i64>>(ir)?;
        let position = self.random().below(list.len());
        let number = list.0.get_mut(position).filter(|number| **number != DYNAMIC)?;
        *number =
            *self.random().pick(&[0, 1, 2, number.wrapping_add(1), number.wrapping_mul(2)])?;
        Some(list.to_attr(ir))
    }
}

/// `op(op(x, 1), 1)`, from `op(x, y)`. Rules that merge constants fire on it.
fn chained(ir: &mut Ir, base: &Case) -> Option<Case> {
    let [x, y] = base.target.operands(ir).to_vec()[..] else { return None };
    let (ty, one) = (y.ty(ir), edges(y.ty(ir)).get(1)?.to_attr(ir, y.ty(ir))?);
    (base.target.results(ir).types().eq([x.ty(ir)]) && ir.materialize(None, one, ty).is_some())
        .then_some(())?;
    let case = base.copy(ir);
    let one = place(ir, case.target, one, ty)?;
    case.target.set_operand(ir, 1, one);
    let inner = case
        .target
        .clone_to(ir, InsertPoint::Before(case.target), &mut Mapping::new())
        .result(ir, 0);
    case.target.set_operand(ir, 0, inner);
    Some(case)
}

fn place(ir: &mut Ir, next: Op, attr: Attribute, ty: Type) -> Option<Value> {
    let state = ir.materialize(None, attr, ty)?;
    Some(ir.create(InsertPoint::Before(next), &state).result(ir, 0))
}
