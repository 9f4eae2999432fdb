//! `#[op]` and `#[family]`: a struct is read into a [`Declaration`], and written out as a static
//! table and a typed wrapper.

mod declaration;
mod field;
mod format;
mod table;
mod wrapper;

use declaration::{Declaration, Header};
pub use field::doc_of;
use proc_macro2::TokenStream;
use quote::quote;
use syn::parse::{ParseStream, Parser};
use syn::{ItemStruct, Result};

/// Expands `#[op(arguments)] item`. A member of a family comes back through [`member`].
pub fn op(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let header: Header = syn::parse2(arguments.clone())?;
    match &header.family {
        Some(family) => Ok(quote!(#family! { (#arguments) #item })),
        None => expand(vec![(header, syn::parse2(item)?)]),
    }
}

/// A family becomes a macro that hands its own declaration, and a member's, to [`member`].
pub fn family(arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let header: Header = syn::parse2(arguments.clone())?;
    let ItemStruct { ident, .. } = syn::parse2(item.clone())?;
    let next =
        header.family.map_or(quote!(::plica::__macro::family_member), |parent| quote!(#parent));
    Ok(quote! {
        macro_rules! #ident {
            ($($member:tt)*) => { #next! { (#arguments) #item $($member)* } };
        }
        #[allow(unused_imports)]
        pub(crate) use #ident;
    })
}

/// Expands a list of `(arguments) item`, of which the last is the op and the rest its families.
pub fn member(input: TokenStream) -> Result<TokenStream> {
    let parts = |input: ParseStream| {
        let mut parts = Vec::new();
        while !input.is_empty() {
            let arguments;
            syn::parenthesized!(arguments in input);
            parts.push((arguments.parse()?, input.parse()?));
        }
        Ok(parts)
    };
    expand(parts.parse2(input)?)
}

fn expand(parts: Vec<(Header, ItemStruct)>) -> Result<TokenStream> {
    let op = Declaration::new(parts)?;
    let (wrapper, table) = (wrapper::emit(&op), table::emit(&op)?);
    Ok(quote!(#wrapper #table))
}
