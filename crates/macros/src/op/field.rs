//! One field of an op's declaration.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::parse::ParseStream;
use syn::spanned::Spanned;
use syn::{
    Error, Expr, GenericArgument, Ident, LitStr, Meta, PathArguments, Result, Token, Type,
    parse_quote,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Operand,
    Result,
    Attr,
    Region,
    Successor,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Arity {
    One,
    Optional,
    Many,
}

const WRAPPERS: [(&str, Kind, Arity); 13] = [
    ("Operand", Kind::Operand, Arity::One),
    ("OptionalOperand", Kind::Operand, Arity::Optional),
    ("Operands", Kind::Operand, Arity::Many),
    ("Result", Kind::Result, Arity::One),
    ("OptionalResult", Kind::Result, Arity::Optional),
    ("Results", Kind::Result, Arity::Many),
    ("Attr", Kind::Attr, Arity::One),
    ("OptionalAttr", Kind::Attr, Arity::Optional),
    ("Flag", Kind::Attr, Arity::Optional),
    ("Region", Kind::Region, Arity::One),
    ("Regions", Kind::Region, Arity::Many),
    ("Successor", Kind::Successor, Arity::One),
    ("Successors", Kind::Successor, Arity::Many),
];

/// The stock constraints that admit one type, which a builder therefore does not ask for.
const EXACT: [&str; 10] = ["I1", "I8", "I16", "I32", "I64", "Index", "F16", "BF16", "F32", "F64"];

pub struct Field {
    pub ident: Ident,
    pub kind: Kind,
    pub arity: Arity,
    /// The position among the fields of the same kind.
    pub index: u8,
    /// The type constraint, or the attribute's Rust type.
    pub inner: Type,
    pub is_flag: bool,
    pub doc: String,
    /// An attribute's name in the IR, or the name that a result is printed with.
    pub name: Option<LitStr>,
    pub default: Option<Expr>,
    pub same_as: Option<Ident>,
    pub type_from: Option<(Ident, Expr)>,
    pub is_inferred: bool,
    pub is_native: bool,
    pub effects: Vec<Ident>,
    /// Fields with the same number have the same type.
    pub class: usize,
}

impl Field {
    pub fn new(field: &syn::Field) -> Result<Self> {
        let ident =
            field.ident.clone().ok_or_else(|| Error::new(field.span(), "a field needs a name"))?;
        let (wrapper, kind, arity, inner) = classify(&field.ty)?;
        let is_flag = wrapper == "Flag";
        let inner = match (kind, inner) {
            (Kind::Attr, None) if is_flag => parse_quote!(::plica::__macro::Unit),
            (Kind::Attr, None) => parse_quote!(::plica::__macro::Attribute),
            (_, None) => parse_quote!(::plica::__macro::Any),
            (Kind::Operand | Kind::Result | Kind::Attr, Some(inner)) if !is_flag => inner,
            (_, Some(inner)) => {
                return Err(Error::new_spanned(inner, format!("`{wrapper}` takes no parameter")));
            }
        };
        let mut this = Self {
            ident,
            kind,
            arity,
            index: 0,
            inner,
            is_flag,
            doc: doc_of(&field.attrs),
            name: None,
            default: None,
            same_as: None,
            type_from: None,
            is_inferred: false,
            is_native: false,
            effects: Vec::new(),
            class: 0,
        };
        field.attrs.iter().try_for_each(|attr| this.apply(attr))?;
        Ok(this)
    }

    fn apply(&mut self, attr: &syn::Attribute) -> Result<()> {
        let word = attr.path().get_ident().map(Ident::to_string).unwrap_or_default();
        let effect = |name| Ident::new(name, attr.span());
        match (word.as_str(), self.kind) {
            ("doc", _) => {}
            ("name", Kind::Attr | Kind::Result) => self.name = Some(attr.parse_args()?),
            ("default", Kind::Attr) if matches!(attr.meta, Meta::Path(_)) => {
                self.default = Some(
                    syn::parse_quote_spanned!(attr.span()=> ::core::default::Default::default()),
                );
            }
            ("default", Kind::Attr) => self.default = Some(attr.parse_args()?),
            ("native", Kind::Attr) => self.is_native = true,
            ("inferred", Kind::Result) => self.is_inferred = true,
            ("same_as", Kind::Operand | Kind::Result) => self.same_as = Some(attr.parse_args()?),
            ("type_from", Kind::Operand | Kind::Result) => {
                let arguments = |input: ParseStream| {
                    Ok((input.parse()?, input.parse::<Token![,]>().and(input.parse())?))
                };
                self.type_from = Some(attr.parse_args_with(arguments)?);
            }
            ("read", Kind::Operand | Kind::Result) => self.effects.push(effect("Read")),
            ("write", Kind::Operand | Kind::Result) => self.effects.push(effect("Write")),
            ("allocate", Kind::Operand | Kind::Result) => self.effects.push(effect("Allocate")),
            ("free", Kind::Operand | Kind::Result) => self.effects.push(effect("Free")),
            (_, kind) => {
                let allowed = match kind {
                    Kind::Operand => {
                        "`same_as`, `type_from`, `read`, `write`, `allocate` or `free`"
                    }
                    Kind::Result => {
                        "`name`, `inferred`, `same_as`, `type_from`, `read`, `write`, `allocate` or `free`"
                    }
                    Kind::Attr => "`name`, `default` or `native`",
                    Kind::Region | Kind::Successor => "only a doc comment",
                };
                return Err(Error::new_spanned(
                    attr.path(),
                    format!("this field can have {allowed}"),
                ));
            }
        }
        Ok(())
    }

    /// The name as the user wrote it, without any `r#`.
    pub fn word(&self) -> String {
        syn::ext::IdentExt::unraw(&self.ident).to_string()
    }

    pub fn is_value(&self) -> bool {
        matches!(self.kind, Kind::Operand | Kind::Result)
    }

    pub fn has_exact_type(&self) -> bool {
        let Type::Path(path) = &self.inner else { return false };
        self.is_value()
            && path
                .path
                .segments
                .last()
                .is_some_and(|last| EXACT.iter().any(|name| last.ident == name))
    }
}

/// The field's `Field` constant.
impl ToTokens for Field {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let variant = match self.kind {
            Kind::Operand => "Operand",
            Kind::Result => "Result",
            Kind::Attr => "Attr",
            Kind::Region => "Region",
            Kind::Successor => "Successor",
        };
        let (variant, index) = (Ident::new(variant, Span::call_site()), self.index);
        tokens.extend(quote!(::plica::__macro::Field::#variant(#index)));
    }
}

impl ToTokens for Arity {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        tokens.extend(match self {
            Self::One => quote!(::plica::__macro::Arity::One),
            Self::Optional => quote!(::plica::__macro::Arity::Optional),
            Self::Many => quote!(::plica::__macro::Arity::Many),
        });
    }
}

fn classify(ty: &Type) -> Result<(&'static str, Kind, Arity, Option<Type>)> {
    let unknown = || {
        let names: Vec<_> = WRAPPERS.iter().map(|(name, ..)| format!("`{name}`")).collect();
        Error::new_spanned(
            ty,
            format!("a field's type says what it is: one of {}", names.join(", ")),
        )
    };
    let Type::Path(path) = ty else { return Err(unknown()) };
    let last = path.path.segments.last().ok_or_else(unknown)?;
    let &(name, kind, arity) =
        WRAPPERS.iter().find(|(name, ..)| last.ident == name).ok_or_else(unknown)?;
    let inner = match &last.arguments {
        PathArguments::None => None,
        PathArguments::AngleBracketed(list) => match list.args.iter().collect::<Vec<_>>()[..] {
            [GenericArgument::Type(inner)] => Some(inner.clone()),
            _ => return Err(Error::new_spanned(list, "expected one type")),
        },
        PathArguments::Parenthesized(_) => return Err(unknown()),
    };
    Ok((name, kind, arity, inner))
}

/// The text of the doc comments among `attrs`.
pub fn doc_of(attrs: &[syn::Attribute]) -> String {
    let line = |attr: &syn::Attribute| match &attr.meta.require_name_value().ok()?.value {
        Expr::Lit(syn::ExprLit { lit: syn::Lit::Str(text), .. }) if attr.path().is_ident("doc") => {
            Some(text.value())
        }
        _ => None,
    };
    let lines: Vec<String> = attrs.iter().filter_map(line).collect();
    lines.iter().map(|line| line.strip_prefix(' ').unwrap_or(line)).collect::<Vec<_>>().join("\n")
}
