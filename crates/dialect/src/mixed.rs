//! Lists in which each index is a number or a value, as in `[%i, 4, %n]`.
//!
//! An op stores one as an `array<i64>`, with [`DYNAMIC`] wherever its group of operands supplies the
//! next value.

use plica_ir::text::{Directive, OpParser, OpPrinter, ParseResult};
use plica_ir::{
    AttrValue, Builder, DYNAMIC, DenseArray, Diagnostic, Field, IndexValue, Ir, Op, Type, Value,
};
use smallvec::SmallVec;

/// An index that is either written into an op or is one of its operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mixed {
    /// A number.
    Static(i64),
    /// A value of type `index`.
    Dynamic(Value),
}

/// A short list of indices.
pub type MixedList = SmallVec<[Mixed; 4]>;

impl Mixed {
    /// The number, if it is written out or is the value of a constant.
    pub fn constant(self, ir: &Ir) -> Option<i64> {
        match self {
            Self::Static(number) => Some(number),
            Self::Dynamic(value) => value.constant(ir).map(|IndexValue(number)| number),
        }
    }

    /// The index as a value, for which a constant may have to be created.
    pub fn to_value(self, b: &mut Builder) -> Value {
        match self {
            Self::Static(number) => b.constant(IndexValue(number), Type::INDEX),
            Self::Dynamic(value) => value,
        }
    }

    /// The index as a number, if it is a constant that an op can store and that `allows`.
    pub fn folded(self, ir: &Ir, allows: impl FnOnce(i64) -> bool) -> Self {
        self.constant(ir)
            .filter(|&number| number != DYNAMIC && allows(number))
            .map_or(self, Self::Static)
    }

    /// The two forms in which an op stores `list`.
    pub fn split(list: &[Self]) -> (SmallVec<[Value; 4]>, DenseArray<i64>) {
        let value =
            |index: &Self| if let Self::Dynamic(value) = *index { Some(value) } else { None };
        let number =
            |index: &Self| if let Self::Static(number) = *index { number } else { DYNAMIC };
        (list.iter().filter_map(value).collect(), list.iter().map(number).collect())
    }
}

/// The operand group and the attribute that together store one list. As a directive it is
/// `custom<IndexList>($operands, $numbers)`.
#[derive(Clone, Copy, Debug)]
pub struct IndexList(pub Field, pub Field);

impl IndexList {
    fn numbers(self, ir: &Ir, op: Op) -> DenseArray<i64> {
        let Field::Attr(index) = self.1 else { panic!("the numbers of a list are an attribute") };
        op.properties(ir)[index as usize].and_then(|attr| attr.get(ir)).unwrap_or_default()
    }

    /// The list, of an op that is valid.
    pub fn get(self, ir: &Ir, op: Op) -> MixedList {
        let mut values = op.group(ir, self.0);
        let index = |&number: &i64| match number {
            DYNAMIC => Mixed::Dynamic(values.next().expect("each dynamic index has an operand")),
            _ => Mixed::Static(number),
        };
        self.numbers(ir, op).iter().map(index).collect()
    }

    /// Replaces the list.
    pub fn set(self, ir: &mut Ir, op: Op, list: &[Mixed]) {
        let (Field::Attr(index), (values, numbers)) = (self.1, Mixed::split(list)) else {
            panic!("the numbers of a list are an attribute")
        };
        op.set_operand_group(ir, self.0, values);
        op.set_property(ir, index as usize, Some(numbers.to_attr(ir)));
    }

    /// Checks that the list has `len` items, and an operand for each dynamic one.
    pub fn verify(self, ir: &Ir, op: Op, len: usize) -> Result<(), Diagnostic> {
        let (numbers, operands) = (self.numbers(ir, op), op.group(ir, self.0).len());
        let name = op.def(ir).map_or("", |def| def.field_name(self.1));
        op.require(
            ir,
            numbers.len() == len,
            format_args!("needs {len} items in '{name}', not {}", numbers.len()),
        )?;
        let dynamic = numbers.iter().filter(|&&number| number == DYNAMIC).count();
        op.require(
            ir,
            dynamic == operands,
            format_args!(
                "has {dynamic} dynamic items in '{name}', but {operands} operands for them"
            ),
        )
    }

    /// Parses the list between `open` and `close`, and returns its length.
    pub fn parse_between(self, p: &mut OpParser, open: &str, close: &str) -> ParseResult<usize> {
        let mut numbers = DenseArray::<i64>::default();
        p.each_between(open, close, |p| {
            let (place, is_dynamic) = (p.here(), p.at_operand());
            let number =
                if is_dynamic { p.operand(self.0).map(|()| DYNAMIC) } else { p.integer() }?;
            if number == DYNAMIC && !is_dynamic {
                return Err(p.error_at(place, "this number is reserved; use a constant"));
            }
            numbers.0.push(number);
            Ok(())
        })?;
        let len = numbers.len();
        p.set_attribute(self.1, numbers);
        Ok(len)
    }

    /// Prints the list between `open` and `close`.
    pub fn print_between(self, p: &mut OpPrinter, op: Op, open: &str, close: &str) {
        p.text(open);
        p.each(self.get(p.ir(), op), |p, index| match index {
            Mixed::Static(number) => p.number(number),
            Mixed::Dynamic(value) => p.value(value),
        });
        p.text(close);
    }
}

impl Directive for IndexList {
    fn starts(p: &mut OpParser) -> bool {
        p.at("[")
    }

    fn parse(p: &mut OpParser, fields: &[Field]) -> ParseResult<()> {
        Self(fields[0], fields[1]).parse_between(p, "[", "]").map(drop)
    }

    fn print(p: &mut OpPrinter, op: Op, fields: &[Field]) {
        Self(fields[0], fields[1]).print_between(p, op, "[", "]");
    }
}
