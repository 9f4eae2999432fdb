//! What a context knows: dialects, their ops, types and attributes, and what is attached to them.

mod dialect;
mod op_info;
mod reference;
mod slots;

use hashbrown::HashMap;
use string_interner::backend::StringBackend;
use string_interner::{StringInterner, Symbol};

#[doc(hidden)]
pub use dialect::Declaration;
pub use dialect::{Dialect, Materializer};
pub(crate) use op_info::Outline;
pub use op_info::{OpInfo, OpName};
pub use slots::Slots;

use crate::uniquer::Uniquer;
use crate::{
    AffineScope, AttrKind, Attribute, Context, DeclaredAttr, DeclaredType, IsolatedFromAbove,
    Limits, Op, OpDef, OpType, ParamDef, Type, TypeKind,
};

/// The dialects and settings of a [`Context`] that is yet to be made.
///
/// Registration is explicit, and only `builtin` is there from the start.
pub struct Registry {
    dialects: Vec<Dialect>,
    /// A name's symbol is its position in `ops`.
    op_names: StringInterner<StringBackend>,
    ops: Vec<OpInfo>,
    op_by_def: HashMap<usize, OpName>,
    unregistered_names: Uniquer<Box<str>>,
    types: HashMap<&'static [u8], &'static ParamDef>,
    attrs: HashMap<&'static [u8], &'static ParamDef>,
    attr_list: Vec<&'static ParamDef>,
    param_slots: HashMap<usize, Slots>,
    /// Whether some op is an [`AffineScope`] without being isolated from above.
    has_open_scopes: bool,
    allows_unregistered: bool,
    uses_threads: bool,
    limits: Limits,
}

/// Declarations are statics, so an address identifies one.
fn address<T>(def: &'static T) -> usize {
    std::ptr::from_ref(def).addr()
}

impl Default for Registry {
    fn default() -> Self {
        Self::new()
    }
}

impl Registry {
    /// A registry with the `builtin` dialect.
    pub fn new() -> Self {
        let empty = Self {
            dialects: Vec::new(),
            op_names: StringInterner::new(),
            ops: Vec::new(),
            op_by_def: HashMap::new(),
            unregistered_names: Uniquer::default(),
            types: HashMap::new(),
            attrs: HashMap::new(),
            attr_list: Vec::new(),
            param_slots: HashMap::new(),
            has_open_scopes: false,
            allows_unregistered: false,
            uses_threads: true,
            limits: Limits::default(),
        };
        empty.with(crate::builtin::dialect())
    }

    /// Adds a dialect and those that it requires. Adding the same dialect again changes nothing.
    ///
    /// # Panics
    /// If a name is declared twice, or lacks its dialect's prefix.
    #[must_use]
    #[track_caller]
    pub fn with(mut self, dialect: Dialect) -> Self {
        if let Some(known) = self.dialect(dialect.name) {
            assert!(
                known.declares_the_same(&dialect),
                "two different dialects are named '{}'",
                dialect.name
            );
            return self;
        }
        for &def in &dialect.ops {
            dialect.assert_owns(def.name);
            let index = self.op_names.get_or_intern(def.name).to_usize();
            assert!(index == self.ops.len(), "the op '{}' is registered twice", def.name);
            self.op_by_def.insert(address(def), OpName::registered(index));
            let info = OpInfo::new(def, self.dialects.len());
            self.has_open_scopes |=
                info.has_trait::<AffineScope>() && !info.has_trait::<IsolatedFromAbove>();
            self.ops.push(info);
        }
        for (table, defs) in [(&mut self.types, &dialect.types), (&mut self.attrs, &dialect.attrs)]
        {
            for &def in defs {
                dialect.assert_owns(def.name);
                assert!(
                    table.insert(def.name.as_bytes(), def).is_none(),
                    "'{}' is registered twice",
                    def.name
                );
            }
        }
        self.attr_list.extend(&dialect.attrs);
        let (required, extensions) = (dialect.required.clone(), dialect.extensions.clone());
        self.dialects.push(dialect);
        let complete =
            required.into_iter().fold(self, |registry, required| registry.with(required()));
        extensions.into_iter().fold(complete, |registry, extend| extend(registry))
    }

    /// Lets ops, types and attributes of dialects that are not registered pass through.
    #[must_use]
    pub fn allow_unregistered(mut self) -> Self {
        self.allows_unregistered = true;
        self
    }

    /// Keeps all work on the calling thread. Results are the same either way.
    #[must_use]
    pub fn single_threaded(mut self) -> Self {
        self.uses_threads = false;
        self
    }

    /// Changes the bounds on what input may ask for.
    #[must_use]
    pub fn with_limits(mut self, limits: Limits) -> Self {
        self.limits = limits;
        self
    }

