//! Typed closures as functions on a frame of data.

use std::marker::PhantomData;

use super::{Datum, Plain};
use crate::Context;

/// An op's function, with its attributes and types already read.
pub trait Meaning: Send + Sync + 'static {
    /// Runs the op once, on scalars. `slots` has the place in `frame` of each operand, and then of
    /// each result.
    fn run(
        &self,
        cx: &Context,
        frame: &mut [Datum],
        slots: &[u32],
        on_poison: OnPoison,
    ) -> Result<(), Fault>;
}

/// What to give for a poison result that has a stand-in, such as the wrapped sum of an addition
/// that must not wrap.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OnPoison {
    /// Poison, as an interpreter needs.
    Keep,
    /// The stand-in, as a fold may.
    Refine,
}

/// Why running an op gave no results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Fault {
    /// The behaviour is undefined, for this reason.
    Undefined(&'static str),
    /// The operands or results are not of the number or the kinds that the function has.
    Mismatch,
}

/// What a function gives if it is not defined everywhere.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Answer<T> {
    /// The results.
    Value(T),
    /// Every result is poison. The op folds only if there is a stand-in, and then to that.
    Poison(Option<T>),
    /// The behaviour is undefined, for this reason. The op does not fold.
    Undefined(&'static str),
}

impl<T> Answer<T> {
    /// The value if there is one, and otherwise poison.
    #[inline]
    pub fn or_poison(value: Option<T>) -> Self {
        value.map_or(Self::Poison(None), Self::Value)
    }

    /// The value if there is one, and otherwise undefined behaviour.
    #[inline]
    pub fn or_undefined(value: Option<T>, reason: &'static str) -> Self {
        value.map_or(Self::Undefined(reason), Self::Value)
    }

    /// Poison if a promise is broken, with the value as its stand-in.
    #[inline]
    #[must_use]
    pub fn poison_if(self, is_broken: bool) -> Self {
        match self {
            Self::Value(value) if is_broken => Self::Poison(Some(value)),
            other => other,
        }
    }
}

/// A parameter of a function.
pub trait Input: Sized {
    /// `None` if poison makes every result poison.
    fn read(cx: &Context, datum: &Datum) -> Result<Option<Self>, Fault>;
}

impl<T: Plain> Input for T {
    #[inline(always)]
    fn read(cx: &Context, datum: &Datum) -> Result<Option<Self>, Fault> {
        match datum {
            Datum::Poison => Ok(None),
            _ => datum.get(cx).map(Some).ok_or(Fault::Mismatch),
        }
    }
}

impl<T: Plain> Input for Option<T> {
    #[inline(always)]
    fn read(cx: &Context, datum: &Datum) -> Result<Option<Self>, Fault> {
        T::read(cx, datum).map(Some)
    }
}

impl Input for Datum {
    #[inline(always)]
    fn read(_: &Context, datum: &Datum) -> Result<Option<Self>, Fault> {
        Ok(Some(datum.clone()))
    }
}

/// What a function returns.
pub trait Output {
    fn write(self, frame: &mut [Datum], slots: &[u32], on_poison: OnPoison) -> Result<(), Fault>;
}

impl Output for Datum {
    #[inline(always)]
    fn write(self, frame: &mut [Datum], slots: &[u32], _: OnPoison) -> Result<(), Fault> {
        let &[slot] = slots else { return Err(Fault::Mismatch) };
        // Dropping the old value first would put the new one on the stack meanwhile.
        drop(std::mem::replace(&mut frame[slot as usize], self));
        Ok(())
    }
}

impl<T: Plain> Output for T {
    #[inline(always)]
    fn write(self, frame: &mut [Datum], slots: &[u32], on_poison: OnPoison) -> Result<(), Fault> {
        Datum::new(self).write(frame, slots, on_poison)
    }
}

impl<A: Output, B: Output> Output for (A, B) {
    #[inline(always)]
    fn write(self, frame: &mut [Datum], slots: &[u32], on_poison: OnPoison) -> Result<(), Fault> {
        let (first, rest) = slots.split_at_checked(1).ok_or(Fault::Mismatch)?;
        self.0.write(frame, first, on_poison)?;
        self.1.write(frame, rest, on_poison)
    }
}

impl<T: Output> Output for Answer<T> {
    #[inline(always)]
    fn write(self, frame: &mut [Datum], slots: &[u32], on_poison: OnPoison) -> Result<(), Fault> {
        let value = match self {
            Self::Value(value) => value,
            Self::Poison(Some(stand_in)) if on_poison == OnPoison::Refine => stand_in,
            Self::Poison(_) => return write_poison(frame, slots),
            Self::Undefined(reason) => return Err(Fault::Undefined(reason)),
        };
        value.write(frame, slots, on_poison)
    }
}

#[cold]
fn write_poison(frame: &mut [Datum], slots: &[u32]) -> Result<(), Fault> {
    slots.iter().for_each(|&slot| frame[slot as usize] = Datum::Poison);
    Ok(())
}

/// A closure as a [`Meaning`]. `Inputs` is the tuple of its parameters.
pub struct Function<F, Inputs>(F, PhantomData<fn(Inputs)>);

/// Makes a [`Meaning`] of a closure that has a parameter for each operand, up to six.
///
/// | a parameter of type | gets |
/// |---|---|
/// | any [`Plain`] type | the operand; if that is poison, so is every result |
/// | `Option<T>` | the operand, or `None` for poison |
/// | [`Datum`] | the operand, whatever it is |
///
/// The closure returns a [`Plain`] value or a [`Datum`], a pair for two results (nested pairs for
/// more), or an [`Answer`] of these.
#[inline]
pub fn meaning<F, Inputs>(function: F) -> Function<F, Inputs>
where
    Function<F, Inputs>: Meaning,
{
    Function(function, PhantomData)
}

macro_rules! functions {
    ($(($($operand:ident: $kind:ident),*))*) => {$(
        impl<F, R: Output, $($kind: Input + 'static),*> Meaning for Function<F, ($($kind,)*)>
        where
            F: Fn($($kind),*) -> R + Send + Sync + 'static,
        {
            #[allow(irrefutable_let_patterns, unused_variables, clippy::redundant_at_rest_pattern)]
            fn run(&self, cx: &Context, frame: &mut [Datum], slots: &[u32], on_poison: OnPoison) -> Result<(), Fault> {
                let [$($operand,)* results @ ..] = slots else { return Err(Fault::Mismatch) };
                $(let Some($operand) = $kind::read(cx, &frame[*$operand as usize])? else {
                    return write_poison(frame, results);
                };)*
                (self.0)($($operand),*).write(frame, results, on_poison)
            }
        }
    )*};
}

functions! {
    ()
    (a: A)
    (a: A, b: B)
    (a: A, b: B, c: C)
    (a: A, b: B, c: C, d: D)
    (a: A, b: B, c: C, d: D, e: E)
    (a: A, b: B, c: C, d: D, e: E, g: G)
}
