//! Turns op, type and attribute declarations into static tables.

mod enums;
mod format;
mod op;
mod params;
mod rules;

use proc_macro::TokenStream;

fn finish(expansion: syn::Result<proc_macro2::TokenStream>) -> TokenStream {
    expansion.unwrap_or_else(syn::Error::into_compile_error).into()
}

/// Declares an op: `#[op("dialect.name", format = "...")]` on a struct whose fields are its parts.
///
/// The struct becomes a typed view of an `Op`, and gets:
///
/// - for each field an accessor (`op.lhs(ir)`), a setter (`op.set_lhs(ir, x)`) and a constant
///   (`Add::LHS`);
/// - the builders `Add::create(builder, ...)` and `Add::state(ir, ...)`, which take the fields in
///   order, but for single regions, attributes that may be left out, and implied result types;
/// - a verifier, and with a `format` a parser and a printer.
///
/// | field type | is |
/// |---|---|
/// | `Operand<C>`, `OptionalOperand<C>`, `Operands<C>` | operands whose types satisfy the `TypeConstraint` `C` |
/// | `Result<C>`, `OptionalResult<C>`, `Results<C>` | results, likewise; without `<C>` any type will do |
/// | `Attr<T>`, `OptionalAttr<T>` | an inherent attribute, read as the `AttrValue` `T` |
/// | `Flag` | a unit attribute, read as a `bool` |
/// | `Region`, `Regions`, `Successor`, `Successors` | one of these, or any number |
///
/// | on a field | says |
/// |---|---|
/// | `#[same_as(other)]` | it has the type of another operand, result or attribute |
/// | `#[type_from(other, f)]` | its type is `f(cx, type_of_other)`, an `Option<Type>` |
/// | `#[inferred]` | the op's `InferTypes` gives the result types |
/// | `#[default]`, `#[default(value)]` | the attribute's default; an `OptionalAttr` does not store it |
/// | `#[name("...")]` | the attribute's name in the IR, or the name that a result is printed with |
/// | `#[native]` | the attribute is `unit` or its default, and bytecode stores it as a byte, like a `UnitProp` in MLIR |
/// | `#[read]`, `#[write]`, `#[allocate]`, `#[free]` | the op does this to the buffer |
///
/// | on the op | says |
/// |---|---|
/// | `#[traits(Pure, HasParent<Func>)]` | its `OpTrait`s |
/// | `#[patterns(a, b)]` | its canonicalization patterns |
/// | `#[interfaces(Cost)]` | the interfaces that it implements, besides stock ones |
/// | `#[op(..., family = Binary)]` | it has all that a [`#[family]`](macro@family) declares |
/// | `#[op(..., default_dialect = "func")]` | which ops need no prefix in its regions |
///
/// Implementing `Fold`, `Verify`, `Syntax`, `InferTypes`, `NameValues` or a stock interface for the
/// struct is enough: the declaration finds it.
///
/// The format is MLIR's declarative assembly format: literals in backquotes, `$field`, `type(...)`,
/// `functional-type(..., ...)`, `qualified(...)`, `attr-dict`, `attr-dict-with-keyword`, `operands`,
/// `results`, `regions`, `successors`, optional groups as `(... $x^)?` or `(...):(...)?`,
/// `oilist(... | ...)`, and `custom<T>(...)` for a `T` that implements `Directive`.
#[proc_macro_attribute]
pub fn op(arguments: TokenStream, item: TokenStream) -> TokenStream {
    finish(op::op(arguments.into(), item.into()))
}

/// Declares what similar ops share: fields, a format, traits, patterns and interfaces.
///
/// It is written like an [`#[op]`](macro@op) without a name. A member, declared further down or
/// after importing the family, says `#[op("arith.addi", family = IntBinary)] pub struct AddI;` and
/// may add to any of these or replace the format. A family may itself belong to one. The names that
/// it uses must be in scope where its members are.
#[proc_macro_attribute]
pub fn family(arguments: TokenStream, item: TokenStream) -> TokenStream {
    finish(op::family(arguments.into(), item.into()))
}

#[doc(hidden)]
#[proc_macro]
pub fn family_member(input: TokenStream) -> TokenStream {
    finish(op::member(input.into()))
}

/// Declares a type: `#[ty("poly.poly", format = "...")]` on a struct whose fields are its parameters.
///
/// The struct stays a plain value, and gets `to_type(cx)`, `from_type(cx, ty)`, `Clone`, `Debug`
/// and `PartialEq`. It is also a `TypeConstraint` and an `AttrValue`. A field is any `AttrValue`, or
/// an `Option` of one, and may have a `#[default]` or `#[default(value)]`. Fields may borrow from
/// the context through one lifetime parameter.
///
/// The format has literals in backquotes, `$field`, `qualified($field)`, `params` for all fields,
/// `struct(...)` for `name = value` pairs, and optional groups as `(... $x^)?` or `(...):(...)?`.
/// Without a format the fields are listed between `<` and `>`, by name if an `Option` is not last.
///
/// Implementing `VerifyParams` or `ParamSyntax` for the struct is enough: the declaration finds it.
#[proc_macro_attribute]
pub fn ty(arguments: TokenStream, item: TokenStream) -> TokenStream {
    finish(params::expand(params::Target::Type, arguments.into(), item.into()))
}

/// Declares an attribute, as [`#[ty]`](macro@ty) declares a type. The struct is an `AttrValue`.
///
/// A `Type` field marked `#[self_type]` is the attribute's type, which follows it after a colon.
/// `#[attribute("ub.poison", poison)]` says that the attribute stands for a poison value.
#[proc_macro_attribute]
pub fn attribute(arguments: TokenStream, item: TokenStream) -> TokenStream {
    finish(params::expand(params::Target::Attribute, arguments.into(), item.into()))
}

/// Makes an enum an `AttrValue` that custom syntax spells with keywords.
///
/// | declared with | stored as | in custom syntax |
/// |---|---|---|
/// | `#[cases(i64)]`, `#[cases(i32)]` | `2 : i64` | `slt` |
/// | `#[cases("gpu.space")]` | `#gpu.space<global>` | `<global>` |
/// | `#[cases("index.cmp_predicate", bare)]` | `#index<cmp_predicate eq>` | `eq` |
///
/// A keyword is the variant's name in snake case, or its `#[name("...")]`. The enum gets `ALL`,
/// `keyword()`, `Copy`, `Debug`, `Eq` and `Hash`. One with a name is listed in its dialect.
#[proc_macro_attribute]
pub fn cases(arguments: TokenStream, item: TokenStream) -> TokenStream {
    finish(enums::cases(arguments.into(), item.into()))
}

/// Declares a set of flags, which is stored and spelled as [`#[cases]`](macro@cases) are.
///
/// `#[flags("arith.overflow")] enum Overflow { None = 0, Nsw = 1, Nuw = 2 }` makes a struct with the
/// constants `NONE`, `NSW` and `NUW`, the bit operators, `contains` and `Default`. A variant of
/// several bits names that group. `separator = ","` replaces the `", "` between flags.
#[proc_macro_attribute]
pub fn flags(arguments: TokenStream, item: TokenStream) -> TokenStream {
    finish(enums::flags(arguments.into(), item.into()))
}

/// Each rule expands to a function `fn name(op: Root, b: &mut Builder) -> Option<()>`.
#[proc_macro]
pub fn rules(input: TokenStream) -> TokenStream {
    finish(rules::rules(input.into()))
}
