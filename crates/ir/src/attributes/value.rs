//! Plain Rust values as attributes.

use std::ops::Deref;

use smallvec::SmallVec;

use crate::affine::{AffineMap, IntegerSet};
use crate::number::{Float, FloatFormat, Int};
use crate::text::{ParseResult, Parser, Printer};
use crate::{AttrKind, Attribute, Context, FunctionType, NamedAttr, Type, TypeKind};

/// A Rust value that stands for an attribute. The attributes of ops, the parameters of types and
/// the constant operands of folds are all read and written through this trait.
#[diagnostic::on_unimplemented(message = "`{Self}` does not stand for an attribute")]
pub trait AttrValue<'c>: Sized {
    /// Which attributes these are, and how custom syntax writes them.
    const SYNTAX: AttrSyntax;

    /// The value that `attr` holds, if it is of this kind.
    fn from_attr(cx: &'c Context, attr: Attribute) -> Option<Self>;

    /// The attribute for this value.
    fn to_attr(&self, cx: &Context) -> Attribute;
}

/// What the format engine needs to know about a kind of attribute.
#[derive(Clone, Copy)]
pub struct AttrSyntax {
    /// The kind in words, such as "a 64-bit integer".
    pub summary: &'static str,
    /// Whether an attribute is of the kind.
    pub accepts: fn(&Context, Attribute) -> bool,
    /// Parses the short form, such as `42`, `slt` or `[1, 2]`.
    pub parse: fn(&mut Parser) -> ParseResult<Attribute>,
    /// Prints the short form.
    pub print: fn(&mut Printer, Attribute),
    /// Whether the short form begins at the cursor.
    pub starts: fn(&mut Parser) -> bool,
}

impl AttrSyntax {
    /// The syntax of a kind whose short form is its full form.
    pub const fn full(summary: &'static str, accepts: fn(&Context, Attribute) -> bool) -> Self {
        Self {
            summary,
            accepts,
            parse: |p| p.attr(),
            print: |p, attr| p.attr(attr),
            starts: |p| p.at_attr(),
        }
    }

    /// The same, but with no `: type` after the value, and beginning where `starts` says.
    const fn untyped(
        self,
        parse: fn(&mut Parser) -> ParseResult<Attribute>,
        starts: fn(&mut Parser) -> bool,
    ) -> Self {
        Self { parse, starts, print: |p, attr| p.attr_without_type(attr), ..self }
    }
}

impl Attribute {
    /// The attribute as a `T`, if it is one.
    #[inline]
    pub fn get<'c, T: AttrValue<'c>>(self, cx: &'c Context) -> Option<T> {
        T::from_attr(cx, self)
    }
}

/// Implements [`AttrValue`] from the way to read and to make an attribute. Each `'_` in the type
/// is the lifetime of the context.
macro_rules! attr_value {
    ($ty:ty, $summary:literal, |$cx:pat_param, $attr:pat_param| $read:expr, |$this:pat_param| $make:expr $(, $($syntax:tt)*)?) => {
        impl<'c> AttrValue<'c> for $ty {
            const SYNTAX: AttrSyntax = AttrSyntax::full($summary, |$cx, $attr| $read.is_some()) $($($syntax)*)?;

            #[inline]
            fn from_attr($cx: &'c Context, $attr: Attribute) -> Option<Self> {
                $read
            }

            #[inline]
            fn to_attr(&self, #[allow(unused_variables)] $cx: &Context) -> Attribute {
                let $this = self;
                $make
            }
        }
    };
}

/// `Some(value)` if the attribute's kind matches the pattern.
macro_rules! view {
    ($kind:expr, $pattern:pat $(if $guard:expr)? => $value:expr) => {
        match $kind {
            $pattern $(if $guard)? => Some($value),
            _ => None,
        }
    };
}

/// An attribute that says something just by being present.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Unit;

/// An integer of type `index`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct IndexValue(pub i64);

/// An attribute that has a type, as a constant does, or that belongs to an unregistered dialect.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct TypedAttr(pub Attribute);

/// The name that a symbol is defined with: a string attribute, written as `@name`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymbolName(pub Attribute);

/// A reference to a symbol of the nearest symbol table, by its name, which is a string attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FlatSymbolRef(pub Attribute);

/// A reference such as `@outer::@inner`, as one string attribute for each name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SymbolRef<'c>(pub &'c [Attribute]);

/// The entries of a dictionary, sorted by name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Dictionary<'c>(pub &'c [NamedAttr]);

#[inline]
fn integer_of(cx: &Context, attr: Attribute, wanted: Type) -> Option<i64> {
    match attr.small_int() {
        Some((value, ty)) => (ty == wanted).then_some(value),
        None => attr.as_int(cx).filter(|(_, ty)| *ty == wanted)?.0.to_i64(),
    }
}

fn at_number(p: &mut Parser) -> bool {
    p.peek().is_ascii_digit() || p.at("-")
}

