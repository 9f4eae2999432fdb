//! The `ub` dialect: poison values, and places that are never reached.

use plica_ir::execute::{Action, Execute, Plan, Stop};
use plica_ir::{
    AttrSyntax, AttrValue, Attribute, ConstantLike, Context, Dialect, OpState, Terminator, Type,
    attribute, dialect, op,
};

/// The `ub` dialect.
pub fn dialect() -> Dialect {
    dialect!("ub": PoisonAttr, Poison, Unreachable).materializes(materialize)
}

fn materialize(cx: &Context, value: Attribute, ty: Type) -> Option<OpState> {
    value
        .is_poison(cx)
        .then(|| OpState::of::<Poison>(cx).with_results([ty]).with_attr(cx, "value", value))
}

/// Says that a whole value is poison.
#[attribute("ub.poison", poison)]
pub struct PoisonAttr;

/// An attribute that stands for poison.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum PoisonKind {
    /// `#ub.poison`
    #[default]
    Whole,
    /// That of another dialect.
    Other(Attribute),
}

impl AttrValue<'_> for PoisonKind {
    const SYNTAX: AttrSyntax =
        AttrSyntax::full("an attribute that stands for poison", |cx, attr| {
            attr.is_poison(cx) || attr.is_opaque(cx)
        });

    fn from_attr(cx: &Context, attr: Attribute) -> Option<Self> {
        let other = || (Self::SYNTAX.accepts)(cx, attr).then_some(Self::Other(attr));
        attr.get(cx).map(|PoisonAttr| Self::Whole).or_else(other)
    }

    fn to_attr(&self, cx: &Context) -> Attribute {
        match *self {
            Self::Whole => PoisonAttr.to_attr(cx),
            Self::Other(attr) => attr,
        }
    }
}

/// A poison value of any type. Most ops pass it on, and a branch on it is undefined.
#[op("ub.poison", format = "attr-dict (`<` $value^ `>`)? `:` type($result)")]
#[traits(ConstantLike)]
pub struct Poison {
    /// Which kind of poison it is.
    #[default]
    value: Attr<PoisonKind>,
    result: Result,
}

/// Ends a block that never runs: reaching it is undefined.
#[op("ub.unreachable", format = "attr-dict")]
#[traits(Terminator)]
pub struct Unreachable;

impl plica_ir::interfaces::Inlining for Unreachable {}

impl Execute for Unreachable {
    fn action(&self, _: &plica_ir::Ir, _: &mut dyn Plan) -> Action {
        Action::new(|_| Err(Stop::undefined("it was reached")))
    }
}
