//! Traits: facts about every op of a kind, named in `#[traits(...)]`.

use std::any::TypeId;
use std::marker::PhantomData;

use crate::{Diagnostic, Ir, Op, OpDef, OpType};

/// A fact about every op of a kind. Any crate can define one, on a type of its own.
pub trait OpTrait: 'static {
    /// Checks that an op lives up to the trait, once its operands, results and attributes have
    /// been checked against its declaration.
    const VERIFY: Option<TraitCheck> = None;

    /// Whether [`VERIFY`](Self::VERIFY) looks only at the types of the operands and results. It then
    /// runs once for all ops of a kind that have the same types.
    const IS_ABOUT_TYPES: bool = false;

    /// The stock traits have bits, which makes them quick to test and lets one imply others.
    #[doc(hidden)]
    const BITS: u32 = 0;

    #[doc(hidden)]
    const IMPLICIT_TERMINATOR: Option<fn() -> &'static OpDef> = None;
}

/// The type of [`OpTrait::VERIFY`].
pub type TraitCheck = fn(Op, &Ir) -> Result<(), Diagnostic>;

/// A trait in an op's declaration.
pub struct TraitDef {
    /// The trait as it was written.
    pub name: &'static str,
    id: TypeId,
    pub(crate) bits: u32,
    pub(crate) verify: Option<TraitCheck>,
    pub(crate) is_about_types: bool,
    /// The op that ends each region, if this is an [`ImplicitTerminator`].
    pub implicit_terminator: Option<fn() -> &'static OpDef>,
}

impl TraitDef {
    #[doc(hidden)]
    pub const fn new<T: OpTrait>(name: &'static str) -> Self {
        let id = TypeId::of::<T>();
        Self {
            name,
            id,
            bits: T::BITS | if T::IMPLICIT_TERMINATOR.is_some() { SingleBlock::BITS } else { 0 },
            verify: T::VERIFY,
            is_about_types: T::IS_ABOUT_TYPES,
            implicit_terminator: T::IMPLICIT_TERMINATOR,
        }
    }

    pub(crate) fn is<T: OpTrait>(&self) -> bool {
        self.id == TypeId::of::<T>()
    }
}

macro_rules! stock_traits {
    ($($(#[$doc:meta])* $name:ident = $bits:expr $(, $check:path)?;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug)]
        pub struct $name;

        impl OpTrait for $name {
            const BITS: u32 = $bits;
            const IS_ABOUT_TYPES: bool = Self::BITS & (Elementwise::BITS | SameOperandsAndResultShape::BITS) != 0;
            $(const VERIFY: Option<TraitCheck> = Some($check);)?
        }
    )*};
}

use crate::verify::traits as check;

stock_traits! {
    /// The op ends its block.
    Terminator = 1 << 0;
    /// The op is a terminator that hands its operands to the op around it.
    ReturnLike = 1 << 1 | Terminator::BITS;
    /// The op's regions use no value from outside, so they can be worked on in parallel.
    IsolatedFromAbove = 1 << 2;
    /// In the op's regions a use may precede its definition. Each has at most one block.
    GraphRegions = 1 << 3, check::single_block;
    /// The op's blocks need no terminator.
    NoTerminator = 1 << 4;
    /// Each of the op's regions has at most one block.
    SingleBlock = 1 << 5, check::single_block;
    /// The op's entry blocks have no arguments.
    NoRegionArguments = 1 << 6, check::no_region_arguments;
    /// The op has no operands, and its one result is the value of its first attribute.
    ConstantLike = 1 << 7 | Pure::BITS;
    /// The order of the operands does not matter. Folding moves constants to the end, so a fold
    /// hook need only look for them there.
    Commutative = 1 << 8;
    /// Applying the op to its own result, or to two equal operands, changes nothing.
    Idempotent = 1 << 9;
    /// Applying the op twice gives back the operand.
    Involution = 1 << 10;
    /// The op neither reads nor changes memory.
    NoEffects = 1 << 11;
    /// Running the op is never undefined and always ends, whatever its operands.
    Speculatable = 1 << 12;
    /// [`NoEffects`] and [`Speculatable`].
    Pure = NoEffects::BITS | Speculatable::BITS;
    /// Besides any effects that it declares, the op has just those of the ops in its regions.
    RecursiveEffects = 1 << 13;
    /// The op is [`Speculatable`] if the ops in its regions are.
    RecursivelySpeculatable = 1 << 14;
    /// The op defines a symbol, named by its `sym_name` attribute.
    Symbol = 1 << 15, check::symbol;
    /// Symbols are looked up among the ops of this op's one block.
    SymbolTable = 1 << 16, check::symbol_table;
    /// Every value defined directly in the op's regions may be a symbol of an affine map.
    AffineScope = 1 << 17;
    /// Stack allocations made in the op's regions end with it.
    AllocationScope = 1 << 18;
    /// On vectors and tensors, the op does for each element what it does on scalars.
    Elementwise = 1 << 19, check::elementwise;
    /// All operands and results have one type.
    SameOperandsAndResultType = 1 << 20;
    /// All operands have one type.
    SameTypeOperands = 1 << 21;
    /// The shapes of all operands and results are compatible.
    SameOperandsAndResultShape = 1 << 22, check::same_shape;
    /// The variadic groups of operands have one size, so no attribute records their sizes.
    SameVariadicOperandSize = 1 << 23;
    /// The variadic groups of results have one size, so no attribute records their sizes.
    SameVariadicResultSize = 1 << 24;
}

/// Each of the op's regions has at most one block, which ends with a `T`. Custom syntax may leave
/// that out when it has no operands.
#[derive(Debug)]
pub struct ImplicitTerminator<T>(PhantomData<T>);

impl<T: OpType> OpTrait for ImplicitTerminator<T> {
    const VERIFY: Option<TraitCheck> = Some(|op, ir| check::ends_with(op, ir, T::def()));
    const IMPLICIT_TERMINATOR: Option<fn() -> &'static OpDef> = Some(T::def);
}

/// The op stands directly in a `T`, or in one of a tuple of kinds.
#[derive(Debug)]
pub struct HasParent<T>(PhantomData<T>);

impl<T: OpType> OpTrait for HasParent<T> {
    const VERIFY: Option<TraitCheck> = Some(|op, ir| check::has_parent(op, ir, &[T::def()]));
}

macro_rules! has_one_of_parents {
    ($(($($kind:ident)*))*) => {$(
        impl<$($kind: OpType),*> OpTrait for HasParent<($($kind,)*)> {
            const VERIFY: Option<TraitCheck> = Some(|op, ir| check::has_parent(op, ir, &[$($kind::def()),*]));
        }
    )*};
}

has_one_of_parents!((A B) (A B C) (A B C D) (A B C D E) (A B C D E F));
