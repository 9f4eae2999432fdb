//! The parameters of a declared type or attribute, and the engine that runs their format.

use std::marker::PhantomData;

use smallvec::{SmallVec, smallvec};

use super::require;
use crate::text::{ParseResult, Parser, Printer};
use crate::{AttrSyntax, Attribute, Context};

/// The rules of a declared type or attribute, beyond the kinds of its fields. The declaration finds
/// the implementation.
pub trait VerifyParams {
    /// Says what is wrong with the value.
    fn verify(&self, cx: &Context) -> Result<(), String>;
}

/// The syntax of a declared type or attribute, for when a format cannot express it. The declaration
/// finds the implementation.
pub trait ParamSyntax<'c>: Sized {
    /// Parses what follows the name.
    fn parse(p: &mut Parser<'c>) -> ParseResult<Self>;

    /// Prints what follows the name.
    fn print(&self, p: &mut Printer);
}

/// The stored form of parameters: an attribute for each that is present.
pub type ParamValues = SmallVec<[Option<Attribute>; 4]>;

/// A struct whose fields are parameters.
pub trait ParamStruct: 'static {
    /// The struct, borrowing from a context.
    type In<'c>;

    /// Reads the fields.
    fn unpack<'c>(cx: &'c Context, values: &[Option<Attribute>]) -> Option<Self::In<'c>>;

    /// Stores the fields.
    fn pack(this: &Self::In<'_>, cx: &Context) -> ParamValues;
}

type VerifyHook = fn(&Context, &[Option<Attribute>]) -> Result<(), String>;
type SyntaxHooks =
    (fn(&mut Parser) -> ParseResult<ParamValues>, fn(&mut Printer, &[Option<Attribute>]));

/// Finds out at compile time which traits `T` implements, as the probe of ops does.
pub struct ParamProbe<T>(PhantomData<T>);

/// What a [`ParamProbe`] finds if a trait is not implemented.
pub trait NoParamHook {
    /// No verifier.
    const VERIFY: Option<VerifyHook> = None;
    /// No hand-written syntax.
    const SYNTAX: Option<SyntaxHooks> = None;
}

impl<T> NoParamHook for ParamProbe<T> {}

impl<T: ParamStruct + VerifyParams> ParamProbe<T>
where
    for<'c> T::In<'c>: VerifyParams,
{
    /// The verifier.
    pub const VERIFY: Option<VerifyHook> =
        Some(|cx, values| T::unpack(cx, values).ok_or("a parameter is malformed")?.verify(cx));
}