fn at_symbol(p: &mut Parser) -> bool {
    p.peek() == b'@'
}

fn parse_type_attr(p: &mut Parser) -> ParseResult<Attribute> {
    Ok(p.context().type_attr(p.ty()?))
}

macro_rules! integer_values {
    ($($rust:ty, $ty:expr, $summary:literal;)*) => {$(
        attr_value!($rust, $summary, |cx, attr| integer_of(cx, attr, $ty).map(|value| value as $rust),
            |&value| cx.int($ty, value as i64), .untyped(|p| p.attr_of_type($ty), at_number));
    )*};
}

integer_values! {
    i64, Type::I64, "an i64";
    u64, Type::I64, "an i64";
    i32, Type::I32, "an i32";
    u32, Type::I32, "an i32";
}

macro_rules! float_values {
    ($($rust:ident, $format:ident, $summary:literal;)*) => {$(
        attr_value!($rust, $summary,
            |cx, attr| attr.as_float(cx).filter(|it| it.format() == FloatFormat::$format).map(|it| $rust::from_bits(it.bits() as _)),
            |&value| cx.float(value.into()), .untyped(|p| p.attr_of_type(Type::$format), at_number));
    )*};
}

float_values! {
    f32, F32, "an f32";
    f64, F64, "an f64";
}

attr_value!(Attribute, "any attribute", |_cx, attr| Some(attr), |&attr| attr);
attr_value!(
    Unit,
    "a unit attribute",
    |_cx, attr| (attr == Attribute::UNIT).then_some(Unit),
    |_| Attribute::UNIT
);
attr_value!(
    bool,
    "`true` or `false`",
    |cx, attr| integer_of(cx, attr, Type::I1).map(|value| value != 0),
    |&value| Attribute::bool(value)
);
attr_value!(IndexValue, "an index", |cx, attr| integer_of(cx, attr, Type::INDEX).map(IndexValue),
    |value| cx.int(Type::INDEX, value.0), .untyped(|p| p.attr_of_type(Type::INDEX), at_number));
// An `Int` has no type of its own, so it makes a signless attribute; `Context::integer` takes one.
attr_value!(Int, "an integer", |cx, attr| attr.as_int(cx).map(|(value, _)| value), |value| cx
    .integer(Type::int(value.width()), value.clone()));
attr_value!(Float, "a float", |cx, attr| attr.as_float(cx), |&value| cx.float(value));
attr_value!(
    TypedAttr,
    "an attribute with a type",
    |cx, attr| (attr.ty(cx).is_some() || attr.is_opaque(cx)).then_some(TypedAttr(attr)),
    |attr| attr.0
);
attr_value!(Type, "a type", |cx, attr| attr.as_type(cx), |&ty| cx.type_attr(ty), .untyped(parse_type_attr, |p| p.at_type()));
attr_value!(FunctionType<'c>, "a function type", |cx, attr| attr.as_type(cx).and_then(|ty| ty.as_function(cx)),
    |&function| cx.type_attr(cx.ty(TypeKind::Function(function))), .untyped(parse_type_attr, |p| p.at("(")));
attr_value!(&'c [u8], "a string", |cx, attr| attr.as_bytes(cx), |bytes| cx.string(bytes),
    .untyped(|p| p.attr_of_type(Type::NONE), |p| p.peek() == b'"'));
attr_value!(&'c str, "a UTF-8 string", |cx, attr| attr.as_bytes(cx).and_then(|bytes| str::from_utf8(bytes).ok()),
    |text| cx.string(text), .untyped(|p| p.attr_of_type(Type::NONE), |p| p.peek() == b'"'));
attr_value!(String, "a UTF-8 string", |cx, attr| attr.get::<&str>(cx).map(String::from),
    |text| cx.string(text), .untyped(|p| p.attr_of_type(Type::NONE), |p| p.peek() == b'"'));
attr_value!(FlatSymbolRef, "a reference such as `@name`", |cx, attr| view!(attr.kind(cx), AttrKind::SymbolRef(&[name]) => FlatSymbolRef(name)),
    |name| cx.attr(AttrKind::SymbolRef(&[name.0])), .untyped(|p| p.attr(), at_symbol));
attr_value!(SymbolRef<'c>, "a reference to a symbol", |cx, attr| view!(attr.kind(cx), AttrKind::SymbolRef(path) => SymbolRef(path)),
    |path| cx.attr(AttrKind::SymbolRef(path.0)), .untyped(|p| p.attr(), at_symbol));
