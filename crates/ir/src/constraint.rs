//! Constraints on the types of operands and results, as in `Operand<Like<SignlessInt>>`.

use std::marker::PhantomData;

use crate::{Context, ParamDef, Type, TypeKind};

/// A set of types that an operand or a result may have. Every declared type is one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is neither a declared type nor a type constraint"
)]
pub trait TypeConstraint {
    /// The one type that fits, if there is only one. Custom syntax need not spell it.
    const EXACT: Option<Type> = None;

    /// The declared type that fits. Custom syntax leaves out its name.
    const DEF: Option<&'static ParamDef> = None;

    /// The set in words, such as "a signless integer".
    fn summary() -> String;

    /// Whether `ty` is in the set.
    fn accepts(cx: &Context, ty: Type) -> bool;
}

/// Declares type constraints, each from its summary and its test.
///
/// ```
/// plica_ir::constraints! {
///     /// An integer of whole bytes.
///     pub Bytes = "an integer of whole bytes", |_, ty| ty.int_width().is_some_and(|width| width % 8 == 0);
/// }
/// ```
#[macro_export]
macro_rules! constraints {
    ($($(#[$doc:meta])* $visibility:vis $name:ident = $summary:literal, |$cx:pat_param, $ty:pat_param| $test:expr;)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        $visibility struct $name;

        impl $crate::TypeConstraint for $name {
            fn summary() -> String {
                $summary.into()
            }

            #[inline]
            fn accepts($cx: &$crate::Context, $ty: $crate::Type) -> bool {
                $test
            }
        }
    )*};
}

constraints! {
    /// Every type.
    pub Any = "any type", |_, _| true;
    /// `i32`, `si32`, `ui32` and so on.
    pub Integer = "an integer", |_, ty| ty.is_int();
    /// `i1`, `i32` and so on.
    pub SignlessInt = "a signless integer", |_, ty| ty.is_signless_int();
    /// A signless integer or `index`.
    pub IntOrIndex = "a signless integer or index", |_, ty| ty.is_signless_int() || ty.is_index();
    /// Every float type.
    pub AnyFloat = "a float", |_, ty| ty.is_float();
    /// Every function type.
    pub Function = "a function", |cx, ty| ty.as_function(cx).is_some();
    /// A vector, tensor or memref.
    pub Shaped = "a shaped type", |cx, ty| ty.is_shaped(cx);
}

macro_rules! exact {
    ($($name:ident = $ty:ident $text:literal,)*) => {$(
        #[doc = concat!("`", $text, "`")]
        #[derive(Debug)]
        pub struct $name;

        impl TypeConstraint for $name {
            const EXACT: Option<Type> = Some(Type::$ty);

            fn summary() -> String {
                $text.into()
            }

            #[inline]
            fn accepts(_: &Context, ty: Type) -> bool {
                ty == Type::$ty
            }
        }
    )*};
}

exact! {
    I1 = I1 "i1", I8 = I8 "i8", I16 = I16 "i16", I32 = I32 "i32", I64 = I64 "i64", Index = INDEX "index",
    F16 = F16 "f16", BF16 = BF16 "bf16", F32 = F32 "f32", F64 = F64 "f64",
}

macro_rules! containers {
    ($($(#[$doc:meta])* $name:ident = $summary:literal, [$kind:pat $(if $guard:expr)?];)*) => {$(
        $(#[$doc])*
        #[derive(Debug)]
        pub struct $name<T = Any>(PhantomData<T>);

        impl<T: TypeConstraint> TypeConstraint for $name<T> {
            fn summary() -> String {
                format!($summary, T::summary())
            }

            #[inline]
            fn accepts(cx: &Context, ty: Type) -> bool {
                matches!(ty.kind(cx), $kind $(if $guard)?) && T::accepts(cx, ty.element(cx))
            }
        }
    )*};
}

containers! {
    /// A vector of `T`.
    Vector = "a vector of {}", [TypeKind::Vector(_)];
    /// A tensor of `T`, ranked or not.
    Tensor = "a tensor of {}", [TypeKind::Tensor(_)];
    /// A ranked tensor of `T`.
    RankedTensor = "a ranked tensor of {}", [TypeKind::Tensor(tensor) if tensor.shape.is_some()];
    /// A ranked memref of `T`.
    MemRef = "a ranked memref of {}", [TypeKind::MemRef(memref) if memref.shape.is_some()];
    /// A memref of `T`, ranked or not.
    AnyMemRef = "a memref of {}", [TypeKind::MemRef(_)];
}

/// A `T`, or a vector or tensor of them.
#[derive(Debug)]
pub struct Like<T>(PhantomData<T>);

impl<T: TypeConstraint> TypeConstraint for Like<T> {
    fn summary() -> String {
        format!("{}, or a vector or tensor of those", T::summary())
    }

    #[inline]
    fn accepts(cx: &Context, ty: Type) -> bool {
        T::accepts(cx, ty) || Vector::<T>::accepts(cx, ty) || Tensor::<T>::accepts(cx, ty)
    }
}

/// An `A` or a `B`.
#[derive(Debug)]
pub struct Or<A, B>(PhantomData<(A, B)>);

impl<A: TypeConstraint, B: TypeConstraint> TypeConstraint for Or<A, B> {
    fn summary() -> String {
        format!("{} or {}", A::summary(), B::summary())
    }

    #[inline]
    fn accepts(cx: &Context, ty: Type) -> bool {
        A::accepts(cx, ty) || B::accepts(cx, ty)
    }
}
