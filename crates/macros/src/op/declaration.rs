//! An op's declaration, read and checked.

use syn::parse::{Parse, ParseStream};
use syn::punctuated::Punctuated;
use syn::{Error, Expr, Ident, ItemStruct, LitStr, Path, Result, Token, Type, Visibility};

use super::field::{Arity, Field, Kind, doc_of};

/// The arguments of `#[op(...)]` or `#[family(...)]`.
#[derive(Default)]
pub struct Header {
    name: Option<LitStr>,
    format: Option<LitStr>,
    default_dialect: Option<LitStr>,
    pub family: Option<Path>,
}

impl Parse for Header {
    fn parse(input: ParseStream) -> Result<Self> {
        let mut header = Self::default();
        while !input.is_empty() {
            if input.peek(LitStr) && header.name.is_none() {
                header.name = Some(input.parse()?);
            } else {
                let key: Ident = input.parse()?;
                input.parse::<Token![=]>()?;
                match key.to_string().as_str() {
                    "format" => header.format = Some(input.parse()?),
                    "default_dialect" => header.default_dialect = Some(input.parse()?),
                    "family" => header.family = Some(input.parse()?),
                    _ => {
                        return Err(Error::new(
                            key.span(),
                            "expected `format`, `family` or `default_dialect`",
                        ));
                    }
                }
            }
            if !input.is_empty() {
                input.parse::<Token![,]>()?;
            }
        }
        Ok(header)
    }
}

pub struct Declaration {
    pub ident: Ident,
    pub visibility: Visibility,
    /// The Rust attributes that are not ours, doc comments among them.
    pub attrs: Vec<syn::Attribute>,
    pub doc: String,
    pub name: LitStr,
    pub format: Option<LitStr>,
    pub default_dialect: String,
    pub traits: Vec<Type>,
    pub patterns: Vec<Expr>,
    pub interfaces: Vec<Path>,
    pub fields: Vec<Field>,
}

fn list<T: Parse>(attr: &syn::Attribute) -> Result<Punctuated<T, Token![,]>> {
    attr.parse_args_with(Punctuated::parse_terminated)
}

impl Declaration {
    /// Merges an op, which is the last of `parts`, with the families before it.
    pub fn new(parts: Vec<(Header, ItemStruct)>) -> Result<Self> {
        let (header, item) = parts.last().expect("there is an op");
        let needs_name =
            || Error::new(item.ident.span(), "the op needs a name, as in `#[op(\"dialect.op\")]`");
        let mut op = Self {
            ident: item.ident.clone(),
            visibility: item.vis.clone(),
            attrs: Vec::new(),
            doc: doc_of(&item.attrs),
            name: header.name.clone().ok_or_else(needs_name)?,
            format: None,
            default_dialect: String::new(),
            traits: Vec::new(),
            patterns: Vec::new(),
            interfaces: Vec::new(),
            fields: Vec::new(),
        };
        for (header, item) in &parts {
            op.add(header, item)?;
        }
        op.check_shape()?;
        op.classify_types()?;
        Ok(op)
    }

    fn add(&mut self, header: &Header, item: &ItemStruct) -> Result<()> {
        if !item.generics.params.is_empty() {
            return Err(Error::new_spanned(
                &item.generics,
                "an op cannot be generic; declare a `#[family]` instead",
            ));
        }
        self.format = header.format.clone().or(self.format.take());
        if let Some(dialect) = &header.default_dialect {
            self.default_dialect = dialect.value();
        }
        self.attrs.clear();
        for attr in &item.attrs {
            match attr.path().get_ident().map(Ident::to_string).as_deref() {
                Some("traits") => self.traits.extend(list::<Type>(attr)?),
                Some("patterns") => self.patterns.extend(list::<Expr>(attr)?),
                Some("interfaces") => self.interfaces.extend(list::<Path>(attr)?),
                _ => self.attrs.push(attr.clone()),
            }
        }
        for field in &item.fields {
            let mut field = Field::new(field)?;
            if self.fields.iter().any(|other| other.word() == field.word()) {
                return Err(Error::new(
                    field.ident.span(),
                    "the op already has a field of this name",
                ));
            }
            let too_many =
                |_| Error::new(field.ident.span(), "an op is limited to 127 fields of a kind");
            field.index = i8::try_from(self.of_kind(field.kind).count()).map_err(too_many)? as u8;
            field.class = self.fields.len();
            self.fields.push(field);
        }
        Ok(())
    }

