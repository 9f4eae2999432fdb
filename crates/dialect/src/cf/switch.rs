//! `cf.switch`, whose cases each have a value, a successor and a group of operands.

use std::ops::Range;

use plica_ir::constraint::Integer;
use plica_ir::interfaces::Branch;
use plica_ir::number::Int;
use plica_ir::text::{OpParser, OpPrinter, ParseResult, Syntax};
use plica_ir::*;

use super::patterns::*;

/// Jumps to the block of the first case whose value equals a flag, or else to a default.
#[op("cf.switch")]
#[traits(Pure, Terminator)]
#[patterns(only_default, cases_like_default, constant_condition::<Switch>)]
#[patterns(skip_empty_blocks::<Switch>, repeated_case, excluded_cases)]
pub struct Switch {
    /// The integer that decides.
    flag: Operand<Integer>,
    /// The values for the arguments of the default block.
    default_operands: Operands,
    /// The values for the arguments of each case's block, one case after another.
    case_operands: Operands,
    /// The value of each case, unless there are no cases.
    case_values: OptionalAttr<DenseElements<'_>>,
    /// How many of `case_operands` each case has.
    case_operand_segments: Attr<DenseArray<i32>>,
    /// Where to go if no case applies.
    default_destination: Successor,
    /// The block of each case.
    case_destinations: Successors,
}

impl Switch {
    /// Creates a switch from its default and its cases, each with a block and the values for it.
    pub fn with_cases<'v>(
        b: &mut Builder,
        flag: Value,
        (default, default_operands): (Block, &[Value]),
        cases: impl IntoIterator<Item = (Int, Block, &'v [Value])>,
    ) -> Self {
        let (values, blocks, passed): (Vec<_>, Vec<_>, Vec<_>) = cases.into_iter().collect();
        let segments = passed.iter().map(|values| values.len() as i32).collect();
        let (first, rest) = (default_operands.iter().copied(), passed.concat());
        let op = Self::create(b, flag, first, rest, segments, default, blocks);
        if let Some(values) = value_list(b, flag.ty(b), values) {
            op.set_attr(b, "case_values", values);
        }
        op
    }

    /// The value of each case.
    pub fn values(self, ir: &Ir) -> Vec<Int> {
        let Some(values) = self.case_values(ir) else { return Vec::new() };
        (0..values.len()).map_while(|case| values.int(case)).collect()
    }

    /// The block of each case, with the values for its arguments.
    pub fn case_targets(self, ir: &Ir) -> impl Iterator<Item = (Block, Values<'_>)> {
        self.case_destinations(ir).zip(1..).map(move |(block, index)| {
            (block, self.operands(ir).slice(self.successor_operands(ir, index)))
        })
    }

    /// The position of the successor that is taken when the flag is `value`.
    pub fn successor_for(self, ir: &Ir, value: &Int) -> usize {
        self.values(ir).iter().position(|case| case == value).map_or(0, |case| case + 1)
    }
}

fn value_list(cx: &Context, element: Type, values: Vec<Int>) -> Option<Attribute> {
    let shape = [Some(values.len() as i64).filter(|&count| count > 0)?];
    let ty = cx.ty(TypeKind::Vector(VectorType { shape: &shape, scalable: &[false], element }));
    Some(cx.dense_from(ty, values.into_iter().map(|value| cx.integer(element, value))))
}

impl Verify for Switch {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let (cases, sizes) = (self.case_destinations(ir).len(), self.case_operand_segments(ir));
        let total: Option<usize> = sizes.iter().map(|&size| usize::try_from(size).ok()).sum();
        let fits = sizes.len() == cases && total == Some(self.case_operands(ir).len());
        self.require(ir, fits, "must share out its case operands in 'case_operand_segments'")?;
        let values = self.case_values(ir);
        let count = values.map_or(0, |values| values.len());
        self.require(ir, count == cases, format_args!("has {cases} cases, but {count} values"))?;
        let is_like_flag = values.is_none_or(|values| values.element() == self.flag(ir).ty(ir));
        self.require(ir, is_like_flag, "must have case values of the type of its flag")
    }
}

