//! Writes the typed view of an op: its accessors, setters and builders.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};

use super::declaration::Declaration;
use super::field::{Arity, Field, Kind};

pub fn emit(op: &Declaration) -> TokenStream {
    let Declaration { ident, visibility, attrs, .. } = op;
    let members = op.fields.iter().map(|field| members(op, field));
    let builders = builders(op);
    quote! {
        #(#attrs)*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #visibility struct #ident(::plica::__macro::Op);

        #[allow(dead_code, clippy::too_many_arguments, clippy::should_implement_trait)]
        #[allow(mismatched_lifetime_syntaxes)]
        impl #ident {
            #(#members)*
            #builders
        }

        impl ::core::ops::Deref for #ident {
            type Target = ::plica::__macro::Op;

            #[inline]
            fn deref(&self) -> &Self::Target {
                &self.0
            }
        }

        impl ::core::convert::From<#ident> for ::plica::__macro::Op {
            #[inline]
            fn from(op: #ident) -> Self {
                op.0
            }
        }
    }
}

/// A field's constant, accessor and setter.
fn members(op: &Declaration, field: &Field) -> TokenStream {
    let (ident, word) = (&field.ident, field.word());
    let (constant, setter) =
        (format_ident!("{}", word.to_uppercase()), format_ident!("set_{word}"));
    let doc = if field.doc.is_empty() { format!("The op's `{word}`.") } else { field.doc.clone() };
    let (constant_doc, setter_doc) = (format!("The field `{word}`."), format!("Changes `{word}`."));
    let (output, read) = accessor(op, field);
    let setter = self::setter(field).map(|(input, write)| {
        quote! {
            #[doc = #setter_doc]
            #[inline]
            #[track_caller]
            pub fn #setter(self, ir: &mut ::plica::__macro::Ir, value: #input) {
                #write
            }
        }
    });
    quote! {
        #[doc = #constant_doc]
        pub const #constant: ::plica::__macro::Field = #field;

        #[doc = #doc]
        #[inline]
        #[track_caller]
        pub fn #ident(self, ir: &::plica::__macro::Ir) -> #output {
            #read
        }

        #setter
    }
}

