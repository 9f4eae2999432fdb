//! Finding the types and attributes with which an op is valid: guess from its declaration, and ask
//! the verifier.

use std::rc::Rc;

use plica_interpret::Random;
use plica_ir::declare::{Arity, ValueDef};
use plica_ir::*;

use super::{Case, Maker};

/// An op with its types and attributes chosen, but not its operands.
#[derive(Clone)]
pub(crate) struct Form {
    pub state: OpState,
    pub operands: Vec<Type>,
    /// The arguments and the terminator of each region.
    pub regions: Vec<(Vec<Type>, Form)>,
}

impl Maker {
    /// Some valid forms of an op, those with narrow types first.
    pub fn forms(&mut self, ir: &mut Ir, kind: OpName) -> Rc<[Form]> {
        if let Some(forms) = self.forms.get(&kind) {
            return forms.clone();
        }
        let forms: Rc<[Form]> = self.find_forms(ir, kind).into();
        self.forms.insert(kind, forms.clone());
        forms
    }

    fn find_forms(&mut self, ir: &mut Ir, kind: OpName) -> Vec<Form> {
        let Some(info) = kind.info(ir) else { return Vec::new() };
        let def = info.def();
        let is_structure = info.has_trait::<Terminator>()
            || info.has_trait::<IsolatedFromAbove>()
            || info.has_trait::<Symbol>();
        if is_structure || info.has_trait::<ConstantLike>() || !def.successors.is_empty() {
            return Vec::new();
        }
        let (random, mut forms) = (&mut Random::named(0, def.name), Vec::<Form>::new());
        let mut tried = std::collections::HashSet::new();
        let groups = || def.operands.iter().chain(def.results);
        let suits =
            |ty: &Type| groups().next().is_none() || groups().any(|it| (it.accepts)(ir, *ty));
        let themes: Vec<Type> = self.vocabulary.types.iter().copied().filter(suits).collect();
        let guesses =
            (120 / themes.len().max(1)).clamp(6, 40) * if def.regions.is_empty() { 1 } else { 3 };
        let scratch = Case::empty(ir);
        for theme in themes {
            let enough = forms.len() + guesses.min(12) / 2;
            for _ in 0..guesses {
                let Some(mut form) = self.guess(ir, kind, theme, None, random) else { continue };
                if def.hooks.infer_types.is_some() {
                    form.infer_results(ir, &scratch);
                }
                if tried.insert(form.key()) && form.is_valid(ir, &scratch) {
                    forms.push(form);
                }
                if forms.len() == enough {
                    break;
                }
            }
        }
        scratch.erase(ir);
        forms
    }

