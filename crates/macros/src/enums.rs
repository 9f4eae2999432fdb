//! `#[cases]` and `#[flags]`: an enum's variants become the keywords of an attribute.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::parse::{Parse, ParseStream};
use syn::{Error, Expr, ExprLit, Ident, ItemEnum, Lit, LitStr, Result, Token};

use crate::op::doc_of;
use crate::params::full_name;

enum Storage {
    /// A plain integer attribute, whose type is this constant of `Type`.
    Integer(Ident),
    /// A dialect's attribute of this name.
    Dialect(LitStr),
}

/// The arguments of `#[cases(...)]` or `#[flags(...)]`.
struct Header {
    storage: Storage,
    is_bare: bool,
    separator: Option<LitStr>,
}

impl Parse for Header {
    fn parse(input: ParseStream) -> Result<Self> {
        let storage = match input.parse::<Option<Ident>>()? {
            None => Storage::Dialect(full_name(input)?),
            Some(ty) if ty == "i32" || ty == "i64" => {
                Storage::Integer(format_ident!("{}", ty.to_string().to_uppercase()))
            }
            Some(other) => {
                return Err(Error::new(
                    other.span(),
                    "expected `i32`, `i64` or an attribute's name in quotes",
                ));
            }
        };
        let mut header = Self { storage, is_bare: false, separator: None };
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            let key: Ident = input.parse()?;
            match key.to_string().as_str() {
                "bare" => header.is_bare = true,
                "separator" => {
                    header.separator = Some(input.parse::<Token![=]>().and(input.parse())?)
                }
                _ => return Err(Error::new(key.span(), "expected `bare` or `separator`")),
            }
        }
        Ok(header)
    }
}

struct Case {
    ident: Ident,
    keyword: String,
    value: u64,
}