fn accessor(op: &Declaration, field: &Field) -> (TokenStream, TokenStream) {
    let (m, Field { inner, index, .. }) = (quote!(::plica::__macro), field);
    let position = usize::from(*index);
    let is_fixed = op.of_kind(field.kind).take(position).all(|earlier| earlier.arity == Arity::One);
    match (field.kind, field.arity) {
        (Kind::Operand, Arity::One) if is_fixed => {
            (quote!(#m::Value), quote!(self.0.operand(ir, #position)))
        }
        (Kind::Result, Arity::One) if is_fixed => {
            (quote!(#m::Value), quote!(self.0.result(ir, #position)))
        }
        (Kind::Operand, Arity::One) => {
            (quote!(#m::Value), quote!(self.0.operand(ir, self.0.group_range(ir, #field).start)))
        }
        (Kind::Result, Arity::One) => {
            (quote!(#m::Value), quote!(self.0.result(ir, self.0.group_range(ir, #field).start)))
        }
        (Kind::Operand | Kind::Result, Arity::Optional) => {
            (quote!(Option<#m::Value>), quote!(self.0.group(ir, #field).next()))
        }
        (Kind::Operand | Kind::Result, Arity::Many) => {
            (quote!(#m::Values<'_>), quote!(self.0.group(ir, #field)))
        }
        (Kind::Attr, _) if field.is_flag => {
            (quote!(bool), quote!(self.0.properties(ir)[#position].is_some()))
        }
        (Kind::Attr, Arity::Optional) if field.default.is_none() => {
            (quote!(Option<#inner>), quote!(#m::Draft::read(ir, self.0, #index)))
        }
        (Kind::Attr, _) => (quote!(#inner), quote!(#m::Draft::read_required(ir, self.0, #index))),
        (Kind::Region, Arity::One) => (quote!(#m::Region), quote!(self.0.region(ir, #position))),
        (Kind::Successor, Arity::One) => {
            (quote!(#m::Block), quote!(self.0.successor(ir, #position)))
        }
        (Kind::Region, _) => (
            quote!(impl ExactSizeIterator<Item = #m::Region> + Clone),
            quote!(self.0.regions(ir).skip(#position)),
        ),
        (Kind::Successor, _) => (
            quote!(impl ExactSizeIterator<Item = #m::Block> + Clone),
            quote!(self.0.successors(ir).skip(#position)),
        ),
    }
}

/// The type in which a group of `item`s is passed, and the way to iterate over `name`.
fn group(arity: Arity, item: TokenStream, name: TokenStream) -> (TokenStream, TokenStream) {
    match arity {
        Arity::One => (item, quote!([#name])),
        Arity::Optional => (quote!(Option<#item>), name),
        Arity::Many => (quote!(impl IntoIterator<Item = #item>), name),
    }
}

fn setter(field: &Field) -> Option<(TokenStream, TokenStream)> {
    let (m, inner, position) = (quote!(::plica::__macro), &field.inner, usize::from(field.index));
    let set = |attr| quote!(let attr = #attr; self.0.set_property(ir, #position, attr));
    Some(match (field.kind, field.arity) {
        (Kind::Operand, arity) => {
            let (input, values) = group(arity, quote!(#m::Value), quote!(value));
            (input, quote!(self.0.set_operand_group(ir, #field, #values)))
        }
        (Kind::Attr, _) if field.is_flag => {
            (quote!(bool), set(quote!(value.then_some(#m::Attribute::UNIT))))
        }
        (Kind::Attr, Arity::Optional) if field.default.is_none() => (
            quote!(Option<#inner>),
            set(quote!(value.map(|value| #m::AttrValue::to_attr(&value, ir)))),
        ),
        (Kind::Attr, _) => (quote!(#inner), set(quote!(Some(#m::AttrValue::to_attr(&value, ir))))),
        (Kind::Successor, Arity::One) => {
            (quote!(#m::Block), quote!(self.0.set_successor(ir, #position, value)))
        }
        _ => return None,
    })
}

/// `state` and `create`, which take the fields that nothing else determines, in declared order.
fn builders(op: &Declaration) -> TokenStream {
    let m = quote!(::plica::__macro);
    let (mut names, mut types, mut steps) = (Vec::new(), Vec::new(), Vec::new());
    for (position, field) in op.fields.iter().enumerate() {
        let Field { ident, index, inner, arity, .. } = field;
        let is_given = |other: &Field| match other.kind {
            Kind::Result => {
                names.contains(&&other.ident)
                    && op.fields[..position].iter().any(|f| f.ident == other.ident)
            }
            Kind::Attr => other.arity == Arity::One,
            _ => true,
        };
        let list = |item| group(*arity, item, quote!(#ident));
        let (ty, step) = match field.kind {
            Kind::Operand => {
                Some(list(quote!(#m::Value))).map(|(ty, all)| (ty, quote!(operands(#all))))
            }
            Kind::Successor => {
                Some(list(quote!(#m::Block))).map(|(ty, all)| (ty, quote!(successors(#all))))
            }
            Kind::Result
                if field.is_inferred || *arity == Arity::One && op.is_implied(field, &is_given) =>
            {
                None
            }
            Kind::Result => {
                Some(list(quote!(#m::Type))).map(|(ty, all)| (ty, quote!(results(#index, #all))))
            }
            Kind::Attr if *arity == Arity::One && field.default.is_none() => {
                Some((quote!(#inner), quote!(attr(#index, #ident))))
            }
            Kind::Region if *arity == Arity::Many => Some((quote!(usize), quote!(regions(#ident)))),
            Kind::Attr | Kind::Region => None,
        }
        .unzip();
        names.extend(ty.is_some().then_some(ident));
        types.extend(ty);
        steps.extend(step);
    }
    // Mixed-site names cannot clash with the fields.
    let [ir, builder, draft, state] = ["ir", "builder", "draft", "state"]
        .map(|name| syn::Ident::new(name, proc_macro2::Span::mixed_site()));
    quote! {
        /// Describes a new op of this kind, for a builder to create or fold.
        #[inline]
        #[track_caller]
        pub fn state(#ir: &#m::Ir, #(#names: #types),*) -> #m::OpState {
            let mut #state = #m::OpState::of::<Self>(#ir);
            let mut #draft = #m::Draft::new(#ir, <Self as #m::OpType>::def(), &mut #state);
            #(#draft.#steps;)*
            #draft.finish();
            #state
        }

        /// Creates an op of this kind.
        #[inline]
        #[track_caller]
        pub fn create(#builder: &mut #m::Builder, #(#names: #types),*) -> Self {
            let #state = Self::state(#builder, #(#names),*);
            Self(#builder.create(#state))
        }
    }
}
