//! The types and attributes that generated IR is made of.

use std::collections::HashMap;

use plica_interpret::{Random, edges};
use plica_ir::declare::{AttrDef, Cases, Content, Param};
use plica_ir::number::FloatFormat;
use plica_ir::*;

pub(crate) struct Vocabulary {
    /// The types, those of dialects and the narrow ones first.
    pub types: Vec<Type>,
    /// The constants of each type that a dialect declares.
    pub constants: Vec<(Type, Attribute)>,
    attrs: Vec<Attribute>,
    /// The attributes that each field accepts, by the address of its declaration.
    accepted: HashMap<usize, Vec<Attribute>>,
}

impl Vocabulary {
    /// The stock words, instances of what the dialects declare, and what `examples` use of that.
    pub fn new(ir: &mut Ir, examples: &[Op]) -> Self {
        let mut new = Self::unverified(ir, examples);
        new.constants.retain(|&(ty, attr)| {
            let op = ir.materialize(None, attr, ty).map(|it| ir.create(InsertPoint::TopLevel, &it));
            let is_valid = op.is_some_and(|op| op.verify(ir).is_ok());
            op.inspect(|op| op.erase(ir));
            is_valid
        });
        // A type with no constants only makes cases that cannot be run, so it yields to its siblings.
        let Self { types, constants, .. } = &mut new;
        let declaration = |ty: Type| match ty.kind(ir) {
            TypeKind::Dialect { def, .. } => Some(def),
            _ => None,
        };
        types.retain(|&ty| {
            let mut siblings = constants.iter().filter(|it| declaration(it.0) == declaration(ty));
            siblings.clone().next().is_none() || siblings.any(|it| it.0 == ty)
        });
        new
    }

    fn unverified(ir: &Ir, examples: &[Op]) -> Self {
        let (i4, f8) =
            (Type::int(4), FloatFormat::from_name(b"f8E5M2").map_or(Type::F16, Type::float));
        let scalars = [i4, f8, Type::I1, Type::I8, Type::INDEX, Type::F16, Type::I32, Type::F32];
        let mut builtin = scalars.to_vec();
        builtin.extend([Type::I16, Type::I64, Type::F64, Type::BF16]);
        builtin.extend([i4, Type::I1, Type::I8, f8, Type::F32].map(|it| ir.vector_type(&[2], it)));
        builtin.push(ir.tensor_type(&[2], Type::I8));
        let shapes: [&[i64]; 3] = [&[4], &[DYNAMIC], &[2, DYNAMIC]];
        builtin.extend(shapes.map(|shape| ir.memref_type(shape, Type::I8)));

        let mut attrs = plain_attrs(ir, &scalars);
        let (mut types, random) = (Vec::new(), &mut Random::new(0));
        for dialect in ir.registry().dialects() {
            for &def in dialect.types() {
                let kinds = instances(ir, def, &attrs, 8, random, |params| {
                    let kind = TypeKind::Dialect { def, params };
                    kind.verify(ir).ok().map(|()| ir.ty(kind))
                });
                types.extend(kinds);
            }
        }
        let used = examples.iter().flat_map(|root| root.walk(ir));
        for ty in used.flat_map(|op| op.operands(ir).types()) {
            if matches!(ty.kind(ir), TypeKind::Dialect { .. }) && !types.contains(&ty) {
                types.push(ty);
            }
        }
        attrs.extend(types.iter().map(|&ty| ir.type_attr(ty)));
        for &def in ir.registry().dialects().iter().flat_map(Dialect::attrs).filter(|it| !it.poison)
        {
            let made = match &def.content {
                Content::Cases { cases, .. } => values_of(cases)
                    .into_iter()
                    .map(|value| ir.attr(AttrKind::Enum { def, value }))
                    .collect(),
                Content::Params(_) => instances(ir, def, &attrs, 24, random, |params| {
                    let kind = AttrKind::Dialect { def, params };
                    kind.verify(ir).ok().map(|()| ir.attr(kind))
                }),
            };
            attrs.extend(made);
        }
        for op in examples.iter().flat_map(|root| root.walk(ir)) {
            let own = op
                .properties(ir)
                .iter()
                .flatten()
                .filter(|it| it.is_from_dialect(ir) && !it.is_poison(ir));
            let constant = op.results(ir).next().and_then(|it| it.constant_attr(ir));
            let own =
                own.chain(constant.iter().filter(|it| it.ty(ir).is_none() && !it.is_poison(ir)));
            let new: Vec<_> = own.filter(|attr| !attrs.contains(attr)).collect();
            attrs.extend(new);
        }

        let pairs = types.iter().flat_map(|&ty| attrs.iter().map(move |&attr| (ty, attr)));
        let constants =
            pairs.filter(|&(ty, attr)| ir.materialize(None, attr, ty).is_some()).collect();
        types.extend(builtin);
        Self { types, constants, attrs, accepted: HashMap::new() }
    }

