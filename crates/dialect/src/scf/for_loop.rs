//! `scf.for`.

use std::ops::Range;

use plica_ir::interfaces::{Loop, Point, Points, RegionBranch, Speculation};
use plica_ir::number::Int;
use plica_ir::text::{OpParser, OpPrinter, ParseResult, RegionStyle, Syntax};
use plica_ir::{constraint::IntOrIndex, *};
use smallvec::{SmallVec, smallvec};

use super::Yield;
use super::carried::simplify_carried_values;
use crate::arith::{AddI, Overflow};
use crate::structured::*;

/// Runs its body for each value from `lower` up to, but not including, `upper`, by a positive `step`.
///
/// The body's arguments are the counter and the carried values, which start as `inits`, continue as
/// what the body yields, and end as the results.
#[op("scf.for")]
#[traits(RecursiveEffects, AllocationScope, ImplicitTerminator<Yield>)]
#[patterns(remove_short_loop, simplify_carried_values)]
pub struct For {
    lower: Operand<IntOrIndex>,
    #[same_as(lower)]
    upper: Operand<IntOrIndex>,
    #[same_as(lower)]
    step: Operand<IntOrIndex>,
    inits: Operands,
    /// Whether the bounds are compared as unsigned numbers.
    #[name("unsignedCmp")]
    is_unsigned: Flag,
    outputs: Results,
    body: Region,
}

impl For {
    /// Creates a loop whose body `fill` builds from the counter and the carried values. It returns
    /// the values to carry on.
    pub fn build<Carried: IntoIterator<Item = Value>>(
        b: &mut Builder,
        [lower, upper, step]: [Value; 3],
        inits: &[Value],
        fill: impl FnOnce(&mut Builder, Value, &[Value]) -> Carried,
    ) -> Self {
        let types: SmallVec<[Type; 4]> =
            [&lower].into_iter().chain(inits).map(|value| value.ty(b)).collect();
        let op =
            Self::create(b, lower, upper, step, inits.iter().copied(), types[1..].iter().copied());
        let block = op.body(b).add_block(b, types);
        let (arguments, inside) = (block.arguments(b).to_vec(), &mut b.at_end(block));
        let carried = fill(inside, arguments[0], &arguments[1..]);
        Yield::create(inside, carried);
        op
    }

    /// The block of the body.
    pub fn body_block(self, ir: &Ir) -> Block {
        block_of(ir, self.body(ir))
    }

    /// The counter.
    pub fn counter(self, ir: &Ir) -> Value {
        self.body_block(ir).argument(ir, 0)
    }

    /// The carried values, as the body sees them.
    pub fn carried(self, ir: &Ir) -> Values<'_> {
        let arguments = self.body_block(ir).arguments(ir);
        arguments.clone().slice(1..arguments.len())
    }

    /// The number that `value` is, read as the loop compares it.
    fn number(self, ir: &Ir, value: Value) -> Option<i128> {
        let value: Int = value.constant(ir)?;
        if self.is_unsigned(ir) {
            value.to_u64().map(i128::from)
        } else {
            value.to_i64().map(i128::from)
        }
    }

    /// How far `upper` is above `lower`, if that is a constant.
    fn distance(self, ir: &Ir) -> Option<i128> {
        let (lower, upper) = (self.lower(ir), self.upper(ir));
        let by_constants = || Some(self.number(ir, upper)? - self.number(ir, lower)?);
        let by_sum = || {
            let no_wrap = if self.is_unsigned(ir) { Overflow::NUW } else { Overflow::NSW };
            let sum = upper
                .defined_by::<AddI>(ir)
                .filter(|sum| sum.lhs(ir) == lower && sum.overflow(ir).contains(no_wrap))?;
            self.number(ir, sum.rhs(ir))
        };
        (lower == upper).then_some(0).or_else(by_constants).or_else(by_sum)
    }
}

impl Syntax for For {
    fn parse(p: &mut OpParser) -> ParseResult<()> {
        if p.eat("unsigned") {
            p.set_attribute(Self::IS_UNSIGNED, Unit);
        }
        let mut counter = p.argument_name(Type::INDEX)?;
        for (keyword, field) in [("=", Self::LOWER), ("to", Self::UPPER), ("step", Self::STEP)] {
            p.expect(keyword)?;
            p.operand(field)?;
        }
        let mut arguments = parse_carried(p, "iter_args", Self::INITS, Self::OUTPUTS)?;
        if p.eat(":") {
            counter.ty = p.ty()?;
        }
        p.push_type(Self::LOWER, counter.ty);
        arguments.insert(0, counter);
        p.region(&arguments)?;
        p.attributes()
    }

    fn print(self, p: &mut OpPrinter) {
        let ir = p.ir();
        let first = if self.is_unsigned(ir) { " unsigned " } else { " " };
        for (text, value) in [
            (first, self.counter(ir)),
            (" = ", self.lower(ir)),
            (" to ", self.upper(ir)),
            (" step ", self.step(ir)),
        ] {
            p.text(text);
            p.value(value);
        }
        print_bindings(p, " iter_args", self.carried(ir), self.inits(ir));
        print_results_in_parentheses(p, *self);
        p.text(" ");
        if let ty = self.lower(ir).ty(ir)
            && !ty.is_index()
        {
            p.text(" : ");
            p.ty(ty);
            p.text(" ");
        }
        p.region(self.body(ir), RegionStyle::NAMED_ARGUMENTS);
        p.attributes(*self, &[Self::IS_UNSIGNED]);
    }
}

impl Verify for For {
    fn verify(self, ir: &Ir) -> Result<(), Diagnostic> {
        let counter = require_block(ir, self.body(ir))?.arguments(ir).types().next();
        self.require(
            ir,
            counter == Some(self.lower(ir).ty(ir)),
            "needs a counter of the type of its bounds",
        )
    }

    fn verify_regions(self, ir: &Ir) -> Result<(), Diagnostic> {
        self.verify_region_edges(ir)
    }
}

impl RegionBranch for For {
    fn next_points(&self, ir: &Ir, _: Point) -> Points {
        smallvec![Point::Inside(self.body(ir)), Point::Outside]
    }

    fn entry_operands(&self, ir: &Ir) -> Range<usize> {
        self.group_range(ir, Self::INITS)
    }

    fn supplied_arguments(&self, _: &Ir, _: Region) -> usize {
        1
    }
}

impl Loop for For {
    fn repeated_regions(&self, ir: &Ir) -> SmallVec<[Region; 2]> {
        smallvec![self.body(ir)]
    }

    fn trip_count(&self, ir: &Ir) -> Option<u64> {
        steps_over(self.distance(ir)?, self.number(ir, self.step(ir)).unwrap_or(0))
    }
}

/// With any other step, the counter could wrap round and the loop never end.
impl Speculation for For {
    fn can_speculate(&self, ir: &Ir) -> bool {
        self.number(ir, self.step(ir)) == Some(1)
    }
}

/// Removes a loop that runs never or once, or that runs but only yields values from outside.
fn remove_short_loop(op: For, b: &mut Builder) -> Option<()> {
    let (block, inits) = (op.body_block(b), op.inits(b).to_vec());
    match op.trip_count(b)? {
        0 => b.replace(op, inits),
        1 => replace_by_block(b, *op, block, [op.lower(b)].into_iter().chain(inits)),
        _ => {
            let yielded = terminator_of(b, block).operands(b).to_vec();
            (is_bare(b, block) && yielded.iter().all(|&value| is_defined_outside(b, *op, value)))
                .then_some(())?;
            b.replace(op, yielded);
        }
    }
    Some(())
}