impl<T: ParamStruct + ParamSyntax<'static>> ParamProbe<T>
where
    for<'c> T::In<'c>: ParamSyntax<'c>,
{
    /// The hand-written syntax.
    pub const SYNTAX: Option<SyntaxHooks> = Some((
        |p| Ok(T::pack(&<T::In<'_>>::parse(p)?, p.context())),
        |p, values| T::unpack(p.context(), values).into_iter().for_each(|this| this.print(p)),
    ));
}

/// The parameters of a declared type or attribute.
pub struct Params {
    /// One for each field.
    pub list: &'static [Param],
    /// The one that holds an attribute's type, which is written after a colon.
    pub self_type: Option<usize>,
    /// How they are written.
    pub format: &'static [Step],
    /// From [`ParamSyntax`]. It takes the place of the format.
    pub syntax: Option<SyntaxHooks>,
    /// From [`VerifyParams`].
    pub verify: Option<VerifyHook>,
}

/// One parameter.
pub struct Param {
    /// The name of its field.
    pub name: &'static str,
    /// Its kind.
    pub syntax: AttrSyntax,
    /// Whether it may be absent.
    pub is_optional: bool,
    /// What it is if the text leaves it out.
    pub default: Option<fn(&Context) -> Attribute>,
}

/// One step of the format of a type or an attribute. Numbers are positions of parameters.
pub enum Step {
    /// A keyword or punctuation.
    Token(&'static str),
    /// A space in the output.
    Space,
    /// A parameter in its short form.
    Value(usize),
    /// A parameter in full.
    Qualified(usize),
    /// Parameters separated by commas. The text may stop once the rest can be left out.
    List(&'static [usize]),
    /// Pairs such as `name = value`, in any order.
    Struct(&'static [usize]),
    /// Steps that are there if one of the anchors is.
    Optional {
        /// The parameters that decide.
        anchors: &'static [usize],
        /// The steps. The first one tells the parser whether they are there.
        then: &'static [Step],
        /// The steps that are there otherwise.
        otherwise: &'static [Step],
    },
}

impl Param {
    fn may_be_left_out(&self) -> bool {
        self.is_optional || self.default.is_some()
    }

    /// The value, unless the text can leave it out.
    fn written(&self, cx: &Context, value: Option<Attribute>) -> Option<Attribute> {
        value.filter(|&value| self.default.is_none_or(|default| default(cx) != value))
    }
}

impl Params {
    pub(super) fn is_bracketed(&self) -> bool {
        self.syntax.is_none()
            && self.self_type.is_none()
            && matches!(self.format, [Step::Token("<"), ..])
    }

    pub(super) fn verify(&self, cx: &Context, values: &[Option<Attribute>]) -> Result<(), String> {
        require!(values.len() == self.list.len(), "expected {} parameters", self.list.len());
        for (Param { name, syntax, is_optional, .. }, value) in self.list.iter().zip(values) {
            match *value {
                Some(value) => {
                    require!((syntax.accepts)(cx, value), "`{name}` must be {}", syntax.summary)
                }
                None => require!(*is_optional, "`{name}` is missing"),
            }
        }
        self.verify.map_or(Ok(()), |verify| verify(cx, values))
    }

    pub(super) fn parse(&self, p: &mut Parser) -> ParseResult<ParamValues> {
        if let Some((parse, _)) = self.syntax {
            return parse(p);
        }
        let mut values = smallvec![None; self.list.len()];
        self.parse_steps(p, self.format, &mut values)?;
        for (param, value) in self.list.iter().zip(&mut values) {
            *value = value.or_else(|| Some(param.default?(p.context())));
        }
        Ok(values)
    }

    fn parse_steps(
        &self,
        p: &mut Parser,
        steps: &[Step],
        values: &mut ParamValues,
    ) -> ParseResult<()> {
        for step in steps {
            match *step {
                Step::Token(token) => p.expect(token)?,
                Step::Space => {}
                _ if self.may_be_empty(step) && !self.starts(p, step) => {}
                Step::Value(index) => values[index] = Some((self.list[index].syntax.parse)(p)?),
                Step::Qualified(index) => values[index] = Some(p.attr()?),
                Step::List(indices) => {
                    for (position, &index) in indices.iter().enumerate() {
                        if position > 0 && !p.eat(",") {
                            break;
                        }
                        values[index] = Some((self.list[index].syntax.parse)(p)?);
                    }
                }
                Step::Struct(indices) => self.parse_pairs(p, indices, values)?,
                Step::Optional { then, otherwise, .. } => {
                    let first = then.iter().find(|step| !matches!(step, Step::Space));
                    let is_there = first.is_some_and(|first| self.starts(p, first));
                    self.parse_steps(p, if is_there { then } else { otherwise }, values)?;
                }
            }
        }
        Ok(())
    }

    fn parse_pairs(
        &self,
        p: &mut Parser,
        indices: &[usize],
        values: &mut ParamValues,
    ) -> ParseResult<()> {
        let unseen = |values: &ParamValues| -> SmallVec<[usize; 8]> {
            indices.iter().copied().filter(|&index| values[index].is_none()).collect()
        };
        loop {
            let left = unseen(values);
            let Some(&index) = left.iter().find(|&&index| p.eat(self.list[index].name)) else {
                let names: Vec<_> = left.iter().map(|&index| self.list[index].name).collect();
                return Err(p.error(format!("expected one of: {}", names.join(", "))));
            };
            p.expect("=")?;
            values[index] = Some((self.list[index].syntax.parse)(p)?);
            if left.len() == 1 || !p.eat(",") {
                return Ok(());
            }
        }
    }

    fn may_be_empty(&self, step: &Step) -> bool {
        match *step {
            Step::Value(index) | Step::Qualified(index) => self.list[index].may_be_left_out(),
            Step::List(all) | Step::Struct(all) => {
                all.iter().all(|&index| self.list[index].may_be_left_out())
            }
            _ => false,
        }
    }

    fn starts(&self, p: &mut Parser, step: &Step) -> bool {
        match *step {
            Step::Token(token) => p.at(token),
            Step::Value(index) | Step::List(&[index, ..]) => (self.list[index].syntax.starts)(p),
            Step::Qualified(_) => p.at_attr(),
            Step::Struct(indices) => indices.iter().any(|&index| p.at(self.list[index].name)),
            _ => false,
        }
    }

    pub(super) fn print(&self, p: &mut Printer, values: &[Option<Attribute>]) {
        match self.syntax {
            Some((_, print)) => print(p, values),
            None => self.print_steps(p, self.format, values),
        }
    }

    fn print_steps(&self, p: &mut Printer, steps: &[Step], values: &[Option<Attribute>]) {
        let cx = p.context();
        let is_written = |&index: &usize| self.list[index].written(cx, values[index]).is_some();
        let print = |p: &mut Printer, index: usize| {
            values[index].into_iter().for_each(|value| (self.list[index].syntax.print)(p, value));
        };
        for step in steps {
            match *step {
                Step::Token(token) => p.text(token),
                Step::Space => p.byte(b' '),
                Step::Value(index) => print(p, index),
                Step::Qualified(index) => values[index].into_iter().for_each(|value| p.attr(value)),
                Step::List(indices) => {
                    let count = indices.iter().rposition(is_written).map_or(0, |last| last + 1);
                    p.list(&indices[..count], |p, &index| print(p, index));
                }
                Step::Struct(indices) => {
                    p.list(indices.iter().copied().filter(is_written), |p, index| {
                        p.text(self.list[index].name);
                        p.text(" = ");
                        print(p, index);
                    })
                }
                Step::Optional { anchors, then, otherwise } => {
                    self.print_steps(
                        p,
                        if anchors.iter().any(is_written) { then } else { otherwise },
                        values,
                    );
                }
            }
        }
    }
}