impl Branch for Switch {
    fn successor_operands(&self, ir: &Ir, index: usize) -> Range<usize> {
        let Some(case) = index.checked_sub(1) else {
            return self.group_range(ir, Self::DEFAULT_OPERANDS);
        };
        let all = self.group_range(ir, Self::CASE_OPERANDS);
        if all.is_empty() {
            return all;
        }
        let own = self.attr(ir, "case_operand_segments").and_then(|sizes| sizes.segment(ir, case));
        let own = own.expect("each case has a segment");
        all.start + own.start..all.start + own.end
    }

    fn set_successor_operands(&self, ir: &mut Ir, index: usize, values: &[Value]) {
        self.set_operands_of_successors(ir, &[(index, values)]);
    }

    fn set_operands_of_successors(&self, ir: &mut Ir, edits: &[(usize, &[Value])]) {
        let mut resized = Vec::new();
        for &(index, values) in edits {
            let range = self.successor_operands(ir, index);
            if range.len() == values.len() {
                range.zip(values).for_each(|(at, &value)| self.set_operand(ir, at, value));
            } else if let Some(case) = index.checked_sub(1) {
                resized.push((case, values));
            } else {
                self.set_default_operands(ir, values.iter().copied());
            }
        }
        if !resized.is_empty() {
            let mut cases: Vec<_> = self.case_targets(ir).map(|(_, old)| old.to_vec()).collect();
            resized.into_iter().for_each(|(case, values)| cases[case] = values.into());
            self.set_case_operands(ir, cases.iter().flatten().copied());
            let sizes: DenseArray<i32> = cases.iter().map(|values| values.len() as i32).collect();
            self.set_case_operand_segments(ir, sizes);
        }
    }

    fn taken_successor(&self, cx: &FoldContext) -> Option<usize> {
        match self.successors(cx).len() {
            1 => Some(0),
            _ => Some(self.successor_for(cx, &cx.constant(self.flag(cx))?)),
        }
    }
}

impl Syntax for Switch {
    fn parse(p: &mut OpParser) -> ParseResult<()> {
        p.operand(Self::FLAG)?;
        p.expect(":")?;
        let ty = p.type_of(Self::FLAG)?;
        let width = ty.int_width().ok_or_else(|| p.op_error("needs an integer as its flag"))?;
        p.expect(",")?;
        p.expect("[")?;
        if !p.eat("default") {
            return Err(p.error("expected `default`, which comes before the cases"));
        }
        p.expect(":")?;
        p.successor_with_operands(Self::DEFAULT_OPERANDS)?;
        let (mut values, mut sizes) = (Vec::new(), Vec::new());
        while p.eat(",") {
            values.push(parse_value(p, width)?);
            p.expect(":")?;
            sizes.push(p.successor_with_operands(Self::CASE_OPERANDS)? as i32);
        }
        p.expect("]")?;
        if let Some(values) = value_list(p.context(), ty, values) {
            p.set_attribute(Self::CASE_VALUES, values);
        }
        p.set_attribute(Self::CASE_OPERAND_SEGMENTS, DenseArray::from_iter(sizes));
        p.attributes()
    }

    fn print(self, p: &mut OpPrinter) {
        let ir = p.ir();
        p.text(" ");
        p.values_with_types(self.group(ir, Self::FLAG));
        p.text(", [");
        p.newline();
        p.text("  default: ");
        p.successor_with_operands(self.default_destination(ir), self.default_operands(ir));
        for (value, (block, operands)) in self.values(ir).iter().zip(self.case_targets(ir)) {
            let mut digits = Vec::new();
            value.write_decimal(value.width() > 64, &mut digits);
            p.text(",");
            p.newline();
            p.text("  ");
            p.bytes(&digits);
            p.text(": ");
            p.successor_with_operands(block, operands);
        }
        if self.case_values(ir).is_some() {
            p.newline();
        }
        p.text("]");
        p.attributes(*self, &[Self::CASE_VALUES, Self::CASE_OPERAND_SEGMENTS]);
    }
}

/// Parses the value of a case. One that is too large for a flag of up to 64 bits wraps around.
fn parse_value(p: &mut OpParser, width: u32) -> ParseResult<Int> {
    if width <= 64 {
        return Ok(Int::new(width, p.integer::<i128>()? as i64));
    }
    let (location, attr) = (p.here(), p.attr_of_type(Type::int(width))?);
    let value = attr.get::<Int>(p.context()).filter(|value| value.width() == width);
    value.ok_or_else(|| p.error_at(location, "expected the value of a case"))
}
