//! `rules!`: rewrites of trees of ops, each of which becomes an ordinary pattern function.
//!
//! The function searches first, in one nested loop over the operand orders of each op, and edits
//! only once it has everything that the replacement needs.

use proc_macro2::{Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::parse::{Parse, ParseStream, Parser};
use syn::spanned::Spanned;
use syn::{Attribute, Error, Expr, Ident, Path, Result, Token, Type, Visibility, token};

struct Rule {
    attrs: Vec<Attribute>,
    visibility: Visibility,
    name: Ident,
    root: OpShape,
    guard: Option<Expr>,
    replacement: Expr,
}

/// What an operand must look like.
enum Shape {
    /// `_`
    Any,
    /// `x`
    Variable(Ident),
    /// `c: Int`, or `value @ c: Int`
    Constant { value: Option<Ident>, name: Ident, ty: Box<Type> },
    /// `Add(x, y)`
    Op(OpShape),
}

struct OpShape {
    binder: Option<Ident>,
    /// `None` for `_(..)`.
    kind: Option<Path>,
    operands: Vec<Shape>,
    /// Whether the list ends with `..`.
    is_open: bool,
}

impl Parse for Rule {
    fn parse(input: ParseStream) -> Result<Self> {
        let (attrs, visibility) = (input.call(Attribute::parse_outer)?, input.parse()?);
        let name = input.parse()?;
        input.parse::<Token![:]>()?;
        let start = input.span();
        let Shape::Op(root) = input.parse()? else {
            return Err(Error::new(start, "a rule begins with an op, as in `Add(x, y)`"));
        };
        let guard = input.parse::<Option<Token![if]>>()?.map(|_| input.parse()).transpose()?;
        input.parse::<Token![=>]>()?;
        let replacement = input.parse()?;
        input.parse::<Token![;]>()?;
        Ok(Self { attrs, visibility, name, root, guard, replacement })
    }
}

impl Parse for Shape {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut binder = None;
        if input.peek2(Token![@]) {
            binder = Some(input.parse::<Ident>()?);
            input.parse::<Token![@]>()?;
        }
        let path = match input.parse::<Option<Token![_]>>()? {
            Some(_) => None,
            None => Some(input.call(Path::parse_mod_style)?),
        };
        if input.peek(token::Paren) {
            return OpShape::parse(input, binder, path).map(Self::Op);
        }
        let name = path.as_ref().map(variable).transpose()?;
        match (binder, name, input.parse::<Option<Token![:]>>()?) {
            (value, name, Some(colon)) => {
                let name = name.unwrap_or_else(|| Ident::new("_", colon.span));
                Ok(Self::Constant { value, name, ty: input.parse()? })
            }
            (Some(binder), ..) => {
                Err(Error::new(binder.span(), "`@` goes before an op or a typed constant"))
            }
            (None, name, None) => Ok(name.map_or(Self::Any, Self::Variable)),
        }
    }
}

impl OpShape {
    fn parse(input: ParseStream, binder: Option<Ident>, kind: Option<Path>) -> Result<Self> {
        let list;
        syn::parenthesized!(list in input);
        let mut operands = Vec::new();
        while !list.is_empty() && !list.peek(Token![..]) {
            operands.push(list.parse()?);
            if !list.is_empty() {
                list.parse::<Token![,]>()?;
            }
        }
        let is_open = list.parse::<Option<Token![..]>>()?.is_some();
        match list.is_empty() {
            true => Ok(Self { binder, kind, operands, is_open }),
            false => Err(list.error("`..` must come last")),
        }
    }
}

fn is_capitalized(path: &Path) -> bool {
    path.segments.last().is_some_and(|last| last.ident.to_string().starts_with(char::is_uppercase))
}

fn variable(path: &Path) -> Result<Ident> {
    match path.get_ident() {
        Some(name) if name == "ir" => Err(Error::new(name.span(), "`ir` names the IR in a rule")),
        Some(name) if !is_capitalized(path) => Ok(name.clone()),
        _ => Err(Error::new_spanned(path, "an op needs its operands: write `(..)` for any")),
    }
}