    /// Gives the registered op `T` the interface `I`, for [`Op::interface`]. Neither need be yours:
    /// `registry.attach::<AddI, dyn Cost>(|op| Box::new(AddI::wrap(op)))`.
    #[must_use]
    #[track_caller]
    pub fn attach<T: OpType, I: ?Sized + 'static>(mut self, cast: fn(Op) -> Box<I>) -> Self {
        self.op_slots_mut::<T>().insert(cast);
        self
    }

    /// Gives the declared type `T` the interface `I`, for [`Type::interface`].
    #[must_use]
    pub fn attach_to_type<T: DeclaredType, I: ?Sized + 'static>(
        mut self,
        cast: fn(&Context, Type) -> Box<I>,
    ) -> Self {
        self.param_slots.entry(address(T::DEF)).or_default().insert(cast);
        self
    }

    /// Gives the declared attribute `T` the interface `I`, for [`Attribute::interface`].
    #[must_use]
    pub fn attach_to_attr<T: DeclaredAttr, I: ?Sized + 'static>(
        mut self,
        cast: fn(&Context, Attribute) -> Box<I>,
    ) -> Self {
        self.param_slots.entry(address(T::DEF)).or_default().insert(cast);
        self
    }

    /// Gives a registered dialect the interface `I`, for [`Dialect::interface`].
    #[must_use]
    #[track_caller]
    pub fn attach_to_dialect<I: ?Sized + Send + Sync + 'static>(
        mut self,
        name: &str,
        interface: Box<I>,
    ) -> Self {
        let dialect = self.dialects.iter_mut().find(|dialect| dialect.name == name);
        dialect
            .unwrap_or_else(|| panic!("the dialect '{name}' is not registered"))
            .slots
            .insert(interface);
        self
    }

    /// The data attached to the registered op `T`, to add to.
    #[track_caller]
    pub fn op_slots_mut<T: OpType>(&mut self) -> &mut Slots {
        let index = self.name_of(T::def()).index().expect("the op is registered");
        &mut self.ops[index].slots
    }

    /// The registered dialects, in the order of registration.
    pub fn dialects(&self) -> &[Dialect] {
        &self.dialects
    }

    /// The dialect called `name`.
    pub fn dialect(&self, name: &str) -> Option<&Dialect> {
        self.dialects.iter().find(|dialect| dialect.name == name)
    }

    /// Whether a dialect called `name` is registered.
    pub fn has_dialect(&self, name: &[u8]) -> bool {
        self.dialects.iter().any(|dialect| dialect.name.as_bytes() == name)
    }

    /// The registered ops. An op's position is its [`OpName::index`].
    #[inline]
    pub fn ops(&self) -> &[OpInfo] {
        &self.ops
    }

    /// The registered op called `name`.
    #[inline]
    pub fn op(&self, name: &str) -> Option<OpName> {
        Some(OpName::registered(self.op_names.get(name)?.to_usize()))
    }

    #[inline]
    pub(crate) fn op_by_bytes(&self, name: &[u8]) -> Option<OpName> {
        self.op(str::from_utf8(name).ok()?)
    }

    #[inline]
    #[track_caller]
    pub(crate) fn name_of(&self, def: &'static OpDef) -> OpName {
        match self.op_by_def.get(&address(def)) {
            Some(&name) => name,
            None => panic!(
                "'{}' is not registered: list it in its dialect, and add that to the registry",
                def.name
            ),
        }
    }

    /// The declared type called `name`, such as `poly.poly`.
    pub fn type_def(&self, name: &[u8]) -> Option<&'static ParamDef> {
        self.types.get(name).copied()
    }

    /// The declared attribute called `name`, such as `arith.overflow`.
    pub fn attr_def(&self, name: &[u8]) -> Option<&'static ParamDef> {
        self.attrs.get(name).copied()
    }

    pub(crate) fn attr_defs(&self) -> &[&'static ParamDef] {
        &self.attr_list
    }

    /// Whether ops, types and attributes of other dialects pass through.
    #[inline]
    pub fn allows_unregistered(&self) -> bool {
        self.allows_unregistered
    }

    /// Whether the regions of some registered [`AffineScope`] can use values from outside.
    #[inline]
    pub fn has_open_affine_scopes(&self) -> bool {
        self.has_open_scopes
    }

    /// Whether large inputs are shared out among threads.
    pub fn uses_threads(&self) -> bool {
        self.uses_threads
    }

    /// The bounds on what input may ask for.
    #[inline]
    pub fn limits(&self) -> &Limits {
        &self.limits
    }

    fn param_interface<H: 'static, I: ?Sized + 'static>(
        &self,
        def: &'static ParamDef,
    ) -> Option<fn(&Context, H) -> Box<I>> {
        self.param_slots.get(&address(def))?.get().copied()
    }
}

impl Type {
    /// The type as an implementation of an interface; see [`Registry::attach_to_type`].
    pub fn interface<I: ?Sized + 'static>(self, cx: &Context) -> Option<Box<I>> {
        let TypeKind::Dialect { def, .. } = self.kind(cx) else { return None };
        Some(cx.registry().param_interface(def)?(cx, self))
    }
}

impl Attribute {
    /// The attribute as an implementation of an interface; see [`Registry::attach_to_attr`].
    pub fn interface<I: ?Sized + 'static>(self, cx: &Context) -> Option<Box<I>> {
        let (AttrKind::Dialect { def, .. } | AttrKind::Enum { def, .. }) = self.kind(cx) else {
            return None;
        };
        Some(cx.registry().param_interface(def)?(cx, self))
    }
}
