//! Kinds of op, and what a context knows about each.

use std::sync::OnceLock;

use super::Slots;
use crate::{Attribute, Context, Dialect, OpDef, OpTrait, OpType};

/// A kind of op, such as `arith.addi`, as a number that is valid in one [`Context`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct OpName(u32);

impl OpName {
    const UNREGISTERED: u32 = 1 << 31;

    pub(super) fn registered(index: usize) -> Self {
        Self(index as u32)
    }

    /// The kind called `name`, whether or not it is registered.
    pub fn new(cx: &Context, name: &str) -> Self {
        let registry = cx.registry();
        registry.op(name).unwrap_or_else(|| {
            let names = &registry.unregistered_names;
            Self(
                names.intern(names.hash(&name), name, |known, name| **known == **name, Box::from)
                    | Self::UNREGISTERED,
            )
        })
    }

    /// The kind of the declared op `T`.
    ///
    /// # Panics
    /// If `T` is not registered.
    #[inline]
    #[track_caller]
    pub fn of<T: OpType>(cx: &Context) -> Self {
        cx.registry().name_of(T::def())
    }

    /// The full name.
    pub fn as_str(self, cx: &Context) -> &str {
        match self.info(cx) {
            Some(info) => info.def.name,
            None => cx.registry().unregistered_names.get((self.0 & !Self::UNREGISTERED) as usize),
        }
    }

    /// The position in [`Registry::ops`](crate::Registry::ops), if the kind is registered.
    #[inline]
    pub fn index(self) -> Option<usize> {
        (self.0 < Self::UNREGISTERED).then_some(self.0 as usize)
    }

    /// What the context knows about the kind, if it is registered.
    #[inline]
    pub fn info(self, cx: &Context) -> Option<&OpInfo> {
        cx.registry().ops.get(self.0 as usize)
    }

    #[inline]
    pub(crate) fn outline(self, cx: &Context) -> Outline {
        self.info(cx).map_or(Outline::UNREGISTERED, |info| info.outline)
    }
}

/// The most wanted facts about a kind of op, in one word of which each op has a copy: the common
/// traits, whether it is registered, and its number of inherent attributes.
#[derive(Clone, Copy)]
pub(crate) struct Outline(u32);

impl Outline {
    const IS_REGISTERED: u32 = 1 << 22;
    const TRAITS: u32 = Self::IS_REGISTERED - 1;
    const ONE_PROPERTY: u32 = Self::IS_REGISTERED << 1;
    const UNREGISTERED: Self = Self(Self::ONE_PROPERTY);

    fn new(trait_bits: u32, property_count: usize) -> Self {
        let properties = property_count as u32 * Self::ONE_PROPERTY;
        Self(trait_bits & Self::TRAITS | Self::IS_REGISTERED | properties)
    }

    #[inline(always)]
    pub fn is_registered(self) -> bool {
        self.0 & Self::IS_REGISTERED != 0
    }

    #[inline(always)]
    pub fn property_count(self) -> usize {
        (self.0 / Self::ONE_PROPERTY) as usize
    }

    /// Whether the op has the trait, if that is one of the common ones.
    #[inline(always)]
    pub fn tells<T: OpTrait>(self) -> Option<bool> {
        (T::BITS != 0 && T::BITS & !Self::TRAITS == 0).then_some(self.0 & T::BITS == T::BITS)
    }

    /// Whether the op has the trait, which must be one of the common ones.
    #[inline(always)]
    pub fn has<T: OpTrait>(self) -> bool {
        self.tells::<T>().expect("the trait is a common one")
    }
}

/// A registered op: its declaration, and what was attached to it.
pub struct OpInfo {
    def: &'static OpDef,
    trait_bits: u32,
    pub(crate) outline: Outline,
    pub(super) dialect: usize,
    initial_properties: OnceLock<Box<[Option<Attribute>]>>,
    pub(super) slots: Slots,
}

impl OpInfo {
    pub(super) fn new(def: &'static OpDef, dialect: usize) -> Self {
        let mut slots = Slots::default();
        (def.attach)(&mut slots);
        let trait_bits = def.traits.iter().fold(0, |bits, declared| bits | declared.bits);
        Self {
            def,
            trait_bits,
            outline: Outline::new(trait_bits, def.attrs.len()),
            dialect,
            initial_properties: OnceLock::new(),
            slots,
        }
    }

    /// The declaration.
    #[inline]
    pub fn def(&self) -> &'static OpDef {
        self.def
    }

    /// The dialect that the op belongs to.
    pub fn dialect<'c>(&self, cx: &'c Context) -> &'c Dialect {
        &cx.registry().dialects[self.dialect]
    }

    /// The interfaces, patterns and other data attached to the op.
    #[inline]
    pub fn slots(&self) -> &Slots {
        &self.slots
    }

    /// Whether the op has the interface `I`.
    pub fn implements<I: ?Sized + 'static>(&self) -> bool {
        self.slots().get::<fn(crate::Op) -> Box<I>>().is_some()
    }

    /// Whether the op has the trait.
    #[inline]
    pub fn has_trait<T: OpTrait>(&self) -> bool {
        match T::BITS {
            0 => self.def.traits.iter().any(|declared| declared.is::<T>()),
            bits => self.trait_bits & bits == bits,
        }
    }

    /// The inherent attributes of a new op: the defaults that are stored, and nothing else.
    #[inline]
    pub fn initial_properties(&self, cx: &Context) -> &[Option<Attribute>] {
        self.initial_properties.get_or_init(|| {
            let attrs = self.def.attrs.iter();
            attrs
                .map(|attr| attr.default.filter(|_| !attr.is_optional).map(|make| make(cx)))
                .collect()
        })
    }
}