    fn check_shape(&self) -> Result<()> {
        if !self
            .name
            .value()
            .split_once('.')
            .is_some_and(|(dialect, op)| !dialect.is_empty() && !op.is_empty())
        {
            return Err(Error::new(
                self.name.span(),
                "an op's name begins with its dialect, as in \"poly.add\"",
            ));
        }
        for kind in [Kind::Region, Kind::Successor] {
            if let Some(early) =
                self.of_kind(kind).rev().skip(1).find(|field| field.arity != Arity::One)
            {
                return Err(Error::new(
                    early.ident.span(),
                    "only the last field of this kind can be variadic",
                ));
            }
        }
        if let Some(constant) = self.find_trait("ConstantLike") {
            let count = |kind| self.of_kind(kind).count();
            if count(Kind::Operand) != 0 || count(Kind::Result) != 1 || count(Kind::Attr) == 0 {
                let message = "a constant has no operands and one result, and its first attribute is its value";
                return Err(Error::new_spanned(constant, message));
            }
        }
        if self.of_kind(Kind::Result).any(|result| result.is_inferred)
            && let Some(other) = self.of_kind(Kind::Result).find(|result| !result.is_inferred)
        {
            return Err(Error::new(
                other.ident.span(),
                "either all results are `#[inferred]` or none is",
            ));
        }
        Ok(())
    }

    /// Puts the fields that must have one type into one class.
    fn classify_types(&mut self) -> Result<()> {
        let all_same = self.find_trait("SameOperandsAndResultType").is_some();
        let operands_same = all_same || self.find_trait("SameTypeOperands").is_some();
        let is_tied = |field: &Field| {
            field.kind == Kind::Operand && operands_same || field.kind == Kind::Result && all_same
        };
        let first_tied = self.fields.iter().position(is_tied);
        for position in 0..self.fields.len() {
            let field = &self.fields[position];
            let named = field.same_as.as_ref().map(|other| self.typed_field(other)).transpose()?;
            for other in
                named.into_iter().chain(first_tied.filter(|_| is_tied(&self.fields[position])))
            {
                let (old, new) = (self.fields[position].class, self.fields[other].class);
                self.fields
                    .iter_mut()
                    .filter(|field| field.class == old)
                    .for_each(|field| field.class = new);
            }
        }
        for field in &self.fields {
            if let Some((source, _)) = &field.type_from {
                self.typed_field(source)?;
            }
        }
        for field in self.fields.iter().filter(|field| field.type_from.is_some()) {
            let sources =
                std::iter::successors(Some(field), |field| Some(self.derivation(field)?.0));
            if sources.take(self.fields.len() + 1).count() > self.fields.len() {
                return Err(Error::new(field.ident.span(), "this type is derived from itself"));
            }
        }
        Ok(())
    }

    fn typed_field(&self, name: &Ident) -> Result<usize> {
        let is_it =
            |field: &Field| field.ident == *name && (field.is_value() || field.kind == Kind::Attr);
        let missing =
            || Error::new(name.span(), "the op has no operand, result or attribute of this name");
        self.fields.iter().position(is_it).ok_or_else(missing)
    }

    pub fn of_kind(&self, kind: Kind) -> impl DoubleEndedIterator<Item = &Field> + Clone {
        self.fields.iter().filter(move |field| field.kind == kind)
    }

    fn find_trait(&self, name: &str) -> Option<&Type> {
        let is_it = |ty: &&Type| matches!(ty, Type::Path(path) if path.path.segments.last().is_some_and(|s| s.ident == name));
        self.traits.iter().find(is_it)
    }

    /// The other fields that have the same type as `field`. A variadic group that is tied to others
    /// is its own peer, since its values must also agree with each other.
    pub fn peers<'a>(&'a self, field: &'a Field) -> impl Iterator<Item = &'a Field> {
        let is_tied = |field: &Field| {
            let by_trait = self.find_trait("SameOperandsAndResultType").is_some()
                || field.kind == Kind::Operand && self.find_trait("SameTypeOperands").is_some();
            by_trait && field.arity == Arity::Many
        };
        self.fields.iter().filter(move |other| {
            other.class == field.class && (other.ident != field.ident || is_tied(field))
        })
    }

    /// The field and the function from which the type of `field`'s class is derived.
    pub fn derivation(&self, field: &Field) -> Option<(&Field, &Expr)> {
        let mut class = self.fields.iter().filter(|other| other.class == field.class);
        let (source, function) = class.find_map(|member| member.type_from.as_ref())?;
        Some((self.fields.iter().find(|field| field.ident == *source)?, function))
    }

    /// Whether the type of `field` follows from those of the fields that `is_given`.
    pub fn is_implied(&self, field: &Field, is_given: &dyn Fn(&Field) -> bool) -> bool {
        let is_known = |other: &Field| {
            is_given(other) && (other.arity == Arity::One || field.arity != Arity::One)
        };
        field.has_exact_type()
            || self.peers(field).any(is_known)
            || self
                .derivation(field)
                .is_some_and(|(source, _)| is_known(source) || self.is_implied(source, is_given))
    }

    /// The name of the attribute that records the sizes of the operand or result groups, if the
    /// count alone cannot tell them.
    pub fn sizes_attr(&self, kind: Kind) -> Option<&'static str> {
        let (shared, name) = match kind {
            Kind::Operand => ("SameVariadicOperandSize", "operandSegmentSizes"),
            _ => ("SameVariadicResultSize", "resultSegmentSizes"),
        };
        let flexible = self.of_kind(kind).filter(|field| field.arity != Arity::One).count();
        (flexible > 1 && self.find_trait(shared).is_none()).then_some(name)
    }
}