attr_value!(
    &'c AffineMap,
    "an affine map",
    |cx, attr| view!(attr.kind(cx), AttrKind::AffineMap(map) => map),
    |map| cx.attr(AttrKind::AffineMap(map))
);
attr_value!(
    &'c IntegerSet,
    "an integer set",
    |cx, attr| view!(attr.kind(cx), AttrKind::IntegerSet(set) => set),
    |set| cx.attr(AttrKind::IntegerSet(set))
);
// The owned forms are cheap to clone, and can be passed to a builder that borrows the IR.
attr_value!(AffineMap, "an affine map", |cx, attr| attr.get::<&AffineMap>(cx).cloned(), |map| cx
    .attr(AttrKind::AffineMap(map)));
attr_value!(IntegerSet, "an integer set", |cx, attr| attr.get::<&IntegerSet>(cx).cloned(), |set| {
    cx.attr(AttrKind::IntegerSet(set))
});
attr_value!(&'c [Attribute], "an array", |cx, attr| attr.as_array(cx), |items| cx.array(items));
attr_value!(
    Dictionary<'c>,
    "a dictionary",
    |cx, attr| attr.as_dictionary(cx).map(Dictionary),
    |entries| cx.dictionary(entries.0)
);

impl AttrValue<'_> for SymbolName {
    const SYNTAX: AttrSyntax = AttrSyntax {
        parse: |p| p.symbol_name(),
        print: |p, attr| p.symbol_name(attr.as_bytes(p.context()).unwrap_or_default()),
        starts: at_symbol,
        ..<&[u8]>::SYNTAX
    };

    fn from_attr(cx: &Context, attr: Attribute) -> Option<Self> {
        attr.as_bytes(cx).map(|_| Self(attr))
    }

    fn to_attr(&self, _: &Context) -> Attribute {
        self.0
    }
}

/// An array attribute whose items are all of one kind.
impl<'c, T: AttrValue<'c>> AttrValue<'c> for Vec<T> {
    const SYNTAX: AttrSyntax = AttrSyntax {
        starts: |p| p.at("[") || p.peek() == b'#',
        ..AttrSyntax::full("an array with items of the declared kind", |cx, attr| {
            attr.as_array(cx)
                .is_some_and(|items| items.iter().all(|&item| (T::SYNTAX.accepts)(cx, item)))
        })
    };

    fn from_attr(cx: &'c Context, attr: Attribute) -> Option<Self> {
        attr.as_array(cx)?.iter().map(|item| item.get(cx)).collect()
    }

    fn to_attr(&self, cx: &Context) -> Attribute {
        cx.array(&self.iter().map(|item| item.to_attr(cx)).collect::<SmallVec<[_; 8]>>())
    }
}

/// `array<i64: 1, 2>`, which custom syntax writes as `[1, 2]`. It dereferences to a slice.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct DenseArray<T>(pub SmallVec<[T; 6]>);

impl<T> Deref for DenseArray<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T> FromIterator<T> for DenseArray<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        Self(items.into_iter().collect())
    }
}

macro_rules! dense_arrays {
    ($($rust:ty, $ty:path, $summary:literal, $from_bytes:expr, $to_bytes:expr, $parse:expr, $print:expr;)*) => {$(
        impl AttrValue<'_> for DenseArray<$rust> {
            const SYNTAX: AttrSyntax = AttrSyntax {
                summary: $summary,
                accepts: |cx, attr| matches!(attr.kind(cx), AttrKind::DenseArray { element: $ty, .. }),
                parse: |p| {
                    let (mut items, parse): (_, fn(&mut Parser) -> ParseResult<$rust>) = (Self::default(), $parse);
                    p.list("[", "]", |p| parse(p).map(|item| items.0.push(item)))?;
                    Ok(items.to_attr(p.context()))
                },
                print: |p, attr| {
                    p.byte(b'[');
                    p.list(attr.get::<Self>(p.context()).unwrap_or_default().0, $print);
                    p.byte(b']');
                },
                starts: |p| p.at("["),
            };

            #[inline]
            fn from_attr(cx: &Context, attr: Attribute) -> Option<Self> {
                view!(attr.kind(cx), AttrKind::DenseArray { element: $ty, data } => data.as_chunks().0.iter().copied().map($from_bytes).collect())
            }

            fn to_attr(&self, cx: &Context) -> Attribute {
                let data: SmallVec<[u8; 64]> = self.iter().copied().flat_map($to_bytes).collect();
                cx.attr(AttrKind::DenseArray { element: $ty, data: &data })
            }
        }
    )*};
}

dense_arrays! {
    i64, Type::I64, "an `array<i64>`", i64::from_le_bytes, i64::to_le_bytes, |p| p.integer(), |p, item| p.number(item);
    i32, Type::I32, "an `array<i32>`", i32::from_le_bytes, i32::to_le_bytes, |p| p.integer(), |p, item| p.number(item);
    bool, Type::I1, "an `array<i1>`", |[byte]: [u8; 1]| byte != 0, |item: bool| [u8::from(item)],
        |p| if p.eat("true") { Ok(true) } else { p.expect("false").map(|()| false) },
        |p, item| p.text(if item { "true" } else { "false" });
}
