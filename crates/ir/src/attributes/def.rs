//! The declaration of a dialect's type or attribute.

use std::hash::{Hash, Hasher};
use std::{fmt, ptr};

use super::cases::Cases;
use super::params::Params;
use crate::text::{ParseResult, Parser, Printer};
use crate::{AttrKind, AttrSyntax, Attribute, Context, Type, TypeKind};

/// Describes a type or an attribute that a dialect declares. It is a static, compared by address.
pub struct ParamDef {
    /// The full name, as `arith.overflow`.
    pub name: &'static str,
    /// The doc comment of the declaration.
    pub doc: &'static str,
    /// Whether the attribute stands for a poison value.
    pub poison: bool,
    /// What an instance holds.
    pub content: Content,
}

/// What an instance of a declared type or attribute holds.
pub enum Content {
    /// A list of parameters.
    Params(Params),
    /// A case of an enum, or a set of flags.
    Cases {
        /// The keywords.
        cases: &'static Cases,
        /// Whether they stand between `<` and `>`.
        is_bracketed: bool,
    },
}

/// A Rust type that stands for a dialect's type.
pub trait DeclaredType {
    /// Its declaration.
    const DEF: &'static ParamDef;
}

/// A Rust type that stands for a dialect's attribute.
pub trait DeclaredAttr {
    /// Its declaration.
    const DEF: &'static ParamDef;
}

impl ParamDef {
    /// Parses what follows the name of a type.
    pub fn parse_type(&'static self, p: &mut Parser) -> ParseResult<Type> {
        let (cx, start) = (p.context(), p.here());
        let params = self.params().map_err(|message| p.error(message))?.parse(p)?;
        self.verify(cx, &params).map_err(|message| p.error_at(start, message))?;
        Ok(cx.ty(TypeKind::Dialect { def: self, params: &params }))
    }

    /// Parses what follows the name of an attribute.
    pub fn parse_attr(&'static self, p: &mut Parser) -> ParseResult<Attribute> {
        self.parse_attr_then(p, |_| Ok(None))
    }

    /// Parses what follows the name of an attribute, and then `rest`, which may give its type.
    pub(crate) fn parse_attr_then<'a>(
        &'static self,
        p: &mut Parser<'a>,
        rest: impl FnOnce(&mut Parser<'a>) -> ParseResult<Option<Type>>,
    ) -> ParseResult<Attribute> {
        let (cx, start) = (p.context(), p.here());
        match &self.content {
            Content::Params(declared) => {
                let mut params = declared.parse(p)?;
                let ty = rest(p)?;
                if let Some(index) = declared.self_type {
                    params[index] = Some(cx.type_attr(ty.unwrap_or(Type::NONE)));
                }
                self.verify(cx, &params).map_err(|message| p.error_at(start, message))?;
                Ok(cx.attr(AttrKind::Dialect { def: self, params: &params }))
            }
            &Content::Cases { cases, is_bracketed } => {
                let bracket =
                    |p: &mut Parser, token| if is_bracketed { p.expect(token) } else { Ok(()) };
                bracket(p, "<")?;
                let value = cases.parse(p)?;
                bracket(p, ">")?;
                rest(p)?;
                Ok(cx.attr(AttrKind::Enum { def: self, value }))
            }
        }
    }

    /// Prints what follows the name of a type.
    pub(crate) fn print_type_body(&self, p: &mut Printer, ty: Type) {
        if let (Ok(declared), Some(params)) = (self.params(), self.params_of_type(p.context(), ty))
        {
            declared.print(p, params);
        }
    }

    /// Prints what follows the name of an attribute, up to any `: type`.
    pub(crate) fn print_attr_body(&self, p: &mut Printer, attr: Attribute) {
        match (&self.content, attr.kind(p.context())) {
            (Content::Params(declared), AttrKind::Dialect { params, .. }) => {
                declared.print(p, params)
            }
            (&Content::Cases { cases, is_bracketed }, AttrKind::Enum { value, .. }) => {
                p.byte(if is_bracketed { b'<' } else { b' ' });
                cases.print(p, value);
                p.text(if is_bracketed { ">" } else { "" });
            }
            _ => {}
        }
    }

