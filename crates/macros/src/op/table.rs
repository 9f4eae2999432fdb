//! Writes a declaration's `OpDef`.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, Result};

use super::declaration::Declaration;
use super::field::{Arity, Field, Kind};
use super::format;

fn option(value: Option<impl ToTokens>) -> TokenStream {
    value.map_or(
        quote!(::core::option::Option::None),
        |value| quote!(::core::option::Option::Some(#value)),
    )
}

pub fn emit(op: &Declaration) -> Result<TokenStream> {
    // One span for each name, whichever family or member the code that uses it comes from.
    let (slots, hooks) = (quote!(slots), quote!(hooks));
    let Declaration { ident, name, doc, default_dialect, .. } = op;
    let [operands, results] =
        [Kind::Operand, Kind::Result].map(|kind| op.of_kind(kind).map(|field| values(op, field)));
    let [regions, successors] =
        [Kind::Region, Kind::Successor].map(|kind| op.of_kind(kind).map(list));
    let mut attrs: Vec<_> = op.of_kind(Kind::Attr).map(attr).collect();
    let [operand_sizes, result_sizes] = [Kind::Operand, Kind::Result].map(|kind| {
        option(op.sizes_attr(kind).map(|name| {
            attrs.push(quote!(::plica::__macro::AttrDef::group_sizes(#name)));
            attrs.len() as u8 - 1
        }))
    });
    let traits = op.traits.iter().map(|ty| {
        let name = ty.to_token_stream().to_string().replace(' ', "");
        quote_spanned!(ty.span()=> ::plica::__macro::TraitDef::new::<#ty>(#name))
    });
    let elements = op
        .format
        .as_ref()
        .map(|text| format::compile(op, text))
        .transpose()?
        .unwrap_or(quote!(&[]));
    let format_text = op.format.as_ref().map(|text| text.value()).unwrap_or_default();
    let patterns = op.patterns.iter().map(|pattern| {
        let name = pattern_name(pattern);
        quote_spanned!(pattern.span()=> {
            #[allow(unused_imports)]
            use ::plica::__macro::WithBenefit as _;
            ::plica::__macro::attach_pattern::<#ident, _>(#slots, #name, #pattern);
        })
    });
    let interfaces = op.interfaces.iter().map(|interface| {
        quote_spanned! {interface.span()=>
            #slots.insert::<fn(::plica::__macro::Op) -> Box<dyn #interface>>(|op| Box::new(#ident(op)));
        }
    });
    let needs_inference = op.of_kind(Kind::Result).find(|result| result.is_inferred).map(|result| {
        quote_spanned!(result.ident.span()=> let _ = <#ident as ::plica::__macro::InferTypes>::infer_types;)
    });
    let conflict = op.format.as_ref().map(|text| {
        let message = format!("`{ident}` has both a format and a hand-written `Syntax`");
        quote_spanned!(text.span()=> assert!(#hooks.syntax.is_none(), #message);)
    });
    Ok(quote! {
        impl ::plica::__macro::OpType for #ident {
            #[inline]
            fn def() -> &'static ::plica::__macro::OpDef {
                static DEF: ::plica::__macro::OpDef = ::plica::__macro::OpDef {
                    name: #name,
                    doc: #doc,
                    operands: &[#(#operands),*],
                    results: &[#(#results),*],
                    attrs: &[#(#attrs),*],
                    regions: &[#(#regions),*],
                    successors: &[#(#successors),*],
                    operand_sizes: #operand_sizes,
                    result_sizes: #result_sizes,
                    traits: &[#(#traits),*],
                    format: #elements,
                    format_text: #format_text,
                    default_dialect: #default_dialect,
                    hooks: {
                        let #hooks = ::plica::__macro::find_hooks!(#ident);
                        #needs_inference
                        #conflict
                        #hooks
                    },
                    attach: |#slots| {
                        ::plica::__macro::find_interfaces!(#ident, #slots);
                        #(#interfaces)*
                        #(#patterns)*
                    },
                };
                &DEF
            }

            #[inline]
            fn wrap(op: ::plica::__macro::Op) -> Self {
                Self(op)
            }
        }
    })
}

fn values(op: &Declaration, field: &Field) -> TokenStream {
    let Field { doc, arity, inner, effects, .. } = field;
    let (name, peers) = (field.word(), op.peers(field));
    let derived =
        option(op.derivation(field).map(|(source, function)| quote!((#source, #function))));
    let printed_name = option(field.name.as_ref());
    let constrained = quote_spanned!(inner.span()=> ::plica::__macro::ValueDef::of::<#inner>(#name, #doc, #arity));
    quote! {
        ::plica::__macro::ValueDef {
            rule: ::plica::__macro::TypeRule { peers: &[#(#peers),*], derived: #derived },
            effects: &[#(::plica::__macro::EffectKind::#effects),*],
            printed_name: #printed_name,
            ..#constrained
        }
    }
}

fn attr(field: &Field) -> TokenStream {
    let Field { doc, inner, is_native, .. } = field;
    let name = field.name.as_ref().map_or(field.word(), |name| name.value());
    let is_optional = field.arity == Arity::Optional;
    let value = quote_spanned!(inner.span()=> <#inner as ::plica::__macro::AttrValue>);
    let default =
        option(field.default.as_ref().map(|default| quote!(|cx| #value::to_attr(&#default, cx))));
    quote! {
        ::plica::__macro::AttrDef { name: #name, doc: #doc, syntax: #value::SYNTAX, is_optional: #is_optional, is_native: #is_native, default: #default }
    }
}

fn list(field: &Field) -> TokenStream {
    let (name, Field { doc, arity, .. }) = (field.word(), field);
    quote!(::plica::__macro::ListDef { name: #name, doc: #doc, arity: #arity })
}

/// The function that a pattern such as `folds::merge.benefit(2)` begins with.
fn pattern_name(pattern: &Expr) -> String {
    match pattern {
        Expr::Path(path) => {
            path.path.segments.last().map(|last| last.ident.to_string()).unwrap_or_default()
        }
        Expr::MethodCall(call) => pattern_name(&call.receiver),
        Expr::Call(call) => pattern_name(&call.func),
        _ => "closure".into(),
    }
}
