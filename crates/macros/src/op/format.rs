//! Checks an op's declared format and writes it as a table of elements.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::{Error, LitStr, Result};

use super::declaration::Declaration;
use super::field::{Arity, Field, Kind};
use crate::format::{Node, Spacing};

/// The format as an expression of type `&[Element]`.
pub fn compile(op: &Declaration, text: &LitStr) -> Result<TokenStream> {
    let nodes = crate::format::parse(text)?;
    // The first pass learns which attributes have a place, so that the second can elide them.
    let mut first = Compiler::new(op, text, Vec::new());
    first.sequence(&nodes, false)?;
    let checks = first.check_complete()?;
    let elided = first.placed.into_iter().filter(|field| field.kind == Kind::Attr).collect();
    let elements = Compiler::new(op, text, elided).sequence(&nodes, false)?;
    Ok(quote!({ #checks #elements }))
}

struct Compiler<'a> {
    op: &'a Declaration,
    text: &'a LitStr,
    elided: Vec<&'a Field>,
    spacing: Spacing,
    /// The fields that the format has placed so far, and those whose types it has.
    placed: Vec<&'a Field>,
    typed: Vec<&'a Field>,
    /// The fields under the `^` of the group at hand.
    anchors: Vec<&'a Field>,
    dictionaries: usize,
}

fn contains(fields: &[&Field], field: &Field) -> bool {
    fields.iter().any(|other| other.ident == field.ident)
}

impl<'a> Compiler<'a> {
    fn new(op: &'a Declaration, text: &'a LitStr, elided: Vec<&'a Field>) -> Self {
        let (placed, typed, anchors) = Default::default();
        Self {
            op,
            text,
            elided,
            spacing: Spacing::default(),
            placed,
            typed,
            anchors,
            dictionaries: 0,
        }
    }

    fn fail<T>(&self, message: impl std::fmt::Display) -> Result<T> {
        Err(Error::new(self.text.span(), message))
    }

    fn sequence(&mut self, nodes: &[Node], in_group: bool) -> Result<TokenStream> {
        let mut elements = Vec::new();
        for (position, node) in nodes.iter().enumerate() {
            self.node(node, in_group, in_group && position > 0, &mut elements)?;
        }
        Ok(quote!(&[#(::plica::__macro::Element::#elements),*]))
    }

    fn node(
        &mut self,
        node: &Node,
        in_group: bool,
        is_guarded: bool,
        out: &mut Vec<TokenStream>,
    ) -> Result<()> {
        match node {
            Node::Literal(text) => out.extend(self.literal(text)),
            Node::Anchor(_) if !in_group => {
                return self.fail("`^` marks the anchor of a group, as in `($x^)?`");
            }
            Node::Anchor(inner) => {
                self.anchors.extend(self.mentioned(inner)?);
                self.node(inner, in_group, is_guarded, out)?;
            }
            Node::Group { then, otherwise } => out.push(self.group(then, otherwise)?),
            Node::Clauses(clauses) => {
                let clauses =
                    clauses.iter().map(|clause| self.clause(clause)).collect::<Result<Vec<_>>>()?;
                out.push(quote!(Clauses(&[#(#clauses),*])));
            }
            Node::Variable(name) if is_guarded && self.field(name)?.is_flag => {
                let index = self.place(node)?[0].index;
                out.push(quote!(Flag(#index)));
            }
            Node::Directive { name, .. } if name.starts_with("attr-dict") => {
                let (keyword, elided) = (name == "attr-dict-with-keyword", &self.elided);
                if in_group || !keyword && name != "attr-dict" {
                    return self.fail(
                        "expected `attr-dict` or `attr-dict-with-keyword`, outside any group",
                    );
                }
                (self.dictionaries, self.spacing) = (self.dictionaries + 1, Spacing::Word);
                out.push(quote!(AttrDict { keyword: #keyword, elided: &[#(#elided),*] }));
            }
            _ => {
                out.extend(self.spacing.before_value().then(|| quote!(Space)));
                out.push(self.value(node, false)?);
            }
        }
        Ok(())
    }

    fn literal(&mut self, text: &str) -> Option<TokenStream> {
        if text.trim().is_empty() {
            self.spacing = Spacing::Tight;
            return (!text.is_empty())
                .then(|| if text == " " { quote!(Space) } else { quote!(Newline) });
        }
        let printed =
            if self.spacing.before_literal(text) { format!(" {text}") } else { text.into() };
        Some(quote!(Literal { token: #text, printed: #printed }))
    }

    fn value(&mut self, node: &Node, qualified: bool) -> Result<TokenStream> {
        let (name, target, arguments) = match node {
            Node::Directive { name, target, arguments } => (name.as_str(), target, &arguments[..]),
            _ => ("", &None, &[][..]),
        };
        Ok(match (name, target, arguments) {
            ("qualified", None, [inner]) => self.value(inner, true)?,
            ("type", None, [inner]) => {
                let fields = self.give_types(inner)?;
                self.check_list(&fields)?;
                if let ([field @ Field { arity: Arity::One, .. }], false) = (&fields[..], qualified)
                {
                    return Ok(quote!(Type(#field)));
                }
                quote!(Types { fields: &[#(#fields),*], qualified: #qualified })
            }
            ("functional-type", None, [inputs, results]) => {
                let (inputs, results) = (self.give_types(inputs)?, self.give_types(results)?);
                if [&inputs, &results]
                    .iter()
                    .any(|list| list.iter().filter(|f| f.arity != Arity::One).count() > 1)
                {
                    return self
                        .fail("each side of `functional-type` can have only one variadic group");
                }
                quote!(FunctionalType(&[#(#inputs),*], &[#(#results),*]))
            }
            ("custom", Some(target), _) => self.custom(target, arguments)?,
            ("" | "operands" | "regions" | "successors", None, []) => {
                let fields = self.place(node)?;
                match (fields.first().map(|field| (field.kind, field.index)), fields.len()) {
                    (Some((Kind::Operand, _)), 1) if fields[0].arity == Arity::One => {
                        quote!(Operand(#(#fields)*))
                    }
                    (Some((Kind::Operand, _)), _) => {
                        self.check_list(&fields).map(|()| quote!(Operands(&[#(#fields),*])))?
                    }
                    (Some((Kind::Attr, index)), _) => {
                        quote!(Attr { index: #index, qualified: #qualified })
                    }
                    (Some((Kind::Region, index)), 1) => quote!(Region(#index)),
                    (Some((Kind::Successor, index)), 1) => quote!(Successor(#index)),
                    _ => {
                        return self.fail(format!(
                            "`{name}` does not fit this op; name each field instead"
                        ));
                    }
                }
            }
            _ => {
                return self.fail(format!(
                    "`{name}` is not a directive with these arguments; there are `type(x)`, `functional-type(x, y)`, \
                     `qualified(x)`, `custom<T>(...)`, `oilist(...)`, `attr-dict`, `operands`, `regions` and `successors`"
                ));
            }
        })
    }

    fn custom(&mut self, target: &str, arguments: &[Node]) -> Result<TokenStream> {
        let mut fields = Vec::new();
        for argument in arguments {
            fields.extend(match argument {
                Node::Directive { name, arguments, .. }
                    if name == "type" && arguments.len() == 1 =>
                {
                    self.give_types(&arguments[0])?
                }
                Node::Directive { name, .. } if name == "ref" => self.mentioned(argument)?,
                _ => self.place(argument)?,
            });
        }
        let target: syn::Type = LitStr::new(target, self.text.span()).parse()?;
        let hook = quote_spanned!(self.text.span()=> <#target as ::plica::__macro::Directive>);
        Ok(
            quote!(Custom { fields: &[#(#fields),*], starts: #hook::starts, parse: #hook::parse, print: #hook::print }),
        )
    }

    fn group(&mut self, then: &[Node], otherwise: &[Node]) -> Result<TokenStream> {
        let first =
            then.iter().find(|node| !matches!(node, Node::Literal(text) if text.trim().is_empty()));
        if matches!(first, None | Some(Node::Group { .. } | Node::Clauses(_))) {
            return self.fail("a group must begin with something that the parser can recognize, such as a literal");
        }
        let (outer, before) = (std::mem::take(&mut self.anchors), self.spacing);
        let elements = self.sequence(then, true)?;
        let (is_inverted, after) =
            (self.anchors.is_empty(), std::mem::replace(&mut self.spacing, before));
        let alternative = self.sequence(otherwise, true)?;
        if otherwise.is_empty() {
            self.spacing = after;
        }
        let anchors = std::mem::replace(&mut self.anchors, outer);
        let may_be_absent = |field: &&Field| {
            field.arity != Arity::One || field.default.is_some() || field.kind == Kind::Region
        };
        if !anchors.iter().any(may_be_absent) {
            return self.fail("a group needs an anchor that can be absent, marked as in `($x^)?`");
        }
        let group = quote!(::plica::__macro::Group { elements: #elements, anchors: &[#(#anchors),*], is_inverted: #is_inverted });
        Ok(quote!(Optional(#group, #alternative)))
    }

    fn clause(&mut self, nodes: &[Node]) -> Result<TokenStream> {
        if !matches!(nodes.first(), Some(Node::Literal(_))) {
            return self.fail("each clause of an `oilist` must begin with a literal");
        }
        let before = self.placed.len();
        self.spacing = Spacing::Word;
        let (elements, anchors) = (self.sequence(nodes, true)?, &self.placed[before..]);
        Ok(
            quote!(::plica::__macro::Group { elements: #elements, anchors: &[#(#anchors),*], is_inverted: false }),
        )
    }

    fn field(&self, name: &str) -> Result<&'a Field> {
        self.op.fields.iter().find(|field| field.word() == name).map_or_else(
            || {
                let known: Vec<_> =
                    self.op.fields.iter().map(|field| format!("`${}`", field.word())).collect();
                self.fail(format!(
                    "the format names `${name}`, but the fields are {}",
                    known.join(", ")
                ))
            },
            Ok,
        )
    }

    /// The fields that `node` names.
    fn mentioned(&self, node: &Node) -> Result<Vec<&'a Field>> {
        let all = |kind| Ok(self.op.of_kind(kind).collect());
        match node {
            Node::Variable(name) => Ok(vec![self.field(name)?]),
            Node::Directive { name, .. } if name == "operands" => all(Kind::Operand),
            Node::Directive { name, .. } if name == "results" => all(Kind::Result),
            Node::Directive { name, .. } if name == "regions" => all(Kind::Region),
            Node::Directive { name, .. } if name == "successors" => all(Kind::Successor),
            Node::Directive { arguments, .. } if !arguments.is_empty() => Ok(arguments
                .iter()
                .map(|argument| self.mentioned(argument))
                .collect::<Result<Vec<_>>>()?
                .concat()),
            _ => self.fail("expected a `$field`, `operands` or `results` here"),
        }
    }

    fn place(&mut self, node: &Node) -> Result<Vec<&'a Field>> {
        let fields = self.mentioned(node)?;
        for field in &fields {
            if field.kind == Kind::Result {
                return self.fail(format!("a result can only appear as `type(${})`", field.word()));
            } else if contains(&self.placed, field) {
                return self.fail(format!("the format has `${}` twice", field.word()));
            }
        }
        self.placed.extend(&fields);
        Ok(fields)
    }

    fn give_types(&mut self, node: &Node) -> Result<Vec<&'a Field>> {
        let fields = self.mentioned(node)?;
        for field in &fields {
            if !field.is_value() {
                return self.fail(format!(
                    "`${}` is neither an operand nor a result, so it has no type",
                    field.word()
                ));
            } else if contains(&self.typed, field) {
                return self.fail(format!("the format has the type of `${}` twice", field.word()));
            }
        }
        self.typed.extend(&fields);
        Ok(fields)
    }

    fn check_list(&self, fields: &[&Field]) -> Result<()> {
        match fields.is_empty()
            || fields.iter().rev().skip(1).any(|field| field.arity != Arity::One)
        {
            true => {
                self.fail("a list must have at least one group, and only its last can be variadic")
            }
            false => Ok(()),
        }
    }

    /// Fails if the format loses part of the op. What only the compiler can know is left to it, in
    /// the statements that this returns.
    fn check_complete(&self) -> Result<TokenStream> {
        if self.dictionaries != 1 {
            return self.fail("the format needs `attr-dict` exactly once, for the attributes that it does not name");
        }
        let mut checks = TokenStream::new();
        let is_given = |field: &Field| contains(&self.typed, field) || field.kind == Kind::Attr;
        for field in &self.op.fields {
            let name = field.word();
            if !matches!(field.kind, Kind::Result | Kind::Attr) && !contains(&self.placed, field) {
                return self.fail(format!("the format leaves out `${name}`"));
            }
            let is_countable = field.kind == Kind::Operand || field.arity == Arity::One;
            let is_implied = || is_countable && self.op.is_implied(field, &is_given);
            if field.is_value() && !(is_given(field) || field.is_inferred || is_implied()) {
                let (inner, message) = (
                    &field.inner,
                    format!("the format needs `type(${name})`, since nothing else implies it"),
                );
                let is_exact = quote!(#is_countable && <#inner as ::plica::__macro::TypeConstraint>::EXACT.is_some());
                checks.extend(quote_spanned!(self.text.span()=> assert!(#is_exact, #message);));
            }
        }
        Ok(checks)
    }
}