    /// The parameters of `ty`, if it is of this declaration.
    #[inline]
    pub fn params_of_type<'c>(&self, cx: &'c Context, ty: Type) -> Option<&'c [Option<Attribute>]> {
        match ty.kind(cx) {
            TypeKind::Dialect { def, params } if def == self => Some(params),
            _ => None,
        }
    }

    /// The parameters of `attr`, if it is of this declaration.
    #[inline]
    pub fn params_of_attr<'c>(
        &self,
        cx: &'c Context,
        attr: Attribute,
    ) -> Option<&'c [Option<Attribute>]> {
        match attr.kind(cx) {
            AttrKind::Dialect { def, params } if def == self => Some(params),
            _ => None,
        }
    }

    /// The case or the flags that `attr` holds, if it is of this declaration.
    #[inline]
    pub fn case_of(&self, cx: &Context, attr: Attribute) -> Option<u64> {
        match attr.kind(cx) {
            AttrKind::Enum { def, value } if def == self => Some(value),
            _ => None,
        }
    }

    pub(crate) fn verify(&self, cx: &Context, params: &[Option<Attribute>]) -> Result<(), String> {
        self.params()?.verify(cx, params).map_err(|message| format!("'{}': {message}", self.name))
    }

    pub(crate) fn verify_enum(&self, value: u64) -> Result<(), String> {
        match self.content {
            Content::Cases { cases, .. } if cases.admits(value) => Ok(()),
            _ => Err(format!("'{}' has no case with the value {value}", self.name)),
        }
    }

    pub(crate) fn self_type(&self, cx: &Context, params: &[Option<Attribute>]) -> Option<Type> {
        (*params.get(self.params().ok()?.self_type?)?)?.as_type(cx)
    }

    fn params(&self) -> Result<&Params, String> {
        match &self.content {
            Content::Params(params) => Ok(params),
            Content::Cases { .. } => Err(format!("'{}' has cases, not parameters", self.name)),
        }
    }

    /// Whether custom syntax leaves out the name, which it can if the rest is in brackets.
    fn has_short_form(&self) -> bool {
        match &self.content {
            Content::Params(params) => params.is_bracketed(),
            Content::Cases { is_bracketed, .. } => *is_bracketed,
        }
    }

    /// The keywords, if they stand without brackets.
    fn bare_cases(&self) -> Option<&'static Cases> {
        match self.content {
            Content::Cases { cases, is_bracketed: false } => Some(cases),
            _ => None,
        }
    }
}

impl AttrSyntax {
    /// The syntax of the declared attribute `T`, whose short form has no name.
    pub const fn of_attr<T: DeclaredAttr>(summary: &'static str) -> Self {
        Self {
            summary,
            accepts: |cx, attr| matches!(attr.kind(cx), AttrKind::Enum { def, .. } | AttrKind::Dialect { def, .. } if def == T::DEF),
            parse: |p| if p.peek() == b'#' { p.attr() } else { T::DEF.parse_attr(p) },
            print: |p, attr| match (T::DEF.bare_cases(), T::DEF.case_of(p.context(), attr)) {
                (Some(cases), Some(value)) => cases.print(p, value),
                _ if T::DEF.has_short_form() => T::DEF.print_attr_body(p, attr),
                _ => p.attr(attr),
            },
            starts: |p| match T::DEF.bare_cases() {
                _ if p.peek() == b'#' => true,
                Some(cases) => cases.starts(p),
                None => T::DEF.has_short_form() && p.at("<"),
            },
        }
    }

    /// The syntax of an attribute that holds the declared type `T`, whose short form has no name.
    pub const fn of_type<T: DeclaredType>(summary: &'static str) -> Self {
        Self {
            summary,
            accepts: |cx, attr| {
                attr.as_type(cx).is_some_and(|ty| T::DEF.params_of_type(cx, ty).is_some())
            },
            parse: |p| {
                let ty = if p.at("<") { T::DEF.parse_type(p) } else { p.ty() }?;
                Ok(p.context().type_attr(ty))
            },
            print: |p, attr| match attr.as_type(p.context()) {
                Some(ty) if T::DEF.has_short_form() => T::DEF.print_type_body(p, ty),
                _ => p.attr(attr),
            },
            starts: |p| p.peek() == b'!' || T::DEF.has_short_form() && p.at("<"),
        }
    }
}

impl PartialEq for ParamDef {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self, other)
    }
}

impl Eq for ParamDef {}

impl Hash for ParamDef {
    fn hash<H: Hasher>(&self, state: &mut H) {
        ptr::hash(self, state);
    }
}

impl fmt::Debug for ParamDef {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
