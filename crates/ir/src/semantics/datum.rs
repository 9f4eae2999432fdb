//! The values that meanings compute with.

use std::any::Any;
use std::fmt;
use std::sync::Arc;

use crate::number::{Float, FloatFormat, Int};
use crate::{AttrKind, AttrValue, Attribute, Context, Type};

/// A Rust type that a meaning can take or give: [`Int`], [`Float`], `bool`, `f64`, or any other
/// [`AttrValue`] that owns its data.
pub trait Plain: for<'c> AttrValue<'c> + Clone + Send + Sync + 'static {}

impl<T: for<'c> AttrValue<'c> + Clone + Send + Sync + 'static> Plain for T {}

/// A value whose type is forgotten: a [`Plain`] one, or one that exists only at run time.
pub trait Erased: Any + Send + Sync {
    /// The constant for the value, if there is one.
    fn attr(&self, cx: &Context) -> Option<Attribute>;
}

impl<T: Plain> Erased for T {
    fn attr(&self, cx: &Context) -> Option<Attribute> {
        Some(self.to_attr(cx))
    }
}

/// One value at run time, or one element of a vector or tensor. Nothing in it is uniqued.
#[derive(Clone, Default)]
pub enum Datum {
    /// Poison.
    #[default]
    Poison,
    /// An integer, a boolean of one bit, or an index of 64.
    Int(Int),
    /// A float.
    Float(Float),
    /// Any other value. [`Datum::get`] and [`Datum::downcast`] read it.
    Other(Arc<dyn Erased>),
}

/// `value`, if an `A` is a `B`. The test is decided at compile time.
#[inline(always)]
fn same<A: 'static, B: Clone + 'static>(value: &A) -> Option<B> {
    (value as &dyn Any).downcast_ref().cloned()
}

impl Datum {
    /// The datum that holds `value`.
    #[inline(always)]
    pub fn new<T: Plain>(value: T) -> Self {
        let int = same(&value).or_else(|| same(&value).map(Int::from_bool));
        let int = int.or_else(|| same(&value).map(|number: i64| Int::new(64, number)));
        let int = int.or_else(|| same(&value).map(|number: i32| Int::new(32, number.into())));
        let float = same(&value).or_else(|| same::<_, f64>(&value).map(Float::from));
        let float = float.or_else(|| same::<_, f32>(&value).map(Float::from));
        let number = int.map(Self::Int).or(float.map(Self::Float));
        number.unwrap_or_else(|| Self::Other(Arc::new(value)))
    }

    /// The value as a `T`, if it is one.
    #[inline(always)]
    pub fn get<T: Plain>(&self, cx: &Context) -> Option<T> {
        let held = match self {
            Self::Poison => return None,
            Self::Int(int) => {
                same(int).or_else(|| same(&!int.is_zero()).filter(|_| int.width() == 1))
            }
            Self::Float(float) => same(float).or_else(|| match float.format() {
                FloatFormat::F32 => same(&f32::from_bits(float.bits() as u32)),
                FloatFormat::F64 => same(&f64::from_bits(float.bits() as u64)),
                _ => None,
            }),
            Self::Other(other) => (&**other as &dyn Any).downcast_ref().cloned(),
        };
        held.or_else(|| self.untyped_attr(cx)?.get(cx))
    }

    /// An index.
    #[inline]
    pub fn index(value: i64) -> Self {
        Self::Int(Int::new(64, value))
    }

    /// The integer, if this is one.
    #[inline]
    pub fn as_int(&self) -> Option<&Int> {
        if let Self::Int(int) = self { Some(int) } else { None }
    }

    /// The value in [`Other`](Self::Other), if it is held as a `T`.
    #[inline]
    pub fn downcast<T: Erased>(&self) -> Option<&T> {
        if let Self::Other(other) = self { (&**other as &dyn Any).downcast_ref() } else { None }
    }

    #[cold]
    fn untyped_attr(&self, cx: &Context) -> Option<Attribute> {
        self.to_attr(cx, Type::NONE)
    }

    /// The datum that a constant stands for.
    #[inline]
    pub fn from_attr(cx: &Context, attr: Attribute) -> Self {
        match attr.kind(cx) {
            AttrKind::Integer(int, _) => Self::Int(int),
            AttrKind::Float(float) => Self::Float(float),
            _ if attr.is_poison(cx) => Self::Poison,
            _ => Self::Other(Arc::new(attr)),
        }
    }

    /// The constant for this datum, unless it is poison. An integer has the type `ty` if it fits.
    #[inline]
    pub fn to_attr(&self, cx: &Context, ty: Type) -> Option<Attribute> {
        Some(match self {
            Self::Poison => return None,
            Self::Int(int) if ty.int_or_index_width() == Some(int.width()) => {
                cx.integer(ty, int.clone())
            }
            Self::Int(int) => int.to_attr(cx),
            Self::Float(float) => cx.float(*float),
            Self::Other(other) => other.attr(cx)?,
        })
    }
}

impl fmt::Debug for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Poison => f.write_str("poison"),
            Self::Int(int) => int.fmt(f),
            Self::Float(float) => float.fmt(f),
            Self::Other(_) => f.write_str("a dialect's value"),
        }
    }
}