    /// The attributes that a field accepts.
    pub fn attrs_for(&mut self, cx: &Context, field: &'static AttrDef) -> &[Attribute] {
        let accepts = |attr: &Attribute| (field.syntax.accepts)(cx, *attr);
        let accepted = self.accepted.entry(std::ptr::from_ref(field).addr());
        accepted.or_insert_with(|| self.attrs.iter().copied().filter(accepts).collect())
    }
}

fn plain_attrs(cx: &Context, scalars: &[Type]) -> Vec<Attribute> {
    let mut attrs = vec![Unit.to_attr(cx), true.to_attr(cx), false.to_attr(cx), cx.string("text")];
    let unsigned = [32, 64].map(|width| Type::integer(width, Signedness::Unsigned));
    for ty in [Type::I64, Type::I32, Type::INDEX, Type::I8].into_iter().chain(unsigned) {
        attrs.extend(
            [2, 1, 0].into_iter().chain(3..=16).chain([-1, -2]).map(|number| cx.int(ty, number)),
        );
    }
    for ty in [Type::F64, Type::F32] {
        attrs.extend(edges(ty).iter().filter_map(|edge| edge.to_attr(cx, ty)));
    }
    let patterns = [[0; 4], [1, 0, 0, 0], [0, 1, 0, 0], [1; 4], [2, 3, 5, 7], [-1, 4, 0, -9]];
    let prefixes = (1..=4).flat_map(|length| patterns.iter().map(move |it| &it[..length]));
    for list in prefixes.chain([&[][..], &[DYNAMIC]]) {
        attrs.push(list.to_vec().to_attr(cx));
        attrs.push(list.iter().copied().collect::<DenseArray<i64>>().to_attr(cx));
    }
    attrs.extend(scalars.iter().map(|&ty| cx.type_attr(ty)));
    attrs
}

/// Each case of an enum. Of flags: none, each one, and each pair.
fn values_of(cases: &Cases) -> Vec<u64> {
    let mut values: Vec<u64> = cases.keywords.iter().map(|&(_, value)| value).collect();
    if cases.separator.is_some() {
        let pairs: Vec<_> = values.iter().flat_map(|a| values.iter().map(move |b| a | b)).collect();
        values.extend(pairs.into_iter().chain([0]));
    }
    values.sort_by_key(|&value| (value.count_ones(), value));
    values.dedup();
    values
}

/// Up to `count` different instances of a declared type or attribute, with parameters from `attrs`.
fn instances<T: PartialEq>(
    cx: &Context,
    def: &ParamDef,
    attrs: &[Attribute],
    count: usize,
    random: &mut Random,
    make: impl Fn(&[Option<Attribute>]) -> Option<T>,
) -> Vec<T> {
    let Content::Params(params) = &def.content else { return Vec::new() };
    let accepted = |param: &Param| {
        attrs.iter().copied().filter(|&it| (param.syntax.accepts)(cx, it)).collect()
    };
    let choices: Vec<Vec<_>> = params.list.iter().map(accepted).collect();
    let mut found = Vec::new();
    for _ in 0..count * 16 {
        let values: Vec<_> = choices.iter().map(|list| random.pick_early(list).copied()).collect();
        found.extend(make(&values).filter(|new| found.len() < count && !found.contains(new)));
    }
    found
}
