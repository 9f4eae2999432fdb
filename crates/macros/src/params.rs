//! `#[ty]` and `#[attribute]`: a struct's fields become the parameters of a type or an attribute.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::ext::IdentExt;
use syn::parse::{Parse, ParseStream};
use syn::spanned::Spanned;
use syn::{
    Error, Expr, GenericArgument, Ident, ItemStruct, LitStr, Meta, PathArguments, Result, Token,
    Type,
};

use crate::format::{self, Node, Spacing};
use crate::op::doc_of;

#[derive(Clone, Copy, PartialEq)]
pub enum Target {
    Type,
    Attribute,
}

/// The arguments of `#[ty(...)]` or `#[attribute(...)]`.
struct Header {
    name: LitStr,
    format: Option<LitStr>,
    poison: bool,
}

/// Reads a name such as `"poly.poly"`.
pub fn full_name(input: ParseStream) -> Result<LitStr> {
    let name: LitStr = input.parse()?;
    match name.value().split_once('.') {
        Some((dialect, rest)) if !dialect.is_empty() && !rest.is_empty() => Ok(name),
        _ => Err(Error::new(name.span(), "the name begins with its dialect, as in \"poly.poly\"")),
    }
}

impl Parse for Header {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut header = Self { name: full_name(input)?, format: None, poison: false };
        while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
            let key: Ident = input.parse()?;
            match key.to_string().as_str() {
                "format" => header.format = Some(input.parse::<Token![=]>().and(input.parse())?),
                "poison" => header.poison = true,
                _ => return Err(Error::new(key.span(), "expected `format` or `poison`")),
            }
        }
        Ok(header)
    }
}

struct Param {
    ident: Ident,
    /// The field's type, without any `Option`.
    inner: Type,
    is_optional: bool,
    default: Option<Expr>,
    is_self_type: bool,
}

impl Param {
    /// Reads a field, and takes our attributes off it.
    fn take(field: &mut syn::Field, target: Target) -> Result<Self> {
        let ident =
            field.ident.clone().ok_or_else(|| Error::new(field.span(), "a field needs a name"))?;
        let optional = inside_option(&field.ty);
        let (is_optional, inner) = (optional.is_some(), optional.unwrap_or(&field.ty).clone());
        let mut param = Self { ident, inner, is_optional, default: None, is_self_type: false };
        for attr in std::mem::take(&mut field.attrs) {
            let refuse = |message| Err(Error::new_spanned(&attr, message));
            match attr.path().get_ident().map(Ident::to_string).as_deref() {
                Some("default" | "self_type") if is_optional => {
                    return refuse("an `Option` cannot have this");
                }
                Some("default") if matches!(attr.meta, Meta::Path(_)) => {
                    param.default = Some(syn::parse_quote!(::core::default::Default::default()));
                }
                Some("default") => param.default = Some(attr.parse_args()?),
                Some("self_type") if target == Target::Type => {
                    return refuse("only an attribute has a type");
                }
                Some("self_type") => param.is_self_type = true,
                _ => field.attrs.push(attr),
            }
        }
        Ok(param)
    }

    fn may_be_left_out(&self) -> bool {
        self.is_optional || self.default.is_some()
    }