    /// A form in which most types are `theme`. A terminator is given the types that it `carries`.
    fn guess(
        &mut self,
        ir: &Ir,
        kind: OpName,
        theme: Type,
        carries: Option<&[Type]>,
        random: &mut Random,
    ) -> Option<Form> {
        let (def, mut state) = (kind.info(ir)?.def(), OpState::new(ir, kind));
        for (slot, field) in state.properties.iter_mut().zip(def.attrs) {
            if field.default.is_none() && (!field.is_optional || random.chance(20)) {
                *slot = random.pick(self.vocabulary.attrs_for(ir, field)).copied();
            }
        }
        let operands = (0..).map(Field::Operand).zip(def.operands);
        let fields: Vec<(Field, &ValueDef)> =
            operands.chain((0..).map(Field::Result).zip(def.results)).collect();
        let (mut chosen, count) = (Vec::<(Field, Vec<Type>)>::new(), random.below(3));
        // A type that is derived from another waits for that one.
        let (derived, free): (Vec<_>, Vec<_>) =
            fields.iter().partition(|(_, it)| it.rule.derived.is_some());
        for &(field, group) in free.into_iter().chain(derived) {
            let given = |other| match other {
                Field::Attr(index) => state.properties[usize::from(index)]?.ty(ir),
                _ => chosen.iter().find(|(own, _)| *own == other)?.1.first().copied(),
            };
            let ty = def.implied_type(ir, field, &given).or_else(|| {
                let accepts = |ty: &Type| (group.accepts)(ir, *ty);
                if accepts(&theme) && random.chance(if chosen.is_empty() { 90 } else { 55 }) {
                    return Some(theme);
                }
                let is_alike =
                    |ty: &Type| theme.as_memref(ir).is_some() || ty.shape(ir) == theme.shape(ir);
                let (alike, others): (Vec<_>, Vec<_>) =
                    self.vocabulary.types.iter().copied().filter(accepts).partition(is_alike);
                random.pick_early(&alike).or(others.first()).copied()
            });
            let types = match (group.arity, carries) {
                (Arity::One, _) => vec![ty?],
                (Arity::Many, Some(carried)) => carried.to_vec(),
                (Arity::Many, None) if random.chance(70) => {
                    ty.into_iter().cycle().take(count).collect()
                }
                _ => ty.filter(|_| random.chance(40)).into_iter().collect(),
            };
            chosen.push((field, types));
        }
        let group =
            |field: &Field| chosen.iter().find(|(own, _)| own == field).map_or(&[][..], |it| &it.1);
        let groups: Vec<&[Type]> = fields.iter().map(|(field, _)| group(field)).collect();
        let (operands, results) = groups.split_at(def.operands.len());
        let sizes =
            |groups: &[&[Type]]| groups.iter().map(|it| it.len() as i32).collect::<Vec<_>>();
        def.record_sizes(ir, &mut state.properties, &sizes(operands), &sizes(results));
        let (operands, results) = (operands.concat(), results.concat());

        let mut regions = Vec::new();
        for _ in 0..state.regions {
            let counter = *operands.first().filter(|_| random.chance(70)).unwrap_or(&Type::INDEX);
            let arguments = match random.below(5) {
                0 | 1 => Vec::new(),
                2 => results.clone(),
                _ => [&[counter], &results[..]].concat(),
            };
            let terminator = *random.pick(&terminators(ir, kind)).filter(|_| carries.is_none())?;
            regions.push((arguments, self.guess(ir, terminator, theme, Some(&results), random)?));
        }
        Some(Form { state: state.with_results(results), operands, regions })
    }
}

/// The ops that may end a region of this kind of op.
fn terminators(ir: &Ir, kind: OpName) -> Vec<OpName> {
    let Some(info) = kind.info(ir) else { return Vec::new() };
    let implicit =
        info.def().traits.iter().find_map(|it| it.implicit_terminator).map(|def| vec![def()]);
    let defs = implicit.unwrap_or_else(|| info.dialect(ir).ops().to_vec());
    let names = defs
        .iter()
        .filter(|def| def.successors.is_empty())
        .filter_map(|def| ir.registry().op(def.name));
    names.filter(|name| name.info(ir).is_some_and(OpInfo::has_trait::<Terminator>)).collect()
}

impl Form {
    fn key(&self) -> String {
        let regions = self.regions.iter().map(|(arguments, end)| (arguments, end.key()));
        let OpState { name, result_types, properties, .. } = &self.state;
        format!(
            "{:?}",
            (name, &self.operands, result_types, properties, regions.collect::<Vec<_>>())
        )
    }

    /// A guess would seldom find the types that an op computes for itself.
    fn infer_results(&mut self, ir: &mut Ir, scratch: &Case) {
        let op = self.create(ir, scratch, InsertPoint::Before(scratch.target));
        if op.infer_result_types(ir).is_ok() {
            self.state.result_types = op.results(ir).types().collect();
        }
        op.erase(ir);
    }

    fn is_valid(&self, ir: &mut Ir, scratch: &Case) -> bool {
        let op = self.create(ir, scratch, InsertPoint::Before(scratch.target));
        let is_valid = op.verify(ir).is_ok();
        op.erase(ir);
        is_valid
    }

    /// Creates the op, with arguments of the entry block as all operands.
    fn create(&self, ir: &mut Ir, scratch: &Case, point: InsertPoint) -> Op {
        let entry = scratch.target.block(ir).expect("the scratch function has a body");
        let mut argument = |&ty: &Type| {
            let known = entry.arguments(ir).find(|value| value.ty(ir) == ty);
            known.unwrap_or_else(|| entry.add_argument(ir, ty, Location::UNKNOWN))
        };
        let operands: Vec<_> = self.operands.iter().map(&mut argument).collect();
        let op = ir.create(point, &self.state.clone().with_operands(operands));
        for (index, (arguments, end)) in self.regions.iter().enumerate() {
            let block = op.region(ir, index).add_block(ir, arguments.iter().copied());
            end.create(ir, scratch, InsertPoint::End(block));
        }
        op
    }
}
