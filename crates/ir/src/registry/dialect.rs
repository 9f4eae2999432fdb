//! A named group of ops, types and attributes.

use super::{Registry, Slots};
use crate::{
    Attribute, ConstantLike, Context, DeclaredAttr, DeclaredType, OpDef, OpInfo, OpState, OpTrait,
    OpType, ParamDef, Type,
};

/// Describes the op that gives a constant as a value of a type, if the dialect has one.
pub type Materializer = fn(&Context, Attribute, Type) -> Option<OpState>;

/// The ops, types and attributes that share a prefix. Make one with [`dialect!`](crate::dialect!).
pub struct Dialect {
    pub(super) name: &'static str,
    pub(super) ops: Vec<&'static OpDef>,
    pub(super) types: Vec<&'static ParamDef>,
    pub(super) attrs: Vec<&'static ParamDef>,
    pub(super) required: Vec<fn() -> Dialect>,
    pub(super) extensions: Vec<fn(Registry) -> Registry>,
    pub(super) slots: Slots,
    required_names: Vec<&'static str>,
    constant_ops: Vec<&'static OpDef>,
    materializer: Option<Materializer>,
}

/// Makes a [`Dialect`] from its name and its ops, types and attributes, in any order:
/// `dialect!("poly": Poly, Constant, Add)`.
#[macro_export]
macro_rules! dialect {
    ($name:literal: $($item:ty),* $(,)?) => {{
        let mut dialect = $crate::Dialect::new($name);
        $(<$item as $crate::__macro::Declaration<_>>::add_to(&mut dialect);)*
        dialect
    }};
}

/// An op, a type or an attribute. `KIND` only keeps the three implementations apart.
#[diagnostic::on_unimplemented(message = "`{Self}` is not a declared op, type or attribute")]
#[doc(hidden)]
pub trait Declaration<Kind> {
    fn add_to(dialect: &mut Dialect);
}

impl<T: OpType> Declaration<OpDef> for T {
    fn add_to(dialect: &mut Dialect) {
        dialect.add_op(T::def());
    }
}

impl<T: DeclaredType> Declaration<Type> for T {
    fn add_to(dialect: &mut Dialect) {
        dialect.types.push(T::DEF);
    }
}

impl<T: DeclaredAttr> Declaration<Attribute> for T {
    fn add_to(dialect: &mut Dialect) {
        dialect.attrs.push(T::DEF);
    }
}

impl Dialect {
    /// A dialect that declares nothing.
    pub fn new(name: &'static str) -> Self {
        Self {
            name,
            ops: Vec::new(),
            types: Vec::new(),
            attrs: Vec::new(),
            required: Vec::new(),
            extensions: Vec::new(),
            slots: Slots::default(),
            required_names: Vec::new(),
            constant_ops: Vec::new(),
            materializer: None,
        }
    }

    fn add_op(&mut self, def: &'static OpDef) {
        self.ops.push(def);
        if def
            .traits
            .iter()
            .any(|declared| declared.bits & ConstantLike::BITS == ConstantLike::BITS)
        {
            self.constant_ops.push(def);
        }
    }

    /// Registers `other` along with this dialect, whose folds or patterns create its ops.
    /// Requirements must not form a cycle.
    #[must_use]
    pub fn requires(mut self, other: fn() -> Dialect) -> Self {
        self.required.push(other);
        self.required_names.push(other().name);
        self
    }

    /// Runs `extend` once this dialect and those that it requires are registered, such as to
    /// [attach](Registry::attach) interfaces to their ops.
    #[must_use]
    pub fn extends(mut self, extend: fn(Registry) -> Registry) -> Self {
        self.extensions.push(extend);
        self
    }

    /// Says how constants become ops. Without this, the dialect uses the first of its
    /// [`ConstantLike`] ops whose declaration admits the attribute and the type. An attribute that
    /// has a type must have that one, except that a plain number may stand for a declared type.
    #[must_use]
    pub fn materializes(mut self, materializer: Materializer) -> Self {
        self.materializer = Some(materializer);
        self
    }

    /// Gives the dialect the interface `I`.
    #[must_use]
    pub fn implements<I: ?Sized + Send + Sync + 'static>(mut self, interface: Box<I>) -> Self {
        self.slots.insert(interface);
        self
    }

    /// The dialect's implementation of the interface `I`.
    pub fn interface<I: ?Sized + 'static>(&self) -> Option<&I> {
        self.slots.get::<Box<I>>().map(Box::as_ref)
    }

    /// The prefix of the dialect's names.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// The declared ops.
    pub fn ops(&self) -> &[&'static OpDef] {
        &self.ops
    }

    /// The declared types.
    pub fn types(&self) -> &[&'static ParamDef] {
        &self.types
    }

    /// The declared attributes.
    pub fn attrs(&self) -> &[&'static ParamDef] {
        &self.attrs
    }

    pub(super) fn declares_the_same(&self, other: &Self) -> bool {
        let addresses =
            |dialect: &Self| dialect.ops.iter().map(|&def| super::address(def)).collect::<Vec<_>>();
        addresses(self) == addresses(other)
    }

    #[track_caller]
    pub(super) fn assert_owns(&self, name: &str) {
        let is_own = name.strip_prefix(self.name).is_some_and(|rest| rest.starts_with('.'));
        assert!(
            is_own,
            "'{name}' cannot be in the dialect '{0}': its name must begin with '{0}.'",
            self.name
        );
    }

    #[inline]
    fn materialize(&self, cx: &Context, value: Attribute, ty: Type) -> Option<OpState> {
        if let Some(materializer) = self.materializer {
            return materializer(cx, value, ty);
        }
        let def = self.constant_ops.iter().find(|def| {
            let result = &def.results[0];
            let wraps_numbers = result.declared.is_some() && result.rule.peers.is_empty();
            (def.attrs[0].syntax.accepts)(cx, value)
                && (result.accepts)(cx, ty)
                && value.ty(cx).is_none_or(|own| own == ty || wraps_numbers && own.is_scalar())
        })?;
        let mut state = OpState::new(cx, cx.registry().name_of(def)).with_results([ty]);
        state.properties[0] = Some(value);
        Some(state)
    }
}

impl Context {
    /// Describes an op that gives `value` as a value of type `ty`.
    ///
    /// It asks the dialect of `near`, then those that this requires, then every dialect in turn.
    #[inline]
    pub fn materialize(
        &self,
        near: Option<&OpInfo>,
        value: Attribute,
        ty: Type,
    ) -> Option<OpState> {
        let own = near.map(|info| info.dialect(self));
        let required = own.into_iter().flat_map(|own| &own.required_names);
        let required = required.filter_map(|name| self.registry().dialect(name));
        let mut candidates = own.into_iter().chain(required).chain(self.registry().dialects());
        candidates.find_map(|dialect| dialect.materialize(self, value, ty))
    }
}