/// Expands a list of rules.
pub fn rules(input: TokenStream) -> Result<TokenStream> {
    let all = |input: ParseStream| {
        let mut functions = TokenStream::new();
        while !input.is_empty() {
            functions.extend(Expander::default().rule(&input.parse()?)?);
        }
        Ok(functions)
    };
    all.parse2(input)
}

/// One step of the search. Each encloses those after it.
enum Step {
    /// Statements that `continue` if they do not match.
    Check(TokenStream),
    /// The head of a `for` loop.
    Loop(TokenStream),
}

#[derive(Default)]
struct Expander {
    count: usize,
    steps: Vec<Step>,
    /// The names bound so far. One that names an op has the variable of that op's result.
    bound: Vec<(Ident, Option<Ident>)>,
    /// The Rust expressions in the replacement, each with the variable for its value.
    inputs: Vec<(Ident, TokenStream)>,
    /// The statements that create the replacement.
    build: TokenStream,
}

fn hidden(name: &str) -> Ident {
    Ident::new(name, Span::mixed_site())
}

impl Expander {
    fn fresh(&mut self) -> Ident {
        self.count += 1;
        format_ident!("t{}", self.count, span = Span::mixed_site())
    }

    fn rule(mut self, rule: &Rule) -> Result<TokenStream> {
        let Rule { attrs, visibility, name, root: shape, guard, replacement } = rule;
        let (m, root, b) = (quote!(::plica::__macro), hidden("root"), hidden("b"));
        let root_type = shape.kind.as_ref().map_or(quote!(#m::Op), |kind| quote!(#kind));
        self.match_op(shape, &root, None)?;
        let values = match self.created(replacement)? {
            Some(op) => quote!(#m::Op::from(#op).results(#b).to_vec()),
            None => {
                let value = self.argument(replacement)?;
                quote!([#value])
            }
        };
        let Self { steps, inputs, build, .. } = self;
        let (variables, expressions): (Vec<_>, Vec<_>) = inputs.into_iter().unzip();
        let (guard, found) =
            (guard.as_ref().map_or(quote!(true), |it| quote!(#it)), hidden("found"));
        // In a closure, a `?` in the guard or the replacement fails only this order of operands.
        let innermost = quote! {
            if let Some(#found) = (|| if #guard { Some((#(#expressions,)*)) } else { None })() {
                break 'search #found;
            }
        };
        let search = steps.into_iter().rfold(innermost, |inner, step| match step {
            Step::Check(check) => quote!(#check #inner),
            Step::Loop(head) => quote!(#head { #inner }),
        });
        let body = quote! {
            let (#(#variables,)*) = 'search: {
                let ir: &#m::Ir = #b;
                #search
                return None;
            };
            #build
            let #found = #values;
            #b.replace(#root, #found);
            Some(())
        };
        // The compiler reports an unused function only if it has a span in the user's code.
        Ok(quote_spanned! {name.span()=>
            #(#attrs)*
            #[deny(dead_code)]
            #visibility fn #name(#root: #root_type, #b: &mut #m::Builder) -> Option<()> { #body }
        })
    }

    fn bind(&mut self, name: &Ident, to: TokenStream, result: Option<&Ident>) -> Result<()> {
        if self.bound.iter().any(|(known, _)| known == name) {
            return Err(Error::new(name.span(), format!("`{name}` already names something else")));
        }
        self.bound.extend((name != "_").then(|| (name.clone(), result.cloned())));
        let allow = result.map(|_| quote!(#[allow(unused_variables)]));
        self.steps.push(Step::Check(quote!(#allow let #name = #to;)));
        Ok(())
    }

    fn match_op(&mut self, shape: &OpShape, op: &Ident, result: Option<&Ident>) -> Result<()> {
        let OpShape { binder, operands, is_open, .. } = shape;
        if let Some(binder) = binder {
            self.bind(binder, quote!(#op), result)?;
        }
        let values: Vec<_> = operands.iter().map(|_| self.fresh()).collect();
        let orders = quote!(::plica::__macro::operand_orders(ir, #op.into(), #is_open));
        self.steps.push(Step::Loop(quote!(for [#(#values),*] in #orders)));
        operands.iter().zip(&values).try_for_each(|(shape, value)| self.match_value(shape, value))
    }

    fn match_value(&mut self, shape: &Shape, value: &Ident) -> Result<()> {
        let temporary = self.fresh();
        let require = |found| Step::Check(quote!(let Some(#temporary) = #found else { continue };));
        match shape {
            Shape::Any => self.steps.push(Step::Check(quote!(let _ = #value;))),
            Shape::Variable(name) => match self.bound.iter().find(|(known, _)| known == name) {
                Some((_, result)) => {
                    let earlier = result.as_ref().unwrap_or(name);
                    self.steps.push(Step::Check(quote!(if #value != #earlier { continue; })));
                }
                None => self.bind(name, quote!(#value), None)?,
            },
            Shape::Constant { value: binder, name, ty } => {
                self.steps.push(require(quote!(#value.constant::<#ty>(ir))));
                self.bind(name, quote!(#temporary), None)?;
                binder.iter().try_for_each(|binder| self.bind(binder, quote!(#value), None))?;
            }
            Shape::Op(shape) => {
                let cast =
                    shape.kind.iter().map(|kind| quote!(.and_then(|op| op.cast::<#kind>(ir))));
                self.steps
                    .push(require(quote!(::plica::__macro::sole_source(ir, #value) #(#cast)*)));
                self.match_op(shape, &temporary, Some(value))?;
            }
        }
        Ok(())
    }

    /// Has a Rust expression evaluated at the end of the search.
    fn input(&mut self, expression: TokenStream) -> Ident {
        let variable = self.fresh();
        self.inputs.push((variable.clone(), expression));
        variable
    }

    /// If `expr` is like `Add(x, y)`, creates that op and returns its variable.
    fn created(&mut self, expr: &Expr) -> Result<Option<Ident>> {
        let is_op = |path: &&Path| is_capitalized(path) && !path.is_ident("Some");
        let Some((kind, arguments)) = call(expr).filter(|(path, _)| is_op(path)) else {
            return Ok(None);
        };
        let arguments: Result<Vec<_>> = arguments.iter().map(|it| self.argument(it)).collect();
        let (arguments, op, b) = (arguments?, self.fresh(), hidden("b"));
        self.build
            .extend(quote_spanned!(kind.span()=> let #op = #kind::create(#b, #(#arguments),*);));
        Ok(Some(op))
    }

    /// The variable for one part of the replacement.
    fn argument(&mut self, expr: &Expr) -> Result<Ident> {
        let (m, b, root) = (quote!(::plica::__macro), hidden("b"), hidden("root"));
        let made = if let Some(op) = self.created(expr)? {
            quote!(#m::Op::from(#op).result(#b, 0))
        } else if let Some((_, arguments)) = call(expr).filter(|(it, _)| it.is_ident("constant")) {
            let (value, ty) = match arguments[..] {
                [value] => (value, quote!(#m::Op::from(#root).result(ir, 0).ty(ir))),
                [value, ty] => (value, quote!(#ty)),
                _ => return Err(Error::new_spanned(expr, "expected a value and perhaps a type")),
            };
            let (attr, ty) =
                (self.input(quote!(#m::AttrValue::to_attr(&(#value), ir))), self.input(ty));
            quote!(#b.constant(#attr, #ty))
        } else {
            let is_named = |name: &Ident| matches!(expr, Expr::Path(it) if it.path.is_ident(name));
            let result =
                self.bound.iter().find(|(name, _)| is_named(name)).and_then(|it| it.1.clone());
            return Ok(self.input(result.map_or(quote!(#expr), |result| quote!(#result))));
        };
        let value = self.fresh();
        self.build.extend(quote!(let #value = #made;));
        Ok(value)
    }
}

fn call(expr: &Expr) -> Option<(&Path, Vec<&Expr>)> {
    let Expr::Call(call) = expr else { return None };
    let Expr::Path(callee) = &*call.func else { return None };
    Some((&callee.path, call.args.iter().collect()))
}
