//! What becomes of types, and how a value gets from one type to the other.

use hashbrown::HashMap;
use plica_ir::{Builder, Context, Ir, Op, Type, Value, stack};
use smallvec::{SmallVec, smallvec};

pub(super) type Types = SmallVec<[Type; 4]>;

type TypeRule = dyn Fn(&Context, Type) -> Option<Types> + Send + Sync;
type Materializer = dyn Fn(&mut Builder, &[Value], &[Type]) -> Option<Vec<Value>> + Send + Sync;

/// Rules that turn a type into none, one or several others.
///
/// The first rule that answers decides. If none does, a function type has its inputs and results
/// converted, and any other type stays as it is.
#[derive(Default)]
pub struct TypeConverter {
    rules: Vec<Box<TypeRule>>,
    materializers: Vec<Box<Materializer>>,
}

impl TypeConverter {
    /// A converter that changes no type.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a rule that turns a type into one other.
    #[must_use]
    pub fn with(
        self,
        rule: impl Fn(&Context, Type) -> Option<Type> + Send + Sync + 'static,
    ) -> Self {
        self.with_many(move |cx, ty| Some([rule(cx, ty)?]))
    }

    /// Adds a rule that turns a type into any number of others.
    #[must_use]
    pub fn with_many<List: IntoIterator<Item = Type>>(
        mut self,
        rule: impl Fn(&Context, Type) -> Option<List> + Send + Sync + 'static,
    ) -> Self {
        self.rules.push(Box::new(move |cx, ty| Some(rule(cx, ty)?.into_iter().collect())));
        self
    }

    /// Adds a way to build values of the wanted types from the given ones, in either direction.
    ///
    /// It is asked at the end, wherever converted and unconverted code still meet, and answers `None`
    /// before any edit if the types are not its own. The ops that it creates are not converted.
    #[must_use]
    pub fn materialize(
        mut self,
        build: impl Fn(&mut Builder, &[Value], &[Type]) -> Option<Vec<Value>> + Send + Sync + 'static,
    ) -> Self {
        self.materializers.push(Box::new(build));
        self
    }

    /// The types that `ty` becomes.
    pub fn convert(&self, cx: &Context, ty: Type) -> SmallVec<[Type; 4]> {
        TypeCache::new(self).convert(cx, ty)
    }

    pub(super) fn build(
        &self,
        b: &mut Builder,
        given: &[Value],
        wanted: &[Type],
    ) -> Option<Vec<Value>> {
        self.materializers.iter().find_map(|build| build(b, given, wanted))
    }
}

/// A converter that is asked about each type once.
pub(super) struct TypeCache<'t> {
    converter: &'t TypeConverter,
    known: HashMap<Type, Types>,
}

impl<'t> TypeCache<'t> {
    pub fn new(converter: &'t TypeConverter) -> Self {
        Self { converter, known: HashMap::new() }
    }

    pub fn convert(&mut self, cx: &Context, ty: Type) -> Types {
        if self.converter.rules.is_empty() {
            return smallvec![ty];
        }
        if let Some(known) = self.known.get(&ty) {
            return known.clone();
        }
        let by_rule = self.converter.rules.iter().find_map(|rule| rule(cx, ty));
        let types = by_rule.unwrap_or_else(|| match ty.as_function(cx) {
            Some(function) => stack::ensure(|| {
                let [inputs, results] = [function.inputs, function.results]
                    .map(|side| self.convert_all(cx, side.iter().copied()));
                smallvec![cx.function_type(&inputs, &results)]
            }),
            None => smallvec![ty],
        });
        self.known.insert(ty, types.clone());
        types
    }

    pub fn convert_all(&mut self, cx: &Context, types: impl IntoIterator<Item = Type>) -> Types {
        types.into_iter().flat_map(|ty| self.convert(cx, ty)).collect()
    }

    pub fn changes(&mut self, cx: &Context, ty: Type) -> bool {
        self.convert(cx, ty)[..] != [ty]
    }

    /// The first type in the operands, results, block arguments or signature of `op` that changes.
    pub fn unconverted(&mut self, ir: &Ir, op: Op) -> Option<Type> {
        let blocks = op.regions(ir).flat_map(|region| region.blocks(ir));
        let arguments = blocks.flat_map(|block| block.arguments(ir).types());
        let signature = op.as_function(ir).map(|function| function.signature(ir));
        let declared = signature.iter().flat_map(|it| it.inputs.iter().chain(it.results)).copied();
        let values = op.operands(ir).types().chain(op.results(ir).types());
        values.chain(declared).chain(arguments).find(|&ty| self.changes(ir, ty))
    }
}