    fn table(&self) -> TokenStream {
        let Self { inner, is_optional, .. } = self;
        let name = self.ident.unraw().to_string();
        let value = quote_spanned!(inner.span()=> <#inner as ::plica::__macro::AttrValue>);
        let default = self
            .default
            .as_ref()
            .map_or(quote!(None), |it| quote!(Some(|cx| #value::to_attr(&#it, cx))));
        quote!(::plica::__macro::Param { name: #name, syntax: #value::SYNTAX, is_optional: #is_optional, default: #default })
    }
}

fn inside_option(ty: &Type) -> Option<&Type> {
    let Type::Path(path) = ty else { return None };
    let last = path.path.segments.last().filter(|last| last.ident == "Option")?;
    let PathArguments::AngleBracketed(list) = &last.arguments else { return None };
    if let GenericArgument::Type(inner) = list.args.first()? { Some(inner) } else { None }
}

pub fn expand(target: Target, arguments: TokenStream, item: TokenStream) -> Result<TokenStream> {
    let (header, mut item): (Header, ItemStruct) = (syn::parse2(arguments)?, syn::parse2(item)?);
    let params: Vec<_> =
        item.fields.iter_mut().map(|field| Param::take(field, target)).collect::<Result<_>>()?;
    let lifetime = item.generics.lifetimes().next().map(|param| param.lifetime.clone());
    if item.generics.params.len() > usize::from(lifetime.is_some()) {
        return Err(Error::new_spanned(
            &item.generics,
            "the lifetime of the context is the only parameter allowed",
        ));
    }
    let (Header { name, poison, .. }, ident, generics) = (&header, &item.ident, &item.generics);
    let (doc, summary) = (
        doc_of(&item.attrs),
        format!("`{}{}`", if target == Target::Type { '!' } else { '#' }, name.value()),
    );
    let [borrowing, lasting] =
        [quote!('cx), quote!('static)].map(|it| lifetime.as_ref().map(|_| quote!(<#it>)));
    let c = lifetime.map_or(quote!('c), |lifetime| quote!(#lifetime));
    let m = quote!(::plica::__macro);

    let (list, steps) = (params.iter().map(Param::table), compile(&header, &params)?);
    let self_type = params
        .iter()
        .position(|param| param.is_self_type)
        .map_or(quote!(None), |it| quote!(Some(#it)));
    let reads =
        params.iter().enumerate().map(
            |(index, Param { ident, is_optional, .. })| match is_optional {
                true => quote!(#ident: values.get(#index)?.and_then(|value| value.get(cx))),
                false => quote!(#ident: (*values.get(#index)?)?.get(cx)?),
            },
        );
    let writes = params.iter().map(|Param { ident, is_optional, .. }| match is_optional {
        true => quote!(this.#ident.as_ref().map(|value| #m::AttrValue::to_attr(value, cx))),
        false => quote!(Some(#m::AttrValue::to_attr(&this.#ident, cx))),
    });
    let conflict = header.format.as_ref().map(|text| {
        let message = format!("`{ident}` has both a format and a hand-written `ParamSyntax`");
        quote_spanned!(text.span()=> assert!(syntax.is_none(), #message);)
    });
    let def = quote! {
        const DEF: &'static #m::ParamDef = {
            #[allow(unused_imports)]
            use #m::NoParamHook as _;
            static DEF: #m::ParamDef = {
                let (syntax, verify) = (#m::ParamProbe::<#ident #lasting>::SYNTAX, #m::ParamProbe::<#ident #lasting>::VERIFY);
                #conflict
                let params = #m::Params { list: #ident::PARAMS, self_type: #self_type, format: #steps, syntax, verify };
                #m::ParamDef { name: #name, doc: #doc, poison: #poison, content: #m::Content::Params(params) }
            };
            &DEF
        };
    };
    let stored = quote!(<#ident #lasting as #m::ParamStruct>);
    let conversions = match target {
        Target::Type => quote! {
            impl #generics #m::DeclaredType for #ident #generics { #def }

            #[allow(clippy::extra_unused_lifetimes, clippy::wrong_self_convention)]
            impl<#c> #ident #generics {
                /// The parameters of `ty`, if it is this kind of type.
                pub fn from_type(cx: &#c #m::Context, ty: #m::Type) -> Option<Self> {
                    #stored::unpack(cx, <Self as #m::DeclaredType>::DEF.params_of_type(cx, ty)?)
                }

                /// The type with these parameters.
                pub fn to_type(&self, cx: &#m::Context) -> #m::Type {
                    cx.ty(#m::TypeKind::Dialect { def: <Self as #m::DeclaredType>::DEF, params: &#stored::pack(self, cx) })
                }
            }

            impl #generics #m::TypeConstraint for #ident #generics {
                const DEF: Option<&'static #m::ParamDef> = Some(<Self as #m::DeclaredType>::DEF);

                fn summary() -> String {
                    #summary.into()
                }

                #[inline]
                fn accepts(cx: &#m::Context, ty: #m::Type) -> bool {
                    <Self as #m::DeclaredType>::DEF.params_of_type(cx, ty).is_some()
                }
            }

            impl<#c> #m::AttrValue<#c> for #ident #generics {
                const SYNTAX: #m::AttrSyntax = #m::AttrSyntax::of_type::<Self>(#summary);

                fn from_attr(cx: &#c #m::Context, attr: #m::Attribute) -> Option<Self> {
                    Self::from_type(cx, attr.as_type(cx)?)
                }

                fn to_attr(&self, cx: &#m::Context) -> #m::Attribute {
                    cx.type_attr(self.to_type(cx))
                }
            }
        },
        Target::Attribute => quote! {
            impl #generics #m::DeclaredAttr for #ident #generics { #def }

            impl<#c> #m::AttrValue<#c> for #ident #generics {
                const SYNTAX: #m::AttrSyntax = #m::AttrSyntax::of_attr::<Self>(#summary);

                fn from_attr(cx: &#c #m::Context, attr: #m::Attribute) -> Option<Self> {
                    #stored::unpack(cx, <Self as #m::DeclaredAttr>::DEF.params_of_attr(cx, attr)?)
                }

                fn to_attr(&self, cx: &#m::Context) -> #m::Attribute {
                    cx.attr(#m::AttrKind::Dialect { def: <Self as #m::DeclaredAttr>::DEF, params: &#stored::pack(self, cx) })
                }
            }
        },
    };
    Ok(quote! {
        #[derive(Clone, Debug, PartialEq)]
        #item

        impl #generics #ident #generics {
            const PARAMS: &'static [#m::Param] = &[#(#list),*];
        }

        #[allow(unused_variables)]
        impl #m::ParamStruct for #ident #lasting {
            type In<'cx> = #ident #borrowing;

            fn unpack<'cx>(cx: &'cx #m::Context, values: &[Option<#m::Attribute>]) -> Option<Self::In<'cx>> {
                Some(#ident { #(#reads),* })
            }

            fn pack(this: &Self::In<'_>, cx: &#m::Context) -> #m::ParamValues {
                #m::ParamValues::from_slice(&[#(#writes),*])
            }
        }

        #conversions
    })
}

/// Checks the format, and turns it into a table of steps.
fn compile(header: &Header, params: &[Param]) -> Result<TokenStream> {
    let written = || params.iter().filter(|param| !param.is_self_type);
    let implied = match written().count() {
        0 => "",
        _ if written().rev().skip(1).any(|param| param.is_optional) => "`<` struct(params) `>`",
        _ => "`<` params `>`",
    };
    let text = header.format.clone().unwrap_or_else(|| LitStr::new(implied, header.name.span()));
    let mut compiler = Compiler { params, placed: Vec::new(), spacing: Spacing::default() };
    let steps = compiler
        .steps(&format::parse(&text)?, None)
        .map_err(|message| Error::new(text.span(), message))?;
    match (0..params.len())
        .find(|index| !params[*index].is_self_type && !compiler.placed.contains(index))
    {
        Some(index) => Err(Error::new(
            text.span(),
            format!("the format has no place for `{}`", params[index].ident),
        )),
        None => Ok(steps),
    }
}

type Checked<T> = std::result::Result<T, String>;

struct Compiler<'a> {
    params: &'a [Param],
    /// The parameters that the format has mentioned so far.
    placed: Vec<usize>,
    spacing: Spacing,
}

impl Compiler<'_> {
    /// `anchors` collects those of the group that `nodes` make up, if they do.
    fn steps(
        &mut self,
        nodes: &[Node],
        mut anchors: Option<&mut Vec<usize>>,
    ) -> Checked<TokenStream> {
        let mut steps = Vec::new();
        for node in nodes {
            let first = self.placed.len();
            self.step(if let Node::Anchor(inner) = node { inner } else { node }, &mut steps)?;
            if let Node::Anchor(_) = node {
                anchors
                    .as_mut()
                    .ok_or("`^` belongs in the first part of an optional group")?
                    .extend(&self.placed[first..]);
            }
        }
        Ok(quote!(&[#(::plica::__macro::Step::#steps),*]))
    }

    fn step(&mut self, node: &Node, steps: &mut Vec<TokenStream>) -> Checked<()> {
        let (has_space, step) = match node {
            Node::Literal(text) if text.trim().is_empty() => {
                self.spacing = Spacing::Tight;
                steps.extend((!text.is_empty()).then(|| quote!(Space)));
                return Ok(());
            }
            Node::Literal(text) => (self.spacing.before_literal(text), quote!(Token(#text))),
            Node::Group { then, otherwise } => (false, self.group(then, otherwise)?),
            _ => (self.spacing.before_value(), self.values(node)?),
        };
        steps.extend(has_space.then(|| quote!(Space)).into_iter().chain([step]));
        Ok(())
    }

    fn values(&mut self, node: &Node) -> Checked<TokenStream> {
        let (name, arguments) = match node {
            Node::Directive { name, target: None, arguments } if name != "params" => {
                (name.as_str(), &arguments[..])
            }
            _ => ("", std::slice::from_ref(node)),
        };
        if !["", "qualified", "struct"].contains(&name) {
            return Err(format!("`{name}` is none of `params`, `struct` and `qualified`"));
        }
        let first = self.placed.len();
        arguments.iter().try_for_each(|argument| self.place(argument))?;
        match (name, &self.placed[first..]) {
            ("struct", all) => Ok(quote!(Struct(&[#(#all),*]))),
            ("qualified", [one]) => Ok(quote!(Qualified(#one))),
            ("qualified", _) => Err("`qualified` takes one field".into()),
            (_, [one]) => Ok(quote!(Value(#one))),
            (_, all) if all.iter().rev().skip(1).any(|&index| self.params[index].is_optional) => {
                Err("only the last of `params` can be an `Option`; `struct(params)` has no such limit".into())
            }
            (_, all) => Ok(quote!(List(&[#(#all),*]))),
        }
    }

    fn place(&mut self, node: &Node) -> Checked<()> {
        let mut written = (0..self.params.len()).filter(|&index| !self.params[index].is_self_type);
        let indices: Vec<_> = match node {
            Node::Variable(name) => {
                let index = written.find(|&index| self.params[index].ident.unraw() == name);
                vec![
                    index.ok_or_else(|| {
                        format!("there is no field `{name}` for the format to write")
                    })?,
                ]
            }
            Node::Directive { name, arguments, .. } if name == "params" && arguments.is_empty() => {
                written.collect()
            }
            _ => return Err("expected a `$field` or `params` in the format".into()),
        };
        if let Some(&twice) = indices.iter().find(|index| self.placed.contains(index)) {
            return Err(format!("the format mentions `{}` twice", self.params[twice].ident));
        }
        self.placed.extend(indices);
        Ok(())
    }

    fn group(&mut self, then: &[Node], otherwise: &[Node]) -> Checked<TokenStream> {
        if let [Node::Group { .. }, ..] = then {
            return Err("an optional group cannot begin with another".into());
        }
        let (first, before, mut anchors) = (self.placed.len(), self.spacing, Vec::new());
        let then = self.steps(then, Some(&mut anchors))?;
        let after = std::mem::replace(&mut self.spacing, before);
        let otherwise = self.steps(otherwise, None)?;
        self.spacing = after;
        if anchors.is_empty() {
            return Err("an optional group needs a field marked with `^`".into());
        }
        match self.placed[first..]
            .iter()
            .map(|&index| &self.params[index])
            .find(|param| !param.may_be_left_out())
        {
            Some(param) => Err(format!(
                "`{}` is in an optional group, so it needs a default or an `Option`",
                param.ident
            )),
            None => Ok(
                quote!(Optional { anchors: &[#(#anchors),*], then: #then, otherwise: #otherwise }),
            ),
        }
    }
}
