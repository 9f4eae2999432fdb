//! An op's declaration, as data.

use super::format::Element;
use super::{Hooks, TraitDef};
use crate::interfaces::EffectKind;
use crate::{
    AttrSyntax, AttrValue, Attribute, Context, DenseArray, Op, ParamDef, Slots, Type,
    TypeConstraint,
};

/// A typed view of an [`Op`], made by [`#[op]`](macro@crate::op). It dereferences to the `Op`.
pub trait OpType: Copy + Into<Op> + 'static {
    /// The declaration.
    fn def() -> &'static OpDef;

    /// Views `op` as this kind without checking that it is one; [`Op::cast`] checks.
    fn wrap(op: Op) -> Self;
}

/// Everything that an op's declaration says.
pub struct OpDef {
    /// The full name, such as `arith.addi`.
    pub name: &'static str,
    /// The doc comment.
    pub doc: &'static str,
    /// The groups of operands.
    pub operands: &'static [ValueDef],
    /// The groups of results.
    pub results: &'static [ValueDef],
    /// The inherent attributes.
    pub attrs: &'static [AttrDef],
    /// The regions. Only the last may be variadic.
    pub regions: &'static [ListDef],
    /// The successors. Only the last may be variadic.
    pub successors: &'static [ListDef],
    /// Which of `attrs` has the size of each operand group, if the count alone cannot tell.
    pub operand_sizes: Option<u8>,
    /// Which of `attrs` has the size of each result group, if the count alone cannot tell.
    pub result_sizes: Option<u8>,
    /// The traits.
    pub traits: &'static [TraitDef],
    /// The custom syntax, for the format engine. It is empty if the op has none or writes its own.
    pub format: &'static [Element],
    /// The custom syntax as it was declared.
    pub format_text: &'static str,
    /// The dialect whose ops need no prefix in this op's regions.
    pub default_dialect: &'static str,
    /// The functions that the op's author supplied.
    pub hooks: Hooks,
    /// Attaches the op's interfaces and patterns.
    pub attach: fn(&mut Slots),
}

/// One field of a declaration, by its position among the fields of its kind. Each has a constant,
/// such as `AddI::LHS`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Field {
    /// A group of operands.
    Operand(u8),
    /// A group of results.
    Result(u8),
    /// An inherent attribute.
    Attr(u8),
    /// A region, or the variadic rest of them.
    Region(u8),
    /// A successor, or the variadic rest of them.
    Successor(u8),
}

/// How many things a field stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arity {
    /// Exactly one.
    One,
    /// None or one.
    Optional,
    /// Any number.
    Many,
}

/// A declared group of operands or results.
pub struct ValueDef {
    /// The field's name.
    pub name: &'static str,
    /// The field's doc comment.
    pub doc: &'static str,
    /// How many values the group has.
    pub arity: Arity,
    /// Whether a value may have this type.
    pub accepts: fn(&Context, Type) -> bool,
    /// The accepted types, in words.
    pub summary: fn() -> String,
    /// The type, if only one is accepted.
    pub exact: Option<Type>,
    /// The declared type that is accepted, which custom syntax writes without its name.
    pub declared: Option<&'static ParamDef>,
    /// What the type has to do with other fields.
    pub rule: TypeRule,
    /// What the op does to the memory that these values refer to.
    pub effects: &'static [EffectKind],
    /// The name that a result is printed with, in place of a number.
    pub printed_name: Option<&'static str>,
}

impl ValueDef {
    #[doc(hidden)]
    pub const fn of<T: TypeConstraint>(
        name: &'static str,
        doc: &'static str,
        arity: Arity,
    ) -> Self {
        Self {
            name,
            doc,
            arity,
            accepts: T::accepts,
            summary: T::summary,
            exact: T::EXACT,
            declared: T::DEF,
            rule: TypeRule { peers: &[], derived: None },
            effects: &[],
            printed_name: None,
        }
    }
}

/// Derives one field's type from another's.
type Derivation = fn(&Context, Type) -> Option<Type>;

/// How a field's type follows from other fields. The verifier checks it, and the parser and the
/// builders use it to spare their users the type.
pub struct TypeRule {
    /// The operands, results and typed attributes that have the same type.
    pub peers: &'static [Field],
    /// A field, and the function that gives this type from that field's.
    pub derived: Option<(Field, Derivation)>,
}

/// A declared inherent attribute.
pub struct AttrDef {
    /// The name in the IR.
    pub name: &'static str,
    /// The field's doc comment.
    pub doc: &'static str,
    /// Which attributes are accepted, and how custom syntax writes them.
    pub syntax: AttrSyntax,
    /// Whether it may be absent. If not, a default is stored in the op.
    pub is_optional: bool,
    /// Whether it is either `unit` or its default, and bytecode stores it as a byte.
    pub is_native: bool,
    /// The value that custom syntax leaves out.
    pub default: Option<fn(&Context) -> Attribute>,
}

impl AttrDef {
    #[doc(hidden)]
    pub const fn group_sizes(name: &'static str) -> Self {
        let syntax = <DenseArray<i32>>::SYNTAX;
        Self {
            name,
            doc: "How many values each group has.",
            syntax,
            is_optional: false,
            is_native: false,
            default: None,
        }
    }
}

/// A declared region or successor.
pub struct ListDef {
    /// The field's name.
    pub name: &'static str,
    /// The field's doc comment.
    pub doc: &'static str,
    /// One, or any number.
    pub arity: Arity,
}

impl OpDef {
    /// The position of the inherent attribute called `name`.
    #[inline]
    pub fn attr_index(&self, name: &[u8]) -> Option<usize> {
        self.attrs.iter().position(|attr| crate::text::bytes::same(attr.name.as_bytes(), name))
    }

    /// The name of a field, as declared.
    pub fn field_name(&self, field: Field) -> &'static str {
        match field {
            Field::Operand(_) | Field::Result(_) => self.values(field).name,
            Field::Attr(index) => self.attrs[index as usize].name,
            Field::Region(index) => self.regions[index as usize].name,
            Field::Successor(index) => self.successors[index as usize].name,
        }
    }

    /// The declaration of a group of operands or results.
    #[inline]
    #[track_caller]
    pub fn values(&self, field: Field) -> &'static ValueDef {
        match field {
            Field::Operand(index) => &self.operands[index as usize],
            Field::Result(index) => &self.results[index as usize],
            _ => panic!(
                "'{}' of '{}' is neither operands nor results",
                self.field_name(field),
                self.name
            ),
        }
    }

    /// How many regions every op of this kind has.
    #[inline]
    pub(crate) fn fixed_regions(&self) -> usize {
        self.regions.iter().filter(|region| region.arity == Arity::One).count()
    }

    /// The type that the declaration implies for `field`, when `given` knows those of some others.
    #[inline(always)]
    pub fn implied_type(
        &self,
        cx: &Context,
        field: Field,
        given: &impl Fn(Field) -> Option<Type>,
    ) -> Option<Type> {
        let declared = self.values(field);
        if declared.exact.is_some() {
            return declared.exact;
        }
        for &peer in declared.rule.peers {
            if let Some(ty) = given(peer) {
                return Some(ty);
            }
        }
        self.derived_type(cx, declared, given)
    }

    fn derived_type(
        &self,
        cx: &Context,
        declared: &ValueDef,
        given: &impl Fn(Field) -> Option<Type>,
    ) -> Option<Type> {
        let (source, derive) = declared.rule.derived?;
        let implied = || match source {
            Field::Attr(_) => None,
            _ => self.implied_type(cx, source, given),
        };
        derive(cx, given(source).or_else(implied)?)
    }
}
