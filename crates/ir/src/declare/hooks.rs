//! The traits through which an op gets behaviour. Implementing one is all it takes: the op's
//! declaration finds the implementation, so none can be left unregistered.

use std::marker::PhantomData;

use crate::fold::{Fold, FoldContext, Folded};
use crate::semantics::{Semantics, SemanticsHooks};
use crate::text::{OpParser, OpPrinter, ParseResult, Syntax};
use crate::{Diagnostic, Ir, Op, OpState, OpType, Type, Value, panics};

/// An op's own rules, beyond what its declaration says.
///
/// Each method runs only if everything before it passed, so the typed accessors of the op and of
/// those around it are safe to use. The op that defines an operand may not be checked yet.
pub trait Verify: OpType {
    /// Checks the op, after its declaration and traits but before the ops in its regions.
    fn verify(self, _ir: &Ir) -> Result<(), Diagnostic> {
        Ok(())
    }

    /// Checks the op after the ops in its regions.
    fn verify_regions(self, _ir: &Ir) -> Result<(), Diagnostic> {
        Ok(())
    }

    /// Checks what the op refers to by symbol, after the ops that define those.
    fn verify_symbols(self, _ir: &Ir) -> Result<(), Diagnostic> {
        Ok(())
    }
}

/// Works out the result types of an op whose results are marked `#[inferred]`.
pub trait InferTypes: OpType {
    /// The type of every result, from the rest of an op that has not been verified.
    ///
    /// A refusal is an error in the verifier and in [`Op::infer_result_types`], and a panic in the
    /// op's builders.
    fn infer_types(ir: &Ir, state: &OpState) -> Result<Vec<Type>, String>;
}

/// Chooses the names that an op's results and the arguments of its entry blocks are printed with.
pub trait NameValues: OpType {
    /// Appends a name for `value`, without the `%`, or nothing to have it numbered.
    fn name_value(self, ir: &Ir, value: Value, name: &mut Vec<u8>);
}

type Check = fn(Op, &Ir) -> Result<(), Diagnostic>;
type FoldHook = fn(Op, &FoldContext) -> Option<Folded>;
type InferHook = fn(&Ir, &OpState) -> Result<Vec<Type>, String>;
type NameHook = fn(Op, &Ir, Value, &mut Vec<u8>);
type SyntaxHooks = (fn(&mut OpParser) -> ParseResult<()>, fn(Op, &mut OpPrinter));

/// An op's implementations of the hook traits, as functions on untyped ops.
pub struct Hooks {
    /// From [`Fold`].
    pub fold: Option<FoldHook>,
    /// From [`Verify`], in the order of its methods.
    pub verify: Option<[Check; 3]>,
    /// From [`InferTypes`].
    pub infer_types: Option<InferHook>,
    /// From [`NameValues`].
    pub name_value: Option<NameHook>,
    /// From [`Syntax`].
    pub syntax: Option<SyntaxHooks>,
    /// From [`Semantics`].
    pub semantics: Option<SemanticsHooks>,
}

/// Finds out at compile time which traits `T` implements. An inherent constant whose bound holds
/// is preferred to the one of the same name in [`NoHook`].
#[doc(hidden)]
pub struct Probe<T, I: ?Sized = ()>(PhantomData<(T, I)>);

#[doc(hidden)]
pub trait NoHook<I: ?Sized> {
    const FOLD: Option<FoldHook> = None;
    const VERIFY: Option<[Check; 3]> = None;
    const INFER_TYPES: Option<InferHook> = None;
    const NAME_VALUE: Option<NameHook> = None;
    const SYNTAX: Option<SyntaxHooks> = None;
    const SEMANTICS: Option<SemanticsHooks> = None;
    const CAST: Option<fn(Op) -> Box<I>> = None;
}

impl<T, I: ?Sized> NoHook<I> for Probe<T, I> {}

#[doc(hidden)]
impl<T: Fold> Probe<T> {
    pub const FOLD: Option<FoldHook> = Some(|op, cx| T::wrap(op).fold(cx));
}

#[doc(hidden)]
impl<T: Verify> Probe<T> {
    pub const VERIFY: Option<[Check; 3]> = Some([
        |op, ir| verify(op, ir, |op, ir| T::wrap(op).verify(ir)),
        |op, ir| verify(op, ir, |op, ir| T::wrap(op).verify_regions(ir)),
        |op, ir| verify(op, ir, |op, ir| T::wrap(op).verify_symbols(ir)),
    ]);
}

#[inline(always)]
fn verify(op: Op, ir: &Ir, check: Check) -> Result<(), Diagnostic> {
    let blame = |panic: panics::Panic| Err(panic.blame_hook(ir, "the verifier", op));
    panics::catch(|| check(op, ir)).unwrap_or_else(blame)
}

fn infer_types(ir: &Ir, state: &OpState, infer: InferHook) -> Result<Vec<Type>, String> {
    panics::catch(|| infer(ir, state))
        .unwrap_or_else(|panic| Err(format!("panicked while inferring types: {}", panic.message())))
}

fn parse<T: Syntax>(p: &mut OpParser) -> ParseResult<()> {
    panics::catch(|| T::parse(p)).unwrap_or_else(|panic| {
        let cx = p.context();
        Err(panic.blame(cx, "the parser", T::def().name, p.op_location()))
    })
}

fn print(op: Op, p: &mut OpPrinter, hook: fn(Op, &mut OpPrinter)) {
    panics::catch(|| hook(op, p)).unwrap_or_else(|panic| panic.resume(p.ir(), "the printer", op));
}

#[doc(hidden)]
impl<T: InferTypes> Probe<T> {
    pub const INFER_TYPES: Option<InferHook> =
        Some(|ir, state| infer_types(ir, state, T::infer_types));
}

#[doc(hidden)]
impl<T: NameValues> Probe<T> {
    pub const NAME_VALUE: Option<NameHook> =
        Some(|op, ir, value, name| T::wrap(op).name_value(ir, value, name));
}

#[doc(hidden)]
impl<T: Semantics> Probe<T> {
    pub const SEMANTICS: Option<SemanticsHooks> = Some(SemanticsHooks::of::<T>());
}

impl<T: Syntax> Probe<T> {
    pub const SYNTAX: Option<SyntaxHooks> =
        Some((parse::<T>, |op, p| print(op, p, |op, p| T::wrap(op).print(p))));
}

/// Says, on the `dyn` type of a stock interface, that the op `T` implements it.
#[doc(hidden)]
pub trait Implements<T> {
    fn cast(op: Op) -> Box<Self>;
}

#[doc(hidden)]
impl<T, I: ?Sized + Implements<T>> Probe<T, I> {
    pub const CAST: Option<fn(Op) -> Box<I>> = Some(I::cast);
}

/// The [`Hooks`] of the op `$op`.
#[doc(hidden)]
#[macro_export]
macro_rules! __find_hooks {
    ($op:ty) => {{
        #[allow(unused_imports)]
        use $crate::__macro::{NoHook as _, Probe};
        $crate::declare::Hooks {
            fold: Probe::<$op>::FOLD,
            verify: Probe::<$op>::VERIFY,
            infer_types: Probe::<$op>::INFER_TYPES,
            name_value: Probe::<$op>::NAME_VALUE,
            syntax: Probe::<$op>::SYNTAX,
            semantics: Probe::<$op>::SEMANTICS,
        }
    }};
}