/// Reads the variants, and takes our attributes off them.
fn take_cases(item: &mut ItemEnum) -> Result<Vec<Case>> {
    let mut cases = Vec::<Case>::new();
    for variant in &mut item.variants {
        let value = match &variant.discriminant {
            Some((_, Expr::Lit(ExprLit { lit: Lit::Int(number), .. }))) => number.base10_parse()?,
            Some((_, other)) => return Err(Error::new_spanned(other, "expected a number")),
            None => cases.last().map_or(0, |last| last.value + 1),
        };
        let name = variant.attrs.extract_if(.., |attr| attr.path().is_ident("name")).last();
        let name = name.map(|attr| attr.parse_args::<LitStr>()).transpose()?;
        let keyword = name.map_or_else(|| snake_case(&variant.ident), |name| name.value());
        if !variant.fields.is_empty() || cases.iter().any(|other| other.keyword == keyword) {
            return Err(Error::new_spanned(
                variant,
                "a case has a keyword of its own, and no fields",
            ));
        }
        if doc_of(&variant.attrs).is_empty() {
            let doc = format!("`{keyword}`");
            variant.attrs.push(syn::parse_quote!(#[doc = #doc]));
        }
        cases.push(Case { ident: variant.ident.clone(), keyword, value });
    }
    Ok(cases)
}

fn snake_case(ident: &Ident) -> String {
    let mut word = String::new();
    for letter in ident.to_string().chars() {
        word.extend((letter.is_uppercase() && !word.is_empty()).then_some('_'));
        word.extend(letter.to_lowercase());
    }
    word
}

pub fn cases(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let (header, mut item): (Header, ItemEnum) = (syn::parse2(arguments)?, syn::parse2(item)?);
    if let Some(separator) = &header.separator {
        return Err(Error::new(separator.span(), "only `#[flags]` have a separator"));
    }
    let (cases, ident) = (take_cases(&mut item)?, &item.ident);
    let variants: Vec<_> = cases.iter().map(|case| &case.ident).collect();
    let (keywords, values) =
        (cases.iter().map(|case| &case.keyword), cases.iter().map(|case| case.value));
    let read = quote!(match value { #(#values => Some(Self::#variants),)* _ => None });
    let attribute = attribute(&header, &item, &cases, quote!(None), read, quote!(*self as u64));
    Ok(quote! {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #item

        impl #ident {
            /// Every case.
            pub const ALL: &'static [Self] = &[#(Self::#variants),*];

            /// How text spells the case.
            pub const fn keyword(self) -> &'static str {
                match self { #(Self::#variants => #keywords,)* }
            }
        }

        #attribute
    })
}

pub fn flags(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let (header, mut item): (Header, ItemEnum) = (syn::parse2(arguments)?, syn::parse2(item)?);
    let cases = take_cases(&mut item)?;
    let ItemEnum { attrs, vis, ident, variants, .. } = &item;
    if variants.iter().any(|variant| variant.discriminant.is_none())
        || cases.iter().all(|case| case.value != 0)
    {
        return Err(Error::new(
            ident.span(),
            "each flag needs its bits, and the empty set a name, as in `None = 0`",
        ));
    }
    let separator = header.separator.as_ref().map_or(", ".into(), LitStr::value);
    let constants = cases.iter().zip(variants).map(|(Case { ident, value, .. }, variant)| {
        let (name, attrs) = (
            format_ident!("{}", snake_case(ident).to_uppercase(), span = ident.span()),
            &variant.attrs,
        );
        quote!(#(#attrs)* pub const #name: Self = Self(#value);)
    });
    let operators = [("BitOr", quote!(|)), ("BitAnd", quote!(&)), ("BitXor", quote!(^))].map(
        |(name, symbol)| {
            let (name, method) =
                (format_ident!("{name}"), format_ident!("{}", name.to_lowercase()));
            quote! {
                impl ::core::ops::#name for #ident {
                    type Output = Self;

                    fn #method(self, other: Self) -> Self {
                        Self(self.0 #symbol other.0)
                    }
                }
            }
        },
    );
    let all = cases.iter().fold(0, |all, case| all | case.value);
    let attribute = attribute(
        &header,
        &item,
        &cases,
        quote!(Some(#separator)),
        quote!(Some(Self(value))),
        quote!(self.0),
    );
    Ok(quote! {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
        #(#attrs)*
        #vis struct #ident(u64);

        impl #ident {
            #(#constants)*

            /// Whether every flag of `other` is set.
            pub const fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }
        }

        #(#operators)*

        impl ::core::ops::Not for #ident {
            type Output = Self;

            fn not(self) -> Self {
                Self(self.0 ^ #all)
            }
        }

        #attribute
    })
}

/// Implements `AttrValue`, given the code that reads `value` and the code that gives it.
fn attribute(
    header: &Header,
    item: &ItemEnum,
    cases: &[Case],
    separator: TokenStream,
    read: TokenStream,
    value: TokenStream,
) -> TokenStream {
    let (m, ident) = (quote!(::plica::__macro), &item.ident);
    let keywords = cases.iter().map(|Case { keyword, value, .. }| quote!((#keyword, #value)));
    let table = quote!(&#m::Cases { keywords: &[#(#keywords),*], separator: #separator });
    let (declaration, syntax, stored, store) = match &header.storage {
        Storage::Integer(ty) => {
            let listed: Vec<_> =
                cases.iter().map(|case| format!("{} ({})", case.value, case.keyword)).collect();
            let summary =
                format!("an {} among {}", ty.to_string().to_lowercase(), listed.join(", "));
            let declaration = quote! {
                impl #m::IntegerCases for #ident {
                    const CASES: &'static #m::Cases = #table;
                    const TYPE: #m::Type = #m::Type::#ty;
                }
            };
            let stored = quote!(<Self as #m::IntegerCases>::case_of(cx, attr));
            (
                declaration,
                quote!(of_cases::<Self>(#summary)),
                stored,
                quote!(cx.int(#m::Type::#ty, value as i64)),
            )
        }
        Storage::Dialect(name) => {
            let (doc, summary, is_bracketed) =
                (doc_of(&item.attrs), format!("`#{}`", name.value()), !header.is_bare);
            let declaration = quote! {
                impl #m::DeclaredAttr for #ident {
                    const DEF: &'static #m::ParamDef = {
                        static DEF: #m::ParamDef = #m::ParamDef {
                            name: #name,
                            doc: #doc,
                            poison: false,
                            content: #m::Content::Cases { cases: #table, is_bracketed: #is_bracketed },
                        };
                        &DEF
                    };
                }
            };
            let def = quote!(<Self as #m::DeclaredAttr>::DEF);
            let store = quote!(cx.attr(#m::AttrKind::Enum { def: #def, value }));
            (declaration, quote!(of_attr::<Self>(#summary)), quote!(#def.case_of(cx, attr)), store)
        }
    };
    quote! {
        #declaration

        impl #m::AttrValue<'_> for #ident {
            const SYNTAX: #m::AttrSyntax = #m::AttrSyntax::#syntax;

            #[inline]
            fn from_attr(cx: &#m::Context, attr: #m::Attribute) -> Option<Self> {
                let value = #stored?;
                #read
            }

            #[inline]
            fn to_attr(&self, cx: &#m::Context) -> #m::Attribute {
                let value = #value;
                #store
            }
        }
    }
}
